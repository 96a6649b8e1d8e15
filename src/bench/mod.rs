//! Measures how fast captures replay, where the time goes, and whether that has got worse.
//!
//! Every pass reads its capture from the first byte with a new player, so nothing that one pass decoded,
//! prepared or drew can help the next. The hash of the pixels is part of every result.

mod judge;
mod lettering;
mod machine;
mod measure;
mod other_build;
mod plot;
mod results;
mod stages;
mod statistics;
mod subject;
mod table;

pub use judge::{Comparison, Verdict, compare_with_saved};
pub use machine::Machine;
pub use measure::{Effort, Setup, measure};
pub use other_build::Builds;
pub use plot::plot;
pub use results::{CaptureResult, Latency, Report};
pub use subject::Subject;
