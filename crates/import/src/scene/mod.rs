//! Scene files, which place models and give the camera and lights.

mod division;
mod dot_scene;
mod imported;
mod motion;
mod path_csv;
mod scn;

pub use division::read_scn;
pub use dot_scene::read_dot_scene;
pub use imported::Imported;
pub use scn::parse_scn;
