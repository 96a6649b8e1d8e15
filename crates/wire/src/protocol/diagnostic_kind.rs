//! The things that cast doubt on a picture, or that replay passes over or puts right.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{NodeName, NodeType};
use crate::capture::Action;

/// In order of how wrong the picture may be, worst first. Each text names the next step.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum DiagnosticKind {
    /// What `--keep-going` skipped.
    #[error("{0}")]
    Lost(String),
    #[error("the capture was cut short here; every whole frame before it counts")]
    Cut,
    #[error(
        "there is no view to draw from, so nothing is drawn; give the view's fields in the profile, or set `scene.draw = \"placed\"`"
    )]
    NoView,
    #[error(
        "view {0} is off or leads to no geogroup, so nothing is drawn; add the links below it to the profile, or set `scene.draw = \"placed\"`"
    )]
    ViewLeadsNowhere(First<NodeName>),
    #[error(
        "a frame has no camera, so it is drawn from the origin, unrotated; describe the `camera` or `pose` action in a profile, or give the view its `dcs` or `matrix`"
    )]
    NoCamera,
    #[error(
        "view {view} rides node {dcs}, which is not a dcs, so the camera does not move; check the view's `dcs` with `vpxm dump CAPTURE --node {dcs}`"
    )]
    ViewRidesNoDcs { view: First<NodeName>, dcs: First<NodeName> },
    #[error(
        "view {view} reads its matrix `via` the flush of dcs {dcs}, so the camera misses that node's poses and parents; give the view a `dcs` field instead"
    )]
    CameraMissesPoses { view: First<NodeName>, dcs: First<NodeName> },
    #[error("inference left unexplained: {0}; see `vpxm infer CAPTURE`")]
    Unexplained(String),
    #[error(
        "dcs nodes begin here, beyond the part of a pipe that inference sees, so they place nothing; save the capture to a file, or give a --profile that places them"
    )]
    LateDcs,
    #[error(
        "a camera record names dcs {0}, so this action may pose other nodes than views; describe it as a pose in a profile"
    )]
    CameraNamesDcs(First<NodeName>),
    #[error(
        "a record of action {0} is longer than its layout, so it may hold more than was read; see `vpxm dump CAPTURE --action {0}`, then describe the rest in a profile, as a `repeat` or as `unused`"
    )]
    LongRecord(Action),
    #[error(
        "a record of action {0} has fewer entries than its count; check the profile's `repeat` against `vpxm dump CAPTURE --action {0}`"
    )]
    MissingEntries(Action),
    #[error(
        "a camera record names node {0}, which is not a view; check the record's layout with `vpxm dump CAPTURE --node {0}`"
    )]
    CameraNamesNoView(First<NodeName>),
    #[error(
        "a view with no size, an empty window or a value that is not finite gave way to the default; see `vpxm dump CAPTURE --type view`"
    )]
    BadView,
    #[error(
        "a matrix for node {0} is not finite, so what depends on it is not drawn until the next one; see `vpxm dump CAPTURE --at BYTE`"
    )]
    BadMatrix(First<NodeName>),
    #[error("the profile's {key} has no entry for the value {value}; add one, or an `else`")]
    UnlistedValue { key: Arc<str>, value: u32 },
    #[error(
        "the profile reads this record with the help of another of its node, which had not been sent; check the `from` of its fields"
    )]
    MissingRecord,
    #[error(
        "a record of action {0} is too short for its meaning, and was passed over; check its layout with `vpxm dump CAPTURE --action {0}`"
    )]
    ShortRecord(Action),
    #[error(
        "a flush of node type {0} is too short for its struct, and was passed over; if that is as it should be, set `least_bytes` in a profile"
    )]
    ShortFlush(NodeType),
    #[error(
        "geometry {0} has loops that do not end in their first index; if they are strips, fans or open polygons, give its action's `indices` in a profile"
    )]
    OpenLoops(First<NodeName>),
    #[error(
        "geometry {0} has vertices but no polygons, so it is not drawn; if they form strips or fans, say so in a profile"
    )]
    NoPolygons(First<NodeName>),
    #[error(
        "a second create erased node {0}; if some action deleted it first, name that action in a profile (see `vpxm dump CAPTURE --node {0}`)"
    )]
    CreatedAgain(First<NodeName>),
    #[error(
        "a flush of another type erased the fields of node {0}; if some action deleted it first, name that action in a profile (see `vpxm dump CAPTURE --node {0}`)"
    )]
    FlushedAsAnotherType(First<NodeName>),
    #[error(
        "unknown action {0} was passed over; see `vpxm dump CAPTURE --action {0}`, then give it an `op` in a profile (`ignore` if it has no effect)"
    )]
    UnknownAction(Action),
    #[error(
        "words that nothing reads change during the capture: {0}. See `vpxm info CAPTURE --words`, then give each a field in a profile, or list it as `unused`"
    )]
    ChangingWords(String),
    #[error(
        "a pose for node {0}, which is neither a view nor a dcs, had no effect; check the pose's layout and the node's role with `vpxm dump CAPTURE --node {0}`"
    )]
    StrayPose(First<NodeName>),
    #[error("a link that closes a cycle was skipped; check which way the profile's links point")]
    Cycle,
    #[error(
        "an upload never finished, and had no effect; check its header's fields with `vpxm dump CAPTURE --at BYTE`"
    )]
    UnfinishedUpload,
    #[error(
        "an upload was cut short by the next, and only its whole items count; check its header's fields with `vpxm dump CAPTURE --at BYTE`"
    )]
    ShortUpload,
    #[error(
        "vertices of {0} words are too short for the profile's `vertex`, and lack what lies beyond; choose their layout with a `variant`"
    )]
    ShortVertex(u32),
    #[error(
        "words beyond an upload's total were dropped; check its header's fields with `vpxm dump CAPTURE --at BYTE`"
    )]
    SurplusWords,
    #[error(
        "light {0} has a colour but no direction; give its `direction` or `dcs` in a profile, or read the colour as `ambient`"
    )]
    LightWithoutDirection(First<NodeName>),
    #[error(
        "node {node} names {material} as its material, which is not one, so it is magenta; check the type of that node with `vpxm dump CAPTURE --node {material}`"
    )]
    NoMaterial { node: First<NodeName>, material: First<NodeName> },
    #[error(
        "material {material} names texture {texture}, which has no texels, so it is drawn untextured; check the profile's `texels` action and `bitmap` field"
    )]
    NoTexels { material: First<NodeName>, texture: First<NodeName> },
    #[error(
        "a second init left the scene as it was, as no live name had been created again by the next frame; if old things linger, split the capture there"
    )]
    SecondInit,
    #[error(
        "node {0} was created again after this init, so the host has restarted, and the nodes from before were dropped"
    )]
    Restart(First<NodeName>),
    #[error(
        "a frame has cameras for several views; view {drawn} is drawn, unless `--view {other}` chooses another; `scene.view = \"largest\"` in a profile confirms it"
    )]
    SeveralViews { drawn: First<NodeName>, other: First<NodeName> },
    #[error(
        "words that nothing reads differ between nodes: {0}. See `vpxm info CAPTURE --words`, then give each a field in a profile, or list it as `unused`"
    )]
    UnreadWords(String),
    #[error("there are more kinds of diagnostic than can be listed")]
    Others,
}

/// A detail of a kind's first occurrence. All compare equal, so that later ones count as the same kind.
#[derive(Clone, Copy, Debug, derive_more::Display)]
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
