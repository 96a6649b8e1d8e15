//! The names of a finding's files.

use twox_hash::XxHash3_64;
use vpxm_verify::PictureKind;

pub(super) const IMAGES: &str = "images";
const ENDINGS: [&str; 5] = ["expected.png", "actual.png", "diff.png", "golden.png", "js"];

/// Starts the names of a finding's files. It is safe in a URL, on any file system and in a CI
/// artifact, whatever the capture is called.
pub(super) fn stem(name: &str, frame: u64) -> String {
    let safe = |it: char| if it.is_ascii_alphanumeric() { it } else { '-' };
    let slug: String = name.chars().map(safe).take(40).collect();
    format!("{}.{:016x}.{frame:06}", slug.trim_matches('-'), XxHash3_64::oneshot(name.as_bytes()))
        .trim_start_matches('.')
        .into()
}

pub(super) fn picture_path(stem: &str, view: PictureKind) -> String {
    format!("{IMAGES}/{stem}.{}.png", view.name())
}

/// Of the picture that a key frame would get if the change were accepted.
pub(super) fn golden_path(name: &str, frame: u64) -> String {
    format!("{IMAGES}/{}.golden.png", stem(name, frame))
}

pub(super) fn script_path(stem: &str) -> String {
    format!("{IMAGES}/{stem}.js")
}

pub(super) fn is_picture_file(name: &str) -> bool {
    let stem = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)?.strip_suffix('.'));
    let mut parts = stem.unwrap_or_default().rsplit('.');
    parts.next().is_some_and(|frame| frame.parse::<u64>().is_ok())
        && parts
            .next()
            .is_some_and(|hash| hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok())
}
