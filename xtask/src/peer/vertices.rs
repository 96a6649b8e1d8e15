//! A draw as OpenGL likes it best: indexed triangles in world space, with the paint in the vertices.

use glam::{DMat3, DVec3, Vec3};
use vpxm::draws::{Draw, Sides, to_bytes};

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
        let (diffuse, emissive) = (draw.material.diffuse, Vec3::from(draw.material.emissive));
        if self == Self::Flat { (emissive + Vec3::from(diffuse)).into() } else { diffuse }
    }
}

pub struct Baked {
    pub words: Vec<u32>,
    pub indices: Vec<u32>,
    pub bounds: [Vec3; 2],
}

pub fn bake(draw: &Draw<'_>, format: Format) -> Baked {
    let (mesh, world) = (draw.mesh, |index| DVec3::from(draw.world_position(index)).as_vec3());
    let points: Vec<_> = (0..mesh.vertex_count()).map(world).collect();
    let [x, y, z, _] = draw.world.map(|column| DVec3::from_slice(&column));
    let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)).as_mat3();
    let own_normal = |index| mesh.normal(index).map_or(Vec3::ZERO, |it| cofactors * Vec3::from(it));

    let mut baked =
        Baked { words: Vec::new(), indices: Vec::new(), bounds: [Vec3::MAX, Vec3::MIN] };
    // A vertex is shared for as long as its normal stays the same.
    let mut latest: Vec<Option<(u32, Vec3)>> = vec![None; points.len()];
    for mut corners in mesh.triangles() {
        let mut normals = [Vec3::ZERO; 3];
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
        let index = self.words.len() / format.words();
        self.bounds = [self.bounds[0].min(point), self.bounds[1].max(point)];
        self.words.extend(point.to_array().map(f32::to_bits));
        if format == Format::Flat {
            let [red, green, blue] = to_bytes(format.colour(draw));
            self.words.push(u32::from_ne_bytes([red, green, blue, 255]));
        } else {
            let colour = draw.mesh.colour(at).unwrap_or([1.0; 3]);
            let tint = Vec3::from(format.colour(draw)) * Vec3::from(colour);
            let uv = draw.mesh.uv(at).unwrap_or_default();
            let floats = tint.to_array().into_iter().chain(normal.to_array()).chain(uv);
            self.words.extend(floats.map(f32::to_bits));
        }
        index as u32
    }
}
