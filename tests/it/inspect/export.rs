//! The Khronos validator's verdict, and the camera, are checked in `tests/browser/export.test.mjs`.

use glam::{DAffine3, DQuat, DVec3};
use serde_json::{Value, json};
use vpxm_tools::export::to_glb;
use vpxm_wire::protocol::{Camera, Fields, LightFields, Role, TextureFields};

use super::{Saved, commit};
use crate::support::{Builder, RED, glb_chunks, rect};

/// Each mesh node's world matrix, with the names along its path.
fn leaves(gltf: &Value, node: &Value, above: DAffine3, path: &str) -> Vec<(String, DAffine3)> {
    let node = &gltf["nodes"][node.as_u64().unwrap() as usize];
    let part = |key, default: &[f64]| {
        serde_json::from_value(node[key].clone()).unwrap_or(default.to_vec())
    };
    let world = above
        * DAffine3::from_scale_rotation_translation(
            DVec3::from_slice(&part("scale", &[1.0; 3])),
            DQuat::from_slice(&part("rotation", &[0.0, 0.0, 0.0, 1.0])).normalize(),
            DVec3::from_slice(&part("translation", &[0.0; 3])),
        );
    let path = format!("{path}/{}", node["name"].as_str().unwrap());
    let children = node["children"].as_array().into_iter().flatten();
    let below = children.flat_map(|child| leaves(gltf, child, world, &path));
    below.chain(node.get("mesh").map(|_| (path.clone(), world))).collect()
}

#[test]
fn any_matrix_survives_as_scales_turns_and_moves() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut builder = Builder::baked();
    let shape = builder.shape(RED, &rect(0.0, 0.0, 1.0, 1.0, 0.0));
    // Small whole numbers give plenty of mirrors, shears and matrices that flatten.
    let matrices: Vec<[[f32; 3]; 4]> = (0..500)
        .map(|case| {
            [[(); 3]; 4].map(|row| {
                row.map(|()| {
                    if case % 2 == 0 { random.i8(-1..=1).into() } else { random.f32() * 8.0 - 4.0 }
                })
            })
        })
        .collect();
    for &matrix in &matrices {
        let dcs = builder.node(Role::Dcs, Fields::dcs(matrix));
        builder.attach(dcs, shape.geogroup);
    }
    builder.camera(Camera::looking_at([0.0; 3], [0.0, 0.0, -1.0]));
    let frame = commit(&mut builder);
    let (gltf, _) = glb_chunks(&to_glb(&frame, &frame.draw_list().unwrap()).unwrap());
    let leaves = leaves(&gltf, &gltf["scenes"][0]["nodes"][0], DAffine3::IDENTITY, "");
    assert_eq!((leaves.len(), gltf["meshes"].as_array().unwrap().len()), (matrices.len(), 1));
    for ((_, found), matrix) in leaves.iter().zip(matrices) {
        let expected = DAffine3::from_cols_array_2d(&matrix.map(|row| row.map(f64::from)));
        assert!(found.abs_diff_eq(expected, 1e-4), "{found} is not {expected}");
    }
}

