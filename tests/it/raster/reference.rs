//! The drawing rules with no tiles, clusters, culling or SIMD: every triangle in order, sample by sample.
//! Its arithmetic is the definition that the real rasterizer must match to the bit.
//! Colours come from `reference_shader`.

use std::cell::LazyCell;

use glam::{DAffine3, DVec3, Vec3};
use vpxm::{Gamma, Image};
use vpxm_raster::{Draw, Hit, RenderScene, Sides};

use super::reference_shader::{Surface, flat_bytes, mipmaps};

const GUARD_BAND: f64 = 5120.0 * 256.0;

pub struct Drawn {
    side: usize,
    pub width: usize,
    /// The reciprocal depth of each sample, and its winner.
    pub samples: Vec<(f32, Option<Hit>)>,
    /// Of each sample: its winner's index among the surfaces.
    surfaces: Vec<usize>,
    /// Of each sample, in linear bytes.
    colours: Vec<[u8; 3]>,
}

pub fn draw(scene: &RenderScene<'_>, side: usize) -> Drawn {
    let projection = &scene.projection;
    let (width, height) = (projection.width as usize * side, projection.height as usize * side);
    let mut drawn = Drawn {
        side,
        width,
        samples: [(1.0 / projection.far, None)].repeat(width * height),
        surfaces: [usize::MAX].repeat(width * height),
        colours: [flat_bytes(scene.background)].repeat(width * height),
    };
    let to_units = DAffine3::from_scale(DVec3::new(256.0, 256.0, 1.0)) * projection.matrix;
    let levels_of =
        |draw: &Draw<'_>| draw.paint.mapping.map_or(Vec::new(), |it| mipmaps(it.texture));
    let (levels, mut surfaces): (Vec<_>, _) =
        (scene.draws.iter().map(levels_of).collect(), Vec::new());
    for (index, draw) in scene.draws.iter().enumerate() {
        let [x, y, z, offset] = (to_units * scene.placements[draw.placement as usize])
            .to_cols_array_2d()
            .map(|column| DVec3::from(column).as_vec3());
        for triangle in draw.mesh.triangles() {
            let points = triangle.corners.map(|corner| draw.mesh.vertices().position(corner));
            let outline = clip(
                points.map(|point| x * point[0] + y * point[1] + z * point[2] + offset),
                projection.near,
            );
            let hit =
                Hit { draw: index, polygon: draw.mesh.polygon_of(triangle.order), depth: 0.0 };
            let levels = &levels[index][..];
            surfaces.push(LazyCell::new(move || {
                Surface::new(scene, (draw, levels), triangle.corners, [x, y, z, offset])
            }));
            // Unless the projection or the triangle turns it over, a front has a negative area.
            let is_turned = (projection.matrix.matrix3.determinant() < 0.0) != triangle.is_reversed;
            let is_shown = |area: i64| match draw.sides {
                Sides::Both => true,
                Sides::Front => (area < 0) != is_turned,
                Sides::Back => (area > 0) != is_turned,
            };
            for next in 2..outline.len() {
                drawn.fill(
                    [outline[0], outline[next - 1], outline[next]],
                    hit,
                    &surfaces,
                    is_shown,
                );
            }
        }
    }
    drawn.shade(&surfaces);
    drawn
}

fn clip(corners: [Vec3; 3], near: f32) -> Vec<Vec3> {
    let near = f64::from(near);
    let mut outline: Vec<DVec3> = corners.iter().map(|corner| corner.as_dvec3()).collect();
    if outline.iter().any(|corner| !corner.is_finite()) {
        return Vec::new();
    }
    for plane in 0..5 {
        let distance = |point: DVec3| match plane {
            0 => point.z - near,
            _ => GUARD_BAND * point.z + [-point.x, point.x, -point.y, point.y][plane - 1],
        };
        if outline.iter().all(|&corner| distance(corner) >= 0.0) {
            continue;
        }
        let crossing = |from: DVec3, to: DVec3| {
            from + (to - from) * (distance(from) / (distance(from) - distance(to)))
        };
        let edges = (0..outline.len())
            .map(|index| (outline[(index + outline.len() - 1) % outline.len()], outline[index]));
        let kept =
            edges.flat_map(|(from, to)| match (distance(from) >= 0.0, distance(to) >= 0.0) {
                (true, true) => vec![to],
                (true, false) => vec![crossing(from, to)],
                (false, true) => vec![crossing(to, from), to],
                (false, false) => vec![],
            });
        outline = kept.collect();
    }
    let confine = |point: DVec3| {
        let reach = (GUARD_BAND * point.z.max(near)).min(f32::MAX.into());
        DVec3::new(point.x.clamp(-reach, reach), point.y.clamp(-reach, reach), point.z.max(near))
            .as_vec3()
    };
    outline.into_iter().map(confine).collect()
}

