//! The colour of a triangle at a list of points: texel x tint, then fog.
//!
//! The steps are separate loops over the list. As one loop their chain of dependent operations would be
//! too long for the CPU to overlap one vector with the next.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::lanes::three;
use super::screen::UNITS_PER_PIXEL;
use super::surface::{Ramp, Surface, Surfaces};
use super::texture::Taps;
use super::tile::TILE_SIZE;

pub const MOST_POINTS: usize = 256;
/// A value for each point.
pub type Column<T> = [T; MOST_POINTS];

/// Square cells of the screen, at whose centres the points lie.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The cell at place 0, counted from the screen's corner.
    pub first: [i32; 2],
    /// A cell's side, in pixels.
    pub size: f32,
}

/// A cell of a tile, in 15 bits. The shader ignores the bits above.
#[inline(always)]
pub const fn place(x: i32, y: i32) -> i32 {
    y * TILE_SIZE[0] as i32 + x
}

/// The x and y of a place.
#[inline(always)]
pub fn cell(place: i32) -> [usize; 2] {
    [place as usize % TILE_SIZE[0], place as usize / TILE_SIZE[0] % TILE_SIZE[1]]
}

#[repr(C, align(64))]
pub struct Points {
    pub places: Column<i32>,
    /// The results: linear, with red in the low byte and the texel's alpha in the high one.
    pub colours: Column<i32>,
    /// The perspective-correct weights of corners 1 and 2, and what made all three sum to one.
    weights: [Column<f32>; 3],
    taps: Taps,
    pub len: usize,
}

impl Default for Points {
    fn default() -> Self {
        Self {
            places: [0; _],
            colours: [0; _],
            weights: [[0.0; _]; _],
            taps: Taps::default(),
            len: 0,
        }
    }
}

impl Points {
    #[inline(always)]
    pub fn has_room(&self, count: usize) -> bool {
        self.len + count <= MOST_POINTS
    }
}

/// The vectors that hold `count` points. The last may run over into stale ones, which are as harmless as any.
#[inline(always)]
pub fn vectors<S: Simd>(count: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..count.min(MOST_POINTS).div_ceil(S::f32s::LEN))
        .map(|index| index * S::f32s::LEN..(index + 1) * S::f32s::LEN)
}

/// Fills in the colours of the points.
#[simd]
#[inline(never)]
pub fn colours<S: Simd>(
    simd: S,
    surface: &Surface<'_>,
    surfaces: &Surfaces<'_>,
    grid: Grid,
    points: &mut Points,
) {
    let vectors = vectors::<S>(points.len);
    let [half_x, half_y] = surfaces.screen.half_size;
    let centre =
        [grid.size / 2.0 - half_x / UNITS_PER_PIXEL, grid.size / 2.0 - half_y / UNITS_PER_PIXEL];
    for at in vectors.clone() {
        let places = S::i32s::from_slice(simd, &points.places[at.clone()]);
        let x = ((places & (TILE_SIZE[0] as i32 - 1)) + grid.first[0]).to_float::<S::f32s>()
            * grid.size
            + centre[0];
        let y = ((places >> TILE_SIZE[0].ilog2() & (TILE_SIZE[1] as i32 - 1)) + grid.first[1])
            .to_float::<S::f32s>()
            * grid.size
            + centre[1];
        // With supersampling a pixel's centre may lie outside the triangle. It then gets a point on the edge.
        let [first, second, third] = three!(corner => {
            let [a, b, c] = surface.weights[corner];
            (x * a + y * b + c).max(0.0)
        });
        let scale = (first + second + third).max(1e-30).recip();
        for (column, value) in points.weights.iter_mut().zip([second * scale, third * scale, scale])
        {
            value.store_slice(&mut column[at.clone()]);
        }
    }

    if let Some(texture) = surface.texture {
        let ([u, v], [width, height]) =
            (surface.uv, [texture.size[0] as f32, texture.size[1] as f32]);
        // For the quotient rule: a step of one pixel changes the weights' sum, and those times u and v, by this.
        let mut steps = [[0.0; 4]; 2];
        for (axis, steps) in steps.iter_mut().enumerate() {
            let [first, second, third] = three!(corner => surface.weights[corner][axis]);
            let sum = first + second + third;
            *steps = [
                sum * width,
                (second * u[1] + third * u[2]) * width,
                sum * height,
                (second * v[1] + third * v[2]) * height,
            ];
        }
        for at in vectors.clone() {
            let weights =
                three!(column => S::f32s::from_slice(simd, &points.weights[column][at.clone()]));
            let (change_u, change_v) = (change::<S>(&weights, &u), change::<S>(&weights, &v));
            let [across, down] = [
                squared_step::<S>(change_u, change_v, weights[2], steps[0]),
                squared_step::<S>(change_u, change_v, weights[2], steps[1]),
            ];
            points.taps.set::<S>([change_u + u[0], change_v + v[0]], across.max(down), at);
        }
        texture.sample(simd, &mut points.taps, points.len);
    }

    for at in vectors {
        let [red_blue, green_alpha] = match surface.texture {
            Some(_) => points.taps.get(simd, at.clone()),
            None => [S::i32s::splat(simd, 0xff_00ff); 2],
        };
        let weights =
            three!(column => S::f32s::from_slice(simd, &points.weights[column][at.clone()]));
        let texel: [S::f32s; 3] = [
            (red_blue & 255).to_float(),
            (green_alpha & 255).to_float(),
            (red_blue >> 16).to_float(),
        ];
        let mut colour = three!(channel => (texel[channel] * blend::<S>(&weights, &surface.tint[channel])).max(0.0).min(255.0));
        if let Some(fog) = surfaces.fog_colour {
            let share = blend::<S>(&weights, &surface.fog).max(0.0).min(1.0);
            colour = three!(channel => colour[channel] - (colour[channel] - fog[channel]) * share);
        }
        let [red, green, blue] = three!(channel => (colour[channel] + 0.5).to_int::<S::i32s>());
        (red | green << 8 | blue << 16 | (green_alpha >> 16) << 24)
            .store_slice(&mut points.colours[at]);
    }
}

/// In texels, for a step of one pixel.
#[inline(always)]
fn squared_step<S: Simd>(
    change_u: S::f32s,
    change_v: S::f32s,
    scale: S::f32s,
    [a, b, c, d]: [f32; 4],
) -> S::f32s {
    let (step_u, step_v) = ((change_u * a - b) * scale, (change_v * c - d) * scale);
    step_u * step_u + step_v * step_v
}

/// From corner 0.
#[inline(always)]
fn change<S: Simd>(weights: &[S::f32s; 3], ramp: &Ramp) -> S::f32s {
    weights[0] * ramp[1] + weights[1] * ramp[2]
}

#[inline(always)]
fn blend<S: Simd>(weights: &[S::f32s; 3], ramp: &Ramp) -> S::f32s {
    change::<S>(weights, ramp) + ramp[0]
}
