//! A seeded stand-in for a recorded match, at the scale of one: about 3,700 nodes, 500 instances and
//! four walking mechs, seen from a cockpit. Lengths are metres.

mod armour;
mod battle;
mod buildings;
mod cockpit;
mod land;
mod light;
mod limb;
mod mech;
mod noise;
mod skeleton;
mod sky;
mod solid;
mod terrain;
mod textures;
mod trees;

use std::io::{self, Write};

use fastrand::Rng;
use glam::Vec2;
use vpxm::bake::{Description, Fog, Form, View, Writer};

use self::battle::Battle;
use self::land::Valley;
use self::textures::{Bitmaps, hex};

const FRAMES_A_SECOND: f32 = 60.0;

#[derive(clap::Args, Clone, Copy)]
pub struct Arena {
    /// How many frames to write; a ten-minute match has 36000
    #[arg(long, default_value_t = Self::SAMPLE.frames, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Writes plain Rel4.10: world space and flat colours, with moving vertices sent each frame
    #[arg(long)]
    flat: bool,
    /// Multiplies the nodes and instances, by adding valleys like the first
    #[arg(long, default_value_t = Self::SAMPLE.scale, value_parser = clap::value_parser!(u32).range(1..=200))]
    scale: u32,
    /// Chooses the terrain, woods and buildings
    #[arg(long, default_value_t = Self::SAMPLE.seed)]
    seed: u32,
}

impl Arena {
    /// `captures/arena.raw.bin`.
    pub const SAMPLE: Self = Self { frames: 120, flat: false, scale: 1, seed: 1 };

    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let (scene, battle) = self.describe();
        let mut writer =
            Writer::new(out, &scene, if self.flat { Form::Flat } else { Form::Placed })?;
        for frame in 0..self.frames {
            let camera = battle.advance(&mut writer, frame as f32 / FRAMES_A_SECOND);
            writer.frame(&camera)?;
        }
        writer.finish().map(drop)
    }

    fn describe(&self) -> (Description, Battle) {
        let mut scene = Description::default();
        let haze = hex(0xe0a070);
        let fog = Some(Fog { start: 40.0, end: sky::RADIUS * 0.8, colour: haze });
        scene.view =
            View { near: 1.0, far: sky::RADIUS * 1.1, background: haze, fog, ..View::default() };
        scene.ambient = Some(light::AMBIENT);
        scene.lights.push(light::SUN);

        let bitmaps = Bitmaps::new();
        let ground = terrain::materials(&bitmaps);
        let (species, blueprints) = (trees::species(&bitmaps), buildings::blueprints(&bitmaps));
        let mut random = Rng::with_seed(self.seed.into());
        let columns = (self.scale - 1).isqrt() + 1;
        for index in 0..self.scale {
            let origin = Vec2::new((index % columns) as f32, (index / columns) as f32) * land::SIDE;
            let valley = Valley::new(origin, self.seed);
            terrain::lay(&mut scene, &valley, &ground);
            trees::plant(&mut scene, &valley, &species, &mut random);
            buildings::raise(&mut scene, &valley, &blueprints, &mut random);
        }
        let battle = Battle::new(&mut scene, &bitmaps);
        (scene, battle)
    }
}

#[cfg(test)]
mod tests;
