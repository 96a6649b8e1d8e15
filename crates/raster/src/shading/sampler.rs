//! Bilinear samples from the nearest mipmap level, and point samples from the first.

use fearless_simd::prelude::*;

use crate::prefetch::prefetch;
use crate::scene::texture::{Pyramid, TexelPair, Texture};
use crate::simd::lanes::{Floats, Ints, four, from_fours, three, to_float, transpose, two};

/// Where bilinear samples lie.
pub struct Taps<S: Simd> {
    /// The index of the left pair of texels.
    pub addresses: Ints<S>,
    /// Their low bytes are the way across to the right texels, and down to the lower, in 1/256.
    pub fractions: [Ints<S>; 2],
}

/// `uv` lie from 0 to 1, and `squared_step` is the squared length in texels of a step of one pixel.
#[inline(always)]
pub fn taps<S: Simd>(
    pyramid: &Pyramid,
    uv: [Floats<S>; 2],
    squared_step: Floats<S>,
    clamp: [bool; 2],
) -> Taps<S> {
    let level = (squared_step.bitcast::<Ints<S>>() - (126 << 23)) >> 24;
    let (simd, level) = (level.token(), level.max(0).min(pyramid.last_level));
    let size = two!(axis => (Ints::<S>::splat(simd, pyramid.size[axis]) >> level).max(1));
    // In 1/256 of a texel from the centre of the border texel.
    let [x, y] = two!(axis => {
        let last_centre = size[axis] << 8;
        let at = (uv[axis] * to_float::<S>(last_centre)).to_int::<Ints<S>>() + 128;
        if clamp[axis] { at.max(256).min(last_centre) } else { at }
    });
    let start =
        ((Ints::<S>::splat(simd, pyramid.spacing[0]) >> level) + pyramid.spacing[1]) >> level;
    Taps { addresses: (y >> 8) * (size[0] + 2) + ((x >> 8) + start), fractions: [x, y] }
}

/// Drawing a tile pushes most texels out of the cache.
/// Neighbouring points mostly share cache lines, so every other one is enough.
#[inline(always)]
pub fn prefetch_taps(pairs: &[TexelPair], addresses: &[i32]) {
    for &[_, address] in addresses.as_chunks::<2>().0 {
        prefetch(pairs.as_ptr().wrapping_add(address as u32 as usize), 1);
    }
}

/// Red, green and blue, from 0 to 255.
#[inline(always)]
pub fn colour<S: Simd>(
    pairs: &[TexelPair],
    addresses: &[i32],
    fractions: [Ints<S>; 2],
) -> [Ints<S>; 3] {
    let [left, right] = fetch(fractions[0].token(), pairs, addresses);
    let [across, down] = two!(axis => in_both_halves::<S>(fractions[axis]));
    let [upper, lower] = two!(word => mix::<S>(left[word] & 255, right[word] & 255, across));
    let red_blue: Ints<S> = mix::<S>(upper, lower, down).bitcast();
    let greens = mix::<S>(left[0] >> 8, right[0] >> 8, across);
    [red_blue & 255, mix_halves::<S>(greens, down), red_blue >> 16]
}

#[inline(always)]
pub fn alpha<S: Simd>(pairs: &[TexelPair], addresses: &[i32], fractions: [Ints<S>; 2]) -> Ints<S> {
    let [left, right] = fetch(fractions[0].token(), pairs, addresses);
    let [across, down] = two!(axis => in_both_halves::<S>(fractions[axis]));
    mix_halves::<S>(mix::<S>(left[1] >> 8, right[1] >> 8, across), down)
}

/// The words of the left [`TexelPair`], and of the right.
#[inline(always)]
fn fetch<S: Simd>(simd: S, pairs: &[TexelPair], addresses: &[i32]) -> [[S::u16s; 2]; 2] {
    // Of one length, so that one check of an address serves both.
    let right = &pairs[1..];
    let left = &pairs[..right.len()];
    let rows = four!(first => from_fours(simd, #[inline(always)] |lane| {
        let address = addresses[first + lane] as u32 as usize;
        bytemuck::cast([left[address], right[address]])
    }));
    let words = transpose(simd, rows);
    two!(side => two!(word => words[2 * side + word].bitcast()))
}

/// The colour and the alpha of the full-size texel that holds each point. `uv` lie from 0 to 1.
#[inline(always)]
pub fn nearest<S: Simd>(texture: &Texture, uv: [Floats<S>; 2]) -> ([Ints<S>; 3], Ints<S>) {
    let size = [texture.width() as i32, texture.height() as i32];
    let [x, y] =
        two!(axis => (uv[axis] * size[axis] as f32).to_int::<Ints<S>>().min(size[axis] - 1));
    let addresses = y * size[0] + x;
    let texels = Ints::<S>::from_fn(addresses.token(), |lane| {
        texture.texels()[addresses[lane] as u32 as usize] as i32
    });
    (three!(channel => texels >> (8 * channel) & 255), texels >> 24 & 255)
}

/// Each lane's low byte, in both of its halves.
#[inline(always)]
fn in_both_halves<S: Simd>(value: Ints<S>) -> S::u16s {
    let low_byte = S::u8s::from_fn(value.token(), |byte| (byte & 12) as u8);
    value.swizzle_dyn_within_blocks(low_byte).bitcast::<S::u16s>() & 255
}

#[inline(always)]
fn mix<S: Simd>(a: S::u16s, b: S::u16s, weight: S::u16s) -> S::u16s {
    (a * (S::u16s::splat(a.token(), 256) - weight) + b * weight + 128) >> 8
}

/// Mixes the low half of each lane with the high half.
#[inline(always)]
fn mix_halves<S: Simd>(halves: S::u16s, weight: S::u16s) -> Ints<S> {
    let rest = S::u16s::splat(weight.token(), 256) - weight;
    let weights = rest.bitcast::<S::u32s>() & 0xffff | weight.bitcast::<S::u32s>() & !0xffff;
    let terms: S::u32s = (halves * weights.bitcast::<S::u16s>()).bitcast();
    ((terms + (terms << 16) + (128 << 16)) >> 24).bitcast()
}
