//! Where a frame is seen from.

use glam::{Mat3, Quat, Vec3};
use vpxm_wire::scene::look_at_f32;

/// An eye that looks at a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where the viewer stands.
    pub eye: Vec3,
    /// A point in the middle of the picture.
    pub target: Vec3,
    /// A direction that points up in the picture.
    pub up: Vec3,
}

impl Camera {
    /// A level camera.
    pub fn look_at(eye: impl Into<Vec3>, target: impl Into<Vec3>) -> Self {
        Self { eye: eye.into(), target: target.into(), up: Vec3::Y }
    }

    /// The camera's right, up and backward directions, as columns.
    pub fn axes(&self) -> Mat3 {
        look_at_f32(self.eye - self.target, self.up)
    }

    /// The rotation as it is sent. The first row is negated, to undo the board's mirrored x.
    pub(super) fn wire_rows(&self) -> [[f32; 3]; 3] {
        let axes = self.axes();
        [-axes.x_axis, axes.y_axis, axes.z_axis].map(Vec3::into)
    }

    /// The camera after `angle` radians of a circle round its target.
    #[doc(hidden)]
    pub fn orbited(self, angle: f32) -> Self {
        let turn = Quat::from_rotation_y(angle);
        Self { eye: self.target + turn * (self.eye - self.target), up: turn * self.up, ..self }
    }
}
