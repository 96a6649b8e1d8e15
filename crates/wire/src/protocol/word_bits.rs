//! A set of a record's bits.

use std::fmt;
use std::ops::Range;

use itertools::Itertools;

use crate::capture::Payload;

/// Words beyond this many are not watched.
const MAX_WATCHED_WORDS: usize = 1024;

/// A mask for each word.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct WordBits {
    masks: Vec<u32>,
    /// How many words from the start have all of their bits in the set.
    whole_words: usize,
}

impl WordBits {
    pub fn insert(&mut self, words: Range<usize>, mask: u32) {
        let end = words.end.min(MAX_WATCHED_WORDS);
        if mask == 0 || words.start >= end {
            return;
        }
        self.masks.resize(self.masks.len().max(end), 0);
        self.masks[words.start..end].iter_mut().for_each(|bits| *bits |= mask);
        while self.masks.get(self.whole_words) == Some(&u32::MAX) {
            self.whole_words += 1;
        }
    }

    #[inline]
    pub fn mask(&self, word: usize) -> u32 {
        self.masks.get(word).copied().unwrap_or(0)
    }

    /// Whether the set has every bit of the first `words` words.
    #[inline]
    pub fn covers(&self, words: usize) -> bool {
        words.min(MAX_WATCHED_WORDS) <= self.whole_words
    }

    /// Makes `words` a payload's first `count`, with the bits of this set cleared.
    #[inline]
    pub fn outside(&self, payload: Payload<'_>, count: usize, words: &mut Vec<u32>) {
        words.clear();
        words.extend(payload.words().take(count.min(MAX_WATCHED_WORDS)));
        words.iter_mut().zip(&self.masks).for_each(|(word, mask)| *word &= !mask);
    }

    /// The first word after the last that has a bit in the set.
    pub fn end(&self) -> usize {
        self.masks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.masks.is_empty()
    }

    /// The bits that `other` lacks.
    pub fn without(&self, other: &Self) -> Self {
        self.masked(|word| !other.mask(word))
    }

    /// The bits of the words in which `other` has none.
    pub fn without_words_of(&self, other: &Self) -> Self {
        self.masked(|word| if other.mask(word) == 0 { u32::MAX } else { 0 })
    }

    fn masked(&self, kept: impl Fn(usize) -> u32) -> Self {
        let mut rest = Self::default();
        for (word, &mask) in self.masks.iter().enumerate() {
            rest.insert(word..word + 1, mask & kept(word));
        }
        rest
    }
}

/// "word 3", or "words 2 (bit 4), 6-19". Only a single bit is named, as several probably form a number.
impl fmt::Display for WordBits {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.masks.iter().enumerate().filter(|&(_, &mask)| mask != 0).collect();
        out.write_str(if words.len() == 1 { "word" } else { "words" })?;
        let runs =
            words.chunk_by(|(a, x), (b, y)| a + 1 == *b && x.count_ones().min(y.count_ones()) > 1);
        let mut runs = runs.map(|run| match (run[0], run[run.len() - 1].0) {
            ((first, _), last) if first != last => format!(" {first}-{last}"),
            ((word, mask), _) if mask.is_power_of_two() => {
                format!(" {word} (bit {})", mask.ilog2())
            }
            ((word, _), _) => format!(" {word}"),
        });
        out.write_str(&runs.join(","))
    }
}
