//! Runs the stages over a frame's tiles, on whichever rayon pool it is called from.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::cluster::{Batch, LANES};
use super::cull::{self, ClusterInView, Plan};
use super::fill;
use super::project::{self, Queues, Target};
use super::resolve::{self, Canvas, Palette};
use super::screen::{Rect, Screen};
use super::surface::Surfaces;
use super::tile::{TILE_SIZE, Tile};
use super::visibility::{self, Sample};
use super::{Counters, Gamma, SimdLevel, Stage, Supersampling, Visibility};
use crate::image::Image;

thread_local! {
    static TILE: RefCell<(Tile, Box<Queues>, Canvas)> = RefCell::default();
}

/// Keeps its buffers from one frame to the next, and nothing that affects a pixel.
#[derive(Default)]
pub struct Renderer {
    simd: SimdLevel,
    plan: Plan,
}

impl Renderer {
    pub fn new(simd: SimdLevel) -> Self {
        Self { simd, plan: Plan::default() }
    }

    pub fn render(
        &mut self,
        stage: &Stage<'_>,
        samples: Supersampling,
        gamma: Gamma,
        image: &mut Image,
    ) -> Counters {
        let (level, screen) = (self.simd.level, Screen::new(&stage.lens, samples));
        let pixels = image.reshape(stage.lens.width, stage.lens.height).as_chunks_mut::<3>().0;
        self.each_tile(stage, &screen, gamma, pixels, samples as usize, |tile, palette, rows| {
            resolve_tile(level, samples, tile, palette, rows);
        })
    }

    /// Which polygon wins each sample, and at what depth. It takes 8 bytes a sample.
    pub fn visibility(&mut self, stage: &Stage<'_>, samples: Supersampling) -> Visibility {
        let screen = Screen::new(&stage.lens, samples);
        let mut winners =
            vec![Sample::default(); screen.size[0] as usize * screen.size[1] as usize];
        self.each_tile(stage, &screen, Gamma::Linear, &mut winners, 1, |tile, _, rows| {
            visibility::read_tile(tile, rows)
        });
        Visibility::new(stage, &screen, &self.plan, winners)
    }

    /// Whether any sample shows more than the background.
    pub fn draws_anything(&mut self, stage: &Stage<'_>, samples: Supersampling) -> bool {
        let (screen, found) = (Screen::new(&stage.lens, samples), AtomicBool::new(false));
        let mut nothing = vec![(); screen.size[0] as usize * screen.size[1] as usize];
        self.each_tile(stage, &screen, Gamma::Linear, &mut nothing, 1, |tile, _, _| {
            found.fetch_or(tile.shows_anything(), Ordering::Relaxed);
        });
        found.into_inner()
    }

