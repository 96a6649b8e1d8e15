//! The terms that profiles, commands and scenes share.

use derive_more::Display;
use serde::{Deserialize, Serialize};

use crate::capture::Action;

number_type! {
    /// The host's name for a node: any u32.
    NodeName(u32)
}

number_type! {
    /// A node's type number on the wire.
    NodeType(u32)
}

/// What a node type is to the scene.
#[derive(
    Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[display(rename_all = "snake_case")]
pub enum Role {
    View,
    Dcs,
    Instance,
    Object,
    Lod,
    Geogroup,
    Geometry,
    Material,
    Texture,
    Light,
}

/// A kind of record, or of a part of one, that has one layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Action(Action),
    /// The repeated entries of an action.
    Entry(Action),
    /// The flushes of a node type.
    Type(NodeType),
    /// Vertices of this many floats.
    Vertex(u32),
}

/// How a run of indices, or of vertices, makes polygons.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IndexForm {
    /// Closed loops, whose last index repeats the first.
    #[default]
    Loops,
    /// Outlines that do not repeat their first corner.
    Polygons,
    Strips,
    Fans,
}

impl IndexForm {
    /// As a profile spells them. The last is for vertices whose polygons are sent apart.
    pub const NAMES: [&str; 5] = ["loops", "polygons", "strips", "fans", "none"];

    /// By its place in [`Self::NAMES`].
    pub fn numbered(index: u32) -> Option<Self> {
        [Self::Loops, Self::Polygons, Self::Strips, Self::Fans].get(index as usize).copied()
    }

    /// The corners in an item of `length` indices.
    pub fn corners(self, length: u32) -> u32 {
        length.saturating_sub(u32::from(self == Self::Loops))
    }
}

/// A word's value if it looks like a float. Read as floats, most integers, addresses and text are far
/// smaller or larger than any number in a scene. The range takes in what rounding leaves of a zero.
#[inline]
pub fn as_float(word: u32) -> Option<f32> {
    let value = f32::from_bits(word);
    (value == 0.0 || (1e-24..1e12).contains(&value.abs())).then_some(value)
}
