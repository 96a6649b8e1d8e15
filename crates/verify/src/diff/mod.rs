//! `vpxm diff`: compares two series of frames, each from a capture or from PNG files.

mod alignment;
mod mistakes;
mod nearest;
mod pairs;
mod series;
mod sides;

pub use series::Comparison;
pub use sides::{Side, compare_sides};
