//! Which profile `bless` uses, and whether inference would now find a better one.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use vpxm_infer::choose_profile;
use vpxm_replay::{FrameSet, Player};
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::{Diagnostics, Profile};
use vpxm_wire::scene::SceneHash;

use super::request::Bless;
use super::update::Update;
use crate::render::Painter;
use crate::store::{Edits, PROFILE, spread, stored_profile};

/// Where the profile in force came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProfileSource {
    /// `--profile`, or inference just now.
    Fresh,
    /// The store, where the user chose or edited it.
    User,
    /// The store, where inference put it, as far as is known.
    EarlierInference,
}

impl Bless<'_> {
    /// Keeps the stored profile, unless it was inferred, is unedited, and the capture has changed.
    pub(super) fn profile(
        &self,
        capture: &Capture,
        Update { home, options, .. }: &mut Update<'_>,
        is_same_capture: bool,
        remarks: &mut Vec<String>,
    ) -> Result<(Profile, ProfileSource)> {
        if options.own_decoder {
            return Ok((fresh_profile(capture, false, remarks)?, ProfileSource::Fresh));
        }
        if let Some(choice) = self.profile.filter(|&it| it != Path::new("auto")) {
            options.chosen_profile = true;
            return Ok((Profile::load(choice)?, ProfileSource::Fresh));
        }
        let (edits, is_chosen) = (stored_profile::edits(home), options.chosen_profile);
        let stays = is_chosen || edits.is_some_and(|it| is_same_capture || it != Edits::None);
        let stored = (stays && self.profile.is_none()).then(|| stored_profile::read(home));
        let Some(stored) = stored.filter(|stored| stored.is_ok() || !self.force) else {
            options.chosen_profile = false;
            let profile = fresh_profile(capture, options.own_renderer, remarks)?;
            return Ok((profile, ProfileSource::Fresh));
        };
        let stored = stored.context("the stored profile is corrupt (--profile replaces it)")?;
        if !is_chosen && edits != Some(Edits::Edited) {
            return Ok((stored, ProfileSource::EarlierInference));
        }
        if !is_chosen && !is_same_capture {
            remarks.push(format!("{PROFILE} was edited, so it stays in force for the new capture"));
        }
        Ok((stored, ProfileSource::User))
    }
}

/// The one that the capture names, or else an inferred one.
pub fn fresh_profile(
    capture: &Capture,
    own_renderer: bool,
    remarks: &mut Vec<String>,
) -> Result<Profile> {
    let choice = match choose_profile(capture) {
        // The user's renderer needs no profile, and may read what we cannot.
        Err(_) if own_renderer => return Ok(Profile::rel410()),
        choice => choice?,
    };
    remarks.extend(choice.remark);
    Ok(choice.profile)
}

/// A frame in which inference finds more than did the stored profile that gave these `scenes`.
/// Profiles are compared by their scenes, since two that are spelled differently may mean the same.
pub fn improved_by_inference(
    Painter { input, settings, .. }: &Painter<'_>,
    source: ProfileSource,
    scenes: &BTreeMap<u64, SceneHash>,
    diagnostics: &Diagnostics,
) -> Result<Option<u64>> {
    if source == ProfileSource::Fresh || scenes.is_empty() {
        return Ok(None);
    }
    let (inferred, plain) = (choose_profile(&input.capture)?.profile, Profile::rel410());
    if inferred == input.profile || inferred == plain {
        return Ok(None);
    }
    let samples = spread(&FrameSet::of(scenes.keys().copied()));
    let player = Player::with_profile(&input.capture, inferred)?;
    let (mut player, mut differing) = (player.keep_going(input.keep_going).view(input.view), None);
    while let Some(offset) = player.advance()? {
        let number = player.frame_count() - 1;
        if differing.is_none() && samples.has(number) {
            let frame = player.frame(offset);
            let scene = SceneHash::of(&settings.draw_list(&frame)?.scene);
            differing = (scene != scenes[&number]).then_some(number);
        }
    }
    // What users write from the vendor's headers usually explains more than inference can.
    let explains_more = source == ProfileSource::EarlierInference
        || input.profile == plain
        || player.diagnostics().list().len() < diagnostics.list().len();
    Ok(differing.filter(|_| explains_more))
}
