//! What one of the peer's processes does: it times its frames, compares them with ours, or streams them.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};
use vpxm::{Capture, Engine, FrameSet, Gamma, Image, Player, PngEffort, Settings};

use super::agreement;
use super::gl::{Context, Painter};
use super::jobs::{Job, Planner};

/// Jobs are planned ahead, off the clock, so that the driver can overlap one frame with the next.
const BATCH_FRAMES: usize = 128;
const BATCH_BYTES: usize = 64 << 20;

#[derive(clap::Args)]
#[group(id = "worker")]
pub struct Args {
    /// Act as a `vpxm check --renderer`: write the frames that this file lists to stdout, as PPMs
    #[arg(long, value_name = "FILE")]
    pub stream: Option<PathBuf>,
    #[arg(long, hide = true)]
    time: Option<FrameSet>,
    #[arg(long, hide = true)]
    compare: Option<FrameSet>,
    #[arg(long, hide = true)]
    multisample: bool,
}

impl Args {
    pub fn is_asked_for(&self) -> bool {
        self.time.is_some() || self.compare.is_some()
    }
}

pub fn run(args: &super::Args) -> Result<Value> {
    let context = Context::open(args.software)?;
    let mut painter = Painter::new(&context, args.ss, args.worker.multisample)?;
    let player = Player::new(&Capture::open(&args.captures[0])?)?;
    let mut answer = match (&args.worker.time, &args.worker.compare) {
        (_, Some(frames)) => compare(args, &mut painter, player, frames)?,
        (frames, _) => time(&mut painter, player, frames.clone().unwrap_or_else(FrameSet::all))?,
    };
    answer["renderer"] = context.description().into();
    Ok(answer)
}

pub fn stream(args: &super::Args, list: &Path) -> Result<()> {
    let frames =
        std::fs::read_to_string(list)?.replace('\n', ",").parse().map_err(anyhow::Error::msg)?;
    let (context, mut planner) = (Context::open(args.software)?, Planner::default());
    let mut painter = Painter::new(&context, args.ss, args.worker.multisample)?;
    for frame in Player::new(&Capture::open(&args.captures[0])?)?.select(frames) {
        let job = planner.plan(&frame?)?;
        painter.prepare(&job)?;
        painter.draw(&job);
        let linear = painter.read(&job)?;
        let rgb = linear.rgb().iter().map(|&byte| Gamma::Dac.encode(byte)).collect();
        let image =
            Image::from_rgb(linear.width(), linear.height(), rgb).expect("it has the same size");
        let mut out = std::io::stdout();
        out.write_all(&image.to_ppm())?;
        out.flush()?;
    }
    Ok(())
}

fn time(painter: &mut Painter<'_>, player: Player, frames: FrameSet) -> Result<Value> {
    let (mut frames, mut planner) = (player.select(frames).peekable(), Planner::default());
    let mut spent = Duration::ZERO;
    while frames.peek().is_some() {
        let (mut batch, mut bytes) = (Vec::<Job>::new(), 0);
        while batch.len() < BATCH_FRAMES
            && bytes < BATCH_BYTES
            && let Some(frame) = frames.next()
        {
            let job = planner.plan(&frame?)?;
            painter.prepare(&job)?;
            bytes += job.bytes();
            batch.push(job);
        }
        painter.finish()?;
        let start = Instant::now();
        batch.iter().for_each(|job| painter.draw(job));
        painter.finish()?;
        spent += start.elapsed();
    }
    Ok(json!({ "seconds": spent.as_secs_f64() }))
}

fn compare(
    args: &super::Args,
    painter: &mut Painter<'_>,
    player: Player,
    frames: &FrameSet,
) -> Result<Value> {
    let (engine, mut planner) = (Engine::new()?, Planner::default());
    let timed = Settings { samples: args.ss, ..Settings::default() };
    let (mut hashes, mut worst) = (Vec::new(), 0f64);
    for frame in player.select(frames.clone()) {
        let frame = frame?;
        let job = planner.plan(&frame)?;
        painter.prepare(&job)?;
        painter.draw(&job);
        let theirs = painter.read(&job)?;
        let ours = engine.render(&frame, &Settings { gamma: Gamma::Linear, ..timed })?;
        let tolerance = agreement::tolerance(job.is_flat(), args.ss);
        worst = worst.max(agreement::differing_share(&ours, &theirs, tolerance));
        hashes.push(engine.render(&frame, &timed)?.hash().to_string());
        if let Some(folder) = &args.pictures {
            let capture = args.captures[0].file_name().unwrap_or_default().display();
            let sheet = agreement::sheet(&ours, &theirs, tolerance);
            let path = folder.join(format!("{capture}-{:06}.png", frame.number().0));
            std::fs::create_dir_all(folder)?;
            std::fs::write(path, sheet.to_png(PngEffort::Fast))?;
        }
    }
    Ok(json!({ "differing": worst, "hashes": hashes }))
}
