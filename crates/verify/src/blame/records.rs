//! How the records of two captures differ, including those that no profile explains.
//!
//! Each side copies a frame's records as it decodes them, so a pipe serves as well as a file, and only
//! about a frame is held. Within a frame, the nth record of a kind is compared with the other side's nth.

use std::collections::BTreeMap;
use std::mem::{swap, take};
use std::sync::Mutex;

use anyhow::Result;
use vpxm_base::text::counted;
use vpxm_replay::{FrameSet, Selection};
use vpxm_wire::capture::{Action, ByteOffset, Payload, Record};
use vpxm_wire::protocol::{Command, NodeType, Profile, as_float};
use vpxm_wire::scene::Frame;

/// The most of one frame that is held. Later records are not compared.
const MAX_FRAME_BYTES: usize = 64 << 20;
const MAX_KINDS: usize = 256;
/// Later words are compared but not named.
const MAX_WORDS: usize = u128::BITS as usize;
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Span {
    Frame(u64),
    AfterLastFrame,
}

/// One frame's records.
#[derive(Default)]
struct Log {
    entries: Vec<Entry>,
    payloads: Vec<u8>,
    is_partial: bool,
}

struct Entry {
    kind: Kind,
    offset: ByteOffset,
    start: u32,
    end: u32,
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
        let (start, end) = (self.payloads.len(), self.payloads.len() + record.payload.0.len());
        self.is_partial |= end + self.entries.len() * size_of::<Entry>() > MAX_FRAME_BYTES;
        if !self.is_partial {
            self.payloads.extend_from_slice(record.payload.0);
            let (kind, offset) = (Kind { part, action: record.action }, record.offset);
            self.entries.push(Entry { kind, offset, start: start as u32, end: end as u32 });
        }
    }

    fn clear(&mut self) {
        self.entries.clear();
        self.payloads.clear();
        self.is_partial = false;
    }

    fn equals(&self, other: &Self) -> bool {
        let shape = |entry: &Entry| (entry.kind.action, entry.end);
        self.payloads == other.payloads
            && self.entries.iter().map(shape).eq(other.entries.iter().map(shape))
    }

    fn payload(&self, entry: &Entry) -> Payload<'_> {
        Payload(&self.payloads[entry.start as usize..entry.end as usize])
    }
}

/// What the two sides share.
#[derive(Default)]
pub struct RecordDiff(Mutex<State>);

#[derive(Default)]
struct State {
    /// Each side's latest log, with its span until it has been compared.
    latest: [(Option<Span>, Log); 2],
    kinds: BTreeMap<Kind, Difference>,
    first_reordered: Option<Span>,
    first_partial: Option<Span>,
}

#[derive(Default)]
struct Difference {
    /// The first frame in which the sides have different numbers of such records, and those numbers.
    counts: Option<(Span, [usize; 2])>,
    changed_records: u64,
    /// A bit for each word that has changed.
    words: u128,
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
                    swap(&mut open, &mut closed);
                    open.clear();
                }
            });
            let mut state = self.0.lock().expect("no panic while locked");
            match &frame {
                Some(Ok(frame)) => state.offer(side, Span::Frame(frame.number.0), &mut closed),
                Some(Err(_)) => open.clear(),
                None => state.offer(side, Span::AfterLastFrame, &mut open),
            }
            frame
        });
        frames.fuse()
    }

    /// A few lines, which name actions and types as `profile` does.
    pub fn notes(&self, profile: &Profile) -> Vec<String> {
        let state = self.0.lock().expect("no panic while locked");
        let listed = state.kinds.iter().take(MAX_NOTES);
        let mut notes: Vec<_> = listed
            .map(|(kind, found)| format!("{}: {}", kind.name(profile), found.describe(kind.part)))
            .collect();
        if let more @ 1.. = state.kinds.len() - notes.len() {
            notes.push(format!("records of {} differ too", counted(more, "more kind")));
        }
        notes.extend(
            state
                .first_reordered
                .map(|span| format!("the same records come in another order, first {span}")),
        );
        notes.extend(state.first_partial.map(|span| {
            format!(
                "records past {} MiB of a frame were not compared, first {span}",
                MAX_FRAME_BYTES >> 20
            )
        }));
        notes
    }
}

