//! Decides whether one frame passes.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Result, ensure};
use vpxm_image::{Alpha, Correction, Deltas, Picture, PixelHash, Tolerance, ToleranceUse};
use vpxm_replay::{FrameSet, Worker};

use super::explain::add_blame;
use super::source::Pair;
use crate::verdict::{Cause, Finding, Verdict};

/// How pictures are compared.
pub struct Judge {
    pub tolerance: Tolerance,
    pub alpha: Alpha,
    pub correction: Correction,
    /// Whether every frame that fails is blamed, so that no changed material hides in one that is not shown.
    pub blames_all: bool,
}

/// What was found of one frame.
pub struct Judged {
    /// Of this frame alone.
    pub verdict: Verdict,
    /// With no pictures or blame yet. Its `frame` is always set.
    pub finding: Finding,
    /// `None` for a side that cannot be read.
    pub hashes: [Option<PixelHash>; 2],
    pub(super) pair: Pair,
}

/// The pictures of a pair, as they are compared.
pub(super) type Pictures = [Option<Arc<Picture>>; 2];

impl Judge {
    pub fn new(tolerance: Tolerance) -> Self {
        Self { tolerance, alpha: Alpha::Keep, correction: Correction::default(), blames_all: false }
    }

    /// A pair whose hashes are known and that has no file is drawn only if that can show a difference.
    pub fn frame(&self, frame: u64, pair: Pair, worker: &mut Worker) -> Result<Judged> {
        let lacks_picture = pair.iter().any(|side| !side.is_drawn() && side.undrawn().is_none());
        let goes_by_hash = pair.iter().all(|side| side.hash.is_some() && side.file.is_none())
            && (lacks_picture || pair[0].hash == pair[1].hash);
        let (pictures, fault) =
            if goes_by_hash { Default::default() } else { self.load(&pair, worker) };
        let mut judged = self.decide(frame, pair, &pictures, fault)?;
        if self.blames_all && judged.finding.change.is_some() && judged.finding.cause.is_none() {
            let mut finding = Finding::default();
            if let Some(deltas) = self.measure(&pictures, &mut finding) {
                add_blame(&mut finding, &judged.pair, &deltas, worker)?;
            }
            let materials = finding.materials.iter().map(|share| share.title());
            judged.verdict.blamed = materials.map(|it| (it, FrameSet::of([frame]))).collect();
        }
        Ok(judged)
    }

    /// For an expected and an actual picture that are at hand, and need no correction.
    pub fn pictures(&self, frame: u64, pictures: [Arc<Picture>; 2]) -> Result<Judged> {
        self.decide(frame, Pair::default(), &pictures.map(Some), None)
    }

    fn decide(
        &self,
        frame: u64,
        pair: Pair,
        pictures: &Pictures,
        fault: Option<String>,
    ) -> Result<Judged> {
        let hashes =
            [0, 1].map(|side| pair[side].hash.or_else(|| Some(pictures[side].as_ref()?.hash())));
        let mut verdict = Verdict { frames: frame + 1, ..Verdict::default() };
        let mut finding = Finding { frame, ..Finding::default() };
        if let Some(how) = &fault {
            verdict.add_corrupt(frame, how.clone());
        }
        if hashes.contains(&None) {
            verdict.error = Some("not every picture could be read".into());
            return Ok(Judged { verdict, finding, hashes, pair });
        }

        if let Some(expected) = &pictures[0] {
            let (size, [x, y]) = (expected.size(), self.correction.shift);
            self.tolerance.ensure_can_fail(size)?;
            let mut shifted = self.tolerance.clone();
            shifted.ignore.extend(self.correction.uncovered(size));
            let can_fail = shifted.ensure_can_fail(size).is_ok();
            ensure!(can_fail, "--shift {x},{y} leaves no pixel that could fail the comparison");
        }
        let mut used = (hashes[0] == hashes[1]).then(ToleranceUse::default);
        let is_suspect = used.is_none() || fault.is_some();
        let deltas = is_suspect.then(|| self.measure(pictures, &mut finding)).flatten();
        // Equal pictures under unequal hashes show that a stored hash is wrong.
        let has_wrong_hash = deltas.as_ref().is_some_and(Deltas::is_empty);
        if let Some(deltas) = deltas.as_ref().filter(|_| used.is_none() && !has_wrong_hash) {
            match deltas.judge() {
                Ok(forgiven) => (used, finding.change) = (Some(forgiven), None),
                Err(change) => verdict.needed = fault.is_none().then(|| deltas.needed(change)),
            }
        }
        verdict.add_compared(frame);
        verdict.use_tolerance(&self.tolerance, used.unwrap_or_default());
        if used.is_none() {
            verdict.differing.add(frame);
            if pictures.contains(&None) {
                verdict.unpictured.add(frame);
            }
        }
        if fault.is_some() && (used.is_some() || has_wrong_hash) {
            finding.cause = Some(Cause::GoldenPicture);
        }
        Ok(Judged { verdict, finding, hashes, pair })
    }

    /// The corrected pictures, and what is wrong with either.
    pub(super) fn load(&self, pair: &Pair, worker: &mut Worker) -> (Pictures, Option<String>) {
        let [(expected, one), (actual, other)] =
            pair.each_ref().map(|it| it.load(self.alpha, worker));
        let mut pictures = [expected, actual];
        if let [Some(expected), Some(actual)] = pictures.clone() {
            for (side, corrected) in
                pictures.iter_mut().zip(self.correction.apply([&expected, &actual]))
            {
                if let Cow::Owned(picture) = corrected {
                    *side = Some(Arc::new(picture));
                }
            }
        }
        (pictures, one.or(other))
    }

    /// Puts the sizes and the change in `finding`. `None` without two pictures of one size.
    pub(super) fn measure<'a>(
        &'a self,
        pictures: &'a Pictures,
        finding: &mut Finding,
    ) -> Option<Deltas<'a>> {
        let [expected, Some(actual)] = pictures else { return None };
        (finding.expected_size, finding.actual_size) =
            (expected.as_ref().map(|it| it.size()), actual.size());
        let deltas = Deltas::new(expected.as_ref()?, actual, &self.tolerance)?;
        finding.change = deltas.change();
        Some(deltas)
    }
}
