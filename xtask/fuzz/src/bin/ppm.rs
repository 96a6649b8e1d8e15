//! A renderer's stream of PPMs. What is read must not depend on how the pipe splits the bytes.
#![no_main]

use std::io::BufReader;

use vpxm::Image;
use vpxm_image::read_ppm;

fn read_all(bytes: &[u8], bytes_a_read: usize) -> (Vec<Image>, bool) {
    let (mut stream, mut images) = (BufReader::with_capacity(bytes_a_read, bytes), Vec::new());
    loop {
        let mut image = Image::default();
        match read_ppm(&mut stream, &mut image) {
            Ok(true) => images.push(image),
            end => return (images, end.is_ok()),
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = read_all(bytes, 1 << 16);
    assert!(whole == read_all(bytes, 1));
    let written = whole.0.iter().flat_map(Image::to_ppm).collect::<Vec<_>>();
    assert!(read_all(&written, 7) == (whole.0, true));
});
