//! PNG encoding.

use super::rgb::Image;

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
        encode_png([self.width(), self.height()], self.rgb(), |encoder| {
            encoder.set_color(png::ColorType::Rgb);
            encoder.set_compression(match effort {
                PngEffort::Fast => png::Compression::Fastest,
                PngEffort::Small => png::Compression::Balanced,
            });
        })
    }
}

/// A PNG file of `samples`, which must fill the picture in the colour type that `set_up` chooses.
pub(crate) fn encode_png(
    [width, height]: [u32; 2],
    samples: &[u8],
    set_up: impl FnOnce(&mut png::Encoder<'_, &mut Vec<u8>>),
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    set_up(&mut encoder);
    let encoded = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(samples)?;
        writer.finish()
    });
    encoded.expect("a picture with pixels always encodes into memory");
    file
}
