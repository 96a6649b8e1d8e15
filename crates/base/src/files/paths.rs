//! Questions about paths: what they name, where they lead and what lies below them.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path};

use anyhow::{Result, bail, ensure};
use same_file::Handle;
use walkdir::WalkDir;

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

/// `name` less an ending that it has in any letter case, as DOS writes names in capitals.
pub fn strip_ending<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (stem, tail) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    tail.eq_ignore_ascii_case(ending).then_some(stem)
}

/// The folder that holds `file`: `.` for a bare name.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Refuses a `path` below `root` that leads through a symbolic link, and so perhaps out of `root`.
pub fn ensure_no_links(root: &Path, path: &Path) -> Result<()> {
    for step in path.ancestors().take_while(|step| *step != root) {
        ensure!(
            !step.is_symlink(),
            "{} is a symbolic link, and nothing is written outside {}",
            step.display(),
            root.display()
        );
    }
    Ok(())
}

/// Whether `path` is `folder` or lies below it, by any name or link. Neither need exist yet.
pub fn lies_within(path: &Path, folder: &Path) -> bool {
    let resolve = |path: &Path| {
        let mut resolved = std::env::current_dir().unwrap_or_default();
        for part in path.components() {
            match part {
                Component::ParentDir => drop(resolved.pop()),
                _ => resolved.push(part),
            }
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
        resolved
    };
    resolve(path).starts_with(resolve(folder))
}

/// Everything below `root` in a fixed order, through links, but for names that start with a dot.
pub fn visible_entries(
    root: &Path,
) -> impl Iterator<Item = Result<walkdir::DirEntry, walkdir::Error>> {
    let walk = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
    walk.into_iter().filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
}

/// The path from `root`, with `/` on every system.
pub fn relative_name(root: &Path, path: &Path) -> String {
    let parts = path.strip_prefix(root).unwrap_or(path).iter();
    parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}
