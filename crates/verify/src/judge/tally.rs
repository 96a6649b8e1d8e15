//! Adds up judged frames, and keeps the few that will be explained. The order of arrival does not matter.

use std::collections::BTreeMap;
use std::mem::take;

use twox_hash::XxHash3_64;

use super::frame::Judged;
use super::source::Pair;
use crate::verdict::{Finding, Shortlist, Verdict};

/// A mistake must explain this many frames besides the worst.
const SAMPLE_FRAMES: usize = 6;

/// A frame to be explained: its finding so far, and its sides.
pub type Case = (Finding, Pair);

pub struct Tally {
    pub verdict: Verdict,
    pub shortlist: Shortlist<Case>,
    /// The differing frame with the most changed pixels, and the latest of those.
    worst: Option<((u64, u64), Pair)>,
    /// Of the frames with two pictures, those whose numbers have the least hashes.
    sample: BTreeMap<(u64, u64), Pair>,
}

impl Tally {
    pub fn new(verdict: Verdict, max_findings: usize) -> Self {
        Self {
            verdict,
            shortlist: Shortlist::new(max_findings),
            worst: None,
            sample: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, Judged { mut verdict, finding, pair, .. }: Judged) {
        let (frame, weight) = (finding.frame, finding.weight());
        if pair.iter().all(|side| side.hash.is_none() || side.is_drawn()) {
            self.sample.insert((XxHash3_64::oneshot(&frame.to_le_bytes()), frame), pair.clone());
            if self.sample.len() > SAMPLE_FRAMES {
                self.sample.pop_last();
            }
        }
        if weight > 0 && self.worst.as_ref().is_none_or(|worst| worst.0 < (weight, frame)) {
            self.worst = Some(((weight, frame), pair.clone()));
        }
        verdict.causes.extend(finding.cause.map(|cause| (cause, verdict.failing())));
        if weight > 0 || verdict.differing.has(frame) {
            self.shortlist.offer(frame, weight, (finding, pair));
        }
        self.verdict = take(&mut self.verdict).joined(verdict);
    }

    /// The frames in which to look for a usual mistake, worst first. Empty if no two pictures differ.
    pub(super) fn samples(&self) -> Vec<&Pair> {
        let Some(((_, frame), worst)) = &self.worst else { return Vec::new() };
        let others = self.sample.iter().filter(|((_, other), _)| other != frame);
        [worst].into_iter().chain(others.map(|(_, pair)| pair)).collect()
    }
}
