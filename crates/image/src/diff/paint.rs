//! The diff picture: changed pixels in colour over a dim copy, with each region outlined.
//!
//! It has a palette, so there is a third as much to paint and to compress.

use fearless_simd::{Level, dispatch};
use tiny_skia::{FillRule, IntSize, Mask, PathBuilder, Rect, Stroke, Transform};

use super::deltas::Deltas;
use super::regions::{Bounds, Regions};
use crate::decode::Picture;
use crate::encode::encode_png;

/// The palette starts with this many greys.
const GREYS: u8 = 64;
/// A difference within `--max-delta`, or a forgiven edge.
const TOLERATED: u8 = GREYS;
/// The hatching of an ignored rectangle.
const IGNORED: u8 = GREYS + 1;
/// Then a ramp from the least difference to the greatest.
const CHANGED: u8 = 128;
const SHADES: u8 = 64;
/// What tiny-skia writes into a mask.
const OUTLINE: u8 = u8::MAX;
const CELL: usize = Regions::CELL;

impl Deltas<'_> {
    /// The diff picture as a PNG file.
    pub fn to_png(&self) -> Vec<u8> {
        let [width, height] = self.actual.size();
        let size = IntSize::from_wh(width, height).expect("a picture has pixels");
        let mut canvas = Mask::from_vec(greys(self.actual), size).expect("one index a pixel");
        for rect in &self.tolerance.ignore {
            for (y, row) in canvas.data_mut().chunks_exact_mut(self.width).enumerate() {
                let hatching = rect.part_of(row, y).iter_mut().skip(y % 4).step_by(4);
                hatching.for_each(|index| *index = IGNORED);
            }
        }
        if let Some(outlines) = outlines(&self.regions()) {
            canvas.fill_path(&outlines, FillRule::Winding, false, Transform::identity());
        }
        let limit = self.tolerance.max_delta;
        for &y in &self.rows {
            for (index, &delta) in canvas.data_mut()[y * self.width..].iter_mut().zip(self.row(y)) {
                let marked = if delta > limit { CHANGED + delta / 4 } else { TOLERATED };
                *index = if delta == 0 { *index } else { marked };
            }
        }
        self.edges.iter().for_each(|&at| canvas.data_mut()[at] = TOLERATED);

        encode_png([width, height], canvas.data(), &[], |encoder| {
            encoder.set_color(png::ColorType::Indexed);
            encoder.set_palette((0..=u8::MAX).flat_map(colour).collect::<Vec<_>>());
            encoder.set_compression(png::Compression::Fastest);
        })
    }

    fn regions(&self) -> Vec<Bounds> {
        let (mut regions, limit) = (Regions::default(), self.tolerance.max_delta);
        for band in self.rows.chunk_by(|above, below| above / CELL == below / CELL) {
            for x in (0..self.width).step_by(CELL) {
                let stretch = |y| &self.row(y)[x..self.width.min(x + CELL)];
                let rows = band.iter().filter(|&&y| stretch(y) != [0; CELL]);
                let rows = rows.filter_map(|&y| Bounds::in_row(stretch(y), x, y, limit));
                if let Some(bounds) = rows.reduce(Bounds::union) {
                    regions.add(bounds);
                }
            }
        }
        regions.boxes()
    }
}

fn greys(picture: &Picture) -> Vec<u8> {
    let grey = |[r, g, b]: [u8; 3]| r / 16 + g / 8 + b / 16;
    match picture {
        Picture::Plain(image) => {
            let mut greys = vec![0; image.rgb().len() / 3];
            // Every third byte is slow to gather without the wider instruction sets.
            dispatch!(Level::new(), _simd => {
                for (out, &rgb) in greys.iter_mut().zip(image.rgb().as_chunks().0) {
                    *out = grey(rgb);
                }
            });
            greys
        }
        Picture::Deep { rgba, .. } => {
            rgba.iter().map(|&[r, g, b, _]| grey([r, g, b].map(|v| (v >> 8) as u8))).collect()
        }
    }
}

/// Lines a pixel wide that stand clear of the regions, so that a single pixel is easy to find.
fn outlines(regions: &[Bounds]) -> Option<tiny_skia::Path> {
    const MARGIN: f32 = 3.5;
    let mut path = PathBuilder::new();
    for region in regions {
        let (left, top) = (region.left as f32 - MARGIN, region.top as f32 - MARGIN);
        let [right, bottom] = [region.right, region.bottom].map(|side| (side + 1) as f32 + MARGIN);
        path.push_rect(Rect::from_ltrb(left, top, right, bottom)?);
    }
    path.finish()?.stroke(&Stroke::default(), 1.0)
}

fn colour(index: u8) -> [u8; 3] {
    match index {
        ..GREYS => [16 + index * 3 / 2; 3],
        TOLERATED => [60, 110, 220],
        IGNORED => [170, 120, 220],
        OUTLINE => [0, 230, 230],
        _ => [255, 220 - index.saturating_sub(CHANGED).min(SHADES) * 3, 40],
    }
}
