//! The terms that profiles, commands and scenes share.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The host's name for a node: any u32.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct NodeName(pub u32);

impl fmt::Display for NodeName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// A node's type number on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeType(pub u32);

impl fmt::Display for NodeType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// What a node type is to the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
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
