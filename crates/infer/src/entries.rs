//! The ways in which a record may hold a run of entries.

use std::slice::ChunksExact;

/// A profile's `repeat`.
#[derive(Clone, Copy, PartialEq)]
pub struct Repeat {
    /// The word that counts the entries. Without one, they run to the record's end.
    pub count: Option<usize>,
    pub first: usize,
    pub stride: usize,
}

impl Repeat {
    /// `None` if the record cannot be read like this.
    pub fn entries(self, words: &[u32]) -> Option<ChunksExact<'_, u32>> {
        let rest = words.get(self.first..)?;
        let rest = match self.count {
            Some(word) => rest.get(..(*words.get(word)? as usize).checked_mul(self.stride)?)?,
            None => Some(rest).filter(|rest| rest.len() % self.stride == 0)?,
        };
        Some(rest.chunks_exact(self.stride))
    }

    /// Whether every record can be read like this, and some record has several entries.
    pub fn fits<'a>(self, records: impl Iterator<Item = &'a [u32]>) -> bool {
        let mut counts = records.map(|words| Some(self.entries(words)?.len()));
        counts.try_fold(0, |most, count| Some(count?.max(most))).is_some_and(|most| most > 1)
    }

    /// `content` is the setting that says what an entry holds.
    pub fn setting(self, content: &str) -> String {
        let Self { count, first, stride } = self;
        let count = count.map(|word| format!("count = {word}, ")).unwrap_or_default();
        format!("repeat = {{ {count}first = {first}, stride = {stride}, {content} }}")
    }
}
