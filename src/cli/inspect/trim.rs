//! `vpxm trim`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use vpxm_base::text::{counted, printable};
use vpxm_tools::json;
use vpxm_tools::trim::{History, Scope, Trim};
use vpxm_wire::capture::Capture;

use crate::cli::destination::{Format, Overwrite};
use crate::cli::options::{DecodeOptions, EngineOptions, FrameOptions, PictureOptions};
use crate::cli::terminal;

/// Write a small capture with the same pictures as the chosen frames, and verify them
#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("chosen").required(true).args(["frame", "frames"])),
    after_help = "Example:\n  vpxm trim bt8.raw.bin --frames 1200-1202 -o captures/bt8-duel.raw.bin"
)]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    capture: PathBuf,
    /// The capture to write, or - for stdout. A .gz or .zst is compressed
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    overwrite: Overwrite,
    #[command(flatten)]
    frames: FrameOptions,
    /// Leave out the records of actions that the profile does not list
    #[arg(long)]
    drop_unknown: bool,
    /// Keep only what the chosen frames draw with under this profile: smaller, but poor evidence
    #[arg(long)]
    drawn_only: bool,
    /// As --drawn-only, and also leave out geometry that is outside the view in every chosen frame
    #[arg(long)]
    in_view: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    decode: DecodeOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

#[derive(serde::Serialize)]
struct TrimSummary<'a> {
    bytes: u64,
    frames: &'a [vpxm_wire::scene::FrameNumber],
    unknown_records: u64,
}

pub fn run(args: Args) -> Result<()> {
    let inputs = args.decode.inputs([&*args.capture]);
    let output = args.overwrite.destination(&args.output, Format::Capture, &inputs)?;
    ensure!(
        !(output.is_stdout() && args.json),
        "the capture and the JSON cannot both go to stdout"
    );
    let input =
        args.decode.input(Capture::open(&args.capture)?.rereadable()?, args.picture.view.name)?;
    let trim = Trim {
        input: &input,
        source_name: &input.capture.path().file_name().unwrap_or_default().to_string_lossy(),
        frames: args.frames.chosen().context("name some frames")?,
        settings: args.picture.settings(),
        keep_unknown: !args.drop_unknown,
        scope: match (args.in_view, args.drawn_only) {
            (true, _) => Scope::InView,
            (false, true) => Scope::Drawn,
            (false, false) => Scope::Evidence,
        },
    };
    let bar = terminal::progress(None).with_message("rendering and verifying");
    let mut trimmed = trim.run(&args.engine.engine()?, || bar.inc(1))?;
    drop(bar);
    terminal::diagnostics(input.capture.path(), &trimmed.diagnostics);
    let kept = match trimmed.history {
        History::Cameras | History::None => None,
        History::Graph => Some("every change to the graph"),
        History::All => Some("every change to the graph and every upload"),
    };
    if let Some(kept) = kept {
        terminal::note(format_args!(
            "these frames depend on overwritten records, so {kept} was kept"
        ));
    }
    if let Some(error) = &trimmed.undrawable {
        terminal::warning(format_args!(
            "{error:#}; the trimmed capture cannot be drawn there either"
        ));
    }
    let bytes = output.write_capture(|out| Ok(io::copy(&mut trimmed.file, out)?))?;
    if output.is_stdout() {
        return Ok(());
    }
    let (frames, unknown_records) = (&trimmed.frames, trimmed.unknown_records);
    let line = if args.json {
        json::line(&TrimSummary { bytes, frames, unknown_records })
    } else {
        let unknown = match unknown_records {
            0 => String::new(),
            count => format!("; kept {} of unknown actions", counted(count, "record")),
        };
        let (path, frames) = (printable(args.output.display()), counted(frames.len(), "frame"));
        format!("{path}: {frames} in {bytes} bytes, with the same pixels as the source{unknown}")
    };
    Ok(writeln!(io::stdout(), "{line}")?)
}
