//! Replays one capture against its goldens.
//!
//! A frame that passes exactly costs a render and a pixel hash. The hashes of the scene and of the
//! capture are worked out only for a failure, or for a shard.

use std::collections::BTreeMap;
use std::mem::take;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use twox_hash::XxHash3_64;
use vpxm_image::{Picture, frame_file};
use vpxm_replay::FrameSet;
use vpxm_wire::protocol::DiagnosticKind;
use vpxm_wire::scene::SceneHash;

use super::request::{Check, Checked};
use crate::judge::{Judge, Judged, Source, Tally};
use crate::render::{Painted, Painter, Survey};
use crate::store::{Origins, Snapshot};
use crate::verdict::Cause;

/// One capture and its goldens, opened for checking.
pub struct CheckJob<'a> {
    pub check: &'a Check<'a>,
    pub folder: &'a Path,
    pub snapshot: &'a Snapshot,
    pub keys: FrameSet,
    pub painter: Painter<'a>,
}

impl CheckJob<'_> {
    /// Fills in `checked`. `dealt` blessed frames came before, in other captures.
    pub fn run(&self, dealt: u64, checked: &mut Checked) -> Result<()> {
        let (verdict, options) = (&mut checked.verdict, &self.snapshot.options);
        let blessed = (dealt..).zip(self.snapshot.hashes.keys());
        let ours = FrameSet::of(blessed.filter(|it| self.check.shard.takes(it.0)).map(|it| *it.1));
        let capture = &self.painter.input.capture;
        let origins = LazyLock::new(|| Origins::read(self.folder).zip(capture.content_hash().ok()));

        verdict.use_tolerance(&options.tolerance, Default::default());
        let (judge, mut survey) = (Judge::new(options.tolerance.clone()), self.painter.survey());
        let (mut tally, mut hashes) =
            (Tally::new(take(verdict), self.check.max_findings), BTreeMap::new());
        let work = |painted: Painted<'_>| {
            let mut judged = self.judge(&judge, &painted)?;
            if judged.verdict.differing.has(painted.number) {
                let cause = || self.cause(&origins, painted.number, painted.scene_hash());
                judged.finding.cause.get_or_insert_with(cause);
            }
            Ok(judged)
        };
        let painted = self.painter.paint(&ours, &mut survey, work, |judged: Judged| {
            hashes.extend(judged.hashes[1].map(|hash| (judged.finding.frame, hash)));
            tally.add(judged);
            Ok(())
        });
        *verdict = take(&mut tally.verdict);
        let needed = verdict.needed.take();
        let count = survey.count.unwrap_or(self.snapshot.frame_count);
        verdict.frames = count.max(self.snapshot.frame_count);
        verdict.notes.extend(survey.undecodable.clone());
        checked.diagnostics.clone_from(&survey.diagnostics);
        if self.check.shard.count() > 1 {
            verdict.inputs = self.inputs();
        }
        let explained = self.explain(&judge, tally, verdict);
        painted.and(explained)?;

        let undrawn = ours.numbers().filter(|frame| !hashes.contains_key(frame));
        verdict.lost =
            FrameSet::of(undrawn.chain(self.snapshot.hashes.range(count..).map(|it| *it.0)));
        verdict.extra = self.extra(&survey, count);
        for frames in [&verdict.lost, &verdict.extra] {
            if let Some(cause) = frames.first().map(|first| self.cause(&origins, first, None)) {
                verdict.causes.entry(cause).or_default().add_all(frames);
            }
        }
        // Exact goldens lack most pictures, so nothing is known of what would pass them.
        verdict.needed = needed
            .filter(|_| !options.tolerance.is_exact() && verdict.failing() == verdict.differing);
        if options.frames != FrameSet::all() && !verdict.failing().is_empty() {
            verdict.add_note(format!("only frames {} have goldens", options.frames));
        }
        let cut = survey.diagnostics.list().into_iter().find(|it| it.kind == DiagnosticKind::Cut);
        verdict.notes.extend(cut.map(|it| it.to_string()));
        checked.drawn = Some(Snapshot { options: options.clone(), frame_count: count, hashes });
        Ok(())
    }

    fn judge(&self, judge: &Judge, painted: &Painted<'_>) -> Result<Judged> {
        let (frame, engine) = (painted.number, self.check.engine);
        let file = self.keys.has(frame).then(|| self.folder.join(frame_file(frame)));
        let expected =
            Source { hash: Some(self.snapshot.hashes[&frame]), file, ..Source::default() };
        let mut actual = Source { hash: Some(painted.image.hash()), ..Source::default() };
        if expected.file.is_some() || expected.hash != actual.hash {
            actual.picture = Some(Picture::Plain(painted.image.clone()).into());
            actual.scene = painted.frame.map(|it| (it.clone(), self.painter.settings));
            actual.is_foreign = self.painter.renderer.is_own();
        }
        engine.install(|| judge.frame(frame, [expected, actual], &mut engine.worker()))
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
