//! Replays VPXM captures, the logs of what a game sends to the Division VPX 3D board, and checks them
//! against golden images. The pixels are the same on every CPU and at every thread count.
//!
//! | To | Use |
//! |---|---|
//! | Open a capture | [`Capture`], and a [`Profile`] if it needs one |
//! | Go through its frames | [`Player`] |
//! | Render | [`Engine`], with [`Settings`] |
//! | Draw with your own renderer | [`draws`] |
//! | Compare | [`Image::compare`] with a [`Tolerance`], or its [`PixelHash`]; [`GoldenStore`] in a test |
//! | Write a capture | [`bake`] |
//!
//! Errors are [`anyhow::Error`]s whose text names the place and the cause. To tell them apart, downcast
//! to [`CaptureError`], [`ProfileError`], [`GoldenError`] or [`std::io::Error`]. What a replay passes over without failing
//! is in its [`Diagnostics`].
//!
//! On Unix, [`Capture::open`] installs a SIGBUS handler for the process. [`Capture::read`] does not.
//!
//! An unoptimised build draws hundreds of times slower, so add these lines to your workspace's `Cargo.toml`:
//!
//! ```toml
//! [profile.dev.package."*"]
//! opt-level = 2
//! ```
//!
//! The default feature, `cli`, is the `vpxm` program. With `default-features = false` only the library is built.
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
#![cfg_attr(not(feature = "internals"), warn(missing_docs))]
// The tools use parts of the library that it does not export. The default build finds what is really dead.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
pub mod bake;
mod capture;
mod error;
mod files;
mod image;
mod infer;
mod limits;
mod prefetch;
mod protocol;
mod raster;
mod replay;
mod scene;
mod shell;
mod text;
mod verify;

#[cfg(feature = "cli")]
mod bench;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod debug;
#[cfg(feature = "cli")]
mod export;
#[cfg(feature = "cli")]
mod import;
#[cfg(feature = "cli")]
mod inspect;
#[cfg(feature = "cli")]
mod json;
#[cfg(feature = "cli")]
mod report;
#[cfg(feature = "cli")]
mod table;
#[cfg(feature = "cli")]
mod trim;
#[cfg(feature = "cli")]
mod view;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

pub use api::{BlessOptions, DiagnosticCategory, Mismatch, draws};
pub use capture::Capture;
/// The `vpxm` program.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as run_cli;
pub use error::{CaptureError, CaptureErrorKind, ProfileError};
pub use image::{Image, PixelHash, PngEffort, Rect, Tolerance};
pub use protocol::{Diagnostic, Diagnostics, Profile};
pub use raster::{Gamma, SimdLevel, Supersampling};
pub use replay::{Engine, FrameSet, Player, Selection, Settings};
pub use scene::{Frame, FrameNumber};
pub use verify::{GoldenError, GoldenFailure, GoldenStore};
