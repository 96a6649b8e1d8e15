//! `vpxm diff`: compares two series of frames, each from a capture, picture files or goldens.

mod alignment;
mod folders;
mod goldens;
mod nearest;
mod pairs;
mod series;
mod sides;

pub use folders::Folder;
pub use series::Comparison;
pub use sides::Side;
