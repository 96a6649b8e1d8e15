//! A list of points, and the steps that colour them.
//!
//! The steps are separate loops over the list. As one loop their chain of dependent operations would be
//! too long for the CPU to overlap one vector with the next.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use fearless_simd_macros::simd;

use super::corners::MAX_SURFACES;
use super::sampler::{self, LANES, Sampling, Taps, to_float};
use super::surface::{Ramp, Surfaces};
use crate::raster::screen::{Rect, Screen, UNITS_PER_PIXEL};
use crate::raster::simd::lanes::{Floats, lanes, load, store, three, two, vector_starts};
use crate::raster::tile::{BLOCK, TILE_SIZE};

const MAX_POINTS: usize = 528;
/// What may be added between two looks at [`Points::is_full`]: a block, padding and a store's overhang.
const MAX_ADDED: usize = BLOCK * BLOCK + 2 * LANES;
const MAX_VECTORS: usize = MAX_POINTS / LANES;

/// The place of a point that only fills up a vector. It lies outside the tile.
pub const SPARE_PLACE: i32 = place(0, TILE_SIZE[1] as i32);

/// A value for each point.
type Column<T> = [T; MAX_POINTS];

/// A cell of a tile, in 16 bits. The shader ignores the bits above.
#[inline(always)]
pub const fn place(x: i32, y: i32) -> i32 {
    y * TILE_SIZE[0] as i32 + x
}

/// The square cells of a tile, at whose centres the points lie.
#[derive(Clone, Copy)]
pub struct Cells {
    /// The centre of the cell at place 0, in pixels from the viewport's centre.
    first: [f32; 2],
    /// A cell's side, in pixels.
    size: f32,
}

impl Cells {
    /// Cells of `side` samples squared.
    pub fn new(screen: &Screen, tile: Rect, side: usize) -> Self {
        let sample = 1.0 / screen.samples as i32 as f32;
        let size = side as f32 * sample;
        let corner = two!(axis => tile.first[axis] as f32 * sample - screen.half_size[axis] / UNITS_PER_PIXEL);
        Self { first: two!(axis => corner[axis] + size / 2.0), size }
    }
}

#[derive(Zeroable)]
#[repr(C, align(64))]
pub struct Points {
    pub places: Column<i32>,
    /// The results: linear, with red in the low byte.
    pub colours: Column<i32>,
    /// The perspective-correct weights of corners 1 and 2, and what made all three sum to one.
    weights: [Column<f32>; 3],
    /// In turn: the bits of the squared step, u and v; the fields of [`Taps`]; red and blue, and green and alpha.
    taps: [Column<i32>; 3],
    /// The surface of each vector.
    surfaces: [u8; MAX_VECTORS + 8],
    pub len: usize,
}

impl Default for Points {
    fn default() -> Self {
        Self::zeroed()
    }
}

