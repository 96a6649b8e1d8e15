//! One tile while it is being drawn, and the queues between its stages.
//!
//! Each stage runs as a short loop over a whole queue. Joined into one loop, their chain of dependent
//! operations would be too long for the CPU to overlap one vector of triangles with the next.

use super::setup::{Grid, Snapped};
use super::shade::{self, Scenery};
use super::snap::Projected;
use super::tile::Tile;
use super::{Counters, fill};

pub struct Target<'a> {
    pub scenery: Scenery<'a>,
    pub grid: Grid,
    pub tile: &'a mut Tile,
    pub shader: &'a mut shade::Scratch,
    pub counters: &'a mut Counters,
    pub queues: &'a mut Queues,
}

/// Triangles of the two kinds go through queues of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opacity {
    Opaque,
    CutOut,
}

/// Empty between tiles.
#[derive(Default)]
pub struct Queues {
    /// By [`Opacity`].
    pub projected: [Projected; 2],
    pub tiny: Snapped,
    /// By [`Opacity`].
    pub others: [Snapped; 2],
    pub fill: fill::Scratch,
}
