//! Transforms and snaps a cluster's vertices, clips the triangles that need it, and queues them all.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use smallvec::SmallVec;

use super::classify::Classifier;
use super::clip;
use super::grid::Grid;
use super::snapped::{self, Snapped, Unclassified};
use crate::binning::bins::Entry;
use crate::binning::cull::DrawInView;
use crate::binning::ids::ShadingMode;
use crate::geometry::cluster::Cluster;
use crate::geometry::grouping::REVERSED;
use crate::scene::Opacity;
use crate::screen::{Rect, SAFE_BAND, Screen, UNITS_PER_PIXEL};
use crate::shading::context::ShadingContext;
use crate::simd::lanes::{
    Floats, Ints, Mask, Transform, first_lanes, lane_numbers, lanes, set_bits, store, three, two,
    vector_starts,
};
use crate::tile::Tile;

/// Any byte can number a cluster's vertex.
const VERTEX_NUMBERS: usize = 256;
/// In a vertex's code: it cannot be snapped. Each lower bit is a plane that it lies outside.
const UNSAFE: i32 = 1 << 5;

#[derive(Clone, Copy)]
struct ClusterInView<'a> {
    cluster: Cluster<'a>,
    first_id: i32,
    mode: ShadingMode,
    opacity: Opacity,
    shown_sign: f32,
}

/// Returns how many triangles it clipped.
#[inline(always)]
pub fn cluster<S: Simd>(
    simd: S,
    entry: &Entry,
    out: &mut Classifier,
    tile: &mut Tile,
    context: &ShadingContext<'_>,
) -> usize {
    let DrawInView { words, first_id, placement, mode, opacity, shown_sign } =
        context.plan.draws[entry.draw as usize];
    let (cluster, matrix) = (entry.range.of(words), &context.plan.transforms[placement as usize]);
    let view = &ClusterInView { cluster, first_id, mode, opacity, shown_sign };
    tile.needs_shading |= mode != ShadingMode::Flat;
    out.has_one_sided |= shown_sign != 0.0;
    out.reserve(simd, view.cluster.vertex_count(), opacity, tile, context);
    if entry.needs_clip {
        return with_clipping(simd, view, matrix, out, tile, context);
    }
    without_clipping(simd, view, matrix, &mut out.snapped, &mut out.unclassified[opacity as usize]);
    0
}

#[simd]
#[inline(never)]
fn without_clipping<S: Simd>(
    simd: S,
    view: &ClusterInView<'_>,
    matrix: &Transform,
    snapped: &mut Snapped,
    unclassified: &mut Unclassified,
) {
    let cluster = view.cluster;
    let first = snapped.add(cluster.vertex_count());
    for at in vector_starts::<S>(cluster.vertex_count()) {
        snapped
            .put::<S>(first + at, snap(simd, &snapped.grid, transform(simd, &cluster, at, matrix)));
    }
    let end = unclassified.len + cluster.triangle_count();
    for at in vector_starts::<S>(cluster.triangle_count()) {
        let fields = snapped::triangles::<S>(
            first,
            cluster.corners(simd, at),
            view.shown_sign,
            ids(simd, view, at),
        );
        unclassified.push_first::<S>(&fields, lanes::<S>());
    }
    unclassified.len = end;
}

