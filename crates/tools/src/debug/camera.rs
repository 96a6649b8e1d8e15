//! A camera of the user's choosing.

use glam::{DVec3, Mat3, Vec3};
use serde::{Deserialize, Serialize};
use vpxm_wire::protocol::Camera;
use vpxm_wire::scene::{Frame, look_at};

/// Takes the place of a frame's camera. It has no far plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FreeCamera {
    pub eye: [f64; 3],
    /// Without a target the camera is unrotated.
    pub target: Option<[f64; 3]>,
    /// +y if absent.
    pub up: Option<[f64; 3]>,
    /// The horizontal field of view in degrees. The view's own if absent.
    pub fov: Option<f64>,
}

impl FreeCamera {
    /// The position and direction of the frame's own camera.
    pub fn of(frame: &Frame) -> Self {
        let [_, up, back] = frame.camera.rotation.map(|row| Vec3::from(row).as_dvec3());
        let eye = Vec3::from(frame.camera.eye).as_dvec3();
        Self { eye: eye.into(), target: Some((eye - back).into()), up: Some(up.into()), fov: None }
    }

    pub(super) fn aim(&self, frame: &mut Frame) {
        let mut camera = Camera { eye: self.eye.map(|value| value as f32), ..Camera::default() };
        if let Some(target) = self.target {
            let up = self.up.map_or(DVec3::Y, DVec3::from);
            let axes = look_at(DVec3::from(self.eye) - DVec3::from(target), up).as_mat3();
            // Keeping the handedness of the capture's camera shows the world the same way round.
            let flips = Mat3::from_cols_array_2d(&frame.camera.rotation).determinant() < 0.0;
            let across = if flips { -axes.x_axis } else { axes.x_axis };
            camera.rotation = [across, axes.y_axis, axes.z_axis].map(Into::into);
        }
        if let Some(fov) = self.fov {
            let [left, _, right, _] = frame.view.window.map(f64::from);
            let slope = libm::tan(fov.clamp(0.01, 179.0).to_radians() / 2.0);
            frame.view.distance = ((right - left).abs() / 2.0 / slope) as f32;
        }
        frame.camera = camera;
        frame.view.far = f32::INFINITY;
    }
}
