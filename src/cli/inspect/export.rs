//! `vpxm export`.

use std::path::PathBuf;

use anyhow::Result;
use vpxm_replay::{FrameSet, Settings};
use vpxm_tools::debug::Mode;
use vpxm_tools::export::to_glb;

use super::ShotOptions;
use super::input::find_moment;
use crate::cli::destination::{Format, Overwrite};
use crate::cli::options::{SourceOptions, ViewOption, parse_frame};
use crate::cli::terminal;

/// Write one frame's scene as a glTF binary, with hierarchy, names, materials, textures and camera
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpxm export bt8.raw.bin --frame -1 -o arena.glb")]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    capture: PathBuf,
    /// The .glb file to write, or - for stdout
    #[arg(short, long, value_name = "FILE", default_value = "capture.glb")]
    output: PathBuf,
    #[command(flatten)]
    overwrite: Overwrite,
    /// The frame, counted from 0; -1 is the last [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_frame)]
    frame: Option<FrameSet>,
    #[command(flatten)]
    shot: ShotOptions,
    #[command(flatten)]
    view: ViewOption,
    #[command(flatten)]
    source: SourceOptions,
}

pub fn run(args: Args) -> Result<()> {
    let inputs = args.source.decode.inputs([&*args.capture]);
    let output = args.overwrite.destination(&args.output, Format::Glb, &inputs)?;
    let moment = find_moment(&args.capture, &args.source, args.frame, args.view.name, &args.shot)?;
    let shot = args.shot.shot(Mode::Shaded, Settings::default());
    let frame = shot.aim(&moment.frame)?;
    let list = shot.draw_list(&frame)?;
    if list.sources.is_empty() {
        terminal::warning(format_args!(
            "frame {} draws nothing; --frame -1 is the last",
            frame.number
        ));
    }
    output.write(&to_glb(&frame, &list)?)
}
