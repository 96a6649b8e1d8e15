//! Writes captures from a description of a scene.

mod camera;
mod description;
mod material;
mod mesh;
mod write;

pub use camera::Camera;
pub use description::world_transforms;
pub use description::{Description, Fog, Level, Light, Model, Part, Placement, PlacementId, View};
pub use glam;
pub use material::{Back, Bitmap, Material, Scroll, Texture};
pub use mesh::Mesh;
pub use vpxm_wire::protocol::Billboard;
pub use write::{Form, Writer, check};
