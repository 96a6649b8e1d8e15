//! One small capture for each rule of the graph that `bake` cannot ask for. Each comment says what a
//! right picture shows.

use anyhow::Result;
use glam::{Affine3, Vec3};
use vpxm_wire::capture::Action;
use vpxm_wire::protocol::*;

use super::Generator;
use super::board::*;

pub const ALL: &[(&str, Generator)] = &[
    ("detached-dcs", detached_dcs),
    ("frame-rate", frame_rate),
    ("no-mipmaps", no_mipmaps),
    ("off", off),
    ("poses", poses),
    ("reach", reach),
    ("scroll-by-frame", scroll_by_frame),
    ("several-views", several_views),
    ("siblings", siblings),
    ("view-on-a-dcs", view_on_a_dcs),
];

fn baked2() -> Result<Board> {
    let mut board = Board::bare(Profile::baked2(), BAKED2_INIT)?;
    board.use_view(small_view())?;
    Ok(board)
}

/// A capture that carries its profile: `baked2` with one more key.
fn baked2_with(key: &str) -> Result<Board> {
    let text = format!("format = 2\nname = \"example\"\nextends = \"baked2\"\n{key}\n");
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
    let mut board = baked2_with("scene.draw = \"reached\"")?;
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

/// A square at `x`, across which a row of texels is repeated.
fn striped(
    board: &mut Board,
    x: f32,
    repeats: f32,
    fields: TextureFields,
    texels: &[[u8; 4]],
) -> Result<()> {
    let (_, shape) = placed(board, WHITE, x)?;
    let vertices = square(0.0, 0.0, 8.0).map(|[x, y, z]| [x, y, z, (x / 8.0 + 0.5) * repeats, 0.5]);
    board.encoder.vertices(shape.geometry, 5, vertices.as_flattened())?;
    let texture = board.node(Role::Texture, Fields::Texture(fields))?;
    board.encoder.texels(texture, texels.len() as u32, 1, texels)?;
    let material = Fields::material(WHITE, Some(texture));
    Ok(board.encoder.flush(shape.material, Role::Material, material, "")?)
}

/// A white stripe on red, which should move left by a quarter of its square in each frame.
fn scrolling(key: &str, speed: f32) -> Result<Vec<u8>> {
    let mut board = baked2_with(key)?;
    let fields =
        TextureFields { scroll: [0.0, 0.0, speed, 0.0], point_sampled: true, ..Default::default() };
    let red = [230, 25, 25, 255];
    striped(&mut board, 0.0, 1.0, fields, &[red, red, red, [255; 4]])?;
    (0..2).try_for_each(|_| board.commit())?;
    board.finish()
}

fn scroll_by_frame() -> Result<Vec<u8>> {
    scrolling("scene.scroll_unit = \"frame\"", 0.25)
}

fn frame_rate() -> Result<Vec<u8>> {
    scrolling("scene.frame_rate = 24", 6.0)
}

/// Two squares of stripes that are finer than a pixel. The left one is plain grey, and the right one,
/// which has no mipmaps, shows a moire of soft bands.
fn no_mipmaps() -> Result<Vec<u8>> {
    let mut board = baked2_with("types.2 = { bytes = 80, words.mipmaps = 19 }")?;
    for (x, mipmaps) in [(-4.5, true), (4.5, false)] {
        let fields = TextureFields { mipmaps, ..Default::default() };
        striped(&mut board, x, 80.0, fields, &[[0, 0, 0, 255], [255; 4]])?;
    }
    board.finish()
}

/// A red square on the left and a green one in the middle. Then green joins red's parent, which lies
/// to the right, by naming red as its sibling: it moves to the right.
fn siblings() -> Result<Vec<u8>> {
    let mut board =
        baked2_with("actions.204 = { op = \"attach\", words = { sibling = 0, child = 1 } }")?;
    let parent = board.node(Role::Dcs, along_x(6.0))?;
    let (red, _) = placed(&mut board, RED, -12.0)?;
    let (green, _) = placed(&mut board, GREEN, 0.0)?;
    board.encoder.attach(parent, red)?;
    board.commit()?;
    board.encoder.record(Action(204), &[red.0, green.0])?;
    board.finish()
}

/// A red square in the middle. Then the parent of the view's dcs moves left, and the square
/// seems to move right.
fn view_on_a_dcs() -> Result<Vec<u8>> {
    let mut board = baked2_with("types.3.words.dcs = 3")?;
    placed(&mut board, RED, 0.0)?;
    let cockpit = board.node(Role::Dcs, along_x(-2.0))?;
    // It undoes the board's mirror, as the other captures' cameras do.
    let seat =
        Affine3::from_translation(Vec3::X * 2.0) * Affine3::from_scale([-1.0, 1.0, 1.0].into());
    let eye = board.node(Role::Dcs, Fields::dcs(seat.to_cols_array_2d()))?;
    board.encoder.attach(cockpit, eye)?;
    let fields = Fields::View(View { dcs: Some(eye), ..small_view() }.into());
    board.encoder.flush(board.view.expect("it has one"), Role::View, fields, "")?;
    board.commit()?;
    board.encoder.flush(cockpit, Role::Dcs, along_x(-7.0), "")?;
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
