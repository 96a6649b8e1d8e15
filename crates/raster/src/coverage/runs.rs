//! The depth test on runs. A run is the rows of one strip that one triangle may cover.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::cutout::Cutouts;
use super::scan::{Run, Scan};
use super::table::Table;
use crate::scene::Opacity;
use crate::shading::context::ShadingContext;
use crate::simd::lanes::{Ints, Mask, first_lanes, highest_bit, load, store, two, vector_starts};
use crate::simd::queue::Queue;
use crate::tile::{BLOCK_BITS, Blocks, SPAN, STRIPS, Tile};

const MAX_RUNS: usize = 512;

#[repr(C, align(64))]
pub struct Runs {
    queue: Queue<1, MAX_RUNS>,
    /// For each run, a bit for each of its blocks, over its strip.
    blocks: [i32; MAX_RUNS],
    /// For each run, the blocks of its strip in which it may show: the upper ones in byte 0, the lower in byte 2.
    open: [[u8; 4]; MAX_RUNS],
    cutouts: Cutouts,
}

impl Default for Runs {
    fn default() -> Self {
        Self {
            queue: Queue::default(),
            blocks: [0; _],
            open: [[0; 4]; _],
            cutouts: Cutouts::default(),
        }
    }
}

/// Draws the runs of one table of triangles into a tile.
pub struct RunWriter<'a> {
    pub runs: &'a mut Runs,
    pub table: &'a Table,
    pub tile: &'a mut Tile,
    /// For screen doors and cut-outs.
    pub context: &'a ShadingContext<'a>,
}

impl RunWriter<'_> {
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, runs: Ints<S>, keep: Mask<S>) {
        self.runs.queue.push::<S>(&[runs], keep);
        if self.runs.queue.is_full() {
            self.flush(simd);
        }
    }

    #[simd]
    #[inline(never)]
    pub fn flush<S: Simd>(&mut self, simd: S) {
        let (tile, table, context) = (&mut *self.tile, self.table, self.context);
        let (count, blocks) = prepare_blocks(simd, tile, table, self.runs);
        let runs = &mut self.runs.queue.fields[0][..count];
        match table.opacity {
            Opacity::Opaque => write::<S, false>(simd, tile, (table, context), runs),
            Opacity::ScreenDoor => write::<S, true>(simd, tile, (table, context), runs),
            Opacity::CutOut if count > 0 => {
                self.runs.cutouts.draw(simd, tile, (table, context), runs)
            }
            Opacity::CutOut => {}
        }
        // Each shaded triangle has its own id, so few blocks stay whole, and bounds must come from samples.
        if tile.needs_shading {
            tile.update_bounds(simd, &blocks);
        }
    }
}

/// Drops the runs that are hidden, and expands the blocks of the rest. Returns how many those are, and
/// their blocks.
#[inline(always)]
fn prepare_blocks<S: Simd>(
    simd: S,
    tile: &mut Tile,
    table: &Table,
    runs: &mut Runs,
) -> (usize, Blocks) {
    let count = std::mem::take(&mut runs.queue.len);
    let ([words], open) = (&mut runs.queue.fields, &mut runs.open);
    let may_be_hidden = tile.owners.len() > 1 || tile.needs_shading;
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
        let first = highest_bit::<S>(blocks & -blocks) << BLOCK_BITS;
        let last = (highest_bit::<S>(blocks) << BLOCK_BITS) + SPAN;
        let rows = [(run >> 16 & 255).max(first), (run >> 24).min(last)];
        let run = run & 0xffff | rows[0] << 16 | rows[1] << 24;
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
    (kept, wanted)
}

#[simd]
#[inline(never)]
fn write<S: Simd, const HAS_DOOR: bool>(
    simd: S,
    tile: &mut Tile,
    (table, context): (&Table, &ShadingContext<'_>),
    runs: &[i32],
) {
    let strips = &mut *tile.strips;
    for word in runs {
        let run = Run::unpack(word);
        let door = HAS_DOOR.then(|| context.screen_door(table.ids[run.triangle]));
        let strip = &mut strips[run.strip];
        for column in Scan::<S>::columns() {
            let mut scan = Scan::new(simd, table, run, column);
            let (mut at, last) = Scan::<S>::samples(run, column).into_inner();
            loop {
                let (mut depths, old) = (scan.next_depths(), strip.load(simd, at));
                if let Some(door) = door {
                    depths |= door.gaps(simd, at).to_vector();
                }
                // A select of whole lanes would compile to a masked store, which is slow on AMD.
                let loses = scan.loses(depths, old).to_vector().bitcast::<S::i8s>().simd_lt(0);
                let ids: S::i8s = loses.select(old[1].bitcast(), scan.id.bitcast());
                strip.store::<S>([depths.max(old[0]), ids.bitcast()], at);
                if at >= last {
                    break;
                }
                at += Scan::<S>::STEP;
            }
        }
    }
}
