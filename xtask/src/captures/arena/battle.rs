//! What moves. The mechs and the player walk circles of different radii, so none ever meet.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::io::Write;

use glam::{Affine3, Quat, Vec3};
use vpxm::bake::{Camera, Description, Model, Placement, PlacementId, Writer};

use super::armour::Livery;
use super::cockpit::Cockpit;
use super::limb;
use super::mech::{Mech, Stance};
use super::skeleton::{Bone, Skeleton};
use super::sky;
use super::solid::{Paint, Solid, crossed_cards, heading, parts};
use super::textures::Bitmaps;

/// A circle about the middle of the clearing.
#[derive(Clone, Copy)]
struct Course {
    radius: f32,
    /// The bearing from the middle at the start, in radians.
    start: f32,
    /// Metres a second; negative is clockwise from above.
    speed: f32,
}

impl Course {
    /// The position and the heading.
    fn at(self, seconds: f32) -> (Vec3, f32) {
        let bearing = self.start + seconds * self.speed / self.radius;
        (heading(bearing) * self.radius, bearing + FRAC_PI_2.copysign(self.speed))
    }
}

struct Entrant {
    name: &'static str,
    skeleton: Skeleton,
    /// Of the plates and of the trim.
    colours: [u32; 2],
    course: Course,
    /// The entrant that it shoots at, or else the player, whom it just misses.
    enemy: Option<usize>,
    laser: u32,
}

const PLAYER: Course = Course { radius: 84.0, start: 0.0, speed: 5.0 };
const EYE_HEIGHT: f32 = 9.5;
const STRIDER: Skeleton = Skeleton { width: 9.6, depth: 5.5, height: 14.0, reverse_knees: true };
const BRAWLER: Skeleton = Skeleton { width: 10.8, depth: 6.0, height: 15.0, reverse_knees: false };
const ENTRANTS: [Entrant; 4] = [
    Entrant {
        name: "mech 1",
        skeleton: STRIDER,
        colours: [0x7898d8, 0xf0a020],
        course: Course { radius: 65.0, start: 0.42, speed: -5.5 },
        enemy: None,
        laser: 0xff2818,
    },
    Entrant {
        name: "mech 2",
        skeleton: BRAWLER,
        colours: [0xc84830, 0xf0d040],
        course: Course { radius: 36.0, start: 0.3, speed: 4.5 },
        enemy: Some(0),
        laser: 0x40ff50,
    },
    Entrant {
        name: "mech 3",
        skeleton: STRIDER,
        colours: [0x88a050, 0xf0d040],
        course: Course { radius: 51.0, start: 1.7, speed: -5.0 },
        enemy: Some(1),
        laser: 0x50b0ff,
    },
    Entrant {
        name: "mech 4",
        skeleton: BRAWLER,
        colours: [0xe0e0e0, 0xe03018],
        course: Course { radius: 20.0, start: 3.2, speed: -4.0 },
        enemy: Some(2),
        laser: 0xff2818,
    },
];

/// Seconds from one of a mech's shots to the next, and the share of that time for which one lasts.
const RELOAD: f32 = 1.6;
const BURST: f32 = 0.4;

pub struct Battle {
    fighters: [Fighter; ENTRANTS.len()],
    sky: PlacementId,
    cockpit: Cockpit,
}

struct Fighter {
    mech: Mech,
    beams: [PlacementId; 2],
    blast: PlacementId,
}

