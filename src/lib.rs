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
//! [profile.dev.package.vpxm-raster]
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
#![warn(missing_docs)]

pub mod bake;
pub mod draws;

pub use vpxm_base::error::{CaptureError, CaptureErrorKind, ProfileError};
pub use vpxm_image::{Image, Mismatch, PngEffort, Rect, Tolerance};
pub use vpxm_raster::{Gamma, PixelHash, SimdLevel, Supersampling};
pub use vpxm_replay::{Engine, FrameSet, Player, Selection, Settings};
pub use vpxm_verify::{BlessOptions, DecoderCommand, GoldenError, GoldenFailure, GoldenStore};
pub use vpxm_wire::capture::Capture;
pub use vpxm_wire::protocol::{Diagnostic, DiagnosticCategory, Diagnostics, Profile};
pub use vpxm_wire::scene::{Frame, FrameNumber};
