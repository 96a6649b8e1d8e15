//! Texels, their mipmaps, and the bilinear sampler.

use std::ops::Range;
use std::sync::OnceLock;

use fearless_simd::prelude::*;
use twox_hash::XxHash3_128;

use super::shade::{Column, vectors};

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
    pub(super) fn pyramid(&self) -> &Pyramid {
        self.pyramid.get_or_init(|| Pyramid::new(self))
    }
}

/// Every mipmap level, one below the other at the same pitch, so that an address is arithmetic alone.
/// Each level has a border of wrapped texels, so the four of a sample are always two adjacent pairs.
pub(super) struct Pyramid {
    pub size: [i32; 2],
    last_level: i32,
    texels: Vec<u32>,
}

/// The row at which a level's top border lies. Each level gets at least its height plus three rows.
macro_rules! first_row {
    ($height:expr, $level:expr) => {
        ($height + $height) - (($height + $height) >> $level) + $level * 3
    };
}

impl Pyramid {
    fn new(texture: &Texture) -> Self {
        let (mut width, mut height) = (texture.width as usize, texture.height as usize);
        let (pitch, full_height, last_level) =
            (width + 2, height, width.max(height).ilog2() as usize);
        let mut texels = vec![0; pitch * first_row!(full_height, last_level + 1)];
        let mut current = texture.texels.clone();
        for level in 0..=last_level {
            let rows = texels[pitch * first_row!(full_height, level)..].chunks_exact_mut(pitch);
            for (y, row) in rows.take(height + 2).enumerate() {
                let source = &current[(y + height - 1) % height * width..][..width];
                row[1..=width].copy_from_slice(source);
                (row[0], row[width + 1]) = (source[width - 1], source[0]);
            }
            (current, width, height) = halve(&current, width, height);
        }
        Self {
            size: [texture.width as i32, texture.height as i32],
            last_level: last_level as i32,
            texels,
        }
    }

    /// Filters the first `count` taps.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, simd: S, taps: &mut Taps, count: usize) {
        let (width, height, pitch) = (
            S::i32s::splat(simd, self.size[0]),
            S::i32s::splat(simd, self.size[1]),
            self.size[0] + 2,
        );
        for at in vectors::<S>(count) {
            // The nearest level, from the exponent of the squared step.
            let level = ((S::i32s::from_slice(simd, &taps.addresses[at.clone()]) - (126 << 23))
                >> 24)
                .max(0)
                .min(self.last_level);
            let x = texel_position::<S>(
                S::i32s::from_slice(simd, &taps.values[0][at.clone()]),
                width >> level,
            );
            let y = texel_position::<S>(
                S::i32s::from_slice(simd, &taps.values[1][at.clone()]),
                height >> level,
            );
            ((first_row!(height, level) + (y >> 8)) * pitch + (x >> 8))
                .store_slice(&mut taps.addresses[at.clone()]);
            for (fractions, position) in taps.values.iter_mut().zip([x, y]) {
                (position & 255 | (position & 255) << 16).store_slice(&mut fractions[at.clone()]);
            }
        }
        let lower = &self.texels[pitch as usize..];
        let upper = &self.texels[..lower.len()];
        for at in vectors::<S>(count) {
            for index in at {
                let address = taps.addresses[index] as u32 as usize;
                taps.pairs[0][index].copy_from_slice(&upper[address..address + 2]);
                taps.pairs[1][index].copy_from_slice(&lower[address..address + 2]);
            }
        }
        for at in vectors::<S>(count) {
            let [across, down] = taps.get(simd, at.clone());
            let upper = blend_pairs(simd, &taps.pairs[0][at.clone()], across.bitcast());
            let lower = blend_pairs(simd, &taps.pairs[1][at.clone()], across.bitcast());
            for (half, values) in taps.values.iter_mut().enumerate() {
                blend::<S>(upper[half], lower[half], down.bitcast())
                    .bitcast::<S::i32s>()
                    .store_slice(&mut values[at.clone()]);
            }
        }
    }
}

