//! What a benchmark found. As JSON this is a stored format: a later release must still compare with it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::statistics::{median, percentile};
use super::{Comparison, Machine};
use crate::json;
use crate::scene::FrameNumber;
use crate::text::counted;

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
    /// Over all frames, in view or not.
    pub triangles: u64,
    pub samples: u64,
    pub setups: Vec<SetupResult>,
    pub stages: Stages,
    /// The mean of each for one frame.
    pub counters: BTreeMap<String, f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SetupResult {
    pub threads: usize,
    pub simd: String,
    /// XXH3-128 of the frames' hashes, each as 16 big-endian bytes.
    pub output_hash: String,
    /// The frames a second of each run. The rates below are their median.
    pub runs: Vec<f64>,
    pub frames_per_second: f64,
    pub triangles_per_second: f64,
    pub samples_per_second: f64,
    pub latency: Latency,
}

/// From a frame's snapshot to its pixels, with no other frame in flight.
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
#[derive(Debug, Default, Serialize, Deserialize)]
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
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let read = || {
            let not_ours = "it is not what `vpxm bench --save` writes";
            let json: serde_json::Value =
                serde_json::from_str(&crate::text::read(path)?).context(not_ours)?;
            let Header { format } = Header::deserialize(&json).context(not_ours)?;
            ensure!(
                format == FORMAT,
                "it has format {format}, and this vpxm reads format {FORMAT}"
            );
            let report = Self::deserialize(json).context(not_ours)?;
            let mut setups = report.captures.iter().flat_map(|capture| &capture.setups);
            let are_rates = |runs: &[f64]| !runs.is_empty() && runs.iter().all(|&rate| rate > 0.0);
            ensure!(setups.all(|setup| are_rates(&setup.runs)), "`runs` must hold rates above 0");
            Ok(report)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn to_json(&self) -> String {
        json::document(self)
    }
}

impl CaptureResult {
    /// If not, the rasterizer has a bug.
    pub fn setups_drew_alike(&self) -> bool {
        self.setups.iter().all(|setup| setup.output_hash == self.setups[0].output_hash)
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

impl Stages {
    /// Those that a replay spends its time in.
    pub fn of_replay(&self) -> [(&'static str, f64); 6] {
        [
            ("decode", self.decode_ms),
            ("scene", self.scene_ms),
            ("set-up", self.setup_ms),
            ("tiles", self.tiles_ms),
            ("shading", self.shading_ms),
            ("hash", self.hash_ms),
        ]
    }

    pub fn replay_ms(&self) -> f64 {
        self.of_replay().iter().map(|(_, time)| time).sum()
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
    let comparisons = result.setups.iter().map(|new| {
        let setup = (new.threads, &*new.simd);
        let old = earlier.setups.iter().find(|old| (old.threads, &*old.simd) == setup);
        let old = old.with_context(|| {
            format!("it has no run of {name} on {} at {}", counted(new.threads, "thread"), new.simd)
        })?;
        let sides = [old, new].map(|side| (&side.runs[..], &side.output_hash[..]));
        Ok(Comparison::new(name, setup, sides, tolerance))
    });
    comparisons.collect()
}
