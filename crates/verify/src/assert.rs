//! The store as a user's own Rust test sees it.

use std::fs::File;
use std::io::Write;
use std::path::{self, PathBuf};

use anyhow::{Result, ensure};
use vpxm_base::text::printable;
use vpxm_replay::{Engine, FrameSet};

use crate::check::{Check, Checked};
use crate::render::{DecoderCommand, Renderer, program_options};
use crate::store::{GoldenStore, SNAPSHOT};
use crate::verdict::Status;

/// Captures that do not pass their goldens. The text is the account that `vpxm check` gives.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct GoldenError {
    /// In order of name.
    pub failures: Vec<GoldenFailure>,
    message: String,
}

/// One capture of a [`GoldenError`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GoldenFailure {
    /// Its name in the store.
    pub name: String,
    /// Those that differ, are missing or are extra.
    pub frames: FrameSet,
    /// Why it could not be compared, if so.
    pub error: Option<String>,
}

impl GoldenStore {
    /// The store that `vpxm bless --captures CAPTURES --golden GOLDEN` writes.
    pub fn new(captures: impl Into<PathBuf>, golden: impl Into<PathBuf>) -> Self {
        Self { captures: captures.into(), golden: golden.into(), decoder: None }
    }

    /// Reads the captures through your decoder, as `--decoder` does. Running one needs the `cli` feature.
    ///
    /// ```
    /// # use vpxm_verify as vpxm;
    /// let decoder = "python3 mine.py {capture}".parse()?;
    /// let store = vpxm::GoldenStore::new("captures", "golden").with_decoder(decoder);
    /// # anyhow::Ok(())
    /// ```
    pub fn with_decoder(self, decoder: DecoderCommand) -> Self {
        Self { decoder: Some(decoder), ..self }
    }

    /// Replays the named captures, or all if none is named, and compares every frame with its golden.
    ///
    /// It fails where `vpxm check` would, with a [`GoldenError`] if a capture does not pass. It changes
    /// nothing in the store, and keeps `cargo insta test --unreferenced=delete` from doing so.
    pub fn check(&self, names: &[&str]) -> Result<()> {
        self.check_drawn_by(names, Renderer::BuiltIn)
    }

    pub(crate) fn check_drawn_by(&self, names: &[&str], renderer: Renderer<'_>) -> Result<()> {
        self.mark_snapshots_referenced()?;
        let (engine, mut lines, mut failures) = (Engine::new()?, Vec::new(), Vec::new());
        let names: Vec<_> = names.iter().map(|&name| name.into()).collect();
        let check = Check { max_findings: 3, renderer, ..Check::new(self, &engine) };
        check.run(&names, |_, Checked { verdict, .. }| {
            if verdict.status() > Status::Passed {
                lines.push(printable(format_args!("{}: {}", verdict.name, verdict.headline())));
                lines.extend(verdict.account(None).iter().map(|line| format!("  {line}")));
                failures.push(GoldenFailure {
                    frames: verdict.failing(),
                    name: verdict.name,
                    error: verdict.error,
                });
            }
            Ok(())
        })?;
        ensure!(failures.is_empty(), GoldenError { failures, message: lines.join("\n") });
        Ok(())
    }

    /// Tells `cargo insta`, if it is running this test, that every snapshot is in use. That includes
    /// those of absent captures, which only `bless --prune` may remove.
    #[doc(hidden)]
    pub fn mark_snapshots_referenced(&self) -> Result<()> {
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
    /// # use vpxm_verify as vpxm;
    /// # std::env::set_current_dir("../..").unwrap();
    /// vpxm::GoldenStore::new("captures", "golden").assert("generated/colour-bars");
    /// ```
    ///
    /// # Panics
    ///
    /// Where [`Self::check`] fails.
    #[track_caller]
    pub fn assert(&self, name: &str) {
        if let Err(error) = self.check(&[name]) {
            let mut check = self.command("check", name);
            check.words.extend(program_options(None, self.decoder.as_ref()));
            panic!("{error:#}\n`{}` writes a report with pictures.", check.with(&[]));
        }
    }
}
