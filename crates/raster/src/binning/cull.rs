//! Finds the clusters that are in view, and bins them.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::bins::Bins;
use super::footprint::{Transforms, footprints};
use super::ids::{Ids, Purpose, ShadingMode};
use crate::geometry::bounds::Bounds;
use crate::geometry::mesh::Mesh;
use crate::prefetch::prefetch;
use crate::scene::{Opacity, RenderScene};
use crate::screen::Screen;
use crate::simd::lanes::{Floats, MAX_LANES, Transform, below, four, lanes, set_bits, three};

#[derive(Clone, Copy)]
pub struct DrawInView<'a> {
    /// The data of its mesh's clusters.
    pub words: &'a [u32],
    pub first_id: i32,
    pub placement: u32,
    pub mode: ShadingMode,
    pub opacity: Opacity,
    /// The sign of the area of the triangles that show, or zero for all.
    pub shown_sign: f32,
}

/// What a frame's tiles have in common.
pub struct Plan<'a> {
    pub ids: Ids,
    pub draws: Vec<DrawInView<'a>>,
    /// One for each placement.
    pub transforms: Vec<Transform>,
}

#[simd]
pub fn plan<'a, S: Simd>(
    simd: S,
    scene: &RenderScene<'a>,
    screen: &Screen,
    purpose: Purpose,
    bins: &mut Bins,
) -> Plan<'a> {
    bins.clear(screen);
    let mut plan = Plan {
        ids: Ids::new(scene, purpose),
        draws: Vec::with_capacity(scene.draws.len()),
        transforms: scene.placements.iter().map(|placement| screen.transform(placement)).collect(),
    };
    let mut waiting = Vec::new();
    for (chunk, draws) in scene.draws.chunks(lanes::<S>()).enumerate() {
        let later = scene.draws.iter().skip(chunk * lanes::<S>() + MAX_LANES);
        later.take(lanes::<S>()).for_each(|draw| prefetch(draw.mesh, 3));
        let (mut boxes, mut has_bounds) = ([&NO_BOUNDS; MAX_LANES], 0);
        let mut matrices = [&plan.transforms[draws[0].placement as usize]; MAX_LANES];
        for (lane, draw) in draws.iter().enumerate() {
            let bounds = draw.mesh.bounds();
            boxes[below(lane, MAX_LANES)] = bounds.unwrap_or(&NO_BOUNDS);
            matrices[below(lane, MAX_LANES)] = &plan.transforms[draw.placement as usize];
            has_bounds |= u64::from(bounds.is_some()) << lane;
        }
        let matrix = if draws.iter().all(|draw| draw.placement == draws[0].placement) {
            splat(simd, matrices[0])
        } else {
            three!(row => four!(column => Floats::<S>::from_fn(simd, |lane| matrices[lane][row][column])))
        };
        let footprints = footprints(simd, screen, &matrix, &boxes);
        for lane in set_bits(footprints.in_view & has_bounds) {
            let (draw, (first_id, mode)) =
                (&draws[lane], plan.ids.add(scene, chunk * lanes::<S>() + lane));
            let (index, mut words) = (plan.draws.len() as u32, &[][..]);
            match draw.mesh.ready_clusters() {
                Some(clusters) if clusters.parts.len() == 1 => {
                    words = &clusters.words;
                    bins.add(index, clusters.parts[0].range, footprints.get(lane));
                }
                _ => waiting.push((index, draw.mesh)),
            }
            plan.draws.push(DrawInView {
                words,
                first_id,
                placement: draw.placement,
                mode,
                opacity: Opacity::of(draw),
                shown_sign: scene.projection.shown_sign(draw.sides).unwrap_or(0.0),
            });
        }
    }

    plan.ids.paint(scene);

    prepare_meshes(waiting.iter().map(|&(_, mesh)| mesh));
    for (index, mesh) in waiting {
        let (clusters, draw) = (mesh.clusters(), &mut plan.draws[index as usize]);
        draw.words = &clusters.words;
        let matrix = splat(simd, &plan.transforms[draw.placement as usize]);
        for parts in clusters.parts.chunks(lanes::<S>()) {
            prefetch(parts.as_ptr().wrapping_add(2 * MAX_LANES), lanes::<S>() / 2);
            let boxes = std::array::from_fn(|lane| &parts[lane.min(parts.len() - 1)].bounds);
            let footprints = footprints(simd, screen, &matrix, &boxes);
            for lane in set_bits(footprints.in_view & ((1 << parts.len()) - 1)) {
                bins.add(index, parts[lane].range, footprints.get(lane));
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
    let new: Vec<&Mesh> = meshes.filter(|mesh| !mesh.is_prepared()).collect();
    new.into_par_iter().for_each(Mesh::help_prepare);
}
