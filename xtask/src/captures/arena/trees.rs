//! Trees, scattered as densely as the land class under each asks for.

use std::sync::Arc;

use fastrand::Rng;
use glam::{Affine3, Quat, Vec3};
use vpxm::bake::{Description, Level, Model, Placement};

use super::land::{CELL, CELLS, LandClass, Valley};
use super::solid::{Paint, Solid, crossed_cards, parts};
use super::terrain::triangles;
use super::textures::Bitmaps;

const HECTARE: f32 = 10_000.0;

pub fn species(bitmaps: &Bitmaps) -> [Arc<Model>; 2] {
    let (bark, needles) =
        (Paint::plain("bark", 0x483420), Paint::textured("needles", 0x4c7840, &bitmaps.turf, 9.0));
    let tiers = [[3.0, 5.0], [9.5, 2.0], [9.0, 3.9], [14.5, 1.2], [14.0, 2.6], [21.0, 0.0]];
    let near = parts([
        (&bark, Solid::lathe(4, &[[-2.0, 0.9], [3.0, 0.7]])),
        (&needles, Solid::lathe(7, &tiers)),
    ]);
    let far = parts([(&needles, Solid::lathe(4, &[[1.0, 5.0], [21.0, 0.0]]))]);
    let levels = vec![
        Level { range: 0.0..340.0, parts: near },
        Level { range: 340.0..f32::MAX, parts: far },
    ];
    [
        Arc::new(Model { name: "tree: fir".into(), levels }),
        crossed_cards("tree: oak", &bitmaps.foliage, 17.0, -1.0),
    ]
}

/// Tries enough random points on each of the finest triangles for the densest class, and keeps each
/// with the chance that its own class gives it.
pub fn plant(
    scene: &mut Description,
    valley: &Valley,
    species: &[Arc<Model>; 2],
    random: &mut Rng,
) {
    let hectares = CELL * CELL / 2.0 / HECTARE;
    let tries = (LandClass::ALL.map(LandClass::wood_cover).into_iter().fold(0.0, f32::max)
        * hectares)
        .ceil();
    for corners in triangles([0, 0], CELLS, 1) {
        let [a, b, c] = corners.map(|[column, row]| valley.corner(column, row));
        for _ in 0..tries as u32 {
            let point = a.lerp(b.lerp(c, random.f32()), random.f32().sqrt());
            if random.f32() < valley.class_at(point).wood_cover() * hectares / tries {
                let size =
                    Vec3::new(1.0, 0.85 + 0.3 * random.f32(), 1.0) * (0.7 + 0.5 * random.f32());
                let transform =
                    Affine3::from_scale_rotation_translation(size, Quat::IDENTITY, point);
                scene.place(Placement::of(&species[usize::from(random.f32() < 0.35)], transform));
            }
        }
    }
}
