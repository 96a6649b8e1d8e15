//! BMP, JPEG, PPM and TGA files, and streams of binary PPMs.
//!
//! None of these has a checksum, so damage shows only as bytes that are missing or left over.

use std::cell::Cell;
use std::io::{self, BufRead, Cursor, Read};
use std::path::Path;

use ::image::codecs::pnm::{PnmDecoder, PnmSubtype, SampleEncoding};
use ::image::{ColorType, ImageDecoder, ImageError, ImageFormat, ImageReader};
use anyhow::{Context, Result, anyhow, ensure};
use vpxm_base::files::has_extension;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::rgb::Image;
use super::samples::{SURPLUS_CAUSES, Samples, ensure_no_surplus, ensure_size};

/// `None` if the file is of none of these formats. TGA has no magic number, so it goes by its name.
pub(super) fn decode(file: &[u8], path: &Path) -> Option<Result<Samples>> {
    match ::image::guess_format(file) {
        Ok(ImageFormat::Bmp) => Some(bmp(file)),
        Ok(ImageFormat::Jpeg) => Some(jpeg(file)),
        Ok(ImageFormat::Pnm) => Some(ppm(file)),
        Ok(ImageFormat::Png) => None,
        _ => has_extension(path, "tga").then(|| tga(file)),
    }
}

/// The pixels, and the bytes that follow them.
fn read<'a>(file: &'a [u8], format: ImageFormat, name: &str) -> Result<(Samples, &'a [u8])> {
    let invalid = |error| anyhow!("it is not a valid {name} file ({error})");
    let mut cursor = Cursor::new(file);
    let decoder = ImageReader::with_format(&mut cursor, format).into_decoder().map_err(invalid)?;
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    ensure_size(width, height)?;
    let mut bytes = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut bytes).map_err(invalid)?;
    let channels = colour.channel_count().into();
    let is_wide = colour.bytes_per_pixel() > colour.channel_count();
    for sample in bytes.as_chunks_mut().0.iter_mut().take_while(|_| is_wide) {
        *sample = u16::from_ne_bytes(*sample).to_be_bytes();
    }
    let rest = file.get(cursor.position() as usize..).unwrap_or_default();
    Ok((Samples { width, height, channels, is_wide, bytes, trailer: 0 }, rest))
}

/// The little-endian number at `offset`.
fn number_at<const BYTES: usize>(file: &[u8], offset: usize) -> Option<usize> {
    let bytes: &[u8; BYTES] = file.get(offset..)?.first_chunk()?;
    Some(bytes.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)))
}

fn bmp(file: &[u8]) -> Result<Samples> {
    const FILE_SIZE: usize = 2;
    let (samples, rest) = read(file, ImageFormat::Bmp, "BMP")?;
    // Padding or a colour profile may follow the pixels, and then the header counts it.
    if number_at::<4>(file, FILE_SIZE) != Some(file.len()) {
        ensure_no_surplus(rest.len())?;
    }
    Ok(samples)
}

fn ppm(file: &[u8]) -> Result<Samples> {
    let (samples, rest) = read(file, ImageFormat::Pnm, "PPM")?;
    let is_text = matches!(file[1], b'1'..=b'3');
    ensure_no_surplus(if is_text { rest.trim_ascii().len() } else { rest.len() })?;
    Ok(samples)
}

