//! From a tile's triangle ids to finished pixels: paint, average the samples, apply gamma.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, i32x16, u8x16, u8x32, u32x8};
use fearless_simd_macros::simd;

use super::Counters;
use super::cull::Plan;
use super::lanes::set_bits;
use super::shade::{self, Grid};
use super::surface::Surfaces;
use super::tile::{BLOCK, Row, STRIPS, TILE_SIZE, Tile};

/// A value for each sample of a block, by row.
type Block<S> = [i32x8<S>; BLOCK];
/// A block as rows of RGB bytes, with room for whole vectors.
type Patch = [[u8; 32]; BLOCK];

pub struct Palette<'a, 'stage> {
    pub plan: &'a Plan,
    pub surfaces: &'a mut Surfaces<'stage>,
    pub gamma: &'a [u8; 256],
}

/// `SIDE` is the samples along a pixel's side, and `out` the tile's rows of the picture.
#[simd]
pub fn tile<S: Simd, const SIDE: usize>(
    simd: S,
    tile: &Tile,
    palette: &mut Palette<'_, '_>,
    out: &mut [&mut [[u8; 3]]],
    counters: &mut Counters,
) {
    let strips = &tile.strips[..tile.size()[0].div_ceil(BLOCK)];
    let block_bytes = BLOCK / SIDE * 3;
    // Blocks of one colour go into a line that every row copies. The others are patched over it.
    let (mut line, mut patches) = ([0; TILE_SIZE[0] * 3 + 32], [Patch::default(); STRIPS]);
    for (block, out) in out.chunks_mut(BLOCK / SIDE).enumerate().take(TILE_SIZE[1] / BLOCK) {
        let mut patched = 0;
        for (index, strip) in strips.iter().enumerate().take(STRIPS) {
            let rows = (strip.expanded >> block & 1 != 0).then(|| &strip.rows.as_chunks().0[block]);
            let [lowest, highest] = match rows {
                Some(rows) => id_range(simd, rows),
                None => [tile.planes[strip.owner[block] as usize].id; 2],
            };
            let span = palette.plan.span(lowest);
            if span.is_flat && highest < span.end_id {
                repeated(simd, span.shown_colour)
                    .store_slice(&mut line[index * block_bytes..][..32]);
                continue;
            }
            let mut ids = [i32x8::splat(simd, lowest); _];
            for (ids, row) in ids.iter_mut().zip(rows.into_iter().flatten()) {
                *ids = row.id.simd_into(simd);
            }
            let corner = [
                tile.rect.first[0] + (index * BLOCK) as i32,
                tile.rect.first[1] + (block * BLOCK) as i32,
            ];
            paint::<S, SIDE>(simd, palette, &ids, [lowest, highest], corner, &mut patches[index]);
            patched |= 1 << index;
        }
        for (y, row) in out.iter_mut().enumerate().take(BLOCK) {
            let row = row.as_flattened_mut();
            row.copy_from_slice(&line[..row.len()]);
            for index in set_bits(patched) {
                let (part, patch) = (&mut row[index * block_bytes..], &patches[index % STRIPS][y]);
                match part.get_mut(..block_bytes) {
                    Some(whole) => whole.copy_from_slice(&patch[..block_bytes]),
                    None => part.copy_from_slice(&patch[..part.len()]),
                }
            }
        }
    }
    let mixed: u64 = strips.iter().map(|strip| u64::from(strip.expanded.count_ones())).sum();
    counters.mixed_blocks += mixed;
    counters.whole_blocks += (strips.len() * tile.size()[1].div_ceil(BLOCK)) as u64 - mixed;
}

#[inline(always)]
fn id_range<S: Simd>(simd: S, rows: &[Row; BLOCK]) -> [i32; 2] {
    let (mut low, mut high) = (i32x8::splat(simd, i32::MAX), i32x8::splat(simd, 0));
    for row in rows {
        (low, high) = (low.min(row.id), high.max(row.id));
    }
    [low.reduce_min(), high.reduce_max()]
}

/// A colour's three bytes, over and over.
#[inline(always)]
fn repeated<S: Simd>(simd: S, colour: u32) -> u8x32<S> {
    let repeat = u8x32::simd_from(simd, std::array::from_fn::<_, 32, _>(|byte| (byte % 3) as u8));
    u32x8::splat(simd, colour).bitcast::<u8x32<S>>().swizzle_dyn_within_blocks(repeat)
}

