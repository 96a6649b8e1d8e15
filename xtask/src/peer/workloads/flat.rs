//! Workloads in plain Rel4.10: world space and flat colours.

use anyhow::Result;
use fastrand::Rng;
use glam::{BVec3, Vec3};
use vpxm::Profile;
use vpxm_wire::protocol::{Fields, NodeName, Role, View};

use super::writer::{Writer, around, grid_quads, ground, pairs, scatter};

const BOARD_SIZE: [u32; 2] = [832, 512];
const FRAMES: u32 = 600;
/// The land is this many patches a side, and a patch this many cells.
const PATCHES: u32 = 16;
const CELLS: u32 = 10;
const LAND_SIDE: f32 = 2400.0;

pub fn open(random: &mut Rng) -> Result<Writer> {
    let mut writer = start(BOARD_SIZE)?;
    land(&mut writer, random)?;
    for frame in 0..FRAMES {
        let eye = around(frame as f32 / FRAMES as f32, 100.0, 1300.0);
        writer.frame(eye, eye * Vec3::new(0.5, 0.0, 0.5))?;
    }
    Ok(writer)
}

pub fn cuts(random: &mut Rng) -> Result<Writer> {
    let mut writer = town(random, BOARD_SIZE)?;
    for _ in 0..FRAMES {
        let eye = scatter(random, Vec3::new(1100.0, 200.0, 1100.0)) + Vec3::Y * 240.0;
        writer.frame(eye, scatter(random, Vec3::new(600.0, 0.0, 600.0)))?;
    }
    Ok(writer)
}

pub fn crumbs(random: &mut Rng) -> Result<Writer> {
    let mut writer = start(BOARD_SIZE)?;
    for _ in 0..8000 {
        let centre = scatter(random, Vec3::new(600.0, 350.0, 600.0));
        let points = [(); 4].map(|()| centre + scatter(random, Vec3::splat(9.0)));
        shape(&mut writer, random, &points, 3, &[0, 1, 2, 0, 3, 1, 1, 3, 2, 2, 3, 0])?;
    }
    for frame in 0..FRAMES {
        writer.frame(around(frame as f32 / FRAMES as f32, 1300.0, 150.0), Vec3::ZERO)?;
    }
    Ok(writer)
}

pub fn resent(random: &mut Rng) -> Result<Writer> {
    let mut writer = start(BOARD_SIZE)?;
    let geometries = land(&mut writer, random)?;
    for frame in 0..FRAMES / 3 {
        for (&geometry, place) in geometries.iter().zip(pairs(PATCHES)) {
            writer.encoder.vertices(geometry, 3, &floats(&patch(place, frame as f32 / 10.0)))?;
        }
        writer.frame(around(frame as f32 / FRAMES as f32, 1500.0, 900.0), Vec3::ZERO)?;
    }
    Ok(writer)
}

/// Once round the town.
pub fn flight(random: &mut Rng, size: [u32; 2], frames: u32) -> Result<Writer> {
    let mut writer = town(random, size)?;
    for frame in 0..frames {
        let turns = frame as f32 / frames as f32;
        writer.frame(around(turns, 1000.0, 190.0), around(turns + 0.25, 400.0, 20.0))?;
    }
    Ok(writer)
}

fn start(size: [u32; 2]) -> Result<Writer> {
    let size = size.map(|side| side as f32);
    let top = size[1] / size[0];
    let (window, background) = ([-1.0, -top, 1.0, top], [0.2, 0.3, 0.5]);
    let view = View { window, size, background, ..View::default() };
    Writer::new(Profile::rel410(), "/device~vpx", view)
}

fn town(random: &mut Rng, size: [u32; 2]) -> Result<Writer> {
    const FACES: [[u32; 4]; 5] =
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 2, 6, 4], [1, 5, 7, 3], [2, 3, 7, 6]];
    let mut writer = start(size)?;
    land(&mut writer, random)?;
    for _ in 0..900 {
        let centre = scatter(random, Vec3::new(1100.0, 0.0, 1100.0));
        let reach = scatter(random, Vec3::new(8.0, 45.0, 8.0)) + Vec3::new(14.0, 80.0, 14.0);
        let corner = |bits: u32| BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0);
        let points: Vec<_> =
            (0..8).map(|bits| centre + Vec3::select(corner(bits), reach, -reach)).collect();
        shape(&mut writer, random, &points, 4, FACES.as_flattened())?;
    }
    Ok(writer)
}

/// The geometry of each patch.
fn land(writer: &mut Writer, random: &mut Rng) -> Result<Vec<NodeName>> {
    // Hilly quads are not flat, so they are cut here and no renderer has to choose how.
    let halves = |quad: &[u32; 4]| [0, 1, 2, 0, 2, 3].map(|corner| quad[corner]);
    let triangles: Vec<_> = grid_quads(CELLS).as_chunks().0.iter().flat_map(halves).collect();
    pairs(PATCHES).map(|place| shape(writer, random, &patch(place, 0.0), 3, &triangles)).collect()
}

fn patch((column, row): (u32, u32), phase: f32) -> Vec<Vec3> {
    let along =
        |patch, cell| ((patch * CELLS + cell) as f32 / (PATCHES * CELLS) as f32 - 0.5) * LAND_SIDE;
    pairs(CELLS + 1).map(|(x, z)| ground(along(column, x), along(row, z), phase)).collect()
}

/// A geometry with a colour of its own.
fn shape(
    writer: &mut Writer,
    random: &mut Rng,
    points: &[Vec3],
    corners: u32,
    indices: &[u32],
) -> Result<NodeName> {
    let diffuse = [random.f32(), random.f32(), random.f32()];
    let material = writer.node(Role::Material, Fields::material(diffuse, None))?;
    Ok(writer.mesh(material, (3, &floats(points)), (corners, indices))?[1])
}

fn floats(points: &[Vec3]) -> Vec<f32> {
    points.iter().flat_map(Vec3::to_array).collect()
}
