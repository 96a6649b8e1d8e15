//! Chooses the few differing frames that get pictures, in memory that does not grow.
//!
//! The choice does not depend on the order of arrival, so threads and shards agree on it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Keeps the earliest frame, and those of the others in which the most pixels changed.
pub struct Shortlist<T> {
    limit: usize,
    /// The first frame, with its weight.
    first: Option<(u64, u64, T)>,
    others: BTreeMap<(Reverse<u64>, u64, u64), T>,
}

impl<T> Shortlist<T> {
    pub fn new(limit: usize) -> Self {
        Self { limit, first: None, others: BTreeMap::new() }
    }

    /// The weight is that of [`Finding::weight`](super::Finding::weight).
    pub fn offer(&mut self, frame: u64, weight: u64, item: T) {
        let mut offered = (frame, weight, item);
        match &mut self.first {
            None => return self.first = Some(offered).filter(|_| self.limit > 0),
            Some(first) if frame < first.0 => std::mem::swap(first, &mut offered),
            Some(_) => {}
        }
        let (frame, weight, item) = offered;
        // Multiplying by 2^64 over the golden ratio spreads frames of equal weight evenly in time.
        self.others
            .insert((Reverse(weight), frame.wrapping_mul(0x9e37_79b9_7f4a_7c15), frame), item);
        if self.others.len() >= self.limit {
            self.others.pop_last();
        }
    }

    /// The chosen frames. Apart from the earliest, those of weight 0 are kept only if `keep_unweighed`.
    pub fn finish(self, keep_unweighed: bool) -> BTreeMap<u64, T> {
        let others = self.others.into_iter().filter(|(rank, _)| keep_unweighed || rank.0.0 > 0);
        let others = others.map(|((.., frame), item)| (frame, item));
        others.chain(self.first.map(|(frame, _, item)| (frame, item))).collect()
    }
}
