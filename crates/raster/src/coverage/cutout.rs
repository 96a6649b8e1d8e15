//! Runs of triangles with cut-out alpha: a sample that passes the depth test must also have half alpha.

use std::cell::LazyCell;

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::fragments::{self, Fragments};
use super::scan::{Run, Scan};
use super::table::Table;
use crate::scene::screen_door::ScreenDoor;
use crate::shading::MAX_SURFACES;
use crate::shading::context::ShadingContext;
use crate::shading::points::{Assigned, Cells, MAX_POINTS, Owner, Points, SPARE_PLACE};
use crate::shading::surface::{self, Surfaces};
use crate::simd::lanes::{Ints, load, store, two, vector_starts};
use crate::tile::{BLOCK, Tile, place};

pub struct Cutouts {
    scratch: LazyCell<Box<(surface::Scratch, Candidates)>>,
    fragments: Fragments,
}

impl Default for Cutouts {
    fn default() -> Self {
        Self { scratch: LazyCell::new(bytemuck::zeroed_box), fragments: Fragments::default() }
    }
}

/// The samples that have passed the depth test, and wait for the alpha test.
#[derive(Zeroable)]
struct Candidates {
    points: Points,
    depths: [i32; MAX_POINTS],
}

impl Cutouts {
    #[simd]
    #[inline(never)]
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        tile: &mut Tile,
        (table, context): (&Table, &ShadingContext<'_>),
        words: &mut [i32],
    ) {
        let ((scratch, candidates), fragments) = (&mut **self.scratch, &mut self.fragments);
        let cells = &Cells::new(context.screen, tile.rect, 1);
        let triangle = |word: &i32| Run::unpack(word).triangle;
        let span = |word: &i32| context.plan.ids.span(table.ids[triangle(word)]);
        // The table lists a cluster's triangles together, so sorting also groups the runs by draw.
        radsort::sort_by_key(words, |word| triangle(word) as u8);
        let key = |word: &i32| (span(word).draw, triangle(word) / MAX_SURFACES);
        for words in words.chunk_by(|a, b| key(a) == key(b)) {
            let by_triangle = words.chunk_by(|a, b| triangle(a) == triangle(b));
            let span = span(&words[0]);
            let draw = &context.scene.draws[span.draw as usize];
            let (mut ids, mut corners, mut count) = ([0; _], [[0; 3]; MAX_SURFACES], 0);
            for words in by_triangle.clone() {
                ids[count] = table.ids[triangle(&words[0])];
                corners[count] = *draw.mesh.corners().of((ids[count] - span.first_id) as u32);
                count += 1;
            }
            let (ids, triangles) = (&ids, (draw, &corners[..count]));
            let surfaces = &Surfaces::new::<S, false>(simd, context, triangles, scratch);
            for (surface, words) in by_triangle.enumerate() {
                for run in words.iter().map(Run::unpack) {
                    for column in Scan::<S>::columns() {
                        let mut scan = Scan::new(simd, table, run, column);
                        for block in run.top / BLOCK..run.bottom / BLOCK + 1 {
                            let top = block * BLOCK;
                            let part = Run {
                                top: run.top.max(top),
                                bottom: run.bottom.min(top + BLOCK - 1),
                                ..run
                            };
                            candidates.points.assign::<S>(
                                candidates.points.len,
                                BLOCK * BLOCK,
                                surface,
                            );
                            candidates.add(
                                simd,
                                tile,
                                (part, column, &mut scan),
                                draw.paint.opacity,
                            );
                            if candidates.points.is_full() {
                                candidates.keep_opaque(
                                    simd,
                                    (surfaces, ids, cells),
                                    fragments,
                                    tile,
                                );
                            }
                        }
                    }
                }
                candidates.points.pad(simd);
                if candidates.points.is_full() || surface + 1 == count {
                    candidates.keep_opaque(simd, (surfaces, ids, cells), fragments, tile);
                }
            }
        }
    }
}

impl Candidates {
    /// The run may have up to a block's rows.
    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        tile: &Tile,
        (run, column, scan): (Run, usize, &mut Scan<S>),
        door: ScreenDoor,
    ) {
        let (strip, mut end) = (&tile.strips[run.strip], self.points.len);
        for at in Scan::<S>::samples(run, column).step_by(Scan::<S>::STEP) {
            let depths = scan.next_depths();
            let mut wins = !scan.loses(depths, strip.load(simd, at));
            if door != ScreenDoor::OPAQUE {
                wins &= !door.gaps(simd, at);
            }
            let [x, y] = Scan::coordinates(simd, run.strip, at);
            let kept = two!(field => [y * place(0, 1) + x, depths][field].compress(wins));
            store(kept[0], &mut self.points.places, end);
            store(kept[1], &mut self.depths, end);
            end += wins.to_bitmask().count_ones() as usize;
        }
        self.points.len = end;
    }

    /// Draws those that have half alpha, and empties the list. `ids` go by surface.
    #[simd]
    #[inline(never)]
    fn keep_opaque<S: Simd>(
        &mut self,
        simd: S,
        (surfaces, ids, cells): (&Surfaces<'_>, &[i32; MAX_SURFACES], &Cells),
        fragments: &mut Fragments,
        tile: &mut Tile,
    ) {
        let points = &mut self.points;
        points.pad(simd);
        points.locate(simd, cells);
        points.find_alpha(simd, surfaces);
        for at in vector_starts::<S>(points.len.min(MAX_POINTS)) {
            let [places, alphas]: [Ints<S>; 2] =
                [load(simd, &points.places, at), load(simd, &points.results, at)];
            let id = Ints::<S>::splat(simd, ids[Assigned.surface::<S>(points, at)]);
            let keep = alphas.simd_ge(128) & places.simd_lt(SPARE_PLACE);
            fragments.push(simd, tile, [places, load(simd, &self.depths, at), id], keep);
        }
        points.len = 0;
        fragments::apply(simd, tile, fragments);
    }
}
