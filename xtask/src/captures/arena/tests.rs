use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};
use vpxm::Capture;
use vpxm_wire::protocol::{Command, Decoder, Diagnostics, Profile, Role};

use super::land::LandClass;
use super::skeleton::{Bone, Skeleton};
use super::*;

/// What the records of a capture create and label.
#[derive(Default)]
struct Census {
    nodes: usize,
    instances: usize,
    mechs: std::collections::BTreeSet<Vec<u8>>,
    frames: u32,
    bytes: usize,
}

fn census(arena: Arena) -> Census {
    let mut bytes = Vec::new();
    arena.write(&mut bytes).unwrap();
    let mut census = Census { bytes: bytes.len(), ..Census::default() };
    let profile = if arena.flat { Profile::rel410() } else { Profile::baked1() };
    let (mut reader, mut decoder) =
        (Capture::from_bytes(bytes).reader().unwrap(), Decoder::new(profile.clone()));
    while let Some(record) = reader.next_record().unwrap() {
        match decoder.decode(record, &mut Diagnostics::default()).command {
            Command::Create { kind, .. } => {
                census.nodes += 1;
                census.instances +=
                    usize::from(profile.node_type(kind).unwrap().role == Some(Role::Instance));
            }
            Command::Flush(flush) if flush.label.starts_with(b"mech") => {
                census.mechs.extend([flush.label.into()])
            }
            Command::Commit => census.frames += 1,
            Command::Unknown | Command::TooShort => {
                panic!("{profile:?} cannot read the record at {}", record.offset)
            }
            _ => {}
        }
    }
    census
}

#[test]
fn the_sample_is_at_the_scale_of_a_real_match() {
    let Census { nodes, instances, mechs, frames, bytes } = census(Arena::SAMPLE);
    assert!((3600..3800).contains(&nodes), "{nodes} nodes");
    assert!((480..520).contains(&instances), "{instances} instances");
    assert_eq!((mechs.len(), frames), (4, Arena::SAMPLE.frames));
    assert!(bytes < 5_000_000, "{bytes} bytes");
}

#[test]
fn scale_multiplies_the_nodes() {
    let [one, three] =
        [1, 3].map(|scale| census(Arena { scale, frames: 1, ..Arena::SAMPLE }).nodes as f32);
    assert!((2.6..3.3).contains(&(three / one)), "{one} and {three} nodes");
}

#[test]
fn the_flat_form_is_plain_rel410() {
    let flat = census(Arena { flat: true, frames: 3, ..Arena::SAMPLE });
    assert_eq!((flat.instances, flat.frames), (0, 3));
}

#[test]
fn limbs_are_closed_and_lie_on_their_surface() {
    for seed in 0..8 {
        let mesh = limb::polygonise(seed);
        let mut edges: BTreeMap<(u32, u32), u32> = BTreeMap::new();
        for polygon in mesh.polygons() {
            for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                *edges.entry((from, to)).or_default() += 1;
            }
        }
        // Every edge is walked once each way, and Euler's number is a sphere's.
        assert!(
            edges.iter().all(|(&(from, to), &count)| count == 1 && edges.contains_key(&(to, from)))
        );
        assert_eq!(mesh.positions.len() + mesh.polygons().count(), edges.len() / 2 + 2);
        assert!(mesh.positions.iter().all(|&point| limb::field(seed, point).abs() < 1e-4));
    }
}

#[test]
fn a_limb_reaches_from_end_to_end_of_a_bone_in_any_direction() {
    let start = Vec3::new(1.0, 2.0, 3.0);
    for direction in
        [Vec3::Y, Vec3::NEG_Y, Vec3::new(0.0, -1.0, 1e-4), Vec3::X, Vec3::new(-1.0, 2.0, 0.5)]
    {
        let bone = Bone { start, end: start + direction * 3.0, girth: 0.8 };
        let transform = bone.transform();
        assert!(transform.transform_point3(Vec3::ZERO).abs_diff_eq(bone.start, 1e-5));
        assert!(transform.transform_point3(Vec3::Y).abs_diff_eq(bone.end, 1e-5), "{direction}");
        assert!(transform.matrix3.determinant() > 0.0, "{direction} mirrors the limb");
    }
}

#[test]
fn legs_keep_their_length_and_a_planted_foot_does_not_slide() {
    for reverse_knees in [false, true] {
        let skeleton = Skeleton { width: 10.0, depth: 6.0, height: 14.0, reverse_knees };
        let length = skeleton.leg(1.0, 0.0)[0].stretch().y;
        let planted =
            |cycle: f32| skeleton.leg(-1.0, cycle)[1].end + Vec3::Z * skeleton.stride() * cycle;
        for cycle in (0..100).map(|step| step as f32 / 100.0) {
            assert!(
                skeleton
                    .leg(1.0, cycle)
                    .iter()
                    .all(|bone| (bone.stretch().y - length).abs() < 1e-3)
            );
            assert!(planted(cycle / 2.0).abs_diff_eq(planted(0.0), 1e-3));
        }
    }
}

#[test]
fn trees_stand_only_on_wooded_land_and_as_densely_as_it_says() {
    for seed in [Arena::SAMPLE.seed, 7] {
        let (scene, _) = Arena { seed, ..Arena::SAMPLE }.describe();
        let valley = Valley::new(Vec2::ZERO, seed);
        let trees =
            scene.placements().iter().filter(|placement| placement.name.starts_with("tree"));
        let classes: Vec<_> =
            trees.map(|tree| valley.class_at(tree.transform.translation)).collect();
        assert!(classes.iter().all(|class| class.wood_cover() > 0.0));

        // One sample for each hundredth of a hectare.
        let side = land::SIDE as usize / 10;
        let samples =
            (0..side * side).map(|at| Vec3::new((at % side) as f32, (at / side) as f32, 0.0).xzy());
        let samples = samples.map(|sample| valley.class_at(sample * 10.0 - land::SIDE / 2.0));
        let expected = samples.map(LandClass::wood_cover).sum::<f32>() / 100.0;
        assert!(
            (classes.len() as f32 - expected).abs() < 4.0 * expected.sqrt(),
            "{} of {expected}",
            classes.len()
        );
    }
}
