//! `vpxm check`: replays captures and compares them with their goldens.

mod explain;
mod record;
mod replay;
mod request;
mod run;
mod shard;

pub use request::{Baseline, Check, Checked};
pub use shard::Shard;
