//! Runs the stages over a frame's tiles, on whichever rayon pool it is called from.

use std::cell::RefCell;
use std::time::Instant;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::binning::bins::{Bin, Bins};
use super::binning::cull::{self, Plan};
use super::binning::ids::Purpose;
use super::counters::Counters;
use super::coverage::classify::Classifier;
use super::coverage::draw;
use super::resolve;
use super::scene::RenderScene;
use super::scene::colour::Gamma;
use super::screen::{Rect, Screen, Supersampling};
use super::shading::context::ShadingContext;
use super::simd::level::SimdLevel;
use super::tile::{TILE_SIZE, Tile};
use super::visibility::{self, Sample, Visibility};

thread_local! {
    static WORKSPACE: RefCell<Workspace> = RefCell::new(Workspace {
 tile: Tile::default(),
 classifier: bytemuck::zeroed_box(),
 resolve: Default::default(),
});
}

/// A thread's memory for one tile.
struct Workspace {
    tile: Tile,
    classifier: Box<Classifier>,
    resolve: resolve::ResolveScratch,
}

/// Keeps its buffers from one frame to the next, and nothing that affects a pixel.
#[derive(Default)]
pub struct Renderer {
    simd: SimdLevel,
    bins: Bins,
}

impl Renderer {
    pub fn new(simd: SimdLevel) -> Self {
        Self { simd, bins: Bins::default() }
    }

    /// Fills `rgb`, which has three bytes for each pixel of the projection.
    pub fn render(
        &mut self,
        scene: &RenderScene<'_>,
        samples: Supersampling,
        gamma: Gamma,
        rgb: &mut [u8],
    ) -> Counters {
        let (level, screen) = (self.simd.level, Screen::new(&scene.projection, samples));
        assert_eq!(
            rgb.len(),
            scene.projection.width as usize * scene.projection.height as usize * 3
        );
        let pixels = rgb.as_chunks_mut::<3>().0;
        let (_, counters) = self.each_tile(
            scene,
            &screen,
            Purpose::Picture(gamma),
            pixels,
            samples as usize,
            |Workspace { tile, resolve, .. }, context, rows| {
                dispatch!(level, simd => match samples {
                    Supersampling::One => resolve::tile::<_, 1>(simd, tile, context, resolve, rows),
                    Supersampling::Two => resolve::tile::<_, 2>(simd, tile, context, resolve, rows),
                    Supersampling::Four => resolve::tile::<_, 4>(simd, tile, context, resolve, rows),
                });
            },
        );
        counters
    }

    /// Which polygon wins each sample, and at what depth. It takes 8 bytes a sample.
    pub fn visibility(&mut self, scene: &RenderScene<'_>, samples: Supersampling) -> Visibility {
        let screen = Screen::new(&scene.projection, samples);
        let mut buffer = vec![Sample::default(); screen.size[0] as usize * screen.size[1] as usize];
        let (plan, _) = self.each_tile(
            scene,
            &screen,
            Purpose::VisibilityBuffer,
            &mut buffer,
            1,
            |space, _, rows| visibility::read_tile(&mut space.tile, rows),
        );
        Visibility::new(scene, &screen, plan.ids, buffer)
    }

    /// Draws each tile, then lets `finish` write its rows of `out`, which has a value for each `side` samples squared.
    fn each_tile<'a, T: Send>(
        &mut self,
        scene: &RenderScene<'a>,
        screen: &Screen,
        purpose: Purpose,
        out: &mut [T],
        side: usize,
        finish: impl Fn(&mut Workspace, &ShadingContext<'_>, &mut [&mut [T]]) + Sync,
    ) -> (Plan<'a>, Counters) {
        let (level, start, bins) = (self.simd.level, Instant::now(), &mut self.bins);
        let finished_plan =
            dispatch!(level, simd => cull::plan(simd, scene, screen, purpose, bins));
        let (plan, across) = (&finished_plan, bins.across);
        let mut rows =
            rows_by_tile(out, screen.size[0] as usize / side, TILE_SIZE.map(|size| size / side));
        let mut total = Counters {
            draws_in_view: plan.draws.len() as u64,
            clusters_in_view: bins.clusters,
            setup_time: start.elapsed(),
            ..Counters::default()
        };

        let context = ShadingContext { scene, screen, plan };
        let draw = |(index, (bin, rows)): (usize, (&mut Bin, &mut Vec<&mut [T]>))| {
            let place = [index % across, index / across];
            let first = [0, 1].map(|axis| (place[axis] * TILE_SIZE[axis]) as i32);
            let last = [0, 1]
                .map(|axis| (first[axis] + TILE_SIZE[axis] as i32).min(screen.size[axis]) - 1);
            WORKSPACE.with_borrow_mut(|space| {
                let (start, Workspace { tile, classifier, .. }) = (Instant::now(), &mut *space);
                tile.clear(Rect { first, last }, screen.far_depth);
                let mut counters = draw::tile(level, bin, classifier, tile, &context);
                counters.tile_time = start.elapsed();
                tile.count_blocks(&mut counters);
                finish(space, &context, rows);
                Counters { shading_time: start.elapsed() - counters.tile_time, ..counters }
            })
        };
        let each: Vec<Counters> = bins
            .tiles
            .par_iter_mut()
            .zip(&mut rows)
            .enumerate()
            .with_max_len(1)
            .map(draw)
            .collect();
        each.into_iter().for_each(|counters| total += counters);
        (finished_plan, total)
    }
}

/// Cuts a picture of this width into each tile's rows.
fn rows_by_tile<T>(
    out: &mut [T],
    width: usize,
    [tile_width, tile_height]: [usize; 2],
) -> Vec<Vec<&mut [T]>> {
    let mut tiles = Vec::new();
    for band in out.chunks_mut(width * tile_height) {
        let mut rests: Vec<_> = band.chunks_mut(width).collect();
        for _ in 1..width.div_ceil(tile_width) {
            let rows =
                rests.iter_mut().map(|rest| rest.split_off_mut(..tile_width).unwrap_or_default());
            tiles.push(rows.collect());
        }
        tiles.push(rests);
    }
    tiles
}
