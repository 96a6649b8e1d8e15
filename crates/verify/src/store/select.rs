//! Finds the entries that the words of a command line ask for.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::entries::{Entry, GoldenStore};

/// The entries that were asked for.
pub struct Selected<'a> {
    /// In order of name.
    pub entries: Vec<&'a Entry>,
    /// The first word that found only goldens whose capture should be there and is not.
    without_capture: Option<&'a str>,
    is_everything: bool,
    captures: &'a Path,
}

impl GoldenStore {
    /// Those of `all` that `wanted` asks for by name, folder or path; or all, if it is empty.
    pub(crate) fn select<'a>(
        &'a self,
        all: &'a [Entry],
        wanted: &'a [String],
    ) -> Result<Selected<'a>> {
        let (is_everything, captures) = (wanted.is_empty(), &*self.captures);
        let mut selected =
            Selected { entries: Vec::new(), without_capture: None, is_everything, captures };
        if is_everything {
            return Ok(Selected { entries: all.iter().collect(), ..selected });
        }
        let (index, mut chosen) = (self.index(all), BTreeSet::new());
        for word in wanted {
            let path = Path::new(word);
            let keys = [Key::Name(path.into()), Key::File(captures.join(path))];
            let keys = keys.into_iter().chain(path.canonicalize().map(Key::RealPath));
            let found: Vec<usize> =
                keys.filter_map(|key| index.get(&key)).flatten().copied().collect();
            if found.is_empty() {
                let advice = if path.is_file() {
                    "; copy that file there, or name its folder with --captures"
                } else {
                    ""
                };
                bail!("no capture in {} is named {word}{advice}", captures.display());
            }
            if !found.iter().any(|&at| all[at].capture.is_some() || all[at].is_external()) {
                selected.without_capture.get_or_insert(word);
            }
            chosen.extend(found);
        }
        Ok(Selected { entries: chosen.into_iter().map(|at| &all[at]).collect(), ..selected })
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

impl Selected<'_> {
    /// Fails if there is nothing to replay, or if a name matched only goldens whose capture is missing.
    pub fn ensure_captures(&self) -> Result<()> {
        let folder = self.captures.display();
        if let Some(word) = self.without_capture {
            bail!("no capture in {folder} is named {word}");
        }
        let which = if self.is_everything { "no captures" } else { "none of those captures" };
        ensure!(
            self.entries.iter().any(|it| it.capture.is_some()),
            "there are {which} in {folder}"
        );
        Ok(())
    }
}
