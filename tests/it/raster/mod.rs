//! The rasterizer, against a plain reference, against tiny-skia, and against formulas.

mod coverage;
mod reference;
mod reference_shader;
mod rules;
mod sameness;
mod scenes;
mod shading;

use proptest::test_runner::{Config, RngSeed};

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
