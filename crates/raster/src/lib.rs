//! Draws a [`RenderScene`] of meshes: a tiled rasterizer with a visibility buffer and deferred shading.
//!
//! Each folder is a stage, and imports only from those above it:
//!
//! | Folder | Job |
//! |---|---|
//! | `simd` | Vector helpers, and the choice of instruction set |
//! | `geometry` | Meshes, triangulated and cut into clusters |
//! | `scene` | The input: draws, paints, textures, lights and the projection |
//! | `binning` | Culls clusters, and lists each in the tiles that it touches |
//! | `shading` | The colour of a triangle at a point |
//! | `coverage` | Fills a tile's visibility buffer, front to back. It calls `shading` for cut-out alpha |
//! | `resolve` | Shades what is visible, averages the samples and applies gamma |
//!
//! A sample goes to the greatest (depth, id), and each depth is a function of the triangle and the
//! sample's coordinates alone. So order, tile size, lane count and culling cannot change a pixel.
//!
//! ```text
//!  tile: 256 x 128 samples                     strip: 8 x 128
//! +---+---+---+---+-- ... --+                  +--------+
//! |   |   |   |   |         |                  |        | block: 8 x 8
//! +---+---+---+---+-- ... --+                  +--------+
//! |   |   |   |   |         |  16 blocks       |      ##| \
//! +---+---+---+---+-- ... --+                  +----####+  | run
//! :   :   :   :   :         :                  |  ######| /
//! +---+---+---+---+-- ... --+                  +--------+
//!          32 strips                           :        :
//! ```
//!
//! - **Sample**: a point at which coverage and depth are tested. A pixel has 1, 4 or 16.
//! - **Unit**: 1/256 of a pixel. Vertices snap to whole units.
//! - **Depth**: 1 / w, so nearer is greater.
//! - **Id**: a triangle's number in the frame's drawing order. The background's is 0.
//! - **Visibility buffer**: the depth and the id of each sample of a tile.
//! - **Cluster**: up to 64 neighbouring triangles of a mesh, culled and binned as one.
//! - **Occluder**: a cluster of few, large triangles, drawn at once so that it hides later ones.
//! - **Run**: the rows of one strip that one triangle may cover.
//! - **Whole block**: one that a single id owns. It is stored as a depth plane, not as samples.
//! - **Expanded block**: one whose samples are written out.
//! - **Piece**: what one triangle has won of a block.
//! - **Surface**: a visible triangle, set up for shading.
//! - **Quad**: 4 x 4 pixels, shaded together.

mod binning;
mod counters;
mod coverage;
mod geometry;
mod hash;
mod prefetch;
mod renderer;
mod resolve;
mod scene;
mod screen;
mod shading;
mod simd;
mod tile;
mod visibility;

pub use counters::Counters;
pub use geometry::mesh::Mesh;
pub use geometry::polygons::{Polygons, Topology, Triangle, Vertices};
pub use hash::PixelHash;
pub use prefetch::prefetch;
pub use renderer::Renderer;
pub use scene::colour::{Gamma, to_bytes};
pub use scene::screen_door::ScreenDoor;
pub use scene::texture::Texture;
pub use scene::{
    Draw, Filter, Fog, Light, Lighting, Mapping, Paint, Projection, RenderScene, Sides,
};
pub use screen::Supersampling;
pub use simd::level::SimdLevel;
pub use visibility::{Hit, Visibility};

/// Whether this crate was compiled with any optimisation.
pub const IS_OPTIMISED: bool = !cfg!(unoptimised);
