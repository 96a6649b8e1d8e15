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
use crate::scene::{Draw, Fog, Mapping, RenderScene};
use crate::screen::UNITS_PER_PIXEL;
use crate::simd::lanes::{
    Floats, align_spills, below, first_lanes, four, load, store, three, two, vector_starts,
};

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
    /// A bit for each surface whose tint differs between its corners.
    pub graded: u64,
    /// Those whose tint may leave the range from 0 to 1.
    pub saturating: u64,
    /// Those that may have fog.
    pub foggy: u64,
    /// From 0 to 255.
    pub fog_colour: [f32; 3],
}

#[derive(Zeroable)]
pub struct SurfaceScratch {
    corners: Corners,
    table: Table,
}

/// What surfaces are set up for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Colour,
    Alpha,
}

/// Up to [`MAX_SURFACES`] triangles of one draw.
pub struct Surfaces<'a> {
    pub table: &'a Table,
    pub mapping: Option<Mapping<'a>>,
}

impl<'a> Surfaces<'a> {
    /// `count` surfaces of one colour, which has red in its low byte.
    pub fn flat(colour: i32, count: usize, scratch: &'a mut SurfaceScratch) -> Self {
        let table = &mut scratch.table;
        for (tint, byte) in table.tint.iter_mut().zip(colour.to_le_bytes()) {
            tint[0][..count].fill(f32::from(byte) / 255.0);
        }
        (table.graded, table.saturating, table.foggy) = (0, 0, 0);
        Self { table, mapping: None }
    }
}

/// A triangle is the indices of its vertices in the draw's mesh.
#[simd]
#[inline(never)]
pub fn set_up<'a, S: Simd>(
    simd: S,
    context: &ShadingContext<'_>,
    draw: &Draw<'a>,
    triangles: &[[u32; 3]],
    wanted: Wanted,
    SurfaceScratch { corners, table }: &'a mut SurfaceScratch,
) -> Surfaces<'a> {
    align_spills();
    let (count, in_colour) = (triangles.len().min(MAX_SURFACES), wanted == Wanted::Colour);
    let fog = context.scene.fog.filter(|_| in_colour && !draw.paint.fog_immune);
    corners.fetch(simd, draw.mesh.vertices(), triangles);
    let transform = context.plan.transforms[draw.placement as usize];
    let columns = four!(column => three!(row => f64::from(transform[row][column])));
    set_weights(simd, &DAffine3::from_cols_array_2d(&columns), fog, corners, count, table);
    if in_colour {
        set_tints(simd, context.scene, draw, corners, count, table);
    }
    let mapping = draw.mapping();
    if let Some(mapping) = mapping {
        set_uvs(simd, mapping, corners, count, table);
    }

    (table.graded, table.saturating, table.foggy) = (0, 0, 0);
    for at in vector_starts::<S>(if in_colour { count } else { 0 }) {
        let live = first_lanes(simd, count - at);
        let tints = three!(channel => confine(simd, &mut table.tint[channel], at));
        let [red, green, blue] =
            three!(channel => tints[channel][1].abs() + tints[channel][2].abs());
        table.graded |= ((red + green + blue).simd_ne(0.0) & live).to_bitmask() << at;
        let [red, green, blue] = three!(channel => range::<S>(tints[channel]));
        let (low, high) = (red[0].min(green[0]).min(blue[0]), red[1].max(green[1]).max(blue[1]));
        table.saturating |= ((low.simd_lt(0.0) | high.simd_gt(1.0)) & live).to_bitmask() << at;
        if fog.is_some() {
            let [_, thickest] = range::<S>(confine(simd, &mut table.fog, at));
            table.foggy |= (thickest.simd_gt(0.0) & live).to_bitmask() << at;
        }
    }
    let level = |channel: f32| (f64::from(channel.max(0.0)) * 255.0).min(255.0) as f32;
    table.fog_colour = fog.map_or([0.0; 3], |fog| fog.colour.map(level));
    Surfaces { table, mapping }
}

/// Also sets the fog, which goes by the same projected corners.
#[inline(always)]
fn set_weights<S: Simd>(
    simd: S,
    transform: &DAffine3,
    fog: Option<Fog>,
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
    scene: &RenderScene<'_>,
    draw: &Draw<'_>,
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
        (0..count.div_ceil(width))
            .map(move |index| Self { simd, at: below(index * width, MAX_SURFACES) })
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
