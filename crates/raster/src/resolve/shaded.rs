//! Tiles that need shading. A pixel is shaded once for each triangle that has a sample in it.
//!
//! Whole blocks are shaded as they lie. The pixels of expanded blocks are packed into full vectors, triangle
//! by triangle, and their colours are added to the canvas afterwards.

use std::cell::LazyCell;
use std::hint::select_unpredictable;

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u32x8};
use fearless_simd_macros::simd;

use super::batches::{Batch, Batches};
use super::canvas::{self, Canvas};
use super::pieces::{Piece, Pieces};
use crate::binning::ids::ShadingMode;
use crate::shading::context::ShadingContext;
use crate::shading::points::{Assigned, Cells, FULL, MAX_POINTS, Only, Owner, Points};
use crate::shading::surface::{self, Surfaces};
use crate::simd::lanes::{
    Floats, Ints, lane_numbers, lanes, set_bits, store, to_float, two, vector_starts,
};
use crate::tile::{BLOCK, COLUMNS, Tile, place};

/// A thread's memory for shading. Flat scenes never allocate it.
pub struct Scratch {
    buffers: LazyCell<Box<Buffers>>,
    batches: Batches,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { buffers: LazyCell::new(bytemuck::zeroed_box), batches: Batches::default() }
    }
}

#[derive(Zeroable)]
struct Buffers {
    pieces: Pieces,
    surfaces: surface::Scratch,
    whole: Points,
    packed: Points,
    canvas: canvas::Scratch,
}

/// Where the colours of a draw's pixels come from.
enum Source<'a> {
    Flat(i32),
    Shaded(Surfaces<'a>),
}

impl Source<'_> {
    #[inline(always)]
    fn colour<S: Simd>(&self, simd: S, points: &mut Points, owner: impl Owner) {
        match self {
            Self::Flat(colour) => points.results[..points.len].fill(*colour),
            Self::Shaded(surfaces) => points.shade(simd, surfaces, owner),
        }
    }
}

#[simd]
#[inline(never)]
pub fn tile<S: Simd, const SIDE: usize>(
    simd: S,
    tile: &mut Tile,
    context: &ShadingContext<'_>,
    Scratch { buffers, batches }: &mut Scratch,
    out: &mut [&mut [[u8; 3]]],
) {
    let Buffers { pieces, surfaces, whole, packed, canvas } = &mut ***buffers;
    pieces.list(simd, tile, SIDE);
    batches.sort(pieces.chains(), context);
    let (cells, expanded) = (Cells::new(context.screen, tile.rect, SIDE), tile.expanded);
    let canvas = Canvas::<SIDE> { pixels: tile.as_scratch(), scratch: canvas };
    let (mut painter, ids) = (Painter { canvas, cells, whole, packed }, &context.plan.ids);
    for Batch { id, corners, first_pieces } in batches.iter() {
        let source = match ids.mode(id) {
            ShadingMode::Flat => Source::Flat(ids.linear().of(id)),
            ShadingMode::Shaded => {
                let draw = &context.scene.draws[ids.span(id).draw as usize];
                Source::Shaded(Surfaces::new::<S, true>(simd, context, (draw, corners), surfaces))
            }
        };
        painter.paint(simd, pieces, first_pieces, &source);
    }
    if SIDE > 1 {
        painter.canvas.average(simd, &expanded);
    }
    painter.canvas.finish(simd, ids.purpose.gamma(), out);
}

/// Collects pixels until there are enough to shade.
struct Painter<'a, const SIDE: usize> {
    canvas: Canvas<'a, SIDE>,
    cells: Cells,
    /// Whole blocks of one surface, each starting a vector. Its first point has its corner as its place.
    whole: &'a mut Points,
    /// Pixels of expanded blocks, each with its number of samples above its place.
    packed: &'a mut Points,
}

impl<const SIDE: usize> Painter<'_, SIDE> {
    /// `firsts` has the first piece of each surface of the source.
    #[simd]
    #[inline(never)]
    fn paint<S: Simd>(&mut self, simd: S, pieces: &Pieces, firsts: &[u16], source: &Source<'_>) {
        let mut cursor = Cursor { surface: 0, piece: firsts[0] };
        while cursor.surface < firsts.len() {
            if pieces.is_whole(cursor.piece) {
                let surface = cursor.surface;
                self.add_whole(simd, pieces.get(cursor.piece), surface, source);
                let is_last = cursor.advance(pieces, firsts);
                if (is_last || !pieces.is_whole(cursor.piece)) && self.whole.len > 0 {
                    self.flush_whole(simd, surface, source);
                }
                if is_last {
                    self.packed.pad(simd);
                }
            } else {
                pack::<S, SIDE>(simd, (pieces, firsts), &mut cursor, self.packed);
            }
            if self.packed.is_full() || cursor.surface == firsts.len() && self.packed.len > 0 {
                self.flush_packed(simd, source);
            }
        }
    }

    #[simd]
    #[inline(never)]
    fn add_whole<S: Simd>(&mut self, simd: S, piece: &Piece, surface: usize, source: &Source<'_>) {
        let (side, strip) =
            (Canvas::<SIDE>::WIDTH, usize::from(piece.corner) / Canvas::<SIDE>::WIDTH);
        if let Source::Flat(colour) = source {
            for block in set_bits(piece.bits) {
                let corner = Canvas::<SIDE>::corner(strip, block);
                self.canvas.block(corner).fill(*colour);
            }
            return;
        }
        let left = self.cells.first[0] + (strip * side) as i32 as f32;
        for block in set_bits(piece.bits) {
            let start = self.whole.len.min(MAX_POINTS - BLOCK * BLOCK);
            let top = self.cells.first[1] + (block * side) as i32 as f32;
            for at in vector_starts::<S>(side * side) {
                let pixels: Ints<S> = lane_numbers(simd) + at as i32;
                let offsets = [pixels & (side as i32 - 1), pixels >> side.ilog2()];
                two!(axis => {
                    let position: Floats<S> = to_float::<S>(offsets[axis]) + [left, top][axis];
                    store(position, &mut self.whole.positions[axis], start + at)
                });
            }
            self.whole.places[start] = Canvas::<SIDE>::corner(strip, block) as i32;
            self.whole.len += lanes::<S>().max(side * side);
            if self.whole.is_full() {
                self.flush_whole(simd, surface, source);
            }
        }
    }

    #[simd]
    #[inline(never)]
    fn flush_whole<S: Simd>(&mut self, simd: S, surface: usize, source: &Source<'_>) {
        let (points, size) = (&mut *self.whole, lanes::<S>().max(Canvas::<SIDE>::AREA));
        source.colour(simd, points, Only(surface));
        let blocks = points.places.chunks_exact(size).zip(points.results.chunks_exact(size));
        for (places, colours) in blocks.take(std::mem::take(&mut points.len) / size) {
            self.canvas.block(places[0] as usize).copy_from_slice(&colours[..Canvas::<SIDE>::AREA]);
        }
    }

    #[simd]
    #[inline(never)]
    fn flush_packed<S: Simd>(&mut self, simd: S, source: &Source<'_>) {
        let points = &mut *self.packed;
        points.pad(simd);
        points.locate(simd, &self.cells);
        source.colour(simd, points, Assigned);
        self.canvas.add_points(simd, points);
        points.len = 0;
    }
}

