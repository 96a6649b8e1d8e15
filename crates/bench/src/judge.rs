//! Whether a change in speed is more than noise.

use serde::Serialize;

use crate::Contender;
use crate::statistics::{median, relative_error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SpeedChange {
    Faster,
    Same,
    Slower,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub capture: String,
    #[serde(flatten)]
    pub contender: Contender,
    /// The first renderer of the same run, where that is what it is compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compared_with: Option<Contender>,
    /// Whether a renderer's start-up is left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub steady_state: bool,
    /// Median frames a second.
    pub before: f64,
    pub after: f64,
    /// `after / before`.
    pub ratio: f64,
    /// The ratios that the noise leaves open.
    pub interval: [f64; 2],
    /// How far that interval reaches from the ratio: 0.02 is 2%.
    pub noise: f64,
    #[serde(skip)]
    pub(super) tolerance: f64,
    pub verdict: SpeedChange,
    pub same_pixels: bool,
}

impl Comparison {
    /// Each side is the rates of its runs, and a hash of what it drew. Within `tolerance`, as within the
    /// noise, a change in a frame's time does not count.
    pub fn new(
        capture: &str,
        contender: Contender,
        [(before, old_hash), (after, new_hash)]: [(&[f64], &str); 2],
        tolerance: f64,
    ) -> Self {
        let error = libm::hypot(relative_error(before), relative_error(after));
        let noise = libm::expm1(error * standard_errors(before.len().min(after.len())));
        let (before, after) = (median(before), median(after));
        let (ratio, bar) = (after / before, 1.0 + noise.max(tolerance));
        let verdict = if ratio < 1.0 / bar {
            SpeedChange::Slower
        } else if ratio > bar {
            SpeedChange::Faster
        } else {
            SpeedChange::Same
        };
        let (capture, same_pixels) = (capture.into(), old_hash == new_hash);
        Self {
            capture,
            contender,
            compared_with: None,
            steady_state: false,
            before,
            after,
            ratio,
            interval: [ratio / (1.0 + noise), ratio * (1.0 + noise)],
            noise,
            tolerance,
            verdict,
            same_pixels,
        }
    }
}

/// How far apart two medians may be by chance. Few runs can agree by luck, so they get more room: under
/// normal noise, this keeps false alarms below 1% for any count from three.
fn standard_errors(runs: usize) -> f64 {
    3.0 + 8.0 / (runs.max(3) - 2) as f64
}
