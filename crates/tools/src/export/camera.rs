//! The frame's camera as a glTF one, which is centred and never mirrors.

use glam::{DAffine3, DVec3, Vec3};
use gltf_json::camera::{Camera, Perspective, Type};
use gltf_json::validation::Checked::Valid;
use gltf_json::{Index, Node, Root};
use vpxm_raster::Projection;
use vpxm_wire::scene::{Frame, look_at};

use super::pose;

/// The directions in the world of the picture's right, its top, and the way back to the viewer.
fn axes(frame: &Frame) -> [DVec3; 3] {
    let [across, up, back] = frame.camera.rotation.map(|row| Vec3::from(row).as_dvec3());
    let ([left, bottom, right, top], distance) = (frame.view.window, frame.view.distance);
    let sign = |extent: f32| f64::from(extent.signum() * distance.signum());
    let across = if frame.rules.mirror_x { -across } else { across };
    [across * sign(right - left), up * sign(top - bottom), back]
}

pub fn is_mirrored(frame: &Frame) -> bool {
    let [right, up, back] = axes(frame);
    right.cross(up).dot(back) < 0.0
}

pub fn add(root: &mut Root, frame: &Frame, projection: &Projection, flip: DVec3) -> Index<Node> {
    let [left, bottom, right, top] = frame.view.window.map(f64::from);
    let (width, height) = ((right - left).abs(), (top - bottom).abs());
    let yfov = 2.0 * libm::atan2(height / 2.0, frame.view.distance.abs().into());
    let perspective = Perspective {
        aspect_ratio: Some((width / height) as f32).filter(|ratio| ratio.is_normal()),
        yfov: yfov.clamp(1e-6, 3.0) as f32,
        znear: projection.near,
        zfar: Some(projection.far).filter(|&far| far.is_finite() && far > projection.near),
        extensions: None,
        extras: None,
    };
    let camera = root.push(Camera {
        name: None,
        type_: Valid(Type::Perspective),
        perspective: Some(perspective),
        orthographic: None,
        extensions: None,
        extras: None,
    });
    let [_, up, back] = axes(frame).map(|axis| axis * flip);
    let translation = Some(projection.eye * flip).filter(|eye| eye.is_finite()).unwrap_or_default();
    let place = DAffine3 { matrix3: look_at(back, up), translation };
    let [node, _] = pose::add(root, "camera".into(), &place);
    root.nodes[node.value()].camera = Some(camera);
    node
}
