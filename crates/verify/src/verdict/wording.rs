//! Verdicts in words, for the terminal, the reports and failed assertions alike.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;
use vpxm_base::text::{counted, printable};
use vpxm_wire::protocol::Role;
use vpxm_wire::scene::NodeTitle;

use super::model::{
    Cause, Culprit, FieldChange, Finding, MaterialShare, PictureKind, Status, Tolerated, Traced,
    Verdict,
};

impl Status {
    pub fn label(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Passed => "ok",
            Self::Failed => "FAILED",
            Self::Error => "ERROR",
        }
    }
}

impl Verdict {
    /// What happened, in one line.
    pub fn headline(&self) -> String {
        let mut parts: Vec<String> = self.error.iter().chain(&self.problem).cloned().collect();
        if let Some(first) = self.differing.first() {
            let (count, all) = (self.differing.count(), counted(self.compared, "frame"));
            parts.push(match count {
                1 if self.compared == 1 => format!("frame {first} differs"),
                1 => format!("1 of {all} differs: frame {first}"),
                _ => format!("{count} of {all} differ, first at frame {first}"),
            });
        }
        let faults = [
            (&self.lost, "missing frame"),
            (&self.extra, "extra frame"),
            (&self.corrupt, "unusable picture"),
        ];
        let faults = faults.into_iter().filter(|(frames, _)| !frames.is_empty());
        parts.extend(faults.map(|(frames, noun)| counted(frames.count(), noun)));
        if parts.is_empty() {
            return self.skipped.clone().unwrap_or_else(|| counted(self.compared, "frame"));
        }
        parts.join("; ")
    }

    /// Which frames fail and why, as labelled lines.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::from_iter(self.mistake.clone().map(|text| ("mistake", text)));
        for (cause, frames) in &self.causes {
            let which =
                if self.causes.len() > 1 { format!(" ({})", frames.brief()) } else { "".into() };
            facts.push(("cause", format!("{cause}{which}")));
        }
        facts.extend((self.differing.count() > 1).then(|| ("differing", self.differing.brief())));
        let faults = [("missing", &self.lost), ("extra", &self.extra)];
        let faults = faults.into_iter().filter(|(_, frames)| !frames.is_empty());
        facts.extend(faults.map(|(label, frames)| (label, frames.brief())));
        facts.extend(self.corrupt_how.values().map(|how| ("unusable", how.clone())));
        facts.extend(self.tolerance.as_ref().map(|it| ("tolerance", it.to_string())));
        let needed = self.needed.map(|it| it.options()).filter(|options| !options.is_empty());
        facts.extend(needed.map(|it| ("would pass", format!("with {}", it.join(", or with ")))));
        facts.extend(self.unshown_blame().map(|text| ("also blamed", text)));
        if !self.unpictured.is_empty() {
            let why = "for want of a picture to compare; other things may have changed there";
            facts.push(("not examined", format!("{}, {why}", self.unpictured.brief())));
        }
        facts.extend(self.notes.iter().map(|note| ("note", note.clone())));
        let objections = self.recording.iter().flat_map(|it| &it.objections);
        let objections = objections.filter(|_| self.status() == Status::Failed);
        facts.extend(objections.map(|it| ("needs --force", it.to_string())));
        facts.extend((!self.output.is_empty()).then(|| ("output", self.output.join("\n"))));
        facts
    }

    /// The materials that changed only in frames that are not shown.
    fn unshown_blame(&self) -> Option<String> {
        const LISTED: usize = 8;
        let shown = self.findings.iter().flat_map(|finding| &finding.materials);
        let shown = BTreeSet::from_iter(shown.map(|share| share.title()));
        let mut rest = self.blamed.iter().filter(|(material, _)| !shown.contains(*material));
        let listed = rest.by_ref().take(LISTED);
        let mut lines = Vec::from_iter(listed.map(|it| format!("{} in {}", it.0, it.1.brief())));
        lines.extend(Some(rest.count()).filter(|&it| it > 0).map(|it| format!("and {it} more")));
        (!lines.is_empty()).then(|| lines.join("; "))
    }

    /// The facts, a line for each finding, and the worst finding in full. Safe for a terminal.
    /// `folder` is the report that holds the pictures.
    pub fn account(&self, folder: Option<&std::path::Path>) -> Vec<String> {
        let labelled = |(label, text): (&str, String)| format!("{label}: {text}");
        let facts = self.facts().into_iter().filter(|fact| fact.0 != "output");
        let mut lines: Vec<String> = facts.map(labelled).collect();
        lines.extend((!self.output.is_empty()).then(|| "its output ends:".into()));
        lines.extend(self.output.iter().map(|line| format!("  {line}")));
        for finding in &self.findings {
            let is_worst = self.worst().is_some_and(|worst| worst.frame == finding.frame);
            if is_worst || finding.cause != Some(Cause::NoGolden) {
                lines.push(format!("frame {}: {}", finding.frame, finding.headline()));
            }
            if is_worst {
                let mut facts = finding.facts();
                for (kind, path) in &finding.pictures {
                    facts.extend(
                        folder.map(|it| (kind.name(), it.join(path).display().to_string())),
                    );
                }
                lines.extend(facts.into_iter().map(|fact| format!("  {}", labelled(fact))));
            }
        }
        lines.extend(self.commands().iter().map(|(label, command)| format!("{label}: {command}")));
        lines.iter().map(printable).collect()
    }
}

