//! The sample grid and its fixed-point coordinates.
//!
//! Vertices snap to 1/256 of a pixel at every supersampling. The guard band keeps them within 5,120
//! pixels of the centre, so an edge's extent is under 2.5 * 2^20 units. An edge function is kept divided
//! by the sample pitch, so it changes by at most that much from one sample to the next, and by less than
//! 2^30 across a tile (256 + 128 samples). Clamped to 2^30 at one sample, it keeps its sign and fits i32.

use glam::{DAffine3, DVec3};

use super::scene::Projection;
use super::simd::lanes::Transform;

pub const SUBPIXEL_BITS: u32 = 8;
pub const UNITS_PER_PIXEL: f32 = (1 << SUBPIXEL_BITS) as f32;
/// Where triangles are clipped, in units from the centre.
pub const GUARD_BAND: f32 = 5120.0 * UNITS_PER_PIXEL;
/// Within this a vertex needs no clipping, however its projection was rounded.
pub const SAFE_BAND: f32 = GUARD_BAND - 4.0 * UNITS_PER_PIXEL;
pub const EDGE_LIMIT: f64 = (1 << 30) as f64;
/// Keeps the reciprocal of a depth, and its gradients, finite.
const MIN_NEAR: f32 = 1e-6;

/// How many samples a pixel has along each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub enum Supersampling {
    /// One sample, at the centre.
    One = 1,
    /// 2 x 2 samples.
    #[default]
    Two = 2,
    /// 4 x 4 samples.
    Four = 4,
}

impl From<Supersampling> for u32 {
    fn from(samples: Supersampling) -> u32 {
        samples as u32
    }
}

impl TryFrom<u32> for Supersampling {
    type Error = &'static str;

    fn try_from(side: u32) -> Result<Self, Self::Error> {
        [Self::One, Self::Two, Self::Four]
            .into_iter()
            .find(|&samples| samples as u32 == side)
            .ok_or("ss is 1, 2 or 4")
    }
}

impl std::str::FromStr for Supersampling {
    type Err = &'static str;

    fn from_str(side: &str) -> Result<Self, Self::Err> {
        side.parse::<u32>().unwrap_or(0).try_into()
    }
}

impl std::fmt::Display for Supersampling {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (*self as u32).fmt(out)
    }
}

/// Samples from `first` to `last` inclusive, in x and y.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub first: [i32; 2],
    pub last: [i32; 2],
}

pub struct Screen {
    pub samples: Supersampling,
    /// In samples.
    pub size: [i32; 2],
    /// Half the size, in units.
    pub half_size: [f32; 2],
    /// Samples are `1 << pitch_bits` units apart.
    pub pitch_bits: u32,
    /// The viewport's centre, in units from the first sample.
    pub centre: [i32; 2],
    pub near: f32,
    /// Depth is kept as 1 / w, which is linear on the screen. This is that of the far plane.
    pub far_depth: f32,
    projection: DAffine3,
}

impl Screen {
    pub fn new(projection: &Projection, samples: Supersampling) -> Self {
        let pixels = [projection.width as i32, projection.height as i32];
        let pitch_bits = SUBPIXEL_BITS - (samples as u32).ilog2();
        let units = f64::from(UNITS_PER_PIXEL);
        let near = projection.near.max(MIN_NEAR);
        Self {
            samples,
            size: pixels.map(|side| side * samples as i32),
            half_size: pixels.map(|side| side as f32 * UNITS_PER_PIXEL / 2.0),
            pitch_bits,
            centre: pixels.map(|side| ((side << SUBPIXEL_BITS) - (1 << pitch_bits)) / 2),
            near,
            far_depth: 1.0 / projection.far.max(near),
            projection: DAffine3::from_scale(DVec3::new(units, units, 1.0)) * projection.matrix,
        }
    }

    pub fn transform(&self, placement: &DAffine3) -> Transform {
        let columns = (self.projection * *placement).to_cols_array_2d();
        [0, 1, 2].map(|row| columns.map(|column| column[row] as f32))
    }
}
