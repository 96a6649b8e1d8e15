//! The plates and weapons that hang on a mech's bones, modelled for a mech of [`HEIGHT`].

use std::sync::Arc;

use vpxm::bake::Model;

use super::solid::{Paint, Solid, parts};
use super::textures::Bitmaps;

pub const HEIGHT: f32 = 14.0;
/// From the elbow.
pub const MUZZLE: f32 = 5.6;

/// Pieces for a bone lie along +y from the bone's start.
pub struct Armour {
    /// About the top of the spine.
    pub torso: Arc<Model>,
    pub pelvis: Arc<Model>,
    pub thigh: Arc<Model>,
    pub shin: Arc<Model>,
    /// About the ankle.
    pub foot: Arc<Model>,
    pub gun: Arc<Model>,
}

pub struct Livery {
    plate: Paint,
    trim: Paint,
    pub metal: Paint,
    black: Paint,
    glass: Paint,
}

impl Livery {
    pub fn new(bitmaps: &Bitmaps, plate: u32, trim: u32) -> Self {
        Self {
            plate: Paint::textured("armour", plate, &bitmaps.plating, 6.0),
            trim: Paint::plain("trim", trim),
            metal: Paint::textured("actuator", 0x888890, &bitmaps.plating, 4.0),
            black: Paint::plain("vents", 0x18181c),
            glass: Paint::plain("canopy", 0x40c8e8),
        }
    }

    pub fn armour(&self, is_strider: bool) -> Armour {
        let Self { plate, trim, metal, black, .. } = self;
        let drum = |radius: f32, width: f32| {
            Solid::lathe(8, &[[-width / 2.0, radius], [width / 2.0, radius]]).sideways()
        };
        let toe =
            Solid::hull(&[[0.0, 1.0, 1.0, 0.5], [1.6, 0.9, 0.8, 0.6], [2.5, 0.6, 0.25, 0.85]])
                .forwards();
        let barrel = Solid::lathe(
            6,
            &[[3.0, 0.3], [MUZZLE - 0.6, 0.22], [MUZZLE - 0.6, 0.34], [MUZZLE, 0.34]],
        );
        let pelvis = [
            (
                plate,
                Solid::hull(&[[-1.1, 1.4, 1.6, 0.0], [0.0, 2.6, 3.0, 0.1], [0.9, 2.8, 2.6, 0.0]]),
            ),
            (metal, drum(0.8, 6.6)),
        ];
        let thigh = [(
            plate,
            Solid::hull(&[[-1.0, 1.4, 1.8, 0.0], [0.0, 1.9, 2.9, 0.0], [2.7, 1.6, 1.9, 0.0]]),
        )];
        let shin = [
            (metal, drum(0.85, 1.8)),
            (trim, drum(0.45, 2.0)),
            (
                plate,
                Solid::hull(&[[0.9, 1.3, 1.4, 0.0], [1.6, 1.6, 1.9, 0.0], [3.2, 1.7, 1.7, 0.0]]),
            ),
        ];
        let foot = [
            (metal, Solid::hull(&[[-1.0, 2.2, 3.0, -0.4], [0.3, 1.4, 1.5, 0.0]])),
            (plate, toe.at(0.65, 0.0, 0.0).paired()),
        ];
        let gun = [
            (
                plate,
                Solid::hull(&[
                    [-1.2, 1.3, 1.4, 0.0],
                    [-0.5, 1.8, 2.0, 0.0],
                    [2.6, 1.8, 2.0, 0.0],
                    [3.3, 1.3, 1.6, 0.0],
                ]),
            ),
            (trim, Solid::hull(&[[1.8, 1.9, 2.1, 0.0], [2.3, 1.9, 2.1, 0.0]])),
            (black, barrel.clone().at(0.0, 0.0, 0.4)),
            (black, barrel.at(0.0, 0.0, -0.4)),
        ];
        Armour {
            torso: Model::new(
                "torso",
                parts(if is_strider { self.strider() } else { self.brawler() }),
            ),
            pelvis: Model::new("pelvis", parts(pelvis)),
            thigh: Model::new("thigh plate", parts(thigh)),
            shin: Model::new("shin plate", parts(shin)),
            foot: Model::new("foot", parts(foot)),
            gun: Model::new("arm cannon", parts(gun)),
        }
    }

