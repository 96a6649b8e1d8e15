//! The commands that look inside a capture.

mod dump;
mod export;
mod info;
mod input;
mod pick;
mod shot_options;
mod trim;

use anyhow::Result;
pub use shot_options::ShotOptions;

use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Info(info::Args),
    Dump(dump::Args),
    Pick(pick::Args),
    Trim(trim::Args),
    Export(export::Args),
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Info(args) => info::run(args),
            Self::Dump(args) => dump::run(args),
            Self::Pick(args) => pick::run(args),
            Self::Trim(args) => trim::run(args),
            Self::Export(args) => export::run(args),
        }
        .map(|()| Outcome::Done)
    }
}
