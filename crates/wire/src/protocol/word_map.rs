//! Which words of a record a profile gives a meaning to.

use std::ops::Range;

use derive_more::Display;
use smallvec::SmallVec;

use super::profile::{Context, Reading, Varied, Words};
use super::{ActionLayout, Command, Field, NodeLayout, Operation, Profile};
use crate::capture::{Payload, Record};

/// Looking a word up takes time in proportion to the runs, so later entries are left out.
const MAX_ENTRIES: usize = 256;

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
#[display(rename_all = "snake_case")]
pub enum Meaning {
    Field(Field),
    Link,
    Text,
    Data,
    /// It chooses a variant, or the profile says that it has no effect.
    Known,
}

/// Runs of words. The last word may be one that the payload holds only part of.
#[derive(Default)]
pub struct WordMap {
    runs: SmallVec<[(Meaning, Range<usize>); 12]>,
    /// Those that the record has, even if in no word of its own.
    fields: SmallVec<[Field; 12]>,
    /// The words in the payload.
    end: usize,
}

impl WordMap {
    /// `command` may have been decoded under a profile that extends `profile`. A variant that is chosen
    /// by another record than this one is not followed.
    pub fn of(profile: &Profile, record: Record<'_>, command: &Command<'_>) -> Self {
        let payload = record.payload;
        let mut map = Self { end: payload.0.len().div_ceil(4), ..Self::default() };
        match (command, profile.action(record.action)) {
            (Command::Note(_), _) => map.add(Meaning::Text, 0..map.end),
            (Command::TooShort, _) | (_, None) => {}
            (Command::UploadData { .. }, _) => map.add(Meaning::Data, 0..map.end),
            (Command::Init(text), _) => {
                map.add(Meaning::Text, 0..(text.len() + 1).div_ceil(4).min(map.end))
            }
            (_, Some(layout)) => Context::alone(|context| {
                map.add_action(layout.select(payload, context), payload, context);
                if let Command::Flush(flush) = command
                    && let Some(node) = profile.node_type(flush.kind)
                {
                    map.add_node(node.select(payload, context), payload, context);
                }
            }),
        }
        map
    }

    pub fn meaning(&self, word: usize) -> Option<Meaning> {
        self.runs.iter().find(|(_, words)| words.contains(&word)).map(|&(meaning, _)| meaning)
    }

    pub fn has(&self, field: Field) -> bool {
        self.fields.contains(&field)
    }

    fn add_action(
        &mut self,
        layout: &ActionLayout,
        payload: Payload<'_>,
        context: &mut Context<'_>,
    ) {
        if layout.operation == Operation::Ignore {
            return;
        }
        if let Some(count) = layout.vertex_count_word(payload) {
            self.add(Meaning::Field(Field::Count), count..count + 1);
            if !layout.words.has(Field::Floats) {
                self.add(Meaning::Field(Field::Floats), count + 1..count + 2);
            }
        }
        if let Some(repeat) = &layout.repeat {
            self.add_readings(Meaning::Field(Field::Count), &repeat.count, 0);
            let mut start = repeat.first;
            for _ in 0..repeat.count(payload, context).unwrap_or(0).min(MAX_ENTRIES) {
                let Some(rest) = payload.0.get(start * 4..) else { break };
                let entry = repeat.entry.select(Payload(rest), context);
                self.add_words(&entry.words, start..start + entry.stride);
                start += entry.stride;
            }
        }
        self.add_words(&layout.words, 0..self.end);
    }

    fn add_node(&mut self, layout: &NodeLayout, payload: Payload<'_>, context: &mut Context<'_>) {
        self.add_readings(Meaning::Link, &layout.links, 0);
        if let Some(repeat) = &layout.repeat {
            self.add_readings(Meaning::Field(Field::Count), &repeat.count, 0);
            for start in repeat.starts(payload, context).take(MAX_ENTRIES) {
                self.add_readings(Meaning::Link, &repeat.entry.links, start);
            }
        }
        if let Some(start) = layout.words.get(Field::Label) {
            // Its room runs to the next field, or to the end of the struct.
            let fields = layout.words.spans().map(|(_, span)| span.start);
            let starts = fields.chain(self.runs.iter().map(|(_, run)| run.start));
            let next = starts.filter(|&next| next > start).min();
            let end = next.unwrap_or(layout.bytes.div_ceil(4)).min(self.end).max(start + 1);
            self.add(Meaning::Field(Field::Label), start..end);
        }
        self.add_words(&layout.words, 0..self.end);
    }

    /// `place` is where the record or the entry lies.
    fn add_words(&mut self, words: &Words, place: Range<usize>) {
        for (field, reading) in words.readings() {
            self.add_readings(Meaning::Field(*field), [reading], place.start);
            if reading.spans().all(|span| place.start + span.words.end <= self.end) {
                self.fields.push(*field);
            }
        }
        for word in place.clone().take(words.explained.end()) {
            if words.explained.mask(word - place.start) != 0 && self.meaning(word).is_none() {
                self.add(Meaning::Known, word..word + 1);
            }
        }
    }

    fn add_readings<'a>(
        &mut self,
        meaning: Meaning,
        readings: impl IntoIterator<Item = &'a Reading>,
        start: usize,
    ) {
        for span in readings.into_iter().flat_map(Reading::spans) {
            self.add(meaning, start + span.words.start..start + span.words.end);
        }
    }

    fn add(&mut self, meaning: Meaning, words: Range<usize>) {
        if words.end <= self.end {
            self.runs.push((meaning, words));
        }
    }
}
