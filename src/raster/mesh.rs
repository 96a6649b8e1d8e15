//! Geometry as it was sent. What the rasterizer derives from it is built when first needed, on a
//! rendering thread, so that decoding and seeking never pay for it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use twox_hash::XxHash3_128;

use super::cluster::Clusters;
use super::triangulate;

#[derive(Clone, Debug, PartialEq)]
pub struct Vertices {
    pub floats: Vec<f32>,
    /// Floats per vertex, of which the first three are the position.
    pub stride: usize,
    /// The float within a vertex at which each attribute starts.
    pub normal: Option<u8>,
    pub uv: Option<u8>,
    pub colour: Option<u8>,
}

impl Vertices {
    /// Positions alone.
    pub fn plain(points: &[[f32; 3]]) -> Self {
        Self {
            floats: points.as_flattened().to_vec(),
            stride: 3,
            normal: None,
            uv: None,
            colour: None,
        }
    }

    pub fn count(&self) -> usize {
        self.floats.len() / self.stride
    }

    #[inline(always)]
    pub fn position(&self, index: u32) -> [f32; 3] {
        self.attribute(index, 0)
    }

    #[inline(always)]
    pub fn attribute<const N: usize>(&self, index: u32, start: u8) -> [f32; N] {
        let first = index as usize * self.stride + usize::from(start);
        self.floats[first..first + N].try_into().expect("the slice has N floats")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    /// An outline, which may be concave. Its last index closes it and is not a corner.
    Loop = 0,
    Strip = 1,
    Fan = 2,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Polygons {
    pub indices: Vec<u32>,
    /// Indices per polygon.
    pub length: usize,
    pub topology: Topology,
}

impl Polygons {
    pub fn count(&self) -> usize {
        self.indices.len().checked_div(self.length).unwrap_or(0)
    }

    pub fn corners_each(&self) -> usize {
        self.length.saturating_sub(usize::from(self.topology == Topology::Loop))
    }

    pub(super) fn most_triangles_each(&self) -> usize {
        self.corners_each().saturating_sub(2)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Triangle {
    /// Its polygon's number times the most triangles that a polygon can have, plus its place in the polygon.
    pub order: u32,
    pub corners: [u32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: [f32; 3],
    pub high: [f32; 3],
}

/// What culling reads for every draw comes first, to share cache lines.
#[repr(C)]
pub struct Mesh {
    most_triangles: u32,
    has_colours: bool,
    claimed: AtomicBool,
    extent: OnceLock<Extent>,
    clusters: OnceLock<Clusters>,
    vertices: Arc<Vertices>,
    polygons: Arc<Polygons>,
    corners: OnceLock<Vec<[u32; 3]>>,
    hash: OnceLock<u128>,
}

struct Extent {
    bounds: Option<Bounds>,
    all_finite: bool,
}

impl Mesh {
    pub fn new(vertices: impl Into<Arc<Vertices>>, polygons: impl Into<Arc<Polygons>>) -> Self {
        let (vertices, polygons) = (vertices.into(), polygons.into());
        Self {
            has_colours: vertices.colour.is_some(),
            vertices,
            most_triangles: (polygons.count() * polygons.most_triangles_each()) as u32,
            polygons,
            extent: OnceLock::new(),
            clusters: OnceLock::new(),
            claimed: AtomicBool::new(false),
            corners: OnceLock::new(),
            hash: OnceLock::new(),
        }
    }

    pub fn vertices(&self) -> &Vertices {
        &self.vertices
    }

    pub fn polygons(&self) -> &Polygons {
        &self.polygons
    }

    /// The number of triangles if no polygon is bad.
    pub fn most_triangles(&self) -> u32 {
        self.most_triangles
    }

    /// The triangles that are drawn, in order. Worked out anew on each call.
    pub fn triangles(&self) -> Vec<Triangle> {
        triangulate::all(&self.vertices, &self.polygons, self.extent().all_finite)
    }

    pub fn polygon_of(&self, triangle_order: u32) -> u32 {
        triangle_order / self.polygons.most_triangles_each().max(1) as u32
    }

    /// Of the finite vertices, if there are any.
    #[inline]
    pub fn bounds(&self) -> Option<&Bounds> {
        self.extent().bounds.as_ref()
    }

    /// A hash of the data, the same on every little-endian platform.
    pub fn content_hash(&self) -> u128 {
        *self.hash.get_or_init(|| {
            let (vertices, polygons) = (&*self.vertices, &*self.polygons);
            let [normal, uv, colour] =
                [vertices.normal, vertices.uv, vertices.colour].map(|start| start.unwrap_or(0));
            let shape = u64::from_le_bytes([
                vertices.stride as u8,
                normal,
                uv,
                colour,
                polygons.topology as u8,
                0,
                0,
                0,
            ]);
            let seed = shape | (polygons.length as u64) << 40;
            XxHash3_128::oneshot_with_seed(seed, bytemuck::cast_slice(&vertices.floats))
                ^ XxHash3_128::oneshot(bytemuck::cast_slice(&polygons.indices))
        })
    }

    #[inline]
    pub(super) fn clusters(&self) -> &Clusters {
        self.clusters.get_or_init(|| Clusters::new(self))
    }

    pub(super) fn has_colours(&self) -> bool {
        self.has_colours
    }

    pub(super) fn has_clusters(&self) -> bool {
        self.clusters.get().is_some()
    }

    /// Builds the clusters, unless another thread has begun to: then ours is free for the next mesh.
    pub(super) fn help_prepare(&self) {
        if !self.claimed.swap(true, Ordering::Relaxed) {
            self.clusters();
        }
    }

    /// A drawn triangle's vertices. Only shading needs the table.
    #[inline]
    pub(super) fn corners(&self, order: u32) -> [u32; 3] {
        let table = self.corners.get_or_init(|| {
            let mut table = vec![[0; 3]; self.most_triangles as usize];
            for triangle in self.triangles() {
                table[triangle.order as usize] = triangle.corners;
            }
            table
        });
        table[order as usize]
    }

    #[inline]
    fn extent(&self) -> &Extent {
        self.extent.get_or_init(|| {
            let (mut bounds, mut all_finite) = (Bounds::EMPTY, true);
            for vertex in self.vertices.floats.chunks_exact(self.vertices.stride) {
                let point = [vertex[0], vertex[1], vertex[2]];
                if point.iter().all(|value| value.is_finite()) {
                    bounds.include(point);
                } else {
                    all_finite = false;
                }
            }
            Extent { bounds: (bounds != Bounds::EMPTY).then_some(bounds), all_finite }
        })
    }
}

impl Bounds {
    pub(super) const EMPTY: Self = Self { low: [f32::INFINITY; 3], high: [f32::NEG_INFINITY; 3] };

    #[inline(always)]
    pub(super) fn include(&mut self, point: [f32; 3]) {
        for (axis, value) in point.into_iter().enumerate() {
            // Plain comparisons compile to one instruction; `min` and `max` would also handle NaN.
            self.low[axis] = if value < self.low[axis] { value } else { self.low[axis] };
            self.high[axis] = if value > self.high[axis] { value } else { self.high[axis] };
        }
    }
}
