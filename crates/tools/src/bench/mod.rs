//! Measures how fast captures replay, where the time goes, and whether that has got worse.
//!
//! Every pass reads its capture from the first byte with a new player, so nothing that one pass decoded,
//! prepared or drew can help the next. The hash of the pixels is part of every result.

mod contender;
mod judge;
mod machine;
mod measure;
mod other_build;
mod plot;
mod renderers;
mod results;
mod stages;
mod statistics;
mod table;
mod workload;

pub use contender::Contender;
pub use judge::{Comparison, SpeedChange};
pub use machine::Machine;
pub use measure::{Effort, Setup, measure};
pub use other_build::Builds;
pub use plot::plot;
pub use renderers::{Renderer, race};
pub use results::{BenchRun, CaptureResult, Latency, compare_with_saved};
pub use workload::Workload;
