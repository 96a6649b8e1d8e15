//! Tiles that need shading. A pixel is shaded once for each triangle that has a sample in it.
//!
//! A triangle that has won many samples is shaded in quads, as they lie. The pixels of the others are packed
//! into vectors, and their colours are added to the canvas afterwards.

use std::cell::LazyCell;
use std::hint::select_unpredictable;

use bytemuck::Zeroable;
use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::batches::{Batch, BatchLists, Batches};
use super::canvas::{self, Canvas};
use super::listing::{QuadList, list_pixels, samples_in_quad};
use super::pieces::{Piece, Pieces};
use crate::binning::ids::ShadingMode;
use crate::scene::Filter;
use crate::shading::context::ShadingContext;
use crate::shading::level_proof::LevelProof;
use crate::shading::points::{Cells, FULL, Spanning};
use crate::shading::quads::Quads;
use crate::shading::shader::{GROUP, MAX_GROUPS, Shader};
use crate::shading::surface::{self, SurfaceScratch, Surfaces, Wanted};
use crate::simd::lanes::{
    Ints, align_spills, lane_numbers, lanes, load, store, two, vector_starts,
};
use crate::tile::{BLOCK, Blocks, Tile};

/// A triangle with this many pixels of a tile is shaded in quads. From 64 to 512, the workloads differ by under 2%.
const MIN_LARGE_PIXELS: usize = 128;
/// From this many untextured triangles of a draw on, their points span vectors. That gains 6% on `smooth`
/// with AVX2 and 11% with AVX-512, and the same from 3 triangles on. With a texture it gains nothing.
const MIN_SPANNING: usize = 8;

/// A thread's memory for shading. Flat scenes never allocate it.
pub struct ResolveScratch {
    buffers: LazyCell<Box<Buffers>>,
    batches: Batches,
}

impl Default for ResolveScratch {
    fn default() -> Self {
        Self { buffers: LazyCell::new(bytemuck::zeroed_box), batches: Batches::default() }
    }
}

#[derive(Zeroable)]
struct Buffers {
    pieces: Pieces,
    lists: BatchLists,
    surfaces: SurfaceScratch,
    shader: Shader,
    points: Spanning,
    quad_list: QuadList,
    quads: Quads,
}

#[simd]
#[inline(never)]
pub fn tile<S: Simd, const SIDE: usize>(
    simd: S,
    tile: &mut Tile,
    context: &ShadingContext<'_>,
    ResolveScratch { buffers, batches }: &mut ResolveScratch,
    out: &mut [&mut [[u8; 3]]],
) {
    let Buffers { pieces, lists, surfaces, shader, points, quad_list, quads } = &mut ***buffers;
    if SIDE == 4 {
        expand_split_quads(simd, tile);
    }
    pieces.list(simd, tile, Canvas::<SIDE>::BLOCKS_ACROSS_QUAD);
    points.0.cells = Cells::new(context.screen, tile.rect, SIDE);
    let (expanded, ids) = (tile.expanded, &context.plan.ids);
    let batches = batches.sort(lists, pieces, context);
    let canvas = Canvas::<SIDE>::new(tile.as_scratch(), expanded);
    let mut painter = Painter { canvas, shader, points, quad_list, quads };
    for batch @ Batch { id, corners, .. } in batches {
        let surfaces = match ids.mode(id) {
            ShadingMode::Flat => Surfaces::flat(ids.linear().of(id), corners.len(), surfaces),
            ShadingMode::Shaded => {
                let draw = &context.scene.draws[ids.span(id).draw as usize];
                surface::set_up(simd, context, draw, corners, Wanted::Colour, surfaces)
            }
        };
        painter.paint(simd, &batch, &surfaces);
    }
    painter.canvas.finish(simd, ids.purpose.gamma(), out);
}

/// With 4x4 samples a quad is 2x2 blocks. Leaves those either all expanded, or all whole with one owner.
#[inline(always)]
fn expand_split_quads<S: Simd>(simd: S, tile: &mut Tile) {
    let mut split: Blocks = [0; _];
    for (pair, [left, right]) in tile.strips.as_chunks().0.iter().enumerate() {
        let owners = i32x16::simd_from(simd, left.owner);
        let beside = owners.simd_ne(right.owner).to_bitmask() as u16;
        let below = owners.simd_ne(owners.shift_elements_left::<1>(0)).to_bitmask() as u16;
        let blocks = beside | tile.expanded[2 * pair] | tile.expanded[2 * pair + 1];
        split[2 * pair..][..2].fill(((blocks | blocks >> 1 | below) & 0x5555) * 3);
    }
    tile.expand_all(simd, &split);
}

struct Painter<'a, const SIDE: usize> {
    canvas: Canvas<'a, SIDE>,
    shader: &'a mut Shader,
    points: &'a mut Spanning,
    quad_list: &'a mut QuadList,
    quads: &'a mut Quads,
}

