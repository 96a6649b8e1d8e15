//! What several commands need of their capture.

use std::path::Path;

use anyhow::Result;
use vpxm_replay::FrameSet;
use vpxm_tools::inspect::Moment;
use vpxm_wire::scene::FrameNumber;

use super::shot_options::ShotOptions;
use crate::cli::options::SourceOptions;
use crate::cli::terminal;

/// The scene that `render` draws with the same options.
pub fn find_moment(
    path: &Path,
    source: &SourceOptions,
    frame: Option<FrameSet>,
    view: Option<u32>,
    shot: &ShotOptions,
) -> Result<Moment> {
    let is_final = frame.is_none() && shot.eye.is_some();
    let wanted = if is_final { FrameSet::all() } else { frame.unwrap_or(FrameNumber(0).into()) };
    let input = source.input(path, &wanted, view)?;
    let mut player = input.player()?;
    let found = if is_final {
        player.final_frame().map(|frame| Moment::new(&player, frame))
    } else {
        let mut frames = player.select(wanted);
        let frame = frames.next().expect("a named frame is found or is an error");
        let unfinished = std::mem::take(&mut frames.unfinished);
        player = frames.into_player();
        frame.map(|frame| Moment { frame, unfinished })
    };
    terminal::diagnostics(input.capture.path(), player.diagnostics());
    let moment = found?;
    for node in shot.nodes().filter(|node| node.find(&moment.frame).next().is_none()) {
        terminal::warning(format_args!("there is no node {node} in frame {}", moment.frame.number));
    }
    Ok(moment)
}
