//! Finds the captures and the goldens, and pairs them by name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::layout::SNAPSHOT;
use super::snapshot::{Options, read_text};
use super::swap;
use crate::capture::Capture;
use crate::compare::{relative_name, visible_entries};
use crate::text::strip_ending;

/// A folder of captures and the folder of their goldens, as `vpxm bless` writes it.
#[derive(Clone, Debug)]
pub struct GoldenStore {
    pub(crate) captures: PathBuf,
    pub(crate) golden: PathBuf,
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
    /// Whether its goldens say that the capture may be absent.
    pub fn is_external(&self) -> bool {
        let text = self.goldens.as_ref().and_then(|it| read_text(&it.join(SNAPSHOT)).ok());
        text.is_some_and(|text| Options::parse(&text).is_ok_and(|options| options.external))
    }
}

#[doc(hidden)]
impl GoldenStore {
    pub const CAPTURES: &str = "captures";
    pub const GOLDEN: &str = "golden";

    /// Every capture and every set of goldens, in order of name.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries = BTreeMap::<String, Entry>::new();
        for path in files_below(&self.captures)?.into_iter().filter(|path| is_capture(path)) {
            let entry = entries.entry(capture_name(&relative_name(&self.captures, &path)).into());
            let entry = entry.or_default();
            let shown = path.display();
            if let Some(rival) = &entry.capture {
                entry.fault = Some(format!("{} and {shown} have the same name", rival.display()));
            } else if path.strip_prefix(&self.captures).is_ok_and(|it| it.to_str().is_none()) {
                entry.fault = Some(format!("the name of {shown} is not valid Unicode"));
            } else if !path.is_file() {
                entry.fault = Some(format!("{shown} is neither a file nor a link to one"));
            }
            entry.capture = Some(path);
        }
        let names: Vec<_> = entries.keys().cloned().collect();
        for (one, other, how) in clashes(&names) {
            for name in [one, other] {
                let fault =
                    format!("the captures {one} and {other} cannot both have goldens: {how}");
                entries.entry(name.into()).or_default().fault = Some(fault);
            }
        }
        for root in [&self.golden, &swap::retired_root(&self.golden)] {
            for snapshot in files_below(root)?.iter().filter(|path| path.ends_with(SNAPSHOT)) {
                let name = relative_name(root, snapshot.parent().expect("a file lies in a folder"));
                let goldens = swap::current_folder(&self.golden, &name);
                entries.entry(name).or_default().goldens = Some(goldens);
            }
        }
        Ok(entries.into_iter().map(|(name, entry)| Entry { name, ..entry }).collect())
    }

    /// Those of `all` that `wanted` asks for by name, folder or path; or all, if it is empty.
    pub fn select<'a>(&self, all: &'a [Entry], wanted: &[String]) -> Result<Vec<&'a Entry>> {
        let asks_for = |word: &str, entry: &Entry| {
            let is_at = |capture: &Path| self.leads_to(Path::new(word), capture);
            !word.is_empty()
                && (Path::new(&entry.name).starts_with(word)
                    || entry.capture.as_deref().is_some_and(is_at))
        };
        if let Some(word) = wanted.iter().find(|word| !all.iter().any(|it| asks_for(word, it))) {
            let advice = if Path::new(word).is_file() {
                "; copy that file there, or name its folder with --captures"
            } else {
                ""
            };
            bail!("no capture in {} is named {word}{advice}", self.captures.display());
        }
        let is_wanted =
            |it: &&Entry| wanted.is_empty() || wanted.iter().any(|word| asks_for(word, it));
        Ok(all.iter().filter(is_wanted).collect())
    }

    /// Whether `path` is that of `capture` or of a folder of captures that holds it. The path of a
    /// capture may also start within the captures folder.
    fn leads_to(&self, path: &Path, capture: &Path) -> bool {
        // Opening a pipe to identify it would block.
        let can_open = |path: &Path| path.is_file() || path.is_dir();
        let is_same =
            |step: &Path| can_open(step) && same_file::is_same_file(path, step).unwrap_or(false);
        let mut steps = capture.ancestors().take_while(|step| step.starts_with(&self.captures));
        self.captures.join(path) == capture || can_open(path) && steps.any(is_same)
    }

    /// A run with nothing to replay must not look like a success, nor a name without a capture.
    pub fn ensure_captures(
        &self,
        all: &[Entry],
        chosen: &[&Entry],
        wanted: &[String],
    ) -> Result<()> {
        let (folder, has_capture) = (self.captures.display(), |it: &&Entry| it.capture.is_some());
        for word in wanted {
            let named = self.select(all, std::slice::from_ref(word))?;
            let is_sound = |it: &&Entry| has_capture(it) || it.is_external();
            ensure!(named.iter().any(is_sound), "no capture in {folder} is named {word}");
        }
        let which = if wanted.is_empty() { "no captures" } else { "none of those captures" };
        ensure!(chosen.iter().any(has_capture), "there are {which} in {folder}");
        Ok(())
    }

    /// A `vpxm bless` command for one name in this store.
    pub(super) fn bless_command(&self, options: &[&str], name: &str) -> String {
        let mut words = vec!["vpxm".to_owned(), "bless".to_owned()];
        for (option, path) in [(Self::CAPTURES, &self.captures), (Self::GOLDEN, &self.golden)] {
            if path != Path::new(option) {
                words.extend([format!("--{option}"), path.display().to_string()]);
            }
        }
        words.extend(options.iter().map(|&option| option.into()));
        words.extend(name.starts_with('-').then(|| "--".into()));
        words.push(name.into());
        shell_words::join(words)
    }
}

/// Pairs of names whose golden folders would overlap on some file system, and how.
pub(super) fn clashes(names: &[String]) -> Vec<(&str, &str, &'static str)> {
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

/// A `.bin` file is meant as a capture, whatever it holds. Any other must start with a sound record.
fn is_capture(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let starts_soundly = || {
        let mut reader = Capture::open(path).ok()?.reader().ok()?;
        reader.next_record().ok()?.map(drop)
    };
    let unpacked = unpacked_name(&name);
    !name.starts_with('.')
        && (without(unpacked, ".bin") != unpacked || path.is_file() && starts_soundly().is_some())
}

fn capture_name(path: &str) -> &str {
    without(unpacked_name(path), ".raw.bin")
}

fn unpacked_name(name: &str) -> &str {
    without(without(name, ".gz"), ".zst")
}

fn without<'a>(name: &'a str, ending: &str) -> &'a str {
    strip_ending(name, ending).unwrap_or(name)
}
