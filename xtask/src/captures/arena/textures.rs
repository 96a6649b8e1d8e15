//! The arena's bitmaps. The grey ones are shared by materials of several tints.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use vpxm::bake::Bitmap;

use super::noise::{Noise, ease, hash};

/// A colour as it is to look on screen, in the linear light that the DAC turns back into it.
pub fn hex(rgb: u32) -> Vec3 {
    let [_, r, g, b] = rgb.to_be_bytes().map(|byte| libm::powf(f32::from(byte) / 255.0, 1.7));
    Vec3::new(r, g, b)
}

pub struct Bitmaps {
    pub soil: Arc<Bitmap>,
    pub turf: Arc<Bitmap>,
    pub rock: Arc<Bitmap>,
    pub slabs: Arc<Bitmap>,
    pub plating: Arc<Bitmap>,
    pub windows: Arc<Bitmap>,
    pub hazard: Arc<Bitmap>,
    pub clouds: Arc<Bitmap>,
    pub foliage: Arc<Bitmap>,
    pub fireball: Arc<Bitmap>,
}

impl Bitmaps {
    pub fn new() -> Self {
        Self {
            soil: grey(128, |uv| {
                let cracks = ease(0.0, 0.05, noise(1, 4).tiled(uv, 4).abs());
                0.6 + 0.16 * cracks
                    + 0.3 * noise(2, 5).tiled(uv, 6)
                    + 0.12 * noise(3, 1).tiled(uv, 128)
            }),
            turf: grey(64, |uv| {
                0.7 + 0.3 * noise(4, 4).tiled(uv, 4) + 0.2 * noise(5, 1).tiled(uv, 64)
            }),
            rock: grey(128, |uv| {
                0.4 + 1.3 * noise(6, 6).tiled(uv, 5).abs() + 0.08 * noise(7, 1).tiled(uv, 64)
            }),
            slabs: grey(64, |uv| {
                let is_joint = (uv * 2.0).fract().min_element() < 0.04;
                (0.8 + 0.2 * noise(8, 4).tiled(uv, 4)) * if is_joint { 0.55 } else { 1.0 }
            }),
            plating: grey(128, plating),
            windows: painted(64, |uv| Some(windows(uv))),
            hazard: painted(16, |uv| {
                Some(hex(if (uv.x + uv.y).fract() < 0.5 { 0xf0c020 } else { 0x181818 }))
            }),
            clouds: painted(256, |uv| Some(clouds(uv))),
            foliage: painted(64, foliage),
            fireball: painted(64, fireball),
        }
    }
}

fn noise(seed: u32, octaves: u32) -> Noise {
    Noise { seed, octaves }
}

/// `colour` gives `None` for a hole.
fn painted(side: u32, colour: impl Fn(Vec2) -> Option<Vec3>) -> Arc<Bitmap> {
    Bitmap::from_fn(side, side, |x, y| {
        let texel = colour((Vec2::new(x as f32, y as f32) + 0.5) / side as f32);
        texel.map_or([0; 4], |colour| {
            colour.extend(1.0).to_array().map(|channel| (channel * 255.0 + 0.5) as u8)
        })
    })
}

fn grey(side: u32, level: impl Fn(Vec2) -> f32) -> Arc<Bitmap> {
    painted(side, |uv| Some(Vec3::splat(level(uv))))
}

/// Staggered, bevelled and riveted plates, under camouflage.
fn plating(uv: Vec2) -> f32 {
    let row = (uv.y * 5.0).floor();
    let grid = Vec2::new((uv.x * 4.0 + row * 0.37) % 4.0, uv.y * 5.0);
    let within = grid.fract();
    let is_rivet = ((within - 0.5).abs() - 0.34).length() < 0.04;
    let relief = match within.min_element() < 0.04 || is_rivet {
        true => 0.45,
        false if within.y > 0.95 => 1.2,
        false => 1.0,
    };
    let camouflage = if noise(9, 3).tiled(uv, 3) > 0.08 { 0.5 } else { 0.85 };
    relief
        * (camouflage
            + 0.07 * hash(10, [grid.x as u32, row as u32, 0])
            + 0.1 * noise(11, 3).tiled(uv, 16))
}

/// Four storeys, with a light on here and there.
fn windows(uv: Vec2) -> Vec3 {
    let grid = uv * Vec2::new(8.0, 4.0);
    let within = grid.fract();
    if within.x < 0.25 || !(0.3..0.7).contains(&within.y) {
        return hex(0xa8a4a0) * (0.85 + 0.2 * noise(12, 3).tiled(uv, 4));
    }
    hex(if hash(13, [grid.x as u32, grid.y as u32, 0]) > 0.4 { 0xfff0a0 } else { 0x182838 })
}

/// Dusk: clouds whose edges towards the sun are lit.
fn clouds(uv: Vec2) -> Vec3 {
    let density = |uv| noise(14, 6).tiled(uv, 4);
    let lit = ease(-0.08, 0.1, density(uv) - density(uv + Vec2::new(0.012, 0.02)));
    hex(0x0c2070).lerp(hex(0x40284c).lerp(hex(0xffb080), lit), ease(-0.05, 0.22, density(uv)))
}

/// A broad-leaved tree from the side.
fn foliage(uv: Vec2) -> Option<Vec3> {
    let leaves = noise(15, 3).tiled(uv, 9);
    let from_crown = ((uv - Vec2::new(0.5, 0.6)) / Vec2::new(0.4, 0.31)).length();
    if from_crown + 0.45 * leaves < 1.0 {
        return Some(hex(0x203818).lerp(hex(0x88a038), (uv.y - 0.2 - leaves).clamp(0.0, 1.0)));
    }
    ((uv.x - 0.5).abs() < 0.045 - uv.y * 0.04 && (0.02..0.6).contains(&uv.y)).then(|| hex(0x483420))
}

fn fireball(uv: Vec2) -> Option<Vec3> {
    let edge = uv.distance(Vec2::splat(0.5)) * 2.7 + 0.55 * noise(16, 3).tiled(uv, 7);
    let flame = hex(0xffffd0).lerp(hex(0xffa010), ease(0.1, 0.55, edge));
    (edge < 1.0).then(|| flame.lerp(hex(0x901800), ease(0.55, 1.0, edge)))
}
