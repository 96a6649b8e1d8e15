//! What shading needs to know of each of a list of triangles, worked out in f64.
//!
//! Weights come from the unclipped corners in homogeneous coordinates, so clipping cannot disturb them.
//! Light is computed at the corners and interpolated.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::DAffine3;

use super::context::ShadingContext;
use super::corners::{Column, Corners, MAX_SURFACES};
use super::light;
use super::sampler::Sampling;
use super::triple::{Doubles, Triple};
use crate::raster::scene::texture::Pyramid;
use crate::raster::screen::UNITS_PER_PIXEL;
use crate::raster::simd::lanes::{
    Floats, Ints, MAX_LANES, each, four, load, store, three, two, vector_starts,
};

/// Attributes are clamped to this, so that no later step can meet an infinity.
const LARGEST: f64 = 1e9;

/// A value at corner 0, and how it differs at corners 1 and 2.
pub type Ramp = [Column<f32>; 3];

#[derive(Zeroable)]
#[repr(C, align(64))]
pub struct Table {
    /// For each corner, `a * x + b * y + c` is proportional to its perspective-correct weight,
    /// with x and y in pixels from the viewport's centre.
    pub weights: [[Column<f32>; 3]; 3],
    /// Diffuse times vertex colour times lighting, plus emission.
    pub tint: [Ramp; 3],
    /// From 0 at the fog's start to 1 at its end, unclamped.
    pub fog: Ramp,
    pub uv: [Ramp; 2],
    /// For the quotient rule. By the axis of a step of one pixel, then u and v: how much the step
    /// changes the weights' sum, and the weights times the coordinate, both times the texture's size.
    pub steps: [[[Column<f32>; 2]; 2]; 2],
    /// Not zero if the tint differs between the corners, and if any point may have fog.
    pub is_graded: Column<i32>,
    pub is_foggy: Column<i32>,
}

pub struct Scratch {
    corners: Box<Corners>,
    table: Box<Table>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { corners: bytemuck::zeroed_box(), table: bytemuck::zeroed_box() }
    }
}

pub struct Surfaces<'a> {
    pub(crate) table: &'a Table,
    pub(crate) textures: [Option<&'a Pyramid>; MAX_SURFACES],
    /// `None` if all of them are filtered and wrapped.
    pub(crate) sampling: Option<&'a Column<Sampling>>,
    /// From 0 to 255.
    pub(crate) fog_colour: [f32; 3],
}

impl<'a> Surfaces<'a> {
    /// `ids` are those of at most [`MAX_SURFACES`] triangles.
    #[inline(always)]
    pub fn new<S: Simd>(
        simd: S,
        context: &ShadingContext<'a>,
        ids: &[i32],
        scratch: &'a mut Scratch,
    ) -> Self {
        let textures = scratch.corners.fetch(context, ids);
        fill_table(simd, context, (&scratch.corners, &textures), ids.len(), &mut scratch.table);
        let fog = context.scene.fog.map_or([0.0; 3], |fog| fog.colour);
        let level = |channel: f32| (f64::from(channel.max(0.0)) * 255.0).min(255.0) as f32;
        let sampling = (!scratch.corners.is_plain).then_some(&scratch.corners.sampling);
        Self { table: &scratch.table, textures, sampling, fog_colour: fog.map(level) }
    }
}

