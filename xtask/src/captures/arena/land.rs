//! A valley's two maps: heights, and land classes at a finer step.

use glam::{FloatExt, Vec2, Vec3};

use super::noise::{Noise, ease};

/// Height-map cells along a valley's side.
pub const CELLS: usize = 96;
pub const CELL: f32 = 20.0;
pub const SIDE: f32 = CELLS as f32 * CELL;
/// Land-class cells along one height-map cell.
const FINER: usize = 4;

/// The level ground on which the mechs walk.
const CLEARING: f32 = 100.0;
/// The paved compounds: each one's centre, relative to the valley's.
pub const COMPOUNDS: [Vec2; 3] =
    [Vec2::new(150.0, -130.0), Vec2::new(-210.0, -90.0), Vec2::new(40.0, 250.0)];
pub const COMPOUND_RADIUS: f32 = 85.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LandClass {
    Dust,
    Paving,
    Scrub,
    Forest,
    Rock,
    Scree,
}

impl LandClass {
    pub const ALL: [Self; 6] =
        [Self::Dust, Self::Paving, Self::Scrub, Self::Forest, Self::Rock, Self::Scree];

    /// Trees a hectare.
    pub fn wood_cover(self) -> f32 {
        match self {
            Self::Forest => 17.0,
            Self::Scrub => 0.4,
            Self::Dust | Self::Paving | Self::Rock | Self::Scree => 0.0,
        }
    }
}

pub struct Valley {
    pub centre: Vec2,
    seed: u32,
    /// By rows, with one more all round for the slopes at the border.
    heights: Vec<f32>,
    classes: Vec<LandClass>,
}

impl Valley {
    pub fn new(centre: Vec2, seed: u32) -> Self {
        let mut valley = Self { centre, seed, heights: Vec::new(), classes: Vec::new() };
        let lattice = |side: usize| {
            (0..side * side).map(move |at| Vec2::new((at % side) as f32, (at / side) as f32))
        };
        valley.heights =
            lattice(CELLS + 3).map(|at| valley.relief((at - 1.0) * CELL - SIDE / 2.0)).collect();
        let cells = lattice(CELLS * FINER).map(|at| (at + 0.5) * CELL / FINER as f32 - SIDE / 2.0);
        valley.classes = cells.map(|offset| valley.classify(offset)).collect();
        valley
    }

    /// A corner of the height map, in the world.
    pub fn corner(&self, column: usize, row: usize) -> Vec3 {
        let place = self.centre + Vec2::new(column as f32, row as f32) * CELL - SIDE / 2.0;
        Vec3::new(place.x, self.heights[(row + 1) * (CELLS + 3) + column + 1], place.y)
    }

    pub fn normal(&self, column: usize, row: usize) -> Vec3 {
        let height =
            |right: usize, down: usize| self.heights[(row + down) * (CELLS + 3) + column + right];
        Vec3::new(height(0, 1) - height(2, 1), 2.0 * CELL, height(1, 0) - height(1, 2)).normalize()
    }

    /// The class of the land under a point in the world.
    pub fn class_at(&self, point: Vec3) -> LandClass {
        let cell = (Vec2::new(point.x, point.z) - self.centre + SIDE / 2.0) / CELL * FINER as f32;
        let [column, row] = cell.to_array().map(|at| (at as usize).min(CELLS * FINER - 1));
        self.classes[row * CELLS * FINER + column]
    }

    /// Broad patches of light and dark, which hide the repeats of the ground's textures.
    pub fn shade(&self, point: Vec3) -> f32 {
        0.8 + 0.35 * self.noise(0, 3, Vec2::new(point.x, point.z) - self.centre, 70.0)
    }

    /// Sampled in the world's coordinates, so that neighbouring valleys meet.
    fn noise(&self, layer: u32, octaves: u32, offset: Vec2, feature: f32) -> f32 {
        let seed = self.seed.wrapping_mul(8).wrapping_add(layer);
        Noise { seed, octaves }.on_plane((self.centre + offset) / feature)
    }

    fn relief(&self, offset: Vec2) -> f32 {
        let distance = offset.length();
        let hills = 14.0 + 34.0 * self.noise(1, 3, offset, 170.0);
        let ridge = 1.0 - 2.2 * self.noise(2, 5, offset, 380.0).abs();
        let mountains =
            ease(340.0, 850.0, distance) * (30.0 + 190.0 * ridge * ridge.abs()).max(10.0);
        let wild = ease(CLEARING + CELL, 280.0, distance) * ease(CELL, 90.0, from_paving(offset));
        0.0.lerp(hills + mountains, wild)
    }

    fn classify(&self, offset: Vec2) -> LandClass {
        let patches = self.noise(3, 3, offset, 90.0);
        let distance = offset.length();
        if from_paving(offset) < 0.0 {
            LandClass::Paving
        } else if distance + 260.0 * patches > 520.0 {
            if self.noise(4, 2, offset, 520.0) > 0.3 { LandClass::Scree } else { LandClass::Rock }
        } else if (CLEARING..360.0).contains(&distance) && self.noise(5, 2, offset, 110.0) > 0.12 {
            LandClass::Forest
        } else if patches + 0.3 * ease(40.0, 200.0, distance) > 0.2 && distance > CLEARING {
            LandClass::Scrub
        } else {
            LandClass::Dust
        }
    }
}

/// The distance to the nearest compound's edge; negative inside it.
fn from_paving(offset: Vec2) -> f32 {
    COMPOUNDS.iter().map(|centre| centre.distance(offset)).fold(f32::MAX, f32::min)
        - COMPOUND_RADIUS
}
