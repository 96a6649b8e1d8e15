//! One benchmark group for each stage of a replay. All but `frames/replay` run on one thread.

mod inputs;

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::Duration;

use criterion::{Bencher, Criterion, Throughput, criterion_group, criterion_main};
use inputs::{PIXELS, grid, scene};
use vpxm::{Capture, Engine, Frame, Image, Player, PngEffort, Profile, Settings, Supersampling};
use vpxm_image::{Deltas, Picture, Tolerance};
use vpxm_raster::{
    Counters, Filter, Fog, Light, Lighting, Mapping, Mesh, RenderScene, ScreenDoor, Sides,
};
use vpxm_wire::capture::ByteOffset;
use vpxm_wire::protocol::{Decoder, Diagnostics};

fn reader(criterion: &mut Criterion) {
    let bytes = inputs::uploads();
    let mut group = criterion.benchmark_group("reader");
    group.throughput(Throughput::Bytes(bytes.len() as u64));
    let capture = Capture::from_bytes(bytes);
    group.bench_function("records", |bencher| {
        bencher.iter(|| {
            let mut reader = capture.reader().unwrap();
            while black_box(reader.next_record().unwrap()).is_some() {}
        });
    });
    group.bench_function("commands", |bencher| {
        bencher.iter(|| {
            let (mut reader, mut decoder) =
                (capture.reader().unwrap(), Decoder::new(Profile::rel410()));
            let mut diagnostics = Diagnostics::default();
            while let Some(record) = reader.next_record().unwrap() {
                black_box(decoder.decode(record, &mut diagnostics));
            }
        });
    });
}

/// An element is a frame in which one dcs moved. `moved_dcs` should not grow with the scene.
fn commit(criterion: &mut Criterion) {
    const FRAMES: u32 = 1000;
    let mut group = criterion.benchmark_group("commit");
    for instances in [100, 50_000] {
        let capture = Capture::from_bytes(inputs::one_dcs_moving(instances, FRAMES + 1));
        let mut player = Player::new(&capture).unwrap();
        let first = player.next().unwrap().unwrap();
        let loaded = player.checkpoint();
        group.throughput(Throughput::Elements(FRAMES.into()));
        group.bench_function(format!("moved_dcs/{instances}"), |bencher| {
            bencher.iter_batched_ref(
                || Player::resume(&capture, loaded.clone()).unwrap(),
                |player| {
                    // A frame that is still being drawn makes the next change copy what it touches.
                    let mut held = player.frame(ByteOffset(0));
                    player.for_each(|frame| held = frame.unwrap());
                    held
                },
                criterion::BatchSize::PerIteration,
            );
        });
        group.throughput(Throughput::Elements(1));
        group.bench_function(format!("draw_list/{instances}"), |bencher| {
            bencher.iter(|| first.draw_list().unwrap());
        });
    }
}

/// An element is a triangle, but in `cull` a draw.
fn set_up(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("set-up");
    let mesh = grid(256, 2.0);
    group.throughput(Throughput::Elements(mesh.max_triangles().into()));
    group.bench_function("new_mesh", |bencher| {
        let (engine, settings) = (one_thread(), Settings::default());
        bencher.iter_custom(|count| {
            let mut worker = engine.worker();
            let once = |_| {
                let fresh = Mesh::new(mesh.vertices().clone(), mesh.polygons().clone());
                worker.render_scene(&scene(&fresh, 1), &settings);
                worker.counters.setup_time
            };
            engine.install(|| (0..count).map(once).sum())
        });
    });
    let specks = grid(256, 0.25);
    group.bench_function("between_samples", |bencher| {
        time_stage(bencher, &scene(&specks, 1), Supersampling::One, |cost| cost.tile_time);
    });

    let quad = grid(1, 4.0);
    let many = scene(&quad, 10_000);
    group.throughput(Throughput::Elements(many.draws.len() as u64));
    group.bench_function("cull", |bencher| {
        time_stage(bencher, &many, Supersampling::One, |cost| cost.setup_time);
    });
}

/// An element is a triangle whose short sides are this many samples long.
fn triangles(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("triangles");
    for (name, side) in [("tiny", 2), ("small", 8), ("medium", 32), ("large", 256)] {
        let mesh = grid(inputs::SIDE / side, side as f32);
        group.throughput(Throughput::Elements(mesh.max_triangles().into()));
        group.bench_function(format!("{name}/{side}"), |bencher| {
            time_stage(bencher, &scene(&mesh, 1), Supersampling::One, |cost| cost.tile_time);
        });
    }
    let mesh = grid(inputs::SIDE / 8, 8.0);
    group.throughput(Throughput::Elements(mesh.max_triangles().into()));
    // Every triangle of the grid shows its back.
    for (name, sides, opacity) in [
        ("one-sided", Sides::Back, 1.0),
        ("culled", Sides::Front, 1.0),
        ("screen-door", Sides::Both, 0.5),
    ] {
        let mut scene = scene(&mesh, 1);
        (scene.draws[0].sides, scene.draws[0].paint.opacity) = (sides, ScreenDoor::new(opacity));
        group.bench_function(format!("{name}/8"), |bencher| {
            time_stage(bencher, &scene, Supersampling::One, |cost| cost.tile_time);
        });
    }
}

