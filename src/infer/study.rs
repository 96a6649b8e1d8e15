//! The pass over the records, and when it may stop.

use std::path::Path;

use serde::Serialize;

use super::evidence::Evidence;
use super::findings::Findings;
use super::hints::{Hint, hints};
use super::writing::profile_text;
use super::{Choice, DCS};
use crate::capture::Record;
use crate::protocol::Profile;

/// A menu may have a few dcs nodes that show little, so the pass reads on until there are this many.
const CONVINCING_DCS: usize = 32;
/// Frames between the first two looks at the findings. The gap then doubles, which keeps the pass linear.
const FIRST_GAP: u64 = 30;

/// Inference under way. Give it a capture's records in order.
#[derive(Clone, Default)]
pub struct Study {
    evidence: Evidence,
    next_look: u64,
    gap: u64,
    /// What the latest look found.
    latest: Option<Profile>,
    settled: Option<Conclusion>,
}

/// Findings, and the evidence as it stood when they were drawn.
#[derive(Clone)]
pub struct Conclusion {
    evidence: Evidence,
    findings: Findings,
}

/// What `vpxm infer` prints.
#[derive(Serialize)]
pub struct Report {
    /// Whether replay draws the scene through its dcs nodes.
    pub placed: bool,
    pub summary: Option<String>,
    pub unexplained: Vec<String>,
    pub candidates: Vec<Hint>,
    /// TOML, with the evidence and the candidates as comments.
    pub profile: String,
}

impl Study {
    /// Whether later records can no longer change the profile.
    pub fn is_settled(&self) -> bool {
        self.settled.is_some()
    }

    pub fn observe(&mut self, record: Record<'_>) {
        if self.evidence.is_full() {
            return;
        }
        let commits = self.evidence.commits;
        self.evidence.observe(record);
        if self.is_settled() {
            return;
        }
        let is_due = self.evidence.commits > commits
            && commits >= self.next_look
            && self.evidence.count(DCS) >= CONVINCING_DCS;
        if is_due || self.evidence.is_full() {
            self.gap = (self.gap * 2).max(FIRST_GAP);
            self.next_look = commits + self.gap;
            let findings = Findings::from(&self.evidence);
            let profile = profile(&self.evidence, &findings);
            let holds = findings.places_scene() && self.latest.as_ref() == Some(&profile);
            self.latest = Some(profile);
            if holds || self.evidence.is_full() {
                self.settled = Some(Conclusion::from(self.evidence.clone()));
            }
        }
    }

    pub fn finish(self) -> Conclusion {
        self.settled.unwrap_or_else(|| Conclusion::from(self.evidence))
    }

    /// The profile is the one that replay would choose. The candidates also draw on records after it settled.
    pub fn report(mut self) -> Report {
        self.evidence.close();
        let whole = self.evidence.clone();
        let Conclusion { mut evidence, findings } = self.finish();
        let candidates = hints(&whole, &findings);
        evidence.actions = whole.actions;
        for (kind, shape) in whole.types {
            evidence.types.entry(kind).or_insert(shape);
        }
        Report {
            placed: findings.places_scene(),
            summary: findings.summary(),
            profile: profile_text(&evidence, &findings, &candidates),
            unexplained: findings.unexplained,
            candidates,
        }
    }
}

impl Conclusion {
    fn from(mut evidence: Evidence) -> Self {
        evidence.close();
        Self { findings: Findings::from(&evidence), evidence }
    }

    /// `capture` is what the remark calls it.
    pub fn choice(&self, capture: &Path) -> Choice {
        Choice {
            profile: profile(&self.evidence, &self.findings),
            remark: self.findings.remark(capture),
        }
    }
}

fn profile(evidence: &Evidence, findings: &Findings) -> Profile {
    if !findings.places_scene() {
        return Profile::rel410();
    }
    Profile::parse(&profile_text(evidence, findings, &[]))
        .expect("findings lie apart and within their structs")
}
