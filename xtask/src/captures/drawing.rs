//! One small capture for each rule of drawing a frame. Each comment says what a right picture shows.

use anyhow::Result;
use glam::Vec3;
use vpxm_wire::protocol::{Camera, Fields, NodeName, Profile, Role, View};

use super::Generator;
use super::board::*;

pub const ALL: &[(&str, Generator)] = &[
    ("bad-polygons", bad_polygons),
    ("both-sides", both_sides),
    ("clip-near-and-far", clip_near_and_far),
    ("colour-rounding", colour_rounding),
    ("concave", concave),
    ("default-view", default_view),
    ("depth-per-sample", depth_per_sample),
    ("equal-depth", equal_depth),
    ("mirrored-x", mirrored_x),
    ("missing-material", missing_material),
    ("shared-edges", shared_edges),
    ("state-at-each-commit", state_at_each_commit),
    ("view-named-by-camera", view_named_by_camera),
];

/// A square that lost one corner, and a whole one. The two-cornered and the infinite ones are absent.
fn bad_polygons() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    board.mesh(GREEN, &square(-5.0, 0.0, 6.0), 4, &[0, 1, 99, 3])?;
    board.mesh(RED, &square(0.0, 0.0, 9.0), 4, &[0, 98, 2, 99])?;
    let mut infinite = square(0.0, 0.0, 9.0);
    infinite[2][0] = f32::INFINITY;
    board.polygon(RED, &infinite)?;
    board.polygon(BLUE, &square(5.0, 0.0, 6.0))?;
    board.finish()
}

/// Two triangles, wound in opposite ways.
fn both_sides() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    board.mesh(GREEN, &ring(-5.0, -1.0, 3, &[5.0]), 3, &[0, 1, 2])?;
    board.mesh(BLUE, &ring(5.0, -1.0, 3, &[5.0]), 3, &[2, 1, 0])?;
    board.finish()
}

/// A corridor round the camera, which begins inside the picture and ends short of its red end wall.
fn clip_near_and_far() -> Result<Vec<u8>> {
    let mut board = Board::with_view(View { near: 5.0, far: 16.0, ..small_view() })?;
    let section = |z| rectangle([-3.0, -2.0], [3.0, 2.0], z);
    let points = [section(50.0), section(-17.0)].concat();
    board.mesh(GREEN, &points, 4, &[0, 1, 5, 4, 2, 3, 7, 6])?;
    board.mesh(BLUE, &points, 4, &[1, 2, 6, 5, 3, 0, 4, 7])?;
    board.polygon(RED, &section(-17.0))?;
    board.finish()
}

/// Greys whose linear bytes are 0, 0, 1, 127, 128, 178, 255 and 255, before the DAC's gamma.
fn colour_rounding() -> Result<Vec<u8>> {
    let mut board = Board::with_view(View { background: [0.1, 0.2, 0.3], ..small_view() })?;
    for (index, grey) in [-0.5, 0.0019, 0.002, 0.499, 0.5, 0.7, 0.999, 1.5].into_iter().enumerate()
    {
        let left = index as f32 * 2.25 - 8.875;
        board.polygon([grey; 3], &rectangle([left, -4.0], [left + 2.0, 4.0], STAGE))?;
    }
    board.finish()
}

/// A star and a U, with their hollows empty.
fn concave() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    board.polygon(YELLOW, &ring(-4.5, 0.0, 10, &[5.0, 1.8]))?;
    let u = [[2, 4], [2, -4], [8, -4], [8, 4], [6, 4], [6, -2], [4, -2], [4, 4]];
    board.polygon(BLUE, &u.map(|[x, y]| [x as f32, y as f32, STAGE]))?;
    board.finish()
}

/// With no view and no camera: 832x512, black, and a square one unit short of the window's top.
fn default_view() -> Result<Vec<u8>> {
    let mut board = Board::bare(Profile::rel410(), "")?;
    board.polygon(GREEN, &square(0.0, 0.0, 10.3))?;
    board.finish()
}

