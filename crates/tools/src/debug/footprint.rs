//! Where a draw falls on the screen, whether or not it shows.

use std::ops::Range;

use glam::{DAffine3, DVec3};
use itertools::iproduct;
use serde::Serialize;
use smallvec::SmallVec;
use vpxm_raster::{Mesh, Projection, RenderScene};

/// A face of the view's frustum. It prints as the place beyond it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, derive_more::Display)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    #[display("behind the eye or the near plane")]
    Near,
    #[display("beyond the far plane")]
    Far,
    #[display("to the left")]
    Left,
    #[display("to the right")]
    Right,
    #[display("above")]
    Top,
    #[display("below")]
    Bottom,
}

impl Side {
    pub(crate) const ALL: [Self; 6] =
        [Self::Near, Self::Far, Self::Left, Self::Right, Self::Top, Self::Bottom];

    /// Negative outside. `point` is (x * w, y * w, w), and `margin` widens the viewport, in pixels.
    pub(crate) fn clearance(self, projection: &Projection, point: DVec3, margin: f64) -> f64 {
        let reach = |side: u32| (f64::from(side) / 2.0 + margin) * point.z;
        match self {
            Self::Near => point.z - f64::from(projection.near),
            Self::Far => f64::from(projection.far) - point.z,
            Self::Left => reach(projection.width) + point.x,
            Self::Right => reach(projection.width) - point.x,
            Self::Top => reach(projection.height) + point.y,
            Self::Bottom => reach(projection.height) - point.y,
        }
    }
}

/// From a draw's vertices to (x * w, y * w, w).
pub(crate) fn to_screen(scene: &RenderScene<'_>, draw: usize) -> DAffine3 {
    scene.projection.matrix * scene.placements[scene.draws[draw].placement as usize]
}

/// The side of the view beyond which all of a draw's bounding box lies, if there is one.
pub(crate) fn outside(scene: &RenderScene<'_>, draw: usize) -> Option<Side> {
    let (bounds, to_screen) = (scene.draws[draw].mesh.bounds()?, to_screen(scene, draw));
    let [x, y, z] = [0, 1, 2].map(|axis| [bounds.low[axis], bounds.high[axis]].map(f64::from));
    let corners = iproduct!(x, y, z).map(|corner| to_screen.transform_point3(corner.into()));
    let corners: SmallVec<[_; 8]> = corners.collect();
    // The rasterizer works in f32, so a box that only just misses counts as inside.
    let (near, far) = (scene.projection.near * 0.999, scene.projection.far * 1.001);
    let projection = Projection { near, far, ..scene.projection };
    let excludes =
        |side: &Side| corners.iter().all(|&at| side.clearance(&projection, at, 1.0) < 0.0);
    Side::ALL.into_iter().find(excludes)
}

/// A triangle's part between the near and far planes: convex, as (x, y, 1 / depth) in pixels.
pub(crate) struct Outline(SmallVec<[DVec3; 10]>);

/// Visits the outline of each of a draw's triangles, with its polygon's number.
pub(crate) fn outlines(scene: &RenderScene<'_>, draw: usize, mut visit: impl FnMut(u32, &Outline)) {
    if outside(scene, draw).is_some() {
        return;
    }
    let (least, mut outline) = (1.0 / f64::from(scene.projection.far), Outline(SmallVec::new()));
    scene.project_triangles(draw, |polygon, points| {
        let corner = |&[x, y, w]: &[f32; 3]| DVec3::new(x.into(), y.into(), 1.0 / f64::from(w));
        outline.0.clear();
        let mut previous = corner(&points[points.len() - 1]);
        for point in points.iter().map(corner) {
            if (point.z >= least) != (previous.z >= least) {
                outline.0.push(previous.lerp(point, (least - previous.z) / (point.z - previous.z)));
            }
            outline.0.extend((point.z >= least).then_some(point));
            previous = point;
        }
        visit(polygon, &outline);
    });
}

impl Outline {
    /// The pixel rows whose centres it reaches.
    pub fn rows(&self, height: u32) -> Range<usize> {
        let heights = || self.0.iter().map(|point| point.y);
        centres(heights().fold(f64::MAX, f64::min), heights().fold(f64::MIN, f64::max), height)
    }

    /// The pixels of a row whose centres it covers.
    pub fn columns(&self, row: usize, width: u32) -> Range<usize> {
        let span = self.crossing(row as f64 + 0.5);
        span.map_or(0..0, |[left, right]| centres(left.x, right.x, width))
    }

    /// The depth at a point, if it covers that point.
    pub fn depth_at(&self, [x, y]: [f64; 2]) -> Option<f32> {
        let [left, right] = self.crossing(y)?;
        let depth = || 1.0 / left.lerp(right, (x - left.x) / (right.x - left.x)).z;
        (left.x..right.x).contains(&x).then(|| depth() as f32)
    }

    /// Each edge is followed from its top, so two outlines that share it agree on where it lies.
    fn crossing(&self, y: f64) -> Option<[DVec3; 2]> {
        let (mut span, mut previous) = (None, *self.0.last()?);
        for &point in &self.0 {
            let (top, end) =
                if point.y < previous.y { (point, previous) } else { (previous, point) };
            if (top.y..end.y).contains(&y) {
                let at = top.lerp(end, (y - top.y) / (end.y - top.y));
                let [left, right] = span.unwrap_or([at; 2]);
                let left = if at.x < left.x { at } else { left };
                span = Some([left, if at.x > right.x { at } else { right }]);
            }
            previous = point;
        }
        span
    }
}

fn centres(from: f64, to: f64, count: u32) -> Range<usize> {
    let first = |edge: f64| ((edge - 0.5).ceil() as usize).min(count as usize);
    first(from)..first(to)
}

/// A polygon's vertex numbers, less any that are out of range.
pub(crate) fn corners(mesh: &Mesh, polygon: u32) -> impl Iterator<Item = u32> {
    let (polygons, count) = (mesh.polygons(), mesh.vertices().count());
    let indices =
        &polygons.indices[polygon as usize * polygons.length..][..polygons.corners_each()];
    indices.iter().copied().filter(move |&index| (index as usize) < count)
}
