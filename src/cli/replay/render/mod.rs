//! `vpxm render`.

mod folder;
mod job;

use std::path::PathBuf;

use anyhow::Result;

use self::job::Job;
use crate::capture::Capture;
use crate::cli::destination::Overwrite;
use crate::cli::inspect::ShotOptions;
use crate::cli::options::{DecodeOptions, EngineOptions, FrameOptions, PictureOptions};
use crate::cli::terminal;
use crate::debug::Mode;
use crate::replay::{FrameSet, Player, Settings};
use crate::scene::{Frame, FrameNumber};

/// Render frames to PNG, animated PNG, Y4M or a contact sheet
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpxm render bt8.raw.bin                               frame 0 to capture.png
  vpxm render bt8.raw.bin --frames all -o frames        frames/000000.png and so on
  vpxm render bt8.raw.bin --sheet -o sheet.png          the whole capture at a glance
  vpxm render bt8.raw.bin --frame 9 --mode wireframe --isolate 3012
  vpxm render bt8.raw.bin --eye 0,900,1500 --target 0,0,0
  vpxm render bt8.raw.bin --frames all -o - | ffmpeg -i - match.mp4")]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    capture: PathBuf,
    /// A PNG file; with --frames a folder, an .apng or .y4m file, or - for Y4M on stdout [default: capture.png, or frames]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    /// Which scene to draw with each frame's camera [default: commit; final for --eye with no frame named]
    #[arg(long)]
    state: Option<State>,
    /// What to show
    #[arg(long, default_value = "shaded")]
    mode: Mode,
    /// Write one PNG of this many thumbnails, spread over the capture or over --frames [default: 20]
    #[arg(long, value_name = "COUNT", num_args = 0..=1, default_missing_value = "20", value_parser = clap::value_parser!(u16).range(1..=400))]
    sheet: Option<u16>,
    #[command(flatten)]
    frames: FrameOptions,
    #[command(flatten)]
    shot: ShotOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    decode: DecodeOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum State {
    /// As it stood at that frame's draw_scene
    Commit,
    /// As it stands at the end of the capture
    Final,
}

pub fn run(args: Args) -> Result<()> {
    let capture = Capture::open(&args.capture)?;
    let job = Job::new(&args)?;
    let written = write(&job, &args, &capture);
    for node in job.absent_nodes().filter(|_| written.is_ok()) {
        terminal::warning(format_args!("no frame that was drawn has a node {node}"));
    }
    written
}

fn write(job: &Job<'_>, args: &Args, capture: &Capture) -> Result<()> {
    let player = args.decode.player(capture)?;
    let chosen = args.frames.chosen().or_else(|| args.sheet.map(|_| FrameSet::all()));
    let is_survey = args.shot.eye.is_some() && chosen.is_none();
    if args.state.map_or(is_survey, |state| state == State::Final) {
        let (frames, player) = with_final_scene(player, chosen, args.picture.settings());
        terminal::diagnostics(capture.path(), player.diagnostics());
        return job.write(Box::new(frames?));
    }
    let mut frames = player.select(chosen.clone().unwrap_or_else(|| FrameNumber(0).into()));
    let written = match chosen {
        Some(_) => job.write(Box::new(terminal::with_progress(&mut frames))),
        None => return job.write_first(capture, frames),
    };
    terminal::diagnostics(capture.path(), frames.player().diagnostics());
    super::leave_to_exit(frames);
    written
}

/// The scene at the capture's end, seen through each chosen frame's camera. With none chosen it is the
/// first frame's, if there is one.
fn with_final_scene(
    player: Player,
    chosen: Option<FrameSet>,
    settings: Settings,
) -> (Result<impl Iterator<Item = Result<Frame>> + Send>, Player) {
    let mut frames = player.select(chosen.clone().unwrap_or_else(FrameSet::all));
    let shots = frames.by_ref().take(if chosen.is_some() { usize::MAX } else { 1 });
    let shots: Result<Vec<_>> = shots
        .map(|frame| frame.and_then(|frame| Ok((frame.number, settings.aim(&frame)?.camera))))
        .collect();
    let mut player = frames.into_player();
    let staged = shots.and_then(|mut shots| {
        while player.advance()?.is_some() {}
        let last = settings.aim(&player.frame(player.reader().position()))?.into_owned();
        if shots.is_empty() {
            shots.push((last.number, last.camera));
        }
        Ok(shots
            .into_iter()
            .map(move |(number, camera)| Ok(Frame { number, camera, ..last.clone() })))
    });
    (staged, player)
}
