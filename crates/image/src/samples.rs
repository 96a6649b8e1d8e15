//! Pixels as a file's decoder gives them.

use anyhow::{Result, ensure};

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
}

pub fn ensure_size(width: u32, height: u32) -> Result<()> {
    let pixels = u64::from(width) * u64::from(height);
    ensure!(pixels > 0, "a picture of {width}x{height} has no pixels");
    ensure!(pixels <= MAX_PIXELS, "{width}x{height} is past the limit of {MAX_PIXELS} pixels");
    Ok(())
}

impl Samples {
    /// For 8-bit RGBA.
    pub fn is_opaque(&self) -> bool {
        let pixels = self.bytes.as_chunks().0.iter();
        pixels.fold(u32::MAX, |all, &pixel| all & u32::from_le_bytes(pixel)) >> 24 == 0xff
    }

    /// From 8-bit RGBA to RGB. In place, because fresh memory costs more than the copy.
    pub fn without_alpha(mut self) -> Vec<u8> {
        let pixels = self.bytes.len() / 4;
        for pixel in 0..pixels {
            self.bytes.copy_within(pixel * 4..pixel * 4 + 3, pixel * 3);
        }
        self.bytes.truncate(pixels * 3);
        self.bytes
    }

    pub fn to_rgba16(&self) -> Vec<[u16; 4]> {
        let bytes = 1 + usize::from(self.is_wide);
        let widen = |pixel: &[u8]| {
            // An 8-bit sample is its own low byte, which scales it by 257.
            let at =
                |n: usize| u16::from_be_bytes([pixel[n * bytes], pixel[n * bytes + bytes - 1]]);
            match self.channels {
                1 => [at(0), at(0), at(0), u16::MAX],
                2 => [at(0), at(0), at(0), at(1)],
                3 => [at(0), at(1), at(2), u16::MAX],
                _ => [at(0), at(1), at(2), at(3)],
            }
        };
        self.bytes.chunks_exact(self.channels * bytes).map(widen).collect()
    }
}
