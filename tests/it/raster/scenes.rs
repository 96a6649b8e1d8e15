//! Random scenes that reach every route through the rasterizer.

use fastrand::Rng;
use glam::{DAffine3, DMat3, Vec3};
use vpxm_raster::{Filter, Mesh, Polygons, RenderScene, ScreenDoor, Sides, Topology};
use vpxm_wire::protocol::{Camera, Fields, LightFields, NodeName, Role, TextureFields, View};

use crate::support::{Builder, Shape, moved, rect};

pub const FILTERS: [Filter; 3] = [Filter::Mipmapped, Filter::Bilinear, Filter::Nearest];

pub fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + rng.f32() * (high - low)
}

pub fn point(rng: &mut Rng, centre: [f32; 3], reach: f32) -> [f32; 3] {
    centre.map(|value| value + between(rng, -reach, reach))
}

pub fn colour(rng: &mut Rng) -> [f32; 3] {
    point(rng, [0.5; 3], 0.5)
}

/// The triangles of a grid with `side` vertices each way.
pub fn grid_triangles(side: u32) -> Vec<u32> {
    let corners =
        (0..side - 1).flat_map(|row| (0..side - 1).map(move |column| row * side + column));
    corners.flat_map(|at| [at, at + 1, at + side + 1, at, at + side + 1, at + side]).collect()
}

fn view(rng: &mut Rng, size: [f32; 2]) -> View {
    View {
        size,
        window: [between(rng, -1.2, -0.3), -0.7, 1.0, between(rng, 0.3, 0.9)],
        near: [0.0, 0.001, 2.0, 30.0][rng.usize(..4)],
        far: [0.0, 160.0, 12000.0][rng.usize(..3)],
        background: colour(rng),
        ..View::default()
    }
}

/// Positions and triangles.
fn geometry(rng: &mut Rng) -> (Vec<[f32; 3]>, Vec<u32>) {
    let centre = point(rng, [0.0, 0.0, -100.0], 70.0);
    let soup = |points: Vec<[f32; 3]>| (points.clone(), (0..points.len() as u32).collect());
    match rng.u32(..9) {
        // Through the near plane and the guard band, up to sizes at which f32 overflows.
        0 => {
            let reach = [300.0, 1e4, 1e7, 1e33][rng.usize(..4)];
            soup((0..6).map(|_| point(rng, centre, reach)).collect())
        }
        // Facing the camera at one depth, so that they tie, with edges on samples.
        1 => {
            let mut whole = || rng.i32(-60..60) as f32;
            (rect(whole(), whole(), whole(), whole(), -104.0).to_vec(), vec![0, 1, 2, 0, 2, 3])
        }
        // Slivers.
        2 => {
            let sliver = |_| {
                let (from, to) = (point(rng, centre, 60.0), point(rng, centre, 60.0));
                [from, to, point(rng, to, 0.3)]
            };
            soup((0..40).flat_map(sliver).collect())
        }
        // A crumpled sheet of triangles, from far below a sample to several blocks across.
        3 | 4 => {
            let (side, step) = (rng.u32(3..30), [0.05, 0.4, 1.5, 6.0][rng.usize(..4)]);
            let at = |index: u32| {
                [
                    centre[0] + (index % side) as f32 * step,
                    centre[1] + (index / side) as f32 * step,
                    centre[2],
                ]
            };
            (
                (0..side * side).map(|index| point(rng, at(index), step * 0.6)).collect(),
                grid_triangles(side),
            )
        }
        // Large fans and strips, whose neighbours go as pairs unless they fold over. Some are flat.
        5 => {
            let depth = [0.0, 60.0][rng.usize(..2)];
            let corner = |_| {
                let [x, y, _] = point(rng, centre, 90.0);
                [x, y, centre[2] + between(rng, -depth, depth)]
            };
            let triangles = [[0, 1, 2, 0, 2, 3, 0, 3, 4], [0, 1, 2, 1, 2, 3, 4, 3, 2]];
            ((0..5).map(corner).collect(), triangles[rng.usize(..2)].to_vec())
        }
        // A box, whose front hides its back.
        6 => {
            let reach = point(rng, [30.0; 3], 28.0);
            let side = |corner: usize, axis: usize| {
                if corner >> axis & 1 == 0 { -reach[axis] } else { reach[axis] }
            };
            let faces = [
                [0, 1, 3, 2],
                [4, 6, 7, 5],
                [0, 2, 6, 4],
                [1, 5, 7, 3],
                [2, 3, 7, 6],
                [0, 4, 5, 1],
            ];
            (
                (0..8)
                    .map(|corner| [0, 1, 2].map(|axis| centre[axis] + side(corner, axis)))
                    .collect(),
                faces.iter().flat_map(|&[a, b, c, d]| [a, b, c, a, c, d]).collect(),
            )
        }
        _ => {
            let reach = [0.5, 4.0, 20.0, 90.0][rng.usize(..4)];
            let triangle = |_| {
                let centre = point(rng, centre, 50.0);
                [(); 3].map(|()| point(rng, centre, reach))
            };
            soup((0..(200.0 / (reach + 4.0)) as u32).flat_map(triangle).collect())
        }
    }
}

