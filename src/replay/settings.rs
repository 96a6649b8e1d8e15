//! The choices, beyond the capture and its profile, that decide a frame's pixels.

use crate::raster::{Gamma, Supersampling};
use crate::scene::{DrawList, Frame, LimitError};

/// How to render. The default is 2 x 2 samples, the board's gamma, and each view's own far plane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    /// Samples along each side of a pixel.
    pub samples: Supersampling,
    /// The curve that is applied last.
    pub gamma: Gamma,
    /// Overrides the view's far plane; infinity for none.
    pub far: Option<f32>,
}

impl Settings {
    /// What the rasterizer is given for a frame under these settings.
    #[doc(hidden)]
    pub fn draw_list<'a>(&self, frame: &'a Frame) -> Result<DrawList<'a>, LimitError> {
        let mut list = frame.draw_list()?;
        list.stage.lens.far = self.far.unwrap_or(list.stage.lens.far);
        Ok(list)
    }
}
