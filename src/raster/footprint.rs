//! Where on the screen a box may fall.
//!
//! Every bound here allows for the rounding of the f32 transform, so culling never changes a pixel.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, i32x4};

use super::Bounds;
use super::lanes::{Transform, three, transform};
use super::screen::{GUARD_BAND, Rect, SAFE_BAND, Screen};

/// A transformed value is off by at most 4 roundings, relative to the sum of its terms' sizes.
/// This covers a box's corner, a vertex inside it, and the tests below, twice over.
const ROUNDING: f32 = 1.0 / (1 << 19) as f32;

#[derive(Clone, Copy)]
pub struct Footprint {
    pub rect: Rect,
    /// No depth within the box is greater.
    pub nearest: f32,
    pub needs_clip: bool,
}

pub fn everywhere(screen: &Screen) -> Footprint {
    Footprint { rect: screen.rect(), nearest: f32::INFINITY, needs_clip: true }
}

/// How far off x * w, y * w and w can be for a point within `bounds`.
#[inline(always)]
pub fn rounding_error(matrix: &Transform, bounds: &Bounds) -> [f32; 3] {
    let reach = three!(axis => bounds.low[axis].abs() + bounds.high[axis].abs());
    three!(row => {
        let [a, b, c, d] = matrix[row];
        (a.abs() * reach[0] + b.abs() * reach[1] + c.abs() * reach[2] + d.abs()) * ROUNDING
    })
}

/// Projects a box's eight corners. `None` if it can cover no sample.
#[inline(always)]
pub fn footprint<S: Simd>(
    simd: S,
    screen: &Screen,
    matrix: &Transform,
    error: [f32; 3],
    bounds: &Bounds,
) -> Option<Footprint> {
    // Beyond this the sums below could overflow. The test also catches NaN.
    let is_tame = error[0] + error[1] + error[2] < 1e24;
    if !is_tame {
        return matrix
            .as_flattened()
            .iter()
            .all(|value| value.is_finite())
            .then(|| everywhere(screen));
    }
    let corners = three!(axis => {
        let is_high = S::from_bitmask_mask32x8(simd, [0xaa, 0xcc, 0xf0][axis]);
        is_high.select(f32x8::splat(simd, bounds.high[axis]), f32x8::splat(simd, bounds.low[axis]))
    });
    let [x, y, w] = transform(matrix, corners);
    let slack =
        [error[0] + screen.half_size[0] * error[2], error[1] + screen.half_size[1] * error[2]];
    let (reach_x, reach_y) =
        (w * screen.half_size[0] + slack[0], w * screen.half_size[1] + slack[1]);
    let is_outside = x.simd_gt(reach_x).all_true()
        | x.simd_lt(-reach_x).all_true()
        | y.simd_gt(reach_y).all_true()
        | y.simd_lt(-reach_y).all_true()
        | w.simd_lt(screen.near - error[2]).all_true();
    if is_outside {
        return None;
    }

    let least_w = w.reduce_min() - error[2];
    let crosses_near = least_w < screen.near;
    let nearest = (1.0 + ROUNDING) / if crosses_near { screen.near } else { least_w };
    let reciprocal = w.max(screen.near).recip();
    let (across, down) = (x * reciprocal, y * reciprocal);
    // The four sides, each measured outwards from the centre: right, bottom, left, top.
    let [half_x, half_y] = screen.half_size;
    let half = f32x4::simd_from(simd, [half_x, half_y, half_x, half_y]);
    let mut sides;
    if crosses_near {
        // A bound from the corners in front holds for the box if those behind are on its inner side too.
        let (behind, lowest) = (w.simd_lt(screen.near), f32x8::splat(simd, f32::MIN));
        let in_front = [
            behind.select(lowest, across),
            behind.select(lowest, down),
            behind.select(lowest, -across),
            behind.select(lowest, -down),
        ];
        sides = greatest_of_each(in_front).max(-half).min(half);
        let beyond = [x - w * sides[0], y - w * sides[1], -x - w * sides[2], -y - w * sides[3]];
        let beyond = [
            behind.select(beyond[0], lowest),
            behind.select(beyond[1], lowest),
            behind.select(beyond[2], lowest),
            behind.select(beyond[3], lowest),
        ];
        sides = greatest_of_each(beyond).simd_gt(0.0).select(half, sides);
    } else {
        sides = greatest_of_each([across, down, -across, -down]);
    }
    sides += f32x4::simd_from(simd, [slack[0], slack[1], slack[0], slack[1]]) * nearest + 2.0;
    let needs_clip = crosses_near | sides.simd_gt(SAFE_BAND).any_true();

    let ([centre_x, centre_y], [width, height]) = (screen.centre, screen.size);
    let units = sides.max(-GUARD_BAND).min(GUARD_BAND).to_int::<i32x4<S>>()
        + i32x4::simd_from(simd, [centre_x, centre_y, -centre_x, -centre_y]);
    let [right, bottom, left, top] =
        (units >> screen.pitch_bits).min([width - 1, height - 1, 0, 0]).to_array();
    let rect = Rect { first: [-left, -top], last: [right, bottom] };
    (((right + left) | (bottom + top)) >= 0 && nearest >= screen.least_depth).then_some(Footprint {
        rect,
        nearest,
        needs_clip,
    })
}

#[inline(always)]
fn greatest_of_each<S: Simd>([a, b, c, d]: [f32x8<S>; 4]) -> f32x4<S> {
    greater_of_pairs(
        greater_of_pairs(greater_half(a), greater_half(b)),
        greater_of_pairs(greater_half(c), greater_half(d)),
    )
}

#[inline(always)]
fn greater_half<S: Simd>(values: f32x8<S>) -> f32x4<S> {
    let (low, high) = values.split();
    low.max(high)
}

#[inline(always)]
fn greater_of_pairs<S: Simd>(a: f32x4<S>, b: f32x4<S>) -> f32x4<S> {
    a.unzip_low(b).max(a.unzip_high(b))
}
