//! Any affine matrix as glTF nodes, which can only scale, rotate and translate.
//!
//! A matrix that shears becomes two nodes, by its singular value decomposition: a rotation within a scaled rotation.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::document::{Document, GltfNode};

/// The cosine below which two axes count as perpendicular: a few roundings of an f32.
const SQUARE: f64 = 1e-6;

/// Returns the outer node, and the one that children belong under. Without shear they are the same.
pub fn add(document: &mut Document, name: String, matrix: &DAffine3) -> [usize; 2] {
    let (axes, turn) = square_up(matrix.matrix3);
    let (rotation, scale) = rotation_and_scale(axes);
    let largest = DVec3::splat(f32::MAX.into());
    let narrow = |vector: DVec3| vector.clamp(-largest, largest).as_vec3().to_array();
    let inner = (turn != DMat3::IDENTITY).then(|| {
        let (name, rotation) = (format!("{name}, shear"), quaternion(turn.transpose()));
        document.add_node(GltfNode { name, rotation, ..GltfNode::default() })
    });
    let outer = document.add_node(GltfNode {
        name,
        translation: Some(narrow(matrix.translation)).filter(|&moved| moved != [0.0; 3]),
        rotation: quaternion(rotation),
        scale: Some(narrow(scale)).filter(|&scale| scale != [1.0; 3]),
        children: Vec::from_iter(inner),
        ..GltfNode::default()
    });
    [outer, inner.unwrap_or(outer)]
}

fn quaternion(rotation: DMat3) -> Option<[f32; 4]> {
    let turn = DQuat::from_mat3(&rotation).normalize();
    (turn != DQuat::IDENTITY).then(|| turn.as_quat().to_array())
}

/// One-sided Jacobi: axes that are perpendicular, and the rotation for which `matrix * turn` has them.
fn square_up(matrix: DMat3) -> ([DVec3; 3], DMat3) {
    let (mut axes, mut turn) = ([matrix.x_axis, matrix.y_axis, matrix.z_axis], DVec3::AXES);
    for [i, j] in [[0, 1], [0, 2], [1, 2]].into_iter().cycle().take(30) {
        let (a, b) = (axes[i], axes[j]);
        if a.dot(b).abs() > SQUARE * a.length() * b.length() {
            let angle = libm::atan2(2.0 * a.dot(b), a.length_squared() - b.length_squared()) / 2.0;
            let (sin, cos) = libm::sincos(angle);
            for pair in [&mut axes, &mut turn] {
                (pair[i], pair[j]) = (pair[i] * cos + pair[j] * sin, pair[j] * cos - pair[i] * sin);
            }
        }
    }
    (axes, DMat3::from_cols(turn[0], turn[1], turn[2]))
}

/// The shortest axis is rebuilt from the others, which covers a mirror and a matrix that flattens.
fn rotation_and_scale(axes: [DVec3; 3]) -> (DMat3, DVec3) {
    let shortest = DVec3::from(axes.map(DVec3::length)).min_position();
    let [mut long, mut middle] = [(shortest + 1) % 3, (shortest + 2) % 3];
    let mut sign = 1.0;
    if axes[long].length() < axes[middle].length() {
        (long, middle, sign) = (middle, long, -1.0);
    }
    let mut units = DVec3::AXES;
    units[long] = axes[long].normalize_or(units[long]);
    let rest = axes[middle].reject_from_normalized(units[long]);
    let is_valid = rest.length() > SQUARE * axes[middle].length();
    units[middle] = if is_valid { rest.normalize() } else { units[long].any_orthonormal_vector() };
    units[shortest] = units[long].cross(units[middle]) * sign;
    let scale = DVec3::from([0, 1, 2].map(|axis| axes[axis].dot(units[axis])));
    (DMat3::from_cols(units[0], units[1], units[2]), scale)
}
