//! The rasterizer, against a plain reference, against tiny-skia, and against formulas.

mod coverage;
mod mipmap_levels;
mod reference;
mod reference_shader;
mod rules;
mod sameness;
mod scenes;
mod shading;

use vpxm::Image;
use vpxm_raster::RenderScene;

/// The bytes of `image`, once it has the scene's size.
fn canvas<'a>(image: &'a mut Image, scene: &RenderScene<'_>) -> &'a mut [u8] {
    image.reshape(scene.projection.width, scene.projection.height)
}
