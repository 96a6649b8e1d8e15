//! Texels, their mipmaps, and the bilinear sampler.

use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u16x32, u32x16};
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

    /// Red and blue, then green and alpha, as the 16-bit halves of each lane.
    /// `footprint` is the squared length in texels of a step of one pixel, and picks the nearest level.
    #[inline(always)]
    pub fn sample<S: Simd>(
        &self,
        simd: S,
        [u, v]: [f32x16<S>; 2],
        footprint: f32x16<S>,
    ) -> [i32x16<S>; 2] {
        let level =
            (((footprint.bitcast::<i32x16<S>>() >> 23) - 126) >> 1).max(0).min(self.last_level);
        let (width, height) =
            (i32x16::splat(simd, self.size[0]), i32x16::splat(simd, self.size[1]));
        let (x, y) = (texel_position(u, width >> level), texel_position(v, height >> level));
        let pitch = self.size[0] + 2;
        let addresses = (first_row!(height, level) + (y >> 8)) * pitch + (x >> 8);

        let (upper, lower) = (&self.texels[..], &self.texels[pitch as usize..]);
        let mut pairs = [[[0u32; 2]; 16]; 2];
        for (lane, address) in addresses.to_array().into_iter().enumerate() {
            let address = address as u32 as usize;
            pairs[1][lane].copy_from_slice(&lower[address..address + 2]);
            pairs[0][lane].copy_from_slice(&upper[address..address + 2]);
        }
        let across = weights(x);
        let [upper, lower] =
            [blend_pairs(simd, &pairs[0], across), blend_pairs(simd, &pairs[1], across)];
        let down = weights(y);
        [blend(upper[0], lower[0], down).bitcast(), blend(upper[1], lower[1], down).bitcast()]
    }
}

/// In 1/256 of a texel from the centre of the border texel.
#[inline(always)]
fn texel_position<S: Simd>(coordinate: f32x16<S>, size: i32x16<S>) -> i32x16<S> {
    let scale: f32x16<S> = (size.max(1) << 8).to_float();
    ((coordinate - coordinate.floor()) * scale).to_int::<i32x16<S>>() + 128
}

#[inline(always)]
fn weights<S: Simd>(position: i32x16<S>) -> u16x32<S> {
    let fraction = position & 255;
    (fraction | fraction << 16).bitcast()
}

#[inline(always)]
fn blend_pairs<S: Simd>(simd: S, pairs: &[[u32; 2]; 16], weight: u16x32<S>) -> [u16x32<S>; 2] {
    let (first, second) = pairs.as_flattened().split_at(16);
    let (left, right) =
        u32x16::from_slice(simd, first).deinterleave(u32x16::from_slice(simd, second));
    let (left, right): (u16x32<S>, u16x32<S>) = (left.bitcast(), right.bitcast());
    [blend(left & 255, right & 255, weight), blend(left >> 8, right >> 8, weight)]
}

/// `(a * (256 - weight) + b * weight + 128) / 256`. The product may wrap, but the sum is in range.
#[inline(always)]
fn blend<S: Simd>(a: u16x32<S>, b: u16x32<S>, weight: u16x32<S>) -> u16x32<S> {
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
