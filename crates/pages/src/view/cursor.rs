//! Reaches any frame: by playing on where that is nearer, and else from a checkpoint.

use std::collections::VecDeque;

use anyhow::{Context, Result};
use vpxm_replay::Player;

use super::index::SharedIndex;
use vpxm_tools::inspect::Moment;

/// Requests arrive out of order in playback, and people step back, so the latest frames are kept.
const RECENT_FRAMES: usize = 8;

#[derive(Default)]
pub struct Cursor {
    epoch: u64,
    /// The player, and how many frames the capture had when it was made.
    player: Option<(Player, u64)>,
    recent: VecDeque<Moment>,
}

impl Cursor {
    pub fn seek(&mut self, index: &SharedIndex, number: u64) -> Result<Moment> {
        let start = index.lock().before_frame(number)?;
        if self.epoch != start.epoch {
            *self = Self { epoch: start.epoch, ..Self::default() };
        }
        if let Some(moment) = self.recent.iter().find(|moment| moment.frame.number.0 == number) {
            return Ok(moment.clone());
        }
        let ahead = start.checkpoint.frame_count()..=number;
        let (mut player, reach) =
            match self.player.take().filter(|(player, _)| ahead.contains(&player.frame_count())) {
                Some((player, reach)) if number < reach => (player, reach),
                Some((player, _)) => {
                    (Player::resume(&start.capture, player.checkpoint())?, start.frames)
                }
                None => (start.player()?, start.frames),
            };
        while player.frame_count() <= number {
            let commit = player.advance()?.context("the capture has changed since it was read")?;
            if player.frame_count() + RECENT_FRAMES as u64 / 2 > number {
                self.recent.truncate(RECENT_FRAMES - 1);
                self.recent.push_front(Moment::new(&player, player.frame(commit)));
            }
        }
        self.player = Some((player, reach));
        Ok(self.recent[0].clone())
    }
}
