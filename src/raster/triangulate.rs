//! From polygons to triangles.

use glam::{DVec3, Vec3};

use super::{Polygons, Topology, Vertices};

/// Stands for a triangle that a bad polygon does not have.
pub const LEFT_OUT: [u32; 3] = [u32::MAX; 3];

/// Each triangle's vertices, by its order. `None` if the polygons are already just that.
/// `highest_index` and `all_finite` spare a look at each corner.
pub fn table(
    vertices: &Vertices,
    polygons: &Polygons,
    highest_index: u32,
    all_finite: bool,
) -> Option<Vec<[u32; 3]>> {
    let (each, count) = (polygons.most_triangles_each(), vertices.count() as u32);
    let all_in_range = highest_index < count;
    if each == 0 || (each == 1 && all_finite && all_in_range) {
        return None;
    }
    let is_finite = |&index: &u32| all_finite || Vec3::from(vertices.position(index)).is_finite();
    let mut table = vec![LEFT_OUT; polygons.count() * each];
    let mut kept = Vec::new();
    for (polygon, triangles) in
        polygons.indices.chunks_exact(polygons.length).zip(table.chunks_exact_mut(each))
    {
        let mut corners = &polygon[..each + 2];
        if !all_in_range {
            kept.clear();
            kept.extend(corners.iter().filter(|&&index| index < count));
            corners = &kept;
        }
        if !corners.iter().all(is_finite) {
            continue;
        }
        let mut triangles = triangles.iter_mut();
        let mut emit = |corners| triangles.next().into_iter().for_each(|next| *next = corners);
        match (polygons.topology, corners) {
            (_, [] | [_] | [_, _]) => {}
            (_, &[a, b, c]) => emit([a, b, c]),
            (Topology::Strip, _) => corners.array_windows().copied().for_each(emit),
            (Topology::Fan, _) => fan(corners, emit),
            (Topology::Loop, &[a, b, c, d]) => {
                quad(vertices, [a, b, c, d]).into_iter().for_each(emit)
            }
            (Topology::Loop, _) => outline(vertices, corners, emit),
        }
    }
    Some(table)
}

fn fan(corners: &[u32], emit: impl FnMut([u32; 3])) {
    corners[1..].array_windows().map(|&[b, c]| [corners[0], b, c]).for_each(emit);
}

/// Splits along the first diagonal, unless only the other lies inside.
#[inline]
fn quad(vertices: &Vertices, [a, b, c, d]: [u32; 4]) -> [[u32; 3]; 2] {
    let point = |index| Vec3::from(vertices.position(index)).as_dvec3();
    let folds = |p: DVec3, q: DVec3, r: DVec3, s: DVec3| {
        (q - p).cross(r - p).dot((r - p).cross(s - p)) < 0.0
    };
    let (p, q, r, s) = (point(a), point(b), point(c), point(d));
    if folds(p, q, r, s) && !folds(q, r, s, p) {
        [[b, c, d], [b, d, a]]
    } else {
        [[a, b, c], [a, c, d]]
    }
}

fn outline(vertices: &Vertices, corners: &[u32], mut emit: impl FnMut([u32; 3])) {
    let origin = Vec3::from(vertices.position(corners[0])).as_dvec3();
    let points: Vec<DVec3> = corners
        .iter()
        .map(|&index| Vec3::from(vertices.position(index)).as_dvec3() - origin)
        .collect();
    let areas = || points.array_windows().map(|&[b, c]| b.cross(c));
    let normal: DVec3 = areas().sum();
    // A fan is right whenever all of its triangles face the same way, which covers convex outlines.
    if areas().all(|area| area.dot(normal) >= 0.0) && normal != DVec3::ZERO {
        return fan(corners, emit);
    }
    let dropped = normal.abs().max_position();
    let flat = points.iter().map(|point| [point[(dropped + 1) % 3], point[(dropped + 2) % 3]]);
    let mut ears: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut ears);
    for ear in ears.as_chunks::<3>().0 {
        emit(ear.map(|corner| corners[corner as usize]));
    }
}
