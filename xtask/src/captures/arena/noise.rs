//! Fractal value noise, from integer hashes and plain arithmetic, so that it is the same everywhere.

use glam::{FloatExt, Vec2, Vec3};

#[derive(Clone, Copy)]
pub struct Noise {
    pub seed: u32,
    /// Each has twice the frequency and half the strength of the last.
    pub octaves: u32,
}

impl Noise {
    /// From -1 to 1, with features about one unit across.
    pub fn at(self, point: Vec3) -> f32 {
        self.wrapped(point, 1 << 16)
    }

    pub fn on_plane(self, point: Vec2) -> f32 {
        self.at(point.extend(0.0))
    }

    /// Noise that repeats when `uv` grows by 1, with `cells` features across.
    pub fn tiled(self, uv: Vec2, cells: u32) -> f32 {
        self.wrapped((uv * cells as f32).extend(0.0), cells)
    }

    fn wrapped(self, point: Vec3, period: u32) -> f32 {
        let octave = |octave: u32| {
            let frequency = (1 << octave) as f32;
            smooth(
                self.seed.wrapping_mul(31).wrapping_add(octave),
                point * frequency,
                period << octave,
            ) / frequency
        };
        (0..self.octaves).map(octave).sum::<f32>() / (2.0 - 2.0 / (1 << self.octaves) as f32)
    }
}

fn smooth(seed: u32, point: Vec3, period: u32) -> f32 {
    let cell = point.floor();
    let share = (point - cell).map(|share| ease(0.0, 1.0, share));
    let ends = |start: f32| {
        let start = (start as i32).rem_euclid(period as i32) as u32;
        [start, (start + 1) % period]
    };
    let (across, down, deep) = (ends(cell.x), ends(cell.y), ends(cell.z));
    let corner = |x: usize, y: usize, z: usize| hash(seed, [across[x], down[y], deep[z]]);
    let edge = |y, z| corner(0, y, z).lerp(corner(1, y, z), share.x);
    let face = |z| edge(0, z).lerp(edge(1, z), share.y);
    if share.z == 0.0 { face(0) } else { face(0).lerp(face(1), share.z) }
}

/// From -1 to 1.
pub fn hash(seed: u32, [x, y, z]: [u32; 3]) -> f32 {
    let mix = |state: u32, word: u32| {
        let state = (state ^ word).wrapping_add(0x9e37_79b9).wrapping_mul(0x85eb_ca6b);
        (state ^ state >> 15).wrapping_mul(0xc2b2_ae35).rotate_left(13)
    };
    let state = mix(mix(mix(mix(0, seed), x), y), z);
    (mix(state, 0) >> 8) as f32 / (1 << 23) as f32 - 1.0
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
pub fn ease(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