/// An element is a pixel of 2 x 2 samples. Each case adds to the one before.
fn shading(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("shading");
    group.throughput(Throughput::Elements(PIXELS));
    let (mesh, texture) = (grid(inputs::SIDE / 32, 32.0), inputs::texture());
    let mut scene = scene(&mesh, 1);
    let mut time = |name, scene: &RenderScene<'_>| {
        group.bench_function(name, |bencher| {
            time_stage(bencher, scene, Supersampling::Two, |cost| cost.shading_time);
        });
    };
    time("flat", &scene);
    let lights = vec![Light { colour: [0.7; 3].into(), towards: [0.6, 0.0, -0.8].into() }];
    scene.lighting = Some(Lighting { ambient: [0.2; 3].into(), lights });
    time("lit", &scene);
    scene.fog = Some(Fog { start: 0.0, end: 4.0, colour: [0.5; 3] });
    time("fogged", &scene);
    scene.draws[0].paint.mapping = Some(Mapping::plain(&texture));
    time("textured", &scene);
    for (name, filter) in [("no-mipmaps", Filter::Bilinear), ("point-sampled", Filter::Nearest)] {
        scene.draws[0].paint.mapping = Some(Mapping { filter, ..Mapping::plain(&texture) });
        time(name, &scene);
    }
}

/// An element is a pixel.
fn compare(criterion: &mut Criterion) {
    let pictures = [0, 1].map(|frame| Picture::Plain(arena_picture(frame)));
    let (copy, [width, height]) = (pictures[0].clone(), pictures[0].size());
    let mut group = criterion.benchmark_group("compare");
    group.throughput(Throughput::Elements((width * height).into()));
    let edges = Tolerance { forgive_edges: true, ..Tolerance::default() };
    for (name, actual, tolerance) in [
        ("alike", &copy, Tolerance::default()),
        ("different", &pictures[1], Tolerance::default()),
        ("forgiving_edges", &pictures[1], edges),
    ] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| Deltas::new(&pictures[0], actual, &tolerance).unwrap().change());
        });
    }
}

/// Bytes are those of the raw pixels.
fn picture(criterion: &mut Criterion) {
    let image = arena_picture(0);
    let file = image.to_png(PngEffort::Small);
    let mut group = criterion.benchmark_group("picture");
    group.throughput(Throughput::Bytes(image.rgb().len() as u64));
    group.bench_function("hash", |bencher| bencher.iter(|| black_box(&image).hash()));
    group.bench_function("png_fast", |bencher| bencher.iter(|| image.to_png(PngEffort::Fast)));
    group.bench_function("png_small", |bencher| bencher.iter(|| image.to_png(PngEffort::Small)));
    group.bench_function("png_read", |bencher| bencher.iter(|| Picture::from_png(&file).unwrap()));
}

/// An element is a frame of the arena.
fn frames(criterion: &mut Criterion) {
    let (capture, settings) = (inputs::arena(), Settings::default());
    let mut group = criterion.benchmark_group("frames");
    group.throughput(Throughput::Elements(1));
    let (engine, frame) = (one_thread(), arena_frame(0));
    group.bench_function("one", |bencher| {
        let mut worker = engine.worker();
        bencher.iter(|| engine.install(|| worker.render(&frame, &settings).unwrap().hash()));
    });

    let (engine, play) = (Engine::new().unwrap(), || Player::new(&capture).unwrap());
    group.throughput(Throughput::Elements(play().count() as u64)).sample_size(10);
    group.bench_function("replay", |bencher| {
        let keep = |hash| {
            black_box(hash);
            Ok(())
        };
        bencher.iter(|| engine.replay(play(), &settings, |_, image| image.hash(), keep).unwrap());
    });
}

/// Renders whole frames, and counts only the time that the renderer gives to one `part`.
fn time_stage(
    bencher: &mut Bencher<'_>,
    scene: &RenderScene<'_>,
    samples: Supersampling,
    part: fn(Counters) -> Duration,
) {
    let (engine, settings) = (one_thread(), Settings { samples, ..Settings::default() });
    let mut worker = engine.worker();
    bencher.iter_custom(|count| {
        let once = |_| {
            worker.render_scene(scene, &settings);
            part(worker.counters)
        };
        engine.install(|| (0..count).map(once).sum())
    });
}

fn one_thread() -> Engine {
    Engine::with(Some(NonZeroUsize::MIN), Default::default()).unwrap()
}

fn arena_frame(number: usize) -> Frame {
    Player::new(&inputs::arena()).unwrap().nth(number).unwrap().unwrap()
}

fn arena_picture(number: usize) -> Image {
    one_thread().render(&arena_frame(number), &Settings::default()).unwrap()
}

criterion_group!(stages, reader, commit, set_up, triangles, shading, compare, picture, frames);
criterion_main!(stages);