#[simd]
#[inline(never)]
fn fill_table<S: Simd>(
    simd: S,
    context: &ShadingContext<'_>,
    (corners, textures): (&Corners, &[Option<&Pyramid>; MAX_SURFACES]),
    count: usize,
    table: &mut Table,
) {
    for at in (0..count).step_by(Doubles::<S>::LEN) {
        let lanes = Lanes { simd, at, count };
        let points = three!(corner => lanes.triple(&corners.positions[corner]));
        let projected = project(&lanes, context, corners, &points);
        let weights = weights(simd, projected);
        three!(corner => three!(term => lanes.store(weights[corner].0[term], &mut table.weights[corner][term])));

        let mut tints = reflected(&lanes, context, corners, &points);
        if !corners.is_plain {
            tints = three!(corner => lanes.triple(&corners.emissive) + tints[corner]);
        }
        three!(channel => lanes.ramp(three!(corner => tints[corner].0[channel]), &mut table.tint[channel]));
        if let Some(fog) = context.scene.fog {
            let (start, end) = (f64::from(fog.start), f64::from(fog.end));
            let mut shares =
                three!(corner => (projected[corner].0[2] - start) * (1.0 / (end - start)));
            if let Some(is_immune) = lanes.option(corners, &corners.is_fog_immune) {
                let before_start = Doubles::<S>::splat(simd, -1.0);
                shares = three!(corner => is_immune.select(before_start, shares[corner]));
            }
            lanes.ramp(shares, &mut table.fog);
        }
        if textures[at..count.min(at + Doubles::<S>::LEN)].iter().any(Option::is_some) {
            for axis in 0..2 {
                let offset = lanes.load(&corners.uv_offset[axis]);
                let uvs = three!(corner => lanes.load(&corners.uvs[corner][axis]) + offset);
                // Whole repeats would only cost precision.
                let mut repeats = within::<S>(uvs[0], i32::MIN.into(), i32::MAX.into()).trunc();
                if let Some(is_clamped) = lanes.option(corners, &corners.is_clamped[axis]) {
                    repeats = is_clamped.select(Doubles::<S>::splat(simd, 0.0), repeats);
                }
                lanes.ramp(three!(corner => uvs[corner] - repeats), &mut table.uv[axis]);
            }
        }
    }
    for at in vector_starts::<S>(count) {
        summarise(simd, table, at, (textures, context.scene.fog.is_some()));
    }
}

/// The surfaces from `at` on, as far as a vector of f64 reaches.
struct Lanes<S> {
    simd: S,
    at: usize,
    count: usize,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn load(&self, column: &Column<f32>) -> Doubles<S> {
        load::<S, Floats<S>, _>(self.simd, column, self.at).widen().0
    }

    #[inline(always)]
    fn triple(&self, columns: &[Column<f32>; 3]) -> Triple<S> {
        Triple(three!(axis => self.load(&columns[axis])))
    }

    /// Each lane's item of a list that goes by placement.
    #[inline(always)]
    fn placed<'a, T>(&self, corners: &Corners, list: &'a [T]) -> [&'a T; MAX_LANES / 2] {
        each!(lane in 0 1 2 3 4 5 6 7 => {
            let surface = (self.at + lane % Doubles::<S>::LEN).min(self.count - 1);
            &list[corners.placements[surface % MAX_SURFACES] as usize]
        })
    }

    /// The lanes whose flag is set.
    #[inline(always)]
    fn flagged(&self, flags: &Column<f32>) -> S::mask64s {
        let lanes = Doubles::<S>::from_fn(self.simd, |lane| lane as f64);
        self.load(flags).simd_ne(0.0) & lanes.simd_lt((self.count - self.at) as i32 as f64)
    }

    /// The lanes whose paint has this option, or `None` if every paint is plain.
    #[inline(always)]
    fn option(&self, corners: &Corners, flags: &Column<f32>) -> Option<S::mask64s> {
        if corners.is_plain { None } else { Some(self.load(flags).simd_ne(0.0)) }
    }

    #[inline(always)]
    fn store(&self, values: Doubles<S>, column: &mut Column<f32>) {
        let narrowed = values.narrow(values);
        column[self.at % MAX_SURFACES..][..Doubles::<S>::LEN]
            .copy_from_slice(&narrowed.as_slice()[..Doubles::<S>::LEN]);
    }

    #[inline(always)]
    fn ramp(&self, [a, b, c]: [Doubles<S>; 3], ramp: &mut Ramp) {
        three!(term => self.store(within::<S>([a, b - a, c - a][term], -LARGEST, LARGEST), &mut ramp[term]));
    }
}

/// NaN becomes the lower bound.
#[inline(always)]
fn within<S: Simd>(value: Doubles<S>, low: f64, high: f64) -> Doubles<S> {
    value.simd_gt(low).select(value, Doubles::<S>::splat(value.token(), low)).min(high)
}

#[inline(always)]
fn project<S: Simd>(
    lanes: &Lanes<S>,
    context: &ShadingContext<'_>,
    corners: &Corners,
    points: &[Triple<S>; 3],
) -> [Triple<S>; 3] {
    let (simd, matrices) = (lanes.simd, lanes.placed(corners, &context.plan.transforms));
    let [x, y, z, offset] = four!(column => {
        Triple(three!(row => Doubles::<S>::from_fn(simd, |lane| matrices[lane][row][column].into())))
    });
    three!(corner => points[corner].through(&[x, y, z]) + offset)
}

