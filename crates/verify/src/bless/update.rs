//! Replaces one capture's goldens. Whatever is refused leaves the old ones as they are.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use vpxm_base::text::counted;
use vpxm_image::{Image, PngEffort, frame_file};
use vpxm_replay::FrameSet;
use vpxm_wire::protocol::Profile;

use super::request::{Bless, BlessDetails};
use crate::store::{
    Edits, Entry, GoldenOptions, ORIGINS, Origins, PROFILE, SNAPSHOT, Snapshot, Staging, outlines,
    stored_profile,
};
use crate::verdict::{Objection, Recording};

pub struct Update<'a> {
    pub home: PathBuf,
    pub old: Option<Snapshot>,
    pub old_origins: Option<Origins>,
    pub remembered: GoldenOptions,
    /// The command line, laid over what is remembered.
    pub options: GoldenOptions,
    staging: Staging<'a>,
}

impl<'a> Update<'a> {
    /// `as_drawn` sets the options that tell how the new frames are made.
    pub fn begin(
        bless: &Bless<'a>,
        entry: &'a Entry,
        as_drawn: &dyn Fn(&mut GoldenOptions),
        remarks: &mut Vec<String>,
    ) -> Result<Self> {
        let (golden, force) = (&bless.store.golden, bless.force);
        let (staging, home) = (Staging::new(golden, &entry.name)?, golden.join(&entry.name));
        let remembered = match entry.options() {
            Err(_) if force => None,
            options => options.context("--force would start afresh")?,
        };
        if outlines(&home).array_windows().any(|[ours, theirs]| ours.options != theirs.options) {
            remarks.push(format!("the two sides of the conflict in {SNAPSHOT} had different settings; see that the result has those you want"));
        }
        let mut options = remembered.clone().unwrap_or_default();
        (bless.revise)(&mut options);
        as_drawn(&mut options);
        if let Some(objection) = remembered.as_ref().and_then(|it| it.objection_to(&options)) {
            let other = if objection == Objection::NoDecoder { "decoder" } else { "renderer" };
            Objection::raise([objection], force)?;
            remarks.push(format!("the old goldens were drawn by another {other}"));
        }
        let (old, old_origins) = (Snapshot::read(&home).ok(), Origins::read(&home));
        let remembered = remembered.unwrap_or_default();
        Ok(Self { home, old, old_origins, remembered, options, staging })
    }

    pub fn stage_picture(&self, frame: u64, image: &Image) -> Result<()> {
        self.staging.write(&frame_file(frame), &image.to_png(PngEffort::Small))
    }

    /// Each key frame must have a picture by now, stored or staged. With no `profile`, a stored one stays.
    pub fn commit(
        self,
        recording: &Recording,
        capture: u128,
        scene_version: u32,
        profile: Option<&Profile>,
        details: &mut BlessDetails,
    ) -> Result<()> {
        let snapshot = &Snapshot {
            options: self.options.clone(),
            frame_count: recording.frame_count,
            hashes: recording.frames.iter().map(|(&frame, it)| (frame, it.pixels)).collect(),
        };
        let origins = &Origins { capture, scene_version, scenes: recording.scenes() };
        let keys = snapshot.key_frames();
        (details.frames, details.pictures) = (snapshot.hashes.len() as u64, keys.count());
        if self.options.keys != self.remembered.keys {
            self.options.keys.ensure_among(&FrameSet::of(snapshot.hashes.keys().copied()))?;
        }
        if self.old.as_ref() != Some(snapshot) {
            self.staging.write(SNAPSHOT, snapshot.to_file().as_bytes())?;
        }
        if self.old_origins.as_ref() != Some(origins) {
            self.staging.write(ORIGINS, origins.to_string().as_bytes())?;
        }
        let mut replaced = None;
        if let Some(profile) = profile
            && stored_profile::read(&self.home).ok().as_ref() != Some(profile)
        {
            self.staging.write(PROFILE, stored_profile::to_file(profile).as_bytes())?;
            replaced = stored_profile::edits(&self.home);
        }
        let mut wanted = BTreeSet::from([SNAPSHOT, ORIGINS].map(String::from));
        wanted.extend(
            (profile.is_some() || self.home.join(PROFILE).exists()).then(|| PROFILE.into()),
        );
        wanted.extend(keys.numbers().map(frame_file));
        details.wrote_anything = self.staging.commit(&wanted)?;

        if details.wrote_anything && !self.options.tolerance.is_exact() {
            let files =
                keys.numbers().filter_map(|it| self.home.join(frame_file(it)).metadata().ok());
            details.remarks.push(format!(
                "a tolerance needs a picture of every chosen frame: {} in {} kB; --frames chooses fewer",
                counted(details.pictures, "picture"),
                files.map(|it| it.len()).sum::<u64>().div_ceil(1000)
            ));
        }
        details.remarks.extend(replaced.map(|edits| match edits {
            Edits::None => format!("{PROFILE} now holds another profile"),
            _ => format!("{PROFILE} was replaced, with any edits that it had"),
        }));
        details.changed = self.old.map(|old| {
            let differs = |frame: &u64| old.hashes.get(frame) != snapshot.hashes.get(frame);
            FrameSet::of(old.hashes.keys().chain(snapshot.hashes.keys()).copied().filter(differs))
        });
        Ok(())
    }
}
