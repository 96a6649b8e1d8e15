//! Packs the lanes that survive a test, so that the next step works on full vectors.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, mask32x16};

use super::cluster::LANES;

/// A queue counts as full from here. One more push still fits.
const FULL: usize = 4 * LANES;

/// Items of `FIELDS` words each, as a structure of arrays.
#[repr(align(64))]
pub struct Queue<const FIELDS: usize> {
    pub fields: [[i32; FULL + 2 * LANES]; FIELDS],
    pub len: usize,
}

impl<const FIELDS: usize> Default for Queue<FIELDS> {
    fn default() -> Self {
        Self { fields: [[0; _]; _], len: 0 }
    }
}

impl<const FIELDS: usize> Queue<FIELDS> {
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len >= FULL
    }

    /// The queue must not be full.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, values: &[i32x16<S>; FIELDS], keep: mask32x16<S>) {
        let (low, high) = simd.split_mask32x16(keep);
        let start = self.len % FULL;
        let middle = start + (low.to_bitmask() as u8).count_ones() as usize;
        for (field, value) in self.fields.iter_mut().zip(values) {
            let (first, second) = value.split();
            first.compress(low).store_slice(&mut field[start..start + LANES / 2]);
            second.compress(high).store_slice(&mut field[middle..middle + LANES / 2]);
        }
        self.len = middle + high.to_bitmask().count_ones() as usize;
    }

    /// The queue must not be full.
    #[inline(always)]
    pub fn push_one(&mut self, values: [i32; FIELDS]) {
        for (field, value) in self.fields.iter_mut().zip(values) {
            field[self.len % FULL] = value;
        }
        self.len += 1;
    }

    /// One field of sixteen items. Lanes past the end hold stale values.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, field: usize, batch: usize) -> i32x16<S> {
        i32x16::simd_from(simd, self.fields[field].as_chunks().0[batch])
    }

    /// Drops the first `batches` batches, which must leave at most one.
    #[inline(always)]
    pub fn drop_front(&mut self, batches: usize) {
        self.len = self.len.saturating_sub(batches * LANES);
        if self.len > 0 {
            for field in &mut self.fields {
                let batches_of_field = field.as_chunks_mut::<LANES>().0;
                batches_of_field[0] = batches_of_field[batches];
            }
        }
    }
}
