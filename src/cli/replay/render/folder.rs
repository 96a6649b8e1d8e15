//! A folder of numbered PNG files. `diff` and ffmpeg read all of them as one series, so no frame of
//! an earlier run may pass for one of this run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use vpxm_base::files;
use vpxm_image::{frame_file, frame_files};
use vpxm_replay::FrameSet;
use vpxm_wire::scene::FrameNumber;

use crate::cli::destination::{Format, Overwrite};
use crate::cli::terminal;

pub struct FrameFolder<'a> {
    pub path: &'a Path,
    pub overwrite: Overwrite,
    pub inputs: &'a [&'a Path],
}

impl FrameFolder<'_> {
    pub fn write(&self, number: FrameNumber, png: &[u8]) -> Result<()> {
        let path = self.path.join(frame_file(number.0));
        self.overwrite.ensure_allowed(&path, Format::Png, self.inputs)?;
        files::write(&path, png)
    }

    /// Removes the earlier files of the `chosen` frames, so that however the run ends, each is new
    /// or absent. Returns every frame that the folder held.
    pub fn clear(&self, chosen: &FrameSet) -> Result<FrameSet> {
        let held = frame_files(self.path)?;
        self.remove(&held, |frame| chosen.has(frame))?;
        Ok(FrameSet::of(held.into_keys()))
    }

    /// After a whole run that wrote `written`: removes the frames past the capture's end, and says
    /// what became of those that the folder `held`.
    pub fn finish(&self, chosen: &FrameSet, held: &FrameSet, written: &FrameSet) -> Result<()> {
        let last = written.highest_named().unwrap_or(0);
        // A frame that was chosen and not written is past the end.
        let end = chosen.next_from(FrameNumber(last + 1)).map_or(u64::MAX, |number| number.0);
        self.remove(&frame_files(self.path)?, |frame| frame >= end)?;
        let earlier = || held.numbers().filter(|&frame| !written.has(frame));
        let removed = FrameSet::of(earlier().filter(|&frame| frame >= end));
        let kept = FrameSet::of(earlier().filter(|&frame| frame < end));
        let folder = self.path.display();
        if !removed.is_empty() {
            let frames = removed.brief();
            terminal::note(format_args!("{folder}: removed {frames} of an earlier, longer run"));
        }
        if !kept.is_empty() {
            terminal::note(format_args!("{folder} also holds {} of an earlier run", kept.brief()));
        }
        Ok(())
    }

    /// Removes none unless it may remove all.
    fn remove(&self, held: &BTreeMap<u64, PathBuf>, is_stale: impl Fn(u64) -> bool) -> Result<()> {
        let stale = || held.iter().filter(|(frame, _)| is_stale(**frame)).map(|(_, path)| path);
        stale().try_for_each(|it| self.overwrite.ensure_allowed(it, Format::Png, self.inputs))?;
        // A pipe or a device of that name is written to, not replaced.
        stale().filter(|path| path.is_file()).try_for_each(|path| files::remove(path))
    }
}
