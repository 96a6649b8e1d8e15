//! Many frames in one file: animated PNG, Y4M for a video encoder, or a stream of binary PPMs.

use std::io::{self, Seek, Write};

use anyhow::{Context, Result};
use fearless_simd::{Level, dispatch};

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
        mut out: impl Write + Send,
        frames_per_second: f64,
        produce: impl FnOnce(&mut MovieSink<'_>),
    ) -> Result<()> {
        let rate @ Rate { frames, seconds } = Rate::near(frames_per_second);
        if self == Self::Apng {
            return write_apng(&mut out, rate, produce);
        }
        let mut is_first = true;
        produce(&mut |Still { size: (width, height), bytes }| {
            if self == Self::Y4m {
                if std::mem::take(&mut is_first) {
                    let tags = "XCOLORRANGE=LIMITED C444";
                    writeln!(out, "YUV4MPEG2 W{width} H{height} F{frames}:{seconds} {tags}")?;
                }
                out.write_all(b"FRAME\n")?;
            }
            out.write_all(&bytes)?;
            // Whoever reads the stream may be timing it.
            Ok(out.flush()?)
        });
        Ok(())
    }
}

pub type MovieSink<'a> = dyn FnMut(Still) -> Result<()> + Send + 'a;

/// BT.601 in the limited range, which is what players assume of Y4M.
fn ycbcr_planes(image: &Image) -> Vec<u8> {
    const WEIGHTS: [([i32; 3], i32); 3] =
        [([66, 129, 25], 16), ([-38, -74, 112], 128), ([112, -94, -18], 128)];
    let (pixels, mut planes) = (image.rgb().as_chunks::<3>().0, vec![0; image.rgb().len()]);
    // Three times as fast at AVX2 as at the baseline.
    dispatch!(Level::new(), _simd => {
        for (plane, ([r, g, b], offset)) in planes.chunks_mut(pixels.len()).zip(WEIGHTS) {
            for (out, &[red, green, blue]) in plane.iter_mut().zip(pixels) {
                let sum = r * i32::from(red) + g * i32::from(green) + b * i32::from(blue);
                *out = (((sum + 128) >> 8) + offset) as u8;
            }
        }
    });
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
    // As an error of the system, so that the movie's name is added.
    let failed =
        |error: png::EncodingError| anyhow::Error::new(io::Error::from(error)).context(place());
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
            None => movie.insert((begin(size, u32::MAX).map_err(failed)?, size)),
        };
        writer.write_image_data(&bytes).map_err(failed)?;
        count += 1;
        Ok(())
    });
    let Some((writer, size)) = movie else { return Ok(()) };
    writer.finish().map_err(failed)?;
    // Dropping this writer would end the file after the header.
    std::mem::forget(begin(size, count).map_err(failed)?);
    (&file).rewind()?;
    io::copy(&mut &file, out)?;
    Ok(())
}
