//! Compares two folders of pictures: their series by frame, and their other files by name. Any file that
//! is left out is named.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use vpxm_base::files::{has_extension, visible_entries};
use vpxm_base::text::counted;
use vpxm_image::{ImageFolder, frame_in_name, has_picture_extension};
use vpxm_replay::FrameSet;

use super::pairs::Series;
use super::series::Comparison;
use crate::judge::Source;
use crate::verdict::Verdict;

const FORMATS: &str = "PNG, BMP, JPEG, PPM or TGA";
/// Pictures that cannot be read, and so cannot pass.
const OTHER_FORMATS: [&str; 30] = [
    "apng", "avif", "dds", "dib", "exr", "gif", "hdr", "heic", "ico", "jfif", "jp2", "jpe", "jxl",
    "ktx", "ktx2", "pam", "pbm", "pcx", "pfm", "pgm", "pnm", "psd", "qoi", "rgb", "rgba", "sgi",
    "tif", "tiff", "webp", "y4m",
];

/// Every file below a folder.
pub struct Folder {
    pub root: PathBuf,
    /// By the path below the root.
    pub pictures: BTreeMap<String, ImageFolder>,
    pub others: Vec<PathBuf>,
}

impl Folder {
    /// The numbers in the file names count from `first_number`.
    pub fn list(root: &Path, first_number: u64) -> Result<Self> {
        let mut pictures = ImageFolder::below(root)?;
        pictures.values_mut().for_each(|listing| listing.count_from(first_number));
        let paths = visible_entries(root).flatten().filter(|it| !it.file_type().is_dir());
        let others = paths.map(|it| it.into_path()).filter(|path| !has_picture_extension(path));
        Ok(Self { root: root.into(), pictures, others: others.collect() })
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let pictures =
            self.pictures.values().flat_map(|it| it.numbered.values().chain(it.named.values()));
        pictures.chain(&self.others).map(PathBuf::as_path)
    }

    /// The numbered pictures that lie in the root.
    pub fn series(&self) -> Result<&ImageFolder> {
        self.ensure_pictures()?;
        let root = self.root.display();
        let series = self.pictures.get("").filter(|it| !it.numbered.is_empty());
        series.with_context(|| {
            format!("{root} has no series of pictures whose names differ only in a frame number")
        })
    }

    /// A note of the files that are not in [`Self::series`].
    pub fn outside_series(&self) -> Option<String> {
        let series =
            BTreeSet::from_iter(self.series().ok()?.numbered.values().map(PathBuf::as_path));
        let others = || self.files().filter(|it| !series.contains(it));
        let count =
            counted(others().count(), if self.others.is_empty() { "picture" } else { "file" });
        let (root, names) = (self.root.display(), listed(others())?);
        Some(format!("{count} in {root} outside its numbered series had no part in this: {names}"))
    }

    fn ensure_pictures(&self) -> Result<()> {
        ensure!(
            !self.pictures.is_empty(),
            "there are no pictures ({FORMATS}) in {}",
            self.root.display()
        );
        Ok(())
    }
}

