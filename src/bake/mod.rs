//! Writes captures from a description of a scene.
//!
//! Fill a [`Description`], give it to a [`Writer`], and ask for frames. The same description gives
//! the same bytes on every platform.
//!
//! ```
//! use vpxm::bake::glam::{Affine3, Vec3};
//! use vpxm::bake::{Camera, Description, Form, Material, Mesh, Model, Part, Placement, Writer};
//!
//! let triangle = Model::new("triangle", vec![Part {
//!     material: Material::plain("red", Vec3::X),
//!     mesh: Mesh::polygon([[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]]),
//! }]);
//! let mut scene = Description::default();
//! let spinner = scene.place(Placement::of(&triangle, Affine3::IDENTITY));
//!
//! let mut writer = Writer::new(Vec::new(), &scene, Form::Placed)?;
//! for frame in 0..10 {
//!     writer.move_to(spinner, Affine3::from_rotation_z(frame as f32 / 10.0));
//!     writer.frame(&Camera::look_at([0.0, 0.0, 5.0], Vec3::ZERO))?;
//! }
//! let capture = writer.finish()?;
//! assert!(capture.starts_with(b"VPXM"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod camera;
mod description;
mod material;
mod mesh;
mod options;
mod write;

pub use camera::Camera;
pub(crate) use description::world_transforms;
pub use description::{Description, Fog, Level, Light, Model, Part, Placement, PlacementId, View};
pub use glam;
pub use material::{Bitmap, Material, Scroll, Texture};
pub use mesh::Mesh;
pub use options::{Back, Billboard, MaterialOptions, PlacementOptions};
pub(crate) use write::check;
pub use write::{Form, Writer};
