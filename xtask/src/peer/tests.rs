//! The peer's best use of OpenGL, as far as that shows without OpenGL.

use fastrand::Rng;
use vpxm::{Capture, Image, Player};

use super::agreement;
use super::jobs::Planner;
use super::workloads::shaded;

#[test]
fn a_frame_takes_one_call_for_each_texture_and_sends_only_what_moved() {
    let bytes = shaded::grove(&mut Rng::with_seed(1)).unwrap().encoder.into_inner();
    let (mut frames, mut planner) =
        (Player::new(&Capture::from_bytes(bytes)).unwrap(), Planner::default());
    let [first, second] = [(); 2].map(|()| planner.plan(&frames.next().unwrap().unwrap()).unwrap());
    assert_eq!((first.new_textures.len(), first.updates.len()), (3, 0));
    assert_eq!((second.new_textures.len(), second.first_uploads.len()), (0, 0));
    assert_eq!((second.calls.len(), second.updates.len()), (4, shaded::MOVING_BALLS));
}

#[test]
fn a_pixel_differs_only_beyond_the_tolerance() {
    let ours = Image::from_rgb(2, 2, vec![9; 12]).unwrap();
    let theirs = Image::from_rgb(2, 2, vec![9, 9, 9, 9, 10, 9, 9, 9, 7, 0, 0, 0]).unwrap();
    let shares =
        [0, 1, 2, 9].map(|tolerance| agreement::differing_share(&ours, &theirs, tolerance));
    assert_eq!(shares, [0.75, 0.5, 0.25, 0.0]);
}
