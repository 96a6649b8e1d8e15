//! A draw as OpenGL likes it best: indexed triangles in world space, with the paint in the vertices.

use glam::{DAffine3, DMat3, Vec3};
use vpxm::internals::raster::{Draw, Sides, to_bytes};

/// A position and four bytes of colour.
pub const FLAT_WORDS: usize = 4;
/// A position, a tint, a normal and a texture coordinate.
pub const SHADED_WORDS: usize = 11;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Flat,
    Shaded { has_normals: bool },
}

impl Format {
    pub fn words(self) -> usize {
        if self == Self::Flat { FLAT_WORDS } else { SHADED_WORDS }
    }

    /// The part of the paint that goes into the vertices.
    pub fn colour(self, draw: &Draw<'_>) -> [f32; 3] {
        if self == Self::Flat { draw.paint.flat_colour() } else { draw.paint.diffuse }
    }
}

pub struct Baked {
    pub words: Vec<u32>,
    pub indices: Vec<u32>,
    pub bounds: [Vec3; 2],
}

pub fn bake(draw: &Draw<'_>, placement: &DAffine3, format: Format) -> Baked {
    let source = draw.mesh.vertices();
    let world = |index| placement.transform_point3(Vec3::from(source.position(index)).into());
    let points: Vec<_> = (0..source.count() as u32).map(|index| world(index).as_vec3()).collect();
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = placement.matrix3;
    let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)).as_mat3();
    let own_normal = |index| match source.normal {
        Some(start) => cofactors * Vec3::from(source.attribute(index, start)),
        None => Vec3::ZERO,
    };

    let mut baked =
        Baked { words: Vec::new(), indices: Vec::new(), bounds: [Vec3::MAX, Vec3::MIN] };
    // A vertex is shared for as long as its normal stays the same.
    let mut latest: Vec<Option<(u32, Vec3)>> = vec![None; source.count()];
    for triangle in draw.mesh.triangles() {
        let (mut corners, mut normals) = (triangle.front_corners(), [Vec3::ZERO; 3]);
        if format == (Format::Shaded { has_normals: true }) {
            let [a, b, c] = corners.map(|corner| points[corner as usize]);
            let (mut face, mut sign) = ((b - a).cross(c - a).normalize_or_zero(), 1.0);
            // With the winding on the normals' side, the front face tells which side is lit.
            // Turning the winding keeps more vertices shared, but culling needs it as it is.
            if corners.map(own_normal).iter().sum::<Vec3>().dot(face) < 0.0 {
                if draw.sides == Sides::Both {
                    corners.swap(1, 2);
                    face = -face;
                } else {
                    sign = -1.0;
                }
            }
            normals = corners.map(|corner| (own_normal(corner) * sign).normalize_or(face));
        }
        for (corner, normal) in corners.into_iter().zip(normals) {
            let entry = &mut latest[corner as usize];
            entry.take_if(|(_, earlier)| !earlier.abs_diff_eq(normal, 1e-4));
            let (index, _) = *entry.get_or_insert_with(|| {
                (baked.push(draw, format, corner, points[corner as usize], normal), normal)
            });
            baked.indices.push(index);
        }
    }
    baked
}

impl Baked {
    fn push(&mut self, draw: &Draw<'_>, format: Format, at: u32, point: Vec3, normal: Vec3) -> u32 {
        let (source, index) = (draw.mesh.vertices(), self.words.len() / format.words());
        self.bounds = [self.bounds[0].min(point), self.bounds[1].max(point)];
        self.words.extend(point.to_array().map(f32::to_bits));
        if format == Format::Flat {
            let [red, green, blue] = to_bytes(format.colour(draw));
            self.words.push(u32::from_ne_bytes([red, green, blue, 255]));
        } else {
            let colour = source.colour.map_or([1.0; 3], |start| source.attribute(at, start));
            let tint = Vec3::from(format.colour(draw)) * Vec3::from(colour);
            let uv = source.uv.map_or([0.0; 2], |start| source.attribute(at, start));
            let floats = tint.to_array().into_iter().chain(normal.to_array()).chain(uv);
            self.words.extend(floats.map(f32::to_bits));
        }
        index as u32
    }
}
