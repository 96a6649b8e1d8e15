//! Random scenes in random protocols, held against the scenes themselves.

use std::collections::BTreeSet;

use fastrand::Rng;
use vpxm::{Capture, Frame, Player, Profile};
use vpxm_infer::{Inference, Study, choose_profile};

use super::faults::{Fault, Replayed};
use super::host::{Sent, write};
use super::layout::{Layout, PLAIN_PROFILE, Trap};
use super::scene::{FRAMES, Scene, Size};
use crate::support::{PLAIN, render};

struct Trial {
    scene: Scene,
    layout: Layout,
    capture: Capture,
    sent: Vec<Vec<Sent>>,
}

/// What replay with no profile makes of a trial.
struct Outcome {
    frames: Vec<Frame>,
    /// Whether every frame is right, but for one that holds junk.
    is_right: bool,
    doubts: Vec<String>,
    /// Those that no doubt names.
    silent: BTreeSet<Fault>,
}

impl Trial {
    fn new(seed: u64, trap: Option<Trap>) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let layout = Layout::random(rng, trap);
        let scene = Scene::random(rng, &layout);
        let (bytes, sent) = write(&scene, &layout);
        Self { capture: Capture::from_bytes(bytes), scene, layout, sent }
    }

    fn infer(&self) -> Outcome {
        let Self { scene, layout, capture, sent } = self;
        let profile = choose_profile(capture).unwrap().profile;
        let doubts = profile.diagnostics().doubts();
        let (frames, mut is_right, mut silent) = (frames(capture, profile), true, BTreeSet::new());
        for (number, frame) in frames.iter().enumerate() {
            let faults = Replayed { scene, layout, sent: &sent[number], frame, number }.faults();
            is_right &= faults.is_empty() || layout.junk.is_some_and(|junk| junk.frame == number);
            silent.extend(
                faults.into_iter().filter(|it| !doubts.iter().any(|text| it.is_named_in(text))),
            );
        }
        assert_eq!(frames.len(), FRAMES);
        Outcome { frames, is_right, doubts, silent }
    }

    /// Triangles that start at another corner may round differently where they cut through each other.
    fn draws_as_plain(&self, last: &Frame) -> bool {
        let plain = Capture::from_bytes(write(&self.scene, &Layout::plain()).0);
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

/// Run with `--nocapture` to see the shares, and set `VPXM_LAYOUTS` for a longer run.
#[test]
fn inference_is_mostly_right_and_never_wrong_in_silence() {
    let layouts = std::env::var("VPXM_LAYOUTS").map_or(400, |count| count.parse().unwrap());
    let (mut provable, mut right, mut sure, mut silent) = (0, 0, 0, Vec::new());
    for seed in 0..layouts {
        let trial = Trial::new(seed, None);
        let (layout, outcome) = (&trial.layout, trial.infer());
        if !outcome.silent.is_empty() {
            println!("seed {seed}: {:?}\n    {:?}\n    {layout:?}", outcome.silent, outcome.doubts);
            silent.push(seed);
        }
        if layout.is_provable() {
            provable += 1;
            right += u64::from(outcome.is_right);
            // Junk and points must be named.
            let is_odd = layout.junk.is_some() || layout.has_points;
            sure += u64::from(outcome.doubts.len() <= usize::from(is_odd));
        }
    }
    println!(
        "of {provable} provable layouts, {right} were right, and {sure} had no needless doubt"
    );
    assert_eq!(silent, [0; 0], "these seeds are wrong in silence");
    assert!(right * 100 >= provable * 80);
    // A doubt that is always voiced would tell the user nothing.
    assert!(sure * 100 >= provable * 50);
}

#[test]
fn a_layout_without_faults_gives_the_pixels_of_the_plainest_layout() {
    let trials =
        (0..60).map(|seed| Trial::new(seed, None)).filter(|it| it.layout.size == Size::Large);
    let right = trials.map(|trial| (trial.infer(), trial)).filter(|(outcome, _)| outcome.is_right);
    let same: Vec<_> =
        right.map(|(it, trial)| trial.draws_as_plain(&it.frames[FRAMES - 1])).collect();
    assert!(same.len() > 15 && !same.contains(&false), "{same:?}");
}

#[test]
fn layouts_that_prove_too_little_are_never_wrong_in_silence() {
    for trap in [Trap::InverseBesideMatrix, Trap::SecondObject, Trap::UnlinkOfOne] {
        let mut wrong = 0;
        for seed in 0..60 {
            let trial = Trial::new(seed, Some(trap));
            let Outcome { is_right, doubts, silent, .. } = trial.infer();
            assert!(
                silent.is_empty(),
                "{trap:?} {seed}: {silent:?} {doubts:?}\n{:?}",
                trial.layout
            );
            wrong += u32::from(!is_right && trial.layout.is_provable());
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
