//! Where on the screen boxes may fall, a vector of them at a time.
//!
//! Every bound here allows for the rounding of the f32 transform, so culling never changes a pixel.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::geometry::bounds::Bounds;
use crate::screen::{GUARD_BAND, SAFE_BAND, Screen};
use crate::simd::lanes::{
    Floats, Ints, MAX_LANES, Mask, align_spills, below, each, four, three, two,
};

/// A transformed value is off by at most 4 roundings, relative to the sum of its terms' sizes.
/// This covers a box's corner, a vertex inside it, and the tests below, twice over.
const ROUNDING: f32 = 1.0 / (1 << 19) as f32;

/// A transform in each lane.
pub type Transforms<S> = [[Floats<S>; 4]; 3];

#[derive(Clone, Copy)]
pub struct Footprint {
    /// The first sample and the last, in x and y.
    pub first: [usize; 2],
    pub last: [usize; 2],
    /// No depth within the box is greater.
    pub nearest: f32,
    pub needs_clip: bool,
}

pub struct Footprints<S: Simd> {
    /// A bit for each box that may cover a sample.
    pub in_view: u64,
    /// The first and the last sample, with y above x.
    corners: [Ints<S>; 2],
    nearest: Floats<S>,
    needs_clip: u64,
}

impl<S: Simd> Footprints<S> {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Footprint {
        let lane = below(lane, Ints::<S>::LEN);
        let [first, last] =
            two!(end => two!(axis => usize::from((self.corners[end][lane] >> (16 * axis)) as u16)));
        Footprint {
            first,
            last,
            nearest: self.nearest[lane],
            needs_clip: self.needs_clip >> lane & 1 != 0,
        }
    }
}

/// Projects the eight corners of the box in each lane.
#[simd]
#[inline(never)]
pub fn footprints<S: Simd>(
    simd: S,
    screen: &Screen,
    matrix: &Transforms<S>,
    boxes: &[&Bounds; MAX_LANES],
) -> Footprints<S> {
    align_spills();
    let low = three!(axis => Floats::<S>::from_fn(simd, |lane| boxes[lane].low[axis]));
    let high = three!(axis => Floats::<S>::from_fn(simd, |lane| boxes[lane].high[axis]));
    let reach = three!(axis => low[axis].abs() + high[axis].abs());
    let error = three!(row => {
        let [a, b, c, d] = matrix[row];
        (a.abs() * reach[0] + b.abs() * reach[1] + c.abs() * reach[2] + d.abs()) * ROUNDING
    });
    let [x, y, w] = three!(row => {
        let [a, b, c, d] = matrix[row];
        let ends = [low, high];
        each!(corner in 0 1 2 3 4 5 6 7 => {
            (ends[corner & 1][0] * a + ends[corner >> 1 & 1][1] * b) + (ends[corner >> 2][2] * c + d)
        })
    });
    // Beyond this the sums below could overflow. The test also catches NaN.
    let is_tame = (error[0] + error[1] + error[2]).simd_lt(1e24);
    let slack = two!(axis => error[axis] + error[2] * screen.half_size[axis]);
    let [half_x, half_y] = screen.half_size;
    let half = [half_x, half_y, half_x, half_y];

    // The four sides are each measured outwards from the centre: right, bottom, left, top.
    let (lowest, highest) =
        (Floats::<S>::splat(simd, f32::MIN), Floats::<S>::splat(simd, f32::MAX));
    let (mut least_w, mut most_w) = (highest, lowest);
    for w in w {
        (least_w, most_w) = (least_w.min(w), most_w.max(w));
    }
    let least_w = least_w - error[2];
    let crosses_near = least_w.simd_lt(screen.near);
    let mut may_show = is_tame & !(most_w + error[2]).simd_lt(screen.near);
    // A box that crosses the near plane is tested against the sides before the perspective division.
    if (crosses_near & may_show).any_true() {
        let mut least_beyond = [highest; 4];
        for corner in 0..8 {
            let outwards = outwards::<S>(x[corner], y[corner]);
            least_beyond =
                four!(side => least_beyond[side].min(outwards[side] - w[corner] * half[side]));
        }
        let [right, bottom, left, top] = four!(side => least_beyond[side].simd_gt(slack[side % 2]));
        may_show &= !(right | bottom | left | top);
    }

    let nearest = Floats::<S>::splat(simd, 1.0 + ROUNDING) / least_w.max(screen.near);
    let mut sides = [lowest; 4];
    for corner in 0..8 {
        let (reciprocal, is_behind) = (w[corner].recip(), w[corner].simd_lt(screen.near));
        let outwards = outwards::<S>(x[corner] * reciprocal, y[corner] * reciprocal);
        sides = four!(side => sides[side].max(is_behind.select(lowest, outwards[side])));
    }
    if (crosses_near & may_show).any_true() {
        // A bound from the corners in front holds for the box if those behind are on its inner side too.
        let bounds = four!(side => sides[side].max(-half[side]).min(half[side]));
        let mut is_passed = [Mask::<S>::splat(simd, false); 4];
        for corner in 0..8 {
            let (outwards, w) = (outwards::<S>(x[corner], y[corner]), w[corner]);
            is_passed = four!(side => is_passed[side] | (w.simd_lt(screen.near) & outwards[side].simd_gt(w * bounds[side])));
        }
        sides = four!(side => {
            let bound = is_passed[side].select(Floats::<S>::splat(simd, half[side]), bounds[side]);
            crosses_near.select(bound, sides[side])
        });
    }
    let sides =
        four!(side => is_tame.select(sides[side] + (slack[side % 2] * nearest + 2.0), highest));
    let widest = sides[0].max(sides[1]).max(sides[2].max(sides[3]));

    let [right, bottom, left, top] = four!(side => {
        let units: Ints<S> = sides[side].max(-GUARD_BAND).min(GUARD_BAND).to_int();
        let (centre, size) = (screen.centre[side % 2], screen.size[side % 2]);
        let (offset, limit) = if side < 2 { (centre, size - 1) } else { (-centre, 0) };
        ((units + offset) >> screen.pitch_bits).min(limit)
    });
    let has_samples = ((right + left) | (bottom + top)).simd_ge(0);
    let mut in_view = may_show & has_samples & nearest.simd_ge(screen.far_depth);
    if !is_tame.all_true() {
        let mut is_finite = !is_tame;
        for value in matrix.as_flattened() {
            is_finite &= value.is_finite();
        }
        in_view |= is_finite;
    }
    Footprints {
        in_view: in_view.to_bitmask(),
        corners: [-left | -top << 16, right | bottom << 16],
        nearest: is_tame.select(nearest, Floats::<S>::splat(simd, f32::INFINITY)),
        needs_clip: (crosses_near | widest.simd_gt(SAFE_BAND)).to_bitmask(),
    }
}

#[inline(always)]
fn outwards<S: Simd>(x: Floats<S>, y: Floats<S>) -> [Floats<S>; 4] {
    [x, y, -x, -y]
}
