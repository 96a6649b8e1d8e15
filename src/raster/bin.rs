//! Hands each cluster to the tiles that it touches, and orders a tile's clusters front to back.

use super::cull::ClusterInView;
use super::lanes::two;
use super::screen::Screen;
use super::tile::TILE_SIZE;

/// A cluster's index, after a key that sorts it front to back.
pub type Entry = (u32, u32);

/// By [`ClusterInView::is_speck`].
pub type Bin = [Vec<Entry>; 2];

/// Across and down.
pub fn tile_counts(screen: &Screen) -> [usize; 2] {
    two!(axis => (screen.size[axis] as usize).div_ceil(TILE_SIZE[axis]))
}

/// `bins` gets one for each tile, row by row.
pub fn fill(bins: &mut Vec<Bin>, screen: &Screen, clusters: &[ClusterInView<'_>]) {
    let [across, down] = tile_counts(screen);
    bins.resize_with(across * down, Bin::default);
    bins.as_flattened_mut().iter_mut().for_each(Vec::clear);
    for (index, cluster) in (0..).zip(clusters) {
        let (entry, list) =
            ((!cluster.footprint.nearest.to_bits(), index), usize::from(cluster.is_speck()));
        let rect = cluster.footprint.rect();
        let [first, last] = [rect.first, rect.last]
            .map(|corner| two!(axis => corner[axis] as usize / TILE_SIZE[axis]));
        let [mut column, mut row] = first;
        loop {
            bins[row * across + column][list].push(entry);
            if [column, row] == last {
                break;
            }
            (column, row) = if column == last[0] { (first[0], row + 1) } else { (column + 1, row) };
        }
    }
}

/// Cuts the range of the keys into 256, which orders them well enough but for the crowds that remain.
pub fn sort_front_to_back(entries: &mut [Entry]) {
    const FEW: usize = 24;
    const CROWD: usize = 64;
    if entries.len() <= FEW {
        return entries.sort_unstable_by_key(|entry| entry.0);
    }
    let (least, most) = entries
        .iter()
        .fold((u32::MAX, 0), |(least, most), &(key, _)| (least.min(key), most.max(key)));
    let Some(top_bit) = (most - least).checked_ilog2() else { return };
    let roughly = |&(key, _): &Entry| ((key - least) >> top_bit.saturating_sub(7)) as u8;
    radsort::sort_by_key(entries, roughly);
    let mut rest = entries;
    while let Some(last) = rest.get(CROWD).map(roughly) {
        let end = rest.partition_point(|entry| roughly(entry) <= last);
        let done = rest.split_off_mut(..end).unwrap_or_default();
        let start = done.partition_point(|entry| roughly(entry) < last);
        if end - start > CROWD {
            sort_front_to_back(&mut done[start..]);
        }
    }
}
