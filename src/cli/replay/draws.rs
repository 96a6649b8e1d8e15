//! `vpxm draws`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use vpxm_base::text::no_frames;
use vpxm_replay::FrameSet;
use vpxm_tools::export::DrawListWriter;

use crate::cli::options::{FrameOptions, SourceOptions, ViewOption};
use crate::cli::terminal;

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
    let capture = args.source.open(&args.capture, &chosen)?;
    let player = args.source.decode.player(&capture, args.view.name())?;
    let mut frames = player.select(chosen);
    let mut writer = DrawListWriter::new(args.compact);
    let written = frames.try_for_each(|frame| {
        let line = writer.line(&frame?).with_context(|| capture.path().display().to_string())?;
        anyhow::Ok(writeln!(io::stdout(), "{line}")?)
    });
    terminal::diagnostics(capture.path(), frames.player().diagnostics());
    written?;
    ensure!(frames.player().frame_count() > 0, no_frames(capture.path()));
    Ok(())
}
