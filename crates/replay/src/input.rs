//! A capture, and how it is decoded.

use anyhow::Result;
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::Profile;

use super::Player;

pub struct Input {
    pub capture: Capture,
    pub profile: Profile,
    pub keep_going: bool,
    pub view: Option<u32>,
}

impl Input {
    /// A player from the first byte.
    pub fn player(&self) -> Result<Player> {
        let player = Player::with_profile(&self.capture, self.profile.clone())?;
        Ok(player.keep_going(self.keep_going).view(self.view))
    }
}
