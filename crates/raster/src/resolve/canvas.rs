//! A shaded tile's pixels, as they are being painted.
//!
//! They are stored strip by strip, so that a block's pixels are together in memory.

use fearless_simd::i32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::dac;
use super::pixels::rgb_bytes;
use crate::prefetch::prefetch;
use crate::scene::colour::Gamma;
use crate::shading::points::{MAX_POINTS, Points};
use crate::simd::lanes::{Ints, MAX_LANES, lanes, load, store, two, vector_starts, widen};
use crate::tile::{BLOCK, BLOCKS_PER_STRIP, Blocks, STRIPS, TILE_SIZE, each_block};

/// Rows that are packed as bytes before the first of them is read back, so that the loads do not stall.
const BAND: usize = 4;

#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Scratch {
    /// Each pixel's sum of samples, with 16 bits for each of red, green and blue. All are zero between
    /// tiles. Any 16 bits are a valid index, but few are used.
    sums: [u64; 1 << 16],
    /// For each point: its colour times its samples, and its pixel's index.
    terms: [u64; MAX_POINTS + MAX_LANES],
    indices: [[u16; 2]; MAX_POINTS],
    lines: [[u8; 3 * TILE_SIZE[0] + 64]; BAND],
}

/// `SIDE` is the samples along a pixel's side.
pub struct Canvas<'a, const SIDE: usize> {
    /// Linear colours, with red in the low byte.
    pub pixels: &'a mut [i32; 1 << 16],
    pub scratch: &'a mut Scratch,
}

impl<const SIDE: usize> Canvas<'_, SIDE> {
    /// The pixels along a block's side, and in a block.
    pub const WIDTH: usize = BLOCK / SIDE;
    pub const AREA: usize = Self::WIDTH * Self::WIDTH;
    /// The pixels from one strip to the next. Spare points fall in the padding, which also keeps the strips
    /// out of each other's cache sets. With supersampling they have no samples, and may fall anywhere.
    const STRIP: usize = BLOCKS_PER_STRIP * Self::AREA + 16;

    /// The index of a block's first pixel.
    #[inline(always)]
    pub fn corner(strip: usize, block: usize) -> usize {
        strip % STRIPS * Self::STRIP + block % BLOCKS_PER_STRIP * Self::AREA
    }

    /// A block's pixels, row by row.
    #[inline(always)]
    pub fn block(&mut self, corner: usize) -> &mut [i32] {
        &mut self.pixels[corner..][..Self::AREA]
    }

    /// Above its place, each point has the number of the pixel's samples that get its colour.
    #[inline(always)]
    pub fn add_points<S: Simd>(&mut self, simd: S, points: &Points) {
        let Scratch { sums, terms, indices, .. } = self.scratch;
        let count_bytes = S::u8s::from_fn(simd, |byte| (byte & 9 | 2) as u8);
        for at in vector_starts::<S>(points.len.min(MAX_POINTS)) {
            let [places, colours]: [Ints<S>; 2] =
                [load(simd, &points.places, at), load(simd, &points.results, at)];
            let (x, y, width) = (places & 255, places >> 8 & 255, Self::WIDTH as i32);
            let index = (x >> width.ilog2()) * (Self::STRIP as i32 - width) + x + y * width;
            store::<S, _, MAX_POINTS>(index, bytemuck::cast_mut(indices), at);
            if SIDE > 1 {
                let (places, colours) =
                    (widen(places.bitcast::<S::u32s>()), widen(colours.bitcast::<S::u8s>()));
                two!(half => {
                    let counts: S::u16s = places[half].swizzle_dyn_within_blocks(count_bytes).bitcast();
                    store((colours[half] * counts).bitcast::<S::u64s>(), terms, at + half * S::u64s::LEN)
                });
            }
        }
        let pixels = &mut *self.pixels;
        for at in vector_starts::<S>(points.len.min(MAX_POINTS)) {
            for point in at..at + lanes::<S>() {
                let index = usize::from(indices[point][0]);
                match SIDE {
                    1 => pixels[index] = points.results[point],
                    _ => sums[index] += terms[point],
                }
            }
        }
    }

    /// Turns the sums of these blocks into pixels, rounded half up.
    #[inline(always)]
    pub fn average<S: Simd>(&mut self, simd: S, blocks: &Blocks) {
        for (strip, block) in each_block(blocks) {
            let corner = Self::corner(strip, block);
            let sums = &mut self.scratch.sums[corner..][..MAX_LANES];
            let (channels, mut colours): (&[u16], _) = (bytemuck::cast_slice(sums), [0; MAX_LANES]);
            for at in vector_starts::<S>(Self::AREA) {
                let [low, high] = two!(half => {
                    let sum = S::u16s::from_slice(simd, &channels[4 * at + half * S::u16s::LEN..][..S::u16s::LEN]);
                    (sum + (SIDE * SIDE / 2) as u16) >> (SIDE * SIDE).ilog2()
                });
                store(low.saturating_narrow(high).bitcast::<Ints<S>>(), &mut colours, at);
            }
            sums[..Self::AREA].fill(0);
            self.block(corner).copy_from_slice(&colours[..Self::AREA]);
        }
    }

    /// Packs the pixels as bytes, applies gamma, and writes the tile's rows of the picture.
    #[simd]
    #[inline(never)]
    pub fn finish<S: Simd>(&mut self, simd: S, gamma: Gamma, out: &mut [&mut [[u8; 3]]]) {
        let (pixels, lines) = (&*self.pixels, &mut self.scratch.lines);
        for (band, rows) in out.chunks_mut(BAND).enumerate().take(TILE_SIZE[1] / BAND) {
            for (down, (line, row)) in lines.iter_mut().zip(&*rows).enumerate() {
                prefetch(row.as_ptr(), 3 * TILE_SIZE[0] / SIDE / 64);
                let first = (band * BAND + down) % TILE_SIZE[1] * Self::WIDTH;
                for eight in 0..row.len().div_ceil(8).min(STRIPS / SIDE) {
                    let colours = i32x8::from_fn(simd, |x| {
                        pixels[first
                            + (eight * SIDE + x / Self::WIDTH) * Self::STRIP
                            + x % Self::WIDTH]
                    });
                    line[eight * 24..][..32].copy_from_slice(&rgb_bytes(simd, colours));
                }
            }
            for (line, row) in lines.iter().zip(rows) {
                let row = row.as_flattened_mut();
                match gamma {
                    Gamma::Dac => dac::apply(simd, line, row),
                    Gamma::Linear => row.copy_from_slice(&line[..row.len()]),
                }
            }
        }
    }
}
