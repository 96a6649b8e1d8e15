//! Edge functions and depth planes for 16 snapped triangles at once.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use fearless_simd_macros::simd;

use super::cluster::LANES;
use super::lanes::{set_bits, three};
use super::queue::Queue;
use super::screen::{EDGE_LIMIT, Rect, Screen};
use super::tile::Plane;

/// Below this extent, in units, a triangle's products fit 32 bits.
const COMPACT_EXTENT: i32 = 1 << 15;

/// Three x and three y, in units from the tile's first sample; three depths; the id.
pub type Snapped = Queue<10>;

/// Sixteen triangles, in samples from the tile's corner.
pub struct Triangles<S: Simd> {
    /// A bit for each lane that holds a triangle with area. The others may hold anything.
    pub lanes: u64,
    /// The box of samples to test.
    pub first: [i32x16<S>; 2],
    pub last: [i32x16<S>; 2],
    /// By edge. A sample is covered where all three edge functions are at least zero.
    pub step_x: [i32x16<S>; 3],
    pub step_y: [i32x16<S>; 3],
    pub at_first: [i32x16<S>; 3],
    /// As in [`Plane`].
    pub anchor: [f32x16<S>; 2],
    pub depth: f32x16<S>,
    pub slope: [f32x16<S>; 2],
    pub least: f32x16<S>,
    pub most: f32x16<S>,
    pub ids: i32x16<S>,
}

impl<S: Simd> Triangles<S> {
    #[inline(always)]
    pub fn plane(&self, lane: usize) -> Plane {
        let lane = lane % LANES;
        Plane {
            anchor: [self.anchor[0][lane], self.anchor[1][lane]],
            depth: self.depth[lane],
            slope: [self.slope[0][lane], self.slope[1][lane]],
            least: self.least[lane],
            most: self.most[lane],
            id: self.ids[lane],
        }
    }
}

/// The first and the last sample of the tile within each triangle's box.
#[inline(always)]
pub fn sample_box<S: Simd>(
    screen: &Screen,
    tile: Rect,
    x: &[i32x16<S>; 3],
    y: &[i32x16<S>; 3],
) -> [[i32x16<S>; 2]; 2] {
    let (bits, almost_a_sample) = (screen.pitch_bits % 16, (1 << screen.pitch_bits) - 1);
    [
        [
            ((lowest(x) + almost_a_sample) >> bits).max(0),
            ((lowest(y) + almost_a_sample) >> bits).max(0),
        ],
        [
            (highest(x) >> bits).min(tile.last[0] - tile.first[0]),
            (highest(y) >> bits).min(tile.last[1] - tile.first[1]),
        ],
    ]
}

#[simd]
#[inline(never)]
pub fn triangles<S: Simd>(
    simd: S,
    screen: &Screen,
    tile: Rect,
    queue: &Snapped,
    batch: usize,
) -> Triangles<S> {
    let (x, y) = (
        three!(corner => queue.load(simd, corner, batch)),
        three!(corner => queue.load(simd, 3 + corner, batch)),
    );
    let depth: [f32x16<S>; 3] = three!(corner => queue.load(simd, 6 + corner, batch).bitcast());
    let (bits, lanes) = (screen.pitch_bits % 16, (1 << (queue.len - batch * LANES).min(LANES)) - 1);
    let [first, last] = sample_box(screen, tile, &x, &y);
    let wide = lanes
        & (highest(&x) - lowest(&x))
            .max(highest(&y) - lowest(&y))
            .simd_ge(COMPACT_EXTENT)
            .to_bitmask();

    // Edge i runs from corner i to the next, and its function is step_x * x + step_y * y.
    let step_x = three!(edge => y[edge] - y[(edge + 1) % 3]);
    let step_y = three!(edge => x[(edge + 1) % 3] - x[edge]);
    let mut area = to_float(step_y[0] * step_x[2] - step_x[0] * step_y[2]);
    if wide != 0 {
        let mut exact = area.to_array();
        for lane in set_bits(wide) {
            exact[lane % LANES] =
                (product(step_y[0], step_x[2], lane) - product(step_x[0], step_y[2], lane)) as f32;
        }
        area = exact.simd_into(simd);
    }

    let pitch = (1 << bits) as f32;
    let scale = f32x16::splat(simd, pitch) / area;
    let (rise_1, rise_2) = (depth[1] - depth[0], depth[2] - depth[0]);
    let slope = [
        (rise_1 * to_float(step_x[2]) + rise_2 * to_float(step_x[0])) * scale,
        (rise_1 * to_float(step_y[2]) + rise_2 * to_float(step_y[0])) * scale,
    ];

    // Both sides are drawn: turn the edges so that the inside is positive.
    let flip = area.bitcast::<i32x16<S>>() >> 31;
    let step_x = three!(edge => (step_x[edge] ^ flip) - flip);
    let step_y = three!(edge => (step_y[edge] ^ flip) - flip);
    let at_first = three!(edge => {
        let (a, b) = (step_x[edge], step_y[edge]);
        let (dx, dy) = ((first[0] << bits) - x[edge], (first[1] << bits) - y[edge]);
        // 0 for a left edge (a > 0) or a top edge (a = 0, b > 0), which own their samples; else -1.
        let bias = (a + ((b - 1) >> 31)) >> 31;
        let mut value = (a * dx + b * dy + bias) >> bits;
        if wide != 0 {
            let mut exact = value.to_array();
            for lane in set_bits(wide) {
                let sum = product(a, dx, lane) + product(b, dy, lane) + i64::from(bias[lane % LANES]);
                exact[lane % LANES] = (sum >> bits).clamp(-EDGE_LIMIT, EDGE_LIMIT) as i32;
            }
            value = exact.simd_into(simd);
        }
        value
    });

    Triangles {
        lanes: lanes & area.simd_ne(0.0).to_bitmask(),
        first,
        last,
        step_x,
        step_y,
        at_first,
        anchor: [to_float(x[0]) * (1.0 / pitch), to_float(y[0]) * (1.0 / pitch)],
        depth: depth[0],
        slope,
        least: lowest(&depth),
        most: highest(&depth),
        ids: queue.load(simd, 9, batch),
    }
}

#[inline(always)]
fn lowest<S: Simd, V: SimdBase<S>>([a, b, c]: &[V; 3]) -> V {
    a.min(*b).min(*c)
}

#[inline(always)]
fn highest<S: Simd, V: SimdBase<S>>([a, b, c]: &[V; 3]) -> V {
    a.max(*b).max(*c)
}

#[inline(always)]
fn to_float<S: Simd>(value: i32x16<S>) -> f32x16<S> {
    value.to_float()
}

#[inline(always)]
fn product<S: Simd>(a: i32x16<S>, b: i32x16<S>, lane: usize) -> i64 {
    i64::from(a[lane % LANES]) * i64::from(b[lane % LANES])
}
