//! Many frames on one page, each under its number.

use anyhow::Result;
use vpxm_image::Image;
use vpxm_wire::scene::{Frame, FrameNumber};

use super::font;

const LONGEST_SIDE: u32 = 280;
const GAP: usize = 6;
const PAPER: [u8; 3] = [28, 28, 32];
const INK: [u8; 3] = [224, 224, 224];

pub struct Thumbnail {
    number: FrameNumber,
    size: [usize; 2],
    pixels: Vec<[u8; 3]>,
}

impl Thumbnail {
    /// Shrinks by a whole factor, averaging.
    pub fn new(number: FrameNumber, image: &Image) -> Self {
        let factor = image.width().max(image.height()).div_ceil(LONGEST_SIDE) as usize;
        let size = [image.width(), image.height()].map(|side| (side as usize).div_ceil(factor));
        let mut sums = vec![[0u32; 4]; size[0] * size[1]];
        for (y, row) in image.rgb().as_chunks::<3>().0.chunks(image.width() as usize).enumerate() {
            for (sum, cell) in sums[y / factor * size[0]..].iter_mut().zip(row.chunks(factor)) {
                for &[red, green, blue] in cell {
                    let values = [red, green, blue, 1];
                    *sum = std::array::from_fn(|index| sum[index] + u32::from(values[index]));
                }
            }
        }
        let mean = |[red, green, blue, count]: [u32; 4]| {
            [red, green, blue].map(|sum| ((sum + count / 2) / count) as u8)
        };
        Self { number, size, pixels: sums.into_iter().map(mean).collect() }
    }
}

/// At most `limit` frames from the first to the last, in one pass that holds no more than four times as many.
/// An error ends the list, after the frames before it.
pub fn spread_evenly(
    frames: impl Iterator<Item = Result<Frame>>,
    limit: usize,
) -> Vec<Result<Frame>> {
    let (mut kept, mut last, mut stride, mut failure) = (Vec::new(), None, 1, None);
    let frames = frames.map_while(|frame| frame.map_err(|error| failure = Some(error)).ok());
    for (index, frame) in frames.enumerate() {
        if index % stride != 0 {
            last = Some((index, frame));
            continue;
        }
        last = None;
        kept.push((index, frame));
        if kept.len() > 4 * limit {
            stride *= 2;
            kept.retain(|(index, _)| index % stride == 0);
        }
    }
    kept.extend(last);
    let (count, end) = (limit.min(kept.len()), kept.last().map_or(0, |&(index, _)| index));
    let nearest = |place: usize| {
        let ideal = place * end / (count - 1).max(1);
        let (_, frame) = kept.iter().min_by_key(|(index, _)| index.abs_diff(ideal))?;
        Some(Ok(frame.clone()))
    };
    (0..count).filter_map(nearest).chain(failure.map(Err)).collect()
}

/// `None` without thumbnails.
pub fn contact_sheet(thumbnails: &[Thumbnail]) -> Option<Image> {
    let largest = |axis: usize| thumbnails.iter().map(|thumbnail| thumbnail.size[axis]).max();
    let caption =
        thumbnails.iter().map(|thumbnail| font::width(&thumbnail.number.to_string())).max()?;
    let cell = [largest(0)?.max(caption) + GAP, largest(1)? + font::HEIGHT + GAP];
    let columns = thumbnails.len().isqrt();
    let (width, height) =
        (columns * cell[0] + GAP, thumbnails.len().div_ceil(columns) * cell[1] + GAP);
    let mut pixels = vec![PAPER; width * height];
    for (index, thumbnail) in thumbnails.iter().enumerate() {
        let (left, top) = (index % columns * cell[0] + GAP, index / columns * cell[1] + GAP);
        font::draw(&mut pixels, width, [left, top], &thumbnail.number.to_string(), INK);
        let corner = &mut pixels[top * width + left..];
        for (y, row) in thumbnail.pixels.chunks(thumbnail.size[0]).enumerate() {
            corner[(font::HEIGHT + y) * width..][..row.len()].copy_from_slice(row);
        }
    }
    Image::from_rgb(width as u32, height as u32, pixels.into_flattened())
}
