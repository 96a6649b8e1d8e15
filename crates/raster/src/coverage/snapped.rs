//! The snapped vertices of the clusters that a tile is drawing, and queues of triangles among them.

use fearless_simd::prelude::*;

use super::grid::Grid;
use crate::geometry::grouping::REVERSED;
use crate::simd::lanes::{
    Floats, Ints, MAX_LANES, below, debug_check, four, from_fours, lanes, three, transpose,
};
use crate::simd::queue::Queue;

/// They take 16 KiB, and so stay in the first-level cache.
const MAX_VERTICES: usize = 1024;
const VERTEX_BYTES: usize = 16;
/// How many triangles wait to be dealt with together.
pub const MAX_WAITING: usize = 128;
pub const MAX_UNCLASSIFIED: usize = 208;

/// The fields of a waiting triangle: the offsets of its first two vertices, as halves; that of the third, under
/// the upper half of [`shown_sign`]; its id.
const FIRST_TWO: usize = 0;
const THIRD_AND_SIGN: usize = 1;
pub const ID: usize = 2;

pub type Waiting = Queue<3, MAX_WAITING>;
/// The same, with room for whole clusters.
pub type Unclassified = Queue<3, MAX_UNCLASSIFIED>;

/// For each vertex: x and y, in units from the tile's first sample; the bits of 1 / w; and a spare word.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Snapped {
    pub grid: Grid,
    /// Any 16 bits are a valid offset, so reading needs no check.
    bytes: [u8; (1 << 16) + VERTEX_BYTES],
    pub len: usize,
}

/// A triangle in each lane, by corner.
pub struct SnappedCorners<S: Simd> {
    pub x: [Ints<S>; 3],
    pub y: [Ints<S>; 3],
    pub depth: [Floats<S>; 3],
}

impl Snapped {
    #[inline(always)]
    pub fn has_room(&self, vertices: usize) -> bool {
        self.len + vertices <= MAX_VERTICES
    }

    /// Returns the index of the first of `count` new vertices.
    #[inline(always)]
    pub fn add(&mut self, count: usize) -> usize {
        self.len += count;
        self.len - count
    }

    /// Writes a vector of vertices, from the one at this index.
    #[inline(always)]
    pub fn put<S: Simd>(&mut self, index: usize, [x, y, depth]: [Ints<S>; 3]) {
        let (vertices, start) =
            (transpose::<S>([x, y, depth, depth]), below(index, 2 * MAX_VERTICES) * VERTEX_BYTES);
        let out = self.bytes[start..][..MAX_LANES * VERTEX_BYTES].as_chunks_mut().0;
        for (lane, out) in out.iter_mut().enumerate().take(lanes::<S>()) {
            let vertex: [i32; 4] = four!(field => vertices[lane % 4][lane / 4 * 4 + field]);
            *out = bytemuck::cast::<_, [u8; VERTEX_BYTES]>(vertex);
        }
    }

    /// The vertices of the queue's triangles from `at` on.
    #[inline(always)]
    pub fn corners<S: Simd, const SIZE: usize>(
        &self,
        simd: S,
        queue: &Queue<3, SIZE>,
        at: usize,
    ) -> SnappedCorners<S> {
        debug_check(at + lanes::<S>() <= SIZE);
        let at = at.min(SIZE - lanes::<S>());
        let [a, b, c] = three!(corner => {
            let field = &queue.fields[[FIRST_TWO, FIRST_TWO, THIRD_AND_SIGN][corner]];
            let offsets: &[[u16; 2]] = bytemuck::cast_slice(&field[at..][..lanes::<S>()]);
            transpose::<S>(four!(first => from_fours(simd, |lane| {
                let offset = usize::from(offsets[first + lane][corner % 2]);
                bytemuck::pod_read_unaligned(&self.bytes[offset..offset + VERTEX_BYTES])
            })))
        });
        let [x, y, depth] = three!(field => [a[field], b[field], c[field]]);
        SnappedCorners { x, y, depth: three!(corner => depth[corner].bitcast()) }
    }
}

/// The fields of [`Waiting`], from words whose three low bytes count vertices from the one at `first`, and
/// which have a [`REVERSED`] bit. `sign` is that of the area of the triangles that show, or zero for all.
#[inline(always)]
pub fn triangles<S: Simd>(first: usize, numbers: Ints<S>, sign: f32, ids: Ints<S>) -> [Ints<S>; 3] {
    let (start, bits) = ((first * VERTEX_BYTES) as i32, VERTEX_BYTES.ilog2());
    let first_two = (numbers & 0xff | (numbers & 0xff00) << 8) << bits;
    let third = (numbers >> (16 - bits) & (REVERSED as i32 | 0xff << bits))
        + (start | sign.to_bits() as i32);
    [first_two + start * 0x1_0001, third, ids]
}

/// For the queue's triangles from `at` on: one whose area has the opposite sign is culled.
#[inline(always)]
pub fn shown_sign<S: Simd, const SIZE: usize>(
    simd: S,
    queue: &Queue<3, SIZE>,
    at: usize,
) -> Floats<S> {
    (queue.load(simd, THIRD_AND_SIGN, at) & !0xffff).bitcast()
}
