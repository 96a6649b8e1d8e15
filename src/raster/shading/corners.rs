//! Fetches the vertices and the paint of a list of triangles into columns.

use super::context::ShadingContext;
use super::sampler::Sampling;
use crate::prefetch::prefetch;
use crate::raster::geometry::polygons::Vertices;
use crate::raster::scene::Paint;
use crate::raster::scene::texture::Pyramid;
use crate::raster::simd::lanes::{MAX_LANES, two};

pub const MAX_SURFACES: usize = 128;

/// A value for each surface. The padding keeps the columns out of each other's cache sets.
pub type Column<T> = [T; MAX_SURFACES + MAX_LANES];
/// By corner, then component.
type Attribute<const N: usize> = [[Column<f32>; N]; 3];

#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Corners {
    pub positions: Attribute<3>,
    /// Stale unless `has_normals` is 1.
    pub normals: Attribute<3>,
    pub has_normals: Column<f32>,
    /// Stale unless `has_colours` is 1.
    pub colours: Attribute<3>,
    pub has_colours: Column<f32>,
    /// Stale unless the triangle has a texture.
    pub uvs: Attribute<2>,
    pub uv_offset: [Column<f32>; 2],
    pub diffuse: [Column<f32>; 3],
    pub placements: Column<u32>,
    /// Whether no triangle's paint has any of the rest. Those are then stale.
    pub is_plain: bool,
    pub emissive: [Column<f32>; 3],
    /// Each 1 or 0.
    pub is_unlit: Column<f32>,
    pub is_fog_immune: Column<f32>,
    pub is_clamped: [Column<f32>; 2],
    pub sampling: Column<Sampling>,
}

impl Corners {
    /// Returns each triangle's texture.
    pub fn fetch<'a>(
        &mut self,
        ShadingContext { scene, plan, .. }: &ShadingContext<'a>,
        ids: &[i32],
    ) -> [Option<&'a Pyramid>; MAX_SURFACES] {
        let (mut textures, mut triangles) = ([None; _], [None; MAX_SURFACES]);
        // Each loop asks the cache for what the next one reads.
        for (index, &id) in ids.iter().enumerate().take(MAX_SURFACES) {
            let span = plan.ids.span(id);
            let draw = &scene.draws[span.draw as usize];
            let corners = draw.mesh.corners().of((id - span.first_id) as u32);
            prefetch(corners, 1);
            triangles[index] = Some((draw.mesh.vertices(), corners));
            self.placements[index] = draw.placement;
            put(&mut self.diffuse, index, draw.paint.diffuse);
            if let Some(mapping) = draw.mapping() {
                put(&mut self.uv_offset, index, mapping.offset);
                textures[index] = Some(mapping.texture.pyramid());
            }
        }
        self.is_plain = plan.is_plain;
        if !self.is_plain {
            let draws = ids.iter().map(|&id| &scene.draws[plan.ids.span(id).draw as usize]);
            draws.enumerate().for_each(|(index, draw)| self.put_options(index, &draw.paint));
        }
        let triangles = triangles.iter().map_while(|&triangle| triangle);
        for (Vertices { floats, stride, .. }, corners) in triangles.clone() {
            for &corner in corners {
                let vertex = floats.as_ptr().wrapping_add(corner as usize * stride);
                two!(end => prefetch(vertex.wrapping_add(end * (stride - 1)), 1));
            }
        }
        for (index, (vertices, &corners)) in triangles.enumerate() {
            let triangle = (vertices, corners);
            copy(&mut self.positions, index, triangle, Some(0));
            copy(&mut self.normals, index, triangle, vertices.normal);
            copy(&mut self.colours, index, triangle, vertices.colour);
            copy(&mut self.uvs, index, triangle, vertices.uv);
            self.has_normals[index] = vertices.normal.is_some().into();
            self.has_colours[index] = vertices.colour.is_some().into();
        }
        textures
    }

    #[inline(always)]
    fn put_options(&mut self, index: usize, paint: &Paint<'_>) {
        let sampling = paint.mapping.map_or(Sampling::default(), Sampling::of);
        put(&mut self.emissive, index, paint.emissive);
        self.is_unlit[index] = paint.unlit.into();
        self.is_fog_immune[index] = paint.fog_immune.into();
        put(&mut self.is_clamped, index, sampling.clamp.map(f32::from));
        self.sampling[index] = sampling;
    }
}

#[inline(always)]
fn copy<const N: usize>(
    attribute: &mut Attribute<N>,
    index: usize,
    (vertices, corners): (&Vertices, [u32; 3]),
    start: Option<u8>,
) {
    let Some(start) = start else { return };
    for (columns, corner) in attribute.iter_mut().zip(corners) {
        put(columns, index, vertices.attribute(corner, start));
    }
}

#[inline(always)]
fn put<const N: usize>(columns: &mut [Column<f32>; N], index: usize, values: [f32; N]) {
    for (column, value) in columns.iter_mut().zip(values) {
        column[index] = value;
    }
}
