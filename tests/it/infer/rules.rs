//! The rules that keep inference from making a picture worse.

use fastrand::Rng;
use glam::{Affine3A, Mat4, Quat, Vec3, vec3};
use tempfile::tempdir;
use vpxm::{Capture, Frame, Player, Profile};
use vpxm_infer::choose_profile;
use vpxm_wire::capture::Action;
use vpxm_wire::protocol::{Fields, NodeName, Role};

use super::cases::{load_arena, pod};
use crate::support::{Builder, RED, moved, rect, vpxm};

fn send(builder: &mut Builder, action: u32, integers: &[u32], floats: &[f32]) {
    let words = integers.iter().copied().chain(floats.iter().map(|it| it.to_bits()));
    builder.encoder.record(Action(action), &Vec::from_iter(words)).unwrap();
}

/// A placed geometry of these vertices, with no polygons yet.
fn geometry(builder: &mut Builder, vertices: &[Vec<f32>]) -> u32 {
    let shape = builder.shape(RED, &rect(0.0, 0.0, 1.0, 1.0, 0.0));
    builder.place(shape.geogroup, [1.0, 2.0, -9.0]);
    let name = builder.create(Role::Geometry);
    builder.attach(shape.geogroup, name);
    let (count, size) = (vertices.len() as u32, vertices[0].len() as u32);
    send(builder, 23, &[name.0, 0, count, size, count, 1, 5, count], &[1.0]);
    vertices.iter().for_each(|vertex| send(builder, 23, &[], vertex));
    name.0
}

/// The profile as TOML, its doubts, and the frames.
fn inferred(builder: &Builder) -> (toml::Table, String, Vec<Frame>) {
    let capture = Capture::from_bytes(builder.bytes());
    let profile = choose_profile(&capture).unwrap().profile;
    let (table, doubts) = (profile.to_toml().parse().unwrap(), profile.diagnostics().doubts());
    let frames = Player::with_profile(&capture, profile).unwrap().map(Result::unwrap);
    (table, doubts.join("\n"), frames.collect())
}

fn keeps_action(profile: &toml::Table, action: &str) -> bool {
    let known: toml::Table = Profile::rel410().to_toml().parse().unwrap();
    profile["actions"].get(action) == known["actions"].get(action)
}

fn places(frame: &Frame) -> Vec<[f64; 4]> {
    frame.draws().unwrap().draws.iter().map(|draw| draw.world[3]).collect()
}

#[test]
fn points_are_not_made_into_triangles() {
    let rng = &mut Rng::with_seed(1);
    let mut scatter = |_| vec3(rng.f32(), rng.f32(), rng.f32()) - 0.5;
    let golden = |at: usize| {
        let height = 1.0 - (at as f32 + 0.5) / 120.0;
        Quat::from_rotation_y(at as f32 * 2.4) * vec3((1.0 - height * height).sqrt(), height, 0.0)
    };
    let round = |step: i32, point| Quat::from_rotation_y((30.0 * step as f32).to_radians()) * point;
    let clouds: [Vec<Vec3>; 11] = [
        (0..240).map(&mut scatter).collect(),
        (0..240).map(&mut scatter).map(Vec3::normalize).collect(),
        (0..240).map(&mut scatter).map(|point| point.with_y(0.0)).collect(),
        (0..240).map(golden).collect(),
        (0..240).map(|at| vec3((at % 20) as f32, 0.0, (at / 20) as f32)).collect(),
        (0..240).map(|at| Vec3::X * at as f32).collect(),
        // A helix, the rings of a dome, a shell's flight, rain, and the outline of a box.
        (0..240).map(|at| round(at, vec3(1.0, at as f32 / 40.0, 0.0))).collect(),
        (0..72)
            .map(|at| round(at, Quat::from_rotation_z((at / 12) as f32 / 4.0) * Vec3::X))
            .collect(),
        (0..40)
            .map(|at| at as f32 / 40.0)
            .map(|time| vec3(time, time - time * time, 0.0))
            .collect(),
        (0..62).map(&mut scatter).flat_map(|top| [top, top - Vec3::Y / 20.0]).collect(),
        [0, 1, 1, 2, 2, 3, 3, 0].map(|at| round(3 * at, Vec3::X)).into(),
    ];
    for (index, cloud) in clouds.iter().enumerate() {
        let mut builder = pod();
        geometry(
            &mut builder,
            &Vec::from_iter(cloud.iter().map(|it| (it * 90.0).to_array().into())),
        );
        builder.commit();
        let (profile, doubts, _) = inferred(&builder);
        assert!(keeps_action(&profile, "23"), "cloud {index}");
        assert!(doubts.contains("action 23's vertices without polygons"), "{doubts}");
    }
}

