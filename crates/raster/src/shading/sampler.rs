//! Bilinear samples from one mipmap level.

use fearless_simd::prelude::*;

use crate::scene::texture::{PyramidShape, TEXEL_BIAS, TexelPair};
use crate::simd::lanes::{Floats, Ints, below, four, from_fours, to_float, two};
use crate::simd::native::{negated_mix, zip_8, zip_16, zip_32};

/// A mipmap level in each lane: its width and height in 1/256 of a texel, as the bits of floats; the pairs of
/// texels in a row; and the index of the first.
pub struct Level<S: Simd>(pub [Ints<S>; 4]);

impl<S: Simd> Level<S> {
    #[inline(always)]
    pub fn new(pyramid: &PyramidShape, number: Ints<S>) -> Self {
        let (simd, [area, border]) = (number.token(), pyramid.spacing);
        let size = two!(axis => (Ints::<S>::splat(simd, pyramid.size[axis]) >> number).max(1));
        let [width, height] = two!(axis => to_float::<S>(size[axis] << 8).bitcast());
        let start = ((Ints::<S>::splat(simd, area) >> number) + border) >> number;
        Self([width, height, size[0] + 2, start])
    }

    /// Where the bilinear samples at `uv`, from 0 to 1, lie: the index of the left pair of texels, then in low
    /// bytes the way across to the right texels, and down to the lower, in 1/256.
    #[inline(always)]
    pub fn taps(&self, uv: [Floats<S>; 2], clamp: [bool; 2]) -> [Ints<S>; 3] {
        let Self([width, height, pitch, start]) = *self;
        // In 1/256 of a texel from the centre of the border texel.
        let [x, y] = two!(axis => {
            let size: Floats<S> = [width, height][axis].bitcast();
            let at = (uv[axis] * size).to_int::<Ints<S>>() + 128;
            if clamp[axis] { at.max(256).min(size.to_int::<Ints<S>>()) } else { at }
        });
        [(y >> 8) * pitch + ((x >> 8) + start), x, y]
    }
}

/// The number of the nearest level, from the squared length in texels of a step of one pixel.
#[inline(always)]
pub fn nearest_level<S: Simd>(pyramid: &PyramidShape, squared_step: Floats<S>) -> Ints<S> {
    ((squared_step.bitcast::<Ints<S>>() - (126 << 23)) >> 24).max(0).min(pyramid.last_level)
}

/// The pairs of a pyramid: by address, the left one and the right.
pub struct Pairs<'a>([&'a [TexelPair]; 2]);

impl<'a> Pairs<'a> {
    #[inline(always)]
    pub fn new(pairs: &'a [TexelPair]) -> Self {
        Self(two!(side => &pairs[side..][..1 << pairs.len().ilog2()]))
    }

    /// By channel, each point's four texels as bytes: upper left and right, then lower left and right.
    #[inline(always)]
    pub fn fetch<S: Simd>(&self, simd: S, addresses: &[i32]) -> [Ints<S>; 4] {
        let [a, b, c, d] = four!(first => from_fours(simd, #[inline(always)] |lane| {
            let address = below(addresses[first + lane] as u32 as usize, self.0[0].len());
            bytemuck::cast(two!(side => self.0[side][address]))
        }));
        // Red with green, then blue with alpha: two bytes of each of four points, for each channel.
        let (front, back) = (zip_16::<S>(a, b), zip_16::<S>(c, d));
        let [left, right] = two!(side => zip_32::<S>(front[side], back[side]));
        let [[red, green], [blue, alpha]] = two!(half => zip_8::<S>(left[half], right[half]));
        [red, green, blue, alpha]
    }
}

/// Each channel from 0 to 255. A mix is `(a * (256 - weight) + b * weight + 128) >> 8`, first across and then down.
#[inline(always)]
pub fn bilinear<S: Simd>(texels: [Ints<S>; 4], fractions: [Ints<S>; 2]) -> [Ints<S>; 4] {
    let simd = fractions[0].token();
    let low_byte = S::u8s::from_fn(simd, |byte| (byte & 12) as u8);
    let [across, down] = two!(axis => fractions[axis].swizzle_dyn_within_blocks(low_byte));
    // The weights of left and right, as bytes. A weight of 256 becomes 255. That is exact too: it takes less than
    // half a unit from a texel that is counted from `TEXEL_BIAS`, or adds up to a half.
    let [invert, one] = two!(which => S::u16s::splat(simd, [255, 1][which]).bitcast::<S::u8s>());
    let across = (across.bitcast::<S::u8s>() ^ invert).saturating_add(one);
    // Those of upper and lower, as halves.
    let down: S::i16s = ((down & 0xff_00ff ^ 0xff) + 1).bitcast();
    four!(channel => {
        let upper_and_lower = negated_mix::<S>(across, texels[channel].bitcast());
        (upper_and_lower.pairwise_dot_product(down) + (i32::from(TEXEL_BIAS) * 256 + 128)) >> 8
    })
}
