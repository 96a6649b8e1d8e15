//! One triangle at a time, testing a strip's 16 blocks at once. It skips blocks that are outside or
//! hidden, takes whole those that it covers in front of all else, and queues the rows of the rest.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16};
use fearless_simd_macros::simd;

use super::rows::Crossings;
use super::runs;
use super::table::{Column, Table};
use crate::raster::lanes::{
    Ints, MOST_LANES, Mask, first_lanes, highest_bit, lane_numbers, load, store, two, vector_starts,
};
use crate::raster::queue::Queue;
use crate::raster::setup::Triangles;
use crate::raster::snapped::MOST_WAITING;
use crate::raster::target::Target;
use crate::raster::tile::{BLOCK, BLOCK_BITS, BLOCKS_PER_STRIP, Owner, Plane, STRIPS, Tile};

/// From a block's first sample to its last.
const SPAN: i32 = BLOCK as i32 - 1;
const MOST_PARTS: usize = 256;
/// Triangles whose strips are all measured before any is drawn, so that their work overlaps.
const GROUP: usize = 4;

pub struct Scratch {
    /// Each triangle's index in the table, under the bits of its depth.
    keys: Queue<1, { MOST_WAITING + MOST_LANES }>,
    /// By index, as bytes: the first strip and the last, the first row and the last.
    boxes: Column<i32>,
    strips: [Strips; GROUP],
    /// A run, and a bit for each of its blocks that needs its rows tested.
    parts: Queue<2, MOST_PARTS>,
}

/// What a triangle does to each strip of its box, from the left.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Strips {
    runs: [i32; STRIPS],
    /// A bit for each block.
    touched: [i32; STRIPS],
    covered: [i32; STRIPS],
}

impl Default for Scratch {
    fn default() -> Self {
        let strips = [Strips::default(); _];
        Self { keys: Queue::default(), boxes: [0; _], strips, parts: Queue::default() }
    }
}

impl Scratch {
    /// `at` is the first lane's index in the table.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, triangles: &Triangles<S>, at: usize, chosen: Mask<S>) {
        let Triangles { first, last, plane, .. } = *triangles;
        let strips = first[0] >> BLOCK_BITS | last[0] >> BLOCK_BITS << 8;
        store(strips | first[1] << 16 | last[1] << 24, &mut self.boxes, at);
        let depths = (plane.least + plane.most).bitcast::<Ints<S>>() & -(MOST_WAITING as i32);
        self.keys.push::<S>(&[depths | (lane_numbers(simd) + at as i32)], chosen);
    }
}

#[simd]
#[inline(never)]
pub fn find_runs<S: Simd>(simd: S, target: &mut Target<'_>) {
    let keys = &mut target.queues.fill.large.keys;
    let mut count = std::mem::take(&mut keys.len);
    target.counters.large_triangles += count as u64;
    // They are taken nearest first, so that the front of a shape hides the blocks of its back.
    keys.fields[0][..count].sort_unstable();
    while count > 0 {
        let super::Scratch { table, large, runs, .. } = &mut target.queues.fill;
        let group = &large.keys.fields[0][count.saturating_sub(GROUP)..count];
        let indices = group.iter().rev().map(|&key| key as usize % MOST_WAITING);
        for (index, strips) in indices.clone().zip(&mut large.strips) {
            measure(simd, table, (index, large.boxes[index]), !runs.is_cutout, strips);
        }
        for (index, strips) in indices.zip(&large.strips) {
            let owner = Owner { plane: table.plane(index), id: table.ids[index] };
            sort_blocks(simd, target.tile, &owner, (strips, large.boxes[index]), &mut large.parts);
        }
        count -= group.len();
        if count == 0 || large.parts.len > MOST_PARTS - GROUP * STRIPS {
            split_parts(simd, target);
        }
    }
}

#[inline(always)]
fn measure<S: Simd>(
    simd: S,
    table: &Table,
    (index, bounds): (usize, i32),
    is_opaque: bool,
    out: &mut Strips,
) {
    let [left, right, top, bottom] = bounds.to_le_bytes();
    let [top, bottom] = two!(end => Ints::<S>::splat(simd, i32::from([top, bottom][end])));
    let edges = table.edges::<S, Ints<S>>(simd, index);
    let crossings = Crossings::new(simd, edges.step_x, edges.step_y, bottom - top);
    let (indices, one) = (Ints::<S>::splat(simd, index as i32), Ints::<S>::splat(simd, 1));
    let block_number = BLOCKS_PER_STRIP as i32 * 2 - 1;
    for at in vector_starts::<S>(usize::from(right - left) + 1) {
        let strips = lane_numbers(simd) + (at as i32 + i32::from(left));
        let at_top = edges.at(strips << BLOCK_BITS, top);
        let (touched, covered) = (crossings.touched(at_top), crossings.covered(at_top));
        let [first, last] = two!(end => top + touched[end]);
        store(runs::pack::<S>(indices, strips, [first, last]), &mut out.runs, at);
        let ranges = [
            [first >> BLOCK_BITS, (last + BLOCK as i32) >> BLOCK_BITS],
            [(top + covered[0] + SPAN) >> BLOCK_BITS, (top + covered[1] + 1) >> BLOCK_BITS],
        ];
        let [touched, covered] = two!(kind => {
            let [start, end] = ranges[kind];
            ((one << (end & block_number)) - (one << (start & block_number))).max(0)
        });
        store(touched & !first.simd_gt(last).to_vector(), &mut out.touched, at);
        store(covered & -i32::from(is_opaque), &mut out.covered, at);
    }
}

