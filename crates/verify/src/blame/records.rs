//! How the records of two captures differ, including those that no profile explains.
//!
//! Each side copies a frame's records as it decodes them, so a pipe serves as well as a file, and only
//! about a frame is held. Within a frame, the nth record of a kind is compared with the other side's nth.
//! A word that holds each side's name for one node is not a change.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Mutex;

use anyhow::Result;
use itertools::Itertools;
use vpxm_base::text::counted;
use vpxm_replay::{FrameSet, Selection};
use vpxm_wire::capture::{Action, ByteOffset, Payload, Record};
use vpxm_wire::protocol::{Command, NodeName, NodeType, Profile, as_float};
use vpxm_wire::scene::Frame;

/// The most of one frame that is held. Later records are not compared.
const MAX_FRAME_BYTES: usize = 64 << 20;
/// Later words are compared but not named.
const MAX_WORDS: usize = 128;
const MAX_NOTES: usize = 8;

/// Records of one kind have the same layout.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    /// First, so that unknown actions lead the notes: nothing else reports them.
    part: Part,
    action: Action,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Unknown,
    Flush(NodeType),
    Other,
    UploadData,
}

#[derive(Clone, Copy, PartialEq, Eq, derive_more::Display)]
enum Span {
    #[display("in frame {_0}")]
    Frame(u64),
    #[display("after the last frame")]
    AfterLastFrame,
}

/// One frame's records.
#[derive(Default)]
struct Log {
    entries: Vec<Entry>,
    /// Counts the records that are not held, too.
    bytes: usize,
}

struct Entry {
    kind: Kind,
    offset: ByteOffset,
    payload: Box<[u8]>,
    created: Option<(NodeName, NodeType)>,
}

impl Log {
    fn push(&mut self, record: Record<'_>, command: &Command<'_>) {
        let part = match command {
            Command::Note(_) => return,
            Command::Unknown => Part::Unknown,
            Command::Flush(flush) => Part::Flush(flush.kind),
            Command::UploadData { .. } => Part::UploadData,
            _ => Part::Other,
        };
        self.bytes += size_of::<Entry>() + record.payload.0.len();
        if self.bytes <= MAX_FRAME_BYTES {
            let (kind, offset) = (Kind { part, action: record.action }, record.offset);
            let created = match *command {
                Command::Create { node, kind } => Some((node, kind)),
                _ => None,
            };
            self.entries.push(Entry { kind, offset, payload: record.payload.0.into(), created });
        }
    }
}

/// What the two sides share.
#[derive(Default)]
pub struct RecordDiff(Mutex<State>);

#[derive(Default)]
struct State {
    /// Each side's latest log, until it has been compared.
    latest: [Option<(Span, Log)>; 2],
    kinds: BTreeMap<Kind, Difference>,
    /// B's name for each node of A's, where they differ. Nodes are paired in order of creation.
    renamed: BTreeMap<u32, u32>,
    first_reordered: Option<Span>,
    first_partial: Option<Span>,
}

#[derive(Default)]
struct Difference {
    /// The first frame in which the sides have different numbers of such records, and those numbers.
    counts: Option<(Span, [usize; 2])>,
    changed_records: u64,
    /// The numbers of the words that have changed, which are listed as frames are.
    words: FrameSet,
    /// The first changed record, in words.
    example: String,
}

impl RecordDiff {
    /// The frames of side 0 or 1. The sides must be read in step, at most a frame apart.
    pub fn watch<'a>(
        &'a self,
        side: usize,
        selection: &'a mut Selection,
    ) -> impl Iterator<Item = Result<Frame>> + Send + 'a {
        let (mut open, mut closed) = (Log::default(), Log::default());
        let frames = std::iter::from_fn(move || {
            let frame = selection.next_watching(|record, decoded| {
                open.push(record, &decoded.command);
                if matches!(decoded.command, Command::Commit) {
                    closed = take(&mut open);
                }
            });
            let mut state = self.0.lock().expect("no panic while locked");
            match &frame {
                Some(Ok(frame)) => {
                    state.offer(side, Span::Frame(frame.number.0), take(&mut closed))
                }
                Some(Err(_)) => open = Log::default(),
                None => state.offer(side, Span::AfterLastFrame, take(&mut open)),
            }
            frame
        });
        frames.fuse()
    }

    /// A few lines, which name actions and types as `profile` does.
    pub fn notes(&self, profile: &Profile) -> Vec<String> {
        let state = self.0.lock().expect("no panic while locked");
        let listed = state.kinds.iter().take(MAX_NOTES);
        let note = |(kind, found): (&Kind, &Difference)| {
            format!("{}: {}", kind.name(profile), found.describe())
        };
        let mut notes = Vec::from_iter(listed.map(note));
        if let more @ 1.. = state.kinds.len() - notes.len() {
            notes.push(format!("records of {} differ too", counted(more, "more kind")));
        }
        if let Some((a, b)) = state.renamed.first_key_value() {
            let nodes = counted(state.renamed.len(), "node");
            notes.push(format!("B gives {nodes} another name, such as {b} for {a}"));
        }
        if let Some(span) = state.first_reordered {
            notes.push(format!("the same records come in another order, first {span}"));
        }
        if let Some(span) = state.first_partial {
            let limit = MAX_FRAME_BYTES >> 20;
            notes.push(format!(
                "records past {limit} MiB of a frame were not compared, first {span}"
            ));
        }
        notes
    }
}

