//! From polygons to triangles.

use glam::{DVec3, Vec3};

use super::polygons::{Polygons, Topology, Vertices};

/// Stands for a triangle that a bad polygon does not have.
pub const LEFT_OUT: [u32; 3] = [u32::MAX; 3];

/// A mesh's triangles, by their order.
#[derive(Clone, PartialEq, Eq)]
pub struct Triangulation {
    pub corners: Vec<[u32; 3]>,
    /// The orders, ascending, of those that wind against their polygon.
    /// Swapping their corners instead would change how their depths and colours round.
    pub reversed: Vec<u32>,
}

/// `None` if the polygons are already just triangles.
/// `highest_index` and `all_finite` spare a look at each corner.
pub fn table(
    vertices: &Vertices,
    polygons: &Polygons,
    highest_index: u32,
    all_finite: bool,
) -> Option<Triangulation> {
    let (each, count) = (polygons.max_triangles_each(), vertices.count() as u32);
    let all_in_range = highest_index < count;
    if each == 0 || (each == 1 && all_finite && all_in_range) {
        return None;
    }
    let is_finite = |&index: &u32| all_finite || Vec3::from(vertices.position(index)).is_finite();
    let mut table = vec![LEFT_OUT; polygons.count() * each];
    let (mut kept, mut reversed) = (Vec::new(), Vec::new());
    let polygons_and_triangles =
        polygons.indices.chunks_exact(polygons.length).zip(table.chunks_exact_mut(each));
    for (number, (polygon, triangles)) in polygons_and_triangles.enumerate() {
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
        let mut reverse = |place: usize| reversed.push((number * each + place) as u32);
        match (polygons.topology, corners) {
            (_, [] | [_] | [_, _]) => {}
            (_, &[a, b, c]) => emit([a, b, c]),
            (Topology::Strip, _) => {
                corners.array_windows().copied().for_each(emit);
                (1..corners.len() - 2).step_by(2).for_each(&mut reverse);
            }
            (Topology::Fan, _) => fan(corners, emit),
            (Topology::Loop, &[a, b, c, d]) => {
                quad(vertices, [a, b, c, d]).into_iter().for_each(emit)
            }
            (Topology::Loop, _) => outline(vertices, corners, emit, reverse),
        }
    }
    Some(Triangulation { corners: table, reversed })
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

/// `reverse` gets the place of each triangle that winds against the outline.
fn outline(
    vertices: &Vertices,
    corners: &[u32],
    mut emit: impl FnMut([u32; 3]),
    mut reverse: impl FnMut(usize),
) {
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
    for (place, ear) in ears.as_chunks::<3>().0.iter().take(corners.len() - 2).enumerate() {
        let [a, b, c] = ear.map(|corner| points[corner as usize]);
        if (b - a).cross(c - a)[dropped] * normal[dropped] < 0.0 {
            reverse(place);
        }
        emit(ear.map(|corner| corners[corner as usize]));
    }
}

/// The vertices of each triangle of a mesh, by its order.
#[derive(Clone, Copy)]
pub struct TriangleList<'a> {
    indices: &'a [u32],
    stride: usize,
}

impl<'a> TriangleList<'a> {
    #[inline]
    pub fn new(polygons: &'a Polygons, triangulation: Option<&'a Triangulation>) -> Self {
        match triangulation {
            Some(table) => Self { indices: table.corners.as_flattened(), stride: 3 },
            None => Self { indices: &polygons.indices, stride: polygons.length },
        }
    }

    /// [`LEFT_OUT`] for a triangle that is not drawn.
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
            .filter(|(_, corners)| corners[0] != LEFT_OUT[0])
    }
}
