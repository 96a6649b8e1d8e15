//! Every SIMD level and thread count draws the same bits.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use fastrand::Rng;
use proptest::prelude::*;
use vpxm::raster::{Counters, Renderer};
use vpxm::{Engine, Frame, Gamma, Image, Settings, SimdLevel, Supersampling};

use super::{reference, scenes, seeded};
use crate::support::{Builder, PLAIN, RED, rect, render};

static ENGINES: LazyLock<Vec<Engine>> = LazyLock::new(|| {
    let levels = SimdLevel::available().into_iter().map(|level| (1, level));
    let threads = [2, 7].map(|threads| (threads, SimdLevel::default()));
    levels
        .chain(threads)
        .map(|(threads, level)| Engine::with(NonZeroUsize::new(threads), level).unwrap())
        .collect()
});

fn settings(rng: &mut Rng) -> Settings {
    let samples = [Supersampling::One, Supersampling::Two, Supersampling::Four][rng.usize(..3)];
    Settings { samples, gamma: if rng.bool() { Gamma::Dac } else { Gamma::Linear }, far: None }
}

/// Up to a few tiles, and seldom a whole number of blocks.
fn size(rng: &mut Rng, settings: &Settings) -> [f32; 2] {
    [rng.u32(1..600), rng.u32(1..330)]
        .map(|samples| samples.div_ceil(settings.samples as u32) as f32)
}

#[track_caller]
fn assert_every_engine_draws(frame: &Frame, settings: &Settings, expected: &Image) {
    for engine in ENGINES.iter() {
        let actual = engine.render(frame, settings).unwrap();
        let wrong = actual
            .rgb()
            .iter()
            .zip(expected.rgb())
            .position(|(a, b)| a != b)
            .map(|byte| byte as u32 / 3);
        let wrong = wrong.map(|pixel| (pixel % actual.width(), pixel / actual.width()));
        assert!(
            actual == *expected,
            "{} on {} threads differs at {wrong:?}",
            engine.simd(),
            engine.threads()
        );
    }
}

fn assert_equals_reference(frame: &Frame, settings: &Settings) {
    let stage = frame.draw_list().unwrap().stage;
    let drawn = reference::draw(&stage, settings.samples as usize);
    assert_every_engine_draws(frame, settings, &drawn.image(&stage, settings.gamma));
    let visibility = Renderer::default().visibility(&stage, settings.samples);
    for (index, (_, hit)) in drawn.samples.iter().enumerate() {
        let (x, y) = ((index % drawn.width) as u32, (index / drawn.width) as u32);
        assert_eq!(visibility.at(x, y), *hit, "sample ({x}, {y})");
    }
    let shows = drawn.samples.iter().any(|(_, hit)| hit.is_some());
    assert_eq!(Renderer::default().draws_anything(&stage, settings.samples), shows);
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn flat_scenes_equal_the_reference(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let settings = settings(rng);
        let size = size(rng, &settings);
        for frame in scenes::flat(rng, size).player() {
            assert_equals_reference(&frame.unwrap(), &settings);
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn crowds_of_tiny_meshes_equal_the_reference(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let settings = settings(rng);
        let size = size(rng, &settings);
        for frame in scenes::specks(rng, size).player() {
            assert_equals_reference(&frame.unwrap(), &settings);
        }
    }

    /// Frames share a layout, and a mesh that is sent again its grouping. A frame drawn alone shares nothing.
    #[test]
    fn what_earlier_frames_left_behind_changes_no_pixel(seed: u64) {
        let builder = scenes::restless(&mut Rng::with_seed(seed), [120.0, 80.0]);
        let mut frames: Vec<_> = builder.player().map(Result::unwrap).collect();
        // Threads reach frames in any order.
        Rng::with_seed(seed).shuffle(&mut frames);
        for frame in frames {
            let alone = builder.player().nth(frame.number().0 as usize).unwrap().unwrap();
            let stage = alone.draw_list().unwrap().stage;
            let expected = reference::draw(&stage, 1).image(&stage, PLAIN.gamma);
            prop_assert!(render(&frame, &PLAIN) == expected, "frame {}", frame.number());
        }
    }

    #[test]
    fn shaded_scenes_are_the_same_at_every_level(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let settings = settings(rng);
        let size = size(rng, &settings);
        for frame in scenes::shaded(rng, size).player() {
            let frame = frame.unwrap();
            assert_every_engine_draws(&frame, &settings, &ENGINES[0].render(&frame, &settings).unwrap());
        }
    }
}

#[test]
fn the_widest_and_tallest_viewports_equal_the_reference() {
    for (seed, size) in [[8192.0, 3.0], [3.0, 8192.0]].into_iter().cycle().take(6).enumerate() {
        for frame in scenes::flat(&mut Rng::with_seed(seed as u64), size).player() {
            assert_equals_reference(
                &frame.unwrap(),
                &Settings { samples: Supersampling::Four, ..Settings::default() },
            );
        }
    }
}

#[test]
fn the_random_scenes_reach_every_route() {
    let mut total = Counters::default();
    for frame in
        (0..20).flat_map(|seed| scenes::flat(&mut Rng::with_seed(seed), [300.0, 160.0]).player())
    {
        let frame = frame.unwrap();
        total += Renderer::default().render(
            &frame.draw_list().unwrap().stage,
            Supersampling::One,
            Gamma::Dac,
            &mut Image::default(),
        );
    }
    let triangles = [
        total.tiny_triangles,
        total.small_triangles,
        total.large_triangles,
        total.triangles_clipped,
    ];
    let others = [total.clusters_hidden, total.whole_blocks, total.mixed_blocks];
    assert!(triangles.into_iter().chain(others).all(|count| count >= 20), "{total:#?}");
}

#[test]
fn a_quad_covers_the_blocks_along_its_diagonal() {
    let mut builder = Builder::flat();
    builder.shape(RED, &rect(-120.0, -110.0, 115.0, 130.0, -100.0));
    builder.commit();
    let frame = builder.player().next().unwrap().unwrap();
    let stage = frame.draw_list().unwrap().stage;
    let counters =
        Renderer::default().render(&stage, Supersampling::One, Gamma::Dac, &mut Image::default());
    assert_eq!((counters.large_triangles, counters.mixed_blocks), (2, 0));
}
