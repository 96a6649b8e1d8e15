//! Finds the captures and the goldens, and pairs them by name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use vpxm_base::files::{folder_of, relative_name, visible_entries};
use vpxm_replay::FrameSet;
use vpxm_wire::capture::Capture;

use super::discovery::{self, capture_name, looks_like_capture};
use super::layout::{SNAPSHOT, read_text};
use super::options::GoldenOptions;
use super::swap;
use crate::render::{DecoderCommand, open_capture};
use crate::verdict::Invocation;

/// A folder of captures and the folder of their goldens, as `vpxm bless` writes it.
#[derive(Clone, Debug)]
pub struct GoldenStore {
    pub(crate) captures: PathBuf,
    pub(crate) golden: PathBuf,
    pub(crate) decoder: Option<DecoderCommand>,
}

/// A name that has a capture, goldens or both.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub name: String,
    pub capture: Option<PathBuf>,
    /// The folder of its goldens.
    pub goldens: Option<PathBuf>,
    /// Why the name cannot be used.
    pub fault: Option<String>,
}

impl Entry {
    /// The settings of its goldens, if it has any.
    pub(crate) fn options(&self) -> Result<Option<GoldenOptions>> {
        let Some(path) = self.goldens.as_ref().map(|it| it.join(SNAPSHOT)) else { return Ok(None) };
        let options = read_text(&path).and_then(|text| GoldenOptions::parse(&text));
        options.map(Some).with_context(|| format!("cannot read the settings in {}", path.display()))
    }

    /// Whether its goldens say that the capture may be absent.
    pub(crate) fn is_external(&self) -> bool {
        matches!(self.options(), Ok(Some(GoldenOptions { external: true, .. })))
    }
}

impl GoldenStore {
    #[doc(hidden)]
    pub const CAPTURES: &str = "captures";
    #[doc(hidden)]
    pub const GOLDEN: &str = "golden";

    /// Every capture and every set of goldens, in order of name.
    #[doc(hidden)]
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries = BTreeMap::<String, Entry>::new();
        for root in [&self.golden, &swap::retired_root(&self.golden)] {
            for snapshot in files_below(root)?.iter().filter(|path| path.ends_with(SNAPSHOT)) {
                let name = relative_name(root, folder_of(snapshot));
                let goldens = swap::current_folder(&self.golden, &name);
                entries.entry(name).or_default().goldens = Some(goldens);
            }
        }
        let folders: BTreeSet<PathBuf> =
            entries.keys().flat_map(|name| Path::new(name).ancestors()).map(Into::into).collect();
        for path in files_below(&self.captures)? {
            let name = capture_name(&relative_name(&self.captures, &path)).to_owned();
            // A file whose name has goldens counts as a capture, whatever it holds. So does a broken
            // link that has the name of a folder of goldens.
            let has_goldens = entries.get(&name).is_some_and(|entry| entry.goldens.is_some())
                || !path.exists() && folders.contains(Path::new(&name));
            if !has_goldens && !looks_like_capture(&path) {
                continue;
            }
            let (entry, shown) = (entries.entry(name).or_default(), path.display());
            let rivalry = entry
                .capture
                .as_ref()
                .map(|rival| format!("{} and {shown} have the same name", rival.display()));
            let is_unicode =
                path.strip_prefix(&self.captures).is_ok_and(|it| it.to_str().is_some());
            let bad_name =
                (!is_unicode).then(|| format!("the name of {shown} is not valid Unicode"));
            entry.fault = entry.fault.take().or(discovery::fault(&path)).or(rivalry).or(bad_name);
            entry.capture = Some(path);
        }
        let with_capture = entries.iter().filter(|(_, entry)| entry.capture.is_some());
        let names: Vec<_> = with_capture.map(|(name, _)| name.clone()).collect();
        for (one, other, how) in clashes(&names) {
            for name in [one, other] {
                let fault =
                    format!("the captures {one} and {other} cannot both have goldens: {how}");
                entries.entry(name.into()).or_default().fault.get_or_insert(fault);
            }
        }
        Ok(entries.into_iter().map(|(name, entry)| Entry { name, ..entry }).collect())
    }

    /// A capture for any number of passes. A decoder runs now, and may skip all but `frames`.
    pub(crate) fn open(&self, path: &Path, frames: &FrameSet) -> Result<Capture> {
        open_capture(path, self.decoder.as_ref(), frames)?.rereadable()
    }

    /// A `bless` or `check` command for one name in this store.
    pub(crate) fn command(&self, job: &str, name: &str) -> Invocation {
        let mut words = vec!["vpxm".to_owned(), job.to_owned()];
        for (option, path) in [(Self::CAPTURES, &self.captures), (Self::GOLDEN, &self.golden)] {
            if path != Path::new(option) {
                words.extend([format!("--{option}"), path.display().to_string()]);
            }
        }
        let operands = name.starts_with('-').then_some("--").into_iter().chain([name]);
        Invocation { words, operands: operands.map(String::from).collect() }
    }
}

/// Pairs of names whose golden folders would overlap on some file system, and how.
pub fn clashes(names: &[String]) -> Vec<(&str, &str, &'static str)> {
    let (mut folded, mut clashes) = (BTreeMap::new(), Vec::new());
    for name in names {
        if let Some(other) = folded.insert(name.to_lowercase(), name.as_str()) {
            clashes.push((other, name.as_str(), "the names differ only in letter case"));
        }
    }
    for (key, &name) in &folded {
        let folders = key.match_indices('/').filter_map(|(end, _)| folded.get(&key[..end]));
        clashes.extend(folders.map(|&other| (other, name, "one name is the other's folder")));
    }
    clashes
}

/// Includes broken links, so that a capture behind one is reported rather than missed.
fn files_below(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in visible_entries(root).take_while(|_| root.exists()) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => files.push(entry.into_path()),
            Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists()) {
                Some(link) => files.push(link.into()),
                None => {
                    return Err(error).with_context(|| format!("cannot list {}", root.display()));
                }
            },
        }
    }
    Ok(files)
}
