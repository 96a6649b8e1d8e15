//! `vpxm diff`: compares two series of frames, each from a capture or from picture files.

mod alignment;
mod folders;
mod nearest;
mod pairs;
mod series;
mod sides;

pub use series::Comparison;
pub use sides::Side;
