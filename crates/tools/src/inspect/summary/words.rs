//! The range of each word of each action, struct and vertex, and a guess at its kind.

use std::collections::BTreeMap;

use serde::Serialize;
use vpxm_wire::capture::Record;
use vpxm_wire::protocol::{
    Command, Decoded, NodeName, NodeType, Profile, Subject, UploadShape, VertexWords, WordMap,
};

use super::names::Names;
use super::subjects::BySubject;

const MAX_WORDS: usize = 256;
const MAX_VERTEX_FORMATS: usize = 256;
/// How many of a word's different values are kept, to be looked up as names.
const MAX_VALUES: usize = 16;
/// A flag or a count this small is some node's name in most captures.
const SMALL: u32 = 256;
/// Read as floats, most integers, addresses and text fall outside this.
const USUAL_FLOATS: std::ops::Range<f32> = 1e-20..1e10;

#[derive(Clone, Debug, Serialize)]
pub struct WordTable {
    pub subject: Subject,
    pub name: Option<String>,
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
    subjects: BySubject<Tallies>,
    /// By size and layout, as formats of one size may differ.
    vertices: BTreeMap<(u32, VertexWords), Tallies>,
}

struct Tallies {
    bytes: [usize; 2],
    words: Vec<Tally>,
}

struct Tally {
    meaning: Option<String>,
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
        Self { profile: profile.clone(), subjects: BySubject::new(), vertices: BTreeMap::new() }
    }

    pub fn add(&mut self, record: Record<'_>, decoded: &Decoded<'_>) {
        let Self { profile, subjects, vertices } = self;
        if let Some(upload) = &decoded.upload
            && let UploadShape::Vertices { floats, .. } = upload.header.shape
            && let format = (floats, upload.header.vertex)
            && (vertices.len() < MAX_VERTEX_FORMATS || vertices.contains_key(&format))
        {
            let tallies =
                vertices.entry(format).or_insert_with(|| Tallies::new(floats as usize * 4));
            let meaning = |word| upload.header.vertex.meaning(word).map(|field| field.to_string());
            for vertex in upload.words.chunks(floats as usize) {
                tallies.add(vertex.iter().copied(), meaning);
            }
        }
        let subject = match &decoded.command {
            Command::UploadData { .. } | Command::Note(_) | Command::Init(_) => return,
            Command::Flush(flush) => Subject::Type(flush.kind),
            _ => Subject::Action(record.action),
        };
        let bytes = record.payload.0.len();
        if let Some(tallies) = subjects.entry(subject, || Tallies::new(bytes)) {
            tallies.bytes = [tallies.bytes[0].min(bytes), tallies.bytes[1].max(bytes)];
            tallies.add(record.payload.words(), |word| {
                let meaning = WordMap::of(profile, record, &decoded.command).meaning(word);
                meaning.map(|meaning| meaning.to_string())
            });
        }
    }

    pub fn tables(mut self, names: &Names) -> Vec<WordTable> {
        let row = |(word, tally): (usize, Tally)| WordRow {
            word,
            likely: tally.likely(names),
            meaning: tally.meaning,
            seen: tally.seen,
            zeros: tally.zeros,
        };
        let table = |(subject, Tallies { bytes, words }): (Subject, _)| WordTable {
            subject,
            name: subject.name(&self.profile),
            bytes,
            words: words.into_iter().enumerate().map(row).collect(),
        };
        self.subjects.entries.sort_by_key(|&(subject, _)| subject);
        let vertices =
            self.vertices.into_iter().map(|((floats, _), it)| (Subject::Vertex(floats), it));
        self.subjects.entries.into_iter().chain(vertices).map(table).collect()
    }
}

impl Tallies {
    fn new(bytes: usize) -> Self {
        Self { bytes: [bytes; 2], words: Vec::new() }
    }

    fn add(&mut self, words: impl Iterator<Item = u32>, meaning: impl Fn(usize) -> Option<String>) {
        for (index, word) in words.take(MAX_WORDS).enumerate() {
            if index == self.words.len() {
                self.words.push(Tally::new(meaning(index)));
            }
            self.words[index].add(word);
        }
    }
}

impl Tally {
    fn new(meaning: Option<String>) -> Self {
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
        self.odd_floats +=
            u64::from(float != 0.0 && !float.is_infinite() && !USUAL_FLOATS.contains(&float.abs()));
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
        let one_kind = kinds.as_ref().and_then(|kinds| {
            kinds
                .first()
                .copied()
                .flatten()
                .filter(|&kind| kinds.iter().all(|&other| other == Some(kind)))
        });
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
