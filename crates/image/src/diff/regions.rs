//! Boxes around changed pixels.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

const MAX_BOXES: usize = 200;

/// A box of pixels. All four sides are inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[display("{left},{top} to {right},{bottom}")]
pub struct Bounds {
    pub left: u32,
    pub top: u32,
    pub right: u32,
    pub bottom: u32,
}

impl Bounds {
    #[doc(hidden)]
    pub fn pixel(x: usize, y: usize) -> Self {
        Self { left: x as u32, top: y as u32, right: x as u32, bottom: y as u32 }
    }

    /// Around the `deltas` above `limit`, in a stretch of row `y` that starts at column `x`.
    pub(super) fn in_row(deltas: &[u8], x: usize, y: usize, limit: u8) -> Option<Self> {
        let first = deltas.iter().position(|&delta| delta > limit)?;
        let last = deltas.iter().rposition(|&delta| delta > limit)?;
        Some(Self::pixel(x + first, y).union(Self::pixel(x + last, y)))
    }

    #[doc(hidden)]
    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    fn area(self) -> u64 {
        u64::from(self.right - self.left + 1) * u64::from(self.bottom - self.top + 1)
    }
}

/// Gathers pixels into regions.
#[derive(Default)]
pub struct Regions {
    /// By row and column of the cell.
    cells: BTreeMap<(u32, u32), Bounds>,
}

impl Regions {
    /// Pixels in the same or in touching cells of this size belong to one region.
    pub const CELL: usize = 16;

    /// Adds a box that lies within one cell.
    pub fn add(&mut self, bounds: Bounds) {
        let cell = (bounds.top / Self::CELL as u32, bounds.left / Self::CELL as u32);
        self.cells.entry(cell).and_modify(|all| *all = all.union(bounds)).or_insert(bounds);
    }

    /// A box for each region, largest first. Where there are very many, the last box holds all the rest.
    pub fn boxes(mut self) -> Vec<Bounds> {
        let mut regions = Vec::new();
        while let Some((start, mut region)) = self.cells.pop_first() {
            let mut reached = vec![start];
            while let Some((row, column)) = reached.pop() {
                let around = |middle: u32| middle.saturating_sub(1)..=middle + 1;
                for cell in around(row).flat_map(|row| around(column).map(move |x| (row, x))) {
                    if let Some(bounds) = self.cells.remove(&cell) {
                        region = region.union(bounds);
                        reached.push(cell);
                    }
                }
            }
            regions.push(region);
        }
        regions.sort_by_key(|region| Reverse(region.area()));
        let rest = regions.drain(regions.len().min(MAX_BOXES - 1)..).reduce(Bounds::union);
        regions.extend(rest);
        regions
    }
}
