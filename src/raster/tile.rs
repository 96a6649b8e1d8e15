//! A tile's depths and triangle ids.
//!
//! The tile is cut into strips 8 samples wide, and a strip into 16 blocks of 8x8. A block that one
//! triangle covers is stored as that triangle's plane, and its samples are written only when another
//! triangle cuts into it. So clearing, and the inside of a large triangle, cost next to nothing.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, i32x8};

use super::lanes::{bit_range, set_bits};
use super::screen::Rect;

pub const BLOCK: usize = 8;
pub const STRIPS: usize = 32;
pub const BLOCKS_PER_STRIP: usize = 16;
/// In samples. The bit budget in `screen` depends on it.
pub const TILE_SIZE: [usize; 2] = [STRIPS * BLOCK, BLOCKS_PER_STRIP * BLOCK];
pub const COLUMNS: [i32; BLOCK] = [0, 1, 2, 3, 4, 5, 6, 7];

/// One cache line. Depths are never negative, so their bits order as they do.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Row {
    pub depth: [i32; BLOCK],
    pub id: [i32; BLOCK],
}

impl Row {
    #[inline(always)]
    pub fn ids<S: Simd>(&self, simd: S) -> i32x8<S> {
        self.id.simd_into(simd)
    }
}

#[derive(Clone)]
pub struct Strip {
    pub rows: [Row; TILE_SIZE[1]],
    /// No sample of the block is farther.
    pub farthest: [f32; BLOCKS_PER_STRIP],
    /// No sample of the block is nearer. Infinite once it is expanded.
    pub nearest: [f32; BLOCKS_PER_STRIP],
    /// The index of the plane of each block that is not expanded.
    pub owner: [i32; BLOCKS_PER_STRIP],
    /// A bit for each block whose rows hold its samples.
    pub expanded: u64,
}

/// A triangle's id and its depth over the tile, in samples from the tile's corner.
#[derive(Clone, Copy, Default)]
pub struct Plane {
    pub anchor: [f32; 2],
    pub depth: f32,
    pub slope: [f32; 2],
    /// The range of the corners. Rounding must not take a sliver outside its cluster's bounds.
    pub least: f32,
    pub most: f32,
    pub id: i32,
}

impl Plane {
    /// The part of the depth that depends on x.
    #[inline(always)]
    pub fn along<S: Simd, V: SimdBase<S, Element = f32>>(&self, x: V) -> V {
        self.along_from_anchor(x - self.anchor[0])
    }

    #[inline(always)]
    pub fn along_from_anchor<S: Simd, V: SimdBase<S, Element = f32>>(&self, across: V) -> V {
        across * self.slope[0] + self.depth
    }

    /// The depth at `down` samples below the anchor.
    #[inline(always)]
    pub fn depth_at<S: Simd, V: SimdBase<S, Element = f32>>(&self, along: V, down: V) -> V {
        (along + down * self.slope[1]).max(self.least).min(self.most)
    }
}

pub struct Tile {
    /// Its samples on the screen.
    pub rect: Rect,
    pub strips: Box<[Strip; STRIPS]>,
    pub planes: Vec<Plane>,
}

impl Default for Tile {
    fn default() -> Self {
        let blank = Strip {
            rows: [Row::default(); _],
            farthest: [0.0; _],
            nearest: [0.0; _],
            owner: [0; _],
            expanded: 0,
        };
        let strips = vec![blank; STRIPS].try_into().ok().expect("the vector has STRIPS strips");
        Self { rect: Rect { first: [0; 2], last: [0; 2] }, strips, planes: Vec::new() }
    }
}

impl Tile {
    /// The background has id 0, so a triangle exactly on the far plane still wins.
    pub fn clear(&mut self, rect: Rect, least_depth: f32) {
        self.rect = rect;
        self.planes.clear();
        self.planes.push(Plane {
            depth: least_depth,
            least: least_depth,
            most: least_depth,
            ..Plane::default()
        });
        for strip in self.strips.iter_mut() {
            (strip.farthest, strip.nearest) = ([least_depth; _], [least_depth; _]);
            (strip.owner, strip.expanded) = ([0; _], 0);
        }
    }

    /// In samples.
    pub fn size(&self) -> [usize; 2] {
        [0, 1].map(|axis| (self.rect.last[axis] - self.rect.first[axis] + 1) as usize)
    }