fn shoot(rng: &mut Rng, builder: &mut Builder) {
    builder.commit();
    let (eye, target) = (point(rng, [0.0, 0.0, -60.0], 90.0), point(rng, [0.0, 0.0, -100.0], 30.0));
    builder.camera(Camera::looking_at(eye.map(f64::from), target.map(f64::from)));
    builder.commit();
}

/// Two frames: one from the origin, and one from among the triangles.
pub fn flat(rng: &mut Rng, size: [f32; 2]) -> Builder {
    let mut builder = Builder::flat();
    builder.set_view(view(rng, size));
    for _ in 0..rng.u32(1..14) {
        let (points, indices) = geometry(rng);
        builder.mesh(colour(rng), 3, points.as_flattened(), 3, &indices);
    }
    shoot(rng, &mut builder);
    builder
}

/// Hundreds of meshes of a few triangles, each of a few samples.
pub fn specks(rng: &mut Rng, size: [f32; 2]) -> Builder {
    let mut builder = Builder::flat();
    builder.set_view(view(rng, size));
    for _ in 0..rng.u32(300..900) {
        let centre = point(rng, [0.0, 0.0, -100.0], 50.0);
        let points = [(); 5].map(|()| point(rng, centre, 3.0));
        let indices: Vec<u32> = (0..3 * rng.u32(1..10)).map(|_| rng.u32(..5)).collect();
        builder.mesh(colour(rng), 3, points.as_flattened(), 3, &indices);
    }
    shoot(rng, &mut builder);
    builder
}

/// A placed scene in which a few things of every kind change between frames.
pub fn restless(rng: &mut Rng, size: [f32; 2]) -> Builder {
    let mut builder = Builder::baked();
    builder.set_view(view(rng, size));
    let mut things: Vec<_> = (0..4).map(|_| Thing::new(rng, &mut builder)).collect();
    for _ in 0..14 {
        for _ in 0..rng.u32(..3) {
            let (other, index) = (things[rng.usize(..4)].shape, rng.usize(..4));
            let Thing { shape, dcs, points, .. } = &mut things[index];
            match rng.u32(..12) {
                0 | 1 => builder.set_colour(shape.material, colour(rng)),
                2 => builder.flush(*dcs, Role::Dcs, moved(point(rng, [0.0; 3], 20.0))),
                3 => {
                    builder.flush(shape.geogroup, Role::Geogroup, Fields::geogroup(other.material))
                }
                4 => builder.attach(shape.geogroup, other.geometry),
                5 => builder.encoder.detach(*dcs, shape.geogroup).unwrap(),
                6 => {
                    builder
                        .encoder
                        .delete([shape.material, shape.geometry, *dcs][rng.usize(..3)])
                        .unwrap();
                    things[index] = Thing::new(rng, &mut builder);
                }
                // The same node as another kind, which places nothing.
                7 => builder.flush(*dcs, Role::Instance, Fields::defaults(Role::Instance)),
                _ => {
                    let reach = [0.5, 0.5, 40.0][rng.usize(..3)];
                    let mut sent: Vec<_> = points.iter().map(|&at| point(rng, at, reach)).collect();
                    match rng.u32(..6) {
                        0 => sent[rng.usize(..points.len())][1] = f32::NAN,
                        1 => sent.truncate(points.len() - 3),
                        _ => {}
                    }
                    builder.encoder.vertices(shape.geometry, 3, sent.as_flattened()).unwrap();
                }
            }
        }
        builder.commit();
    }
    builder
}

/// A sheet of triangles or of quads.
struct Thing {
    shape: Shape,
    dcs: NodeName,
    points: Vec<[f32; 3]>,
}

impl Thing {
    fn new(rng: &mut Rng, builder: &mut Builder) -> Self {
        let (side, [x, y, z]) = (rng.u32(3..14), point(rng, [-20.0, -20.0, -100.0], 20.0));
        let at = |index: u32| [x + (index % side) as f32 * 4.0, y + (index / side) as f32 * 4.0, z];
        let (points, triangles): (Vec<_>, _) =
            ((0..side * side).map(at).collect(), grid_triangles(side));
        let quads =
            triangles.as_chunks().0.iter().flat_map(|&[a, b, c, _, _, d]| [a, b, c, d]).collect();
        let (corners, indices) = if rng.bool() { (3, triangles) } else { (4, quads) };
        let shape = builder.mesh(colour(rng), 3, points.as_flattened(), corners, &indices);
        Self { shape, dcs: builder.place(shape.geogroup, [0.0; 3]), points }
    }
}

