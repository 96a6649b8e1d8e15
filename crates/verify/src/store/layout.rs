//! The files in a capture's golden folder.

use std::fs;
use std::path::{Component, Path};

use anyhow::{Result, ensure};

pub const SNAPSHOT: &str = "frames.snap";
pub const PROFILE: &str = "profile.toml";
pub const ORIGINS: &str = "origins.txt";

/// Whether `name` stays below the folder that it is joined to.
pub fn is_name(name: &str) -> bool {
    let mut parts = Path::new(name).components();
    !name.is_empty() && parts.all(|part| matches!(part, Component::Normal(_)))
}

/// Refuses a pipe or a device, since reading one may never end.
pub fn read_text(path: &Path) -> Result<String> {
    ensure!(fs::metadata(path)?.is_file(), "it is not a plain file");
    Ok(vpxm_base::files::read_text(path)?)
}
