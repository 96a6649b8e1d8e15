//! Tiles in which every draw has one colour, and so one id. Most blocks then have one colour too.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, i32x16, u8x32, u32x8};
use fearless_simd_macros::simd;

use super::pixels::{mean, rgb_bytes};
use crate::binning::ids::{Colours, Ids};
use crate::simd::lanes::{below, each, set_bits};
use crate::tile::{BLOCK, BLOCKS_PER_STRIP, Row, STRIPS, TILE_SIZE, Tile};

/// A value for each sample of a block, by row.
type Block<S> = [i32x8<S>; BLOCK];

#[simd]
#[inline(never)]
pub fn tile<S: Simd, const SIDE: usize>(
    simd: S,
    tile: &Tile,
    ids: &Ids,
    out: &mut [&mut [[u8; 3]]],
) {
    let ids_of = |strip, block| tile.strips[below(strip, STRIPS)].block_ids(block);
    let (strips, block_bytes) = (tile.size()[0].div_ceil(BLOCK).min(STRIPS), BLOCK / SIDE * 3);

    let gamma = ids.purpose.gamma().table();
    // With one sample a pixel nothing is averaged, so gamma comes first.
    let (shown, summed) = (ids.shown(), if SIDE == 1 { ids.shown() } else { ids.linear() });
    // Blocks of one colour go into a line that every row copies. The others are painted over it.
    let (mut line, mut pairs) = ([0; TILE_SIZE[0] * 3], [[0; 2]; STRIPS]);
    let paint_line = |line: &mut [u8], strip: usize, id: i32| {
        line[below(strip, STRIPS) * block_bytes..][..block_bytes]
            .copy_from_slice(&repeated(simd, shown.of(id)).to_array()[..block_bytes]);
    };
    let rows_of_blocks = out.chunks_mut(BLOCK / SIDE).zip(changes(simd, tile, strips));
    for (block, (out, [whole, expanded])) in rows_of_blocks.enumerate() {
        for strip in set_bits(whole.into()) {
            paint_line(&mut line, strip, tile.owner_id(strip, block));
        }
        let (mut split, mut crowded) = (0, 0);
        for strip in set_bits(expanded.into()) {
            let ([first, other], has_more) = find_pair(simd, ids_of(strip, block));
            paint_line(&mut line, strip, first);
            pairs[below(strip, STRIPS)] = [first, other];
            split |= u64::from(first != other) << strip;
            crowded |= u64::from(has_more) << strip;
        }
        for row in out.iter_mut() {
            row.copy_from_slice(&line.as_chunks().0[..row.len()]);
        }
        for strip in set_bits(split & !crowded) {
            let (rows, [first, other]) = (ids_of(strip, block), pairs[below(strip, STRIPS)]);
            let [this, that] =
                each!(id in 0 1 => i32x8::splat(simd, summed.of([first, other][id])));
            let colours =
                by_row!(y => i32x8::simd_from(simd, rows[y]).simd_eq(first).select(this, that));
            write::<S, SIDE>(simd, &colours, gamma, strip, out);
        }
        for strip in set_bits(crowded) {
            let mut colours = [[0; BLOCK]; BLOCK];
            look_up(ids_of(strip, block), summed, &mut colours);
            let colours = by_row!(y => colours[y].simd_into(simd));
            write::<S, SIDE>(simd, &colours, gamma, strip, out);
        }
    }
}

/// Inlined, it would try to keep all 64 colours in registers.
#[inline(never)]
fn look_up(rows: &[Row; BLOCK], colours: Colours<'_>, out: &mut [[i32; BLOCK]; BLOCK]) {
    for (row, out) in rows.iter().zip(out) {
        for (&id, out) in row.iter().zip(out) {
            *out = colours.of(id);
        }
    }
}

macro_rules! by_row {
    ($y:ident => $body:expr) => { each!($y in 0 1 2 3 4 5 6 7 => $body) };
}
use by_row;

