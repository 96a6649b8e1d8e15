//! Options that the judging commands share.

use std::path::PathBuf;

use crate::image::{Rect, Tolerance};
use crate::verify::{GoldenStore, OwnRenderer};

#[derive(clap::Args)]
pub struct StoreOptions {
    /// Captures by name (the path below the captures folder, less .raw.bin), folder or file [default: all]
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// The folder of captures
    #[arg(long, value_name = "DIR", default_value = GoldenStore::CAPTURES)]
    pub captures: PathBuf,
    /// The folder of goldens
    #[arg(long, value_name = "DIR", default_value = GoldenStore::GOLDEN)]
    pub golden: PathBuf,
    /// Your own renderer, such as 'python3 draw.py {capture} {out}'. It runs without a shell, and
    /// writes one numbered PNG a frame into the folder {out}
    #[arg(long, value_name = "COMMAND")]
    pub renderer: Option<OwnRenderer>,
}

impl StoreOptions {
    pub fn store(&self) -> GoldenStore {
        GoldenStore::new(&self.captures, &self.golden)
    }
}

/// Unset options stay `None`, so that a stored tolerance can show through.
#[derive(clap::Args)]
pub struct ToleranceOptions {
    /// A pixel counts only if a channel differs by more than D, out of 255 [default: 0]
    #[arg(long, value_name = "D", help_heading = "Tolerance")]
    max_delta: Option<u8>,
    /// A frame passes if at most N pixels count [default: 0]
    #[arg(long, value_name = "N", help_heading = "Tolerance")]
    max_pixels: Option<u64>,
    /// A pixel does not count within a pixel of an edge that both pictures have
    #[arg(long, help_heading = "Tolerance")]
    forgive_edges: bool,
    /// No pixel in this rectangle counts. May be repeated
    #[arg(long, value_name = "X,Y,W,H", help_heading = "Tolerance")]
    ignore: Vec<Rect>,
}

impl ToleranceOptions {
    pub fn over(&self, base: Tolerance) -> Tolerance {
        Tolerance {
            max_delta: self.max_delta.unwrap_or(base.max_delta),
            max_pixels: self.max_pixels.unwrap_or(base.max_pixels),
            forgive_edges: self.forgive_edges || base.forgive_edges,
            ignore: if self.ignore.is_empty() { base.ignore } else { self.ignore.clone() },
        }
    }
}
