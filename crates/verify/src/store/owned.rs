//! Which files in a golden folder are the store's own, and which are the user's.

use std::path::{Path, PathBuf};

use anyhow::Result;
use vpxm_base::files::folder_of;
use vpxm_image::frame_files;

use super::layout::{ORIGINS, PROFILE, SNAPSHOT, read_text};
use super::snapshot::Outline;

/// The files in `folder`, which need not exist, that `bless` may replace or remove. The snapshot is
/// last. A picture is among them only if the snapshot makes it a key frame: any other is the user's.
pub fn store_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let keys: Vec<_> = outlines(folder).iter().filter_map(Outline::key_frames).collect();
    let mut pictures = frame_files(folder)?;
    pictures.retain(|&frame, _| keys.iter().any(|keys| keys.has(frame)));
    let texts = [PROFILE, ORIGINS, SNAPSHOT].map(|name| folder.join(name));
    let texts = texts.into_iter().filter(|path| path.symlink_metadata().is_ok());
    Ok(pictures.into_values().chain(texts).collect())
}

/// Whatever can be read from the snapshot in `folder`, even if it is corrupt.
pub fn outlines(folder: &Path) -> Vec<Outline> {
    read_text(&folder.join(SNAPSHOT)).map(|text| Outline::of_each_side(&text)).unwrap_or_default()
}

/// Whether `path` is, or links to, one of the [`store_files`] of some goldens.
pub fn is_golden_file(path: &Path) -> bool {
    let Ok(path) = path.canonicalize() else { return false };
    let folder = folder_of(&path);
    folder.join(SNAPSHOT).exists() && store_files(folder).is_ok_and(|files| files.contains(&path))
}
