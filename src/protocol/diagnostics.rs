//! Things that replay passes over or puts right, each reported once with a count.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;

use super::{NodeName, NodeType};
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
    #[error(
        "a camera record names dcs {0}, so this action may pose other nodes than views; describe it as a pose in a profile"
    )]
    CameraNamesDcs(First<NodeName>),
    #[error(
        "a camera record names node {0}, which is not a view; check the record's layout with `vpxm dump --node {0}`"
    )]
    CameraNamesNoView(First<NodeName>),
    #[error(
        "a frame has cameras for several views; view {drawn} is drawn, unless `--view {other}` chooses another"
    )]
    SeveralViews { drawn: First<NodeName>, other: First<NodeName> },
    #[error(
        "a pose for node {0}, which is neither a view nor a dcs, had no effect; check the pose's layout and the node's role with `vpxm dump --node {0}`"
    )]
    StrayPose(First<NodeName>),
    #[error(
        "geometry {0} has vertices but no polygons, so it is not drawn; if they form strips or fans, say so in a profile"
    )]
    NoPolygons(First<NodeName>),
    #[error(
        "a second create erased node {0}; if some action deleted it first, name that action in a profile (see `vpxm dump --node {0}`)"
    )]
    CreatedAgain(First<NodeName>),
    #[error(
        "a flush of another type erased the fields of node {0}; if some action deleted it first, name that action in a profile (see `vpxm dump --node {0}`)"
    )]
    FlushedAsAnotherType(First<NodeName>),
    #[error(
        "light {0} has a colour but no direction; give its `direction` or `dcs` in a profile, or read the colour as `ambient`"
    )]
    LightWithoutDirection(First<NodeName>),
    #[error(
        "node {node} names {material} as its material, which is not one, so it is magenta; check the type of that node with `vpxm dump --node {material}`"
    )]
    NoMaterial { node: First<NodeName>, material: First<NodeName> },
    #[error(
        "material {material} names texture {texture}, which has no texels, so it is drawn untextured; check the profile's `texels` action and `bitmap` field"
    )]
    NoTexels { material: First<NodeName>, texture: First<NodeName> },
    #[error(
        "view {0} is off or leads to no geogroup, so nothing is drawn; add the links below it to the profile, or set `scene.draw = \"placed\"`"
    )]
    ViewLeadsNowhere(First<NodeName>),
    #[error(
        "there is no view to draw from, so nothing is drawn; give the view's fields in the profile, or set `scene.draw = \"placed\"`"
    )]
    NoView,
    /// What `--keep-going` skipped.
    #[error("{0}")]
    Lost(String),
    #[error("there are more kinds of diagnostic than can be listed")]
    Others,
}

/// A detail of an oddity's first occurrence. All compare equal, so that later ones count as the same kind.
#[derive(Clone, Copy, Debug)]
pub struct First<T>(pub T);

impl<T> PartialEq for First<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for First<T> {}

impl<T> PartialOrd for First<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for First<T> {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl<T: fmt::Display> fmt::Display for First<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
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
