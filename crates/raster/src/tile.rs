//! A tile's depths and triangle ids.
//!
//! The tile is cut into strips 8 samples wide, and a strip into 16 blocks of 8x8. A block that one
//! triangle or a pair covers is stored as their planes, and its samples are written only when another
//! triangle cuts into it. So clearing, and the inside of a large triangle, cost next to nothing.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, i32x8, i32x16};

use super::counters::Counters;
use super::screen::Rect;
use super::simd::lanes::{Ints, below, lanes, load, set_bits, two, vector_starts};

pub const BLOCK: usize = 8;
pub const BLOCK_BITS: u32 = BLOCK.ilog2();
/// From a block's first sample to its last.
pub const SPAN: i32 = BLOCK as i32 - 1;
pub const STRIPS: usize = 32;
pub const BLOCKS_PER_STRIP: usize = 16;
/// In samples. The bit budget in `screen` depends on it.
pub const TILE_SIZE: [usize; 2] = [STRIPS * BLOCK, BLOCKS_PER_STRIP * BLOCK];
const ROWS: usize = TILE_SIZE[1];

/// A sample or a pixel of a tile, as two bytes.
#[inline(always)]
pub const fn place(x: i32, y: i32) -> i32 {
    y * 256 + x
}

/// A value for each sample of one row of a strip.
pub type Row = [i32; BLOCK];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Strip {
    /// The bits of each depth. Depths are never negative, so their bits order as they do.
    pub depths: [Row; ROWS],
    pub ids: [Row; ROWS],
    /// No sample of the block is farther.
    pub farthest: [f32; BLOCKS_PER_STRIP],
    /// No sample of the block is nearer. Infinite once it is expanded.
    pub nearest: [f32; BLOCKS_PER_STRIP],
    /// For each block that is not expanded, an index into [`Tile::owners`].
    pub owner: [i32; BLOCKS_PER_STRIP],
}

impl Strip {
    /// The ids of a block that is expanded.
    #[inline(always)]
    pub fn block_ids(&self, block: usize) -> &[Row; BLOCK] {
        &self.ids.as_chunks().0[below(block, BLOCKS_PER_STRIP)]
    }

    /// The depths and the ids of the vector that starts at this sample, which is a multiple of its length.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, at: usize) -> [Ints<S>; 2] {
        two!(plane => {
            let samples = [&self.depths, &self.ids][plane].as_flattened();
            Ints::<S>::from_slice(simd, &samples[at..][..lanes::<S>()])
        })
    }

    /// The converse of [`Self::load`].
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, [depths, ids]: [Ints<S>; 2], at: usize) {
        depths.store_slice(&mut self.depths.as_flattened_mut()[at..][..lanes::<S>()]);
        ids.store_slice(&mut self.ids.as_flattened_mut()[at..][..lanes::<S>()]);
    }

    /// The depth test on one sample, by its index in the strip.
    #[inline(always)]
    pub fn depth_test(&mut self, sample: usize, depth: i32, id: i32) {
        let old_depth = &mut self.depths.as_flattened_mut()[sample];
        let old_id = &mut self.ids.as_flattened_mut()[sample];
        let wins = depth >= *old_depth + i32::from(id < *old_id);
        (*old_depth, *old_id) = (depth.max(*old_depth), select_unpredictable(wins, id, *old_id));
    }

    /// A bit for each block that may have a sample as far as its lane of `depth`, or farther.
    #[inline(always)]
    pub fn open_to<S: Simd>(&self, depth: f32x16<S>) -> u16 {
        u16::from_le_bytes(self.open_halves(depth))
    }

    /// The same, a byte for the upper blocks and one for the lower.
    #[inline(always)]
    pub fn open_halves<S: Simd>(&self, depth: f32x16<S>) -> [u8; 2] {
        let bounds = f32x16::simd_from(depth.token(), self.farthest);
        let [depth, bounds]: [[f32x8<S>; 2]; 2] = [depth.split().into(), bounds.split().into()];
        two!(half => bounds[half].simd_le(depth[half]).to_bitmask() as u8)
    }
}

/// A bit for each block, by strip.
pub type Blocks = [u16; STRIPS];

/// The strip and the block of each bit that is set.
#[inline(always)]
pub fn each_block(blocks: &Blocks) -> impl Iterator<Item = (usize, usize)> + use<> {
    let words: [u64; STRIPS / 4] = bytemuck::cast(*blocks);
    let used = words.iter().rev().fold(0, |used, &word| used << 1 | u64::from(word != 0));
    let (mut used, mut first, mut word) = (set_bits(used), 0, 0);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            if word == 0 {
                let next = below(used.next()?, words.len());
                (first, word) = (next * 64, words[next]);
            }
            let bit = first + word.trailing_zeros() as usize;
            word &= word - 1;
            Some((below(bit / BLOCKS_PER_STRIP, STRIPS), bit % BLOCKS_PER_STRIP))
        },
    )
}

