//! `vpxm draws`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use vpxm_base::text::no_frames;
use vpxm_replay::FrameSet;
use vpxm_tools::export::DrawListWriter;
use vpxm_wire::capture::Capture;

use crate::cli::options::{DecodeOptions, FrameOptions, ViewOption};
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
    decode: DecodeOptions,
}

pub fn run(args: Args) -> Result<()> {
    let capture = Capture::open(&args.capture)?;
    let player = args.decode.player(&capture, args.view.name())?;
    let mut frames = player.select(args.frames.chosen().unwrap_or_else(FrameSet::all));
    let mut writer = DrawListWriter::default();
    let written = frames.try_for_each(|frame| {
        let line = writer.line(&frame?).with_context(|| capture.path().display().to_string())?;
        anyhow::Ok(writeln!(io::stdout(), "{line}")?)
    });
    terminal::diagnostics(capture.path(), frames.player().diagnostics());
    written?;
    ensure!(frames.player().frame_count() > 0, no_frames(capture.path()));
    Ok(())
}
