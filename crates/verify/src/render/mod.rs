//! Gets the pictures that `check` and `bless` hash, from our rasterizer or from the user's renderer,
//! and runs the user's decoder.

mod command;
#[cfg(feature = "cli")]
mod decoder;
mod painter;
#[cfg(feature = "cli")]
mod process;
#[cfg(feature = "cli")]
mod program;
#[cfg(feature = "cli")]
mod run;

pub use command::{DecoderCommand, RendererCommand, open_capture, program_options};
pub use painter::{Painted, Painter, Renderer, Survey};
#[cfg(feature = "cli")]
pub use {process::end_renderers_and, run::RenderedFrame};
