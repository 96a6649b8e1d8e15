//! Throughput and latency under each set-up.

use std::num::NonZeroUsize;
use std::time::Instant;

use anyhow::Result;
use vpxm_raster::SimdLevel;
use vpxm_replay::Engine;
use vpxm_wire::protocol::Diagnostics;

use crate::race::{Lap, Race};
use crate::{CaptureResult, Contender, Latency, Workload, stages};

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

impl Race<'_> {
    /// Stages are timed at the first set-up's level.
    pub fn setups(&self, setups: &[Setup]) -> Result<(CaptureResult, Diagnostics)> {
        let (breakdown, diagnostics) = stages::breakdown(self.workload, setups[0].simd)?;
        let engines = setups.iter().map(|setup| Engine::with(Some(setup.threads), setup.simd));
        let engines = engines.collect::<Result<Vec<_>>>()?;
        let contenders = setups.iter().map(|setup| setup.contender()).collect();
        let mut result = self.run(contenders, &|index| replay(self.workload, &engines[index]))?;

        let each_frame = |total: u64| total as f64 / result.frames as f64;
        for (row, engine) in result.setups.iter_mut().zip(&engines) {
            row.triangles_per_second =
                Some(row.frames_per_second * each_frame(breakdown.triangles));
            row.samples_per_second = Some(row.frames_per_second * each_frame(breakdown.samples));
            row.latency = Some(latency(self.workload, engine)?);
        }
        Ok((CaptureResult { breakdown: Some(breakdown), ..result }, diagnostics))
    }
}

/// What `vpxm hash` does, less the printing. A frame that equals the one before is drawn all the same.
fn replay(workload: &Workload, engine: &Engine) -> Result<Lap> {
    let (mut lap, start) = (Lap::default(), Instant::now());
    engine.map_in_order(
        workload.play()?,
        |worker, frame| Ok((frame.number.0, worker.render(&frame, &workload.settings)?.hash())),
        |(frame, hash)| {
            lap.hashes.insert(frame, hash);
            Ok(())
        },
    )?;
    Ok(Lap { total: start.elapsed(), ..lap })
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
