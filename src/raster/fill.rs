//! Coverage and the depth test, by one of three routes according to a triangle's size.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, i32x8, i32x16, mask32x8};
use fearless_simd_macros::simd;

use super::cluster::LANES;
use super::lanes::{bit_range, set_bits, three};
use super::setup::Target;
use super::shade::{self, Grid};
use super::tile::{
    BLOCK, BLOCKS_PER_STRIP, COLUMNS, Plane, STRIPS, TILE_SIZE, Tile, strip_columns,
};

/// The most samples along a side of a tiny triangle's box.
const TINY_SIDE: i32 = 4;
/// From this many rows, testing blocks first pays.
const LARGE_HEIGHT: usize = 16;

/// Sixteen triangles, in samples from the tile's corner.
pub struct Triangles<S: Simd> {
    /// The box of samples to test.
    pub first: [i32x16<S>; 2],
    pub last: [i32x16<S>; 2],
    /// By edge. A sample is covered where all three edge functions are at least zero.
    pub step_x: [i32x16<S>; 3],
    pub step_y: [i32x16<S>; 3],
    pub at_first: [i32x16<S>; 3],
    /// As in [`Plane`].
    pub anchor: [f32x16<S>; 2],
    pub depth: f32x16<S>,
    pub slope: [f32x16<S>; 2],
    pub least: f32x16<S>,
    pub most: f32x16<S>,
    pub ids: i32x16<S>,
}

/// One lane of [`Triangles`].
struct Triangle {
    first: [usize; 2],
    last: [usize; 2],
    step_x: [i32; 3],
    step_y: [i32; 3],
    at_first: [i32; 3],
    plane: Plane,
}

impl<S: Simd> Triangles<S> {
    #[inline(always)]
    fn lane(&self, lane: usize) -> Triangle {
        let lane = lane % LANES;
        Triangle {
            first: [
                self.first[0][lane] as usize % TILE_SIZE[0],
                self.first[1][lane] as usize % TILE_SIZE[1],
            ],
            last: [
                self.last[0][lane] as usize % TILE_SIZE[0],
                self.last[1][lane] as usize % TILE_SIZE[1],
            ],
            step_x: three!(edge => self.step_x[edge][lane]),
            step_y: three!(edge => self.step_y[edge][lane]),
            at_first: three!(edge => self.at_first[edge][lane]),
            plane: Plane {
                anchor: [self.anchor[0][lane], self.anchor[1][lane]],
                depth: self.depth[lane],
                slope: [self.slope[0][lane], self.slope[1][lane]],
                least: self.least[lane],
                most: self.most[lane],
                id: self.ids[lane],
            },
        }
    }
}

impl Triangle {
    #[inline(always)]
    fn edge_at(&self, edge: usize, x: usize, y: usize) -> i32 {
        let (dx, dy) = (x as i32 - self.first[0] as i32, y as i32 - self.first[1] as i32);
        self.at_first[edge] + self.step_x[edge] * dx + self.step_y[edge] * dy
    }

    #[inline(always)]
    fn strips(&self) -> std::ops::Range<usize> {
        self.first[0] / BLOCK..self.last[0] / BLOCK + 1
    }

    #[inline(always)]
    fn blocks(&self) -> u64 {
        bit_range(self.first[1] / BLOCK, self.last[1] / BLOCK)
    }
}

#[simd]
#[inline(never)]
pub fn triangles<S: Simd>(
    simd: S,
    target: &mut Target<'_, '_>,
    triangles: &Triangles<S>,
    mut lanes: u64,
) {
    if target.cutout.is_some() {
        for lane in set_bits(lanes) {
            cut_out(simd, target, triangles, lane);
        }
        return;
    }
    let tiny = tiny(simd, target.tile, triangles, lanes);
    lanes &= !tiny;
    let large = lanes
        & (triangles.last[1] - triangles.first[1]).simd_ge(LARGE_HEIGHT as i32 - 1).to_bitmask();
    target.counters.tiny_triangles += u64::from(tiny.count_ones());
    target.counters.small_triangles += u64::from((lanes & !large).count_ones());
    target.counters.large_triangles += u64::from(large.count_ones());
    for lane in set_bits(large) {
        by_blocks::<S, true>(simd, target.tile, &triangles.lane(lane), &mut Opaque);
    }
    for lane in set_bits(lanes & !large) {
        let triangle = triangles.lane(lane);
        for strip in triangle.strips() {
            target.tile.expand(simd, strip, triangle.blocks());
            by_rows(
                simd,
                target.tile,
                &triangle,
                strip,
                triangle.first[1]..triangle.last[1] + 1,
                &mut Opaque,
            );
        }
    }
}

/// Decides which of the samples that a triangle would win it really takes.
trait Stencil<S: Simd> {
    fn keep(&mut self, simd: S, won: mask32x8<S>, x: usize, y: usize) -> mask32x8<S>;
}

struct Opaque;

impl<S: Simd> Stencil<S> for Opaque {
    #[inline(always)]
    fn keep(&mut self, _: S, won: mask32x8<S>, _: usize, _: usize) -> mask32x8<S> {
        won
    }
}

