//! Fetches the vertices of a list of triangles into columns.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::geometry::polygons::Vertices;
use crate::simd::lanes::{
    Floats, MAX_LANES, four, from_fours, lanes, store, three, transpose, vector_starts,
};

/// How many triangles are set up together.
pub const MAX_SURFACES: usize = 64;

/// A value for each surface. The padding keeps the columns out of each other's cache sets.
pub type Column<T> = [T; MAX_SURFACES + MAX_LANES];
/// By corner, then component.
pub type Attribute = [[Column<f32>; 3]; 3];

/// An attribute that the mesh lacks is left as it was. The first triangle is repeated to fill the last vector.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Corners {
    pub positions: Attribute,
    pub normals: Attribute,
    pub colours: Attribute,
    pub uvs: Attribute,
    /// The index of each vertex's first float.
    starts: Column<[u32; 3]>,
}

impl Corners {
    /// There must be at least one triangle.
    #[simd]
    #[inline(never)]
    pub fn fetch<S: Simd>(&mut self, simd: S, vertices: &Vertices, triangles: &[[u32; 3]]) {
        let (count, starts) = (triangles.len().min(MAX_SURFACES), &mut self.starts);
        starts[..count].copy_from_slice(&triangles[..count]);
        starts[count..][..lanes::<S>()].fill(triangles[0]);
        for at in vector_starts::<S>(3 * count.next_multiple_of(lanes::<S>())) {
            let words = &mut starts.as_flattened_mut()[at..][..lanes::<S>()];
            (S::u32s::from_slice(simd, words) * vertices.stride as u32).store_slice(words);
        }
        for (attribute, offset) in [
            (&mut self.positions, Some(0)),
            (&mut self.normals, vertices.normal),
            (&mut self.colours, vertices.colour),
            (&mut self.uvs, vertices.uv),
        ] {
            let Some(offset) = offset.map(usize::from) else { continue };
            for at in vector_starts::<S>(count) {
                for (corner, columns) in attribute.iter_mut().enumerate() {
                    let rows = four!(first => from_fours(simd, #[inline(always)] |lane| {
                        bytemuck::cast(vertices.four_from(starts[at + first + lane][corner] as usize + offset))
                    }));
                    let values = transpose::<S>(rows);
                    three!(axis => store(values[axis].bitcast::<Floats<S>>(), &mut columns[axis], at));
                }
            }
        }
    }
}
