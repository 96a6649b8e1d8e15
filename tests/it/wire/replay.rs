//! Choosing frames, seeking, and the order of parallel results.

use std::num::NonZeroUsize;

use anyhow::bail;
use fastrand::Rng;
use vpxm::{Capture, Engine, FrameNumber, FrameSet, Player, SimdLevel};

use crate::support::{Builder, PLAIN, RED, moving, rect, render};

fn engine(threads: usize) -> Engine {
    Engine::with(NonZeroUsize::new(threads), SimdLevel::default()).unwrap()
}

/// Shapes come, move and change colour at random.
fn restless(rng: &mut Rng, frames: u32) -> Builder {
    let mut builder = Builder::flat();
    let mut shapes = vec![builder.shape(RED, &rect(-9.0, -9.0, 9.0, 9.0, -64.0))];
    for _ in 0..frames {
        let (shape, colour) = (shapes[rng.usize(..shapes.len())], [(); 3].map(|()| rng.f32()));
        let [left, bottom, z] = [(); 3].map(|()| rng.f32() * -40.0);
        let points = rect(left, bottom, left + 30.0, bottom + 30.0, z - 50.0);
        match rng.u32(..4) {
            0 => shapes.push(builder.shape(colour, &points)),
            1 => builder.set_colour(shape.material, colour),
            2 => builder.encoder.vertices(shape.geometry, 3, points.as_flattened()).unwrap(),
            _ => builder.eye([left / 4.0, 0.0, 0.0]),
        }
        builder.commit();
    }
    builder
}

#[test]
fn seeking_equals_playing() {
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let builder = restless(rng, 40);
        let (played, capture) = (builder.pictures(), Capture::from_bytes(builder.bytes()));
        let (first, step) = (rng.usize(..39), rng.usize(1..9));
        let mut wanted: Vec<_> = (first..39).step_by(step).chain([39]).collect();
        let frames = format!("-1, {first}-38/{step}").parse().unwrap();
        for frame in builder.player().select(frames) {
            assert_eq!(render(&frame.unwrap(), &PLAIN), played[wanted.remove(0)]);
        }
        assert!(wanted.is_empty());

        let mut player = builder.player();
        player.nth(first);
        let resumed = Player::resume(&capture, player.checkpoint()).unwrap();
        assert!(
            resumed
                .map(|frame| render(&frame.unwrap(), &PLAIN))
                .eq(played[first + 1..].iter().cloned())
        );
    }
}

#[test]
fn frame_sets_parse_print_and_refuse() {
    let set: FrameSet = "2, 6-7,100-,10-25/10".parse().unwrap();
    assert_eq!(
        Vec::from_iter((0..102).filter(|&number| set.contains(FrameNumber(number)))),
        [2, 6, 7, 10, 20, 100, 101]
    );
    assert_eq!((set.to_string().parse(), "ALL".parse()), (Ok(set), Ok(FrameSet::all())));
    for bad in ["", "7-3", "1-9/0", "-2", "two", "1-2-3", "99999999999999999999"] {
        assert!(bad.parse::<FrameSet>().is_err(), "{bad}");
    }
    let results: Vec<_> = moving(3).player().select("1,3".parse().unwrap()).collect();
    assert!(
        matches!(&results[..], [Ok(_), Err(error)] if error.to_string().contains("no frame 3: the capture has 3 frames"))
    );
}

#[test]
fn results_arrive_in_order_up_to_the_first_error() {
    let builder = restless(&mut Rng::with_seed(5), 600);
    let expected: Vec<_> = builder.pictures().iter().map(|picture| picture.hash()).collect();
    for threads in [1, 2, 9] {
        let mut hashes = Vec::new();
        let replayed = engine(threads).replay(
            builder.player(),
            &PLAIN,
            |_, image| image.hash(),
            |hash| {
                if hashes.len() == 500 {
                    bail!("enough");
                }
                hashes.push(hash);
                Ok(())
            },
        );
        assert_eq!(
            (replayed.unwrap_err().to_string().as_str(), &hashes[..]),
            ("enough", &expected[..500])
        );
    }
}

