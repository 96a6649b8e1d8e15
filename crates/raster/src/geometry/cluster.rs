//! A mesh cut into small, compact groups of triangles, laid out for SIMD.
//!
//! A cluster has its own copy of the vertices that it uses, so that it is one short stretch of memory:
//! a column each of x, y and z; a word of three vertex numbers for each triangle; and the triangles' orders.

use std::sync::{Arc, Mutex, OnceLock};

use fearless_simd::prelude::*;
use smallvec::SmallVec;

use super::bounds::Bounds;
use super::grouping::{Group, Grouping, Size, TriangleMesh};
use super::triangulate::Triangulation;
use crate::prefetch::prefetch;
use crate::simd::lanes::{Floats, Ints, MAX_LANES, lanes, three};

/// A mesh that has moved keeps its grouping until the clusters are this much looser.
const MAX_LOOSENING: f32 = 1.5;
/// Set in the words that follow the positions. Spare lanes read them as floats, and denormals are slow.
const NORMAL: u32 = 1 << 30;

#[repr(C)]
pub struct Clusters {
    pub words: Box<[u32]>,
    pub parts: SmallVec<[Part; 1]>,
}

#[derive(Clone, Copy)]
pub struct Part {
    pub range: ClusterRange,
    pub bounds: Bounds,
}

/// Where a cluster lies among the words of its mesh.
#[derive(Clone, Copy)]
#[repr(C, packed(2))]
pub struct ClusterRange {
    first_word: u32,
    size: Size,
}

impl ClusterRange {
    #[inline(always)]
    pub fn triangle_count(self) -> usize {
        self.size.triangles.into()
    }

    #[inline(always)]
    pub fn of(self, words: &[u32]) -> Cluster<'_> {
        Cluster { words: &words[self.first_word as usize..], size: self.size }
    }
}

#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    /// The widest vector can run on from anywhere in the cluster.
    words: &'a [u32],
    size: Size,
}

/// Shared between the versions of a mesh that is sent repeatedly with the same polygons.
#[derive(Default)]
pub struct Pattern {
    latest: Mutex<Option<Arc<Original>>>,
    pub highest_index: OnceLock<u32>,
}

/// The latest grouping, and the version that it was made for.
struct Original {
    grouping: Grouping,
    triangulation: Option<Triangulation>,
    looseness: f32,
}

impl Clusters {
    pub fn new(mesh: &TriangleMesh<'_>, pattern: Option<&Pattern>) -> Self {
        let latest = || pattern?.latest.lock().ok();
        if let Some(original) = latest().and_then(|latest| latest.clone())
            && original.triangulation.as_ref() == mesh.triangulation
        {
            let clusters = Self::fill(mesh, &original.grouping);
            if !original.grouping.is_sorted
                || clusters.looseness() <= original.looseness * MAX_LOOSENING
            {
                return clusters;
            }
        }
        let grouping = Grouping::new(mesh);
        let clusters = Self::fill(mesh, &grouping);
        if let Some(mut latest) = latest() {
            let (triangulation, looseness) = (mesh.triangulation.cloned(), clusters.looseness());
            *latest = Some(Arc::new(Original { grouping, triangulation, looseness }));
        }
        clusters
    }

    fn fill(mesh: &TriangleMesh<'_>, grouping: &Grouping) -> Self {
        let mut words =
            Vec::with_capacity(3 * grouping.sources.len() + 2 * grouping.orders.len() + MAX_LANES);
        let (mut parts, vertices) = (SmallVec::with_capacity(grouping.sizes.len()), mesh.vertices);
        for Group { size, sources, triangles, orders } in grouping.groups() {
            let first_word = words.len();
            words.resize(first_word + 3 * sources.len(), 0);
            let (x, rest) = words[first_word..].split_at_mut(sources.len());
            let (y, z) = rest.split_at_mut(sources.len());
            let points = x.iter_mut().zip(y).zip(z).zip(sources).map(|(((x, y), z), &source)| {
                let point = vertices.padded_position(source);
                [*x, *y, *z] = three!(axis => point[axis].to_bits());
                point
            });
            let bounds = Bounds::around(points).unwrap_or_default();
            parts
                .push(Part { range: ClusterRange { first_word: first_word as u32, size }, bounds });
            words.extend(triangles.iter().map(|word| word | NORMAL));
            words.extend(orders.iter().map(|word| word | NORMAL));
        }
        words.extend([0; MAX_LANES]);
        Self { words: words.into(), parts }
    }

    /// The size of the clusters' boxes, relative to the size of each cluster's first triangle.
    fn looseness(&self) -> f32 {
        let first_triangle = |part: &Part| {
            let Cluster { words, size } = part.range.of(&self.words);
            let count = usize::from(size.vertices);
            let along = |axis: usize, number: usize| {
                f32::from_bits(words[axis * count + number.min(count - 1)])
            };
            let [x, y, z] = three!(axis => (along(axis, 1) - along(axis, 0)).abs() + (along(axis, 2) - along(axis, 0)).abs());
            x + y + z
        };
        let girths: f32 = self.parts.iter().map(|part| part.bounds.girth()).sum();
        girths / self.parts.iter().map(first_triangle).sum::<f32>()
    }
}

/// In each of these, lanes past the last vertex or triangle hold anything.
impl Cluster<'_> {
    #[inline(always)]
    pub fn vertex_count(&self) -> usize {
        self.size.vertices.into()
    }

    #[inline(always)]
    pub fn triangle_count(&self) -> usize {
        self.size.triangles.into()
    }

    /// The vertices from `at` on, by axis.
    #[inline(always)]
    pub fn positions<S: Simd>(&self, simd: S, at: usize) -> [Floats<S>; 3] {
        three!(axis => S::u32s::from_slice(simd, self.vector::<S>(axis * self.vertex_count() + at)).bitcast())
    }

    /// The vertex numbers of the triangles from `at` on, in the three low bytes, and their
    /// [`REVERSED`](super::grouping::REVERSED) bit.
    #[inline(always)]
    pub fn corners<S: Simd>(&self, simd: S, at: usize) -> Ints<S> {
        S::u32s::from_slice(simd, self.vector::<S>(3 * self.vertex_count() + at)).bitcast()
    }

    #[inline(always)]
    pub fn orders<S: Simd>(&self, simd: S, at: usize) -> Ints<S> {
        let start = 3 * self.vertex_count() + self.triangle_count() + at;
        (S::u32s::from_slice(simd, self.vector::<S>(start)) ^ NORMAL).bitcast()
    }

    /// Fetches its positions and its triangles into the cache.
    #[inline(always)]
    pub fn prefetch(&self) {
        let words = 3 * self.vertex_count() + self.triangle_count() + MAX_LANES;
        prefetch(self.words.as_ptr(), words.div_ceil(16));
    }

    #[inline(always)]
    fn vector<S: Simd>(&self, start: usize) -> &[u32] {
        &self.words[start..start + lanes::<S>()]
    }
}
