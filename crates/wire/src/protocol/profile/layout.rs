//! A profile in the form that the decoder indexes.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use bytemuck::cast_slice_mut;
use derive_more::Display;
use serde::{Deserialize, Serialize};
use vpxm_base::limits;

use super::{Context, Reading};
use crate::capture::{Action, Payload};
use crate::protocol::{Field, Fields, LayoutId, NodeName, NodeType, Role, WordBits};

/// What an action does to the scene.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[display(rename_all = "snake_case")]
pub enum Operation {
    Init,
    Create,
    Delete,
    Flush,
    Attach,
    Detach,
    Camera,
    /// Moves a dcs, or aims a view.
    Pose,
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

/// Which geogroups a frame draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DrawRule {
    /// Each one once, in world space, whatever links to it.
    #[default]
    Geogroups,
    /// Once for each path from a root dcs. The rest are unplaced, and not drawn.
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
    /// [`Rules::frame_rate`] frames.
    #[default]
    Second,
    Frame,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rules {
    pub draw: DrawRule,
    pub mirror_x: bool,
    pub scroll_unit: ScrollUnit,
    /// Commits a second, within [`Self::FRAME_RATES`].
    pub frame_rate: f64,
    /// Whether the profile confirms that the largest of several views is the one to draw.
    pub confirms_view: bool,
    /// The name that stands for no node.
    pub null: NodeName,
}

impl Rules {
    pub const USUAL_FRAME_RATE: f64 = 60.0;
    pub const FRAME_RATES: RangeInclusive<f64> = 1.0..=600.0;
}

#[derive(Clone, Debug)]
pub struct ActionLayout {
    pub action: Action,
    pub name: String,
    pub operation: Operation,
    pub words: Words,
    /// For a vertex header whose `count` the profile leaves out: `words` as each Rel4.10 form completes it.
    pub header_forms: Option<Box<[Words; 2]>>,
    /// Each entry is read as a record of its own, and takes from `words` the fields that it lacks.
    pub repeat: Option<Box<Repeat<ActionLayout>>>,
    /// For an entry, the words from its start to that of the next.
    pub stride: usize,
    /// Without one, the profile's `[vertices]` table applies.
    pub vertex: Option<LayoutId>,
    pub variants: Option<Box<Variants<ActionLayout>>>,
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
    /// Each gives the name of a child, or none.
    pub links: Vec<Reading>,
    pub repeat: Option<Repeat<LinkEntry>>,
    /// Whether it places any of a pose other than a dcs's whole `matrix`.
    pub has_pose_in_parts: bool,
    /// [`Fields::None`] if the profile places none of the role's fields.
    pub defaults: Fields,
    pub variants: Option<Box<Variants<NodeLayout>>>,
}

/// One entry of a node's array of children.
#[derive(Clone, Debug)]
pub struct LinkEntry {
    pub stride: usize,
    pub links: Vec<Reading>,
    pub id: LayoutId,
}

/// Entries that follow one another in a record.
#[derive(Clone, Debug)]
pub struct Repeat<T> {
    /// Without one, the entries run to the end of the record.
    pub count: Option<Reading>,
    /// The word at which the first entry starts.
    pub first: usize,
    pub entry: T,
}

impl<T> Repeat<T> {
    /// How many entries a record says that it has, or as many as there can be. `None` if it ends too soon.
    pub fn count(&self, payload: Payload<'_>, context: &mut Context<'_>) -> Option<usize> {
        let Some(count) = &self.count else { return Some(usize::MAX) };
        count.word(payload, context).map(|count| count as usize)
    }
}

impl Repeat<LinkEntry> {
    /// The word at which each entry starts.
    pub fn starts(
        &self,
        payload: Payload<'_>,
        context: &mut Context<'_>,
    ) -> impl Iterator<Item = usize> + use<> {
        let starts = (self.first..payload.word_count()).step_by(self.entry.stride);
        starts.take(self.count(payload, context).unwrap_or(0))
    }
}

/// The layouts that take another's place, by the value of a field.
#[derive(Clone, Debug)]
pub struct Variants<T> {
    /// Where the profile defines them, for diagnostics.
    pub key: Arc<str>,
    pub by: Reading,
    pub cases: Vec<(u32, T)>,
    pub otherwise: Option<T>,
}

/// A layout that may have variants.
pub trait Varied: Sized {
    fn variants(&self) -> Option<&Variants<Self>>;

