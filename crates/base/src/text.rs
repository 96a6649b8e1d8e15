//! Text from files, wording that every message shares, and the endings of names.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;
use std::{fs, io};

/// The bytes of any text format: UTF-8, or UTF-16 if a byte-order mark says so. The mark is dropped,
/// and malformed bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A whole text file, through [`decode`].
pub fn read(path: &Path) -> io::Result<String> {
    Ok(decode(&fs::read(path)?).into_owned())
}

/// The number, from 1, of the line that holds a byte.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// Spells out control characters, so that a name from a capture or a folder cannot drive a terminal.
pub fn printable(text: impl Display) -> String {
    let mut safe = String::new();
    for character in text.to_string().chars() {
        if character.is_control() {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// "1 frame", "3 frames".
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let plural = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// The context for an error in reading a file.
pub fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// The error for a capture that commits no frame.
pub fn no_frames(capture: &Path) -> anyhow::Error {
    anyhow::anyhow!("{}: the capture has no frames", capture.display())
}

/// `text`, cut short with "..." if it has more than `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

/// `name` less an ending that it has in any letter case, as DOS writes names in capitals.
pub fn strip_ending<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (stem, tail) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    tail.eq_ignore_ascii_case(ending).then_some(stem)
}
