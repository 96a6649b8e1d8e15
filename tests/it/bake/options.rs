//! The options of materials and placements, from a description to pixels and glTF.

use std::sync::Arc;

use vpxm::bake::glam::{Affine3, Vec2, Vec3};
use vpxm::bake::*;
use vpxm::{Capture, Frame, Player};

use crate::support::{PLAIN, render};

/// An orange square in front of the camera, in weak light and half-way into blue fog. Its texture's left half
/// is white and its right half grey, and u is 1.375 all over.
fn scene(
    transform: Affine3,
    paint: impl FnOnce(&mut Material),
    place: impl FnOnce(&mut Placement),
) -> Description {
    let bitmap = Bitmap::from_fn(2, 1, |x, _| if x == 0 { [255; 4] } else { [51, 51, 51, 255] });
    let mut material = Material::textured("orange", Vec3::new(1.0, 0.5, 0.0), &bitmap);
    paint(Arc::make_mut(&mut material));
    let mut mesh =
        Mesh::polygon([[-1.0, -1.0, 0.0], [2.0, -1.0, 0.0], [2.0, 1.0, 0.0], [-1.0, 1.0, 0.0]]);
    mesh.uvs = vec![Vec2::new(1.375, 0.5); 4];
    let mut scene = Description::default();
    let fog = Some(Fog { start: 5.0, end: 15.0, colour: Vec3::Z });
    (scene.view, scene.ambient) =
        (View { size: [64, 64], fog, ..View::default() }, Some(Vec3::splat(0.4)));
    let model = Model::new("square", vec![Part { material, mesh }]);
    let mut placement =
        Placement::of(&model, Affine3::from_translation(Vec3::Z * -10.0) * transform);
    place(&mut placement);
    scene.place(placement);
    scene
}

fn texture(material: &mut Material) -> &mut Texture {
    material.texture.as_mut().unwrap()
}

fn baked(scene: &Description, camera: Camera) -> (Frame, String) {
    let mut writer = Writer::new(Vec::new(), scene, Form::Placed).unwrap();
    writer.frame(&camera).unwrap();
    let mut player = Player::new(&Capture::from_bytes(writer.finish().unwrap())).unwrap();
    let frame = player.next().unwrap().unwrap();
    assert_eq!(player.diagnostics().list(), []);
    (frame, player.profile().name().into())
}

const AHEAD: Camera = Camera { eye: Vec3::ZERO, target: Vec3::NEG_Z, up: Vec3::Y };

#[track_caller]
fn assert_middle(scene: &Description, expected: [f32; 3]) {
    let found = render(&baked(scene, AHEAD).0, &PLAIN).pixel(32, 32);
    let error = Vec3::from(found.map(f32::from)) - Vec3::from(expected) * 255.0;
    assert!(error.abs().max_element() < 1.5, "{found:?} is not {expected:?}");
}

#[test]
fn each_material_option_gives_the_colour_of_its_formula() {
    type Edit = fn(&mut Material);
    // Filtered and wrapped, the texel is 3/4 white and 1/4 grey: 0.8.
    let cases: [(Edit, _); _] = [
        (|_| {}, [0.16, 0.08, 0.5]),
        (|it| it.emissive = Vec3::new(0.0, 0.5, 0.5), [0.16, 0.28, 0.7]),
        (|it| it.unlit = true, [0.4, 0.2, 0.5]),
        (|it| it.fog_immune = true, [0.32, 0.16, 0.0]),
        (|it| texture(it).point_sampled = true, [0.2, 0.1, 0.5]),
        (|it| texture(it).clamp = [true, false], [0.04, 0.02, 0.5]),
        (|it| texture(it).clamp = [false, true], [0.16, 0.08, 0.5]),
        (|it| it.opacity = 0.0, [0.0; 3]),
        (|it| it.back = Back::Culled, [0.16, 0.08, 0.5]),
    ];
    for (index, (edit, expected)) in cases.into_iter().enumerate() {
        let scene = scene(Affine3::IDENTITY, edit, |_| {});
        assert_eq!(baked(&scene, AHEAD).1, if index == 0 { "baked1" } else { "baked2" });
        assert_middle(&scene, expected);
        assert_eq!(Writer::new(Vec::new(), &scene, Form::Flat).is_ok(), index == 0);
    }
}