    /// The variant that applies to a record. Where none does, it is the layout itself.
    #[inline(always)]
    fn select(&self, payload: Payload<'_>, context: &mut Context<'_>) -> &Self {
        let mut layout = self;
        while let Some(variants) = layout.variants() {
            let Some(value) = variants.by.word(payload, context) else { break };
            let case = variants.cases.iter().find(|(case, _)| *case == value);
            match case.map(|(_, case)| case).or(variants.otherwise.as_ref()) {
                Some(case) => layout = case,
                None => {
                    context.trace.unlisted.push((variants.key.clone(), value));
                    break;
                }
            }
        }
        layout
    }
}

impl Varied for ActionLayout {
    #[inline(always)]
    fn variants(&self) -> Option<&Variants<Self>> {
        self.variants.as_deref()
    }
}

impl Varied for NodeLayout {
    #[inline(always)]
    fn variants(&self) -> Option<&Variants<Self>> {
        self.variants.as_deref()
    }
}

const NOT_PLAIN: u32 = limits::RECORD_BYTES;

/// The fields of a record, an entry or a vertex.
#[derive(Clone, Debug)]
pub struct Words {
    /// By field, its place in `readings`.
    places: [u8; Field::COUNT],
    /// By field, its [`Reading::plain_start`], or else a word that no payload has.
    starts: [u32; Field::COUNT],
    readings: Vec<(Field, Reading)>,
    /// The bits that something reads, or that the profile marks as having no effect.
    pub explained: WordBits,
    /// The first word after every field.
    pub end: usize,
    /// Whether each field lies in the record just as it is used.
    pub is_plain: bool,
    pub id: LayoutId,
}

impl Words {
    pub(super) fn new(readings: Vec<(Field, Reading)>, explained: WordBits, id: LayoutId) -> Self {
        let (mut places, mut starts) = ([u8::MAX; Field::COUNT], [NOT_PLAIN; Field::COUNT]);
        for (place, (field, reading)) in readings.iter().enumerate() {
            places[*field as usize] = place as u8;
            starts[*field as usize] = reading.plain_start().map_or(NOT_PLAIN, |it| it as u32);
        }
        let spans = readings.iter().flat_map(|(_, reading)| reading.spans());
        let end = spans.map(|span| span.words.end).max().unwrap_or(0);
        let is_plain = readings.iter().all(|(_, reading)| reading.plain_start().is_some());
        Self { places, starts, readings, explained, end, is_plain, id }
    }

    #[inline(always)]
    pub fn reading(&self, field: Field) -> Option<&Reading> {
        self.readings.get(usize::from(self.places[field as usize])).map(|(_, reading)| reading)
    }

    #[inline(always)]
    pub fn has(&self, field: Field) -> bool {
        self.places[field as usize] != u8::MAX
    }

    /// The word at which a field starts, if it lies in the record just as it is used.
    #[inline]
    pub fn get(&self, field: Field) -> Option<usize> {
        Some(self.starts[field as usize]).filter(|&it| it != NOT_PLAIN).map(|it| it as usize)
    }

    /// The value of a field that is one word.
    #[inline(always)]
    pub fn word(
        &self,
        field: Field,
        payload: Payload<'_>,
        context: &mut Context<'_>,
    ) -> Option<u32> {
        let plain = payload.word(self.starts[field as usize] as usize);
        if plain.is_some() { plain } else { self.reading(field)?.word(payload, context) }
    }

    #[inline(always)]
    pub fn floats<const N: usize>(
        &self,
        field: Field,
        payload: Payload<'_>,
        context: &mut Context<'_>,
    ) -> Option<[f32; N]> {
        let mut floats = [0.0; N];
        self.fill(field, payload, context, &mut floats).then_some(floats)
    }

    /// Changes nothing, and says so, if a word is not there.
    #[inline(always)]
    pub fn fill(
        &self,
        field: Field,
        payload: Payload<'_>,
        context: &mut Context<'_>,
        floats: &mut [f32],
    ) -> bool {
        payload.read_floats(self.starts[field as usize] as usize, floats)
            || self
                .reading(field)
                .is_some_and(|it| it.words(payload, context, cast_slice_mut(floats)))
    }

    /// Each field with the words of the record that it takes.
    pub fn spans(&self) -> impl Iterator<Item = (Field, Range<usize>)> {
        let readings = self.readings.iter();
        readings.flat_map(|(field, reading)| reading.spans().map(|span| (*field, span.words)))
    }
}

/// Layouts by their number on the wire. Real numbers are small, and cost one index.
#[derive(Clone)]
pub(super) struct Numbered<T> {
    entries: Vec<(u32, T)>,
    small: [u16; 256],
}

impl<T> Numbered<T> {
    /// `entries` must be sorted by number.
    pub fn new(entries: Vec<(u32, T)>) -> Self {
        let mut small = [u16::MAX; 256];
        for (index, (number, _)) in entries.iter().take_while(|entry| entry.0 < 256).enumerate() {
            small[*number as usize] = index as u16;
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
