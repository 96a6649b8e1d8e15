//! Which words of a set of records hold floats, and over what range.

use vpxm_wire::protocol::as_float;

/// Of one word, over all the records.
#[derive(Clone, Copy)]
pub struct Range {
    /// In three quarters of the records, so that a few bad ones do not hide it.
    pub is_float: bool,
    pub low: f32,
    pub high: f32,
}

impl Range {
    pub fn varies(self) -> bool {
        self.is_float && self.high - self.low > 1e-6
    }

    /// Whether it always holds a float between these two, give or take rounding.
    pub fn is_within(self, low: f32, high: f32) -> bool {
        self.is_float && self.low > low - 1e-5 && self.high < high + 1e-5
    }
}

/// By word, as far as the longest record goes.
pub fn ranges(records: &[&[u32]]) -> Vec<Range> {
    let range = |word: usize| {
        let floats = records.iter().filter_map(|record| as_float(*record.get(word)?));
        let add = |(count, low, high), it: f32| (count + 1, it.min(low), it.max(high));
        let (count, low, high) = floats.fold((0, f32::MAX, f32::MIN), add);
        Range { is_float: count * 4 >= records.len() * 3, low, high }
    };
    (0..records.iter().map(|record| record.len()).max().unwrap_or(0)).map(range).collect()
}

pub fn triple(words: &[u32], first: usize) -> glam::Vec3 {
    [0, 1, 2].map(|axis| f32::from_bits(words[first + axis])).into()
}