struct Alpha<'a, 'stage> {
    surfaces: &'a mut super::surface::Surfaces<'stage>,
    id: i32,
    tile_corner: [i32; 2],
    /// Alpha is sampled two rows at a time. These are the last two: where they start, and their bits.
    pair: Option<([i32; 2], u64)>,
}

impl<S: Simd> Stencil<S> for Alpha<'_, '_> {
    #[inline(always)]
    fn keep(&mut self, simd: S, won: mask32x8<S>, x: usize, y: usize) -> mask32x8<S> {
        if won.all_false() {
            return won;
        }
        let start = [self.tile_corner[0] + x as i32, self.tile_corner[1] + (y & !1) as i32];
        let bits = match self.pair {
            Some((known, bits)) if known == start => bits,
            _ => {
                let grid = Grid {
                    first: start,
                    across: 8,
                    size: 1.0 / self.surfaces.screen.samples as i32 as f32,
                };
                // Half alpha or more sets the sign bit.
                self.pair
                    .insert((
                        start,
                        shade::colours(simd, self.surfaces, self.id, grid).simd_lt(0).to_bitmask(),
                    ))
                    .1
            }
        };
        won & simd.from_bitmask_mask32x8(bits >> (y % 2 * BLOCK))
    }
}

#[simd]
#[inline(never)]
fn cut_out<S: Simd>(simd: S, target: &mut Target<'_, '_>, triangles: &Triangles<S>, lane: usize) {
    let Some(surfaces) = target.cutout.as_deref_mut() else { return };
    let triangle = triangles.lane(lane);
    let mut alpha =
        Alpha { surfaces, id: triangle.plane.id, tile_corner: target.tile.rect.first, pair: None };
    target.counters.large_triangles += 1;
    by_blocks::<S, false>(simd, target.tile, &triangle, &mut alpha);
}

/// Tests one sample of every tiny triangle at a time. Returns the lanes that it drew.
#[inline(always)]
fn tiny<S: Simd>(simd: S, tile: &mut Tile, triangles: &Triangles<S>, lanes: u64) -> u64 {
    let Triangles { first, last, step_x, step_y, .. } = triangles;
    let extent = [last[0] - first[0], last[1] - first[1]];
    let is_tiny = extent[0].max(extent[1]).simd_lt(TINY_SIDE) & simd.from_bitmask_mask32x16(lanes);
    let none = i32x16::splat(simd, -1);
    let extent = [is_tiny.select(extent[0], none), is_tiny.select(extent[1], none)];
    let (columns, rows) = (extent[0].reduce_max() + 1, extent[1].reduce_max() + 1);
    let lanes = is_tiny.to_bitmask();
    // Each pass costs the same however few lanes it serves.
    if (lanes.count_ones() as i32) * 4 <= columns * rows {
        return 0;
    }

    let mut row_edges = triangles.at_first;
    for row in 0..rows {
        let y = first[1] + row;
        let down = (y.to_float::<f32x16<S>>() - triangles.anchor[1]) * triangles.slope[1];
        let (mut edges, mut hits) = (row_edges, 0);
        let mut depths = [[0; LANES]; TINY_SIDE as usize];
        for (column, depths) in (0..columns).zip(&mut depths) {
            let outside = edges[0] | edges[1] | edges[2] | (extent[0] - column) | (extent[1] - row);
            hits |= outside.simd_ge(0).to_bitmask() << (column as usize * LANES);
            let across = (first[0] + column).to_float::<f32x16<S>>() - triangles.anchor[0];
            let depth = (across * triangles.slope[0] + triangles.depth + down)
                .max(triangles.least)
                .min(triangles.most);
            *depths = depth.bitcast::<i32x16<S>>().into();
            edges = three!(edge => edges[edge] + step_x[edge]);
        }
        for hit in set_bits(hits) {
            let lane = hit % LANES;
            let (x, y) = (
                first[0][lane] as usize + hit / LANES,
                (first[1][lane] + row) as usize % TILE_SIZE[1],
            );
            let strip = x / BLOCK % STRIPS;
            tile.expand(simd, strip, 1 << (y / BLOCK));
            let (row, column) = (&mut tile.strips[strip].rows[y], x % BLOCK);
            let rank = |depth: i32, id: i32| u64::from(depth as u32) << 32 | u64::from(id as u32);
            let winner = rank(depths.as_flattened()[hit % 64], triangles.ids[lane])
                .max(rank(row.depth[column], row.id[column]));
            (row.depth[column], row.id[column]) = ((winner >> 32) as i32, winner as i32);
        }
        row_edges = three!(edge => row_edges[edge] + step_y[edge]);
    }
    lanes
}

