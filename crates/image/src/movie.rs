//! Many frames in one file: animated PNG, Y4M for a video encoder, or a stream of binary PPMs.

use std::io::{self, BufWriter, Seek, Write};

use anyhow::{Context, Result};

use super::encode::PngEffort;
use super::rgb::Image;

/// So many frames in so many seconds.
#[derive(Clone, Copy)]
struct Rate {
    frames: u16,
    seconds: u16,
}

impl Rate {
    /// The closest that a PNG can state, in its lowest terms.
    fn near(per_second: f64) -> Self {
        let within =
            |seconds| Self { frames: (per_second * f64::from(seconds)).round() as u16, seconds };
        let error = |it: &Self| (f64::from(it.frames) / f64::from(it.seconds) - per_second).abs();
        let rates = (1..=u16::MAX).map(within);
        rates.min_by(|a, b| error(a).total_cmp(&error(b))).expect("the range is not empty")
    }
}

/// A frame's samples as its movie takes them, made on the thread that drew it.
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
            Self::Apng => image.rgb().to_vec(),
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
        frames_per_second: f64,
        produce: impl FnOnce(&mut MovieSink<'_>),
    ) -> Result<()> {
        let mut out = BufWriter::new(out);
        match self {
            Self::Apng => write_apng(&mut out, Rate::near(frames_per_second), produce)?,
            // Whoever reads the stream may be timing it.
            Self::Ppm => {
                produce(&mut |still| Ok(out.write_all(&still.bytes).and_then(|()| out.flush())?))
            }
            Self::Y4m => write_y4m(&mut out, Rate::near(frames_per_second), produce),
        }
        Ok(out.flush()?)
    }
}

pub type MovieSink<'a> = dyn FnMut(Still) -> Result<()> + Send + 'a;

fn write_y4m(out: &mut (impl Write + Send), rate: Rate, produce: impl FnOnce(&mut MovieSink<'_>)) {
    let (mut out, mut movie) = (Some(out), None);
    let unwrapped = |error| match error {
        y4m::Error::IoError(error) => anyhow::Error::from(error),
        error => error.into(),
    };
    produce(&mut |Still { size, bytes }| {
        if let Some(out) = out.take() {
            let rate = y4m::Ratio::new(rate.frames.into(), rate.seconds.into());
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

/// The header needs the frame count, so the movie is made in a temporary file, and its header is written again.
fn write_apng(
    out: &mut impl Write,
    rate: Rate,
    produce: impl FnOnce(&mut MovieSink<'_>),
) -> Result<()> {
    let place = || format!("cannot write a temporary file in {}", std::env::temp_dir().display());
    let file = tempfile::tempfile().with_context(place)?;
    let begin = |(width, height), count| {
        (&file).rewind()?;
        let mut encoder = png::Encoder::new(&file, width, height);
        PngEffort::Fast.set_up(&mut encoder);
        encoder.set_animated(count, 0)?;
        encoder.set_frame_delay(rate.seconds, rate.frames)?;
        encoder.write_header()
    };
    let (mut movie, mut count) = (None, 0);
    produce(&mut |Still { size, bytes }| {
        let (writer, _) = match &mut movie {
            Some(movie) => movie,
            None => movie.insert((begin(size, u32::MAX).with_context(place)?, size)),
        };
        writer.write_image_data(&bytes).with_context(place)?;
        count += 1;
        Ok(())
    });
    let Some((writer, size)) = movie else { return Ok(()) };
    writer.finish().with_context(place)?;
    // Dropping this writer would end the file after the header.
    std::mem::forget(begin(size, count).with_context(place)?);
    (&file).rewind()?;
    io::copy(&mut &file, out)?;
    Ok(())
}
