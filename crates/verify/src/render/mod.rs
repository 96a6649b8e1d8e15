//! Gets the pictures that `check` and `bless` hash, from our rasterizer or from the user's renderer.

mod command;
mod painter;
#[cfg(feature = "cli")]
mod process;
#[cfg(feature = "cli")]
mod run;

pub use command::RendererCommand;
pub use painter::{Painted, Painter, Renderer, Survey};
#[cfg(feature = "cli")]
pub use {process::end_renderers_and, run::RenderedFrame};
