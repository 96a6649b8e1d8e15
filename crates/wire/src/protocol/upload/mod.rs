//! Uploads: a header record, then data records with the same action.

mod assembly;
mod content;
mod header;

pub(super) use assembly::Assembly;
pub use content::{Content, Upload};
pub(super) use header::Header;
pub use header::{Encoding, UploadHeader, UploadShape};