impl Finding {
    pub fn headline(&self) -> String {
        let [width, height] = self.actual_size;
        match (self.change, self.expected_size) {
            (Some(change), _) => format!(
                "{} changed, by up to {}, within {}",
                counted(change.pixels, "pixel"),
                change.max_delta,
                change.bounds
            ),
            (None, Some([w, h])) if self.is_resized() => {
                format!("the size changed from {w}x{h} to {width}x{height}")
            }
            _ if self.cause == Some(Cause::NoGolden) => Cause::NoGolden.to_string(),
            _ => "its pixel hash changed".into(),
        }
    }

    /// The leading culprits and fields, and how to see the frame again.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        const FIELDS: usize = 12;
        let mut facts: Vec<_> = self.notes.iter().map(|note| ("note", note.clone())).collect();
        facts.extend(self.blame_lines().into_iter().map(|line| ("blame", line)));
        facts.extend(self.fields.iter().take(FIELDS).map(|it| ("field", it.to_string())));
        if self.field_count > FIELDS {
            facts.push(("field", format!("and {} more", self.field_count - FIELDS)));
        }
        facts.extend(self.reproduce.clone().map(|command| ("reproduce", command)));
        facts
    }

    /// The materials, unless the leading surfaces say it all, and then those surfaces.
    fn blame_lines(&self) -> Vec<String> {
        const CULPRITS: usize = 3;
        const MATERIALS: usize = 12;
        let more = |count: usize, listed: usize, noun: &str| {
            (count > listed).then(|| format!("and {}", counted(count - listed, noun)))
        };
        let mut lines = Vec::new();
        if self.blame.len() > CULPRITS || self.materials.iter().any(|it| it.surface_count > 1) {
            lines.extend(self.materials.iter().take(MATERIALS).map(|share| {
                let (material, origin) = (share.title(), share.material.origin());
                format!("{} in all on {material} ({origin})", counted(share.pixels, "pixel"))
            }));
            lines.extend(more(self.material_count, MATERIALS, "more material"));
        }
        let in_full = |culprit: &Culprit| culprit.headline(|(node, at)| format!("{node} ({at})"));
        lines.extend(self.blame.iter().take(CULPRITS).map(in_full));
        lines.extend(more(self.surface_count, CULPRITS, "smaller surface"));
        lines
    }
}

impl PictureKind {
    pub const ALL: [Self; 3] = [Self::Expected, Self::Actual, Self::Diff];

