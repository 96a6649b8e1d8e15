//! Pixels as a file's decoder gives them.

use anyhow::{Result, ensure};
use vpxm_base::text::counted;

/// As many as the largest frame has.
const MAX_PIXELS: u64 = 8192 * 8192;

/// Rows from the top, of grey, grey and alpha, RGB or RGBA.
pub struct Samples {
    pub width: u32,
    pub height: u32,
    pub channels: usize,
    /// Whether a sample has two bytes, the high one first.
    pub is_wide: bool,
    pub bytes: Vec<u8>,
    /// How many bytes follow the end marker of a PNG or a JPEG. A texture may have some.
    pub(super) trailer: usize,
}

pub(super) fn ensure_size(width: u32, height: u32) -> Result<()> {
    let pixels = u64::from(width) * u64::from(height);
    ensure!(pixels > 0, "a picture of {width}x{height} has no pixels");
    ensure!(pixels <= MAX_PIXELS, "{width}x{height} is past the limit of {MAX_PIXELS} pixels");
    Ok(())
}

pub(super) const SURPLUS_CAUSES: &str =
    "was it written in text mode, or with more pixels than its header says";

pub(super) fn ensure_no_surplus(bytes: usize) -> Result<()> {
    ensure!(
        bytes == 0,
        "it has {} after its picture; does it hold several frames, {SURPLUS_CAUSES}?",
        counted(bytes, "byte")
    );
    Ok(())
}

impl Samples {
    /// For 8-bit samples.
    #[cfg(feature = "cli")]
    pub(super) fn make_opaque(&mut self) {
        if self.channels.is_multiple_of(2) {
            self.bytes
                .chunks_exact_mut(self.channels)
                .for_each(|pixel| pixel[self.channels - 1] = u8::MAX);
        }
    }

    /// For 8-bit RGBA.
    pub(super) fn is_opaque(&self) -> bool {
        let pixels = self.bytes.as_chunks().0.iter();
        pixels.fold(u32::MAX, |all, &pixel| all & u32::from_le_bytes(pixel)) >> 24 == 0xff
    }

    /// From 8-bit RGBA to RGB. In place, because fresh memory costs more than the copy.
    pub(super) fn without_alpha(mut self) -> Vec<u8> {
        let pixels = self.bytes.len() / 4;
        for pixel in 0..pixels {
            self.bytes.copy_within(pixel * 4..pixel * 4 + 3, pixel * 3);
        }
        self.bytes.truncate(pixels * 3);
        self.bytes
    }

    /// The pixel at `y * width + x`.
    #[inline]
    pub fn rgba(&self, index: usize) -> [u16; 4] {
        let bytes = 1 + usize::from(self.is_wide);
        let pixel = &self.bytes[index * self.channels * bytes..];
        // An 8-bit sample is its own low byte, which scales it by 257.
        let at = |n: usize| u16::from_be_bytes([pixel[n * bytes], pixel[n * bytes + bytes - 1]]);
        match self.channels {
            1 => [at(0), at(0), at(0), u16::MAX],
            2 => [at(0), at(0), at(0), at(1)],
            3 => [at(0), at(1), at(2), u16::MAX],
            _ => [at(0), at(1), at(2), at(3)],
        }
    }
}
