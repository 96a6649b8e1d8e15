//! Removing goldens that have lost their capture.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use vpxm_base::files::{self, ensure_no_links};

use super::entries::{Entry, GoldenStore};
use super::owned::store_files;

impl GoldenStore {
    /// Refuses to prune where the captures are more likely hidden than deleted. `chosen` are
    /// those of `all` that the words `wanted` asked for.
    pub(crate) fn ensure_safe_to_prune(
        &self,
        all: &[Entry],
        chosen: &[&Entry],
        wanted: &[String],
    ) -> Result<()> {
        let is_orphan = |entry: &&&Entry| entry.capture.is_none() && !entry.is_external();
        let to_prune: BTreeSet<_> =
            chosen.iter().filter(is_orphan).map(|it| Path::new(&it.name)).collect();
        if to_prune.is_empty() {
            return Ok(());
        }
        let (captures, golden) = (self.captures.display(), self.golden.display());
        if let Some((entry, name)) = self.blessed_from_above(all) {
            bail!(
                "will not prune: {captures} seems to be only a part of the captures, as its {} has goldens named {}; \
                 give --captures the whole folder, or add --force",
                entry.name,
                name.display()
            );
        }
        let named: BTreeSet<_> = wanted.iter().map(Path::new).collect();
        if to_prune.is_subset(&named) && self.captures.is_dir() {
            return Ok(());
        }
        if let Some(fault) = all.iter().find_map(|entry| entry.fault.as_ref()) {
            bail!("will not prune while a capture may be hidden: {fault}");
        }
        ensure!(
            all.iter().any(|entry| entry.capture.is_some() && entry.goldens.is_some()),
            "will not prune: none of the goldens in {golden} matches a capture in {captures}; \
             if those are the right folders, name the goldens to remove, or add --force"
        );
        Ok(())
    }

    /// A capture whose goldens are named as from a folder above the captures folder, and that name.
    fn blessed_from_above<'a>(&self, all: &'a [Entry]) -> Option<(&'a Entry, &'a Path)> {
        let orphans = all.iter().filter(|entry| entry.capture.is_none());
        let orphans: BTreeSet<_> = orphans.map(|entry| Path::new(&entry.name)).collect();
        let captures = std::path::absolute(&self.captures).ok()?;
        let mut prefixes =
            captures.ancestors().skip(1).filter_map(|above| captures.strip_prefix(above).ok());
        prefixes.find_map(|prefix| {
            let mut present = all.iter().filter(|entry| entry.capture.is_some());
            present.find_map(|entry| Some((entry, *orphans.get(&*prefix.join(&entry.name))?)))
        })
    }
}

/// Removes the store's own files from `folder`, and then the folders that this leaves empty.
pub fn prune(golden: &Path, folder: &Path) -> Result<()> {
    ensure_no_links(golden, folder)?;
    // The snapshot goes last, so that the next run still finds what a killed one left.
    store_files(folder)?.iter().try_for_each(|file| files::remove(file))?;
    for step in folder.ancestors().take_while(|step| *step != golden) {
        if fs::remove_dir(step).is_err() {
            break;
        }
    }
    Ok(())
}
