//! Replays VPXM captures, the logs of what a game sends to the Division VPX 3D board, and checks them
//! against golden images. The pixels are the same on every CPU and at every thread count.
//!
//! | To | Use |
//! |---|---|
//! | Open a capture | [`Capture`], and a [`Profile`] if it needs one |
//! | Go through its frames | [`Player`] |
//! | Render | [`Engine`], with [`Settings`] |
//! | Compare | [`Image`] and its [`PixelHash`]; [`GoldenStore`] in a test |
//! | Write a capture | [`bake`] |
//!
//! Errors are [`anyhow::Error`]s whose text names the place and the cause.
//!
//! # One frame
//!
//! ```
//! use vpxm::{Capture, Engine, FrameSet, Player, PngEffort, Settings};
//!
//! let capture = Capture::open("captures/arena.raw.bin")?;
//! let last = Player::new(&capture)?.select(FrameSet::last()).next().unwrap()?;
//! let image = Engine::new()?.render(&last, &Settings::default())?;
//! assert_eq!((image.width(), image.height()), (832, 512));
//! let png: Vec<u8> = image.to_png(PngEffort::Fast);
//! # anyhow::Ok(())
//! ```
//!
//! # Many frames, in parallel
//!
//! ```
//! use vpxm::{Capture, Engine, Player, Settings, Supersampling};
//!
//! let mut frames = Player::new(&Capture::open("captures/arena.raw.bin")?)?.select("0-90/30".parse().unwrap());
//! let settings = Settings { samples: Supersampling::One, ..Settings::default() };
//! let mut hashes = Vec::new();
//! Engine::new()?.replay(&mut frames, &settings, |_, image| image.hash(), |hash| {
//!     hashes.push(hash);
//!     Ok(())
//! })?;
//! assert_eq!(hashes.len(), 4);
//! assert_ne!(hashes[0], hashes[1]);
//! for diagnostic in frames.player().diagnostics().list() {
//!     eprintln!("{diagnostic}");
//! }
//! # anyhow::Ok(())
//! ```
#![warn(missing_docs)]

// The hidden modules are visible so that the binary, xtask, the tests and the benchmarks can share them.
// Only `bake` and the items exported by name below are promised to other crates.
pub mod bake;
#[doc(hidden)]
pub mod bench;
#[doc(hidden)]
pub mod capture;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod debug;
#[doc(hidden)]
pub mod export;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod image;
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod infer;
#[doc(hidden)]
pub mod inspect;
mod limits;
mod prefetch;
#[doc(hidden)]
pub mod protocol;
#[doc(hidden)]
pub mod raster;
#[doc(hidden)]
pub mod replay;
mod report;
#[doc(hidden)]
pub mod scene;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod trim;
#[doc(hidden)]
pub mod verify;
mod view;

pub use capture::Capture;
pub use image::{Image, PixelHash, PngEffort};
pub use protocol::{Diagnostic, Diagnostics, Profile};
pub use raster::{Gamma, SimdLevel, Supersampling};
pub use replay::{Engine, FrameSet, Player, Selection, Settings};
pub use scene::{Frame, FrameNumber};
pub use verify::GoldenStore;
