//! Which triangles of a mesh go into which cluster. That affects speed alone.

use super::bounds::Bounds;
use super::polygons::Vertices;
use super::triangulate::{TriangleList, Triangulation};
use crate::simd::lanes::three;

/// Clusters of half the size were measured to cost up to 8%, and so was a least size of 48.
pub const MAX_PER_CLUSTER: usize = 64;
const MIN_PER_CLUSTER: usize = 24;
/// Up to here, a mesh is cut up in the order in which it was sent.
const MAX_UNSORTED: u32 = 2 * MAX_PER_CLUSTER as u32;
/// Up to this many quads, the first 16 bits of their codes sort them well enough.
const MAX_COARSE: usize = 1 << 13;
/// Set in the word of a triangle that winds against its polygon.
pub const REVERSED: u32 = 1 << 31;

#[derive(Clone, Copy)]
pub struct Size {
    pub vertices: u8,
    pub triangles: u8,
}

/// The parts of a mesh that its clusters are built from.
pub struct TriangleMesh<'a> {
    pub vertices: &'a Vertices,
    pub corners: TriangleList<'a>,
    pub triangulation: Option<&'a Triangulation>,
    pub max_triangles: u32,
    pub bounds: Option<&'a Bounds>,
}

/// One cluster's share of a [`Grouping`].
pub struct Group<'a> {
    pub size: Size,
    pub sources: &'a [u32],
    pub triangles: &'a [u32],
    pub orders: &'a [u32],
}

/// Each list goes cluster by cluster.
pub struct Grouping {
    /// Whether it depends on where the vertices are.
    pub is_sorted: bool,
    pub sizes: Vec<Size>,
    /// The index in the mesh of each vertex of a cluster.
    pub sources: Vec<u32>,
    /// For each triangle that is drawn: the numbers of its vertices within the cluster, as three bytes; its order.
    pub triangles: Vec<u32>,
    pub orders: Vec<u32>,
}

impl Grouping {
    pub fn new(mesh: &TriangleMesh<'_>) -> Self {
        let is_sorted = mesh.max_triangles > MAX_UNSORTED;
        let as_sent =
            || mesh.corners.drawn(mesh.max_triangles).map(|(order, _)| (0, order)).collect();
        let keys = if is_sorted { along_z_curve(mesh) } else { as_sent() };
        let mut grouping = Self {
            is_sorted,
            sizes: Vec::new(),
            sources: Vec::with_capacity(keys.len()),
            triangles: Vec::with_capacity(keys.len()),
            orders: keys.iter().map(|&(_, order)| order).collect(),
        };
        // For each vertex, the latest cluster to use it, over its number there.
        let mut seen = vec![0u32; mesh.vertices.count()];
        let (table, mut rest, mut sources) = (mesh.corners, &keys[..], [0; 256]);
        while let Some(own) = rest.split_off(..cluster_size(rest)).filter(|own| !own.is_empty()) {
            let (cluster, mut vertices) = ((grouping.sizes.len() as u32 + 1) << 8, 0u8);
            grouping.triangles.extend(own.iter().map(|&(_, order)| {
                let corners = *table.of(order);
                let [a, b, c] = three!(corner => {
                    let seen = &mut seen[corners[corner] as usize];
                    let is_new = *seen < cluster;
                    *seen = std::hint::select_unpredictable(is_new, cluster | u32::from(vertices), *seen);
                    sources[usize::from(vertices)] = corners[corner];
                    vertices += u8::from(is_new);
                    *seen as u8
                });
                u32::from_le_bytes([a, b, c, 0])
            }));
            grouping.sources.extend_from_slice(&sources[..vertices.into()]);
            grouping.sizes.push(Size { vertices, triangles: own.len() as u8 });
        }
        grouping.mark_reversed(mesh);
        grouping
    }

    fn mark_reversed(&mut self, mesh: &TriangleMesh<'_>) {
        let Some(table) = mesh.triangulation.filter(|it| !it.reversed.is_empty()) else { return };
        let mut is_reversed = vec![false; mesh.max_triangles as usize];
        table.reversed.iter().for_each(|&order| is_reversed[order as usize] = true);
        for (word, &order) in self.triangles.iter_mut().zip(&self.orders) {
            *word |= u32::from(is_reversed[order as usize]) * REVERSED;
        }
    }

    pub fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        let mut rest = [&self.sources[..], &self.triangles, &self.orders];
        self.sizes.iter().map(move |&size| {
            let lengths = [size.vertices, size.triangles, size.triangles];
            let [sources, triangles, orders] =
                three!(list => rest[list].split_off(..lengths[list].into()).unwrap_or_default());
            Group { size, sources, triangles, orders }
        })
    }
}

/// Ends a cluster where the curve makes its longest jump.
fn cluster_size(keys: &[(u32, u32)]) -> usize {
    if keys.len() <= MAX_PER_CLUSTER {
        return keys.len();
    }
    let jump = |&size: &usize| (keys[size - 1].0 ^ keys[size].0 | 1).ilog2();
    (MIN_PER_CLUSTER..=MAX_PER_CLUSTER).max_by_key(jump).unwrap_or(MAX_PER_CLUSTER)
}

/// Each triangle's order, after the Morton code of its centre and sorted by it. Neighbours in the list
/// are then close in space.
fn along_z_curve(mesh: &TriangleMesh<'_>) -> Vec<(u32, u32)> {
    const SPREAD: [u32; 256] = {
        let (mut table, mut cell) = ([0; 256], 1);
        while cell < 256 {
            table[cell] = table[cell >> 1] << 3 | (cell as u32 & 1);
            cell += 1;
        }
        table
    };
    let Some(bounds) = mesh.bounds else { return Vec::new() };
    let longest = (0..3).map(|axis| bounds.high[axis] - bounds.low[axis]).fold(0.0, f32::max);
    // A third of each vertex's place in 20 bits, with the axes 21 bits apart, so that a centre is two additions.
    let scale = ((1 << 20) / 3 - 1) as f32 / longest;
    let cell = |value: f32, low: f32| {
        u64::from(((value - low) * scale + (1 << 23) as f32).to_bits() & 0x7_ffff)
    };
    let [x_low, y_low, z_low] = bounds.low;
    let packed =
        |[x, y, z, _]: [f32; 4]| cell(x, x_low) << 42 | cell(y, y_low) << 21 | cell(z, z_low);
    let cells: Vec<u64> = mesh.vertices.padded_positions().map(packed).collect();
    // The halves of a quad are sorted as one, which halves the work and keeps them together.
    let (mut units, mut triangles) =
        (Vec::new(), mesh.corners.drawn(mesh.max_triangles).peekable());
    units.reserve(mesh.max_triangles as usize / 2);
    while let Some((order, corners)) = triangles.next() {
        let centre: u64 = corners.iter().map(|&corner| cells[corner as usize]).sum();
        let spread = |axis: u32| SPREAD[(centre >> (21 * axis + 12)) as usize & 255] << axis;
        let follows = |next: &(u32, [u32; 3])| next.0 == order + 1 && next.1.contains(&corners[2]);
        units.push((
            spread(0) | spread(1) | spread(2),
            order << 1 | u32::from(triangles.next_if(follows).is_some()),
        ));
    }
    if units.len() <= MAX_COARSE {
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
