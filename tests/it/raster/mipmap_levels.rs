//! Large triangles get one mipmap level for each 4x4 pixels, where a bound proves it. Here that bound is tight.

use fastrand::Rng;
use glam::{DAffine3, DMat3, DVec3};
use vpxm::{Gamma, Image, SimdLevel, Supersampling};
use vpxm_raster::{
    Draw, Mapping, Mesh, Paint, Polygons, Projection, RenderScene, Renderer, Sides, Texture,
    Topology, Vertices,
};

use super::reference;
use super::sameness::first_difference;

const TEXTURE_SIDE: u32 = 32;

/// Of either sign, and of any size from 1 down to `2^-bits`.
fn small(rng: &mut Rng, bits: f64) -> f64 {
    libm::exp2(-bits * rng.f64()) * if rng.bool() { 1.0 } else { -1.0 }
}

/// A triangle in the plane z = 1, on which a step of one pixel is nearly that at which the level changes.
fn triangle(rng: &mut Rng, centre: DVec3) -> Mesh {
    let step =
        f64::from(1 << rng.u32(..4)) * std::f64::consts::SQRT_2 * (1.0 + small(rng, 24.0) / 4.0);
    let (radius, turn) = (40.0 * libm::exp2(6.0 * rng.f64()), rng.f64() * 7.0);
    let vertex = |corner: u32| {
        let offset = DMat3::from_rotation_z(turn + 2.1 * f64::from(corner)) * DVec3::X * radius;
        let uv = offset * step / f64::from(TEXTURE_SIDE);
        [centre.x + offset.x, centre.y + offset.y, 1.0, uv.x, uv.y].map(|value| value as f32)
    };
    let floats = (0..3).flat_map(vertex).collect();
    Mesh::new(
        Vertices { floats, stride: 5, normal: None, uv: Some(3), colour: None },
        Polygons { indices: vec![0, 1, 2], length: 3, topology: Topology::Fan },
    )
}

/// From face on, where only rounding decides a pixel's level, to so steep that the horizon shows.
#[test]
fn each_pixel_has_the_level_of_the_reference_from_any_camera() {
    let rng = &mut Rng::with_seed(410);
    let texels = (0..TEXTURE_SIDE * TEXTURE_SIDE).map(|_| rng.u32(..)).collect();
    let texture = Texture::new(TEXTURE_SIDE, TEXTURE_SIDE, texels).unwrap();
    let paint = Paint { mapping: Some(Mapping::plain(&texture)), ..Paint::plain([1.0; 3]) };
    for case in 0..400 {
        // Rounding grows with the distance from the viewport's centre.
        let [width, height] = [[48, 40], [40, 48], [400, 8], [8, 400]][case % 4];
        let centre = DVec3::new(
            (rng.f64() - 0.5) * f64::from(width),
            (rng.f64() - 0.5) * f64::from(height),
            0.0,
        );
        let (mesh, [x, y]) = (triangle(rng, centre), [(); 2].map(|()| small(rng, 28.0) / 16.0));
        let tilt = DMat3::from_cols(DVec3::new(1.0, 0.0, x), DVec3::new(0.0, 1.0, y), DVec3::Z);
        let matrix = DAffine3::from_mat3(tilt);
        let scene = RenderScene {
            projection: Projection {
                width,
                height,
                matrix,
                eye: DVec3::ZERO,
                near: 0.01,
                far: f32::INFINITY,
            },
            background: [0.0; 3],
            draws: vec![Draw { mesh: &mesh, placement: 0, paint, sides: Sides::Both }],
            placements: vec![DAffine3::IDENTITY],
            lighting: None,
            fog: None,
        };
        let samples = [Supersampling::One, Supersampling::Two][rng.usize(..2)];
        let expected = reference::draw(&scene, samples as usize).image(&scene, Gamma::Linear);
        for level in SimdLevel::available() {
            let mut actual = Image::default();
            Renderer::new(level).render(
                &scene,
                samples,
                Gamma::Linear,
                super::canvas(&mut actual, &scene),
            );
            assert_eq!(first_difference(&actual, &expected), None, "case {case}, {level}");
        }
    }
}
