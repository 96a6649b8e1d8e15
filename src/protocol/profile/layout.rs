//! A profile in the form that the decoder indexes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::capture::{Action, Payload};
use crate::protocol::{Field, Fields, NodeType};

/// What an action does to the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Init,
    Create,
    Delete,
    Flush,
    Attach,
    Detach,
    Camera,
    Commit,
    Vertices,
    Polygons,
    Texels,
    /// Known, and without effect.
    Ignore,
}

impl Operation {
    pub fn is_upload(self) -> bool {
        matches!(self, Self::Vertices | Self::Polygons | Self::Texels)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IndexForm {
    /// Closed loops, whose last index repeats the first.
    #[default]
    Loops,
    Strips,
    Fans,
}

impl IndexForm {
    /// The corners in an item of `length` indices.
    pub fn corners(self, length: u32) -> u32 {
        length.saturating_sub(u32::from(self == Self::Loops))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum MatrixForm {
    #[default]
    #[serde(rename = "4x4")]
    FourByFour,
    #[serde(rename = "4x3")]
    FourByThree,
}

impl MatrixForm {
    pub fn row_words(self) -> usize {
        if self == Self::FourByFour { 4 } else { 3 }
    }
}

impl fmt::Display for MatrixForm {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// Which geogroups a frame draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DrawRule {
    /// Each one once, in world space, whatever links to it.
    #[default]
    Geogroups,
    /// Once for each path from a root dcs. The rest are models in reserve.
    Placed,
    /// As `Placed`, and the rest where they lie.
    PlacedAndUnplaced,
    /// Once for each path from the frame's view. Lights too shine only if the view leads to them.
    Reached,
}

/// The time in which a texture scrolls by (du, dv).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScrollUnit {
    /// 60 frames.
    #[default]
    Second,
    Frame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    pub draw: DrawRule,
    pub mirror_x: bool,
    pub scroll_unit: ScrollUnit,
}

/// The float within a vertex at which each attribute starts. The position is always first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VertexLayout {
    pub normal: Option<u8>,
    pub uv: Option<u8>,
    pub colour: Option<u8>,
}

#[derive(Clone, Debug)]
pub struct ActionLayout {
    pub action: Action,
    pub name: String,
    pub operation: Operation,
    pub words: Words,
    pub indices: IndexForm,
}

#[derive(Clone, Debug)]
pub struct NodeLayout {
    pub kind: NodeType,
    pub name: String,
    pub role: Option<Role>,
    /// The payload of a whole flush.
    pub bytes: usize,
    /// A shorter flush is passed over. Between this and `bytes`, missing fields keep their defaults.
    pub least_bytes: usize,
    pub words: Words,
    /// Words that hold the name of a child, or zero.
    pub links: Vec<usize>,
    pub matrix_form: MatrixForm,
    /// The bits of the `hidden` or `cutout` word that count.
    pub flag_mask: u32,
    /// [`Fields::None`] if the profile places none of the role's fields.
    pub defaults: Fields,
}

/// The word at which each field starts.
#[derive(Clone, Debug)]
pub struct Words {
    starts: [Option<u16>; Field::COUNT],
    spans: Vec<(Field, std::ops::Range<usize>)>,
}

impl Words {
    pub(super) fn new(
        placed: impl IntoIterator<Item = (Field, u16)>,
        matrix_form: MatrixForm,
    ) -> Self {
        let mut words = Self { starts: [None; Field::COUNT], spans: Vec::new() };
        for (field, start) in placed {
            let count =
                if field == Field::Matrix { matrix_form.row_words() * 4 } else { field.words() };
            words.starts[field as usize] = Some(start);
            words.spans.push((field, usize::from(start)..usize::from(start) + count));
        }
        words
    }

    #[inline]
    pub fn get(&self, field: Field) -> Option<usize> {
        self.starts[field as usize].map(usize::from)
    }

    #[inline]
    pub fn read(&self, field: Field, payload: Payload<'_>) -> Option<u32> {
        payload.word(self.get(field)?)
    }

    /// Each placed field with the words that it takes.
    pub fn spans(&self) -> &[(Field, std::ops::Range<usize>)] {
        &self.spans
    }

    /// The first word after every field.
    pub fn end(&self) -> usize {
        self.spans.iter().map(|(_, span)| span.end).max().unwrap_or(0)
    }
}

/// Layouts by their number on the wire. Real numbers are small, and cost one index.
pub(super) struct Numbered<T> {
    entries: Vec<(u32, T)>,
    small: [u16; 256],
}

impl<T> Numbered<T> {
    /// `entries` must be sorted by number.
    pub fn new(entries: Vec<(u32, T)>) -> Self {
        let mut small = [u16::MAX; 256];
        for (index, &(number, _)) in
            entries.iter().enumerate().take_while(|(_, (number, _))| *number < 256)
        {
            small[number as usize] = index as u16;
        }
        Self { entries, small }
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<&T> {
        let index = match self.small.get(number as usize) {
            Some(&u16::MAX) => return None,
            Some(&index) => index.into(),
            None => self.entries.binary_search_by_key(&number, |entry| entry.0).ok()?,
        };
        Some(&self.entries[index].1)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|(_, value)| value)
    }
}
