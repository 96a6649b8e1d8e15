//! The description and its writer, as a library.

use std::io;

use glam::Affine3;
use vpxm::bake::{Camera, Description, Form, Mesh, Model, Part, Placement, Writer};

use super::*;

/// A fan of `blades` triangles.
fn fan(blades: u32) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.positions.push(Vec3::ZERO);
    mesh.positions
        .extend((0..=blades).map(|blade| Vec3::new(3.0, blade as f32 * 2.0 / blades as f32, 0.0)));
    (1..=blades).for_each(|blade| mesh.add_polygon(&[0, blade, blade + 1]));
    mesh
}

fn scene_of(mesh: Mesh) -> Description {
    let mut scene = Description::default();
    scene.view.size = [208, 128];
    let model = Model::new("fan", vec![Part { material: Material::plain("red", Vec3::X), mesh }]);
    scene.place(Placement::of(&model, Affine3::IDENTITY));
    scene
}

/// An arm with a hand on it: both still; the arm moves; the hand is hidden; it is shown again.
fn waving(form: Form) -> Vec<u8> {
    let mut scene = scene_of(fan(100));
    let model = scene.placements()[0].model.clone().unwrap();
    let arm = scene.place(Placement::of(&model, Affine3::from_translation(Vec3::NEG_Y * 4.0)));
    let hand =
        scene.place(Placement::of(&model, Affine3::from_translation(Vec3::X * 4.0)).under(arm));
    let camera = Camera::look_at([0.0, 0.0, 13.52], Vec3::ZERO);
    let mut writer = Writer::new(Vec::new(), &scene, form).unwrap();
    writer.frame(&camera).unwrap();
    writer.move_to(arm, Affine3::from_scale(Vec3::NEG_ONE));
    for hidden in [false, true, false] {
        writer.set_hidden(hand, hidden);
        writer.frame(&camera).unwrap();
    }
    writer.finish().unwrap()
}

#[test]
fn both_forms_move_and_hide_a_child_alike() {
    let placed = pictures_of(waving(Form::Placed));
    let hand_at = |x, y| placed.iter().map(|picture| seen_at(picture, x, y)[0]).collect::<Vec<_>>();
    assert_eq!(hand_at(6.5, -3.5), [255, 0, 0, 0]);
    assert_eq!(hand_at(-6.5, -0.5), [0, 255, 0, 255]);
    for (flat, placed) in pictures_of(waving(Form::Flat)).iter().zip(&placed) {
        let differing = flat.rgb().iter().zip(placed.rgb()).filter(|(flat, placed)| flat != placed);
        assert!(differing.count() < 8, "more than a few edge pixels differ");
    }
}

/// Each record's action and payload, read without the library.
fn records(mut bytes: &[u8]) -> Vec<Vec<u32>> {
    let mut records = Vec::new();
    while let Some(rest) = bytes.strip_prefix(b"VPXM") {
        let (length, rest) = rest.split_first_chunk().unwrap();
        let body;
        (body, bytes) = rest.split_at(u32::from_le_bytes(*length) as usize);
        records.push(body.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect());
    }
    assert!(bytes.is_empty());
    records
}

#[test]
fn the_flat_form_has_only_known_records_long_headers_and_whole_items() {
    let mut owed = 0;
    for record in records(&waving(Form::Flat)) {
        match record[..] {
            [23 | 25, ref data @ ..] if owed > 0 => {
                let item = if record[0] == 23 { 3 } else { 4 };
                assert!(data.len().is_multiple_of(item) && data.len() <= 126);
                owed -= data.len() / item;
            }
            [23, _, 0, count, 3, packets, 1, 5, again, one] => {
                assert_eq!((count, again, packets, f32::from_bits(one)), (102, 102, 3, 1.0));
                owed = 102;
            }
            [25, _, 100, 4, 0] => owed = 100,
            [1, 3 | 9 | 10 | 11, _] | [3, _, 3 | 9 | 11, ..] | [0 | 9 | 11 | 31, ..] => {
                assert_eq!(owed, 0)
            }
            _ => panic!("unexpected record {record:?}"),
        }
    }
}

#[test]
fn instances_share_one_upload() {
    let uploads = records(&waving(Form::Placed))
        .into_iter()
        .filter(|record| matches!(record[..], [25, _, 100, 4, 0]));
    assert_eq!(uploads.count(), 1);
}

#[test]
fn a_malformed_or_oversized_description_is_refused_before_any_byte() {
    let (mut stray, mut uneven) = (fan(1), fan(1));
    stray.add_polygon(&[0, 1, 7]);
    uneven.normals.push(Vec3::Z);
    let mut deep = scene_of(fan(1));
    (0..300).fold(None, |parent, _| Some(deep.place(Placement::default().under(parent))));
    let mut crowded = scene_of(fan(1 << 16));
    let copy = crowded.placements()[0].clone();
    for _ in 0..1 << 10 {
        crowded.place(copy.clone());
    }
    let faults = [
        (scene_of(stray), "the index 7"),
        (scene_of(uneven), "only some vertices have normals"),
        (scene_of(Mesh::polygon([Vec3::ZERO; 4097])), "4097 corners"),
        (deep, "nested"),
        (crowded, "triangles"),
    ];
    for (scene, words) in faults {
        let mut out = Vec::new();
        let error = Writer::new(&mut out, &scene, Form::Placed).err().unwrap();
        assert!(
            error.kind() == io::ErrorKind::InvalidInput && error.to_string().contains(words),
            "{error}"
        );
        assert!(out.is_empty());
    }
}