impl Battle {
    pub fn new(scene: &mut Description, bitmaps: &Bitmaps) -> Self {
        let shade = Paint::textured("shadow", 0x685044, &bitmaps.soil, 32.0);
        let shadow = Model::new(
            "shadow",
            parts([(&shade, Solid::hull(&[[0.0, 8.5, 7.5, 0.0], [0.08, 8.5, 7.5, 0.0]]))]),
        );
        let fireball = crossed_cards("fireball", &bitmaps.fireball, 1.0, -0.5);
        let fighters = std::array::from_fn(|index| {
            let Entrant { name, skeleton, colours: [plate, trim], laser, .. } = ENTRANTS[index];
            let mech =
                Mech::new(scene, name, index as u32, skeleton, &Livery::new(bitmaps, plate, trim));
            scene.place(Placement::of(&shadow, Affine3::IDENTITY).under(mech.root));
            let ray = Solid::lathe(4, &[[0.0, limb::RADIUS], [1.0, limb::RADIUS]]);
            let beam = Model::new("laser", parts([(&Paint::glowing("laser", laser), ray)]));
            let mut unseen = |model| {
                let mut placement = Placement::of(model, Affine3::IDENTITY);
                placement.hidden = true;
                scene.place(placement)
            };
            Fighter { mech, beams: [unseen(&beam), unseen(&beam)], blast: unseen(&fireball) }
        });
        let sky = scene.place(Placement::of(&sky::dome(bitmaps), Affine3::IDENTITY));
        Self { fighters, sky, cockpit: Cockpit::new(scene, bitmaps, ENTRANTS.len()) }
    }

    /// Moves everything to where it is at this time, and gives the player's view.
    pub fn advance(&self, writer: &mut Writer<impl Write>, seconds: f32) -> Camera {
        let positions = ENTRANTS.map(|entrant| entrant.course.at(seconds).0);
        for (index, (entrant, fighter)) in ENTRANTS.iter().zip(&self.fighters).enumerate() {
            let (position, heading) = entrant.course.at(seconds);
            let overhead = PLAYER.at(seconds - 1.5).0 + Vec3::Y * 7.0;
            let enemy = entrant.enemy.map_or(overhead, |enemy| positions[enemy]);
            let aim = enemy - position;
            let off_course = (libm::atan2f(aim.x, aim.z) - heading + PI).rem_euclid(TAU) - PI;
            // The torso follows an enemy ahead, and comes back to the front as one passes behind.
            let twist = 1.3 * libm::sinf(off_course);
            let cycle = seconds * entrant.course.speed.abs() / entrant.skeleton.stride()
                + index as f32 * 0.3;
            let stance = Stance { position, heading, twist, cycle };
            fighter.mech.pose(writer, &stance);

            let burst = (seconds / RELOAD + 0.25 + index as f32 * 0.33).fract() / BURST;
            let hit = enemy - aim.normalize() * 3.5 + Vec3::Y * 10.0;
            fighter.shoot(
                writer,
                &stance,
                (burst < 1.0 && (off_course - twist).abs() < 0.4).then_some((hit, burst)),
            );
        }
        let camera = player_view(seconds);
        writer.move_to(self.sky, Affine3::from_translation(camera.eye.with_y(-20.0)));
        self.cockpit.follow(writer, &camera, &positions);
        camera
    }
}

impl Fighter {
    /// `shot` is the point hit, and how much of the burst has gone by.
    fn shoot(&self, writer: &mut Writer<impl Write>, stance: &Stance, shot: Option<(Vec3, f32)>) {
        for placement in [self.beams[0], self.beams[1], self.blast] {
            writer.set_hidden(placement, shot.is_none());
        }
        let Some((hit, age)) = shot else { return };
        for (beam, muzzle) in self.beams.into_iter().zip(self.mech.muzzles(stance)) {
            writer.move_to(beam, Bone { start: muzzle, end: hit, girth: 0.2 }.transform());
        }
        let size = Vec3::splat(3.0 + 9.0 * age);
        writer.move_to(
            self.blast,
            Affine3::from_scale_rotation_translation(size, Quat::IDENTITY, hit),
        );
    }
}

/// The player's torso is turned in towards the fight, and rocks with each step.
fn player_view(seconds: f32) -> Camera {
    let (position, course) = PLAYER.at(seconds);
    let step = libm::sinf(seconds * TAU * 0.9);
    let eye = position + Vec3::Y * (EYE_HEIGHT + 0.18 * step);
    let ahead = heading(course + 1.05 + 0.15 * libm::sinf(seconds * 0.4));
    let roll = Quat::from_axis_angle(ahead, 0.012 * libm::sinf(seconds * TAU * 0.45));
    Camera { eye, target: eye + ahead * 100.0 - Vec3::Y * 3.0, up: roll * Vec3::Y }
}
