//! `vpxm infer`: a start for a profile of the user's own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use vpxm_infer::Study;
use vpxm_tools::json;
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::profile_named_by;

use super::profile::Output;
use super::terminal;

/// Work out a profile from a capture's structure, with the evidence and weaker candidates
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpxm infer bt8.raw.bin -o pod.toml")]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    capture: PathBuf,
    /// Print JSON, with the TOML as one of its fields
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(Args { capture, json, output }: Args) -> Result<()> {
    output.write(&capture, || infer(&capture, json))
}

fn infer(path: &Path, json: bool) -> Result<String> {
    let capture = Capture::open(path)?;
    let name = capture.path().display();
    if let Some(profile) = profile_named_by(&capture)? {
        let profile = profile.name();
        terminal::note(format_args!("{name} names the profile {profile}, so needs no inference"));
    }
    let (mut reader, mut study) = (capture.reader()?, Study::default());
    loop {
        let is_first = reader.position().0 == 0;
        match reader.next_record() {
            Ok(Some(record)) => study.observe(record),
            Ok(None) => break,
            Err(damage) if is_first => return Err(damage).context(name.to_string()),
            Err(damage) => {
                terminal::warning(format_args!("{name}: {damage}; inference stopped there"));
                break;
            }
        }
    }
    let report = study.report();
    let summary = report.summary.as_deref().unwrap_or("there are no dcs nodes, so rel410 applies");
    terminal::note(format_args!("{name}: {summary}"));
    report.unexplained.iter().for_each(|it| terminal::warning(format_args!("{name}: {it}")));
    Ok(if json { json::document(&report) } else { report.profile })
}
