//! One small capture for each rule of the graph that `bake` cannot ask for. Each comment says what a
//! right picture shows.

use anyhow::Result;
use glam::{Affine3, Vec3};
use vpxm_wire::protocol::GENERATED_INIT;
use vpxm_wire::protocol::*;

use super::Generator;
use super::board::*;

pub const ALL: &[(&str, Generator)] = &[
    ("detached-dcs", detached_dcs),
    ("off", off),
    ("poses", poses),
    ("reach", reach),
    ("scroll-by-frame", scroll_by_frame),
    ("several-views", several_views),
];

fn baked2() -> Result<Board> {
    let mut board = Board::bare(Profile::baked2(), BAKED2_INIT)?;
    board.use_view(small_view())?;
    Ok(board)
}

/// A capture that carries its profile: `baked2` with one more key under `[scene]`.
fn baked2_with(key: &str) -> Result<Board> {
    let text = format!("format = 2\nname = \"example\"\nextends = \"baked2\"\nscene.{key}\n");
    let mut encoder = Encoder::new(Profile::parse(&text)?, Vec::new());
    encoder.note(Note::Profile(text.as_bytes()))?;
    encoder.init(GENERATED_INIT)?;
    let mut board = Board::new(encoder);
    board.use_view(small_view())?;
    Ok(board)
}

fn along_x(x: f32) -> Fields {
    Fields::dcs(Affine3::from_translation(Vec3::X * x).to_cols_array_2d())
}

/// A root dcs, and the square that it moves to `x`.
fn placed(board: &mut Board, colour: Colour, x: f32) -> Result<(NodeName, Shape)> {
    let (dcs, shape) =
        (board.node(Role::Dcs, along_x(x))?, board.polygon(colour, &square(0.0, 0.0, 5.0))?);
    board.encoder.attach(dcs, shape.group)?;
    Ok((dcs, shape))
}

fn switch_off(board: &mut Board, node: NodeName, role: Role, fields: Fields) -> Result<()> {
    let flush = Flush::new(node, board.encoder.type_of(role)?, fields);
    Ok(board.encoder.flush_over(Vec::new(), Flush { hidden: true, ..flush })?)
}

/// Red, green and blue squares; then green's dcs is detached; then red's is deleted, which leaves blue
/// without a parent. Neither orphan shows anywhere.
fn detached_dcs() -> Result<Vec<u8>> {
    let mut board = baked2()?;
    let (root, _) = placed(&mut board, RED, -6.0)?;
    let (green, _) = placed(&mut board, GREEN, 6.0)?;
    let (blue, _) = placed(&mut board, BLUE, 12.0)?;
    board.encoder.attach(root, green)?;
    board.encoder.attach(root, blue)?;
    board.commit()?;
    board.encoder.detach(root, green)?;
    board.commit()?;
    board.encoder.delete(root)?;
    board.finish()
}

/// Three dim squares; then red's dcs is off, and takes green with it; then the only light is off, and
/// blue has its full colour.
fn off() -> Result<Vec<u8>> {
    let mut board = baked2()?;
    let (red, _) = placed(&mut board, RED, -6.0)?;
    let (green, _) = placed(&mut board, GREEN, 6.0)?;
    placed(&mut board, BLUE, 6.0)?;
    board.encoder.attach(red, green)?;
    let dim =
        Fields::Light(LightFields { colour: [0.0; 3], ambient: [0.25; 3], ..Default::default() });
    let light = board.node(Role::Light, dim.clone())?;
    board.commit()?;
    switch_off(&mut board, red, Role::Dcs, along_x(-6.0))?;
    board.commit()?;
    switch_off(&mut board, light, Role::Light, dim)?;
    board.finish()
}

/// A red square on the left; then posed as a diamond on the right; then flushed, and on the left again.
fn poses() -> Result<Vec<u8>> {
    let mut board = baked2()?;
    let (dcs, _) = placed(&mut board, RED, -5.0)?;
    board.commit()?;
    let turned = Affine3::from_translation(Vec3::X * 5.0) * Affine3::from_rotation_z(0.785);
    board.encoder.pose(dcs, turned.to_cols_array_2d())?;
    board.commit()?;
    board.encoder.flush(dcs, Role::Dcs, along_x(-5.0), "")?;
    board.finish()
}

/// A green square alone, at full strength; then the view also leads to a red one and to a dim light.
fn reach() -> Result<Vec<u8>> {
    let mut board = baked2_with("draw = \"reached\"")?;
    let view = board.view.expect("it has one");
    let (green, _) = placed(&mut board, GREEN, -4.0)?;
    let (red, _) = placed(&mut board, RED, 4.0)?;
    let dim = LightFields { colour: [0.0; 3], ambient: [0.25; 3], ..Default::default() };
    let light = board.node(Role::Light, Fields::Light(dim))?;
    board.encoder.attach(view, green)?;
    board.commit()?;
    board.encoder.attach(view, red)?;
    board.encoder.attach(view, light)?;
    board.finish()
}

/// A white stripe on red, which moves left by a quarter of its square in each frame.
fn scroll_by_frame() -> Result<Vec<u8>> {
    let mut board = baked2_with("scroll_unit = \"frame\"")?;
    let (_, shape) = placed(&mut board, WHITE, 0.0)?;
    let vertices = square(0.0, 0.0, 8.0).map(|[x, y, z]| [x, y, z, x / 8.0 + 0.5, 0.5]);
    board.encoder.vertices(shape.geometry, 5, vertices.as_flattened())?;
    let fields =
        TextureFields { scroll: [0.0, 0.0, 0.25, 0.0], point_sampled: true, ..Default::default() };
    let texture = board.node(Role::Texture, Fields::Texture(fields))?;
    let red = [230, 25, 25, 255];
    board.encoder.texels(texture, 4, 1, &[red, red, red, [255; 4]])?;
    board.encoder.flush(
        shape.material,
        Role::Material,
        Fields::material(WHITE, Some(texture)),
        "",
    )?;
    (0..2).try_for_each(|_| board.commit())?;
    board.finish()
}

/// A yellow square in the large view, though a small blue view has the last camera; then only the small
/// one has a camera.
fn several_views() -> Result<Vec<u8>> {
    let mut board = baked2()?;
    placed(&mut board, YELLOW, 0.0)?;
    board.use_view(View { size: [104.0, 64.0], background: BLUE, ..small_view() })?;
    board.commit()?;
    board.look(Vec3::X * 4.0, Vec3::new(4.0, 0.0, -1.0))?;
    board.finish()
}
