//! Which files in the captures folder are meant as captures, and what they are called.
//!
//! A file that is passed over is never checked, so whatever may be a capture counts as one, and
//! fails later with an error that says what it is.

use std::path::Path;

use vpxm_base::files::{self, strip_ending};
use vpxm_wire::capture::{Capture, Damage};

/// A format that may hold a capture, and that vpxm does not unpack.
struct Archive {
    description: &'static str,
    endings: &'static [&'static str],
    magic: Option<&'static [u8]>,
}

/// Zip's magic is left out, since office documents have it too.
const ARCHIVES: [Archive; 7] = [
    Archive {
        description: "a tar archive",
        endings: &[".tar", ".tgz", ".txz", ".tbz2"],
        magic: None,
    },
    Archive { description: "a zip archive", endings: &[".zip"], magic: None },
    Archive { description: "a 7z archive", endings: &[".7z"], magic: Some(b"7z\xbc\xaf\x27\x1c") },
    Archive { description: "a RAR archive", endings: &[".rar"], magic: Some(b"Rar!\x1a\x07") },
    Archive {
        description: "compressed with xz",
        endings: &[".xz", ".lzma"],
        magic: Some(b"\xfd7zXZ\0"),
    },
    Archive {
        description: "compressed with bzip2",
        endings: &[".bz2"],
        magic: Some(b"BZh91AY&SY"),
    },
    Archive {
        description: "compressed with lz4",
        endings: &[".lz4"],
        magic: Some(b"\x04\x22\x4d\x18"),
    },
];

/// The name for a path within the captures folder. An archive has that of the capture in it.
pub fn capture_name(path: &str) -> &str {
    let endings = ARCHIVES.iter().rev().flat_map(|archive| archive.endings);
    without(endings.fold(uncompressed_name(path), |name, ending| without(name, ending)), ".raw.bin")
}

/// Whether the file's name or content says that it is a capture, or that it may hide one.
pub fn looks_like_capture(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    strip_ending(uncompressed_name(&name), ".bin").is_some()
        || archive_kind(path).is_some()
        || path.is_file() && !is_something_else(path)
}

/// Why a file that is meant as a capture cannot serve as one, where opening it would not tell.
pub fn fault(path: &Path) -> Option<String> {
    let shown = path.display();
    if !path.is_file() {
        return Some(format!("{shown} is neither a file nor a link to one"));
    }
    archive_kind(path).map(|kind| {
        format!("{shown} is {kind}, which vpxm does not unpack; put the capture in its place, plain or compressed with gzip or zstd")
    })
}

fn archive_kind(path: &Path) -> Option<&'static str> {
    let (name, start) = (path.file_name()?.to_string_lossy(), files::first_bytes(path, 16));
    let has_ending = |ending: &&str| strip_ending(uncompressed_name(&name), ending).is_some();
    let archive = ARCHIVES.iter().find(|Archive { endings, magic, .. }| {
        endings.iter().any(has_ending) || magic.is_some_and(|magic| start.starts_with(magic))
    });
    archive.filter(|_| !start.starts_with(b"VPXM")).map(|archive| archive.description)
}

/// Whether the file can be read, and does not start with a record.
fn is_something_else(path: &Path) -> bool {
    let Ok(mut reader) = Capture::open(path).and_then(|capture| capture.reader()) else {
        return false;
    };
    reader.next_record().is_err_and(|damage| !matches!(damage, Damage::Unreadable { .. }))
}

fn uncompressed_name(name: &str) -> &str {
    without(without(name, ".gz"), ".zst")
}

fn without<'a>(name: &'a str, ending: &str) -> &'a str {
    strip_ending(name, ending).unwrap_or(name)
}
