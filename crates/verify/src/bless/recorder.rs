//! Makes a [`Recording`] of one capture.
//!
//! A first pass hashes every chosen frame, and keeps the pictures of the key frames that can be
//! foreseen. A second draws only the key frames that then still have no picture.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Result, ensure};
use vpxm_image::{Image, Picture, PixelHash, frame_file};
use vpxm_replay::FrameSet;

use crate::judge::{Judge, Judged, Source};
use crate::render::{Painted, Painter, Survey};
use crate::store::{GoldenOptions, Snapshot, objections_to, stored_picture};
use crate::verdict::{Hashes, Objection, Recording, Status};

/// Takes a key frame's new picture.
type Keep<'a> = &'a (dyn Fn(u64, &Image) -> Result<()> + Sync);

pub struct Recorder<'a> {
    pub judge: Judge,
    /// The frames whose pictures the first pass keeps. At first there are none.
    pub foreseen: FrameSet,
    painter: &'a Painter<'a>,
    options: &'a GoldenOptions,
    home: &'a Path,
    old: Option<&'a Snapshot>,
    old_keys: FrameSet,
    keep: Keep<'a>,
    so_far: SoFar,
}

#[derive(Default)]
struct SoFar {
    recording: Mutex<Recording>,
    /// The frames that keep their stored pictures.
    unchanged: Mutex<FrameSet>,
    tolerated: AtomicU64,
    shows_anything: AtomicBool,
}

impl<'a> Recorder<'a> {
    /// A frame within tolerance keeps its `old` golden. Those are in `home`, which need not exist.
    pub fn new(
        painter: &'a Painter<'a>,
        options: &'a GoldenOptions,
        home: &'a Path,
        old: Option<&'a Snapshot>,
        keep: Keep<'a>,
    ) -> Self {
        let old_keys = old.map(Snapshot::key_frames).unwrap_or_default();
        let (judge, (foreseen, so_far)) =
            (Judge::new(options.tolerance.clone()), Default::default());
        Self { judge, foreseen, painter, options, home, old, old_keys, keep, so_far }
    }

    /// The first pass.
    pub fn draw(&self, frames: &FrameSet, survey: &mut Survey) -> Result<()> {
        self.painter.paint(frames, survey, |painted| self.add(&painted).map(drop), Ok)
    }

    /// Takes one frame of the first pass, and tells how it compares with its golden, if it has one.
    pub fn add(&self, painted: &Painted<'_>) -> Result<Option<Judged>> {
        let (frame, hash, so_far) = (painted.number, painted.image.hash(), &self.so_far);
        self.options.tolerance.ensure_can_fail([painted.image.width(), painted.image.height()])?;
        if !so_far.shows_anything.load(Relaxed) && self.painter.shows_anything(painted) {
            so_far.shows_anything.store(true, Relaxed);
        }
        let old = self.old.and_then(|old| old.hashes.get(&frame).copied());
        let judged = old.map(|old| self.compare(painted, [old, hash])).transpose()?;
        let passes = judged.as_ref().is_some_and(|it| it.verdict.status() == Status::Passed);
        let golden = old.filter(|_| passes).unwrap_or(hash);
        if passes && self.old_keys.has(frame) {
            locked(&so_far.unchanged).add(frame);
            so_far.tolerated.fetch_add(u64::from(golden != hash), Relaxed);
        } else if self.foreseen.has(frame) && stored_picture(self.home, frame, hash).is_none() {
            (self.keep)(frame, painted.image)?;
            locked(&so_far.recording).pictures.add(frame);
        }
        let hashes = Hashes { pixels: golden, scene: painted.scene_hash() };
        locked(&so_far.recording).frames.insert(frame, hashes);
        Ok(judged)
    }

    fn compare(&self, painted: &Painted<'_>, [old, new]: [PixelHash; 2]) -> Result<Judged> {
        let (frame, engine) = (painted.number, self.painter.engine);
        let file = self.old_keys.has(frame).then(|| self.home.join(frame_file(frame)));
        let expected = Source { hash: Some(old), file, ..Source::default() };
        let mut actual = Source { hash: Some(new), ..Source::default() };
        if expected.file.is_some() || old != new {
            actual.picture = Some(Picture::Plain(painted.image.clone()).into());
            actual.scene = painted.frame.map(|it| (it.clone(), self.painter.settings));
            actual.is_foreign = self.painter.renderer.is_own();
        }
        engine.install(|| self.judge.frame(frame, [expected, actual], &mut engine.worker()))
    }

