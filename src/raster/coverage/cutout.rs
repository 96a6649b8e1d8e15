//! Runs of triangles with cut-out alpha: a sample that passes the depth test must also have half alpha.

use std::cell::LazyCell;

use fearless_simd::i32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::fragments::{self, Fragments};
use super::scan::{Run, Scan};
use super::snapped::MAX_WAITING;
use super::table::Table;
use crate::raster::scene::screen_door::ScreenDoor;
use crate::raster::shading;
use crate::raster::shading::context::ShadingContext;
use crate::raster::shading::corners::MAX_SURFACES;
use crate::raster::shading::points::{Cells, Points, SPARE_PLACE, place};
use crate::raster::shading::sampler::LANES;
use crate::raster::shading::surface::Surfaces;
use crate::raster::simd::lanes::{Ints, load, store, two, vector_starts};
use crate::raster::tile::{BLOCK, Coordinates, Tile};

const _: () = assert!(MAX_WAITING <= MAX_SURFACES);

#[derive(Default)]
pub struct Cutouts {
    shader: LazyCell<Box<shading::Scratch>>,
    fragments: Fragments,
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
        let (shader, fragments) = (&mut **self.shader, &mut self.fragments);
        let surfaces = &Surfaces::new(simd, context, &table.ids[..table.len], &mut shader.surfaces);
        let (points, cells) = (&mut shader.points, Cells::new(context.screen, tile.rect, 1));
        // A triangle's runs share vectors if they follow one another.

        radsort::sort_by_key(words, |word| Run::unpack(word).triangle as u8);
        let mut last_triangle = usize::MAX;
        for word in &*words {
            let run = Run::unpack(word);
            let mut scan = Scan::new(simd, table, run);
            let door = context.screen_door(table.ids[run.triangle]);
            let [columns, _] = Coordinates::whole(simd, run.strip, 0);
            for top in (run.top..run.bottom + 1).step_by(BLOCK) {
                let is_new = std::mem::replace(&mut last_triangle, run.triangle) != run.triangle;
                let mut end = points.begin(simd, run.triangle, is_new);
                let mut places: i32x8<S> = columns + place(0, top as i32);
                let rows = &tile.strips[run.strip].rows[top..(top + BLOCK).min(run.bottom + 1)];
                for (down, row) in rows.iter().enumerate() {
                    let (mut lost, depth) = scan.test(row);
                    if door != ScreenDoor::OPAQUE {
                        lost |= door.gaps(simd, top + down);
                    }
                    let kept = two!(field => [places, depth][field].compress(!lost));
                    store(kept[0], &mut points.places, end);
                    // The colours are free to hold the depths.
                    store(kept[1], &mut points.colours, end);
                    (places, end) =
                        (places + place(0, 1), end + (!lost).to_bitmask().count_ones() as usize);
                }
                points.len = end;
                if points.is_full() {
                    keep_opaque(simd, (points, surfaces, cells), table, (fragments, tile));
                }
            }
        }
        keep_opaque(simd, (points, surfaces, cells), table, (fragments, tile));
    }
}

#[simd]
#[inline(never)]
fn keep_opaque<S: Simd>(
    simd: S,
    (points, surfaces, cells): (&mut Points, &Surfaces<'_>, Cells),
    table: &Table,
    (fragments, tile): (&mut Fragments, &mut Tile),
) {
    points.pad(simd);
    points.find_alpha(simd, surfaces, cells);
    for (first, triangle) in points.vectors() {
        for at in vector_starts::<S>(LANES).map(|start| first + start) {
            let (places, id): (Ints<S>, _) = (load(simd, &points.places, at), table.ids[triangle]);
            let fields = [places, load(simd, &points.colours, at), Ints::<S>::splat(simd, id)];
            let keep = points.is_opaque(simd, at) & places.simd_lt(SPARE_PLACE);
            fragments.push(simd, tile, fields, keep);
        }
    }
    points.len = 0;
    fragments::apply(simd, tile, fragments);
}