    /// A long nose between two missile racks.
    fn strider(&self) -> Vec<(&Paint, Solid)> {
        let Self { plate, metal, black, glass, .. } = self;
        let body = [
            [-2.7, 2.8, 2.4, 0.0],
            [-1.8, 4.4, 3.8, 0.0],
            [1.0, 4.2, 3.8, 0.1],
            [3.2, 2.8, 2.4, 0.6],
            [4.6, 1.3, 1.0, 1.0],
        ];
        let canopy = [[0.6, 2.0, 1.4, -1.25], [2.2, 1.9, 1.6, -0.75], [3.9, 1.1, 0.8, 0.3]];
        let mut pieces = vec![
            (plate, Solid::hull(&body).forwards()),
            (glass, Solid::hull(&canopy).forwards()),
            (black, Solid::hull(&[[2.1, 2.05, 1.75, -0.78], [2.3, 2.0, 1.7, -0.7]]).forwards()),
            (metal, Solid::lathe(6, &[[-4.0, 0.7], [4.0, 0.7]]).sideways()),
            (
                plate,
                Solid::hull(&[[-0.7, 1.9, 2.3, 0.0], [0.4, 1.9, 2.3, 0.0], [0.9, 1.3, 1.6, 0.0]])
                    .at(4.3, 0.0, 0.0)
                    .paired(),
            ),
            (
                black,
                Solid::lathe(5, &[[0.0, 0.25], [2.6, 0.2]]).forwards().at(1.5, -1.5, 1.2).paired(),
            ),
            (metal, Solid::hull(&[[4.0, 2.1, 1.75, 0.83], [4.7, 1.3, 1.0, 1.02]]).forwards()),
        ];
        for side in [-1.0, 1.0] {
            pieces.extend(
                self.missile_rack().map(|(paint, solid)| (paint, solid.at(side * 2.7, 2.6, -0.4))),
            );
        }
        pieces
    }

    /// A broad chest and a head, with one rack on the shoulder.
    fn brawler(&self) -> Vec<(&Paint, Solid)> {
        let Self { plate, trim, metal, black, glass } = self;
        let chest = [
            [-2.4, 3.0, 2.8, 0.0],
            [-0.8, 6.0, 4.4, 0.3],
            [1.0, 6.6, 4.2, 0.2],
            [1.9, 5.0, 2.8, -0.2],
        ];
        let mut pieces = vec![
            (plate, Solid::hull(&chest)),
            (
                metal,
                Solid::hull(&[[1.5, 2.2, 2.6, 0.7], [2.9, 2.1, 2.4, 0.6], [3.5, 1.3, 1.4, 0.3]]),
            ),
            (glass, Solid::hull(&[[2.3, 1.9, 1.6, 1.25], [2.85, 1.8, 1.5, 1.2]])),
            (
                plate,
                Solid::hull(&[[-0.9, 2.5, 3.0, 0.0], [0.9, 2.6, 3.2, 0.0], [1.7, 1.7, 2.2, 0.0]])
                    .at(4.5, 0.0, 0.0)
                    .paired(),
            ),
            (
                trim,
                Solid::hull(&[[-0.3, 2.7, 3.25, 0.0], [0.3, 2.7, 3.3, 0.0]])
                    .at(4.5, 0.0, 0.0)
                    .paired(),
            ),
            (black, Solid::block(1.3, 0.9, 0.4).at(1.3, 0.1, 2.3).paired()),
            (black, Solid::lathe(3, &[[1.5, 0.1], [6.0, 0.05]]).at(1.9, 0.0, -1.0)),
        ];
        pieces.extend(self.missile_rack().map(|(paint, solid)| (paint, solid.at(-2.5, 2.9, -0.3))));
        pieces
    }

    fn missile_rack(&self) -> impl Iterator<Item = (&Paint, Solid)> {
        let warhead = |tube: u8| {
            let [x, y] = [tube % 3, tube / 3].map(|step| (f32::from(step) - 1.0) * 0.62);
            (&self.trim, Solid::lathe(4, &[[1.6, 0.28], [2.0, 0.0]]).forwards().at(x, y, 0.0))
        };
        let case = [
            (&self.plate, Solid::block(2.5, 2.4, 3.2)),
            (&self.black, Solid::block(2.1, 2.0, 0.2).at(0.0, 0.0, 1.55)),
        ];
        case.into_iter().chain((0..9).map(warhead))
    }
}
