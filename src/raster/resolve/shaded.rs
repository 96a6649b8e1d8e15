//! Tiles that need shading. The blocks are sorted by triangle, so that each triangle is set up once and
//! its pixels fill the shader's vectors. A pixel is shaded once for each triangle that has a sample in it.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u8x64};
use fearless_simd_macros::simd;

use super::{Block, Palette, block_ids, id_range, mean, next_id, store_rgb};
use crate::raster::Gamma;
use crate::raster::shade::{self, Grid, Points};
use crate::raster::tile::{BLOCK, BLOCKS_PER_STRIP, COLUMNS, Row, STRIPS, TILE_SIZE, Tile};

/// With supersampling, a row has room for a second word for each pixel.
const GREEN_COLUMN: usize = TILE_SIZE[0] / 2;

pub struct Canvas {
    /// An id, over a strip and a block in which it shows. A flat draw is listed once, by its first id.
    pieces: Vec<u64>,
    /// By row and column: a pixel's colour or, with supersampling, the sums of red and blue, and of green.
    /// The padding keeps a block's rows out of each other's cache sets.
    sums: Box<[[i32; TILE_SIZE[0] + 16]; TILE_SIZE[1]]>,
    points: Box<Points>,
}

impl Default for Canvas {
    fn default() -> Self {
        Self { pieces: Vec::new(), sums: bytemuck::zeroed_box(), points: Box::default() }
    }
}

#[simd]
#[inline(never)]
pub fn tile<S: Simd, const SIDE: usize>(
    simd: S,
    tile: &Tile,
    palette: &mut Palette<'_>,
    out: &mut [&mut [[u8; 3]]],
) {
    list_pieces(simd, tile, palette);
    let (pieces, sums, points) =
        (&palette.canvas.pieces, &mut *palette.canvas.sums, &mut *palette.canvas.points);
    if SIDE > 1 {
        sums[..TILE_SIZE[1] / SIDE].as_flattened_mut().fill(0);
    }
    let grid = Grid { first: tile.rect.first.map(|sample| sample / SIDE as i32), size: 1.0 };
    for pieces in pieces.chunk_by(|a, b| a >> 32 == b >> 32) {
        let id = (pieces[0] >> 32) as i32;
        let span = palette.plan.span(id);
        let surface = (!span.is_flat).then(|| palette.surfaces.get(id));
        let end_id = if span.is_flat { span.end_id } else { id + 1 };
        for (index, piece) in pieces.iter().enumerate() {
            let (strip, block) =
                (*piece as usize / BLOCKS_PER_STRIP % STRIPS, *piece as usize % BLOCKS_PER_STRIP);
            let corner = shade::place((strip * BLOCK / SIDE) as i32, (block * BLOCK / SIDE) as i32);
            let counts = match tile.block_rows(strip, block) {
                Some(rows) => count_samples::<S, SIDE>(simd, rows, id..end_id),
                None => [i32x8::splat(simd, (SIDE * SIDE) as i32); _],
            };
            list_pixels::<S, SIDE>(simd, &counts, corner, points);
            if points.has_room(BLOCK * BLOCK + BLOCK) && index + 1 < pieces.len() {
                continue;
            }
            match &surface {
                Some(surface) => shade::colours(simd, surface, palette.surfaces, grid, points),
                None => points.colours[..points.len].fill(span.colour as i32),
            }
            let count = std::mem::take(&mut points.len);
            for (&point, &colour) in points.places[..count].iter().zip(&points.colours[..count]) {
                let ([x, y], samples) = (shade::cell(point), point >> 16);
                if SIDE == 1 {
                    sums[y][x] = colour;
                } else {
                    sums[y][x] += (colour & 0xff_00ff) * samples;
                    sums[y][x | GREEN_COLUMN] += (colour & 0xff00) * samples;
                }
            }
        }
    }
    let mut line = [0; TILE_SIZE[0] * 3 + 64];
    for (row, sums) in out.iter_mut().zip(sums.iter()) {
        for left in (0..row.len().min(TILE_SIZE[0] / SIDE)).step_by(BLOCK) {
            let mut colours = i32x8::from_slice(simd, &sums[left..left + BLOCK]);
            if SIDE > 1 {
                colours = mean::<S, SIDE>(
                    colours,
                    i32x8::from_slice(simd, &sums[GREEN_COLUMN + left..][..BLOCK]),
                );
            }
            store_rgb(simd, colours, &mut line[left * 3..]);
        }
        if palette.gamma != Gamma::Linear {
            look_up(
                simd,
                palette.gamma.table(),
                &mut line.as_chunks_mut().0[..(row.len() * 3).div_ceil(64)],
            );
        }
        row.copy_from_slice(&line.as_chunks().0[..row.len()]);
    }
}

