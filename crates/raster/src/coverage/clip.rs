//! Clipping at the near plane and the guard band. The far plane is the depth buffer's first value.

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

use crate::screen::GUARD_BAND;

type Outline = SmallVec<[DVec3; 9]>;

/// The part of a triangle, in homogeneous screen coordinates, that can be snapped, as a convex outline.
/// A triangle that needs no clipping comes back unchanged, and one that is not finite comes back empty.
pub fn triangle(corners: [[f32; 3]; 3], near: f32) -> SmallVec<[[f32; 3]; 9]> {
    let mut outline: Outline =
        corners.iter().map(|&corner| Vec3::from(corner).as_dvec3()).collect();
    if !outline.iter().all(|corner| corner.is_finite()) {
        return SmallVec::new();
    }
    let (near, guard) = (f64::from(near), f64::from(GUARD_BAND));
    cut(&mut outline, |point| point.z - near);
    cut(&mut outline, |point| guard * point.z - point.x);
    cut(&mut outline, |point| guard * point.z + point.x);
    cut(&mut outline, |point| guard * point.z - point.y);
    cut(&mut outline, |point| guard * point.z + point.y);
    // With enormous coordinates even f64 can land outside the planes, and the bit budget must hold.
    let confine = |point: &DVec3| {
        let w = point.z.max(near);
        let reach = (guard * w).min(f32::MAX.into());
        [point.x.clamp(-reach, reach) as f32, point.y.clamp(-reach, reach) as f32, w as f32]
    };
    outline.iter().map(confine).collect()
}

#[inline(always)]
fn cut(outline: &mut Outline, distance: impl Fn(DVec3) -> f64) {
    if outline.iter().all(|&point| distance(point) >= 0.0) {
        return;
    }
    let mut kept = Outline::new();
    let mut previous = outline[outline.len() - 1];
    for &point in outline.iter() {
        let is_inside = distance(point) >= 0.0;
        if is_inside != (distance(previous) >= 0.0) {
            // Always from the inside out, so that both triangles on an edge get the same point.
            let (from, to) = if is_inside { (point, previous) } else { (previous, point) };
            kept.push(from + (to - from) * (distance(from) / (distance(from) - distance(to))));
        }
        if is_inside {
            kept.push(point);
        }
        previous = point;
    }
    *outline = kept;
}
