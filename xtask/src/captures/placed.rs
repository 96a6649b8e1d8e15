//! One small capture for each feature of the `baked1` profile. Each comment says what a right
//! picture shows.

use std::sync::Arc;

use anyhow::Result;
use glam::{Affine3, Quat, Vec2, Vec3};
use vpxm::bake::*;
use vpxm_wire::protocol::{BAKED1_INIT, Fields, Profile, Role};

use super::Generator;
use super::board::*;

pub const ALL: &[(&str, Generator)] = &[
    ("cut-out", cut_out),
    ("detach-and-delete", detach_and_delete),
    ("fog", fog),
    ("instances", instances),
    ("levels-of-detail", levels_of_detail),
    ("lighting", lighting),
    ("perspective-uvs", perspective_uvs),
    ("scroll", scroll),
    ("vertex-colours", vertex_colours),
];

/// At the origin, looking down -z.
pub const CAMERA: Camera = Camera { eye: Vec3::ZERO, target: Vec3::NEG_Z, up: Vec3::Y };

/// A scene of parts that stay where they are.
pub fn scene_of(parts: Vec<Part>) -> Description {
    let mut scene = Description::default();
    scene.view = View { size: SMALL, background: BACKGROUND.into(), ..View::default() };
    if !parts.is_empty() {
        scene.place(Placement::of(&Model::new("shapes", parts), Affine3::IDENTITY));
    }
    scene
}

pub fn still(scene: &Description, frames: u32) -> Result<Vec<u8>> {
    let mut writer = Writer::new(Vec::new(), scene, Form::Placed)?;
    (0..frames).try_for_each(|_| writer.frame(&CAMERA))?;
    Ok(writer.finish()?)
}

pub fn plain(colour: Colour, corners: &[[f32; 3]]) -> Part {
    Part {
        material: Material::plain("plain", colour.into()),
        mesh: Mesh::polygon(corners.iter().copied()),
    }
}

/// A quad over which the texture repeats `across` by `along` times.
pub fn mapped(material: Arc<Material>, corners: [[f32; 3]; 4], [across, along]: [f32; 2]) -> Part {
    let mut mesh = Mesh::polygon(corners);
    mesh.uvs = [[0.0, 0.0], [across, 0.0], [across, along], [0.0, along]].map(Vec2::from).into();
    Part { material, mesh }
}

fn floor(half_width: f32, far: f32) -> [[f32; 3]; 4] {
    rectangle([-half_width, -3.0], [half_width, -far], 0.0).map(|[x, z, _]| [x, -2.0, z])
}

pub fn chequer() -> Arc<Bitmap> {
    Bitmap::from_fn(32, 32, |x, y| if (x < 16) == (y < 16) { [255; 4] } else { [20, 20, 20, 255] })
}

/// A yellow sheet with round holes, through which a blue bar and the background show.
fn cut_out() -> Result<Vec<u8>> {
    let sheet = Bitmap::from_fn(32, 32, |x, y| {
        let is_hole = Vec2::new(x as f32, y as f32).distance(Vec2::splat(15.5)) < 11.0;
        [230, 200, 30, if is_hole { 0 } else { 255 }]
    });
    let front =
        mapped(Material::textured("sheet", Vec3::ONE, &sheet), square(0.0, 0.0, 10.0), [3.0; 2]);
    still(&scene_of(vec![front, plain(BLUE, &rectangle([-10.0, -0.8], [10.0, 4.0], -15.0))]), 1)
}

/// Three squares; then the red one is detached from its dcs; then the green one's dcs is deleted.
fn detach_and_delete() -> Result<Vec<u8>> {
    let mut board = Board::bare(Profile::baked1(), BAKED1_INIT)?;
    board.use_view(small_view())?;
    let mut links = Vec::new();
    for (colour, x) in [(RED, -6.0), (GREEN, 0.0), (BLUE, 6.0)] {
        let matrix = Affine3::from_translation(Vec3::X * x).to_cols_array_2d();
        let mut chain = vec![board.node(Role::Dcs, Fields::dcs(matrix))?];
        for role in [Role::Instance, Role::Object, Role::Lod] {
            chain.push(board.node(role, Fields::defaults(role))?);
        }
        chain.push(board.polygon(colour, &square(0.0, 0.0, 5.0))?.group);
        chain.windows(2).try_for_each(|link| board.encoder.attach(link[0], link[1]))?;
        links.push((chain[0], chain[1]));
    }
    board.commit()?;
    board.encoder.detach(links[0].0, links[0].1)?;
    board.commit()?;
    board.encoder.delete(links[1].0)?;
    board.finish()
}

/// A green road and red posts, which fade to grey between depths 5 and 40.
fn fog() -> Result<Vec<u8>> {
    let post =
        |step: u8| plain(RED, &rectangle([3.0, -2.0], [3.8, 2.5], -6.0 - 5.0 * f32::from(step)));
    let mut scene = scene_of((0..9).map(post).chain([plain(GREEN, &floor(3.0, 100.0))]).collect());
    scene.view.background = Vec3::splat(0.5);
    scene.view.fog = Some(Fog { start: 5.0, end: 40.0, colour: scene.view.background });
    still(&scene, 1)
}

