//! Options that the judging commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use vpxm_image::{Rect, Tolerance};
use vpxm_replay::FrameSet;
use vpxm_verify::{GoldenOptions, GoldenStore, Keys, RendererCommand};

use crate::cli::options::{DecoderOptions, PictureOptions, parse_frames, parse_threads};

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
    /// Your own renderer, such as 'python3 draw.py {capture} {frames} {out}'. It runs without a shell.
    /// {frames} is a file of frame numbers. It writes numbered pictures into {out}, or else PPMs to stdout
    #[arg(long, value_name = "COMMAND", help_heading = "Your own renderer")]
    renderer: Option<RendererCommand>,
    /// Work on this many captures at a time
    #[arg(long, short, value_name = "N", default_value = "1", value_parser = parse_threads, help_heading = "Your own renderer")]
    pub jobs: NonZeroUsize,
    #[command(flatten)]
    pub program: DecoderOptions,
}

impl StoreOptions {
    pub fn store(&self) -> GoldenStore {
        let store = GoldenStore::new(&self.captures, &self.golden);
        self.program.decoder().into_iter().fold(store, GoldenStore::with_decoder)
    }

    pub fn command(&self) -> Option<RendererCommand> {
        Some(self.renderer.clone()?.with_timeout(self.program.timeout))
    }
}

#[derive(clap::Parser)]
pub struct GoldenSettings {
    /// The frames that get goldens: all, or a list such as 0-/60,-1 [default: all]
    #[arg(long, value_name = "SPEC", allow_negative_numbers = true, value_parser = parse_frames)]
    frames: Option<FrameSet>,
    /// The frames whose pictures are kept: auto (up to 16, first to last), all, or a list such as 2,6-7
    #[arg(long, value_name = "SPEC", allow_negative_numbers = true)]
    keys: Option<Keys>,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    tolerance: ToleranceOptions,
}

impl GoldenSettings {
    pub fn revise(&self, options: &mut GoldenOptions) {
        options.settings = self.picture.over(options.settings);
        options.view = self.picture.view.name.or(options.view);
        options.keys = self.keys.as_ref().unwrap_or(&options.keys).clone();
        options.frames = self.frames.as_ref().unwrap_or(&options.frames).clone();
        options.tolerance = self.tolerance.over(options.tolerance.clone());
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
