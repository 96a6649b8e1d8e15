//! Sets up some triangles of one draw for shading, in f64.
//!
//! Weights come from the unclipped corners in homogeneous coordinates, so clipping cannot disturb them.
//! Light is computed at the corners and interpolated.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::DAffine3;

use super::context::ShadingContext;
use super::corners::{Attribute, Column, Corners, MAX_SURFACES};
use super::light::Lights;
use super::triple::{Doubles, Triple};
use crate::scene::{Draw, Fog, Mapping};
use crate::screen::UNITS_PER_PIXEL;
use crate::simd::lanes::{Floats, first_lanes, four, load, store, three, two, vector_starts};

/// Attributes are clamped to this, so that no later step can meet an infinity.
const LARGEST: f32 = 1e9;
/// Far more than the rounding in interpolating a ramp, relative to its terms.
const ROUNDING: f32 = 1e-5;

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
}

#[derive(Zeroable)]
pub struct Scratch {
    corners: Corners,
    table: Table,
}

/// Up to [`MAX_SURFACES`] triangles of one draw. The flags let the shader skip steps that would change nothing.
pub struct Surfaces<'a> {
    pub(super) table: &'a Table,
    pub(super) mapping: Option<Mapping<'a>>,
    /// Whether any tint differs between its corners.
    pub(super) is_graded: bool,
    /// Whether any tint may leave the range from 0 to 1.
    pub(super) may_saturate: bool,
    /// From 0 to 255, if any point may have fog.
    pub(super) fog_colour: Option<[f32; 3]>,
}

impl<'a> Surfaces<'a> {
    /// A triangle is the indices of its vertices in the draw's mesh. Without `IN_COLOUR`, only alpha can be found.
    #[simd]
    #[inline(never)]
    pub fn new<S: Simd, const IN_COLOUR: bool>(
        simd: S,
        context: &ShadingContext<'_>,
        (draw, triangles): (&Draw<'a>, &[[u32; 3]]),
        Scratch { corners, table }: &'a mut Scratch,
    ) -> Self {
        let count = triangles.len().min(MAX_SURFACES);
        let fog = context.scene.fog.filter(|_| IN_COLOUR && !draw.paint.fog_immune);
        corners.fetch(simd, draw.mesh.vertices(), triangles);
        let transform = context.plan.transforms[draw.placement as usize];
        let columns = four!(column => three!(row => f64::from(transform[row][column])));
        set_weights(simd, (&DAffine3::from_cols_array_2d(&columns), fog), corners, count, table);
        if IN_COLOUR {
            set_tints(simd, (context, draw), corners, count, table);
        }
        let mapping = draw.mapping();
        if let Some(mapping) = mapping {
            set_uvs(simd, mapping, corners, count, table);
        }

        let (mut is_graded, mut may_saturate, mut is_foggy) = (false, false, false);
        for at in vector_starts::<S>(if IN_COLOUR { count } else { 0 }) {
            let live = first_lanes(simd, count - at);
            let tints = three!(channel => confine(simd, &mut table.tint[channel], at));
            let [red, green, blue] =
                three!(channel => tints[channel][1].abs() + tints[channel][2].abs());
            is_graded |= ((red + green + blue).simd_ne(0.0) & live).any_true();
            let [red, green, blue] = three!(channel => range::<S>(tints[channel]));
            let (low, high) =
                (red[0].min(green[0]).min(blue[0]), red[1].max(green[1]).max(blue[1]));
            may_saturate |= ((low.simd_lt(0.0) | high.simd_gt(1.0)) & live).any_true();
            if fog.is_some() {
                let [_, thickest] = range::<S>(confine(simd, &mut table.fog, at));
                is_foggy |= (thickest.simd_gt(0.0) & live).any_true();
            }
        }
        let level = |channel: f32| (f64::from(channel.max(0.0)) * 255.0).min(255.0) as f32;
        let fog_colour = fog.filter(|_| is_foggy).map(|fog| fog.colour.map(level));
        Self { table, mapping, is_graded, may_saturate, fog_colour }
    }
}

/// Also sets the fog, which goes by the same projected corners.
#[inline(always)]
fn set_weights<S: Simd>(
    simd: S,
    (transform, fog): (&DAffine3, Option<Fog>),
    corners: &Corners,
    count: usize,
    table: &mut Table,
) {
    let units = f64::from(UNITS_PER_PIXEL);
    for lanes in Lanes::over(simd, count) {
        let points = lanes.triples(&corners.positions);
        let [a, b, c] = three!(corner => points[corner].placed(transform));
        if let Some(fog) = fog {
            let (start, end) = (f64::from(fog.start), f64::from(fog.end));
            let shares = three!(corner => ([a, b, c][corner].0[2] - start) * (1.0 / (end - start)));
            lanes.store_ramp(shares, &mut table.fog);
        }
        let planes = [b.cross(c), c.cross(a), a.cross(b)];
        let side = planes[0].dot(a);
        let planes = three!(corner => planes[corner] * Triple::splat(simd, [units, units, 1.0]));
        let scale = (planes[0].abs() + planes[1].abs() + planes[2].abs()).sum().recip();
        let scale = side.simd_lt(0.0).select(-scale, scale);
        let mut planes = three!(corner => planes[corner].scaled(scale));
        // A triangle too thin or too large to have planes weighs its corners evenly.
        if !scale.is_normal().all_true() {
            let even = Triple::splat(simd, [0.0, 0.0, 1.0]);
            planes = three!(corner => even.replaced_where(scale.is_normal(), planes[corner]));
        }
        three!(corner => three!(term => lanes.store(planes[corner].0[term], &mut table.weights[corner][term])));
    }
}

#[inline(always)]
fn set_tints<S: Simd>(
    simd: S,
    (ShadingContext { scene, .. }, draw): (&ShadingContext<'_>, &Draw<'_>),
    corners: &Corners,
    count: usize,
    table: &mut Table,
) {
    let (vertices, placement) = (draw.mesh.vertices(), &scene.placements[draw.placement as usize]);
    let lighting = scene.lighting.as_ref().filter(|_| !draw.paint.unlit);
    let lights = lighting.map(|lighting| Lights::new(lighting, scene.projection.eye, placement));
    let [diffuse, emissive] = [draw.paint.diffuse, draw.paint.emissive].map(|it| it.map(f64::from));
    for lanes in Lanes::over(simd, count) {
        let mut tints = [Triple::splat(simd, [1.0; 3]); 3];
        if let Some(lights) = &lights {
            let points = lanes.triples(&corners.positions);
            tints = match vertices.normal {
                Some(_) => lights.at_corners(simd, &points, Some(lanes.triples(&corners.normals))),
                None => lights.at_corners(simd, &points, None),
            };
        }
        let diffuse = Triple::splat(simd, diffuse);
        if vertices.colour.is_some() {
            let colours = lanes.triples(&corners.colours);
            tints = three!(corner => diffuse * colours[corner] * tints[corner]);
        } else {
            tints = three!(corner => diffuse * tints[corner]);
        }
        three!(channel => {
            let values = three!(corner => tints[corner].0[channel] + emissive[channel]);
            lanes.store_ramp(values, &mut table.tint[channel])
        });
    }
}

#[inline(always)]
fn set_uvs<S: Simd>(
    simd: S,
    mapping: Mapping<'_>,
    corners: &Corners,
    count: usize,
    table: &mut Table,
) {
    let (offset, texture) = (mapping.offset.map(f64::from), mapping.texture);
    for lanes in Lanes::over(simd, count) {
        two!(axis => {
            let mut uvs = three!(corner => lanes.load(&corners.uvs[corner][axis]) + offset[axis]);
            if !mapping.clamp[axis] {
                // Whole repeats would only cost precision.
                let repeats = within(uvs[0], i32::MIN.into(), i32::MAX.into()).trunc();
                uvs = three!(corner => uvs[corner] - repeats);
            }
            lanes.store_ramp(uvs, &mut table.uv[axis])
        });
    }
    let size = [texture.width() as f32, texture.height() as f32];
    for at in vector_starts::<S>(count) {
        let uv = two!(coordinate => confine(simd, &mut table.uv[coordinate], at));
        two!(axis => two!(coordinate => {
            let [first, second, third]: [Floats<S>; 3] =
                three!(corner => load(simd, &table.weights[corner][axis], at));
            let uv = uv[coordinate];
            let steps = [first + second + third, second * uv[1] + third * uv[2]];
            two!(term => store(steps[term] * size[coordinate], &mut table.steps[axis][coordinate][term], at))
        }));
    }
}

/// The surfaces from `at` on, as far as a vector of f64 reaches.
struct Lanes<S> {
    simd: S,
    at: usize,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn over(simd: S, count: usize) -> impl Iterator<Item = Self> {
        let width = Doubles::<S>::LEN;
        (0..count.div_ceil(width)).map(move |index| Self { simd, at: index * width % MAX_SURFACES })
    }

