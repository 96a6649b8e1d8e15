//! Geometry as it was sent. What the rasterizer derives from it is built when first needed or by an
//! idle thread, so that decoding and seeking never wait for it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use twox_hash::XxHash3_128;

use super::bounds::Bounds;
use super::cluster::{Clusters, Pattern};
use super::grouping::TriangleMesh;
use super::polygons::{Polygons, Triangle, Vertices};
use super::triangulate::{self, TriangleList, Triangulation};

/// What culling reads for every draw comes first, to share cache lines.
#[repr(C)]
pub struct Mesh {
    max_triangles: u32,
    has_colours: bool,
    claimed: AtomicBool,
    extent: OnceLock<Extent>,
    clusters: OnceLock<Clusters>,
    vertices: Arc<Vertices>,
    polygons: Arc<Polygons>,
    triangulation: OnceLock<Option<Triangulation>>,
    /// Present if it has been sent before with the same polygons.
    pattern: Option<Arc<Pattern>>,
    hash: OnceLock<u128>,
}

struct Extent {
    bounds: Option<Bounds>,
    all_finite: bool,
}

impl Mesh {
    pub fn new(vertices: impl Into<Arc<Vertices>>, polygons: impl Into<Arc<Polygons>>) -> Self {
        let (vertices, polygons) = (vertices.into(), polygons.into());
        let max_triangles = (polygons.count() * polygons.max_triangles_each()) as u32;
        Self {
            has_colours: vertices.colour.is_some(),
            vertices,
            max_triangles,
            polygons,
            extent: OnceLock::new(),
            clusters: OnceLock::new(),
            claimed: AtomicBool::new(false),
            triangulation: OnceLock::new(),
            pattern: None,
            hash: OnceLock::new(),
        }
    }

    /// Lets a mesh that is sent again with the same polygons reuse the work done for the one that it replaces.
    pub fn replacing(mut self, old: Option<&Self>) -> Self {
        if let Some(old) = old.filter(|old| old.polygons == self.polygons) {
            self.pattern = Some(old.pattern.clone().unwrap_or_default());
        }
        self
    }

    pub fn vertices(&self) -> &Vertices {
        &self.vertices
    }

    pub fn polygons(&self) -> &Polygons {
        &self.polygons
    }

    /// The number of triangles if no polygon is bad.
    pub fn max_triangles(&self) -> u32 {
        self.max_triangles
    }

    /// The triangles that are drawn, in order.
    pub fn triangles(&self) -> impl Iterator<Item = Triangle> {
        let mut reversed = self.triangulation().into_iter().flat_map(|it| &it.reversed).peekable();
        self.corners().drawn(self.max_triangles).map(move |(order, corners)| Triangle {
            order,
            corners,
            is_reversed: reversed.next_if_eq(&&order).is_some(),
        })
    }

    pub fn polygon_of(&self, triangle_order: u32) -> u32 {
        triangle_order / self.polygons.max_triangles_each().max(1) as u32
    }

    /// The box around the finite vertices, if there are any.
    #[inline]
    pub fn bounds(&self) -> Option<&Bounds> {
        self.extent().bounds.as_ref()
    }

    /// A hash of the data, the same on every little-endian platform.
    pub fn content_hash(&self) -> u128 {
        *self.hash.get_or_init(|| {
            // Every field is named, so that a new one cannot be left out.
            let Vertices { ref floats, stride, normal, uv, colour } = *self.vertices;
            let Polygons { ref indices, length, topology } = *self.polygons;
            let [normal, uv, colour] = [normal, uv, colour].map(|start| match start {
                None => 0,
                Some(0) => u8::MAX,
                Some(start) => start,
            });
            let shape = [stride as u8, normal, uv, colour, topology as u8, 0, 0, 0];
            let seed = u64::from_le_bytes(shape) | (length as u64) << 40;
            XxHash3_128::oneshot_with_seed(seed, bytemuck::cast_slice(floats))
                ^ XxHash3_128::oneshot(bytemuck::cast_slice(indices))
        })
    }

    #[inline]
    pub(crate) fn clusters(&self) -> &Clusters {
        self.clusters.get_or_init(|| {
            let mesh = TriangleMesh {
                vertices: &self.vertices,
                corners: self.corners(),
                triangulation: self.triangulation(),
                max_triangles: self.max_triangles,
                bounds: self.bounds(),
            };
            Clusters::new(&mesh, self.pattern.as_deref())
        })
    }

    /// Its clusters, if they have been built.
    #[inline]
    pub(crate) fn ready_clusters(&self) -> Option<&Clusters> {
        self.clusters.get()
    }

    pub fn is_prepared(&self) -> bool {
        self.ready_clusters().is_some()
    }

    pub(crate) fn has_colours(&self) -> bool {
        self.has_colours
    }

    /// Builds the clusters. Returns at once if another thread is already building them.
    pub fn help_prepare(&self) {
        if !self.claimed.swap(true, Ordering::Relaxed) {
            self.clusters();
        }
    }

    /// `None` if the polygons are already triangles.
    #[inline]
    fn triangulation(&self) -> Option<&Triangulation> {
        let make = || {
            let find =
                || self.polygons.indices.iter().fold(0, |highest, &index| index.max(highest));
            let highest =
                self.pattern.as_ref().map_or_else(find, |it| *it.highest_index.get_or_init(find));
            triangulate::table(&self.vertices, &self.polygons, highest, self.extent().all_finite)
        };
        self.triangulation.get_or_init(make).as_ref()
    }

    #[inline]
    pub(crate) fn corners(&self) -> TriangleList<'_> {
        TriangleList::new(&self.polygons, self.triangulation())
    }

    #[inline]
    fn extent(&self) -> &Extent {
        self.extent.get_or_init(|| {
            let points = || self.vertices.padded_positions();
            // Only the greatest exponent carries into the top bit. With no early exit, this runs on whole vectors.
            let carry = |value: &f32| value.abs().to_bits() + f32::MIN_POSITIVE.to_bits();
            if self.vertices.floats.iter().fold(0, |bits, value| bits | carry(value)) >> 31 == 0 {
                return Extent { bounds: Bounds::around(points()), all_finite: true };
            }
            let is_finite = |point: &[f32; 4]| point[..3].iter().all(|value| value.is_finite());
            let all_finite = points().all(|point| is_finite(&point));
            Extent { bounds: Bounds::around(points().filter(is_finite)), all_finite }
        })
    }
}
