//! Compares two series of frames, each drawn from a capture or read from files.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use twox_hash::XxHash3_64;
use vpxm_image::{Alpha, Correction, Needed, Picture, Tolerance, ToleranceUse};
use vpxm_replay::{Engine, FrameSet, Settings, Worker};

use super::alignment::{self, Hashes};
use super::mistakes::Search;
use super::pairs::{FrameSource, Series, paired};
use crate::blame::{Evidence, ReportImage, differing_fields};
use crate::verdict::{Finding, Progress, Shortlist, Verdict};

/// A mistake must explain this many frames besides the worst.
const SAMPLE_FRAMES: usize = 6;
/// With more frames than this on one side only, none is called inserted or dropped.
const MAX_UNMATCHED_FRAMES: usize = 1000;

/// How to compare.
pub struct Comparison<'a> {
    pub tolerance: Tolerance,
    pub alpha: Alpha,
    pub correction: Correction,
    /// The frames of each side to leave out.
    pub skipped: [FrameSet; 2],
    /// Whether a lone picture meets the frame that is most like it.
    pub nearest: bool,
    pub settings: Settings,
    pub max_findings: usize,
    pub wants_pictures: bool,
    pub progress: Progress<'a>,
}

type Judged = Result<ToleranceUse, Box<Failure>>;

/// A frame that the tolerance does not pass.
struct Failure {
    finding: Finding,
    /// `None` where no tolerance would.
    needed: Option<Needed>,
}

/// What the threads have found of a series so far.
struct Tally {
    verdict: Verdict,
    shortlist: Shortlist<(Finding, [FrameSource; 2])>,
    needs: Vec<Option<Needed>>,
    hashes: [Hashes; 2],
    /// The side, number and source of each frame that only one side has.
    unmatched: Vec<(usize, u64, FrameSource)>,
    /// The differing frame with the most changed pixels, and the latest of those.
    worst: Option<((u64, u64), [FrameSource; 2])>,
    /// The frames whose numbers have the least hashes: a random choice that no order of work changes.
    sample: BTreeMap<u64, [FrameSource; 2]>,
}

