//! Writes one capture's goldens.
//!
//! A first replay hashes every frame, and whatever is to be refused is refused then. A second draws
//! only the key frames whose stored pictures no longer hold.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::profile_choice::StoredReplay;
use super::request::{Bless, BlessDetails};
use crate::capture::Capture;
use crate::image::{Picture, PixelHash, PngEffort, frame_file, frame_files};
use crate::replay::{FrameSet, Input, Worker};
use crate::scene::{Frame, FrameNumber, SceneHash};
use crate::text::counted;
use crate::verify::render::Painter;
use crate::verify::store::{
    Edits, Entry, GoldenOptions, Keys, ORIGINS, Origins, PROFILE, SNAPSHOT, Snapshot, Staging,
    outlines, read_text, store_files, stored_profile,
};

/// One capture, ready to replay.
struct BlessJob<'a> {
    name: &'a str,
    input: Input,
    painter: Painter,
}

impl Bless<'_> {
    pub(super) fn record(
        &self,
        entry: &Entry,
        path: &Path,
        details: &mut BlessDetails,
    ) -> Result<()> {
        let staging = Staging::new(&self.store.golden, &entry.name)?;
        let home = self.store.golden.join(&entry.name);
        let (old, old_origins) = (Snapshot::read(&home).ok(), Origins::read(&home));
        let mut options = self.remembered(entry)?;
        let outlines = outlines(&home);
        if outlines.array_windows().any(|[ours, theirs]| ours.options != theirs.options) {
            details.remarks.push(format!("the two sides of the conflict in {SNAPSHOT} had different settings; see that the result has those you want"));
        }
        let had_own_renderer = options.own_renderer;
        (self.choices.revise)(&mut options);
        options.own_renderer = self.choices.renderer.is_some();
        if entry.goldens.is_some() && had_own_renderer != options.own_renderer {
            details.remarks.push("the old goldens were drawn by another renderer".into());
        }

        let capture = Capture::open(path)?;
        // Hashing reads to the end, so where it can wait, the replay gets to refuse a bad capture first.
        let early_hash = old_origins.as_ref().map(|_| capture.content_hash()).transpose()?;
        let is_same = old_origins.as_ref().map(|old| old.capture) == early_hash;
        let (profile, source) =
            self.profile(&capture, &home, &mut options, is_same, &mut details.remarks)?;
        let painter = Painter::new(options.settings, self.choices.renderer, path)?;
        let input = Input { capture, profile, keep_going: options.keep_going, view: options.view };
        let job = BlessJob { name: &entry.name, input, painter };
        let (hashes, scenes) = self.hash_frames(&job, details)?;
        let snapshot = Snapshot { options, hashes };
        let capture = early_hash.map_or_else(|| job.input.capture.content_hash(), Ok)?;
        let origins = Origins { capture, scene_version: SceneHash::VERSION, scenes };

        details.frames = snapshot.frame_count();
        // A capture that was cut between two records looks whole, so any loss of frames is suspect.
        let listed = outlines.iter().map(|outline| outline.frame_count);
        let hashed = old_origins.iter().filter(|_| old.is_none()).map(|it| it.scenes.len() as u64);
        let old_count = listed.chain(hashed).max().unwrap_or(0);
        ensure!(
            self.choices.force || details.frames >= old_count,
            "this would shorten the goldens from {old_count} frames to {}, so the capture may be cut short; --force accepts that",
            details.frames
        );
        let keys = Vec::from_iter(snapshot.options.keys.among(details.frames).numbers());
        if let Keys::Chosen(set) = &snapshot.options.keys {
            ensure!(
                !keys.is_empty(),
                "--keys {set} names none of the capture's {}",
                counted(details.frames, "frame")
            );
        }

        self.stage_pictures(&job, &snapshot.hashes, &keys, &home, &staging)?;
        if old.as_ref() != Some(&snapshot) {
            staging.write(SNAPSHOT, snapshot.to_file().as_bytes())?;
        }
        if old_origins.as_ref() != Some(&origins) {
            staging.write(ORIGINS, origins.to_string().as_bytes())?;
        }
        let mut replaced_edits = None;
        if stored_profile::read(&home).ok().as_ref() != Some(&job.input.profile) {
            staging.write(PROFILE, stored_profile::to_file(&job.input.profile).as_bytes())?;
            replaced_edits = stored_profile::edits(&home);
        }
        let mut wanted = BTreeSet::from([SNAPSHOT, ORIGINS, PROFILE].map(String::from));
        wanted.extend(keys.iter().map(|&key| frame_file(key)));
        details.wrote_anything = staging.commit(&wanted)?;
        details.pictures = keys.len();
        details.remarks.extend(replaced_edits.map(|edits| match edits {
            Edits::None => format!("{PROFILE} now holds another profile"),
            Edits::Edited | Edits::Unknown => {
                format!("{PROFILE} was replaced, with any edits that it had")
            }
        }));
        let replay = StoredReplay {
            capture: &job.input.capture,
            profile: &job.input.profile,
            source,
            options: &snapshot.options,
            scenes: &origins.scenes,
            diagnostics: &details.diagnostics,
        };
        // This is only advice, and an inferred profile that cannot replay the capture is no better.
        if let Ok(Some(frame)) = replay.improved_by_inference() {
            let command = self.store.bless_command(&["--profile", "auto"], &entry.name);
            details.remarks.push(format!(
                "inference now finds more than the stored profile, and would draw another scene, as in frame {frame}; `{command}` takes it"
            ));
        }
        details.changed = old.map(|old| {
            let differs = |&frame: &usize| old.hashes.get(frame) != snapshot.hashes.get(frame);
            let frames = 0..old.hashes.len().max(snapshot.hashes.len());
            FrameSet::of(frames.filter(differs).map(|it| it as u64))
        });
        Ok(())
    }

    fn remembered(&self, entry: &Entry) -> Result<GoldenOptions> {
        let Some(path) = entry.goldens.as_ref().map(|folder| folder.join(SNAPSHOT)) else {
            return Ok(GoldenOptions::default());
        };
        match read_text(&path).and_then(|text| GoldenOptions::parse(&text)) {
            Err(_) if self.choices.force => Ok(GoldenOptions::default()),
            options => options.with_context(|| {
                format!("cannot read the settings in {} (--force starts afresh)", path.display())
            }),
        }
    }

    fn hash_frames(
        &self,
        job: &BlessJob<'_>,
        details: &mut BlessDetails,
    ) -> Result<(Vec<PixelHash>, Vec<SceneHash>)> {
        let (mut player, shows_anything) =
            (job.input.player()?, AtomicBool::new(self.choices.force));
        let (mut hashes, mut scenes, mut undrawn) = (Vec::new(), Vec::new(), FrameSet::default());
        let frames = std::iter::from_fn(|| {
            let (at, total) = (player.reader().position().0, player.reader().total_bytes());
            (self.progress)(
                job.name,
                player.frame_count(),
                total.map(|total| at as f64 / total as f64),
            );
            player.next()
        });
        let work = |worker: &mut Worker, frame: Frame| {
            let drawn = job.painter.paint(worker, &frame)?.map(|list| {
                if !shows_anything.load(Relaxed) && job.painter.shows_anything(worker, &list) {
                    shows_anything.store(true, Relaxed);
                }
                (worker.image.hash(), SceneHash::of(&frame, &list.scene))
            });
            Ok((frame.number.0, drawn))
        };
        let replayed = self.engine.map_in_order(frames, work, |(frame, drawn)| {
            match drawn.filter(|_| undrawn.is_empty()) {
                Some((hash, scene)) => {
                    hashes.push(hash);
                    scenes.push(scene);
                }
                None if drawn.is_none() => undrawn.add(frame),
                None => bail!(
                    "the renderer wrote no picture for {}; frames count from 0",
                    undrawn.brief()
                ),
            }
            Ok(())
        });
        details.diagnostics = player.diagnostics().clone();
        replayed?;

        let count = player.frame_count();
        ensure!(count > 0, "the capture has no frames");
        let surplus = job.painter.surplus(count);
        ensure!(
            surplus.is_empty(),
            "the renderer wrote {}, but the capture's frames are 0 to {}",
            surplus.brief(),
            count - 1
        );
        ensure!(
            undrawn.is_empty() || self.choices.force,
            "the renderer wrote no picture for {}; --force keeps the frames before",
            undrawn.brief()
        );
        ensure!(
            shows_anything.into_inner(),
            "no frame draws anything that differs from the background; `vpxm info` may tell why, and --force accepts it"
        );
        Ok((hashes, scenes))
    }

    fn stage_pictures(
        &self,
        job: &BlessJob<'_>,
        hashes: &[PixelHash],
        keys: &[u64],
        home: &Path,
        staging: &Staging<'_>,
    ) -> Result<()> {
        let holds = |key: u64| {
            let stored = Picture::read(&home.join(frame_file(key)));
            stored.is_ok_and(|it| it.as_plain().is_some_and(|it| it.hash() == hashes[key as usize]))
        };
        let stale = keys.par_iter().filter(|&&key| !holds(key)).map(|&key| FrameNumber(key));
        let stale: Vec<_> = self.engine.install(|| stale.collect());
        let (present, ours) = (frame_files(home)?, BTreeSet::from_iter(store_files(home)?));
        let mut replaced = stale.iter().filter_map(|key| present.get(&key.0));
        if let Some(path) = replaced.find(|&path| !self.choices.force && !ours.contains(path)) {
            bail!(
                "a new key frame would replace {}, which `bless` did not write; move it, or add --force",
                path.display()
            );
        }
        let frames = job.input.player()?.select(stale.iter().copied().collect());
        let work = |worker: &mut Worker, frame: Frame| {
            let is_drawn = job.painter.paint(worker, &frame)?.is_some();
            let is_same = is_drawn && worker.image.hash() == hashes[frame.number.0 as usize];
            ensure!(is_same, "the capture changed while it was being read");
            staging.write(&frame_file(frame.number.0), &worker.image.to_png(PngEffort::Small))
        };
        let mut done = 0;
        self.engine.map_in_order(frames, work, |()| {
            done += 1;
            (self.progress)(job.name, done, Some(done as f64 / stale.len() as f64));
            Ok(())
        })
    }
}
