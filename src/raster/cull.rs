//! Decides which clusters each tile must look at, and numbers the triangles that may show.
//!
//! Every bound here allows for the rounding of the f32 transform, so culling never changes a pixel.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::colour::{pack, to_bytes};
use super::lanes::{Transform, three, transform};
use super::screen::{Rect, SAFE_BAND, Screen};
use super::tile::TILE_SIZE;
use super::{Bounds, Gamma, Mesh, Stage};

/// Each draw's ids start at a multiple of `1 << ID_GROUP_BITS`, so a small table leads back to the draw.
const ID_GROUP_BITS: u32 = 4;
/// A transformed value is off by at most 4 roundings, relative to the sum of its terms' sizes.
/// This covers a box's corner, a vertex inside it, and the tests below, twice over.
const ROUNDING: f32 = 1.0 / (1 << 19) as f32;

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

/// Where on the screen a box may fall.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub rect: Rect,
    /// No depth within the box is greater.
    pub nearest: f32,
    pub needs_clip: bool,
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
    pub is_all_flat: bool,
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

    fn add_span(&mut self, span: Span, triangles: u32, transform: Transform, footprint: Footprint) {
        let first_id = (self.span_of_group.len() << ID_GROUP_BITS) as i32;
        let end_id = first_id + triangles as i32;
        self.span_of_group
            .resize((end_id as usize).div_ceil(1 << ID_GROUP_BITS), self.spans.len() as u32);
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

    plan.is_all_flat = plan.spans.iter().all(|span| span.is_flat);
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

fn everywhere(screen: &Screen) -> Footprint {
    Footprint { rect: screen.rect(), nearest: f32::INFINITY, needs_clip: true }
}

/// How far off x * w, y * w and w can be for a point within `bounds`.
#[inline(always)]
fn rounding_error(matrix: &Transform, bounds: &Bounds) -> [f32; 3] {
    let reach = three!(axis => bounds.low[axis].abs() + bounds.high[axis].abs());
    three!(row => {
        let [a, b, c, d] = matrix[row];
        (a.abs() * reach[0] + b.abs() * reach[1] + c.abs() * reach[2] + d.abs()) * ROUNDING
    })
}

/// Projects a box's eight corners. `None` if it can cover no sample.
#[inline(always)]
fn footprint<S: Simd>(
    simd: S,
    screen: &Screen,
    matrix: &Transform,
    error: [f32; 3],
    bounds: &Bounds,
) -> Option<Footprint> {
    // Beyond this the sums below could overflow. The test also catches NaN.
    let is_tame = error[0] + error[1] + error[2] < 1e24;
    if !is_tame {
        return Some(everywhere(screen));
    }
    let corners = three!(axis => {
        let is_high = S::from_bitmask_mask32x8(simd, [0xaa, 0xcc, 0xf0][axis]);
        is_high.select(f32x8::splat(simd, bounds.high[axis]), f32x8::splat(simd, bounds.low[axis]))
    });
    let [x, y, w] = transform(matrix, corners);
    let slack =
        [error[0] + screen.half_size[0] * error[2], error[1] + screen.half_size[1] * error[2]];
    let (reach_x, reach_y) =
        (w * screen.half_size[0] + slack[0], w * screen.half_size[1] + slack[1]);
    let is_outside = x.simd_gt(reach_x).all_true()
        | x.simd_lt(-reach_x).all_true()
        | y.simd_gt(reach_y).all_true()
        | y.simd_lt(-reach_y).all_true()
        | w.simd_lt(screen.near - error[2]).all_true();
    if is_outside {
        return None;
    }

    let least_w = w.reduce_min() - error[2];
    let crosses_near = least_w < screen.near;
    let nearest = (1.0 + ROUNDING) / if crosses_near { screen.near } else { least_w };
    let mut footprint = Footprint { rect: screen.rect(), nearest, needs_clip: crosses_near };
    let (in_front, reciprocal) = (w.simd_ge(screen.near), w.max(screen.near).recip());
    for (axis, along) in [x, y].into_iter().enumerate() {
        let (projected, half) = (along * reciprocal, screen.half_size[axis]);
        let (mut low, mut high);
        if crosses_near {
            // A bound from the corners in front holds for the box if those behind are on its inner side too.
            low = in_front
                .select(projected, f32x8::splat(simd, half))
                .reduce_min()
                .clamp(-half, half);
            high = in_front
                .select(projected, f32x8::splat(simd, -half))
                .reduce_max()
                .clamp(-half, half);
            low = if (along.simd_lt(w * low) & !in_front).any_true() { -half } else { low };
            high = if (along.simd_gt(w * high) & !in_front).any_true() { half } else { high };
        } else {
            (low, high) = (projected.reduce_min(), projected.reduce_max());
        }
        let margin = slack[axis] * nearest + 2.0;
        (low, high) = (low - margin, high + margin);
        footprint.needs_clip |= low < -SAFE_BAND || high > SAFE_BAND;
        let units = |value: f32| (value as i32).clamp(-(1 << 24), 1 << 24) + screen.centre[axis];
        let rect = &mut footprint.rect;
        rect.first[axis] = (((units(low) - 1) >> screen.pitch_bits) + 1).max(0);
        rect.last[axis] = (units(high) >> screen.pitch_bits).min(rect.last[axis]);
    }
    let Rect { first, last } = footprint.rect;
    (first[0] <= last[0] && first[1] <= last[1] && nearest >= screen.least_depth)
        .then_some(footprint)
}
