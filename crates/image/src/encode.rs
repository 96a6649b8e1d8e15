//! PNG encoding.

use super::decode::Picture;
use super::fast_zlib::compress_rows;
use super::rgb::Image;

type Encoder<'a> = png::Encoder<'static, &'a mut Vec<u8>>;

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
        let set_up = |encoder: &mut Encoder<'_>| {
            encoder.set_color(png::ColorType::Rgb);
            encoder.set_compression(png::Compression::Balanced);
        };
        let size = [self.width(), self.height()];
        match effort {
            PngEffort::Small => encode_png(size, self.rgb(), set_up),
            PngEffort::Fast => png_file(size, set_up, |writer| {
                let rows = compress_rows(self.rgb(), self.width() as usize * 3);
                writer.write_chunk(png::chunk::IDAT, &rows)
            }),
        }
    }
}

impl Picture {
    pub fn to_png(&self) -> Vec<u8> {
        match self {
            Self::Plain(image) => image.to_png(PngEffort::Fast),
            Self::Deep { rgba, .. } => {
                let samples: Vec<_> =
                    rgba.as_flattened().iter().flat_map(|it| it.to_be_bytes()).collect();
                encode_png(self.size(), &samples, |encoder| {
                    encoder.set_color(png::ColorType::Rgba);
                    encoder.set_depth(png::BitDepth::Sixteen);
                    encoder.set_compression(png::Compression::Fastest);
                })
            }
        }
    }
}

/// A PNG file of `samples`, which must fill the picture in the colour type that `set_up` chooses.
pub fn encode_png(
    size: [u32; 2],
    samples: &[u8],
    set_up: impl FnOnce(&mut Encoder<'_>),
) -> Vec<u8> {
    png_file(size, set_up, |writer| writer.write_image_data(samples))
}

fn png_file(
    [width, height]: [u32; 2],
    set_up: impl FnOnce(&mut Encoder<'_>),
    write_pixels: impl FnOnce(&mut png::Writer<&mut Vec<u8>>) -> Result<(), png::EncodingError>,
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    set_up(&mut encoder);
    let encoded = encoder.write_header().and_then(|mut writer| {
        write_pixels(&mut writer)?;
        writer.finish()
    });
    encoded.expect("a picture with pixels always encodes into memory");
    file
}
