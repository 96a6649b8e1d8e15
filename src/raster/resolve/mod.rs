//! From a tile's triangle ids to finished pixels: paint, average the samples, apply gamma.

mod chains;
mod dac;
mod flat;
mod pieces;
mod shaded;

use std::cell::LazyCell;

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u8x32};
pub use shaded::Scratch;

use super::shade::{self, Scenery};
use super::tile::Tile;

pub struct Palette<'a> {
    pub scenery: Scenery<'a>,
    pub shader: &'a mut LazyCell<Box<shade::Scratch>>,
    pub lists: &'a mut Scratch,
    /// Whether any cluster drawn in the tile has more than a flat colour.
    pub needs_shading: bool,
}

/// `SIDE` is the samples along a pixel's side, and `out` the tile's rows of the picture. It may leave the
/// tile in any state.
#[inline(always)]
pub fn tile<S: Simd, const SIDE: usize>(
    simd: S,
    tile: &mut Tile,
    palette: &mut Palette<'_>,
    out: &mut [&mut [[u8; 3]]],
) {
    if palette.needs_shading {
        shaded::tile::<S, SIDE>(simd, tile, palette, out);
    } else {
        flat::tile::<S, SIDE>(simd, tile, palette, out);
    }
}

/// A pixel's colour, rounded half up, from the sums of its samples' red and blue, and green, each in place.
#[inline(always)]
fn mean<S: Simd, const SIDE: usize>(red_blue: i32x8<S>, green: i32x8<S>) -> i32x8<S> {
    let (shift, half) = ((SIDE * SIDE).ilog2(), (SIDE * SIDE / 2) as i32);
    ((red_blue + half * 0x1_0001) >> shift) & 0xff_00ff | ((green + half * 0x100) >> shift) & 0xff00
}

/// Eight colours as 24 bytes, and 8 more that mean nothing.
#[inline(always)]
fn rgb_bytes<S: Simd>(simd: S, colours: i32x8<S>) -> [u8; 32] {
    let without_fourth = u8x32::from_fn(simd, |byte| (byte % 16 % 12 * 4 / 3) as u8);
    let words: i32x8<S> = colours.swizzle_dyn_within_blocks(without_fourth);
    let without_gaps = u8x32::from_fn(simd, |byte| (byte + byte / 12 * 4).min(31) as u8);
    words.bitcast::<u8x32<S>>().swizzle_dyn(without_gaps).into()
}
