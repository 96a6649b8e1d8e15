//! Finds files as DOS would: in any letter case, and with either slash.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::{Itertools, chain};
use vpxm_base::files::folder_of;

pub struct Finder {
    /// The source's folder, then the user's.
    folders: Vec<PathBuf>,
    /// Each folder's entries, by their names in lower case.
    listings: HashMap<PathBuf, BTreeMap<String, PathBuf>>,
}

impl Finder {
    pub fn new(source: &Path, folders: &[PathBuf]) -> Self {
        let folders = [&[folder_of(source).to_owned()], folders].concat();
        Self { folders, listings: HashMap::new() }
    }

    /// Where to look for what `file` names: beside it first.
    pub fn folders_for(&self, file: &Path) -> Vec<PathBuf> {
        let others = self.folders.iter().map(PathBuf::as_path);
        chain([folder_of(file)], others).unique().map(Path::to_owned).collect()
    }

    /// Those folders as a list, for a message.
    pub fn searched(&self, file: &Path) -> String {
        self.folders_for(file).iter().map(|folder| folder.display()).join(", ")
    }

    /// The file `stem` + one of `endings`, as named in `file`. A nearer folder wins over an earlier
    /// ending. Exporters leave their own machine's folders in names, so the bare name is tried last.
    pub fn find(&mut self, file: &Path, stem: &str, endings: &[&str]) -> Option<PathBuf> {
        let stem = stem.replace('\\', "/");
        let bare = stem.rsplit_once('/').map(|(_, bare)| bare);
        let folders = self.folders_for(file);
        [Some(stem.as_str()), bare].into_iter().flatten().find_map(|stem| {
            folders.iter().find_map(|folder| {
                endings.iter().find_map(|ending| self.resolve(folder, &format!("{stem}{ending}")))
            })
        })
    }

    /// Every file with this ending that `file` can reach, nearest folder first.
    pub fn all(&mut self, file: &Path, ending: &str) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for folder in self.folders_for(file) {
            let entries = self.listing(&folder).iter();
            let matches = entries.filter(|(name, path)| name.ends_with(ending) && path.is_file());
            found.extend(matches.map(|(_, path)| path.clone()));
        }
        found
    }

    fn resolve(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        let exact = folder.join(name);
        if exact.is_file() {
            return Some(exact);
        }
        let mut path = folder.to_owned();
        for step in name.split('/') {
            path = match step {
                "." | ".." => path.join(step),
                _ => self.listing(&path).get(&step.to_lowercase())?.clone(),
            };
        }
        path.is_file().then_some(path)
    }

    fn listing(&mut self, folder: &Path) -> &BTreeMap<String, PathBuf> {
        self.listings.entry(folder.to_owned()).or_insert_with(|| {
            // A folder that cannot be listed holds nothing, and the error for the file names it.
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            // Of names that differ only in case, the same one must win on every system.
            let entries = entries.sorted_by_key(fs::DirEntry::file_name);
            entries.map(|it| (it.file_name().to_string_lossy().to_lowercase(), it.path())).collect()
        })
    }
}
