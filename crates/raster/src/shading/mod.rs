//! The colour of triangles at lists of points: texel x tint, then fog.
//!
//! Shading goes draw by draw, so the paint, the texture and the matrices are the same in every lane. The
//! visible triangles of a draw are set up as surfaces, a vector of them at a time. Their points then go
//! through the shader in one list, in which each vector belongs to one surface.

pub mod context;
mod corners;
mod light;
pub mod points;
mod sampler;
pub mod surface;
mod triple;

pub use corners::MAX_SURFACES;
