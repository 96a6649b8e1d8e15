//! The light at the corners of a triangle in each lane.

use fearless_simd::prelude::*;

use super::triple::Triple;
use crate::raster::scene::Lighting;
use crate::raster::simd::lanes::three;

/// `model` is the columns of the placement, and `points` and `normals` are in its space. In the lanes
/// outside `has_normals`, and for a normal that has no direction, the face's normal stands in.
#[inline(always)]
pub fn at_corners<S: Simd>(
    simd: S,
    (lighting, eye): (&Lighting, Triple<S>),
    &[x, y, z, origin]: &[Triple<S>; 4],
    points: &[Triple<S>; 3],
    (normals, has_normals): (&[Triple<S>; 3], S::mask64s),
) -> [Triple<S>; 3] {
    // The cofactor matrix keeps normals at right angles to the surface under any scale.
    let to_world = &[y.cross(z), z.cross(x), x.cross(y)];
    let to_eye = eye - (points[0].through(&[x, y, z]) + origin);
    let face = (points[1] - points[0]).cross(points[2] - points[0]).through(to_world);
    let face = face.replaced_where(face.dot(to_eye).simd_lt(0.0), -face);
    let unit_face = face.normalized_or(Triple::splat(simd, [0.0; 3]));
    if !has_normals.any_true() {
        return [light(simd, lighting, unit_face); 3];
    }
    let normals = three!(corner => normals[corner].through(to_world));
    let is_turned_away = (normals[0] + normals[1] + normals[2]).dot(face).simd_lt(0.0);
    three!(corner => {
        let normal = normals[corner].replaced_where(is_turned_away, -normals[corner]);
        light(simd, lighting, unit_face.replaced_where(has_normals, normal.normalized_or(unit_face)))
    })
}

#[inline(always)]
fn light<S: Simd>(simd: S, lighting: &Lighting, normal: Triple<S>) -> Triple<S> {
    let mut sum = Triple::splat(simd, lighting.ambient);
    for light in &lighting.lights {
        let cosine = normal.dot(Triple::splat(simd, light.towards)).max(0.0);
        sum = sum + Triple::splat(simd, light.colour).scaled(cosine);
    }
    Triple(three!(channel => sum.0[channel].max(0.0).min(1.0)))
}
