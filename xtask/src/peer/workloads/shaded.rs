//! A workload that uses every shading feature at once.

use anyhow::Result;
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};
use vpxm::Profile;
use vpxm_wire::protocol::{BAKED1_INIT, Fields, LightFields, NodeName, Role, TextureFields, View};

use super::writer::{Writer, around, grid_quads, ground, pairs, scatter};

const FRAMES: u32 = 300;
const TEXTURE_SIDE: u32 = 128;
pub const MOVING_BALLS: usize = 20;

/// Textured hills, scrolling water, cut-out trees and balls with vertex colours, some of which move.
pub fn grove(random: &mut Rng) -> Result<Writer> {
    let sky = [0.45, 0.5, 0.6];
    let view = View {
        background: sky,
        fog_colour: sky,
        fog_start: 200.0,
        fog_end: 2000.0,
        ..View::default()
    };
    let mut writer = sunlit(view)?;

    let grass = textured(&mut writer, [0.5, 0.7, 0.3], 0.0, false)?;
    for (column, row) in pairs(12) {
        let along = |patch: u32, cell: u32| (patch * 8 + cell) as f32 * 25.0 - 1200.0;
        let points = pairs(9).map(|(x, z)| ground(along(column, x), along(row, z), 0.0));
        let patch = mapped(&mut writer, grass, points, 8)?;
        place(&mut writer, patch, Affine3A::IDENTITY)?;
    }
    let water = textured(&mut writer, [0.2, 0.35, 0.8], 0.3, false)?;
    let along = |cell: u32| cell as f32 * 2400.0 - 1200.0;
    let lake =
        mapped(&mut writer, water, pairs(2).map(|(x, z)| [along(x), -14.0, along(z)].into()), 1)?;
    place(&mut writer, lake, Affine3A::IDENTITY)?;

    let leaves = textured(&mut writer, [0.15, 0.45, 0.15], 0.0, true)?;
    let card = pairs(2)
        .flat_map(|(x, y)| [x as f32 * 30.0 - 15.0, y as f32 * 45.0, 0.0, x as f32, y as f32]);
    let [tree, _] = writer.mesh(leaves, (5, &Vec::from_iter(card)), (4, &grid_quads(1)))?;
    let ball = ball(&mut writer, 12)?;
    let mut balls = Vec::new();
    for index in 0..520 {
        let spot = scatter(random, Vec3::splat(1100.0));
        let turn = Quat::from_rotation_y(random.f32() * 6.0);
        let pose = Affine3A::from_rotation_translation(turn, ground(spot.x, spot.z, 0.0));
        match index % 4 {
            0 => balls.push((place(&mut writer, ball, pose)?, pose)),
            _ => _ = place(&mut writer, tree, pose)?,
        }
    }

    for frame in 0..FRAMES {
        let turns = frame as f32 / FRAMES as f32;
        for &(dcs, pose) in &balls[..MOVING_BALLS] {
            let moved = pose * Affine3A::from_translation(around(turns * 3.0, 40.0, 30.0));
            writer.encoder.flush(dcs, Role::Dcs, dcs_fields(moved), "")?;
        }
        writer.frame(around(turns, 700.0, 70.0), around(turns + 0.25, 300.0, 0.0))?;
    }
    Ok(writer)
}

/// An empty scene with one light.
pub fn sunlit(view: View) -> Result<Writer> {
    let mut writer = Writer::new(Profile::baked1(), BAKED1_INIT, view)?;
    let sun = Fields::Light(LightFields {
        colour: [0.9, 0.85, 0.7],
        direction: [1.0, -1.2, 0.4],
        ambient: [0.25; 3],
        dcs: None,
    });
    writer.node(Role::Light, sun)?;
    Ok(writer)
}

/// A material with soft stripes, opaque within a disc.
fn textured(writer: &mut Writer, diffuse: [f32; 3], speed: f32, cutout: bool) -> Result<NodeName> {
    // Equal texels would let a renderer share one texture among the materials.
    let phase = diffuse[0];
    let texel = |(x, y): (u32, u32)| {
        let [u, v] = [x, y].map(|at| at as f32 / TEXTURE_SIDE as f32);
        let grey =
            (around(u * 3.0 + v, 30.0, 0.0).x + around(v * 5.0 + phase, 25.0, 0.0).z + 190.0) as u8;
        [grey, grey, grey, if libm::hypotf(u - 0.5, v - 0.5) < 0.47 { 255 } else { 0 }]
    };
    let fields = Fields::Texture(TextureFields {
        scroll: [0.0, 0.0, speed, 0.0],
        cutout,
        ..Default::default()
    });
    let texture = writer.node(Role::Texture, fields)?;
    let texels: Vec<_> = pairs(TEXTURE_SIDE).map(texel).collect();
    writer.encoder.texels(texture, TEXTURE_SIDE, TEXTURE_SIDE, &texels)?;
    writer.node(Role::Material, Fields::material(diffuse, Some(texture)))
}

/// A grid with no normals, textured from above.
fn mapped(
    writer: &mut Writer,
    material: NodeName,
    points: impl Iterator<Item = Vec3>,
    cells: u32,
) -> Result<NodeName> {
    let floats: Vec<_> =
        points.flat_map(|Vec3 { x, y, z }| [x, y, z, x / 60.0, z / 60.0]).collect();
    Ok(writer.mesh(material, (5, &floats), (4, &grid_quads(cells)))?[0])
}

/// It has `cells` quads around, and as many from pole to pole.
pub fn ball(writer: &mut Writer, cells: u32) -> Result<NodeName> {
    let vertex = |(column, row): (u32, u32)| {
        let latitude = around(row as f32 / (2 * cells) as f32, 1.0, 0.0);
        let normal = around(column as f32 / cells as f32, latitude.z, latitude.x);
        [normal * 18.0, normal, normal * 0.3 + 0.7].map(|vector| vector.to_array())
    };
    let floats: Vec<_> = pairs(cells + 1).flat_map(vertex).flatten().collect();
    let paint = Fields::material([0.9, 0.6, 0.5], None);
    let material = writer.node(Role::Material, paint)?;
    Ok(writer.mesh(material, (9, &floats), (4, &grid_quads(cells)))?[0])
}

pub fn place(writer: &mut Writer, geogroup: NodeName, pose: Affine3A) -> Result<NodeName> {
    let dcs = writer.node(Role::Dcs, dcs_fields(pose))?;
    writer.encoder.attach(dcs, geogroup)?;
    Ok(dcs)
}

pub fn dcs_fields(pose: Affine3A) -> Fields {
    Fields::dcs(pose.to_cols_array_2d())
}
