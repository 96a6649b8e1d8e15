//! What each word of a record holds, by the layouts that the decoder read it with.

use std::ops::Range;

use derive_more::Display;

use super::profile::Words;
use super::{Command, Decoded, Field, Operation, Profile};
use crate::capture::Payload;

/// Tells the layouts of one profile apart. Each case of a variant has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LayoutId(pub(super) u32);

/// The layouts that the decoder chose for one record.
#[derive(Debug, Default)]
pub struct Layouts {
    /// For an upload's data, that of its header.
    pub action: Option<LayoutId>,
    /// That of a flush's struct.
    pub node: Option<LayoutId>,
    /// Those of a `repeat`, with the words of each entry.
    pub entries: Vec<(LayoutId, Range<usize>)>,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
#[display(rename_all = "snake_case")]
pub enum Meaning {
    Field(Field),
    Link,
    Text,
    Data,
    /// It chooses a variant, a field of another record reads it, or the profile says that it has no effect.
    Known,
}

/// The meanings that one layout gives to words.
#[derive(Clone, Debug)]
pub struct WordMap {
    /// Of its action or type.
    pub name: String,
    /// The key in the profile of the variant's case that it belongs to.
    pub variant: Option<String>,
    pub operation: Option<Operation>,
    pub(super) runs: Vec<(Meaning, Range<usize>)>,
    pub(super) words: Words,
}

impl WordMap {
    /// For each word of a vertex or an entry that has so many.
    pub fn meanings(&self, words: usize) -> Vec<Option<Meaning>> {
        let mut meanings = vec![None; words];
        self.fill(&mut meanings);
        meanings
    }

    /// Whether a payload of so many words has the field, even if in no word of its own.
    pub fn has(&self, field: Field, words: usize) -> bool {
        self.words.reading(field).is_some_and(|it| it.spans().all(|span| span.words.end <= words))
    }

    /// Leaves alone the words that have a meaning. A field that is cut short has none, unless it is a label.
    fn fill(&self, meanings: &mut [Option<Meaning>]) {
        for &(meaning, Range { start, end }) in &self.runs {
            let is_label = meaning == Meaning::Field(Field::Label);
            let run = meanings.get_mut(start..if is_label { end.min(meanings.len()) } else { end });
            run.into_iter().flatten().for_each(|word| _ = word.get_or_insert(meaning));
        }
        if matches!(self.operation, Some(Operation::Ignore | Operation::Init)) {
            return;
        }
        for (word, meaning) in meanings.iter_mut().enumerate().take(self.words.explained.end()) {
            let is_in_field = || self.runs.iter().any(|(_, run)| run.contains(&word));
            if meaning.is_none() && self.words.explained.mask(word) != 0 && !is_in_field() {
                *meaning = Some(Meaning::Known);
            }
        }
    }
}

impl Decoded<'_> {
    /// For each word of the record. The last may be one that the payload holds only part of.
    pub fn meanings(&self, profile: &Profile, payload: Payload<'_>) -> Vec<Option<Meaning>> {
        let count = payload.0.len().div_ceil(4);
        let mut meanings = vec![None; count];
        match self.command {
            Command::TooShort => {}
            Command::Note(_) => meanings.fill(Some(Meaning::Text)),
            Command::UploadData { .. } => meanings.fill(Some(Meaning::Data)),
            Command::Init(text) => {
                meanings[..(text.len() + 1).div_ceil(4).min(count)].fill(Some(Meaning::Text))
            }
            _ => {
                let Layouts { action, node, entries } = &self.layouts;
                let whole = [action, node].into_iter().flatten().map(|&layout| (layout, 0..count));
                for (layout, words) in entries.iter().cloned().chain(whole) {
                    profile.word_map(layout).fill(&mut meanings[words.start..words.end.min(count)]);
                }
            }
        }
        meanings
    }
}
