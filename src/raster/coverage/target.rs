//! One tile while it is being drawn, and the queues between its stages.

use std::cell::LazyCell;

use super::fill;
use super::setup::Grid;
use super::snapped::{Snapped, Unsorted, Waiting};
use crate::raster::counters::Counters;
use crate::raster::scene::Draw;
use crate::raster::scene::screen_door::ScreenDoor;
use crate::raster::shading;
use crate::raster::shading::context::Scenery;
use crate::raster::tile::Tile;

pub struct Target<'a> {
    pub scenery: Scenery<'a>,
    pub grid: Grid,
    pub tile: &'a mut Tile,
    pub shader: &'a mut LazyCell<Box<shading::Scratch>>,
    pub counters: &'a mut Counters,
    pub queues: &'a mut Queues,
    /// Whether any cluster drawn so far has more than a flat colour.
    pub needs_shading: bool,
}

/// Triangles of each kind go through queues of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opacity {
    Opaque,
    ScreenDoor,
    /// It may have a screen door too.
    CutOut,
}

impl Opacity {
    #[inline(always)]
    pub fn of(draw: &Draw<'_>) -> Self {
        match draw.mapping() {
            Some(mapping) if mapping.cutout => Self::CutOut,
            _ if draw.paint.opacity == ScreenDoor::OPAQUE => Self::Opaque,
            _ => Self::ScreenDoor,
        }
    }
}

/// Empty between tiles.
pub struct Queues {
    pub snapped: Box<Snapped>,
    /// By [`Opacity`].
    pub unsorted: [Unsorted; 3],
    pub tiny: Waiting,
    /// By [`Opacity`].
    pub others: [Waiting; 3],
    pub fill: fill::Scratch,
}

impl Default for Queues {
    fn default() -> Self {
        let (unsorted, tiny, others, fill) = Default::default();
        Self { snapped: bytemuck::zeroed_box(), unsorted, tiny, others, fill }
    }
}
