//! The job that is timed.

use anyhow::Result;

use crate::replay::{FrameSet, Input, Selection, Settings};

pub struct Workload {
    pub input: Input,
    pub frames: FrameSet,
    pub settings: Settings,
}

impl Workload {
    /// The frames, from a player that has read nothing yet.
    pub fn play(&self) -> Result<Selection> {
        Ok(self.input.player()?.select(self.frames.clone()))
    }

    /// The options that choose the frames and their pixels, as the command line spells them.
    pub(super) fn options(&self) -> String {
        let words = self.settings.words(self.input.view).into_iter();
        let options: String = words.map(|(name, value)| format!(" --{name} {value}")).collect();
        format!("--frames {}{options}", self.frames)
    }
}
