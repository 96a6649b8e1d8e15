//! A mesh cut into small, compact groups of triangles, laid out for SIMD.
//!
//! Corners are stored per triangle, not indexed: transforming a vertex again costs less than gathering
//! it, and gives the same bits.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4};
use smallvec::SmallVec;

use super::grouping::Grouping;
use super::lanes::{Floats, Ints, MOST_LANES, four, lanes, three, two};
use super::bounds::Range;
use super::prefetch::prefetch;
use super::{Bounds, Mesh};

pub const MOST_PER_CLUSTER: usize = 64;
/// Three axes of three corners, and the order.
const COLUMNS: usize = 10;
/// A mesh that has moved keeps its grouping until the clusters are this much looser.
const MOST_LOOSENING: f32 = 1.5;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
struct Aligned([u32; 8]);

#[repr(C)]
pub struct Clusters {
    words: Box<[Aligned]>,
    pub parts: SmallVec<[Part; 1]>,
}

#[derive(Clone, Copy)]
pub struct Part {
    first_word: u32,
    len: u32,
    pub bounds: Bounds,
}

/// One cluster's triangles, as columns.
#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    words: &'a [u32],
    /// With the spare ones.
    len: u8,
}

impl Clusters {
    pub fn new(mesh: &Mesh) -> Self {
        if let Some((grouping, looseness)) = mesh.grouping().get()
            && grouping.orders.len() == mesh.most_triangles() as usize
            && mesh.corners().leaves_none_out()
        {
            let clusters = Self::gather(mesh, &grouping);
            if clusters.looseness(mesh) <= looseness * MOST_LOOSENING {
                return clusters;
            }
        }
        let grouping = Grouping::new(mesh);
        let clusters = Self::gather(mesh, &grouping);
        mesh.grouping().set(grouping, clusters.looseness(mesh));
        clusters
    }

    #[inline(always)]
    pub fn get(&self, part: &Part) -> Cluster<'_> {
        let (words, len) = (bytemuck::cast_slice(&self.words), part.len as usize);
        // The widest vector runs on past the last column.
        Cluster { words: &words[part.first_word as usize..][..COLUMNS * len + MOST_LANES], len: len as u8 }
    }

    fn gather(mesh: &Mesh, grouping: &Grouping) -> Self {
        dispatch!(Level::baseline(), simd => gather(simd, mesh, grouping))
    }

    /// How large the clusters are beside the mesh.
    fn looseness(&self, mesh: &Mesh) -> f32 {
        let girths: f32 = self.parts.iter().map(|part| part.bounds.girth()).sum();
        girths / mesh.bounds().map_or(1.0, Bounds::girth)
    }
}

impl Cluster<'_> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.into()
    }

    /// By corner and axis, the triangles from `at` on, and their orders. Lanes past the last hold anything.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, at: usize) -> ([[Floats<S>; 3]; 3], Ints<S>) {
        let (words, pitch) = (&self.words[at..], self.len());
        let words = &words[..(COLUMNS - 1) * pitch + lanes::<S>()];
        let order = column(simd, words, (COLUMNS - 1) * pitch).bitcast();
        (
            three!(corner => three!(axis => column(simd, words, (3 * corner + axis) * pitch).bitcast())),
            order,
        )
    }

    /// Fetches as much of the cluster as `triangles` take up, after as much as `at` triangles do.
    #[inline(always)]
    pub fn prefetch(&self, at: usize, triangles: usize) {
        prefetch(
            self.words.as_ptr().wrapping_add(at * COLUMNS),
            (triangles * COLUMNS).div_ceil(16),
        );
    }
}

#[inline(always)]
fn column<S: Simd>(simd: S, words: &[u32], start: usize) -> S::u32s {
    S::u32s::from_slice(simd, &words[start..start + lanes::<S>()])
}

/// From one column to the next. Vectors of eight stay aligned, and the least of meshes stay small.
#[inline(always)]
fn pitch(len: usize) -> usize {
    if len <= 4 { 4 } else { len.next_multiple_of(8) }
}


#[inline(always)]
fn gather<S: Simd>(simd: S, mesh: &Mesh, grouping: &Grouping) -> Clusters {
    let sizes = grouping.sizes.iter().map(|&size| usize::from(size));
    let word_count = sizes.clone().map(|len| COLUMNS * pitch(len)).sum::<usize>() + MOST_LANES;
    let (mut words, mut parts) = (Vec::with_capacity(word_count / 8), SmallVec::with_capacity(sizes.len()));
    let (table, mut orders) = (mesh.corners(), &grouping.orders[..]);
    let positions: Vec<[f32; 4]> = mesh.vertices().padded_positions().collect();
    let mut staging = [Aligned([0; 8]); COLUMNS * MOST_PER_CLUSTER / 8];
    for len in sizes {
        let (quads, mut range) = (pitch(len).min(MOST_PER_CLUSTER) / 4, Range::new(simd));
        let columns: &mut [[f32; 4]; COLUMNS * MOST_PER_CLUSTER / 4] = bytemuck::cast_mut(&mut staging);
        for quad in 0..quads {
            let order = four!(lane => orders[(4 * quad + lane).min(len - 1)]);
            // Spare lanes hold one point of the last triangle: no area, and within the bounds.
            let corners = four!(lane => {
                let corners = table.of(order[lane]);
                if 4 * quad + lane < len { corners } else { [corners[0]; 3] }
            });
            for corner in 0..3 {
                let points = four!(lane => f32x4::simd_from(simd, positions[corners[lane][corner] as usize]));
                points.into_iter().for_each(|point| range.include(point));
                let [(xy_0, zz_0), (xy_1, zz_1)] = two!(pair => points[pair].interleave(points[pair + 2]));
                let axes = [xy_0.zip_low(xy_1), xy_0.zip_high(xy_1), zz_0.zip_low(zz_1)];
                three!(axis => columns[(3 * corner + axis) * quads + quad] = axes[axis].into());
            }
            columns[(COLUMNS - 1) * quads + quad] = bytemuck::cast(order);
        }
        parts.push(Part { first_word: words.len() as u32 * 8, len: pitch(len) as u32, bounds: range.bounds() });
        words.extend_from_slice(&staging[..COLUMNS * quads / 2]);
        orders = &orders[len..];
    }
    words.resize(word_count / 8, Aligned([0; 8]));
    Clusters { words: words.into(), parts }
}
