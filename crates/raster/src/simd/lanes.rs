//! Small helpers that the kernels share.

use fearless_simd::prelude::*;

use super::native::{zip_32, zip_64};

/// The level's own vectors, so that no kernel runs out of registers: 4, 8 or 16 lanes.
pub type Floats<S> = <S as Simd>::f32s;
pub type Ints<S> = <S as Simd>::i32s;
pub type Mask<S> = <S as Simd>::mask32s;

pub const MAX_LANES: usize = 16;

#[inline(always)]
pub const fn lanes<S: Simd>() -> usize {
    Ints::<S>::LEN
}

#[inline(always)]
pub fn lane_numbers<S: Simd>(simd: S) -> Ints<S> {
    Ints::<S>::from_fn(simd, |lane| lane as i32)
}

/// The lanes below `count`.
#[inline(always)]
pub fn first_lanes<S: Simd>(simd: S, count: usize) -> Mask<S> {
    lane_numbers(simd).simd_lt(count as i32)
}

/// Where each vector of a list of `count` values starts.
#[inline(always)]
pub fn vector_starts<S: Simd>(count: usize) -> impl Iterator<Item = usize> + Clone {
    (0..count.div_ceil(lanes::<S>())).map(|index| index * lanes::<S>())
}

/// A debug assertion that also holds in our dev profile. That turns `debug-assertions` off for this crate,
/// as the checks that it adds to every inlined `std` function double the time to compile.
#[inline(always)]
#[track_caller]
pub fn debug_check(is_in_range: bool) {
    if cfg!(any(debug_assertions, checked)) {
        assert!(is_in_range, "an index is out of range");
    }
}

/// An index that must be below `limit`, in a form that spares its bounds check. Debug builds do check it.
#[inline(always)]
#[track_caller]
pub fn below(index: usize, limit: usize) -> usize {
    debug_check(index < limit);
    index % limit
}

/// One byte of each lane, counted from the lowest.
#[inline(always)]
pub fn byte<S: Simd>(words: Ints<S>, index: u32) -> Ints<S> {
    words >> (8 * index) & 255
}

/// The vector at `at`. It must lie within the column: the `min` only spares a bounds check.
#[inline(always)]
pub fn load<S: Simd, V: SimdBase<S>, const N: usize>(
    simd: S,
    column: &[V::Element; N],
    at: usize,
) -> V {
    debug_check(at + V::LEN <= N);
    V::from_slice(simd, &column[at.min(N - V::LEN)..][..V::LEN])
}

/// The converse of [`load`].
#[inline(always)]
pub fn store<S: Simd, V: SimdBase<S>, const N: usize>(
    value: V,
    column: &mut [V::Element; N],
    at: usize,
) {
    debug_check(at + V::LEN <= N);
    value.store_slice(&mut column[at.min(N - V::LEN)..][..V::LEN]);
}

#[inline(always)]
pub fn to_float<S: Simd>(value: Ints<S>) -> Floats<S> {
    value.to_float()
}

/// Swaps rows and columns within each four lanes of the four vectors.
#[inline(always)]
pub fn transpose<S: Simd>([a, b, c, d]: [Ints<S>; 4]) -> [Ints<S>; 4] {
    let (front, back) = (zip_32::<S>(a, b), zip_32::<S>(c, d));
    let [[a, b], [c, d]] = two!(half => zip_64::<S>(front[half], back[half]));
    [a, b, c, d]
}

/// A vector of the fours that `four_at` gives for lanes 0, 4, and so on.
#[inline(always)]
pub fn from_fours<S: Simd>(simd: S, four_at: impl Fn(usize) -> [i32; 4]) -> Ints<S> {
    let mut vector = Ints::<S>::block_splat(four_at(0).simd_into(simd));
    for first in (1..lanes::<S>() / 4).map(|four| four * 4) {
        let four = Ints::<S>::block_splat(four_at(first).simd_into(simd));
        vector = lane_numbers(simd).simd_lt(first as i32).select(vector, four);
    }
    vector
}

/// The low and the high lanes.
#[inline(always)]
pub fn widen<S: Simd, V: SimdWiden<S>>(value: V) -> [V::Widened; 2] {
    value.widen().into()
}

/// The index of each lane's highest set bit, from its exponent as a float. The lanes must be under 2^24.
#[inline(always)]
pub fn highest_bit<S: Simd>(value: Ints<S>) -> Ints<S> {
    (to_float::<S>(value).bitcast::<Ints<S>>() >> 23) - 127
}

/// The indices of the set bits, lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        index
    })
}

/// Bits `first` to `last`, inclusive.
#[inline(always)]
pub fn bit_range(first: usize, last: usize) -> u64 {
    (u64::MAX >> (63 - last)) & (u64::MAX << first)
}

/// Takes a model point to homogeneous screen coordinates: x * w, y * w, w.
pub type Transform = [[f32; 4]; 3];

/// An array of `$body` for each of the indices. Unlike a closure it always inlines, and so keeps the SIMD level.
macro_rules! each {
    ($index:ident in $($value:literal)* => $body:expr) => {
        [$({
            let $index = $value;
            $body
        }),*]
    };
}

macro_rules! two {
    ($index:ident => $body:expr) => { $crate::simd::lanes::each!($index in 0 1 => $body) };
}

macro_rules! three {
    ($index:ident => $body:expr) => { $crate::simd::lanes::each!($index in 0 1 2 => $body) };
}

macro_rules! four {
    ($index:ident => $body:expr) => { $crate::simd::lanes::each!($index in 0 1 2 3 => $body) };
}
pub(crate) use {each, four, three, two};

#[inline(always)]
pub fn lowest<S: Simd, V: SimdBase<S>>([a, b, c]: &[V; 3]) -> V {
    a.min(*b).min(*c)
}

#[inline(always)]
pub fn highest<S: Simd, V: SimdBase<S>>([a, b, c]: &[V; 3]) -> V {
    a.max(*b).max(*c)
}

/// Aligns the calling kernel's stack frame. The compiler does not do so for the vectors that it spills, which then
/// straddle cache lines. One that straddled two pages was measured to cost a flat capture 4%.
#[inline(always)]
pub fn align_spills() {
    #[repr(align(64))]
    struct CacheLine {
        _byte: u8,
    }
    std::hint::black_box(&mut std::mem::MaybeUninit::<CacheLine>::uninit());
}