/// Goes through the chains of all surfaces in one loop, so that no branch waits on their lengths.
#[derive(Clone, Copy)]
struct Cursor {
    surface: usize,
    piece: u16,
}

impl Cursor {
    /// Returns whether it has left its surface.
    #[inline(always)]
    fn advance(&mut self, pieces: &Pieces, firsts: &[u16]) -> bool {
        let next = pieces.get(self.piece).next;
        let (is_last, next_first) =
            (next == self.piece, firsts[(self.surface + 1).min(firsts.len() - 1)]);
        self.piece = select_unpredictable(is_last, next_first, next);
        self.surface += usize::from(is_last);
        is_last
    }
}

/// Adds the pixels of pieces to `points`, until that is full, or the next piece is whole, or there is none.
#[simd]
#[inline(never)]
fn pack<S: Simd, const SIDE: usize>(
    simd: S,
    (pieces, firsts): (&Pieces, &[u16]),
    cursor: &mut Cursor,
    points: &mut Points,
) {
    let (mut at, mut len) = (*cursor, points.len);
    while len <= FULL && at.surface < firsts.len() && !pieces.is_whole(at.piece) {
        points.assign::<S>(len, Canvas::<SIDE>::AREA, at.surface);
        let out = points.places[len..].first_chunk_mut().expect("the list has room for a block");
        len += list_pixels::<S, SIDE>(simd, pieces.get(at.piece), out);
        len = select_unpredictable(at.advance(pieces, firsts), points.pad_from(simd, len), len);
    }
    (*cursor, points.len) = (at, len);
}

/// Writes the places of the pixels that have samples. Returns how many there are.
#[inline(always)]
fn list_pixels<S: Simd, const SIDE: usize>(
    simd: S,
    piece: &Piece,
    out: &mut [i32; BLOCK * BLOCK + BLOCK],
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
    let (mut places, mut added) = (i32x8::splat(simd, piece.corner.into()), 0);
    let pitch = place(0, 1);
    if SIDE == 1 {
        // Four rows at a time from the first that has a sample, which is all that a small triangle needs.
        let top = piece.bits.trailing_zeros() as usize / BLOCK % BLOCK;
        let bits = piece.bits >> (top * BLOCK);
        places += top as i32 * pitch;
        for half in [bits as u32, (bits >> 32) as u32] {
            for row in half.to_le_bytes() {
                (places + i32x8::simd_from(simd, SET_BITS[usize::from(row)]))
                    .store_slice(&mut out[added..][..BLOCK]);
                (places, added) = (places + pitch, added + row.count_ones() as usize);
            }
            if bits >> 32 == 0 {
                break;
            }
        }
        return added;
    }
    // A vector holds the pixels of half of the block, or all four and nothing.
    let (across, lanes) = ((BLOCK / SIDE) as i32, i32x8::simd_from(simd, COLUMNS));
    let (x, y) = (lanes & (across - 1), lanes >> across.ilog2());
    let pixel = (0..SIDE).fold(0, |bits, row| bits | ((1 << SIDE) - 1) << (row * BLOCK));
    // With 2x2 samples, each two bits become their count, and a product adds the two rows.
    let bits =
        if SIDE == 2 { piece.bits - (piece.bits >> 1 & 0x5555_5555_5555_5555) } else { piece.bits };
    let halves = two!(half => u32x8::splat(simd, (bits >> (32 * half)) as u32));
    let shifts = (((x + y * BLOCK as i32) * SIDE as i32) & 31).cast_unsigned();
    for vector in 0..4 / SIDE {
        let counts = if SIDE == 2 {
            ((halves[vector] >> shifts & pixel) * 0x1_0100) & 0xff_0000
        } else {
            (y.simd_eq(0).select(halves[0], halves[1]) >> shifts & pixel).count_ones() << 16
        };
        let keep = counts.cast_signed().simd_gt(0) & y.simd_lt(2);
        let points = (places + (x + (y + 2 * vector as i32) * pitch)) | counts.cast_signed();
        points.compress(keep).store_slice(&mut out[added..][..BLOCK]);
        added += keep.to_bitmask().count_ones() as usize;
    }
    added
}
