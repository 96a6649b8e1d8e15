//! The integration tests, in one binary so that they link once.

mod bake;
mod bench;
mod damaged_pictures;
mod infer;
mod inspect;
mod outputs;
mod raster;
mod review;
mod scene;
mod stored;
mod support;
mod view;
mod wire;
