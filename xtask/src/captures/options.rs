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
fn row(materials: &[Material], uvs: [f32; 2]) -> Description {
    let step = 18.0 / materials.len() as f32;
    let parts = materials.iter().enumerate().map(|(index, material)| {
        let corners = square((index as f32 + 0.5) * step - 9.0, 0.0, step - 0.6);
        let mut part = mapped(Arc::new(material.clone()), corners, [uvs[1] - uvs[0]; 2]);
        part.mesh.uvs.iter_mut().for_each(|uv| *uv += Vec2::splat(uvs[0]));
        part
    });
    scene_of(parts.collect())
}

fn edited(material: &Material, edit: impl FnOnce(&mut Material)) -> Material {
    let mut material = material.clone();
    edit(&mut material);
    material
}

/// A material as it is, and then edited.
fn before_and_after(material: &Material, edit: impl FnOnce(&mut Material)) -> [Material; 2] {
    [material.clone(), edited(material, edit)]
}

fn texture_of(material: &mut Material) -> &mut Texture {
    material.texture.as_mut().expect("it is textured")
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
        let mut part = letter(RED);
        Arc::make_mut(&mut part.material).back = back;
        let model = Model::new("letter", vec![part]);
        for (y, yaw) in [(2.8, 0.0), (-2.8, PI)] {
            let mut placement = Placement::of(&model, on_stage(x, y, yaw));
            placement.material = paint.clone();
            scene.place(placement);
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
        let mut placement = Placement::of(&Model::new("letter", vec![letter(colour)]), transform);
        placement.billboard = billboard;
        scene.place(placement);
    }
    let mut writer = Writer::new(Vec::new(), &scene, Form::Placed)?;
    writer.frame(&CAMERA)?;
    writer.frame(&Camera::look_at([3.0, 12.0, -6.0], [0.0, 0.0, STAGE]))?;
    Ok(writer.finish()?)
}

/// Four colours that repeat; then stop at their edges across; then upwards; then both ways.
fn clamping() -> Result<Vec<u8>> {
    let axes = [[false, false], [true, false], [false, true], [true, true]];
    let quarters = quarters();
    let materials = axes.map(|clamp| edited(&quarters, |it| texture_of(it).clamp = clamp));
    still(&row(&materials, [-1.0, 2.0]), 1)
}

/// Two dim blue chequers. The right one glows orange in its light squares, and hardly in its dark ones.
fn emission() -> Result<Vec<u8>> {
    let material = Material::textured("chequer", BLUE.into(), &chequer());
    let materials = before_and_after(&material, |it| it.emissive = Vec3::new(0.9, 0.4, 0.0));
    let mut scene = row(&materials, [0.0, 2.0]);
    scene.ambient = Some(Vec3::splat(0.15));
    still(&scene, 1)
}

/// A yellow L stays at the lower right, unmirrored, while the camera moves round a red square.
fn eye_space() -> Result<Vec<u8>> {
    let mut scene = scene_of(vec![plain(RED, &square(0.0, 0.0, 6.0))]);
    let pod = scene.place(Placement::group("", on_stage(40.0, 0.0, 1.0)));
    let model = Model::new("gauge", vec![letter(YELLOW)]);
    let ahead = Affine3::from_translation(Vec3::new(5.0, -2.0, -9.0));
    let mut gauge = Placement::of(&model, ahead).under(pod);
    gauge.eye_space = true;
    scene.place(gauge);
    let mut writer = Writer::new(Vec::new(), &scene, Form::Placed)?;
    writer.frame(&CAMERA)?;
    writer.frame(&Camera::look_at([12.0, 6.0, -3.0], [-2.0, 0.0, STAGE]))?;
    Ok(writer.finish()?)
}

/// Two red squares in grey fog. The left one has nearly faded, and the right one not at all.
fn fog_immunity() -> Result<Vec<u8>> {
    let materials =
        before_and_after(&Material::plain("red", RED.into()), |it| it.fog_immune = true);
    let mut scene = row(&materials, [0.0, 1.0]);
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
    let mount = scene.place(Placement::group("mount", Affine3::IDENTITY));
    let mut sun = Placement::group("sun", Affine3::IDENTITY).under(mount);
    sun.light = Some(Vec3::new(0.9, 0.8, 0.5));
    scene.place(sun);
    let mut writer = Writer::new(Vec::new(), &scene, Form::Placed)?;
    writer.frame(&CAMERA)?;
    writer.move_to(mount, Affine3::from_rotation_y(0.9));
    writer.frame(&CAMERA)?;
    Ok(writer.finish()?)
}

/// Four yellow squares over a blue bar, which cover a quarter, a half, three quarters and all of it.
fn opacity() -> Result<Vec<u8>> {
    let yellow = Material::plain("yellow", YELLOW.into());
    let materials = [0.25, 0.5, 0.75, 1.0].map(|share| edited(&yellow, |it| it.opacity = share));
    let mut scene = row(&materials, [0.0, 1.0]);
    let bar = plain(BLUE, &rectangle([-11.0, -1.0], [11.0, 1.0], -15.0));
    scene.place(Placement::of(&Model::new("bar", vec![bar]), Affine3::IDENTITY));
    still(&scene, 1)
}

/// Four texels, blurred on the left and with sharp edges on the right.
fn point_sampling() -> Result<Vec<u8>> {
    let materials = before_and_after(&quarters(), |it| texture_of(it).point_sampled = true);
    still(&row(&materials, [0.1, 0.9]), 1)
}

/// Two green squares in weak light. The left one is dark, and the right one has its full colour.
fn unlit() -> Result<Vec<u8>> {
    let materials = before_and_after(&Material::plain("green", GREEN.into()), |it| it.unlit = true);
    let mut scene = row(&materials, [0.0, 1.0]);
    scene.ambient = Some(Vec3::splat(0.15));
    still(&scene, 1)
}
