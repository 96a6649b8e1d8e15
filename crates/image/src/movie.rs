//! Many frames in one file: animated PNG, Y4M for a video encoder, or a stream of binary PPMs.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use anyhow::{Context, Result};

use super::encode::PngEffort;
use super::rgb::Image;

const FRAMES_PER_SECOND: u16 = 60;

/// A frame in its movie's encoding, made on the thread that drew it.
pub struct Still {
    size: (u32, u32),
    bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MovieFormat {
    Apng,
    Y4m,
    Ppm,
}

impl MovieFormat {
    pub const ALL: [Self; 3] = [Self::Apng, Self::Y4m, Self::Ppm];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Apng => "apng",
            Self::Y4m => "y4m",
            Self::Ppm => "ppm",
        }
    }

    pub fn prepare(self, image: &Image) -> Still {
        let bytes = match self {
            Self::Apng => zlib_stream(&image.to_png(PngEffort::Fast)),
            Self::Ppm => image.to_ppm(),
            Self::Y4m => ycbcr_planes(image),
        };
        Still { size: (image.width(), image.height()), bytes }
    }

    /// Writes the frames that `produce` hands to its argument. Those before an error make a whole movie.
    /// Except as PPMs, all must have one size.
    pub fn write(
        self,
        out: impl Write + Send,
        produce: impl FnOnce(&mut MovieSink<'_>),
    ) -> Result<()> {
        let mut out = BufWriter::new(out);
        match self {
            Self::Apng => write_apng(&mut out, produce)?,
            // Whoever reads the stream may be timing it.
            Self::Ppm => {
                produce(&mut |still| Ok(out.write_all(&still.bytes).and_then(|()| out.flush())?))
            }
            Self::Y4m => write_y4m(&mut out, produce),
        }
        Ok(out.flush()?)
    }
}

pub type MovieSink<'a> = dyn FnMut(Still) -> Result<()> + Send + 'a;

fn write_y4m(out: &mut (impl Write + Send), produce: impl FnOnce(&mut MovieSink<'_>)) {
    let (mut out, mut movie) = (Some(out), None);
    let unwrapped = |error| match error {
        y4m::Error::IoError(error) => anyhow::Error::from(error),
        error => error.into(),
    };
    produce(&mut |Still { size, bytes }| {
        if let Some(out) = out.take() {
            let rate = y4m::Ratio::new(FRAMES_PER_SECOND.into(), 1);
            let header = y4m::encode(size.0 as usize, size.1 as usize, rate)
                .with_colorspace(y4m::Colorspace::C444)
                .append_vendor_extension(y4m::VendorExtensionString::new(
                    "COLORRANGE=LIMITED".into(),
                )?);
            movie = Some(header.write_header(out).map_err(unwrapped)?);
        }
        let encoder = movie.as_mut().context("the header was not written")?;
        let planes = [0, 1, 2].map(|plane| &bytes[plane * bytes.len() / 3..][..bytes.len() / 3]);
        encoder.write_frame(&y4m::Frame::new(planes, None)).map_err(unwrapped)
    });
}

/// BT.601 in the limited range, which is what players assume of Y4M.
fn ycbcr_planes(image: &Image) -> Vec<u8> {
    let mut planes = Vec::with_capacity(image.rgb().len());
    for ([r, g, b], offset) in [([66, 129, 25], 16), ([-38, -74, 112], 128), ([112, -94, -18], 128)]
    {
        planes.extend(image.rgb().as_chunks().0.iter().map(|&[red, green, blue]| {
            (((r * i32::from(red) + g * i32::from(green) + b * i32::from(blue) + 128) >> 8)
                + offset) as u8
        }));
    }
    planes
}

/// The header needs the frame count, so the compressed frames wait in a temporary file.
fn write_apng(out: &mut impl Write, produce: impl FnOnce(&mut MovieSink<'_>)) -> Result<()> {
    let place = || format!("cannot write a temporary file in {}", std::env::temp_dir().display());
    let mut waiting = tempfile::tempfile().with_context(place)?;
    let (mut lengths, mut first) = (Vec::new(), None);
    produce(&mut |Still { size, bytes }| {
        waiting.write_all(&bytes).with_context(place)?;
        first = Some(size);
        lengths.push(bytes.len() as u64);
        Ok(())
    });
    let Some(size) = first else { return Ok(()) };
    waiting.rewind()?;
    assemble_apng(out, size, &lengths, BufReader::new(waiting)).map_err(|error| match error {
        // As itself, so that it gets the file's name, and a closed pipe is recognised.
        png::EncodingError::IoError(error) => error.into(),
        error => error.into(),
    })
}

/// `waiting` holds one zlib stream for each of `lengths`.
fn assemble_apng(
    out: &mut impl Write,
    (width, height): (u32, u32),
    lengths: &[u64],
    mut waiting: impl Read,
) -> Result<(), png::EncodingError> {
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_animated(lengths.len() as u32, 0)?;
    let mut writer = encoder.write_header()?;
    let mut control = png::FrameControl {
        width,
        height,
        delay_num: 1,
        delay_den: FRAMES_PER_SECOND,
        ..Default::default()
    };
    for (index, &length) in lengths.iter().enumerate() {
        // The writer's own frame calls would compress the pixels again, on this one thread.
        let mut chunk = Vec::new();
        control.sequence_number = (2 * index as u32).saturating_sub(1);
        control.encode(&mut chunk)?;
        writer.write_chunk(png::chunk::fcTL, &chunk[8..chunk.len() - 4])?;
        let mut data =
            if index == 0 { Vec::new() } else { (2 * index as u32).to_be_bytes().to_vec() };
        io::copy(&mut waiting.by_ref().take(length), &mut data)?;
        writer.write_chunk(if index == 0 { png::chunk::IDAT } else { png::chunk::fdAT }, &data)?;
    }
    writer.finish()
}

/// The contents of a PNG's IDAT chunks.
fn zlib_stream(png: &[u8]) -> Vec<u8> {
    let (mut stream, mut chunks) = (Vec::new(), &png[8..]);
    while let Some((length, rest)) = chunks.split_first_chunk() {
        let (chunk, rest) = rest.split_at(u32::from_be_bytes(*length) as usize + 4);
        stream.extend(chunk.strip_prefix(b"IDAT").unwrap_or_default());
        chunks = &rest[4..];
    }
    stream
}
