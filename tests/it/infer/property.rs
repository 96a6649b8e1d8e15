//! Placed scenes under random layouts, held against the same scenes under `baked1`.

use fastrand::Rng;
use vpxm::infer::choose_profile;
use vpxm::{Capture, Frame, PixelHash, Player, Profile};

use super::layout::{Layout, Trap, random_names};
use super::scene::Scene;
use crate::support::{PLAIN, render};

struct Trial {
    layout: Layout,
    capture: Capture,
    baked: Vec<Frame>,
}

impl Trial {
    fn new(seed: u64, switches: bool, trap: Option<Trap>) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let scene = Scene::random(rng, switches);
        let (names, layout) = (random_names(&scene, rng), Layout::random(rng, trap));
        let capture = Capture::from_bytes(layout.write(&scene, &names, rng));
        let baked = Capture::from_bytes(Layout::baked().write(&scene, &names, rng));
        Self { layout, capture, baked: frames(&baked, Profile::baked1()) }
    }

    /// Whether inference places each geometry where `baked1` does, and what it says.
    fn infer(&self) -> (bool, String) {
        let choice = choose_profile(&self.capture).unwrap();
        let frames = frames(&self.capture, choice.profile);
        (
            frames.iter().map(placements).eq(self.baked.iter().map(placements)),
            choice.remark.unwrap(),
        )
    }
}

fn frames(capture: &Capture, profile: Profile) -> Vec<Frame> {
    Player::with_profile(capture, profile).unwrap().map(Result::unwrap).collect()
}

fn pixels(frames: &[Frame]) -> Vec<PixelHash> {
    frames.iter().map(|frame| render(frame, &PLAIN).hash()).collect()
}

/// Each geometry that a dcs leads to, with its world matrix.
fn placements(frame: &Frame) -> Vec<(u32, [u64; 12])> {
    let list = frame.draw_list().unwrap();
    let draws =
        list.sources.iter().zip(&list.stage.draws).filter(|(source, _)| source.stop.is_some());
    let mut placed: Vec<_> = draws
        .map(|(source, draw)| {
            let world = list.stage.placements[draw.placement as usize];
            (frame.nodes[source.geometry].name.0, world.to_cols_array().map(f64::to_bits))
        })
        .collect();
    placed.sort_unstable();
    placed
}

#[test]
fn the_true_profile_gives_the_pixels_of_baked1() {
    for seed in 0..300 {
        let trial = Trial::new(seed, true, None);
        let expected = pixels(&trial.baked);
        assert!(expected[0] != expected[1], "seed {seed} shows nothing that moves");
        let found = pixels(&frames(&trial.capture, trial.layout.profile()));
        assert_eq!(found, expected, "seed {seed}\n{}", trial.layout.toml);
    }
}

/// Run with `--nocapture` to see the shares, and set `VPXM_LAYOUTS` for a longer run.
#[test]
fn inference_is_nearly_always_right_and_never_wrong_in_silence() {
    let layouts = std::env::var("VPXM_LAYOUTS").map_or(1000, |count| count.parse().unwrap());
    let (mut right, mut sure) = (0, 0);
    for seed in 0..layouts {
        let trial = Trial::new(seed, false, None);
        let (is_right, remark) = trial.infer();
        let is_sure = !remark.contains("unexplained");
        let gave_up = !is_sure && remark.contains("every geogroup is drawn where it lies");
        assert!(is_right || gave_up, "seed {seed}: {remark}\n{}", trial.layout.toml);
        if !is_right {
            println!("seed {seed}: {remark}");
        }
        right += u64::from(is_right);
        sure += u64::from(is_sure);
    }
    println!("of {layouts} layouts, {right} were right, and {sure} left nothing unexplained");
    assert!(right * 100 >= layouts * 95);
    // A doubt that is always voiced would tell the user nothing.
    assert!(sure * 100 >= layouts * 90);
}

/// In this layout, spare words make a 4x4 whose last word is the first of the true 4x3.
#[test]
fn a_false_matrix_that_touches_the_true_one_does_not_replace_it() {
    let (is_right, remark) = Trial::new(40650, false, None).infer();
    assert!(is_right || remark.contains("rival matrices"), "{remark}");
}

#[test]
fn layouts_that_prove_too_little_are_never_wrong_in_silence() {
    use Trap::*;
    for trap in [NestingByField, NestingByUnknownAction, InverseBesideMatrix, SecondObject] {
        let mut wrong = 0;
        for seed in 0..150 {
            let trial = Trial::new(seed, false, Some(trap));
            let (is_right, remark) = trial.infer();
            let toml = &trial.layout.toml;
            assert!(
                is_right || remark.contains("unexplained"),
                "{trap:?} {seed}: {remark}\n{toml}"
            );
            wrong += u32::from(!is_right);
        }
        assert!(wrong > 30, "{trap:?} is no trap: {wrong}");
    }
}
