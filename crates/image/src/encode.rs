//! PNG encoding.

use std::io::Write;

use png::chunk::ChunkType;
use png::{ColorType, Compression, Encoder};

use super::decode::Picture;
use super::rgb::Image;

/// How hard to squeeze a PNG.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PngEffort {
    /// For frames and reports, which are written by the thousand.
    Fast,
    /// For goldens, which live in git.
    Small,
}

impl PngEffort {
    /// For 8-bit RGB.
    pub(super) fn set_up(self, encoder: &mut Encoder<impl Write>) {
        encoder.set_color(ColorType::Rgb);
        encoder.set_compression(match self {
            Self::Fast => Compression::Fastest,
            Self::Small => Compression::Balanced,
        });
    }
}

impl Image {
    /// The picture as a PNG file.
    ///
    /// # Panics
    ///
    /// If the picture has no pixels.
    pub fn to_png(&self, effort: PngEffort) -> Vec<u8> {
        encode_png([self.width(), self.height()], self.rgb(), &[], |it| effort.set_up(it))
    }
}

impl Picture {
    pub fn to_png(&self) -> Vec<u8> {
        match self {
            Self::Plain(image) => image.to_png(PngEffort::Fast),
            Self::Deep { rgba, .. } => {
                let samples: Vec<_> =
                    rgba.as_flattened().iter().flat_map(|it| it.to_be_bytes()).collect();
                encode_png(self.size(), &samples, &[], |encoder| {
                    encoder.set_color(ColorType::Rgba);
                    encoder.set_depth(png::BitDepth::Sixteen);
                    encoder.set_compression(Compression::Fastest);
                })
            }
        }
    }
}

/// A PNG file of `samples`, which must fill the picture in the colour type that `set_up` chooses.
/// The `chunks` follow its header.
pub fn encode_png(
    [width, height]: [u32; 2],
    samples: &[u8],
    chunks: &[(ChunkType, &[u8])],
    set_up: impl FnOnce(&mut Encoder<'static, &mut Vec<u8>>),
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, width, height);
    set_up(&mut encoder);
    let encoded = encoder.write_header().and_then(|mut writer| {
        chunks.iter().try_for_each(|&(kind, data)| writer.write_chunk(kind, data))?;
        writer.write_image_data(samples)?;
        writer.finish()
    });
    encoded.expect("a picture with pixels always encodes into memory");
    file
}
