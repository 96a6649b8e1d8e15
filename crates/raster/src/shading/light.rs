//! The light at the corners of a triangle in each lane.

use fearless_simd::prelude::*;
use glam::{DAffine3, DMat3, DVec3};

use super::triple::{Doubles, Triple};
use crate::scene::Lighting;
use crate::simd::lanes::three;

/// The lights and the eye, and one draw's placement among them.
pub struct Lights<'a> {
    lighting: &'a Lighting,
    eye: DVec3,
    placement: &'a DAffine3,
    /// The cofactor matrix, which keeps normals at right angles to the surface under any scale.
    normal_matrix: DMat3,
}

impl<'a> Lights<'a> {
    #[inline(always)]
    pub fn new(lighting: &'a Lighting, eye: DVec3, placement: &'a DAffine3) -> Self {
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = placement.matrix3;
        let normal_matrix = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        Self { lighting, eye, placement, normal_matrix }
    }

    /// `points` and `normals` are in the mesh's space. Normals are turned to the side that the eye sees.
    /// Without them, and for one that has no direction, the face's normal stands in.
    #[inline(always)]
    pub fn at_corners<S: Simd>(
        &self,
        simd: S,
        points: &[Triple<S>; 3],
        normals: Option<[Triple<S>; 3]>,
    ) -> [Triple<S>; 3] {
        // First, so that the work on the face overlaps the slow roots and divisions.
        let normals = match normals {
            Some(normals) => {
                let normals = three!(corner => normals[corner].through(&self.normal_matrix));
                Some((normals, three!(corner => normals[corner].length().recip())))
            }
            None => None,
        };
        let to_eye = Triple::splat(simd, self.eye) - points[0].placed(self.placement);
        let face =
            (points[1] - points[0]).cross(points[2] - points[0]).through(&self.normal_matrix);
        let face = face.negated_where(face.dot(to_eye).simd_lt(0.0));
        let nothing = Triple::splat(simd, [0.0; 3]);
        let Some((normals, factors)) = normals else {
            return [self.on(simd, [face.normalized_or(nothing)])[0]; 3];
        };
        let is_turned_away = (normals[0] + normals[1] + normals[2]).dot(face).simd_lt(0.0);
        let one = Doubles::<S>::splat(simd, 1.0);
        let sign = is_turned_away.select(-one, one);
        let factors = three!(corner => sign * factors[corner]);
        let mut units = three!(corner => normals[corner].scaled(factors[corner]));
        // The product is zero, infinite or NaN if any normal has no direction.
        if !(factors[0] * factors[1] * factors[2]).is_normal().all_true() {
            let unit_face = face.normalized_or(nothing);
            units = three!(corner => {
                normals[corner].negated_where(is_turned_away).normalized_or(unit_face)
            });
        }
        self.on(simd, units)
    }

    /// The light on surfaces with these unit normals.
    #[inline(always)]
    fn on<S: Simd, const N: usize>(&self, simd: S, normals: [Triple<S>; N]) -> [Triple<S>; N] {
        let mut sums = [Triple::splat(simd, self.lighting.ambient); N];
        for light in &self.lighting.lights {
            for (sum, normal) in sums.iter_mut().zip(&normals) {
                let cosine = normal.dot(Triple::splat(simd, light.towards)).max(0.0);
                *sum = *sum + Triple::splat(simd, light.colour).scaled(cosine);
            }
        }
        for Triple(sum) in &mut sums {
            *sum = three!(channel => sum[channel].max(0.0).min(1.0));
        }
        sums
    }
}
