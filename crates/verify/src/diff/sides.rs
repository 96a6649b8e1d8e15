//! The two sides of `vpxm diff`, and what on one side is compared with what on the other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use vpxm_base::text::counted;
use vpxm_image::{ImageFolder, Picture, frame_in_name, has_picture_extension};
use vpxm_replay::{Engine, FrameSet, Player, Selection};
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::Diagnostics;
use vpxm_wire::scene::{Frame, FrameNumber};

use super::nearest;
use super::pairs::{FrameSource, Series};
use super::series::Comparison;
use crate::blame::RecordDiff;
use crate::verdict::Verdict;

pub struct Side {
    pub path: PathBuf,
    /// What a capture's replay passed over, once it has been compared.
    pub diagnostics: Diagnostics,
    content: Content,
}

enum Content {
    Picture,
    /// By the path below the side's own.
    Folders(BTreeMap<String, ImageFolder>),
    Capture(Option<Box<Player>>),
}

impl Side {
    /// The numbers in a folder's file names count from `first_number`.
    pub fn open(
        path: &Path,
        first_number: u64,
        play: impl FnOnce(&Capture) -> Result<Player>,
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
            Content::Capture(Some(Box::new(play(&Capture::open(path)?)?)))
        };
        Ok(Self { path: path.into(), diagnostics: Diagnostics::default(), content })
    }

    /// Every file that this side reads.
    pub fn files(&self) -> Vec<&Path> {
        let Content::Folders(folders) = &self.content else { return vec![&self.path] };
        let files = folders.values().flat_map(|it| it.numbered.values().chain(it.named.values()));
        files.map(PathBuf::as_path).collect()
    }
}

/// A corrupt `.png` file is still meant as a picture, and its error should say so.
fn is_picture(path: &Path) -> bool {
    let mut start = [0; 4];
    let read =
        path.is_file() && File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok();
    (read && &start == b"\x89PNG") || (has_picture_extension(path) && &start != b"VPXM")
}

/// Hands `deliver` a verdict for each series of frames, and for each file that is in no series.
pub fn compare_sides(
    sides: &mut [Side; 2],
    frames: Option<FrameSet>,
    comparison: &Comparison<'_>,
    engine: impl FnOnce() -> Result<Engine>,
    mut deliver: impl FnMut(Verdict) -> Result<()>,
) -> Result<()> {
    let name = format!("{} vs {}", sides[0].path.display(), sides[1].path.display());
    let is_picture = sides.each_ref().map(|side| matches!(side.content, Content::Picture));
    ensure!(
        !comparison.nearest || is_picture == [false, true],
        "--nearest needs a capture or a folder, and then one picture"
    );
    let lone = match &mut *sides {
        [
            Side { content: Content::Picture, path: a, .. },
            Side { content: Content::Picture, path: b, .. },
        ] => {
            return deliver(comparison.files(&name, a, b));
        }
        [Side { content: Content::Folders(a), .. }, Side { content: Content::Folders(b), .. }] => {
            return compare_folders(&name, [a, b], frames, comparison, &engine()?, deliver);
        }
        [Side { content: Content::Picture, path, .. }, _]
        | [_, Side { content: Content::Picture, path, .. }] => {
            Some(FrameNumber(frame_in_name(path).unwrap_or(0)))
        }
        _ => None,
    };
    let lone = lone.filter(|_| !comparison.nearest);
    let frames = frames.or(lone.map(FrameSet::from)).unwrap_or_else(FrameSet::all);

    let mut selections = sides.each_mut().map(|side| match &mut side.content {
        Content::Capture(player) => player.take().map(|player| player.select(frames.clone())),
        _ => None,
    });
    let records = selections.iter().all(Option::is_some).then(RecordDiff::default);
    let (engine, mut found) = (engine()?, None);
    let series = match series_of(sides, &mut selections, records.as_ref(), &frames)? {
        [Some(a), Some(b)] => [a, b],
        [Some(other), None] if comparison.nearest => {
            let picture = Picture::read_as(&sides[1].path, comparison.alpha)?.0;
            let (frame, note) = nearest::find(other, &picture, comparison, &engine)?;
            found = Some(note);
            beside(&sides[1].path, Box::new([Ok(frame)].into_iter()))?
        }
        [Some(other), None] => beside(&sides[1].path, other)?,
        [None, Some(other)] => {
            let [other, png] = beside(&sides[0].path, other)?;
            [png, other]
        }
        [None, None] => unreachable!("two files were compared above"),
    };
    let mut verdict = comparison.series(&name, series, &engine);
    verdict.notes.splice(..0, found);
    if let (Some(records), [_, Some(actual)]) = (&records, &selections) {
        verdict.notes.extend(records.notes(actual.player().profile()));
    }
    if lone.is_some() {
        for side in sides.iter() {
            if let Content::Folders(folders) = &side.content {
                ensure_named_frames(&[only_series(&side.path, folders)?], &frames)?;
            }
        }
        verdict.add_note(format!(
            "the picture was taken as frame {}; --frame picks another, and --nearest finds the most alike",
            verdict.frames.max(1) - 1
        ));
    }
    for (side, selection) in sides.iter_mut().zip(selections) {
        if let Content::Folders(folders) = &side.content
            && let others @ 1.. = side.files().len() - folders[""].numbered.len()
        {
            let (others, path) = (counted(others, "picture"), side.path.display());
            verdict.add_note(format!(
                "{others} in {path} outside its numbered series had no part in this"
            ));
        }
        side.diagnostics =
            selection.map(|it| it.player().diagnostics().clone()).unwrap_or_default();
    }
    deliver(finished(verdict))
}

