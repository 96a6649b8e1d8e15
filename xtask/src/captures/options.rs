//! One small capture for each option of a material or a placement. Each comment says what a right
//! picture shows.

use std::f32::consts::PI;
use std::sync::Arc;

use anyhow::Result;
use glam::{Affine3, Quat, Vec2, Vec3};
use vpxm::bake::*;

use super::Generator;
use super::board::*;
use super::placed::{CAMERA, chequer, mapped, plain, scene_of, still};

pub const ALL: &[(&str, Generator)] = &[
    ("back-materials", back_materials),
    ("billboards", billboards),
    ("clamping", clamping),
    ("emission", emission),
    ("eye-space", eye_space),
    ("fog-immunity", fog_immunity),
    ("light-on-a-dcs", light_on_a_dcs),
    ("opacity", opacity),
    ("override", material_override),
    ("point-sampling", point_sampling),
    ("unlit", unlit),
];

/// Squares in a row, whose uvs run from `uvs[0]` to `uvs[1]`.
fn row(material: &Material, options: Vec<MaterialOptions>, uvs: [f32; 2]) -> Description {
    let step = 18.0 / options.len() as f32;
    let parts = (0..options.len()).map(|index| {
        let corners = square((index as f32 + 0.5) * step - 9.0, 0.0, step - 0.6);
        let mut part = mapped(Arc::new(material.clone()), corners, [uvs[1] - uvs[0]; 2]);
        part.mesh.uvs.iter_mut().for_each(|uv| *uv += Vec2::splat(uvs[0]));
        part
    });
    let parts: Vec<_> = parts.collect();
    let mut scene = scene_of(parts.clone());
    parts.iter().zip(options).for_each(|(part, it)| scene.set_material_options(&part.material, it));
    scene
}

/// The default options, and then these.
fn beside_default(options: MaterialOptions) -> Vec<MaterialOptions> {
    vec![MaterialOptions::default(), options]
}

/// Red, green, blue and yellow quarters, from the bottom left by rows.
fn quarters() -> Arc<Material> {
    let texels = [[230, 25, 25, 255], [25, 180, 25, 255], [25, 50, 230, 255], [230, 200, 25, 255]];
    let bitmap = Bitmap::from_fn(2, 2, |x, y| texels[(y * 2 + x) as usize]);
    Material::textured("quarters", Vec3::ONE, &bitmap)
}

/// An L in the xy plane, whose foot points along +x.
fn letter(colour: Colour) -> Part {
    let corners = [[-1.0, -1.5], [1.2, -1.5], [1.2, -0.7], [-0.2, -0.7], [-0.2, 1.5], [-1.0, 1.5]];
    plain(colour, &corners.map(|[x, y]| [x, y, 0.0]))
}

fn on_stage(x: f32, y: f32, yaw: f32) -> Affine3 {
    Affine3::from_rotation_translation(Quat::from_rotation_y(yaw), Vec3::new(x, y, STAGE))
}

/// Three red Ls: with a back like its front, a green back, and none. The lower row is turned round.
fn letters_from_both_sides(paint: Option<Arc<Material>>) -> Result<Vec<u8>> {
    let mut scene = scene_of(Vec::new());
    let green = Back::Material(Material::plain("back", GREEN.into()));
    for (back, x) in [(Back::AsFront, -6.0), (green, 0.0), (Back::Culled, 6.0)] {
        let part = letter(RED);
        scene.set_material_options(&part.material, MaterialOptions { back, ..Default::default() });
        let model = Model::new("letter", vec![part]);
        for (y, yaw) in [(2.8, 0.0), (-2.8, PI)] {
            let placed = scene.place(Placement::of(&model, on_stage(x, y, yaw)));
            let options = PlacementOptions { material: paint.clone(), ..Default::default() };
            scene.set_placement_options(placed, options);
        }
    }
    still(&scene, 1)
}

/// Three red Ls, over a mirrored red one, a mirrored green one and a gap.
fn back_materials() -> Result<Vec<u8>> {
    letters_from_both_sides(None)
}

/// As `back_materials`, but all five are blue, and the gap stays.
fn material_override() -> Result<Vec<u8>> {
    letters_from_both_sides(Some(Material::plain("paint", BLUE.into())))
}

/// Three Ls, from the front and then from above one side. Red stays as it was placed, turned and
/// leaning. Green stands upright and faces the eye, so it is squat from above. Blue always faces the eye.
fn billboards() -> Result<Vec<u8>> {
    let mut scene = scene_of(Vec::new());
    for (colour, billboard, x) in
        [(RED, Billboard::None, -4.5), (GREEN, Billboard::Y, 0.0), (BLUE, Billboard::Origin, 4.5)]
    {
        let transform = on_stage(x, 0.0, 1.2)
            * Affine3::from_rotation_z(0.4)
            * Affine3::from_scale(Vec3::splat(1.4));
        let placed =
            scene.place(Placement::of(&Model::new("letter", vec![letter(colour)]), transform));
        scene.set_placement_options(placed, PlacementOptions { billboard, ..Default::default() });
    }
    let mut writer = Writer::new(Vec::new(), &scene, Form::Placed)?;
    writer.frame(&CAMERA)?;
    writer.frame(&Camera::look_at([3.0, 12.0, -6.0], [0.0, 0.0, STAGE]))?;
    Ok(writer.finish()?)
}

