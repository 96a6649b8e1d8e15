//! Picture files, read without losing alpha or low bits.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use png::{BitDepth, Transformations};
use twox_hash::XxHash3_128;
use vpxm_base::text::cannot_read;

use super::samples::{Samples, ensure_no_surplus, ensure_size};
use super::{Image, PixelHash};

/// What one 8-bit step is worth in 16 bits.
pub(super) const STEP: u16 = 257;

/// The pixels of a file or of a frame. Equal pixels give equal values, however they were stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Picture {
    /// Opaque, and exact in 8 bits.
    Plain(Image),
    /// With alpha or low bits that an [`Image`] would lose.
    Deep { width: u32, height: u32, rgba: Vec<[u16; 4]> },
}

/// What becomes of a file's alpha channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alpha {
    Keep,
    /// Every pixel is taken as opaque, with the colour that is stored.
    Drop,
}

impl Picture {
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_as(path, Alpha::Keep)
    }

    pub fn read_as(path: &Path, alpha: Alpha) -> Result<Self> {
        let bytes = read_file(path)?;
        let decode = || Self::of(Samples::decode(&bytes, path)?, alpha);
        decode().with_context(|| cannot_read(path))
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
            let mut cursor = Cursor::new(&one[..]);
            let mut reader = open(&mut cursor)?;
            while reader.next_row()?.is_some() {}
            reader.finish()?;
            ensure_no_surplus(one.len() - cursor.position() as usize)
        };
        one == other && decode().is_ok()
    }

    /// Takes the samples as they are stored: gamma and colour profiles are not applied.
    pub fn from_png(bytes: &[u8]) -> Result<Self> {
        Self::of(decode_png(bytes)?, Alpha::Keep)
    }

    fn of(samples: Samples, alpha: Alpha) -> Result<Self> {
        ensure_no_surplus(samples.trailer)?;
        let Samples { width, height, .. } = samples;
        let rgb = match (samples.channels, samples.is_wide) {
            (3, false) => samples.bytes,
            (4, false) if alpha == Alpha::Drop || samples.is_opaque() => samples.without_alpha(),
            _ => {
                let pixels = 0..width as usize * height as usize;
                let mut rgba: Vec<_> = pixels.map(|index| samples.rgba(index)).collect();
                if alpha == Alpha::Drop {
                    rgba.iter_mut().for_each(|pixel| pixel[3] = u16::MAX);
                }
                return Ok(Self::from_rgba(width, height, rgba));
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
                let level = |channel| u16::from(image.rgb()[3 * index + channel]) * STEP;
                [level(0), level(1), level(2), u16::MAX]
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

impl Samples {
    /// A picture file of any format that we read. `path` is only its name.
    #[cfg_attr(not(feature = "cli"), expect(unused_variables))]
    pub fn decode(file: &[u8], path: &Path) -> Result<Self> {
        #[cfg(feature = "cli")]
        if let Some(samples) = super::formats::decode(file, path) {
            return samples;
        }
        decode_png(file)
    }
}

/// A reader of one still picture within the limit, with palettes and low depths expanded.
fn open<'a, 'b>(file: &'a mut Cursor<&'b [u8]>) -> Result<png::Reader<&'a mut Cursor<&'b [u8]>>> {
    let bytes = file.get_ref();
    ensure!(!bytes.is_empty(), "it is empty");
    if bytes.starts_with(b"version https://git-lfs") {
        bail!("it is a Git LFS pointer, not a picture; run `git lfs pull`");
    }
    // An optional chunk may hold the transparency, so damage to one counts too.
    let mut options = png::DecodeOptions::default();
    options.set_skip_ancillary_crc_failures(false);
    let mut decoder = png::Decoder::new_with_options(file, options);
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let reader = decoder.read_info().map_err(damaged)?;
    let (width, height) = reader.info().size();
    ensure_size(width, height)?;
    if let Some(animation) = reader.info().animation_control.filter(|it| it.num_frames > 1) {
        bail!("it is an animation of {} frames; give them as a folder", animation.num_frames);
    }
    Ok(reader)
}

fn damaged(error: png::DecodingError) -> anyhow::Error {
    anyhow::anyhow!("it is not a valid PNG file ({error})")
}

fn decode_png(file: &[u8]) -> Result<Samples> {
    let mut cursor = Cursor::new(file);
    let mut reader = open(&mut cursor)?;
    let (width, height) = reader.info().size();
    let mut bytes = vec![0; reader.output_buffer_size().context("it is too large")?];
    let form = reader.next_frame(&mut bytes).map_err(damaged)?;
    ensure!(form.buffer_size() == bytes.len(), "its frame does not fill the picture");
    reader.finish().map_err(damaged)?;
    let (channels, is_wide) = (form.color_type.samples(), form.bit_depth == BitDepth::Sixteen);
    let trailer = file.len() - cursor.position() as usize;
    Ok(Samples { width, height, channels, is_wide, bytes, trailer })
}
