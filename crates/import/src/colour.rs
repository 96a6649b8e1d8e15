//! The scales on which files give colours.

use std::path::Path;

use glam::Vec3;

use super::warnings::Warnings;

/// The DAC raises colours to the inverse of this, so one at full light shows as it did in its file.
const DISPLAY_GAMMA: f64 = 1.7;
/// A file on the scale of 255 has a channel above this, which no overbright colour is likely to have.
const MAX_OVERBRIGHT: f32 = 16.0;

/// A channel as a screen shows it, in linear light.
pub fn linear(shown: f64) -> f64 {
    libm::pow(shown.max(0.0), DISPLAY_GAMMA)
}

/// Brings all of a file's colours from 0 to 255 to 0 to 1, if that is their scale, and says so.
/// Any other value outside 0 to 1 is kept, with a warning.
pub fn normalise<'a>(
    colours: impl IntoIterator<Item = &'a mut Vec3>,
    file: &Path,
    warnings: &mut Warnings,
) {
    let colours: Vec<_> = colours.into_iter().collect();
    let low = colours.iter().map(|colour| colour.min_element()).fold(0.0, f32::min);
    let high = colours.iter().map(|colour| colour.max_element()).fold(0.0, f32::max);
    let verdict = if low >= 0.0 && high > MAX_OVERBRIGHT && high <= 255.0 {
        colours.into_iter().for_each(|colour| *colour /= 255.0);
        "so all were divided by 255"
    } else if low < 0.0 || high > 1.0 {
        "not from 0 to 1; they saturate"
    } else {
        return;
    };
    warnings
        .always(file.display(), format_args!("its colours run from {low} to {high}, {verdict}"));
}