/// Takes the blocks that it can, and lists the others that may show.
#[inline(always)]
fn sort_blocks<S: Simd>(
    simd: S,
    tile: &mut Tile,
    owner: &Owner,
    (strips, bounds): (&Strips, i32),
    parts: &mut Queue<2, MOST_PARTS>,
) {
    let [left, right, ..] = bounds.to_le_bytes().map(usize::from);
    // Depth is monotonic in x and in y, rounding included, so its extremes lie at corners.
    let near = two!(axis => if owner.plane.slope[axis] > 0.0 { SPAN as f32 } else { 0.0 });
    let far = two!(axis => SPAN as f32 - near[axis]);
    let plane: Plane<f32x16<S>> = owner.plane.splat(simd);
    let tops = f32x16::from_fn(simd, |block| (block * BLOCK) as f32) - plane.anchor[1];
    let (near_down, far_down) = (tops + near[1], tops + far[1]);
    let (index, none) = (i32x16::splat(simd, tile.owners.len() as i32), f32x16::splat(simd, 0.0));
    let (mut x, mut ever_taken, mut count) = ((left * BLOCK) as i32 as f32, 0, parts.len);

    for (at, strip) in tile.strips[left..=right].iter_mut().enumerate() {
        let nearest = plane.depth_at(plane.along(f32x16::splat(simd, x + near[0])), near_down);
        let old_farthest = f32x16::simd_from(simd, strip.farthest);
        let mut open = nearest.simd_ge(old_farthest).to_bitmask() as i32 & strips.touched[at];
        if strips.covered[at] != 0 {
            let farthest = plane.depth_at(plane.along(f32x16::splat(simd, x + far[0])), far_down);
            let covered = mask32x16::from_bitmask(simd, strips.covered[at] as u64);
            let (farthest, old_nearest) =
                (covered.select(farthest, none), f32x16::simd_from(simd, strip.nearest));
            let taken = farthest.simd_gt(old_nearest);
            // Each only grows. A select on the old value would compile to a masked store, which is slow on AMD.
            strip.farthest = farthest.max(old_farthest).into();
            strip.nearest = taken.select(nearest, none).max(old_nearest).into();
            strip.owner = (index & taken.to_vector()).max(strip.owner).into();
            ever_taken |= taken.to_bitmask();
            open &= !taken.to_bitmask() as i32;
        }
        let [runs, blocks] = &mut parts.fields;
        (runs[count % MOST_PARTS], blocks[count % MOST_PARTS]) = (strips.runs[at], open);
        count += usize::from(open != 0);
        x += BLOCK as f32;
    }
    parts.len = count;
    tile.owners.push(*owner);
    tile.owners.truncate(tile.owners.len() - usize::from(ever_taken == 0));
}

/// Queues a run for each stretch of neighbouring blocks.
#[inline(always)]
fn split_parts<S: Simd>(simd: S, target: &mut Target<'_>) {
    let count = std::mem::take(&mut target.queues.fill.large.parts.len);
    for at in vector_starts::<S>(count) {
        let [whole, blocks]: [Ints<S>; 2] =
            two!(field => load(simd, &target.queues.fill.large.parts.fields[field], at));
        let (top, bottom) = (whole >> 16 & 255, whole >> 24);
        let mut blocks = blocks & first_lanes(simd, count - at).to_vector();
        loop {
            let lowest = blocks & -blocks;
            let rest = blocks & (blocks + lowest);
            let rows = [
                top.max(highest_bit::<S>(lowest) << BLOCK_BITS),
                bottom.min((highest_bit::<S>(blocks ^ rest) << BLOCK_BITS) + SPAN),
            ];
            let run = runs::pack::<S>(whole & 255, whole >> 8 & 255, rows);
            runs::push(simd, target, run, blocks.simd_gt(0));
            blocks = rest;
            if !blocks.simd_gt(0).any_true() {
                break;
            }
        }
    }
}
