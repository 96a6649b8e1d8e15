//! Writing files so that each appears whole or not at all, and never in place of an input.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use same_file::Handle;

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

/// Up to `count` bytes from the start of a plain file; none if it is not one or cannot be read.
pub fn first_bytes(path: &Path, count: usize) -> Vec<u8> {
    let mut start = Vec::new();
    // Opening a pipe would block.
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(count as u64).read_to_end(&mut start));
    }
    start
}

pub fn starts_with(path: &Path, magic: &[u8]) -> bool {
    first_bytes(path, magic.len()) == magic
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Refuses an output that is one of the inputs, by any name or link. `-` is the file behind stdin.
pub fn ensure_not_input(output: &Path, inputs: &[&Path]) -> Result<()> {
    // Opening a pipe to identify it would block.
    let identify = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let Some(written) = identify(output) else { return Ok(()) };
    for &input in inputs {
        let read = if input == Path::new("-") { Handle::stdin().ok() } else { identify(input) };
        if read.as_ref() == Some(&written) {
            bail!("will not write {}: it is the input {}", output.display(), input.display());
        }
    }
    Ok(())
}

/// In any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// The folder that holds `file`: `.` for a bare name.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
