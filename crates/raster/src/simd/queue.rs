//! Packs the lanes that survive a test, so that the next step works on full vectors.

use fearless_simd::prelude::*;

use super::lanes::{Ints, MAX_LANES, Mask, load, store};

/// Up to `SIZE` items of `FIELDS` words each, as a structure of arrays.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Queue<const FIELDS: usize, const SIZE: usize> {
    pub fields: [[i32; SIZE]; FIELDS],
    pub len: usize,
}

impl<const FIELDS: usize, const SIZE: usize> Queue<FIELDS, SIZE> {
    /// Whether another vector might not fit.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len > SIZE - MAX_LANES
    }

    /// The queue must not be full.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, values: &[Ints<S>; FIELDS], keep: Mask<S>) {
        // With no store between them, the fields share one look at the table of shuffles.
        let mut kept = *values;
        for value in &mut kept {
            *value = value.compress(keep);
        }
        self.push_first::<S>(&kept, keep.to_bitmask().count_ones() as usize);
    }

    /// Pushes the lanes below `count`. The queue must not be full.
    #[inline(always)]
    pub fn push_first<S: Simd>(&mut self, values: &[Ints<S>; FIELDS], count: usize) {
        let start = self.len;
        for (field, &value) in self.fields.iter_mut().zip(values) {
            store(value, field, start);
        }
        self.len = start + count;
    }

    /// One field of the items from `at` on. Lanes past the end hold stale values.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, field: usize, at: usize) -> Ints<S> {
        load(simd, &self.fields[field], at)
    }
}
