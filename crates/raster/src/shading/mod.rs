//! The colour of triangles at lists of points: texel x tint, then fog.
//!
//! Shading goes draw by draw, so the paint, the texture and the matrices are the same in every lane. The
//! visible triangles of a draw are set up as surfaces, a vector of them at a time. A large surface then goes
//! through the shader alone, as quads of 4x4 pixels. Small ones share a list of single points.

pub mod context;
mod corners;
pub mod level_proof;
mod light;
pub mod points;
pub mod quads;
mod sampler;
pub mod shader;
pub mod surface;
mod triple;

pub use corners::MAX_SURFACES;
