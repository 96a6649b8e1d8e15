//! A page opened from disk may show the files beside it but not read their pixels. So each finding's
//! pictures are also in a script of their own, which the page loads when it needs them.

use std::collections::BTreeMap;
use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde::Serialize;
use vpxm_image::Picture;
use vpxm_verify::PictureKind;

use vpxm_tools::json;

/// What `decodePicture` in `web/pictures.js` takes, in base64.
#[derive(Serialize)]
struct Encoded {
    png: String,
    deep: Option<String>,
}

/// The script that hands a finding's pictures to the page.
pub fn script(pngs: &BTreeMap<PictureKind, Vec<u8>>) -> String {
    let encode = |(&kind, png): (&PictureKind, &Vec<u8>)| {
        let deep = (kind != PictureKind::Diff).then(|| deep_samples(png)).flatten();
        (kind, Encoded { png: BASE64_STANDARD.encode(png), deep })
    };
    format!("picturesArrived({});\n", json::line(&BTreeMap::from_iter(pngs.iter().map(encode))))
}

/// The samples of a picture that has alpha or low bits.
fn deep_samples(png: &[u8]) -> Option<String> {
    let Ok(Picture::Deep { rgba, .. }) = Picture::from_png(png) else { return None };
    Some(compressed(&Vec::from_iter(rgba.as_flattened().iter().flat_map(|it| it.to_le_bytes()))))
}

/// In zlib format, and then base64.
pub fn compressed(bytes: &[u8]) -> String {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
    let zlib = encoder.write_all(bytes).and_then(|()| encoder.finish());
    BASE64_STANDARD.encode(zlib.expect("writing to memory cannot fail"))
}