/// Three planks, each over the next, which no sorting of whole polygons can draw.
fn depth_per_sample() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    for (index, colour) in [RED, GREEN, BLUE].into_iter().enumerate() {
        let turn = glam::Quat::from_rotation_z(std::f32::consts::TAU * index as f32 / 3.0);
        let plank = rectangle([-4.5, -2.4], [4.5, -1.0], STAGE);
        board.polygon(
            colour,
            &plank.map(|[x, y, z]| (turn * Vec3::new(x, y, z + x / 8.0)).into()),
        )?;
    }
    board.finish()
}

/// Blue over green over red: geogroups rank by their first flush, so red's second changes nothing.
fn equal_depth() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    let Shape { group, material, .. } = board.polygon(RED, &square(-3.5, 2.0, 6.0))?;
    board.polygon(GREEN, &square(0.0, 0.0, 6.0))?;
    board.polygon(BLUE, &square(3.5, -2.0, 6.0))?;
    board.encoder.flush(group, Role::Geogroup, Fields::geogroup(material), "")?;
    board.finish()
}

/// Under an unrotated camera the red arrow along +x points left, and the green one along +y up.
fn mirrored_x() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    board.encoder.camera(&Camera { view: board.view, ..Camera::default() })?;
    let arrow =
        [[0.5, -0.3], [4.0, -0.3], [4.0, -1.2], [5.8, 0.0], [4.0, 1.2], [4.0, 0.3], [0.5, 0.3]];
    board.polygon(RED, &arrow.map(|[along, across]| [along, across, STAGE]))?;
    board.polygon(GREEN, &arrow.map(|[along, across]| [across, along, STAGE]))?;
    board.finish()
}

/// The square on the right names a material that does not exist, and is magenta.
fn missing_material() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    board.polygon(GREEN, &square(-4.0, 0.0, 6.0))?;
    let group = board.polygon(GREEN, &square(4.0, 0.0, 6.0))?.group;
    board.encoder.flush(group, Role::Geogroup, Fields::geogroup(NodeName(999)), "")?;
    board.finish()
}

/// A white fan of thin triangles over a red disc, of which nothing may show through.
fn shared_edges() -> Result<Vec<u8>> {
    const BLADES: u32 = 96;
    let mut board = Board::small()?;
    board.polygon(RED, &ring(0.0, 0.0, 24, &[5.0]))?;
    let points = [ring(0.0, 0.0, BLADES as usize, &[5.6]), vec![[0.0, 0.0, STAGE]]].concat();
    let blades: Vec<u32> =
        (0..BLADES).flat_map(|blade| [BLADES, blade, (blade + 1) % BLADES]).collect();
    board.mesh(WHITE, &points, 3, &blades)?;
    board.finish()
}

/// Red on the left; then green; then on the right. What follows the last commit is never seen.
fn state_at_each_commit() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    let shape = board.polygon(RED, &square(-4.0, 0.0, 6.0))?;
    board.commit()?;
    board.paint(shape.material, GREEN)?;
    board.commit()?;
    board.encoder.vertices(shape.geometry, 3, square(4.0, 0.0, 6.0).as_flattened())?;
    board.commit()?;
    board.paint(shape.material, BLUE)?;
    Ok(board.encoder.into_inner())
}

/// The first view, though a later one was flushed; then that one, blue and with its window off centre.
fn view_named_by_camera() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    let shifted = View { window: [-0.5, -0.4, 1.5, 0.83], background: BLUE, ..small_view() };
    let second = board.node(Role::View, Fields::View(Box::new(shifted)))?;
    board.polygon(YELLOW, &square(0.0, 0.0, 6.0))?;
    board.commit()?;
    board.view = Some(second);
    board.look(Vec3::ZERO, Vec3::NEG_Z)?;
    board.finish()
}
