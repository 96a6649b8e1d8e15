//! The drawing rules with no tiles, clusters, culling or SIMD: every triangle in order, sample by sample.
//! Its arithmetic is the definition that the real rasterizer must match to the bit.
//! Colours come from `reference_shader`.

use glam::{DAffine3, DVec3, Vec3};
use vpxm::{Gamma, Image};
use vpxm_raster::{Hit, RenderScene, Sides};

use super::reference_shader::{Surface, flat_bytes, mipmaps};

const GUARD_BAND: f64 = 5120.0 * 256.0;

pub struct Drawn {
    side: usize,
    pub width: usize,
    /// The reciprocal depth of each sample, and its winner.
    pub samples: Vec<(f32, Option<Hit>)>,
    /// Of each sample, in linear bytes.
    colours: Vec<[u8; 3]>,
}

pub fn draw(scene: &RenderScene<'_>, side: usize) -> Drawn {
    let projection = &scene.projection;
    let (width, height) = (projection.width as usize * side, projection.height as usize * side);
    let mut drawn = Drawn {
        side,
        width,
        samples: vec![(1.0 / projection.far, None); width * height],
        colours: vec![flat_bytes(scene.background); width * height],
    };
    let to_units = DAffine3::from_scale(DVec3::new(256.0, 256.0, 1.0)) * projection.matrix;
    for (index, draw) in scene.draws.iter().enumerate() {
        let [x, y, z, offset] = (to_units * scene.placements[draw.placement as usize])
            .to_cols_array_2d()
            .map(|column| DVec3::from(column).as_vec3());
        let levels = draw.paint.mapping.map_or(Vec::new(), |mapping| mipmaps(mapping.texture));
        for triangle in draw.mesh.triangles() {
            let points = triangle.corners.map(|corner| draw.mesh.vertices().position(corner));
            let outline = clip(
                points.map(|point| x * point[0] + y * point[1] + z * point[2] + offset),
                projection.near,
            );
            let hit =
                Hit { draw: index, polygon: draw.mesh.polygon_of(triangle.order), depth: 0.0 };
            let surface = Surface::new(scene, (draw, &levels), triangle.corners, [x, y, z, offset]);
            // Unless the projection or the triangle turns it over, a front has a negative area.
            let is_turned = (projection.matrix.matrix3.determinant() < 0.0) != triangle.is_reversed;
            let is_shown = |area: i64| match draw.sides {
                Sides::Both => true,
                Sides::Front => (area < 0) != is_turned,
                Sides::Back => (area > 0) != is_turned,
            };
            for next in 2..outline.len() {
                drawn.fill([outline[0], outline[next - 1], outline[next]], hit, &surface, is_shown);
            }
        }
    }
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
    fn fill(
        &mut self,
        corners: [Vec3; 3],
        hit: Hit,
        surface: &Surface<'_>,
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
        for row in span(y, height) {
            for column in span(x, self.width) {
                let is_inside = |&(from, to): &(usize, usize)| {
                    let (dx, dy) =
                        ((x[to] - x[from]) * area.signum(), (y[to] - y[from]) * area.signum());
                    let side = dx * (row * pitch - y[from]) - dy * (column * pitch - x[from]);
                    let is_top_or_left = dy < 0 || (dy == 0 && dx > 0);
                    side > 0 || (side == 0 && is_top_or_left)
                };
                if ![(0, 1), (1, 2), (2, 0)].iter().all(is_inside) {
                    continue;
                }
                let (across, down) = (
                    (column * pitch - x[0]) as f32 / pitch as f32,
                    (row * pitch - y[0]) as f32 / pitch as f32,
                );
                let (least, most) =
                    (Vec3::from(depth).min_element(), Vec3::from(depth).max_element());
                let here = (across * slope_x + depth[0] + down * slope_y).clamp(least, most);
                let (column, row) = (column as usize, row as usize);
                let index = row * self.width + column;
                // Alpha is taken at the sample, and colour at the centre of its pixel.
                if here >= self.samples[index].0
                    && surface.door.keeps(column, row)
                    && !surface.is_cut_out(self.centre([column, row], 1))
                {
                    self.samples[index] = (here, Some(Hit { depth: 1.0 / here, ..hit }));
                    self.colours[index] = surface.colour(self.centre([column, row], self.side));
                }
            }
        }
    }

    /// Of the square of `cell` samples a side that holds this one, in pixels from the viewport's centre.
    fn centre(&self, sample: [usize; 2], cell: usize) -> [f32; 2] {
        let size = [self.width, self.samples.len() / self.width];
        [0, 1].map(|axis| {
            let first = sample[axis] / cell * cell;
            (first as f32 + cell as f32 / 2.0 - size[axis] as f32 / 2.0) / self.side as f32
        })
    }

    pub fn image(&self, scene: &RenderScene<'_>, gamma: Gamma) -> Image {
        let (side, mut rgb) = (self.side, Vec::new());
        for rows in self.colours.chunks(self.width * side) {
            for left in (0..self.width).step_by(side) {
                for channel in 0..3 {
                    let samples = rows.chunks(self.width).flat_map(|row| &row[left..left + side]);
                    let sum: f64 = samples.map(|colour| f64::from(colour[channel])).sum();
                    let mean = (sum / (side * side) as f64 + 0.5).floor();
                    let dac = ((1023.0 * libm::pow(mean / 255.0, 1.0 / 1.7)).round() * 255.0
                        / 1023.0)
                        .round();
                    rgb.push(if gamma == Gamma::Dac { dac } else { mean } as u8);
                }
            }
        }
        Image::from_rgb(scene.projection.width, scene.projection.height, rgb).unwrap()
    }
}
