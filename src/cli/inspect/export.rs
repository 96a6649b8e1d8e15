//! `vpxm export`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::ShotOptions;
use super::input::{Moment, ensure_not_input};
use crate::cli::options::{DecodeOptions, parse_frame};
use crate::cli::terminal;
use crate::files;
use crate::inspect::{Mode, to_glb};
use crate::replay::{FrameSet, Settings};

/// Write one frame's scene as a glTF binary, with hierarchy, names, materials, textures and camera
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpxm export bt8.raw.bin --frame -1 -o arena.glb")]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    capture: PathBuf,
    /// The .glb file to write, or - for stdout
    #[arg(short, long, value_name = "FILE", default_value = "capture.glb")]
    output: PathBuf,
    /// The frame, counted from 0; -1 is the last [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_frame)]
    frame: Option<FrameSet>,
    #[command(flatten)]
    shot: ShotOptions,
    #[command(flatten)]
    decode: DecodeOptions,
}

pub fn run(args: Args) -> Result<()> {
    let to_stdout = args.output == Path::new("-");
    ensure!(
        !(to_stdout && io::stdout().is_terminal()),
        "a glTF binary is not for a terminal: name a file, or pipe it"
    );
    let is_text = args.output.extension().is_some_and(|found| found.eq_ignore_ascii_case("gltf"));
    ensure!(!is_text, "{}: the output is binary glTF, so name it .glb", args.output.display());
    ensure_not_input(&args.output, &args.capture, &args.decode)?;
    let moment = Moment::find(&args.capture, &args.decode, args.frame, &args.shot)?;
    let shot = args.shot.shot(Mode::Shaded);
    let frame = shot.aim(&moment.frame);
    let list = shot.draw_list(&frame, &Settings::default())?;
    if list.sources.is_empty() {
        terminal::warning(format_args!(
            "frame {} draws nothing; --frame -1 is the last",
            frame.number
        ));
    }
    let glb = to_glb(&frame, &list)?;
    if to_stdout {
        io::stdout().write_all(&glb)?;
        return Ok(io::stdout().flush()?);
    }
    files::write(&args.output, &glb)
}
