//! A host that starts over within one capture.

use vpxm_wire::capture::Action;
use vpxm_wire::protocol::{Fields, NodeName, Role, TextureFields};

use super::{SQUARE, replayed};
use crate::support::{BLUE, Builder, GREEN, RED, rect};

/// Three placed squares, seen from one side, and an upload that never ends.
fn first_run() -> Builder {
    let mut builder = Builder::baked2();
    for x in [-30.0, 0.0, 30.0] {
        let square = builder.shape(RED, &SQUARE);
        let inner = builder.place(square.geogroup, [x, 0.0, 0.0]);
        builder.place(inner, [0.0, 20.0, 0.0]);
    }
    builder.eye([5.0, 0.0, 0.0]);
    (0..7).for_each(|_| builder.commit());
    builder.encoder.record(Action(23), &[4, 0, 30, 3]).unwrap();
    builder.encoder.record(Action(23), &[0; 12]).unwrap();
    builder
}

/// The warnings of `second` after the first run. Its pictures must be those that it has alone.
#[track_caller]
fn after_a_restart(second: &[u8], lines: &str) -> Vec<String> {
    let (both, doubts) = replayed(&[first_run().bytes(), second].concat(), lines);
    assert!(both[7..] == replayed(second, lines).0, "{doubts:#?}");
    doubts
}

#[test]
fn the_nodes_camera_and_clock_from_before_are_dropped_and_the_warning_says_so() {
    let mut second = Builder::baked2();
    let corners = rect(-9.0, -9.0, 9.0, 9.0, -64.0).map(|[x, y, z]| [x, y, z, x / 9.0, y / 9.0]);
    let square = second.mesh(GREEN, 5, corners.as_flattened(), 4, &[0, 1, 2, 3]);
    second.place(square.geogroup, [0.0; 3]);
    let scroll = TextureFields { scroll: [0.0, 0.0, 3.0, 0.0], ..Default::default() };
    let texture = second.node(Role::Texture, Fields::Texture(scroll));
    second.encoder.texels(texture, 2, 1, &[[0; 4], [255; 4]]).unwrap();
    second.flush(square.material, Role::Material, Fields::material(GREEN, Some(texture)));
    (0..2).for_each(|_| second.commit());
    let doubts = after_a_restart(second.bytes(), "");
    let init = first_run().bytes().len();
    let restart = format!("byte {init}: node 1 was created again after this init");
    assert!(doubts.iter().any(|doubt| doubt.starts_with(&restart)), "{doubts:#?}");
    assert!(!doubts.iter().any(|doubt| doubt.contains("second")), "{doubts:#?}");
}

#[test]
fn what_the_new_run_sent_before_it_reused_a_name_stays() {
    let mut second = Builder::baked2();
    let opening = second.bytes().len();
    second.encoder.init("again").unwrap();
    // Node 2 was a material in the first run too, and 900 is new.
    second.set_colour(NodeName(2), BLUE);
    second.flush(NodeName(900), Role::Geogroup, Fields::geogroup(NodeName(2)));
    second.encoder.create(NodeName(2), Role::Material).unwrap();
    second.encoder.vertices(NodeName(4), 3, SQUARE.as_flattened()).unwrap();
    second.encoder.polygons(NodeName(4), 4, &[0, 1, 2, 3]).unwrap();
    second.attach(NodeName(900), NodeName(4));
    second.commit();
    let lines = "scene.draw = 'geogroups'";
    assert_eq!(replayed(&second.bytes()[opening..], lines).0[0].pixel(416, 256), [0, 0, 255]);
    after_a_restart(&second.bytes()[opening..], lines);
}

#[test]
fn a_field_is_not_read_via_a_node_from_before() {
    let mut second = Builder::baked2();
    let square = second.shape(GREEN, &SQUARE);
    second.place(square.geogroup, [0.0; 3]);
    // Node 7 was a red material in the first run.
    second
        .encoder
        .record(Action(3), &[&[square.material.0, 11, 7], &[0; 35][..]].concat())
        .unwrap();
    second.commit();
    let lines = "types.11.words = { diffuse = { via = 2, word = 12 }, opacity.value = 1 }";
    after_a_restart(second.bytes(), lines);
}

#[test]
fn an_init_with_new_names_after_it_is_no_restart() {
    let mut builder = first_run();
    builder.encoder.init("again").unwrap();
    builder.node(Role::Material, Fields::material(BLUE, None));
    builder.commit();
    let (pictures, doubts) = replayed(builder.bytes(), "");
    assert!(pictures[7] == pictures[6]);
    assert!(doubts.iter().any(|doubt| doubt.contains("left the scene as it was")), "{doubts:#?}");
}
