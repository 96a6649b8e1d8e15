//! Things that replay passes over or puts right, each reported once with a count.

use std::collections::BTreeMap;
use std::fmt;

use super::NodeType;
use crate::capture::{Action, ByteOffset};

/// Beyond this many kinds the rest are lumped together, so that noise cannot fill the heap.
const MOST_KINDS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Oddity {
    #[error("the capture was cut short here; every whole frame before it counts")]
    Cut,
    #[error("unknown action {0} was passed over")]
    UnknownAction(Action),
    #[error("a record of action {0} is too short for its meaning, and was passed over")]
    ShortRecord(Action),
    #[error("a flush of node type {0} is too short for its struct, and was passed over")]
    ShortFlush(NodeType),
    #[error("a second init, which may be a reset, left the scene as it was")]
    SecondInit,
    #[error("words beyond an upload's total were dropped")]
    SurplusWords,
    #[error("an upload never finished, and had no effect")]
    UnfinishedUpload,
    #[error("a link that closes a cycle was skipped")]
    Cycle,
    #[error(
        "a view with no size, an empty window or a value that is not finite gave way to the default"
    )]
    BadView,
    #[error(
        "dcs nodes begin here, beyond the part of a pipe that inference sees, so they place nothing; save the capture to a file, or give a --profile that places them"
    )]
    LateDcs,
    /// What `--keep-going` skipped.
    #[error("{0}")]
    Lost(String),
    #[error("there are more kinds of diagnostic than can be listed")]
    Others,
}

/// Something that replay passed over or put right. Its text gives the count and the first byte offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    #[doc(hidden)]
    pub oddity: Oddity,
    #[doc(hidden)]
    pub first: ByteOffset,
    /// How often it happened.
    pub count: u64,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.oddity, self.count) {
            // A loss names its own place.
            (Oddity::Lost(loss), _) => out.write_str(loss),
            (oddity, 1) => write!(out, "byte {}: {oddity}", self.first),
            (oddity, count) => {
                write!(out, "{oddity} ({count} times, first at byte {})", self.first)
            }
        }
    }
}

/// The diagnostics of a replay, each kind once.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(BTreeMap<Oddity, (ByteOffset, u64)>);

impl Diagnostics {
    #[doc(hidden)]
    pub fn add(&mut self, oddity: Oddity, offset: ByteOffset) {
        let fits =
            self.0.len() < MOST_KINDS || oddity == Oddity::Cut || self.0.contains_key(&oddity);
        let (first, count) =
            self.0.entry(if fits { oddity } else { Oddity::Others }).or_insert((offset, 0));
        (*first, *count) = (offset.min(*first), *count + 1);
    }

    #[doc(hidden)]
    pub fn contains(&self, oddity: &Oddity) -> bool {
        self.0.contains_key(oddity)
    }

    /// In order of first appearance.
    pub fn list(&self) -> Vec<Diagnostic> {
        let entry = |(oddity, &(first, count)): (&Oddity, _)| Diagnostic {
            oddity: oddity.clone(),
            first,
            count,
        };
        let mut list: Vec<_> = self.0.iter().map(entry).collect();
        list.sort_by_key(|diagnostic| diagnostic.first);
        list
    }
}
