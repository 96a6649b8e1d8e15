//! `vpxm hash`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;
use vpxm_image::Image;
use vpxm_replay::FrameSet;
use vpxm_tools::json;
use vpxm_wire::scene::Frame;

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
struct FrameHash {
    frame: u64,
    hash: String,
}

pub fn run(args: Args) -> Result<()> {
    let chosen = args.frames.chosen().unwrap_or_else(FrameSet::all);
    let input = args.source.input(&args.capture, &chosen, args.picture.view.name)?;
    let (engine, settings) = (args.engine.engine()?, args.picture.settings());
    // On a terminal the lines are the progress, and whoever feeds a pipe may be waiting for them.
    let on_terminal = io::stdout().is_terminal();
    let is_live = on_terminal || input.capture.is_pipe();
    let mut out = BufWriter::with_capacity(if is_live { 0 } else { 4096 }, io::stdout());
    let line = |frame: &Frame, image: &Image| {
        let (frame, hash) = (frame.number.0, image.hash().to_string());
        if args.json {
            json::line(&FrameHash { frame, hash }) + "\n"
        } else {
            format!("{frame} {hash}\n")
        }
    };
    super::play(&input, chosen, |frames| {
        let frames: Box<dyn Iterator<Item = _> + Send> =
            if on_terminal { Box::new(frames) } else { Box::new(terminal::with_progress(frames)) };
        let replayed =
            engine.replay(frames, &settings, line, |it| Ok(out.write_all(it.as_bytes())?));
        out.flush()?;
        replayed
    })
}
