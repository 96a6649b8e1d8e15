//! Two plain Rel4.10 scenes: a test card, and one in which everything changes.

use std::f32::consts::TAU;

use anyhow::Result;
use glam::{Affine3, Vec3};
use vpxm_wire::protocol::{Camera, View};

use super::Generator;
use super::board::{BLUE, Board, GREEN, RED, YELLOW, rectangle};

pub const ALL: &[(&str, Generator)] =
    &[("colour-bars", colour_bars), ("moving-scene", moving_scene)];

/// Seen by an unrotated camera, so the grey bar is leftmost only if x is mirrored as on the board.
fn colour_bars() -> Result<Vec<u8>> {
    let mut board = Board::with_view(View::default())?;
    board.encoder.camera(&Camera { view: board.view, ..Camera::default() })?;
    // Each bit is a channel: red, green, blue.
    let bar = |bits: u8| [4, 2, 1].map(|channel| if bits & channel == 0 { 0.0 } else { 0.75 });
    let rows = [
        ([7, 6, 3, 2, 5, 4, 1].map(bar).to_vec(), -20.0, 62.0),
        ([1, 0, 5, 0, 3, 0, 7].map(bar).to_vec(), -32.0, -20.0),
        ((0..11).map(|step| [step as f32 / 10.0; 3]).collect(), -62.0, -32.0),
    ];
    for (colours, bottom, top) in rows {
        let edge = |index: usize| 100.0 - 200.0 * index as f32 / colours.len() as f32;
        for (index, &colour) in colours.iter().enumerate() {
            board.polygon(
                colour,
                &rectangle([edge(index), bottom], [edge(index + 1), top], -130.0),
            )?;
        }
    }
    board.finish()
}

/// The camera circles a chequered floor, a cube tumbles, a beacon changes colour, and a post appears.
fn moving_scene() -> Result<Vec<u8>> {
    const FRAMES: u32 = 48;
    let view = View { size: [416.0, 256.0], background: [0.1, 0.2, 0.4], ..View::default() };
    let mut board = Board::with_view(view)?;

    let lattice: Vec<_> =
        (0..81).map(|at| [at % 9 * 4 - 16, 0, at / 9 * 4 - 16].map(|n| n as f32)).collect();
    for (parity, grey) in [(0, 0.5), (1, 0.15)] {
        let cells = (0..72).filter(|at| at % 9 < 8 && at % 2 == parity);
        let quads: Vec<u32> = cells.flat_map(|at| [at, at + 1, at + 10, at + 9]).collect();
        board.mesh([grey; 3], &lattice, 4, &quads)?;
    }
    let beacon = board.mesh(
        YELLOW,
        &cube(Affine3::from_translation(Vec3::new(-9.0, 1.0, 5.0))),
        4,
        SIDES.as_flattened(),
    )?;
    let mut faces = Vec::new();
    for (colour, sides) in [RED, GREEN, BLUE].into_iter().zip(SIDES) {
        faces.push(board.mesh(colour, &cube(Affine3::IDENTITY), 4, &sides)?.geometry);
    }

    for frame in 0..FRAMES {
        let angle = TAU * frame as f32 / FRAMES as f32;
        let tumble = Affine3::from_translation(Vec3::Y * 4.0)
            * Affine3::from_axis_angle(Vec3::ONE.normalize(), angle + 0.4)
            * Affine3::from_scale(Vec3::splat(3.0));
        for &face in &faces {
            board.encoder.vertices(face, 3, cube(tumble).as_flattened())?;
        }
        board.paint(beacon.material, [1.0, 1.0 - frame as f32 / FRAMES as f32, 0.0])?;
        if frame == FRAMES / 2 {
            let post = Affine3::from_translation(Vec3::new(10.0, 5.0, -6.0))
                * Affine3::from_scale(Vec3::new(0.7, 5.0, 0.7));
            board.mesh([0.9; 3], &cube(post), 4, SIDES.as_flattened())?;
        }
        let eye =
            Affine3::from_rotation_y(angle / 4.0).transform_point3(Vec3::new(6.0, 11.0, 22.0));
        board.look(eye, Vec3::Y * 2.0)?;
        board.commit()?;
    }
    Ok(board.encoder.into_inner())
}

/// A cube's faces, in opposite pairs.
const SIDES: [[u32; 8]; 3] =
    [[0, 2, 6, 4, 1, 3, 7, 5], [0, 1, 5, 4, 2, 3, 7, 6], [0, 1, 3, 2, 4, 5, 7, 6]];

fn cube(transform: Affine3) -> [[f32; 3]; 8] {
    let corner =
        |bits: usize| Vec3::from([1, 2, 4].map(|axis| if bits & axis == 0 { -1.0 } else { 1.0 }));
    std::array::from_fn(|bits| transform.transform_point3(corner(bits)).into())
}
