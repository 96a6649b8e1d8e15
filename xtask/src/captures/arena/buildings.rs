//! The works on each paved compound.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use fastrand::Rng;
use glam::{Affine3, Quat, Vec2, Vec3};
use vpxm::bake::{Description, Model, Placement};

use super::land::{COMPOUND_RADIUS, COMPOUNDS, Valley};
use super::solid::{Paint, Solid, parts};
use super::textures::Bitmaps;

/// The side of the square that each building has to itself.
const PLOT: f32 = 40.0;

pub fn blueprints(bitmaps: &Bitmaps) -> Vec<Arc<Model>> {
    let concrete = Paint::textured("concrete", 0xc8c0b8, &bitmaps.slabs, 12.0);
    let steel = Paint::textured("steel", 0x98a8b8, &bitmaps.plating, 22.0);
    let offices = Paint::textured("offices", 0xffffff, &bitmaps.windows, 18.0);
    let hazard = Paint::textured("hazard stripes", 0xffffff, &bitmaps.hazard, 4.0);
    let (dark, rust) = (Paint::plain("iron", 0x303038), Paint::plain("red lead", 0xb03820));
    let beacon = Paint::glowing("beacon", 0xff3020);
    let block = |width, height: f32, depth, floor: f32| {
        Solid::block(width, height, depth).at(0.0, floor + height / 2.0, 0.0)
    };

    let tower = parts([
        (&concrete, Solid::hull(&[[0.0, 32.0, 30.0, 0.0], [8.0, 27.0, 25.0, 0.0]])),
        (&offices, block(20.0, 36.0, 18.0, 8.0)),
        (&concrete, block(22.0, 2.0, 20.0, 44.0)),
        (&offices, block(12.0, 9.0, 12.0, 46.0)),
        (&dark, Solid::lathe(4, &[[55.0, 0.9], [70.0, 0.3]])),
        (&beacon, block(1.3, 1.3, 1.3, 70.0)),
    ]);
    let hangar = parts([
        (&steel, Solid::hull(&[[-15.0, 32.0, 36.0, 0.0], [15.0, 32.0, 36.0, 0.0]]).forwards()),
        (&hazard, block(21.0, 15.0, 30.6, 0.0)),
        (&dark, block(18.0, 13.5, 31.2, 0.0)),
    ]);
    let tanks = parts([
        (
            &concrete,
            Solid::lathe(10, &[[0.0, 8.0], [15.0, 8.0], [18.0, 5.0], [19.0, 0.0]])
                .at(9.0, 0.0, 0.0)
                .paired(),
        ),
        (&rust, Solid::lathe(10, &[[10.0, 8.2], [12.5, 8.2]]).at(9.0, 0.0, 0.0).paired()),
        (&dark, block(18.0, 1.0, 2.0, 18.5)),
    ]);
    let cooler = parts([
        (&concrete, Solid::lathe(12, &[[0.0, 18.0], [14.0, 13.0], [28.0, 10.5], [42.0, 11.5]])),
        (&rust, Solid::lathe(12, &[[37.0, 11.5], [40.0, 11.7]])),
    ]);
    let factory = parts([
        (&offices, block(32.0, 13.5, 24.0, 0.0)),
        (&steel, Solid::hull(&[[13.5, 34.0, 26.0, 0.0], [18.0, 28.0, 12.0, 0.0]])),
        (&concrete, Solid::lathe(8, &[[14.0, 2.6], [44.0, 1.7]]).at(8.0, 0.0, 0.0).paired()),
        (&rust, Solid::lathe(8, &[[38.0, 2.1], [42.0, 2.0]]).at(8.0, 0.0, 0.0).paired()),
    ]);
    let bunker = parts([
        (&concrete, Solid::hull(&[[0.0, 28.0, 28.0, 0.0], [7.0, 20.0, 20.0, 0.0]])),
        (&steel, Solid::lathe(8, &[[7.0, 7.0], [11.0, 6.0], [13.0, 3.0]])),
        (&dark, Solid::lathe(5, &[[0.0, 0.8], [16.0, 0.6]]).forwards().at(1.8, 10.5, 0.0).paired()),
    ]);
    let all = [
        ("tower", tower),
        ("hangar", hangar),
        ("tanks", tanks),
        ("cooling tower", cooler),
        ("factory", factory),
        ("bunker", bunker),
    ];
    all.map(|(name, parts)| Model::new(name, parts)).into()
}

pub fn raise(
    scene: &mut Description,
    valley: &Valley,
    blueprints: &[Arc<Model>],
    random: &mut Rng,
) {
    let plots = (0..16).map(|plot| (Vec2::new((plot % 4) as f32, (plot / 4) as f32) - 1.5) * PLOT);
    let plots: Vec<Vec2> =
        plots.filter(|plot| plot.length() + PLOT / 2.0 < COMPOUND_RADIUS).collect();
    for compound in COMPOUNDS {
        let mut chosen: Vec<_> = blueprints.iter().cycle().take(plots.len()).collect();
        random.shuffle(&mut chosen);
        for (plot, blueprint) in plots.iter().zip(chosen) {
            let place = valley.centre + compound + plot;
            let turn = Quat::from_rotation_y(FRAC_PI_2 * f32::from(random.u8(..4)));
            let size = Vec3::new(1.0, 0.75 + 0.4 * random.f32(), 1.0);
            let transform = Affine3::from_scale_rotation_translation(
                size,
                turn,
                Vec3::new(place.x, 0.0, place.y),
            );
            scene.place(Placement::of(blueprint, transform));
        }
    }
}