    pub fn name(self) -> &'static str {
        match self {
            Self::Expected => "expected",
            Self::Actual => "actual",
            Self::Diff => "diff",
        }
    }
}

impl Cause {
    /// How to see what changed in a frame that has no stored picture.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Capture => {
                "the capture changed, so `vpxm diff OLD NEW` on its two versions shows how"
            }
            Self::OwnDecoder => "`vpxm render` with the old --decoder draws it",
            Self::NoGolden => "the report shows only the key frames",
            Self::OwnRenderer | Self::OtherRenderer => {
                "--baseline with the old renderer's command gets one"
            }
            Self::Decoding | Self::Rasterization | Self::GoldenPicture | Self::Unknown => {
                "--baseline OLD_VPXM gets one from another build"
            }
        }
    }
}

impl fmt::Display for Tolerated {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { allowed, used } = self;
        if used.frames == 0 {
            return write!(out, "no passing frame needed it ({allowed})");
        }
        let mut parts = Vec::new();
        if allowed.max_delta > 0 {
            parts.push(format!("{} of --max-delta {}", used.max_delta, allowed.max_delta));
        }
        if allowed.max_pixels > 0 {
            parts.push(format!("{} of --max-pixels {}", used.max_pixels, allowed.max_pixels));
        }
        if allowed.forgive_edges {
            parts.push(format!("{} on edges", counted(used.edge_pixels, "pixel")));
        }
        if let rects @ [_, ..] = &allowed.ignore[..] {
            let count = counted(rects.len(), "ignored rectangle");
            parts.push(format!("{count} ({})", rects.iter().join(" ")));
        }
        let frames = counted(used.frames, "passing frame");
        write!(out, "{frames} needed it, using at most {}", parts.join(", "))
    }
}

impl Culprit {
    /// Each node's name, and where it was written.
    pub fn nodes(&self) -> Vec<(String, String)> {
        let roles = [Role::Geometry, Role::Geogroup, Role::Material];
        let nodes = roles.into_iter().zip([&self.geometry, &self.geogroup, &self.material]);
        let nodes =
            nodes.filter_map(|(role, node)| node.as_ref().map(|it| (it.title(role), it.origin())));
        nodes.chain(self.placement()).collect()
    }

    /// The path, and the latest record behind it.
    fn placement(&self) -> Option<(String, String)> {
        let title = |node: &Traced| node.title(Role::Dcs);
        let latest = self.path.iter().max_by_key(|node| node.records.values().max())?;
        let path = self.path.iter().map(title).join(" > ");
        Some((format!("under {path}"), format!("{}: {}", title(latest), latest.origin())))
    }

    /// The pixels and the nodes, each as `spell` gives it from its name and origin.
    pub fn headline(&self, spell: fn((String, String)) -> String) -> String {
        let nodes: Vec<_> = self.nodes().into_iter().map(spell).collect();
        let surface = if nodes.is_empty() { "the background".into() } else { nodes.join(", ") };
        format!("{} on {surface}", counted(self.pixels, "pixel"))
    }
}

impl MaterialShare {
    pub fn title(&self) -> String {
        self.material.title(Role::Material)
    }
}

impl Traced {
    /// Older reports do not hold the role.
    fn title(&self, role: Role) -> String {
        let (role, label) = (self.role.or(Some(role)), self.label.clone());
        NodeTitle { name: self.node, kind: None, role, label }.to_string()
    }

    pub fn origin(&self) -> String {
        let records: Vec<_> =
            self.records.iter().map(|(part, at)| format!("{part} at byte {at}")).collect();
        if records.is_empty() { "no record is known".into() } else { records.join(", ") }
    }
}

impl fmt::Display for FieldChange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [old, new] = [&self.expected, &self.actual].map(|it| it.as_deref().unwrap_or("none"));
        write!(out, "{} {}: {old} -> {new}", self.node, self.field)
    }
}
