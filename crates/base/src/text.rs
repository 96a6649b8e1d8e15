//! Wording that every message shares.

use std::fmt::Display;
use std::path::Path;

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
