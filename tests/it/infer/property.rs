//! Random scenes in random protocols, held against the scenes themselves.

use fastrand::Rng;
use vpxm::{Capture, Frame, Player, Profile};
use vpxm_infer::{Inference, Study, choose_profile};

use super::host::write;
use super::layout::{Layout, PLAIN_PROFILE, Trap};
use super::scene::{FRAMES, Scene};
use crate::support::{PLAIN, render};

struct Trial {
    scene: Scene,
    layout: Layout,
    capture: Capture,
}

impl Trial {
    fn new(seed: u64, trap: Option<Trap>) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let layout = Layout::random(rng, trap);
        let scene = Scene::random(rng, layout.top);
        Self { capture: Capture::from_bytes(write(&scene, &layout)), scene, layout }
    }

    /// Whether replay with no profile shows the scene, and what it says.
    fn infer(&self) -> (bool, String) {
        let choice = choose_profile(&self.capture).unwrap();
        let frames = frames(&self.capture, choice.profile);
        let is_placed = (0..FRAMES).all(|number| places_all(&frames[number], &self.scene, number));
        (is_placed && self.draws_as_plain(&frames[FRAMES - 1]), choice.remark.unwrap())
    }

    /// Triangles that start at another corner may round differently where they cut through each other.
    fn draws_as_plain(&self, last: &Frame) -> bool {
        let plain = Capture::from_bytes(write(&self.scene, &Layout::plain()));
        let plain = frames(&plain, Profile::parse(PLAIN_PROFILE).unwrap()).pop().unwrap();
        let [found, expected] = [last, &plain].map(|frame| render(frame, &PLAIN));
        let pixels = (0..128 * 128).map(|index| (index % 128, index / 128));
        assert!(pixels.clone().filter(|&(x, y)| expected.pixel(x, y) != [0; 3]).count() > 50);
        pixels.filter(|&(x, y)| found.pixel(x, y) != expected.pixel(x, y)).count() <= 2
    }

    fn report(&self) -> Inference {
        let (mut reader, mut study) = (self.capture.reader().unwrap(), Study::default());
        while let Some(record) = reader.next_record().unwrap() {
            study.observe(record);
        }
        study.report()
    }
}

fn frames(capture: &Capture, profile: Profile) -> Vec<Frame> {
    Player::with_profile(capture, profile).unwrap().map(Result::unwrap).collect()
}

/// Whether the frame draws each geometry where the scene has it, and nothing else.
fn places_all(frame: &Frame, scene: &Scene, number: usize) -> bool {
    let (list, mut expected) = (frame.draw_list().unwrap(), scene.placements(number));
    let is_expected = list.scene.draws.iter().all(|draw| {
        let world = list.scene.placements[draw.placement as usize];
        let index = expected.iter().position(|it| it.as_daffine3().abs_diff_eq(world, 1e-3));
        index.map(|index| expected.swap_remove(index)).is_some()
    });
    is_expected && expected.is_empty()
}

/// Run with `--nocapture` to see the shares, and set `VPXM_LAYOUTS` for a longer run.
#[test]
fn inference_is_mostly_right_and_never_wrong_in_silence() {
    let layouts = std::env::var("VPXM_LAYOUTS").map_or(400, |count| count.parse().unwrap());
    let (mut right, mut sure, mut silent) = (0, 0, Vec::new());
    for seed in 0..layouts {
        let trial = Trial::new(seed, None);
        let (is_right, remark) = trial.infer();
        let is_sure = !remark.contains("unexplained");
        if !is_right {
            println!("seed {seed}: {remark}\n    {:?}", trial.layout);
            silent.extend(is_sure.then_some(seed));
        }
        right += u64::from(is_right);
        sure += u64::from(is_sure);
    }
    println!("of {layouts} layouts, {right} were right, and {sure} left nothing unexplained");
    assert_eq!(silent, [0; 0], "these seeds are wrong in silence");
    assert!(right * 100 >= layouts * 80);
    // A doubt that is always voiced would tell the user nothing.
    assert!(sure * 100 >= layouts * 50);
}

#[test]
fn layouts_that_prove_too_little_are_never_wrong_in_silence() {
    for trap in [Trap::InverseBesideMatrix, Trap::SecondObject, Trap::UnlinkOfOne] {
        let mut wrong = 0;
        for seed in 0..60 {
            let trial = Trial::new(seed, Some(trap));
            let (is_right, remark) = trial.infer();
            assert!(
                is_right || remark.contains("unexplained"),
                "{trap:?} {seed}: {remark}\n{:?}",
                trial.layout
            );
            wrong += u32::from(!is_right);
        }
        assert!(wrong > 10, "{trap:?} is no trap: {wrong}");
    }
}

#[test]
fn any_one_candidate_can_be_uncommented() {
    let mut candidates = 0;
    for seed in 0..40 {
        let trap = [
            None,
            Some(Trap::InverseBesideMatrix),
            Some(Trap::SecondObject),
            Some(Trap::UnlinkOfOne),
        ];
        let trial = Trial::new(seed, trap[seed as usize % 4]);
        let text = trial.report().profile;
        let chosen = choose_profile(&trial.capture).unwrap().profile;
        assert!(Profile::parse(&text).unwrap() == chosen || chosen == Profile::rel410(), "{text}");
        for (index, line) in
            text.lines().enumerate().filter(|(_, it)| it.starts_with("# ") && it.contains(" = "))
        {
            let mut lines: Vec<_> = text.lines().collect();
            lines[index] = &line[2..];
            let changed = Profile::parse(&lines.join("\n"))
                .unwrap_or_else(|error| panic!("{error}: {line}\n{text}"));
            assert_ne!(changed, chosen, "{line}");
            candidates += 1;
        }
    }
    assert!(candidates > 100, "{candidates}");
}
