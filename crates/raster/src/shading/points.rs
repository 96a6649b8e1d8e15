//! A list of points, and the steps that colour them.
//!
//! The steps are separate loops over the list. As one loop their chain of dependent operations would be
//! too long for the CPU to overlap one vector with the next.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::corners::MAX_SURFACES;
use super::sampler::{self, Taps};
use super::surface::{Ramp, Surfaces, Table};
use crate::scene::texture::TexelPair;
use crate::scene::{Filter, Mapping};
use crate::screen::{Rect, Screen, UNITS_PER_PIXEL};
use crate::simd::lanes::{
    Floats, Ints, MAX_LANES, lane_numbers, lanes, load, store, three, to_float, two, vector_starts,
};
use crate::tile::{BLOCK, TILE_SIZE, place};

pub const MAX_POINTS: usize = 400;
/// Up to this many points, there is room for a block's more, padding and a store's overhang.
pub const FULL: usize = MAX_POINTS - BLOCK * BLOCK - 2 * MAX_LANES;
const MIN_LANES: usize = 4;

/// A value for each point.
type Column<T> = [T; MAX_POINTS];

/// The [`place`] of the points that only fill up a vector. It lies below the tile.
pub const SPARE_PLACE: i32 = place(0, TILE_SIZE[1] as i32);

/// A tile as a grid of square cells, at whose centres the points lie.
#[derive(Clone, Copy)]
pub struct Cells {
    /// The centre of the first cell, in pixels from the viewport's centre.
    pub first: [f32; 2],
    /// A cell's side, in pixels.
    size: f32,
}

impl Cells {
    /// Cells of `side` samples squared.
    #[inline(always)]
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
    /// In the low 16 bits. The caller may use the rest.
    pub places: Column<i32>,
    /// The input: x and y, in pixels from the viewport's centre.
    pub positions: [Column<f32>; 2],
    /// The output: linear colours with red in the low byte, or alphas.
    pub results: Column<i32>,
    /// The perspective-correct weights of corners 1 and 2.
    weights: [Column<f32>; 2],
    /// The factor that made all three weights sum to one.
    scales: Column<f32>,
    /// First the squared step, u and v. Then the fields of [`Taps`]. Then the texel's red, green and blue.
    taps: [Column<i32>; 3],
    /// The surface of each vector.
    surfaces: [u8; MAX_POINTS / MIN_LANES + 32],
    pub len: usize,
}

/// Says which surface each vector of a list belongs to.
pub trait Owner: Copy {
    /// For the vector that starts at this point.
    fn surface<S: Simd>(self, points: &Points, at: usize) -> usize;
}

/// As given to [`Points::assign`].
#[derive(Clone, Copy)]
pub struct Assigned;

/// One surface has all of the points, so its values can stay in registers.
#[derive(Clone, Copy)]
pub struct Only(pub usize);

impl Owner for Assigned {
    #[inline(always)]
    fn surface<S: Simd>(self, points: &Points, at: usize) -> usize {
        usize::from(points.surfaces[at / lanes::<S>()]) % MAX_SURFACES
    }
}

impl Owner for Only {
    #[inline(always)]
    fn surface<S: Simd>(self, _: &Points, _: usize) -> usize {
        self.0 % MAX_SURFACES
    }
}

