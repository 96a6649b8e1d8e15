//! Every SIMD level and thread count draws the same bits.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use fastrand::Rng;
use vpxm::{Engine, Frame, Gamma, Image, Player, Settings, SimdLevel, Supersampling};
use vpxm_raster::{Counters, RenderScene, Renderer};
use vpxm_wire::protocol::Role;

use super::{reference, scenes};
use crate::support::{Builder, PLAIN, RED, for_seeds, rect, render};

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
    Settings { samples, gamma: if rng.bool() { Gamma::Dac } else { Gamma::Linear }, ..PLAIN }
}

/// Up to a few tiles, and seldom a whole number of blocks.
fn size(rng: &mut Rng, settings: &Settings) -> [f32; 2] {
    [rng.u32(1..600), rng.u32(1..330)]
        .map(|samples| samples.div_ceil(settings.samples as u32) as f32)
}

fn random_case(seed: u64, scene: fn(&mut Rng, [f32; 2]) -> Builder) -> (Settings, Player) {
    let rng = &mut Rng::with_seed(seed);
    let settings = settings(rng);
    let size = size(rng, &settings);
    (settings, scene(rng, size).player())
}

pub fn first_difference(actual: &Image, expected: &Image) -> Option<(u32, u32)> {
    if actual == expected {
        return None;
    }
    let byte = actual.rgb().iter().zip(expected.rgb()).position(|(a, b)| a != b)? as u32;
    Some((byte / 3 % actual.width(), byte / 3 / actual.width()))
}

#[track_caller]
fn assert_every_engine_draws(frame: &Frame, settings: &Settings, expected: &Image) {
    for engine in ENGINES.iter() {
        let actual = engine.render(frame, settings).unwrap();
        let wrong = first_difference(&actual, expected);
        assert!(
            actual == *expected,
            "{} on {} threads differs at {wrong:?}",
            engine.simd(),
            engine.threads()
        );
    }
}

fn assert_equals_reference(frame: &Frame, settings: &Settings) {
    let scene = frame.draw_list().unwrap().scene;
    let drawn = reference::draw(&scene, settings.samples as usize);
    assert_every_engine_draws(frame, settings, &drawn.image(&scene, settings.gamma));
    assert_same_winners(&scene, settings, &drawn);
}

fn assert_same_winners(scene: &RenderScene<'_>, settings: &Settings, drawn: &reference::Drawn) {
    let visibility = Renderer::default().visibility(scene, settings.samples);
    for (index, (_, hit)) in drawn.samples.iter().enumerate() {
        let (x, y) = ((index % drawn.width) as u32, (index / drawn.width) as u32);
        assert_eq!(visibility.at(x, y), *hit, "sample ({x}, {y})");
    }
}

#[test]
fn flat_scenes_equal_the_reference() {
    for_seeds(96, |seed| {
        let (settings, frames) = random_case(seed, scenes::flat);
        for frame in frames {
            assert_equals_reference(&frame.unwrap(), &settings);
        }
    });
}

#[test]
fn shaded_scenes_equal_the_reference() {
    for_seeds(96, |seed| {
        let (settings, frames) = random_case(seed, scenes::shaded);
        for frame in frames {
            assert_equals_reference(&frame.unwrap(), &settings);
        }
    });
}

#[test]
fn scenes_with_every_rule_equal_the_reference() {
    for_seeds(96, |seed| {
        let scene =
            [scenes::shaded, scenes::shaded, scenes::flat, scenes::specks][seed as usize % 4];
        let (rng, (settings, frames)) = (&mut Rng::with_seed(!seed), random_case(seed, scene));
        for frame in frames {
            let frame = frame.unwrap();
            let mut scene = frame.draw_list().unwrap().scene;
            let meshes: Vec<_> =
                scene.draws.iter().map(|draw| scenes::regrouped(rng, draw.mesh)).collect();
            for (draw, mesh) in scene.draws.iter_mut().zip(&meshes) {
                draw.mesh = if rng.u32(..3) == 0 { mesh } else { draw.mesh };
            }
            scenes::add_rules(rng, &mut scene);
            let drawn = reference::draw(&scene, settings.samples as usize);
            let (expected, mut actual) = (drawn.image(&scene, settings.gamma), Image::default());
            for level in SimdLevel::available() {
                Renderer::new(level).render(
                    &scene,
                    settings.samples,
                    settings.gamma,
                    super::canvas(&mut actual, &scene),
                );
                assert_eq!(first_difference(&actual, &expected), None, "{level}");
            }
            assert_same_winners(&scene, &settings, &drawn);
        }
    });
}

