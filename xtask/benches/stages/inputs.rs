//! What the benchmarks work on.

use glam::{DAffine3, DVec3};
use vpxm::{Capture, Profile};
use vpxm_raster::{
    Draw, Mesh, Paint, Polygons, Projection, RenderScene, Sides, Texture, Topology, Vertices,
};
use vpxm_wire::protocol::{BAKED1_INIT, Encoder, Fields, NodeName, Role};

/// Of a [`scene`]'s square viewport.
pub const SIDE: u32 = 512;
pub const PIXELS: u64 = (SIDE * SIDE) as u64;

pub fn arena() -> Capture {
    Capture::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../captures/arena.raw.bin")).unwrap()
}

/// A few megabytes of flushes and vertex packets.
pub fn uploads() -> Vec<u8> {
    let mut encoder = Encoder::new(Profile::rel410(), Vec::new());
    for name in (0..2000).map(NodeName) {
        encoder.flush(name, Role::Material, Fields::defaults(Role::Material), "").unwrap();
        encoder.vertices(name, 3, &[1.0; 600]).unwrap();
    }
    encoder.into_inner()
}

/// One triangle, placed many times.
pub fn one_dcs_moving(instances: u32, frames: u32) -> Vec<u8> {
    let [material, geogroup, geometry, first_dcs] = [1, 2, 3, 4].map(NodeName);
    let moved = |along: u32| {
        let [x, y, z, _] = Fields::IDENTITY;
        Fields::dcs([x, y, z, [along as f32, 0.0, -50.0]])
    };
    let mut encoder = Encoder::new(Profile::baked1(), Vec::new());
    encoder.init(BAKED1_INIT).unwrap();
    encoder.flush(geogroup, Role::Geogroup, Fields::geogroup(material), "").unwrap();
    encoder.create(geometry, Role::Geometry).unwrap();
    encoder.vertices(geometry, 3, Fields::IDENTITY[..3].as_flattened()).unwrap();
    encoder.polygons(geometry, 3, &[0, 1, 2]).unwrap();
    encoder.attach(geogroup, geometry).unwrap();
    for index in 0..instances {
        let dcs = NodeName(first_dcs.0 + index);
        encoder.flush(dcs, Role::Dcs, moved(index), "").unwrap();
        encoder.attach(dcs, geogroup).unwrap();
    }
    for frame in 0..frames {
        encoder.flush(first_dcs, Role::Dcs, moved(frame), "").unwrap();
        encoder.commit().unwrap();
    }
    encoder.into_inner()
}

/// `cells * cells` squares, each `size` pixels wide on a [`scene`], with texture coordinates.
pub fn grid(cells: u32, size: f32) -> Mesh {
    let square = |side: u32| (0..side * side).map(move |index| [index % side, index / side]);
    let vertex = |place: [u32; 2]| {
        // Off the sample grid, as real vertices are.
        let [x, y] = place.map(|step| (step as f32 - cells as f32 / 2.0) * size + 0.1);
        [x, y, 1.0, x / 200.0, y / 200.0]
    };
    let floats = square(cells + 1).flat_map(vertex).collect();
    let firsts = square(cells).map(|[column, row]| row * (cells + 1) + column);
    let indices = firsts.flat_map(|at| [at, at + 1, at + cells + 2, at + cells + 1]).collect();
    Mesh::new(
        Vertices { floats, stride: 5, normal: None, uv: Some(3), colour: None },
        Polygons { indices, length: 4, topology: Topology::Fan },
    )
}

/// One copy of the mesh is in the centre. Of many, about half are out of view.
pub fn scene(mesh: &Mesh, copies: u32) -> RenderScene<'_> {
    let across = copies.isqrt();
    let along = |step: u32| (f64::from(step) - f64::from(across / 2)) * 7.0;
    let place =
        |copy| DAffine3::from_translation([along(copy % across), along(copy / across), 0.0].into());
    let paint = Paint::plain([0.8, 0.6, 0.4]);
    RenderScene {
        projection: Projection {
            width: SIDE,
            height: SIDE,
            matrix: DAffine3::IDENTITY,
            eye: DVec3::ZERO,
            near: 0.5,
            far: 10.0,
        },
        background: [0.0; 3],
        draws: (0..copies)
            .map(|placement| Draw { mesh, placement, paint, sides: Sides::Both })
            .collect(),
        placements: (0..copies).map(place).collect(),
        lighting: None,
        fog: None,
    }
}

pub fn texture() -> Texture {
    let mut random = fastrand::Rng::with_seed(1);
    Texture::new(256, 256, (0..256 * 256).map(|_| random.u32(..)).collect()).unwrap()
}
