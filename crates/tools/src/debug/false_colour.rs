//! Pictures of depth, identity and overdraw. Each pixel shows the one sample at its centre.

use rayon::prelude::*;
use twox_hash::XxHash3_64;
use vpxm_image::Image;
use vpxm_raster::{Hit, RenderScene, Visibility};

use super::footprint;

/// By the number of surfaces. The last stands for that many or more.
const HEAT: [(i32, [u8; 3]); 8] = [
    (0, [0, 0, 0]),
    (1, [24, 48, 160]),
    (2, [0, 160, 200]),
    (3, [32, 184, 72]),
    (4, [232, 220, 40]),
    (6, [248, 136, 16]),
    (8, [224, 24, 24]),
    (16, [255, 255, 255]),
];
const FARTHEST_GREY: u64 = 32;

/// Logarithmic, over the frame's own range. A positive float's bits rise as its logarithm does.
pub fn depth(visibility: &Visibility, image: &mut Image) {
    let hits = (0..visibility.height)
        .into_par_iter()
        .flat_map_iter(|y| (0..visibility.width).filter_map(move |x| visibility.at(x, y)));
    let (nearest, farthest) = hits
        .map(|hit| (hit.depth.to_bits(), hit.depth.to_bits()))
        .reduce(|| (u32::MAX, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)));
    let range = u64::from(farthest.saturating_sub(nearest).max(1));
    paint(visibility, image, |hit| {
        let beyond = u64::from(hit.depth.to_bits() - nearest);
        [(255 - beyond * (255 - FARTHEST_GREY) / range) as u8; 3]
    });
}

/// An identity has the same colour in every frame, and never the background's black.
pub fn ids(visibility: &Visibility, image: &mut Image, identity: impl Fn(Hit) -> [u32; 2] + Sync) {
    paint(visibility, image, |hit| {
        let bytes = identity(hit).map(u32::to_le_bytes);
        let [red, green, blue, ..] = XxHash3_64::oneshot(bytes.as_flattened()).to_le_bytes();
        [red, green, blue].map(|channel| 48 + (u32::from(channel) * 208 / 256) as u8)
    });
}

fn paint(visibility: &Visibility, image: &mut Image, colour: impl Fn(Hit) -> [u8; 3] + Sync) {
    let pixels = image.reshape(visibility.width, visibility.height).as_chunks_mut().0;
    pixels.par_chunks_mut(visibility.width as usize).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.iter_mut().enumerate() {
            *pixel = visibility.at(x as u32, y as u32).map_or([0; 3], &colour);
        }
    });
}

/// Counts what the scene puts over each pixel, not what our rasterizer is left with after culling.
pub fn overdraw(scene: &RenderScene<'_>, image: &mut Image) {
    let (width, height) = (scene.projection.width, scene.projection.height);
    // A span adds one where it starts and takes one away where it ends, so it costs the same at any length.
    let pitch = width as usize + 1;
    let shares = rayon::current_num_threads().min(4);
    let count_share = |share| {
        let mut steps = vec![0i32; pitch * height as usize];
        for draw in (share..scene.draws.len()).step_by(shares) {
            footprint::outlines(scene, draw, |_, outline| {
                for row in outline.rows(height) {
                    let columns = outline.columns(row, width);
                    steps[row * pitch + columns.start] += 1;
                    steps[row * pitch + columns.end] -= 1;
                }
            });
        }
        steps
    };
    let steps: Vec<_> = (0..shares).into_par_iter().map(count_share).collect();
    let colours: [_; 17] = std::array::from_fn(|count| heat(count as i32));
    let pixels = image.reshape(width, height).as_chunks_mut().0;
    for (y, row) in pixels.chunks_mut(width as usize).enumerate() {
        let mut count = 0;
        for (x, pixel) in row.iter_mut().enumerate() {
            count += steps.iter().map(|steps| steps[y * pitch + x]).sum::<i32>();
            *pixel = colours[(count as usize).min(colours.len() - 1)];
        }
    }
}

fn heat(count: i32) -> [u8; 3] {
    let stop = HEAT.partition_point(|&(least, _)| least < count).max(1);
    let ((from, low), (to, high)) = (HEAT[stop - 1], HEAT[stop]);
    std::array::from_fn(|channel| {
        let sum =
            i32::from(low[channel]) * (to - count) + i32::from(high[channel]) * (count - from);
        (sum / (to - from)) as u8
    })
}
