//! Folders of pictures, and which frame each file is.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use vpxm_base::files::{has_extension, relative_name, visible_entries};

const EXTENSIONS: [&str; 6] = ["png", "bmp", "jpeg", "jpg", "ppm", "tga"];

pub fn has_picture_extension(path: &Path) -> bool {
    EXTENSIONS.iter().any(|extension| has_extension(path, extension))
}

/// The pictures in one folder.
#[derive(Debug, Default)]
pub struct ImageFolder {
    /// The files whose names differ only in one number, by that number.
    pub numbered: BTreeMap<u64, PathBuf>,
    /// The rest, by file name.
    pub named: BTreeMap<String, PathBuf>,
}

impl ImageFolder {
    /// Lists `root` and each folder below it that has pictures, by its path from `root`.
    pub fn below(root: &Path) -> Result<BTreeMap<String, Self>> {
        let mut folders = BTreeMap::<String, Vec<PathBuf>>::new();
        for entry in visible_entries(root) {
            let entry = entry.with_context(|| format!("cannot list {}", root.display()))?;
            if has_picture_extension(entry.path()) && !entry.file_type().is_dir() {
                let folder = entry.path().parent().expect("an entry lies in a folder");
                folders.entry(relative_name(root, folder)).or_default().push(entry.into_path());
            }
        }
        folders.into_iter().map(|(name, files)| Ok((name, Self::of(files)?))).collect()
    }

    fn of(files: Vec<PathBuf>) -> Result<Self> {
        let total = files.len();
        let mut families = BTreeMap::<Vec<String>, Vec<(Vec<String>, PathBuf)>>::new();
        for path in files {
            let (words, numbers) = split_name(&path);
            families.entry(words).or_default().push((numbers, path));
        }
        let mut listing = Self::default();
        let series = families.iter().filter(|(words, _)| words.len() > 1).count();
        for family in families.into_values() {
            let is_series = series == 1 || family.len() * 2 > total;
            let place = counter_place(&family).filter(|_| is_series);
            for (numbers, path) in family {
                match place.and_then(|place| frame_number(&numbers[place])) {
                    Some(frame) => listing.add_frame(frame, path)?,
                    None => listing.add_named(path),
                }
            }
        }
        Ok(listing)
    }

    fn add_frame(&mut self, frame: u64, path: PathBuf) -> Result<()> {
        if let Some(rival) = self.numbered.get(&frame) {
            bail!("{} and {} are both frame {frame}", rival.display(), path.display());
        }
        self.numbered.insert(frame, path);
        Ok(())
    }

    fn add_named(&mut self, path: PathBuf) {
        self.named.insert(path.file_name().unwrap_or_default().to_string_lossy().into(), path);
    }

    /// Makes the file numbered `first` frame 0, unless there is a file before it.
    pub fn count_from(&mut self, first: u64) {
        if self.numbered.keys().all(|&number| number >= first) {
            let files = std::mem::take(&mut self.numbered).into_iter();
            self.numbered = files.map(|(number, path)| (number - first, path)).collect();
        }
    }

    /// Forgets the numbers, for comparing with a folder that has none.
    pub fn name_all(&mut self) {
        std::mem::take(&mut self.numbered).into_values().for_each(|path| self.add_named(path));
    }
}

/// The name that vpxm gives to a frame's PNG file.
pub fn frame_file(frame: u64) -> String {
    format!("{frame:06}.png")
}

/// The files in `folder`, which need not exist, whose names are those of [`frame_file`].
pub fn frame_files(folder: &Path) -> Result<BTreeMap<u64, PathBuf>> {
    if !folder.is_dir() {
        return Ok(BTreeMap::new());
    }
    let entries = fs::read_dir(folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let entries = entries.with_context(|| format!("cannot list {}", folder.display()))?;
    let numbered = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let frame = name.strip_suffix(".png")?.parse().ok()?;
        (frame_file(frame) == name).then(|| (frame, entry.path()))
    };
    Ok(entries.into_iter().filter_map(numbered).collect())
}

/// The frame that a lone file says it is: `0012.png` or `shot_12.png`, but not `bt8.png`.
pub fn frame_in_name(path: &Path) -> Option<u64> {
    let (words, numbers) = split_name(path);
    let ([.., before, after], [.., number]) = (&words[..], &numbers[..]) else { return None };
    let set_off = !before.ends_with(char::is_alphabetic) || before.ends_with("frame");
    frame_number(number).filter(|_| after.is_empty() && (set_off || number.starts_with('0')))
}

/// A number too large for this is a time stamp or a hash.
fn frame_number(digits: &str) -> Option<u64> {
    digits.parse::<u32>().ok().map(u64::from)
}

/// The runs of digits in a file's stem, and the text before, between and after them.
fn split_name(path: &Path) -> (Vec<String>, Vec<String>) {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let (mut words, mut numbers) = (vec![String::new()], Vec::new());
    for run in stem.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let text = String::from_utf8_lossy(run).into_owned();
        if run[0].is_ascii_digit() {
            numbers.push(text);
            words.push(String::new());
        } else {
            *words.last_mut().expect("there is always one") = text;
        }
    }
    (words, numbers)
}

/// Which number in the names counts the frames: the only one that varies, or else the last.
fn counter_place(family: &[(Vec<String>, PathBuf)]) -> Option<usize> {
    let first = &family[0].0;
    let varies = |place: &usize| family.iter().any(|(other, _)| other[*place] != first[*place]);
    match (0..first.len()).filter(varies).collect::<Vec<_>>()[..] {
        [] => first.len().checked_sub(1),
        [place] => Some(place),
        _ => None,
    }
}