/// For each row of blocks, a bit for each strip whose block is whole and may differ from the one above
/// it, and a bit for each whose block is expanded.
#[inline(always)]
fn changes<S: Simd>(simd: S, tile: &Tile, strips: usize) -> [[u32; 2]; BLOCKS_PER_STRIP] {
    let (none, blocks) = (i32x16::splat(simd, 0), i32x16::from_fn(simd, |block| block as i32));
    let (mut changed, mut expanded) = (none, none);
    for (strip, &bits) in tile.strips[..strips].iter().zip(&tile.expanded).rev() {
        let (owners, bits) =
            (i32x16::simd_from(simd, strip.owner), i32x16::splat(simd, bits.into()));
        let is_new = owners.simd_ne(owners.shift_elements_right::<1>(-1)).to_vector();
        changed = changed + changed + ((is_new | (bits + bits) >> blocks) & 1);
        expanded = expanded + expanded + (bits >> blocks & 1);
    }
    let whole = changed & !expanded;
    std::array::from_fn(|block| [whole[block] as u32, expanded[block] as u32])
}

/// The id of a block's first sample, another if it has one, and whether it has a third.
#[inline(always)]
fn find_pair<S: Simd>(simd: S, rows: &[Row; BLOCK]) -> ([i32; 2], bool) {
    let (first, none) = (rows[0][0], i32x8::splat(simd, 0));
    let differences = by_row!(y => i32x8::simd_from(simd, rows[y]) ^ first);
    let (mut widest, mut neither) = (none, none);
    for difference in differences {
        widest = widest.max(difference);
    }
    let widest = widest.reduce_max();
    for difference in differences {
        neither |= difference.min(difference ^ widest);
    }
    ([first, first ^ widest], neither.simd_gt(0).any_true())
}

/// A colour's three bytes, over and over.
#[inline(always)]
fn repeated<S: Simd>(simd: S, colour: i32) -> u8x32<S> {
    let repeat = u8x32::simd_from(simd, std::array::from_fn::<_, 32, _>(|byte| (byte % 3) as u8));
    u32x8::splat(simd, colour as u32).bitcast::<u8x32<S>>().swizzle_dyn_within_blocks(repeat)
}

/// Turns the colours of a block's samples into its pixels.
#[inline(always)]
fn write<S: Simd, const SIDE: usize>(
    simd: S,
    colours: &Block<S>,
    gamma: &[u8; 256],
    strip: usize,
    out: &mut [&mut [[u8; 3]]],
) {
    let (left, width) = (below(strip, STRIPS) * (BLOCK / SIDE), BLOCK / SIDE);
    for (y, rows) in colours.as_chunks::<SIDE>().0.iter().enumerate() {
        let Some(row) = out.get_mut(y) else { return };
        let pixels = if SIDE == 1 { rgb_bytes(simd, rows[0]) } else { averaged(simd, rows, gamma) };
        match row.get_mut(left..left + width) {
            Some(whole) => whole.as_flattened_mut().copy_from_slice(&pixels[..3 * width]),
            None => write_cut_off(&mut row[left..], pixels),
        }
    }
}

#[cold]
fn write_cut_off(out: &mut [[u8; 3]], pixels: [u8; 32]) {
    out.copy_from_slice(&pixels.as_chunks().0[..out.len()]);
}

#[inline(always)]
fn averaged<S: Simd, const SIDE: usize>(
    simd: S,
    rows: &[i32x8<S>; SIDE],
    gamma: &[u8; 256],
) -> [u8; 32] {
    let (mut red_blue, mut green) = (i32x8::splat(simd, 0), i32x8::splat(simd, 0));
    for &row in rows {
        red_blue += row & 0xff_00ff;
        green += row & 0xff00;
    }
    for _ in 0..SIDE.ilog2() {
        red_blue = red_blue.unzip_low(red_blue) + red_blue.unzip_high(red_blue);
        green = green.unzip_low(green) + green.unzip_high(green);
    }
    let mut bytes = [0; 32];
    let pixels = bytes[..BLOCK / SIDE * 3].as_chunks_mut().0;
    for (pixel, mean) in pixels.iter_mut().zip(mean::<S, _, SIDE>(red_blue, green).to_array()) {
        let [red, green, blue, _] = mean.to_le_bytes().map(usize::from);
        *pixel = [gamma[red], gamma[green], gamma[blue]];
    }
    bytes
}