/// A triangle's depth over the tile, in samples from the tile's corner: one value, or one in each lane.
#[derive(Clone, Copy, Default, Zeroable)]
pub struct Plane<T> {
    pub anchor: [T; 2],
    pub depth: T,
    pub slope: [T; 2],
    /// The range of the corners' depths. Depth is clamped to it, so that rounding cannot take a thin
    /// triangle outside its cluster's bounds.
    pub least: T,
    pub most: T,
}

/// The same plane with each value mapped.
macro_rules! map_plane {
    ($plane:expr, $value:ident => $body:expr) => {
        $crate::tile::Plane {
            anchor: $crate::simd::lanes::two!(axis => { let $value = &$plane.anchor[axis]; $body }),
            depth: { let $value = &$plane.depth; $body },
            slope: $crate::simd::lanes::two!(axis => { let $value = &$plane.slope[axis]; $body }),
            least: { let $value = &$plane.least; $body },
            most: { let $value = &$plane.most; $body },
        }
    };
}
pub(crate) use map_plane;

impl Plane<f32> {
    #[inline(always)]
    pub fn splat<S: Simd, V: SimdBase<S, Element = f32>>(&self, simd: S) -> Plane<V> {
        map_plane!(self, value => V::splat(simd, *value))
    }
}

impl<V> Plane<V> {
    /// The part of the depth that depends on x.
    #[inline(always)]
    pub fn along<S: Simd>(&self, x: V) -> V
    where
        V: SimdBase<S>,
    {
        (x - self.anchor[0]) * self.slope[0] + self.depth
    }

    /// The depth at `down` samples below the anchor.
    #[inline(always)]
    pub fn depth_at<S: Simd>(&self, along: V, down: V) -> V
    where
        V: SimdBase<S>,
    {
        (along + down * self.slope[1]).max(self.least).min(self.most)
    }
}

/// What covers a whole block: one triangle, or two with the same id.
#[derive(Clone, Copy)]
pub struct Owner {
    pub planes: [Plane<f32>; 2],
    /// The second plane holds where `a * x + b * y + c` is negative.
    pub seam: [i32; 3],
    pub id: i32,
}

pub struct Tile {
    /// Its samples on the screen.
    pub rect: Rect,
    pub strips: Box<[Strip; STRIPS]>,
    /// The blocks whose rows hold their samples.
    pub expanded: Blocks,
    pub owners: Vec<Owner>,
    /// Whether any cluster drawn so far has more than a flat colour.
    pub needs_shading: bool,
}

impl Default for Tile {
    fn default() -> Self {
        Self {
            rect: Rect { first: [0; 2], last: [0; 2] },
            strips: bytemuck::zeroed_box(),
            expanded: [0; _],
            owners: Vec::new(),
            needs_shading: false,
        }
    }
}

impl Tile {
    /// The background has id 0, so a triangle exactly on the far plane still wins.
    pub fn clear(&mut self, rect: Rect, far_depth: f32) {
        (self.rect, self.needs_shading) = (rect, false);
        let (depth, least, most) = (far_depth, far_depth, far_depth);
        self.owners.clear();
        let planes = [Plane { depth, least, most, ..Plane::default() }; 2];
        self.owners.push(Owner { planes, seam: [0; 3], id: 0 });
        self.expanded = [0; _];
        for strip in self.strips.iter_mut() {
            (strip.farthest, strip.nearest, strip.owner) = ([depth; _], [depth; _], [0; _]);
        }
    }

    /// In samples.
    pub fn size(&self) -> [usize; 2] {
        [0, 1].map(|axis| (self.rect.last[axis] - self.rect.first[axis] + 1) as usize)
    }

    /// Whether the bounds show every sample of these blocks of these strips to be nearer than `depth`.
    #[inline(always)]
    pub fn bounds_hide<S: Simd>(
        &self,
        strips: Range<usize>,
        blocks: u64,
        depth: f32x16<S>,
    ) -> bool {
        let mut farthest = f32x16::splat(depth.token(), f32::INFINITY);
        for strip in &self.strips[strips] {
            farthest = farthest.min(strip.farthest);
        }
        farthest.simd_le(depth).to_bitmask() & blocks == 0
    }

    /// Gives up its contents, for the sake of memory that is already in the cache.
    #[inline(always)]
    pub fn as_scratch<const WORDS: usize>(&mut self) -> &mut [i32; WORDS] {
        bytemuck::cast_slice_mut(&mut self.strips[..])
            .first_chunk_mut()
            .expect("the strips are larger")
    }

