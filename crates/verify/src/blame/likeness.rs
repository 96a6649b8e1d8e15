//! Whether vpxm sees a frame as the user's renderer does. If not, blame would name the wrong nodes.

use anyhow::Result;
use vpxm_image::{Deltas, Image, Picture, Tolerance};
use vpxm_raster::Gamma;
use vpxm_replay::{Settings, Worker};
use vpxm_wire::scene::Frame;

/// Leaves room for another filter, fill rule or rounding.
static ALIKE: Tolerance =
    Tolerance { max_delta: 16, max_pixels: 0, forgive_edges: true, ignore: Vec::new() };
/// Of the whole picture's pixels, one in this many may be unlike vpxm's.
const UNLIKE_IN_PICTURE: usize = 5;
/// Of the changed pixels, one in this many may be.
const UNLIKE_IN_CHANGE: usize = 10;

/// Whether vpxm's picture, with either gamma, is like the expected or the actual one, both as a whole
/// and where those two differ.
pub fn resembles(
    change: &Deltas<'_>,
    frame: &Frame,
    settings: &Settings,
    worker: &mut Worker,
) -> Result<bool> {
    let linear = worker.render(frame, &Settings { gamma: Gamma::Linear, ..*settings })?;
    let is_like = |ours: &Picture, theirs: &Picture| {
        Deltas::new(ours, theirs, &ALIKE).is_some_and(|unlike| {
            let misread = change.counted().filter(|&(x, y, _)| unlike.counts(x, y)).count();
            unlike.counted().count() * UNLIKE_IN_PICTURE <= linear.rgb().len() / 3
                && misread * UNLIKE_IN_CHANGE <= change.counted().count()
        })
    };
    Ok([Gamma::Dac, Gamma::Linear].into_iter().any(|gamma| {
        let rgb = linear.rgb().iter().map(|&byte| gamma.table()[usize::from(byte)]).collect();
        let ours = Image::from_rgb(linear.width(), linear.height(), rgb).map(Picture::Plain);
        ours.is_some_and(|ours| change.pictures().into_iter().any(|theirs| is_like(&ours, theirs)))
    }))
}