    /// Draws each tile, then lets `finish` write its rows of `out`, which has a value for each `side` samples squared.
    fn each_tile<T: Send>(
        &mut self,
        stage: &Stage<'_>,
        screen: &Screen,
        gamma: Gamma,
        out: &mut [T],
        side: usize,
        finish: impl Fn(&mut Tile, &mut Palette<'_>, &mut [&mut [T]]) + Sync,
    ) -> Counters {
        let (level, start) = (self.simd.level, Instant::now());
        dispatch!(level, simd => cull::plan(simd, &mut self.plan, stage, screen, gamma));
        let mut bins = std::mem::take(&mut self.plan.bins);
        let plan = &self.plan;
        let mut rows: Vec<Vec<&mut [T]>> =
            bins.iter().map(|_| Vec::with_capacity(TILE_SIZE[1] / side)).collect();
        let (width, [tile_width, tile_height]) =
            (screen.size[0] as usize / side, TILE_SIZE.map(|size| size / side));
        for (band, tiles) in
            out.chunks_mut(width * tile_height).zip(rows.chunks_mut(plan.tiles_across))
        {
            for mut row in band.chunks_mut(width) {
                for rows in tiles.iter_mut() {
                    rows.extend(row.split_off_mut(..tile_width.min(row.len())));
                }
            }
        }
        let mut total = Counters {
            draws_in_view: plan.spans.len() as u64 - 1,
            clusters_in_view: plan.clusters.len() as u64,
            setup_time: start.elapsed(),
            ..Counters::default()
        };

        let surfaces = &Surfaces::new(stage, screen, plan);
        let draw = |(index, (bin, rows)): (usize, (&mut Vec<u64>, &mut Vec<&mut [T]>))| {
            let place = [index % plan.tiles_across, index / plan.tiles_across];
            let first = [0, 1].map(|axis| (place[axis] * TILE_SIZE[axis]) as i32);
            let last = [0, 1]
                .map(|axis| (first[axis] + TILE_SIZE[axis] as i32).min(screen.size[axis]) - 1);
            TILE.with_borrow_mut(|(tile, queues, canvas)| {
                let (start, mut counters) = (Instant::now(), Counters::default());
                tile.clear(Rect { first, last }, screen.least_depth);
                let mut target = Target {
                    screen,
                    tile,
                    surfaces,
                    counters: &mut counters,
                    queues,
                    is_cutout: false,
                    needs_shading: false,
                };
                draw_tile(level, stage, plan, bin, &mut target);
                let (needs_shading, tile_time) = (target.needs_shading, start.elapsed());
                let (whole_blocks, mixed_blocks) = tile.block_counts();
                finish(tile, &mut Palette { plan, surfaces, gamma, canvas, needs_shading }, rows);
                Counters {
                    whole_blocks,
                    mixed_blocks,
                    tile_time,
                    shading_time: start.elapsed() - tile_time,
                    ..counters
                }
            })
        };
        let each: Vec<Counters> =
            bins.par_iter_mut().zip(&mut rows).enumerate().with_max_len(1).map(draw).collect();
        each.into_iter().for_each(|counters| total += counters);
        self.plan.bins = bins;
        total
    }
}

fn draw_tile(
    level: Level,
    stage: &Stage<'_>,
    plan: &Plan,
    bin: &mut [u64],
    target: &mut Target<'_, '_>,
) {
    bin.sort_unstable();
    dispatch!(level, simd => draw_clusters(simd, stage, plan, bin, target));
}

#[simd]
#[inline(never)]
fn draw_clusters<S: Simd>(
    simd: S,
    stage: &Stage<'_>,
    plan: &Plan,
    bin: &[u64],
    target: &mut Target<'_, '_>,
) {
    let batches_of = |cluster: &ClusterInView| {
        stage.draws[plan.spans[cluster.span as usize].draw as usize]
            .mesh
            .clusters()
            .batches(cluster.cluster)
    };
    // One cluster waits while the next is found, so that its triangles are fetched as this one is drawn.
    let mut waiting: Option<(&ClusterInView, &[Batch])> = None;
    let mut may_be_hidden = false;
    for key in bin.iter().map(Some).chain([None]) {
        let next = key.map(|&key| &plan.clusters[key as u32 as usize]);
        if let Some(next) = next
            && target.tile.hides(simd, next.footprint.rect, next.footprint.nearest)
        {
            continue;
        }
        let next = next.map(|next| (next, batches_of(next)));
        let Some((cluster, batches)) = std::mem::replace(&mut waiting, next) else { continue };
        // The cluster before it was drawn after it was tested.
        if std::mem::take(&mut may_be_hidden)
            && target.tile.hides(simd, cluster.footprint.rect, cluster.footprint.nearest)
        {
            continue;
        }
        let large_before = target.counters.large_triangles;
        target.counters.clusters_drawn += 1;
        let (span, matrix) =
            (&plan.spans[cluster.span as usize], &plan.transforms[cluster.span as usize]);
        target.is_cutout = span.is_cutout;
        target.needs_shading |= !span.is_flat;
        let upcoming = next.map_or(&[][..], |(_, batches)| batches);
        for (index, batch) in batches.iter().enumerate() {
            upcoming.get(index).into_iter().for_each(Batch::prefetch);
            project::batch(
                simd,
                target,
                batch,
                matrix,
                span.first_id,
                cluster.footprint.needs_clip,
            );
        }
        if target.queues.others.len > 0 {
            fill::others(simd, target);
        }
        may_be_hidden = target.counters.large_triangles > large_before;
    }
    fill::tiny_batches(simd, target, target.queues.tiny.len.div_ceil(LANES));
    target.counters.clusters_hidden = bin.len() as u64 - target.counters.clusters_drawn;
}

fn resolve_tile(
    level: Level,
    samples: Supersampling,
    tile: &Tile,
    palette: &mut Palette<'_>,
    rows: &mut [&mut [[u8; 3]]],
) {
    dispatch!(level, simd => match samples {
        Supersampling::One => resolve::tile::<_, 1>(simd, tile, palette, rows),
        Supersampling::Two => resolve::tile::<_, 2>(simd, tile, palette, rows),
        Supersampling::Four => resolve::tile::<_, 4>(simd, tile, palette, rows),
    });
}
