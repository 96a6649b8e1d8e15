//! The pass over the records, and when it may stop.

use std::path::Path;

use serde::Serialize;
use vpxm_wire::capture::Record;
use vpxm_wire::protocol::Profile;

use super::draft::Line;
use super::findings::Findings;
use super::sample::Sample;
use super::writing::{make_valid, profile_text};

/// A menu may have a few dcs nodes that show little, so the pass reads on until there are this many.
const CONVINCING_DCS: usize = 32;
/// Frames between the first two evaluations of the sample. The gap then doubles, which keeps the pass linear.
const FIRST_GAP: u64 = 30;
/// Each candidate is checked by compiling a profile with it.
const MAX_CANDIDATES: usize = 500;

/// A profile, and what the user should be told about how it was found.
pub struct Choice {
    pub profile: Profile,
    /// One line.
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
    /// The lines of that table that would apply it, if it suggests any.
    pub toml: Vec<String>,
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
            sample.close();
            self.settled = Some(Findings::new(sample));
        } else if sample.commits > commits
            && commits >= self.next_evaluation
            && sample.dcs_nodes >= CONVINCING_DCS
        {
            self.gap = (self.gap * 2).max(FIRST_GAP);
            self.next_evaluation = commits + self.gap;
            let findings = Findings::new(sample);
            // An action that has only just appeared may not have shown its meaning yet.
            let found = Some((findings.profile.clone(), sample.actions.len() + sample.types.len()));
            let holds = findings.places_scene && self.latest == found;
            (self.latest, self.settled) = (found, holds.then_some(findings));
        }
    }

    /// `capture` is what the remark calls it.
    pub fn choice(mut self, capture: &Path) -> Choice {
        self.sample.close();
        let findings = self.settled.unwrap_or_else(|| Findings::new(&self.sample));
        Choice { remark: findings.remark(capture), profile: findings.profile }
    }

    /// The profile is the one that replay would choose. The candidates also draw on records after it settled.
    pub fn report(mut self) -> Inference {
        self.sample.close();
        let mut whole = Findings::with_hints(&self.sample);
        let mut offered = std::mem::take(&mut whole.draft.offered);
        if let Some(settled) = &self.settled {
            let is_known = |line: &Line| {
                let mut applied = settled.draft.applied.iter();
                applied.any(|it| it.table == line.table && it.settings == line.settings)
            };
            let late = whole.draft.applied.iter().filter(|line| !is_known(line)).cloned();
            let lead = "Records beyond those that replay infers from show this. ";
            offered.splice(
                ..0,
                late.map(|it| Line { evidence: format!("{lead}{}", it.evidence), ..it }),
            );
        }
        let Findings { draft, places_scene, summary, .. } = self.settled.unwrap_or(whole);
        offered.truncate(MAX_CANDIDATES);
        offered.iter_mut().for_each(|line| make_valid(&draft.applied, line));
        let candidate = |line: &Line| Candidate {
            table: line.table.to_string(),
            evidence: line.evidence.clone(),
            toml: line.settings.clone(),
        };
        Inference {
            placed: places_scene,
            summary,
            candidates: offered.iter().map(candidate).collect(),
            profile: profile_text(&draft.applied, &offered, &draft.doubts),
            unexplained: draft.doubts,
        }
    }
}
