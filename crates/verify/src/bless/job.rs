//! Draws one capture for `bless`.
//!
//! A first pass hashes every chosen frame. A second draws only the key frames whose stored pictures no
//! longer hold, so nothing is encoded for a capture that is refused. The user's renderer may be slow,
//! so its key frames are kept in the first pass if they can be foreseen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use vpxm_image::{Deltas, Image, Picture, PixelHash, PngEffort, frame_file, frame_files};
use vpxm_replay::FrameSet;
use vpxm_wire::scene::SceneHash;

use crate::render::{Painted, Painter, Survey};
use crate::store::{GoldenOptions, Snapshot, Staging, store_files};

pub struct BlessJob<'a> {
    pub painter: Painter<'a>,
    pub options: &'a GoldenOptions,
    /// The goldens that a frame within tolerance keeps.
    pub old: Option<&'a Snapshot>,
    pub home: &'a Path,
    pub staging: &'a Staging<'a>,
    pub force: bool,
}

/// What the first pass found.
#[derive(Default)]
pub struct Hashed {
    pub frame_count: u64,
    pub hashes: BTreeMap<u64, PixelHash>,
    pub scenes: BTreeMap<u64, SceneHash>,
    /// How many frames changed within the tolerance, and so keep their old hashes.
    pub tolerated: u64,
    staged: FrameSet,
}

impl BlessJob<'_> {
    pub fn hash_frames(&self, survey: &mut Survey) -> Result<Hashed> {
        let (chosen, capture) = (&self.options.frames, self.painter.input.capture.path());
        survey.count.iter().try_for_each(|&count| chosen.ensure_within(count, capture))?;
        let foreseen = match self.painter.renderer.is_own() {
            true => self.options.likely_key_frames(survey.count.or(chosen.end())),
            false => FrameSet::default(),
        };
        let (mut hashed, shows_anything) = (Hashed::default(), AtomicBool::new(self.force));
        let work = |painted: Painted<'_>| {
            if !shows_anything.load(Relaxed) && self.painter.shows_anything(&painted) {
                shows_anything.store(true, Relaxed);
            }
            let (frame, hash) = (painted.number, painted.image.hash());
            let kept = self.tolerated(&painted, hash);
            let is_staged =
                kept.is_none() && foreseen.has(frame) && self.stored(frame, hash).is_none();
            if is_staged {
                self.stage(&painted)?;
            }
            Ok((frame, hash, kept, painted.scene_hash(), is_staged))
        };
        self.painter.paint(chosen, survey, work, |(frame, hash, kept, scene, is_staged)| {
            hashed.hashes.insert(frame, kept.unwrap_or(hash));
            hashed.scenes.extend(scene.map(|scene| (frame, scene)));
            hashed.tolerated += u64::from(kept.is_some());
            hashed.staged.add_all(&FrameSet::of(is_staged.then_some(frame)));
            Ok(())
        })?;
        hashed.frame_count = self.frame_count(survey, &hashed.hashes)?;
        ensure!(
            shows_anything.into_inner(),
            "no frame draws anything that differs from the background; `vpxm info` may tell why, and --force accepts it"
        );
        Ok(hashed)
    }

    /// How many frames the goldens span. Refuses a renderer that drew too few or too many.
    fn frame_count(&self, survey: &Survey, drawn: &BTreeMap<u64, PixelHash>) -> Result<u64> {
        let chosen = &self.options.frames;
        let count = survey.count.or(survey.given.end().max(chosen.end())).unwrap_or(0);
        chosen.ensure_within(count, self.painter.input.capture.path())?;
        let surplus = FrameSet::of(survey.given.numbers().filter(|&frame| frame >= count));
        ensure!(
            surplus.is_empty(),
            "the renderer wrote {}, but the capture's frames are 0 to {}",
            surplus.brief(),
            count.saturating_sub(1)
        );
        let undrawn =
            FrameSet::of(chosen.within(count).numbers().filter(|it| !drawn.contains_key(it)));
        let Some(first) = undrawn.first() else { return Ok(count) };
        let ends_early = drawn.last_key_value().is_some_and(|(&last, _)| last < first);
        let may_be_cut = ends_early && !self.painter.renderer.takes_frames() && !chosen.has_last();
        let advice =
            if may_be_cut { "--force keeps the frames before" } else { "frames count from 0" };
        ensure!(
            may_be_cut && self.force,
            "the renderer wrote no picture for {}; {advice}",
            undrawn.brief()
        );
        Ok(first)
    }

    /// The old hash, if the frame has changed by no more than the tolerance.
    fn tolerated(&self, painted: &Painted<'_>, hash: PixelHash) -> Option<PixelHash> {
        let (tolerance, old) = (&self.options.tolerance, *self.old?.hashes.get(&painted.number)?);
        let stored =
            (old != hash && !tolerance.is_exact()).then(|| self.stored(painted.number, old))??;
        let [stored, drawn] = [stored, painted.image.clone()].map(Picture::Plain);
        Deltas::new(&stored, &drawn, tolerance)?.judge().ok().map(|_| old)
    }

    /// The stored picture of `frame`, if it has this hash.
    fn stored(&self, frame: u64, hash: PixelHash) -> Option<Image> {
        match Picture::read(&self.home.join(frame_file(frame))) {
            Ok(Picture::Plain(image)) if image.hash() == hash => Some(image),
            _ => None,
        }
    }

    fn stage(&self, painted: &Painted<'_>) -> Result<()> {
        self.staging.write(&frame_file(painted.number), &painted.image.to_png(PngEffort::Small))
    }

    pub fn stage_pictures(
        &self,
        hashed: &Hashed,
        keys: &FrameSet,
        survey: &mut Survey,
    ) -> Result<()> {
        let is_stale =
            |&key: &u64| hashed.staged.has(key) || self.stored(key, hashed.hashes[&key]).is_none();
        let stale = Vec::from_iter(keys.numbers()).into_par_iter().filter(is_stale);
        let stale: Vec<_> = self.painter.engine.install(|| stale.collect());
        let (present, ours) =
            (frame_files(self.home)?, BTreeSet::from_iter(store_files(self.home)?));
        let mut replaced = stale.iter().filter_map(|key| present.get(key));
        if let Some(path) = replaced.find(|&path| !self.force && !ours.contains(path)) {
            bail!(
                "a new key frame would replace {}, which `bless` did not write; move it, or add --force",
                path.display()
            );
        }
        let missing = FrameSet::of(stale.into_iter().filter(|&key| !hashed.staged.has(key)));
        let mut same = 0;
        let work = |painted: Painted<'_>| {
            self.stage(&painted).map(|()| painted.image.hash() == hashed.hashes[&painted.number])
        };
        self.painter.paint(&missing, survey, work, |is_same| {
            same += u64::from(is_same);
            Ok(())
        })?;
        let why = match self.painter.renderer.is_own() {
            true => "the renderer drew other pictures when it ran again for the key frames",
            false => "the capture changed while it was being read",
        };
        ensure!(same == missing.count(), why);
        Ok(())
    }
}
