//! Text on pictures, in bitmaps of Noto Sans Mono, which is under the SIL Open Font License.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

pub const HEIGHT: usize = RasterHeight::Size16.val();
const ADVANCE: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size16);

pub fn width(text: &str) -> usize {
    text.chars().count() * ADVANCE
}

/// Blends text into rows of `pitch` pixels, clipped at their edges. What is not ASCII shows as `?`.
pub fn draw(
    pixels: &mut [[u8; 3]],
    pitch: usize,
    [left, top]: [usize; 2],
    text: &str,
    ink: [u8; 3],
) {
    let raster = |character| get_raster(character, FontWeight::Regular, RasterHeight::Size16);
    let glyphs = text.chars().filter_map(|character| raster(character).or(raster('?')));
    for (place, glyph) in glyphs.enumerate() {
        for (row, coverage) in pixels.chunks_mut(pitch).skip(top).zip(glyph.rows()) {
            for (pixel, &alpha) in row.iter_mut().skip(left + place * ADVANCE).zip(coverage) {
                let weigh = |level: u8, weight: u8| u16::from(level) * u16::from(weight);
                let blend = |at: usize| (weigh(ink[at], alpha) + weigh(pixel[at], !alpha)) / 255;
                *pixel = std::array::from_fn(|channel| blend(channel) as u8);
            }
        }
    }
}
