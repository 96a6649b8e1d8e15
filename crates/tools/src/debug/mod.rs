//! Debug pictures of a frame: depth, node and polygon ids, overdraw, wireframe and contact sheets,
//! with nodes hidden or isolated and through a free camera.

mod camera;
mod false_colour;
pub mod font;
pub(crate) mod footprint;
pub(crate) mod node_ref;
mod sheet;
pub(crate) mod shot;
mod wireframe;

pub use camera::FreeCamera;
pub use footprint::Side;
pub use node_ref::NodeRef;
pub use sheet::{Thumbnail, contact_sheet, spread_evenly};
pub use shot::{Mode, Shot};
