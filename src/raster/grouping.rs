//! Which triangles of a mesh go into which cluster. That affects speed alone.

use super::cluster::MOST_PER_CLUSTER;
use super::{Mesh, Triangle};

/// Up to here, a mesh is cut up in the order in which it was sent.
const MOST_UNSORTED: u32 = 2 * MOST_PER_CLUSTER as u32;
/// Up to this many quads, the first 16 bits of their codes sort them well enough.
const MOST_COARSE: usize = 1 << 13;
const LEAST_PER_CLUSTER: usize = 24;

pub struct Grouping {
    /// The order of each triangle that is drawn, cluster by cluster.
    pub orders: Vec<u32>,
    /// The triangles in each cluster.
    pub sizes: Vec<u8>,
}

impl Grouping {
    pub fn new(mesh: &Mesh) -> Self {
        if mesh.most_triangles() <= MOST_UNSORTED {
            let orders: Vec<u32> = mesh.triangles().map(|triangle| triangle.order).collect();
            let sizes = orders.chunks(MOST_PER_CLUSTER).map(|group| group.len() as u8).collect();
            return Self { orders, sizes };
        }
        let keys = along_z_curve(mesh);
        let (mut rest, mut sizes) = (&keys[..], Vec::new());
        while !rest.is_empty() {
            let size = cluster_size(rest);
            sizes.push(size as u8);
            rest = &rest[size..];
        }
        Self { orders: keys.iter().map(|&(_, order)| order).collect(), sizes }
    }
}

/// Ends a cluster where the curve makes its longest jump.
fn cluster_size(keys: &[(u32, u32)]) -> usize {
    if keys.len() <= MOST_PER_CLUSTER {
        return keys.len();
    }
    let jump = |&size: &usize| (keys[size - 1].0 ^ keys[size].0 | 1).ilog2();
    (LEAST_PER_CLUSTER..=MOST_PER_CLUSTER).max_by_key(jump).unwrap_or(MOST_PER_CLUSTER)
}

/// Each triangle's order, after the Morton code of its centre and sorted by it. Neighbours in the list
/// are then close in space.
fn along_z_curve(mesh: &Mesh) -> Vec<(u32, u32)> {
    const SPREAD: [u32; 256] = {
        let (mut table, mut cell) = ([0; 256], 1);
        while cell < 256 {
            table[cell] = table[cell >> 1] << 3 | (cell as u32 & 1);
            cell += 1;
        }
        table
    };
    let Some(bounds) = mesh.bounds() else { return Vec::new() };
    let longest = (0..3).map(|axis| bounds.high[axis] - bounds.low[axis]).fold(0.0, f32::max);
    // A third of each vertex's place in 20 bits, with the axes 21 bits apart, so that a centre is two additions.
    let scale = ((1 << 20) / 3 - 1) as f32 / longest;
    let cell = |value: f32, low: f32| {
        u64::from(((value - low) * scale + (1 << 23) as f32).to_bits() & 0x7_ffff)
    };
    let [x_low, y_low, z_low] = bounds.low;
    let mut cells = Vec::with_capacity(mesh.vertices().count());
    let positions = mesh.vertices().padded_positions();
    positions.for_each(|[x, y, z, _]| {
        cells.push(cell(x, x_low) << 42 | cell(y, y_low) << 21 | cell(z, z_low))
    });
    // The halves of a quad are sorted as one, which halves the work and keeps them together.
    let (mut units, mut triangles) = (Vec::new(), mesh.triangles().peekable());
    units.reserve(mesh.most_triangles() as usize / 2);
    while let Some(Triangle { order, corners }) = triangles.next() {
        let centre: u64 = corners.iter().map(|&corner| cells[corner as usize]).sum();
        let spread = |axis: u32| SPREAD[(centre >> (21 * axis + 12)) as usize & 255] << axis;
        let follows =
            |next: &Triangle| next.order == order + 1 && next.corners.contains(&corners[2]);
        units.push((
            spread(0) | spread(1) | spread(2),
            order << 1 | u32::from(triangles.next_if(follows).is_some()),
        ));
    }
    if units.len() <= MOST_COARSE {
        radsort::sort_by_key(&mut units, |&(code, _)| (code >> 8) as u16);
    } else {
        radsort::sort_by_key(&mut units, |&(code, _)| code);
    }
    let (mut keys, mut count) = (vec![(0, 0); 2 * units.len()], 0);
    for (code, unit) in units {
        keys[count..count + 2].copy_from_slice(&[(code, unit >> 1), (code, (unit >> 1) + 1)]);
        count += 1 + (unit & 1) as usize;
    }
    keys.truncate(count);
    keys
}
