//! The depth test on runs, 8 samples at a time. A run is the rows of one strip that one triangle may cover.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, i32x8, mask32x8};
use fearless_simd_macros::simd;

use super::cutout;
use super::table::Table;
use crate::raster::lanes::{Ints, Mask, four, store, three, two, vector_starts};
use crate::raster::queue::Queue;
use crate::raster::snapped::MOST_WAITING;
use crate::raster::target::Target;
use crate::raster::tile::{BLOCK_BITS, Blocks, Coordinates, Plane, Row, STRIPS, TILE_SIZE, Tile};

const MOST_RUNS: usize = 512;

#[derive(Default)]
pub struct Runs {
    pub queue: Queue<1, MOST_RUNS>,
    /// For each run, its blocks over its strip.
    blocks: Queue<1, MOST_RUNS>,
    /// Whether the triangles in the table have cut-out alpha.
    pub is_cutout: bool,
}

#[derive(Clone, Copy)]
pub struct Run {
    /// An index into the table.
    pub triangle: usize,
    pub strip: usize,
    pub top: usize,
    pub bottom: usize,
}

/// A [`Run`] in each lane, a byte for each of its fields.
#[inline(always)]
pub fn pack<S: Simd>(triangle: Ints<S>, strip: Ints<S>, [top, bottom]: [Ints<S>; 2]) -> Ints<S> {
    triangle | strip << 8 | top << 16 | bottom << 24
}

impl Run {
    #[inline(always)]
    pub fn unpack(word: &i32) -> Self {
        let bytes: &[u8; 4] = bytemuck::cast_ref(word);
        let [triangle, strip, top, bottom] = four!(field => usize::from(bytes[field]));
        let (top, bottom) = (top % TILE_SIZE[1], bottom % TILE_SIZE[1]);
        Self { triangle: triangle % MOST_WAITING, strip: strip % STRIPS, top, bottom }
    }
}

#[inline(always)]
pub fn push<S: Simd>(simd: S, target: &mut Target<'_>, runs: Ints<S>, keep: Mask<S>) {
    let queue = &mut target.queues.fill.runs.queue;
    queue.push::<S>(&[runs], keep);
    if queue.is_full() {
        draw(simd, target);
    }
}

#[simd]
#[inline(never)]
pub fn draw<S: Simd>(simd: S, target: &mut Target<'_>) {
    let super::Scratch { table, runs, .. } = &mut target.queues.fill;
    let count = prepare_blocks(simd, target.tile, table, runs);
    if runs.is_cutout {
        return cutout::draw(simd, target, count);
    }
    draw_opaque(simd, target.tile, table, &runs.queue.fields[0][..count]);
}

/// Drops the runs that are hidden, and expands the blocks of the rest. Returns how many those are.
#[inline(always)]
fn prepare_blocks<S: Simd>(simd: S, tile: &mut Tile, table: &Table, runs: &mut Runs) -> usize {
    let count = std::mem::take(&mut runs.queue.len);
    let (one, notes) = (Ints::<S>::splat(simd, 1), &mut runs.blocks.fields[0]);
    for at in vector_starts::<S>(count) {
        let words = runs.queue.load(simd, 0, at);
        let [top, bottom] = two!(end => words >> (16 + 8 * end + BLOCK_BITS) & 15);
        store((((one + one) << bottom) - (one << top)) << 16 | words >> 8 & 255, notes, at);
    }
    let (mut wanted, mut kept): (Blocks, _) = ([0; _], 0);
    if tile.owners.len() > 1 {
        let ([words], strips) = (&mut runs.queue.fields, &*tile.strips);
        for (index, &note) in notes[..count].iter().enumerate() {
            let Run { triangle, strip, .. } = Run::unpack(&words[index]);
            // Rows of a block that stays whole may still be drawn, but nothing reads them.
            let open = strips[strip].open_to(f32x16::splat(simd, table.planes.most[triangle]))
                & (note >> 16) as u16;
            wanted[strip] |= open;
            words[kept % MOST_RUNS] = words[index];
            kept += usize::from(open != 0);
        }
    } else {
        notes[..count]
            .iter()
            .for_each(|&note| wanted[note as usize % STRIPS] |= (note >> 16) as u16);
        kept = count;
    }
    tile.expand_all(simd, &wanted);
    kept
}

#[simd]
#[inline(never)]
fn draw_opaque<S: Simd>(simd: S, tile: &mut Tile, table: &Table, runs: &[i32]) {
    let strips = &mut *tile.strips;
    for word in runs {
        let run = Run::unpack(word);
        let mut scan = Scan::new(simd, table, run);
        let (rows, mut y) = (&mut strips[run.strip].rows, run.top);
        loop {
            let row = &mut rows[y];
            let (lost, depth) = scan.test(row);
            let old: [f32x8<S>; 2] =
                two!(part => i32x8::simd_from(simd, [row.depth, row.id][part]).bitcast());
            let [depth, id]: [i32x8<S>; 2] =
                two!(part => lost.select(old[part], [depth, scan.id][part].bitcast()).bitcast());
            *row = Row { depth: depth.into(), id: id.into() };
            if y >= run.bottom {
                break;
            }
            y += 1;
        }
    }
}

/// A triangle on its way down a strip.
pub struct Scan<S: Simd> {
    plane: Plane<f32x8<S>>,
    id: i32x8<S>,
    edges: [i32x8<S>; 3],
    step_y: [i32x8<S>; 3],
    /// See [`Plane::depth_at`].
    along: f32x8<S>,
    down: f32x8<S>,
}

impl<S: Simd> Scan<S> {
    #[inline(always)]
    pub fn new(simd: S, table: &Table, run: Run) -> Self {
        let (plane, edges) =
            (table.plane(run.triangle).splat(simd), table.edges(simd, run.triangle));
        let ([x, y], [across, down]) = (
            Coordinates::whole(simd, run.strip, run.top),
            Coordinates::float(simd, run.strip, run.top),
        );
        Self {
            plane,
            id: i32x8::splat(simd, table.ids[run.triangle]),
            edges: edges.at(x, y),
            step_y: edges.step_y,
            along: plane.along(across),
            down: down - plane.anchor[1],
        }
    }

    /// The samples of this row that the triangle misses or loses, and its depths. Moves to the next row.
    #[inline(always)]
    pub fn test(&mut self, row: &Row) -> (mask32x8<S>, i32x8<S>) {
        let simd = self.id.token();
        let depth: i32x8<S> = self.plane.depth_at(self.along, self.down).bitcast();
        // Negative unless it is nearer, or as near and no earlier.
        let is_earlier = row.ids(simd).simd_gt(self.id).to_vector();
        let lead = depth - (i32x8::simd_from(simd, row.depth) - is_earlier);
        let lost = (self.edges[0] | self.edges[1] | self.edges[2] | lead).simd_lt(0);
        self.edges = three!(edge => self.edges[edge] + self.step_y[edge]);
        self.down += 1.0;
        (lost, depth)
    }
}
