//! Which view and camera a frame has.

use vpxm_wire::protocol::{Camera, Command, Fields, NodeName, Role, View};

use super::{ABOUT_FACE, Host};
use crate::support::{Builder, PLAIN, RED, rect, square_view, vpxm};

fn sized(width: f32) -> Fields {
    Fields::View(View { size: [width, 128.0], ..square_view() }.into())
}

/// Commits, and gives the picture's width and the eye's x.
fn shown(host: &mut Host, view: Option<NodeName>) -> (u32, f64) {
    let frame = host.commit().through(view).unwrap().into_owned();
    let projection = PLAIN.draw_list(&frame).unwrap().scene.projection;
    (projection.width, projection.eye.x)
}

#[test]
fn the_largest_view_of_a_frame_is_drawn_with_its_last_camera() {
    let mut host = Host::new("geogroups");
    let (main, rear, twin) =
        (host.view, host.node(Role::View, sized(32.0)), host.node(Role::View, sized(128.0)));
    let mut frame = |cameras: &[(NodeName, f32)], wanted| {
        cameras.iter().for_each(|&(view, x)| host.camera(view, [x, 0.0, 0.0]));
        shown(&mut host, wanted)
    };
    assert_eq!(frame(&[(main, 1.0), (main, 2.0), (rear, 3.0)], None), (128, 2.0));
    assert_eq!(frame(&[], None), (128, 2.0));
    assert_eq!(frame(&[], Some(rear)), (32, 3.0));
    assert_eq!(frame(&[(twin, 4.0), (main, 5.0), (twin, 6.0)], None), (128, 6.0));
    assert_eq!(frame(&[(rear, 7.0)], None), (32, 7.0));
    assert_eq!(frame(&[], Some(twin)), (128, 6.0));
    assert_eq!(frame(&[], Some(main)), (128, 5.0));
    let doubts = host.doubts();
    assert!(doubts.len() == 1 && doubts[0].contains(&format!("--view {rear}")), "{doubts:?}");
}

#[test]
fn a_record_that_names_a_dcs_is_the_camera_only_if_none_names_a_view() {
    let mut host = Host::new("geogroups");
    let shin = host.create(Role::Dcs);
    host.camera(shin, [1.0; 3]);
    assert_eq!(shown(&mut host, None), (128, 1.0));
    host.camera(host.view, [2.0; 3]);
    host.camera(shin, [3.0; 3]);
    assert_eq!(shown(&mut host, None), (128, 2.0));
    host.camera(shin, [4.0; 3]);
    assert_eq!(shown(&mut host, None), (128, 2.0));
    let doubts = host.doubts();
    assert!(doubts.len() == 1 && doubts[0].contains(&format!("names dcs {shin}")), "{doubts:?}");
}

#[test]
fn a_pose_for_a_view_is_its_camera_even_before_the_view_exists() {
    let (mut host, node) = (Host::new("geogroups"), NodeName(88));
    host.send(Command::Pose { node, rotation: Some(ABOUT_FACE), position: None });
    host.flush(node, Role::View, sized(40.0));
    host.commit();
    host.send(Command::Pose { node, rotation: None, position: Some([3.0; 3]) });
    let expected = Camera { view: Some(node), rotation: ABOUT_FACE, eye: [3.0; 3] };
    assert_eq!((host.commit().camera, host.doubts()), (expected, vec![]));
}

#[test]
fn commands_take_a_view_and_bless_remembers_it() {
    let mut builder = Builder::flat();
    builder.shape(RED, &rect(-9.0, -9.0, 9.0, 9.0, -64.0));
    let rear = builder.node(Role::View, sized(32.0));
    builder.eye([0.0; 3]);
    builder.encoder.camera(&Camera { view: Some(rear), ..Camera::default() }).unwrap();
    builder.commit();
    let folder = tempfile::tempdir().unwrap();
    builder.save(folder.path().join("captures/a.raw.bin"));
    let run = |line: &str| vpxm(&folder, &Vec::from_iter(line.split(' ')));

    run("pick captures/a.raw.bin 100,64").exits(0).says("`--view 5`");
    run("pick captures/a.raw.bin 100,64 --view 5").exits(2).says("32x128");
    run("export captures/a.raw.bin --view 0x2")
        .exits(2)
        .says("2 is not a view; this frame's views are 1, 5");
    run("bless --view 5").exits(0);
    run("bless").exits(0);
    run("check").exits(0);
    run("render captures/a.raw.bin --view 5 -o rear.png").exits(0);
    run("diff rear.png golden/a/000000.png").exits(0);
}
