//! Decides which clusters each tile must look at, and numbers the triangles that may show.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::colour::{pack, to_bytes};
use super::footprint::{Footprint, everywhere, footprint, rounding_error};
use super::lanes::Transform;
use super::screen::Screen;
use super::tile::TILE_SIZE;
use super::{Gamma, Mesh, Stage};

/// Each draw's ids start at a multiple of `1 << ID_GROUP_BITS`, so a small table leads back to the draw.
const ID_GROUP_BITS: u32 = 4;

/// The ids of one draw in view. The first of a frame stands for the background.
#[derive(Clone, Copy)]
pub struct Span {
    pub first_id: i32,
    pub end_id: i32,
    /// Linear, and after gamma. Meaningless unless `is_flat`.
    pub colour: u32,
    pub shown_colour: u32,
    pub is_flat: bool,
    pub is_cutout: bool,
    pub draw: u32,
}

pub struct ClusterInView {
    pub span: u32,
    pub cluster: u32,
    pub footprint: Footprint,
}

/// One frame's work, in buffers that the next frame reuses.
#[derive(Default)]
pub struct Plan {
    pub spans: Vec<Span>,
    /// One for each span.
    pub transforms: Vec<Transform>,
    footprints: Vec<Footprint>,
    span_of_group: Vec<u32>,
    pub clusters: Vec<ClusterInView>,
    /// For each tile, row by row: its clusters' indices, under a key that sorts them front to back.
    pub bins: Vec<Vec<u64>>,
    pub tiles_across: usize,
}

impl Plan {
    #[inline(always)]
    pub fn span_index(&self, id: i32) -> usize {
        self.span_of_group[id as usize >> ID_GROUP_BITS] as usize
    }

    #[inline(always)]
    pub fn span(&self, id: i32) -> &Span {
        &self.spans[self.span_index(id)]
    }

    #[inline(always)]
    fn add_span(&mut self, span: Span, triangles: u32, transform: Transform, footprint: Footprint) {
        let first_id = (self.span_of_group.len() << ID_GROUP_BITS) as i32;
        let end_id = first_id + triangles as i32;
        let groups = triangles.div_ceil(1 << ID_GROUP_BITS) as usize;
        self.span_of_group.extend(std::iter::repeat_n(self.spans.len() as u32, groups));
        self.spans.push(Span { first_id, end_id, ..span });
        self.transforms.push(transform);
        self.footprints.push(footprint);
    }

    #[inline(always)]
    fn bin(&mut self, cluster: ClusterInView) {
        let Footprint { rect, nearest, .. } = cluster.footprint;
        let key = u64::from(!nearest.to_bits()) << 32 | self.clusters.len() as u64;
        for row in rect.first[1] as usize / TILE_SIZE[1]..rect.last[1] as usize / TILE_SIZE[1] + 1 {
            for column in
                rect.first[0] as usize / TILE_SIZE[0]..rect.last[0] as usize / TILE_SIZE[0] + 1
            {
                self.bins[row * self.tiles_across + column].push(key);
            }
        }
        self.clusters.push(cluster);
    }
}

#[simd]
pub fn plan<S: Simd>(simd: S, plan: &mut Plan, stage: &Stage<'_>, screen: &Screen, gamma: Gamma) {
    find_draws(simd, plan, stage, screen, gamma);
    prepare_meshes(plan.spans[1..].iter().map(|span| stage.draws[span.draw as usize].mesh));

    plan.tiles_across = (screen.size[0] as usize).div_ceil(TILE_SIZE[0]);
    plan.bins.resize_with(
        plan.tiles_across * (screen.size[1] as usize).div_ceil(TILE_SIZE[1]),
        Vec::new,
    );
    plan.bins.iter_mut().for_each(Vec::clear);
    plan.clusters.clear();
    for span in 1..plan.spans.len() {
        let mesh = stage.draws[plan.spans[span].draw as usize].mesh;
        let (matrix, boxes) = (plan.transforms[span], &mesh.clusters().bounds);
        if boxes.len() == 1 {
            plan.bin(ClusterInView {
                span: span as u32,
                cluster: 0,
                footprint: plan.footprints[span],
            });
            continue;
        }
        let Some(error) = mesh.bounds().map(|bounds| rounding_error(&matrix, bounds)) else {
            continue;
        };
        for (cluster, bounds) in boxes.iter().enumerate() {
            if let Some(footprint) = footprint(simd, screen, &matrix, error, bounds) {
                plan.bin(ClusterInView { span: span as u32, cluster: cluster as u32, footprint });
            }
        }
    }
}

#[simd]
fn find_draws<S: Simd>(simd: S, plan: &mut Plan, stage: &Stage<'_>, screen: &Screen, gamma: Gamma) {
    let table = gamma.table();
    let flat = |colour| {
        let bytes = to_bytes(colour);
        let (colour, shown_colour) =
            (pack(bytes), pack(bytes.map(|byte| table[usize::from(byte)])));
        Span {
            first_id: 0,
            end_id: 0,
            colour,
            shown_colour,
            is_flat: true,
            is_cutout: false,
            draw: u32::MAX,
        }
    };
    plan.spans.clear();
    plan.transforms.clear();
    plan.footprints.clear();
    plan.span_of_group.clear();
    plan.add_span(flat(stage.background), 1, Transform::default(), everywhere(screen));

    let (mut placement, mut matrix) = (None, Transform::default());
    for (index, draw) in stage.draws.iter().enumerate() {
        if placement.replace(draw.placement) != Some(draw.placement) {
            matrix = screen.transform(&stage.placements[draw.placement as usize]);
        }
        let Some(bounds) = draw.mesh.bounds() else { continue };
        if let Some(footprint) =
            footprint(simd, screen, &matrix, rounding_error(&matrix, bounds), bounds)
        {
            let is_cutout = draw.mapping().is_some_and(|mapping| mapping.cutout);
            let span = Span {
                is_flat: stage.is_flat(draw),
                is_cutout,
                draw: index as u32,
                ..flat(draw.paint.diffuse)
            };
            plan.add_span(span, draw.mesh.most_triangles(), matrix, footprint);
        }
    }
}

fn prepare_meshes<'a>(meshes: impl Iterator<Item = &'a Mesh>) {
    let new: Vec<&Mesh> = meshes.filter(|mesh| !mesh.has_clusters()).collect();
    new.into_par_iter().for_each(Mesh::help_prepare);
}
