//! Proves that every pixel of a quad has one mipmap level, which spares finding each pixel's own.
//! It holds for over nine quads in ten of large polygons.
//!
//! The shader's step in texels, along either axis of the screen, is `|N| / S^2`. `S` is the sum of the corners'
//! weights, and `N` has a sum of the weights for each of u and v, with factors that are together at most
//! `steepest`. Both are linear on the screen, so their values at a quad's centre bound them over the quad.
//! The shader raises a negative weight to zero. If that adds `E` to `S`, it moves `N` by at most `E * steepest`.

use fearless_simd::prelude::*;

use super::points::Cells;
use super::quads::QUAD_SIDE;
use super::sampler::{Level, nearest_level};
use super::surface::Table;
use crate::scene::texture::PyramidShape;
use crate::simd::lanes::{Floats, Mask, three, two};
use crate::tile::TILE_SIZE;

/// Relative to the size of the terms of the weights, rounding moves `S` and `N / steepest` by under 16 units
/// of 2^-24 in the shader, and by under 16 here. This is twice their sum.
const ROUNDING: f32 = 1.0 / (1 << 18) as f32;
/// Covers the dozen roundings, of 2^-24 each, in squaring and dividing.
const MARGIN: f32 = 1e-4;
/// From a quad's centre to those of its outer pixels.
const REACH: f32 = (QUAD_SIDE - 1) as f32 / 2.0;

/// `a * x + b * y + c`, as `[a, b, c]`.
type Line = [f32; 3];

/// For one surface. A slack is how far a value can be, within a quad, from that at its centre.
pub struct LevelProof {
    weights: [Line; 3],
    weight_slacks: [f32; 3],
    sum_slack: f32,
    /// By the axis of the step, then u and v.
    numerators: [[Line; 2]; 2],
    numerator_slack: f32,
    steepest: f32,
}

impl LevelProof {
    /// For quads that lie among these cells.
    #[inline(never)]
    pub fn new(table: &Table, surface: usize, cells: &Cells) -> Self {
        let weights = three!(corner => three!(term => table.weights[corner][term][surface]));
        let extent = two!(axis => cells.first[axis].abs() + TILE_SIZE[axis] as f32);
        let [a, b, c] = three!(term => weights.iter().map(|line| line[term].abs()).sum::<f32>());
        let rounding = (a * extent[0] + b * extent[1] + c) * ROUNDING;
        let spread = |[a, b, _]: Line| (a.abs() + b.abs()) * REACH;
        let sum = three!(term => weights[0][term] + weights[1][term] + weights[2][term]);

        let mut steepness = [0.0; 2];
        let numerators = two!(axis => two!(coordinate => {
            let [a, b] = two!(term => table.steps[axis][coordinate][term][surface]);
            let [second, third] = two!(corner => table.uv[coordinate][corner + 1][surface]);
            steepness[axis] += (second.abs() + third.abs()) * a.abs() + b.abs();
            three!(term => (weights[1][term] * second + weights[2][term] * third) * a - sum[term] * b)
        }));
        let [across, down] =
            two!(axis => spread(numerators[axis][0]) + spread(numerators[axis][1]));
        let steepest = steepness[0].max(steepness[1]);
        Self {
            weights,
            weight_slacks: three!(corner => spread(weights[corner])),
            sum_slack: spread(sum) + rounding,
            numerators,
            numerator_slack: across.max(down) + rounding * steepest,
            steepest,
        }
    }

    /// A level for the quad whose first pixel has its centre at each `corner`, and whether it is that of all of its pixels.
    #[inline(always)]
    pub fn level<S: Simd>(
        &self,
        pyramid: &PyramidShape,
        corner: [Floats<S>; 2],
    ) -> (Level<S>, Mask<S>) {
        let centre = two!(axis => corner[axis] + REACH);
        let weights = three!(corner => value_at::<S>(self.weights[corner], centre));
        let [a, b, c] = three!(corner => (weights[corner] - self.weight_slacks[corner]).min(0.0));
        let (sum, raised) = (weights[0] + weights[1] + weights[2], -(a + b + c));
        let [least_sum, most_sum] = [sum - self.sum_slack, sum + raised + self.sum_slack];

        let [across, down] = two!(axis => {
            let [u, v] = two!(coordinate => value_at::<S>(self.numerators[axis][coordinate], centre));
            u * u + v * v
        });
        let (length, slack) =
            (across.max(down).sqrt(), raised * self.steepest + self.numerator_slack);
        let shortest = (length - slack).max(0.0) * (1.0 - MARGIN) / (most_sum * most_sum);
        let longest = (length + slack) * (1.0 + MARGIN) / (least_sum * least_sum);
        let [low, high] = two!(end => {
            let step = [shortest, longest][end];
            nearest_level::<S>(pyramid, step * step)
        });
        (Level::new(pyramid, low), low.simd_eq(high) & least_sum.simd_gt(ROUNDING))
    }
}

#[inline(always)]
fn value_at<S: Simd>([a, b, c]: Line, [x, y]: [Floats<S>; 2]) -> Floats<S> {
    x * a + y * b + c
}
