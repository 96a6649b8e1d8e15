//! Decides whether frames are what they should be, and says what changed and why.
//!
//! Each part imports only from those above it.
//!
//! | Part | Job |
//! |---|---|
//! | `verdict` | What a comparison found, as values and in words |
//! | `blame` | Traces changed pixels to nodes, fields and records |
//! | `judge` | Judges pairs of frames from any source, and adds up the results |
//! | `parallel` | Runs captures, and a renderer's frames, on threads of their own |
//! | `render` | Gets a frame's picture from our rasterizer or the user's renderer |
//! | `store` | The golden store's files, and their crash-safe replacement |
//! | `diff` | Compares two series of frames, folders or golden stores |
//! | `bless`, `check` | Write the store, and compare captures with it |
//! | `assert` | Those two, as a user's Rust test calls them |

mod assert;
mod blame;
mod bless;
mod check;
mod closure;
#[cfg(feature = "cli")]
mod diff;
mod judge;
mod parallel;
mod render;
mod store;
mod verdict;

pub use assert::{GoldenError, GoldenFailure};
pub use bless::{Bless, BlessDetails, BlessOutcome, Reported};
pub use check::{Baseline, Check, Shard};
pub use closure::BlessOptions;
#[cfg(feature = "cli")]
pub use diff::{Comparison, Folder, Side};
pub use judge::{Judge, Judged};
pub use render::{DecoderCommand, Renderer, RendererCommand, open_capture};
#[cfg(feature = "cli")]
pub use render::{RenderedFrame, end_renderers_and};
pub use store::Snapshot;
pub use store::{Entry, GoldenOptions, GoldenStore, Keys, is_golden_file, looks_like_capture};
pub use verdict::{
    Culprit, FieldChange, Finding, Invocation, Invocations, MaterialShare, PictureKind,
    ProgramError, Shortlist, Status, Verdict,
};
