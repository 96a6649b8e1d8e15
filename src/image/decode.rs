//! PNG files of every type, read without losing alpha or low bits.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use png::{BitDepth, ColorType, Transformations};
use twox_hash::XxHash3_128;

use super::rgb::{Image, PixelHash};

/// As many as the largest frame has.
const MAX_PIXELS: u64 = 8192 * 8192;
/// What one 8-bit step is worth in 16 bits.
pub(super) const STEP: u16 = 257;

/// The pixels of a PNG or of a frame. Equal pixels give equal values, however they were stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Picture {
    /// Opaque, and exact in 8 bits.
    Plain(Image),
    /// With alpha or low bits that an [`Image`] would lose.
    Deep { width: u32, height: u32, rgba: Vec<[u16; 4]> },
}

impl Picture {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::read_with_bytes(path)?.0)
    }

    /// The picture and the file's own bytes.
    pub fn read_with_bytes(path: &Path) -> Result<(Self, Vec<u8>)> {
        let bytes = read_file(path)?;
        Ok((Self::from_png(&bytes).with_context(|| cannot_read(path))?, bytes))
    }

    /// Whether two files are the same valid PNG, byte for byte. No picture is kept, which saves
    /// half the time of a decode.
    pub fn same_files(paths: [&Path; 2]) -> bool {
        let [one, other] = paths.map(|path| fs::metadata(path).map(|it| it.len()).ok());
        if one != other {
            return false;
        }
        let [Ok(one), Ok(other)] = paths.map(read_file) else { return false };
        let decode = || {
            let mut reader = open(&one)?;
            while reader.next_row()?.is_some() {}
            anyhow::Ok(reader.finish()?)
        };
        one == other && decode().is_ok()
    }

    /// Takes the samples as they are stored: gamma and colour profiles are not applied.
    pub fn from_png(bytes: &[u8]) -> Result<Self> {
        let mut reader = open(bytes)?;
        let (width, height) = reader.info().size();
        let mut samples = vec![0; reader.output_buffer_size().context("it is too large")?];
        let form = reader.next_frame(&mut samples).map_err(damaged)?;
        ensure!(form.buffer_size() == samples.len(), "its frame does not fill the picture");
        reader.finish().map_err(damaged)?;

        let rgb = match (form.color_type, form.bit_depth) {
            (ColorType::Rgb, BitDepth::Eight) => samples,
            (ColorType::Rgba, BitDepth::Eight) if is_opaque(&samples) => drop_alpha(samples),
            (colour, depth) => {
                return Ok(Self::from_rgba(width, height, widen(&samples, colour, depth)));
            }
        };
        Ok(Self::Plain(Image::from_rgb(width, height, rgb).expect("every pixel was decoded")))
    }

    /// From each pixel's 16-bit RGBA.
    pub(super) fn from_fn([width, height]: [u32; 2], pixel: impl Fn([u32; 2]) -> [u16; 4]) -> Self {
        let places = (0..height).flat_map(|y| (0..width).map(move |x| [x, y]));
        Self::from_rgba(width, height, places.map(pixel).collect())
    }

    fn from_rgba(width: u32, height: u32, rgba: Vec<[u16; 4]>) -> Self {
        let is_plain =
            |pixel: &[u16; 4]| pixel[3] == u16::MAX && pixel.iter().all(|value| value % STEP == 0);
        if !rgba.iter().all(is_plain) {
            return Self::Deep { width, height, rgba };
        }
        let rgb = rgba.iter().flat_map(|&[r, g, b, _]| [r, g, b].map(|v| (v >> 8) as u8)).collect();
        Self::Plain(Image::from_rgb(width, height, rgb).expect("there is a value for each pixel"))
    }

    /// Equal pictures have equal hashes.
    pub fn hash(&self) -> PixelHash {
        match self {
            Self::Plain(image) => image.hash(),
            Self::Deep { width, rgba, .. } => PixelHash(XxHash3_128::oneshot_with_seed(
                (*width).into(),
                bytemuck::cast_slice(rgba),
            )),
        }
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        match self {
            Self::Plain(image) => [image.width(), image.height()],
            Self::Deep { width, height, .. } => [*width, *height],
        }
    }

    pub fn as_plain(&self) -> Option<&Image> {
        match self {
            Self::Plain(image) => Some(image),
            Self::Deep { .. } => None,
        }
    }

    /// The pixel at `y * width + x`.
    #[inline]
    pub fn rgba(&self, index: usize) -> [u16; 4] {
        match self {
            Self::Plain(image) => {
                let [r, g, b] = image.rgb().as_chunks().0[index];
                [r, g, b, u8::MAX].map(|value| u16::from(value) * STEP)
            }
            Self::Deep { rgba, .. } => rgba[index],
        }
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        ensure!(fs::metadata(path)?.is_file(), "it is not a plain file");
        Ok(fs::read(path)?)
    };
    read().with_context(|| cannot_read(path))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// A reader of one still picture within the limit, with palettes and low depths expanded.
fn open(bytes: &[u8]) -> Result<png::Reader<Cursor<&[u8]>>> {
    ensure!(!bytes.is_empty(), "it is empty");
    if bytes.starts_with(b"version https://git-lfs") {
        bail!("it is a Git LFS pointer, not a picture; run `git lfs pull`");
    }
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let reader = decoder.read_info().map_err(damaged)?;
    let (width, height) = reader.info().size();
    let pixels = u64::from(width) * u64::from(height);
    ensure!(pixels <= MAX_PIXELS, "{width}x{height} is past the limit of {MAX_PIXELS} pixels");
    if let Some(animation) = reader.info().animation_control.filter(|it| it.num_frames > 1) {
        bail!("it is an animation of {} frames; give them as a folder", animation.num_frames);
    }
    Ok(reader)
}

fn damaged(error: png::DecodingError) -> anyhow::Error {
    anyhow::anyhow!("it is not a valid PNG file ({error})")
}

fn is_opaque(rgba: &[u8]) -> bool {
    let pixels = rgba.as_chunks().0.iter();
    pixels.fold(u32::MAX, |all, &pixel| all & u32::from_le_bytes(pixel)) >> 24 == 0xff
}

/// In place, because fresh memory costs more than the copy.
fn drop_alpha(mut samples: Vec<u8>) -> Vec<u8> {
    let pixels = samples.len() / 4;
    for pixel in 0..pixels {
        samples.copy_within(pixel * 4..pixel * 4 + 3, pixel * 3);
    }
    samples.truncate(pixels * 3);
    samples
}

fn widen(samples: &[u8], colour: ColorType, depth: BitDepth) -> Vec<[u16; 4]> {
    let bytes = if depth == BitDepth::Sixteen { 2 } else { 1 };
    let widen_pixel = |pixel: &[u8]| {
        // An 8-bit sample is its own low byte, which scales it by 257.
        let at = |n: usize| u16::from_be_bytes([pixel[n * bytes], pixel[n * bytes + bytes - 1]]);
        match colour.samples() {
            1 => [at(0), at(0), at(0), u16::MAX],
            2 => [at(0), at(0), at(0), at(1)],
            3 => [at(0), at(1), at(2), u16::MAX],
            _ => [at(0), at(1), at(2), at(3)],
        }
    };
    samples.chunks_exact(colour.samples() * bytes).map(widen_pixel).collect()
}
