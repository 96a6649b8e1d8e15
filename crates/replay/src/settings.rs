//! The choices, beyond the capture and its profile, that decide a frame's pixels.

use anyhow::{Context, Result};
use vpxm_raster::{Gamma, Supersampling};
use vpxm_wire::scene::{DrawList, Frame};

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
    #[doc(hidden)]
    pub fn words(&self, view: Option<u32>) -> Vec<(&'static str, String)> {
        let Self { samples, gamma, far } = *self;
        let mut words = vec![("ss", samples.to_string()), ("gamma", gamma.to_string())];
        words.extend(far.map(|far| ("far", far.to_string())));
        words.extend(view.map(|view| ("view", view.to_string())));
        words
    }

    /// What the rasterizer is given for a frame under these settings.
    #[doc(hidden)]
    pub fn draw_list<'a>(&self, frame: &'a Frame) -> Result<DrawList<'a>> {
        let mut list =
            frame.aimed_draw_list().with_context(|| format!("frame {}", frame.number))?;
        list.scene.projection.far = self.far.unwrap_or(list.scene.projection.far);
        Ok(list)
    }
}
