//! A picture file or stream that was cut, padded or written in text mode is refused, in every format.

use std::io::BufReader;

use anyhow::Result;
use vpxm::{Image, PngEffort};
use vpxm_image::{Picture, read_ppm};

/// Written by libjpeg from [`ramp`], at quality 95.
const JPEG: &[u8] = include_bytes!("pictures/ramp.jpg");
const PROGRESSIVE_JPEG: &[u8] = include_bytes!("pictures/progressive.jpg");
const TGA_FOOTER: &[u8] = b"\0\0\0\0\0\0\0\0TRUEVISION-XFILE.\0";

/// 16 x 16 pixels. Its bytes include line feeds, and the last one is white space.
fn ramp() -> Image {
    let rgb = (0..=255).flat_map(|at: u8| [at % 16 * 10, at / 16 * 10, b' ']).collect();
    Image::from_rgb(16, 16, rgb).unwrap()
}

/// Blue first, and the bottom row first, as BMP and TGA have it.
fn bgr() -> Vec<u8> {
    let image = ramp();
    image
        .rgb()
        .chunks(48)
        .rev()
        .flat_map(|row| row.chunks(3))
        .flat_map(|it| [it[2], it[1], it[0]])
        .collect()
}

fn bmp(padding: usize) -> Vec<u8> {
    let size = 54 + 768 + padding as u32;
    let header = [size, 0, 54, 40, 16, 16, 24 << 16 | 1, 0, 768, 0, 0, 0, 0].map(u32::to_le_bytes);
    [b"BM", header.as_flattened(), &bgr(), &vec![0; padding]].concat()
}

fn tga(bits: u8, alpha_bits: u8, pixels: &[u8]) -> Vec<u8> {
    [&[0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 16, 0, 16, 0, bits, alpha_bits], pixels].concat()
}

/// Adds the extension area of TGA 2, and its footer.
fn extended(tga: Vec<u8>, alpha_kind: u8) -> Vec<u8> {
    let offset = (tga.len() as u32).to_le_bytes();
    [&tga[..], &495_u16.to_le_bytes(), &[0; 492], &[alpha_kind], &offset, &TGA_FOOTER[4..]].concat()
}

fn in_text_mode(file: &[u8]) -> Vec<u8> {
    file.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
}

fn read(name: &str, file: &[u8]) -> Result<Picture> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), file).unwrap();
    Picture::read(&folder.path().join(name))
}

fn whole_files() -> [(&'static str, Vec<u8>); 9] {
    [
        ("a.png", ramp().to_png(PngEffort::Small)),
        ("a.ppm", ramp().to_ppm()),
        ("a.bmp", bmp(0)),
        ("padded.bmp", bmp(2)),
        ("a.tga", tga(24, 0, &bgr())),
        ("footer.tga", [&tga(24, 0, &bgr()), TGA_FOOTER].concat()),
        ("extended.tga", extended(tga(24, 0, &bgr()), 0)),
        ("a.jpg", JPEG.into()),
        ("progressive.jpg", PROGRESSIVE_JPEG.into()),
    ]
}

#[test]
fn whole_files_give_the_picture() {
    for (name, file) in whole_files() {
        let found = read(name, &file).unwrap();
        let pairs = found.as_plain().unwrap().rgb().iter().zip(ramp().rgb().to_vec());
        let error = pairs.map(|(found, due)| found.abs_diff(due)).max().unwrap();
        assert!(error <= if name.ends_with("jpg") { 4 } else { 0 }, "{name} is off by {error}");
    }
}

#[test]
fn a_cut_file_is_refused_unless_every_pixel_is_there() {
    for (name, file) in whole_files() {
        let whole = read(name, &file).unwrap();
        let lengths = (0..file.len()).filter(|length| length % 7 == 0 || length + 30 > file.len());
        for length in lengths {
            let cut = read(name, &file[..length]);
            assert!(cut.is_err() || cut.unwrap() == whole, "{name}, cut to {length} bytes");
        }
    }
    let closed_early = [&JPEG[..JPEG.len() - 20], b"\xff\xd9"].concat();
    assert!(read("a.jpg", &closed_early).is_err());
}

#[test]
fn surplus_bytes_and_text_mode_are_refused() {
    for (name, file) in whole_files() {
        for surplus in [&b"\n"[..], &[0; 48], &file] {
            let is_second_footer = surplus.ends_with(&TGA_FOOTER[8..]) && name == "extended.tga";
            if !is_second_footer {
                let error = read(name, &[&file, surplus].concat()).expect_err(name);
                assert!(format!("{error:#}").contains("after its picture"), "{name}: {error:#}");
            }
        }
        assert!(read(name, &in_text_mode(&file)).is_err(), "{name}");
    }
    let error = read("a.jpg", &in_text_mode(JPEG)).unwrap_err();
    assert!(format!("{error:#}").contains("text mode"), "{error:#}");
}

#[test]
fn a_photograph_may_have_a_cameras_data_after_it() {
    let exif = b"\xff\xe1\0\x16Exif\0\0II*\0\x08\0\0\0\0\0\0\0\0\0";
    let photograph = [&JPEG[..2], exif, &JPEG[2..], JPEG].concat();
    assert_eq!(read("a.jpg", &photograph).unwrap(), read("a.jpg", JPEG).unwrap());
}

#[test]
fn a_plain_ppm_is_text() {
    let expected = Picture::Plain(Image::from_rgb(1, 1, vec![1, 2, 3]).unwrap());
    assert_eq!(read("a.ppm", b"P3\r\n1 1\r\n255\r\n1 2 3\r\n\r\n").unwrap(), expected);
    assert!(read("a.ppm", b"P3 1 1 255 1 2 3 4 5 6").is_err());
}

#[test]
fn a_tga_has_alpha_only_if_it_says_so() {
    let bgra: Vec<_> = bgr().chunks(3).flat_map(|it| [it[0], it[1], it[2], 7]).collect();
    for (file, alpha) in [
        (tga(32, 0, &bgra), 255),
        (tga(32, 8, &bgra), 7),
        (extended(tga(32, 8, &bgra), 0), 255),
        (extended(tga(32, 8, &bgra), 3), 7),
    ] {
        assert_eq!(read("a.tga", &file).unwrap().rgba(1), [10, 0, 32, alpha].map(|it| it * 257));
    }
}

/// How many pictures it holds, if the pipe hands over one byte at a time.
fn count(stream: &[u8]) -> Result<usize> {
    let (mut stream, mut count) = (BufReader::with_capacity(1, stream), 0);
    while read_ppm(&mut stream, &mut Image::default())? {
        count += 1;
    }
    Ok(count)
}

#[test]
fn a_stream_holds_whole_binary_ppms_and_white_space() {
    let frame = b"P6 1 1 255\nab ";
    assert_eq!(count(&frame.repeat(2)).unwrap(), 2);
    assert_eq!(count(&b"P6 1 1 255\n\n\r\n\n".repeat(2)).unwrap(), 2);
    assert!(count(b"P3 1 1 255 1 2 3 ").is_err());
    assert!(count(&frame[..frame.len() - 1]).is_err());
    // Text mode shifts the pixels by one byte, and what it pushes out is white space.
    for frames in 1..3 {
        assert!(
            count(&in_text_mode(&frame.repeat(frames)))
                .unwrap_err()
                .to_string()
                .contains("text mode")
        );
    }
}