#[test]
fn a_position_that_could_be_first_stays_first_and_another_is_only_offered() {
    let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    let unit = corners.map(|[x, y]| vec![x, y, 0.0, 0.0, 0.0, -1.0, x, y]);
    let normal_first = corners.map(|[x, y]| vec![0.0, 0.0, 1.0, x * 40.0, y * 40.0, -7.0]);
    for (vertices, is_offered) in [(unit, false), (normal_first, true)] {
        let mut builder = pod();
        let name = geometry(&mut builder, &vertices);
        send(&mut builder, 25, &[name, 1, 5, 0], &[]);
        send(&mut builder, 25, &[0, 1, 2, 3, 0], &[]);
        builder.commit();
        let (profile, doubts, _) = inferred(&builder);
        assert!(profile.get("vertices").is_none(), "{profile}");
        assert_eq!(doubts.contains("action 23"), is_offered, "{doubts}");
        let folder = tempdir().unwrap();
        builder.save(folder.path().join("pod.bin"));
        let text = vpxm(&folder, &["infer", "pod.bin"]).exits(0).stdout;
        assert_eq!(text.contains("\n# 6.position = 3\n"), is_offered, "{text}");
    }
}

#[test]
fn bad_or_tiny_coordinates_do_not_move_the_position() {
    for (low, first) in [(1e-33, 1e-33), (0.0, f32::NAN)] {
        let corners = [[first, 0.0, 1.0], [first, low, 1.0], [1.0, 1.0, low], [low, 1.0, low]];
        let colour = |at: usize| [40.0 * at as f32, 200.0, 255.0];
        let vertices = [0, 1, 2, 3].map(|at| [corners[at], colour(at)].concat());
        let mut builder = pod();
        geometry(&mut builder, &vertices);
        builder.commit();
        assert!(inferred(&builder).0.get("vertices").is_none(), "{low} and {first}");
    }
}

/// Six dcs nodes that are flushed, and then turn for 20 frames. `entry` gives the floats of a pose from its
/// number and the matrix.
fn posed(
    action: u32,
    entry: impl Fn(usize, Mat4) -> Vec<f32>,
) -> (toml::Table, String, Vec<Frame>) {
    let mut builder = pod();
    let every_dcs = load_arena(&mut builder, 6);
    for frame in 0..20 {
        for (index, &dcs) in every_dcs.iter().enumerate() {
            let turn = Quat::from_rotation_y(1.0 + (frame + index) as f32 / 10.0);
            let place = vec3(frame as f32, index as f32, -64.0);
            let matrix = Mat4::from_rotation_translation(turn, place);
            let head = if action == 31 { vec![0, dcs.0] } else { vec![dcs.0] };
            match frame {
                0 => builder.flush(
                    dcs,
                    Role::Dcs,
                    Fields::dcs(Affine3A::from_mat4(matrix).to_cols_array_2d()),
                ),
                _ => send(&mut builder, action, &head, &entry(frame * 6 + index, matrix)),
            }
        }
        builder.eye([0.0; 3]);
        builder.commit();
    }
    inferred(&builder)
}

#[test]
fn one_record_of_plausible_junk_vetoes_no_pose() {
    let padded = |matrix: Mat4| [&matrix.to_cols_array()[..], &[0.0; 3]].concat();
    let (_, _, clean) = posed(40, |_, matrix| padded(matrix));
    let uninitialised = f32::from_bits(0xCDCD_CDCD);
    for junk in [vec![uninitialised; 19], vec![1.0; 19], vec![37.5; 39]] {
        // Findings are fitted on the first of these, and not on the second.
        for bad in [6, 45] {
            let entry = |number, matrix| if number == bad { junk.clone() } else { padded(matrix) };
            let (_, doubts, frames) = posed(40, entry);
            assert!(doubts.contains("fails in 1 record"), "{doubts}");
            assert!((0..20).all(|at| at == bad / 6 || places(&frames[at]) == places(&clean[at])));
        }
    }
}

#[test]
fn a_pose_that_contradicts_the_flush_is_not_applied() {
    let rows = |matrix: Mat4| Affine3A::from_mat4(matrix).to_cols_array().to_vec();
    let turned_back = |matrix: Mat4| Mat4 { w_axis: matrix.w_axis, ..matrix.inverse() };
    for (action, (profile, doubts, _)) in [
        ("40", posed(40, |_, matrix| matrix.inverse().to_cols_array().into())),
        ("31", posed(31, |_, matrix| rows(turned_back(matrix)))),
    ] {
        assert!(keeps_action(&profile, action), "{profile}");
        assert!(doubts.contains(&format!("action {action}")), "{doubts}");
    }
}