    /// The id of every sample of a block that is not expanded.
    #[inline(always)]
    pub fn owner_id(&self, strip: usize, block: usize) -> i32 {
        self.owners
            [self.strips[below(strip, STRIPS)].owner[below(block, BLOCKS_PER_STRIP)] as usize]
            .id
    }

    pub fn count_blocks(&self, counters: &mut Counters) {
        let [strips, blocks] = self.size().map(|side| side.div_ceil(BLOCK) as u64);
        counters.mixed_blocks =
            self.expanded.iter().map(|blocks| u64::from(blocks.count_ones())).sum();
        counters.whole_blocks = strips * blocks - counters.mixed_blocks;
    }

    /// Makes sure that the rows of these blocks hold their samples.
    #[inline(always)]
    pub fn expand_all<S: Simd>(&mut self, simd: S, blocks: &Blocks) {
        let missing = std::array::from_fn(|strip| blocks[strip] & !self.expanded[strip]);
        for (strip, block) in each_block(&missing) {
            self.expand(simd, strip, block);
        }
    }

    /// Sets [`Strip::farthest`] from the samples of these blocks, which must be expanded.
    #[inline(always)]
    pub fn update_bounds<S: Simd>(&mut self, simd: S, blocks: &Blocks) {
        for (strip, block) in each_block(blocks) {
            let strip = &mut self.strips[strip];
            let depths: &[i32; BLOCK * BLOCK] =
                bytemuck::cast_ref::<[Row; BLOCK], _>(&strip.depths.as_chunks().0[block]);
            let mut farthest = Ints::<S>::splat(simd, i32::MAX);
            for at in vector_starts::<S>(depths.len()) {
                farthest = farthest.min(load::<S, Ints<S>, _>(simd, depths, at));
            }
            strip.farthest[block] = f32::from_bits(farthest.reduce_min() as u32);
        }
    }

    /// Writes out the samples of a block that is not yet expanded.
    #[inline(always)]
    pub fn expand<S: Simd>(&mut self, simd: S, strip_index: usize, block: usize) {
        let strip = &mut self.strips[below(strip_index, STRIPS)];
        let &Owner { ref planes, seam: [a, b, c], id } = &self.owners[strip.owner[block] as usize];
        strip.ids[block * BLOCK..][..BLOCK].fill([id; _]);
        let rows = &mut strip.depths[block * BLOCK..][..BLOCK];
        // Two rows at a time.
        let (twos, [x, y]) = (
            rows.as_flattened_mut().as_chunks_mut().0,
            coordinates(simd, strip_index, block * BLOCK),
        );
        let (x, y) = (x.combine(x), y.combine(y + 1));
        if id == 0 {
            twos.fill([planes[0].depth.to_bits() as i32; _]);
        } else if [a, b] == [0; 2] {
            let plane: Plane<f32x16<S>> = planes[0].splat(simd);
            let (along, mut down) =
                (plane.along(x.to_float()), y.to_float::<f32x16<S>>() - plane.anchor[1]);
            for rows in twos {
                *rows = plane.depth_at(along, down).bitcast::<i32x16<S>>().into();
                down += 2.0;
            }
        } else {
            let planes: [Plane<f32x16<S>>; 2] = two!(side => planes[side].splat(simd));
            let (mut seam, mut y) = (x * a + y * b + c, y.to_float::<f32x16<S>>());
            let along = two!(side => planes[side].along(x.to_float()));
            for rows in twos {
                let [first, second] =
                    two!(side => planes[side].depth_at(along[side], y - planes[side].anchor[1]));
                let depth: i32x16<S> = seam.simd_lt(0).select(second, first).bitcast();
                *rows = depth.into();
                (seam, y) = (seam + 2 * b, y + 2.0);
            }
        }
        strip.nearest[block] = f32::INFINITY;
        self.expanded[below(strip_index, STRIPS)] |= 1 << block;
    }
}

/// The x and y of a row's samples. Loading them is cheaper than moving a scalar into a vector.
#[inline(always)]
pub fn coordinates<S: Simd>(simd: S, strip: usize, y: usize) -> [i32x8<S>; 2] {
    static NUMBERS: [i32; TILE_SIZE[0]] = {
        let (mut values, mut index) = ([0; _], 0);
        while index < TILE_SIZE[0] {
            values[index] = index as i32;
            index += 1;
        }
        values
    };
    [
        i32x8::simd_from(simd, NUMBERS.as_chunks().0[below(strip, STRIPS)]),
        i32x8::splat(simd, NUMBERS[y]),
    ]
}