/// Six copies of one flag round a hub, each larger than the last; then the hub turns; then one hides.
fn instances() -> Result<Vec<u8>> {
    let pole = plain(WHITE, &rectangle([-0.1, 0.0], [0.1, 3.0], 0.0));
    let flag = Model::new(
        "flag",
        vec![pole, plain(RED, &[[0.1, 1.8, 0.0], [1.8, 2.4, 0.0], [0.1, 3.0, 0.0]])],
    );
    let mut scene = scene_of(Vec::new());
    let centre = Affine3::from_translation(Vec3::Z * STAGE);
    let hub = scene.place(Placement::group("hub", centre));
    let flags = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|step: f32| {
        let turn = Quat::from_rotation_z((step * -60.0).to_radians());
        let spoke = Affine3::from_scale_rotation_translation(
            Vec3::splat(0.7 + step * 0.15),
            turn,
            turn * Vec3::Y,
        );
        scene.place(Placement::of(&flag, spoke).under(hub))
    });
    let mut writer = Writer::new(Vec::new(), &scene, Form::Placed)?;
    writer.frame(&CAMERA)?;
    writer.move_to(hub, centre * Affine3::from_rotation_z(-0.5));
    writer.frame(&CAMERA)?;
    writer.set_hidden(flags[5], true);
    writer.frame(&CAMERA)?;
    Ok(writer.finish()?)
}

/// One model at four distances: a green disc, a yellow hexagon, a red triangle, and nothing.
fn levels_of_detail() -> Result<Vec<u8>> {
    let levels = [(GREEN, 24, 0.0..14.0), (YELLOW, 6, 14.0..20.0), (RED, 3, 20.0..30.0)];
    let levels = levels.map(|(colour, sides, range)| {
        let corners: Vec<_> =
            ring(0.0, 0.0, sides, &[2.0]).iter().map(|&[x, y, _]| [x, y, 0.0]).collect();
        Level { range, parts: vec![plain(colour, &corners)] }
    });
    let model = Arc::new(Model { name: "token".into(), levels: levels.into() });
    let mut scene = scene_of(Vec::new());
    for (x, z) in [(-5.0, -11.0), (0.0, -16.0), (7.0, -22.0), (18.0, -30.0)] {
        scene.place(Placement::of(&model, Affine3::from_translation(Vec3::new(x, 0.0, z))));
    }
    still(&scene, 1)
}

/// A faceted ball and a smooth one: warm light from the upper left, and blue from the right.
fn lighting() -> Result<Vec<u8>> {
    const SIDES: u32 = 16;
    let mut faceted = Mesh::default();
    for (ring, side) in (0..=SIDES / 2).flat_map(|ring| (0..SIDES).map(move |side| (ring, side))) {
        let [down, round] =
            [ring, side].map(|step| std::f32::consts::TAU * step as f32 / SIDES as f32);
        faceted
            .positions
            .push(Quat::from_rotation_y(round) * Quat::from_rotation_x(down) * Vec3::Y);
        if ring > 0 {
            let [here, next] = [side, (side + 1) % SIDES].map(|side| ring * SIDES + side);
            faceted.add_polygon(&[here, next, next - SIDES, here - SIDES]);
        }
    }
    let mut smooth = faceted.clone();
    smooth.normals = smooth.positions.clone();

    let mut scene = scene_of(Vec::new());
    for (mesh, x) in [(faceted, -9.0), (smooth, 9.0)] {
        let ball =
            Model::new("ball", vec![Part { material: Material::plain("white", Vec3::ONE), mesh }]);
        let at = Vec3::new(x, 0.0, 2.0 * STAGE);
        scene.place(Placement::of(
            &ball,
            Affine3::from_translation(at) * Affine3::from_scale(Vec3::splat(7.5)),
        ));
    }
    scene.ambient = Some(Vec3::splat(0.08));
    scene.lights = vec![
        Light { colour: Vec3::new(0.9, 0.7, 0.4), direction: Vec3::new(1.0, -1.0, -1.0) },
        Light { colour: Vec3::new(0.0, 0.15, 0.7), direction: Vec3::NEG_X },
    ];
    still(&scene, 1)
}

/// A chequered floor of one quad: straight lines with no kink at its diagonal, and grey far away.
fn perspective_uvs() -> Result<Vec<u8>> {
    let material = Material::textured("chequer", Vec3::ONE, &chequer());
    let mut writer = Writer::new(
        Vec::new(),
        &scene_of(vec![mapped(material, floor(6.0, 83.0), [3.0, 20.0])]),
        Form::Placed,
    )?;
    writer.frame(&Camera::look_at([1.0, 2.0, 0.0], [0.0, -2.0, -13.0]))?;
    Ok(writer.finish()?)
}

/// Three tints of one bitmap. Red stands still, green slides left, and blue, offset, slides up.
fn scroll() -> Result<Vec<u8>> {
    let bitmap = chequer();
    let squares = [
        (RED, -6.0, [0.0; 2], [0.0; 2]),
        (GREEN, 0.0, [0.0; 2], [7.5, 0.0]),
        (BLUE, 6.0, [0.25, 0.0], [0.0, -7.5]),
    ];
    let parts = squares.map(|(tint, x, offset, velocity)| {
        let scroll = Scroll { offset: offset.into(), velocity: velocity.into() };
        let texture = Some(Texture::new(&bitmap, scroll));
        let material = Arc::new(Material::new("tint", tint.into(), texture));
        mapped(material, square(x, 0.0, 5.5), [1.0; 2])
    });
    still(&scene_of(parts.into()), 3)
}

/// A triangle with red, green and blue corners, and the same under a yellow material, less its blue.
fn vertex_colours() -> Result<Vec<u8>> {
    let parts = [(WHITE, -4.8), ([1.0, 1.0, 0.0], 4.8)].map(|(diffuse, x)| {
        let mut part = plain(diffuse, &ring(x, -1.2, 3, &[5.2]));
        part.mesh.colours = Vec3::AXES.into();
        part
    });
    still(&scene_of(parts.into()), 1)
}
