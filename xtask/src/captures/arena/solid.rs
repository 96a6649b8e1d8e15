//! A small kit for modelling: lofted solids, gathered into parts by their paint.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use glam::{Affine3, Vec2, Vec3};
use vpxm::bake::{Bitmap, Material, Mesh, Model, Part};

use super::light::{luminous, sunless_normal};
use super::textures::hex;

/// Flat faces, each with corners of its own.
#[derive(Clone)]
pub struct Solid(pub Vec<Vec<Vec3>>);

impl Solid {
    /// A block about the origin.
    pub fn block(width: f32, height: f32, depth: f32) -> Self {
        let corners = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];
        let ring =
            |y: f32| corners.map(|[x, z]| Vec3::new(x * width, y * height, z * depth) / 2.0).into();
        Self::loft(vec![ring(-1.0), ring(1.0)])
    }

    /// Through bevelled rectangles up the y axis. Each is a height, a width, a depth and a shift in z.
    pub fn hull(sections: &[[f32; 4]]) -> Self {
        let ring = |&[y, width, depth, shift]: &[f32; 4]| {
            let (x, z, bevel) = (width / 2.0, depth / 2.0, width.min(depth) * 0.2);
            let half = [[x, z - bevel], [x - bevel, z], [bevel - x, z], [-x, z - bevel]];
            [1.0, -1.0]
                .iter()
                .flat_map(|side| half.map(|[x, z]| Vec3::new(x * side, y, z * side + shift)))
                .collect()
        };
        Self::loft(sections.iter().map(ring).collect())
    }

    /// Through regular polygons up the y axis. Each is a height and a radius.
    pub fn lathe(sides: u32, profile: &[[f32; 2]]) -> Self {
        let ring = |&[y, radius]: &[f32; 2]| {
            (0..sides)
                .map(|side| {
                    heading(TAU * (side as f32 + 0.5) / sides as f32) * radius + Vec3::Y * y
                })
                .collect()
        };
        Self::loft(profile.iter().map(ring).collect())
    }

    fn loft(rings: Vec<Vec<Vec3>>) -> Self {
        let mut faces = vec![rings[0].clone(), rings[rings.len() - 1].clone()];
        for [low, high] in rings.array_windows() {
            for (this, next) in (0..low.len()).map(|this| (this, (this + 1) % low.len())) {
                faces.push(vec![low[this], low[next], high[next], high[this]]);
            }
        }
        // A ring of no size is a tip: its cap vanishes, and the quads round it are triangles.
        faces.iter_mut().for_each(Vec::dedup);
        faces.retain(|face| face.len() >= 3);
        Self(faces)
    }

    pub fn transformed(mut self, transform: Affine3) -> Self {
        self.0
            .iter_mut()
            .flatten()
            .for_each(|corner| *corner = transform.transform_point3(*corner));
        self
    }

    pub fn at(self, x: f32, y: f32, z: f32) -> Self {
        self.transformed(Affine3::from_translation(Vec3::new(x, y, z)))
    }

    /// Tipped over so that its y axis points along +z, and its z axis down.
    pub fn forwards(self) -> Self {
        self.transformed(Affine3::from_rotation_x(FRAC_PI_2))
    }

    /// Tipped over so that its y axis points along -x.
    pub fn sideways(self) -> Self {
        self.transformed(Affine3::from_rotation_z(FRAC_PI_2))
    }

    /// Itself and its mirror image in x.
    pub fn paired(mut self) -> Self {
        self.0.extend(self.clone().transformed(Affine3::from_scale(Vec3::new(-1.0, 1.0, 1.0))).0);
        self
    }
}

/// The level direction that +z has after a turn about y.
pub fn heading(angle: f32) -> Vec3 {
    let (sin, cos) = libm::sincosf(angle);
    Vec3::new(sin, 0.0, cos)
}

/// A material, and how it is laid on faces.
#[derive(Clone)]
pub struct Paint {
    pub material: Arc<Material>,
    /// The side of one repeat of the texture.
    repeat: f32,
    normal: Option<Vec3>,
}

impl Paint {
    pub fn plain(name: &str, colour: u32) -> Self {
        Self { material: Material::plain(name, hex(colour)), repeat: 1.0, normal: None }
    }

    pub fn textured(name: &str, tint: u32, bitmap: &Arc<Bitmap>, repeat: f32) -> Self {
        Self { material: Material::textured(name, hex(tint), bitmap), repeat, normal: None }
    }

    /// At least as bright as `colour`, even in the shade.
    pub fn glowing(name: &str, colour: u32) -> Self {
        Self { material: Material::plain(name, luminous(hex(colour))), repeat: 1.0, normal: None }
    }

    /// Lit as level ground is, at any heading, on faces that are seen from +z.
    pub fn evenly_lit(self) -> Self {
        // A normal is turned over if it points away from the side that is seen, so it leans a little.
        Self { normal: Some(Vec3::new(0.0, 1.0, 0.01)), ..self }
    }
}

/// One part for each paint, in the order of first use.
pub fn parts<'a>(pieces: impl IntoIterator<Item = (&'a Paint, Solid)>) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    for (paint, solid) in pieces {
        let mesh = match parts.iter().position(|part| Arc::ptr_eq(&part.material, &paint.material))
        {
            Some(known) => &mut parts[known].mesh,
            None => {
                parts.push(Part { material: paint.material.clone(), mesh: Mesh::default() });
                &mut parts.last_mut().expect("one was just added").mesh
            }
        };
        for face in solid.0 {
            let normal = (face[1] - face[0]).cross(face[2] - face[0]).normalize_or(Vec3::Y);
            let across =
                if normal.y.abs() > 0.99 { Vec3::X } else { Vec3::Y.cross(normal).normalize() };
            let up = normal.cross(across);
            let first = mesh.positions.len() as u32;
            mesh.add_polygon(&Vec::from_iter(first..first + face.len() as u32));
            mesh.uvs.extend(
                face.iter()
                    .map(|corner| Vec2::new(corner.dot(across), corner.dot(up)) / paint.repeat),
            );
            mesh.normals.extend(face.iter().filter_map(|_| paint.normal));
            mesh.positions.extend(face);
        }
    }
    parts
}

/// Upright squares that cross at the y axis and each show the whole texture, standing on `bottom`.
/// Unless they are turned, the bitmap keeps its own colours.
pub fn crossed_cards(name: &str, bitmap: &Arc<Bitmap>, side: f32, bottom: f32) -> Arc<Model> {
    let mut mesh = Mesh::default();
    for card in 0..3 {
        let across = heading(TAU * card as f32 / 6.0);
        for uv in [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y] {
            mesh.positions.push(across * (uv.x - 0.5) * side + Vec3::Y * (bottom + uv.y * side));
            mesh.normals.push(sunless_normal());
            mesh.uvs.push(uv);
        }
        mesh.add_polygon(&[0, 1, 2, 3].map(|corner| card * 4 + corner));
    }
    Model::new(
        name,
        vec![Part { material: Material::textured(name, luminous(Vec3::ONE), bitmap), mesh }],
    )
}
