//! Whether the peer drew our picture. Both are in linear light.

use vpxm::{Gamma, Image, Supersampling};

/// OpenGL leaves the choice of mipmap level, and the filter's precision, partly to the driver.
const SHADED_TOLERANCE: u8 = 8;

/// The largest difference in a channel that still counts as the same pixel.
pub fn tolerance(is_flat: bool, samples: Supersampling) -> u8 {
    // Each halving of the picture rounds its own way.
    if is_flat { u32::from(samples).ilog2() as u8 } else { SHADED_TOLERANCE }
}

pub fn differing_share(ours: &Image, theirs: &Image, tolerance: u8) -> f64 {
    let count = differences(ours, theirs, tolerance).filter(|&differs| differs).count();
    count as f64 / f64::from(ours.width() * ours.height())
}

/// Ours, above the peer's, above a map of the pixels that differ.
pub fn sheet(ours: &Image, theirs: &Image, tolerance: u8) -> Image {
    let pictures = ours.rgb().iter().chain(theirs.rgb()).map(|&byte| Gamma::Dac.encode(byte));
    let map = differences(ours, theirs, tolerance).flat_map(|differs| [u8::from(differs) * 255; 3]);
    Image::from_rgb(ours.width(), ours.height() * 3, pictures.chain(map).collect())
        .expect("both pictures have the frame's size")
}

fn differences(ours: &Image, theirs: &Image, tolerance: u8) -> impl Iterator<Item = bool> {
    let pixels = ours.rgb().chunks(3).zip(theirs.rgb().chunks(3));
    pixels.map(move |(a, b)| a.iter().zip(b).any(|(a, b)| a.abs_diff(*b) > tolerance))
}
