//! The commands that turn a capture into pictures or hashes.

pub mod draws;
pub mod hash;
pub mod live;
pub mod render;

/// Freeing a large scene takes milliseconds, and the process is about to exit.
fn leave_to_exit(frames: vpxm_replay::Selection) {
    std::mem::forget(frames);
}