/// Bilinear samples on their way. The columns are reused from step to step, to stay in the cache.
#[repr(C, align(64))]
pub(super) struct Taps {
    /// The bits of the squared step; then the upper left texel's index.
    addresses: Column<i32>,
    /// The bits of u and v, within one repeat; then their fractions of a texel, twice over; then the result.
    values: [Column<i32>; 2],
    /// The upper and the lower two texels.
    pairs: [Column<[u32; 2]>; 2],
}

impl Default for Taps {
    fn default() -> Self {
        Self { addresses: [0; _], values: [[0; _]; _], pairs: [[[0; 2]; _]; _] }
    }
}

impl Taps {
    /// `squared_step` is the squared length in texels of a step of one pixel.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, uv: [S::f32s; 2], squared_step: S::f32s, at: Range<usize>) {
        squared_step.bitcast::<S::i32s>().store_slice(&mut self.addresses[at.clone()]);
        for (values, coordinate) in self.values.iter_mut().zip(uv) {
            (coordinate - coordinate.floor())
                .bitcast::<S::i32s>()
                .store_slice(&mut values[at.clone()]);
        }
    }

    /// After sampling: red and blue, then green and alpha, as the 16-bit halves of each lane.
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, at: Range<usize>) -> [S::i32s; 2] {
        [
            S::i32s::from_slice(simd, &self.values[0][at.clone()]),
            S::i32s::from_slice(simd, &self.values[1][at]),
        ]
    }
}

/// In 1/256 of a texel from the centre of the border texel.
#[inline(always)]
fn texel_position<S: Simd>(coordinate_bits: S::i32s, size: S::i32s) -> S::i32s {
    let scale: S::f32s = (size.max(1) << 8).to_float();
    (coordinate_bits.bitcast::<S::f32s>() * scale).to_int::<S::i32s>() + 128
}

#[inline(always)]
fn blend_pairs<S: Simd>(simd: S, pairs: &[[u32; 2]], weight: S::u16s) -> [S::u16s; 2] {
    let (first, second) = pairs.as_flattened().split_at(S::u32s::LEN);
    let (left, right) =
        S::u32s::from_slice(simd, first).deinterleave(S::u32s::from_slice(simd, second));
    let (left, right): (S::u16s, S::u16s) = (left.bitcast(), right.bitcast());
    [blend::<S>(left & 255, right & 255, weight), blend::<S>(left >> 8, right >> 8, weight)]
}

/// `(a * (256 - weight) + b * weight + 128) / 256`. The product may wrap, but the sum is in range.
#[inline(always)]
fn blend<S: Simd>(a: S::u16s, b: S::u16s, weight: S::u16s) -> S::u16s {
    ((a << 8) + (b - a) * weight + 128) >> 8
}

/// The next level: each texel is the mean of those that it stands for.
fn halve(texels: &[u32], width: usize, height: usize) -> (Vec<u32>, usize, usize) {
    let (new_width, new_height) = ((width / 2).max(1), (height / 2).max(1));
    let mut halved = Vec::with_capacity(new_width * new_height);
    for y in 0..new_height {
        let rows = &texels[y * height / new_height * width..(y + 1) * height / new_height * width];
        halved.extend((0..new_width).map(|x| {
            let (mut sums, mut count) = ([0u32; 4], 0);
            for texel in rows
                .chunks_exact(width)
                .flat_map(|row| &row[x * width / new_width..(x + 1) * width / new_width])
            {
                sums = std::array::from_fn(|channel| {
                    sums[channel] + u32::from(texel.to_le_bytes()[channel])
                });
                count += 1;
            }
            u32::from_le_bytes(sums.map(|sum| ((sum + count / 2) / count) as u8))
        }));
    }
    (halved, new_width, new_height)
}
