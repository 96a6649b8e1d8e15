//! The two sides of `vpxm diff`, and what on one side is compared with what on the other.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use vpxm_base::files::first_bytes;
use vpxm_base::text::counted;
use vpxm_image::{ImageFolder, Picture, frame_in_name, has_picture_extension};
use vpxm_replay::{FrameSet, Player, Selection};
use vpxm_wire::protocol::Diagnostics;
use vpxm_wire::scene::Frame;

use super::folders::{Folders, ensure_named_frames, series_of, with_counting_hint};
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
    Folders(Folders),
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
            let mut folders = ImageFolder::below(path)?;
            ensure!(
                !folders.is_empty(),
                "there are no pictures (PNG, BMP, JPEG, PPM or TGA) in {}",
                path.display()
            );
            folders.values_mut().for_each(|listing| listing.count_from(first_number));
            Content::Folders(folders)
        } else if !is_stdin && is_picture(path) {
            Content::Picture
        } else {
            Content::Capture(Box::new(play(path)?.select(FrameSet::all())))
        };
        Ok(Self { path: path.into(), content })
    }

    /// Every file that this side reads.
    pub fn files(&self) -> Vec<&Path> {
        let Content::Folders(folders) = &self.content else { return vec![&self.path] };
        let files = folders.values().flat_map(|it| it.numbered.values().chain(it.named.values()));
        files.map(PathBuf::as_path).collect()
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
                Side { content: Content::Folders(a), .. },
                Side { content: Content::Folders(b), .. },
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
                verdict.notes.extend(sides.iter().filter_map(outside_series));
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
        let records = sides.iter().all(|side| side.player().is_some()).then(RecordDiff::default);
        let [a, b] = &mut *sides;
        let watched = |side| records.as_ref().map(|records| (records, side));
        let series =
            [self.series_in(a, frames, watched(0))?, self.series_in(b, frames, watched(1))?];
        let mut verdict = with_counting_hint(self.series(name, series));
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
            nearest::find(series, &Picture::read_as(path, self.judge.alpha)?.0, self)?
        } else {
            let Some((frame, source)) = series.next().transpose()? else {
                bail!("the other side has no frame for {shown}; name one with --frame");
            };
            ensure!({ series }.next().is_none(), "{shown} is one frame; name it with --frame");
            if let Content::Folders(folders) = &other.content {
                ensure_named_frames(&[&folders[""]], frames)?;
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
            (Content::Folders(folders), _)
                if folders.get("").is_some_and(|it| !it.numbered.is_empty()) =>
            {
                series_of(&folders[""], frames)
            }
            _ => bail!(
                "{} has no series of pictures whose names differ only in a frame number",
                side.path.display()
            ),
        })
    }
}

/// A note of the pictures that a folder has besides its series.
fn outside_series(side: &Side) -> Option<String> {
    let Content::Folders(folders) = &side.content else { return None };
    let (others, path) = (side.files().len() - folders[""].numbered.len(), side.path.display());
    (others > 0).then(|| {
        format!(
            "{} in {path} outside its numbered series had no part in this",
            counted(others, "picture")
        )
    })
}
