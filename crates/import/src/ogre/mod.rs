//! OGRE's text formats: `.scene`, `.mesh.xml` and `.material`.

mod material;
mod mesh;
mod xml;

pub use material::Scripts;
pub use mesh::read_model;
pub use xml::{Element, XmlFile};
