//! PNG encoding.

use std::io::Write;

use super::Image;

/// How hard to squeeze a PNG.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PngEffort {
    /// For frames and reports, which are written by the thousand.
    Fast,
    /// For goldens, which live in git.
    Small,
}

impl Image {
    /// The picture as a PNG file.
    ///
    /// # Panics
    ///
    /// If the picture has no pixels.
    pub fn to_png(&self, effort: PngEffort) -> Vec<u8> {
        let mut file = Vec::new();
        let encoded = self.png_encoder(&mut file, effort).write_header().and_then(|mut writer| {
            writer.write_image_data(&self.rgb)?;
            writer.finish()
        });
        encoded.expect("a picture with pixels always encodes into memory");
        file
    }

    /// An encoder for pictures of this size.
    pub(crate) fn png_encoder<W: Write>(
        &self,
        out: W,
        effort: PngEffort,
    ) -> png::Encoder<'static, W> {
        let mut encoder = png::Encoder::new(out, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(match effort {
            PngEffort::Fast => png::Compression::Fastest,
            PngEffort::Small => png::Compression::Balanced,
        });
        encoder
    }
}