#[test]
fn a_slow_consumer_holds_back_the_decoder() {
    let (builder, taken) = (moving(2000), std::sync::atomic::AtomicU64::new(0));
    let frames =
        builder.player().inspect(|_| _ = taken.fetch_add(1, std::sync::atomic::Ordering::SeqCst));
    let deliver = |number: FrameNumber| {
        if number.0 == 0 {
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        assert!(taken.load(std::sync::atomic::Ordering::SeqCst) < number.0 + 300);
        Ok(())
    };
    engine(3).map_in_order(frames, |_, frame| Ok(frame.number()), deliver).unwrap();
}

#[test]
#[should_panic(expected = "in the caller's closure")]
fn a_panic_in_a_closure_surfaces_instead_of_hanging() {
    let each =
        |frame: &vpxm::Frame, _: &_| assert!(frame.number().0 != 3, "in the caller's closure");
    let _ = engine(4).replay(moving(2000).player(), &PLAIN, each, Ok);
}

#[test]
fn a_replay_may_start_within_another() {
    let builder = moving(3);
    let expected: Vec<_> = builder.pictures().iter().map(|image| image.hash()).collect();
    for threads in [1, 3] {
        let engine = engine(threads);
        let hashes = || {
            let mut hashes = Vec::new();
            let keep = |hash| {
                hashes.push(hash);
                Ok(())
            };
            engine.replay(builder.player(), &PLAIN, |_, image| image.hash(), keep).unwrap();
            hashes
        };
        let deliver = |within_each| {
            let on_another_thread = std::thread::scope(|scope| scope.spawn(hashes).join().unwrap());
            assert_eq!([&within_each, &hashes(), &on_another_thread], [&expected; 3]);
            Ok(())
        };
        engine.replay(builder.player(), &PLAIN, |_, _| hashes(), deliver).unwrap();
    }
}

#[test]
fn the_last_frame_is_as_it_was_at_its_commit_whatever_follows() {
    let mut builder = moving(4);
    let (expected, whole) = (builder.pictures().pop().unwrap(), builder.bytes().len());
    builder.shape(RED, &rect(-99.0, -99.0, 99.0, 99.0, -9.0));
    builder.commit();
    for end in whole..builder.bytes().len() {
        let bytes = builder.bytes()[..end].to_vec();
        let stream = Capture::from_reader("pipe", std::io::Cursor::new(bytes.clone())).unwrap();
        for capture in [Capture::from_bytes(bytes), stream] {
            let last = Player::new(&capture).unwrap().select("-1".parse().unwrap());
            let pictures: Vec<_> = last.map(|frame| render(&frame.unwrap(), &PLAIN)).collect();
            assert!(pictures == std::slice::from_ref(&expected), "cut at {end}");
        }
    }
}

#[test]
fn a_scene_is_drawn_again_only_if_it_the_settings_or_the_picture_has_changed() {
    let mut builder = Builder::baked2();
    let square = builder.shape(RED, &super::SQUARE);
    builder.place(square.geogroup, [0.0; 3]);
    for colour in [RED, RED, crate::support::BLUE] {
        builder.set_colour(square.material, colour);
        builder.commit();
    }
    for x in [1.0, 2.0, 3.0] {
        builder.eye([x, 0.0, 0.0]);
        builder.commit();
    }
    let frames: Vec<_> = builder.player().map(Result::unwrap).collect();
    let engine = engine(1);
    let mut worker = engine.worker();
    let draws = |worker: &mut vpxm_replay::Worker, frame: usize, settings: &vpxm::Settings| {
        worker.counters = Default::default();
        let list = settings.draw_list(&frames[frame]).unwrap();
        let image = engine.install(|| worker.update(&list.scene, settings).clone());
        assert!(image == engine.render(&frames[frame], settings).unwrap());
        worker.counters != Default::default()
    };
    assert_eq!([0, 1, 2, 2].map(|at| draws(&mut worker, at, &PLAIN)), [true, false, true, false]);
    assert!(draws(&mut worker, 2, &vpxm::Settings::default()));
    assert!(draws(&mut worker, 2, &PLAIN));
    worker.image_mut().reshape(1, 1);
    assert!(draws(&mut worker, 2, &PLAIN));
    let other = PLAIN.draw_list(&frames[0]).unwrap();
    engine.install(|| _ = worker.render_scene(&other.scene, &PLAIN));
    assert!(draws(&mut worker, 2, &PLAIN));
    let moves = [3, 3, 4, 5, 2, 2, 2].map(|at| draws(&mut worker, at, &PLAIN));
    assert_eq!(moves, [true, false, true, true, true, true, false]);
}
