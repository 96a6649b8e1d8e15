//! `vpxm view`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use vpxm_image::Tolerance;
use vpxm_pages::view::{Against, FrameSource, Terminal, Viewer};
use vpxm_tools::json;

use super::options::{EngineOptions, PictureOptions, SourceOptions};
use super::review::ToleranceOptions;
use super::terminal;

/// Scrub, play, fly through and pick at a capture in a browser
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vpxm view bt8.raw.bin\n  vpxm view --follow fifo.raw.bin --port 8410\n  vpxm view bt8.raw.bin --against gl-frames --gamma linear"
)]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    capture: PathBuf,
    /// Keep up with a file that is still being written, and start over if it is truncated
    #[arg(long)]
    follow: bool,
    /// Flip, swipe and diff against this folder of numbered frames from your own renderer
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// If that folder's files start at N or later, take the file numbered N as frame 0
    #[arg(long, value_name = "N", default_value_t = 0, requires = "against")]
    first_number: u64,
    /// The port on 127.0.0.1, or 0 for any free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Print the page's address as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tolerance: ToleranceOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(args: Args) -> Result<()> {
    let tolerance = args.tolerance.over(Tolerance::default());
    ensure!(args.against.is_some() || tolerance.is_exact(), "a tolerance needs --against");
    let against = args.against.map(|it| Against::open(it, args.first_number, tolerance));
    let source = FrameSource {
        capture: args.capture,
        follow: args.follow,
        decoder: args.source.program.decoder(),
        profile: args.source.decode.profile,
        keep_going: args.source.decode.keep_going,
        view: args.picture.view.name,
    };
    let messages = Terminal { note: |it| terminal::note(it), warning: |it| terminal::warning(it) };
    let (settings, engine) = (args.picture.settings(), args.engine.engine()?);
    let viewer =
        Viewer::start(source, settings, against.transpose()?, args.port, engine, messages)?;
    let url = viewer.url.clone();
    let line = if args.json { json::line(&BTreeMap::from([("url", url)])) } else { url };
    writeln!(io::stdout(), "{line}")?;
    terminal::note("open that address in a browser; Ctrl-C stops the viewer");
    viewer.serve()
}
