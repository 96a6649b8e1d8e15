//! The job that is timed.

use anyhow::Result;

use crate::capture::Capture;
use crate::protocol::Profile;
use crate::replay::{FrameSet, Player, Selection, Settings};

pub struct Workload {
    pub capture: Capture,
    pub profile: Profile,
    pub keep_going: bool,
    pub frames: FrameSet,
    pub settings: Settings,
}

impl Workload {
    /// The frames, from a player that has read nothing yet.
    pub fn play(&self) -> Result<Selection> {
        let player = Player::with_profile(&self.capture, self.profile.clone())?;
        Ok(player.keep_going(self.keep_going).select(self.frames.clone()))
    }

    /// The options that choose the frames and their pixels, as the command line spells them.
    pub(super) fn options(&self) -> String {
        let words = self.settings.words().into_iter();
        let options: String = words.map(|(name, value)| format!(" --{name} {value}")).collect();
        format!("--frames {}{options}", self.frames)
    }
}
