//! A mesh cut into small, compact groups of triangles, laid out for SIMD.
//!
//! Corners are stored per triangle, not indexed: transforming a vertex again costs less than gathering
//! it, and gives the same bits. How triangles are grouped affects speed alone.

use glam::Vec3;

use super::{Bounds, Mesh, Triangle};

pub const LANES: usize = 16;
const BATCHES_PER_CLUSTER: usize = 4;
const TRIANGLES_PER_CLUSTER: usize = LANES * BATCHES_PER_CLUSTER;

/// Spare lanes hold a triangle with no area.
#[derive(Clone)]
#[repr(align(64))]
pub struct Batch {
    /// By corner, then axis, then triangle.
    pub corners: [[[f32; LANES]; 3]; 3],
    pub order: [i32; LANES],
}

impl Batch {
    /// Sixteen triangles that are all one point.
    pub fn collapsed(point: [f32; 3]) -> Self {
        Self { corners: [point.map(|value| [value; LANES]); 3], order: [0; LANES] }
    }

    /// A hint to the cache. Clusters are drawn in an order that the CPU cannot foresee.
    #[inline(always)]
    pub fn prefetch(&self) {
        #[cfg(target_arch = "x86_64")]
        for line in self
            .corners
            .as_flattened()
            .iter()
            .map(|line| line.as_ptr().cast())
            .chain([self.order.as_ptr().cast()])
        {
            // SAFETY: every x86-64 CPU has SSE, and a prefetch has no effect on the program.
            #[allow(unsafe_code)]
            unsafe {
                std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line);
            }
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, corners: [[f32; 3]; 3], order: i32) {
        for (stored, corner) in self.corners.iter_mut().zip(corners) {
            for (values, value) in stored.iter_mut().zip(corner) {
                values[lane] = value;
            }
        }
        self.order[lane] = order;
    }
}

pub struct Clusters {
    pub bounds: Vec<Bounds>,
    batches: Vec<Batch>,
}

impl Clusters {
    pub fn new(mesh: &Mesh) -> Self {
        let mut triangles = mesh.triangles();
        if triangles.len() > 2 * TRIANGLES_PER_CLUSTER {
            triangles = along_z_curve(mesh, &triangles);
        }
        let position = |index| mesh.vertices().position(index);
        let mut batches = Vec::with_capacity(triangles.len().div_ceil(LANES));
        for group in triangles.chunks(LANES) {
            batches.push(Batch::collapsed(position(group[0].corners[0])));
            let batch = batches.last_mut().expect("one was just added");
            for (lane, &Triangle { order, corners: [a, b, c] }) in group.iter().enumerate() {
                batch.set(lane, [position(a), position(b), position(c)], order as i32);
            }
        }
        Self { bounds: batches.chunks(BATCHES_PER_CLUSTER).map(bounds_of).collect(), batches }
    }

    #[inline]
    pub fn batches(&self, cluster: u32) -> &[Batch] {
        let rest = &self.batches[cluster as usize * BATCHES_PER_CLUSTER..];
        &rest[..rest.len().min(BATCHES_PER_CLUSTER)]
    }
}

fn bounds_of(batches: &[Batch]) -> Bounds {
    let mut bounds = Bounds::EMPTY;
    for axis in 0..3 {
        let (mut low, mut high) = ([f32::INFINITY; 4], [f32::NEG_INFINITY; 4]);
        for corner in batches.iter().flat_map(|batch| &batch.corners) {
            for values in corner[axis].as_chunks::<4>().0 {
                low = std::array::from_fn(|lane| {
                    if values[lane] < low[lane] { values[lane] } else { low[lane] }
                });
                high = std::array::from_fn(|lane| {
                    if values[lane] > high[lane] { values[lane] } else { high[lane] }
                });
            }
        }
        bounds.low[axis] = low.into_iter().fold(f32::INFINITY, f32::min);
        bounds.high[axis] = high.into_iter().fold(f32::NEG_INFINITY, f32::max);
    }
    bounds
}

/// Orders triangles by the Morton code of their centres, so that neighbours in the list are close in space.
fn along_z_curve(mesh: &Mesh, triangles: &[Triangle]) -> Vec<Triangle> {
    const SPREAD: [u32; 256] = {
        let (mut table, mut cell) = ([0; 256], 1);
        while cell < 256 {
            table[cell] = table[cell >> 1] << 3 | (cell as u32 & 1);
            cell += 1;
        }
        table
    };
    let bounds = mesh.bounds().expect("a mesh with triangles has finite vertices");
    let low = Vec3::from(bounds.low);
    let scale = 1023.0 / (Vec3::from(bounds.high) - low).max_element();
    // A third of each vertex's cell, with the axes 21 bits apart, so that a centre is two additions.
    let cells: Vec<u64> = (0..mesh.vertices().count() as u32)
        .map(|index| {
            let cell =
                ((Vec3::from(mesh.vertices().position(index)) - low) * (scale * 341.0)).to_array();
            cell.into_iter()
                .fold(0, |packed, axis| packed << 21 | u64::from((axis as u32).min(1023 * 341)))
        })
        .collect();
    let key = |(index, triangle): (usize, &Triangle)| {
        let centre: u64 = triangle.corners.iter().map(|&corner| cells[corner as usize]).sum();
        let spread = |axis: u32| SPREAD[(centre >> (21 * axis + 12)) as usize & 255] << axis;
        (spread(0) | spread(1) | spread(2), index as u32)
    };
    let mut keys: Vec<(u32, u32)> = triangles.iter().enumerate().map(key).collect();
    radsort::sort_by_key(&mut keys, |&(code, _)| code);
    keys.into_iter().map(|(_, index)| triangles[index as usize]).collect()
}