impl Comparison<'_> {
    /// Compares two files, decoding each on a thread of its own.
    pub fn files(&self, name: &str, expected: &Path, actual: &Path) -> Verdict {
        let mut verdict = Verdict { frames: 1, ..Verdict::new(name) };
        if self.correction == Correction::default() && Picture::same_files([expected, actual]) {
            verdict.use_tolerance(&self.tolerance, ToleranceUse::default());
            verdict.add_compared(0);
            return verdict;
        }
        let read = std::thread::scope(|scope| {
            let expected = scope.spawn(|| ReportImage::read(expected, self.alpha));
            let actual = ReportImage::read(actual, self.alpha);
            anyhow::Ok((expected.join().map_err(|_| anyhow!("a thread panicked"))??, actual?))
        });
        match read {
            Err(error) => verdict.set_error(&error),
            Ok((expected, actual)) => {
                verdict.add_compared(0);
                let read = [&expected.picture, &actual.picture];
                let [a, b] = self.corrected(read);
                let (a, b) = (a.as_ref().unwrap_or(&expected), b.as_ref().unwrap_or(&actual));
                let evidence = Evidence::new(0, Some(a), b, &self.tolerance);
                match self.judge_while_painting(&evidence).map_err(|failure| *failure) {
                    Ok(used) => verdict.use_tolerance(&self.tolerance, used),
                    Err(Failure { finding, needed }) => {
                        verdict.differing.add(0);
                        verdict.needed = needed;
                        verdict.notes.extend(self.search().in_pair(read));
                        verdict.findings.extend((self.max_findings > 0).then_some(finding));
                    }
                }
            }
        }
        verdict
    }

    pub(super) fn series(&self, name: &str, sides: [Series<'_>; 2], engine: &Engine) -> Verdict {
        let tally = Mutex::new(Tally {
            verdict: Verdict::new(name),
            shortlist: Shortlist::new(self.max_findings),
            needs: Vec::new(),
            hashes: Default::default(),
            unmatched: Vec::new(),
            worst: None,
            sample: BTreeMap::new(),
        });
        let mut broken = None;
        let pairs = paired(sides, &self.skipped);
        let pairs = pairs.map_while(|pair| pair.map_err(|error| broken = Some(error)).ok());
        let add = |worker: &mut Worker, (frame, sources)| self.add(&tally, frame, sources, worker);
        engine.install(|| pairs.par_bridge().for_each_init(|| engine.worker(), add));

        let mut tally = tally.into_inner().expect("no panic while locked");
        if !tally.verdict.corrupt.is_empty() {
            tally.verdict.error = Some("not every picture could be read".into());
        }
        broken.iter().for_each(|error| tally.verdict.set_error(error));
        let diagnosis = engine.install(|| self.diagnose(&mut tally, engine));
        let Tally { mut verdict, shortlist, needs, .. } = tally;
        let mut chosen = shortlist.finish(true);
        chosen.retain(|frame, _| verdict.differing.has(*frame));
        let explain =
            |(_, (finding, sources))| self.explain(finding, sources, &mut engine.worker());
        match diagnosis
            .and_then(|()| engine.install(|| chosen.into_par_iter().map(explain).collect()))
        {
            Ok(findings) => verdict.findings = findings,
            Err(error) => verdict.set_error(&error),
        }
        if verdict.error.is_none() && verdict.lost.is_empty() && verdict.extra.is_empty() {
            verdict.needed = needs.into_iter().reduce(|a, b| Some(a?.and(b?))).flatten();
        }
        verdict
    }

    fn add(
        &self,
        tally: &Mutex<Tally>,
        frame: u64,
        sources: [Option<FrameSource>; 2],
        worker: &mut Worker,
    ) {
        let lock = || {
            let mut tally = tally.lock().expect("no panic while locked");
            tally.verdict.frames = tally.verdict.frames.max(frame + 1);
            tally
        };
        let sources = match sources {
            [Some(expected), Some(actual)] => [expected, actual],
            [expected, actual] => {
                let (Tally { verdict, unmatched, .. }, side) =
                    (&mut *lock(), usize::from(actual.is_some()));
                [&mut verdict.lost, &mut verdict.extra][side].add(frame);
                let source =
                    expected.or(actual).filter(|_| unmatched.len() <= MAX_UNMATCHED_FRAMES);
                return unmatched.extend(source.map(|source| (side, frame, source)));
            }
        };
        let images = match self.load(&sources, worker) {
            Ok(images) => images,
            Err(error) => return lock().verdict.add_corrupt(frame, format!("{error:#}")),
        };
        let judged =
            self.judge(&Evidence::new(frame, Some(&images[0]), &images[1], &self.tolerance));
        let hashes = images.map(|image| image.picture.hash());
        let tally = &mut *lock();
        tally.verdict.add_compared(frame);
        tally.hashes.iter_mut().zip(hashes).for_each(|(side, hash)| _ = side.insert(frame, hash));
        tally.sample.insert(XxHash3_64::oneshot(&frame.to_le_bytes()), sources.clone());
        if tally.sample.len() > SAMPLE_FRAMES {
            tally.sample.pop_last();
        }
        match judged.map_err(|failure| *failure) {
            Ok(used) => tally.verdict.use_tolerance(&self.tolerance, used),
            Err(Failure { finding, needed }) => {
                let rank = (finding.weight(), frame);
                if tally.worst.as_ref().is_none_or(|worst| worst.0 < rank) {
                    tally.worst = Some((rank, sources.clone()));
                }
                tally.verdict.differing.add(frame);
                tally.needs.push(needed);
                tally.shortlist.offer(frame, finding.weight(), (finding, sources));
            }
        }
        (self.progress)(&tally.verdict.name, tally.verdict.compared, None);
    }

    /// Looks for one cause of all the differences: frames out of step, or a mistake in every picture.
    fn diagnose(&self, tally: &mut Tally, engine: &Engine) -> Result<()> {
        let Tally { verdict, hashes, unmatched, worst, sample, .. } = tally;
        let Some((_, worst)) = worst.take().filter(|_| verdict.error.is_none()) else {
            return Ok(());
        };
        if self.skipped.iter().all(FrameSet::is_empty) && unmatched.len() <= MAX_UNMATCHED_FRAMES {
            let hash = |worker: &mut Worker, (side, frame, source): &(usize, u64, FrameSource)| {
                let picture = source.load(worker, &self.settings, self.alpha).ok()?.picture;
                Some((*side, *frame, self.correction.apply([&picture; 2])[*side].hash()))
            };
            let late: Vec<_> =
                unmatched.par_iter().map_init(|| engine.worker(), hash).flatten().collect();
            late.into_iter().for_each(|(side, frame, hash)| _ = hashes[side].insert(frame, hash));
            if alignment::explain(verdict, hashes) {
                return Ok(());
            }
        }
        let frames = Vec::from_iter([worst].into_iter().chain(sample.values().cloned()));
        verdict.notes.extend(self.search().in_series(
            &frames,
            self.settings,
            &mut engine.worker(),
        )?);
        Ok(())
    }

    fn search(&self) -> Search<'_> {
        Search { alpha: self.alpha, given: self.correction, tolerance: &self.tolerance }
    }

    fn load(&self, sources: &[FrameSource; 2], worker: &mut Worker) -> Result<[ReportImage; 2]> {
        let [expected, actual] =
            sources.each_ref().map(|it| it.load(worker, &self.settings, self.alpha));
        let (expected, actual) = (expected?, actual?);
        let [a, b] = self.corrected([&expected.picture, &actual.picture]);
        Ok([a.unwrap_or(expected), b.unwrap_or(actual)])
    }

    /// `None` for a picture that the correction leaves as it is.
    fn corrected(&self, pair: [&Picture; 2]) -> [Option<ReportImage>; 2] {
        self.correction.apply(pair).map(|picture| match picture {
            Cow::Borrowed(_) => None,
            Cow::Owned(picture) => Some(picture.into()),
        })
    }

    fn judge(&self, evidence: &Evidence<'_>) -> Judged {
        let Some(deltas) = &evidence.deltas else {
            return Err(Box::new(Failure { finding: evidence.measure(), needed: None }));
        };
        let needed = |change| Some(deltas.needed(change));
        deltas
            .judge()
            .map_err(|it| Box::new(Failure { finding: evidence.measure(), needed: needed(it) }))
    }

    /// Painting takes as long as judging, so it starts before the verdict is known.
    fn judge_while_painting(&self, evidence: &Evidence<'_>) -> Judged {
        if !self.wants_pictures || evidence.deltas.as_ref().is_some_and(|it| it.is_empty()) {
            return self.judge(evidence);
        }
        let (mut judged, mut painted) = (Ok(ToleranceUse::default()), Finding::default());
        std::thread::scope(|scope| {
            scope.spawn(|| judged = self.judge(evidence));
            evidence.add_pictures(&mut painted);
        });
        if let Err(failure) = &mut judged {
            (failure.finding.pngs, failure.finding.notes) = (painted.pngs, painted.notes);
        }
        judged
    }

    fn explain(
        &self,
        mut finding: Finding,
        sources: [FrameSource; 2],
        worker: &mut Worker,
    ) -> Result<Finding> {
        let [expected, actual] = self.load(&sources, worker)?;
        let evidence = Evidence::new(finding.frame, Some(&expected), &actual, &self.tolerance);
        if self.wants_pictures {
            evidence.add_pictures(&mut finding);
        }
        if let [_, FrameSource::Scene(scene)] | [FrameSource::Scene(scene), _] = &sources {
            evidence.add_blame(&mut finding, scene, &self.settings, worker)?;
        }
        if let [FrameSource::Scene(expected), FrameSource::Scene(actual)] = &sources {
            (finding.fields, finding.field_count) = differing_fields(expected, actual);
        }
        Ok(finding)
    }
}
