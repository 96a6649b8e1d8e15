//! The API for someone with their own renderer.

use std::rc::Rc;

use vpxm::{
    BlessOptions, Capture, CaptureError, CaptureErrorKind, DiagnosticCategory, Frame, GoldenError,
    GoldenStore, Player, Profile, ProfileError, Tolerance,
};

use super::{CRIMSON, Project, odd_in, picture};
use crate::support::moving;

#[test]
fn a_closure_is_called_in_order_on_this_thread_and_held_to_its_goldens() {
    let project = Project::new();
    project.capture("a", &moving(30));
    let store = GoldenStore::new(project.path("captures"), project.path("golden"));
    let stripes = |frame: &Frame, level: u8| {
        picture(4, 4, |x, _| [x as u8 * frame.number().0 as u8, level, x as u8])
    };
    let tolerance = Tolerance { max_delta: 1, ..Tolerance::default() };
    let options = BlessOptions { frames: "0-/10".parse().unwrap(), tolerance, force: false };
    // An `Rc` cannot be sent to another thread.
    let (level, mut asked) = (Rc::new(5), Vec::new());
    let draw = |frame: &Frame| {
        asked.push(frame.number().0);
        Ok(stripes(frame, *level))
    };
    store.bless_with(&[], &options, draw).unwrap();
    assert_eq!(asked, [0, 10, 20]);

    store.assert_with("a", |frame| Ok(stripes(frame, 6)));
    let error =
        store.check_with(&[], |frame| Ok(stripes(frame, 5 + frame.number().0 as u8))).unwrap_err();
    let failure = &error.downcast_ref::<GoldenError>().unwrap().failures[0];
    assert_eq!((&*failure.name, failure.frames.to_string()), ("a", "10,20".into()));
    let error = store.check_with(&[], |_| anyhow::bail!("no GPU")).unwrap_err();
    assert!(error.to_string().contains("frame 0: no GPU"), "{error}");
    assert!(std::panic::catch_unwind(|| store.check_with(&[], |_| panic!("a bug"))).is_err());
}

#[test]
fn a_frames_draws_project_to_where_vpxm_draws_them() {
    let mut frames = Player::new(&Capture::from_bytes(odd_in(2, &[]).bytes())).unwrap();
    let [first, second] = [(); 2].map(|()| frames.next().unwrap().unwrap());
    let (list, later) = (first.draws().unwrap(), second.draws().unwrap());
    let draw = list.draws.iter().find(|draw| draw.material.diffuse == CRIMSON).unwrap();
    let corners =
        draw.mesh.triangles().flatten().map(|it| list.camera.project(draw.world_position(it)));
    let mut corners: Vec<_> = corners.map(|point| point.map(|it| it.round() as i32)).collect();
    corners.sort_unstable();
    corners.dedup();
    assert_eq!(corners, [[74, 44, 64], [74, 84, 64], [104, 44, 64], [104, 84, 64]]);
    assert_eq!(later.draws.iter().filter(|it| it.id == draw.id).count(), 1);
}

#[test]
fn errors_and_diagnostics_can_be_told_apart() {
    let whole = moving(2).bytes().to_vec();
    let play = |bytes: &[u8]| {
        Player::with_profile(&Capture::from_bytes(bytes), Profile::rel410()).unwrap()
    };
    let kind = |bytes: &[u8], frames: &str| {
        let error = play(bytes).select(frames.parse().unwrap()).find_map(Result::err).unwrap();
        error.downcast::<CaptureError>().map(|it| (it.kind, it.offset)).unwrap()
    };
    let damaged = [&whole[..], b"not a record at all", &whole].concat();
    assert_eq!(kind(&damaged, "all"), (CaptureErrorKind::Damaged, Some(whole.len() as u64)));
    assert_eq!(kind(b"some other kind of file", "all").0, CaptureErrorKind::NotACapture);
    assert_eq!(kind(&whole, "2").0, CaptureErrorKind::NoSuchFrame);
    assert!(Profile::parse("format = 99").err().unwrap().is::<ProfileError>());
    assert!(Capture::read("no/such/file").err().unwrap().is::<std::io::Error>());

    let mut player = play(&damaged).keep_going(true);
    assert!(player.by_ref().all(|frame| frame.is_ok()));
    let lost = player
        .diagnostics()
        .list()
        .into_iter()
        .find(|it| it.category() == DiagnosticCategory::Lost);
    assert_eq!(lost.unwrap().offset(), whole.len() as u64);
}
