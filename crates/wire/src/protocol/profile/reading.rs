//! A field, compiled: where each word of its value comes from, and what is done to it.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use glam::DAffine3;
use serde::Deserialize;

use crate::capture::Payload;
use crate::protocol::kept::{KeptRecord, KeptRecords, RecordKind};
use crate::protocol::{Borrowed, Field, NodeName, Subject};

/// The words in the largest value, a matrix.
const MAX_WORDS: usize = 12;

#[derive(Clone, Debug)]
pub struct Reading {
    /// Where the value starts, if it lies in the record just as it is used.
    plain_start: Option<u16>,
    /// Whether each part takes a word of the record as it is, as those of a 4x4 do.
    has_plain_parts: bool,
    parts: Vec<Part>,
    /// The bits that the field takes, where they are more than its parts read: all 16 words of a 4x4,
    /// or the alpha of a packed colour.
    block: Option<Span>,
    /// Whether the parts give the inverse of the matrix that is meant.
    is_inverse: bool,
}

/// Gives one word of a value.
#[derive(Clone, Debug)]
pub(super) struct Part {
    /// `None` for the record being decoded.
    pub origin: Option<Origin>,
    pub word: u16,
    pub mask: u32,
    /// To the right, after masking.
    pub shift: u32,
    pub step: Step,
}

/// Another record that a part reads.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    /// What it is read for.
    pub field: Field,
    /// Start from this record of the same node.
    pub from: Option<RecordKind>,
    /// Then follow the name in each of these words to that node's flush.
    pub via: Vec<u16>,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Keep,
    /// Reads nothing.
    Constant(u32),
    /// Gives 1 or 0.
    Is {
        ranges: Vec<RangeInclusive<u32>>,
        invert: bool,
    },
    Lookup {
        key: Arc<str>,
        rows: Vec<(u32, u32)>,
        otherwise: Option<u32>,
    },
    Scale {
        sent: Number,
        scale: f64,
        offset: f64,
        gives_float: bool,
    },
}

/// How a number is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Number {
    Float,
    Int,
    Uint,
}

/// Bits of the record being decoded.
#[derive(Clone, Debug)]
pub struct Span {
    pub words: Range<usize>,
    pub mask: u32,
}

/// What a reading needs other than its record.
pub struct Context<'a> {
    pub kept: &'a KeptRecords,
    /// The node that the record is about, once that is known.
    pub node: Option<NodeName>,
    pub null: NodeName,
    pub trace: &'a mut Trace,
}

/// What the readings of one record looked up, for diagnostics and for the kept records.
#[derive(Clone, Default)]
pub struct Trace {
    /// The values that a table or a variant has no entry for, by its key in the profile.
    pub unlisted: Vec<(Arc<str>, u32)>,
    /// The nodes whose kept records were looked for.
    pub sources: Vec<NodeName>,
    /// The word and the mask that were read in each kept record.
    pub reads: Vec<(Subject, u16, u32)>,
    pub borrowed: Vec<Borrowed>,
    /// A record of the node itself that was needed and has not been sent.
    pub missing: Option<RecordKind>,
}

impl Span {
    pub(super) fn whole(words: Range<usize>) -> Self {
        Self { words, mask: u32::MAX }
    }
}

impl Context<'_> {
    /// Runs `read` with a context that has no other records.
    pub fn alone<T>(read: impl FnOnce(&mut Context<'_>) -> T) -> T {
        let (kept, trace) = (&KeptRecords::default(), &mut Trace::default());
        read(&mut Context { kept, node: None, null: NodeName(0), trace })
    }
}

impl Trace {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.unlisted.is_empty() && self.sources.is_empty()
    }
}

impl Reading {
    pub(super) fn new(parts: Vec<Part>, block: Option<Span>, is_inverse: bool) -> Self {
        let first = parts[0].word;
        let has_plain_parts = parts.iter().all(|part| {
            part.origin.is_none() && part.mask == u32::MAX && matches!(part.step, Step::Keep)
        });
        let is_in_order =
            parts.iter().zip(u32::from(first)..).all(|(part, word)| word == part.word.into());
        let plain_start = (has_plain_parts && is_in_order && !is_inverse).then_some(first);
        Self { plain_start, has_plain_parts, parts, block, is_inverse }
    }

    pub(super) fn into_parts(self) -> Vec<Part> {
        self.parts
    }

    #[inline(always)]
    pub fn plain_start(&self) -> Option<usize> {
        self.plain_start.map(usize::from)
    }

    pub(super) fn reads_other_records(&self) -> bool {
        self.parts.iter().any(|part| part.origin.is_some())
    }

