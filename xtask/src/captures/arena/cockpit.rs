//! The canopy, dashboard and head-up display: flat shapes that travel just ahead of the camera.
//!
//! They are drawn in units of which the picture is 200 wide and 123 high, about its centre.

use std::f32::consts::TAU;
use std::io::Write;

use glam::{Affine3, Vec2, Vec3};
use vpxm::bake::{Camera, Description, Model, Placement, PlacementId, Writer};

use super::solid::{Paint, Solid, parts};
use super::textures::Bitmaps;

/// The depth at which one unit is a two-hundredth of the picture's width.
const DEPTH: f32 = 130.0;
/// Shrinks all that to within arm's reach.
const METRES_A_UNIT: f32 = 0.015;
const RADAR_CENTRE: Vec2 = Vec2::new(0.0, -49.5);
const RADAR_RADIUS: f32 = 10.0;
const RADAR_RANGE: f32 = 160.0;

pub struct Cockpit {
    root: PlacementId,
    blips: Vec<PlacementId>,
}

impl Cockpit {
    pub fn new(scene: &mut Description, bitmaps: &Bitmaps, contacts: usize) -> Self {
        let lit = |name, colour| Paint::plain(name, colour).evenly_lit();
        let panel = Paint::textured("cockpit", 0x4c505c, &bitmaps.plating, 70.0).evenly_lit();
        let (edge, screen) = (lit("cockpit edge", 0x686c78), lit("screen", 0x04140c));
        let (green, dim) = (lit("display", 0x50ff70), lit("display, dim", 0x187830));
        let (amber, red) = (lit("display, amber", 0xffc030), lit("display, red", 0xff3828));

        let sill = [
            [0.0, -36.0],
            [20.0, -36.0],
            [28.0, -43.0],
            [74.0, -43.0],
            [88.0, -30.0],
            [96.0, 40.0],
            [80.0, 58.0],
            [0.0, 60.0],
        ];
        let outside = [[0.0, 70.0], [110.0, 70.0], [110.0, -70.0], [0.0, -70.0]];
        let mut pieces = vec![
            (&panel, shape(0, sill.into_iter().chain(outside).map(Vec2::from)).paired()),
            (&edge, stroke(1, 1.2, &sill).paired()),
            (&screen, bar(1, [30.0, -59.5], [72.0, -46.0]).paired()),
            (&screen, shape(1, circle(RADAR_RADIUS + 1.0).into_iter().map(Vec2::from))),
            (&green, stroke(2, 0.4, &circle(RADAR_RADIUS))),
            (&dim, stroke(2, 0.3, &circle(RADAR_RADIUS / 2.0))),
            (
                &dim,
                stroke(2, 0.3, &[RADAR_CENTRE.into(), (RADAR_CENTRE + Vec2::new(6.0, 8.0)).into()])
                    .paired(),
            ),
            (&green, stroke(2, 0.4, &[[3.0, 5.0], [5.0, 5.0], [5.0, -5.0], [3.0, -5.0]]).paired()),
            (&green, stroke(2, 0.4, &[[1.5, 0.0], [9.0, 0.0]]).paired()),
            (&green, text([-70.0, -48.0], "HEAT")),
            (&green, text([-70.0, -54.0], "ARMR")),
            (&green, text([32.0, -48.0], "LASER")),
            (&amber, text([32.0, -54.0], "SRM 6")),
        ];
        for step in 0..10_u8 {
            let x = f32::from(step) * 2.5;
            let heat = [&green, &green, &amber, &red, &dim][usize::from(step / 2)];
            pieces.push((heat, bar(2, [x - 56.5, -51.5], [x - 54.7, -48.0])));
            pieces.push((
                if step < 9 { &green } else { &dim },
                bar(2, [x - 56.5, -57.5], [x - 54.7, -54.0]),
            ));
            pieces.push((
                &green,
                bar(
                    2,
                    [x * 1.6 - 0.2, 52.0],
                    [x * 1.6 + 0.2, if step % 3 == 0 { 55.0 } else { 53.3 }],
                )
                .paired(),
            ));
            if step < 6 {
                pieces.push((&amber, bar(2, [x * 1.3 + 51.0, -57.5], [x * 1.3 + 53.0, -54.0])));
            }
        }
        pieces.push((&green, bar(2, [51.0, -51.5], [69.3, -48.0])));

        let root =
            scene.place(Placement::of(&Model::new("cockpit", parts(pieces)), Affine3::IDENTITY));
        let blip = Model::new("radar blip", parts([(&red, bar(3, [-0.6; 2], [0.6; 2]))]));
        let blips =
            (0..contacts).map(|_| scene.place(Placement::of(&blip, Affine3::IDENTITY).under(root)));
        Self { root, blips: blips.collect() }
    }

