//! Things that replay passes over or puts right, each reported once with a count.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use vpxm_base::shell::capture_argument;
use vpxm_base::text::counted;

use super::{DiagnosticKind, Subject, WordBits};
use crate::capture::ByteOffset;

/// Beyond this many kinds the rest are lumped together, so that noise cannot fill the heap.
const MAX_KINDS: usize = 200;
/// In one line of [`Diagnostics::doubts`].
const MAX_LISTED: usize = 8;

/// Something that replay passed over or put right. Its text gives the count and the first byte offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    #[doc(hidden)]
    pub kind: DiagnosticKind,
    #[doc(hidden)]
    pub first: ByteOffset,
    /// How often it happened.
    pub count: u64,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = self.first;
        let text = self.kind.to_string().replace("--at BYTE`", &format!("--at {first}`"));
        match (&self.kind, self.count) {
            // A loss names its own place.
            (DiagnosticKind::Lost(loss), _) => out.write_str(loss),
            (DiagnosticKind::Unexplained(_), _) => out.write_str(&text),
            (_, 1) => write!(out, "byte {first}: {text}"),
            (_, count) => write!(out, "{text} ({count} times, first at byte {first})"),
        }
    }
}

/// The diagnostics of a replay, each kind once.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    counts: BTreeMap<DiagnosticKind, (ByteOffset, u64)>,
    unread: BTreeMap<Subject, UnreadBits>,
}

/// How bits that nothing reads were seen to vary.
#[derive(Clone, Copy)]
pub(super) enum Variation {
    /// From one flush of a node to the next, or from one record of an action to another.
    OverTime,
    BetweenNodes,
}

/// Of one subject.
#[derive(Clone, Debug, Default)]
pub(super) struct UnreadBits {
    title: String,
    /// By [`Variation`], with where it was first seen.
    varying: [(WordBits, Option<ByteOffset>); 2],
    /// Those that turned out to be read, by a field of another record.
    explained: WordBits,
}

impl UnreadBits {
    pub fn add(
        &mut self,
        variation: Variation,
        word: usize,
        bits: u32,
        offset: ByteOffset,
        title: impl FnOnce() -> String,
    ) {
        if self.title.is_empty() {
            self.title = title();
        }
        let (varying, first) = &mut self.varying[variation as usize];
        varying.insert(word..word + 1, bits);
        first.get_or_insert(offset);
    }

    pub fn explain(&mut self, word: usize, bits: u32) {
        self.explained.insert(word..word + 1, bits);
    }

    /// As in "type 5 (dcs) words 4-19". What varies over time is not also given as varying between nodes.
    fn describe(&self, variation: Variation) -> Option<(String, ByteOffset)> {
        let (varying, first) = &self.varying[variation as usize];
        let mut bits = varying.without(&self.explained);
        if let Variation::BetweenNodes = variation {
            bits = bits.without_words_of(&self.varying[Variation::OverTime as usize].0);
        }
        first.filter(|_| !bits.is_empty()).map(|first| (format!("{} {bits}", self.title), first))
    }
}

impl Diagnostics {
    #[doc(hidden)]
    pub fn add(&mut self, kind: DiagnosticKind, offset: ByteOffset) {
        let is_numbered = matches!(
            kind,
            DiagnosticKind::Lost(_)
                | DiagnosticKind::UnknownAction(_)
                | DiagnosticKind::UnlistedValue { .. }
        );
        let fits = !is_numbered || self.counts.len() < MAX_KINDS || self.counts.contains_key(&kind);
        let kind = if fits { kind } else { DiagnosticKind::Others };
        let (first, count) = self.counts.entry(kind).or_insert((offset, 0));
        (*first, *count) = (offset.min(*first), *count + 1);
    }

    pub(super) fn unread(&mut self, subject: Subject) -> &mut UnreadBits {
        self.unread.entry(subject).or_default()
    }

    /// Whether a field of some other record has read this word of the subject.
    #[doc(hidden)]
    pub fn is_read_elsewhere(&self, subject: Subject, word: usize) -> bool {
        self.unread.get(&subject).is_some_and(|unread| unread.explained.mask(word) != 0)
    }

    /// In order of first appearance.
    pub fn list(&self) -> Vec<Diagnostic> {
        let entry = |(kind, (first, count))| Diagnostic { kind, first, count };
        let mut list: Vec<_> = self.counts.clone().into_iter().map(entry).collect();
        for (variation, kind) in [
            (Variation::OverTime, DiagnosticKind::ChangingWords as fn(_) -> _),
            (Variation::BetweenNodes, DiagnosticKind::UnreadWords),
        ] {
            let described = self.unread.values().filter_map(|unread| unread.describe(variation));
            let (places, offsets): (Vec<_>, Vec<_>) = described.unzip();
            let diagnostic = |first| Diagnostic { kind: kind(joined(&places)), first, count: 1 };
            list.extend(offsets.into_iter().min().map(diagnostic));
        }
        list.sort_by_key(|diagnostic| diagnostic.first);
        list
    }

    /// What casts doubt on the picture, as lines of text with the worst first. Each names the next step.
    /// Unknown actions share one line.
    pub fn doubts(&self) -> Vec<String> {
        self.doubts_about(Path::new("CAPTURE"), |_| true)
    }

    /// With the `capture` in each command, so that it can be pasted.
    #[doc(hidden)]
    pub fn doubts_about(
        &self,
        capture: &Path,
        is_wanted: impl Fn(&DiagnosticKind) -> bool,
    ) -> Vec<String> {
        let mut list = self.list();
        list.retain(|diagnostic| is_wanted(&diagnostic.kind));
        // Losses stay in the order in which they happened.
        list.sort_by_cached_key(|it| {
            Some(it.kind.clone()).filter(|it| !matches!(it, DiagnosticKind::Lost(_)))
        });
        let is_unknown = |it: &Diagnostic| matches!(it.kind, DiagnosticKind::UnknownAction(_));
        let line = |run: &[Diagnostic]| {
            let unknown = run.iter().filter_map(|Diagnostic { kind, first, count }| match kind {
                DiagnosticKind::UnknownAction(action) => {
                    Some(format!("{action} ({}, first at byte {first})", counted(count, "record")))
                }
                _ => None,
            });
            match &unknown.collect::<Vec<_>>()[..] {
                [] => run[0].to_string(),
                actions => format!(
                    "passed over unknown action {}. See `vpxm infer CAPTURE` and `vpxm dump CAPTURE --action unknown`, \
                     then give each an `op` in a profile (`ignore` if it has no effect)",
                    joined(actions)
                ),
            }
        };
        let lines = list.chunk_by(|a, b| is_unknown(a) && is_unknown(b)).map(line);
        let argument = format!(" {}", capture_argument(capture));
        lines.map(|line| line.replace(" CAPTURE", &argument)).collect()
    }
}

/// "a; b; 3 more".
fn joined(items: &[String]) -> String {
    let (listed, rest) = items.split_at(items.len().min(MAX_LISTED));
    let more = (!rest.is_empty()).then(|| format!("; {} more", rest.len()));
    listed.join("; ") + &more.unwrap_or_default()
}
