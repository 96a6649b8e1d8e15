//! The job that is timed.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use vpxm_replay::{FrameSet, Input, Selection, Settings};

pub struct Workload {
    pub input: Input,
    /// As `--profile` named it.
    pub profile: Option<PathBuf>,
    pub frames: FrameSet,
    pub settings: Settings,
}

impl Workload {
    /// The frames, from a player that has read nothing yet.
    pub fn play(&self) -> Result<Selection> {
        Ok(self.input.player()?.select(self.frames.clone()))
    }

    /// The arguments with which a vpxm runs `command` on this job.
    pub(super) fn arguments(&self, command: &str) -> Vec<OsString> {
        let words = format!("{command} {}", self.options());
        let mut arguments: Vec<OsString> = words.split(' ').map(Into::into).collect();
        arguments.extend(self.input.keep_going.then(|| "--keep-going".into()));
        if let Some(profile) = &self.profile {
            arguments.extend(["--profile".into(), profile.into()]);
        }
        if let Some(decoder) = self.input.capture.decoder() {
            arguments.extend(["--decoder".into(), decoder.into()]);
        }
        arguments.extend(["--".into(), self.input.capture.path().into()]);
        arguments
    }

    /// The options that choose the frames and their pixels, as the command line spells them.
    pub(super) fn options(&self) -> String {
        let words = self.settings.words(self.input.view).into_iter();
        let options: String = words.map(|(name, value)| format!(" --{name} {value}")).collect();
        format!("--frames {}{options}", self.frames)
    }
}