/// Tests some rows of one strip, whose blocks are expanded.
#[inline(always)]
fn by_rows<S: Simd>(
    simd: S,
    tile: &mut Tile,
    triangle: &Triangle,
    strip: usize,
    rows: std::ops::Range<usize>,
    stencil: &mut impl Stencil<S>,
) {
    let (plane, columns) = (&triangle.plane, i32x8::simd_from(simd, COLUMNS));
    let mut edges = three!(edge => columns * triangle.step_x[edge] + triangle.edge_at(edge, strip * BLOCK, rows.start));
    let along = plane.along(strip_columns(simd, strip));
    let mut down = f32x8::splat(simd, rows.start as i32 as f32 - plane.anchor[1]);
    let id = i32x8::splat(simd, plane.id);
    for (row, y) in tile.strips[strip % STRIPS].rows[rows.clone()].iter_mut().zip(rows) {
        let (old_depth, old_id) =
            (i32x8::simd_from(simd, row.depth), i32x8::simd_from(simd, row.id));
        let depth: i32x8<S> = plane.depth_at(along, down).bitcast();
        // A later triangle counts as one step nearer, and a sample outside an edge as negative.
        let claim = (depth - id.simd_gt(old_id).to_vector())
            | ((edges[0] | edges[1] | edges[2]) & i32::MIN);
        let won = stencil.keep(simd, claim.simd_gt(old_depth), strip * BLOCK, y);
        row.depth = won.select(depth, old_depth).into();
        row.id = won.select(id, old_id).into();
        edges = three!(edge => edges[edge] + triangle.step_y[edge]);
        down += 1.0;
    }
}

/// Tests a strip's 16 blocks at once: it skips those that are outside or hidden, takes whole those that
/// it covers in front of all else, and goes through the rows of the rest.
#[inline(always)]
fn by_blocks<S: Simd, const OPAQUE: bool>(
    simd: S,
    tile: &mut Tile,
    triangle: &Triangle,
    stencil: &mut impl Stencil<S>,
) {
    const SPAN: i32 = BLOCK as i32 - 1;
    let (plane, step_x, step_y) = (&triangle.plane, triangle.step_x, triangle.step_y);
    let tops = i32x16::simd_from(
        simd,
        std::array::from_fn::<_, BLOCKS_PER_STRIP, _>(|block| (block * BLOCK) as i32),
    );
    // Edges and depth are monotonic in x and in y, rounding included, so their extremes lie at corners.
    let left = triangle.strips().start * BLOCK;
    let mut highest = three!(edge => {
        tops * step_y[edge] + (triangle.edge_at(edge, left, 0) + (step_x[edge].max(0) + step_y[edge].max(0)) * SPAN)
    });
    let spread = three!(edge => (step_x[edge].abs() + step_y[edge].abs()) * SPAN);
    let near_corner =
        [if plane.slope[0] > 0.0 { SPAN } else { 0 }, if plane.slope[1] > 0.0 { SPAN } else { 0 }];
    let near_down = (tops + near_corner[1]).to_float::<f32x16<S>>() - plane.anchor[1];
    let far_down = (tops + (SPAN - near_corner[1])).to_float::<f32x16<S>>() - plane.anchor[1];
    let (owner, mut owns_blocks) = (tile.planes.len() as i32, false);
    tile.planes.push(*plane);

    for index in triangle.strips() {
        let (edges, x, strip) = (highest, (index * BLOCK) as i32, &mut tile.strips[index % STRIPS]);
        highest = three!(edge => highest[edge] + step_x[edge] * BLOCK as i32);
        let nearest = plane
            .depth_at(plane.along(f32x16::splat(simd, (x + near_corner[0]) as f32)), near_down);
        let old_farthest = f32x16::simd_from(simd, strip.farthest);
        let touched = (edges[0] | edges[1] | edges[2]).simd_ge(0) & nearest.simd_ge(old_farthest);
        let mut partial = touched.to_bitmask() & triangle.blocks();
        if partial == 0 {
            continue;
        }
        if OPAQUE {
            let covered =
                ((edges[0] - spread[0]) | (edges[1] - spread[1]) | (edges[2] - spread[2]))
                    .simd_ge(0);
            let farthest = plane.depth_at(
                plane.along(f32x16::splat(simd, (x + SPAN - near_corner[0]) as f32)),
                far_down,
            );
            let old_nearest = f32x16::simd_from(simd, strip.nearest);
            let taken = covered & farthest.simd_gt(old_nearest);
            strip.farthest = covered.select(farthest.max(old_farthest), old_farthest).into();
            strip.nearest = taken.select(nearest, old_nearest).into();
            strip.owner =
                taken.select(i32x16::splat(simd, owner), strip.owner.simd_into(simd)).into();
            owns_blocks |= taken.any_true();
            partial &= !taken.to_bitmask();
        }
        tile.expand(simd, index, partial);
        while partial != 0 {
            let start = partial.trailing_zeros() as usize;
            let end = start + (partial >> start).trailing_ones() as usize;
            partial &= u64::MAX << end;
            let rows =
                triangle.first[1].max(start * BLOCK)..(triangle.last[1] + 1).min(end * BLOCK);
            by_rows(simd, tile, triangle, index, rows, stencil);
        }
    }
    if !owns_blocks {
        tile.planes.pop();
    }
}
