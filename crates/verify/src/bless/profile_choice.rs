//! Which profile `bless` uses, and whether inference would now find a better one.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use vpxm_infer as infer;
use vpxm_replay::{FrameSet, Player};
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::{Diagnostics, Profile};
use vpxm_wire::scene::SceneHash;

use super::request::Bless;
use crate::store::{Edits, GoldenOptions, PROFILE, spread, stored_profile};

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
        home: &Path,
        options: &mut GoldenOptions,
        is_same_capture: bool,
        remarks: &mut Vec<String>,
    ) -> Result<(Profile, ProfileSource)> {
        let edits = stored_profile::edits(home);
        let stays =
            options.chosen_profile || edits.is_some_and(|it| is_same_capture || it != Edits::None);
        match self.choices.profile {
            Some(choice) if choice != Path::new("auto") => {
                options.chosen_profile = true;
                return Ok((Profile::load(choice)?, ProfileSource::Fresh));
            }
            None if stays => match stored_profile::read(home) {
                Err(_) if self.choices.force => {}
                stored => {
                    let stored =
                        stored.context("the stored profile is corrupt (--profile replaces it)")?;
                    if edits == Some(Edits::Edited) && !options.chosen_profile && !is_same_capture {
                        remarks.push(format!(
                            "{PROFILE} was edited, so it stays in force for the new capture"
                        ));
                    }
                    let is_users = options.chosen_profile || edits == Some(Edits::Edited);
                    let source = if is_users {
                        ProfileSource::User
                    } else {
                        ProfileSource::EarlierInference
                    };
                    return Ok((stored, source));
                }
            },
            _ => {}
        }
        options.chosen_profile = false;
        let choice = match infer::choose_profile(capture) {
            // The user's renderer needs no profile, and may read what we cannot.
            Err(_) if options.own_renderer => return Ok((Profile::rel410(), ProfileSource::Fresh)),
            choice => choice?,
        };
        remarks.extend(choice.remark);
        Ok((choice.profile, ProfileSource::Fresh))
    }
}

/// A replay under a stored profile.
pub struct StoredReplay<'a> {
    pub capture: &'a Capture,
    pub profile: &'a Profile,
    pub source: ProfileSource,
    pub options: &'a GoldenOptions,
    pub scenes: &'a BTreeMap<u64, SceneHash>,
    pub diagnostics: &'a Diagnostics,
}

impl StoredReplay<'_> {
    /// A frame in which inference now finds more. Profiles are compared by the scenes that they
    /// give, since two that are spelled differently may mean the same.
    pub fn improved_by_inference(&self) -> Result<Option<u64>> {
        if self.source == ProfileSource::Fresh || self.scenes.is_empty() {
            return Ok(None);
        }
        let (inferred, plain) = (infer::choose_profile(self.capture)?.profile, Profile::rel410());
        if inferred == *self.profile || inferred == plain {
            return Ok(None);
        }
        let samples = spread(&FrameSet::of(self.scenes.keys().copied()));
        let mut player = Player::with_profile(self.capture, inferred)?
            .keep_going(self.options.keep_going)
            .view(self.options.view);
        let mut differing = None;
        while let Some(offset) = player.advance()? {
            let number = player.frame_count() - 1;
            if differing.is_none() && samples.has(number) {
                let frame = player.frame(offset);
                let list = self.options.settings.draw_list(&frame)?;
                if SceneHash::of(&frame, &list.scene) != self.scenes[&number] {
                    differing = Some(number);
                }
            }
        }
        // What users write from the vendor's headers usually explains more than inference can.
        let explains_more = self.source == ProfileSource::EarlierInference
            || *self.profile == plain
            || player.diagnostics().list().len() < self.diagnostics.list().len();
        Ok(differing.filter(|_| explains_more))
    }
}