    /// A block's samples, if it is expanded.
    #[inline(always)]
    pub fn block_rows(&self, strip: usize, block: usize) -> Option<&[Row; BLOCK]> {
        let (strip, block) = (&self.strips[strip % STRIPS], block % BLOCKS_PER_STRIP);
        (strip.expanded >> block & 1 != 0).then(|| &strip.rows.as_chunks().0[block])
    }

    /// The id of every sample of a block that is not expanded.
    #[inline(always)]
    pub fn owner_id(&self, strip: usize, block: usize) -> i32 {
        self.planes[self.strips[strip % STRIPS].owner[block % BLOCKS_PER_STRIP] as usize].id
    }

    pub fn shows_anything(&self) -> bool {
        let [width, height] = self.size();
        let mut corners =
            (0..width).step_by(BLOCK).flat_map(|x| (0..height).step_by(BLOCK).map(move |y| (x, y)));
        corners.any(|(x, y)| match self.block_rows(x / BLOCK, y / BLOCK) {
            Some(rows) => rows
                .iter()
                .take(height - y)
                .flat_map(|row| row.id.iter().take(width - x))
                .any(|&id| id != 0),
            None => self.owner_id(x / BLOCK, y / BLOCK) != 0,
        })
    }

    /// The blocks that are whole, and those that are expanded.
    pub fn block_counts(&self) -> (u64, u64) {
        let [strips, blocks] = self.size().map(|side| side.div_ceil(BLOCK) as u64);
        let expanded = self.strips.iter().map(|strip| u64::from(strip.expanded.count_ones())).sum();
        (strips * blocks - expanded, expanded)
    }

    /// Makes sure that the rows of these blocks of a strip hold their samples.
    #[inline(always)]
    pub fn expand<S: Simd>(&mut self, simd: S, strip_index: usize, blocks: u64) {
        let strip = &mut self.strips[strip_index];
        for block in set_bits(blocks & !strip.expanded) {
            let block = block % BLOCKS_PER_STRIP;
            let plane = self.planes[strip.owner[block] as usize];
            let rows = &mut strip.rows[block * BLOCK..][..BLOCK];
            if plane.id == 0 {
                rows.fill(Row { depth: [plane.depth.to_bits() as i32; _], id: [0; _] });
            } else {
                let columns = i32x8::simd_from(simd, COLUMNS) + (strip_index * BLOCK) as i32;
                let along = plane.along(columns.to_float::<f32x8<S>>());
                let mut down = f32x8::splat(simd, (block * BLOCK) as i32 as f32 - plane.anchor[1]);
                for row in rows {
                    *row = Row {
                        depth: plane.depth_at(along, down).bitcast::<i32x8<S>>().into(),
                        id: [plane.id; _],
                    };
                    down += 1.0;
                }
            }
            strip.nearest[block] = f32::INFINITY;
            strip.expanded |= 1 << block;
        }
    }

    /// Whether every sample of `rect` is already nearer than `depth`.
    #[inline(always)]
    pub fn hides<S: Simd>(&mut self, simd: S, rect: Rect, depth: f32) -> bool {
        let local = |axis: usize, at: i32| {
            at.max(self.rect.first[axis]).min(self.rect.last[axis]) - self.rect.first[axis]
        };
        let (left, right) = (local(0, rect.first[0]), local(0, rect.last[0]));
        let (top, bottom) = (local(1, rect.first[1]) as usize, local(1, rect.last[1]) as usize);
        let blocks = bit_range(top / BLOCK, bottom / BLOCK);
        for index in left as usize / BLOCK..right as usize / BLOCK + 1 {
            let strip = &mut self.strips[index];
            let open = f32x16::simd_from(simd, strip.farthest).simd_le(depth).to_bitmask() & blocks;
            if open & !strip.expanded != 0 {
                return false;
            }
            let columns = i32x8::simd_from(simd, COLUMNS) + (index * BLOCK) as i32;
            let within = columns.simd_ge(left) & columns.simd_le(right);
            for block in set_bits(open) {
                let rows =
                    &strip.rows[top.max(block * BLOCK)..(bottom + 1).min(block * BLOCK + BLOCK)];
                let mut farthest = i32x8::splat(simd, i32::MAX);
                for row in rows {
                    farthest = farthest.min(row.depth);
                }
                if (farthest.simd_le(depth.to_bits() as i32) & within).any_true() {
                    return false;
                }
                if rows.len() == BLOCK {
                    strip.farthest[block % BLOCKS_PER_STRIP] =
                        f32::from_bits(farthest.reduce_min() as u32);
                }
            }
        }
        true
    }
}
