//! Where one thread's time goes, and how much work there is.

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use vpxm_image::PngEffort;
use vpxm_raster::{Counters, SimdLevel};
use vpxm_replay::{Engine, Worker};
use vpxm_wire::capture::ByteOffset;
use vpxm_wire::protocol::{Decoder, Diagnostics};

use super::Workload;
use super::results::Stages;

/// A PNG can cost more than all the rest, so only one frame in this many is encoded.
const PNG_EVERY: u64 = 8;

/// Over all frames.
#[derive(Default)]
pub struct StageTotals {
    pub frames: u64,
    pub triangles: u64,
    pub samples: u64,
    pub stages: Stages,
    pub diagnostics: Diagnostics,
    draws: u64,
    counters: Counters,
}

impl StageTotals {
    pub fn counts(&self) -> [(&'static str, u64); 11] {
        let counters = &self.counters;
        [
            ("blocks_mixed", counters.mixed_blocks),
            ("blocks_whole", counters.whole_blocks),
            ("clusters_drawn", counters.clusters_drawn),
            ("clusters_hidden", counters.clusters_hidden),
            ("clusters_in_view", counters.clusters_in_view),
            ("draws_in_view", counters.draws_in_view),
            ("draws_out_of_view", self.draws - counters.draws_in_view),
            ("triangles_clipped", counters.triangles_clipped),
            ("triangles_large", counters.large_triangles),
            ("triangles_small", counters.small_triangles),
            ("triangles_tiny", counters.tiny_triangles),
        ]
    }
}

pub fn take(workload: &Workload, simd: SimdLevel) -> Result<StageTotals> {
    let engine = Engine::with(Some(NonZeroUsize::MIN), simd)?;
    let mut totals = engine.install(|| draw_each(workload, &mut engine.worker()))?;
    totals.stages.simd = simd.to_string();
    Ok(totals)
}

fn draw_each(workload: &Workload, worker: &mut Worker) -> Result<StageTotals> {
    let (mut frames, mut totals) = (workload.play()?, StageTotals::default());
    let [mut serial, mut listing, mut drawing, mut hashing, mut encoding] = [Duration::ZERO; 5];
    let path = workload.input.capture.path().display();
    while let Some(frame) = timed(&mut serial, || frames.next()).transpose()? {
        let list = timed(&mut listing, || workload.settings.draw_list(&frame))
            .with_context(|| format!("{path}: frame {}", frame.number))?;
        let image = timed(&mut drawing, || worker.render_scene(&list.scene, &workload.settings));
        timed(&mut hashing, || image.hash());
        if totals.frames.is_multiple_of(PNG_EVERY) {
            timed(&mut encoding, || image.to_png(PngEffort::Fast));
        }
        let side = workload.settings.samples as u64;
        totals.samples += u64::from(image.width()) * u64::from(image.height()) * side * side;
        totals.triangles += list.scene.triangle_count();
        totals.draws += list.scene.draws.len() as u64;
        totals.counters += worker.counters;
        totals.frames += 1;
    }
    ensure!(totals.frames > 0, "{path}: the capture has no frames");
    totals.diagnostics = frames.player().diagnostics().clone();

    // Records are too short to time one by one, so decoding gets a pass of its own.
    let mut decoding = Duration::ZERO;
    timed(&mut decoding, || decode(workload, frames.player().reader().position()))?;
    let decoding = decoding.min(serial);
    let Counters { setup_time, shading_time, .. } = totals.counters;
    let mean_ms = |total: Duration, count: u64| total.as_secs_f64() * 1e3 / count as f64;
    let each = |total| mean_ms(total, totals.frames);
    totals.stages = Stages {
        decode_ms: each(decoding),
        scene_ms: each(serial - decoding + listing),
        setup_ms: each(setup_time),
        tiles_ms: each(drawing.saturating_sub(setup_time + shading_time)),
        shading_ms: each(shading_time),
        hash_ms: each(hashing),
        png_ms: mean_ms(encoding, totals.frames.div_ceil(PNG_EVERY)),
        ..Stages::default()
    };
    totals.stages.serial_share = each(serial) / totals.stages.replay_ms();
    Ok(totals)
}

fn decode(workload: &Workload, end: ByteOffset) -> Result<()> {
    let (mut reader, mut decoder) =
        (workload.input.capture.reader()?, Decoder::new(workload.input.profile.clone()));
    let mut diagnostics = Diagnostics::default();
    while reader.position() < end {
        match reader.next_record() {
            Ok(Some(record)) => drop(black_box(decoder.decode(record, &mut diagnostics))),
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
