//! Tiles that need shading. The blocks are taken by triangle, so that one is seldom set up twice and
//! its pixels fill the shader's vectors. A pixel is shaded once for each triangle that has a sample in it.

use std::cell::LazyCell;

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u32x8};
use fearless_simd_macros::simd;

use super::pieces::{self, Piece, Pieces};
use super::pixels::{mean, rgb_bytes};
use super::{chains, dac};
use crate::raster::scene::colour::Gamma;
use crate::raster::shading;
use crate::raster::shading::context::ShadingContext;
use crate::raster::shading::corners::MAX_SURFACES;
use crate::raster::shading::points::{Cells, Points, SPARE_PLACE, place};
use crate::raster::shading::surface::Surfaces;
use crate::raster::simd::lanes::{four, two};
use crate::raster::tile::{BLOCK, COLUMNS, TILE_SIZE, Tile};

/// With supersampling, a row has room for a second word for each pixel.
const GREEN_COLUMN: usize = TILE_SIZE[0] / 2;

/// By place: a pixel's colour or, with supersampling, the sums of red and blue, and of green.
type Sums = [i32; 1 << 16];

/// The lists' memory.
#[derive(Default)]
pub struct Scratch {
    pieces: Pieces,
    firsts: Vec<u16>,
    shader: LazyCell<Box<shading::Scratch>>,
}

#[simd]
#[inline(never)]
pub fn tile<S: Simd, const SIDE: usize>(
    simd: S,
    tile: &mut Tile,
    context: &ShadingContext<'_>,
    Scratch { pieces, firsts, shader }: &mut Scratch,
    out: &mut [&mut [[u8; 3]]],
) {
    pieces::list(simd, tile, &context.plan.ids, pieces);
    let cells = Cells::new(context.screen, tile.rect, SIDE);
    let sums: &mut Sums = tile.as_scratch();
    if SIDE > 1 {
        sums[..SPARE_PLACE as usize / SIDE].fill(0);
    }
    let shading::Scratch { surfaces, points } = &mut ***shader;
    let [flat, shaded @ ..] = pieces;
    for piece in &*flat {
        paint_flat::<S, SIDE>(simd, piece, context.plan.ids.linear().of(piece.id), points, sums);
    }
    for pieces in shaded {
        chains::link(pieces, firsts);
        for firsts in firsts.chunks(MAX_SURFACES) {
            let mut ids = [0; MAX_SURFACES];
            ids.iter_mut().zip(firsts).for_each(|(id, &first)| *id = pieces[usize::from(first)].id);
            let surfaces = Surfaces::new(simd, context, &ids[..firsts.len()], surfaces);
            paint_shaded::<S, SIDE>(simd, (pieces, firsts), (&surfaces, cells), points, sums);
        }
    }
    finish::<S, SIDE>(simd, sums, context.plan.ids.purpose.gamma(), out);
}

#[inline(always)]
fn paint_flat<S: Simd, const SIDE: usize>(
    simd: S,
    piece: &Piece,
    colour: i32,
    points: &mut Points,
    sums: &mut Sums,
) {
    if piece.samples != u64::MAX {
        let count = list_pixels::<S, SIDE>(simd, piece, points, 0);
        return points.places[..count].iter().for_each(|&point| add::<SIDE>(sums, point, colour));
    }
    let words = weighted(colour, (SIDE * SIDE) as i32);
    let rows = sums[corner::<SIDE>(piece) as usize..].chunks_exact_mut(TILE_SIZE[0]);
    for row in rows.take(BLOCK / SIDE) {
        if SIDE == 1 {
            row[..BLOCK].fill(colour);
        } else {
            two!(word => row[word * GREEN_COLUMN..][..BLOCK / SIDE].fill(words[word]));
        }
    }
}