impl Drawn {
    /// The triangle is a part of the last surface.
    fn fill<'a>(
        &mut self,
        corners: [Vec3; 3],
        hit: Hit,
        surfaces: &[LazyCell<Surface<'a>, impl FnOnce() -> Surface<'a>>],
        is_shown: impl Fn(i64) -> bool,
    ) {
        let (pitch, height) = (256 / self.side as i64, self.samples.len() / self.width);
        let depth = corners.map(|corner| 1.0 / corner.z);
        // In 1/256 of a pixel from the first sample.
        let snap = |axis: usize, size: usize| {
            [0, 1, 2].map(|corner| {
                (corners[corner][axis] * depth[corner]).round_ties_even() as i64
                    + (size as i64 - 1) * pitch / 2
            })
        };
        let (x, y) = (snap(0, self.width), snap(1, height));
        let area = (x[1] - x[0]) * (y[2] - y[0]) - (y[1] - y[0]) * (x[2] - x[0]);
        if area == 0 || !is_shown(area) {
            return;
        }
        let (rise, scale) =
            ([depth[1] - depth[0], depth[2] - depth[0]], pitch as f32 / area as f32);
        let slope_x = (rise[0] * (y[2] - y[0]) as f32 + rise[1] * (y[0] - y[1]) as f32) * scale;
        let slope_y = (rise[0] * (x[0] - x[2]) as f32 + rise[1] * (x[1] - x[0]) as f32) * scale;
        let span = |[a, b, c]: [i64; 3], size: usize| {
            (a.min(b).min(c) / pitch).max(0)..=(a.max(b).max(c) / pitch).min(size as i64 - 1)
        };
        let (least, most) = (Vec3::from(depth).min_element(), Vec3::from(depth).max_element());
        let (surface, columns) = (&surfaces[surfaces.len() - 1], span(x, self.width));
        for row in span(y, height) {
            // A sample is inside an edge if `dx * (y - y0) - dy * (x - x0)` is positive, or zero on a top or a
            // left edge. Along a row, that bounds its column from one side.
            let (mut first, mut last) = (*columns.start(), *columns.end());
            for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                let (dx, dy) =
                    ((x[to] - x[from]) * area.signum(), (y[to] - y[from]) * area.signum());
                let is_top_or_left = dy < 0 || (dy == 0 && dx > 0);
                let limit =
                    dx * (row * pitch - y[from]) + dy * x[from] - i64::from(!is_top_or_left);
                match dy {
                    1.. => last = last.min(limit.div_euclid(dy * pitch)),
                    ..0 => first = first.max(-limit.div_euclid(-dy * pitch)),
                    0 if limit < 0 => last = -1,
                    0 => {}
                }
            }
            let down = (row * pitch - y[0]) as f32 / pitch as f32;
            for column in first..last + 1 {
                let across = (column * pitch - x[0]) as f32 / pitch as f32;
                let here = (across * slope_x + depth[0] + down * slope_y).clamp(least, most);
                let (column, row) = (column as usize, row as usize);
                let index = row * self.width + column;
                // Alpha is taken at the sample.
                if here >= self.samples[index].0
                    && surface.door.keeps(column, row)
                    && !surface.is_cut_out(self.centre([column, row], 1))
                {
                    self.samples[index] = (here, Some(Hit { depth: 1.0 / here, ..hit }));
                    self.surfaces[index] = surfaces.len() - 1;
                }
            }
        }
    }

    /// Colour is taken at the centre of the pixel, so a sample can share that of the one before or above it.
    fn shade<'a>(&mut self, surfaces: &[LazyCell<Surface<'a>, impl FnOnce() -> Surface<'a>>]) {
        for index in 0..self.samples.len() {
            let (column, row, winner) =
                (index % self.width, index / self.width, self.surfaces[index]);
            if column % self.side > 0 && self.surfaces[index - 1] == winner {
                self.colours[index] = self.colours[index - 1];
            } else if row % self.side > 0 && self.surfaces[index - self.width] == winner {
                self.colours[index] = self.colours[index - self.width];
            } else if winner < surfaces.len() {
                self.colours[index] =
                    surfaces[winner].colour(self.centre([column, row], self.side));
            }
        }
    }

    /// Of the square of `cell` samples a side that holds this one, in pixels from the viewport's centre.
    fn centre(&self, [column, row]: [usize; 2], cell: usize) -> [f32; 2] {
        let along = |sample: usize, size: usize| {
            ((sample / cell * cell) as f32 + cell as f32 / 2.0 - size as f32 / 2.0)
                / self.side as f32
        };
        [along(column, self.width), along(row, self.samples.len() / self.width)]
    }

    pub fn image(&self, scene: &RenderScene<'_>, gamma: Gamma) -> Image {
        let (side, width) = (self.side, self.width / self.side);
        let mut sums = vec![[0; 3]; self.colours.len() / (side * side)];
        for (index, &[red, green, blue]) in self.colours.iter().enumerate() {
            let sum = &mut sums[index / self.width / side * width + index % self.width / side];
            *sum = [sum[0] + red as usize, sum[1] + green as usize, sum[2] + blue as usize];
        }
        let shown = |sum: usize| {
            let mean = (sum as f64 / (side * side) as f64 + 0.5).floor();
            let dac =
                ((1023.0 * libm::pow(mean / 255.0, 1.0 / 1.7)).round() * 255.0 / 1023.0).round();
            (if gamma == Gamma::Dac { dac } else { mean }) as u8
        };
        let by_sum: Vec<_> = (0..=255 * side * side).map(shown).collect();
        let rgb = sums.as_flattened().iter().map(|&sum| by_sum[sum]).collect();
        Image::from_rgb(scene.projection.width, scene.projection.height, rgb).unwrap()
    }
}
