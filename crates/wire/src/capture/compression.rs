//! Gzip and zstd, known by their first bytes.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::bufread::GzDecoder;

pub(super) type Stream = Box<dyn Read + Send>;

/// How much a stream is asked for at a time.
pub(super) const CHUNK_BYTES: usize = 256 << 10;
/// The largest window that `zstd --long` writes. Only as much of it is touched as the data fills.
const MAX_WINDOW_LOG: u32 = if usize::BITS == 64 { 31 } else { 30 };

pub(super) enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second form is a skippable frame, with which pzstd begins.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// Decompresses a stream, or passes it through if it is not compressed.
pub fn decompress(mut stream: Stream) -> io::Result<Stream> {
    let mut start = Vec::new();
    stream.by_ref().take(4).read_to_end(&mut start)?;
    let compression = Compression::of(&start);
    let whole = Cursor::new(start).chain(stream);
    Ok(match compression {
        Some(Compression::Gzip) => {
            let input = BufReader::with_capacity(CHUNK_BYTES, whole);
            Box::new(GzipMembers(Some(GzDecoder::new(input))))
        }
        Some(Compression::Zstd) => {
            let mut decoder = zstd::Decoder::new(whole)?;
            decoder.window_log_max(MAX_WINDOW_LOG)?;
            Box::new(decoder)
        }
        None => Box::new(whole),
    })
}

/// Every member of a gzip file. Unlike flate2's `MultiGzDecoder`, and like `gzip` itself, it allows
/// the zeros with which a tape or `dd` pads a file. `None` after the last member.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.0 = self.0.take().filter(|_| has_more).map(|it| GzDecoder::new(it.into_inner()));
        }
        Ok(0)
    }
}

/// Returns whether anything follows the zeros.
fn skip_zeros(input: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let ahead = input.fill_buf()?;
        match ahead.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!ahead.is_empty()),
            zeros => input.consume(zeros),
        }
    }
}