    #[inline(always)]
    fn load(&self, column: &Column<f32>) -> Doubles<S> {
        load::<S, Floats<S>, _>(self.simd, column, self.at).widen().0
    }

    #[inline(always)]
    fn triples(&self, attribute: &Attribute) -> [Triple<S>; 3] {
        three!(corner => Triple(three!(axis => self.load(&attribute[corner][axis]))))
    }

    #[inline(always)]
    fn store(&self, values: Doubles<S>, column: &mut Column<f32>) {
        let narrowed = values.narrow(values);
        column[self.at..][..Doubles::<S>::LEN]
            .copy_from_slice(&narrowed.as_slice()[..Doubles::<S>::LEN]);
    }

    /// The ramp must go through [`confine`] before it is used.
    #[inline(always)]
    fn store_ramp(&self, [a, b, c]: [Doubles<S>; 3], ramp: &mut Ramp) {
        three!(term => self.store([a, b - a, c - a][term], &mut ramp[term]));
    }
}

/// Clamps a vector of ramps to [`LARGEST`], and returns them.
#[inline(always)]
fn confine<S: Simd>(simd: S, ramp: &mut Ramp, at: usize) -> [Floats<S>; 3] {
    three!(term => {
        let value = within(load(simd, &ramp[term], at), -LARGEST, LARGEST);
        store(value, &mut ramp[term], at);
        value
    })
}

/// Bounds on what a ramp gives at any point. Weights are never negative, and sum to one but for rounding.
#[inline(always)]
fn range<S: Simd>([first, second, third]: [Floats<S>; 3]) -> [Floats<S>; 2] {
    let changes = [second.min(third).min(0.0), second.max(third).max(0.0)];
    two!(end => changes[end] * (1.0 + ROUNDING) + first)
}

/// NaN becomes the lower bound.
#[inline(always)]
fn within<S: Simd, V: SimdFloat<S>>(value: V, low: V::Element, high: V::Element) -> V {
    let [low, high] = two!(end => V::splat(value.token(), [low, high][end]));
    value.simd_gt(low).select(value, low).min(high)
}
