//! Tiles in which every draw has one colour. Most blocks then have one colour too.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, i32x16, mask32x8, u8x32, u32x8};
use fearless_simd_macros::simd;

use super::{Block, Palette, block_ids, id_range, mean, store_rgb};
use crate::raster::cull::{Plan, Span};
use crate::raster::lanes::{set_bits, two};
use crate::raster::tile::{BLOCK, BLOCKS_PER_STRIP, Row, STRIPS, TILE_SIZE, Tile};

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
    let (plan, gamma) = (palette.scenery.plan, palette.gamma.table());
    // Blocks of one colour go into a line that every row copies. The others are patched over it.
    let (mut line, mut patches) = ([0; TILE_SIZE[0] * 3], [Patch::default(); STRIPS]);
    let (changes, mut ends) = (changes(simd, tile, strips), [(plan.span(0), 0); STRIPS]);
    for (block, out) in out.chunks_mut(BLOCK / SIDE).enumerate().take(BLOCKS_PER_STRIP) {
        let (mut patched, mut crowded) = (0, 0);
        for strip in set_bits(changes[block]) {
            let [lowest, highest] = id_range(simd, tile, strip, block);
            let span = plan.span(lowest);
            line[strip * block_bytes..][..block_bytes]
                .copy_from_slice(&repeated(simd, span.shown_colour).to_array()[..block_bytes]);
            patched |= u64::from(highest >= span.end_id) << strip;
            ends[strip % STRIPS] = (span, highest);
        }
        for strip in set_bits(patched) {
            let (ids, (first, highest)) =
                (block_ids(simd, tile, strip, block), ends[strip % STRIPS]);
            let (colours, has_more) = paint_two::<S, SIDE>(simd, &ids, [first, plan.span(highest)]);
            finish::<S, SIDE>(simd, &colours, gamma, &mut patches[strip % STRIPS]);
            crowded |= u64::from(has_more) << strip;
        }
        for strip in set_bits(crowded) {
            let Some(rows) = tile.block_rows(strip, block) else { continue };
            let colours = paint_each::<S, SIDE>(simd, plan, rows);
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
            | u64::from(tile.expanded[index] | tile.expanded[index] << 1);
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

/// With one sample a pixel nothing is averaged, so gamma comes first.
#[inline(always)]
fn colour<const SIDE: usize>(span: &Span) -> i32 {
    (if SIDE == 1 { span.shown_colour } else { span.colour }) as i32
}

/// Paints a block with its first and its last draw, and says whether it has any others.
#[inline(always)]
fn paint_two<S: Simd, const SIDE: usize>(
    simd: S,
    ids: &Block<S>,
    [first, last]: [&Span; 2],
) -> (Block<S>, bool) {
    let [low, high] = two!(end => i32x8::splat(simd, colour::<SIDE>([first, last][end])));
    let (mut colours, mut between): (Block<S>, _) = ([low; _], mask32x8::splat(simd, false));
    for (colours, ids) in colours.iter_mut().zip(ids) {
        let is_before_last = ids.simd_lt(last.first_id);
        *colours = is_before_last.select(low, high);
        between |= is_before_last & !ids.simd_lt(first.end_id);
    }
    (colours, between.any_true())
}

#[inline(always)]
fn paint_each<S: Simd, const SIDE: usize>(
    simd: S,
    plan: &Plan<'_>,
    rows: &[Row; BLOCK],
) -> Block<S> {
    let mut colours: Block<S> = [i32x8::splat(simd, 0); _];
    for (colours, row) in colours.iter_mut().zip(rows) {
        *colours = i32x8::from_fn(simd, |column| colour::<SIDE>(plan.span(row.id[column])));
    }
    colours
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
