//! Text files, as every reader takes them.

use std::borrow::Cow;
use std::path::Path;
use std::{fs, io};

/// The bytes of any text format: UTF-8, or UTF-16 if a byte-order mark says so. The mark is dropped,
/// and malformed bytes become U+FFFD.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A whole text file, through [`decode_text`].
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(decode_text(&fs::read(path)?).into_owned())
}

/// The number, from 1, of the line that holds a byte.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}
