//! Replacing one capture's goldens all at once.
//!
//! The new folder is built aside. Then the old one is renamed out of the way, and the new one into
//! its place. If the process dies between the two, readers find the old goldens where they were put
//! ([`current_folder`]), and the next writer puts them back ([`recover`]).

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use vpxm_base::files::{self, Temporary, ensure_no_links};
use vpxm_image::frame_files;

use super::layout::{SNAPSHOT, is_name};
use super::owned::store_files;

const WORK: &str = ".vpxm-bless";

/// Captures are staged in parallel, but swapped one at a time.
static SWAP: Mutex<()> = Mutex::new(());

/// Where replaced goldens wait to be removed, each under its name.
pub fn retired_root(golden: &Path) -> PathBuf {
    golden.join(WORK).join("old")
}

/// The folder that holds the goldens of `name`, if any does; else where they would be.
pub fn current_folder(golden: &Path, name: &str) -> PathBuf {
    let (home, retired) = (golden.join(name), retired_root(golden).join(name));
    if !has_snapshot(&home) && has_snapshot(&retired) { retired } else { home }
}

fn has_snapshot(folder: &Path) -> bool {
    folder.join(SNAPSHOT).exists()
}

/// Completes or undoes an interrupted swap. The caller holds the store's lock.
pub fn recover(golden: &Path) -> Result<()> {
    finish_swap(golden)?;
    remove_folder(&golden.join(WORK))
}

fn remove_folder(folder: &Path) -> Result<()> {
    match folder.exists() {
        true => fs::remove_dir_all(folder).with_context(|| cannot("remove", folder)),
        false => Ok(()),
    }
}

/// As [`recover`], but leaves alone the folders that other captures are being staged in.
fn finish_swap(golden: &Path) -> Result<()> {
    let (note, root) = (golden.join(WORK).join("name"), retired_root(golden));
    ensure_no_links(golden, &root)?;
    if note.exists() {
        let name = fs::read_to_string(&note).with_context(|| cannot("read", &note))?;
        let (home, retired) = (golden.join(&name), root.join(&name));
        if is_name(&name) && retired.exists() {
            ensure_no_links(golden, &home)?;
            ensure_no_links(golden, &retired)?;
            settle(&retired, &home).with_context(|| cannot("write", &home))?;
        }
        // The note goes first: half-removed goldens must never be settled again.
        files::remove(&note)?;
    }
    remove_folder(&root)
}

/// Puts the old goldens back if no new ones came; otherwise rescues the files that are not ours.
fn settle(retired: &Path, home: &Path) -> Result<()> {
    if !home.exists() {
        return Ok(fs::rename(retired, home)?);
    }
    // Something else may have made the folder again since the process died.
    let replaced = if has_snapshot(home) { store_files(retired)? } else { Vec::new() };
    let replaced = BTreeSet::from_iter(replaced);
    let mut entries = fs::read_dir(retired)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(|entry| entry.file_name() == SNAPSHOT);
    for entry in entries {
        let target = home.join(entry.file_name());
        if !replaced.contains(&entry.path()) && !target.exists() {
            fs::rename(entry.path(), target)?;
        }
    }
    Ok(())
}

fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} {}", path.display())
}

/// A capture's next goldens. Nothing is on disk until the first [`write`](Self::write).
pub struct Staging<'a> {
    golden: &'a Path,
    name: &'a str,
    /// Until the swap begins, a signal removes the new folder.
    temporary: Option<Temporary>,
}

impl<'a> Staging<'a> {
    pub fn new(golden: &'a Path, name: &'a str) -> Result<Self> {
        ensure_no_links(golden, &golden.join(name))?;
        let mut staging = Self { golden, name, temporary: None };
        staging.temporary = Some(Temporary::make(|| Ok(staging.folder()))?.0);
        Ok(staging)
    }

    fn folder(&self) -> PathBuf {
        self.golden.join(WORK).join("new").join(self.name)
    }

    pub fn write(&self, file: &str, bytes: &[u8]) -> Result<()> {
        files::write_with(&self.folder().join(file), |file| {
            file.write_all(bytes)?;
            // Some file systems report a full disk only now.
            Ok(file.sync_data()?)
        })
    }

    /// Makes the goldens the files that were written, and those of `wanted` that were not.
    /// Tells whether anything changed.
    pub fn commit(mut self, wanted: &BTreeSet<String>) -> Result<bool> {
        let _turn = SWAP.lock();
        finish_swap(self.golden)?;
        self.temporary = None;
        let (home, new) = (self.golden.join(self.name), self.folder());
        let is_stale = |path: &PathBuf| {
            !wanted.contains(path.file_name().unwrap_or_default().to_string_lossy().as_ref())
        };
        frame_files(&new)?.into_values().filter(is_stale).try_for_each(|it| files::remove(&it))?;
        if !new.exists() && !store_files(&home)?.iter().any(is_stale) {
            return Ok(false);
        }
        files::write(&self.golden.join(WORK).join("name"), self.name.as_bytes())?;
        let swap = || {
            fs::create_dir_all(&new)?;
            for file in wanted.iter().filter(|file| !new.join(file).exists()) {
                let (from, to) = (home.join(file), new.join(file));
                fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
            }
            if home.exists() {
                rename_into(&home, &retired_root(self.golden).join(self.name))?;
            }
            rename_into(&new, &home)
        };
        swap().with_context(|| cannot("write", &home))?;
        finish_swap(self.golden)?;
        Ok(true)
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        // What cannot be tidied now is tidied by the next run.
        let _turn = SWAP.lock();
        let _ = finish_swap(self.golden).and_then(|()| remove_folder(&self.folder()));
    }
}

fn rename_into(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(from, to)
}
