//! Replays VPXM captures and checks them against golden images.

// The modules are visible so that the binary, xtask, the tests and the benchmarks can share them.
// Only the items exported by name below are promised to other crates.
pub mod bake;
#[doc(hidden)]
pub mod bench;
#[doc(hidden)]
pub mod capture;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod compare;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod golden;
#[doc(hidden)]
pub mod image;
#[doc(hidden)]
pub mod infer;
#[doc(hidden)]
pub mod inspect;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod protocol;
#[doc(hidden)]
pub mod raster;
#[doc(hidden)]
pub mod replay;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod scene;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod view;

pub use capture::Capture;
pub use golden::GoldenStore;
pub use image::{Image, PixelHash, PngEffort};
pub use protocol::Profile;
pub use raster::{Gamma, SimdLevel, Supersampling};
pub use replay::{Engine, FrameSet, Player, Selection, Settings};
pub use scene::{Frame, FrameNumber};
