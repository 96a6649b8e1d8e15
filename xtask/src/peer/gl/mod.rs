//! Everything that calls OpenGL.
//!
//! Each object borrows the [`Context`], which is current on its thread until the process ends and cannot
//! be sent to another. That is the first half of every safety argument here.
#![allow(unsafe_code)]

mod buffers;
mod context;
mod painter;
mod program;
mod target;
mod view;

pub use context::Context;
pub use painter::Painter;
