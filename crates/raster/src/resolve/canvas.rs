//! A shaded tile's pixels, as they are being painted.
//!
//! They are stored in columns that are one quad wide, so that a quad's pixels are together in memory. A pixel
//! that one triangle fills is a linear colour with red in the low byte. With supersampling, the pixels of
//! mixed blocks are sums of their samples until the end: 10 bits for each channel of 2x2 samples, and for
//! 4x4 samples a word of red and blue with another of green.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::dac::Dac;
use super::pixels::mean;
use crate::scene::colour::Gamma;
use crate::shading::points::Points;
use crate::shading::quads::QUAD_SIDE;
use crate::shading::shader::{GROUP, MAX_POINTS, Output};
use crate::simd::lanes::{
    Ints, align_spills, byte, four, lane_numbers, lanes, load, store, three, two, vector_starts,
};
use crate::tile::{Blocks, TILE_SIZE, each_block};

/// From one column to the next. Spare points fall in the padding, which also keeps the columns out of each
/// other's cache sets.
const PITCH: usize = QUAD_SIDE * TILE_SIZE[1] + GROUP;
const COLUMNS: usize = TILE_SIZE[0] / QUAD_SIDE;
/// From a pixel's first word of sums to its second, in columns that so few pixels leave free.
const SECOND_WORD: usize = COLUMNS / 2 * PITCH;
/// Before the first column: where colours wait to be added to their pixels, their terms, and those pixels' indices.
const STAGED: usize = 0;
const TERMS: usize = MAX_POINTS + GROUP;
const INDICES: usize = 2 * TERMS;
const FIRST: usize = 3 * TERMS;

/// The index of the pixel at each [place](crate::tile::place).
#[inline(always)]
pub fn index<S: Simd>(places: Ints<S>) -> Ints<S> {
    let (x, y, side) = (byte::<S>(places, 0), byte::<S>(places, 1), QUAD_SIDE as i32);
    (x >> side.ilog2()) * (PITCH as i32 - side) + x + y * side + FIRST as i32
}

/// `SIDE` is the samples along a pixel's side.
pub struct Canvas<'a, const SIDE: usize> {
    pub pixels: &'a mut Output,
    /// The first block of each quad that holds sums.
    summed: Blocks,
}

impl<'a, const SIDE: usize> Canvas<'a, SIDE> {
    /// The words of a pixel's sums.
    const WORDS: usize = if SIDE == 4 { 2 } else { 1 };

    pub const BLOCKS_ACROSS_QUAD: usize = SIDE.div_ceil(2);

    #[inline(always)]
    pub fn new(pixels: &'a mut Output, expanded: Blocks) -> Self {
        let summed = match SIDE {
            1 => [0; _],
            2 => expanded,
            _ => std::array::from_fn(|strip| expanded[strip] & [0x5555, 0][strip % 2]),
        };
        for first in Self::quads(&summed) {
            for word in 0..Self::WORDS {
                pixels[first + word * SECOND_WORD..][..GROUP].fill(0);
            }
        }
        Self { pixels, summed }
    }

    /// The index of the first pixel of the quad that starts at each of these blocks.
    #[inline(always)]
    fn quads(blocks: &Blocks) -> impl Iterator<Item = usize> + use<SIDE> {
        each_block(blocks).map(|(strip, block)| {
            FIRST + (strip * PITCH + block * GROUP) / Self::BLOCKS_ACROSS_QUAD
        })
    }

    /// One word of what these colours add to their pixels' sums.
    #[inline(always)]
    fn terms<S: Simd>(colours: Ints<S>, samples: Ints<S>, word: usize) -> Ints<S> {
        samples
            * match SIDE {
                2 => colours & 0xff | (colours & 0xff00) << 2 | (colours & 0xff_0000) << 4,
                _ => colours & [0xff_00ff, 0xff00][word],
            }
    }

    /// Gives the colours that are staged from `at` on to so many samples of the pixels from `index` on.
    #[inline(always)]
    pub fn add_vector<S: Simd>(pixels: &mut Output, at: usize, samples: Ints<S>, index: usize) {
        let [colours, old]: [Ints<S>; 2] =
            two!(which => load(samples.token(), pixels, [STAGED + at, index][which]));
        let new = match SIDE {
            1 => old ^ (old ^ colours) & -samples,
            _ => old + Self::terms::<S>(colours, samples, 0),
        };
        store(new, pixels, index);
    }