impl Points {
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len > MAX_POINTS - MAX_ADDED
    }

    /// Makes the next points, up to a block of them, those of `surface`. Returns where they go.
    #[inline(always)]
    pub fn begin<S: Simd>(&mut self, simd: S, surface: usize, is_new: bool) -> usize {
        let padded = self.pad(simd);
        let start = std::hint::select_unpredictable(is_new, padded, self.len);
        self.surfaces[(start / LANES).min(MAX_VECTORS)..][..8].fill(surface as u8);
        start
    }

    /// Fills up the last vector, and returns where it ends.
    #[inline(always)]
    pub fn pad<S: Simd>(&mut self, simd: S) -> usize {
        store(i32x16::splat(simd, SPARE_PLACE), &mut self.places, self.len);
        self.len.next_multiple_of(LANES)
    }

    /// Where each vector starts, and its surface.
    #[inline(always)]
    pub fn vectors(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let (count, surfaces) = (self.len.min(MAX_POINTS).div_ceil(LANES), self.surfaces);
        (0..count).map(move |index| (index * LANES, usize::from(surfaces[index]) % MAX_SURFACES))
    }

    /// Fills in the colours. All of the surfaces must have a texture, or none.
    #[inline(always)]
    pub fn shade<S: Simd>(&mut self, simd: S, surfaces: &Surfaces<'_>, cells: Cells) {
        weigh(simd, self, surfaces, cells);
        if surfaces.textures[0].is_some() {
            self.sample::<S, true>(simd, surfaces);
            tint::<S, true>(simd, self, surfaces);
        } else {
            tint::<S, false>(simd, self, surfaces);
        }
    }

    /// Samples the textures for [`Self::is_opaque`] alone. The colours stay as they are.
    #[inline(always)]
    pub fn find_alpha<S: Simd>(&mut self, simd: S, surfaces: &Surfaces<'_>, cells: Cells) {
        weigh(simd, self, surfaces, cells);
        self.sample::<S, false>(simd, surfaces);
    }

    #[inline(always)]
    fn sample<S: Simd, const IN_COLOUR: bool>(&mut self, simd: S, surfaces: &Surfaces<'_>) {
        if surfaces.sampling.is_none() {
            find_taps::<S, true>(simd, self, surfaces);
            filter::<S, true, IN_COLOUR>(simd, self, surfaces);
        } else {
            find_taps::<S, false>(simd, self, surfaces);
            filter::<S, false, IN_COLOUR>(simd, self, surfaces);
        }
    }

    /// The points from `at` on that have at least half alpha.
    #[inline(always)]
    pub fn is_opaque<S: Simd>(&self, simd: S, at: usize) -> S::mask32s {
        load::<S, S::i32s, _>(simd, &self.taps[1], at).simd_ge(128 << 16)
    }

    #[inline(always)]
    fn weights<S: Simd>(&self, simd: S, at: usize) -> [f32x16<S>; 3] {
        three!(column => load(simd, &self.weights[column], at))
    }
}

#[simd]
#[inline(never)]
fn weigh<S: Simd>(simd: S, points: &mut Points, surfaces: &Surfaces<'_>, cells: Cells) {
    let row = place(0, 1);
    for (at, surface) in points.vectors() {
        let places: i32x16<S> = load(simd, &points.places, at);
        let x = to_float(places & (row - 1)) * cells.size + cells.first[0];
        let y = to_float(places & (SPARE_PLACE - row)) * (cells.size / row as f32) + cells.first[1];
        // With supersampling a pixel's centre may lie outside the triangle. It then gets a point on the edge.
        let [first, second, third] = three!(corner => {
            let [a, b, c] = &surfaces.table.weights[corner];
            within(x * a[surface] + y * b[surface] + c[surface], f32::INFINITY)
        });
        three!(column => store([second, third, first + second + third][column], &mut points.weights[column], at));
    }
    for at in vector_starts::<S>(points.len.min(MAX_POINTS)) {
        let [second, third, sum]: [Floats<S>; 3] =
            three!(column => load(simd, &points.weights[column], at));
        let scale = sum.max(1e-30).recip();
        three!(column => store([second * scale, third * scale, scale][column], &mut points.weights[column], at));
    }
}

#[simd]
#[inline(never)]
fn find_taps<S: Simd, const PLAIN: bool>(simd: S, points: &mut Points, surfaces: &Surfaces<'_>) {
    let table = surfaces.table;
    for (at, surface) in points.vectors() {
        let (weights, sampling) = (points.weights(simd, at), sampling::<PLAIN>(surfaces, surface));
        let changes = two!(coordinate => change::<S>(&weights, &table.uv[coordinate], surface));
        for (coordinate, change) in changes.into_iter().enumerate() {
            let value = change + table.uv[coordinate][0][surface];
            let value =
                if sampling.clamp[coordinate] { within(value, 1.0) } else { value - value.floor() };
            store(value.bitcast::<i32x16<S>>(), &mut points.taps[1 + coordinate], at);
        }
        if sampling.is_point {
            continue;
        }
        // In texels, for a step of one pixel.
        let [across, down] = two!(axis => {
            let [u, v] = two!(coordinate => {
                let [a, b] = &table.steps[axis][coordinate];
                (changes[coordinate] * a[surface] - b[surface]) * weights[2]
            });
            u * u + v * v
        });
        store(across.max(down).bitcast::<i32x16<S>>(), &mut points.taps[0], at);
    }
    for (at, surface) in points.vectors() {
        let Some(texture) = surfaces.textures[surface] else { continue };
        let [squared_step, u, v] =
            three!(column => load::<S, i32x16<S>, _>(simd, &points.taps[column], at).bitcast());
        let Sampling { is_point, clamp } = sampling::<PLAIN>(surfaces, surface);
        if is_point {
            store(sampler::nearest(texture, [u, v]), &mut points.taps[0], at);
            continue;
        }
        let Taps { addresses, fractions: [across, down] } =
            sampler::taps(simd, texture, [u, v], squared_step, clamp);
        three!(column => store([addresses, across, down][column], &mut points.taps[column], at));
        sampler::prefetch(texture, addresses);
    }
}

