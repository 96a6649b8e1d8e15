//! The depth test on whole blocks, a strip's 16 at once.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16};

use super::strips::{Shape, Strips};
use crate::coverage::runs::RunWriter;
use crate::coverage::scan::Run;
use crate::coverage::snapped::MAX_WAITING;
use crate::coverage::table::Table;
use crate::simd::lanes::{Ints, below, first_lanes, two, vector_starts};
use crate::simd::queue::Queue;
use crate::tile::{BLOCK, Owner, Plane, SPAN, STRIPS, Tile};

const MAX_PARTS: usize = 256;

/// A run, and a bit for each of its blocks that needs its rows tested.
pub type Parts = Queue<2, MAX_PARTS>;

/// For another shape.
#[inline(always)]
pub fn has_room(parts: &Parts) -> bool {
    parts.len + 2 * STRIPS < MAX_PARTS
}

/// A plane at one corner of each block of a strip.
struct AtCorner<S: Simd> {
    plane: Plane<f32x16<S>>,
    /// By strip.
    along: [f32; STRIPS],
    down: f32x16<S>,
}

impl<S: Simd> AtCorner<S> {
    /// Depth is monotonic in x and in y, rounding included, so its extremes lie at corners.
    #[inline(always)]
    fn new(simd: S, plane: &Plane<f32>, is_nearest: bool) -> Self {
        let [column, row] =
            two!(axis => if (plane.slope[axis] > 0.0) == is_nearest { SPAN as f32 } else { 0.0 });
        let (plane, starts) =
            (plane.splat(simd), f32x16::from_fn(simd, |block| (block * BLOCK) as f32));
        let along: [[f32; 16]; 2] =
            two!(half => plane.along(starts + (half * 16 * BLOCK) as f32 + column).into());
        Self { plane, along: bytemuck::cast(along), down: starts + row - plane.anchor[1] }
    }

    #[inline(always)]
    fn depth(&self, strip: usize) -> f32x16<S> {
        self.plane
            .depth_at(f32x16::splat(self.down.token(), self.along[below(strip, STRIPS)]), self.down)
    }
}

/// Takes the blocks that a shape of `COUNT` triangles can, and lists the others that may show.
#[inline(always)]
pub fn take<S: Simd, const COUNT: usize>(
    simd: S,
    tile: &mut Tile,
    table: &Table,
    shape: &Shape,
    strips: &Strips,
    parts: &mut Parts,
) {
    let first = below(shape.first, MAX_WAITING);
    let planes = two!(member => table.plane(first + member % COUNT));
    let near = two!(member => AtCorner::new(simd, &planes[member], true));
    let far = two!(member => AtCorner::new(simd, &planes[member], false));
    let (index, none) = (i32x16::splat(simd, tile.owners.len() as i32), f32x16::splat(simd, 0.0));
    let (mut ever_taken, mut count) = (0, parts.len);

    for (at, strip) in tile.strips[shape.strips.clone()].iter_mut().enumerate() {
        let column = shape.strips.start + at;
        let nearest = if COUNT == 1 {
            near[0].depth(column)
        } else {
            near[0].depth(column).max(near[1].depth(column))
        };
        let old_farthest = f32x16::simd_from(simd, strip.farthest);
        let mut open = i32::from(strip.open_to(nearest));
        if strips.covered[at] != 0 {
            let farthest = if COUNT == 1 {
                far[0].depth(column)
            } else {
                far[0].depth(column).min(far[1].depth(column))
            };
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
        for member in 0..COUNT {
            let ([runs, blocks], open) = (&mut parts.fields, open & strips.touched[member][at]);
            let end = below(count, MAX_PARTS);
            (runs[end], blocks[end]) = (strips.runs[member][at], open);
            count += usize::from(open != 0);
        }
    }
    parts.len = count;
    if ever_taken != 0 {
        let seam = shape.seam.map_or([0; 3], |[edge, _]| table.edge(first, edge.into()));
        tile.owners.push(Owner { planes, seam, id: table.ids[first] });
    }
}

/// Queues a run for each stretch of neighbouring blocks.
#[inline(always)]
pub fn queue_runs<S: Simd>(simd: S, parts: &mut Parts, writer: &mut RunWriter<'_>) {
    let count = std::mem::take(&mut parts.len);
    for at in vector_starts::<S>(count) {
        let [runs, blocks]: [Ints<S>; 2] = two!(field => parts.load(simd, field, at));
        let mut blocks = blocks & first_lanes(simd, count - at).to_vector();
        loop {
            let rest = blocks & (blocks + (blocks & -blocks));
            let run = Run::within::<S>(Run::unpack_lanes::<S>(runs), blocks ^ rest);
            writer.push(simd, run.pack(), blocks.simd_gt(0));
            blocks = rest;
            if !blocks.simd_gt(0).any_true() {
                break;
            }
        }
    }
}
