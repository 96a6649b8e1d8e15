//! The two sides of `vpxm diff`, and what on one side is compared with what on the other.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use vpxm_base::files::first_bytes;
use vpxm_image::{Picture, frame_in_name, has_picture_extension};
use vpxm_replay::{FrameSet, Player, Selection};
use vpxm_wire::protocol::Diagnostics;
use vpxm_wire::scene::Frame;

use super::folders::{Folder, ensure_named_frames, series_of};
use super::nearest;
use super::pairs::{Series, one_frame};
use super::series::Comparison;
use crate::blame::RecordDiff;
use crate::judge::Source;
use crate::verdict::Verdict;

pub struct Side {
    path: PathBuf,
    content: Content,
}

enum Content {
    Picture,
    Folder(Folder),
    Capture(Box<Selection>),
}

impl Side {
    /// The numbers in a folder's file names count from `first_number`. `play` opens a capture.
    pub fn open(
        path: &Path,
        first_number: u64,
        play: &dyn Fn(&Path) -> Result<Player>,
    ) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let content = if !is_stdin && path.is_dir() {
            Content::Folder(Folder::list(path, first_number)?)
        } else if !is_stdin && is_picture(path) {
            Content::Picture
        } else {
            Content::Capture(Box::new(play(path)?.select(FrameSet::all())))
        };
        Ok(Self { path: path.into(), content })
    }

    /// Every file that this side reads.
    pub fn files(&self) -> Vec<&Path> {
        self.folder().map_or(vec![&self.path], |folder| folder.files().collect())
    }

    fn folder(&self) -> Option<&Folder> {
        let Content::Folder(folder) = &self.content else { return None };
        Some(folder)
    }

    fn narrowed(mut self, frames: &FrameSet) -> Self {
        if let Content::Capture(selection) = self.content {
            self.content =
                Content::Capture(Box::new(selection.into_player().select(frames.clone())));
        }
        self
    }

    fn player(&self) -> Option<&Player> {
        let Content::Capture(selection) = &self.content else { return None };
        Some(selection.player())
    }
}

/// A corrupt `.png` file is still meant as a picture, and its error should say so.
fn is_picture(path: &Path) -> bool {
    let start = first_bytes(path, 4);
    start == b"\x89PNG" || (has_picture_extension(path) && start != b"VPXM")
}

impl Comparison<'_> {
    /// Hands `deliver` a verdict for each series of frames, and for each file that is in no series.
    /// Returns what the replay of each side passed over.
    pub fn run(
        &self,
        sides: [Side; 2],
        deliver: &mut dyn FnMut(Verdict) -> Result<()>,
    ) -> Result<[Diagnostics; 2]> {
        let name = format!("{} vs {}", sides[0].path.display(), sides[1].path.display());
        let is_picture = sides.each_ref().map(|side| matches!(side.content, Content::Picture));
        ensure!(
            !self.nearest || is_picture == [false, true],
            "--nearest needs a capture or a folder, and then one picture"
        );
        match sides {
            [a, b] if is_picture == [true; 2] => deliver(self.files(&name, [&a.path, &b.path]))?,
            [
                Side { content: Content::Folder(a), .. },
                Side { content: Content::Folder(b), .. },
            ] => {
                self.folders(&name, [a, b], deliver)?;
            }
            sides => {
                let lone = is_picture
                    .iter()
                    .position(|&it| it)
                    .map(|side| (side, sides[side].path.clone()));
                let named = lone
                    .as_ref()
                    .filter(|_| !self.nearest)
                    .map(|(_, path)| FrameSet::of([frame_in_name(path).unwrap_or(0)]));
                let frames = self.frames.clone().or(named).unwrap_or_else(FrameSet::all);
                let mut sides = sides.map(|side| side.narrowed(&frames));
                let mut verdict = match lone {
                    Some((side, path)) => {
                        self.with_picture(&name, side, &path, &mut sides[1 - side], &frames)?
                    }
                    None => self.with_capture(&name, &mut sides, &frames)?,
                };
                let folders = sides.each_ref().map(Side::folder);
                self.name_files(&mut verdict, folders.map(|it| it?.series().ok()));
                verdict.notes.extend(folders.into_iter().filter_map(|it| it?.outside_series()));
                deliver(verdict)?;
                return Ok(sides.map(|side| {
                    side.player().map(|it| it.diagnostics().clone()).unwrap_or_default()
                }));
            }
        }
        Ok(Default::default())
    }

    fn with_capture(
        &self,
        name: &str,
        sides: &mut [Side; 2],
        frames: &FrameSet,
    ) -> Result<Verdict> {
        // A decoder's records are not those of the captures.
        let has_records = self.decoder.is_none() && sides.iter().all(|it| it.player().is_some());
        let records = has_records.then(RecordDiff::default);
        let [a, b] = &mut *sides;
        let watched = |side| records.as_ref().map(|records| (records, side));
        let series =
            [self.series_in(a, frames, watched(0))?, self.series_in(b, frames, watched(1))?];
        let mut verdict = self.series(name, series);
        if let Some((records, actual)) = records.zip(sides[1].player()) {
            verdict.notes.extend(records.notes(actual.profile()));
        }
        Ok(verdict)
    }

    /// Compares the picture at `path`, which is side 0 or 1, with one frame of `other`.
    fn with_picture(
        &self,
        name: &str,
        side: usize,
        path: &Path,
        other: &mut Side,
        frames: &FrameSet,
    ) -> Result<Verdict> {
        let (mut series, shown) = (self.series_in(other, frames, None)?, path.display());
        let (frame, source, note) = if self.nearest {
            nearest::find(series, &Picture::read_as(path, self.judge.alpha)?, self)?
        } else {
            let Some((frame, source)) = series.next().transpose()? else {
                bail!("the other side has no frame for {shown}; name one with --frame");
            };
            ensure!({ series }.next().is_none(), "{shown} is one frame; name it with --frame");
            if let Some(folder) = other.folder() {
                ensure_named_frames(folder.series()?.numbered.keys(), frames)?;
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

    /// The frames of a capture, or of a folder's one series. `records` is told of a capture's, as side 0 or 1.
    fn series_in<'a>(
        &'a self,
        side: &'a mut Side,
        frames: &FrameSet,
        records: Option<(&'a RecordDiff, usize)>,
    ) -> Result<Series<'a>> {
        let scene = |frame: Result<Frame>| {
            frame.map(|it| {
                (it.number.0, Source { scene: Some((it, self.settings)), ..Source::default() })
            })
        };
        Ok(match (&mut side.content, records) {
            (Content::Capture(selection), Some((records, side))) => {
                Box::new(records.watch(side, selection).map(scene))
            }
            (Content::Capture(selection), None) => Box::new(selection.map(scene)),
            (Content::Folder(folder), _) => series_of(folder.series()?, frames),
            (Content::Picture, _) => unreachable!("a lone picture is no series"),
        })
    }
}
