//! What shading needs to know of one triangle, worked out only for those that show.
//!
//! Weights come from the unclipped corners in homogeneous coordinates, so clipping cannot disturb them.
//! Light is computed at the corners and interpolated.

use glam::{DMat3, DVec2, DVec3, Vec2, Vec3};

use super::cull::Plan;
use super::lanes::three;
use super::screen::{Screen, UNITS_PER_PIXEL};
use super::texture::Pyramid;
use super::{Lighting, Stage, Vertices};

/// Attributes are clamped to this, so that no later step can meet an infinity.
const LARGEST: f64 = 1e9;

/// A value at corner 0, and how it differs at corners 1 and 2.
pub type Ramp = [f32; 3];

#[derive(Clone, Copy, Default)]
pub struct Surface<'a> {
    /// For each corner, `a * x + b * y + c` is proportional to its perspective-correct weight,
    /// with x and y in pixels from the viewport's centre.
    pub weights: [[f32; 3]; 3],
    /// Diffuse times lighting times vertex colour.
    pub tint: [Ramp; 3],
    /// From 0 at the fog's start to 1 at its end, unclamped.
    pub fog: Ramp,
    pub uv: [Ramp; 2],
    pub texture: Option<&'a Pyramid>,
}

/// Surfaces by triangle id.
pub struct Surfaces<'a> {
    pub screen: &'a Screen,
    /// From 0 to 255.
    pub fog_colour: Option<[f32; 3]>,
    stage: &'a Stage<'a>,
    plan: &'a Plan,
}

impl<'a> Surfaces<'a> {
    pub fn new(stage: &'a Stage<'a>, screen: &'a Screen, plan: &'a Plan) -> Self {
        let fog_colour = stage.fog.map(|fog| {
            fog.colour.map(|channel| tame(f64::from(channel) * 255.0).clamp(0.0, 255.0))
        });
        Self { screen, fog_colour, stage, plan }
    }

    pub fn get(&self, id: i32) -> Surface<'a> {
        let (stage, index) = (self.stage, self.plan.span_index(id));
        let (span, matrix) = (&self.plan.spans[index], &self.plan.transforms[index]);
        let draw = &stage.draws[span.draw as usize];
        let (vertices, corners) =
            (draw.mesh.vertices(), draw.mesh.corners((id - span.first_id) as u32));
        let points = three!(corner => vector(vertices.position(corners[corner])));
        let projected = three!(corner => DVec3::from(three!(row => {
            let [a, b, c, offset] = matrix[row];
            vector([a, b, c]).dot(points[corner]) + f64::from(offset)
        })));

        let mut tints = [vector(draw.paint.diffuse); 3];
        if let Some(start) = vertices.colour {
            tints = three!(corner => tints[corner] * vector(vertices.attribute(corners[corner], start)));
        }
        if let Some(lighting) = &stage.lighting {
            let placement = &stage.placements[draw.placement as usize];
            let to_eye = stage.lens.eye - placement.transform_point3(points[0]);
            let light =
                light_corners(lighting, &placement.matrix3, to_eye, points, vertices, corners);
            tints = three!(corner => tints[corner] * light[corner]);
        }
        let mut surface = Surface {
            weights: weights(projected),
            tint: three!(channel => ramp(three!(corner => tints[corner][channel]))),
            ..Surface::default()
        };
        if let Some(fog) = stage.fog {
            let (start, scale) =
                (f64::from(fog.start), 1.0 / (f64::from(fog.end) - f64::from(fog.start)));
            surface.fog = ramp(three!(corner => (projected[corner].z - start) * scale));
        }
        if let Some((mapping, start)) = draw.paint.mapping.zip(vertices.uv) {
            let offset = Vec2::from(mapping.offset).as_dvec2();
            let uvs = three!(corner => Vec2::from(vertices.attribute(corners[corner], start)).as_dvec2() + offset);
            // Whole repeats would only cost precision.
            let repeats = DVec2::new(uvs[0].x as i32 as f64, uvs[0].y as i32 as f64);
            surface.uv = [
                ramp(three!(corner => uvs[corner].x - repeats.x)),
                ramp(three!(corner => uvs[corner].y - repeats.y)),
            ];
            surface.texture = Some(mapping.texture.pyramid());
        }
        surface
    }
}

#[inline(always)]
fn vector(values: [f32; 3]) -> DVec3 {
    Vec3::from(values).as_dvec3()
}

/// NaN becomes the lower bound.
#[inline(always)]
fn tame(value: f64) -> f32 {
    let value = if value > -LARGEST { value } else { -LARGEST };
    (if value < LARGEST { value } else { LARGEST }) as f32
}

#[inline(always)]
fn ramp([a, b, c]: [f64; 3]) -> Ramp {
    [tame(a), tame(b - a), tame(c - a)]
}

#[inline(always)]
fn weights([a, b, c]: [DVec3; 3]) -> [[f32; 3]; 3] {
    let units = f64::from(UNITS_PER_PIXEL);
    let planes = [b.cross(c), c.cross(a), a.cross(b)];
    let side = planes[0].dot(a);
    let planes = three!(corner => planes[corner] * DVec3::new(units, units, 1.0));
    let size = (planes[0].abs() + planes[1].abs() + planes[2].abs()).element_sum();
    let scale = if side < 0.0 { -1.0 } else { 1.0 } / size;
    if scale.is_normal() {
        three!(corner => (planes[corner] * scale).as_vec3().into())
    } else {
        [[0.0, 0.0, 1.0]; 3]
    }
}

#[inline(always)]
fn light_corners(
    lighting: &Lighting,
    model: &DMat3,
    to_eye: DVec3,
    points: [DVec3; 3],
    vertices: &Vertices,
    corners: [u32; 3],
) -> [DVec3; 3] {
    // The cofactor matrix keeps normals at right angles to the surface under any scale.
    let (x, y, z) = (model.x_axis, model.y_axis, model.z_axis);
    let to_world = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let face = to_world * (points[1] - points[0]).cross(points[2] - points[0]);
    let face = if face.dot(to_eye) < 0.0 { -face } else { face };
    let Some(start) = vertices.normal else { return [light(lighting, face, face); 3] };
    let normals = three!(corner => to_world * vector(vertices.attribute(corners[corner], start)));
    let is_turned_away = (normals[0] + normals[1] + normals[2]).dot(face) < 0.0;
    three!(corner => light(lighting, if is_turned_away { -normals[corner] } else { normals[corner] }, face))
}

/// The face's normal stands in for one that has no direction.
#[inline(always)]
fn light(lighting: &Lighting, normal: DVec3, face: DVec3) -> DVec3 {
    let normal = normal.try_normalize().unwrap_or_else(|| face.normalize_or_zero());
    let lit = lighting.lights.iter().map(|light| light.colour * normal.dot(light.towards).max(0.0));
    lit.fold(lighting.ambient, |sum, colour| sum + colour).clamp(DVec3::ZERO, DVec3::ONE)
}
