//! A projection in OpenGL's terms, and what it can see.

use glam::{DMat4, DVec4, Mat4, Vec3, Vec4, Vec4Swizzles};
use vpxm::draws::Camera;

pub struct View {
    /// Row 0 of the framebuffer is the top of the picture.
    pub to_clip: Mat4,
    /// Whether a triangle whose normal points at the eye winds counter-clockwise.
    pub faces_wind_left: bool,
    /// A point is inside where it is positive.
    planes: [Vec4; 6],
}

impl View {
    pub fn new(camera: &Camera) -> Self {
        let matrix = DMat4::from_cols_array_2d(&camera.matrix);
        let (near, far) = (f64::from(camera.near), f64::from(camera.far));
        let x = matrix.row(0) * (2.0 / f64::from(camera.width));
        let y = matrix.row(1) * (2.0 / f64::from(camera.height));
        let w = matrix.row(2);
        let z = (DVec4::W - w / far) * (near / (1.0 - near / far));
        Self {
            to_clip: DMat4::from_cols(x, y, z, w).transpose().as_mat4(),
            faces_wind_left: matrix.determinant() < 0.0,
            planes: [w + x, w - x, w + y, w - y, w - z, z].map(|plane| plane.as_vec4()),
        }
    }

    pub fn may_see(&self, [low, high]: [Vec3; 2]) -> bool {
        self.planes.iter().all(|plane| {
            let furthest_in = Vec3::select(plane.xyz().cmpgt(Vec3::ZERO), high, low);
            plane.dot(furthest_in.extend(1.0)) >= 0.0
        })
    }

    /// Of a box's centre, as bits that sort nearest first.
    pub fn depth_key(&self, [low, high]: [Vec3; 2]) -> u32 {
        self.to_clip.row(3).dot(low.midpoint(high).extend(1.0)).max(0.0).to_bits()
    }
}
