//! Vertices and the polygons between them.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};

/// Polygons over shared vertices. `normals`, `uvs` and `colours` are each empty, or as long as
/// `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// Where the vertices lie.
    pub positions: Vec<Vec3>,
    /// Without normals, each polygon is lit as a flat face.
    pub normals: Vec<Vec3>,
    /// Texture coordinates.
    pub uvs: Vec<Vec2>,
    /// Multiply the material's colour.
    pub colours: Vec<Vec3>,
    /// Indices, by the number of corners, as one geometry on the wire has one loop length.
    #[doc(hidden)]
    pub loops: BTreeMap<usize, Vec<u32>>,
}

impl Mesh {
    /// A mesh of one polygon.
    pub fn polygon(corners: impl IntoIterator<Item = impl Into<Vec3>>) -> Self {
        let positions: Vec<Vec3> = corners.into_iter().map(Into::into).collect();
        let indices: Vec<u32> = (0..positions.len() as u32).collect();
        let mut mesh = Self { positions, ..Self::default() };
        mesh.add_polygon(&indices);
        mesh
    }

    /// Adds a polygon, which may be concave and is seen from both sides. The last index does not
    /// repeat the first. With under three corners there is nothing to draw, and nothing is added.
    pub fn add_polygon(&mut self, indices: &[u32]) {
        if indices.len() >= 3 {
            self.loops.entry(indices.len()).or_default().extend(indices);
        }
    }

    /// Each polygon's indices: triangles first, then quads, and so on.
    pub fn polygons(&self) -> impl Iterator<Item = &[u32]> {
        self.loops.iter().flat_map(|(&corners, indices)| indices.chunks(corners))
    }

    /// An attribute that some vertices have and others lack.
    #[doc(hidden)]
    pub fn uneven_attribute(&self) -> Option<&'static str> {
        let lengths = [self.normals.len(), self.uvs.len(), self.colours.len()];
        let is_uneven = |&length: &usize| length != 0 && length != self.positions.len();
        lengths.iter().position(is_uneven).map(|index| ["normals", "UVs", "colours"][index])
    }

    /// The polygons in `indices` as a mesh of their own, with only the vertices that they use.
    #[doc(hidden)]
    pub fn subset(&self, corners: usize, indices: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], used: &[u32]) -> Vec<T> {
            used.iter().filter_map(|&index| values.get(index as usize).copied()).collect()
        }
        let mut used = Vec::new();
        let mut renumbered = foldhash::HashMap::default();
        let renumber = |&index: &u32| {
            *renumbered.entry(index).or_insert_with(|| {
                used.push(index);
                used.len() as u32 - 1
            })
        };
        let loops = BTreeMap::from([(corners, indices.iter().map(renumber).collect())]);
        Self {
            positions: pick(&self.positions, &used),
            normals: pick(&self.normals, &used),
            uvs: pick(&self.uvs, &used),
            colours: pick(&self.colours, &used),
            loops,
        }
    }

    /// Only the positions, with equal ones made one.
    pub(crate) fn welded(&self) -> Self {
        let mut firsts = foldhash::HashMap::default();
        let mut loops = self.loops.clone();
        for index in loops.values_mut().flatten() {
            let position = self.positions[*index as usize].to_array().map(f32::to_bits);
            *index = *firsts.entry(position).or_insert(*index);
        }
        Self { loops, positions: self.positions.clone(), ..Self::default() }
    }

    /// One mesh for each number of corners.
    pub(super) fn by_loop_length(&self) -> impl Iterator<Item = (usize, Self)> {
        self.loops.iter().map(|(&corners, indices)| (corners, self.subset(corners, indices)))
    }
}
