//! Tiles in which every draw has one colour. Most blocks then have one colour too.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, i32x16, u8x32, u32x8};
use fearless_simd_macros::simd;

use super::{Block, Palette, block_ids, id_range, mean, next_id, store_rgb};
use crate::raster::cull::Plan;
use crate::raster::lanes::set_bits;
use crate::raster::tile::{BLOCK, BLOCKS_PER_STRIP, STRIPS, TILE_SIZE, Tile};

/// A block as rows of RGB bytes, with room for whole vectors.
type Patch = [[u8; 32]; BLOCK];

#[simd]
#[inline(never)]
pub fn tile<S: Simd, const SIDE: usize>(
    simd: S,
    tile: &Tile,
    palette: &Palette<'_>,
    out: &mut [&mut [[u8; 3]]],
) {
    let (strips, block_bytes) = (tile.size()[0].div_ceil(BLOCK).min(STRIPS), BLOCK / SIDE * 3);
    let (plan, gamma) = (palette.plan, palette.gamma.table());
    // Blocks of one colour go into a line that every row copies. The others are patched over it.
    let (mut line, mut patches) = ([0; TILE_SIZE[0] * 3], [Patch::default(); STRIPS]);
    let changes = changes(simd, tile, strips);
    for (block, out) in out.chunks_mut(BLOCK / SIDE).enumerate().take(BLOCKS_PER_STRIP) {
        let mut patched = 0;
        for strip in set_bits(changes[block]) {
            let [lowest, highest] = id_range(simd, tile, strip, block);
            let span = plan.span(lowest);
            line[strip * block_bytes..][..block_bytes]
                .copy_from_slice(&repeated(simd, span.shown_colour).to_array()[..block_bytes]);
            patched |= u64::from(highest >= span.end_id) << strip;
        }
        for strip in set_bits(patched) {
            let colours = paint::<S, SIDE>(
                simd,
                plan,
                &block_ids(simd, tile, strip, block),
                id_range(simd, tile, strip, block),
            );
            finish::<S, SIDE>(simd, &colours, gamma, &mut patches[strip % STRIPS]);
        }
        for (y, row) in out.iter_mut().enumerate().take(BLOCK) {
            let row = row.as_flattened_mut();
            row.copy_from_slice(&line[..row.len()]);
            for strip in set_bits(patched) {
                let (part, patch) = (&mut row[strip * block_bytes..], &patches[strip % STRIPS][y]);
                match part.get_mut(..block_bytes) {
                    Some(whole) => whole.copy_from_slice(&patch[..block_bytes]),
                    None => part.copy_from_slice(&patch[..part.len()]),
                }
            }
        }
    }
}

/// For each row of blocks, a bit for each strip whose block may differ from the one above it.
#[inline(always)]
fn changes<S: Simd>(simd: S, tile: &Tile, strips: usize) -> [u64; BLOCKS_PER_STRIP] {
    let mut changes = [0; _];
    for (index, strip) in tile.strips[..strips].iter().enumerate() {
        let owners = i32x16::simd_from(simd, strip.owner);
        let changed = owners.simd_ne(owners.shift_elements_right::<1>(-1)).to_bitmask()
            | strip.expanded
            | strip.expanded << 1;
        for (block, changes) in changes.iter_mut().enumerate() {
            *changes |= (changed >> block & 1) << index;
        }
    }
    changes
}

/// A colour's three bytes, over and over.
#[inline(always)]
fn repeated<S: Simd>(simd: S, colour: u32) -> u8x32<S> {
    let repeat = u8x32::simd_from(simd, std::array::from_fn::<_, 32, _>(|byte| (byte % 3) as u8));
    u32x8::splat(simd, colour).bitcast::<u8x32<S>>().swizzle_dyn_within_blocks(repeat)
}

/// Paints a block's draws in the order of their ids. Each covers every sample with its id or a higher
/// one, and later ones paint over it. With one sample a pixel nothing is averaged, so gamma comes first.
#[inline(always)]
fn paint<S: Simd, const SIDE: usize>(
    simd: S,
    plan: &Plan,
    ids: &Block<S>,
    [mut id, highest]: [i32; 2],
) -> Block<S> {
    let mut colours: Block<S> = [i32x8::splat(simd, 0); _];
    loop {
        let span = plan.span(id);
        let colour =
            i32x8::splat(simd, if SIDE == 1 { span.shown_colour } else { span.colour } as i32);
        for (colours, ids) in colours.iter_mut().zip(ids) {
            *colours = ids.simd_lt(id).select(*colours, colour);
        }
        if highest < span.end_id {
            return colours;
        }
        id = next_id(simd, ids, span.end_id);
    }
}

#[inline(always)]
fn finish<S: Simd, const SIDE: usize>(
    simd: S,
    colours: &Block<S>,
    gamma: &[u8; 256],
    patch: &mut Patch,
) {
    for (line, rows) in patch.iter_mut().zip(colours.as_chunks::<SIDE>().0) {
        if SIDE == 1 {
            store_rgb(simd, rows[0], line);
            continue;
        }
        let (mut red_blue, mut green) = (i32x8::splat(simd, 0), i32x8::splat(simd, 0));
        for &row in rows {
            red_blue += row & 0xff_00ff;
            green += row & 0xff00;
        }
        for _ in 0..SIDE.ilog2() {
            red_blue = red_blue.unzip_low(red_blue) + red_blue.unzip_high(red_blue);
            green = green.unzip_low(green) + green.unzip_high(green);
        }
        let pixels = line[..BLOCK / SIDE * 3].as_chunks_mut().0;
        for (pixel, mean) in pixels.iter_mut().zip(mean::<S, SIDE>(red_blue, green).to_array()) {
            let [red, green, blue, _] = mean.to_le_bytes().map(usize::from);
            *pixel = [gamma[red], gamma[green], gamma[blue]];
        }
    }
}
