//! Pictures: their hashes, their files and their differences. Nothing here knows of captures.

mod compare;
mod decode;
mod diff;
mod encode;
mod folder;
#[cfg(feature = "cli")]
mod formats;
mod frame_mark;
#[cfg(feature = "cli")]
mod movie;
mod rgb;
mod samples;

pub use compare::Mismatch;
pub use decode::{Alpha, Picture};
pub use diff::{
    Bounds, Change, Correction, Deltas, Needed, Rect, Regions, Tolerance, ToleranceUse,
};
pub use encode::{PngEffort, encode_png};
pub use folder::{ImageFolder, frame_file, frame_files, frame_in_name, has_picture_extension};
#[cfg(feature = "cli")]
pub use formats::read_ppm;
pub use frame_mark::{is_marked, marked_png};
#[cfg(feature = "cli")]
pub use movie::MovieFormat;
pub use rgb::Image;
pub use samples::Samples;
pub use vpxm_raster::PixelHash;
