//! The depth test on runs, 8 samples at a time. A run is the rows of one strip that one triangle may cover.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, i32x8, mask32x8};
use fearless_simd_macros::simd;

use super::snapped::MAX_WAITING;
use super::table::Table;
use super::target::{Opacity, Target};
use super::{cutout, fill};
use crate::raster::shading::context::Scenery;
use crate::raster::simd::lanes::{
    Ints, Mask, first_lanes, four, load, store, three, two, vector_starts,
};
use crate::raster::simd::queue::Queue;
use crate::raster::tile::{BLOCK_BITS, Blocks, Coordinates, Plane, Row, STRIPS, TILE_SIZE, Tile};

const MAX_RUNS: usize = 512;

#[repr(C, align(64))]
pub struct Runs {
    pub queue: Queue<1, MAX_RUNS>,
    /// For each run, a bit for each of its blocks, over its strip.
    blocks: [i32; MAX_RUNS],
    /// For each run, the blocks of its strip in which it may show: the upper ones in byte 0, the lower in byte 2.
    open: [[u8; 4]; MAX_RUNS],
}

impl Default for Runs {
    fn default() -> Self {
        Self { queue: Queue::default(), blocks: [0; _], open: [[0; 4]; _] }
    }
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
        Self { triangle: triangle % MAX_WAITING, strip: strip % STRIPS, top, bottom }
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
    let fill::Scratch { table, runs, .. } = &mut target.queues.fill;
    let count = prepare_blocks(simd, target.tile, table, runs);
    let runs = &runs.queue.fields[0][..count];
    match table.opacity {
        Opacity::Opaque => write::<S, false>(simd, target.tile, (table, &target.scenery), runs),
        Opacity::ScreenDoor => write::<S, true>(simd, target.tile, (table, &target.scenery), runs),
        Opacity::CutOut if count > 0 => cutout::draw(simd, target, count),
        Opacity::CutOut => {}
    }
}

/// Drops the runs that are hidden, and expands the blocks of the rest. Returns how many those are.
#[inline(always)]
fn prepare_blocks<S: Simd>(simd: S, tile: &mut Tile, table: &Table, runs: &mut Runs) -> usize {
    let count = std::mem::take(&mut runs.queue.len);
    let ([words], open) = (&mut runs.queue.fields, &mut runs.open);
    let may_be_hidden = tile.owners.len() > 1;
    if may_be_hidden {
        for (word, open) in words[..count].iter().zip(&mut *open) {
            let Run { triangle, strip, .. } = Run::unpack(word);
            let nearest = f32x16::splat(simd, table.planes.most[triangle]);
            [open[0], open[2]] = tile.strips[strip].open_halves(nearest);
        }
    }
    let (one, mut kept) = (Ints::<S>::splat(simd, 1), 0);
    let open: &[i32; MAX_RUNS] = bytemuck::cast_ref(open);
    for at in vector_starts::<S>(count) {
        let run: Ints<S> = load(simd, words, at);
        let [top, bottom] = two!(end => run >> (16 + 8 * end + BLOCK_BITS) & 15);
        let mut blocks = ((one + one) << bottom) - (one << top);
        if may_be_hidden {
            // Rows of a block that stays whole may still be drawn, but nothing reads them.
            let halves: Ints<S> = load(simd, open, at);
            blocks &= halves | halves >> 8;
        }
        let keep = blocks.simd_gt(0) & first_lanes(simd, count - at);
        let [run, blocks] =
            two!(field => [run, blocks << 16 | run >> 8 & 255][field].compress(keep));
        store(run, words, kept);
        store(blocks, &mut runs.blocks, kept);
        kept += keep.to_bitmask().count_ones() as usize;
    }
    let mut wanted: Blocks = [0; _];
    for &blocks in &runs.blocks[..kept] {
        wanted[blocks as usize % STRIPS] |= (blocks >> 16) as u16;
    }
    tile.expand_all(simd, &wanted);
    kept
}

#[simd]
#[inline(never)]
fn write<S: Simd, const HAS_DOOR: bool>(
    simd: S,
    tile: &mut Tile,
    (table, scenery): (&Table, &Scenery<'_>),
    runs: &[i32],
) {
    let strips = &mut *tile.strips;
    for word in runs {
        let run = Run::unpack(word);
        let mut scan = Scan::new(simd, table, run);
        let door = HAS_DOOR.then(|| scenery.screen_door(table.ids[run.triangle]));
        for (down, row) in strips[run.strip].rows[run.top..run.bottom + 1].iter_mut().enumerate() {
            let (mut lost, depth) = scan.test(row);
            if let Some(door) = door {
                lost |= door.gaps(simd, run.top + down);
            }
            let old: [f32x8<S>; 2] =
                two!(part => i32x8::simd_from(simd, [row.depth, row.id][part]).bitcast());
            let [depth, id]: [i32x8<S>; 2] =
                two!(part => lost.select(old[part], [depth, scan.id][part].bitcast()).bitcast());
            *row = Row { depth: depth.into(), id: id.into() };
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
