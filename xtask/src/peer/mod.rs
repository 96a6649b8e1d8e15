//! Draws the same frames through OpenGL, and puts its time and pixels beside ours.
//!
//! Every doubt goes the peer's way. It is timed on culling, changed vertices and drawing alone, in the
//! fastest of several set-ups, while vpxm is timed as a whole process.

mod agreement;
mod gl;
mod jobs;
mod race;
#[cfg(test)]
mod tests;
mod vertices;
mod worker;
mod workloads;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use race::Outcome;
use serde_json::json;
use vpxm::Supersampling;
use vpxm_base::text::printable;

/// More than this share of a frame's pixels, times `--ss`, and the two did not draw the same picture.
const MAX_DISAGREEMENT: f64 = 0.01;

/// Race vpxm against OpenGL on the same frames
#[derive(clap::Args)]
#[command(after_help = "Example:
  cargo build --release
  cargo xtask peer --write-workloads target/workloads
  cargo xtask peer target/workloads/*.raw.bin --each 5")]
pub struct Args {
    #[arg(value_name = "CAPTURE", required_unless_present = "write_workloads")]
    captures: Vec<PathBuf>,
    /// The binary to time [default: target/release/vpxm]
    #[arg(long, value_name = "FILE")]
    vpxm: Option<PathBuf>,
    /// Samples along each side of a pixel
    #[arg(long, default_value = "1")]
    ss: Supersampling,
    /// Use Mesa's llvmpipe even if there is a GPU
    #[arg(long)]
    software: bool,
    /// vpxm is given the median of this many runs, and the peer its best
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// Fail if vpxm is not this many times faster on every capture
    #[arg(long, value_name = "RATIO", default_value_t = 0.0)]
    each: f64,
    /// Fail if the geometric mean of the ratios is lower
    #[arg(long, value_name = "RATIO", default_value_t = 0.0)]
    mean: f64,
    /// Write the compared frames here: ours, the peer's, and where they differ
    #[arg(long, value_name = "DIR")]
    pictures: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Generate captures that are hard in different ways, instead of racing
    #[arg(long, value_name = "DIR", conflicts_with = "captures")]
    write_workloads: Option<PathBuf>,
    /// Varies the generated captures
    #[arg(long, default_value_t = 1, requires = "write_workloads")]
    seed: u64,
    #[command(flatten)]
    worker: worker::Args,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if let Some(folder) = &args.write_workloads {
        workloads::write(folder, args.seed)?;
    } else if let Some(list) = &args.worker.stream {
        worker::stream(&args, list)?;
    } else if args.worker.is_asked_for() {
        println!("{}", worker::run(&args)?);
    } else if !race_all(&args)? {
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}

/// Whether every bar was cleared.
fn race_all(args: &Args) -> Result<bool> {
    let built = format!("target/release/vpxm{}", std::env::consts::EXE_SUFFIX);
    let binary = args.vpxm.clone().unwrap_or_else(|| crate::project_root().join(built));
    ensure!(binary.is_file(), "there is no {}: run `cargo build --release`", binary.display());
    let binary = std::path::absolute(binary)?;

    let name = |path: &PathBuf| printable(path.file_name().unwrap_or_default().display());
    let width = args.captures.iter().map(|path| name(path).chars().count()).fold(7, usize::max);
    let mut outcomes: Vec<Outcome> = Vec::new();
    for capture in &args.captures {
        let outcome =
            race::run(args, &binary, capture).with_context(|| capture.display().to_string())?;
        if !args.json {
            if outcomes.is_empty() {
                println!("{}; --ss {}; times in ms a frame", outcome.renderer, args.ss);
                println!(
                    "{:width$}  frames      vpxm      peer   ratio   differ  peer's best set-up",
                    "capture"
                );
            }
            println!(
                "{:width$} {:7} {:9.3} {:9.3} {:6.1}x {:7.3}%  {}",
                name(capture),
                outcome.frames,
                outcome.ms_a_frame(outcome.our_seconds),
                outcome.ms_a_frame(outcome.peer_seconds),
                outcome.ratio(),
                outcome.differing * 100.0,
                outcome.setup,
            );
        }
        outcomes.push(outcome);
    }

    let ratios = || outcomes.iter().map(Outcome::ratio);
    let mean = libm::exp(ratios().map(libm::log).sum::<f64>() / outcomes.len() as f64);
    let lowest = ratios().fold(f64::INFINITY, f64::min);
    let differing = outcomes.iter().map(|outcome| outcome.differing).fold(0.0, f64::max);
    if args.json {
        let rows: Vec<_> =
            outcomes.iter().zip(&args.captures).map(|(row, path)| row.to_json(path)).collect();
        let ss = u32::from(args.ss);
        println!("{:#}", json!({ "ss": ss, "mean": mean, "lowest": lowest, "captures": rows }));
    } else {
        println!("geometric mean {mean:.1}x, lowest {lowest:.1}x");
    }

    let allowed = MAX_DISAGREEMENT * f64::from(u32::from(args.ss));
    let failures = [
        (lowest < args.each, format!("the lowest ratio is under {}", args.each)),
        (mean < args.mean, format!("the mean is under {}", args.mean)),
        (differing > allowed, "the pictures differ; look at them with --pictures DIR".into()),
    ];
    let failed = failures.iter().filter(|(failed, _)| *failed);
    Ok(failed.inspect(|(_, why)| eprintln!("failed: {why}")).count() == 0)
}
