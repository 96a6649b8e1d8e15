//! The reference's colours: one triangle at one point, with no lists or SIMD. As in `reference`, each
//! rounding is part of the definition. A triangle is set up in f64, and a point is shaded in f32.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use vpxm_raster::{Draw, Filter, Lighting, Mapping, RenderScene, ScreenDoor, Texture};

/// A texture's mipmap level.
pub struct Level {
    size: [usize; 2],
    texels: Vec<[u32; 4]>,
}

/// From the full size down to one texel. Each texel is the rounded mean of those that it stands for.
pub fn mipmaps(texture: &Texture) -> Vec<Level> {
    let texels = texture.texels().iter().map(|texel| texel.to_le_bytes().map(u32::from)).collect();
    let full = Level { size: [texture.width() as usize, texture.height() as usize], texels };
    let halve = |above: &Level| {
        let size = above.size.map(|side| (side / 2).max(1));
        let span = |axis: usize, at: usize| {
            at * above.size[axis] / size[axis]..(at + 1) * above.size[axis] / size[axis]
        };
        let mean = |index: usize| {
            let block: Vec<_> = span(1, index / size[0])
                .flat_map(|y| span(0, index % size[0]).map(move |x| y * above.size[0] + x))
                .map(|at| above.texels[at])
                .collect();
            let count = block.len() as u32;
            [0, 1, 2, 3].map(|channel| {
                (block.iter().map(|texel| texel[channel]).sum::<u32>() + count / 2) / count
            })
        };
        (size != above.size)
            .then(|| Level { size, texels: (0..size[0] * size[1]).map(mean).collect() })
    };
    std::iter::successors(Some(full), halve).collect()
}

/// As `array::from_fn`, at a fraction of its cost without optimisation.
fn two<T>(value: impl Fn(usize) -> T) -> [T; 2] {
    [value(0), value(1)]
}

fn three<T>(value: impl Fn(usize) -> T) -> [T; 3] {
    [value(0), value(1), value(2)]
}

/// A colour that is the same all over, as linear bytes.
pub fn flat_bytes(colour: [f32; 3]) -> [u8; 3] {
    colour.map(|channel| (f64::from(channel) * 255.0 + 0.5).floor().clamp(0.0, 255.0) as u8)
}

/// A value at corner 0, and how it differs at corners 1 and 2.
#[derive(Clone, Copy)]
struct Ramp([f32; 3]);

impl Ramp {
    fn new([a, b, c]: [f64; 3]) -> Self {
        Self([a, b - a, c - a].map(|term| limit(term, -1e9, 1e9) as f32))
    }

    fn change(self, weights: &Weights) -> f32 {
        weights.second * self.0[1] + weights.third * self.0[2]
    }

    fn at(self, weights: &Weights) -> f32 {
        self.change(weights) + self.0[0]
    }
}

/// The perspective-correct weights of corners 1 and 2, and the factor that made all three sum to one.
struct Weights {
    second: f32,
    third: f32,
    scale: f32,
}

pub struct Surface<'a> {
    pub door: ScreenDoor,
    flat: Option<[u8; 3]>,
    /// By corner: `a * x + b * y + c` is proportional to its weight.
    planes: [Vec3; 3],
    tint: [Ramp; 3],
    /// Its share, and its colour from 0 to 255.
    fog: Option<(Ramp, [f32; 3])>,
    texture: Option<(Mapping<'a>, &'a [Level], [Ramp; 2])>,
}

