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
//!
//! [`Material`], [`Texture`] and [`Placement`] may gain fields, so make one with a constructor and then set what you need:
//!
//! ```
//! use vpxm::bake::glam::Vec3;
//! use vpxm::bake::{Back, Material};
//!
//! let mut smoke = Material::new("smoke", Vec3::splat(0.5), None);
//! smoke.opacity = 0.5;
//! smoke.back = Back::Culled;
//! ```

pub use vpxm_bake::{
    Back, Billboard, Bitmap, Camera, Description, Fog, Form, Level, Light, Material, Mesh, Model,
    Part, Placement, PlacementId, Scroll, Texture, View, Writer, glam,
};