#[test]
fn a_bad_matrix_is_named_and_spoils_only_its_frame() {
    let spin = |bad: f32| {
        let (mut builder, mut offset) = (pod(), 0);
        let every_dcs = load_arena(&mut builder, 4);
        for frame in 0..20 {
            for (index, &dcs) in every_dcs.iter().enumerate() {
                let is_bad = (frame, index) == (7, 2);
                offset = if is_bad { builder.bytes().len() } else { offset };
                let x = if is_bad { bad } else { (frame * index) as f32 };
                builder.flush(dcs, Role::Dcs, moved([x, 3.0, -64.0]));
            }
            builder.commit();
        }
        (inferred(&builder), offset)
    };
    let ((_, doubts, clean), _) = spin(14.0);
    assert!(!doubts.contains("fails"), "{doubts}");
    for bad in [f32::NAN, f32::INFINITY, 1e30] {
        let ((_, doubts, frames), offset) = spin(bad);
        assert!(doubts.contains(&format!("fails in 1 record, first at byte {offset}")), "{doubts}");
        assert!((0..20).all(|at| at == 7 || places(&frames[at]) == places(&clean[at])));
    }
}

#[test]
fn poses_of_two_sizes_in_the_cameras_action_leave_the_camera_as_it_is() {
    let mut builder = pod();
    let every_dcs = load_arena(&mut builder, 15);
    for frame in 0..20 {
        let (sin, cos) = libm::sincosf(frame as f32 / 9.0);
        let full = [cos, 0.0, -sin, 0.0, 1.0, 0.0, sin, 0.0, cos, frame as f32, 2.0, 3.0];
        // Thirteen hinges take as many words as three whole poses.
        let mut words = vec![15];
        for (index, dcs) in every_dcs.iter().enumerate() {
            let floats = if index < 2 { &full[..] } else { &[sin, cos] };
            words.extend([dcs.0].into_iter().chain(floats.iter().map(|it| it.to_bits())));
        }
        send(&mut builder, 31, &words, &[]);
        builder.commit();
    }
    let (profile, doubts, _) = inferred(&builder);
    assert!(keeps_action(&profile, "31") && doubts.contains("action 31"), "{doubts}");
}

#[test]
fn a_link_that_could_be_to_a_sibling_is_not_taken_for_one_to_a_parent() {
    let linked = |links: &[(u32, usize, usize)]| {
        let mut builder = pod();
        let every_dcs = load_arena(&mut builder, 24);
        for figure in every_dcs.chunks(6) {
            for &(action, a, b) in links {
                send(&mut builder, action, &[figure[a].0, figure[b].0], &[]);
            }
        }
        builder.commit();
        inferred(&builder)
    };
    for first_child in [7, 11] {
        // To the latest sibling, and to the eldest.
        for elder in [2, 1] {
            let (profile, doubts, _) = linked(&[(first_child, 0, 1), (6, 1, 2), (6, elder, 3)]);
            assert!(keeps_action(&profile, "6") && doubts.contains("action 6"), "{doubts}");
        }
    }
    assert!(keeps_action(&linked(&[(6, 0, 1), (6, 1, 2), (6, 2, 3)]).0, "6"));
    let tree = linked(&[(7, 0, 1), (7, 0, 2), (7, 0, 3), (7, 3, 4)]).0;
    assert_eq!(tree["actions"]["7"]["words"]["parent"].as_integer(), Some(0));
}

#[test]
fn a_restart_does_not_hide_the_links() {
    let mut builder = pod();
    load_arena(&mut builder, 6);
    builder.commit();
    let mut shorter = pod();
    load_arena(&mut shorter, 3);
    shorter.commit();
    let both = Capture::from_bytes([builder.bytes(), shorter.bytes()].concat());
    let frames = Player::new(&both).unwrap().map(|frame| places(&frame.unwrap()));
    let alone = [builder, shorter].map(|it| places(&inferred(&it).2[0]));
    assert_eq!((Vec::from_iter(frames), alone[1].len()), (alone.to_vec(), 3));
}

#[test]
fn what_is_left_unexplained_is_a_warning() {
    let mut builder = pod();
    let NodeName(dcs) = load_arena(&mut builder, 5)[4];
    send(&mut builder, 40, &[dcs], &[0.6, 0.8]);
    builder.commit();
    let folder = tempdir().unwrap();
    builder.save(folder.path().join("pod.bin"));
    for command in ["hash", "infer"] {
        let run = vpxm(&folder, &["--message-format", "json", command, "pod.bin"]).exits(0);
        let line = run.stderr.lines().find(|it| it.contains("action 40 may link, move or delete"));
        let message: serde_json::Value = serde_json::from_str(line.unwrap()).unwrap();
        assert_eq!(message["level"], "warning");
    }
}
