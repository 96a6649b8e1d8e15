//! What an upload's header says.

use vpxm_base::limits::{self, PastLimit};

use crate::capture::Payload;
use crate::inlined;
use crate::protocol::kept::RecordKind;
use crate::protocol::profile::{Context, Words};
use crate::protocol::{
    ActionLayout, Channels, Field, IndexForm, LayoutId, NodeName, Operation, Profile,
};

pub(super) const ONE: u32 = 1f32.to_bits();
/// In a vertex that the profile lays out.
const MAX_VERTEX_WORDS: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UploadHeader {
    pub node: NodeName,
    pub shape: UploadShape,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UploadShape {
    Vertices { count: u32, floats: u32 },
    Polygons { count: u32, length: u32, form: IndexForm },
    Texels { width: u32, height: u32 },
}

impl From<UploadShape> for RecordKind {
    fn from(shape: UploadShape) -> Self {
        match shape {
            UploadShape::Vertices { .. } => Self::Vertices,
            UploadShape::Polygons { .. } => Self::Polygons,
            UploadShape::Texels { .. } => Self::Texels,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// With `runs`, the vertices in order make polygons of this form and length.
    Vertices {
        layout: LayoutId,
        runs: Option<(IndexForm, u32)>,
    },
    Polygons {
        bits: u32,
    },
    Texels(TexelEncoding),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelEncoding {
    pub channels: Channels,
    /// Whether each word is filled from its top bit down.
    pub high_first: bool,
    /// Whether the first row is at v = 1.
    pub top_down: bool,
    /// Whether each row starts a new word.
    pub padded_rows: bool,
}

/// A header, with all that joining and unpacking its data needs.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub public: UploadHeader,
    pub layout: LayoutId,
    /// Whether the profile accounts for every word of the header's record.
    pub(super) is_stated: bool,
    /// If the profile says so, just this many words at the start of each data record count.
    pub(super) packet_words: Option<usize>,
    /// The words in the header's record.
    pub(super) record_words: usize,
    /// The first word after the header's fields.
    pub(super) field_words: usize,
    pub(super) last_word: u32,
}

impl Header {
    /// `None` if the record is too short, or the action no upload. `words` are the layout's for this record.
    #[inline]
    pub fn decode(
        profile: &Profile,
        layout: &ActionLayout,
        words: &Words,
        payload: Payload<'_>,
        context: &mut Context<'_>,
    ) -> Option<Self> {
        if !layout.operation.is_upload() {
            return None;
        }
        let node = NodeName(words.word(Field::Node, payload, context)?);
        context.node = Some(node);
        let mut format = Channels::RGBA.to_words();
        words.reading(Field::Format).map(|it| it.words(payload, context, &mut format));
        let mut word = inlined(
            #[inline(always)]
            |field| words.word(field, payload, context),
        );
        let (shape, encoding) = match layout.operation {
            Operation::Vertices => {
                let (count, floats) = (word(Field::Count), word(Field::Floats));
                let (layout, floats) = vertex_layout(profile, layout, floats);
                let runs = word(Field::Indices).and_then(IndexForm::numbered);
                let runs = runs.map(|form| (form, word(Field::Length).or(count).unwrap_or(0)));
                (
                    UploadShape::Vertices { count: count?, floats },
                    Encoding::Vertices { layout, runs },
                )
            }
            Operation::Polygons => {
                let form = word(Field::Indices).and_then(IndexForm::numbered).unwrap_or_default();
                let (count, length) = (word(Field::Count)?, word(Field::Length)?);
                let bits = word(Field::IndexBits).filter(|bits| [8, 16].contains(bits));
                let encoding = Encoding::Polygons { bits: bits.unwrap_or(32) };
                (UploadShape::Polygons { count, length, form }, encoding)
            }
            _ => {
                let (width, height) = (word(Field::Width)?, word(Field::Height)?);
                let [high_first, top_down, padded_rows] =
                    [Field::HighFirst, Field::TopDown, Field::PaddedRows]
                        .map(|flag| word(flag).is_some_and(|flag| flag != 0));
                let channels = Channels::from_words(format);
                let texels = TexelEncoding { channels, high_first, top_down, padded_rows };
                (UploadShape::Texels { width, height }, Encoding::Texels(texels))
            }
        };
        let packet_words = word(Field::Packet).filter(|&words| words > 0);
        Some(Self {
            public: UploadHeader { node, shape, encoding },
            layout: words.id,
            is_stated: words.explained.covers(payload.word_count()),
            packet_words: packet_words.map(|words| words as usize),
            record_words: payload.word_count(),
            field_words: words.end,
            last_word: payload.word(payload.word_count().wrapping_sub(1)).unwrap_or(0),
        })
    }

    /// Whether its items are smaller than a word, or lie across words.
    pub(super) fn is_packed(&self) -> bool {
        match self.public.encoding {
            Encoding::Vertices { .. } => false,
            Encoding::Polygons { bits } => bits < 32,
            Encoding::Texels(texels) => texels.channels.bits < 32,
        }
    }

    pub fn total_bytes(&self) -> u64 {
        let (items, each) = match self.public.shape {
            UploadShape::Vertices { count, floats } => (count, floats),
            UploadShape::Polygons { count, length, .. } => (count, length),
            UploadShape::Texels { width, height } => (height, width),
        };
        let item_bytes = match self.public.encoding {
            Encoding::Vertices { .. } => u64::from(each) * 4,
            Encoding::Polygons { bits } => u64::from(each) * u64::from(bits / 8),
            Encoding::Texels(texels) => texels.row_bytes(each),
        };
        u64::from(items).saturating_mul(item_bytes)
    }

    pub fn check_limits(&self) -> Result<(), PastLimit> {
        match self.public.shape {
            UploadShape::Vertices { count, .. } => {
                limits::check(count, limits::GEOMETRY_ITEMS, "vertices in a geometry")?;
                let Encoding::Vertices { runs: Some((form, length @ 1..)), .. } =
                    self.public.encoding
                else {
                    return Ok(());
                };
                check_polygons(count / length, length, form)
            }
            UploadShape::Polygons { count, length, form } => check_polygons(count, length, form),
            UploadShape::Texels { width, height } => {
                limits::check(width.max(height), limits::TEXTURE_SIDE, "texels a side")
            }
        }
    }
}

impl UploadHeader {
    /// The layout of each vertex, if it is vertices that are sent.
    pub fn vertex(&self) -> Option<LayoutId> {
        if let Encoding::Vertices { layout, .. } = self.encoding { Some(layout) } else { None }
    }
}

impl UploadShape {
    pub fn is_empty(self) -> bool {
        match self {
            Self::Vertices { count, .. } => count == 0,
            Self::Polygons { count, length, .. } => count == 0 || length == 0,
            Self::Texels { width, height } => width == 0 || height == 0,
        }
    }

    pub fn words_per_item(self) -> usize {
        match self {
            Self::Vertices { floats, .. } => floats as usize,
            Self::Polygons { length, .. } => length as usize,
            Self::Texels { .. } => 1,
        }
    }
}

impl ActionLayout {
    /// The layout of one header. Unless the profile says where a vertex header's count is, it has one
    /// of the two Rel4.10 forms.
    #[inline]
    pub(in crate::protocol) fn header_words(&self, payload: Payload<'_>) -> &Words {
        let Some([short, long]) = self.header_forms.as_deref() else { return &self.words };
        // The short form is name, count, 3, blocks, 1, 5, count, 1.0. The long one has a word after the name.
        let word = |index| payload.word(index).unwrap_or(0);
        let fits_short_form = word(1) > 0
            && (3..=16).contains(&word(2))
            && (payload.word_count() == 8 || word(8) == 0 && word(7) != word(2));
        if word(1) == word(6) && (word(7) == ONE || fits_short_form) { short } else { long }
    }

    /// The words in which a Rel4.10 vertex header gives its size again: the blocks, and the second count.
    pub(in crate::protocol) fn restated_sizes(
        &self,
        words: &Words,
        payload: Payload<'_>,
    ) -> Option<[usize; 2]> {
        let count = words.get(Field::Count).filter(|&count| {
            self.operation == Operation::Vertices && payload.word(count) == payload.word(count + 5)
        });
        count.map(|count| [count + 2, count + 5])
    }
}

/// The layout for vertices of the size that the header gives, and that size if it is a possible one.
#[inline]
fn vertex_layout(profile: &Profile, action: &ActionLayout, floats: Option<u32>) -> (LayoutId, u32) {
    match action.vertex {
        Some(layout) => {
            let floats = floats.filter(|floats| (1..=MAX_VERTEX_WORDS).contains(floats));
            let end = profile.word_map(layout).words.end as u32;
            (layout, floats.unwrap_or(end.clamp(1, MAX_VERTEX_WORDS)))
        }
        None => {
            let floats = floats.filter(|floats| (3..=16).contains(floats)).unwrap_or(3);
            (profile.vertex_layout(floats), floats)
        }
    }
}

fn check_polygons(count: u32, length: u32, form: IndexForm) -> Result<(), PastLimit> {
    limits::check(count, limits::GEOMETRY_ITEMS, "polygons in a geometry")?;
    let corners = form.corners(length);
    if matches!(form, IndexForm::Strips | IndexForm::Fans) {
        limits::check(corners, limits::GEOMETRY_ITEMS, "corners in a strip or a fan")?;
    } else {
        limits::check(corners, limits::POLYGON_CORNERS, "corners in a polygon")?;
    }
    let triangles = u64::from(count) * u64::from(corners.saturating_sub(2));
    limits::check(triangles, limits::FRAME_TRIANGLES, "triangles in a geometry")
}
