//! Capital letters and digits as pen strokes, so that a plot needs no font file.

use tiny_skia::PathBuilder;

/// Pixels to a step of the grid that the strokes lie on: 4 steps wide, and 6 down to the baseline.
const STEP: f32 = 2.0;
pub const ADVANCE: f32 = 6.0 * STEP;

/// Adds text that starts at `left` and is centred on `middle`.
pub fn write(path: &mut PathBuilder, text: &str, left: f32, middle: f32) {
    // On whole pixels, so that upright strokes are sharp.
    let (left, top) = (left.round() + 0.5, (middle - 3.0 * STEP).round() + 0.5);
    for (index, character) in text.chars().enumerate() {
        for stroke in strokes(character).split(' ') {
            for (count, point) in stroke.as_bytes().chunks_exact(2).enumerate() {
                let [x, y] = [point[0], point[1]].map(|digit| f32::from(digit - b'0') * STEP);
                let pen = if count == 0 { PathBuilder::move_to } else { PathBuilder::line_to };
                pen(path, left + index as f32 * ADVANCE + x, top + y);
            }
        }
    }
}

pub fn width(text: &str) -> f32 {
    text.chars().count() as f32 * ADVANCE - 2.0 * STEP
}

/// Each word is one stroke, as pairs of x and y digits.
fn strokes(character: char) -> &'static str {
    match character.to_ascii_uppercase() {
        ' ' => "",
        '0' | 'O' => "103041453616050110",
        '1' => "112026 1636",
        '2' => "01103041420646",
        '3' => "01103041423323 334445361605",
        '4' => "36300444",
        '5' => "400002324345361605",
        '6' => "30100105163645443303",
        '7' => "004016",
        '8' => "130201103041423313040516364544 4433",
        '9' => "16364541301001021343",
        'A' => "0602204246 0444",
        'B' => "0333424130000636454433",
        'C' => "4130100105163645",
        'D' => "00304145360600",
        'E' => "40000646 0333",
        'F' => "400006 0333",
        'G' => "41301001051636454323",
        'H' => "0006 4046 0343",
        'I' => "1030 2026 1636",
        'J' => "4045361605",
        'K' => "0006 401346 0313",
        'L' => "000646",
        'M' => "0600234046",
        'N' => "06004640",
        'P' => "06003041423303",
        'Q' => "103041453616050110 2447",
        'R' => "06003041423303 2346",
        'S' => "413010010213334445361605",
        'T' => "0040 2026",
        'U' => "000516364540",
        'V' => "002640",
        'W' => "0006234640",
        'X' => "0046 4006",
        'Y' => "002340 2326",
        'Z' => "00400646",
        '.' => "2526",
        ',' => "2517",
        ':' => "2122 2526",
        '-' => "1333",
        '_' => "0747",
        '/' | '\\' => "4006",
        _ => "01103041422324 2626",
    }
}
