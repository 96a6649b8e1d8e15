use std::collections::BTreeSet;

use vpxm::{Engine, Frame, Image};
use vpxm_tools::debug::{FreeCamera, Mode, NodeRef, Shot, spread_evenly};
use vpxm_wire::protocol::{Back, Camera, Fields, IndexForm, NodeName, Role, UploadShape};

use super::{Saved, commit};
use crate::support::{BLUE, Builder, GREEN, PLAIN, RED, Shape, moving, rect, render, vpxm};

const BLACK: [u8; 3] = [0; 3];

fn draw(shot: Shot, frame: &Frame) -> Image {
    let engine = Engine::new().unwrap();
    Shot { settings: PLAIN, ..shot }.render(&mut engine.worker(), frame).unwrap().clone()
}

fn in_mode(mode: Mode, frame: &Frame) -> Image {
    draw(Shot { mode, ..Shot::default() }, frame)
}

fn colours(image: &Image) -> BTreeSet<[u8; 3]> {
    image.rgb().as_chunks().0.iter().copied().collect()
}

/// Three squares about the centre, 20, 40 and 60 pixels wide, each twice as far as the last.
fn nested(builder: &mut Builder) -> [Shape; 3] {
    [(RED, 10.0, 64.0), (GREEN, 40.0, 128.0), (BLUE, 120.0, 256.0)]
        .map(|(colour, half, depth)| builder.shape(colour, &rect(-half, -half, half, half, -depth)))
}

/// A pixel of each nested square, nearest first, and one of the background.
fn rings(image: &Image) -> [[u8; 3]; 4] {
    [60, 49, 39, 9].map(|x| image.pixel(x, 62))
}

#[test]
fn depth_falls_evenly_with_each_doubling() {
    let mut builder = Builder::flat();
    nested(&mut builder);
    let [near, middle, far, nothing] =
        rings(&in_mode(Mode::Depth, &commit(&mut builder))).map(|grey| grey[0]);
    assert_eq!([near, far, nothing], [255, 32, 0]);
    assert!(middle.abs_diff(143) <= 1, "{middle}");
}

#[test]
fn a_node_keeps_its_own_colour_from_frame_to_frame() {
    let mut builder = Builder::flat();
    let [front, ..] = nested(&mut builder);
    let before = in_mode(Mode::Node, &commit(&mut builder));
    builder.encoder.polygons(front.geometry, 3, &[0, 1, 2, 0, 2, 3]).unwrap();
    let frame = commit(&mut builder);
    assert_eq!(in_mode(Mode::Node, &frame), before);
    assert_eq!([colours(&before).len(), colours(&in_mode(Mode::Polygon, &frame)).len()], [4, 5]);
}

#[test]
fn overdraw_counts_surfaces_and_no_shared_edge_twice() {
    let mut builder = Builder::flat();
    nested(&mut builder);
    builder.shape(RED, &rect(-9e3, -9e3, 9e3, 9e3, -20000.0));
    let image = in_mode(Mode::Overdraw, &commit(&mut builder));
    let [three, two, one, none] = rings(&image);
    assert_eq!([three, two, one, none], [[32, 184, 72], [0, 160, 200], [24, 48, 160], BLACK]);
    let area = |colour| image.rgb().chunks(3).filter(|&pixel| pixel == colour).count();
    assert_eq!([three, two, one].map(area), [400, 1600 - 400, 3600 - 1600]);
}

#[test]
fn a_wireframe_has_outlines_but_no_diagonals_or_hidden_lines() {
    let mut builder = Builder::flat();
    builder.shape([0.0; 3], &rect(-20.5, -20.5, 20.5, 20.5, -64.0));
    builder.shape([0.0; 3], &rect(1.0, -11.0, 101.0, 11.0, -128.0));
    let image = in_mode(Mode::Wireframe, &commit(&mut builder));
    let is_line = |[x, y]: [u32; 2]| image.pixel(x, y)[1] > 128;
    assert_eq!([[43, 50], [84, 50], [60, 43], [60, 84], [30, 58]].map(is_line), [true; 5]);
    assert_eq!([[54, 54], [74, 54], [52, 58], [63, 63]].map(is_line), [false; 4]);
}

#[test]
fn the_culled_part_of_a_strip_is_in_no_wireframe_or_overdraw() {
    // It runs to the left of the picture, then folds back and shows its other side.
    let points = [0.5, 30.5, -29.5].map(|x| [[x, 20.5, -64.0], [x, 0.5, -64.0]]).concat();
    for back in [Back::Culled, Back::AsFront] {
        let mut builder = Builder::baked2();
        let Shape { material, geogroup, geometry } = builder.shape([0.0; 3], &points);
        let strip = UploadShape::Polygons { count: 1, length: 6, form: IndexForm::Strips };
        builder.encoder.upload(geometry, strip, &[0, 1, 2, 3, 4, 5]).unwrap();
        builder.flush(geogroup, Role::Geogroup, Fields::Geogroup { material, back });
        builder.place(geogroup, [0.0; 3]);
        let (frame, shows_back) = (commit(&mut builder), back != Back::Culled);
        let lines = in_mode(Mode::Wireframe, &frame);
        assert_eq!([33, 63, 93].map(|x| lines.pixel(x, 54)[1] > 128), [true, true, shows_back]);
        let layers = in_mode(Mode::Overdraw, &frame);
        assert_eq!([50, 80].map(|x| layers.pixel(x, 54) != BLACK), [true, shows_back]);
    }
}

