//! The colour of a triangle at 16 points: texel x tint, then fog.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use fearless_simd_macros::simd;

use super::lanes::three;
use super::screen::{Screen, UNITS_PER_PIXEL};
use super::surface::{Ramp, Surface, Surfaces};
use super::texture::Pyramid;

/// The centres of 16 cells, `across` to a row, in pixels from the viewport's centre.
/// A cell is `size` pixels wide, and `first` counts cells.
#[inline(always)]
pub fn grid<S: Simd>(
    simd: S,
    screen: &Screen,
    first: [i32; 2],
    across: i32,
    size: f32,
) -> [f32x16<S>; 2] {
    let lanes = i32x16::simd_from(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
    let (x, y) = ((lanes & (across - 1)) + first[0], (lanes >> across.ilog2()) + first[1]);
    [
        x.to_float::<f32x16<S>>() * size + (size / 2.0 - screen.half_size[0] / UNITS_PER_PIXEL),
        y.to_float::<f32x16<S>>() * size + (size / 2.0 - screen.half_size[1] / UNITS_PER_PIXEL),
    ]
}

/// Linear colours, with red in the low byte.
#[inline(always)]
pub fn colours<S: Simd>(
    simd: S,
    surface: &Surface<'_>,
    fog_colour: Option<[f32; 3]>,
    points: [f32x16<S>; 2],
) -> i32x16<S> {
    let weights = Weights::at(surface, points);
    let texel: [f32x16<S>; 3] = match surface.texture {
        Some(texture) => {
            let [red_blue, green_alpha] = sample(simd, surface, texture, &weights);
            [
                (red_blue & 255).to_float(),
                (green_alpha & 255).to_float(),
                (red_blue >> 16).to_float(),
            ]
        }
        None => [f32x16::splat(simd, 255.0); 3],
    };
    let mut colour = three!(channel => (texel[channel] * weights.blend(&surface.tint[channel])).max(0.0).min(255.0));
    if let Some(fog) = fog_colour {
        let share = weights.blend(&surface.fog).max(0.0).min(1.0);
        colour = three!(channel => colour[channel] - (colour[channel] - fog[channel].clamp(0.0, 255.0)) * share);
    }
    let [red, green, blue] = three!(channel => (colour[channel] + 0.5).to_int::<i32x16<S>>());
    red | green << 8 | blue << 16
}

/// A bit for each of two rows of 8 samples at which a cut-out triangle has at least half alpha.
#[simd]
#[inline(never)]
pub fn opaque_samples<S: Simd>(
    simd: S,
    surfaces: &mut Surfaces<'_>,
    id: i32,
    first: [i32; 2],
) -> u64 {
    let points = grid(simd, surfaces.screen, first, 8, 1.0 / surfaces.screen.samples as i32 as f32);
    let surface = surfaces.get(id);
    let Some(texture) = surface.texture else { return u64::MAX };
    let [_, green_alpha] = sample(simd, surface, texture, &Weights::at(surface, points));
    (green_alpha >> 16).simd_ge(128).to_bitmask()
}

/// The perspective-correct weights of corners 1 and 2.
struct Weights<S: Simd> {
    second: f32x16<S>,
    third: f32x16<S>,
    /// What the planes' values were multiplied by to sum to one.
    scale: f32x16<S>,
}

impl<S: Simd> Weights<S> {
    /// With supersampling a pixel's centre may lie outside the triangle. It then gets a point on the edge.
    #[inline(always)]
    fn at(surface: &Surface<'_>, [x, y]: [f32x16<S>; 2]) -> Self {
        let [first, second, third] = three!(corner => {
            let [a, b, c] = surface.weights[corner];
            (x * a + y * b + c).max(0.0)
        });
        let scale = (first + second + third).max(1e-30).recip();
        Self { second: second * scale, third: third * scale, scale }
    }

    #[inline(always)]
    fn change(&self, ramp: &Ramp) -> f32x16<S> {
        self.second * ramp[1] + self.third * ramp[2]
    }

    #[inline(always)]
    fn blend(&self, ramp: &Ramp) -> f32x16<S> {
        self.change(ramp) + ramp[0]
    }
}

#[inline(always)]
fn sample<S: Simd>(
    simd: S,
    surface: &Surface<'_>,
    texture: &Pyramid,
    weights: &Weights<S>,
) -> [i32x16<S>; 2] {
    let [u, v] = &surface.uv;
    let (change_u, change_v) = (weights.change(u), weights.change(v));
    let (width, height) = (texture.size[0] as f32, texture.size[1] as f32);
    let mut longest = f32x16::splat(simd, 0.0);
    for axis in 0..2 {
        // The quotient rule, for a step of one pixel along this axis.
        let [first, second, third] = three!(corner => surface.weights[corner][axis]);
        let sum = first + second + third;
        let step_u =
            (change_u * (sum * width) - (second * u[1] + third * u[2]) * width) * weights.scale;
        let step_v =
            (change_v * (sum * height) - (second * v[1] + third * v[2]) * height) * weights.scale;
        longest = longest.max(step_u * step_u + step_v * step_v);
    }
    texture.sample(simd, [change_u + u[0], change_v + v[0]], longest)
}
