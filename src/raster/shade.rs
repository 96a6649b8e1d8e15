//! The colour of a triangle at 16 points: texel x tint, then fog.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use fearless_simd_macros::simd;

use super::lanes::{LANE_NUMBERS, three};
use super::screen::{Screen, UNITS_PER_PIXEL};
use super::surface::{Ramp, Surface, Surfaces};
use super::texture::Pyramid;

/// Sixteen square cells of the screen, in rows.
#[derive(Clone, Copy)]
pub struct Grid {
    /// Counted in cells.
    pub first: [i32; 2],
    /// A power of two.
    pub across: i32,
    /// A cell's side, in pixels.
    pub size: f32,
}

impl Grid {
    /// In pixels from the viewport's centre.
    #[inline(always)]
    fn centres<S: Simd>(self, simd: S, screen: &Screen) -> [f32x16<S>; 2] {
        let lanes = i32x16::simd_from(simd, LANE_NUMBERS);
        let (x, y) = (
            (lanes & (self.across - 1)) + self.first[0],
            (lanes >> self.across.trailing_zeros()) + self.first[1],
        );
        [
            x.to_float::<f32x16<S>>() * self.size
                + (self.size / 2.0 - screen.half_size[0] / UNITS_PER_PIXEL),
            y.to_float::<f32x16<S>>() * self.size
                + (self.size / 2.0 - screen.half_size[1] / UNITS_PER_PIXEL),
        ]
    }
}

/// Linear colours at the cells' centres, with red in the low byte and the texel's alpha in the high one.
#[simd]
#[inline(never)]
pub fn colours<S: Simd>(simd: S, surfaces: &mut Surfaces<'_>, id: i32, grid: Grid) -> i32x16<S> {
    let (points, fog_colour) = (grid.centres(simd, surfaces.screen), surfaces.fog_colour);
    let surface = surfaces.get(id);
    let weights = Weights::at(surface, points);
    let [red_blue, green_alpha] = match surface.texture {
        Some(texture) => sample(simd, surface, texture, &weights),
        None => [i32x16::splat(simd, 0xff_00ff); 2],
    };
    let texel: [f32x16<S>; 3] =
        [(red_blue & 255).to_float(), (green_alpha & 255).to_float(), (red_blue >> 16).to_float()];
    let mut colour = three!(channel => (texel[channel] * weights.blend(&surface.tint[channel])).max(0.0).min(255.0));
    if let Some(fog) = fog_colour {
        let share = weights.blend(&surface.fog).max(0.0).min(1.0);
        colour = three!(channel => colour[channel] - (colour[channel] - fog[channel]) * share);
    }
    let [red, green, blue] = three!(channel => (colour[channel] + 0.5).to_int::<i32x16<S>>());
    red | green << 8 | blue << 16 | (green_alpha >> 16) << 24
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
