//! A mesh cut into small, compact groups of triangles, laid out for SIMD.
//!
//! Corners are stored per triangle, not indexed: transforming a vertex again costs less than gathering
//! it, and gives the same bits.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use smallvec::SmallVec;

use super::grouping::Grouping;
use super::lanes::{Floats, Ints, MOST_LANES, lanes, three};
use super::mesh::Range4;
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
    pub len: usize,
}

impl Clusters {
    pub fn new(mesh: &Mesh) -> Self {
        if let Some((grouping, looseness)) = mesh.grouping().get()
            && grouping.orders.len() == mesh.most_triangles() as usize
            && mesh.triangles().count() == grouping.orders.len()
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
        Cluster { words: &words[part.first_word as usize..][..reach(len)], len }
    }

    fn gather(mesh: &Mesh, grouping: &Grouping) -> Self {
        let sizes = grouping.sizes.iter().map(|&size| usize::from(size));
        let word_count = sizes.clone().map(|len| COLUMNS * pitch(len)).sum::<usize>() + MOST_LANES;
        let mut words = bytemuck::zeroed_slice_box(word_count / 8);
        let (table, vertices) = (mesh.corners(), mesh.vertices());
        let (mut parts, mut orders, mut first_word) =
            (SmallVec::with_capacity(sizes.len()), &grouping.orders[..], 0);
        let mut columns = [[0; MOST_PER_CLUSTER]; COLUMNS];
        for len in sizes {
            // Spare lanes repeat the last triangle, and so leave the bounds as they are.
            for lane in 0..pitch(len).min(MOST_PER_CLUSTER) {
                let order = orders[lane.min(len - 1)];
                for (corner, index) in table.of(order).into_iter().enumerate() {
                    for (axis, value) in vertices.position(index).into_iter().enumerate() {
                        columns[3 * corner + axis][lane] = value.to_bits();
                    }
                }
                columns[COLUMNS - 1][lane] = order;
            }
            let out: &mut [u32] = &mut bytemuck::cast_slice_mut(&mut words)[first_word..];
            for (out, column) in out.chunks_exact_mut(pitch(len)).zip(&columns) {
                out.copy_from_slice(&column[..pitch(len)]);
            }
            let bounds = bounds_of(&columns, pitch(len));
            parts.push(Part { first_word: first_word as u32, len: len as u32, bounds });
            (orders, first_word) = (&orders[len..], first_word + COLUMNS * pitch(len));
        }
        Self { words, parts }
    }

    /// How large the clusters are beside the mesh.
    fn looseness(&self, mesh: &Mesh) -> f32 {
        let girths: f32 = self.parts.iter().map(|part| part.bounds.girth()).sum();
        girths / mesh.bounds().map_or(1.0, Bounds::girth)
    }
}

impl Cluster<'_> {
    /// By corner and axis, the triangles from `at` on, and their orders. Lanes past the last hold anything.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, at: usize) -> ([[Floats<S>; 3]; 3], Ints<S>) {
        let (words, pitch) = (&self.words[at..], pitch(self.len));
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

/// The words that loading a cluster may read, as the widest vector runs on past the last column.
#[inline(always)]
fn reach(len: usize) -> usize {
    COLUMNS * pitch(len) + MOST_LANES
}

fn bounds_of(columns: &[[u32; MOST_PER_CLUSTER]; COLUMNS], len: usize) -> Bounds {
    let ranges = three!(axis => {
        let mut range = Range4::EMPTY;
        for corner in 0..3 {
            let values = columns[3 * corner + axis][..len].as_chunks::<4>().0;
            values.iter().for_each(|&values| range.include(bytemuck::cast(values)));
        }
        range
    });
    Bounds {
        low: three!(axis => ranges[axis].low.into_iter().fold(f32::INFINITY, f32::min)),
        high: three!(axis => ranges[axis].high.into_iter().fold(f32::NEG_INFINITY, f32::max)),
    }
}