impl<const SIDE: usize> Painter<'_, SIDE> {
    /// How many of a triangle's pieces, from the first, are shaded in quads.
    #[inline(always)]
    fn in_quads(pieces: &[Piece]) -> usize {
        if SIDE == 4 {
            return pieces.iter().take_while(|piece| piece.whole_blocks > 0).count();
        }
        let least = MIN_LARGE_PIXELS * SIDE * SIDE;
        let mut samples = 0;
        let reaches = |piece: &Piece| {
            samples += piece.bits.count_ones() as usize;
            samples >= least
        };
        let has_many = || pieces.len() * BLOCK * BLOCK > least && pieces.iter().any(reaches);
        if pieces[0].whole_blocks > 0 || has_many() { pieces.len() } else { 0 }
    }

    #[inline(always)]
    fn paint<S: Simd>(&mut self, simd: S, batch: &Batch<'_>, surfaces: &Surfaces<'_>) {
        let (count, mut first) = (batch.corners.len(), 0);
        let spans = lanes::<S>() >= 8 && surfaces.mapping.is_none() && count >= MIN_SPANNING;
        for surface in 0..count {
            let pieces = batch.pieces(surface, surface + 1);
            if let (large @ [_, ..], rest) = pieces.split_at(Self::in_quads(pieces)) {
                self.pack(simd, batch.pieces(first, surface), first, surfaces, spans);
                self.pack(simd, rest, surface, surfaces, spans);
                self.paint_quads(simd, large, surface, surfaces);
                first = surface + 1;
            }
        }
        self.pack(simd, batch.pieces(first, count), first, surfaces, spans);
        if self.points.0.len > 0 {
            self.paint_points(simd, surfaces, spans);
        }
    }

    #[simd]
    #[inline(never)]
    fn paint_quads<S: Simd>(
        &mut self,
        simd: S,
        pieces: &[Piece],
        surface: usize,
        surfaces: &Surfaces<'_>,
    ) {
        align_spills();
        let (list, cells, quads) = (&mut *self.quad_list, self.points.0.cells, &mut *self.quads);
        let [whole, count] = list.fill::<S, SIDE>(simd, pieces);
        let mipmapped = surfaces.mapping.filter(|it| it.filter == Filter::Mipmapped);
        let proof = mipmapped.map(|it| {
            (LevelProof::new(surfaces.table, surface, &cells), it.texture.pyramid().shape)
        });
        for first in (0..count).step_by(MAX_GROUPS) {
            // Those of whole blocks go straight to their pixels, and the others are staged.
            let len = (count - first).min(MAX_GROUPS);
            let direct = whole.saturating_sub(first).min(len);
            for at in vector_starts::<S>(len) {
                let places: Ints<S> = load(simd, &list.places, first + at);
                let (corners, index) = (cells.centre::<S>(places), canvas::index::<S>(places));
                let number = lane_numbers(simd) + at as i32;
                let destination =
                    number.simd_lt(direct as i32).select(index, number * GROUP as i32);
                two!(axis => store(corners[axis], &mut quads.corners[axis], at));
                store(index, &mut quads.pixels, at);
                store(destination, &mut quads.destinations, at);
                if let Some((proof, shape)) = &proof {
                    let (level, is_proven) = proof.level::<S>(shape, corners);
                    self.shader.set_levels(level, is_proven, at);
                }
            }
            (quads.len, quads.surface) = (len, surface);
            self.shader.shade(simd, surfaces, quads, self.canvas.pixels);
            let pixels = &mut *self.canvas.pixels;
            for quad in direct..len {
                let (samples, index) = (list.samples[first + quad], quads.pixels[quad] as u16);
                for at in vector_starts::<S>(GROUP) {
                    let samples = samples_in_quad::<S, SIDE>(simd, samples, at);
                    Canvas::<SIDE>::add_vector::<S>(
                        pixels,
                        quad * GROUP + at,
                        samples,
                        usize::from(index) + at,
                    );
                }
            }
        }
    }

    /// Lists the pixels of small surfaces, from the surface `first` on. It is one loop over all of their
    /// pieces, so that no branch waits on how many a surface has.
    #[simd]
    #[inline(never)]
    fn pack<S: Simd>(
        &mut self,
        simd: S,
        pieces: &[Piece],
        first: usize,
        surfaces: &Surfaces<'_>,
        spans: bool,
    ) {
        let Some(&Piece { mut owner, .. }) = pieces.first() else { return };
        let (mut surface, mut pieces) = (first, pieces.iter());
        self.points.0.pad(simd);
        while pieces.len() > 0 {
            let (mut len, points) = (self.points.0.len, &mut self.points.0);
            while len <= FULL
                && let Some(piece) = pieces.next()
            {
                let is_new = std::mem::replace(&mut owner, piece.owner) != piece.owner;
                surface += usize::from(is_new);
                if !spans {
                    len = select_unpredictable(is_new, points.pad_from(simd, len), len);
                }
                let out =
                    points.words[len..].first_chunk_mut().expect("the list has room for a block");
                len += list_pixels::<S, SIDE>(simd, piece, surface, out);
            }
            points.len = len;
            if points.is_full() {
                self.paint_points(simd, surfaces, spans);
            }
        }
    }

    #[simd]
    #[inline(never)]
    fn paint_points<S: Simd>(&mut self, simd: S, surfaces: &Surfaces<'_>, spans: bool) {
        self.points.0.pad(simd);
        if const { lanes::<S>() >= 8 } && spans {
            self.shader.tint::<S, false>(simd, surfaces.table, self.points, self.canvas.pixels);
        } else {
            self.shader.shade(simd, surfaces, &self.points.0, self.canvas.pixels);
        }
        self.canvas.add_points(simd, &self.points.0);
        self.points.0.len = 0;
    }
}
