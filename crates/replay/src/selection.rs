//! The chosen frames of a capture.

use anyhow::Result;
use vpxm_wire::capture::{ByteOffset, Record};
use vpxm_wire::protocol::{Decoded, UploadHeader};
use vpxm_wire::scene::{Frame, FrameNumber};

use super::{FrameSet, Player};

/// An iterator over some of a capture's frames. A named frame that the capture lacks is an error.
pub struct Selection {
    player: Player,
    frames: FrameSet,
    next_wanted: Option<FrameNumber>,
    /// The latest frame, kept in case it turns out to be the last.
    held: Option<Frame>,
    /// The uploads that were under way at the latest commit.
    #[doc(hidden)]
    pub unfinished: Vec<(UploadHeader, ByteOffset)>,
    is_finished: bool,
}

impl Player {
    /// Only these frames. The others are decoded but not kept, and reading stops after the last one wanted.
    pub fn select(self, frames: FrameSet) -> Selection {
        let next_wanted = frames.next_from(FrameNumber(self.frame_count()));
        let (held, unfinished, is_finished) = Default::default();
        Selection { player: self, frames, next_wanted, held, unfinished, is_finished }
    }
}

impl Selection {
    /// The player underneath, for its diagnostics.
    pub fn player(&self) -> &Player {
        &self.player
    }

    #[doc(hidden)]
    pub fn into_player(self) -> Player {
        self.player
    }

    /// As `next`, showing `watch` each record that is read, whether or not its frame is chosen.
    #[doc(hidden)]
    pub fn next_watching(
        &mut self,
        watch: impl FnMut(Record<'_>, &Decoded<'_>),
    ) -> Option<Result<Frame>> {
        let found = if self.is_finished { None } else { self.find(watch).transpose() };
        self.is_finished = !matches!(found, Some(Ok(_)));
        found
    }

    fn find(&mut self, mut watch: impl FnMut(Record<'_>, &Decoded<'_>)) -> Result<Option<Frame>> {
        while self.next_wanted.is_some() || self.frames.has_last() {
            let Some(offset) = self.player.advance_watching(&mut watch)? else { break };
            self.unfinished = self.player.decoder().unfinished_uploads().collect();
            let count = self.player.frame_count();
            if self.next_wanted == Some(FrameNumber(count - 1)) {
                (self.next_wanted, self.held) = (self.frames.next_from(FrameNumber(count)), None);
                return Ok(Some(self.player.frame(offset)));
            }
            if self.frames.has_last() {
                // While a frame is held, each later change copies what it touches.
                let may_be_last = !self.player.sees_next_commit();
                self.held = may_be_last.then(|| self.player.frame(offset));
            }
        }
        if self.held.is_none() {
            self.frames.ensure_within(self.player.frame_count(), &self.player.path)?;
        }
        Ok(self.held.take())
    }
}

impl Iterator for Selection {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Result<Frame>> {
        self.next_watching(|_, _| {})
    }
}
