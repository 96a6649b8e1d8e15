//! The store as a user's own Rust test sees it.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::check::Check;
use super::store::GoldenStore;
use crate::compare::Status;
use crate::replay::Engine;
use crate::text::printable;

impl GoldenStore {
    /// The store that `vpxm bless --captures CAPTURES --golden GOLDEN` writes.
    pub fn new(captures: impl Into<PathBuf>, golden: impl Into<PathBuf>) -> Self {
        Self { captures: captures.into(), golden: golden.into() }
    }

    /// Replays the named captures, or all if none is named, and compares every frame with its golden.
    ///
    /// It fails where `vpxm check` would, with the same account of what changed and why. It writes
    /// nothing.
    pub fn check(&self, names: &[&str]) -> Result<()> {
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
