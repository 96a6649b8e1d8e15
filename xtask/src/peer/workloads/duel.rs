//! A workload in the style of the 1990s: about a thousand triangles, most of them large and textured.

use anyhow::Result;
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};
use vpxm_wire::protocol::{Fields, NodeName, Role, TextureFields, View};

use super::shaded::{dcs_fields, place, sunlit};
use super::writer::{Writer, around, grid_quads, ground, pairs};

const FRAMES: u32 = 600;
const TEXTURE_SIDE: u32 = 64;
const WALKERS: usize = 4;
/// A walker's boxes: the joint, half the size, and how far each swings. A box hangs from its joint.
const LIMBS: [([f32; 3], [f32; 3], f32); 6] = [
    ([0.0, 14.0, 0.0], [3.0, 2.5, 2.0], 0.05),
    ([0.0, 9.0, 0.0], [2.0, 0.8, 1.2], 0.0),
    ([-1.8, 8.0, 0.0], [0.8, 4.0, 1.0], 0.5),
    ([1.8, 8.0, 0.0], [0.8, 4.0, 1.0], -0.5),
    ([-3.8, 13.0, 1.0], [0.7, 0.7, 2.5], -0.2),
    ([3.8, 13.0, 1.0], [0.7, 0.7, 2.5], 0.2),
];

/// Fogged ground under a dome of scrolling cloud, with towers, cut-out trees and four walkers made of boxes.
pub fn duel(random: &mut Rng) -> Result<Writer> {
    let view =
        View { fog_colour: [0.5, 0.4, 0.35], fog_start: 100.0, fog_end: 1000.0, ..View::default() };
    let mut writer = sunlit(view)?;
    scenery(&mut writer, random)?;

    let point_sampled = TextureFields { point_sampled: true, ..Default::default() };
    let paints = [
        mottled(&mut writer, random, [130, 150, 80], point_sampled)?,
        writer.node(Role::Material, Fields::material([0.35, 0.4, 0.45], None))?,
    ];
    let mut limbs = Vec::new();
    for (index, (_, half, _)) in LIMBS.into_iter().enumerate() {
        let shape = hanging_box(&mut writer, paints[index % 2], half.into())?;
        for walker in 0..WALKERS {
            limbs.push((place(&mut writer, shape, Affine3A::IDENTITY)?, walker as f32, index));
        }
    }

    for frame in 0..FRAMES {
        let turns = frame as f32 / FRAMES as f32;
        for &(dcs, walker, limb) in &limbs {
            let (along, (joint, _, swing)) = (turns + walker / WALKERS as f32, LIMBS[limb]);
            let heading = Quat::from_rotation_y(-along * std::f32::consts::TAU);
            let body = Affine3A::from_rotation_translation(
                heading,
                around(along, 16.0 + 6.0 * walker, 0.0),
            );
            let bend = Quat::from_rotation_x(around(along * 20.0, swing, 0.0).x);
            let pose = body * Affine3A::from_rotation_translation(bend, joint.into());
            writer.encoder.flush(dcs, Role::Dcs, dcs_fields(pose), "")?;
        }
        writer.frame(around(-turns, 55.0, 12.0), Vec3::Y * 8.0)?;
    }
    Ok(writer)
}

