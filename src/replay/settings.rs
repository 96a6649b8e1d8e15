//! The choices, beyond the capture and its profile, that decide a frame's pixels.

use anyhow::Result;

use crate::error::{CaptureError, CaptureErrorKind};
use crate::raster::{Gamma, Supersampling};
use crate::scene::{DrawList, Frame};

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
    /// These settings and the view, named and spelt as on the command line.
    pub(crate) fn words(&self, view: Option<u32>) -> Vec<(&'static str, String)> {
        let Self { samples, gamma, far } = *self;
        let mut words = vec![("ss", samples.to_string()), ("gamma", gamma.to_string())];
        words.extend(far.map(|far| ("far", far.to_string())));
        words.extend(view.map(|view| ("view", view.to_string())));
        words
    }

    /// What the rasterizer is given for a frame under these settings.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn draw_list<'a>(&self, frame: &'a Frame) -> Result<DrawList<'a>> {
        let mut list = frame.draw_list_as(&*frame.aimed()?).map_err(|error| CaptureError {
            kind: CaptureErrorKind::PastLimit,
            offset: Some(error.offset.0),
            message: error.to_string(),
        })?;
        list.scene.projection.far = self.far.unwrap_or(list.scene.projection.far);
        Ok(list)
    }
}