#[inline(always)]
fn weights<S: Simd>(simd: S, [a, b, c]: [Triple<S>; 3]) -> [Triple<S>; 3] {
    let units = f64::from(UNITS_PER_PIXEL);
    let planes = [b.cross(c), c.cross(a), a.cross(b)];
    let side = planes[0].dot(a);
    let planes = three!(corner => planes[corner] * Triple::splat(simd, [units, units, 1.0]));
    let scale = (planes[0].abs() + planes[1].abs() + planes[2].abs()).sum().recip();
    let scale = side.simd_lt(0.0).select(-scale, scale);
    let even = Triple::splat(simd, [0.0, 0.0, 1.0]);
    three!(corner => even.replaced_where(scale.is_normal(), planes[corner].scaled(scale)))
}

/// The tints without emission.
#[inline(always)]
fn reflected<S: Simd>(
    lanes: &Lanes<S>,
    ShadingContext { scene, .. }: &ShadingContext<'_>,
    corners: &Corners,
    points: &[Triple<S>; 3],
) -> [Triple<S>; 3] {
    let (simd, diffuse) = (lanes.simd, lanes.triple(&corners.diffuse));
    let (mut tints, has_colours) = ([diffuse; 3], lanes.flagged(&corners.has_colours));
    if has_colours.any_true() {
        tints = three!(corner => diffuse.replaced_where(has_colours, diffuse * lanes.triple(&corners.colours[corner])));
    }
    let Some(lighting) = &scene.lighting else { return tints };
    let placements = lanes.placed(corners, &scene.placements);
    let model = four!(column => Triple(three!(row => Doubles::<S>::from_fn(simd, |lane| {
        let DAffine3 { matrix3, translation } = placements[lane];
        [&matrix3.x_axis, &matrix3.y_axis, &matrix3.z_axis, translation][column][row]
    }))));
    let normals = three!(corner => lanes.triple(&corners.normals[corner]));
    let light = light::at_corners(
        simd,
        (lighting, Triple::splat(simd, scene.projection.eye)),
        &model,
        points,
        (&normals, lanes.flagged(&corners.has_normals)),
    );
    let lit = three!(corner => tints[corner] * light[corner]);
    match lanes.option(corners, &corners.is_unlit) {
        Some(is_unlit) => three!(corner => lit[corner].replaced_where(is_unlit, tints[corner])),
        None => lit,
    }
}

/// Fills in the columns that follow from the others.
#[inline(always)]
fn summarise<S: Simd>(
    simd: S,
    table: &mut Table,
    at: usize,
    (textures, has_fog): (&[Option<&Pyramid>; MAX_SURFACES], bool),
) {
    for coordinate in 0..2 {
        let size = Floats::<S>::from_fn(simd, |lane| {
            textures[(at + lane) % MAX_SURFACES]
                .map_or(0.0, |texture| texture.size[coordinate] as f32)
        });
        let uv = load_ramp(simd, &table.uv[coordinate], at);
        for axis in 0..2 {
            let [first, second, third]: [Floats<S>; 3] =
                three!(corner => load(simd, &table.weights[corner][axis], at));
            let steps = [first + second + third, second * uv[1] + third * uv[2]];
            two!(term => store(steps[term] * size, &mut table.steps[axis][coordinate][term], at));
        }
    }

    let [red, green, blue] = three!(channel => {
        let [_, second, third] = load_ramp(simd, &table.tint[channel], at);
        second.simd_ne(0.0) | third.simd_ne(0.0)
    });
    store((red | green | blue).to_vector(), &mut table.is_graded, at);
    // No point is farther than the farthest corner, but for rounding far smaller than this.
    let [first, second, third] = load_ramp(simd, &table.fog, at);
    let rounding = (first.abs() + second.abs() + third.abs()) * 1e-5;
    let is_foggy: Ints<S> =
        (first + second.max(third).max(0.0) + rounding).simd_ge(0.0).to_vector();
    store(is_foggy & i32::from(has_fog), &mut table.is_foggy, at);
}

#[inline(always)]
fn load_ramp<S: Simd>(simd: S, ramp: &Ramp, at: usize) -> [Floats<S>; 3] {
    three!(term => load(simd, &ramp[term], at))
}
