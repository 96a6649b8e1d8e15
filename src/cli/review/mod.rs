//! The commands that judge pictures: `bless`, `check`, `diff` and `merge`.

mod bless;
mod check;
mod diff;
mod merge;
mod options;
mod output;

use anyhow::Result;

pub use self::options::ToleranceOptions;
use super::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Bless(bless::Args),
    Check(check::Args),
    Diff(Box<diff::Args>),
    Merge(merge::Args),
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Bless(args) => bless::run(args),
            Self::Check(args) => check::run(args),
            Self::Diff(args) => diff::run(*args),
            Self::Merge(args) => merge::run(args),
        }
    }
}