/// Four colours that repeat; then stop at their edges across; then upwards; then both ways.
fn clamping() -> Result<Vec<u8>> {
    let axes = [[false, false], [true, false], [false, true], [true, true]];
    let options = axes.map(|clamp| MaterialOptions { clamp, ..Default::default() });
    still(&row(&quarters(), options.into(), [-1.0, 2.0]), 1)
}

/// Two dim blue chequers. The right one glows orange in its light squares, and hardly in its dark ones.
fn emission() -> Result<Vec<u8>> {
    let options = MaterialOptions { emissive: Vec3::new(0.9, 0.4, 0.0), ..Default::default() };
    let material = Material::textured("chequer", BLUE.into(), &chequer());
    let mut scene = row(&material, beside_default(options), [0.0, 2.0]);
    scene.ambient = Some(Vec3::splat(0.15));
    still(&scene, 1)
}

/// A yellow L stays at the lower right, unmirrored, while the camera moves round a red square.
fn eye_space() -> Result<Vec<u8>> {
    let mut scene = scene_of(vec![plain(RED, &square(0.0, 0.0, 6.0))]);
    let pod =
        scene.place(Placement { transform: on_stage(40.0, 0.0, 1.0), ..Placement::default() });
    let model = Model::new("gauge", vec![letter(YELLOW)]);
    let ahead = Affine3::from_translation(Vec3::new(5.0, -2.0, -9.0));
    let gauge = scene.place(Placement { parent: Some(pod), ..Placement::of(&model, ahead) });
    scene.set_placement_options(gauge, PlacementOptions { eye_space: true, ..Default::default() });
    let mut writer = Writer::new(Vec::new(), &scene, Form::Placed)?;
    writer.frame(&CAMERA)?;
    writer.frame(&Camera::look_at([12.0, 6.0, -3.0], [-2.0, 0.0, STAGE]))?;
    Ok(writer.finish()?)
}

/// Two red squares in grey fog. The left one has nearly faded, and the right one not at all.
fn fog_immunity() -> Result<Vec<u8>> {
    let options = MaterialOptions { fog_immune: true, ..Default::default() };
    let mut scene = row(&Material::plain("red", RED.into()), beside_default(options), [0.0, 1.0]);
    scene.view.background = Vec3::splat(0.5);
    scene.view.fog = Some(Fog { start: 1.0, end: 16.0, colour: scene.view.background });
    still(&scene, 1)
}

/// A white screen of three panels, folded towards the eye. Its middle panel is the brightest; then the
/// light's mount turns, and its left one is.
fn light_on_a_dcs() -> Result<Vec<u8>> {
    let folds = [(-7.0, 4.0), (-2.5, 0.0), (2.5, 0.0), (7.0, 4.0)];
    let panels = folds.array_windows().map(|&[(left, near), (right, far)]| {
        let (near, far) = (STAGE + near - 3.0, STAGE + far - 3.0);
        plain(
            WHITE,
            &[[left, -3.0, near], [right, -3.0, far], [right, 3.0, far], [left, 3.0, near]],
        )
    });
    let mut scene = scene_of(panels.collect());
    scene.ambient = Some(Vec3::splat(0.05));
    let mount = scene.place(Placement { name: "mount".into(), ..Placement::default() });
    let sun =
        scene.place(Placement { name: "sun".into(), parent: Some(mount), ..Placement::default() });
    let light = Some(Vec3::new(0.9, 0.8, 0.5));
    scene.set_placement_options(sun, PlacementOptions { light, ..Default::default() });
    let mut writer = Writer::new(Vec::new(), &scene, Form::Placed)?;
    writer.frame(&CAMERA)?;
    writer.move_to(mount, Affine3::from_rotation_y(0.9));
    writer.frame(&CAMERA)?;
    Ok(writer.finish()?)
}

/// Four yellow squares over a blue bar, which cover a quarter, a half, three quarters and all of it.
fn opacity() -> Result<Vec<u8>> {
    let options =
        [0.25, 0.5, 0.75, 1.0].map(|opacity| MaterialOptions { opacity, ..Default::default() });
    let mut scene = row(&Material::plain("yellow", YELLOW.into()), options.into(), [0.0, 1.0]);
    let bar = plain(BLUE, &rectangle([-11.0, -1.0], [11.0, 1.0], -15.0));
    scene.place(Placement::of(&Model::new("bar", vec![bar]), Affine3::IDENTITY));
    still(&scene, 1)
}

/// Four texels, blurred on the left and with sharp edges on the right.
fn point_sampling() -> Result<Vec<u8>> {
    let options = MaterialOptions { point_sampled: true, ..Default::default() };
    still(&row(&quarters(), beside_default(options), [0.1, 0.9]), 1)
}

/// Two green squares in weak light. The left one is dark, and the right one has its full colour.
fn unlit() -> Result<Vec<u8>> {
    let options = MaterialOptions { unlit: true, ..Default::default() };
    let mut scene =
        row(&Material::plain("green", GREEN.into()), beside_default(options), [0.0, 1.0]);
    scene.ambient = Some(Vec3::splat(0.15));
    still(&scene, 1)
}