impl<'a> Surface<'a> {
    /// `to_units` has the columns of the matrix from the mesh to (x * w, y * w, w), in 1/256 of a pixel.
    pub fn new(
        scene: &RenderScene<'a>,
        (draw, levels): (&Draw<'a>, &'a [Level]),
        corners: [u32; 3],
        to_units: [Vec3; 4],
    ) -> Self {
        let (vertices, paint) = (draw.mesh.vertices(), draw.paint);
        let vectors =
            |start| corners.map(|corner| Vec3::from(vertices.attribute(corner, start)).as_dvec3());
        let [x, y, z, offset] = to_units.map(|column| column.as_dvec3());
        let projected = vectors(0).map(|point| x * point.x + y * point.y + z * point.z + offset);

        let lighting = scene.lighting.as_ref().filter(|_| !paint.unlit);
        let light = lighting.map_or([DVec3::ONE; 3], |lighting| {
            let placement = &scene.placements[draw.placement as usize];
            normals(placement, scene.projection.eye, vectors(0), vertices.normal.map(vectors))
                .map(|normal| light(lighting, normal))
        });
        let colours = vertices.colour.map_or([DVec3::ONE; 3], vectors);
        let [emissive, diffuse] = [paint.emissive, paint.diffuse].map(Vec3::from);
        let tints = three(|corner| {
            emissive.as_dvec3() + diffuse.as_dvec3() * colours[corner] * light[corner]
        });

        let fog = scene.fog.filter(|_| !paint.fog_immune).map(|fog| {
            let (start, end) = (f64::from(fog.start), f64::from(fog.end));
            let shares = projected.map(|corner| (corner.z - start) * (1.0 / (end - start)));
            let level = |channel| limit(f64::from(channel) * 255.0, 0.0, 255.0) as f32;
            (Ramp::new(shares), fog.colour.map(level))
        });
        let texture = paint.mapping.zip(vertices.uv).map(|(mapping, start)| {
            let uv = two(|axis| {
                let values = corners.map(|corner| {
                    f64::from(vertices.attribute::<2>(corner, start)[axis])
                        + f64::from(mapping.offset[axis])
                });
                let repeats = match mapping.clamp[axis] {
                    true => 0.0,
                    false => limit(values[0], i32::MIN.into(), i32::MAX.into()).trunc(),
                };
                Ramp::new(values.map(|value| value - repeats))
            });
            (mapping, levels, uv)
        });
        let is_flat =
            lighting.is_none() && fog.is_none() && texture.is_none() && vertices.colour.is_none();
        Self {
            door: paint.opacity,
            flat: is_flat.then(|| flat_bytes((emissive + diffuse).into())),
            planes: planes(projected),
            tint: three(|channel| Ramp::new(tints.map(|tint| tint[channel]))),
            fog,
            texture,
        }
    }

    /// `point` is in pixels from the viewport's centre.
    pub fn is_cut_out(&self, point: [f32; 2]) -> bool {
        self.texture.is_some_and(|(mapping, ..)| mapping.cutout)
            && self.texel(&self.weights(point))[3] < 128
    }

    /// In linear bytes.
    pub fn colour(&self, point: [f32; 2]) -> [u8; 3] {
        self.flat.unwrap_or_else(|| {
            let weights = &self.weights(point);
            let texel = self.texel(weights);
            three(|channel| {
                let mut level =
                    (texel[channel] as f32 * self.tint[channel].at(weights)).clamp(0.0, 255.0);
                if let Some((share, fog)) = self.fog {
                    level -= (level - fog[channel]) * share.at(weights).clamp(0.0, 1.0);
                }
                (level + 0.5) as u8
            })
        })
    }

    /// A point outside the triangle gets those of a point on its edge.
    fn weights(&self, [x, y]: [f32; 2]) -> Weights {
        let planes = &self.planes;
        let [first, second, third] =
            three(|at| (x * planes[at].x + y * planes[at].y + planes[at].z).max(0.0));
        let scale = 1.0 / (first + second + third).max(1e-30);
        Weights { second: second * scale, third: third * scale, scale }
    }

