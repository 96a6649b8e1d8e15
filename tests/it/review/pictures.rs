//! Reading PNG files, and comparing pixels.

use fastrand::Rng;
use png::{BitDepth, ColorType};
use vpxm::{FrameNumber, FrameSet};
use vpxm_image::{Deltas, Picture, Tolerance};

use super::{encode, picture};
use crate::support::for_seeds;

fn read(colour: ColorType, depth: BitDepth, row: &[u8]) -> Picture {
    Picture::from_png(&encode(2, colour, depth, row)).unwrap()
}

fn counted(a: &Picture, b: &Picture, tolerance: &Tolerance) -> u64 {
    Deltas::new(a, b, tolerance).unwrap().change().map_or(0, |change| change.pixels)
}

#[test]
fn every_way_to_store_two_greys_reads_alike() {
    use {BitDepth::*, ColorType::*};
    let expected = Picture::Plain(picture(2, 1, |x, _| [[0x55; 3], [0xff; 3]][x as usize]));
    let forms: [(_, _, &[u8]); 9] = [
        (Grayscale, Two, &[0b0111_0000]),
        (Grayscale, Four, &[0x5f]),
        (Grayscale, Eight, &[0x55, 0xff]),
        (Grayscale, Sixteen, &[0x55, 0x55, 0xff, 0xff]),
        (GrayscaleAlpha, Eight, &[0x55, 0xff, 0xff, 0xff]),
        (GrayscaleAlpha, Sixteen, &[0x55, 0x55, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff]),
        (Rgb, Eight, &[0x55, 0x55, 0x55, 0xff, 0xff, 0xff]),
        (Rgb, Sixteen, &[[0x55; 6], [0xff; 6]].concat()),
        (Rgba, Eight, &[0x55, 0x55, 0x55, 0xff, 0xff, 0xff, 0xff, 0xff]),
    ];
    for (colour, depth, row) in forms {
        assert_eq!(read(colour, depth, row), expected, "{colour:?} {depth:?}");
    }
}

#[test]
fn alpha_and_the_lowest_of_sixteen_bits_count() {
    use {BitDepth::*, ColorType::*};
    let plain = read(Grayscale, Eight, &[7, 9]);
    for other in
        [read(Grayscale, Sixteen, &[7, 7, 9, 8]), read(Rgba, Eight, &[7, 7, 7, 255, 9, 9, 9, 254])]
    {
        let change = Deltas::new(&plain, &other, &Tolerance::default()).unwrap().change().unwrap();
        assert_eq!((change.pixels, change.max_delta, change.bounds.left), (1, 1, 1));
    }
}

#[test]
fn a_png_cut_anywhere_is_an_error() {
    let file = encode(2, ColorType::Rgb, BitDepth::Eight, &[1, 2, 3, 4, 5, 6]);
    assert!((0..file.len()).all(|length| Picture::from_png(&file[..length]).is_err()));
}

#[test]
fn a_shifted_edge_is_forgiven_but_not_a_lost_line_a_new_colour_or_a_wider_shift() {
    let columns =
        |colour: &dyn Fn(u32) -> u8| Picture::Plain(picture(20, 5, |x, _| [colour(x); 3]));
    let edge = |at, colour| columns(&|x| if x < at { 0 } else { colour });
    let forgiving = &Tolerance { forgive_edges: true, ..Tolerance::default() };
    assert_eq!(counted(&edge(8, 200), &edge(9, 200), &Tolerance::default()), 5);
    assert_eq!(counted(&edge(8, 200), &edge(9, 200), forgiving), 0);
    assert_eq!(counted(&edge(8, 200), &edge(10, 200), forgiving), 10);
    assert_eq!(counted(&edge(8, 200), &edge(8, 201), forgiving), 11 * 5);
    assert_eq!(counted(&columns(&|x| u8::from(x == 4) * 99), &columns(&|_| 0), forgiving), 5);
}

#[test]
fn the_diff_picture_marks_the_pixel_and_outlines_it() {
    let dot =
        |value| Picture::Plain(picture(40, 30, |x, y| [u8::from((x, y) == (20, 10)) * value; 3]));
    let png = Deltas::new(&dot(0), &dot(1), &Tolerance::default()).unwrap().to_png();
    let Picture::Plain(diff) = Picture::from_png(&png).unwrap() else { panic!("it is opaque") };
    let expected = picture(40, 30, |x, y| match x.abs_diff(20).max(y.abs_diff(10)) {
        0 => [255, 220, 40],
        4 => [0, 230, 230],
        _ => [16; 3],
    });
    assert_eq!(diff, expected);
}

