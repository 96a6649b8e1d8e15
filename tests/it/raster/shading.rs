//! Light, fog and textures, each against values worked out by formula.

use glam::DVec3;
use vpxm::{Image, Settings, Supersampling};
use vpxm_wire::protocol::{Fields, LightFields, NodeName, Role, TextureFields, View};

use crate::support::{Builder, GREEN, PLAIN, Shape, rect, render, square_view};

const WHITE: [f32; 3] = [1.0; 3];

/// Where the ray through a pixel's centre meets the floor, y = -16: its x and its depth.
fn floor_at(x: u32, y: u32) -> (f64, f64) {
    let depth = 16.0 * 64.0 / (f64::from(y) + 0.5 - 64.0);
    ((64.0 - f64::from(x) - 0.5) / 64.0 * depth, depth)
}

/// A floor that runs from behind the camera, with `extra` floats for each corner's x and depth.
fn floor(builder: &mut Builder, diffuse: [f32; 3], extra: impl Fn(f32, f32) -> Vec<f32>) -> Shape {
    let corners = [(-400.0, -50.0), (400.0, -50.0), (400.0, 400.0), (-400.0, 400.0)];
    quad(
        builder,
        diffuse,
        corners.map(|(x, depth)| [vec![x, -16.0, -depth], extra(x, depth)].concat()),
    )
}

/// A square that fills the view, with `extra` floats for each corner's place on the screen, from 0 to 1.
fn wall(builder: &mut Builder, diffuse: [f32; 3], extra: impl Fn(f32, f32) -> Vec<f32>) -> Shape {
    let corners = rect(-64.0, -64.0, 64.0, 64.0, -64.0);
    quad(
        builder,
        diffuse,
        corners.map(|point| {
            [point.to_vec(), extra(0.5 - point[0] / 128.0, 0.5 - point[1] / 128.0)].concat()
        }),
    )
}

fn quad(builder: &mut Builder, diffuse: [f32; 3], corners: [Vec<f32>; 4]) -> Shape {
    let shape = builder.mesh(diffuse, corners[0].len() as u32, &corners.concat(), 4, &[0, 1, 2, 3]);
    builder.place(shape.geogroup, [0.0; 3]);
    shape
}

fn bitmap(
    builder: &mut Builder,
    [width, height]: [u32; 2],
    texel: impl Fn(u32, u32) -> [u8; 4],
) -> NodeName {
    let name = builder.create(Role::Texture);
    let texels: Vec<_> =
        (0..width * height).map(|index| texel(index % width, index / width)).collect();
    builder.encoder.texels(name, width, height, &texels).unwrap();
    name
}

fn map(
    builder: &mut Builder,
    shape: Shape,
    diffuse: [f32; 3],
    bitmap: NodeName,
    scroll: [f32; 4],
    cutout: bool,
) {
    let texture = builder.node(
        Role::Texture,
        Fields::Texture(TextureFields {
            bitmap: Some(bitmap),
            scroll,
            cutout,
            ..Default::default()
        }),
    );
    builder.flush(shape.material, Role::Material, Fields::material(diffuse, Some(texture)));
}

fn light(builder: &mut Builder, colour: [f32; 3], direction: [f32; 3], ambient: f32) -> NodeName {
    builder.node(
        Role::Light,
        Fields::Light(LightFields { colour, direction, ambient: [ambient; 3], dcs: None }),
    )
}

fn picture(builder: &mut Builder) -> Image {
    builder.commit();
    builder.pictures().pop().unwrap()
}

#[track_caller]
fn assert_close(image: &Image, (x, y): (u32, u32), expected: [f64; 3], within: f64) {
    let actual = image.pixel(x, y);
    let is_close =
        (0..3).all(|channel| (f64::from(actual[channel]) - expected[channel]).abs() <= within);
    assert!(is_close, "({x}, {y}) is {actual:?}, not {expected:?}");
}

fn pixels(rows: std::ops::Range<u32>) -> impl Iterator<Item = (u32, u32)> {
    rows.flat_map(|y| (0..128).map(move |x| (x, y)))
}

