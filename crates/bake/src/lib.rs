//! Writes captures from a description of a scene.

mod camera;
mod description;
mod material;
mod mesh;
mod options;
mod write;

pub use camera::Camera;
pub use description::world_transforms;
pub use description::{Description, Fog, Level, Light, Model, Part, Placement, PlacementId, View};
pub use glam;
pub use material::{Bitmap, Material, Scroll, Texture};
pub use mesh::Mesh;
pub use options::{Back, Billboard, MaterialOptions, PlacementOptions};
pub use write::check;
pub use write::{Form, Writer};
