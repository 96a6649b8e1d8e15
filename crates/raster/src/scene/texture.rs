//! Texels and their mipmaps.

use std::borrow::Cow;
use std::sync::OnceLock;

use twox_hash::XxHash3_128;

pub struct Texture {
    width: u32,
    height: u32,
    texels: Vec<u32>,
    pyramid: OnceLock<Pyramid>,
    hash: OnceLock<u128>,
}

impl Texture {
    /// Texels are RGBA in linear light, red in the low byte, with row 0 at v = 0.
    /// `None` unless there are `width * height` of them, and at least one.
    pub fn new(width: u32, height: u32, texels: Vec<u32>) -> Option<Self> {
        let fits =
            !texels.is_empty() && texels.len() as u64 == u64::from(width) * u64::from(height);
        fits.then(|| Self {
            width,
            height,
            texels,
            pyramid: OnceLock::new(),
            hash: OnceLock::new(),
        })
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    pub fn texels(&self) -> &[u32] {
        &self.texels
    }

    pub fn content_hash(&self) -> u128 {
        *self.hash.get_or_init(|| {
            XxHash3_128::oneshot_with_seed(self.width.into(), bytemuck::cast_slice(&self.texels))
        })
    }

    #[inline]
    pub(crate) fn pyramid(&self) -> &Pyramid {
        self.pyramid.get_or_init(|| Pyramid::new(self))
    }
}

/// A texel and the one below it. Two neighbouring pairs are the four taps of a bilinear sample, in one load.
///
/// The bytes are the upper texel's red and the lower's, then both greens, blues and alphas. Each is stored
/// as [`TEXEL_BIAS`] less its value, which fits a signed byte.
pub(crate) type TexelPair = u64;
pub(crate) const TEXEL_BIAS: u8 = 127;

/// Every mipmap level. Each has a border of wrapped texels, so that no tap needs wrapping.
///
/// A level of w x h texels takes h + 1 rows of w + 2 pairs. The smallest level comes first, and level n
/// starts at `((spacing[0] >> n) + spacing[1]) >> n`, so that an address is arithmetic alone.
pub(crate) struct Pyramid {
    pub shape: PyramidShape,
    /// One more than a power of two, so that a mask can stand in for a bounds check.
    pub pairs: Vec<TexelPair>,
}

#[derive(Clone, Copy)]
pub(crate) struct PyramidShape {
    pub size: [i32; 2],
    pub last_level: i32,
    pub spacing: [i32; 2],
}

impl Pyramid {
    fn new(texture: &Texture) -> Self {
        let [width, height] = [texture.width as usize, texture.height as usize];
        // From level n to n - 1 the first term grows by w * h. The second covers the border, a side that
        // has stopped at one texel, and the rounding down.
        let spacing = [(width * height).div_ceil(3), 10 * width.max(height)];
        let start = |level: u32| ((spacing[0] >> level) + spacing[1]) >> level;
        let (last_level, mut texels) = (width.max(height).ilog2(), Cow::from(&texture.texels));
        let mut end = start(0) + (width + 2) * (height + 1);
        let mut pairs = bytemuck::zeroed_vec(end.next_power_of_two() + 1);
        for level in 0..=last_level {
            let size = [width, height].map(|side| (side >> level).max(1));
            pair_up(&texels, size, &mut pairs[start(level)..end]);
            (texels, end) = (halve(&texels, size).into(), start(level));
        }
        let [size, spacing] = [[width, height], spacing].map(|two| two.map(|it| it as i32));
        Self { shape: PyramidShape { size, last_level: last_level as i32, spacing }, pairs }
    }
}

/// Writes one level of a [`Pyramid`].
fn pair_up(texels: &[u32], [width, height]: [usize; 2], out: &mut [TexelPair]) {
    let spaced = |texel: u32| {
        let halves = (u64::from(texel) | u64::from(texel) << 16) & 0xffff_0000_ffff;
        (halves | halves << 8) & 0xff_00ff_00ff_00ff
    };
    let pair =
        |upper, lower| (spaced(upper) | spaced(lower) << 8) ^ u64::from_le_bytes([TEXEL_BIAS; _]);
    for (y, row) in out[..(width + 2) * (height + 1)].chunks_exact_mut(width + 2).enumerate() {
        let [upper, lower] = [y + height - 1, y].map(|y| &texels[y % height * width..][..width]);
        for ((out, &upper), &lower) in row[1..].iter_mut().zip(upper).zip(lower) {
            *out = pair(upper, lower);
        }
        (row[0], row[width + 1]) = (row[width], row[1]);
    }
}

/// The next level: each texel is the rounded mean of those that it stands for.
fn halve(texels: &[u32], [width, height]: [usize; 2]) -> Vec<u32> {
    let (new_width, new_height) = ((width / 2).max(1), (height / 2).max(1));
    let mut halved = Vec::with_capacity(new_width * new_height);
    for y in 0..new_height {
        let rows = &texels[y * height / new_height * width..(y + 1) * height / new_height * width];
        // The usual case, in which each texel stands for 2x2, compiles to vectors.
        if width % 2 == 0 && rows.len() == 2 * width {
            let [upper, lower] = [0, width].map(|start| rows[start..][..width].as_chunks().0);
            let fours = upper.iter().zip(lower).map(|(&[a, b], &[c, d])| [a, b, c, d]);
            halved.extend(fours.map(|four| {
                let mean = |shift: u32| {
                    let sum: u32 = four.iter().map(|texel| texel >> shift & 0xff_00ff).sum();
                    ((sum + 0x2_0002) >> 2 & 0xff_00ff) << shift
                };
                mean(0) | mean(8)
            }));
        } else {
            halved.extend((0..new_width).map(|x| {
                let columns = x * width / new_width..(x + 1) * width / new_width;
                let (mut sums, count) = ([0; 4], (columns.len() * rows.len() / width) as u32);
                for texel in rows.chunks_exact(width).flat_map(|row| &row[columns.clone()]) {
                    let bytes = texel.to_le_bytes();
                    sums = std::array::from_fn(|channel| sums[channel] + u32::from(bytes[channel]));
                }
                u32::from_le_bytes(sums.map(|sum| ((sum + count / 2) / count) as u8))
            }));
        }
    }
    halved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_has_room_and_the_last_is_one_texel() {
        let sides = || (1..70).chain([127, 128, 255, 257]);
        for (width, height) in sides().flat_map(|width| sides().map(move |height| (width, height)))
        {
            let texture = Texture::new(width, height, vec![u32::MAX; (width * height) as usize]);
            let Pyramid { shape: PyramidShape { spacing, last_level, .. }, pairs } =
                Pyramid::new(&texture.unwrap());
            let start = ((spacing[0] >> last_level) + spacing[1]) >> last_level;
            assert_eq!(
                pairs[start as usize..][..6],
                [u64::from_le_bytes([TEXEL_BIAS.wrapping_sub(255); _]); 6],
                "{width} x {height}"
            );
        }
    }
}
