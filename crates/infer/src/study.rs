//! The pass over the records, when it may stop, and what it has found by then.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use vpxm_base::text::counted;
use vpxm_wire::capture::Record;
use vpxm_wire::protocol::{Profile, Role};

use crate::draft::{Draft, Line};
use crate::placement::Placement;
use crate::sample::Sample;
use crate::writing::{profile_text, setting_text};
use crate::{hints, topology, vertex};

/// A menu may have a few dcs nodes that show little, so the pass reads on until there are this many.
const CONVINCING_DCS: usize = 32;
/// Frames between the first two evaluations of the sample. The gap then doubles, which keeps the pass linear.
const FIRST_GAP: u64 = 30;
/// Each candidate is checked by compiling a profile with it.
const MAX_CANDIDATES: usize = 500;

/// A profile, and one line on how it was found.
pub struct Choice {
    pub profile: Profile,
    pub remark: Option<String>,
}

/// Inference under way. Give it a capture's records in order.
#[derive(Default)]
pub struct Study {
    sample: Sample,
    next_evaluation: u64,
    gap: u64,
    /// What the latest evaluation found, and how many actions and types it had seen.
    latest: Option<(Profile, usize)>,
    settled: Option<Findings>,
}

/// What `vpxm infer` prints.
#[derive(Serialize)]
pub struct Inference {
    /// Whether replay draws the scene through its dcs nodes.
    pub placed: bool,
    pub summary: Option<String>,
    pub unexplained: Vec<String>,
    pub candidates: Vec<Candidate>,
    /// TOML, with the evidence and the candidates as comments.
    pub profile: String,
}

#[derive(Serialize)]
pub struct Candidate {
    /// The profile's table that it belongs in, such as `types.5`.
    pub table: String,
    pub evidence: String,
    /// The line of that table that would apply it, if it suggests one.
    pub toml: Vec<String>,
}

pub struct Findings {
    pub draft: Draft,
    /// `rel410` if nothing was found. It carries the doubts, for replay to warn of.
    pub profile: Profile,
    pub placement: Placement,
    /// What was applied. `None` for a capture without dcs nodes.
    pub summary: Option<String>,
}

impl Findings {
    pub fn new(sample: &Sample) -> Self {
        let mut draft = Draft::default();
        let positions = vertex::find(sample, &mut draft);
        topology::find(sample, &positions, &mut draft);
        let mut placement = Placement::find(sample, &mut draft);
        let parsed = Profile::parse(&profile_text(&draft.applied, &[], &[]));
        if let Err(error) = &parsed {
            draft.doubts.insert(0, format!("the findings contradict each other: {error:#}"));
        }
        // Replay does not look into a capture that has no dcs nodes, so nothing applies to one.
        let dcs_nodes = sample.of_role(Role::Dcs).len();
        let parsed = parsed.ok().filter(|_| dcs_nodes > 0 && !draft.applied.is_empty());
        if parsed.is_none() {
            draft.offered.splice(..0, draft.applied.drain(..));
            (draft.found, placement.places_scene) = (Vec::new(), false);
        }
        let nodes = counted(dcs_nodes, "dcs node");
        let outcome = match placement.places_scene {
            true => format!("placed the scene through {nodes}"),
            false => format!("could not use {nodes}, so every geogroup is drawn where it lies"),
        };
        let summary = (dcs_nodes > 0).then(|| [&[outcome], &draft.found[..]].concat().join("; "));
        let profile = parsed.unwrap_or_else(Profile::rel410).inferred(draft.doubts.clone());
        Self { draft, profile, placement, summary }
    }
}

impl Study {
    /// Whether later records can no longer change the profile.
    pub fn is_settled(&self) -> bool {
        self.settled.is_some()
    }

    pub fn observe(&mut self, record: Record<'_>) {
        let sample = &mut self.sample;
        if sample.is_full() {
            return;
        }
        let commits = sample.commits;
        sample.observe(record);
        if self.settled.is_some() {
            return;
        }
        if sample.is_full() {
            self.settled = Some(Findings::new(sample));
        } else if sample.commits > commits
            && commits >= self.next_evaluation
            && sample.of_role(Role::Dcs).len() >= CONVINCING_DCS
        {
            self.gap = (self.gap * 2).max(FIRST_GAP);
            self.next_evaluation = commits + self.gap;
            let findings = Findings::new(sample);
            // An action that has only just appeared may not have shown its meaning yet.
            let found = Some((findings.profile.clone(), sample.actions.len() + sample.types.len()));
            let holds = findings.placement.places_scene && self.latest == found;
            (self.latest, self.settled) = (found, holds.then_some(findings));
        }
    }

    /// `capture` is what the remark calls it.
    pub fn choice(self, capture: &Path) -> Choice {
        let findings = self.settled.unwrap_or_else(|| Findings::new(&self.sample));
        let (name, argument) = (capture.display(), vpxm_base::shell::capture_argument(capture));
        let advice = format!("`vpxm infer {argument}` shows the evidence");
        let remark = findings.summary.map(|summary| format!("{name}: {summary}. {advice}"));
        Choice { remark, profile: findings.profile }
    }

    /// The profile is the one that replay would choose. The candidates also draw on records after it settled.
    pub fn report(self) -> Inference {
        let mut whole = Findings::new(&self.sample);
        self.sample.types.keys().for_each(|&kind| hints::offer(&self.sample, &mut whole, kind));
        let Findings { draft, placement, summary, .. } = self.settled.as_ref().unwrap_or(&whole);
        let text = |line: &Line| (line.table, line.setting.as_ref().map(setting_text));
        let mut offered = whole.draft.applied.clone();
        offered.retain(|line| draft.applied.iter().all(|it| text(it) != text(line)));
        let lead = "Records beyond those that replay infers from show this. ";
        offered.iter_mut().for_each(|line| line.evidence.insert_str(0, lead));
        offered.extend(whole.draft.offered.iter().take(MAX_CANDIDATES).cloned());
        // A candidate has a setting only if the profile would take it as it stands.
        let key = |line: &Line| (line.table, line.setting.clone().map(|setting| setting.0));
        for line in &mut offered {
            let lines = draft.applied.iter().chain([&*line]).cloned().collect_vec();
            let is_valid = Profile::parse(&profile_text(&lines, &[], &[])).is_ok();
            if !is_valid || draft.applied.iter().any(|it| key(it) == key(line)) {
                line.setting = None;
            }
        }
        let candidate = |line: &Line| Candidate {
            table: line.table.to_string(),
            evidence: line.evidence.clone(),
            toml: Vec::from_iter(text(line).1),
        };
        Inference {
            placed: placement.places_scene,
            summary: summary.clone(),
            unexplained: draft.doubts.clone(),
            candidates: offered.iter().map(candidate).collect(),
            profile: profile_text(&draft.applied, &offered, &draft.doubts),
        }
    }
}
