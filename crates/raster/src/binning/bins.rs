//! Hands each cluster to the tiles that it touches, and orders a tile's clusters front to back.

use super::footprint::Footprint;
use crate::geometry::cluster::ClusterRange;
use crate::screen::Screen;
use crate::simd::lanes::two;
use crate::tile::TILE_SIZE;

/// A tile's first and last sample, by axis.
const SIDES: [[u8; 2]; 2] = two!(axis => [0, (TILE_SIZE[axis] - 1) as u8]);
/// Up to this many are sorted by comparing them. From 8 to 96, the workloads differ by under 3%.
const FEW: usize = 24;
/// The sort may leave an entry up to this many places from its own.
const CROWD: usize = 64;

/// A cluster in one tile. It holds all that the occlusion test reads, because most clusters fail that test.
#[derive(Clone, Copy)]
pub struct Entry {
    /// No depth of the cluster is greater.
    pub nearest: f32,
    /// The first and the last that it may touch, within the tile.
    pub columns: [u8; 2],
    pub rows: [u8; 2],
    /// An index into [`Plan::draws`](super::cull::Plan::draws).
    pub draw: u32,
    pub range: ClusterRange,
    pub needs_clip: bool,
    /// Whether it is likely to hide others.
    pub is_occluder: bool,
}

/// One tile's clusters.
#[derive(Default)]
pub struct Bin {
    /// Those that are sorted by depth and tested for occlusion.
    pub tested: Vec<Entry>,
    /// Those that cost less to draw than to sort and test.
    pub tiny: Vec<Entry>,
}

impl Bin {
    #[inline(always)]
    fn push(&mut self, entry: Entry, is_tiny: bool) {
        std::hint::select_unpredictable(is_tiny, &mut self.tiny, &mut self.tested).push(entry);
    }
}

#[derive(Default)]
pub struct Bins {
    /// Row by row.
    pub tiles: Vec<Bin>,
    pub across: usize,
    pub clusters: u64,
}

impl Bins {
    pub fn clear(&mut self, screen: &Screen) {
        let [across, down] = two!(axis => (screen.size[axis] as usize).div_ceil(TILE_SIZE[axis]));
        self.tiles.resize_with(across * down, Bin::default);
        for bin in &mut self.tiles {
            bin.tested.clear();
            bin.tiny.clear();
        }
        (self.across, self.clusters) = (across, 0);
    }

    #[inline(always)]
    pub fn add(&mut self, draw: u32, range: ClusterRange, footprint: Footprint) {
        let Footprint { first, last, nearest, needs_clip } = footprint;
        let area = (last[0] - first[0] + 1) * (last[1] - first[1] + 1);
        // In samples. A quarter or four times either figure was measured to change no workload by over 3%.
        let is_occluder = area > 128 * range.triangle_count() + 2048;
        // These cost less to draw than to sort and test: that gains 12% on `crumbs`, and higher limits nothing.
        let is_tiny = (range.triangle_count() <= 8) & (area <= 256);
        let [columns, rows] =
            two!(axis => two!(end => ([first, last][end][axis] % TILE_SIZE[axis]) as u8));
        let entry = Entry { nearest, columns, rows, draw, range, needs_clip, is_occluder };
        let [across, down] = two!(axis => two!(end => [first, last][end][axis] / TILE_SIZE[axis]));
        self.clusters += 1;
        if (across[0] == across[1]) & (down[0] == down[1]) {
            return self.tiles[down[0] * self.across + across[0]].push(entry, is_tiny);
        }
        for row in down[0]..down[1] + 1 {
            let rows = two!(end => if row == down[end] { entry.rows[end] } else { SIDES[1][end] });
            for column in across[0]..across[1] + 1 {
                let columns = two!(end => if column == across[end] { entry.columns[end] } else { SIDES[0][end] });
                self.tiles[row * self.across + column]
                    .push(Entry { columns, rows, ..entry }, is_tiny);
            }
        }
    }
}

pub fn sort_front_to_back(entries: &mut [Entry]) {
    sort_roughly(entries, |entry| !entry.nearest.to_bits());
}

/// A radix sort into 256 buckets. Only a bucket of more than [`CROWD`] entries is sorted further.
fn sort_roughly<T>(entries: &mut [T], key: impl Fn(&T) -> u32 + Copy) {
    if entries.len() <= FEW {
        return entries.sort_unstable_by_key(key);
    }
    let (least, most) = entries
        .iter()
        .map(key)
        .fold((u32::MAX, 0), |(least, most), key| (least.min(key), most.max(key)));
    let Some(top_bit) = (most - least).checked_ilog2() else { return };
    let roughly = |entry: &T| ((key(entry) - least) >> top_bit.saturating_sub(7)) as u8;
    radsort::sort_by_key(entries, roughly);
    // Any crowd that starts within the first `CROWD` places also holds the next.
    let mut rest = entries;
    while let Some(last) = rest.get(CROWD).map(roughly) {
        let end = rest.partition_point(|entry| roughly(entry) <= last);
        let done = rest.split_off_mut(..end).unwrap_or_default();
        let start = done.partition_point(|entry| roughly(entry) < last);
        if end - start > CROWD {
            sort_roughly(&mut done[start..], key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_ends_more_than_a_crowd_from_its_place() {
        for seed in 0..200 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            // Crowds within crowds, some of them of equal keys.
            let (middle, count) = (rng.u32(..), rng.usize(..2000));
            let widths = [0, 0xff, 0xffff, u32::MAX].map(|width| width >> rng.u32(..8));
            let mut keys: Vec<_> =
                (0..count).map(|_| middle ^ rng.u32(..) & widths[rng.usize(..4)]).collect();
            let mut sorted = keys.clone();
            sorted.sort_unstable();
            sort_roughly(&mut keys, |&key| key);
            for (at, key) in keys.iter().enumerate() {
                let near = &sorted[at.saturating_sub(CROWD)..count.min(at + CROWD)];
                assert!(near.contains(key), "seed {seed}, at {at}");
            }
            keys.sort_unstable();
            assert_eq!(keys, sorted);
        }
    }
}
