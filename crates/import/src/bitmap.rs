//! PNG and JPEG files as textures.

use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Result, ensure};
use vpxm_bake::Bitmap;
use vpxm_bake::check;
use vpxm_base::limits;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::colour;

/// Rows of 8-bit pixels, top first.
struct Pixels {
    width: u32,
    height: u32,
    channels: usize,
    bytes: Vec<u8>,
}

/// The picture in linear light, with its bottom row at v = 0.
pub fn decode(file: &[u8]) -> Result<Arc<Bitmap>> {
    let is_jpeg = file.starts_with(&[0xff, 0xd8]);
    let Pixels { width, height, channels, bytes } = if is_jpeg { jpeg(file)? } else { png(file)? };
    let linear: [u8; 256] =
        std::array::from_fn(|byte| (colour::linear(byte as f64 / 255.0) * 255.0 + 0.5) as u8);
    Ok(Bitmap::from_fn(width, height, |x, y| {
        let pixel = &bytes[((height - 1 - y) * width + x) as usize * channels..][..channels];
        let colour = if channels < 3 { [pixel[0]; 3] } else { [pixel[0], pixel[1], pixel[2]] };
        let [r, g, b] = colour.map(|byte| linear[usize::from(byte)]);
        [r, g, b, if channels.is_multiple_of(2) { pixel[channels - 1] } else { 255 }]
    }))
}

fn png(file: &[u8]) -> Result<Pixels> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    check::size([width, height], limits::TEXTURE_SIDE)?;
    let channels = reader.output_color_type().0.samples();
    let mut bytes = vec![0; (width * height) as usize * channels];
    reader.next_frame(&mut bytes)?;
    Ok(Pixels { width, height, channels, bytes })
}

fn jpeg(file: &[u8]) -> Result<Pixels> {
    // The safe options leave out the decoder's SIMD paths, whose rounding depends on the CPU.
    let options = DecoderOptions::new_safe().jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(file), options);
    decoder.decode_headers()?;
    let (width, height) = decoder.info().map_or((0, 0), |info| (info.width, info.height));
    let (width, height) = (u32::from(width), u32::from(height));
    check::size([width, height], limits::TEXTURE_SIDE)?;
    let bytes = decoder.decode()?;
    ensure!(bytes.len() == (width * height * 3) as usize, "its colour space is not supported");
    Ok(Pixels { width, height, channels: 3, bytes })
}
