//! The mark by which `render` knows the frames that it wrote into a folder.

use std::path::Path;

use png::chunk::ChunkType;
use vpxm_base::files::first_bytes;

use super::encode::{ALWAYS_ENCODES, PngEffort};
use super::rgb::Image;

/// A private chunk that holds the frame's number. Its last capital tells an editor to drop it from a changed picture.
const MARK: ChunkType = ChunkType(*b"vpXM");
/// After the signature, the header chunk and the mark's own length.
const MARK_OFFSET: usize = 8 + 25 + 4;

/// The PNG file of a frame, with the mark.
pub fn marked_png(image: &Image, frame: u64) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.width(), image.height());
    PngEffort::Fast.set_up(&mut encoder);
    let encoded = encoder.write_header().and_then(|mut writer| {
        writer.write_chunk(MARK, &frame.to_be_bytes())?;
        writer.write_image_data(image.rgb())?;
        writer.finish()
    });
    encoded.expect(ALWAYS_ENCODES);
    file
}

/// Whether [`marked_png`] made this file, for this frame. A link is never such a file.
pub fn is_marked(path: &Path, frame: u64) -> bool {
    let mark = [&MARK.0[..], &frame.to_be_bytes()].concat();
    let start = first_bytes(path, MARK_OFFSET + mark.len());
    !path.is_symlink() && start.get(MARK_OFFSET..) == Some(&mark)
}
