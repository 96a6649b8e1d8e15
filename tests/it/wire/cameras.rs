//! A view that rides a dcs, and the warnings for a camera that is missing or stuck.

use vpxm::{Capture, Player, Profile};
use vpxm_wire::capture::{Action, ByteOffset};
use vpxm_wire::protocol::{Camera, Field, Fields, NodeName, Role, View};

use super::{SQUARE, replayed};
use crate::support::{Builder, RED, moved, square_view};

const RIDES: &str = "types.3.words.dcs = 3";
const VIA: &str = "types.3.words.matrix = { via = 3, word = 2, form = '4x3' }";
/// A quarter turn about z.
const ROLL: [[f32; 3]; 3] = [[0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]];

fn scene() -> Builder {
    let mut builder = Builder::baked2();
    let square = builder.shape(RED, &SQUARE);
    builder.place(square.geogroup, [20.0, 5.0, 0.0]);
    builder
}

fn ride(builder: &mut Builder, name: NodeName, view: View, dcs: NodeName) {
    let kind = builder.encoder.type_of(Role::View).unwrap();
    let flush = vpxm_wire::protocol::Flush::new(name, kind, Fields::View(view.into()));
    builder.encoder.flush_over(vec![0, 0, 0, dcs.0], flush).unwrap();
}

/// The eye is 3 above a cockpit that lies on its side, and moves. Returns the eye's dcs too.
fn in_a_cockpit() -> (Builder, NodeName) {
    let mut builder = scene();
    let eye = builder.node(Role::Dcs, moved([0.0, 3.0, 0.0]));
    let (cockpit, view) = (builder.place(eye, [0.0; 3]), builder.view);
    ride(&mut builder, view, square_view(), eye);
    for x in [0.0, 8.0, 16.0] {
        builder.encoder.pose(cockpit, [ROLL[0], ROLL[1], ROLL[2], [x, 0.0, 0.0]]).unwrap();
        builder.commit();
    }
    (builder, eye)
}

#[test]
fn a_view_rides_the_world_matrix_of_its_dcs() {
    let mut aimed = scene();
    for x in [-3.0, 5.0, 13.0] {
        aimed.camera(Camera { view: None, rotation: ROLL, eye: [x, 0.0, 0.0] });
        aimed.commit();
    }
    let expected = aimed.pictures();
    assert_ne!(expected[0], expected[1]);
    assert!(replayed(in_a_cockpit().0.bytes(), RIDES) == (expected, vec![]));
}

#[test]
fn a_scaled_dcs_scales_eye_space() {
    let (mut builder, mut aimed) = (scene(), scene());
    let [_, y, z, origin] = Fields::IDENTITY;
    let eye = builder.node(Role::Dcs, Fields::dcs([[2.0, 0.0, 0.0], y, z, origin]));
    let view = builder.view;
    ride(&mut builder, view, square_view(), eye);
    aimed.camera(Camera { rotation: [[0.5, 0.0, 0.0], y, z], ..Camera::default() });
    [&mut builder, &mut aimed].into_iter().for_each(Builder::commit);
    assert!(replayed(builder.bytes(), RIDES).0 == aimed.pictures());
}

#[test]
fn of_several_riding_views_the_largest_is_drawn_and_each_has_its_camera() {
    let (mut builder, _) = in_a_cockpit();
    let (mirror, mount) = (builder.create(Role::View), builder.node(Role::Dcs, moved([7.0; 3])));
    ride(&mut builder, mirror, View { size: [32.0; 2], ..square_view() }, mount);
    builder.commit();
    let (pictures, doubts) = replayed(builder.bytes(), RIDES);
    assert!(pictures[3] == pictures[2] && doubts[0].contains("several views"), "{doubts:?}");
    let profile = Profile::parse(&format!("extends = 'baked2'\n{RIDES}")).unwrap();
    let player = Player::with_profile(&Capture::from_bytes(builder.bytes()), profile).unwrap();
    let last = player.view(Some(mirror.0)).last().unwrap().unwrap();
    assert_eq!(last.draws().unwrap().camera.eye, [7.0; 3]);
}

#[test]
fn a_camera_that_is_missing_or_stuck_is_reported() {
    let (mut builder, eye) = in_a_cockpit();
    let first_doubt = |builder: &Builder, lines| replayed(builder.bytes(), lines).1.remove(0);
    assert!(first_doubt(&builder, "").contains("a frame has no camera"));
    assert!(first_doubt(&builder, VIA).contains("misses that node's poses and parents"));
    builder.encoder.delete(eye).unwrap();
    builder.commit();
    assert!(first_doubt(&builder, RIDES).contains(&format!("rides node {eye}, which is not")));

    let mut empty = Builder::baked2();
    empty.commit();
    assert_eq!(replayed(empty.bytes(), "").1, [""; 0], "there is nothing to see from anywhere");
}

#[test]
fn a_borrowed_field_and_camera_lead_to_the_record_that_holds_them() {
    let mut builder = scene();
    let (eye, view) = (builder.node(Role::Dcs, moved([0.0; 3])), builder.view);
    ride(&mut builder, view, square_view(), eye);
    builder.commit();
    let offset = ByteOffset(builder.bytes().len() as u64);
    builder.flush(eye, Role::Dcs, moved([4.0, 0.0, 0.0]));
    builder.encoder.record(Action(45), &[]).unwrap();
    builder.commit();
    let profile = Profile::parse(&format!("extends = 'baked2'\n{VIA}")).unwrap();
    let mut player = Player::with_profile(&Capture::from_bytes(builder.bytes()), profile).unwrap();
    let frame = player.nth(1).unwrap().unwrap();
    let [held] = frame.node_named(view).unwrap().1.borrowed() else { panic!("one is borrowed") };
    assert_eq!((held.field, held.node, held.offset), (Field::Matrix, eye, offset));
    assert_eq!((frame.camera.eye[0], frame.camera_records.latest()), (4.0, Some(offset)));
    assert_eq!(player.diagnostics().doubts(), [""; 0]);
}

#[test]
fn a_matrix_that_is_not_finite_is_reported_with_its_record() {
    let spoilt = [ROLL[0], ROLL[1], ROLL[2], [0.0, f32::NAN, 0.0]];
    for case in ["flush", "pose", "camera"] {
        let mut builder = scene();
        builder.eye([0.0; 3]);
        let dcs = builder.node(Role::Dcs, moved([0.0; 3]));
        let place = format!("byte {}: a matrix for node", builder.bytes().len());
        match case {
            "flush" => builder.flush(dcs, Role::Dcs, Fields::dcs(spoilt)),
            "pose" => builder.encoder.pose(dcs, spoilt).unwrap(),
            _ => builder.eye([f32::INFINITY; 3]),
        }
        builder.commit();
        let doubts = replayed(builder.bytes(), "").1;
        assert!(doubts.len() == 1 && doubts[0].starts_with(&place), "{case}: {doubts:?}");
    }
}
