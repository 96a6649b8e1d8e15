//! One tile while it is being drawn, and the queues between its stages.

use std::cell::LazyCell;

use super::setup::Grid;
use super::shade::{self, Scenery};
use super::snapped::{Snapped, Unsorted, Waiting};
use super::tile::Tile;
use super::{Counters, fill};

pub struct Target<'a> {
    pub scenery: Scenery<'a>,
    pub grid: Grid,
    pub tile: &'a mut Tile,
    pub shader: &'a mut LazyCell<Box<shade::Scratch>>,
    pub counters: &'a mut Counters,
    pub queues: &'a mut Queues,
    /// Whether any cluster drawn so far has more than a flat colour.
    pub needs_shading: bool,
}

/// Triangles of the two kinds go through queues of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opacity {
    Opaque,
    CutOut,
}

/// Empty between tiles.
pub struct Queues {
    pub snapped: Box<Snapped>,
    /// By [`Opacity`].
    pub unsorted: [Unsorted; 2],
    pub tiny: Waiting,
    /// By [`Opacity`].
    pub others: [Waiting; 2],
    pub fill: fill::Scratch,
}

impl Default for Queues {
    fn default() -> Self {
        let (unsorted, tiny, others, fill) = Default::default();
        Self { snapped: bytemuck::zeroed_box(), unsorted, tiny, others, fill }
    }
}
