//! For each action and node type, how many payload bytes have a meaning, and whether that was inferred.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use vpxm_wire::capture::{Action, ByteOffset, Record};
use vpxm_wire::protocol::{
    Command, Decoded, Decoder, Diagnostics, LayoutId, NodeType, Profile, Subject,
};
use vpxm_wire::scene::Frame;

use super::names::Names;

/// Noise can hold millions of action numbers. Past this many shapes, a new one counts only in the total.
const MAX_SHAPES: usize = 1 << 13;
/// As far into a record as the decoder follows what others read of it.
const MAX_BORROWED_WORDS: usize = 1024;

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Share {
    pub decoded: u64,
    pub inferred: u64,
    pub unknown: u64,
}

impl Share {
    pub fn bytes(self) -> u64 {
        self.decoded + self.inferred + self.unknown
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        self.decoded += other.decoded;
        self.inferred += other.inferred;
        self.unknown += other.unknown;
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ActionRow {
    pub action: Action,
    /// `None` if the profile does not list it.
    pub name: Option<String>,
    pub records: u64,
    pub first: ByteOffset,
    #[serde(flatten)]
    pub share: Share,
}

#[derive(Clone, Debug, Serialize)]
pub struct TypeRow {
    #[serde(rename = "type")]
    pub kind: NodeType,
    pub name: Option<String>,
    /// Names that were last given this type.
    pub nodes: u64,
    /// Those that exist at the end of the capture.
    pub live: u64,
    pub flushes: u64,
    #[serde(flatten)]
    pub share: Share,
}

pub(super) struct Coverage {
    profile: Profile,
    shapes: HashMap<Shape, ShapeTally>,
    /// The bytes of the records whose shape found no room.
    others: Share,
    /// For each action's upload under way: how many of an item's words have no meaning, and how many it has.
    uploads: HashMap<Action, (u64, u64)>,
}

/// Records that the decoder read alike.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    action: Action,
    kind: Option<NodeType>,
    layouts: [Option<LayoutId>; 2],
    /// `None` where records of one length may differ in what their words hold, or no layout applies.
    bytes: Option<usize>,
}

#[derive(Default)]
struct ShapeTally {
    records: u64,
    first: ByteOffset,
    share: Share,
    /// Where the shape has a length: the share of each record, and the words that have no meaning.
    each: Option<(Share, Vec<usize>)>,
}

impl Coverage {
    pub fn new(profile: &Profile) -> Self {
        let (shapes, others, uploads) = Default::default();
        Self { profile: profile.clone(), shapes, others, uploads }
    }

    pub fn add(&mut self, record: Record<'_>, decoded: &Decoded<'_>) {
        let (Record { action, payload, .. }, layouts) = (record, &decoded.layouts);
        let (mut kind, mut bytes) = (None, Some(payload.0.len()));
        match &decoded.command {
            Command::Flush(flush) => kind = Some(flush.kind),
            Command::UploadHeader(header) => {
                let words = header.shape.words_per_item();
                let meanings = header.vertex().map(|it| self.profile.word_map(it).meanings(words));
                let unknown = meanings.iter().flatten().filter(|it| it.is_none()).count();
                self.uploads.insert(action, (unknown as u64, words.max(1) as u64));
            }
            Command::Refused { .. } => _ = self.uploads.insert(action, (1, 1)),
            Command::Init(_) | Command::UploadData { .. } | Command::TooShort => bytes = None,
            _ => {}
        }
        let bytes = bytes.filter(|_| layouts.action.is_some() && layouts.entries.is_empty());
        let shape = Shape { action, kind, layouts: [layouts.action, layouts.node], bytes };
        let measure = || measure(&self.profile, &self.uploads, record, decoded);
        if self.shapes.len() >= MAX_SHAPES && !self.shapes.contains_key(&shape) {
            return self.others += measure().0;
        }
        let tally = self.shapes.entry(shape).or_insert_with(|| ShapeTally {
            first: record.offset,
            each: bytes.map(|_| measure()),
            ..ShapeTally::default()
        });
        tally.records += 1;
        tally.share += tally.each.as_ref().map_or_else(|| measure().0, |each| each.0);
    }

    /// Also gives the share of all payload bytes.
    pub fn rows(
        &self,
        end: &Frame,
        names: &Names,
        diagnostics: &Diagnostics,
    ) -> (Vec<ActionRow>, Vec<TypeRow>, Share) {
        let (mut actions, mut types, mut total) = (BTreeMap::new(), BTreeMap::new(), self.others);
        let mut edit_type = |kind, edit: &dyn Fn(&mut TypeRow)| {
            let (name, share) = (Subject::Type(kind).name(&self.profile), Share::default());
            let new = TypeRow { kind, name, nodes: 0, live: 0, flushes: 0, share };
            edit(types.entry(kind).or_insert(new));
        };
        for (&Shape { action, kind, .. }, tally) in &self.shapes {
            let ShapeTally { records, first, mut share, ref each } = *tally;
            let subject = kind.map_or(Subject::Action(action), Subject::Type);
            let unknown = each.iter().flat_map(|(_, words)| words);
            let borrowed = unknown.filter(|&&word| diagnostics.is_read_elsewhere(subject, word));
            let borrowed = borrowed.count() as u64 * 4 * records;
            (share.decoded, share.unknown) = (share.decoded + borrowed, share.unknown - borrowed);
            total += share;
            let name = Subject::Action(action).name(&self.profile);
            let new = ActionRow { action, name, records: 0, first, share: Share::default() };
            let row = actions.entry(action).or_insert(new);
            (row.records, row.first) = (row.records + records, row.first.min(first));
            row.share += share;
            if let Some(kind) = kind {
                edit_type(kind, &|row| row.flushes += records);
                edit_type(kind, &|row| row.share += share);
            }
        }
        names.kinds().for_each(|kind| edit_type(kind, &|row| row.nodes += 1));
        let live = end.nodes.iter().filter_map(|(_, node)| node.kind);
        live.for_each(|kind| edit_type(kind, &|row| row.live += 1));
        (actions.into_values().collect(), types.into_values().collect(), total)
    }
}

/// Also gives the first of the record's whole words that have no meaning.
fn measure(
    profile: &Profile,
    uploads: &HashMap<Action, (u64, u64)>,
    record: Record<'_>,
    decoded: &Decoded<'_>,
) -> (Share, Vec<usize>) {
    let (payload, mut share) = (record.payload, Share::default());
    if let Command::UploadData { .. } = decoded.command {
        let (bytes, (unknown, words)) = (payload.0.len() as u64, uploads[&record.action]);
        let unknown = bytes * unknown / words;
        return (Share { decoded: bytes - unknown, inferred: 0, unknown }, Vec::new());
    }
    let meanings = decoded.meanings(profile, payload);
    let uninferred = profile.is_inferred().then(|| {
        let mut rel410 = Decoder::default();
        rel410.decode(record, &mut Diagnostics::default()).meanings(rel410.profile(), payload)
    });
    for (word, bytes) in payload.0.chunks(4).enumerate() {
        *match (meanings[word], uninferred.as_ref().map(|meanings| meanings[word])) {
            (None, _) => &mut share.unknown,
            (Some(_), Some(None)) => &mut share.inferred,
            (Some(_), _) => &mut share.decoded,
        } += bytes.len() as u64;
    }
    let first_words = meanings.iter().take(payload.word_count().min(MAX_BORROWED_WORDS));
    (share, first_words.positions(Option::is_none).collect())
}
