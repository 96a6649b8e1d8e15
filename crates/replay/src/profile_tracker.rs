//! The profile of a capture that is still growing, whose new records may call for another.

use std::time::{Duration, Instant};

use anyhow::Result;
use vpxm_infer::{Choice, choose_profile};
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::Profile;

pub struct ProfileTracker {
    given: Option<Profile>,
    latest: Option<Profile>,
    due: Instant,
}

impl ProfileTracker {
    /// A `given` profile turns inference off.
    pub fn new(given: Option<Profile>) -> Self {
        Self { given, latest: None, due: Instant::now() }
    }

    /// How long to wait before choosing again. Inference may read the whole capture, so it gets a fifth of the time.
    pub fn delay(&self) -> Duration {
        self.due.saturating_duration_since(Instant::now())
    }

    /// The profile for the capture as it stands, and whether that differs from the last one chosen.
    pub fn choose(&mut self, capture: &Capture) -> Result<(Choice, bool)> {
        let start = Instant::now();
        let choice = match self.given.clone() {
            Some(profile) => Choice { profile, remark: None },
            None => choose_profile(capture)?,
        };
        self.due = start + start.elapsed() * 5;
        let is_new = self.latest.replace(choice.profile.clone()) != self.latest;
        Ok((choice, is_new))
    }
}