/// Paints a block's draws in the order of their ids. Each covers every sample with its id or a higher
/// one, and later ones paint over it. A shaded draw goes a triangle at a time.
#[inline(always)]
fn paint<S: Simd, const SIDE: usize>(
    simd: S,
    palette: &mut Palette<'_, '_>,
    ids: &Block<S>,
    [mut id, highest]: [i32; 2],
    corner: [i32; 2],
    patch: &mut Patch,
) {
    // With one sample a pixel and no shading, nothing is averaged, so gamma can come first.
    let gamma_first = SIDE == 1 && palette.plan.is_all_flat;
    let mut colours: Block<S> = [i32x8::splat(simd, 0); _];
    loop {
        let span = palette.plan.span(id);
        let end_id = if span.is_flat {
            let colour = i32x8::splat(
                simd,
                if gamma_first { span.shown_colour } else { span.colour } as i32,
            );
            for (colours, ids) in colours.iter_mut().zip(ids) {
                *colours = ids.simd_lt(id).select(*colours, colour);
            }
            span.end_id
        } else {
            shade_triangle::<S, SIDE>(simd, palette.surfaces, id, ids, corner, &mut colours);
            id + 1
        };
        if highest < end_id {
            break;
        }
        let mut beyond = u32x8::splat(simd, u32::MAX);
        for ids in ids {
            beyond = beyond.min((*ids - end_id).cast_unsigned());
        }
        id = end_id + beyond.reduce_min() as i32;
    }
    if gamma_first {
        pack(simd, &colours, patch)
    } else {
        average::<S, SIDE>(simd, &colours, palette.gamma, patch)
    }
}

/// Shades the pixels in which a triangle has a sample, 16 at a time, once each at their centres.
#[inline(always)]
fn shade_triangle<S: Simd, const SIDE: usize>(
    simd: S,
    surfaces: &mut Surfaces<'_>,
    id: i32,
    ids: &Block<S>,
    corner: [i32; 2],
    colours: &mut Block<S>,
) {
    let (x, y) = (corner[0] / SIDE as i32, corner[1] / SIDE as i32);
    if SIDE == 1 {
        for row in (0..BLOCK).step_by(2) {
            let owned = ids[row].combine(ids[row + 1]).simd_eq(id);
            if owned.any_true() {
                let shaded = shade::colours(
                    simd,
                    surfaces,
                    id,
                    Grid { first: [x, y + row as i32], across: 8, size: 1.0 },
                );
                (colours[row], colours[row + 1]) =
                    owned.select(shaded, colours[row].combine(colours[row + 1])).split();
            }
        }
        return;
    }
    let shaded = shade::colours(
        simd,
        surfaces,
        id,
        Grid { first: [x, y], across: (BLOCK / SIDE) as i32, size: 1.0 },
    );
    let (mut upper, mut lower): (i32x16<S>, i32x16<S>) = shaded.interleave(shaded);
    if SIDE == 4 {
        (upper, lower) = upper.interleave(upper);
    }
    let pixel_rows = [upper.split().0, upper.split().1, lower.split().0, lower.split().1];
    for row in 0..BLOCK {
        colours[row] = ids[row].simd_eq(id).select(pixel_rows[row / SIDE], colours[row]);
    }
}

#[inline(always)]
fn pack<S: Simd>(simd: S, colours: &Block<S>, patch: &mut Patch) {
    let without_fourth = u8x32::block_splat(u8x16::simd_from(
        simd,
        [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0],
    ));
    for (line, row) in patch.iter_mut().zip(colours) {
        let (left, right) =
            row.bitcast::<u8x32<S>>().swizzle_dyn_within_blocks(without_fourth).split();
        left.store_slice(&mut line[..16]);
        right.store_slice(&mut line[12..28]);
    }
}

/// Averages each pixel's linear samples, rounding half up, then applies gamma.
#[inline(always)]
fn average<S: Simd, const SIDE: usize>(
    simd: S,
    colours: &Block<S>,
    gamma: &[u8; 256],
    patch: &mut Patch,
) {
    let shift = (SIDE * SIDE).ilog2();
    let half = (1 << shift) / 2;
    for (line, rows) in patch.iter_mut().zip(colours.as_chunks::<SIDE>().0) {
        let (mut red_blue, mut green) = (i32x8::splat(simd, 0), i32x8::splat(simd, 0));
        for &row in rows {
            red_blue += row & 0xff_00ff;
            green += row & 0xff00;
        }
        for _ in 0..SIDE.ilog2() {
            red_blue = red_blue.unzip_low(red_blue) + red_blue.unzip_high(red_blue);
            green = green.unzip_low(green) + green.unzip_high(green);
        }
        let means = ((red_blue + half * 0x1_0001) >> shift) & 0xff_00ff
            | ((green + half * 0x100) >> shift) & 0xff00;
        let pixels = line[..BLOCK / SIDE * 3].as_chunks_mut().0;
        for (pixel, mean) in pixels.iter_mut().zip(means.to_array()) {
            let linear = mean.to_le_bytes();
            *pixel = [
                gamma[usize::from(linear[0])],
                gamma[usize::from(linear[1])],
                gamma[usize::from(linear[2])],
            ];
        }
    }
}
