//! From an upload's words as they were sent to the forms that a scene holds.

use vpxm_raster::{Polygons, Topology, Vertices};

use super::header::{Encoding, TexelEncoding};
use super::{UploadHeader, UploadShape};
use crate::capture::{ByteOffset, Payload};
use crate::protocol::profile::{Context, Words};
use crate::protocol::{Channels, Field, IndexForm, Profile};

/// An upload's data, joined.
#[derive(Clone, Debug)]
pub struct Upload {
    pub header: UploadHeader,
    /// Where its header record lies.
    pub offset: ByteOffset,
    /// As they were sent.
    pub words: Vec<u32>,
    /// How many words at the start are certainly data. Later ones may turn out to be padding.
    pub(in crate::protocol) sure_words: usize,
}

pub enum Content {
    /// With the polygons that they make, if none are sent apart.
    Vertices(Vertices, Option<Polygons>),
    Polygons(Polygons),
    /// One word a texel: red, green, blue and alpha bytes, with row 0 at v = 0.
    Texels {
        width: u32,
        height: u32,
        rgba: Vec<u32>,
    },
}

impl Upload {
    /// Whether any of its first loops fails to end with its first index.
    pub(in crate::protocol) fn has_open_loops(&self) -> bool {
        const CHECKED_LOOPS: usize = 16;
        let UploadShape::Polygons { length, form, .. } = self.header.shape else { return false };
        let has_loops =
            form == IndexForm::Loops && self.header.encoding == Encoding::Polygons { bits: 32 };
        let loops = self.words[..self.sure_words].chunks_exact(length.max(1) as usize);
        has_loops && loops.take(CHECKED_LOOPS).any(|indices| indices.first() != indices.last())
    }

    #[inline]
    pub fn into_content(self, profile: &Profile) -> Content {
        let Self { header, words, .. } = self;
        match (header.shape, header.encoding) {
            (UploadShape::Vertices { floats, .. }, Encoding::Vertices { layout, runs }) => {
                let runs = runs.map(|(form, length)| {
                    let count = (words.len() / floats as usize) as u32;
                    polygons((0..count).collect(), length.min(count), form)
                });
                let layout = &profile.word_map(layout).words;
                Content::Vertices(vertices(words, floats as usize, layout), runs)
            }
            (UploadShape::Polygons { count, length, form }, Encoding::Polygons { bits }) => {
                let indices = match bits {
                    32 => words,
                    _ => {
                        let bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
                        let indices = bytes.chunks_exact(bits as usize / 8).map(little_endian);
                        indices.take(count as usize * length as usize).collect()
                    }
                };
                Content::Polygons(polygons(indices, length, form))
            }
            (UploadShape::Texels { width, height }, Encoding::Texels(texels)) => {
                Content::Texels { width, height, rgba: texels.unpack(words, width, height) }
            }
            _ => unreachable!("a header's shape and encoding are of one kind"),
        }
    }
}

/// Vertices that are floats, with the position first, are kept as they are.
#[inline]
fn vertices(words: Vec<u32>, stride: usize, layout: &Words) -> Vertices {
    if !(layout.is_plain && layout.end <= stride && layout.get(Field::Position) == Some(0)) {
        return repacked(&words, stride, layout);
    }
    let start = |field| layout.get(field).map(|start| start as u8);
    let (normal, uv, colour) = (start(Field::Normal), start(Field::Uv), start(Field::Colour));
    Vertices { floats: bytemuck::cast_vec(words), stride, normal, uv, colour }
}

/// Leaves out the attributes that lie beyond a vertex's end.
fn repacked(words: &[u32], sent_stride: usize, layout: &Words) -> Vertices {
    let fits = |field| layout.spans().all(|(it, span)| it != field || span.end <= sent_stride);
    let fields =
        Vec::from_iter(Field::OF_A_VERTEX.into_iter().filter(|&it| layout.has(it) && fits(it)));
    if !fits(Field::Position) {
        return Vertices { floats: Vec::new(), stride: 3, normal: None, uv: None, colour: None };
    }
    let sizes = || fields.iter().map(|field| field.kind().words());
    let (stride, bytes) = (sizes().sum(), words.iter().flat_map(|word| word.to_le_bytes()));
    let (bytes, mut floats) =
        (Vec::from_iter(bytes), vec![0.0; words.len() / sent_stride * stride]);
    Context::alone(|context| {
        let vertices = bytes.chunks_exact(sent_stride * 4).map(Payload);
        for (vertex, mut out) in vertices.zip(floats.chunks_exact_mut(stride)) {
            for (&field, size) in fields.iter().zip(sizes()) {
                layout.fill(field, vertex, context, &mut out[..size]);
                out = &mut out[size..];
            }
            context.trace.unlisted.clear();
        }
    });
    let place = |field| fields.iter().position(|it| *it == field);
    let start = |field| place(field).map(|place| sizes().take(place).sum::<usize>() as u8);
    let [normal, uv, colour] = [Field::Normal, Field::Uv, Field::Colour].map(start);
    Vertices { floats, stride, normal, uv, colour }
}

/// Outlines that do not repeat their first corner are closed into loops.
fn polygons(mut indices: Vec<u32>, length: u32, form: IndexForm) -> Polygons {
    let mut length = length as usize;
    indices.truncate(indices.len().checked_div(length).unwrap_or(0) * length);
    if form == IndexForm::Polygons {
        let outlines = indices.chunks_exact(length.max(1));
        indices =
            outlines.flat_map(|outline| outline.iter().chain(&outline[..1])).copied().collect();
        length += 1;
    }
    let topology = match form {
        IndexForm::Loops | IndexForm::Polygons => Topology::Loop,
        IndexForm::Strips => Topology::Strip,
        IndexForm::Fans => Topology::Fan,
    };
    Polygons { indices, length, topology }
}

impl TexelEncoding {
    pub fn row_bytes(self, width: u32) -> u64 {
        let bytes = u64::from(width) * u64::from(self.channels.bits / 8);
        if self.padded_rows { bytes.next_multiple_of(4) } else { bytes }
    }

    fn unpack(self, words: Vec<u32>, width: u32, height: u32) -> Vec<u32> {
        if words.is_empty() || self.channels == Channels::RGBA && !self.top_down {
            return words;
        }
        let to_bytes = if self.high_first { u32::to_be_bytes } else { u32::to_le_bytes };
        let bytes: Vec<_> = words.into_iter().flat_map(to_bytes).collect();
        let rows = bytes.chunks_exact(self.row_bytes(width) as usize).take(height as usize);
        let mut rows: Vec<_> = rows.collect();
        if self.top_down {
            rows.reverse();
        }
        let size = self.channels.bits as usize / 8;
        let texels = rows.into_iter().flat_map(|row| row.chunks_exact(size).take(width as usize));
        let packed = texels.map(|texel| match self.high_first {
            true => little_endian(texel).swap_bytes() >> (32 - self.channels.bits),
            false => little_endian(texel),
        });
        packed.map(|texel| self.channels.unpack(texel)).collect()
    }
}

/// Of up to four bytes.
pub(super) fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte))
}
