//! Finds the entries that the words of a command line ask for.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::entries::{Entry, GoldenStore};

/// The entries that were asked for.
pub struct Selected<'a> {
    /// In order of name.
    pub entries: Vec<&'a Entry>,
    /// An error if there is nothing to replay, or if a word found only goldens whose capture is missing.
    pub has_captures: Result<()>,
}

impl GoldenStore {
    /// Those of `all` that `wanted` asks for by name, folder or path; or all, if it is empty.
    pub(crate) fn select<'a>(&self, all: &'a [Entry], wanted: &[String]) -> Result<Selected<'a>> {
        let (index, mut chosen) = (LazyCell::new(|| self.index(all)), BTreeSet::new());
        let (folder, mut lack) = (self.captures.display(), None);
        for word in wanted {
            let path = Path::new(word);
            let keys = [Key::Name(path.into()), Key::File(self.captures.join(path))];
            let keys = keys.into_iter().chain(path.canonicalize().map(Key::RealPath));
            let found: Vec<usize> =
                keys.filter_map(|key| index.get(&key)).flatten().copied().collect();
            let unknown = || format!("no capture in {folder} is named {word}");
            let advice = "copy that file there, or name its folder with --captures";
            ensure!(!found.is_empty() || !path.is_file(), "{}; {advice}", unknown());
            ensure!(!found.is_empty(), unknown());
            if !found.iter().any(|&at| all[at].capture.is_some() || all[at].is_external()) {
                lack.get_or_insert_with(unknown);
            }
            chosen.extend(found);
        }
        let (entries, none) = match wanted {
            [] => (Vec::from_iter(all), "no captures"),
            _ => (chosen.into_iter().map(|at| &all[at]).collect(), "none of those captures"),
        };
        if entries.iter().all(|entry| entry.capture.is_none()) {
            lack.get_or_insert_with(|| format!("there are {none} in {folder}"));
        }
        Ok(Selected { entries, has_captures: lack.map_or(Ok(()), |why| Err(anyhow!(why))) })
    }

    /// Every way to ask for each entry, so that a word costs one look-up however many there are.
    fn index(&self, all: &[Entry]) -> HashMap<Key, Vec<usize>> {
        let mut index = HashMap::<Key, Vec<usize>>::new();
        for (at, entry) in all.iter().enumerate() {
            let mut add = |key| index.entry(key).or_default().push(at);
            let names = Path::new(&entry.name).ancestors().filter(|name| *name != Path::new(""));
            names.for_each(|name| add(Key::Name(name.into())));
            let Some(capture) = &entry.capture else { continue };
            add(Key::File(capture.clone()));
            let steps = capture.ancestors().take_while(|step| step.starts_with(&self.captures));
            steps
                .filter_map(|step| step.canonicalize().ok())
                .for_each(|step| add(Key::RealPath(step)));
        }
        index
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// A name, or a folder of names.
    Name(PathBuf),
    /// A capture's file, as it was found below the captures folder.
    File(PathBuf),
    /// The canonical path of a capture, or of a folder of captures that holds it.
    RealPath(PathBuf),
}