fn scenery(writer: &mut Writer, random: &mut Rng) -> Result<()> {
    // Level in the middle, and hilly beyond the towers.
    let land = |x: f32, z: f32| {
        let rise = ((libm::hypotf(x, z) - 160.0) / 200.0).clamp(0.0, 1.0);
        Vec3::new(x, (ground(x, z, 0.0).y + 28.0) * rise, z)
    };
    let land_vertex = |(column, row): (u32, u32)| {
        let [x, z] = [column, row].map(|cell| cell as f32 * 100.0 - 700.0);
        let normal = (land(x, z + 1.0) - land(x, z)).cross(land(x + 1.0, z) - land(x, z));
        [&land(x, z).to_array()[..], &normal.to_array(), &[x / 100.0, z / 100.0]].concat()
    };
    let sand = mottled(writer, random, [200, 150, 90], TextureFields::default())?;
    let floats: Vec<_> = pairs(15).flat_map(land_vertex).collect();
    let [land, _] = writer.mesh(sand, (8, &floats), (4, &grid_quads(14)))?;
    place(writer, land, Affine3A::IDENTITY)?;

    let dome_vertex = |(column, row): (u32, u32)| {
        let latitude = around(row as f32 / 32.0 - 0.02, 1.0, 0.0);
        let inwards = -around(column as f32 / 8.0, latitude.x, latitude.z);
        let point = inwards * -800.0;
        [&point.to_array()[..], &inwards.to_array(), &[point.x / 500.0, point.z / 500.0]].concat()
    };
    let drifting = TextureFields { scroll: [0.0, 0.0, 0.04, 0.02], ..Default::default() };
    let cloud = mottled(writer, random, [170, 190, 255], drifting)?;
    let floats: Vec<_> = pairs(9).flat_map(dome_vertex).collect();
    let [dome, _] = writer.mesh(cloud, (8, &floats), (4, &grid_quads(8)))?;
    place(writer, dome, Affine3A::IDENTITY)?;

    let concrete = mottled(writer, random, [170, 170, 180], TextureFields::default())?;
    let tower = hanging_box(writer, concrete, Vec3::new(11.0, 18.0, 11.0))?;
    let cutout = TextureFields { cutout: true, point_sampled: true, ..Default::default() };
    let leaves = mottled(writer, random, [50, 170, 40], cutout)?;
    let card = pairs(2)
        .flat_map(|(x, y)| [x as f32 * 10.0 - 5.0, y as f32 * 15.0, 0.0, x as f32, y as f32]);
    let [tree, _] = writer.mesh(leaves, (5, &Vec::from_iter(card)), (4, &grid_quads(1)))?;
    for index in 0..28 {
        let (shape, radius, height) = [(tower, 115.0, 36.0), (tree, 80.0, 0.0)][index % 2];
        let spot = around(index as f32 / 28.0, radius + random.f32() * 30.0, height);
        let turn = Quat::from_rotation_y(random.f32() * 6.0);
        place(writer, shape, Affine3A::from_rotation_translation(turn, spot))?;
    }
    Ok(())
}

/// A box below the origin, with the whole texture on each side.
fn hanging_box(writer: &mut Writer, material: NodeName, half: Vec3) -> Result<NodeName> {
    let (mut floats, mut indices) = (Vec::new(), Vec::new());
    for side in 0..6 {
        let [normal, across, up] = [0, 1, 2].map(|turn| Vec3::AXES[(side / 2 + turn) % 3]);
        let normal = normal * [-1.0, 1.0][side % 2];
        for [u, v] in pairs(2).map(|(u, v)| [u as f32, v as f32]) {
            let corner = normal + across * (2.0 * u - 1.0) + up * (2.0 * v - 1.0);
            floats.extend(((corner - Vec3::Y) * half).to_array());
            floats.extend(normal.to_array().into_iter().chain([u, v]));
        }
        indices.extend(grid_quads(1).iter().map(|corner| corner + 4 * side as u32));
    }
    Ok(writer.mesh(material, (8, &floats), (4, &indices))?[0])
}

/// A material with blotches in each channel of a colour, opaque within a triangle.
fn mottled(
    writer: &mut Writer,
    random: &mut Rng,
    colour: [u8; 3],
    fields: TextureFields,
) -> Result<NodeName> {
    let blotches: Vec<_> = pairs(TEXTURE_SIDE / 4).map(|_| random.f32()).collect();
    let texel = |(x, y): (u32, u32)| {
        let blotch = blotches[(y / 4 * TEXTURE_SIDE / 4 + x / 4) as usize];
        let [red, green, blue] = colour.map(|channel| {
            (f32::from(channel) * (0.65 + 0.3 * blotch + 0.05 * random.f32())) as u8
        });
        let is_inside = x.abs_diff(TEXTURE_SIDE / 2) * 2 < TEXTURE_SIDE - y;
        [red, green, blue, if is_inside { 255 } else { 0 }]
    };
    let texels: Vec<_> = pairs(TEXTURE_SIDE).map(texel).collect();
    let texture = writer.node(Role::Texture, Fields::Texture(fields))?;
    writer.encoder.texels(texture, TEXTURE_SIDE, TEXTURE_SIDE, &texels)?;
    writer.node(Role::Material, Fields::material([1.0; 3], Some(texture)))
}
