//! The commands that look inside a capture.

pub mod dump;
pub mod export;
pub mod info;
mod input;
pub mod pick;
mod shot_options;
pub mod trim;

pub use shot_options::ShotOptions;
