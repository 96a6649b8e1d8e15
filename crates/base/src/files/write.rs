//! Writing files so that each appears whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

use super::paths::folder_of;

/// Writes `bytes` to `path` through [`write_with`].
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes)?))
}

/// Lets `fill` write a temporary file beside `path`, then renames it into place.
///
/// A symbolic link at `path` is replaced, not followed. Missing folders are made.
pub fn write_with<T>(path: &Path, fill: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let place = || cannot_write(path);
    // Renaming would replace a device or a pipe, such as /dev/null, with a plain file.
    if fs::symlink_metadata(path).is_ok_and(|kind| !kind.is_file() && !kind.is_symlink()) {
        return write_in_place(path, fill);
    }
    let folder = folder_of(path);
    fs::create_dir_all(folder).with_context(place)?;
    let (_listed, mut temporary) = Temporary::make(|| {
        tempfile::Builder::new().prefix(".vpxm-").make_in(folder, |path| File::create_new(path))
    })
    .with_context(place)?;
    let value = fill(temporary.as_file_mut()).map_err(|error| naming(path, error))?;
    temporary.persist(path).map_err(|failure| failure.error).with_context(place)?;
    Ok(value)
}

/// As [`write_with`], but a symbolic link at `path` is followed. For a file that the user named.
pub fn write_through_link<T>(path: &Path, fill: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    if !path.is_symlink() || !path.exists() {
        return write_with(path, fill);
    }
    match path.canonicalize() {
        Ok(target) => write_with(&target, fill),
        // It leads to something that has no path, as /dev/stdout does to a pipe.
        Err(_) => write_in_place(path, fill),
    }
}

fn write_in_place<T>(path: &Path, fill: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let mut file = File::create(path).with_context(|| cannot_write(path))?;
    fill(&mut file).map_err(|error| naming(path, error))
}

/// An error from the system does not say which file was being written.
fn naming(path: &Path, error: anyhow::Error) -> anyhow::Error {
    if error.is::<io::Error>() { error.context(cannot_write(path)) } else { error }
}

static TEMPORARIES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn temporaries() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lists a temporary file or folder for [`remove_temporaries_and`], since a signal runs no destructor.
pub struct Temporary(PathBuf);

impl Temporary {
    pub fn make<T: AsRef<Path>>(make: impl FnOnce() -> io::Result<T>) -> io::Result<(Self, T)> {
        let mut listed = temporaries();
        let made = make()?;
        listed.insert(made.as_ref().into());
        Ok((Self(made.as_ref().into()), made))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        temporaries().remove(&self.0);
    }
}

/// Removes every [`Temporary`], and lets no thread make another while `end` ends the process.
pub fn remove_temporaries_and(end: impl FnOnce()) {
    let listed = temporaries();
    for path in listed.iter() {
        _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
    end();
}

/// Removes a file, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", path.display())),
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
