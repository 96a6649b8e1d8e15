//! Frustum culling and binning, once a frame.
//!
//! Each cluster's bounding box is projected to a rectangle and a nearest depth, and the cluster is listed in
//! every tile that the rectangle touches. No vertex is read here: a tile projects only the clusters that
//! pass its occlusion test. Tiles share nothing that they write, so any thread can draw any of them.

pub mod bins;
pub mod cull;
pub mod footprint;
pub mod ids;
