//! The two sides of `vpxm diff`, and what on one side is compared with what on the other.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use vpxm_base::files::first_bytes;
use vpxm_image::{Picture, frame_in_name, has_picture_extension};
use vpxm_replay::{FrameSet, Player, Selection};
use vpxm_wire::scene::Frame;

use super::folders::{Folder, ensure_named_frames, series_of};
use super::nearest;
use super::pairs::{Series, one_frame};
use super::series::Comparison;
use crate::blame::RecordDiff;
use crate::judge::Source;
use crate::verdict::Verdict;

pub enum Side {
    Picture(PathBuf),
    Folder(Folder),
    Capture(PathBuf, Box<Selection>),
}

impl Side {
    /// The numbers in a folder's file names count from `first_number`. `play` opens a capture.
    pub fn open(
        path: &Path,
        first_number: u64,
        play: &dyn Fn(&Path) -> Result<Selection>,
    ) -> Result<Self> {
        Ok(if is_picture(path) {
            Self::Picture(path.into())
        } else if path != "-" && path.is_dir() {
            Self::Folder(Folder::list(path, first_number)?)
        } else {
            Self::Capture(path.into(), Box::new(play(path)?))
        })
    }

    /// The frame that a picture stands for, if just one of the sides is one.
    pub fn lone_frame(paths: [&Path; 2]) -> Option<FrameSet> {
        let path = paths.into_iter().filter(|path| is_picture(path)).exactly_one().ok()?;
        Some(FrameSet::of([frame_in_name(path).unwrap_or(0)]))
    }

    /// Every file that this side reads.
    pub fn files(&self) -> Vec<&Path> {
        match self {
            Self::Picture(path) | Self::Capture(path, _) => vec![path],
            Self::Folder(folder) => folder.files().collect(),
        }
    }

    fn folder(&self) -> Option<&Folder> {
        let Self::Folder(folder) = self else { return None };
        Some(folder)
    }

    pub fn player(&self) -> Option<&Player> {
        let Self::Capture(_, selection) = self else { return None };
        Some(selection.player())
    }
}

/// A corrupt `.png` file is still meant as a picture, and its error should say so.
fn is_picture(path: &Path) -> bool {
    if path == "-" || path.is_dir() {
        return false;
    }
    let start = first_bytes(path, 4);
    start == b"\x89PNG" || (has_picture_extension(path) && start != b"VPXM")
}

impl Comparison<'_> {
    /// Hands `deliver` a verdict for each series of frames, and for each file that is in no series.
    pub fn run(
        &self,
        name: &str,
        sides: &mut [Side; 2],
        deliver: &mut dyn FnMut(Verdict) -> Result<()>,
    ) -> Result<()> {
        let is_picture = sides.each_ref().map(|side| matches!(side, Side::Picture(_)));
        ensure!(
            !self.nearest || is_picture == [false, true],
            "--nearest needs a capture or a folder, and then one picture"
        );
        let mut verdict = match sides {
            [Side::Picture(a), Side::Picture(b)] => self.files(name, [a, b]),
            [Side::Folder(a), Side::Folder(b)] => return self.folders(name, [a, b], deliver),
            [Side::Picture(path), other] => self.with_picture(name, 0, path, other)?,
            [other, Side::Picture(path)] => self.with_picture(name, 1, path, other)?,
            _ => self.with_capture(name, sides)?,
        };
        let folders = sides.each_ref().map(Side::folder);
        self.name_files(&mut verdict, folders.map(|it| it?.series().ok()));
        verdict.notes.extend(folders.into_iter().filter_map(|it| it?.outside_series()));
        deliver(verdict)
    }

    fn with_capture(&self, name: &str, sides: &mut [Side; 2]) -> Result<Verdict> {
        let records = RecordDiff::default();
        let series = match sides {
            // A decoder's records are not those of the captures.
            [Side::Capture(_, a), Side::Capture(_, b)] if self.decoder.is_none() => {
                [self.scenes(records.watch(0, a)), self.scenes(records.watch(1, b))]
            }
            [a, b] => [self.series_in(a)?, self.series_in(b)?],
        };
        let mut verdict = self.series(name, series);
        verdict
            .notes
            .extend(sides[1].player().into_iter().flat_map(|it| records.notes(it.profile())));
        Ok(verdict)
    }

    /// Compares the picture at `path`, which is side 0 or 1, with one frame of `other`.
    fn with_picture(
        &self,
        name: &str,
        side: usize,
        path: &Path,
        other: &mut Side,
    ) -> Result<Verdict> {
        let (mut series, shown) = (self.series_in(other)?, path.display());
        let (frame, source, note) = if self.nearest {
            nearest::find(series, &Picture::read_as(path, self.judge.alpha)?, self)?
        } else {
            let Some((frame, source)) = series.next().transpose()? else {
                bail!("the other side has no frame for {shown}; name one with --frame");
            };
            ensure!({ series }.next().is_none(), "{shown} is one frame; name it with --frame");
            if let Some(folder) = other.folder() {
                ensure_named_frames(folder.series()?.numbered.keys(), &self.frames)?;
            }
            let hint = "--frame picks another, and --nearest finds the most alike";
            (frame, source, format!("the picture was taken as frame {frame}; {hint}"))
        };
        let mut series = [Source::file(path), source].map(|source| one_frame(frame, source));
        series.rotate_left(side);
        let mut verdict = self.series(name, series);
        verdict.notes.insert(0, note);
        Ok(verdict)
    }

    fn series_in<'a>(&'a self, side: &'a mut Side) -> Result<Series<'a>> {
        Ok(match side {
            Side::Picture(path) => one_frame(0, Source::file(&*path)),
            Side::Folder(folder) => series_of(folder.series()?, &self.frames),
            Side::Capture(_, selection) => self.scenes(selection),
        })
    }

    fn scenes<'a>(&'a self, frames: impl Iterator<Item = Result<Frame>> + Send + 'a) -> Series<'a> {
        let source = |frame| Source { scene: Some((frame, self.settings)), ..Source::default() };
        Box::new(frames.map_ok(move |frame| (frame.number.0, source(frame))))
    }
}