impl State {
    /// Takes `log`, and leaves an old one's buffers in its place.
    fn offer(&mut self, side: usize, span: Span, log: &mut Log) {
        self.latest[side].0 = Some(span);
        swap(&mut self.latest[side].1, log);
        if self.latest[1 - side].0 == Some(span) {
            let mut logs = take(&mut self.latest).map(|(_, log)| log);
            self.compare(span, &mut logs);
            self.latest = logs.map(|log| (None, log));
        }
    }

    fn compare(&mut self, span: Span, logs: &mut [Log; 2]) {
        if logs.iter().any(|log| log.is_partial) {
            self.first_partial.get_or_insert(span);
        }
        if logs[0].equals(&logs[1]) {
            return;
        }
        logs.iter_mut().for_each(|log| log.entries.sort_by_key(|entry| entry.kind));
        let mut rest = logs.each_ref().map(|log| &log.entries[..]);
        let mut is_only_reordered = true;
        while let Some(kind) = rest.iter().filter_map(|it| Some(it.first()?.kind)).min() {
            let [a, b] = rest.each_mut().map(|rest| {
                let count = rest.partition_point(|entry| entry.kind == kind);
                rest.split_off(..count).unwrap_or_default()
            });
            let payloads = |(a, b)| [logs[0].payload(a), logs[1].payload(b)];
            let changed = a.iter().zip(b).map(|pair| (pair, payloads(pair)));
            let mut changed = changed.filter(|(_, [a, b])| a.0 != b.0).peekable();
            if a.len() == b.len() && changed.peek().is_none() {
                continue;
            }
            is_only_reordered = false;
            if self.kinds.len() == MAX_KINDS && !self.kinds.contains_key(&kind) {
                continue;
            }
            let difference = self.kinds.entry(kind).or_default();
            // If the counts differ, records at the same index are unrelated.
            if a.len() != b.len() {
                difference.counts.get_or_insert((span, [a.len(), b.len()]));
                continue;
            }
            changed.for_each(|((a, b), payloads)| {
                difference.add(span, [a.offset, b.offset], payloads)
            });
        }
        if is_only_reordered {
            self.first_reordered.get_or_insert(span);
        }
    }
}

impl Difference {
    fn add(&mut self, span: Span, [at_a, at_b]: [ByteOffset; 2], [a, b]: [Payload<'_>; 2]) {
        let pairs = a.words().zip(b.words()).enumerate();
        let mut changed = pairs.filter(|(_, (a, b))| a != b).peekable();
        if self.changed_records == 0 {
            let change = match changed.peek().filter(|_| a.0.len() == b.0.len()) {
                Some((word, (a, b))) => format!("word {word}: {} -> {}", value(*a), value(*b)),
                None if a.0.len() == b.0.len() => "the bytes after the last whole word".into(),
                None => format!("{} -> {}", counted(a.0.len(), "byte"), b.0.len()),
            };
            self.example = format!("first {span}, at bytes {at_a} and {at_b}, {change}");
        }
        self.changed_records += 1;
        changed
            .take_while(|&(word, _)| word < MAX_WORDS)
            .for_each(|(word, _)| self.words |= 1 << word);
    }

    fn describe(&self, part: Part) -> String {
        // Word numbers are listed as frames are.
        let words = FrameSet::of((0..MAX_WORDS as u64).filter(|word| self.words >> word & 1 == 1));
        // In a packet of upload data, a word's position has no meaning.
        let words = match words.count() {
            _ if part == Part::UploadData => String::new(),
            0 => String::new(),
            1 => format!(" in word {words}"),
            _ => format!(" in words {words}"),
        };
        let changed = (self.changed_records > 0).then(|| {
            format!("{} changed{words} ({})", counted(self.changed_records, "record"), self.example)
        });
        let counts = self.counts.map(|(span, [a, b])| {
            format!("the number of records differs (first {span}, {a} -> {b})")
        });
        changed.into_iter().chain(counts).collect::<Vec<_>>().join("; ")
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

impl std::fmt::Display for Span {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Frame(number) => write!(out, "in frame {number}"),
            Self::AfterLastFrame => out.write_str("after the last frame"),
        }
    }
}
