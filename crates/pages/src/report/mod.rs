//! Reports of `check` and `diff`: a page, JUnit XML, JSON and a Markdown summary, in one folder.
//!
//! `report.json` holds everything that the others show, so `merge` needs only that and the pictures.

mod folder;
mod junit;
mod markdown;
mod merge;
mod names;
mod page;

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Context, Result, ensure};
pub use folder::ReportFolder;
pub use merge::Shards;
use serde::{Deserialize, Serialize};
use vpxm_base::text::cannot_read;
use vpxm_verify::{Finding, Shard, Status, Verdict};

use vpxm_tools::json;

/// Stands near the start of each of the four files, so that we never replace another program's.
const MARK: &str = "vpxm report";
const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "snake_case")]
#[display(rename_all = "snake_case")]
pub enum Job {
    Check,
    Diff,
}

/// The verdicts of one run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    version: u32,
    pub command: Job,
    pub shard: Shard,
    /// The most findings that a verdict may have.
    pub max_findings: usize,
    #[serde(skip_serializing)]
    pub verdicts: Vec<Verdict>,
}

impl Report {
    pub fn new(command: Job, shard: Shard, max_findings: usize) -> Self {
        Self { version: VERSION, command, shard, max_findings, verdicts: Vec::new() }
    }

    /// The report of a check, from its folder.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(folder::JSON);
        ensure!(
            path.is_file(),
            "there is no {}: that check did not run, or stopped before its verdict",
            path.display()
        );
        let read = || {
            let report: Self = serde_json::from_str(&vpxm_base::files::read_text(&path)?)?;
            ensure!(report.version == VERSION, "it is a report of version {}", report.version);
            ensure!(report.command == Job::Check, "it is not a report of `vpxm check`");
            Ok(report)
        };
        read().with_context(|| cannot_read(&path))
    }

    /// The worst status. `Skipped` means that nothing was compared.
    pub fn status(&self) -> Status {
        self.verdicts.iter().map(Verdict::status).max().unwrap_or(Status::Skipped)
    }

    /// Such as "2 failed, 9 passed".
    pub fn tally(&self) -> String {
        let kinds = [
            (Status::Error, "could not be compared"),
            (Status::Failed, "failed"),
            (Status::Passed, "passed"),
            (Status::Skipped, "skipped"),
        ];
        let part = |(status, words)| {
            let count = self.verdicts.iter().filter(|it| it.status() == status).count();
            (count > 0).then(|| format!("{count} {words}"))
        };
        kinds.into_iter().filter_map(part).collect::<Vec<_>>().join(", ")
    }

    fn title(&self) -> String {
        let shard =
            if self.shard.count() > 1 { format!(", shard {}", self.shard) } else { "".into() };
        format!("vpxm {}{shard}: {}", self.command, self.tally())
    }

    fn worst_first(&self) -> Vec<&Verdict> {
        let mut verdicts: Vec<_> = self.verdicts.iter().collect();
        verdicts.sort_by_cached_key(|it| {
            Reverse((it.status(), it.worst().map(Finding::weight), it.failing().count()))
        });
        verdicts
    }

    pub fn to_json(&self) -> String {
        let verdicts = self.verdicts.iter().map(|verdict| JsonVerdict {
            status: verdict.status(),
            summary: verdict.headline(),
            first_differing: verdict.differing.first(),
            verdict,
        });
        let verdicts = verdicts.collect();
        json::document(&Json { format: MARK, status: self.status(), report: self, verdicts })
    }
}

/// A [`Report`] with what can be worked out from it, which spares its readers the work.
#[derive(Serialize)]
struct Json<'a> {
    format: &'static str,
    status: Status,
    #[serde(flatten)]
    report: &'a Report,
    verdicts: Vec<JsonVerdict<'a>>,
}

#[derive(Serialize)]
struct JsonVerdict<'a> {
    status: Status,
    summary: String,
    first_differing: Option<u64>,
    #[serde(flatten)]
    verdict: &'a Verdict,
}
