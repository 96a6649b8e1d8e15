//! Measures and draws the difference between two pictures.

mod deltas;
mod paint;
mod regions;

pub use deltas::{Change, Deltas, Needed, Tolerance};
pub use regions::{Bounds, Regions};
