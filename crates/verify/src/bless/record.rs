//! Writes one capture's goldens. Whatever is refused leaves the old ones as they are.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use vpxm_base::text::counted;
use vpxm_image::frame_file;
use vpxm_replay::{FrameSet, Input};
use vpxm_wire::capture::Capture;
use vpxm_wire::scene::SceneHash;

use super::job::BlessJob;
use super::profile_choice::StoredReplay;
use super::request::{Bless, BlessDetails};
use crate::render::Painter;
use crate::store::{
    Edits, Entry, GoldenOptions, Keys, ORIGINS, Origins, PROFILE, SNAPSHOT, Snapshot, Staging,
    outlines, read_text, stored_profile,
};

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
        options.own_renderer = self.choices.renderer.is_own();
        let has_same_renderer = had_own_renderer == options.own_renderer;
        if entry.goldens.is_some() && !has_same_renderer {
            let refusal = match had_own_renderer {
                true => {
                    "your own renderer drew its goldens; name it with --renderer, or add --force to replace them with vpxm's pictures"
                }
                false => {
                    "vpxm drew its goldens; give your renderer's another folder with --golden, or add --force to replace them"
                }
            };
            ensure!(self.choices.force, refusal);
            details.remarks.push("the old goldens were drawn by another renderer".into());
        }

        let capture = Capture::open(path)?;
        // Hashing reads to the end, so where it can wait, the replay gets to refuse a bad capture first.
        let early_hash = old_origins.as_ref().map(|_| capture.content_hash()).transpose()?;
        let is_same = old_origins.as_ref().map(|old| old.capture) == early_hash;
        let (profile, source) =
            self.profile(&capture, &home, &mut options, is_same, &mut details.remarks)?;
        let input = Input { capture, profile, keep_going: options.keep_going, view: options.view };
        let painter = Painter {
            engine: self.engine,
            input: &input,
            settings: options.settings,
            renderer: self.choices.renderer,
            progress: &|frames, share| (self.progress)(&entry.name, frames, share),
        };
        let (mut survey, kept) = (painter.survey(), old.as_ref().filter(|_| has_same_renderer));
        let job = BlessJob {
            painter,
            options: &options,
            old: kept,
            home: &home,
            staging: &staging,
            force: self.choices.force,
        };
        let hashed = job.hash_frames(&mut survey);
        details.diagnostics.clone_from(&survey.diagnostics);
        details.remarks.extend(survey.undecodable.clone());
        let hashed = hashed?;
        let frames = FrameSet::of(hashed.hashes.keys().copied());
        (details.frames, details.tolerated) = (frames.count(), hashed.tolerated);

        // A capture that was cut between two records looks whole, so any loss of frames is suspect.
        let listed = outlines.iter().map(|outline| outline.frame_count);
        let traced = old_origins
            .iter()
            .filter(|_| old.is_none())
            .filter_map(|it| it.scenes.keys().next_back());
        let (count, old_count) = (
            hashed.frame_count,
            listed.chain(traced.map(|last| last.saturating_add(1))).max().unwrap_or(0),
        );
        ensure!(
            self.choices.force || count >= old_count,
            "this would shorten the goldens from {old_count} frames to {count}, so the capture may be cut short; --force accepts that"
        );
        let keys = options.key_frames(&frames);
        if let Keys::Chosen(set) = &options.keys {
            let whose = if options.frames == FrameSet::all() { "capture's" } else { "chosen" };
            ensure!(
                !keys.is_empty(),
                "--keys {set} names none of the {whose} {}",
                counted(details.frames, "frame")
            );
        }

        job.stage_pictures(&hashed, &keys, &mut survey)?;
        let capture = early_hash.map_or_else(|| input.capture.content_hash(), Ok)?;
        let origins = Origins { capture, scene_version: SceneHash::VERSION, scenes: hashed.scenes };
        let snapshot = Snapshot { options, frame_count: count, hashes: hashed.hashes };
        if old.as_ref() != Some(&snapshot) {
            staging.write(SNAPSHOT, snapshot.to_file().as_bytes())?;
        }
        if old_origins.as_ref() != Some(&origins) {
            staging.write(ORIGINS, origins.to_string().as_bytes())?;
        }
        let mut replaced_edits = None;
        if stored_profile::read(&home).ok().as_ref() != Some(&input.profile) {
            staging.write(PROFILE, stored_profile::to_file(&input.profile).as_bytes())?;
            replaced_edits = stored_profile::edits(&home);
        }
        let mut wanted = BTreeSet::from([SNAPSHOT, ORIGINS, PROFILE].map(String::from));
        wanted.extend(keys.numbers().map(frame_file));
        details.wrote_anything = staging.commit(&wanted)?;
        details.pictures = keys.count();
        if details.wrote_anything && !snapshot.options.tolerance.is_exact() {
            let sizes = keys.numbers().filter_map(|key| home.join(frame_file(key)).metadata().ok());
            details.remarks.push(format!(
                "a tolerance needs a picture of every chosen frame: {} in {} kB; --frames chooses fewer",
                counted(details.pictures, "picture"),
                sizes.map(|it| it.len()).sum::<u64>().div_ceil(1000)
            ));
        }
        details.remarks.extend(replaced_edits.map(|edits| match edits {
            Edits::None => format!("{PROFILE} now holds another profile"),
            Edits::Edited | Edits::Unknown => {
                format!("{PROFILE} was replaced, with any edits that it had")
            }
        }));
        let replay = StoredReplay {
            capture: &input.capture,
            profile: &input.profile,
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
            let differs = |frame: &u64| old.hashes.get(frame) != snapshot.hashes.get(frame);
            FrameSet::of(old.hashes.keys().chain(snapshot.hashes.keys()).copied().filter(differs))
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
}
