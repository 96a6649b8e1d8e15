//! Measures how fast captures replay, where the time goes, and whether that has got worse.
//!
//! Every lap reads its capture from the first byte with a new player, so nothing that one lap decoded,
//! prepared or drew can help the next. The hash of the pixels is part of every result.

mod contender;
mod judge;
mod machine;
mod measure;
mod plot;
mod race;
mod renderers;
mod results;
mod stages;
mod statistics;
mod table;
mod workload;

pub use contender::Contender;
pub use judge::{Comparison, SpeedChange};
pub use machine::Machine;
pub use measure::Setup;
pub use plot::plot;
pub use race::Race;
pub use renderers::TimedRenderer;
pub use results::{BenchRun, CaptureResult, Latency, compare_with_saved};
pub use workload::Workload;
