//! Meshes, and the triangles and clusters that are derived from them.
//!
//! Later stages cull, bin and project whole clusters, so that most hidden triangles are never read.
//! A mesh builds its clusters on first use and keeps them, so decoding and seeking never pay for them.

pub mod bounds;
pub mod cluster;
pub mod grouping;
pub mod mesh;
pub mod polygons;
pub mod triangulate;