/// For a cluster that may cross the near plane or the guard band.
#[simd]
#[inline(never)]
fn with_clipping<S: Simd>(
    simd: S,
    view: &ClusterInView<'_>,
    matrix: &Transform,
    out: &mut Classifier,
    tile: &mut Tile,
    context: &ShadingContext<'_>,
) -> usize {
    let (cluster, mut codes) = (&view.cluster, [0; VERTEX_NUMBERS]);
    let (first, opacity) = (out.snapped.add(cluster.vertex_count()), view.opacity);
    for at in vector_starts::<S>(cluster.vertex_count()) {
        let points = transform(simd, cluster, at, matrix);
        out.snapped.put::<S>(first + at, snap(simd, &out.snapped.grid, points));
        store(code(simd, context.screen, tile.rect, points), &mut codes, at);
    }
    let mut crossing = SmallVec::<[(i32, i32); 16]>::new();
    for at in vector_starts::<S>(cluster.triangle_count()) {
        let (numbers, ids) = (cluster.corners(simd, at), ids(simd, view, at));
        let [a, b, c] = three!(corner => {
            Ints::<S>::from_fn(simd, |lane| codes[usize::from(numbers[lane].to_le_bytes()[corner])])
        });
        let may_show = first_lanes(simd, cluster.triangle_count() - at)
            & (a & b & c & (UNSAFE - 1)).simd_eq(0);
        let is_unsafe = ((a | b | c) & UNSAFE).simd_gt(0);
        crossing.extend(
            set_bits((may_show & is_unsafe).to_bitmask()).map(|lane| (numbers[lane], ids[lane])),
        );
        enqueue::<S>(out, view, first, numbers, ids, may_show & !is_unsafe);
    }

    for &(numbers, id) in &crossing {
        let corners = three!(corner => {
            let point = transform(simd, cluster, numbers.to_le_bytes()[corner].into(), matrix);
            three!(axis => point[axis][0])
        });
        let outline = clip::triangle(corners, context.screen.near);
        out.reserve(simd, outline.len(), opacity, tile, context);
        let snapped = &mut out.snapped;
        let first = snapped.add(outline.len());
        for at in vector_starts::<S>(outline.len()) {
            let point = |lane: usize| outline[(at + lane).min(outline.len() - 1)];
            let points = three!(axis => Floats::<S>::from_fn(simd, |lane| point(lane)[axis]));
            snapped.put::<S>(first + at, snap(simd, &snapped.grid, points));
        }
        let pieces = outline.len().saturating_sub(2);
        for at in vector_starts::<S>(pieces) {
            // A fan: 0, 1, 2, then 0, 2, 3.
            let fan = (lane_numbers(simd) + at as i32) * 0x1_0100 + 0x2_0100;
            let (numbers, ids) = (fan | numbers & REVERSED as i32, Ints::<S>::splat(simd, id));
            enqueue::<S>(out, view, first, numbers, ids, first_lanes(simd, pieces - at));
        }
    }
    crossing.len()
}

#[inline(always)]
fn enqueue<S: Simd>(
    out: &mut Classifier,
    view: &ClusterInView<'_>,
    first: usize,
    numbers: Ints<S>,
    ids: Ints<S>,
    live: Mask<S>,
) {
    let fields = snapped::triangles::<S>(first, numbers, view.shown_sign, ids);
    out.unclassified[view.opacity as usize].push::<S>(&fields, live);
}

/// The vertices from `at` on, as x * w, y * w and w.
#[inline(always)]
fn transform<S: Simd>(
    simd: S,
    cluster: &Cluster<'_>,
    at: usize,
    matrix: &Transform,
) -> [Floats<S>; 3] {
    let [x, y, z] = cluster.positions(simd, at);
    three!(row => x * matrix[row][0] + y * matrix[row][1] + z * matrix[row][2] + matrix[row][3])
}

#[inline(always)]
fn snap<S: Simd>(simd: S, grid: &Grid, points: [Floats<S>; 3]) -> [Ints<S>; 3] {
    let depth = points[2].recip();
    let [x, y] = two!(axis => grid.snap(simd, axis, points[axis] * depth));
    [x, y, depth.bitcast()]
}

#[inline(always)]
fn ids<S: Simd>(simd: S, view: &ClusterInView<'_>, at: usize) -> Ints<S> {
    let first = Ints::<S>::splat(simd, view.first_id);
    if view.mode == ShadingMode::Flat { first } else { first + view.cluster.orders(simd, at) }
}

#[inline(always)]
fn code<S: Simd>(simd: S, screen: &Screen, rect: Rect, [x, y, w]: [Floats<S>; 3]) -> Ints<S> {
    let reach = w * SAFE_BAND;
    let is_safe = w.simd_ge(screen.near)
        & x.abs().simd_le(reach)
        & y.abs().simd_le(reach)
        & reach.simd_le(f32::MAX);
    let [[left, right], [top, bottom]] = two!(axis => {
        // The tile's sides, moved out by enough to absorb the rounding here and in snapping.
        let side = |sample: i32| ((sample << screen.pitch_bits) - screen.centre[axis]) as f32;
        let (low, high) = (side(rect.first[axis]) - UNITS_PER_PIXEL, side(rect.last[axis]) + UNITS_PER_PIXEL);
        [[x, y][axis].simd_lt(w * low - w.abs()), [x, y][axis].simd_gt(w * high + w.abs())]
    });
    let mut code = Ints::<S>::splat(simd, 0);
    for bit in [!is_safe, w.simd_lt(screen.near), left, right, top, bottom] {
        code = code + code - bit.to_vector();
    }
    code
}
