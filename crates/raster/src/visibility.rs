//! The way back from the screen to polygons, for picking, blame and debug pictures.

use fearless_simd::Fallback;
use glam::Vec3;

use super::binning::ids::Ids;
use super::coverage::clip;
use super::geometry::polygons::Triangle;
use super::scene::{Draw, RenderScene};
use super::screen::{Screen, Supersampling, UNITS_PER_PIXEL};
use super::tile::{BLOCK, Tile};

/// The surface that won a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// An index into [`RenderScene::draws`].
    pub draw: usize,
    /// Counted from 0, as sent.
    pub polygon: u32,
    /// The distance along the line of sight.
    pub depth: f32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Sample {
    id: i32,
    reciprocal_depth: f32,
}

/// The winner of every sample of a frame.
pub struct Visibility {
    /// In samples.
    pub width: u32,
    pub height: u32,
    samples: Vec<Sample>,
    ids: Ids,
    /// By draw.
    triangles_per_polygon: Vec<u32>,
}

impl Visibility {
    pub(crate) fn new(
        scene: &RenderScene<'_>,
        screen: &Screen,
        ids: Ids,
        samples: Vec<Sample>,
    ) -> Self {
        let each = scene.draws.iter().map(|draw| draw.mesh.polygons().max_triangles_each() as u32);
        let [width, height] = screen.size.map(|side| side as u32);
        Self { width, height, samples, ids, triangles_per_polygon: each.collect() }
    }

    /// `None` for the background, and outside the frame.
    pub fn at(&self, x: u32, y: u32) -> Option<Hit> {
        let sample = self
            .samples
            .get(y as usize * self.width as usize + x as usize)
            .filter(|sample| x < self.width && sample.id != 0)?;
        let span = self.ids.span(sample.id);
        let draw = span.draw as usize;
        let polygon = (sample.id - span.first_id) as u32 / self.triangles_per_polygon[draw];
        Some(Hit { draw, polygon, depth: 1.0 / sample.reciprocal_depth })
    }
}

pub(crate) fn read_tile(tile: &mut Tile, rows: &mut [&mut [Sample]]) {
    tile.expand_all(Fallback::new(), &[u16::MAX; _]);
    for (y, samples) in rows.iter_mut().enumerate() {
        for (x, sample) in samples.iter_mut().enumerate() {
            let strip = &tile.strips[x / BLOCK];
            *sample = Sample {
                id: strip.ids[y][x % BLOCK],
                reciprocal_depth: f32::from_bits(strip.depths[y][x % BLOCK] as u32),
            };
        }
    }
}

impl RenderScene<'_> {
    /// Whether the eye is on a side of the triangle that its draw shows. The rasterizer may differ on a
    /// triangle that is edge-on to within 1/256 of a pixel.
    pub fn shows_side(&self, draw: &Draw<'_>, triangle: Triangle) -> bool {
        self.projection.shown_sign(draw.sides).is_none_or(|sign| {
            let placement = &self.placements[draw.placement as usize];
            let [a, b, c] = triangle.front_corners().map(|corner| {
                let point = Vec3::from(draw.mesh.vertices().position(corner)).as_dvec3();
                self.projection.matrix.transform_point3(placement.transform_point3(point))
            });
            (b - a).cross(c - a).dot(a) * f64::from(sign) > 0.0
        })
    }

    /// Visits a draw's triangles, hidden or not but not culled, clipped at the near plane and well outside
    /// the viewport. Each comes with its polygon's number,
    /// as a convex outline of (x, y, depth) with x and y in pixels.
    pub fn project_triangles(&self, draw: usize, mut visit: impl FnMut(u32, &[[f32; 3]])) {
        let (screen, draw) = (Screen::new(&self.projection, Supersampling::One), &self.draws[draw]);
        let matrix = screen.transform(&self.placements[draw.placement as usize]);
        for triangle in draw.mesh.triangles().filter(|&triangle| self.shows_side(draw, triangle)) {
            let points = triangle.corners.map(|corner| draw.mesh.vertices().position(corner));
            let corners =
                points.map(|[x, y, z]| matrix.map(|[a, b, c, d]| x * a + y * b + z * c + d));
            let mut outline = clip::triangle(corners, screen.near);
            for point in &mut outline {
                let pixels = |axis: usize| {
                    (point[axis] / point[2] + screen.half_size[axis]) / UNITS_PER_PIXEL
                };
                *point = [pixels(0), pixels(1), point[2]];
            }
            if !outline.is_empty() {
                visit(draw.mesh.polygon_of(triangle.order), &outline);
            }
        }
    }
}
