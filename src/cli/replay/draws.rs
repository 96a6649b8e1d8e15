//! `vpxm draws`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use vpxm_replay::FrameSet;
use vpxm_tools::export::DrawListWriter;

use crate::cli::options::{FrameOptions, SourceOptions, ViewOption};

/// Print what each frame draws as JSON Lines, for a renderer of your own
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpxm draws bt8.raw.bin --frames 0-599/10 > draws.jsonl")]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    capture: PathBuf,
    #[command(flatten)]
    frames: FrameOptions,
    #[command(flatten)]
    view: ViewOption,
    #[command(flatten)]
    source: SourceOptions,
    /// The form that the Python module reads
    #[arg(long, hide = true)]
    compact: bool,
}

pub fn run(args: Args) -> Result<()> {
    let chosen = args.frames.chosen().unwrap_or_else(FrameSet::all);
    let input = args.source.input(&args.capture, &chosen, args.view.name)?;
    let (mut writer, name) = (DrawListWriter::new(args.compact), input.capture.path().display());
    super::play(&input, chosen, |frames| {
        frames.try_for_each(|frame| {
            let line = writer.line(&frame?).with_context(|| name.to_string())?;
            Ok(writeln!(io::stdout(), "{line}")?)
        })
    })
}
