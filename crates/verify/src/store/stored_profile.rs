//! `profile.toml`: the profile that a capture's goldens were drawn with.
//!
//! People edit it in place. Its first line is a comment with a checksum of the rest, by which
//! `bless` tells a file that it may replace from one that holds someone's work.

use std::path::Path;

use anyhow::{Context, Result};
use twox_hash::XxHash3_64;
use vpxm_wire::protocol::Profile;

use super::layout::{PROFILE, read_text};

const HEADING: &str = "# `vpxm bless` wrote this, and keeps it if you edit it. Checksum: ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edits {
    None,
    Edited,
    /// It has no checksum.
    Unknown,
}

/// A stored profile stands alone, so reading it opens no other file.
pub fn read(folder: &Path) -> Result<Profile> {
    let path = folder.join(PROFILE);
    let profile = read_text(&path).and_then(|text| Profile::parse(&text));
    profile.with_context(|| format!("cannot read {}", path.display()))
}

pub fn to_file(profile: &Profile) -> String {
    let body = profile.to_toml();
    format!("{HEADING}{:016x}\n{body}", checksum(&body))
}

/// `None` if there is no file.
pub fn edits(folder: &Path) -> Option<Edits> {
    let path = folder.join(PROFILE);
    let Ok(text) = read_text(&path) else { return path.exists().then_some(Edits::Unknown) };
    Some(match text.strip_prefix(HEADING).and_then(|rest| rest.split_once('\n')) {
        Some((sum, body)) if u64::from_str_radix(sum.trim(), 16) == Ok(checksum(body)) => {
            Edits::None
        }
        Some(_) => Edits::Edited,
        None => Edits::Unknown,
    })
}

/// Tells whether two runs had the same file.
pub fn fingerprint(folder: &Path) -> Option<String> {
    read_text(&folder.join(PROFILE)).ok().map(|text| format!("{:016x}", checksum(&text)))
}

/// Line ends and other blank space do not count.
fn checksum(text: &str) -> u64 {
    XxHash3_64::oneshot(text.split_whitespace().collect::<Vec<_>>().join(" ").as_bytes())
}
