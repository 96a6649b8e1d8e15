//! What the evidence proves, what it leaves open, and the line that says so.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use super::census::Census;
use super::evidence::Evidence;
use super::links::{By, Chain};
use super::{DCS, matrix};
use crate::protocol::{NodeType, Profile};
use crate::text::counted;

#[derive(Clone)]
pub struct Findings {
    pub dcs_nodes: usize,
    pub matrix: matrix::Verdict,
    pub chain: Chain,
    pub census: Census,
    /// Whatever might put geometry in the wrong place.
    pub unexplained: Vec<String>,
}

impl Findings {
    pub fn from(evidence: &Evidence) -> Self {
        let matrix = evidence.matrices.verdict();
        let chain = Chain::find(evidence, matrix.found().map_or(0..0, |place| place.span()));
        let mut findings = Self {
            dcs_nodes: evidence.count(DCS),
            matrix,
            census: Census::take(evidence, &chain),
            chain,
            unexplained: Vec::new(),
        };
        if findings.dcs_nodes > 0 {
            findings.unexplained = [findings.open_matrix(), findings.open_links(evidence)].concat();
        }
        findings
    }

    /// Whether the scene can be drawn through its dcs nodes.
    pub fn places_scene(&self) -> bool {
        self.matrix.found().is_some() && self.census.placed_geogroups > 0
    }

    pub fn kind_name(&self, kind: NodeType) -> String {
        match Profile::rel410().node_type(kind).and_then(|layout| layout.role) {
            _ if self.chain.instances.contains(&kind) => format!("instance (type {kind})"),
            Some(role) => role.to_string(),
            None => format!("type {kind}"),
        }
    }

    /// What was applied and what was not. `None` for a capture without dcs nodes.
    pub fn summary(&self) -> Option<String> {
        let dcs_nodes = counted(self.dcs_nodes, "dcs node");
        let open = self.unexplained.join("; ");
        let Some(place) = self.matrix.found().filter(|_| self.places_scene()) else {
            return (self.dcs_nodes > 0).then(|| {
                format!("{dcs_nodes} left unexplained ({open}), so every geogroup is drawn where it lies")
            });
        };
        let is_listed = self.chain.links.iter().any(|link| matches!(link.by, By::List(_)));
        let by_field = self.chain.fields().map(|(link, slots)| {
            format!("{} of each {}", words(&slots.words), self.kind_name(link.parent))
        });
        let links = is_listed.then(|| "list_add".into()).into_iter().chain(by_field);
        let mut line = format!(
            "placed the scene through {dcs_nodes}, inferring a {} matrix at word {} and links by {}",
            place.form,
            place.word,
            joined(links, ", ")
        );
        if let count @ 1.. = self.census.unplaced_geogroups {
            line += &format!(
                "; drawn in world space: {} that nothing places",
                counted(count, "geogroup")
            );
        }
        if self.census.has_several_lods {
            line += "; each object shows its first lod";
        }
        if !open.is_empty() {
            line += &format!("; left unexplained: {open}");
        }
        Some(line)
    }

    /// The summary, with the command that shows the evidence.
    pub fn remark(&self, capture: &Path) -> Option<String> {
        let name = capture.to_string_lossy();
        let argument = if name == "stdin" { "-".into() } else { shell_words::quote(&name) };
        Some(format!("{name}: {}. `vpxm infer {argument}` shows the candidates", self.summary()?))
    }

    fn open_matrix(&self) -> Vec<String> {
        let starts = joined(self.matrix.best.iter().map(|place| place.word), " and ");
        match self.matrix.best.len() {
            0 => vec!["no matrix was found".into()],
            1 if self.matrix.lacks_position => {
                vec!["the matrix's translation never varies, but other floats do".into()]
            }
            1 => Vec::new(),
            _ => vec![format!("rival matrices lie at words {starts}")],
        }
    }

    fn open_links(&self, evidence: &Evidence) -> Vec<String> {
        let mut open = Vec::new();
        for link in &self.chain.links {
            if let By::Rivals(rivals) = &link.by {
                let (parent, child) = (self.kind_name(link.parent), self.kind_name(link.child));
                let rivals = joined(rivals.iter().map(|slots| words(&slots.words)), " or ");
                open.push(format!("{parent} > {child} may be {rivals}"));
            }
        }
        let census = &self.census;
        if census.placed_geogroups == 0 {
            open.push("no links lead from a dcs to a geogroup".into());
        } else {
            if census.idle_dcs > 0 {
                open.push(format!(
                    "{} with no geogroup below",
                    counted(census.idle_dcs, "dcs node")
                ));
            }
            if census.loose_instances > 0 {
                let instances = counted(census.loose_instances, "instance");
                open.push(format!("{instances} with no dcs above or no geogroup below"));
            }
        }
        if !census.nesting_words.is_empty() {
            let words = joined(&census.nesting_words, " or ");
            open.push(format!("dcs word {words} may nest one dcs in another"));
        }
        let is_placing = |kind: &NodeType| *kind == DCS || self.chain.instances.contains(kind);
        let actions = evidence.actions.iter().filter(|(_, shape)| {
            let mut names = shape.words.iter().filter(|word| word.names.always());
            names.any(|word| word.named_kinds.iter().all(is_placing))
        });
        let actions = joined(actions.map(|(action, _)| action).take(8), " or ");
        if !actions.is_empty() {
            open.push(format!("action {actions} may link or move nodes"));
        }
        open
    }
}

/// "word 4", "words 4-6".
pub fn words(span: &Range<usize>) -> String {
    match span.len() {
        1 => format!("word {}", span.start),
        _ => format!("words {}-{}", span.start, span.end - 1),
    }
}

pub fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
