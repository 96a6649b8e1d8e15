//! Throughput and latency under each set-up.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use twox_hash::XxHash3_128;
use vpxm_raster::SimdLevel;
use vpxm_replay::Engine;
use vpxm_wire::protocol::Diagnostics;

use super::results::{Breakdown, SetupResult};
use super::statistics::median;
use super::{CaptureResult, Contender, Latency, Workload, stages};

#[derive(Clone, Copy)]
pub struct Setup {
    pub threads: NonZeroUsize,
    pub simd: SimdLevel,
}

impl Setup {
    pub(super) fn contender(self) -> Contender {
        Contender::BuiltIn { threads: self.threads.get(), simd: self.simd.to_string() }
    }

    /// Every thread count that doubling gives at the fastest level, then every level on all threads.
    pub fn sweep(cores: NonZeroUsize) -> Vec<Self> {
        let fewer = (0..cores.get().next_power_of_two().ilog2()).rev();
        let fewer = fewer.filter_map(|power| NonZeroUsize::new(1 << power));
        let by_threads =
            [cores].into_iter().chain(fewer).map(|threads| Self { threads, simd: <_>::default() });
        let slower = SimdLevel::available().into_iter().rev().skip(1);
        by_threads.chain(slower.map(|simd| Self { threads: cores, simd })).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Effort {
    pub runs: u32,
    /// A run replays the capture again and again until this has passed.
    pub run_time: Duration,
}

impl Effort {
    /// The frames a second of one run. Each `pass` says how many frames it drew.
    pub(super) fn rate(self, mut pass: impl FnMut() -> Result<u64>) -> Result<f64> {
        let (start, mut frames) = (Instant::now(), 0);
        loop {
            frames += pass()?;
            let elapsed = start.elapsed().max(Duration::from_nanos(1));
            if elapsed >= self.run_time {
                return Ok(frames as f64 / elapsed.as_secs_f64());
            }
        }
    }

    /// How often [`measure`] reports progress for each set-up.
    pub fn steps(self) -> u64 {
        u64::from(self.runs) + 1
    }
}

/// Stages are timed at the first set-up's level.
pub fn measure(
    workload: &Workload,
    setups: &[Setup],
    effort: Effort,
    step_done: impl Fn(),
) -> Result<(CaptureResult, Diagnostics)> {
    let (capture, name) = (&workload.input.capture, workload.input.capture.path().display());
    ensure!(!capture.is_pipe(), "{name} can be read only once; save it to a file first");
    // This also brings the file into the page cache.
    let census = stages::take(workload, setups[0].simd)?;

    let engines = setups.iter().map(|setup| Engine::with(Some(setup.threads), setup.simd));
    let engines = engines.collect::<Result<Vec<_>>>()?;
    let mut latencies = Vec::new();
    for engine in &engines {
        latencies.push(latency(workload, engine)?);
        step_done();
    }
    // The set-ups take turns, so that a machine whose speed drifts favours none.
    let mut tallies = vec![(Vec::new(), 0); engines.len()];
    for _ in 0..effort.runs {
        for (engine, (rates, hash)) in engines.iter().zip(&mut tallies) {
            rates.push(effort.rate(|| {
                *hash = replay(workload, engine)?;
                Ok(census.frames)
            })?);
            step_done();
        }
    }

    let each_frame = |total: u64| total as f64 / census.frames as f64;
    let results =
        setups.iter().zip(tallies).zip(latencies).map(|((setup, (runs, hash)), latency)| {
            let frames_per_second = median(&runs);
            SetupResult {
                contender: setup.contender(),
                output_hash: format!("{hash:032x}"),
                runs,
                frames_per_second,
                triangles_per_second: Some(frames_per_second * each_frame(census.triangles)),
                samples_per_second: Some(frames_per_second * each_frame(census.samples)),
                latency: Some(latency),
                steady_state: None,
                differing: None,
            }
        });
    let result = CaptureResult {
        capture: name.to_string(),
        capture_hash: format!("{:032x}", capture.content_hash()?),
        options: workload.options(),
        frames: census.frames,
        setups: results.collect(),
        breakdown: Some(Breakdown {
            triangles: census.triangles,
            samples: census.samples,
            counters: census.counts().map(|(name, total)| (name.into(), each_frame(total))).into(),
            stages: census.stages,
        }),
    };
    Ok((result, census.diagnostics))
}

/// What `vpxm hash` does, less the printing, and with repeated frames drawn too.
fn replay(workload: &Workload, engine: &Engine) -> Result<u128> {
    let mut output = XxHash3_128::new();
    engine.map_in_order(
        workload.play()?,
        |worker, frame| Ok(worker.render(&frame, &workload.settings)?.hash()),
        |hash| {
            output.write(&hash.0.to_be_bytes());
            Ok(())
        },
    )?;
    Ok(output.finish_128())
}

fn latency(workload: &Workload, engine: &Engine) -> Result<Latency> {
    let mut worker = engine.worker();
    let times = workload.play()?.map(|frame| {
        // Decoding stays outside the pool, whose idle threads would prepare meshes off the clock.
        let frame = frame?;
        engine.install(|| {
            let start = Instant::now();
            worker.render(&frame, &workload.settings)?;
            Ok((frame.number, start.elapsed().as_secs_f64() * 1e3))
        })
    });
    times.collect::<Result<_>>().map(Latency::of)
}
