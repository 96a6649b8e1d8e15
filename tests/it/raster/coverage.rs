//! Which samples a polygon takes.

use fastrand::Rng;
use tiny_skia::{FillRule, Mask, PathBuilder, Transform};
use vpxm::{Image, Settings, Supersampling};
use vpxm_raster::Renderer;
use vpxm_wire::protocol::{Camera, View};

use super::scenes::{between, grid_triangles};
use crate::support::{Builder, GREEN, PLAIN, RED, for_seeds, rect, render, square_view};

fn covered(image: &Image) -> impl Iterator<Item = bool> {
    image.rgb().as_chunks().0.iter().map(|pixel| *pixel != [0; 3])
}

/// How many of a capture's draws cover each sample, with each drawn alone.
fn hits(builder: &Builder) -> Vec<u32> {
    let frame = builder.player().next().unwrap().unwrap();
    let mut scene = frame.draw_list().unwrap().scene;
    let (mut hits, mut renderer, mut image) =
        (vec![0; 128 * 128], Renderer::default(), Image::default());
    for draw in scene.draws.clone() {
        scene.draws = vec![draw];
        renderer.render(&scene, PLAIN.samples, PLAIN.gamma, super::canvas(&mut image, &scene));
        hits.iter_mut()
            .zip(covered(&image))
            .for_each(|(hits, is_covered)| *hits += u32::from(is_covered));
    }
    hits
}

/// The corners lie on samples and half-way between them, so that many edges run through samples.
#[test]
fn a_tiling_hits_every_sample_once() {
    for_seeds(32, |seed| {
        let (rng, mut builder) = (&mut Rng::with_seed(seed), Builder::flat());
        let side = rng.u32(3..12);
        let step = 200 / (side - 1) as i32;
        let mut coordinate = |index: u32| {
            (index as i32 * step - 95) as f32 + rng.i32(-step / 3..=step / 3) as f32 / 2.0
        };
        let points: Vec<_> = (0..side * side)
            .map(|index| [coordinate(index % side), coordinate(index / side), -64.0])
            .collect();
        for corners in grid_triangles(side).as_chunks_mut::<3>().0 {
            rng.shuffle(corners);
            builder.shape(RED, &corners.map(|corner| points[corner as usize]));
        }
        builder.commit();
        assert!(hits(&builder).iter().all(|&hits| hits == 1));
    });
}

/// From inside, every ray meets the box; the faces cross the near plane and the guard band.
#[test]
fn a_closed_mesh_has_no_cracks() {
    for_seeds(32, |seed| {
        let (rng, mut builder) = (&mut Rng::with_seed(seed), Builder::flat());
        let side = rng.u32(2..40);
        builder.set_view(View { near: 0.01, ..square_view() });
        for face in 0..6 {
            let along = |index: u32| index as f32 * 200.0 / (side - 1) as f32 - 100.0;
            let points = (0..side * side).flat_map(|index| {
                let mut point =
                    [along(index % side), along(index / side), along(face / 3 * (side - 1))];
                point.rotate_left(face as usize % 3);
                point
            });
            builder.mesh(RED, 3, &points.collect::<Vec<_>>(), 3, &grid_triangles(side));
        }
        let mut inside =
            || [(); 3].map(|()| f64::from(between(rng, -130.0, 130.0).clamp(-99.9, 99.9)));
        builder.camera(Camera::looking_at(inside(), inside()));
        builder.commit();
        let image = render(
            &builder.player().next().unwrap().unwrap(),
            &Settings { samples: Supersampling::Four, ..PLAIN },
        );
        assert!(image.rgb().as_chunks().0.iter().all(|pixel| *pixel == [255, 0, 0]));
    });
}

#[test]
fn concave_polygons_agree_with_tiny_skia() {
    for_seeds(32, |seed| {
        let (rng, mut builder, mut path) =
            (&mut Rng::with_seed(seed), Builder::flat(), PathBuilder::new());
        let corners = rng.u32(4..24);
        let corner = |index| {
            let (angle, radius) =
                (index as f32 * std::f32::consts::TAU / corners as f32, between(rng, 5.0, 60.0));
            [radius * libm::cosf(angle), radius * libm::sinf(angle), -64.0]
        };
        let mut points: Vec<_> = (0..corners).map(corner).collect();
        // Pull one corner through the middle of its neighbours, which makes even a quad concave.
        points[1] = [points[1][0] * 0.02, points[1][1] * 0.02, -64.0];
        path.move_to(64.0 - points[0][0], 64.0 - points[0][1]);
        points[1..].iter().for_each(|point| path.line_to(64.0 - point[0], 64.0 - point[1]));
        let mut mask = Mask::new(128, 128).unwrap();
        mask.fill_path(&path.finish().unwrap(), FillRule::EvenOdd, true, Transform::identity());
        builder.shape(RED, &points);
        builder.commit();
        let picture = &builder.pictures()[0];
        let wrong = covered(picture)
            .zip(mask.data())
            .filter(|&(is_covered, &alpha)| alpha == if is_covered { 0 } else { 255 });
        // The tip of a spike can hold a pixel's centre and yet miss all of tiny-skia's subsamples.
        assert!(wrong.count() <= 2);
    });
}

#[test]
fn top_and_left_edges_own_their_samples() {
    let mut builder = Builder::flat();
    builder.shape(RED, &rect(-2.5, -1.5, 3.5, 2.5, -64.0));
    builder.commit();
    let pixels: Vec<_> = covered(&builder.pictures()[0])
        .enumerate()
        .filter(|pixel| pixel.1)
        .map(|(at, _)| (at % 128, at / 128))
        .collect();
    // x is mirrored, so the edges run through columns 60 and 66, and rows 61 and 65.
    assert_eq!((pixels[0], pixels[pixels.len() - 1], pixels.len()), ((60, 61), (65, 64), 24));
}

#[test]
fn the_near_and_far_planes_cut_where_they_should() {
    let mut builder = Builder::flat();
    builder.set_view(View { near: 16.0, far: 64.0, ..square_view() });
    builder.shape(
        GREEN,
        &[
            [-900.0, -8.0, 900.0],
            [900.0, -8.0, 900.0],
            [900.0, -8.0, -900.0],
            [-900.0, -8.0, -900.0],
        ],
    );
    builder.commit();
    let picture = &builder.pictures()[0];
    // The floor at depth d lies 8 * 64 / d rows below the middle.
    assert_eq!(
        Vec::from_iter((0..128).filter(|&y| picture.pixel(9, y) != [0; 3])),
        Vec::from_iter(72..96)
    );
}

#[test]
fn supersampling_averages_linear_light_before_gamma() {
    let mut builder = Builder::flat();
    builder.shape([1.0, 0.7, 0.0], &rect(0.5, -9.0, 9.0, 9.0, -64.0));
    builder.commit();
    let frame = builder.player().next().unwrap().unwrap();
    let linear = render(&frame, &Settings { samples: Supersampling::Two, ..PLAIN });
    assert_eq!([linear.pixel(62, 64), linear.pixel(63, 64)], [[255, 178, 0], [128, 89, 0]]);
    // 1023 * (128 / 255)^(1 / 1.7) is 682, and for 89 it is 551.
    assert_eq!(render(&frame, &Settings::default()).pixel(63, 64), [170, 137, 0]);
}
