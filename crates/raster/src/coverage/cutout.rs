//! Runs of triangles with cut-out alpha: a sample that passes the depth test must also have half alpha.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::fragments::{self, Fragment, Fragments};
use super::scan::{Run, Scan};
use super::table::Table;
use crate::scene::screen_door::ScreenDoor;
use crate::shading::MAX_SURFACES;
use crate::shading::context::ShadingContext;
use crate::shading::points::{Cells, Point, Points, SPARE_ROW};
use crate::shading::shader::{MAX_POINTS, Shader};
use crate::shading::surface::{self, SurfaceScratch, Surfaces, Wanted};
use crate::simd::lanes::{Ints, load, store, two, vector_starts};
use crate::tile::{BLOCK, Strip, Tile, place};

#[derive(Zeroable)]
pub struct Cutouts {
    scratch: SurfaceScratch,
    candidates: Candidates,
    fragments: Fragments,
}

/// The samples that have passed the depth test, and wait for the alpha test.
#[derive(Zeroable)]
struct Candidates {
    points: Points,
    depths: [i32; MAX_POINTS],
    shader: Shader,
}

impl Cutouts {
    #[simd]
    #[inline(never)]
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        tile: &mut Tile,
        table: &Table,
        context: &ShadingContext<'_>,
        words: &mut [i32],
    ) {
        let Self { scratch, candidates, fragments } = self;
        candidates.points.cells = Cells::new(context.screen, tile.rect, 1);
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
            let (ids, triangles) = (&ids, &corners[..count]);
            let surfaces = &surface::set_up(simd, context, draw, triangles, Wanted::Alpha, scratch);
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
                            let strip = &tile.strips[run.strip];
                            candidates.add(
                                simd,
                                strip,
                                part,
                                &mut scan,
                                surface,
                                draw.paint.opacity,
                            );
                            if candidates.points.is_full() {
                                candidates.keep_opaque(simd, surfaces, ids, fragments, tile);
                            }
                        }
                    }
                }
                candidates.points.pad(simd);
                if candidates.points.is_full() || surface + 1 == count && candidates.points.len > 0
                {
                    candidates.keep_opaque(simd, surfaces, ids, fragments, tile);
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
        strip: &Strip,
        run: Run,
        scan: &mut Scan<S>,
        surface: usize,
        door: ScreenDoor,
    ) {
        let mut end = self.points.len;
        for at in scan.samples(run) {
            let depths = scan.next_depths();
            let mut wins = !scan.loses(depths, strip.load(simd, at));
            if door != ScreenDoor::OPAQUE {
                wins &= !door.gaps(simd, at);
            }
            let [x, y] = Scan::coordinates(simd, run.strip, at);
            let [samples, surface] =
                two!(field => Ints::<S>::splat(simd, [1, surface as i32][field]));
            let points = Point { place: y * place(0, 1) + x, samples, surface }.pack();
            let kept = two!(field => [points, depths][field].compress(wins));
            store(kept[0], &mut self.points.words, end);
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
        surfaces: &Surfaces<'_>,
        ids: &[i32; MAX_SURFACES],
        fragments: &mut Fragments,
        tile: &mut Tile,
    ) {
        let points = &mut self.points;
        points.pad(simd);
        self.shader.sample(simd, surfaces, points, Wanted::Alpha);
        for at in vector_starts::<S>(points.len.min(MAX_POINTS)) {
            let (places, id) =
                (points.load(simd, at).place, Ints::<S>::splat(simd, ids[points.surface(at)]));
            let keep = load::<S, Ints<S>, _>(simd, &self.shader.taps[0], at).simd_ge(128)
                & places.simd_lt(place(0, SPARE_ROW));
            fragments.push(
                simd,
                tile,
                Fragment { place: places, depth: load(simd, &self.depths, at), id },
                keep,
            );
        }
        points.len = 0;
        fragments::apply(simd, tile, fragments);
    }
}
