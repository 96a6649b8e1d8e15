//! The mark by which `render` knows the frames that it wrote into a folder.

use std::path::Path;

use png::chunk::ChunkType;
use vpxm_base::files::first_bytes;

use super::encode::{PngEffort, encode_png};
use super::rgb::Image;

/// A private chunk that holds the frame's number. Its last capital tells an editor to drop it from a changed picture.
const MARK: ChunkType = ChunkType(*b"vpXM");
/// After the signature, the header chunk and the mark's own length.
const MARK_OFFSET: usize = 8 + 25 + 4;

/// The PNG file of a frame, with the mark.
pub fn marked_png(image: &Image, frame: u64) -> Vec<u8> {
    let (size, number) = ([image.width(), image.height()], frame.to_be_bytes());
    encode_png(size, image.rgb(), &[(MARK, &number)], |encoder| PngEffort::Fast.set_up(encoder))
}

/// Whether [`marked_png`] made this file, for this frame. A link is never such a file.
pub fn is_marked(path: &Path, frame: u64) -> bool {
    let mark = [&MARK.0[..], &frame.to_be_bytes()].concat();
    let start = first_bytes(path, MARK_OFFSET + mark.len());
    !path.is_symlink() && start.get(MARK_OFFSET..) == Some(&mark)
}
