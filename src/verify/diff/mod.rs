//! `vpxm diff`: compares two series of frames, each from a capture or from PNG files.

mod series;
mod sides;

pub use series::Comparison;
pub use sides::{Side, compare_sides};
