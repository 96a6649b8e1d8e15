//! Compares two series of frames.

use std::mem::take;
use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;
use rayon::prelude::*;
use vpxm_image::{Correction, Picture};
use vpxm_replay::{Engine, FrameSet, Settings, Worker};
use vpxm_wire::scene::SceneHash;

use super::alignment::Alignment;
use super::pairs::{Series, one_frame, paired};
use crate::judge::{Judge, Source, Tally};
use crate::render::DecoderCommand;
use crate::verdict::{PictureKind, Progress, Verdict};

/// How to compare.
pub struct Comparison<'a> {
    pub judge: Judge,
    pub engine: &'a Engine,
    pub frames: FrameSet,
    /// The frames of each side to leave out.
    pub skipped: [FrameSet; 2],
    /// Whether a lone picture meets the frame that is most like it.
    pub nearest: bool,
    pub settings: Settings,
    /// For goldens: the folder of their captures, if it is not `captures` beside them, and their decoder.
    pub captures: Option<&'a Path>,
    pub decoder: Option<&'a DecoderCommand>,
    pub max_findings: usize,
    pub pictures: &'a [PictureKind],
    pub progress: Progress<'a>,
}

impl Comparison<'_> {
    /// Compares two files, decoding each just once and on a thread of its own.
    pub(super) fn files(&self, name: &str, paths: [&Path; 2]) -> Verdict {
        let is_plain =
            self.judge.correction == Correction::default() && self.judge.tolerance.is_exact();
        if is_plain && Picture::same_files(paths) {
            let mut verdict = Verdict { frames: 1, ..Verdict::new(name) };
            verdict.add_compared(0);
            return verdict;
        }
        let read = |path| {
            Picture::read_as(path, self.judge.alpha).map(|it| one_frame(0, Source::held(it)))
        };
        match self.engine.install(|| rayon::join(|| read(paths[0]), || read(paths[1]))) {
            (Ok(expected), Ok(actual)) => self.series(name, [expected, actual]),
            (Err(error), _) | (_, Err(error)) => Verdict::of_error(name, &error),
        }
    }

    pub(super) fn series(&self, name: &str, sides: [Series<'_>; 2]) -> Verdict {
        let mut verdict = Verdict::new(name);
        verdict.use_tolerance(&self.judge.tolerance, Default::default());
        let found = Mutex::new((Tally::new(verdict, self.max_findings), Alignment::default()));
        let add = |worker: &mut Worker, sources: Result<_>| self.add(&found, sources?, worker);
        let pairs = paired(sides, &self.skipped).par_bridge();
        let compared =
            self.engine.install(|| pairs.try_for_each_init(|| self.engine.worker(), add));

        let (mut tally, alignment) = found.into_inner().expect("no panic while locked");
        compared.unwrap_or_else(|error| tally.verdict.set_error(&error));
        if tally.verdict.error.is_none() && !tally.verdict.differing.is_empty() {
            self.engine.install(|| self.diagnose(&mut tally, alignment));
        }
        let mut verdict = take(&mut tally.verdict);
        let cases = tally.shortlist.finish(false).into_values();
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

    fn add(
        &self,
        found: &Mutex<(Tally, Alignment)>,
        (frame, sources): (u64, [Option<Source>; 2]),
        worker: &mut Worker,
    ) -> Result<()> {
        let lock = || {
            let mut found = found.lock().expect("no panic while locked");
            let verdict = &mut found.0.verdict;
            verdict.frames = verdict.frames.max(frame + 1);
            (self.progress)(&verdict.name, verdict.compared, None);
            found
        };
        let pair = match sources {
            [Some(expected), Some(actual)] => [expected, actual],
            [expected, actual] => {
                let (side, (Tally { verdict, .. }, alignment)) =
                    (usize::from(expected.is_none()), &mut *lock());
                [&mut verdict.lost, &mut verdict.extra][side].add(frame);
                alignment.add_unmatched(side, frame, expected.or(actual).expect("one side has it"));
                return Ok(());
            }
        };
        let scenes =
            self.scene_hash(&pair[0]).and_then(|it| Some([it, self.scene_hash(&pair[1])?]));
        if scenes.is_some_and(|[expected, actual]| expected == actual) {
            let (tally, alignment) = &mut *lock();
            tally.verdict.add_compared(frame);
            alignment.add(frame, [None; 2], scenes);
        } else {
            let judged = self.judge.frame(frame, pair, worker)?;
            let (tally, alignment) = &mut *lock();
            alignment.add(frame, judged.hashes, scenes);
            tally.add(judged);
        }
        Ok(())
    }

    /// The hash of a capture's scene, if an equal one on the other side is sure to pass. Any error is left
    /// for the judge to report.
    fn scene_hash(&self, side: &Source) -> Option<SceneHash> {
        let is_plain = side.hash.is_none() && self.judge.correction == Correction::default();
        let (frame, settings) = side.undrawn().filter(|_| is_plain)?;
        let scene = settings.draw_list(frame).ok()?.scene;
        let size = [scene.projection.width, scene.projection.height];
        self.judge.tolerance.ensure_can_fail(size).is_ok().then(|| SceneHash::of(&scene))
    }

    /// Looks for one cause of all the differences: frames out of step, or a mistake in every picture.
    fn diagnose(&self, tally: &mut Tally, alignment: Alignment) {
        let is_by_number = self.skipped.iter().all(FrameSet::is_empty);
        if !(is_by_number && alignment.explain(&mut tally.verdict, self)) {
            self.judge.name_mistake(tally, &mut self.engine.worker());
        }
    }
}
