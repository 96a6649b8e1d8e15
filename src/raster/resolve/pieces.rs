//! Lists which samples of each block each triangle has won.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::raster::cull::{Finish, Plan};
use crate::raster::lanes::set_bits;
use crate::raster::tile::{BLOCK, BLOCKS_PER_STRIP, Tile};

/// Strips whose blocks take turns. They stay in the cache meanwhile.
const STRIPS_AT_ONCE: usize = 2;
const RING: usize = STRIPS_AT_ONCE * BLOCKS_PER_STRIP;

#[derive(Clone, Copy, Default)]
pub struct Piece {
    /// Bit `8 * row + column` for each sample.
    pub samples: u64,
    /// For a flat draw, which is listed once for all of its triangles, its first id.
    pub id: i32,
    pub strip: u16,
    pub block: u16,
}

#[derive(Default)]
pub struct Pieces {
    /// By [`Finish`], with cut-outs among the textured. Those that need shading are sorted by id.
    pub by_finish: [Vec<Piece>; 3],
}

impl Pieces {
    /// Adds the piece with this id, and returns its samples. `find` gives those of a range of ids.
    #[inline(always)]
    fn add(&mut self, plan: &Plan<'_>, piece: Piece, find: impl FnOnce(i32, i32) -> u64) -> u64 {
        let span = plan.span(piece.id);
        let (id, end_id) = match span.finish {
            Finish::Flat => (span.first_id, span.end_id),
            _ => (piece.id, piece.id + 1),
        };
        let samples = find(id, end_id);
        self.by_finish[span.finish.min(Finish::Textured) as usize].push(Piece {
            samples,
            id,
            ..piece
        });
        samples
    }
}

#[simd]
#[inline(never)]
pub fn list<S: Simd>(simd: S, tile: &Tile, plan: &Plan<'_>, pieces: &mut Pieces) {
    let [strips, blocks] = tile.size().map(|side| side.div_ceil(BLOCK));
    pieces.by_finish.iter_mut().for_each(Vec::clear);
    for first in (0..strips).step_by(STRIPS_AT_ONCE) {
        // Blocks go round a ring while they have samples left, so that no branch waits on how many.
        let (mut ring, mut head, mut tail) = ([Piece::default(); RING], 0, 0);
        for strip in first..strips.min(first + STRIPS_AT_ONCE) {
            let (all, expanded) = ((1 << blocks) - 1, u64::from(tile.expanded[strip]));
            let whole = |block: usize| Piece {
                samples: u64::MAX,
                id: 0,
                strip: strip as u16,
                block: block as u16,
            };
            for block in set_bits(all & !expanded) {
                pieces.add(
                    plan,
                    Piece { id: tile.owner_id(strip, block), ..whole(block) },
                    |_, _| u64::MAX,
                );
            }
            for block in set_bits(all & expanded) {
                ring[tail % RING] = whole(block);
                tail += 1;
            }
        }
        while head != tail {
            let rest = ring[head % RING];
            let rows = tile.rows_of(rest.strip.into(), rest.block.into());
            let sample = rest.samples.trailing_zeros() as usize;
            let id = rows[sample / BLOCK % BLOCK].id[sample % BLOCK];
            let taken = pieces.add(
                plan,
                Piece { id, ..rest },
                #[inline(always)]
                |id, end_id| {
                    let mut samples = 0;
                    for (y, row) in rows.iter().enumerate() {
                        // One signed comparison tests the range, once it is moved to the lowest values.
                        let is_in = (row.ids(simd) + i32::MIN.wrapping_sub(id))
                            .simd_lt(i32::MIN + (end_id - id));
                        samples |= is_in.to_bitmask() << (y * BLOCK);
                    }
                    samples
                },
            );
            ring[tail % RING] = Piece { samples: rest.samples & !taken, ..rest };
            (head, tail) = (head + 1, tail + usize::from(rest.samples != taken));
        }
    }
    for shaded in &mut pieces.by_finish[Finish::Smooth as usize..] {
        radsort::sort_by_key(shaded, |piece| piece.id as u32);
    }
}
