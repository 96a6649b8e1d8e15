//! `vpxm render`.

mod args;
mod folder;
mod job;

use anyhow::Result;
use vpxm_replay::{FrameSet, Player};
use vpxm_wire::scene::{Frame, FrameNumber};

pub use self::args::Args;
use self::args::State;
use self::job::RenderJob;
use crate::cli::terminal;

pub fn run(args: Args) -> Result<()> {
    let job = RenderJob::new(&args)?;
    let written = write(&job, &args);
    for node in job.absent_nodes().filter(|_| written.is_ok()) {
        terminal::warning(format_args!("no frame that was drawn has a node {node}"));
    }
    written
}

fn write(job: &RenderJob<'_>, args: &Args) -> Result<()> {
    let chosen = args.frames.chosen().or_else(|| args.sheet.map(|_| FrameSet::all()));
    let is_survey = args.shot.eye.is_some() && chosen.is_none();
    let is_final = args.state.map_or(is_survey, |state| state == State::Final);
    // With no frame chosen, an empty first frame leads to a search for one that draws.
    let needed = chosen.clone().filter(|_| !is_final).unwrap_or_else(FrameSet::all);
    let input = args.source.input(&args.capture, &needed, args.picture.view.name)?;
    if is_final {
        let (frames, player) = with_final_scene(input.player()?, chosen);
        terminal::diagnostics(input.capture.path(), player.diagnostics());
        return job.write(Box::new(frames?));
    }
    let Some(chosen) = chosen else {
        return job.write_first(&input.capture, input.player()?.select(FrameNumber(0).into()));
    };
    super::play(&input, chosen, |frames| job.write(Box::new(terminal::with_progress(frames))))
}

/// The scene at the capture's end, seen through each chosen frame's camera. With none chosen it is the
/// first frame's, if there is one.
fn with_final_scene(
    player: Player,
    chosen: Option<FrameSet>,
) -> (Result<impl Iterator<Item = Result<Frame>> + Send>, Player) {
    let mut frames = player.select(chosen.clone().unwrap_or_else(FrameSet::all));
    let shots = frames.by_ref().take(if chosen.is_some() { usize::MAX } else { 1 });
    let shots: Result<Vec<_>> = shots
        .map(|frame| frame.and_then(|frame| Ok((frame.number, frame.aimed()?.camera))))
        .collect();
    let mut player = frames.into_player();
    let staged = shots.and_then(|mut shots| {
        let last = player.final_frame()?.aimed()?.into_owned();
        if shots.is_empty() {
            shots.push((last.number, last.camera));
        }
        Ok(shots
            .into_iter()
            .map(move |(number, camera)| Ok(Frame { number, camera, ..last.clone() })))
    });
    (staged, player)
}