    fn texel(&self, weights: &Weights) -> [u32; 4] {
        let Some((mapping, levels, ramps)) = self.texture else { return [255; 4] };
        let uv = two(|axis| {
            let value = ramps[axis].at(weights);
            if mapping.clamp[axis] { value.clamp(0.0, 1.0) } else { value - value.floor() }
        });
        if mapping.filter == Filter::Nearest {
            let Level { size, texels } = &levels[0];
            let [x, y] = two(|axis| ((uv[axis] * size[axis] as f32) as usize).min(size[axis] - 1));
            return texels[y * size[0] + x];
        }
        if mapping.filter == Filter::Bilinear {
            return bilinear(&levels[0], uv, mapping.clamp);
        }
        // The squared length in texels of a step of one pixel, by the quotient rule.
        let [across, down] = two(|direction| {
            let [first, second, third] = three(|corner| self.planes[corner][direction]);
            let [u, v] = two(|axis| {
                let (ramp, size) = (ramps[axis], levels[0].size[axis] as f32);
                let of_sum = (first + second + third) * size;
                let of_value = (second * ramp.0[1] + third * ramp.0[2]) * size;
                (ramp.change(weights) * of_sum - of_value) * weights.scale
            });
            u * u + v * v
        });
        // Level n is the nearest from a step of 2^n / sqrt(2) texels on.
        let (step, mut level) = (across.max(down), 0);
        while level + 1 < levels.len() && step >= (1u32 << (2 * (level + 1))) as f32 / 2.0 {
            level += 1;
        }
        bilinear(&levels[level], uv, mapping.clamp)
    }
}

fn bilinear(Level { size, texels }: &Level, uv: [f32; 2], clamp: [bool; 2]) -> [u32; 4] {
    // In 1/256 of a texel from the centre of the first.
    let [x, y] = two(|axis| {
        let at = (uv[axis] * (size[axis] * 256) as f32) as i64 - 128;
        if clamp[axis] { at.clamp(0, (size[axis] as i64 - 1) * 256) } else { at }
    });
    let index = |at: i64, side: usize| (at >> 8).rem_euclid(side as i64) as usize;
    let (left, right) = (index(x, size[0]), index(x + 256, size[0]));
    let (upper, lower) = (index(y, size[1]) * size[0], index(y + 256, size[1]) * size[0]);
    let mix = |a: [u32; 4], b: [u32; 4], at: i64| {
        let weight = (at & 255) as u32;
        let channel = |at: usize| (a[at] * (256 - weight) + b[at] * weight + 128) / 256;
        [channel(0), channel(1), channel(2), channel(3)]
    };
    let row = |start: usize| mix(texels[start + left], texels[start + right], x);
    mix(row(upper), row(lower), y)
}

/// From the unclipped corners. A triangle too thin or too large to have planes weighs its corners evenly.
fn planes([a, b, c]: [DVec3; 3]) -> [Vec3; 3] {
    let per_pixel = DVec3::new(256.0, 256.0, 1.0);
    let planes = [b.cross(c), c.cross(a), a.cross(b)].map(|plane| plane * per_pixel);
    let scale = 1.0 / (planes[0].abs() + planes[1].abs() + planes[2].abs()).element_sum();
    let scale = if b.cross(c).dot(a) < 0.0 { -scale } else { scale };
    planes.map(|plane| if scale.is_normal() { (plane * scale).as_vec3() } else { Vec3::Z })
}

/// The corners' unit normals in world space, on the side that the eye sees.
fn normals(
    placement: &DAffine3,
    eye: DVec3,
    [a, b, c]: [DVec3; 3],
    given: Option<[DVec3; 3]>,
) -> [DVec3; 3] {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = placement.matrix3;
    let to_world = |n: DVec3| y.cross(z) * n.x + z.cross(x) * n.y + x.cross(y) * n.z;
    let to_eye = eye - (x * a.x + y * a.y + z * a.z + placement.translation);
    let face = to_world((b - a).cross(c - a));
    let face = if face.dot(to_eye) < 0.0 { -face } else { face };
    let unit_face = face.normalize_or(DVec3::ZERO);
    let Some(normals) = given.map(|normals| normals.map(to_world)) else { return [unit_face; 3] };
    let is_turned_away = (normals[0] + normals[1] + normals[2]).dot(face) < 0.0;
    normals.map(|normal| if is_turned_away { -normal } else { normal }.normalize_or(unit_face))
}

fn light(lighting: &Lighting, normal: DVec3) -> DVec3 {
    let mut sum = lighting.ambient;
    for light in &lighting.lights {
        sum += light.colour * normal.dot(light.towards).max(0.0);
    }
    sum.clamp(DVec3::ZERO, DVec3::ONE)
}

/// NaN becomes the lower bound.
fn limit(value: f64, low: f64, high: f64) -> f64 {
    if value.is_nan() { low } else { value.clamp(low, high) }
}
