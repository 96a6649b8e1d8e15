//! The files in a capture's golden folder.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::snapshot::read_text;
use crate::protocol::Profile;

pub const SNAPSHOT: &str = "frames.snap";
pub const PROFILE: &str = "profile.toml";
pub const ORIGINS: &str = "origins.txt";

pub fn picture(frame: u64) -> String {
    format!("{frame:06}.png")
}

/// A stored profile stands alone, so reading it opens no other file.
pub fn stored_profile(folder: &Path) -> Result<Profile> {
    let path = folder.join(PROFILE);
    let profile = read_text(&path).and_then(|text| Profile::parse(&text));
    profile.with_context(|| format!("cannot read {}", path.display()))
}

/// Whether `bless` may replace or remove a file of this name.
pub fn is_store_file(name: &OsStr) -> bool {
    let name = name.to_str().unwrap_or_default();
    let frame = name.strip_suffix(".png").and_then(|number| number.parse().ok());
    [SNAPSHOT, PROFILE, ORIGINS].contains(&name) || frame.is_some_and(|it| picture(it) == name)
}

/// The store's own files in `folder`, which need not exist.
pub fn store_files(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let entries = entries.with_context(|| format!("cannot list {}", folder.display()))?;
    Ok(entries.iter().filter(|it| is_store_file(&it.file_name())).map(|it| it.path()).collect())
}

/// Whether `name` stays below the folder that it is joined to.
pub fn is_name(name: &str) -> bool {
    let mut parts = Path::new(name).components();
    !name.is_empty() && parts.all(|part| matches!(part, Component::Normal(_)))
}
