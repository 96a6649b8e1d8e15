//! Lit workloads at the two ends of triangle size.

use anyhow::Result;
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};
use vpxm_wire::protocol::{Fields, NodeName, Role, TextureFields, View};

use super::shaded::{ball, place, sunlit};
use super::writer::{Writer, around, grid_quads, pairs, scatter};

const FRAMES: u32 = 300;
const TEXTURE_SIDE: u32 = 512;
/// The length over which a texture repeats.
const REPEAT: f32 = 120.0;

/// A hall with pillars and low walls. Each side of each is one quad.
pub fn rooms(random: &mut Rng) -> Result<Writer> {
    let mut writer = sunlit(View::default())?;
    let materials = (0..6).map(|_| bricks(&mut writer, random)).collect::<Result<Vec<_>>>()?;
    let mut boxes = vec![(Vec3::new(0.0, 80.0, 0.0), Vec3::new(450.0, 80.0, 450.0))];
    for index in 0..12 {
        let size = if index % 2 == 0 { [15.0, 80.0, 15.0] } else { [60.0, 25.0, 10.0] };
        boxes.push((around(index as f32 / 12.0, 300.0, size[1]), size.into()));
    }
    for (centre, half) in boxes {
        for (axis, side) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
            let (across, up) = ((axis + 1) % 3, (axis + 2) % 3);
            let vertex = |(column, row): (u32, u32)| {
                let mut offset = Vec3::splat(side);
                (offset[across], offset[up]) = (column as f32 * 2.0 - 1.0, row as f32 * 2.0 - 1.0);
                let point = centre + offset * half;
                [point.x, point.y, point.z, point[across] / REPEAT, point[up] / REPEAT]
            };
            let floats: Vec<_> = pairs(2).flat_map(vertex).collect();
            let material = materials[random.usize(..materials.len())];
            let [quad, _] = writer.mesh(material, (5, &floats), (4, &grid_quads(1)))?;
            place(&mut writer, quad, Affine3A::IDENTITY)?;
        }
    }
    fly(writer, 170.0)
}

/// Smooth balls, whose triangles are a few pixels each.
pub fn dense(random: &mut Rng) -> Result<Writer> {
    let mut writer = sunlit(View::default())?;
    let ball = ball(&mut writer, 40)?;
    for _ in 0..80 {
        let turn = Quat::from_rotation_x(random.f32() * 6.0);
        let spot = scatter(random, Vec3::new(150.0, 90.0, 150.0)) + Vec3::Y * 50.0;
        place(&mut writer, ball, Affine3A::from_rotation_translation(turn, spot))?;
    }
    fly(writer, 330.0)
}

fn fly(mut writer: Writer, radius: f32) -> Result<Writer> {
    for frame in 0..FRAMES {
        writer.frame(around(frame as f32 / FRAMES as f32, radius, 60.0), Vec3::Y * 50.0)?;
    }
    Ok(writer)
}

/// A material with rough bricks of some colour.
fn bricks(writer: &mut Writer, random: &mut Rng) -> Result<NodeName> {
    let diffuse = [(); 3].map(|()| 0.5 + random.f32() / 2.0);
    let texel = |(x, y): (u32, u32)| {
        let is_mortar = y % 32 < 3 || (x + y / 32 % 2 * 32) % 64 < 3;
        let grey = if is_mortar { 70 } else { 190 } + random.u8(..60);
        [grey, grey, grey, 255]
    };
    let texture = writer.node(Role::Texture, Fields::Texture(TextureFields::default()))?;
    let texels: Vec<_> = pairs(TEXTURE_SIDE).map(texel).collect();
    writer.encoder.texels(texture, TEXTURE_SIDE, TEXTURE_SIDE, &texels)?;
    writer.node(Role::Material, Fields::material(diffuse, Some(texture)))
}
