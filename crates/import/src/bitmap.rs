//! Picture files as textures.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use vpxm_bake::{Bitmap, check};
use vpxm_base::limits;
use vpxm_image::Samples;

use super::colour;

/// The picture in linear light, with its bottom row at v = 0.
pub fn decode(file: &[u8], path: &Path) -> Result<Arc<Bitmap>> {
    let samples @ Samples { width, height, .. } = Samples::decode(file, path)?;
    check::size([width, height], limits::TEXTURE_SIDE)?;
    let linear: [u8; 256] =
        std::array::from_fn(|byte| (colour::linear(byte as f64 / 255.0) * 255.0 + 0.5) as u8);
    Ok(Bitmap::from_fn(width, height, |x, y| {
        let pixel = samples.rgba(((height - 1 - y) * width + x) as usize);
        let [r, g, b, alpha] = pixel.map(|sample| usize::from(sample >> 8));
        [linear[r], linear[g], linear[b], alpha as u8]
    }))
}
