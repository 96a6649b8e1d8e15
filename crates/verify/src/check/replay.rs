//! Replays one capture against its goldens.

use std::collections::BTreeMap;
use std::mem::take;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use anyhow::Result;
use twox_hash::XxHash3_64;
use vpxm_base::text::counted;
use vpxm_image::{Image, Picture};
use vpxm_replay::FrameSet;
use vpxm_wire::protocol::DiagnosticKind;
use vpxm_wire::scene::SceneHash;

use super::request::{Check, Checked};
use crate::bless::Recorder;
use crate::judge::{Judged, Source, Tally};
use crate::render::{Painted, Painter, Renderer, Survey};
use crate::store::{GoldenOptions, Origins, Snapshot};
use crate::verdict::{Cause, Objection, PictureKind, ProgramError, Shortlist, Status};

/// One capture and its goldens, opened for checking.
pub struct CheckJob<'a> {
    pub check: &'a Check<'a>,
    pub folder: &'a Path,
    /// Empty for a capture that has no goldens.
    pub snapshot: &'a Snapshot,
    /// Those of the snapshot, as `bless` would revise them for this run.
    pub options: GoldenOptions,
    /// This shard's part of the blessed frames.
    pub ours: FrameSet,
    pub painter: Painter<'a>,
}

impl CheckJob<'_> {
    pub fn is_new(&self) -> bool {
        self.snapshot.hashes.is_empty()
    }

    /// Why this run's frames should not replace the goldens at all.
    pub fn objection(&self) -> Option<Objection> {
        self.snapshot.options.objection_to(&self.options).filter(|_| !self.is_new())
    }

    /// Fills in `checked`.
    pub fn run(&self, checked: &mut Checked) -> Result<()> {
        let name = checked.verdict.name.clone();
        let shown = Mutex::new(Shortlist::new(self.check.max_findings));
        let keep = |frame, image: &Image| {
            if self.is_new() {
                shown.lock().expect("no panic while locked").offer(frame, 0, image.clone());
            }
            (self.check.keep)(&name, frame, image)
        };
        let (old, mut survey) = ((!self.is_new()).then_some(self.snapshot), self.painter.survey());
        let mut recorder = Recorder::new(&self.painter, &self.options, self.folder, old, &keep);
        recorder.judge.blames_all = self.check.max_findings > 0;
        if let Some(old) = old.filter(|_| self.objection().is_none()) {
            recorder.foreseen =
                self.options.likely_key_frames(survey.count.or(Some(old.frame_count)));
        }
        self.compare(&recorder, &mut survey, checked)?;

        let verdict = &mut checked.verdict;
        let has_failed = verdict.status() == Status::Failed;
        let is_closure = matches!(self.painter.renderer, Renderer::Function(_));
        if (has_failed || self.check.shard.count() > 1) && !is_closure {
            match self.record(&mut recorder, &mut survey) {
                Ok(recording) => verdict.recording = Some(recording),
                Err(error) if error.is::<ProgramError>() => return Err(error),
                Err(error) if has_failed => {
                    verdict.add_note(format!("it cannot be accepted: {error:#}"))
                }
                Err(_) => {}
            }
        }
        let judge = recorder.judge;
        if let Some(recording) = verdict.recording.as_ref().filter(|_| self.is_new()) {
            let keys = shown.into_inner().expect("no panic while locked").finish(true);
            let keys =
                keys.into_iter().map(|(frame, it)| (frame, Source::held(Picture::Plain(it))));
            verdict.frames = recording.frame_count;
            verdict.findings = judge.show_new(keys, &PictureKind::ALL, self.check.engine)?;
        }
        Ok(())
    }

    fn compare(
        &self,
        recorder: &Recorder<'_>,
        survey: &mut Survey,
        checked: &mut Checked,
    ) -> Result<()> {
        let (verdict, options, ours) = (&mut checked.verdict, &self.snapshot.options, &self.ours);
        let (capture, judge) = (&self.painter.input.capture, &recorder.judge);
        let origins = LazyLock::new(|| Origins::read(self.folder).zip(capture.content_hash().ok()));

        verdict.use_tolerance(&options.tolerance, Default::default());
        let (mut tally, mut hashes) =
            (Tally::new(take(verdict), self.check.max_findings), BTreeMap::new());
        let work = |painted: Painted<'_>| {
            let mut judged = recorder.add(&painted)?.expect("only blessed frames are drawn");
            if judged.verdict.differing.has(painted.number) {
                let cause = || self.cause(&origins, painted.number, painted.scene_hash());
                judged.finding.cause.get_or_insert_with(cause);
            }
            Ok(judged)
        };
        let painted = self.painter.paint(ours, survey, work, |judged: Judged| {
            hashes.extend(judged.hashes[1].map(|hash| (judged.finding.frame, hash)));
            tally.add(judged);
            Ok(())
        });
        if self.painter.renderer.is_own() {
            let engine = self.check.engine;
            engine.install(|| judge.name_mistake(&mut tally, &mut engine.worker()));
        }
        *verdict = take(&mut tally.verdict);
        let needed = verdict.needed.take();
        let count = survey.count.unwrap_or(self.snapshot.frame_count);
        verdict.frames = count.max(self.snapshot.frame_count);
        verdict.notes.extend(survey.undecodable.clone());
        checked.diagnostics.clone_from(&survey.diagnostics);
        if self.check.shard.count() > 1 {
            verdict.inputs = self.inputs();
        }
        let explained = self.explain(judge, tally, verdict);
        painted.and(explained)?;
        if self.is_new() {
            return Ok(());
        }

        let undrawn = ours.numbers().filter(|frame| !hashes.contains_key(frame));
        verdict.lost =
            FrameSet::of(undrawn.chain(self.snapshot.hashes.range(count..).map(|it| *it.0)));
        verdict.extra = self.extra(survey, count);
        let is_recounted = self.options.own_decoder && count != self.snapshot.frame_count;
        for frames in [&verdict.lost, &verdict.extra] {
            let cause = match frames.first().map(|first| self.cause(&origins, first, None)) {
                None => continue,
                Some(Cause::OwnRenderer) if is_recounted => Cause::OwnDecoder,
                Some(cause) => cause,
            };
            verdict.causes.entry(cause).or_default().add_all(frames);
        }
        // The frames that are gone may have had no goldens.
        if is_recounted
            && count < self.snapshot.frame_count
            && !self.snapshot.hashes.keys().any(|&it| it >= count)
        {
            let (now, then) = (counted(count, "frame"), self.snapshot.frame_count);
            verdict.problem = Some(format!("the decoder gave {now}, and there were {then}"));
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
        let renderer = self.painter.renderer.command().map_or(built_in, |it| it.as_str());
        let decoder = self.painter.input.capture.decoder().unwrap_or_default();
        BTreeMap::from([
            ("capture".into(), capture.unwrap_or_default()),
            ("profile".into(), format!("{profile:016x}")),
            ("renderer".into(), renderer.into()),
            ("decoder".into(), decoder.into()),
            ("settings".into(), self.options.to_string()),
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
            (false, false) => match origins.cause(frame, *capture, scene) {
                Cause::Decoding if self.options.own_decoder => Cause::OwnDecoder,
                cause => cause,
            },
            _ if origins.capture != *capture => Cause::Capture,
            (true, true) => Cause::OwnRenderer,
            _ => Cause::OtherRenderer,
        }
    }
}
