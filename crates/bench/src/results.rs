//! What a benchmark found. As JSON this is a stored format: a later release must still compare with it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use vpxm_base::text::cannot_read;
use vpxm_replay::FrameSet;
use vpxm_wire::scene::FrameNumber;

use crate::statistics::{median, percentile};
use crate::{Comparison, Contender, Machine};
use vpxm_tools::json;

const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct BenchRun {
    pub format: u32,
    pub version: String,
    pub machine: Machine,
    pub captures: Vec<CaptureResult>,
    #[serde(skip_deserializing)]
    pub comparisons: Vec<Comparison>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CaptureResult {
    pub capture: String,
    /// Of its bytes. With `options`, this says whether two results are for the same job.
    pub capture_hash: String,
    pub options: String,
    pub frames: u64,
    pub setups: Vec<SetupResult>,
    /// Absent for the user's renderers.
    #[serde(flatten)]
    pub breakdown: Option<Breakdown>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Breakdown {
    /// Over all frames, in view or not.
    pub triangles: u64,
    pub samples: u64,
    pub stages: Stages,
    /// The mean of each for one frame.
    pub counters: BTreeMap<String, f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SetupResult {
    #[serde(flatten)]
    pub contender: Contender,
    /// XXH3-128 of the frames' hashes, each as 16 big-endian bytes.
    pub output_hash: String,
    /// The frames a second of each run. The rates below are their median.
    pub runs: Vec<f64>,
    pub frames_per_second: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triangles_per_second: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples_per_second: Option<f64>,
    /// Absent for a renderer that writes files, or only one frame.
    pub latency: Option<Latency>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steady_state: Option<SteadyState>,
    /// Where a renderer's pictures are not those of the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differing: Option<FrameSet>,
    /// Where a timed lap's pictures are not those of its first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub varying: Option<FrameSet>,
}

/// A renderer's stream, from the arrival of its first frame to that of its last.
#[derive(Debug, Serialize, Deserialize)]
pub struct SteadyState {
    /// The median time before that.
    pub startup_ms: f64,
    pub runs: Vec<f64>,
    pub frames_per_second: f64,
}

/// For our rasterizer, from a frame's snapshot to its pixels, with no other frame in flight. For a renderer,
/// from one frame's arrival to the next.
#[derive(Debug, Serialize, Deserialize)]
pub struct Latency {
    pub median_ms: f64,
    pub p99_ms: f64,
    pub worst_ms: f64,
    pub worst_frame: FrameNumber,
    #[serde(skip)]
    pub frames: Vec<(FrameNumber, f64)>,
}

/// The mean time for one frame, on one thread.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stages {
    pub simd: String,
    pub decode_ms: f64,
    pub scene_ms: f64,
    pub setup_ms: f64,
    pub tiles_ms: f64,
    pub shading_ms: f64,
    pub hash_ms: f64,
    /// No part of a replay's time, as only `render` and `bless` write pictures.
    pub png_ms: f64,
    /// The share of a replay's time that only one thread can work on: decoding and changing the scene.
    pub serial_share: f64,
}

impl BenchRun {
    pub fn new(captures: Vec<CaptureResult>) -> Self {
        let (version, machine) = (env!("CARGO_PKG_VERSION").into(), Machine::this());
        Self { format: FORMAT, version, machine, captures, comparisons: Vec::new() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let not_ours = "it is not what `vpxm bench --save` writes";
            let json: serde_json::Value =
                serde_json::from_str(&vpxm_base::files::read_text(path)?).context(not_ours)?;
            let format = u32::deserialize(&json["format"]).context(not_ours)?;
            ensure!(
                format == FORMAT,
                "it has format {format}, and this vpxm reads format {FORMAT}"
            );
            let report = Self::deserialize(json).context(not_ours)?;
            let setups = report.captures.iter().flat_map(|capture| &capture.setups);
            let are_rates = |runs: &[f64]| !runs.is_empty() && runs.iter().all(|&rate| rate > 0.0);
            ensure!(
                setups.flat_map(SetupResult::rates).all(are_rates),
                "`runs` must hold rates above 0"
            );
            Ok(report)
        };
        read().with_context(|| cannot_read(path))
    }

    pub fn to_json(&self) -> String {
        json::document(self)
    }
}

impl CaptureResult {
    /// Pixels that changed between laps, or with our rasterizer's threads or instruction set.
    pub fn faults(&self) -> impl Iterator<Item = String> {
        let name = &self.capture;
        let varying = self.setups.iter().filter_map(move |SetupResult { contender, varying, .. }| {
            let frames = varying.as_ref()?.brief();
            Some(format!("{name}: {contender} drew {frames} otherwise when timed than at first, so its times are of other work"))
        });
        let is_bug = self.breakdown.is_some()
            && self.setups.iter().any(|it| it.output_hash != self.setups[0].output_hash);
        varying.chain(
            is_bug.then(|| format!("{name}: the set-ups drew different pixels; this is a bug")),
        )
    }

    /// Compares each renderer with the first.
    pub fn compare_renderers(&self, tolerance: f64) -> impl Iterator<Item = Comparison> {
        let (first, others) = (&self.setups[0], &self.setups[1..]);
        let all =
            others.iter().flat_map(move |other| other.compare(&self.capture, first, tolerance));
        all.map(|it| Comparison { compared_with: Some(first.contender.clone()), ..it })
    }
}

impl SetupResult {
    /// Those of the whole runs, then those of their steady state.
    fn rates(&self) -> impl Iterator<Item = &[f64]> {
        [&self.runs[..]].into_iter().chain(self.steady_state.iter().map(|it| &it.runs[..]))
    }

    pub(super) fn compare(
        &self,
        capture: &str,
        old: &Self,
        tolerance: f64,
    ) -> impl Iterator<Item = Comparison> {
        let rates = old.rates().zip(self.rates()).zip([false, true]);
        rates.map(move |((before, after), steady_state)| {
            let sides = [(before, &old.output_hash[..]), (after, &self.output_hash[..])];
            let mut comparison = Comparison::new(capture, self.contender.clone(), sides, tolerance);
            comparison.same_pixels &= self.varying.is_none() && old.varying.is_none();
            Comparison { steady_state, ..comparison }
        })
    }
}

impl Latency {
    /// From the milliseconds of at least one frame.
    pub fn of(frames: Vec<(FrameNumber, f64)>) -> Self {
        let times: Vec<_> = frames.iter().map(|&(_, time)| time).collect();
        let &(worst_frame, worst_ms) =
            frames.iter().max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a frame");
        Self {
            median_ms: median(&times),
            p99_ms: percentile(&times, 99),
            worst_ms,
            worst_frame,
            frames,
        }
    }
}

/// A capture is known by its bytes. It is an error if `saved` lacks anything that was measured.
pub fn compare_with_saved(
    saved: &BenchRun,
    result: &CaptureResult,
    tolerance: f64,
) -> Result<Vec<Comparison>> {
    let name = &result.capture;
    let earlier = (saved.captures.iter().find(|old| old.capture_hash == result.capture_hash))
        .with_context(|| format!("it has no capture with the bytes of {name}"))?;
    ensure!(
        earlier.options == result.options,
        "it measured {name} with {}, not {}",
        earlier.options,
        result.options
    );
    let mut comparisons = Vec::new();
    for new in &result.setups {
        let old = earlier.setups.iter().find(|old| old.contender == new.contender);
        let old = old.with_context(|| format!("it has no run of {name} on {}", new.contender))?;
        comparisons.extend(new.compare(name, old, tolerance));
    }
    Ok(comparisons)
}
