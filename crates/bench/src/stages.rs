//! Where one thread's time goes, and how much work there is.

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use vpxm_base::text::no_frames;
use vpxm_image::PngEffort;
use vpxm_raster::{Counters, SimdLevel};
use vpxm_replay::Engine;
use vpxm_wire::capture::ByteOffset;
use vpxm_wire::protocol::{Decoded, Decoder, Diagnostics};

use crate::Workload;
use crate::results::{Breakdown, Stages};

/// A PNG can cost more than all the rest, so only one frame in this many is encoded.
const PNG_EVERY: u64 = 8;

pub fn breakdown(workload: &Workload, simd: SimdLevel) -> Result<(Breakdown, Diagnostics)> {
    let engine = Engine::with(Some(NonZeroUsize::MIN), simd)?;
    engine.install(|| draw_each(workload, &engine))
}

fn draw_each(workload: &Workload, engine: &Engine) -> Result<(Breakdown, Diagnostics)> {
    let mut worker = engine.worker();
    let (mut frames, mut counters) = (workload.play()?, Counters::default());
    let [mut count, mut draws, mut triangles, mut samples] = [0_u64; 4];
    let [mut serial, mut listing, mut drawing, mut hashing, mut encoding] = [Duration::ZERO; 5];
    let path = workload.input.capture.path();
    while let Some(frame) = timed(&mut serial, || frames.next()).transpose()? {
        let list = timed(&mut listing, || workload.settings.draw_list(&frame))
            .with_context(|| path.display().to_string())?;
        let image = timed(&mut drawing, || worker.render_scene(&list.scene, &workload.settings));
        timed(&mut hashing, || image.hash());
        if count.is_multiple_of(PNG_EVERY) {
            timed(&mut encoding, || image.to_png(PngEffort::Fast));
        }
        let side = workload.settings.samples as u64;
        samples += u64::from(image.width()) * u64::from(image.height()) * side * side;
        triangles += list.scene.triangle_count();
        draws += list.scene.draws.len() as u64;
        counters += worker.counters;
        count += 1;
    }
    ensure!(count > 0, no_frames(path));

    // Records are too short to time one by one, so decoding gets a pass of its own.
    let mut decoding = Duration::ZERO;
    timed(&mut decoding, || decode(workload, frames.player().reader().position()))?;
    let decoding = decoding.min(serial);
    let mean_ms = |total: Duration, count: u64| total.as_secs_f64() * 1e3 / count as f64;
    let each = |total| mean_ms(total, count);
    let stages = Stages {
        simd: engine.simd().to_string(),
        decode_ms: each(decoding),
        scene_ms: each(serial - decoding + listing),
        setup_ms: each(counters.setup_time),
        tiles_ms: each(drawing.saturating_sub(counters.setup_time + counters.shading_time)),
        shading_ms: each(counters.shading_time),
        hash_ms: each(hashing),
        png_ms: mean_ms(encoding, count.div_ceil(PNG_EVERY)),
        serial_share: serial.div_duration_f64(serial + listing + drawing + hashing),
    };
    let counters = [
        ("blocks_mixed", counters.mixed_blocks),
        ("blocks_whole", counters.whole_blocks),
        ("clusters_drawn", counters.clusters_drawn),
        ("clusters_hidden", counters.clusters_hidden),
        ("clusters_in_view", counters.clusters_in_view),
        ("draws_in_view", counters.draws_in_view),
        ("draws_out_of_view", draws - counters.draws_in_view),
        ("triangles_clipped", counters.triangles_clipped),
        ("triangles_large", counters.large_triangles),
        ("triangles_small", counters.small_triangles),
        ("triangles_tiny", counters.tiny_triangles),
    ];
    let counters = counters.map(|(name, total)| (name.into(), total as f64 / count as f64)).into();
    Ok((Breakdown { triangles, samples, stages, counters }, frames.player().diagnostics().clone()))
}

fn decode(workload: &Workload, end: ByteOffset) -> Result<()> {
    let (mut reader, mut decoder) =
        (workload.input.capture.reader()?, Decoder::new(workload.input.profile.clone()));
    let mut diagnostics = Diagnostics::default();
    while reader.position() < end {
        match reader.next_record() {
            Ok(Some(record)) => {
                let mut decoded = Decoded::default();
                decoder.decode_into(record, &mut diagnostics, &mut decoded);
                black_box(&decoded);
            }
            Ok(None) => break,
            Err(damage) if damage.skippable_at().is_some() => reader.resume(),
            Err(damage) => return Err(damage.into()),
        }
    }
    Ok(())
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let value = black_box(work());
    *total += start.elapsed();
    value
}
