//! The one shape that all of a mech's bones wear: an implicit surface, cut into slices along +y.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use vpxm::bake::Mesh;

use super::noise::Noise;
use super::solid::heading;

/// The capsule's axis runs from the origin to y = 1.
pub const RADIUS: f32 = 0.2;
const ROUGHNESS: f32 = 0.045;
const SLICES: [f32; 6] = [-0.1, 0.05, 0.35, 0.65, 0.95, 1.1];
const SIDES: u32 = 8;

/// Negative inside the limb.
pub fn field(seed: u32, point: Vec3) -> f32 {
    let from_axis = point.distance(Vec3::Y * point.y.clamp(0.0, 1.0));
    from_axis - RADIUS + ROUGHNESS * Noise { seed, octaves: 3 }.at(point * 3.0)
}

/// A closed mesh of triangles whose vertices lie on the surface.
pub fn polygonise(seed: u32) -> Mesh {
    let surface = |mut inside: Vec3, outwards: Vec3| {
        let mut outside = inside + outwards * 2.0 * RADIUS;
        for _ in 0..16 {
            let middle = inside.midpoint(outside);
            *(if field(seed, middle) < 0.0 { &mut inside } else { &mut outside }) = middle;
        }
        inside
    };
    let mut mesh = Mesh::default();
    for y in SLICES {
        let spokes = (0..SIDES).map(|side| heading(TAU * (side as f32 + 0.5) / SIDES as f32));
        mesh.positions.extend(spokes.map(|spoke| surface(Vec3::Y * y, spoke)));
    }
    let poles = mesh.positions.len() as u32;
    mesh.positions.extend([surface(Vec3::ZERO, Vec3::NEG_Y), surface(Vec3::Y, Vec3::Y)]);
    // Projected from one side, as a seam would open the mesh.
    mesh.uvs = mesh
        .positions
        .iter()
        .map(|point| Vec2::new(point.x + 0.6 * point.z, point.y) * 0.6)
        .collect();

    let last_slice = poles - SIDES;
    for (this, next) in (0..SIDES).map(|side| (side, (side + 1) % SIDES)) {
        mesh.add_polygon(&[poles, next, this]);
        for low in (0..last_slice).step_by(SIDES as usize) {
            mesh.add_polygon(&[low + this, low + next, low + SIDES + next]);
            mesh.add_polygon(&[low + this, low + SIDES + next, low + SIDES + this]);
        }
        mesh.add_polygon(&[poles + 1, last_slice + this, last_slice + next]);
    }
    mesh
}
