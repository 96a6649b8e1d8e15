//! The rasterizer, against a plain reference, against tiny-skia, and against formulas.

mod coverage;
mod mipmap_levels;
mod reference;
mod reference_shader;
mod rules;
mod sameness;
mod scenes;
mod shading;

use proptest::test_runner::{Config, RngSeed};
use vpxm::Image;
use vpxm_raster::RenderScene;

/// The bytes of `image`, once it has the scene's size.
fn canvas<'a>(image: &'a mut Image, scene: &RenderScene<'_>) -> &'a mut [u8] {
    image.reshape(scene.projection.width, scene.projection.height)
}

/// Seeded, so that a failure comes back on the next run.
fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(410),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}
