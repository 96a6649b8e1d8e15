//! The range of each word of each action, struct and vertex, and a guess at its kind.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use vpxm_wire::capture::Record;
use vpxm_wire::protocol::{
    Command, Decoded, Diagnostics, LayoutId, Meaning, NodeName, NodeType, Profile, Subject,
    as_float,
};

use super::names::Names;

const MAX_WORDS: usize = 256;
/// Noise can hold millions of action numbers.
const MAX_TABLES: usize = 768;
/// How many of a word's different values are kept, to be looked up as names.
const MAX_VALUES: usize = 16;
/// A flag or a count this small is some node's name in most captures.
const SMALL: u32 = 256;

#[derive(Clone, Debug, Serialize)]
pub struct WordTable {
    pub subject: Subject,
    pub name: Option<String>,
    /// The key in the profile of the variant's case that these records have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// The shortest and longest payload.
    pub bytes: [usize; 2],
    pub words: Vec<WordRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WordRow {
    pub word: usize,
    /// What the profile calls it.
    pub meaning: Option<String>,
    #[serde(flatten)]
    pub likely: Likely,
    pub seen: u64,
    pub zeros: u64,
}

/// A guess from the values alone. Ranges are inclusive.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "likely", rename_all = "snake_case")]
pub enum Likely {
    Zero,
    /// Only 0 and 1.
    Flag,
    /// Every value that was kept names a node: of this type, if they all have the same.
    Name {
        of_type: Option<NodeType>,
        range: [i32; 2],
    },
    Integer {
        range: [i32; 2],
    },
    Float {
        range: [f32; 2],
    },
    Text {
        example: String,
    },
    /// `changing` has the bits that are not always the same.
    Bits {
        always_set: u32,
        changing: u32,
    },
}

pub(super) struct WordSurvey {
    profile: Profile,
    tables: BTreeMap<(Subject, Option<LayoutId>), TableTally>,
}

struct TableTally {
    bytes: [usize; 2],
    words: Vec<WordTally>,
}

struct WordTally {
    meaning: Option<Meaning>,
    seen: u64,
    zeros: u64,
    integers: [i32; 2],
    floats: [f32; 2],
    /// The bits that are set in every value, and in any.
    bits: [u32; 2],
    odd_floats: u64,
    all_text: bool,
    /// Not zero.
    values: Vec<u32>,
}

impl WordSurvey {
    pub fn new(profile: &Profile) -> Self {
        Self { profile: profile.clone(), tables: BTreeMap::new() }
    }

    pub fn add(&mut self, record: Record<'_>, decoded: &Decoded<'_>) {
        let (Self { profile, tables }, layouts) = (self, &decoded.layouts);
        let mut add = |key, bytes, words: &[u32], meanings: &dyn Fn() -> Vec<Option<Meaning>>| {
            if tables.len() < MAX_TABLES || tables.contains_key(&key) {
                let new = TableTally { bytes: [bytes; 2], words: Vec::new() };
                tables.entry(key).or_insert(new).add(bytes, words, meanings);
            }
        };
        let mut add_item = |subject, layout, words: &[u32]| {
            let meanings = || profile.word_map(layout).meanings(words.len());
            add((subject, Some(layout)), words.len() * 4, words, &meanings)
        };
        if let Some(upload) = &decoded.upload
            && let Some(layout) = upload.header.vertex()
        {
            let floats = upload.header.shape.words_per_item();
            let subject = Subject::Vertex(floats as u32);
            upload.words.chunks_exact(floats).for_each(|vertex| add_item(subject, layout, vertex));
        }
        if let Command::UploadData { .. } | Command::Note(_) | Command::Init(_) = decoded.command {
            return;
        }
        let mut words = Vec::from_iter(record.payload.words());
        let key = if let Command::Flush(flush) = &decoded.command {
            (Subject::Type(flush.kind), layouts.node)
        } else {
            for (layout, entry) in &layouts.entries {
                let entry = &words[entry.start..entry.end.min(words.len())];
                add_item(Subject::Entry(record.action), *layout, entry);
            }
            words.truncate(layouts.entries.first().map_or(usize::MAX, |(_, entry)| entry.start));
            (Subject::Action(record.action), layouts.action)
        };
        add(key, record.payload.0.len(), &words, &|| decoded.meanings(profile, record.payload));
    }

