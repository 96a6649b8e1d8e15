//! Measures and draws the difference between two pictures.

mod correction;
mod deltas;
mod paint;
mod regions;
mod tolerance;

pub use correction::Correction;
pub use deltas::{Change, Deltas, Needed};
pub use regions::{Bounds, Regions};
pub use tolerance::{Rect, Tolerance, ToleranceUse};