#[test]
fn a_square_that_is_turned_away_shows_what_its_options_say() {
    type Edit = fn(&mut Placement);
    fn green() -> Arc<Material> {
        Material::plain("green", Vec3::Y)
    }
    let cases: [(_, Edit, _); _] = [
        (Back::AsFront, |it| it.light = Some(Vec3::ZERO), [0.16, 0.08, 0.5]),
        (Back::Culled, |_| {}, [0.0; 3]),
        (Back::Material(green()), |_| {}, [0.0, 0.2, 0.5]),
        (Back::AsFront, |it| it.material = Some(green()), [0.0, 0.2, 0.5]),
        (Back::Culled, |it| it.billboard = Billboard::Y, [0.16, 0.08, 0.5]),
        // The light travels towards the eye, and so lights only the side that does not show.
        (Back::AsFront, |it| it.light = Some(Vec3::ONE), [0.16, 0.08, 0.5]),
    ];
    for (back, edit, expected) in cases {
        let turned = Affine3::from_rotation_y(std::f32::consts::PI);
        assert_middle(&scene(turned, |it| it.back = back, edit), expected);
    }
    let lit = scene(Affine3::IDENTITY, |_| {}, |it| it.light = Some(Vec3::splat(0.1)));
    assert_middle(&lit, [0.2, 0.1, 0.5]);
}

#[test]
fn eye_space_looks_from_anywhere_as_the_world_does_from_the_origin() {
    let [fixed, scene] = [false, true].map(|eye_space| {
        scene(Affine3::IDENTITY, |it| it.back = Back::Culled, |it| it.eye_space = eye_space)
    });
    let expected = render(&baked(&fixed, AHEAD).0, &PLAIN);
    let elsewhere = Camera::look_at([8.0, 2.0, 4.0], [16.0, 2.0, 4.0]);
    assert!(render(&baked(&scene, elsewhere).0, &PLAIN) == expected);
}

#[test]
fn options_reach_gltf() {
    let mut back = Material::new("back", Vec3::splat(0.25), None);
    (back.emissive, back.unlit) = (Vec3::splat(0.5), true);
    let paint = |it: &mut Material| {
        (it.emissive, it.opacity, it.back) = (Vec3::splat(0.5), 0.5, Back::Material(back.into()));
        (texture(it).point_sampled, texture(it).clamp) = (true, [true, false]);
    };
    let scene = scene(Affine3::IDENTITY, paint, |_| {});
    let (frame, _) = baked(&scene, AHEAD);
    let glb = vpxm_tools::export::to_glb(&frame, &frame.draw_list().unwrap()).unwrap();
    let (gltf, binary) = crate::support::glb_chunks(&glb);

    use serde_json::json;
    let (front, back) = (&gltf["materials"][0], &gltf["materials"][1]);
    let base =
        |material: &serde_json::Value| material["pbrMetallicRoughness"]["baseColorFactor"].clone();
    assert_eq!(
        [base(front), base(back)],
        [json!([1.0, 0.5, 0.0, 0.5]), json!([0.75, 0.75, 0.75, 1.0])]
    );
    assert_eq!(
        [&front["emissiveFactor"], &front["alphaMode"]],
        [&json!([0.5, 0.5, 0.5]), &json!("BLEND")]
    );
    assert_eq!([&front["doubleSided"], &back["doubleSided"]], [false, false]);
    assert!(front["extensions"].is_null() && back["extensions"]["KHR_materials_unlit"].is_object());
    // glTF's numbers for nearest, clamp and repeat.
    assert_eq!(
        gltf["samplers"],
        json!([{ "magFilter": 9728, "minFilter": 9728, "wrapS": 33071, "wrapT": 10497 }])
    );
    let [front, back] = [0, 1].map(|mesh| {
        let accessor = &gltf["accessors"]
            [gltf["meshes"][mesh]["primitives"][0]["indices"].as_u64().unwrap() as usize];
        let start =
            &gltf["bufferViews"][accessor["bufferView"].as_u64().unwrap() as usize]["byteOffset"];
        [0, 4, 8].map(|corner| binary[start.as_u64().unwrap() as usize + corner])
    });
    assert_eq!(back, [front[0], front[2], front[1]]);
}
