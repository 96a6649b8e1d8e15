//! Polygon edges as they were sent, without the diagonals that triangulation adds, and without hidden lines.

use glam::{DVec3, Vec3};
use itertools::{Itertools, iproduct};
use tiny_skia::{Paint, PathBuilder, Pixmap, Stroke, Transform};
use vpxm_image::Image;
use vpxm_raster::{Draw, Hit, Projection, RenderScene, Topology, Triangle, Visibility};

use super::footprint::{Side, corners, to_screen};

const INK: [u8; 3] = [170, 255, 200];
/// An edge shows unless the surfaces all around it are nearer than this share of its depth.
const DEPTH_SLACK: f64 = 0.999;

/// `visibility` has one sample a pixel, and `image` holds the shaded picture.
pub fn draw_over(scene: &RenderScene<'_>, visibility: &Visibility, image: &mut Image) {
    let mut lines = PathBuilder::new();
    for (draw, polygon) in polygons_shown(visibility) {
        let (mesh, to_screen) = (scene.draws[draw].mesh, to_screen(scene, draw));
        let project = |index| Vec3::from(mesh.vertices().position(index)).as_dvec3();
        let indices: Vec<_> = corners(mesh, polygon).collect();
        let points: Vec<_> =
            indices.iter().map(|&index| to_screen.transform_point3(project(index))).collect();
        for edge in edges(mesh.polygons().topology, points.len()) {
            if is_culled(scene, &scene.draws[draw], &indices, edge) {
                continue;
            }
            if let Some(ends) = on_screen(&scene.projection, edge.map(|corner| points[corner])) {
                let is_own = |hit: Hit| (hit.draw, hit.polygon) == (draw, polygon);
                trace(&mut lines, ends, visibility, is_own);
            }
        }
    }
    let mut ink = Pixmap::new(visibility.width, visibility.height).expect("a viewport has pixels");
    if let Some(path) = lines.finish() {
        let hairline = Stroke { width: 0.0, ..Stroke::default() };
        ink.stroke_path(&path, &Paint::default(), &hairline, Transform::identity(), None);
    }
    let pixels = image.reshape(visibility.width, visibility.height).as_chunks_mut::<3>().0;
    for (pixel, ink) in pixels.iter_mut().zip(ink.pixels()) {
        let alpha = u32::from(ink.alpha());
        for (channel, line) in pixel.iter_mut().zip(INK) {
            *channel =
                ((u32::from(*channel / 3) * (255 - alpha) + u32::from(line) * alpha) / 255) as u8;
        }
    }
}

fn polygons_shown(visibility: &Visibility) -> Vec<(usize, u32)> {
    let samples = iproduct!(0..visibility.height, 0..visibility.width);
    let hits = samples.filter_map(|(y, x)| visibility.at(x, y));
    hits.map(|hit| (hit.draw, hit.polygon)).dedup().sorted_unstable().dedup().collect()
}

fn edges(topology: Topology, corners: usize) -> impl Iterator<Item = [usize; 2]> {
    let crosswise = (2..corners).filter_map(move |corner| match topology {
        Topology::Loop => (corner == corners - 1).then_some([0, corner]),
        Topology::Fan => Some([0, corner]),
        Topology::Strip => Some([corner - 2, corner]),
    });
    (1..corners).map(|corner| [corner - 1, corner]).chain(crosswise)
}

/// Whether the triangles beside an edge are culled, though others of its strip or fan show.
fn is_culled(
    scene: &RenderScene<'_>,
    draw: &Draw<'_>,
    indices: &[u32],
    [from, to]: [usize; 2],
) -> bool {
    let topology = draw.mesh.polygons().topology;
    let shows = |last: usize| {
        let first = if topology == Topology::Strip { last - 2 } else { 0 };
        let places = [first, last - 1, last];
        let (corners, is_reversed) = (places.map(|place| indices[place]), first % 2 == 1);
        places.contains(&from)
            && scene.shows_side(draw, Triangle { order: 0, corners, is_reversed })
    };
    topology != Topology::Loop && !(to.max(2)..indices.len().min(to + 2)).any(shows)
}

/// The part of an edge within the view, as (x, y, 1 / depth) in pixels.
fn on_screen(projection: &Projection, [mut from, mut to]: [DVec3; 2]) -> Option<[DVec3; 2]> {
    for side in Side::ALL {
        let (before, after) =
            (side.clearance(projection, from, 0.0), side.clearance(projection, to, 0.0));
        match (before >= 0.0, after >= 0.0) {
            (true, true) => {}
            (true, false) => to = from.lerp(to, before / (before - after)),
            (false, true) => from = to.lerp(from, after / (after - before)),
            (false, false) => return None,
        }
    }
    let size = DVec3::new(projection.width.into(), projection.height.into(), 0.0);
    let ends = [from, to].map(|point| point.with_z(1.0) / point.z + size / 2.0);
    // Rounding can throw the ends of an enormous edge far outside.
    let is_valid = |end: &DVec3| end.is_finite() && end.x.abs() + end.y.abs() < 65536.0;
    ends.iter().all(is_valid).then_some(ends)
}

/// Walks an edge a pixel at a time, and adds a line for each stretch that shows.
fn trace(
    lines: &mut PathBuilder,
    [from, to]: [DVec3; 2],
    visibility: &Visibility,
    is_own: impl Fn(Hit) -> bool,
) {
    let steps = (to - from).truncate().abs().max_element().ceil().max(1.0) as u32;
    let along = |step: f64| from.lerp(to, step / f64::from(steps));
    let shows = |step: u32| {
        let point = along(f64::from(step) + 0.5);
        [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5], [0.5, 0.5]].into_iter().any(|[across, down]| {
            let x = ((point.x + across) as u32).min(visibility.width - 1);
            let y = ((point.y + down) as u32).min(visibility.height - 1);
            let hides = |hit: Hit| !is_own(hit) && f64::from(hit.depth) * point.z < DEPTH_SLACK;
            !visibility.at(x, y).is_some_and(hides)
        })
    };
    let mut is_drawing = false;
    for step in 0..=steps {
        if is_drawing != (step < steps && shows(step)) {
            let point = along(step.into()).as_vec3();
            if is_drawing {
                lines.line_to(point.x, point.y)
            } else {
                lines.move_to(point.x, point.y)
            }
            is_drawing = !is_drawing;
        }
    }
}
