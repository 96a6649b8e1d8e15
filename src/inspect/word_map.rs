//! Which words of a record a profile gives a meaning to.

use std::fmt;
use std::ops::Range;

use smallvec::SmallVec;

use crate::capture::Record;
use crate::protocol::{Command, Field, Operation, Profile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Field(Field),
    Link,
    Text,
    Data,
}

impl fmt::Display for Meaning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(field) => field.fmt(out),
            Self::Link => out.write_str("link"),
            Self::Text => out.write_str("text"),
            Self::Data => out.write_str("data"),
        }
    }
}

/// Runs of words. The last word may be one that the payload holds only part of.
#[derive(Default)]
pub struct WordMap(SmallVec<[(Meaning, Range<usize>); 12]>);

impl WordMap {
    /// `command` may have been decoded under a profile that extends `profile`.
    pub fn of(profile: &Profile, record: Record<'_>, command: &Command<'_>) -> Self {
        let (payload, mut map) = (record.payload, Self::default());
        let whole = 0..payload.0.len().div_ceil(4);
        let layout = match (command, profile.action(record.action)) {
            (Command::Note(_), _) => return Self([(Meaning::Text, whole)].into_iter().collect()),
            (Command::TooShort, _) | (_, None) => return map,
            (_, Some(layout)) => layout,
        };
        let mut add = |meaning, words: Range<usize>| {
            if words.end <= whole.end {
                map.0.push((meaning, words));
            }
        };
        if let Command::UploadData { .. } = command {
            add(Meaning::Data, whole.clone());
            return map;
        }
        for (field, words) in layout.words.spans() {
            add(Meaning::Field(*field), words.clone());
        }
        if layout.operation == Operation::Vertices {
            let (count, floats) = layout.vertex_header_words(payload);
            add(Meaning::Field(Field::Count), count..count + 1);
            add(Meaning::Field(Field::Floats), floats..floats + 1);
        }
        if let Command::Init(text) = command {
            add(Meaning::Text, 0..(text.len() + 1).div_ceil(4).min(whole.end));
        }
        if let Command::Flush(flush) = command
            && let Some(node) = profile.node_type(flush.kind)
        {
            node.links.iter().for_each(|&word| add(Meaning::Link, word..word + 1));
            let spans = node.words.spans();
            for (field, words) in spans {
                let mut words = words.clone();
                if *field == Field::Label {
                    // Its room runs to the next field, or to the end of the struct.
                    let starts =
                        spans.iter().map(|(_, span)| span.start).chain(node.links.iter().copied());
                    let next = starts.filter(|&start| start > words.start).min();
                    words.end =
                        next.unwrap_or(node.bytes.div_ceil(4)).min(whole.end).max(words.end);
                }
                add(Meaning::Field(*field), words);
            }
        }
        map
    }

    pub fn meaning(&self, word: usize) -> Option<Meaning> {
        self.0.iter().find(|(_, words)| words.contains(&word)).map(|&(meaning, _)| meaning)
    }

    pub fn has(&self, field: Field) -> bool {
        self.0.iter().any(|&(meaning, _)| meaning == Meaning::Field(field))
    }
}
