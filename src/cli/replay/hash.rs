//! `vpxm hash`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use vpxm_base::text::no_frames;
use vpxm_replay::FrameSet;
use vpxm_tools::json;

use crate::cli::options::{EngineOptions, FrameOptions, PictureOptions, SourceOptions};
use crate::cli::terminal;

/// Render frames and print each one's number and pixel hash
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpxm hash bt8.raw.bin --frames 0-599/10")]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    capture: PathBuf,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    frames: FrameOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

#[derive(serde::Serialize)]
struct Line {
    frame: u64,
    hash: String,
}

pub fn run(args: Args) -> Result<()> {
    let chosen = args.frames.chosen().unwrap_or_else(FrameSet::all);
    let capture = args.source.open(&args.capture, &chosen)?;
    let player = args.source.decode.player(&capture, args.picture.view.name())?;
    let mut frames = player.select(chosen);
    // On a terminal the lines are the progress, and whoever feeds a pipe may be waiting for them.
    let on_terminal = io::stdout().is_terminal();
    let mut out = BufWriter::with_capacity(
        if on_terminal || capture.is_pipe() { 0 } else { 4096 },
        io::stdout(),
    );
    let source: Box<dyn Iterator<Item = _> + Send> = if on_terminal {
        Box::new(&mut frames)
    } else {
        Box::new(terminal::with_progress(&mut frames))
    };
    let replayed = args.engine.engine()?.replay(
        source,
        &args.picture.settings(),
        |frame, image| (frame.number, image.hash()),
        |(number, hash)| {
            let line = if args.json {
                json::line(&Line { frame: number.0, hash: hash.to_string() }) + "\n"
            } else {
                format!("{number} {hash}\n")
            };
            Ok(out.write_all(line.as_bytes())?)
        },
    );
    out.flush()?;
    terminal::diagnostics(capture.path(), frames.player().diagnostics());
    replayed?;
    ensure!(frames.player().frame_count() > 0, no_frames(capture.path()));
    super::leave_to_exit(frames);
    Ok(())
}
