//! Replays one capture against its goldens.
//!
//! A frame that passes exactly costs a render and a pixel hash. The hashes of the scene and of the
//! capture are worked out only for a failure, or for a shard.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use twox_hash::XxHash3_64;
use vpxm_image::{Image, Needed, PixelHash, ToleranceUse, frame_file};
use vpxm_replay::FrameSet;
use vpxm_wire::protocol::DiagnosticKind;
use vpxm_wire::scene::SceneHash;

use super::job::CheckJob;
use super::request::Checked;
use crate::blame::{Evidence, ReportImage};
use crate::render::{Painted, Survey};
use crate::store::{Origins, Snapshot};
use crate::verdict::{Cause, Shortlist};

/// What a worker found out about a frame.
#[derive(Default)]
struct Judged {
    /// `None` if the frame fails.
    used: Option<ToleranceUse>,
    needed: Option<Needed>,
    /// Of a frame that differs.
    scene: Option<SceneHash>,
    /// What is wrong with its stored picture.
    corrupt: Option<String>,
    /// If so and the frame differs, it is the stored hash that is wrong.
    matches_picture: bool,
    weight: u64,
    /// Kept if a report could show it.
    image: Option<Image>,
}

impl CheckJob<'_> {
    /// Fills in `checked`. `dealt` blessed frames came before, in other captures.
    pub fn run(&self, dealt: u64, checked: &mut Checked) -> Result<()> {
        let (verdict, options) = (&mut checked.verdict, &self.snapshot.options);
        let blessed = (dealt..).zip(self.snapshot.hashes.keys());
        let ours = FrameSet::of(blessed.filter(|it| self.check.shard.takes(it.0)).map(|it| *it.1));
        let capture = &self.painter.input.capture;
        let origins = LazyLock::new(|| Origins::read(self.folder).zip(capture.content_hash().ok()));

        let (mut hashes, mut needs) = (BTreeMap::new(), Vec::new());
        let (mut survey, mut shortlist) =
            (self.painter.survey(), Shortlist::new(self.check.max_findings));
        verdict.use_tolerance(&options.tolerance, ToleranceUse::default());
        let work = |painted: Painted<'_>| {
            let hash = painted.image.hash();
            Ok((painted.number, hash, self.judge(&painted, hash)))
        };
        let painted = self.painter.paint(&ours, &mut survey, work, |(frame, hash, judged)| {
            hashes.insert(frame, hash);
            verdict.add_compared(frame);
            let mut cause = judged.corrupt.is_some().then_some(Cause::GoldenPicture);
            judged.corrupt.into_iter().for_each(|how| verdict.add_corrupt(frame, how));
            if let Some(used) = judged.used {
                verdict.use_tolerance(&options.tolerance, used);
            } else {
                verdict.differing.add(frame);
                needs.push(judged.needed);
                if !judged.matches_picture {
                    cause = Some(self.cause(&origins, frame, judged.scene));
                }
            }
            cause.into_iter().for_each(|cause| verdict.causes.entry(cause).or_default().add(frame));
            if let Some(shown) = judged.image.zip(cause) {
                shortlist.offer(frame, judged.weight, shown);
            }
            Ok(())
        });
        let count = survey.count.unwrap_or(self.snapshot.frame_count);
        verdict.frames = count.max(self.snapshot.frame_count);
        verdict.notes.extend(survey.undecodable.clone());
        checked.diagnostics.clone_from(&survey.diagnostics);
        if self.check.shard.count() > 1 {
            verdict.inputs = self.inputs();
        }
        let explained = self.explain(shortlist.finish(self.check.baseline.is_some()), verdict);
        painted.and(explained)?;

        let undrawn = ours.numbers().filter(|frame| !hashes.contains_key(frame));
        verdict.lost =
            FrameSet::of(undrawn.chain(self.snapshot.hashes.range(count..).map(|it| *it.0)));
        verdict.extra = self.extra(&survey, count);
        for frames in [&verdict.lost, &verdict.extra] {
            if let Some(first) = frames.first() {
                verdict
                    .causes
                    .entry(self.cause(&origins, first, None))
                    .or_default()
                    .add_all(frames);
            }
        }
        // Exact goldens lack most pictures, so nothing is known of what would pass them.
        if !options.tolerance.is_exact() && verdict.failing() == verdict.differing {
            verdict.needed = needs.into_iter().reduce(|a, b| Some(a?.and(b?))).flatten();
        }
        if options.frames != FrameSet::all() && !verdict.failing().is_empty() {
            verdict.add_note(format!("only frames {} have goldens", options.frames));
        }
        let cut = survey.diagnostics.list().into_iter().find(|it| it.kind == DiagnosticKind::Cut);
        verdict.notes.extend(cut.map(|it| it.to_string()));
        checked.drawn = Some(Snapshot { options: options.clone(), frame_count: count, hashes });
        Ok(())
    }

    /// The frames that `bless` would now add, and those that a renderer gave past the capture's end.
    fn extra(&self, survey: &Survey, count: u64) -> FrameSet {
        let chosen = self.snapshot.options.frames.within(count);
        let exists = |&frame: &u64| self.painter.renderer.takes_frames() || survey.given.has(frame);
        let frames =
            chosen.numbers().filter(exists).chain(survey.given.numbers().filter(|&it| it >= count));
        FrameSet::of(frames.filter(|frame| !self.snapshot.hashes.contains_key(frame)))
    }

    /// Whatever decides the pixels, for `merge` to compare between shards.
    fn inputs(&self) -> BTreeMap<String, String> {
        // A capture that cannot be read to its end has failed its replay.
        let capture = self.painter.input.capture.content_hash().map(|hash| format!("{hash:032x}"));
        let profile = XxHash3_64::oneshot(self.painter.input.profile.to_toml().as_bytes());
        let built_in = concat!("vpxm ", env!("CARGO_PKG_VERSION"));
        let renderer = if self.painter.renderer.is_own() { "own" } else { built_in };
        BTreeMap::from([
            ("capture".into(), capture.unwrap_or_default()),
            ("profile".into(), format!("{profile:016x}")),
            ("renderer".into(), renderer.into()),
        ])
    }

    fn judge(&self, painted: &Painted<'_>, hash: PixelHash) -> Judged {
        let (number, blessed) = (painted.number, self.snapshot.hashes[&painted.number]);
        let mut judged =
            Judged { used: (hash == blessed).then(ToleranceUse::default), ..Judged::default() };
        match self.stored_picture(number) {
            None => {}
            Some(Err(error)) => judged.corrupt = Some(format!("{error:#}")),
            Some(Ok(stored)) => {
                let stored_hash = stored.picture.as_plain().map(|image| image.hash());
                if stored_hash != Some(blessed) {
                    let path = self.folder.join(frame_file(number));
                    judged.corrupt = Some(format!("{} does not match its hash", path.display()));
                }
                judged.matches_picture = stored_hash == Some(hash);
                if !judged.matches_picture {
                    self.measure(painted, &stored, &mut judged);
                }
            }
        }
        if judged.used.is_none() || judged.weight > 0 {
            (judged.scene, judged.image) = (painted.scene_hash(), Some(painted.image.clone()));
        }
        judged
    }

    /// Compares a frame with a stored picture that is not the same.
    fn measure(&self, painted: &Painted<'_>, stored: &ReportImage, judged: &mut Judged) {
        let (actual, tolerance) =
            (ReportImage::drawn(painted.image.clone()), &self.snapshot.options.tolerance);
        let evidence = Evidence::new(painted.number, Some(stored), &actual, tolerance);
        match evidence.deltas.as_ref().map(|deltas| (deltas, deltas.judge())) {
            Some((_, Ok(used))) => judged.used = Some(used),
            failed => {
                judged.weight = evidence.measure().weight();
                judged.needed =
                    failed.and_then(|(deltas, change)| Some(deltas.needed(change.err()?)));
            }
        }
    }

    /// `origins` holds the stored hashes and the capture's own.
    fn cause(
        &self,
        origins: &Option<(Origins, u128)>,
        frame: u64,
        scene: Option<SceneHash>,
    ) -> Cause {
        let Some((origins, capture)) = origins else { return Cause::Unknown };
        match (self.snapshot.options.own_renderer, self.painter.renderer.is_own()) {
            (false, false) => origins.cause(frame, *capture, scene),
            _ if origins.capture != *capture => Cause::Capture,
            (true, true) => Cause::OwnRenderer,
            _ => Cause::OtherRenderer,
        }
    }
}
