//! The commands that turn a capture into pictures or hashes.

pub mod draws;
pub mod hash;
pub mod live;
pub mod render;

use anyhow::{Result, ensure};
use vpxm_base::text::no_frames;
use vpxm_replay::{FrameSet, Input, Selection};

use super::terminal;

/// Lends `work` the chosen frames. However it ends, the user hears of what casts doubt on them.
fn play(
    input: &Input,
    chosen: FrameSet,
    work: impl FnOnce(&mut Selection) -> Result<()>,
) -> Result<()> {
    // Freeing a large scene takes milliseconds, and the process is about to exit.
    let mut frames = std::mem::ManuallyDrop::new(input.player()?.select(chosen));
    let done = work(&mut frames);
    terminal::diagnostics(input.capture.path(), frames.player().diagnostics());
    done?;
    ensure!(frames.player().frame_count() > 0, no_frames(input.capture.path()));
    Ok(())
}