#[test]
fn light_is_ambient_plus_each_colour_times_the_cosine() {
    let mut builder = Builder::baked();
    floor(&mut builder, [0.8, 0.5, 0.6], |_, _| vec![]);
    light(&mut builder, [0.5, 0.25, 2.0], [3.0, -4.0, 0.0], 0.1);
    light(&mut builder, [0.26, 0.0, 0.0], [0.0, -5.0, 12.0], 0.05);
    light(&mut builder, WHITE, [0.0, 1.0, 0.0], 0.0);
    // The cosines are 4/5 and 5/13. The third light is below the floor, and blue is clamped.
    let expected = [0.8 * (0.15 + 0.5 * 0.8 + 0.26 * 5.0 / 13.0), 0.5 * (0.15 + 0.25 * 0.8), 0.6];
    assert_close(&picture(&mut builder), (30, 100), expected.map(|channel| channel * 255.0), 0.5);
}

#[test]
fn vertex_normals_light_the_corners_from_either_side() {
    for side in [1.0, -1.0] {
        let mut builder = Builder::baked();
        wall(&mut builder, WHITE, |x, _| {
            if x == 0.0 { vec![0.0, 0.0, 2.0 * side] } else { vec![0.8 * side, 0.0, 0.6 * side] }
        });
        light(&mut builder, WHITE, [0.0, 0.0, -1.0], 0.0);
        let picture = picture(&mut builder);
        for (x, y) in pixels(0..128) {
            assert_close(
                &picture,
                (x, y),
                [255.0 * (1.0 - 0.4 * (f64::from(x) + 0.5) / 128.0); 3],
                0.51,
            );
        }
    }
}

#[test]
fn normals_stay_square_to_a_stretched_surface_and_a_dcs_turns_its_light() {
    let mut builder = Builder::baked();
    let slope = builder
        .shape(WHITE, &[[-9.0, -9.0, 9.0], [9.0, -9.0, 9.0], [9.0, 9.0, -9.0], [-9.0, 9.0, -9.0]]);
    let stretch = builder.node(
        Role::Dcs,
        Fields::dcs([[1.0, 0.0, 0.0], [0.0, 3.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, -64.0]]),
    );
    builder.attach(stretch, slope.geogroup);
    let lamp = light(&mut builder, WHITE, [1.0, 0.0, 0.0], 0.0);
    let x_to_down = builder.node(
        Role::Dcs,
        Fields::dcs([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]]),
    );
    builder.attach(x_to_down, lamp);
    assert_close(
        &picture(&mut builder),
        (64, 64),
        [255.0 * DVec3::new(0.0, 1.0, 3.0).normalize().y; 3],
        0.5,
    );
}

#[test]
fn vertex_colours_multiply_the_diffuse() {
    let mut builder = Builder::baked();
    wall(&mut builder, [1.0, 0.5, 1.0], |x, y| vec![x, y, 0.25, 0.0]);
    let picture = picture(&mut builder);
    for (x, y) in pixels(0..128) {
        let (across, down) = ((f64::from(x) + 0.5) / 128.0, (f64::from(y) + 0.5) / 128.0);
        assert_close(&picture, (x, y), [255.0 * across, 127.5 * down, 63.75], 0.51);
    }
}

#[test]
fn fog_is_linear_in_depth_at_every_supersampling() {
    let mut builder = Builder::baked();
    builder.set_view(View {
        fog_start: 20.0,
        fog_end: 120.0,
        fog_colour: [1.0, 0.0, 0.2],
        ..square_view()
    });
    floor(&mut builder, GREEN, |_, _| vec![]);
    builder.commit();
    for samples in [Supersampling::One, Supersampling::Two, Supersampling::Four] {
        let picture =
            render(&builder.player().next().unwrap().unwrap(), &Settings { samples, ..PLAIN });
        for (x, y) in pixels(68..128) {
            let share = ((floor_at(x, y).1 - 20.0) / 100.0).clamp(0.0, 1.0);
            // Where two triangles share a pixel, each is shaded at its own point nearest the centre.
            let within = if samples == Supersampling::One { 0.51 } else { 8.0 };
            assert_close(
                &picture,
                (x, y),
                [255.0 * share, 255.0 * (1.0 - share), 51.0 * share],
                within,
            );
        }
        assert_eq!(picture.pixel(5, 5), [0; 3], "the background has no fog");
    }
}

/// Bilinear filtering and mipmaps both leave a ramp as it is, so the colour reads out the coordinates.
#[test]
fn texture_coordinates_are_perspective_correct() {
    let mut builder = Builder::baked();
    let shape = floor(&mut builder, WHITE, |x, depth| vec![x / 256.0 + 3.5, depth / 128.0 - 2.0]);
    let ramps = bitmap(&mut builder, [128, 128], |x, y| [2 * x as u8, 2 * y as u8, 77, 255]);
    map(&mut builder, shape, WHITE, ramps, [0.0; 4], false);
    let picture = picture(&mut builder);
    for (x, y) in pixels(74..128) {
        let (across, depth) = floor_at(x, y);
        assert_close(&picture, (x, y), [across + 127.0, depth * 2.0 - 1.0, 77.0], 1.1);
    }
}

