//! From a tile's triangle ids to finished pixels: paint, average the samples, apply gamma.

mod chains;
mod dac;
mod flat;
mod pieces;
mod pixels;
mod shaded;

use std::cell::LazyCell;

use fearless_simd::prelude::*;

pub use shaded::Scratch;

use super::shading;
use super::shading::context::Scenery;
use super::tile::Tile;

pub struct Palette<'a> {
    pub scenery: Scenery<'a>,
    pub shader: &'a mut LazyCell<Box<shading::Scratch>>,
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