fn tga(file: &[u8]) -> Result<Samples> {
    const DESCRIPTOR: usize = 17;
    const ALPHA_BITS: u8 = 0x0f;
    const FOOTER_BYTES: usize = 26;
    const EXTENSION_BYTES: usize = 495;
    /// The last byte of the extension area, if the fourth channel is alpha: straight, or premultiplied.
    const ALPHA_KINDS: [u8; 2] = [3, 4];

    let (mut samples, rest) = read(file, ImageFormat::Tga, "TGA")?;
    let has_footer = rest.len() >= FOOTER_BYTES && rest.ends_with(b"TRUEVISION-XFILE.\0");
    let extension = has_footer.then(|| {
        let start = number_at::<4>(file, file.len() - FOOTER_BYTES)?;
        let area = file.get(start..)?.get(..EXTENSION_BYTES)?;
        (start > 0 && number_at::<2>(area, 0) == Some(EXTENSION_BYTES)).then_some(area)
    });
    let extension = extension.flatten();
    if extension.is_none() {
        ensure_no_surplus(rest.len() - if has_footer { FOOTER_BYTES } else { 0 })?;
    }
    let declares_alpha = file[DESCRIPTOR] & ALPHA_BITS != 0
        && extension.is_none_or(|area| ALPHA_KINDS.contains(&area[EXTENSION_BYTES - 1]));
    if !declares_alpha {
        samples.make_opaque();
    }
    Ok(samples)
}

/// The decoder is built without its SIMD paths, whose rounding depends on the CPU.
fn jpeg(file: &[u8]) -> Result<Samples> {
    let invalid = |error| anyhow!("it is not a valid JPEG file ({error})");
    // The decoder passes over the bytes that text mode pushes out of a table, and reads on with a wrong one.
    let returns =
        Vec::from_iter(file.array_windows().filter(|[_, it]| *it == b'\n').map(|it| it[0]));
    ensure!(
        returns.len() < 2 || returns.iter().any(|&byte| byte != b'\r'),
        "its every line feed follows a carriage return; was it written in text mode?"
    );
    let options = DecoderOptions::default().set_strict_mode(true);
    let mut cursor = Cursor::new(file);
    let mut decoder = JpegDecoder::new_with_options(&mut cursor, options);
    decoder.decode_headers().map_err(invalid)?;
    let (width, height) = decoder.info().map_or((0, 0), |it| (it.width.into(), it.height.into()));
    ensure_size(width, height)?;
    let bytes = decoder.decode().map_err(invalid)?;
    ensure!(bytes.len() == (width * height * 3) as usize, "its colour space is not supported");
    // A camera puts previews and depth maps after the picture.
    let is_photograph = decoder.exif().is_some();
    let trailer = file.len().saturating_sub(cursor.position() as usize);
    let trailer = if is_photograph { 0 } else { trailer };
    Ok(Samples { width, height, channels: 3, is_wide: false, bytes, trailer })
}

/// Reads a stream's next binary PPM into `image`, reusing its memory. `false` at the stream's end.
///
/// White space may lie between pictures. A stream that ends within a picture gives a [`std::io::Error`].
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
        "found \"{}\" where a binary PPM should start; was something else printed, {SURPLUS_CAUSES}?",
        start[..start.len().min(40)].escape_ascii()
    );
    let unwrapped = |error| match error {
        ImageError::IoError(error) => anyhow::Error::from(error),
        error => error.into(),
    };
    let last = Cell::new(0);
    let decoder = PnmDecoder::new(NotingLast(stream, &last));
    let decoder = decoder.map_err(unwrapped).context("cannot read a PPM's header")?;
    // The line feed would be taken for the first pixel, and the byte that it pushes out may be white space.
    ensure!(
        last.get() != b'\r',
        "a PPM's header ends in a carriage return; was it written in text mode?"
    );
    let (width, height) = decoder.dimensions();
    ensure_size(width, height)?;
    ensure!(
        decoder.subtype() == PnmSubtype::Pixmap(SampleEncoding::Binary)
            && decoder.color_type() == ColorType::Rgb8,
        "a PPM in a stream must be P6, with 8-bit values"
    );
    decoder
        .read_image(image.reshape(width, height))
        .map_err(unwrapped)
        .context("it is cut short")?;
    Ok(true)
}

/// Notes the last byte that was read.
struct NotingLast<'a, R>(R, &'a Cell<u8>);

impl<R: Read> Read for NotingLast<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        buffer[..count].last().inspect(|&&byte| self.1.set(byte));
        Ok(count)
    }
}