impl Comparison<'_> {
    pub(super) fn folders(
        &self,
        top_name: &str,
        mut sides: [&mut Folder; 2],
        deliver: &mut dyn FnMut(Verdict) -> Result<()>,
    ) -> Result<()> {
        // A first revision has no goldens yet.
        let has_goldens = sides.each_ref().map(|side| !side.goldens().is_empty());
        if has_goldens.contains(&true)
            && (0..2).all(|it| has_goldens[it] || sides[it].pictures.is_empty())
        {
            return self.stores(top_name, sides.map(|side| &*side), deliver);
        }
        sides.iter().try_for_each(|side| side.ensure_pictures())?;
        let frames = &self.frames;
        let names_frames =
            *frames != FrameSet::all() || !self.skipped.iter().all(FrameSet::is_empty);
        for folder in BTreeSet::from_iter(sides.iter().flat_map(|it| it.pictures.keys().cloned())) {
            let mut listings =
                sides.each_mut().map(|it| it.pictures.remove(&folder).unwrap_or_default());
            if listings.iter().any(|it| it.numbered.is_empty() && !it.named.is_empty())
                || !names_frames && are_mere_names(&listings)
            {
                listings.iter_mut().for_each(ImageFolder::name_all);
            }
            if listings.iter().any(|it| !it.numbered.is_empty()) {
                let name = if folder.is_empty() { top_name } else { &folder };
                let mut verdict =
                    self.series(name, listings.each_ref().map(|it| series_of(it, frames)));
                let numbers = listings.iter().flat_map(|it| it.numbered.keys());
                if let Err(error) = ensure_named_frames(numbers, frames) {
                    verdict.error = Some(error.to_string());
                }
                self.name_files(&mut verdict, listings.each_ref().map(Some));
                deliver(verdict)?;
            }
            for file in listings.iter().flat_map(|it| it.named.keys()).collect::<BTreeSet<_>>() {
                let name =
                    if folder.is_empty() { file.clone() } else { format!("{folder}/{file}") };
                deliver(match listings.each_ref().map(|it| it.named.get(file)) {
                    [Some(expected), Some(actual)] => self.files(&name, [expected, actual]),
                    [expected, _] => on_one_side(&name, expected.is_some()),
                })?;
            }
        }
        let others = sides.iter().flat_map(|side| &side.others).map(PathBuf::as_path);
        let (unread, others): (Vec<_>, Vec<_>) =
            others.partition(|path| OTHER_FORMATS.iter().any(|it| has_extension(path, it)));
        if let Some(names) = listed(unread) {
            let error = Some(format!("cannot compare {names}: only {FORMATS} is read"));
            deliver(Verdict { error, ..Verdict::new("other formats") })?;
        }
        left_out(others, "not pictures").into_iter().try_for_each(deliver)
    }

    /// Names the files behind the failing frames.
    pub(super) fn name_files(&self, verdict: &mut Verdict, listings: [Option<&ImageFolder>; 2]) {
        let (unmatched, last) = ([&verdict.lost, &verdict.extra], verdict.frames.saturating_sub(1));
        if last > 0 && [0, last].iter().all(|&end| unmatched.contains(&&FrameSet::of([end]))) {
            verdict.add_note("if one side's files count from 1, say so with --first-number".into());
        }
        // After a skipped frame, B's frames go by A's numbers.
        let sides = if self.skipped.iter().all(FrameSet::is_empty) { 2 } else { 1 };
        let files = |frame: u64| {
            listings[..sides]
                .iter()
                .flatten()
                .filter_map(move |it| Some(&**it.numbered.get(&frame)?))
        };
        let failing =
            listed(verdict.failing().numbers().filter_map(|frame| files(frame).next_back()));
        verdict.notes.extend(failing.map(|names| format!("failing: {names}")));
        for finding in &mut verdict.findings {
            finding
                .notes
                .extend(listed(files(finding.frame)).map(|names| format!("read from {names}")));
        }
    }
}

/// Whether the numbers are only parts of names, as in `bt8.png`: none is set off as a frame's number is,
/// they neither count from 0 nor far from 1, and none has another name on the other side.
fn are_mere_names(listings: &[ImageFolder; 2]) -> bool {
    const LONG_SERIES: u64 = 20;
    let [a, b] = listings.each_ref().map(|it| &it.numbered);
    let is_counted =
        a.iter().chain(b).any(|(&number, path)| number == 0 || frame_in_name(path).is_some());
    let is_renamed = |(number, path): (_, &PathBuf)| {
        b.get(number).is_some_and(|it| it.file_name() != path.file_name())
    };
    let is_long = (1..=LONG_SERIES).all(|number| a.contains_key(&number));
    !is_counted && !is_long && !a.iter().any(is_renamed)
}

pub fn series_of<'a>(listing: &'a ImageFolder, frames: &FrameSet) -> Series<'a> {
    let frames =
        frames.with_last_numbered(listing.numbered.keys().next_back().map_or(0, |last| last + 1));
    let wanted = listing.numbered.iter().filter(move |(frame, _)| frames.has(**frame));
    Box::new(wanted.map(|(&frame, path)| Ok((frame, Source::file(path)))))
}

pub fn on_one_side(name: &str, is_first: bool) -> Verdict {
    let side = if is_first { "first" } else { "second" };
    Verdict { problem: Some(format!("only the {side} folder has it")), ..Verdict::new(name) }
}

pub fn left_out<'a>(files: impl IntoIterator<Item = &'a Path>, why: &str) -> Option<Verdict> {
    Some(Verdict { skipped: Some(listed(files)?), ..Verdict::new(why) })
}

/// The first few, and the number of the rest. `None` if there are none.
fn listed<'a>(files: impl IntoIterator<Item = &'a Path>) -> Option<String> {
    const SHOWN: usize = 12;
    let mut files = files.into_iter();
    let names = files.by_ref().take(SHOWN).map(Path::display).join(", ");
    match files.count() {
        _ if names.is_empty() => None,
        0 => Some(names),
        rest => Some(format!("{names} and {rest} more")),
    }
}

/// Refuses `frames` if it names one that is not among `numbers`. An open range names only its start.
pub fn ensure_named_frames<'a>(
    numbers: impl Iterator<Item = &'a u64>,
    frames: &FrameSet,
) -> Result<()> {
    let Some(highest) = frames.highest_named() else { return Ok(()) };
    let numbers = FrameSet::of(numbers.copied());
    if let Some(last) = numbers.highest_named().filter(|&last| highest > last) {
        bail!("there is no frame {highest}: the last file is frame {last}");
    }
    match frames.numbers().take_while(|&number| number <= highest).find(|&it| !numbers.has(it)) {
        Some(number) => bail!("there is no frame {number}: no file has that number"),
        None => Ok(()),
    }
}