    /// Gives the staged colours to their points.
    #[inline(always)]
    pub fn add_points<S: Simd>(&mut self, simd: S, points: &Points) {
        let (pixels, vectors) = (&mut *self.pixels, vector_starts::<S>(points.len.min(MAX_POINTS)));
        for word in 0..Self::WORDS {
            for at in vectors.clone() {
                let (point, colours) = (points.load(simd, at), load(simd, pixels, STAGED + at));
                let indices = index::<S>(point.place) + (word * SECOND_WORD) as i32;
                store(indices, pixels, INDICES + at);
                if SIDE > 1 {
                    store(Self::terms::<S>(colours, point.samples, word), pixels, TERMS + at);
                }
            }
            for at in vectors.clone() {
                for point in at..at + lanes::<S>() {
                    let index = usize::from(pixels[INDICES + point] as u16);
                    match SIDE {
                        1 => pixels[index] = pixels[STAGED + point],
                        _ => pixels[index] += pixels[TERMS + point],
                    }
                }
            }
        }
    }

    /// Turns the sums into colours, rounded half up, and writes the tile's rows of the picture.
    #[inline(always)]
    pub fn finish<S: Simd>(self, simd: S, gamma: Gamma, out: &mut [&mut [[u8; 3]]]) {
        for first in Self::quads(&self.summed) {
            for at in vector_starts::<S>(GROUP).map(|at| first + at) {
                let sums: Ints<S> = load(simd, self.pixels, at);
                let colours = if SIDE == 2 {
                    let sums = sums + (2 | 2 << 10 | 2 << 20);
                    sums >> 2 & 0xff | sums >> 4 & 0xff00 | sums >> 6 & 0xff_0000
                } else {
                    mean::<S, _, SIDE>(sums, load(simd, self.pixels, SECOND_WORD + at))
                };
                store(colours, self.pixels, at);
            }
        }
        write_rows(simd, self.pixels, gamma, out);
    }
}

/// The bytes of a row of four columns.
const SPAN_BYTES: usize = 4 * QUAD_SIDE * 3;

/// Packs the pixels as bytes and applies gamma. Each four lanes of a vector belong to one row.
#[simd]
#[inline(never)]
fn write_rows<S: Simd>(simd: S, pixels: &Output, gamma: Gamma, out: &mut [&mut [[u8; 3]]]) {
    align_spills();
    let (dac, height) = (Dac::new(simd), lanes::<S>() / QUAD_SIDE);
    let spans = (out[0].len() * 3).div_ceil(SPAN_BYTES).min(COLUMNS / 4);
    // For the span that the picture's edge cuts, and for rows below that edge.
    let mut spare = [[0; SPAN_BYTES]; 4];
    for (band, rows) in out.chunks_mut(height).enumerate().take(TILE_SIZE[1] / height) {
        let mut rows = rows.iter_mut().map(|row| row.as_flattened_mut());
        let mut rows = four!(_row => rows.next().unwrap_or_default().as_chunks_mut::<SPAN_BYTES>());
        for span in 0..spans {
            // Each column's 12 bytes are turned to where they lie within 16 bytes of the row.
            let columns = four!(column => {
                let order = S::u8s::from_fn(simd, |byte| ((byte + 4 * column) % 16 % 12 * 4 / 3) as u8);
                let at = FIRST + (4 * span + column) * PITCH + band * lanes::<S>();
                load::<S, Ints<S>, _>(simd, pixels, at).swizzle_dyn_within_blocks(order)
            });
            let thirds = three!(third => {
                let is_first = (lane_numbers(simd) & 3).simd_lt(3 - third as i32);
                let linear: S::u8s = is_first.select(columns[third], columns[third + 1]).bitcast();
                if gamma == Gamma::Dac { dac.apply(linear) } else { linear }
            });
            for y in 0..height {
                let out = rows[y].0.get_mut(span).unwrap_or(&mut spare[y]).as_chunks_mut::<16>().0;
                three!(third => out[third] = thirds[third].as_slice().as_chunks().0[y]);
            }
        }
        for ((_, cut), spare) in
            rows.iter_mut().zip(&spare).take(height).filter(|(row, _)| !row.1.is_empty())
        {
            cut.copy_from_slice(&spare[..cut.len()]);
        }
    }
}