/// `None` for a side that is one picture.
fn series_of<'a>(
    sides: &'a [Side; 2],
    selections: &'a mut [Option<Selection>; 2],
    records: Option<&'a RecordDiff>,
    frames: &'a FrameSet,
) -> Result<[Option<Series<'a>>; 2]> {
    let scene =
        |frame: Result<Frame>| frame.map(|it| (it.number.0, FrameSource::Scene(Box::new(it))));
    let mut series = [None, None];
    for (index, (side, selection)) in sides.iter().zip(selections).enumerate() {
        series[index] = match (&side.content, selection, records) {
            (Content::Folders(folders), ..) => {
                Some(files(&only_series(&side.path, folders)?.numbered, frames))
            }
            (_, Some(selection), Some(records)) => {
                Some(Box::new(records.watch(index, selection).map(scene)))
            }
            (_, Some(selection), None) => Some(Box::new(selection.map(scene))),
            _ => None,
        };
    }
    Ok(series)
}

/// The one frame of `other`, and `png` under that frame's number.
fn beside<'a>(png: &Path, mut other: Series<'a>) -> Result<[Series<'a>; 2]> {
    let Some((frame, source)) = other.next().transpose()? else {
        bail!("the other side has no frame for {}; name one with --frame", png.display());
    };
    ensure!(other.next().is_none(), "{} is one frame; name it with --frame", png.display());
    Ok([source, FrameSource::File(png.into())]
        .map(|it| Box::new([Ok((frame, it))].into_iter()) as _))
}

/// The series that a folder offers to a side that has only frames.
fn only_series<'a>(
    path: &Path,
    folders: &'a BTreeMap<String, ImageFolder>,
) -> Result<&'a ImageFolder> {
    match folders.get("") {
        Some(listing) if !listing.numbered.is_empty() => Ok(listing),
        _ => bail!(
            "{} has no series of pictures whose names differ only in a frame number",
            path.display()
        ),
    }
}

fn files<'a>(numbered: &'a BTreeMap<u64, PathBuf>, frames: &'a FrameSet) -> Series<'a> {
    let frames = frames.with_last_numbered(numbered.keys().next_back().map_or(0, |last| last + 1));
    let wanted = numbered.iter().filter(move |(frame, _)| frames.has(**frame));
    Box::new(wanted.map(|(&frame, path)| Ok((frame, FrameSource::File(path.clone())))))
}

fn compare_folders(
    top_name: &str,
    mut sides: [&mut BTreeMap<String, ImageFolder>; 2],
    frames: Option<FrameSet>,
    comparison: &Comparison<'_>,
    engine: &Engine,
    mut deliver: impl FnMut(Verdict) -> Result<()>,
) -> Result<()> {
    let frames = frames.unwrap_or_else(FrameSet::all);
    for folder in sides.iter().flat_map(|side| side.keys().cloned()).collect::<BTreeSet<_>>() {
        let mut listings = sides.each_mut().map(|side| side.remove(&folder).unwrap_or_default());
        if listings.iter().any(|it| it.numbered.is_empty() && !it.named.is_empty()) {
            listings.iter_mut().for_each(ImageFolder::name_all);
        }
        if listings.iter().any(|it| !it.numbered.is_empty()) {
            let name = if folder.is_empty() { top_name } else { &folder };
            let series = listings.each_ref().map(|it| files(&it.numbered, &frames));
            let mut verdict = finished(comparison.series(name, series, engine));
            if let Err(error) = ensure_named_frames(&listings.each_ref(), &frames) {
                verdict.error = Some(error.to_string());
            }
            deliver(verdict)?;
        }
        for file in listings.iter().flat_map(|it| it.named.keys()).collect::<BTreeSet<_>>() {
            let name = if folder.is_empty() { file.clone() } else { format!("{folder}/{file}") };
            deliver(match listings.each_ref().map(|it| it.named.get(file)) {
                [Some(expected), Some(actual)] => comparison.files(&name, expected, actual),
                [expected, _] => {
                    let side = if expected.is_some() { "first" } else { "second" };
                    Verdict {
                        problem: Some(format!("only the {side} folder has it")),
                        ..Verdict::new(&name)
                    }
                }
            })?;
        }
    }
    Ok(())
}

fn finished(mut verdict: Verdict) -> Verdict {
    if verdict.frames == 0 {
        verdict.error.get_or_insert_with(|| "there are no frames to compare".into());
    }
    let (unmatched, last) = ([&verdict.lost, &verdict.extra], verdict.frames.saturating_sub(1));
    if last > 0 && [0, last].iter().all(|&end| unmatched.contains(&&FrameSet::of([end]))) {
        verdict.add_note("if one side's files count from 1, say so with --first-number".into());
    }
    verdict
}

/// Refuses `frames` if it names one that none of `listings` has. An open range names only its start.
fn ensure_named_frames(listings: &[&ImageFolder], frames: &FrameSet) -> Result<()> {
    let Some(highest) = frames.highest_named() else { return Ok(()) };
    let last = listings.iter().filter_map(|it| it.numbered.keys().next_back()).max();
    if let Some(last) = last.filter(|&&last| highest > last) {
        bail!("there is no frame {highest}: the last file is frame {last}");
    }
    let is_absent = |number: &u64| !listings.iter().any(|it| it.numbered.contains_key(number));
    match frames.numbers().take_while(|&number| number <= highest).find(is_absent) {
        Some(number) => bail!("there is no frame {number}: no file has that number"),
        None => Ok(()),
    }
}
