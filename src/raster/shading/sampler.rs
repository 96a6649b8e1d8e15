//! Bilinear samples from the nearest mipmap level, and point samples from the first.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x64};

use crate::raster::scene::Mapping;
use crate::raster::scene::texture::{Pyramid, first_row};
use crate::raster::simd::lanes::{four, two};

/// The points in a vector, at every level. Where that takes several registers, their work overlaps.
pub const LANES: usize = 16;

#[inline(always)]
pub fn to_float<S: Simd>(value: i32x16<S>) -> f32x16<S> {
    value.to_float()
}

#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
pub struct Sampling {
    pub is_point: bool,
    /// By axis.
    pub clamp: [bool; 2],
}

impl Sampling {
    #[inline(always)]
    pub fn of(mapping: Mapping<'_>) -> Self {
        Self { is_point: mapping.point_sampled, clamp: mapping.clamp }
    }
}

pub struct Taps<S: Simd> {
    /// The index of the upper left texel.
    pub addresses: i32x16<S>,
    /// The way across to the right texels and down to the lower, in 1/256, in both halves of a word.
    pub fractions: [i32x16<S>; 2],
}

/// `uv` lie from 0 to 1, and `squared_step` is the squared length in texels of a step of one pixel.
#[inline(always)]
pub fn taps<S: Simd>(
    simd: S,
    texture: &Pyramid,
    uv: [f32x16<S>; 2],
    squared_step: f32x16<S>,
    clamp: [bool; 2],
) -> Taps<S> {
    let level =
        ((squared_step.bitcast::<i32x16<S>>() - (126 << 23)) >> 24).max(0).min(texture.last_level);
    let size = two!(axis => i32x16::splat(simd, texture.size[axis]));
    // In 1/256 of a texel from the centre of the border texel.
    let [x, y] = two!(axis => {
        let last_centre = (size[axis] >> level).max(1) << 8;
        let at = (uv[axis] * to_float(last_centre)).to_int::<i32x16<S>>() + 128;
        if clamp[axis] { at.max(256).min(last_centre) } else { at }
    });
    let low_byte_twice = u8x64::from_fn(simd, |byte| (byte & 12) as u8);
    Taps {
        addresses: (first_row!(size[1], level) + (y >> 8)) * texture.pitch() as i32 + (x >> 8),
        fractions: two!(axis => [x, y][axis].swizzle_dyn_within_blocks(low_byte_twice) & 0xff_00ff),
    }
}

/// The index of the full-size texel that holds each point. `uv` lie from 0 to 1.
#[inline(always)]
pub fn nearest<S: Simd>(texture: &Pyramid, uv: [f32x16<S>; 2]) -> i32x16<S> {
    let [x, y] = two!(axis => {
        let size = texture.size[axis];
        (uv[axis] * size as f32).to_int::<i32x16<S>>().min(size - 1) + 1
    });
    y * texture.pitch() as i32 + x
}

/// One texel for each lane, in the form that [`blend`] gives.
#[inline(always)]
pub fn fetch_one<S: Simd>(simd: S, texture: &Pyramid, addresses: &[i32]) -> [S::i32s; 2] {
    let texels =
        S::i32s::from_fn(simd, |lane| texture.texels[addresses[lane] as u32 as usize] as i32);
    [texels & 0xff_00ff, texels >> 8 & 0xff_00ff]
}

/// Drawing a tile pushes most texels out of the cache.
/// Neighbouring points mostly share cache lines, so one in four stands for all.
#[inline(always)]
pub fn prefetch<S: Simd>(texture: &Pyramid, addresses: i32x16<S>) {
    let rows = [0, texture.pitch()].map(|start| texture.texels.as_ptr().wrapping_add(start));
    for &[_, address, ..] in addresses.as_slice().as_chunks::<4>().0 {
        two!(row => crate::prefetch::prefetch(rows[row].wrapping_add(address as u32 as usize), 1));
    }
}

/// The upper left and right texels, and the lower.
#[inline(always)]
pub fn fetch<S: Simd>(simd: S, texture: &Pyramid, addresses: &[i32]) -> [S::u16s; 4] {
    // Of one length, so that one check of an address serves both.
    let lower = &texture.texels[texture.pitch()..];
    let rows = [&texture.texels[..lower.len()], lower];
    let [upper, lower] = two!(row => {
        let [even, odd] = two!(parity => S::u64s::from_fn(simd, |lane| {
            let address = addresses[2 * lane + parity] as u32 as usize;
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&rows[row][address..address + 2]))
        }));
        let low_half = u64::from(u32::MAX);
        [even & low_half | odd << 32, even >> 32 | odd & !low_half]
    });
    four!(texel => [upper, lower][texel / 2][texel % 2].bitcast())
}

/// Red and blue, then green and alpha, as the 16-bit halves of each lane.
#[inline(always)]
pub fn blend<S: Simd>(texels: [S::u16s; 4], fractions: [S::i32s; 2]) -> [S::i32s; 2] {
    let [across, down] = two!(axis => fractions[axis].bitcast());
    let halves = [four!(texel => texels[texel] & 255), four!(texel => texels[texel] >> 8)];
    two!(half => {
        let [a, b, c, d] = halves[half];
        mix::<S>(mix::<S>(a, b, across), mix::<S>(c, d, across), down).bitcast()
    })
}

#[inline(always)]
fn mix<S: Simd>(a: S::u16s, b: S::u16s, weight: S::u16s) -> S::u16s {
    (a * (S::u16s::splat(a.token(), 256) - weight) + b * weight + 128) >> 8
}
