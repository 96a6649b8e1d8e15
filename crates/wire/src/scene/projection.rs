//! From a view and a camera to a projection.

use glam::{DAffine3, DMat3, Vec3};
use itertools::chain;
use vpxm_base::limits;
use vpxm_raster::Projection;

use super::{Frame, LimitError};
use crate::protocol::View;

/// Stands in for a near plane at or behind the eye.
const SMALL_NEAR: f32 = 0.01;

/// An infinite far plane is usable: it means none.
pub(super) fn is_usable(view: &View) -> bool {
    let ([left, bottom, right, top], [width, height]) = (view.window, view.size);
    let values = chain!(view.window, view.size, view.background, [view.distance, view.near]);
    let has_area =
        width >= 1.0 && height >= 1.0 && left != right && bottom != top && view.distance != 0.0;
    has_area && values.into_iter().all(f32::is_finite) && !view.far.is_nan()
}

impl Frame {
    /// The picture's width and height.
    #[doc(hidden)]
    pub fn size(&self) -> Result<[u32; 2], LimitError> {
        let size = self.view.size.map(|side| side as u32);
        let offset =
            self.view_node.and_then(|slot| self.nodes[slot].flushed).unwrap_or(self.offset);
        limits::check(size[0].max(size[1]), limits::VIEWPORT_SIDE, "pixels a side")
            .map_err(|why| LimitError { offset, why })?;
        Ok(size)
    }

    pub(crate) fn projection(&self) -> Result<Projection, LimitError> {
        let [width, height] = self.size()?;
        let [left, bottom, right, top] = self.view.window.map(f64::from);
        let distance = f64::from(self.view.distance);
        let [across, up, back] = self.camera.rotation.map(|row| Vec3::from(row).as_dvec3());
        let across = if self.rules.mirror_x { -across } else { across };
        let x = (across * distance + back * ((left + right) / 2.0))
            * (f64::from(width) / (right - left));
        let y =
            (up * distance + back * ((bottom + top) / 2.0)) * (f64::from(height) / (bottom - top));
        let matrix3 = DMat3::from_cols(x, y, -back).transpose();
        let eye = Vec3::from(self.camera.eye).as_dvec3();
        let matrix = DAffine3 { matrix3, translation: -(matrix3 * eye) };
        let lens = |view: &View| (view.window, view.distance, view.size);
        let (matrix, eye) = match self.stage() {
            Some(it) if it.camera == self.camera && lens(&it.view) == lens(&self.view) => {
                (it.matrix, it.eye)
            }
            _ => (matrix, eye),
        };
        let near = if self.view.near > 0.0 { self.view.near } else { SMALL_NEAR };
        let far = if self.view.far > near { self.view.far } else { f32::INFINITY };
        Ok(Projection { width, height, matrix, eye, near, far })
    }
}
