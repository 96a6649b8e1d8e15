//! Geometry as it was sent. What the rasterizer derives from it is built when first needed or by an
//! idle thread, so that decoding and seeking never wait for it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use twox_hash::XxHash3_128;

use super::bounds::Bounds;
use super::cluster::{Clusters, Pattern};
use super::triangulate::{self, Triangulation};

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

    /// The position, and a fourth value that means nothing but makes it one load.
    #[inline(always)]
    pub(crate) fn padded_position(&self, index: u32) -> [f32; 4] {
        let floats = &self.floats[index as usize * self.stride..];
        floats.first_chunk().copied().unwrap_or_else(|| [floats[0], floats[1], floats[2], 0.0])
    }

    #[inline(always)]
    pub(crate) fn padded_positions(&self) -> impl Iterator<Item = [f32; 4]> {
        (0..self.count() as u32).map(|index| self.padded_position(index))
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

    pub(crate) fn most_triangles_each(&self) -> usize {
        self.corners_each().saturating_sub(2)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Triangle {
    /// Its polygon's number times the most triangles that a polygon can have, plus its place in the polygon.
    pub order: u32,
    pub corners: [u32; 3],
    /// Whether they wind against its polygon, as those of a strip's odd triangles do.
    pub is_reversed: bool,
}

impl Triangle {
    /// Its corners a, b and c, such that (b - a) x (c - a) points to its polygon's front.
    pub fn front_corners(self) -> [u32; 3] {
        let [a, b, c] = self.corners;
        if self.is_reversed { [a, c, b] } else { [a, b, c] }
    }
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
        let most_triangles = (polygons.count() * polygons.most_triangles_each()) as u32;
        Self {
            has_colours: vertices.colour.is_some(),
            vertices,
            most_triangles,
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
    pub fn most_triangles(&self) -> u32 {
        self.most_triangles
    }

    /// The triangles that are drawn, in order.
    pub fn triangles(&self) -> impl Iterator<Item = Triangle> {
        let mut reversed = self.reversed().iter().peekable();
        self.corners().drawn(self.most_triangles).map(move |(order, corners)| Triangle {
            order,
            corners,
            is_reversed: reversed.next_if_eq(&&order).is_some(),
        })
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
    pub(crate) fn clusters(&self) -> &Clusters {
        self.clusters.get_or_init(|| Clusters::new(self))
    }

    /// Its clusters, if they have been built.
    #[inline]
    pub(crate) fn ready_clusters(&self) -> Option<&Clusters> {
        self.clusters.get()
    }

    pub(crate) fn is_prepared(&self) -> bool {
        self.ready_clusters().is_some()
    }

    pub(crate) fn has_colours(&self) -> bool {
        self.has_colours
    }

    /// Builds the clusters, unless another thread has begun to: then ours is free for the next mesh.
    pub(crate) fn help_prepare(&self) {
        if !self.claimed.swap(true, Ordering::Relaxed) {
            self.clusters();
        }
    }

    pub(crate) fn pattern(&self) -> Option<&Pattern> {
        self.pattern.as_deref()
    }

    /// As [`triangulate::table`].
    #[inline]
    pub(crate) fn triangulation(&self) -> Option<&Triangulation> {
        let make = || {
            let find =
                || self.polygons.indices.iter().fold(0, |highest, &index| index.max(highest));
            let highest =
                self.pattern().map_or_else(find, |it| *it.highest_index.get_or_init(find));
            triangulate::table(&self.vertices, &self.polygons, highest, self.extent().all_finite)
        };
        self.triangulation.get_or_init(make).as_ref()
    }

    /// As [`Triangulation::reversed`].
    pub(crate) fn reversed(&self) -> &[u32] {
        self.triangulation().map_or(&[], |table| &table.reversed)
    }

    #[inline]
    pub(crate) fn corners(&self) -> Corners<'_> {
        match self.triangulation() {
            Some(table) => Corners { indices: table.corners.as_flattened(), stride: 3 },
            None => Corners { indices: &self.polygons.indices, stride: self.polygons.length },
        }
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

/// The vertices of each triangle of a mesh, by its order.
#[derive(Clone, Copy)]
pub(crate) struct Corners<'a> {
    indices: &'a [u32],
    stride: usize,
}

impl<'a> Corners<'a> {
    /// [`triangulate::LEFT_OUT`] for a triangle that is not drawn.
    #[inline(always)]
    pub fn of(self, order: u32) -> &'a [u32; 3] {
        let first = order as usize * self.stride;
        self.indices[first..first + 3].try_into().expect("the slice has 3 indices")
    }

    /// The order and the vertices of each of the first `count` triangles that is drawn.
    #[inline(always)]
    pub fn drawn(self, count: u32) -> impl Iterator<Item = (u32, [u32; 3])> {
        (0..count)
            .map(move |order| (order, *self.of(order)))
            .filter(|(_, corners)| corners[0] != triangulate::LEFT_OUT[0])
    }
}
