//! Which files in a golden folder are the store's own, and which are the user's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use vpxm_base::files::folder_of;
use vpxm_image::{Image, Picture, PixelHash, frame_file, frame_files};
use vpxm_replay::FrameSet;

use super::layout::{ORIGINS, PROFILE, SNAPSHOT, read_text};
use super::origins::Origins;
use super::snapshot::Outline;
use crate::verdict::Objection;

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

/// The picture of `frame` in `folder`, if it has this hash.
pub fn stored_picture(folder: &Path, frame: u64, hash: PixelHash) -> Option<Image> {
    match Picture::read(&folder.join(frame_file(frame))) {
        Ok(Picture::Plain(image)) if image.hash() == hash => Some(image),
        _ => None,
    }
}

/// What would be lost from `folder` if its goldens had `count` frames, and these new `pictures`.
pub fn objections_to(folder: &Path, count: u64, pictures: &FrameSet) -> Result<Vec<Objection>> {
    let listed = outlines(folder).into_iter().map(|outline| outline.frame_count);
    let traced = Origins::read(folder).and_then(|it| it.scenes.into_keys().next_back());
    let old_count = listed.chain(traced.map(|last| last.saturating_add(1))).max().unwrap_or(0);
    let ours = BTreeSet::from_iter(store_files(folder)?);
    let mut replaced = frame_files(folder)?;
    replaced.retain(|&frame, path| pictures.has(frame) && !ours.contains(path));
    let in_the_way = replaced.values().map(|it| Objection::InTheWay(it.display().to_string()));
    Ok(in_the_way
        .chain((count < old_count).then_some(Objection::Shorter(old_count, count)))
        .collect())
}

/// Whether `path` is, or links to, one of the [`store_files`] of some goldens.
pub fn is_golden_file(path: &Path) -> bool {
    let Ok(path) = path.canonicalize() else { return false };
    let folder = folder_of(&path);
    folder.join(SNAPSHOT).exists() && store_files(folder).is_ok_and(|files| files.contains(&path))
}
