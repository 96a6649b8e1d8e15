//! Gets the pictures that `check` and `bless` hash, from our rasterizer or from the user's renderer.

pub mod external;
mod painter;

pub use external::{Drawn, OwnRenderer};
pub use painter::Painter;
