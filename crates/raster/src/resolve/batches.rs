//! Groups a tile's visible triangles by draw, and finds their vertices.

use std::mem::replace;
use std::ops::Range;

use super::pieces::Link;
use crate::binning::ids::ShadingMode;
use crate::prefetch::prefetch;
use crate::shading::MAX_SURFACES;
use crate::shading::context::ShadingContext;

const NONE: u16 = u16::MAX;

/// Up to [`MAX_SURFACES`] triangles of one draw.
pub struct Batch<'a> {
    /// That of any of them.
    pub id: i32,
    /// Each one's vertices, unless the draw is flat.
    pub corners: &'a [[u32; 3]],
    pub first_pieces: &'a [u16],
}

#[derive(Default)]
pub struct Batches {
    /// By draw, after one for the background: its latest chain. All are [`NONE`] between tiles.
    latest: Vec<u16>,
    /// By chain: its draw's previous one.
    previous: Vec<u16>,
    /// An id of each draw that shows, and its part of the two lists below.
    draws: Vec<(i32, Range<usize>)>,
    corners: Vec<[u32; 3]>,
    first_pieces: Vec<u16>,
}

impl Batches {
    #[inline(never)]
    pub fn sort(
        &mut self,
        chains: &[Link],
        ShadingContext { scene, plan, .. }: &ShadingContext<'_>,
    ) {
        let Self { latest, previous, draws, corners, first_pieces } = self;
        let slot = |id| plan.ids.span(id).draw.wrapping_add(1) as usize;
        latest.resize(scene.draws.len() + 1, NONE);
        previous.clear();
        draws.clear();
        previous.extend(chains.iter().enumerate().map(|(index, chain)| {
            let previous = replace(&mut latest[slot(chain.id)], index as u16);
            if previous == NONE {
                draws.push((chain.id, 0..0));
                if let Some(draw) = scene.draws.get(plan.ids.span(chain.id).draw as usize) {
                    prefetch(draw.mesh, 3);
                }
            }
            previous
        }));

        corners.resize(corners.len().max(chains.len()), [0; 3]);
        first_pieces.resize(corners.len(), 0);
        let mut count = 0;
        for (id, range) in draws {
            let (start, mut next) = (count, replace(&mut latest[slot(*id)], NONE));
            let span = plan.ids.span(*id);
            let mesh = (plan.ids.mode(*id) == ShadingMode::Shaded)
                .then(|| scene.draws[span.draw as usize].mesh)
                .map(|mesh| (mesh.corners(), mesh.vertices()));
            while let Some(chain) = chains.get(usize::from(next)) {
                first_pieces[count] = chain.piece as u16;
                if let Some((triangles, vertices)) = mesh {
                    corners[count] = *triangles.of((chain.id - span.first_id) as u32);
                    for vertex in corners[count] {
                        prefetch(
                            vertices
                                .floats
                                .as_ptr()
                                .wrapping_add(vertex as usize * vertices.stride),
                            1,
                        );
                    }
                }
                (next, count) = (previous[usize::from(next)], count + 1);
            }
            *range = start..count;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Batch<'_>> {
        self.draws.iter().flat_map(|(id, range)| {
            let corners = self.corners[range.clone()].chunks(MAX_SURFACES);
            let first_pieces = self.first_pieces[range.clone()].chunks(MAX_SURFACES);
            corners.zip(first_pieces).map(|(corners, first_pieces)| Batch {
                id: *id,
                corners,
                first_pieces,
            })
        })
    }
}
