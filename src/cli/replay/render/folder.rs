//! A folder of numbered PNG files. `diff` and ffmpeg read all of them as one series, so no frame of
//! an earlier run may pass for one of this run. Only files that bear the mark of such a run are removed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use vpxm_base::files;
use vpxm_image::{Image, frame_file, frame_files, is_marked, marked_png};
use vpxm_replay::FrameSet;
use vpxm_verify::is_golden_file;
use vpxm_wire::scene::FrameNumber;

use crate::cli::destination::{Format, Overwrite};
use crate::cli::terminal;

pub struct FrameFolder<'a> {
    pub path: &'a Path,
    pub overwrite: Overwrite,
    pub inputs: &'a [&'a Path],
}

impl FrameFolder<'_> {
    pub fn write(&self, number: FrameNumber, image: &Image) -> Result<()> {
        let path = self.path.join(frame_file(number.0));
        self.ensure_allowed(&path)?;
        files::write(&path, &marked_png(image, number.0))
    }

    /// Removes an earlier run's files of the `chosen` frames, so that however this run ends, each is new
    /// or absent. Returns the frames that it removed.
    pub fn clear(&self, chosen: &FrameSet) -> Result<FrameSet> {
        self.remove(|frame| chosen.has(frame))
    }

    /// After a whole run that wrote `written`: removes an earlier run's frames past the capture's end, and says
    /// what else the folder has lost or still holds.
    pub fn finish(&self, chosen: &FrameSet, cleared: &FrameSet, written: &FrameSet) -> Result<()> {
        let last = written.highest_named().unwrap_or(0);
        // A frame that was chosen and not written is past the end.
        let end = chosen.next_from(FrameNumber(last + 1)).map_or(u64::MAX, |number| number.0);
        let past_end = self.remove(|frame| frame >= end)?;
        let is_old = |frame: &u64| !written.has(*frame);
        let removed = FrameSet::of(cleared.numbers().filter(is_old).chain(past_end.numbers()));
        let kept = FrameSet::of(frame_files(self.path)?.into_keys().filter(is_old));
        let folder = self.path.display();
        if !removed.is_empty() {
            let frames = removed.brief();
            terminal::note(format_args!("{folder}: removed {frames} of an earlier, longer run"));
        }
        if !kept.is_empty() {
            let frames = kept.brief();
            terminal::note(format_args!(
                "{folder} also holds {frames}, which this run did not write"
            ));
        }
        Ok(())
    }

    /// Removes none unless it may remove all, and none from among goldens.
    fn remove(&self, is_stale: impl Fn(u64) -> bool) -> Result<FrameSet> {
        let mut stale: BTreeMap<u64, PathBuf> = frame_files(self.path)?;
        stale.retain(|&frame, _| is_stale(frame));
        stale
            .values()
            .filter(|it| is_golden_file(it))
            .try_for_each(|it| self.ensure_allowed(it))?;
        stale.retain(|&frame, path| is_marked(path, frame));
        stale.values().try_for_each(|path| self.ensure_allowed(path))?;
        stale.values().try_for_each(|path| files::remove(path))?;
        Ok(FrameSet::of(stale.into_keys()))
    }

    fn ensure_allowed(&self, path: &Path) -> Result<()> {
        self.overwrite.ensure_allowed(path, Format::Png, self.inputs)
    }
}