#[test]
fn crowds_of_tiny_meshes_equal_the_reference() {
    for_seeds(24, |seed| {
        let (settings, frames) = random_case(seed, scenes::specks);
        for frame in frames {
            assert_equals_reference(&frame.unwrap(), &settings);
        }
    });
}

/// Frames share a layout, and a mesh that is sent again its grouping. A frame drawn alone shares nothing.
#[test]
fn what_earlier_frames_left_behind_changes_no_pixel() {
    for_seeds(24, |seed| {
        let builder = scenes::restless(&mut Rng::with_seed(seed), [120.0, 80.0]);
        let mut frames: Vec<_> = builder.player().map(Result::unwrap).collect();
        // Threads reach frames in any order.
        Rng::with_seed(seed).shuffle(&mut frames);
        for frame in frames {
            // A layout keeps more once it has been used often.
            (0..seed % 20).for_each(|_| drop(frame.draw_list()));
            let alone = builder.player().nth(frame.number().0 as usize).unwrap().unwrap();
            let scene = alone.draw_list().unwrap().scene;
            let expected = reference::draw(&scene, 1).image(&scene, PLAIN.gamma);
            assert!(render(&frame, &PLAIN) == expected, "frame {}", frame.number());
        }
    });
}

/// The frames before and after a geometry's first uploads must not take its mesh from one another.
#[test]
fn a_mesh_shows_in_just_the_frames_that_have_it() {
    let mut builder = Builder::flat();
    let shape = builder.shape(RED, &rect(-10.0, -10.0, 10.0, 10.0, -100.0));
    let late = builder.create(Role::Geometry);
    builder.attach(shape.geogroup, late);
    builder.commit();
    builder.encoder.polygons(late, 4, &[0, 1, 2, 3]).unwrap();
    for right in [30.0, 40.0, 50.0] {
        builder.commit();
        builder
            .encoder
            .vertices(late, 3, rect(20.0, 0.0, right, 9.0, -100.0).as_flattened())
            .unwrap();
    }
    builder.commit();

    let alone = |number| render(&builder.player().nth(number).unwrap().unwrap(), &PLAIN).hash();
    let expected: Vec<_> = (0..5).map(alone).collect();
    assert_eq!(expected.chunk_by(PartialEq::eq).count(), 4);
    for first in 0..5 {
        let frames: Vec<_> = builder.player().map(Result::unwrap).collect();
        // Often enough for its layout to keep the meshes.
        (0..20).for_each(|_| drop(frames[first].draw_list()));
        let hashes: Vec<_> = frames.iter().map(|frame| render(frame, &PLAIN).hash()).collect();
        assert_eq!(hashes, expected, "with frame {first} drawn first");
    }
}

/// Idle threads prepare its meshes during decoding, and another thread frees it.
#[test]
fn a_large_scene_replays_as_the_reference_draws_it() {
    let mut builder = Builder::baked();
    for index in 0..3000 {
        let [x, y] = [index % 60, index / 60].map(|cell| cell as f32 * 3.0 - 90.0);
        let shape =
            builder.shape([x.abs() / 90.0, 0.5, 1.0], &rect(x, y, x + 2.0, y + 2.0, -100.0));
        builder.place(shape.geogroup, [0.0; 3]);
        if index % 7 == 0 {
            builder.encoder.delete(shape.geometry).unwrap();
        }
    }
    builder.commit();
    let outliving = builder.player().next().unwrap().unwrap();
    let scene = outliving.draw_list().unwrap().scene;
    assert_eq!(scene.draws.len(), 3000 - 429);
    let expected = reference::draw(&scene, 1).image(&scene, PLAIN.gamma).hash();
    for engine in ENGINES.iter() {
        let mut hashes = Vec::new();
        let keep = |hash| {
            hashes.push(hash);
            Ok(())
        };
        engine.replay(builder.player(), &PLAIN, |_, image| image.hash(), keep).unwrap();
        assert_eq!(hashes, [expected], "{} on {} threads", engine.simd(), engine.threads());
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
        let scene = frame.draw_list().unwrap().scene;
        total += Renderer::default().render(
            &scene,
            Supersampling::One,
            Gamma::Dac,
            super::canvas(&mut Image::default(), &scene),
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
    let scene = frame.draw_list().unwrap().scene;
    let counters = Renderer::default().render(
        &scene,
        Supersampling::One,
        Gamma::Dac,
        super::canvas(&mut Image::default(), &scene),
    );
    assert_eq!((counters.large_triangles, counters.mixed_blocks), (2, 0));
}
