//! The colour of triangles at lists of points: texel x tint, then fog.
//!
//! Only triangles that show are set up, a vector of them at a time. Their points then go through the
//! shader in one list, in which each vector belongs to one triangle. So a small triangle costs no more
//! than its vectors.

pub mod context;
pub mod corners;
mod light;
pub mod points;
pub mod sampler;
pub mod surface;
mod triple;

use self::points::Points;

/// The shader's working memory.
#[derive(Default)]
pub struct Scratch {
    pub surfaces: surface::Scratch,
    pub points: Points,
}