    pub fn tables(&self, names: &Names, diagnostics: &Diagnostics) -> Vec<WordTable> {
        let table = |(&(subject, layout), tally): (&(Subject, Option<LayoutId>), &TableTally)| {
            let row = |(word, tally): (usize, &WordTally)| {
                let borrowed =
                    diagnostics.is_read_elsewhere(subject, word).then_some(Meaning::Known);
                let meaning = tally.meaning.or(borrowed).map(|meaning| meaning.to_string());
                let WordTally { seen, zeros, .. } = *tally;
                WordRow { word, likely: tally.likely(names), meaning, seen, zeros }
            };
            let map = layout.map(|layout| self.profile.word_map(layout));
            let name =
                subject.name(&self.profile).map(|name| map.map_or(name, |it| it.name.clone()));
            let variant = map.and_then(|map| map.variant.clone());
            let words = tally.words.iter().enumerate().map(row).collect();
            WordTable { subject, name, variant, bytes: tally.bytes, words }
        };
        self.tables.iter().map(table).collect()
    }
}

impl TableTally {
    fn add(&mut self, bytes: usize, words: &[u32], meanings: &dyn Fn() -> Vec<Option<Meaning>>) {
        self.bytes = [self.bytes[0].min(bytes), self.bytes[1].max(bytes)];
        let new = self.words.len()..words.len().min(MAX_WORDS);
        if !new.is_empty() {
            self.words.extend(meanings().drain(new).map(WordTally::new));
        }
        self.words.iter_mut().zip(words).for_each(|(tally, &word)| tally.add(word));
    }
}

impl WordTally {
    fn new(meaning: Option<Meaning>) -> Self {
        Self {
            meaning,
            seen: 0,
            zeros: 0,
            integers: [i32::MAX, i32::MIN],
            floats: [f32::INFINITY, f32::NEG_INFINITY],
            bits: [u32::MAX, 0],
            odd_floats: 0,
            all_text: true,
            values: Vec::new(),
        }
    }

    fn add(&mut self, word: u32) {
        // Adding zero gives -0 and 0 one spelling.
        let (integer, float) = (word as i32, f32::from_bits(word) + 0.0);
        self.seen += 1;
        self.zeros += u64::from(word == 0);
        self.integers = [self.integers[0].min(integer), self.integers[1].max(integer)];
        self.bits = [self.bits[0] & word, self.bits[1] | word];
        self.odd_floats += u64::from(as_float(word).is_none() && !float.is_infinite());
        self.floats = [self.floats[0].min(float), self.floats[1].max(float)];
        self.all_text = self.all_text && is_text(word);
        if word != 0 && self.values.len() < MAX_VALUES && !self.values.contains(&word) {
            self.values.push(word);
        }
    }

    fn likely(&self, names: &Names) -> Likely {
        let (range, [always_set, ever_set]) = (self.integers, self.bits);
        let kinds: Option<Vec<_>> =
            self.values.iter().map(|&value| names.kind(NodeName(value))).collect();
        let one_kind = kinds.iter().flatten().all_equal_value().ok().and_then(|&kind| kind);
        let is_name = kinds.is_some()
            && (self.values.iter().all(|&value| value >= SMALL)
                || (one_kind.is_some() && self.values.len() > 2));
        match ever_set {
            0 => Likely::Zero,
            1 if self.zeros > 0 => Likely::Flag,
            _ if is_name => Likely::Name { of_type: one_kind, range },
            _ if range.iter().all(|end| end.unsigned_abs() < 1 << 20) => Likely::Integer { range },
            // Rounding leaves the odd tiny value where a zero was meant.
            _ if self.odd_floats * 4 < self.seen - self.zeros => {
                Likely::Float { range: self.floats }
            }
            _ if self.all_text => {
                let bytes = self.values[0].to_le_bytes().into_iter().take_while(|&byte| byte != 0);
                Likely::Text { example: bytes.map(char::from).collect() }
            }
            _ => Likely::Bits { always_set, changing: always_set ^ ever_set },
        }
    }
}

/// Printable ASCII, then nothing but NULs.
fn is_text(word: u32) -> bool {
    let mut rest = word.to_le_bytes().into_iter().skip_while(|byte| (b' '..=b'~').contains(byte));
    rest.all(|byte| byte == 0)
}
