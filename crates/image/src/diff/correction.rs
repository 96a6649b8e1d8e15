//! Undoes the ways in which another renderer's pictures often differ from ours as a whole.

use std::borrow::Cow;

use super::Rect;
use crate::decode::{Picture, STEP};

/// What is done to the actual picture before it is compared, in the order of these fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Correction {
    /// To the expected picture's size.
    pub scale: bool,
    pub flip: bool,
    pub mirror: bool,
    pub swap_red_blue: bool,
    /// Pixels to the right and down. The strip that this uncovers is not compared.
    pub shift: [i32; 2],
    /// The actual levels to this power are the expected ones. The brighter picture is darkened, as
    /// brightening the other would magnify its rounding errors.
    pub gamma: Option<f64>,
}

impl Correction {
    /// The expected and the actual picture, as they are to be compared.
    pub fn apply<'a>(&self, [expected, actual]: [&'a Picture; 2]) -> [Cow<'a, Picture>; 2] {
        let (size, curves) = (expected.size(), self.curves());
        let pair = [Cow::Borrowed(expected), self.scaled(actual, size)];
        if pair[1].size() != size || *self == (Self { scale: self.scale, ..Self::default() }) {
            return pair;
        }
        let side = |side: usize| {
            Picture::from_fn(size, |at| self.pixels([expected, &pair[1]], &curves, at)[side])
        };
        [curves[0].map_or(Cow::Borrowed(expected), |_| Cow::Owned(side(0))), Cow::Owned(side(1))]
    }

    pub fn scaled<'a>(&self, actual: &'a Picture, size: [u32; 2]) -> Cow<'a, Picture> {
        if self.scale && actual.size() != size {
            Cow::Owned(resized(actual, size))
        } else {
            Cow::Borrowed(actual)
        }
    }

    /// The columns and the rows that the shift uncovers.
    pub fn uncovered(&self, [width, height]: [u32; 2]) -> [Rect; 2] {
        let strip = |shift: i32, side: u32| {
            let length = shift.unsigned_abs().min(side);
            (if shift < 0 { side - length } else { 0 }, length)
        };
        let ((x, columns), (y, rows)) = (strip(self.shift[0], width), strip(self.shift[1], height));
        [Rect { x, y: 0, width: columns, height }, Rect { x: 0, y, width, height: rows }]
    }

    /// The gamma curve of each picture, for [`Self::pixels`].
    pub fn curves(&self) -> [Option<[u8; 256]>; 2] {
        let curve = |power: f64| {
            let level = |byte| (libm::pow(byte as f64 / 255.0, power) * 255.0).round() as u8;
            (power > 1.0).then(|| std::array::from_fn(level))
        };
        self.gamma.map_or([None; 2], |power| [curve(1.0 / power), curve(power)])
    }

    /// One corrected pixel of each of two pictures that have the same size.
    #[inline]
    pub fn pixels(
        &self,
        pair: [&Picture; 2],
        curves: &[Option<[u8; 256]>; 2],
        at: [u32; 2],
    ) -> [[u16; 4]; 2] {
        let size = pair[0].size();
        let read = |side: usize, [x, y]: [u32; 2]| {
            let mut rgba = pair[side].rgba(y as usize * size[0] as usize + x as usize);
            if let Some(curve) = &curves[side] {
                for level in &mut rgba[..3] {
                    *level = u16::from(curve[usize::from(*level >> 8)]) * STEP;
                }
            }
            rgba
        };
        let origin = |axis: usize, is_reversed: bool| {
            let place =
                at[axis].checked_add_signed(-self.shift[axis]).filter(|&it| it < size[axis])?;
            Some(if is_reversed { size[axis] - 1 - place } else { place })
        };
        let expected = read(0, at);
        let Some((x, y)) = origin(0, self.mirror).zip(origin(1, self.flip)) else {
            return [expected; 2];
        };
        let [red, green, blue, alpha] = read(1, [x, y]);
        [
            expected,
            if self.swap_red_blue { [blue, green, red, alpha] } else { [red, green, blue, alpha] },
        ]
    }
}

/// A box filter: each new pixel is the mean of the area that it covers. Enlarging by a whole factor and
/// shrinking again is exact.
fn resized(picture: &Picture, size: [u32; 2]) -> Picture {
    let old = picture.size().map(u64::from);
    // In units of which an old pixel has `size` and a new pixel has `old`.
    let overlaps = |axis: usize, place: u32| {
        let (unit, start) = (u64::from(size[axis]), u64::from(place) * old[axis]);
        let end = start + old[axis];
        (start / unit..end.div_ceil(unit))
            .map(move |index| (index, end.min((index + 1) * unit) - start.max(index * unit)))
    };
    let step = if picture.as_plain().is_some() { u64::from(STEP) } else { 1 };
    let whole = old[0] * old[1] * step;
    Picture::from_fn(size, |[x, y]| {
        let mut sums = [0; 4];
        for (row, height) in overlaps(1, y) {
            for (column, width) in overlaps(0, x) {
                let rgba = picture.rgba((row * old[0] + column) as usize);
                sums = std::array::from_fn(|at| sums[at] + u64::from(rgba[at]) * width * height);
            }
        }
        sums.map(|sum| ((sum + whole / 2) / whole * step) as u16)
    })
}
