//! `vpxm merge`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use vpxm_pages::report::{ReportFolder, Shards};

use super::output::{self, Reporter};
use crate::cli::Outcome;

/// Join the reports of `check --shard` and give the whole verdict
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpxm merge shard-1 shard-2 shard-3 --out vpxm-report")]
pub struct Args {
    /// The report of each shard
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// Write index.html, junit.xml, report.json and summary.md here
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print report.json
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    for shard in &args.shards {
        let is_out = same_file::is_same_file(shard, &args.out).unwrap_or(false);
        ensure!(
            !is_out,
            "will not write {}: it is the input {}",
            args.out.display(),
            shard.display()
        );
    }
    ReportFolder::withdraw(&args.out, &output::waiting)?;
    let shards = Shards::read(&args.shards)?;
    let folder = ReportFolder::open(&args.out, &output::waiting)?;
    let mut reporter = Reporter::new(shards.empty_report(), Some(&folder), args.json);
    shards.join(&args.out, |verdict| reporter.add(verdict))?;
    reporter.finish()
}
