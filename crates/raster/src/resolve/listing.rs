//! Turns a triangle's pieces into quads, or into single pixels.

use bytemuck::Zeroable;
use fearless_simd::i32x8;
use fearless_simd::prelude::*;

use super::pieces::Piece;
use crate::shading::points::Point;
use crate::shading::quads::{QUAD_SIDE, offsets};
use crate::shading::shader::{GROUP, MAX_GROUPS};
use crate::simd::lanes::{Ints, below, lane_numbers, store, two, vector_starts};
use crate::tile::{BLOCK, BLOCKS_PER_STRIP, TILE_SIZE, place};

const MAX_QUADS: usize = TILE_SIZE[0] * TILE_SIZE[1] / GROUP;

/// How many samples of each pixel of a quad a triangle has won. See [`samples_in_quad`].
#[derive(Clone, Copy, Zeroable)]
pub struct QuadSamples(u64);

impl QuadSamples {
    /// From the bits of a block, which has one quad with 2x2 samples, or four with one sample.
    #[inline(always)]
    fn new<const SIDE: usize>(bits: u64, [x, y]: [usize; 2]) -> Self {
        if SIDE == 1 {
            return Self(bits >> (y * BLOCK + x) & 0x0f0f_0f0f);
        }
        // Each two bits become their count. The sums of two rows then take four bits each.
        let pairs = bits - (bits >> 1 & 0x5555_5555_5555_5555);
        let [even, odd] = two!(column => pairs >> (2 * column) & 0x3333_3333_3333_3333);
        Self(
            (even + (even >> 8)) & 0x00ff_00ff_00ff_00ff
                | (odd + (odd << 8)) & 0xff00_ff00_ff00_ff00,
        )
    }
}

/// The samples of each pixel of the quad's vector that starts at `at`.
#[inline(always)]
pub fn samples_in_quad<S: Simd, const SIDE: usize>(
    simd: S,
    QuadSamples(bits): QuadSamples,
    at: usize,
) -> Ints<S> {
    let ([x, y], [low, high]) =
        (offsets(simd, at), two!(half => Ints::<S>::splat(simd, (bits >> (32 * half)) as i32)));
    match SIDE {
        1 => low >> (y * BLOCK as i32 + x) & 1,
        _ => y.simd_lt(2).select(low, high) >> ((y & 1) * 16 + (x & 1) * 8 + (x & 2) * 2) & 7,
    }
}

/// The quads of one triangle. Those of whole blocks come first.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub struct QuadList {
    /// The [`place`] of each quad's first pixel.
    pub places: [i32; MAX_QUADS + 2 * MAX_GROUPS],
    /// For those of mixed blocks.
    pub samples: [QuadSamples; MAX_QUADS + 1],
}

impl QuadList {
    /// Returns how many quads of whole blocks there are, and how many in all.
    #[inline(always)]
    pub fn fill<S: Simd, const SIDE: usize>(
        &mut self,
        simd: S,
        mut pieces: &[Piece],
    ) -> [usize; 2] {
        // The pixels along a block's side, and where its quads start along that side.
        let (width, starts) =
            (BLOCK / SIDE, || (0..(BLOCK / SIDE).div_ceil(QUAD_SIDE)).map(|quad| quad * QUAD_SIDE));
        let corner =
            |piece: &Piece, x, y| i32::from(piece.block) * width as i32 + place(x as i32, y as i32);
        let mut count = 0;
        while let [piece @ Piece { whole_blocks: 1.., .. }, rest @ ..] = pieces {
            for x in starts() {
                for at in vector_starts::<S>(BLOCKS_PER_STRIP * width / QUAD_SIDE) {
                    let down = (lane_numbers(simd) + at as i32) * place(0, QUAD_SIDE as i32);
                    store(down + corner(piece, x, 0), &mut self.places, count + at);
                }
                count += (usize::from(piece.whole_blocks) * width).div_ceil(QUAD_SIDE);
            }
            pieces = rest;
        }
        let whole = count;
        for piece in pieces {
            for x in starts() {
                for y in starts() {
                    let samples = QuadSamples::new::<SIDE>(piece.bits, [x, y]);
                    (self.places[count], self.samples[count]) = (corner(piece, x, y), samples);
                    count += usize::from(SIDE > 1 || samples.0 != 0);
                }
            }
        }
        [whole, count]
    }
}

/// Writes a [`Point`] for each pixel in which the piece has samples. Returns how many there are.
#[inline(always)]
pub fn list_pixels<S: Simd, const SIDE: usize>(
    simd: S,
    piece: &Piece,
    surface: usize,
    out: &mut [i32; BLOCK * BLOCK + BLOCK],
) -> usize {
    /// For each byte, the indices of its set bits.
    static SET_BITS: [[i32; BLOCK]; 256] = {
        let (mut table, mut at) = ([[0; BLOCK]; 256], 0);
        while at < 256 * BLOCK {
            let (byte, bit) = (at / BLOCK, at % BLOCK);
            table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as i32;
            at += 1;
        }
        table
    };
    let corner = i32::from(piece.block) * (BLOCK / SIDE) as i32;
    let (first, mut added) =
        (Point { place: corner, samples: 0, surface: surface as i32 }.pack(), 0);
    match SIDE {
        1 => {
            // Four rows at a time from the first that has a sample, which is all that a small triangle needs.
            let top = below(piece.bits.trailing_zeros() as usize / BLOCK, BLOCK);
            let bits = piece.bits >> (top * BLOCK);
            let mut points = i32x8::splat(simd, first + place(0, top as i32));
            for half in [bits as u32, (bits >> 32) as u32] {
                for row in half.to_le_bytes() {
                    (points + i32x8::simd_from(simd, SET_BITS[usize::from(row)]))
                        .store_slice(&mut out[added..][..BLOCK]);
                    (points, added) = (points + place(0, 1), added + row.count_ones() as usize);
                }
                if bits >> 32 == 0 {
                    break;
                }
            }
        }
        2 => {
            for at in vector_starts::<S>(GROUP) {
                let samples = samples_in_quad::<S, SIDE>(
                    simd,
                    QuadSamples::new::<SIDE>(piece.bits, [0; 2]),
                    at,
                );
                let ([x, y], keep) = (offsets(simd, at), samples.simd_gt(0));
                let point = Point {
                    place: y * place(0, 1) + x,
                    samples,
                    surface: Ints::<S>::splat(simd, 0),
                };
                store((point.pack() + first).compress(keep), out, added);
                added += keep.to_bitmask().count_ones() as usize;
            }
        }
        _ => {
            for (x, y) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
                let samples = (piece.bits >> (4 * x + 32 * y) & 0x0f0f_0f0f).count_ones() as i32;
                out[added] = first + Point { place: place(x, y), samples, surface: 0 }.pack();
                added += usize::from(samples > 0);
            }
        }
    }
    added
}
