//! From a tile's triangle ids to finished pixels: paint, average the samples, apply gamma.

mod flat;
mod pieces;
mod shaded;

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u8x16, u8x32};
pub use shaded::Canvas;

use super::Gamma;
use super::shade::{self, Scenery};
use super::tile::{BLOCK, Tile};

/// A value for each sample of a block, by row.
type Block<S> = [i32x8<S>; BLOCK];

pub struct Palette<'a> {
    pub scenery: Scenery<'a>,
    pub shader: &'a mut shade::Scratch,
    pub gamma: Gamma,
    pub canvas: &'a mut Canvas,
    /// Whether any cluster drawn in the tile has more than a flat colour.
    pub needs_shading: bool,
}

/// `SIDE` is the samples along a pixel's side, and `out` the tile's rows of the picture.
#[inline(always)]
pub fn tile<S: Simd, const SIDE: usize>(
    simd: S,
    tile: &Tile,
    palette: &mut Palette<'_>,
    out: &mut [&mut [[u8; 3]]],
) {
    if palette.needs_shading {
        shaded::tile::<S, SIDE>(simd, tile, palette, out);
    } else {
        flat::tile::<S, SIDE>(simd, tile, palette, out);
    }
}

#[inline(always)]
fn block_ids<S: Simd>(simd: S, tile: &Tile, strip: usize, block: usize) -> Block<S> {
    match tile.block_rows(strip, block) {
        Some([a, b, c, d, e, f, g, h]) => [
            a.ids(simd),
            b.ids(simd),
            c.ids(simd),
            d.ids(simd),
            e.ids(simd),
            f.ids(simd),
            g.ids(simd),
            h.ids(simd),
        ],
        None => [i32x8::splat(simd, tile.owner_id(strip, block)); _],
    }
}

/// The lowest and the highest id in a block.
#[inline(always)]
fn id_range<S: Simd>(simd: S, tile: &Tile, strip: usize, block: usize) -> [i32; 2] {
    let Some(rows) = tile.block_rows(strip, block) else { return [tile.owner_id(strip, block); 2] };
    let (mut low, mut high) = (i32x8::splat(simd, i32::MAX), i32x8::splat(simd, 0));
    for row in rows {
        (low, high) = (low.min(row.id), high.max(row.id));
    }
    [low.reduce_min(), high.reduce_max()]
}

/// A pixel's colour, rounded half up, from the sums of its samples' red and blue, and green, each in place.
#[inline(always)]
fn mean<S: Simd, const SIDE: usize>(red_blue: i32x8<S>, green: i32x8<S>) -> i32x8<S> {
    let (shift, half) = ((SIDE * SIDE).ilog2(), (SIDE * SIDE / 2) as i32);
    ((red_blue + half * 0x1_0001) >> shift) & 0xff_00ff | ((green + half * 0x100) >> shift) & 0xff00
}

/// Writes 8 colours as 24 bytes, and 4 more that mean nothing.
#[inline(always)]
fn store_rgb<S: Simd>(simd: S, colours: i32x8<S>, out: &mut [u8]) {
    let without_fourth = u8x32::block_splat(u8x16::simd_from(
        simd,
        [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0],
    ));
    let (left, right) =
        colours.bitcast::<u8x32<S>>().swizzle_dyn_within_blocks(without_fourth).split();
    left.store_slice(&mut out[..16]);
    right.store_slice(&mut out[12..28]);
}
