//! What several commands need of their capture.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use vpxm_base::text::no_frames;
use vpxm_replay::FrameSet;
use vpxm_tools::inspect::Moment;
use vpxm_wire::capture::Capture;
use vpxm_wire::scene::FrameNumber;

use super::shot_options::ShotOptions;
use crate::cli::options::DecodeOptions;
use crate::cli::terminal;

/// Opens a capture so that it can be read more than once. A pipe is copied to a temporary file.
pub fn open_rereadable(path: &Path) -> Result<Capture> {
    let (name, pipe): (_, io::Result<Box<dyn Read>>) = match path.metadata() {
        _ if path == Path::new("-") => (Path::new("stdin"), Ok(Box::new(io::stdin()))),
        Ok(kind) if !kind.is_file() && !kind.is_dir() => {
            (path, File::open(path).map(|pipe| Box::new(pipe) as _))
        }
        _ => return Capture::open(path),
    };
    let copy = pipe.and_then(|mut pipe| {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut pipe, &mut copy).map(|_| copy)
    });
    let place = || format!("cannot copy {} to a temporary file", name.display());
    Capture::from_file(name, copy.with_context(place)?)
}

/// The scene that `render` draws with the same options.
pub fn find_moment(
    path: &Path,
    decode: &DecodeOptions,
    frame: Option<FrameSet>,
    view: Option<u32>,
    shot: &ShotOptions,
) -> Result<Moment> {
    let capture = Capture::open(path)?;
    let is_final = frame.is_none() && shot.eye.is_some();
    let frame = frame.unwrap_or_else(|| FrameNumber(0).into());
    // Stopping at each commit finds the last one with the decoder as it stood then.
    let wanted = if is_final || frame.has_last() { FrameSet::all() } else { frame };
    let mut frames = decode.player(&capture, view)?.select(wanted);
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