impl State {
    fn offer(&mut self, side: usize, span: Span, log: Log) {
        self.latest[side] = Some((span, log));
        if self.latest[1 - side].as_ref().is_some_and(|other| other.0 == span)
            && let [Some((_, a)), Some((_, b))] = take(&mut self.latest)
        {
            self.compare(span, [a, b]);
        }
    }

    fn compare(&mut self, span: Span, logs: [Log; 2]) {
        if logs.iter().any(|log| log.bytes > MAX_FRAME_BYTES) {
            self.first_partial.get_or_insert(span);
        }
        let [a, b] = logs.each_ref().map(|log| log.entries.iter().map(|it| (it.kind, &it.payload)));
        if a.eq(b) {
            return;
        }
        let mut by_kind = BTreeMap::<Kind, [Vec<&Entry>; 2]>::new();
        for (side, log) in logs.iter().enumerate() {
            log.entries.iter().for_each(|it| by_kind.entry(it.kind).or_default()[side].push(it));
        }
        by_kind
            .retain(|_, [a, b]| a.iter().map(|it| &it.payload).ne(b.iter().map(|it| &it.payload)));
        let [a, b] = logs.each_ref().map(|log| log.entries.iter().filter_map(|it| it.created));
        if a.clone().map(|it| it.1).eq(b.clone().map(|it| it.1)) {
            self.renamed.extend(a.zip(b).filter(|(a, b)| a != b).map(|(a, b)| (a.0.0, b.0.0)));
        }
        if by_kind.is_empty() {
            self.first_reordered.get_or_insert(span);
        }
        for (kind, [a, b]) in by_kind {
            // If the counts differ, records at the same index are unrelated.
            if a.len() != b.len() {
                self.kinds
                    .entry(kind)
                    .or_default()
                    .counts
                    .get_or_insert((span, [a.len(), b.len()]));
                continue;
            }
            for (a, b) in a.into_iter().zip(b).filter(|(a, b)| a.payload != b.payload) {
                let is_name =
                    |a, b| kind.part != Part::UploadData && self.renamed.get(&a) == Some(&b);
                let [old, new] = [a, b].map(|it| Payload(&it.payload));
                let words = old.words().zip(new.words()).enumerate();
                let changed = Vec::from_iter(words.filter(|&(_, (a, b))| a != b && !is_name(a, b)));
                let [old, new] = [old, new].map(|it| (it.0.len(), it.0.as_chunks::<4>().1));
                if old != new || !changed.is_empty() {
                    self.kinds.entry(kind).or_default().add(span, [a, b], &changed);
                }
            }
        }
    }
}

impl Difference {
    /// `changed` are the numbers of words, with both values.
    fn add(&mut self, span: Span, records: [&Entry; 2], changed: &[(usize, (u32, u32))]) {
        let ([at_a, at_b], [a, b]) =
            (records.map(|it| it.offset), records.map(|it| Payload(&it.payload)));
        if self.changed_records == 0 {
            let change = match changed.first().filter(|_| a.0.len() == b.0.len()) {
                Some((word, (a, b))) => format!("word {word}: {} -> {}", value(*a), value(*b)),
                None if a.0.len() == b.0.len() => "the bytes after the last whole word".into(),
                None => format!("{} -> {}", counted(a.0.len(), "byte"), b.0.len()),
            };
            self.example = format!("first {span}, at bytes {at_a} and {at_b}, {change}");
        }
        self.changed_records += 1;
        // In a packet of upload data, a word's position has no meaning.
        if records[0].kind.part != Part::UploadData {
            let words = changed.iter().map(|it| it.0).take_while(|&word| word < MAX_WORDS);
            words.for_each(|word| self.words.add(word as u64));
        }
    }

    fn describe(&self) -> String {
        let words = match self.words.count() {
            0 => String::new(),
            1 => format!(" in word {}", self.words),
            _ => format!(" in words {}", self.words),
        };
        let changed = (self.changed_records > 0).then(|| {
            format!("{} changed{words} ({})", counted(self.changed_records, "record"), self.example)
        });
        let counts = self.counts.map(|(span, [a, b])| {
            format!("the number of records differs (first {span}, {a} -> {b})")
        });
        changed.into_iter().chain(counts).join("; ")
    }
}

/// A word as a float if it could well be one, and else as an integer.
fn value(word: u32) -> String {
    match as_float(word) {
        Some(float) if word != 0 => format!("{word:#010x} ({float:?})"),
        _ if word > 0xffff => format!("{word:#010x}"),
        _ => word.to_string(),
    }
}

impl Kind {
    fn name(self, profile: &Profile) -> String {
        let name = profile.action(self.action).map_or("unknown", |layout| &layout.name);
        let detail = match self.part {
            Part::Flush(kind) => match profile.node_type(kind) {
                Some(layout) => format!(" of type {kind} ({})", layout.name),
                None => format!(" of type {kind}"),
            },
            Part::UploadData => " data".into(),
            Part::Unknown | Part::Other => String::new(),
        };
        format!("action {} ({name}){detail}", self.action)
    }
}