#[test]
fn filtering_is_bilinear_and_wraps_at_any_size() {
    let mut builder = Builder::baked();
    let shape = wall(&mut builder, WHITE, |x, y| vec![x, y]);
    let row = bitmap(&mut builder, [3, 1], |x, _| [[240, 0, 60][x as usize], 0, 0, 255]);
    map(&mut builder, shape, [0.5, 1.0, 1.0], row, [0.0; 4], false);
    let picture = picture(&mut builder);
    for x in 0..128 {
        let position = (f64::from(x) + 0.5) / 128.0 * 3.0 + 0.5;
        let (left, right) =
            [(60.0, 240.0), (240.0, 0.0), (0.0, 60.0), (60.0, 240.0)][position as usize];
        assert_close(
            &picture,
            (x, 7),
            [0.5 * (left + (right - left) * position.fract()), 0.0, 0.0],
            1.3,
        );
    }
}

#[test]
fn a_distant_checkerboard_is_grey_and_a_near_one_is_sharp() {
    for (repeats, expected) in [(2.0, [0, 255]), (4.0, [128, 128]), (37.3, [128, 128])] {
        let mut builder = Builder::baked();
        let shape = wall(&mut builder, WHITE, |x, y| vec![x * repeats, y * repeats]);
        let board = bitmap(&mut builder, [64, 64], |x, y| [255 * ((x + y) % 2) as u8; 4]);
        map(&mut builder, shape, WHITE, board, [0.0; 4], false);
        let picture = picture(&mut builder);
        for (x, y) in pixels(0..128) {
            assert_close(&picture, (x, y), [expected[(x + y) as usize % 2].into(); 3], 2.0);
        }
    }
}

#[test]
fn entities_that_share_a_bitmap_scroll_and_tint_independently() {
    let mut builder = Builder::baked();
    let ramps = bitmap(&mut builder, [128, 128], |x, y| [2 * x as u8, 2 * y as u8, 200, 255]);
    for (left, diffuse, scroll) in
        [(0.0, WHITE, [0.25, 0.0, 0.5, -0.25]), (-64.0, [1.0, 1.0, 0.5], [0.0; 4])]
    {
        let corners = rect(left, -64.0, left + 64.0, 64.0, -64.0)
            .map(|point| [&point[..], &[0.125, 0.5]].concat());
        let shape = quad(&mut builder, diffuse, corners);
        map(&mut builder, shape, diffuse, ramps, scroll, false);
    }
    (0..61).for_each(|_| builder.commit());
    for (frame, picture) in builder.pictures().iter().enumerate() {
        let seconds = frame as f64 / 60.0;
        assert_close(
            picture,
            (10, 10),
            [(0.375 + 0.5 * seconds) * 256.0 - 1.0, (0.5 - 0.25 * seconds) * 256.0 - 1.0, 200.0],
            0.6,
        );
        assert_eq!(picture.pixel(100, 10), [31, 127, 100]);
    }
}

#[test]
fn cut_out_alpha_shows_what_lies_behind() {
    for (cutout, through) in [(true, [0, 255, 0]), (false, [255, 0, 0])] {
        let mut builder = Builder::baked();
        let shape = wall(&mut builder, WHITE, |x, y| vec![x, y]);
        let quarters = bitmap(&mut builder, [16, 16], |x, y| {
            [255, 0, 0, if (x < 8) == (y < 8) { 0 } else { 255 }]
        });
        map(&mut builder, shape, WHITE, quarters, [0.0; 4], cutout);
        quad(&mut builder, GREEN, rect(-200.0, -200.0, 200.0, 200.0, -100.0).map(Vec::from));
        builder.commit();
        for samples in [Supersampling::One, Supersampling::Two] {
            let picture =
                render(&builder.player().next().unwrap().unwrap(), &Settings { samples, ..PLAIN });
            // Within a texel of a crossing, both filters are at work at once.
            for (x, y) in pixels(0..128).filter(|(_, y)| (4..60).contains(&(y % 64))) {
                assert_eq!(
                    picture.pixel(x, y),
                    if (x < 64) == (y < 64) { through } else { [255, 0, 0] },
                    "({x}, {y})"
                );
            }
        }
    }
}
