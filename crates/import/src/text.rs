//! Text, numbers and places in it, as every reader needs them.

use std::fmt::Display;
use std::path::Path;

use anyhow::anyhow;
use vpxm_base::files::{decode_text, line_at, strip_ending};
use vpxm_base::text::shortened;

/// The most words, brackets or XML nodes that a file is parsed into, which bounds the memory used.
pub const MAX_TOKENS: u32 = 1 << 24;

/// A parse error with a line number. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct LineError {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl LineError {
    pub(super) fn new(line: usize, message: impl Display) -> Self {
        Self { line, message: message.to_string() }
    }

    pub(super) fn in_file(self, file: &Path) -> anyhow::Error {
        Place { file, line: self.line }.error(self.message)
    }
}

/// A line of a file.
#[derive(Clone, Copy, derive_more::Display)]
#[display("{}:{line}", file.display())]
pub struct Place<'a> {
    pub file: &'a Path,
    pub line: usize,
}

impl Place<'_> {
    pub fn error(self, message: impl Display) -> anyhow::Error {
        anyhow!("{self}: {message}")
    }
}

/// A file's text with plain line ends, less a byte-order mark and DOS's final Ctrl-Z.
/// Code-page bytes, which belong in comments, become U+FFFD.
pub fn decode(bytes: &[u8]) -> Result<String, LineError> {
    let text = decode_text(bytes);
    let text = text.trim_end_matches(['\x1a', '\0', '\r', '\n']);
    let mut text = text.replace("\r\n", "\n");
    if text.contains('\r') {
        text = text.replace('\r', "\n");
    }
    match text.find('\0') {
        Some(at) => Err(LineError::new(
            line_at(&text, at),
            "a zero byte: the file is binary, or UTF-16 with no byte-order mark; save it as UTF-8",
        )),
        None => Ok(text),
    }
}

/// `text` less its `//` and `/* */` comments, with the same line numbers. Strings are left alone.
pub fn without_comments(text: &str) -> Result<String, LineError> {
    let (mut code, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find(['/', '"']) {
        code += &rest[..at];
        rest = &rest[at..];
        // Within a word, as in the name `Paint/*`, `/*` starts no comment.
        let is_in_word = code.ends_with(char::is_alphabetic);
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if rest.starts_with("/*") && !is_in_word {
            let unclosed = || LineError::new(line_at(&code, code.len()), "a `/*` has no `*/`");
            let length = rest[2..].find("*/").ok_or_else(unclosed)? + 4;
            code.push(' ');
            code.extend(rest[..length].matches('\n'));
            length
        } else {
            let string = rest.strip_prefix('"').and_then(|inside| inside.find(['"', '\n']));
            let length = string.map_or(1, |end| end + 2);
            code += &rest[..length];
            length
        };
        rest = &rest[length..];
    }
    Ok(code + rest)
}

/// The lines that are not blank: each one's number, its first word, and the rest, trimmed.
pub fn statements(
    text: &str,
    comment_start: impl Fn(&str) -> Option<usize>,
) -> impl Iterator<Item = (usize, &str, &str)> {
    (1..).zip(text.lines()).filter_map(move |(number, line)| {
        let line = line[..comment_start(line).unwrap_or(line.len())].trim();
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        (!line.is_empty()).then_some((number, keyword, rest.trim_start()))
    })
}

/// A finite number.
pub fn number(word: &str) -> Result<f32, String> {
    let value = word.trim().parse().ok().filter(|value: &f32| value.is_finite());
    value.ok_or_else(|| format!("{} is not a number", quoted(word)))
}

/// Exactly `N` finite numbers.
pub fn numbers<'a, const N: usize>(
    words: impl IntoIterator<Item = &'a str>,
) -> Result<[f32; N], String> {
    let values = words.into_iter().map(number).collect::<Result<Vec<_>, _>>()?;
    values.try_into().map_err(|found: Vec<_>| format!("expected {N} numbers, not {}", found.len()))
}

/// A word from a file, cut short enough for a message.
pub fn quoted(word: &str) -> String {
    format!("`{}`", shortened(word, 60))
}

/// `name` less whichever of `endings` it has.
pub fn stem<'a>(name: &'a str, endings: &[&str]) -> &'a str {
    endings.iter().find_map(|ending| strip_ending(name, ending)).unwrap_or(name)
}
