//! The commands that turn a capture into pictures or hashes.

mod hash;
mod render;

use anyhow::Result;

use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Render(render::Args),
    Hash(hash::Args),
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Render(args) => render::run(args),
            Self::Hash(args) => hash::run(args),
        }
        .map(|()| Outcome::Done)
    }
}

/// Freeing a large scene takes milliseconds, and the process is about to exit.
fn leave_to_exit(frames: crate::replay::Selection) {
    std::mem::forget(frames);
}
