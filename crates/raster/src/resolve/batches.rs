//! Groups a tile's visible triangles by draw, and finds their vertices.

use std::mem::replace;

use super::pieces::{List, Piece, Pieces};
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
    /// Where each one's pieces start, and then where the last one's end.
    starts: &'a [u16],
    pieces: &'a [Piece],
}

impl<'a> Batch<'a> {
    /// Those of the triangles from `first` up to `end`.
    #[inline(always)]
    pub fn pieces(&self, first: usize, end: usize) -> &'a [Piece] {
        &self.pieces[self.starts[first].into()..self.starts[end].into()]
    }
}

/// A draw that shows.
struct Shown {
    id: i32,
    /// Its part of the sorted lists.
    triangles: std::ops::Range<usize>,
}

#[derive(bytemuck::Zeroable)]
pub struct BatchLists {
    /// By winner: its draw's previous one.
    previous: List<u16>,
    corners: List<[u32; 3]>,
    starts: List<u16>,
}

#[derive(Default)]
pub struct Batches {
    /// By draw, after one for the background: its latest winner. All are [`NONE`] between tiles.
    latest: Vec<u16>,
    draws: Vec<Shown>,
}

impl Batches {
    #[inline(never)]
    pub fn sort<'a>(
        &'a mut self,
        BatchLists { previous, corners, starts }: &'a mut BatchLists,
        pieces: &'a mut Pieces,
        ShadingContext { scene, plan, .. }: &ShadingContext<'_>,
    ) -> impl Iterator<Item = Batch<'a>> + use<'a> {
        let Self { latest, draws } = self;
        let slot = |id| plan.ids.span(id).draw.wrapping_add(1) as usize;
        latest.resize(scene.draws.len() + 1, NONE);
        draws.clear();
        for winner in 0..pieces.winner_count {
            let (id, previous) =
                (pieces.winners[usize::from(winner)], &mut previous[usize::from(winner)]);
            *previous = replace(&mut latest[slot(id)], winner);
            if *previous == NONE {
                draws.push(Shown { id, triangles: 0..0 });
                if let Some(draw) = scene.draws.get(plan.ids.span(id).draw as usize) {
                    prefetch(draw.mesh, 3);
                }
            }
        }

        let (mut count, mut start) = (0u16, 0);
        for Shown { id, triangles } in &mut *draws {
            let (span, mut next) = (plan.ids.span(*id), replace(&mut latest[slot(*id)], NONE));
            let mesh = (plan.ids.mode(*id) == ShadingMode::Shaded)
                .then(|| scene.draws[span.draw as usize].mesh)
                .map(|mesh| {
                    (mesh.corners(), mesh.vertices().floats.as_ptr(), mesh.vertices().stride)
                });
            triangles.start = count.into();
            while next != NONE {
                let (winner, at) = (usize::from(next), usize::from(count));
                starts[at] = start;
                start += replace(&mut pieces.sizes[winner], start);
                if let Some((triangles, floats, stride)) = mesh {
                    corners[at] = *triangles.of((pieces.winners[winner] - span.first_id) as u32);
                    for vertex in corners[at] {
                        prefetch(floats.wrapping_add(vertex as usize * stride), 1);
                    }
                }
                (next, count) = (previous[winner], count + 1);
            }
            triangles.end = count.into();
        }
        starts[usize::from(count)] = start;

        let (pieces, corners, starts) = (pieces.sort(), &*corners, &*starts);
        draws.iter().flat_map(move |Shown { id, triangles }| {
            triangles.clone().step_by(MAX_SURFACES).map(move |first| {
                let end = triangles.end.min(first + MAX_SURFACES);
                Batch {
                    id: *id,
                    corners: &corners[first..end],
                    starts: &starts[first..=end],
                    pieces,
                }
            })
        })
    }
}
