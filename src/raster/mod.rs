//! From a [`RenderScene`] of meshes to pixels. Knows nothing of the wire.
//!
//! A frame is known in full before it is drawn, so the work is ordered to avoid most of it:
//!
//! 1. `cull` finds each cluster's footprint on the screen, and `bin` hands it to the tiles that it touches.
//! 2. `draw` takes a tile's specks, then its other clusters front to back, and drops those that
//!    `occlusion` shows to be hidden.
//! 3. `project` snaps their vertices and has `facing` cull faces; `sort` drops the many triangles that hold no sample.
//! 4. `setup` finds the edges and depths of the rest; `fill` writes a depth and an id per sample.
//! 5. `resolve` colours only what stayed visible, through `shade` unless the paint is flat.
//!
//! A sample goes to the greatest (depth, id), and each depth is a function of the triangle and the
//! sample's coordinates alone. So order, tile size, lane count and culling cannot change a pixel.

mod binning;
mod counters;
mod coverage;
mod geometry;
mod renderer;
mod resolve;
mod scene;
mod screen;
mod shading;
mod simd;
mod tile;
mod visibility;

pub use counters::Counters;
pub use geometry::bounds::Bounds;
pub use geometry::mesh::Mesh;
pub use geometry::polygons::{Polygons, Topology, Triangle, Vertices};
pub use renderer::Renderer;
pub use scene::colour::{Gamma, to_bytes};
pub use scene::screen_door::ScreenDoor;
pub use scene::texture::Texture;
pub use scene::{Draw, Fog, Light, Lighting, Mapping, Paint, Projection, RenderScene, Sides};
pub use screen::Supersampling;
pub use simd::level::SimdLevel;
pub use visibility::{Hit, Visibility};
