//! Compares two series of frames.

use std::mem::take;
use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;
use rayon::prelude::*;
use vpxm_image::{Correction, Picture};
use vpxm_replay::{Engine, FrameSet, Settings, Worker};

use super::alignment::Alignment;
use super::pairs::{Series, one_frame, paired};
use crate::judge::{Judge, Source, Tally};
use crate::verdict::{PictureKind, Progress, Verdict};

/// How to compare.
pub struct Comparison<'a> {
    pub judge: Judge,
    pub engine: &'a Engine,
    /// The default is all, or the one that a lone picture's name gives.
    pub frames: Option<FrameSet>,
    /// The frames of each side to leave out.
    pub skipped: [FrameSet; 2],
    /// Whether a lone picture meets the frame that is most like it.
    pub nearest: bool,
    pub settings: Settings,
    pub max_findings: usize,
    pub pictures: &'a [PictureKind],
    pub progress: Progress<'a>,
}

impl Comparison<'_> {
    /// Compares two files, decoding each just once and on a thread of its own.
    pub(super) fn files(&self, name: &str, paths: [&Path; 2]) -> Verdict {
        let mut verdict = Verdict { frames: 1, ..Verdict::new(name) };
        let is_plain =
            self.judge.correction == Correction::default() && self.judge.tolerance.is_exact();
        if is_plain && Picture::same_files(paths) {
            verdict.add_compared(0);
            return verdict;
        }
        let read = |path| {
            Picture::read_as(path, self.judge.alpha).map(|it| one_frame(0, Source::held(it.0)))
        };
        match self.engine.install(|| rayon::join(|| read(paths[0]), || read(paths[1]))) {
            (Ok(expected), Ok(actual)) => return self.series(name, [expected, actual]),
            (Err(error), _) | (_, Err(error)) => verdict.set_error(&error),
        }
        verdict
    }

    pub(super) fn series(&self, name: &str, sides: [Series<'_>; 2]) -> Verdict {
        let found =
            Mutex::new((Tally::new(Verdict::new(name), self.max_findings), Alignment::default()));
        let lock = || found.lock().expect("no panic while locked");
        let add = |worker: &mut Worker, sources: Result<(u64, [Option<Source>; 2])>| {
            let (frame, side, source) = match sources? {
                (frame, [Some(expected), Some(actual)]) => {
                    let judged = self.judge.frame(frame, [expected, actual], worker)?;
                    let (tally, alignment) = &mut *lock();
                    alignment.add(frame, judged.hashes);
                    tally.add(judged);
                    (self.progress)(name, tally.verdict.compared, None);
                    return Ok(());
                }
                (frame, [Some(expected), None]) => (frame, 0, expected),
                (frame, [None, actual]) => (frame, 1, actual.expect("one side has the frame")),
            };
            let (Tally { verdict, .. }, alignment) = &mut *lock();
            verdict.frames = verdict.frames.max(frame + 1);
            [&mut verdict.lost, &mut verdict.extra][side].add(frame);
            alignment.add_unmatched(side, frame, source);
            Ok(())
        };
        let pairs = paired(sides, &self.skipped).par_bridge();
        let compared =
            self.engine.install(|| pairs.try_for_each_init(|| self.engine.worker(), add));

        let (mut tally, alignment) = found.into_inner().expect("no panic while locked");
        compared.unwrap_or_else(|error| tally.verdict.set_error(&error));
        if tally.verdict.error.is_none() && !tally.verdict.differing.is_empty() {
            self.engine.install(|| self.diagnose(&mut tally, alignment));
        }
        let mut verdict = take(&mut tally.verdict);
        let cases = tally.shortlist.finish(true).into_values();
        let cases = cases.filter(|(finding, _)| verdict.differing.has(finding.frame));
        match self.judge.explain(cases.collect(), self.pictures, self.engine) {
            Ok(findings) => verdict.findings = findings,
            Err(error) => verdict.set_error(&error),
        }
        if verdict.frames == 0 {
            verdict.error.get_or_insert_with(|| "there are no frames to compare".into());
        }
        verdict.needed = verdict
            .needed
            .filter(|_| verdict.error.is_none() && verdict.failing() == verdict.differing);
        verdict
    }

    /// Looks for one cause of all the differences: frames out of step, or a mistake in every picture.
    fn diagnose(&self, tally: &mut Tally, alignment: Alignment) {
        let is_by_number = self.skipped.iter().all(FrameSet::is_empty);
        if !(is_by_number && alignment.explain(&mut tally.verdict, self)) {
            let mistake = self.judge.usual_mistake(&tally.samples(), &mut self.engine.worker());
            tally.verdict.notes.extend(mistake);
        }
    }
}