#[simd]
#[inline(never)]
fn list_pieces<S: Simd>(simd: S, tile: &Tile, palette: &mut Palette<'_>) {
    let (pieces, [strips, blocks]) =
        (&mut palette.canvas.pieces, tile.size().map(|side| side.div_ceil(BLOCK)));
    pieces.clear();
    for strip in 0..strips {
        for block in 0..blocks {
            let ([mut id, highest], ids) =
                (id_range(simd, tile, strip, block), block_ids(simd, tile, strip, block));
            loop {
                let span = palette.plan.span(id);
                let (first_id, end_id) =
                    if span.is_flat { (span.first_id, span.end_id) } else { (id, id + 1) };
                pieces.push((first_id as u64) << 32 | (strip * BLOCKS_PER_STRIP + block) as u64);
                if highest < end_id {
                    break;
                }
                id = next_id(simd, &ids, end_id);
            }
        }
    }
    radsort::sort_by_key(pieces, |piece| (piece >> 32) as u32);
}

/// For each pixel of a block, in order, how many of its samples have one of these ids.
#[inline(always)]
fn count_samples<S: Simd, const SIDE: usize>(
    simd: S,
    rows: &[Row; BLOCK],
    wanted: Range<i32>,
) -> Block<S> {
    let none = i32x8::splat(simd, 0);
    let mut counts = [none; BLOCK];
    for (y, row) in rows.iter().enumerate() {
        counts[y / SIDE] -=
            (row.ids(simd).simd_lt(wanted.end) & !row.ids(simd).simd_lt(wanted.start)).to_vector();
    }
    // Adding neighbours halves the width, and packs two vectors into one.
    for _ in 0..SIDE.ilog2() {
        for pair in 0..BLOCK / 2 {
            let (first, second) = (counts[2 * pair], counts[2 * pair + 1]);
            counts[pair] = first.unzip_low(second) + first.unzip_high(second);
        }
        counts[BLOCK / 2..].fill(none);
    }
    counts
}

/// Adds the pixels that have samples, each with their number above its place.
#[inline(always)]
fn list_pixels<S: Simd, const SIDE: usize>(
    simd: S,
    counts: &Block<S>,
    corner: i32,
    points: &mut Points,
) {
    let (across, lanes) = ((BLOCK / SIDE) as i32, i32x8::simd_from(simd, COLUMNS));
    let places = (lanes & (across - 1)) + (lanes >> across.ilog2()) * shade::place(0, 1) + corner;
    // At 4 x 4 samples a block's pixels fill half a vector.
    let (vectors, in_block) = ((BLOCK / (SIDE * SIDE)).max(1), lanes.simd_lt(across * across));
    let (out, mut added) = (&mut points.places[points.len..][..BLOCK * BLOCK + BLOCK], 0);
    for (index, counts) in counts[..vectors].iter().enumerate() {
        let keep = counts.simd_gt(0) & in_block;
        let places = (places + shade::place(0, (index * SIDE) as i32)) | *counts << 16;
        places.compress(keep).store_slice(&mut out[added % (BLOCK * BLOCK)..][..BLOCK]);
        added += keep.to_bitmask().count_ones() as usize;
    }
    points.len += added;
}

#[simd]
#[inline(never)]
fn look_up<S: Simd>(simd: S, table: &[u8; 256], bytes: &mut [[u8; 64]]) {
    for bytes in bytes {
        let (mut index, mut found) = (u8x64::simd_from(simd, *bytes), u8x64::splat(simd, 0));
        for quarter in table.as_chunks::<64>().0 {
            // An index beyond the quarter gives zero.
            found |= u8x64::simd_from(simd, *quarter).swizzle_dyn_precise(index);
            index -= 64;
        }
        *bytes = found.into();
    }
}
