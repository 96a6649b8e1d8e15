//! The depth test on runs. A run is the rows of one strip that one triangle may cover.

use std::mem::take;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::cutout::Cutouts;
use super::scan::{Run, Scan};
use super::table::Table;
use crate::scene::Opacity;
use crate::shading::context::ShadingContext;
use crate::simd::lanes::{
    Ints, MAX_LANES, Mask, align_spills, first_lanes, load, store, two, vector_starts,
};
use crate::simd::queue::Queue;
use crate::tile::{BLOCK, BLOCK_BITS, Blocks, Tile};

const MAX_RUNS: usize = 512;
/// Fewer runs are not sorted. From 8 to 96, the workloads differ by about 2%.
const MIN_SORTED: usize = 24;

#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Runs {
    /// With room for a store's overhang while they are sorted.
    queue: Queue<1, { MAX_RUNS + MAX_LANES }>,
    /// For each run, a bit for each block of its strip in which it may show.
    blocks: [i32; MAX_RUNS],
    /// The same for all of its strip, in bytes 0 and 2. Joining them would cost an instruction or two a run.
    open: [[u8; 4]; MAX_RUNS],
    unsorted: [i32; MAX_RUNS],
    lengths: [i32; MAX_RUNS],
    cutouts: Cutouts,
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
        if self.runs.queue.len > MAX_RUNS - MAX_LANES {
            self.flush(simd);
        }
    }

    #[simd]
    #[inline(never)]
    pub fn flush<S: Simd>(&mut self, simd: S) {
        let (tile, table, context) = (&mut *self.tile, self.table, self.context);
        let blocks = self.runs.prepare_blocks(simd, tile, table);
        if self.runs.queue.len >= MIN_SORTED && table.opacity != Opacity::CutOut {
            self.runs.sort_by_length(simd);
        }
        let runs = &mut self.runs.queue.fields[0][..take(&mut self.runs.queue.len)];
        match table.opacity {
            _ if runs.is_empty() => return,
            Opacity::Opaque => write::<S, false>(simd, tile, table, context, runs),
            Opacity::ScreenDoor => write::<S, true>(simd, tile, table, context, runs),
            Opacity::CutOut => self.runs.cutouts.draw(simd, tile, table, context, runs),
        }
        // Each shaded triangle has its own id, so few blocks stay whole, and bounds must come from samples.
        if tile.needs_shading {
            tile.update_bounds(simd, &blocks);
        }
    }
}

impl Runs {
    /// Drops the runs that are hidden, and expands the blocks of the rest, which it returns.
    #[inline(always)]
    fn prepare_blocks<S: Simd>(&mut self, simd: S, tile: &mut Tile, table: &Table) -> Blocks {
        let (count, [words]) = (self.queue.len, &mut self.queue.fields);
        let may_be_hidden = tile.owners.len() > 1 || tile.needs_shading;
        if may_be_hidden {
            for (word, open) in words[..count].iter().zip(&mut self.open) {
                let Run { triangle, strip, .. } = Run::unpack(word);
                let nearest = f32x16::splat(simd, table.planes.most[triangle]);
                [open[0], open[2]] = tile.strips[strip].open_halves(nearest);
            }
        }
        let (one, mut kept) = (Ints::<S>::splat(simd, 1), 0);
        for at in vector_starts::<S>(count) {
            let run = Run::unpack_lanes::<S>(load(simd, words, at));
            let [top, bottom] = two!(end => [run.top, run.bottom][end] >> BLOCK_BITS & 15);
            let mut blocks = ((one + one) << bottom) - (one << top);
            if may_be_hidden {
                // Rows of a block that stays whole may still be drawn, but nothing reads them.
                let halves: Ints<S> =
                    load::<_, _, MAX_RUNS>(simd, bytemuck::cast_ref(&self.open), at);
                blocks &= halves | halves >> 8;
            }
            let keep = blocks.simd_gt(0) & first_lanes(simd, count - at);
            let [run, blocks] =
                two!(field => [Run::within::<S>(run, blocks).pack(), blocks][field].compress(keep));
            store(run, words, kept);
            store(blocks, &mut self.blocks, kept);
            kept += keep.to_bitmask().count_ones() as usize;
        }
        let mut wanted: Blocks = [0; _];
        for (word, &blocks) in words[..kept].iter().zip(&self.blocks) {
            wanted[Run::unpack(word).strip] |= blocks as u16;
        }
        tile.expand_all(simd, &wanted);
        self.queue.len = kept;
        wanted
    }

    /// So that the CPU can predict where each run ends, which gains 3 to 5% on `smooth`. Runs of more than a
    /// block's rows stay mixed: parting them too gains nothing.
    #[inline(always)]
    fn sort_by_length<S: Simd>(&mut self, simd: S) {
        let (count, [words], bits) =
            (self.queue.len, &mut self.queue.fields, Scan::<S>::ROWS.ilog2());
        let longest = BLOCK as i32 >> bits;
        for at in vector_starts::<S>(count) {
            let word: Ints<S> = load(simd, words, at);
            let Run { top, bottom, .. } = Run::unpack_lanes::<S>(word);
            let length = ((bottom >> bits) - (top >> bits)).min(longest);
            store(word, &mut self.unsorted, at);
            store(length | (!first_lanes(simd, count - at)).to_vector(), &mut self.lengths, at);
        }
        let mut end = 0;
        for length in 0..longest + 1 {
            for at in vector_starts::<S>(count) {
                let keep = load::<S, Ints<S>, _>(simd, &self.lengths, at).simd_eq(length);
                store(load::<S, Ints<S>, _>(simd, &self.unsorted, at).compress(keep), words, end);
                end += keep.to_bitmask().count_ones() as usize;
            }
        }
    }
}

#[simd]
#[inline(never)]
fn write<S: Simd, const HAS_DOOR: bool>(
    simd: S,
    tile: &mut Tile,
    table: &Table,
    context: &ShadingContext<'_>,
    runs: &[i32],
) {
    align_spills();
    let strips = &mut *tile.strips;
    for word in runs {
        let run = Run::unpack(word);
        let door = HAS_DOOR.then(|| context.screen_door(table.ids[run.triangle]));
        let strip = &mut strips[run.strip];
        for column in Scan::<S>::columns() {
            let mut scan = Scan::new(simd, table, run, column);
            let [mut row, last] = two!(end => [run.top, run.bottom][end] / Scan::<S>::ROWS);
            loop {
                let at = row * Scan::<S>::STEP + column;
                let (mut depths, old) = (scan.next_depths(), strip.load(simd, at));
                if let Some(door) = door {
                    depths |= door.gaps(simd, at).to_vector();
                }
                strip.store::<S>(scan.nearer(depths, old), at);
                if row >= last {
                    break;
                }
                row += 1;
            }
        }
    }
}