    /// How many frames changed within the tolerance.
    pub fn tolerated(&self) -> u64 {
        self.so_far.tolerated.load(Relaxed)
    }

    /// The frames that get goldens, once the first pass has shown how many there are.
    pub fn chosen(&self, survey: &Survey) -> Result<FrameSet> {
        let (chosen, given) = (&self.options.frames, &survey.given);
        let draws_all = !self.painter.renderer.takes_frames() && !given.is_empty();
        let as_before = self.old.filter(|_| !draws_all).map(|old| old.frame_count);
        let mut count = survey.count.or(given.end().max(chosen.end().or(as_before))).unwrap_or(0);
        let surplus = FrameSet::of(given.numbers().filter(|&frame| frame >= count));
        ensure!(
            surplus.is_empty(),
            "the renderer wrote {}, but the capture's frames are 0 to {}",
            surplus.brief(),
            count.saturating_sub(1)
        );
        let mut recording = locked(&self.so_far.recording);
        let end = given.end().filter(|_| draws_all && !chosen.has_last()).unwrap_or(count);
        let cut_off = FrameSet::of(chosen.within(count).numbers().filter(|&frame| frame >= end));
        if let Some(first) = cut_off.first() {
            recording.objections.insert(Objection::EndsEarly(cut_off.brief()));
            count = first;
        }
        recording.frame_count = count;
        let frames = chosen.within(count);
        ensure!(!frames.is_empty(), "it has none of the frames {chosen}; --frames chooses others");
        Ok(frames)
    }

    /// Those of `frames` that the first pass has not given.
    pub fn undrawn(&self, frames: &FrameSet) -> FrameSet {
        let recording = locked(&self.so_far.recording);
        FrameSet::of(frames.numbers().filter(|frame| !recording.frames.contains_key(frame)))
    }

    /// The second pass. `ours` are those of the `chosen` frames that this run was to draw.
    pub fn finish(
        &self,
        chosen: &FrameSet,
        ours: &FrameSet,
        survey: &mut Survey,
        force: bool,
    ) -> Result<Recording> {
        let undrawn = self.undrawn(ours);
        let mut recording = std::mem::take(&mut *locked(&self.so_far.recording));
        ensure!(
            undrawn.is_empty(),
            "the renderer wrote no picture for {}; frames count from 0",
            undrawn.brief()
        );
        recording.frames.retain(|&frame, _| ours.has(frame));

        let (keys, unchanged) = (self.options.key_frames(chosen), locked(&self.so_far.unchanged));
        let is_new = |&key: &u64| {
            let is_stored =
                || stored_picture(self.home, key, recording.frames[&key].pixels).is_some();
            recording.pictures.has(key) || !unchanged.has(key) && !is_stored()
        };
        let pictures = FrameSet::of(keys.numbers().filter(|&key| ours.has(key)).filter(is_new));
        let missing = FrameSet::of(pictures.numbers().filter(|&key| !recording.pictures.has(key)));
        let is_blank = !self.so_far.shows_anything.load(Relaxed);
        recording.objections.extend(is_blank.then_some(Objection::Blank));
        recording.objections.extend(objections_to(self.home, recording.frame_count, &pictures)?);
        Objection::raise(recording.objections.clone(), force)?;
        if !missing.is_empty() {
            self.draw_again(&missing, &recording, survey)?;
        }
        Ok(Recording { pictures, ..recording })
    }

    fn draw_again(&self, keys: &FrameSet, first: &Recording, survey: &mut Survey) -> Result<()> {
        let mut same = 0;
        let keep = |painted: Painted<'_>| {
            (self.keep)(painted.number, painted.image)?;
            Ok(painted.image.hash() == first.frames[&painted.number].pixels)
        };
        self.painter.paint(keys, survey, keep, |is_same| {
            same += u64::from(is_same);
            Ok(())
        })?;
        let why = match self.painter.renderer.is_own() {
            true => "the renderer drew other pictures when it ran again for the key frames",
            false => "the capture changed while it was being read",
        };
        ensure!(same == keys.count(), why);
        Ok(())
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no panic while locked")
}
