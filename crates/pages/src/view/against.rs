//! `--against`: a folder of frames from the user's own renderer, which may write them again at any time.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;
use vpxm_image::{Alpha, Deltas, Image, Picture, Rect, Tolerance};
use vpxm_verify::{Folder, Judge, Judged, PictureKind, Status};

use super::stamp::Stamp;

pub struct Against {
    folder: PathBuf,
    first_number: u64,
    judge: Judge,
    seen: Mutex<Seen>,
}

/// The folder and the file that was read last, each as it was then.
struct Seen {
    files: Result<BTreeMap<u64, PathBuf>, String>,
    folder: Stamp,
    last_read: Option<(PathBuf, Stamp)>,
    version: u64,
}

#[derive(Serialize)]
pub struct AgainstStatus {
    name: String,
    /// As options.
    tolerance: String,
    ignored: Vec<Rect>,
    /// Goes up when the picture on screen may be out of date.
    version: u64,
}

impl Against {
    /// The numbers in the files' names count from `first_number`.
    pub fn open(folder: PathBuf, first_number: u64, tolerance: Tolerance) -> Result<Self> {
        ensure!(folder.is_dir(), "--against: {} is not a folder", folder.display());
        let (stamp, files) = (Stamp::of(&folder), list(&folder, first_number));
        let seen = Seen { files, folder: stamp, last_read: None, version: 0 };
        Ok(Self { folder, first_number, judge: Judge::new(tolerance), seen: seen.into() })
    }

    pub fn status(&self) -> AgainstStatus {
        AgainstStatus {
            name: self.folder.display().to_string(),
            tolerance: self.judge.tolerance.to_string(),
            ignored: self.judge.tolerance.ignore.clone(),
            version: self.look().version,
        }
    }

    /// Says how one of our pictures compares, and adds the PNG files to show beside it to `files`.
    pub fn compare(
        &self,
        frame: u64,
        ours: &Image,
        files: &mut Vec<(PictureKind, Vec<u8>)>,
    ) -> Result<String> {
        // Alpha is dropped, as it is from a renderer's frames in goldens.
        let theirs = Picture::read_as(&self.file_of(frame)?, Alpha::Drop)?;
        let pictures = [Picture::Plain(ours.clone()), theirs].map(Arc::new);
        let [ours, theirs] = &pictures;
        files.push((PictureKind::Actual, theirs.to_png()));
        let ([width, height], [w, h]) = (theirs.size(), ours.size());
        let resized = || format!("frame {frame} is {width}x{height} there, and {w}x{h} in vpxm");
        let deltas = Deltas::new(ours, theirs, &self.judge.tolerance).with_context(resized)?;
        files.push((PictureKind::Diff, deltas.to_png()));
        let Judged { verdict, finding, .. } = self.judge.pictures(frame, pictures.clone())?;
        let outcome = match verdict.status() {
            Status::Passed if deltas.is_empty() => "every pixel is the same".into(),
            Status::Passed => "the differences are within the tolerance".into(),
            _ => finding.headline(),
        };
        Ok(format!("frame {frame}: {outcome}"))
    }

    fn file_of(&self, frame: u64) -> Result<PathBuf> {
        let (mut seen, folder) = (self.look(), self.folder.display());
        let files = seen.files.as_ref().map_err(|it| anyhow!("{it}"))?;
        let lacks = || format!("{folder} has no picture of frame {frame}");
        if let Some(first) = files.keys().next().filter(|&&first| frame < first) {
            bail!("{}; if its first file is frame 0, say --first-number {first}", lacks());
        }
        let path = files.get(&frame).with_context(lacks)?.clone();
        seen.last_read = Some((path.clone(), Stamp::of(&path)));
        Ok(path)
    }

    /// Notices what has changed on disk.
    fn look(&self) -> MutexGuard<'_, Seen> {
        let (mut seen, now) =
            (self.seen.lock().expect("no panic while locked"), Stamp::of(&self.folder));
        if seen.folder != now {
            seen.files = list(&self.folder, self.first_number);
            (seen.folder, seen.version) = (now, seen.version + 1);
        }
        if seen.last_read.take_if(|(path, stamp)| Stamp::of(path) != *stamp).is_some() {
            seen.version += 1;
        }
        seen
    }
}

fn list(folder: &Path, first_number: u64) -> Result<BTreeMap<u64, PathBuf>, String> {
    let series =
        Folder::list(folder, first_number).and_then(|it| Ok(it.series()?.numbered.clone()));
    series.map_err(|error| format!("{error:#}"))
}
