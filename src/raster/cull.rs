//! Finds the clusters that are in view.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::cluster::Cluster;
use super::footprint::{Footprint, Transforms, footprints};
use super::ids::{Finish, Ids, Purpose};
use super::lanes::{Floats, MOST_LANES, Transform, four, lanes, set_bits, three};
use super::screen::Screen;
use super::{Bounds, Mesh, Stage};
use crate::prefetch::prefetch;

#[derive(Clone, Copy)]
pub struct ClusterInView<'a> {
    pub cluster: Cluster<'a>,
    pub footprint: Footprint,
    pub first_id: i32,
    pub placement: u32,
    pub finish: Finish,
}

/// One frame's work.
pub struct Plan<'a> {
    pub ids: Ids,
    pub draws_in_view: u64,
    /// One for each placement.
    pub transforms: Vec<Transform>,
    pub clusters: Vec<ClusterInView<'a>>,
}

impl ClusterInView<'_> {
    /// Whether it is likely to hide others. The figures here and for a speck are in samples, and were
    /// found by measuring.
    #[inline(always)]
    pub fn is_broad(&self) -> bool {
        self.footprint.area() > 128 * self.cluster.triangle_count() + 2048
    }

    /// Whether it costs less to draw than to sort and test.
    #[inline(always)]
    pub fn is_speck(&self) -> bool {
        (self.cluster.triangle_count() <= 8) & (self.footprint.area() <= 256)
    }
}

#[simd]
pub fn plan<'a, S: Simd>(
    simd: S,
    stage: &Stage<'a>,
    screen: &Screen,
    purpose: Purpose,
) -> Plan<'a> {
    let mut plan = Plan {
        ids: Ids::new(stage, purpose),
        draws_in_view: 0,
        transforms: stage.placements.iter().map(|placement| screen.transform(placement)).collect(),
        clusters: Vec::with_capacity(stage.draws.len()),
    };
    let mut waiting = Vec::new();
    for (chunk, draws) in stage.draws.chunks(lanes::<S>()).enumerate() {
        let later = stage.draws.iter().skip(chunk * lanes::<S>() + MOST_LANES);
        later.take(lanes::<S>()).for_each(|draw| prefetch(draw.mesh, 3));
        let (mut boxes, mut has_bounds) = ([&NO_BOUNDS; MOST_LANES], 0);
        let mut matrices = [&plan.transforms[draws[0].placement as usize]; MOST_LANES];
        for (lane, draw) in draws.iter().enumerate() {
            let bounds = draw.mesh.bounds();
            boxes[lane % MOST_LANES] = bounds.unwrap_or(&NO_BOUNDS);
            matrices[lane % MOST_LANES] = &plan.transforms[draw.placement as usize];
            has_bounds |= u64::from(bounds.is_some()) << lane;
        }
        let matrix = if draws.iter().all(|draw| draw.placement == draws[0].placement) {
            splat(simd, matrices[0])
        } else {
            three!(row => four!(column => Floats::<S>::from_fn(simd, |lane| matrices[lane][row][column])))
        };
        let footprints = footprints(simd, screen, &matrix, &boxes);
        for lane in set_bits(footprints.in_view & has_bounds) {
            let (draw, (first_id, finish)) =
                (&draws[lane], plan.ids.add(stage, chunk * lanes::<S>() + lane));
            plan.draws_in_view += 1;
            let (footprint, placement) = (footprints.get(lane), draw.placement);
            match draw.mesh.only_cluster() {
                Some(cluster) => {
                    let cluster = ClusterInView { cluster, footprint, first_id, placement, finish };
                    plan.clusters.push(cluster);
                }
                None => waiting.push((draw, first_id, finish)),
            }
        }
    }

    plan.ids.paint(stage);

    prepare_meshes(waiting.iter().map(|(draw, ..)| draw.mesh));
    plan.clusters.reserve(waiting.iter().map(|(draw, ..)| draw.mesh.clusters().parts.len()).sum());
    for (draw, first_id, finish) in waiting {
        let (clusters, placement) = (draw.mesh.clusters(), draw.placement);
        let matrix = splat(simd, &plan.transforms[placement as usize]);
        for parts in clusters.parts.chunks(lanes::<S>()) {
            let boxes = std::array::from_fn(|lane| &parts[lane.min(parts.len() - 1)].bounds);
            let footprints = footprints(simd, screen, &matrix, &boxes);
            for lane in set_bits(footprints.in_view & ((1 << parts.len()) - 1)) {
                let (cluster, footprint) = (clusters.get(&parts[lane]), footprints.get(lane));
                plan.clusters.push(ClusterInView {
                    cluster,
                    footprint,
                    first_id,
                    placement,
                    finish,
                });
            }
        }
    }
    plan
}

const NO_BOUNDS: Bounds = Bounds { low: [0.0; 3], high: [0.0; 3] };

#[inline(always)]
fn splat<S: Simd>(simd: S, matrix: &Transform) -> Transforms<S> {
    three!(row => four!(column => Floats::<S>::splat(simd, matrix[row][column])))
}

fn prepare_meshes<'a>(meshes: impl Iterator<Item = &'a Mesh>) {
    let new: Vec<&Mesh> = meshes.filter(|mesh| !mesh.has_clusters()).collect();
    new.into_par_iter().for_each(Mesh::help_prepare);
}
