//! The axes of a camera that looks at a point.

use glam::{DMat3, DVec3, Mat3, Vec3};

// Generated captures must keep their bytes, and some round in single precision and some in double.
macro_rules! look_at {
    ($name:ident, $vector:ident, $matrix:ident) => {
        /// The camera's right, up and backward directions, as columns. `back` leads from the target to the eye.
        /// Where it is parallel to `up`, +x points right: from above, the world is a map with -z at the top.
        pub fn $name(back: $vector, up: $vector) -> $matrix {
            let back = back.normalize_or($vector::Z);
            let fallback = || $vector::X.reject_from(back).normalize_or($vector::Z);
            let right = up.cross(back).try_normalize().unwrap_or_else(fallback);
            $matrix::from_cols(right, back.cross(right), back)
        }
    };
}

look_at!(look_at, DVec3, DMat3);
look_at!(look_at_f32, Vec3, Mat3);

impl crate::protocol::Camera {
    /// A camera that shows a right-handed, y-up world unmirrored on a board that mirrors x.
    pub fn looking_at(eye: [f64; 3], target: [f64; 3]) -> Self {
        let eye = DVec3::from(eye);
        let axes = look_at(eye - DVec3::from(target), DVec3::Y).as_mat3();
        let rotation = [-axes.x_axis, axes.y_axis, axes.z_axis].map(Into::into);
        Self { view: None, rotation, eye: eye.as_vec3().into() }
    }
}
