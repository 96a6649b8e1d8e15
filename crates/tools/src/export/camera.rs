//! The frame's camera as a glTF one, which is centred and never mirrors.

use glam::{DAffine3, DVec3, Vec3};
use serde_json::json;
use vpxm_raster::Projection;
use vpxm_wire::scene::{Frame, look_at};

use super::document::Document;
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

pub fn add(document: &mut Document, frame: &Frame, projection: &Projection, flip: DVec3) -> usize {
    let [left, bottom, right, top] = frame.view.window.map(f64::from);
    let (width, height) = ((right - left).abs(), (top - bottom).abs());
    let yfov = 2.0 * libm::atan2(height / 2.0, frame.view.distance.abs().into());
    let perspective = json!({
        "aspectRatio": Some((width / height) as f32).filter(|ratio| ratio.is_normal()),
        "yfov": yfov.clamp(1e-6, 3.0),
        "znear": projection.near,
        "zfar": Some(projection.far).filter(|&far| far.is_finite() && far > projection.near),
    });
    let camera =
        document.add("cameras", json!({ "type": "perspective", "perspective": perspective }));
    let [_, up, back] = axes(frame).map(|axis| axis * flip);
    let translation = Some(projection.eye * flip).filter(|eye| eye.is_finite()).unwrap_or_default();
    let place = DAffine3 { matrix3: look_at(back, up), translation };
    let [node, _] = pose::add(document, "camera".into(), &place);
    document.nodes[node].holds = Some(json!({ "camera": camera }));
    node
}