    /// What it reads in the record being decoded.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        let whole = self.plain_start().map(|start| start..start + self.parts.len());
        let whole = self.block.clone().or(whole.map(Span::whole));
        let parts = if whole.is_some() { &[] } else { &self.parts[..] };
        whole.into_iter().chain(parts.iter().filter_map(Part::span))
    }

    /// The value of a field that is one word.
    #[inline(always)]
    pub fn word(&self, payload: Payload<'_>, context: &mut Context<'_>) -> Option<u32> {
        match self.plain_start() {
            Some(start) => payload.word(start),
            None => self.parts[0].read(payload, context),
        }
    }

    /// Fills `out`. Changes nothing, and says so, if a word is not there.
    pub fn words(&self, payload: Payload<'_>, context: &mut Context<'_>, out: &mut [u32]) -> bool {
        let mut words = [0; MAX_WORDS];
        for (word, part) in words.iter_mut().zip(&self.parts) {
            let value = match self.has_plain_parts {
                true => payload.word(part.word.into()),
                false => part.read(payload, context),
            };
            let Some(value) = value else { return false };
            *word = value;
        }
        if self.is_inverse {
            let sent = DAffine3::from_cols_array(&words.map(|word| f32::from_bits(word).into()));
            words = sent.inverse().to_cols_array().map(|value| (value as f32).to_bits());
        }
        out.copy_from_slice(&words[..out.len()]);
        true
    }

    /// Puts a value where this reads it. Returns false if that takes more than setting bits of the record.
    pub fn write(&self, record: &mut [u32], value: &[u32]) -> bool {
        if let Some(block) = self.block.as_ref().map(|it| &it.words).filter(|it| it.len() == 16) {
            record[block.clone()].fill(0);
            record[block.end - 1] = 1f32.to_bits();
        }
        !self.is_inverse && self.parts.iter().zip(value).all(|(part, &it)| part.write(record, it))
    }
}

impl Part {
    pub fn plain(word: u16) -> Self {
        Self { origin: None, word, mask: u32::MAX, shift: 0, step: Step::Keep }
    }

    pub fn span(&self) -> Option<Span> {
        let (word, mask) = match (&self.step, &self.origin) {
            (Step::Constant(_), _) | (_, Some(Origin { from: Some(_), .. })) => return None,
            (_, Some(Origin { via, .. })) => (usize::from(*via.first()?), u32::MAX),
            (_, None) => (usize::from(self.word), self.mask),
        };
        Some(Span { words: word..word + 1, mask })
    }

    fn read(&self, payload: Payload<'_>, context: &mut Context<'_>) -> Option<u32> {
        let word = match (&self.step, &self.origin) {
            (&Step::Constant(value), _) => return Some(value),
            (_, None) => payload.word(self.word.into())?,
            (_, Some(origin)) => self.read_elsewhere(origin, payload, context)?,
        };
        let value = (word & self.mask) >> self.shift;
        match self.step {
            Step::Keep | Step::Constant(_) => Some(value),
            Step::Is { ref ranges, invert } => {
                Some((ranges.iter().any(|range| range.contains(&value)) != invert).into())
            }
            Step::Lookup { ref key, ref rows, otherwise } => {
                let found = rows.iter().find(|row| row.0 == value).map(|row| row.1).or(otherwise);
                if found.is_none() {
                    context.trace.unlisted.push((key.clone(), value));
                }
                found
            }
            Step::Scale { sent, scale, offset, gives_float } => {
                let spare_bits = (self.mask >> self.shift).leading_zeros();
                let number = match sent {
                    Number::Float => f64::from(f32::from_bits(value)),
                    Number::Int => f64::from(((value << spare_bits) as i32) >> spare_bits),
                    Number::Uint => f64::from(value),
                };
                let scaled = number * scale + offset;
                Some(if gives_float { (scaled as f32).to_bits() } else { scaled as u32 })
            }
        }
    }

    fn read_elsewhere(
        &self,
        origin: &Origin,
        payload: Payload<'_>,
        context: &mut Context<'_>,
    ) -> Option<u32> {
        let Context { kept, node, null, ref mut trace } = *context;
        let mut holder: Option<(NodeName, &KeptRecord)> = None;
        if let Some(kind) = origin.from {
            trace.sources.push(node?);
            let found = kept.get(node?, kind);
            trace.missing = trace.missing.or(found.is_none().then_some(kind));
            holder = Some((node?, found?));
        }
        for &word in &origin.via {
            trace.reads.extend(holder.map(|(_, record)| (record.subject, word, u32::MAX)));
            let name = holder.map_or(payload, |(_, record)| record.payload()).word(word.into());
            let name = name.map(NodeName).filter(|&name| name != null)?;
            trace.sources.push(name);
            holder = Some((name, kept.get(name, RecordKind::Flush)?));
        }
        let (node, record) = holder?;
        trace.reads.push((record.subject, self.word, self.mask));
        let word = record.payload().word(self.word.into())?;
        // Links, counts and selectors are all read as a `Count`, and are no fields of a node.
        if origin.field != Field::Count {
            trace.borrowed.push(Borrowed { field: origin.field, node, offset: record.offset });
        }
        Some(word)
    }

    fn write(&self, record: &mut [u32], value: u32) -> bool {
        let sent = match &self.step {
            _ if self.origin.is_some() => None,
            Step::Keep => Some(value),
            &Step::Constant(constant) => return constant == value,
            Step::Lookup { rows, .. } => rows.iter().find(|row| row.1 == value).map(|row| row.0),
            Step::Is { .. } | Step::Scale { .. } => None,
        };
        let Some(sent) = sent else { return false };
        let word = &mut record[usize::from(self.word)];
        *word = *word & !self.mask | sent << self.shift & self.mask;
        true
    }
}
