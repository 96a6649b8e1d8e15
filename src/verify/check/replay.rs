//! Replays one capture against its goldens.
//!
//! A frame that passes costs a render and a pixel hash. The hashes of the scene and of the capture
//! are worked out only for a failure, or for a shard.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use twox_hash::XxHash3_64;

use super::job::CheckJob;
use crate::image::{PixelHash, Tolerance, frame_file};
use crate::protocol::{DiagnosticKind, Diagnostics};
use crate::replay::{FrameSet, Player, Worker};
use crate::scene::{Frame, SceneHash};
use crate::verify::blame::{Evidence, ReportImage};
use crate::verify::store::{Origins, Snapshot};
use crate::verify::verdict::{Cause, Shortlist, Verdict};

/// What a worker found out about a frame.
#[derive(Default)]
struct Judged {
    /// `None` where the user's renderer drew nothing.
    hash: Option<PixelHash>,
    /// Of a frame that differs.
    scene: Option<SceneHash>,
    /// What is wrong with its stored picture.
    corrupt: Option<String>,
    /// If so and the frame differs, it is the stored hash that is wrong.
    matches_picture: bool,
    weight: u64,
}

impl CheckJob<'_> {
    /// Fills in `verdict`, and returns the hashes that it saw. `dealt` frames came before, in others.
    pub fn run(
        self,
        dealt: u64,
        verdict: &mut Verdict,
        diagnostics: &mut Diagnostics,
    ) -> Result<Snapshot> {
        let (name, blessed) = (verdict.name.clone(), self.snapshot.frame_count());
        let player = Player::with_profile(&self.capture, self.profile.clone())?;
        let mut player =
            player.keep_going(self.snapshot.options.keep_going).view(self.snapshot.options.view);
        let frames = std::iter::from_fn(|| {
            while let Some(commit) = player.advance().transpose() {
                let count = player.frame_count();
                (self.check.progress)(&name, count, Some(count as f64 / blessed as f64));
                if commit.is_err() || self.check.shard.takes(dealt + count - 1) {
                    return Some(commit.map(|offset| player.frame(offset)));
                }
            }
            None
        });

        let (mut hashes, mut shortlist) = (Vec::new(), Shortlist::new(self.check.max_findings));
        let work = |worker: &mut Worker, frame: Frame| Ok((self.judge(worker, &frame)?, frame));
        let replayed = self.check.engine.map_in_order(frames, work, |(judged, frame)| {
            hashes.extend(judged.hash);
            if let Some(cause) = self.enter(frame.number.0, &judged, verdict)
                && (judged.scene.is_some() || judged.weight > 0)
            {
                shortlist.offer(frame.number.0, judged.weight, (frame, cause));
            }
            Ok(())
        });
        let count = player.frame_count();
        verdict.frames = blessed.max(count);
        diagnostics.clone_from(player.diagnostics());
        if self.check.shard.count() > 1 {
            verdict.inputs = self.inputs();
        }
        let explained = self.explain(shortlist.finish(self.check.baseline.is_some()), verdict);
        replayed.and(explained)?;
        ensure!(count > 0, "the capture has no frames");

        let (lost, surplus) =
            (FrameSet::of(count..blessed), self.painter.surplus(count.max(blessed)));
        for (runs, all) in [(lost, &mut verdict.lost), (surplus, &mut verdict.extra)] {
            if let Some(first) = runs.first() {
                all.add_all(&runs);
                verdict.causes.entry(self.cause(first, None)).or_default().add_all(&runs);
            }
        }
        let cut = player.diagnostics().list().into_iter().find(|it| it.kind == DiagnosticKind::Cut);
        verdict.notes.extend(cut.map(|it| it.to_string()));
        Ok(Snapshot { hashes, ..self.snapshot })
    }

    /// Whatever decides the pixels, for `merge` to compare between shards.
    fn inputs(&self) -> BTreeMap<String, String> {
        // A capture that cannot be read to its end has failed its replay.
        let capture = self.capture.content_hash().map(|hash| format!("{hash:032x}"));
        let profile = XxHash3_64::oneshot(self.profile.to_toml().as_bytes());
        let renderer = match self.check.renderer {
            Some(_) => "own",
            None => concat!("vpxm ", env!("CARGO_PKG_VERSION")),
        };
        BTreeMap::from([
            ("capture".into(), capture.unwrap_or_default()),
            ("profile".into(), format!("{profile:016x}")),
            ("renderer".into(), renderer.into()),
        ])
    }

    fn judge(&self, worker: &mut Worker, frame: &Frame) -> Result<Judged> {
        let Some(list) = self.painter.paint(worker, frame)? else { return Ok(Judged::default()) };
        let (number, hash) = (frame.number.0, worker.image.hash());
        let mut judged = Judged { hash: Some(hash), ..Judged::default() };
        let Some(&blessed) = self.snapshot.hashes.get(number as usize) else { return Ok(judged) };
        judged.scene = (hash != blessed).then(|| SceneHash::of(frame, &list.scene));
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
                    let actual = ReportImage::drawn(worker.image.clone());
                    let exact = Tolerance::default();
                    let evidence = Evidence::new(number, Some(&stored), &actual, &exact);
                    judged.weight = evidence.measure().weight();
                }
            }
        }
        Ok(judged)
    }

    /// Enters a frame in the verdict, and returns why it fails, if it does.
    fn enter(&self, frame: u64, judged: &Judged, verdict: &mut Verdict) -> Option<Cause> {
        let mut cause = None;
        if let Some(how) = &judged.corrupt {
            verdict.add_corrupt(frame, how.clone());
            cause = Some(Cause::GoldenPicture);
        }
        let blessed = self.snapshot.hashes.get(frame as usize).copied();
        verdict.compared += u64::from(blessed.and(judged.hash).is_some());
        if blessed != judged.hash {
            match (blessed, judged.hash) {
                (None, _) => verdict.extra.add(frame),
                (_, None) => verdict.lost.add(frame),
                _ => verdict.differing.add(frame),
            }
            if !judged.matches_picture {
                cause = Some(self.cause(frame, judged.scene));
            }
        }
        verdict.causes.entry(cause?).or_default().add(frame);
        cause
    }

    fn cause(&self, frame: u64, scene: Option<SceneHash>) -> Cause {
        let read = || Origins::read(self.folder).zip(self.capture.content_hash().ok());
        let Some((origins, capture)) = self.origins.get_or_init(read) else {
            return Cause::Unknown;
        };
        match (self.snapshot.options.own_renderer, self.check.renderer.is_some()) {
            (false, false) => origins.cause(frame, *capture, scene),
            _ if origins.capture != *capture => Cause::Capture,
            (true, true) => Cause::OwnRenderer,
            _ => Cause::OtherRenderer,
        }
    }
}