impl Points {
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len > FULL
    }

    /// Gives the points from `start` on to `surface`. `count` is the most that there may be, up to a block's.
    #[inline(always)]
    pub fn assign<S: Simd>(&mut self, start: usize, count: usize, surface: usize) {
        let vectors = (count.div_ceil(lanes::<S>()) + 1).next_power_of_two();
        self.surfaces[start / lanes::<S>()..][..vectors].fill(surface as u8);
    }

    /// Fills up the last vector with spare points.
    #[inline(always)]
    pub fn pad<S: Simd>(&mut self, simd: S) {
        self.len = self.pad_from(simd, self.len);
    }

    /// Writes spare points from `start` on, and returns where the vector ends.
    #[inline(always)]
    pub fn pad_from<S: Simd>(&mut self, simd: S, start: usize) -> usize {
        store(lane_numbers(simd) + SPARE_PLACE, &mut self.places, start);
        (start + lanes::<S>() - 1) & !(lanes::<S>() - 1)
    }

    /// Sets the positions from the places.
    #[inline(always)]
    pub fn locate<S: Simd>(&mut self, simd: S, cells: &Cells) {
        let fields = [place(255, 0), place(0, TILE_SIZE[1] as i32 - 1)];
        let sizes = [cells.size, cells.size / place(0, 1) as f32];
        for at in vector_starts::<S>(self.len.min(MAX_POINTS)) {
            let places: Ints<S> = load(simd, &self.places, at);
            two!(axis => {
                let position = to_float::<S>(places & fields[axis]) * sizes[axis] + cells.first[axis];
                store(position, &mut self.positions[axis], at)
            });
        }
    }

    /// Sets each result to the point's colour.
    #[inline(always)]
    pub fn shade<S: Simd>(&mut self, simd: S, surfaces: &Surfaces<'_>, owner: impl Owner) {
        match surfaces.mapping {
            Some(mapping) => {
                self.sample::<S, true>(simd, surfaces.table, owner, mapping);
                self.tint::<S, true>(simd, surfaces, owner);
            }
            None => self.tint::<S, false>(simd, surfaces, owner),
        }
    }

    /// Sets each result to the alpha of the point's texel, if there is a texture.
    #[inline(always)]
    pub fn find_alpha<S: Simd>(&mut self, simd: S, surfaces: &Surfaces<'_>) {
        if let Some(mapping) = surfaces.mapping {
            self.sample::<S, false>(simd, surfaces.table, Assigned, mapping);
        }
    }

    #[inline(always)]
    fn vectors<S: Simd>(&self) -> impl Iterator<Item = usize> + use<S> {
        vector_starts::<S>(self.len.min(MAX_POINTS))
    }

    /// Sets the weights.
    #[simd]
    #[inline(never)]
    fn weigh<S: Simd>(&mut self, simd: S, table: &Table, owner: impl Owner) {
        for at in self.vectors::<S>() {
            let [x, y]: [Floats<S>; 2] = two!(axis => load(simd, &self.positions[axis], at));
            let surface = owner.surface::<S>(self, at);
            // With supersampling a pixel's centre may lie outside the triangle. It then gets a point on the edge.
            let [first, second, third] = three!(corner => {
                let [a, b, c] = &table.weights[corner];
                within::<S>(x * a[surface] + y * b[surface] + c[surface], f32::INFINITY)
            });
            let scale = (first + second + third).max(1e-30).recip();
            two!(corner => store([second, third][corner] * scale, &mut self.weights[corner], at));
            store(scale, &mut self.scales, at);
        }
    }

    /// Leaves the texels' colours in the taps or, without `IN_COLOUR`, their alphas in the results.
    #[inline(always)]
    fn sample<S: Simd, const IN_COLOUR: bool>(
        &mut self,
        simd: S,
        table: &Table,
        owner: impl Owner,
        mapping: Mapping<'_>,
    ) {
        self.weigh(simd, table, owner);
        if mapping.filter == Filter::Nearest {
            return self.take_nearest::<S, IN_COLOUR>(simd, table, owner, mapping);
        }
        match mapping.clamp {
            [false, false] => self.find_taps::<S, false>(simd, table, owner, mapping),
            _ => self.find_taps::<S, true>(simd, table, owner, mapping),
        }
        self.filter::<S, IN_COLOUR>(simd, &mapping.texture.pyramid().pairs);
    }

    /// u and v, from 0 to 1; and how much they differ from those of corner 0.
    #[inline(always)]
    fn uvs<S: Simd>(
        &self,
        simd: S,
        (table, surface): (&Table, usize),
        clamp: [bool; 2],
        at: usize,
    ) -> [[Floats<S>; 2]; 2] {
        let weights = two!(corner => load(simd, &self.weights[corner], at));
        let changes = two!(axis => change::<S>(weights, &table.uv[axis], surface));
        let uv = two!(axis => {
            let value = changes[axis] + table.uv[axis][0][surface];
            if clamp[axis] { within::<S>(value, 1.0) } else { value - value.floor() }
        });
        [uv, changes]
    }

    #[simd]
    #[inline(never)]
    fn take_nearest<S: Simd, const IN_COLOUR: bool>(
        &mut self,
        simd: S,
        table: &Table,
        owner: impl Owner,
        mapping: Mapping<'_>,
    ) {
        for at in self.vectors::<S>() {
            let [uv, _] = self.uvs(simd, (table, owner.surface::<S>(self, at)), mapping.clamp, at);
            let (colour, alpha) = sampler::nearest::<S>(mapping.texture, uv);
            match IN_COLOUR {
                true => self.store_taps::<S>(colour, at),
                false => store(alpha, &mut self.results, at),
            }
        }
    }

    #[simd]
    #[inline(never)]
    fn find_taps<S: Simd, const MAY_CLAMP: bool>(
        &mut self,
        simd: S,
        table: &Table,
        owner: impl Owner,
        mapping: Mapping<'_>,
    ) {
        let (pyramid, clamp) =
            (mapping.texture.pyramid(), two!(axis => MAY_CLAMP && mapping.clamp[axis]));
        for at in self.vectors::<S>() {
            let surface = owner.surface::<S>(self, at);
            let ([[u, v], changes], scale): (_, Floats<S>) =
                (self.uvs(simd, (table, surface), clamp, at), load(simd, &self.scales, at));
            // In texels, for a step of one pixel.
            let [across, down] = two!(axis => {
                let [u, v] = two!(coordinate => {
                    let [a, b] = &table.steps[axis][coordinate];
                    (changes[coordinate] * a[surface] - b[surface]) * scale
                });
                u * u + v * v
            });
            self.store_taps::<S>([across.max(down).bitcast(), u.bitcast(), v.bitcast()], at);
        }
        for at in self.vectors::<S>() {
            let [step, u, v] = self.load_taps(simd, at);
            let step = step & -i32::from(mapping.filter == Filter::Mipmapped);
            let Taps { addresses, fractions: [across, down] } =
                sampler::taps::<S>(pyramid, [u.bitcast(), v.bitcast()], step.bitcast(), clamp);
            self.store_taps::<S>([addresses, across, down], at);
            // One vector behind, so that the addresses come from memory and not out of a register.
            let earlier = &self.taps[0][at.saturating_sub(lanes::<S>())..][..lanes::<S>()];
            sampler::prefetch_taps(&pyramid.pairs, earlier);
        }
    }

    #[simd]
    #[inline(never)]
    fn filter<S: Simd, const IN_COLOUR: bool>(&mut self, simd: S, pairs: &[TexelPair]) {
        for at in self.vectors::<S>() {
            let [_, across, down] = self.load_taps(simd, at);
            let (addresses, fractions) = (&self.taps[0][at..][..lanes::<S>()], [across, down]);
            match IN_COLOUR {
                true => self.store_taps::<S>(sampler::colour::<S>(pairs, addresses, fractions), at),
                false => {
                    store(sampler::alpha::<S>(pairs, addresses, fractions), &mut self.results, at)
                }
            }
        }
    }

    #[inline(always)]
    fn load_taps<S: Simd>(&self, simd: S, at: usize) -> [Ints<S>; 3] {
        three!(column => load(simd, &self.taps[column], at))
    }

    #[inline(always)]
    fn store_taps<S: Simd>(&mut self, values: [Ints<S>; 3], at: usize) {
        three!(column => store(values[column], &mut self.taps[column], at));
    }

    #[simd]
    #[inline(never)]
    fn tint<S: Simd, const TEXTURED: bool>(
        &mut self,
        simd: S,
        surfaces: &Surfaces<'_>,
        owner: impl Owner,
    ) {
        let &Surfaces { table, is_graded, may_saturate, fog_colour, .. } = surfaces;
        if !TEXTURED && (is_graded || fog_colour.is_some()) {
            self.weigh(simd, table, owner);
        }
        for at in self.vectors::<S>() {
            let surface = owner.surface::<S>(self, at);
            let weights = two!(corner => load(simd, &self.weights[corner], at));
            let mut tint =
                three!(channel => Floats::<S>::splat(simd, table.tint[channel][0][surface]));
            if is_graded {
                tint = three!(channel => change::<S>(weights, &table.tint[channel], surface) + tint[channel]);
            }
            let mut colour = three!(channel => match TEXTURED {
                true => tint[channel] * to_float::<S>(load(simd, &self.taps[channel], at)),
                false => tint[channel] * 255.0,
            });
            if may_saturate {
                colour = three!(channel => within::<S>(colour[channel], 255.0));
            }
            if let Some(fog) = fog_colour {
                let share = change::<S>(weights, &table.fog, surface) + table.fog[0][surface];
                let share = within::<S>(share, 1.0);
                colour =
                    three!(channel => colour[channel] - (colour[channel] - fog[channel]) * share);
            }
            let [red, green, blue] = three!(channel => (colour[channel] + 0.5).to_int::<Ints<S>>());
            store(red | green << 8 | blue << 16, &mut self.results, at);
        }
    }
}

/// How much a ramp differs from its value at corner 0.
#[inline(always)]
fn change<S: Simd>(weights: [Floats<S>; 2], ramp: &Ramp, surface: usize) -> Floats<S> {
    weights[0] * ramp[1][surface] + weights[1] * ramp[2][surface]
}

/// Clamps from zero to `max`. Bits order as positive floats do, and a CPU has more units that compare integers.
#[inline(always)]
fn within<S: Simd>(value: Floats<S>, max: f32) -> Floats<S> {
    let positive = value.bitcast::<Ints<S>>().max(0);
    if max.is_finite() { positive.min(max.to_bits() as i32) } else { positive }.bitcast()
}
