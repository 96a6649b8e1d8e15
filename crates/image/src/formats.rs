//! BMP, JPEG, PPM and TGA files, and streams of binary PPMs.

use std::io::{BufRead, Cursor};
use std::path::Path;

use ::image::codecs::pnm::{PnmDecoder, PnmSubtype, SampleEncoding};
use ::image::{ColorType, ImageDecoder, ImageError, ImageFormat, ImageReader};
use anyhow::{Context, Result, ensure};
use vpxm_base::files::has_extension;

use super::rgb::Image;
use super::samples::{Samples, ensure_size};

/// `None` if the file is of none of these formats. TGA has no magic number, so it goes by its name.
pub(super) fn decode(bytes: &[u8], path: &Path) -> Option<Result<Samples>> {
    let (format, name) = match ::image::guess_format(bytes) {
        Ok(ImageFormat::Bmp) => (ImageFormat::Bmp, "BMP"),
        Ok(ImageFormat::Jpeg) => (ImageFormat::Jpeg, "JPEG"),
        Ok(ImageFormat::Pnm) => (ImageFormat::Pnm, "PPM"),
        Ok(ImageFormat::Png) => return None,
        _ if has_extension(path, "tga") => (ImageFormat::Tga, "TGA"),
        _ => return None,
    };
    let invalid = |error| anyhow::anyhow!("it is not a valid {name} file ({error})");
    let mut rest = Cursor::new(bytes);
    let mut read = || {
        let decoder =
            ImageReader::with_format(&mut rest, format).into_decoder().map_err(invalid)?;
        let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
        ensure_size(width, height)?;
        let mut samples = vec![0; decoder.total_bytes() as usize];
        decoder.read_image(&mut samples).map_err(invalid)?;
        let (channels, is_wide) =
            (colour.channel_count(), colour.bytes_per_pixel() > colour.channel_count());
        for sample in samples.as_chunks_mut().0.iter_mut().take_while(|_| is_wide) {
            *sample = u16::from_ne_bytes(*sample).to_be_bytes();
        }
        ensure!(
            format != ImageFormat::Pnm || !rest.fill_buf()?.trim_ascii_start().starts_with(b"P"),
            "it holds several frames; give them as a folder"
        );
        Ok(Samples { width, height, channels: channels.into(), is_wide, bytes: samples })
    };
    Some(read())
}

/// Reads a stream's next binary PPM into `image`, reusing its memory. `false` at the stream's end.
///
/// A stream that ends within a picture gives a [`std::io::Error`].
pub fn read_ppm(stream: &mut impl BufRead, image: &mut Image) -> Result<bool> {
    while stream.fill_buf()?.first().is_some_and(u8::is_ascii_whitespace) {
        stream.consume(1);
    }
    let start = stream.fill_buf()?;
    if start.is_empty() {
        return Ok(false);
    }
    ensure!(
        start.iter().zip(b"P6").all(|(found, due)| found == due),
        "found \"{}\" where a binary PPM should start",
        start[..start.len().min(40)].escape_ascii()
    );
    let unwrapped = |error| match error {
        ImageError::IoError(error) => anyhow::Error::from(error),
        error => error.into(),
    };
    let decoder =
        PnmDecoder::new(stream).map_err(unwrapped).context("cannot read a PPM's header")?;
    let (width, height) = decoder.dimensions();
    ensure_size(width, height)?;
    ensure!(
        decoder.subtype() == PnmSubtype::Pixmap(SampleEncoding::Binary)
            && decoder.color_type() == ColorType::Rgb8,
        "a PPM in a stream must be P6, with 8-bit values"
    );
    decoder.read_image(image.reshape(width, height)).map_err(unwrapped)?;
    Ok(true)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_p6_is_read_even_if_the_pipe_splits_its_name() {
        for (bytes, is_read) in [(&b"P6 1 1 255 abc"[..], true), (b"P3 1 1 255 1 2 3 ", false)] {
            let mut stream = std::io::BufReader::with_capacity(1, bytes);
            assert_eq!(super::read_ppm(&mut stream, &mut Default::default()).is_ok(), is_read);
        }
    }
}
