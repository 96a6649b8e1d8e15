//! From a tile's triangle ids to finished pixels: paint, average the samples, apply gamma.

mod batches;
mod canvas;
mod dac;
mod flat;
mod listing;
mod pieces;
mod pixels;
mod shaded;

use fearless_simd::prelude::*;
pub use shaded::ResolveScratch;

use super::shading::context::ShadingContext;
use super::tile::Tile;

/// `SIDE` is the samples along a pixel's side, and `out` the tile's rows of the picture. It may leave the
/// tile in any state.
#[inline(always)]
pub fn tile<S: Simd, const SIDE: usize>(
    simd: S,
    tile: &mut Tile,
    context: &ShadingContext<'_>,
    scratch: &mut ResolveScratch,
    out: &mut [&mut [[u8; 3]]],
) {
    if tile.needs_shading {
        shaded::tile::<S, SIDE>(simd, tile, context, scratch, out);
    } else {
        flat::tile::<S, SIDE>(simd, tile, &context.plan.ids, out);
    }
}