/// As [`flat`], but placed, with lights, fog and textures, and attributes that are sometimes absurd.
pub fn shaded(rng: &mut Rng, size: [f32; 2]) -> Builder {
    let mut builder = Builder::baked();
    let fog_end = [0.0, 250.0][rng.usize(..2)];
    builder.set_view(View { fog_start: 40.0, fog_end, fog_colour: colour(rng), ..view(rng, size) });
    for _ in 0..rng.u32(..3) {
        builder.node(
            Role::Light,
            Fields::Light(LightFields {
                colour: colour(rng),
                direction: point(rng, [0.0; 3], 1.0),
                ambient: [0.1; 3],
                dcs: None,
            }),
        );
    }
    for _ in 0..rng.u32(2..9) {
        let ((points, indices), floats) =
            (geometry(rng), [3, 5, 6, 7, 8, 9, 10, 11][rng.usize(..8)]);
        let attribute = |rng: &mut Rng| match rng.u32(..300) {
            0 => [f32::NAN, f32::INFINITY, -1e30][rng.usize(..3)],
            _ => between(rng, -1.0, 2.0),
        };
        let vertices: Vec<f32> = points
            .iter()
            .flat_map(|point| {
                [point.to_vec(), (3..floats).map(|_| attribute(rng)).collect()].concat()
            })
            .collect();
        let shape = builder.mesh(colour(rng), floats, &vertices, 3, &indices);
        let texture = builder.node(
            Role::Texture,
            Fields::Texture(TextureFields {
                scroll: [0.1, 0.2, 3.0, -7.0],
                cutout: rng.bool(),
                ..Default::default()
            }),
        );
        let (width, height) = (rng.u32(1..70), rng.u32(1..70));
        let texels: Vec<_> = (0..width * height).map(|_| rng.u32(..).to_le_bytes()).collect();
        builder.encoder.texels(texture, width, height, &texels).unwrap();
        let texture = (rng.u32(..4) > 0).then_some(texture);
        builder.flush(shape.material, Role::Material, Fields::material(colour(rng), texture));
        for _ in 0..rng.u32(1..3) {
            builder.place(shape.geogroup, point(rng, [0.0; 3], 20.0));
        }
    }
    shoot(rng, &mut builder);
    builder
}

/// The same vertices, with the indices read as other polygons. Many are concave or cross themselves.
pub fn regrouped(rng: &mut Rng, mesh: &Mesh) -> Mesh {
    let mut indices = mesh.polygons().indices.clone();
    let topology = [Topology::Loop, Topology::Strip, Topology::Fan][rng.usize(..3)];
    let length = [4, 5, 8, indices.len()][rng.usize(..4)].min(indices.len()).min(200);
    indices.truncate(indices.len().min(900) / length * length);
    Mesh::new(mesh.vertices().clone(), Polygons { indices, length, topology })
}

/// Has each draw use some of the optional drawing rules, and shears or mirrors some placements and lenses.
pub fn add_rules(rng: &mut Rng, scene: &mut RenderScene<'_>) {
    for draw in &mut scene.draws {
        draw.sides = [Sides::Both, Sides::Front, Sides::Back][rng.usize(..3)];
        let paint = &mut draw.paint;
        paint.emissive = if rng.bool() { [0.0; 3] } else { point(rng, [0.2; 3], 0.4) };
        (paint.unlit, paint.fog_immune) = (rng.u32(..3) == 0, rng.u32(..3) == 0);
        paint.opacity = ScreenDoor::new(between(rng, -0.1, 2.0));
        if let Some(mapping) = &mut paint.mapping {
            mapping.filter = FILTERS[rng.usize(..FILTERS.len())];
            mapping.clamp = [rng.bool(), rng.bool()];
        }
    }
    let mirror = DAffine3::from_scale([-1.0, 1.0, 1.0].into());
    for placement in &mut scene.placements {
        let columns = Vec3::AXES.map(|axis| point(rng, axis.into(), 0.2).map(f64::from));
        let shear = DAffine3::from_mat3(DMat3::from_cols_array_2d(&columns));
        *placement *= [DAffine3::IDENTITY, shear, shear * mirror][rng.usize(..3)];
    }
    if rng.bool() {
        scene.projection.matrix = mirror * scene.projection.matrix;
    }
}
