//! What several commands need of their capture.

use std::path::Path;

use anyhow::Result;
use vpxm_base::text::no_frames;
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
    let frame = frame.unwrap_or_else(|| FrameNumber(0).into());
    // Stopping at each commit finds the last one with the decoder as it stood then.
    let wanted = if is_final || frame.has_last() { FrameSet::all() } else { frame };
    let capture = source.open(path, &wanted)?;
    let mut frames = source.decode.player(&capture, view)?.select(wanted);
    let mut found = Ok(None);
    while let Some(frame) = frames.next() {
        found = frame.map(|frame| Some(Moment::new(frames.player(), frame)));
    }
    let player = frames.player();
    terminal::diagnostics(capture.path(), player.diagnostics());
    let moment = match found? {
        _ if is_final => Moment::new(player, player.frame(player.reader().position())),
        found => found.ok_or_else(|| no_frames(capture.path()))?,
    };
    for node in shot.nodes().filter(|node| node.find(&moment.frame).next().is_none()) {
        terminal::warning(format_args!("there is no node {node} in frame {}", moment.frame.number));
    }
    Ok(moment)
}
