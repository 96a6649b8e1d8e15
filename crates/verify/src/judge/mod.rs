//! Judges pairs of frames and adds up the results, wherever the frames come from: a capture, picture
//! files, the user's renderer or a golden store.

mod explain;
mod frame;
mod mistakes;
mod source;
mod tally;

pub use frame::{Judge, Judged};
pub use source::Source;
pub use tally::{Case, Tally};