#[test]
fn hiding_and_isolating_follow_paths_materials_and_labels() {
    let mut builder = Builder::baked();
    let [front, middle, back] = nested(&mut builder);
    let both = builder.place(front.geogroup, [0.0; 3]);
    builder.attach(both, middle.geogroup);
    builder.place(back.geogroup, [0.0; 3]);
    let twin = builder.place(front.geogroup, [50.0, 0.0, 0.0]);
    builder.encoder.flush(back.geometry, Role::Geometry, Fields::None, "sky 1,2").unwrap();
    let frame = commit(&mut builder);
    let [red, green, blue] = [[255, 0, 0], [0, 255, 0], [0, 0, 255]];
    let name = |name: NodeName| vec![NodeRef::Name(name)];
    for (hide, isolate, expected) in [
        (vec![], vec![], [red, green, blue, red]),
        (name(front.geometry), vec![], [green, green, blue, BLACK]),
        (name(twin), vec![], [red, green, blue, BLACK]),
        (name(middle.material), name(both), [red, BLACK, BLACK, BLACK]),
        (vec![], vec!["sky 1,2".parse().unwrap()], [blue, blue, blue, BLACK]),
    ] {
        let shot = Shot { hide, isolate, ..Shot::default() };
        assert_eq!(rings(&draw(shot.clone(), &frame)), expected, "{shot:?}");
    }
    let (saved, names) =
        (Saved::new(builder.bytes()), format!("{},{:#x}", front.geometry, middle.geometry.0));
    let pick = |more: &[&str]| {
        vpxm(&saved.0, &[&["pick", "c.bin", "60,62", "--hide", &names], more].concat())
    };
    pick(&[]).says("colour 0,0,255");
    pick(&["--hide", "sky 1,2"]).says("colour 0,0,0");
}

#[test]
fn a_free_camera_keeps_the_handedness_of_the_captures_own() {
    for camera in [Camera::default(), Camera::looking_at([0.0; 3], [0.0, 0.0, -1.0])] {
        let mut builder = moving(0);
        builder.camera(camera);
        let frame = commit(&mut builder);
        let own =
            FreeCamera { target: Some([0.0, 0.0, -5.0]), fov: Some(90.0), ..FreeCamera::default() };
        for camera in [own, FreeCamera::of(&frame)] {
            assert_eq!(
                draw(Shot { camera: Some(camera), ..Shot::default() }, &frame),
                render(&frame, &PLAIN)
            );
        }
    }
    let mut builder = Builder::flat();
    builder.shape(RED, &[[90.0, -1.0, 4.0], [90.0, -1.0, 6.0], [90.0, 1.0, 6.0], [90.0, 1.0, 4.0]]);
    let saved = Saved::new(builder.bytes());
    saved.run("pick 64,64 --eye 40,0,5 --target 41,0,5").says("at depth 50");
}

#[test]
fn a_contact_sheet_spreads_from_the_first_frame_to_the_last() {
    for (frames, most) in [(1, 5), (3, 5), (5, 5), (6, 5), (21, 5), (22, 5), (1000, 20), (9, 1)] {
        let chosen = spread_evenly(moving(frames).player(), most);
        let numbers: Vec<_> = chosen.into_iter().map(|frame| frame.unwrap().number().0).collect();
        assert_eq!((numbers.len(), numbers[0]), (most.min(frames as usize), 0));
        assert!(most == 1 || numbers.last() == Some(&(u64::from(frames) - 1)), "{numbers:?}");
        let even = u64::from(frames) / (most as u64 - 1).max(1);
        let is_even = |pair: &[u64]| (1..=2 * even + 1).contains(&(pair[1] - pair[0]));
        assert!(numbers.windows(2).all(is_even), "{numbers:?}");
    }
    let builder = moving(10);
    let saved = Saved::new(builder.bytes());
    saved.run("render --sheet 4 --ss 1 --gamma linear --hide 404").exits(0).says("has a node 404");
    let mut png =
        png::Decoder::new(std::io::Cursor::new(saved.read("capture.png"))).read_info().unwrap();
    let mut rgb = vec![0; png.output_buffer_size().unwrap()];
    let size = png.next_frame(&mut rgb).unwrap();
    let sheet = Image::from_rgb(size.width, size.height, rgb).unwrap();
    let (left, top, last) = (sheet.width() - 134, sheet.height() - 134, &builder.pictures()[9]);
    assert!(
        (0..128 * 128).all(
            |at| sheet.pixel(left + at % 128, top + at / 128) == last.pixel(at % 128, at / 128)
        )
    );
}