#[test]
fn names_materials_and_textures_carry_over() {
    let mut builder = Builder::baked();
    let vertices = rect(0.0, 0.0, 1.0, 1.0, -9.0).map(|[x, y, z]| [x, y, z, x, y]);
    let shape = builder.mesh(RED, 5, vertices.as_flattened(), 4, &[0, 1, 2, 3]);
    let scroll = [0.25, 0.0, 0.0, 0.0];
    let texture = builder.node(
        Role::Texture,
        Fields::Texture(TextureFields { scroll, cutout: true, ..Default::default() }),
    );
    builder.encoder.texels(texture, 2, 1, &[[255, 55, 0, 255], [0, 0, 0, 9]]).unwrap();
    let paint = Fields::material([0.5, 1.0, -1.0], Some(texture));
    builder.encoder.flush(shape.material, Role::Material, paint, "rust").unwrap();
    let dcs = builder.place(shape.geogroup, [0.0; 3]);
    builder.commit();
    let saved = Saved::new(builder.bytes());
    saved.run("export -o out.glb").exits(0);
    let glb = saved.read("out.glb");
    let (gltf, binary) = glb_chunks(&glb);

    let [(path, world)] =
        &leaves(&gltf, &gltf["scenes"][0]["nodes"][0], DAffine3::IDENTITY, "")[..]
    else {
        panic!("{gltf:#}")
    };
    assert_eq!(
        *path,
        format!("/world/dcs {dcs}/geogroup {}/geometry {}", shape.geogroup, shape.geometry)
    );
    // The board mirrors x, and this camera does nothing to undo that.
    assert!(world.transform_point3(DVec3::ONE).abs_diff_eq(DVec3::new(-1.0, 1.0, 1.0), 1e-6));
    let (material, name) = (&gltf["materials"][0], format!("rust (material {})", shape.material));
    let surface = &material["pbrMetallicRoughness"];
    assert_eq!([&material["name"], &material["alphaMode"]], [&name, "MASK"]);
    assert_eq!(surface["baseColorFactor"], json!([0.5, 1.0, 0.0, 1.0]));
    assert_eq!(
        surface["baseColorTexture"]["extensions"]["KHR_texture_transform"]["offset"],
        json!([0.25, 0.0])
    );
    let view = &gltf["bufferViews"][gltf["images"][0]["bufferView"].as_u64().unwrap() as usize];
    let image = &binary[view["byteOffset"].as_u64().unwrap() as usize..];
    let mut rgba = [0; 8];
    png::Decoder::new(std::io::Cursor::new(image))
        .read_info()
        .unwrap()
        .next_frame(&mut rgba)
        .unwrap();
    assert_eq!(rgba, [255, 128, 0, 255, 0, 0, 0, 9], "a linear 55 is 128 in sRGB");
    saved.run("export -o c.bin").exits(2).says("it is the input");
}

/// The first material of a lit or unlit scene with one square of this material.
fn exported(diffuse: [f32; 3], texel: Option<[u8; 4]>, ambient: Option<f32>) -> (Value, [u8; 4]) {
    let mut builder = Builder::baked();
    let vertices = rect(0.0, 0.0, 1.0, 1.0, -9.0).map(|[x, y, z]| [x, y, z, x, y]);
    let shape = builder.mesh(RED, 5, vertices.as_flattened(), 4, &[0, 1, 2, 3]);
    let texture = texel.map(|texel| {
        let texture = builder.node(Role::Texture, Fields::defaults(Role::Texture));
        builder.encoder.texels(texture, 1, 1, &[texel]).unwrap();
        texture
    });
    builder.flush(shape.material, Role::Material, Fields::material(diffuse, texture));
    if let Some(ambient) = ambient {
        let light = LightFields { colour: [0.0; 3], ambient: [ambient; 3], ..Default::default() };
        builder.node(Role::Light, Fields::Light(light));
    }
    builder.place(shape.geogroup, [0.0; 3]);
    let frame = commit(&mut builder);
    let glb = to_glb(&frame, &frame.draw_list().unwrap()).unwrap();
    let (gltf, binary) = glb_chunks(&glb);
    let mut rgba = [255; 4];
    if let Some(view) = gltf["images"][0]["bufferView"].as_u64() {
        let start = gltf["bufferViews"][view as usize]["byteOffset"].as_u64().unwrap() as usize;
        let decoder = png::Decoder::new(std::io::Cursor::new(&binary[start..]));
        decoder.read_info().unwrap().next_frame(&mut rgba).unwrap();
    }
    (gltf["materials"][0].clone(), rgba)
}

#[test]
fn a_diffuse_colour_above_1_keeps_its_brightness() {
    // Under ambient light alone, glTF shows texel x (base x ambient + emissive), and we show texel x diffuse x ambient.
    for (texel, ambient) in
        [(Some(20), None), (Some(20), Some(0.2)), (Some(200), Some(0.2)), (None, Some(0.2))]
    {
        let (material, srgb) = exported([4.0, 1.0, 0.5], texel.map(|level| [level; 4]), ambient);
        for (channel, diffuse) in [4.0, 1.0, 0.5].into_iter().enumerate() {
            let base =
                material["pbrMetallicRoughness"]["baseColorFactor"][channel].as_f64().unwrap();
            let emissive = material["emissiveFactor"][channel].as_f64().unwrap();
            let linear = libm::pow((f64::from(srgb[channel]) / 255.0 + 0.055) / 1.055, 2.4);
            let light = f64::from(ambient.unwrap_or(1.0));
            let ours = f64::from(texel.unwrap_or(255)) / 255.0 * diffuse * light;
            let theirs = linear * (base * light + emissive);
            assert!((ours - theirs).abs() < 0.005, "{texel:?}, {ambient:?}: {ours} and {theirs}");
        }
    }
}
