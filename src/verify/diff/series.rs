//! Compares two series of frames, each drawn from a capture or read from files.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use crate::image::{Needed, Picture, Tolerance, ToleranceUse};
use crate::replay::{Engine, Settings, Worker};
use crate::scene::Frame;
use crate::verify::blame::{Evidence, ReportImage, differing_fields};
use crate::verify::verdict::{Finding, Progress, Shortlist, Verdict};

/// Where one side's picture of a frame comes from.
pub enum FrameSource {
    File(PathBuf),
    Scene(Box<Frame>),
}

/// Frames in rising order.
pub(super) type Series<'a> = Box<dyn Iterator<Item = Result<(u64, FrameSource)>> + Send + 'a>;

/// How to compare.
pub struct Comparison<'a> {
    pub tolerance: Tolerance,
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

impl Comparison<'_> {
    /// Compares two files, decoding each on a thread of its own.
    pub fn files(&self, name: &str, expected: &Path, actual: &Path) -> Verdict {
        let mut verdict = Verdict { frames: 1, ..Verdict::new(name) };
        if Picture::same_files([expected, actual]) {
            return Verdict { compared: 1, ..verdict };
        }
        let read = std::thread::scope(|scope| {
            let expected = scope.spawn(|| ReportImage::read(expected));
            let actual = ReportImage::read(actual);
            anyhow::Ok((expected.join().map_err(|_| anyhow!("a thread panicked"))??, actual?))
        });
        match read {
            Err(error) => verdict.set_error(&error),
            Ok((expected, actual)) => {
                verdict.compared = 1;
                let evidence = Evidence::new(0, Some(&expected), &actual, &self.tolerance);
                match self.judge_while_painting(&evidence).map_err(|failure| *failure) {
                    Ok(used) => verdict.use_tolerance(&self.tolerance, used),
                    Err(Failure { finding, needed }) => {
                        verdict.differing.add(0);
                        verdict.needed = needed;
                        verdict.findings.extend((self.max_findings > 0).then_some(finding));
                    }
                }
            }
        }
        verdict
    }

    pub(super) fn series(&self, name: &str, sides: [Series<'_>; 2], engine: &Engine) -> Verdict {
        let tally = Mutex::new((Verdict::new(name), Shortlist::new(self.max_findings), Vec::new()));
        let lock = || tally.lock().expect("no panic while locked");
        let judge_pair =
            |worker: &mut Worker, (frame, sources): (u64, [Option<FrameSource>; 2])| {
                let judged = match &sources {
                    [Some(expected), Some(actual)] => {
                        self.load([expected, actual], worker).map(|[a, b]| {
                            self.judge(&Evidence::new(frame, Some(&a), &b, &self.tolerance))
                        })
                    }
                    _ => Ok(Ok(ToleranceUse::default())),
                };
                let (verdict, shortlist, needs) = &mut *lock();
                verdict.frames = verdict.frames.max(frame + 1);
                match (sources, judged) {
                    ([None, _], _) => verdict.extra.add(frame),
                    ([_, None], _) => verdict.lost.add(frame),
                    (_, Err(error)) => verdict.add_corrupt(frame, format!("{error:#}")),
                    (_, Ok(Ok(used))) => {
                        verdict.compared += 1;
                        verdict.use_tolerance(&self.tolerance, used);
                    }
                    ([Some(expected), Some(actual)], Ok(Err(failure))) => {
                        let Failure { finding, needed } = *failure;
                        verdict.compared += 1;
                        verdict.differing.add(frame);
                        needs.push(needed);
                        shortlist.offer(frame, finding.weight(), (finding, [expected, actual]));
                    }
                }
                (self.progress)(name, verdict.compared, None);
            };
        let mut broken = None;
        let pairs = paired(sides).map_while(|pair| pair.map_err(|error| broken = Some(error)).ok());
        engine.install(|| pairs.par_bridge().for_each_init(|| engine.worker(), judge_pair));

        let (mut verdict, shortlist, needs) = tally.into_inner().expect("no panic while locked");
        let chosen = shortlist
            .finish(true)
            .into_par_iter()
            .map(|(_, (finding, sources))| self.explain(finding, sources, &mut engine.worker()));
        match engine.install(|| chosen.collect()) {
            Ok(findings) => verdict.findings = findings,
            Err(error) => verdict.set_error(&error),
        }
        if !verdict.corrupt.is_empty() {
            verdict.error = Some("not every picture could be read".into());
        }
        broken.iter().for_each(|error| verdict.set_error(error));
        if verdict.error.is_none() && verdict.lost.is_empty() && verdict.extra.is_empty() {
            verdict.needed = needs.into_iter().reduce(|a, b| Some(a?.and(b?))).flatten();
        }
        verdict
    }

    fn load(&self, sources: [&FrameSource; 2], worker: &mut Worker) -> Result<[ReportImage; 2]> {
        let [expected, actual] = sources.map(|source| match source {
            FrameSource::File(path) => ReportImage::read(path),
            FrameSource::Scene(frame) => {
                Ok(ReportImage::drawn(worker.render(frame, &self.settings)?.clone()))
            }
        });
        Ok([expected?, actual?])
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
        let [expected, actual] = self.load(sources.each_ref(), worker)?;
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

/// Each frame that either side has.
fn paired(sides: [Series<'_>; 2]) -> impl Iterator<Item = Result<(u64, [Option<FrameSource>; 2])>> {
    let [mut expected, mut actual] = sides.map(Iterator::peekable);
    std::iter::from_fn(move || {
        let order = match (expected.peek(), actual.peek()) {
            (None, None) => return None,
            (Some(Ok(a)), Some(Ok(b))) => a.0.cmp(&b.0),
            (Some(Err(_)), _) | (_, None) => Ordering::Less,
            (_, Some(_)) => Ordering::Greater,
        };
        let (a, b) = (expected.next_if(|_| order.is_le()), actual.next_if(|_| order.is_ge()));
        Some(a.transpose().and_then(|a| {
            let pair = [a, b.transpose()?];
            let frame = pair.iter().flatten().next().expect("one side has a frame").0;
            Ok((frame, pair.map(|side| side.map(|(_, source)| source))))
        }))
    })
}
