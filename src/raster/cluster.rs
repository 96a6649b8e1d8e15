//! A mesh cut into small, compact groups of triangles, laid out for SIMD.
//!
//! A cluster has its own copy of the vertices that it uses, so that it is one short stretch of memory:
//! a column each of x, y and z; a word of three vertex numbers for each triangle; the triangles' orders;
//! and the index in the mesh of each vertex.

use std::sync::{Arc, Mutex, OnceLock};

use fearless_simd::prelude::*;
use smallvec::SmallVec;

use super::grouping::Grouping;
use super::lanes::{Floats, Ints, MOST_LANES, lanes, three};
use super::{Bounds, Mesh};
use crate::prefetch::prefetch;

pub const MOST_PER_CLUSTER: usize = 64;
/// A mesh that has moved keeps its grouping until the clusters are this much looser.
const MOST_LOOSENING: f32 = 1.5;

#[derive(Clone)]
#[repr(C)]
pub struct Clusters {
    words: Vec<u32>,
    pub parts: SmallVec<[Part; 1]>,
}

#[derive(Clone, Copy)]
pub struct Part {
    first_word: u32,
    size: Size,
    pub bounds: Bounds,
}

#[derive(Clone, Copy)]
struct Size {
    vertices: u8,
    triangles: u8,
}

#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    /// The widest vector can run on from anywhere in the cluster.
    words: &'a [u32],
    size: Size,
}

/// The latest clusters made from scratch for a mesh that is sent again and again. Its versions share
/// them, whichever thread draws them, and need only put their own vertices in.
#[derive(Default)]
pub struct Pattern {
    latest: Mutex<Option<Arc<Original>>>,
    pub highest_index: OnceLock<u32>,
}

struct Original {
    clusters: Clusters,
    triangulation: Option<Vec<[u32; 3]>>,
    looseness: f32,
}

impl Clusters {
    pub fn new(mesh: &Mesh) -> Self {
        let latest = || mesh.pattern()?.latest.lock().ok();
        if let Some(original) = latest().and_then(|latest| latest.clone())
            && original.triangulation.as_deref() == mesh.triangulation()
        {
            let clusters = original.clusters.clone().with_vertices(mesh);
            if clusters.looseness(mesh) <= original.looseness * MOST_LOOSENING {
                return clusters;
            }
        }
        let clusters = Self::without_vertices(mesh, &Grouping::new(mesh)).with_vertices(mesh);
        if let Some(mut latest) = latest() {
            let (triangulation, looseness) =
                (mesh.triangulation().map(Vec::from), clusters.looseness(mesh));
            *latest =
                Some(Arc::new(Original { clusters: clusters.clone(), triangulation, looseness }));
        }
        clusters
    }

    #[inline(always)]
    pub fn get(&self, &Part { first_word, size, .. }: &Part) -> Cluster<'_> {
        Cluster { words: &self.words[first_word as usize..], size }
    }

    fn without_vertices(mesh: &Mesh, grouping: &Grouping) -> Self {
        let (table, mut orders) = (mesh.corners(), &grouping.orders[..]);
        // Vertices on the rim of a cluster are in its neighbours too.
        let vertex_guess = (mesh.vertices().count()
            + orders.len() / 2 * usize::from(grouping.sizes.len() > 1))
        .min(3 * orders.len());
        let mut words = Vec::with_capacity(2 * orders.len() + 4 * vertex_guess + MOST_LANES);
        let mut parts = SmallVec::with_capacity(grouping.sizes.len());
        // For each vertex, the latest cluster to use it, over its number there.
        let mut seen = vec![0u32; mesh.vertices().count()];
        let (mut sources, mut triangles) = ([0; 256], [0; MOST_PER_CLUSTER]);
        for (cluster, &count) in (1u32..).zip(&grouping.sizes) {
            let (own, mut vertices) = (orders.split_off(..count.into()).unwrap_or_default(), 0u8);
            for (triangle, &order) in triangles.iter_mut().zip(own) {
                let corners = table.of(order);
                let [a, b, c] = three!(corner => {
                    let seen = &mut seen[corners[corner] as usize];
                    let is_new = *seen < cluster << 8;
                    *seen = std::hint::select_unpredictable(is_new, cluster << 8 | u32::from(vertices), *seen);
                    sources[usize::from(vertices)] = corners[corner];
                    vertices += u8::from(is_new);
                    *seen as u8
                });
                *triangle = u32::from_le_bytes([a, b, c, 0]);
            }
            let (size, bounds) = (Size { vertices, triangles: count }, Bounds::default());
            parts.push(Part { first_word: words.len() as u32, size, bounds });
            words.resize(words.len() + 3 * usize::from(vertices), 0);
            for column in [&triangles[..own.len()], own, &sources[..vertices.into()]] {
                words.extend_from_slice(column);
            }
        }
        words.extend([0; MOST_LANES]);
        Self { words, parts }
    }

    fn with_vertices(mut self, mesh: &Mesh) -> Self {
        for Part { first_word, size, bounds } in &mut self.parts {
            let (count, mut rest) = (size.vertices.into(), &mut self.words[*first_word as usize..]);
            let [x, y, z, _, sources] =
                [count, count, count, 2 * usize::from(size.triangles), count]
                    .map(|len| rest.split_off_mut(..len).expect("the words hold every part"));
            let points = x.iter_mut().zip(y).zip(z).zip(sources).map(|(((x, y), z), source)| {
                let point = mesh.vertices().position(*source);
                [*x, *y, *z] = point.map(f32::to_bits);
                [point[0], point[1], point[2], 0.0]
            });
            *bounds = Bounds::around(points).unwrap_or_default();
        }
        self
    }

    /// How large the clusters are beside the mesh.
    fn looseness(&self, mesh: &Mesh) -> f32 {
        let girths: f32 = self.parts.iter().map(|part| part.bounds.girth()).sum();
        girths / mesh.bounds().map_or(1.0, Bounds::girth)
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

    /// The vertex numbers of the triangles from `at` on, in the three low bytes.
    #[inline(always)]
    pub fn corners<S: Simd>(&self, simd: S, at: usize) -> Ints<S> {
        S::u32s::from_slice(simd, self.vector::<S>(3 * self.vertex_count() + at)).bitcast()
    }

    #[inline(always)]
    pub fn orders<S: Simd>(&self, simd: S, at: usize) -> Ints<S> {
        let start = 3 * self.vertex_count() + self.triangle_count() + at;
        S::u32s::from_slice(simd, self.vector::<S>(start)).bitcast()
    }

    /// Fetches its positions and its triangles into the cache.
    #[inline(always)]
    pub fn prefetch(&self) {
        let words = 3 * self.vertex_count() + self.triangle_count() + MOST_LANES;
        prefetch(self.words.as_ptr(), words.div_ceil(16));
    }

    #[inline(always)]
    fn vector<S: Simd>(&self, start: usize) -> &[u32] {
        &self.words[start..start + lanes::<S>()]
    }
}
