//! The store as a user's own Rust test sees it.

use std::fs::File;
use std::io::Write;
use std::path::{self, PathBuf};

use anyhow::{Result, ensure};

use crate::replay::Engine;
use crate::text::printable;
use crate::verify::check::Check;
use crate::verify::store::{GoldenStore, SNAPSHOT};
use crate::verify::verdict::Status;

impl GoldenStore {
    /// The store that `vpxm bless --captures CAPTURES --golden GOLDEN` writes.
    pub fn new(captures: impl Into<PathBuf>, golden: impl Into<PathBuf>) -> Self {
        Self { captures: captures.into(), golden: golden.into() }
    }

    /// Replays the named captures, or all if none is named, and compares every frame with its golden.
    ///
    /// It fails where `vpxm check` would, with the same account of what changed and why. It changes
    /// nothing in the store, and keeps `cargo insta test --unreferenced=delete` from doing so.
    pub fn check(&self, names: &[&str]) -> Result<()> {
        self.mark_snapshots_referenced()?;
        let (engine, mut lines) = (Engine::new()?, Vec::new());
        let names: Vec<_> = names.iter().map(|&name| name.into()).collect();
        let check = Check { max_findings: 3, ..Check::new(self, &engine) };
        check.run(&names, |_, checked| {
            let verdict = checked.verdict;
            if verdict.status() > Status::Passed {
                lines.push(printable(format_args!("{}: {}", verdict.name, verdict.headline())));
                lines.extend(verdict.account(None).iter().map(|line| format!("  {line}")));
            }
            Ok(())
        })?;
        ensure!(lines.is_empty(), "{}", lines.join("\n"));
        Ok(())
    }

    /// Tells `cargo insta`, if it is running this test, that every snapshot is in use. That includes
    /// those of absent captures, which only `bless --prune` may remove.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn mark_snapshots_referenced(&self) -> Result<()> {
        let Some(list) = std::env::var_os("INSTA_SNAPSHOT_REFERENCES_FILE") else { return Ok(()) };
        let mut list = File::options().append(true).create(true).open(list)?;
        for folder in self.entries()?.into_iter().filter_map(|entry| entry.goldens) {
            // One write a line, as other tests append to the same file.
            list.write_all(
                format!("{}\n", path::absolute(folder.join(SNAPSHOT))?.display()).as_bytes(),
            )?;
        }
        Ok(())
    }

    /// Asserts that a capture, or each in a folder of that name, draws what its goldens say.
    ///
    /// ```
    /// vpxm::GoldenStore::new("captures", "golden").assert("generated/colour-bars");
    /// ```
    ///
    /// # Panics
    ///
    /// Where [`Self::check`] fails.
    #[track_caller]
    pub fn assert(&self, name: &str) {
        if let Err(error) = self.check(&[name]) {
            panic!("{error:#}\n`vpxm check` writes a report with pictures.");
        }
    }
}