/// `firsts` has a chain of pieces for each surface.
#[simd]
#[inline(never)]
fn paint_shaded<S: Simd, const SIDE: usize>(
    simd: S,
    (pieces, firsts): (&[Piece], &[u16]),
    (surfaces, cells): (&Surfaces<'_>, Cells),
    points: &mut Points,
    sums: &mut Sums,
) {
    let (mut surface, mut index, mut is_new) = (0, firsts[0], false);
    while surface < firsts.len() {
        let piece = &pieces[usize::from(index)];
        let start = points.begin(simd, surface, is_new);
        points.len = list_pixels::<S, SIDE>(simd, piece, points, start);
        let next_first = firsts[(surface + 1).min(firsts.len() - 1)];
        is_new = piece.next == index;
        index = std::hint::select_unpredictable(is_new, next_first, piece.next);
        surface += usize::from(is_new);
        if points.is_full() || surface == firsts.len() {
            let count = points.pad(simd);
            points.shade(simd, surfaces, cells);
            let colours = points.colours.as_chunks::<4>().0;
            for (places, colours) in points.places[..count].as_chunks::<4>().0.iter().zip(colours) {
                four!(lane => add::<SIDE>(sums, places[lane], colours[lane]));
            }
            points.len = 0;
        }
    }
}

/// `point` is a pixel's place, under the number of its samples that have this colour.
#[inline(always)]
fn add<const SIDE: usize>(sums: &mut Sums, point: i32, colour: i32) {
    let place = usize::from(point as u16);
    if SIDE == 1 {
        sums[place] = colour;
    } else {
        let [red_blue, green] = weighted(colour, point >> 16);
        sums[place] += red_blue;
        sums[place | GREEN_COLUMN] += green;
    }
}

#[inline(always)]
fn weighted(colour: i32, samples: i32) -> [i32; 2] {
    [(colour & 0xff_00ff) * samples, (colour & 0xff00) * samples]
}

/// The place of a piece's first pixel.
#[inline(always)]
fn corner<const SIDE: usize>(piece: &Piece) -> i32 {
    place(piece.strip.into(), piece.block.into()) * (BLOCK / SIDE) as i32
}

/// Writes, from `start` on, the points of the pixels that have samples. Returns where they end.
#[inline(always)]
fn list_pixels<S: Simd, const SIDE: usize>(
    simd: S,
    piece: &Piece,
    points: &mut Points,
    start: usize,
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
    let out: &mut [i32; BLOCK * BLOCK + BLOCK] =
        points.places[start..].first_chunk_mut().expect("the list has room for a block");
    let (mut places, mut added) = (i32x8::splat(simd, corner::<SIDE>(piece)), 0);
    if SIDE == 1 {
        for row in piece.samples.to_le_bytes() {
            (places + i32x8::simd_from(simd, SET_BITS[usize::from(row)]))
                .store_slice(&mut out[added..][..BLOCK]);
            (places, added) = (places + place(0, 1), added + row.count_ones() as usize);
        }
        return start + added;
    }
    // A vector holds the pixels of half of the block, or all four and nothing.
    let (across, lanes) = ((BLOCK / SIDE) as i32, i32x8::simd_from(simd, COLUMNS));
    let (x, y) = (lanes & (across - 1), lanes >> across.ilog2());
    let pixel = (0..SIDE).fold(0, |bits, row| bits | ((1 << SIDE) - 1) << (row * BLOCK));
    let halves = two!(half => u32x8::splat(simd, (piece.samples >> (32 * half)) as u32));
    let shifts = (((x + y * BLOCK as i32) * SIDE as i32) & 31).cast_unsigned();
    for vector in 0..4 / SIDE {
        let samples =
            if SIDE == 2 { halves[vector] } else { y.simd_eq(0).select(halves[0], halves[1]) };
        let counts = (samples >> shifts & pixel).count_ones().cast_signed();
        let keep = counts.simd_gt(0) & y.simd_lt(2);
        let points = (places + x + (y + 2 * vector as i32) * place(0, 1)) | counts << 16;
        points.compress(keep).store_slice(&mut out[added..][..BLOCK]);
        added += keep.to_bitmask().count_ones() as usize;
    }
    start + added
}

#[simd]
#[inline(never)]
fn finish<S: Simd, const SIDE: usize>(
    simd: S,
    sums: &Sums,
    gamma: Gamma,
    out: &mut [&mut [[u8; 3]]],
) {
    let mut line = [0; TILE_SIZE[0] * 3 + 64];
    for (row, sums) in out.iter_mut().zip(sums.as_chunks::<{ TILE_SIZE[0] }>().0) {
        for left in
            (0..row.len().min(TILE_SIZE[0] / SIDE).div_ceil(BLOCK)).map(|strip| strip * BLOCK)
        {
            let mut colours = i32x8::from_slice(simd, &sums[left..left + BLOCK]);
            if SIDE > 1 {
                colours = mean::<S, SIDE>(
                    colours,
                    i32x8::from_slice(simd, &sums[GREEN_COLUMN + left..][..BLOCK]),
                );
            }
            line[left * 3..][..32].copy_from_slice(&rgb_bytes(simd, colours));
        }
        match gamma {
            Gamma::Dac => dac::apply(simd, &mut line[..(row.len() * 3).next_multiple_of(64)]),
            Gamma::Linear => {}
        }
        row.copy_from_slice(&line.as_chunks().0[..row.len()]);
    }
}