#[test]
fn the_suggested_tolerances_are_the_smallest_that_pass() {
    for_seeds(256, |seed| {
        let rng = &mut Rng::with_seed(seed);
        let (max_delta, max_pixels) = (rng.u8(..100), rng.u64(..9));
        let pixel = |_| if rng.u8(..4) == 0 { [(); 3].map(|()| rng.u8(..)) } else { [0; 3] };
        let noise = Vec::from_iter((0..37 * 3).map(pixel));
        let a = Picture::Plain(picture(37, 3, |_, _| [0; 3]));
        let b = Picture::Plain(picture(37, 3, |x, y| noise[(y * 37 + x) as usize]));
        let above =
            |limit| noise.iter().filter(|rgb| rgb.iter().any(|&it| it > limit)).count() as u64;
        let tolerance = &Tolerance { max_delta, max_pixels, ..Tolerance::default() };
        assert_eq!(counted(&a, &b, tolerance), above(max_delta));
        assert!(above(max_delta) > max_pixels, "the noise must fail the tolerance");
        let deltas = Deltas::new(&a, &b, tolerance).unwrap();
        let needed = deltas.needed(deltas.change().unwrap());
        assert_eq!(needed.max_pixels, Some(above(max_delta)));
        let least = needed.max_delta.unwrap_or(u8::MAX);
        assert!(above(least) <= max_pixels && above(least - 1) > max_pixels);
    });
}

#[test]
fn a_frame_set_holds_its_frames_however_they_are_listed() {
    for_seeds(256, |seed| {
        let rng = &mut Rng::with_seed(seed);
        let frames = Vec::from_iter((0..rng.u8(1..50)).map(|_| rng.u64(..60)));
        let set: FrameSet = frames.iter().copied().map(FrameNumber).collect();
        assert!((0..61).all(|n| set.contains(FrameNumber(n)) == frames.contains(&n)));
        let listed: Vec<_> = frames.iter().map(u64::to_string).collect();
        assert_eq!(&listed.join(",").parse::<FrameSet>().unwrap(), &set);
        assert_eq!(serde_json::from_value::<FrameSet>(set.to_string().into()).unwrap(), set);
    });
}

/// The files are spelled out from each format's specification: red above, blue below, with junk in alpha.
#[test]
fn other_formats_give_the_same_pixels() {
    let (project, rgb) = (super::Project::new(), [255, 0, 0, 0, 0, 255]);
    project.save("a.png", &vpxm::Image::from_rgb(1, 2, rgb.to_vec()).unwrap());
    let bmp_header =
        [62, 0, 54, 40, 1, 2, 24 << 16 | 1, 0, 8, 0, 0, 0, 0_u32].map(u32::to_le_bytes);
    let tga_header = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 2, 0, 32, 8];
    project
        .write("a.bmp", [b"BM", bmp_header.as_flattened(), &[255, 0, 0, 0, 0, 0, 255, 0]].concat());
    project.write("a.ppm", [&b"P6\n# a comment\n1 2\n255\n"[..], &rgb].concat());
    project
        .write("wide.ppm", [&b"P6 1 2 65535\n"[..], rgb.map(|it| [it; 2]).as_flattened()].concat());
    project.write("a.TGA", [&tga_header[..], &[255, 0, 0, 7, 0, 0, 255, 9]].concat());
    for file in ["a.bmp", "a.ppm", "wide.ppm"] {
        project.run(&["diff", "a.png", file]).exits(0);
    }
    project.run(&["diff", "a.png", "a.TGA", "--out", "report"]).exits(1);
    project.run(&["diff", "a.png", "a.TGA", "--ignore-alpha"]).exits(0);

    let ppm = std::fs::read(project.path("a.ppm")).unwrap();
    for (bytes, message) in [
        (ppm[..ppm.len() - 1].to_vec(), "not a valid PPM"),
        (ppm.repeat(2), "several frames"),
        (b"P6 0 2 255\n".to_vec(), "no pixels"),
        (b"P6 90000 90000 255\n".to_vec(), "past the limit"),
    ] {
        project.write("bad.ppm", bytes);
        project.run(&["diff", "a.png", "bad.ppm"]).exits(2).says(message);
    }
}
