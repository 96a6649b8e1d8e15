//! The one timing loop. Contenders take turns, and the pictures of every lap are checked.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use twox_hash::XxHash3_128;
use vpxm_image::PixelHash;
use vpxm_replay::FrameSet;
use vpxm_wire::scene::FrameNumber;

use crate::results::{SetupResult, SteadyState};
use crate::statistics::median;
use crate::{CaptureResult, Contender, Latency, Workload};

/// File times advance in steps of up to 16 ms, so they cannot time a shorter stretch than this.
const MIN_FILE_SPAN: Duration = Duration::from_millis(500);

/// By frame.
type LapHashes = BTreeMap<u64, PixelHash>;

pub struct Race<'a> {
    pub workload: &'a Workload,
    pub runs: u32,
    /// A run replays the capture again and again until this has passed.
    pub run_time: Duration,
    /// Called after each contender's first lap, and after each of its runs.
    pub step_done: &'a dyn Fn(),
}

/// One replay of the workload.
#[derive(Default)]
pub(super) struct Lap {
    pub hashes: LapHashes,
    pub total: Duration,
    /// When each of a renderer's frames came.
    pub arrivals: Vec<(u64, Duration)>,
    pub is_stream: bool,
}

/// What one contender's laps found. Rates are in frames a second.
#[derive(Default)]
struct Timings {
    /// Those of its first lap.
    hashes: LapHashes,
    /// The frames that a later lap drew otherwise.
    varying: BTreeSet<u64>,
    whole_rates: Vec<f64>,
    steady_rates: Vec<f64>,
    startups_ms: Vec<f64>,
    /// For each frame of a stream but the first, the milliseconds since the one before, in each lap.
    intervals: BTreeMap<u64, Vec<f64>>,
}

impl Race<'_> {
    /// `lap` takes the index of a contender.
    pub(super) fn run(
        &self,
        contenders: Vec<Contender>,
        lap: &dyn Fn(usize) -> Result<Lap>,
    ) -> Result<CaptureResult> {
        // Untimed. It also brings the capture and each program into the page cache.
        let mut all: Vec<Timings> = Vec::new();
        for (index, contender) in contenders.iter().enumerate() {
            all.push(Timings { hashes: lap(index)?.hashes, ..Timings::default() });
            let is_same_job = all[0].hashes.keys().eq(all[index].hashes.keys());
            ensure!(is_same_job, "{contender} drew other frames than {}", contenders[0]);
            (self.step_done)();
        }
        for round in 0..self.runs as usize {
            // Each goes first in turn, so that a machine whose speed drifts favours none.
            for index in (0..contenders.len()).map(|index| (index + round) % contenders.len()) {
                all[index].add_run(self.run_time, || lap(index))?;
                (self.step_done)();
            }
        }
        let rows = contenders.into_iter().zip(&all).enumerate();
        let rows = rows.map(|(index, (contender, timings))| {
            let is_compared = index > 0 && matches!(contender, Contender::Renderer { .. });
            timings.result(contender, is_compared.then(|| timings.differences(&all[0])))
        });
        let capture = &self.workload.input.capture;
        Ok(CaptureResult {
            capture: capture.path().display().to_string(),
            capture_hash: format!("{:032x}", capture.content_hash()?),
            options: self.workload.options(),
            frames: all[0].hashes.len() as u64,
            setups: rows.collect(),
            breakdown: None,
        })
    }
}

impl Timings {
    fn add_run(&mut self, run_time: Duration, lap: impl Fn() -> Result<Lap>) -> Result<()> {
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        let (start, [mut whole, mut steady]) = (Instant::now(), [(0, Duration::ZERO); 2]);
        while whole.0 == 0 || start.elapsed() < run_time {
            let Lap { hashes, total, arrivals, is_stream } = lap()?;
            self.varying.extend(changed(&self.hashes, &hashes));
            whole = (whole.0 + hashes.len(), whole.1 + total);
            let times = || arrivals.iter().map(|&(_, time)| time);
            let [first, last] = [times().min(), times().max()].map(Option::unwrap_or_default);
            if last > first && (is_stream || last - first >= MIN_FILE_SPAN) {
                steady = (steady.0 + arrivals.len() - 1, steady.1 + (last - first));
                self.startups_ms.push(milliseconds(first));
            }
            for &[(_, before), (frame, after)] in arrivals.array_windows().filter(|_| is_stream) {
                self.intervals.entry(frame).or_default().push(milliseconds(after - before));
            }
        }
        let rate = |(frames, time): (usize, Duration)| {
            (frames > 0).then(|| frames as f64 / time.as_secs_f64().max(1e-9))
        };
        self.whole_rates.extend(rate(whole));
        self.steady_rates.extend(rate(steady));
        Ok(())
    }

    /// The frames that the two did not draw alike in every lap.
    fn differences(&self, other: &Self) -> FrameSet {
        let mut frames = &self.varying | &other.varying;
        frames.extend(changed(&self.hashes, &other.hashes));
        FrameSet::of(frames)
    }

    fn result(&self, contender: Contender, differing: Option<FrameSet>) -> SetupResult {
        let Self { hashes, varying, whole_rates, steady_rates, startups_ms, intervals } = self;
        let bytes: Vec<_> = hashes.values().flat_map(|hash| hash.0.to_be_bytes()).collect();
        let all = intervals
            .iter()
            .flat_map(|(&frame, times)| times.iter().map(move |&ms| (FrameNumber(frame), ms)));
        let typical = intervals.iter().map(|(&frame, times)| (FrameNumber(frame), median(times)));
        SetupResult {
            contender,
            output_hash: format!("{:032x}", XxHash3_128::oneshot(&bytes)),
            runs: whole_rates.clone(),
            frames_per_second: median(whole_rates),
            triangles_per_second: None,
            samples_per_second: None,
            latency: (!intervals.is_empty())
                .then(|| Latency { frames: typical.collect(), ..Latency::of(all.collect()) }),
            steady_state: (steady_rates.len() == whole_rates.len()).then(|| SteadyState {
                startup_ms: median(startups_ms),
                frames_per_second: median(steady_rates),
                runs: steady_rates.clone(),
            }),
            differing,
            varying: (!varying.is_empty()).then(|| FrameSet::of(varying.iter().copied())),
        }
    }
}

fn changed(one: &LapHashes, other: &LapHashes) -> Vec<u64> {
    let frames = one.keys().chain(other.keys()).copied();
    frames.filter(|frame| one.get(frame) != other.get(frame)).collect()
}
