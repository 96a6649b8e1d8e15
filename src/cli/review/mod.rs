//! The commands that judge pictures: `bless`, `check`, `diff` and `merge`.

mod bless;
mod check;
mod diff;
mod merge;
mod output;

use std::path::PathBuf;

use anyhow::Result;

use super::Outcome;
use crate::verify::{GoldenStore, OwnRenderer};

#[derive(clap::Subcommand)]
pub enum Command {
    Bless(bless::Args),
    Check(check::Args),
    Diff(diff::Args),
    Merge(merge::Args),
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Bless(args) => bless::run(args),
            Self::Check(args) => check::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Merge(args) => merge::run(args),
        }
    }
}

#[derive(clap::Args)]
struct StoreOptions {
    /// Captures by name (the path below the captures folder, less .raw.bin), folder or file [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The folder of captures
    #[arg(long, value_name = "DIR", default_value = GoldenStore::CAPTURES)]
    captures: PathBuf,
    /// The folder of goldens
    #[arg(long, value_name = "DIR", default_value = GoldenStore::GOLDEN)]
    golden: PathBuf,
    /// Your own renderer, such as 'python3 draw.py {capture} {out}'. It runs without a shell, and
    /// writes one numbered PNG a frame into the folder {out}
    #[arg(long, value_name = "COMMAND")]
    renderer: Option<OwnRenderer>,
}

impl StoreOptions {
    fn store(&self) -> GoldenStore {
        GoldenStore::new(&self.captures, &self.golden)
    }
}
