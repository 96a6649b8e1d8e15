//! From a capture to pictures: decoding in order, rendering in parallel.

mod engine;
mod frame_set;
mod input;
mod mesh_prebuilder;
mod pipeline;
mod player;
mod profile_tracker;
mod selection;
mod settings;

pub use engine::{Engine, Worker};
pub use frame_set::FrameSet;
pub use input::Input;
pub use player::{Checkpoint, Player};
pub use profile_tracker::ProfileTracker;
pub use selection::Selection;
pub use settings::Settings;
