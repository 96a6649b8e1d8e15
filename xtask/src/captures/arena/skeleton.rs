//! A spine and four limbs, from a width, a depth and a height. A mech faces +z and stands on y = 0.

use std::f32::consts::TAU;

use glam::{Affine3, Quat, Vec3};

use super::limb;

#[derive(Clone, Copy)]
pub struct Bone {
    pub start: Vec3,
    pub end: Vec3,
    pub girth: f32,
}

impl Bone {
    /// From the limb's own size to this bone's.
    pub fn stretch(&self) -> Vec3 {
        let across = self.girth / (2.0 * limb::RADIUS);
        Vec3::new(across, self.start.distance(self.end), across)
    }

    /// Scales the limb to the bone's length, turns it from +y onto the bone and moves it to its start.
    pub fn transform(&self) -> Affine3 {
        let direction = self.end - self.start;
        let axis = Vec3::Y.cross(direction);
        // Along -y any level axis would do. Limbs swing about x, so that one keeps them from spinning.
        let turn = Quat::from_axis_angle(
            axis.normalize_or(Vec3::X),
            libm::atan2f(axis.length(), direction.y),
        );
        Affine3::from_scale_rotation_translation(self.stretch(), turn, self.start)
    }
}

#[derive(Clone, Copy)]
pub struct Skeleton {
    pub width: f32,
    pub depth: f32,
    pub height: f32,
    /// Whether the knees bend backwards, like a bird's.
    pub reverse_knees: bool,
}

impl Skeleton {
    /// How far it walks in one cycle of two steps.
    pub fn stride(&self) -> f32 {
        self.height * 0.8
    }

    /// The pelvis at `cycle`, which grows by 1 every two steps.
    pub fn pelvis(&self, cycle: f32) -> Vec3 {
        Vec3::Y * self.height * (0.5 + 0.012 * libm::sinf(2.0 * TAU * cycle - TAU / 4.0))
    }

    /// Relative to the pelvis.
    pub fn spine(&self) -> Bone {
        Bone { start: Vec3::ZERO, end: Vec3::Y * self.height * 0.26, girth: self.depth * 0.45 }
    }

    /// The upper arm, which hangs straight down, and the forearm; relative to the pelvis.
    /// `side` is 1 on the left and -1 on the right.
    pub fn arm(&self, side: f32, cycle: f32) -> [Bone; 2] {
        let shoulder = self.spine().end + Vec3::X * side * self.width * 0.45;
        let elbow = shoulder - Vec3::Y * self.height * 0.17;
        let sway = Quat::from_rotation_x(0.06 * side * libm::cosf(TAU * cycle));
        let wrist = elbow + sway * Vec3::Z * self.depth * 0.5;
        let girth = self.width * 0.13;
        [Bone { start: shoulder, end: elbow, girth }, Bone { start: elbow, end: wrist, girth }]
    }

    /// The thigh and the shin. For half a cycle the foot stays put on the ground, then it swings forwards.
    pub fn leg(&self, side: f32, cycle: f32) -> [Bone; 2] {
        let phase = (cycle + side / 4.0 + 0.25).rem_euclid(1.0) * 2.0;
        let (reach, lift) = match phase - 1.0 {
            swing if swing < 0.0 => (1.0 - 2.0 * phase, 0.0),
            swing => (-libm::cosf(swing * TAU / 2.0), libm::sinf(swing * TAU / 2.0)),
        };
        let outwards = Vec3::X * side * self.width * 0.23;
        let hip = self.pelvis(cycle) + outwards;
        let ankle = outwards
            + Vec3::new(0.0, self.height * (0.07 + 0.09 * lift), reach * self.stride() / 4.0);

        let length = self.height * if self.reverse_knees { 0.28 } else { 0.245 };
        let bend = (length * length - hip.distance_squared(ankle) / 4.0).sqrt();
        let forwards = (ankle - hip).cross(Vec3::X).normalize();
        let knee = hip.midpoint(ankle) + forwards * if self.reverse_knees { -bend } else { bend };
        let girth = self.width * 0.15;
        [
            Bone { start: hip, end: knee, girth },
            Bone { start: knee, end: ankle, girth: girth * 0.85 },
        ]
    }
}
