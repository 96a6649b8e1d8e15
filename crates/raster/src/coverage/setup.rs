//! Edge functions and depth planes for a vector of snapped triangles at once.

use fearless_simd::prelude::*;

use super::snapped::{ID, Snapped, SnappedCorners, Waiting, shown_sign};
use crate::screen::EDGE_LIMIT;
use crate::simd::lanes::{
    Floats, Ints, Mask, first_lanes, four, highest, lowest, three, to_float, two, widen,
};
use crate::tile::Plane;

/// Below this extent, in units, a triangle's products fit 32 bits.
const COMPACT_EXTENT: i32 = 1 << 15;

/// A triangle in each lane, in samples from the tile's corner.
pub struct Triangles<S: Simd> {
    /// The lanes that hold a triangle that has area and is not culled. The others may hold anything.
    pub live: Mask<S>,
    /// The box of samples to test.
    pub first: [Ints<S>; 2],
    pub last: [Ints<S>; 2],
    /// By edge. A sample is covered where all three edge functions are at least zero.
    pub step_x: [Ints<S>; 3],
    pub step_y: [Ints<S>; 3],
    pub at_first: [Ints<S>; 3],
    pub plane: Plane<Floats<S>>,
    pub ids: Ints<S>,
    /// In samples.
    pub area: Floats<S>,
}

/// Sets up the queue's triangles from `at` on.
#[inline(always)]
pub fn triangles<S: Simd>(simd: S, queue: &Waiting, vertices: &Snapped, at: usize) -> Triangles<S> {
    let (grid, SnappedCorners { x, y, depth }) =
        (&vertices.grid, vertices.corners(simd, queue, at));
    let (bits, live) = (grid.pitch_bits(), first_lanes(simd, queue.len - at));
    let [first, last] = grid.sample_box(simd, [&x, &y]);

    // Edge i runs from corner i to the next, and its function is step_x * x + step_y * y.
    let step_x = three!(edge => y[edge] - y[(edge + 1) % 3]);
    let step_y = three!(edge => x[(edge + 1) % 3] - x[edge]);
    let mut area = to_float::<S>(step_y[0] * step_x[2] - step_x[0] * step_y[2]);
    let extent = (highest(&x) - lowest(&x)).max(highest(&y) - lowest(&y));
    let is_wide = (live & extent.simd_ge(COMPACT_EXTENT)).any_true();
    if is_wide {
        area = exact_area::<S>(&x, &y);
    }

    let pitch = (1 << bits) as f32;
    let scale = Floats::<S>::splat(simd, pitch) / area;
    let (rise_1, rise_2) = (depth[1] - depth[0], depth[2] - depth[0]);
    let plane = Plane {
        anchor: two!(axis => to_float::<S>([x, y][axis][0]) * (1.0 / pitch)),
        depth: depth[0],
        slope: two!(axis => {
            let step = [step_x, step_y][axis];
            (rise_1 * to_float::<S>(step[2]) + rise_2 * to_float::<S>(step[0])) * scale
        }),
        least: lowest(&depth),
        most: highest(&depth),
    };

    // Either side may show: turn the edges so that the inside is positive.
    let flip = area.bitcast::<Ints<S>>() >> 31;
    let step_x = three!(edge => (step_x[edge] ^ flip) - flip);
    let step_y = three!(edge => (step_y[edge] ^ flip) - flip);
    let sample = grid.units::<S>(first);
    let terms = three!(edge => {
        [step_x[edge], sample[0] - x[edge], step_y[edge], sample[1] - y[edge]]
    });
    // 0 for a left edge (a > 0) or a top edge (a = 0, b > 0), which own their samples; else -1.
    let bias = three!(edge => (step_x[edge] + ((step_y[edge] - 1) >> 31)) >> 31);
    let at_first = if is_wide {
        three!(edge => wide_edge::<S>(terms[edge], bias[edge], pitch))
    } else {
        three!(edge => {
            let [a, dx, b, dy] = terms[edge];
            (a * dx + b * dy + bias[edge]) >> bits
        })
    };

    // The area's sign is exact. So a triangle shows just one side, and the fronts of a closed mesh leave no gap.
    let is_shown = area.simd_ne(0.0) & (area * shown_sign(simd, queue, at)).simd_ge(0.0);
    let (live, ids) = (live & is_shown, queue.load(simd, ID, at));
    Triangles {
        live,
        first,
        last,
        step_x,
        step_y,
        at_first,
        plane,
        ids,
        area: area.abs() * (0.5 / (pitch * pitch)),
    }
}

/// Twice the signed area, rounded only once.
#[inline(always)]
fn exact_area<S: Simd>(x: &[Ints<S>; 3], y: &[Ints<S>; 3]) -> Floats<S> {
    let [low, high] = sum_of_products::<S>([x[1] - x[0], y[2] - y[0], y[1] - y[0], x[0] - x[2]]);
    low.narrow(high)
}

#[inline(always)]
fn wide_edge<S: Simd>(terms: [Ints<S>; 4], bias: Ints<S>, pitch: f32) -> Ints<S> {
    /// Adding this rounds to an integer, and leaves it in the low bits.
    const WIDE_SHIFTER: f64 = (3u64 << 51) as f64;
    let (sums, bias) = (sum_of_products::<S>(terms), widen(to_float::<S>(bias)));
    let [low, high]: [S::u64s; 2] = two!(half => {
        let value = ((sums[half] + bias[half]) * f64::from(1.0 / pitch)).floor();
        (value.max(-EDGE_LIMIT).min(EDGE_LIMIT) + WIDE_SHIFTER).bitcast()
    });
    low.narrow(high).bitcast()
}

/// `a * b + c * d`, exactly: each is under 2^23.
#[inline(always)]
fn sum_of_products<S: Simd>(terms: [Ints<S>; 4]) -> [S::f64s; 2] {
    let [a, b, c, d] = four!(term => widen(to_float::<S>(terms[term])));
    two!(half => a[half] * b[half] + c[half] * d[half])
}
