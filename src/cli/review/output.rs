//! What the judging commands print.

use std::collections::HashSet;
use std::mem::{self, Discriminant};
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use indicatif::ProgressBar;
use vpxm_base::text::{counted, printable, shortened};
use vpxm_pages::report::{Report, ReportFolder};
use vpxm_verify::{Entry, Status, Verdict};
use vpxm_wire::protocol::{DiagnosticKind, Diagnostics};

use crate::cli::{Outcome, terminal};

/// Prints verdicts as they come, and gathers them into a report.
pub struct Reporter<'a> {
    report: Report,
    pub folder: Option<&'a ReportFolder>,
    json: bool,
    tracebacks: Tracebacks,
}

impl<'a> Reporter<'a> {
    pub fn new(report: Report, folder: Option<&'a ReportFolder>, json: bool) -> Self {
        Self { report, folder, json, tracebacks: Tracebacks::default() }
    }

    pub fn add(&mut self, mut verdict: Verdict) -> Result<()> {
        let folder = self.folder.map(ReportFolder::path);
        verdict.advise(folder.filter(|_| self.report.shard.count() == 1));
        let stored = self.folder.map_or(Ok(()), |it| it.store_pictures(&mut verdict));
        verdict.findings.iter_mut().for_each(|finding| finding.pngs.clear());
        if !self.json {
            let shown =
                Verdict { output: self.tracebacks.once(&verdict.output), ..verdict.clone() };
            let account = shown.account(folder);
            result(verdict.status(), verdict.status().label(), &verdict.name, &verdict.headline())?;
            account
                .iter()
                .try_for_each(|text| terminal::print(format_args!("          {text}")))?;
        }
        if let Some(error) = &verdict.error {
            terminal::error(printable(format_args!("{}: {error}", verdict.name)));
        }
        self.report.verdicts.push(verdict);
        stored
    }

    pub fn finish(self) -> Result<Outcome> {
        let text = if self.json { self.report.to_json() } else { self.report.tally() };
        terminal::print(text.trim_end())?;
        self.folder.iter().try_for_each(|folder| folder.write(&self.report))?;
        if let Some(folder) = self.folder.filter(|_| !self.json) {
            let page = printable(folder.path().join("index.html").display());
            terminal::print(format_args!("report: {page}"))?;
        }
        Ok(match self.report.status() {
            Status::Passed => Outcome::Done,
            Status::Failed => Outcome::Different,
            Status::Error | Status::Skipped => Outcome::Failed,
        })
    }
}

/// A broken renderer fails alike for every capture, and its output is shown only for the first.
#[derive(Default)]
pub struct Tracebacks(HashSet<Vec<String>>);

impl Tracebacks {
    pub fn once(&mut self, output: &[String]) -> Vec<String> {
        let is_new = output.is_empty() || self.0.insert(output.to_vec());
        if is_new { output.to_vec() } else { vec!["(the same output as above)".into()] }
    }
}

/// Shows the diagnostics of many captures. Captures of one game tend to have the same ones, so after
/// the first few it shows only a capture that has a new kind, and names the others at the end.
#[derive(Default)]
pub struct DiagnosticLog {
    shown: usize,
    kinds: HashSet<Discriminant<DiagnosticKind>>,
    held_back: Vec<String>,
}

impl DiagnosticLog {
    pub fn show(&mut self, entry: &Entry, diagnostics: &Diagnostics) {
        const ALWAYS_SHOWN: usize = 3;
        let (list, known) = (diagnostics.list(), self.kinds.len());
        let Some(path) = entry.capture.as_ref().filter(|_| !list.is_empty()) else { return };
        self.kinds.extend(list.iter().map(|diagnostic| mem::discriminant(&diagnostic.kind)));
        if self.shown < ALWAYS_SHOWN || self.kinds.len() > known {
            self.shown += 1;
            terminal::diagnostics(path, diagnostics);
        } else {
            self.held_back.push(entry.name.clone());
        }
    }

    pub fn finish(self) {
        if !self.held_back.is_empty() {
            terminal::warning(format_args!(
                "{} had diagnostics of the same kinds, which `vpxm check NAME` shows: {}",
                counted(self.held_back.len(), "more capture"),
                shortened(&self.held_back.join(", "), 300)
            ));
        }
    }
}

/// One name's result, with `label` in the colour of `status`.
pub fn result(status: Status, label: &str, name: &str, text: &str) -> Result<()> {
    let colour = match status {
        Status::Skipped => AnsiColor::Yellow,
        Status::Passed => AnsiColor::Green,
        Status::Failed | Status::Error => AnsiColor::Red,
    };
    let style = Style::new().bold().fg_color(Some(colour.into()));
    terminal::print(format_args!(
        "{style}{label:<9}{style:#} {}: {}",
        printable(name),
        printable(text)
    ))
}

pub fn waiting(folder: &Path) {
    terminal::note(format_args!(
        "waiting for another vpxm run to finish with {}",
        folder.display()
    ));
}

/// The progress of one capture at a time. Short work shows none.
pub struct Meter(Mutex<Option<ProgressBar>>, Instant);

impl Default for Meter {
    fn default() -> Self {
        Self(Mutex::default(), Instant::now())
    }
}

impl Meter {
    pub fn show(&self, name: &str, frames: u64, share: Option<f64>) {
        const STEPS: u64 = 1000;
        if frames > 0 && frames.is_multiple_of(32) || self.1.elapsed().as_secs() > 0 {
            let mut bar = self.0.lock().expect("no panic while locked");
            let bar = bar.get_or_insert_with(|| terminal::progress(share.map(|_| STEPS)));
            bar.set_message(format!("{}: {frames} frames", printable(name)));
            bar.set_position((share.unwrap_or(0.0) * STEPS as f64) as u64);
        }
    }

    pub fn clear(&self) {
        self.0.lock().expect("no panic while locked").take();
    }
}
