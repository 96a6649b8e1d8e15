//! `vpxm live`.

use std::io::{self, Write};

use anyhow::Result;
use vpxm_replay::Player;
use vpxm_tools::debug::Mode;
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::Profile;

use crate::cli::inspect::ShotOptions;
use crate::cli::options::{EngineOptions, PictureOptions};
use crate::cli::terminal;

/// Read a decoder's records from stdin, and answer each frame at once with a PPM picture on stdout
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpxm live --ss 1 < records.raw.bin > frames.ppm")]
pub struct Args {
    #[command(flatten)]
    shot: ShotOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(args: Args) -> Result<()> {
    let (engine, capture) = (args.engine.engine()?, Capture::open("-")?);
    let shot = args.shot.shot(Mode::Shaded, args.picture.settings());
    let (mut worker, mut out) = (engine.worker(), io::stdout());
    // Finding a profile would wait for more than the first frame. The start record brings its own.
    let mut player =
        Player::with_profile(&capture, Profile::rel410())?.view(args.picture.view.name);
    let drawn = player.try_for_each(|frame| {
        let frame = frame?;
        let ppm = engine.install(|| shot.render(&mut worker, &frame).map(|it| it.to_ppm()))?;
        out.write_all(&ppm)?;
        anyhow::Ok(out.flush()?)
    });
    terminal::diagnostics(capture.path(), player.diagnostics());
    drawn
}