#[simd]
#[inline(never)]
fn filter<S: Simd, const PLAIN: bool, const IN_COLOUR: bool>(
    simd: S,
    points: &mut Points,
    surfaces: &Surfaces<'_>,
) {
    for (at, surface) in points.vectors() {
        let Some(texture) = surfaces.textures[surface] else { continue };
        let is_point = sampling::<PLAIN>(surfaces, surface).is_point;
        for at in vector_starts::<S>(LANES).map(|start| at + start) {
            let addresses = &points.taps[0][at..][..lanes::<S>()];
            let [red_blue, green_alpha] = if is_point {
                sampler::fetch_one(simd, texture, addresses)
            } else {
                let texels = sampler::fetch(simd, texture, addresses);
                sampler::blend::<S>(texels, two!(axis => load(simd, &points.taps[1 + axis], at)))
            };
            if IN_COLOUR {
                store(red_blue, &mut points.taps[0], at);
            }
            store(green_alpha, &mut points.taps[1], at);
        }
    }
}

/// `PLAIN` tells the compiler that every surface is filtered and wrapped.
#[inline(always)]
fn sampling<const PLAIN: bool>(surfaces: &Surfaces<'_>, surface: usize) -> Sampling {
    surfaces.sampling.filter(|_| !PLAIN).map_or(Sampling::default(), |column| column[surface])
}

#[simd]
#[inline(never)]
fn tint<S: Simd, const TEXTURED: bool>(simd: S, points: &mut Points, surfaces: &Surfaces<'_>) {
    let (table, fog) = (surfaces.table, surfaces.fog_colour);
    for (at, surface) in points.vectors() {
        let [red_blue, green_alpha]: [i32x16<S>; 2] = two!(column => match TEXTURED {
            true => load(simd, &points.taps[column], at),
            false => i32x16::splat(simd, 0xff_00ff),
        });
        let (texel, weights) =
            ([red_blue & 255, green_alpha & 255, red_blue >> 16], points.weights(simd, at));
        let mut tint = three!(channel => f32x16::splat(simd, table.tint[channel][0][surface]));
        if table.is_graded[surface] != 0 {
            tint = three!(channel => change::<S>(&weights, &table.tint[channel], surface) + tint[channel]);
        }
        let mut colour = three!(channel => within(to_float(texel[channel]) * tint[channel], 255.0));
        if table.is_foggy[surface] != 0 {
            let share = change::<S>(&weights, &table.fog, surface) + table.fog[0][surface];
            let share = within(share, 1.0);
            colour = three!(channel => colour[channel] - (colour[channel] - fog[channel]) * share);
        }
        let [red, green, blue] = three!(channel => (colour[channel] + 0.5).to_int::<i32x16<S>>());
        store(red | green << 8 | blue << 16, &mut points.colours, at);
    }
}

/// From corner 0.
#[inline(always)]
fn change<S: Simd>(weights: &[f32x16<S>; 3], ramp: &Ramp, surface: usize) -> f32x16<S> {
    weights[0] * ramp[1][surface] + weights[1] * ramp[2][surface]
}

/// From zero to `most`. Bits order as positive floats do, and a CPU has more units that compare integers.
#[inline(always)]
fn within<S: Simd>(value: f32x16<S>, most: f32) -> f32x16<S> {
    let positive = value.bitcast::<i32x16<S>>().max(0);
    if most.is_finite() { positive.min(most.to_bits() as i32) } else { positive }.bitcast()
}