    pub fn follow(&self, writer: &mut Writer<impl Write>, camera: &Camera, contacts: &[Vec3]) {
        let axes = camera.axes();
        writer.move_to(self.root, Affine3::from_mat3_translation(axes * METRES_A_UNIT, camera.eye));
        for (&blip, &contact) in self.blips.iter().zip(contacts) {
            let seen = axes.transpose() * (contact - camera.eye);
            let on_radar =
                (Vec2::new(seen.x, -seen.z) / RADAR_RANGE).clamp_length_max(1.0) * RADAR_RADIUS;
            writer.move_to(blip, Affine3::from_translation((RADAR_CENTRE + on_radar).extend(0.0)));
        }
    }
}

/// A polygon. One on a higher layer is nearer, and smaller to match.
fn shape(layer: u8, corners: impl IntoIterator<Item = Vec2>) -> Solid {
    let nearness = 1.0 - f32::from(layer) * 0.003;
    Solid(vec![corners.into_iter().map(|corner| corner.extend(-DEPTH) * nearness).collect()])
}

fn bar(layer: u8, [left, bottom]: [f32; 2], [right, top]: [f32; 2]) -> Solid {
    shape(layer, [[left, bottom], [right, bottom], [right, top], [left, top]].map(Vec2::from))
}

fn stroke(layer: u8, width: f32, points: &[[f32; 2]]) -> Solid {
    let segments = points.array_windows().flat_map(|ends: &[_; 2]| {
        let [from, to] = ends.map(Vec2::from);
        let side = (to - from).normalize().perp() * width / 2.0;
        shape(layer, [from - side, to - side, to + side, from + side]).0
    });
    Solid(segments.collect())
}

/// A closed ring round the radar's centre.
fn circle(radius: f32) -> Vec<[f32; 2]> {
    (0..=20)
        .map(|step| {
            (RADAR_CENTRE + Vec2::from_angle(TAU * (step % 20) as f32 / 20.0) * radius).into()
        })
        .collect()
}

/// Letters of three dots by five, from their top left corner.
fn text([left, top]: [f32; 2], letters: &str) -> Solid {
    const DOT: f32 = 0.72;
    // One octal digit a row.
    let glyph = |letter| match letter {
        'A' => 0o25755,
        'E' => 0o74647,
        'H' => 0o55755,
        'L' => 0o44447,
        'M' => 0o57755,
        'R' => 0o65655,
        'S' => 0o34216,
        'T' => 0o72222,
        '6' => 0o74757,
        _ => 0,
    };
    let dots = letters.chars().enumerate().flat_map(|(place, letter)| {
        (0..15).filter(move |dot| glyph(letter) >> (14 - dot) & 1 == 1).flat_map(move |dot| {
            let (x, y) = (left + (place * 4 + dot % 3) as f32 * DOT, top - (dot / 3) as f32 * DOT);
            bar(2, [x, y - DOT], [x + DOT, y]).0
        })
    });
    Solid(dots.collect())
}
