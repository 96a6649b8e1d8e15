//! A low dome of drifting cloud. Its rim is so far off that the fog fades it into the horizon.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use glam::{Vec2, Vec3};
use vpxm::bake::{Material, Mesh, Model, Part, Scroll, Texture};

use super::light;
use super::solid::heading;
use super::textures::Bitmaps;

pub const RADIUS: f32 = 3600.0;
const HEIGHT: f32 = 330.0;
const CLOUD_REPEAT: f32 = 1900.0;
const RINGS: u32 = 8;
const SIDES: u32 = 24;

pub fn dome(bitmaps: &Bitmaps) -> Arc<Model> {
    let mut mesh = Mesh::default();
    for (ring, side) in (0..=RINGS).flat_map(|ring| (0..SIDES).map(move |side| (ring, side))) {
        let (out, up) = libm::sincosf(FRAC_PI_2 * ring as f32 / RINGS as f32);
        let point =
            heading(TAU * side as f32 / SIDES as f32) * out * RADIUS + Vec3::Y * up * HEIGHT;
        mesh.positions.push(point);
        mesh.normals.push(light::sunless_normal());
        mesh.uvs.push(Vec2::new(point.x, point.z) / CLOUD_REPEAT);
        if ring > 0 {
            let [here, next] = [side, (side + 1) % SIDES].map(|side| ring * SIDES + side);
            mesh.add_polygon(&[here, next, next - SIDES, here - SIDES]);
        }
    }
    let scroll = Scroll { offset: Vec2::ZERO, velocity: Vec2::new(0.006, 0.002) };
    let texture = Some(Texture::new(&bitmaps.clouds, scroll));
    let material = Arc::new(Material::new("clouds", light::luminous(Vec3::ONE), texture));
    Model::new("sky dome", vec![Part { material, mesh }])
}
