//! Compresses a picture's rows for [`PngEffort::Fast`](super::PngEffort::Fast).
//!
//! The `png` crate's fastest setting takes as long as drawing the frame. This takes about a third of that, because it
//! knows its input: after PNG's Up filter, a rendered frame is small differences and long runs of zeros. So one fixed
//! Huffman code serves every frame, bytes are coded two at a time, and runs are looked for only in whole chunks.
//! The format is that of RFC 1950 and RFC 1951.

use std::sync::LazyLock;

const UP_FILTER: u8 = 2;
const CHUNK_BYTES: usize = 16;
/// So that four codes and an unfinished byte fit in 64 bits.
const MAX_CODE_BITS: u32 = 12;
const SYMBOLS: usize = 286;
const END_OF_BLOCK: usize = 256;
const MIN_MATCH: usize = 3;
const MAX_MATCH: usize = 258;

/// The zlib stream of the filtered rows: the content of a PNG's `IDAT` chunk.
pub fn compress_rows(samples: &[u8], row_bytes: usize) -> Vec<u8> {
    let (code, mut checksum) = (&*CODE, simd_adler32::Adler32::new());
    let (mut stream, zeros) = (Vec::with_capacity(samples.len() / 2), vec![0; row_bytes]);
    let mut filtered = vec![UP_FILTER; 1 + row_bytes];
    // Holds the header, or a row at its worst.
    let mut scratch = vec![0; 256 + filtered.len() * MAX_CODE_BITS as usize / 8];
    let mut out = BitWriter { bytes: &mut scratch, at: 0, pending: 0, pending_bits: 0 };
    write_header(&mut out);
    let mut above = &zeros[..];
    for row in samples.chunks_exact(row_bytes) {
        out.drain_into(&mut stream);
        for ((filtered, here), above) in filtered[1..].iter_mut().zip(row).zip(above) {
            *filtered = here.wrapping_sub(*above);
        }
        checksum.write(&filtered);
        out = code.write_row(out, &filtered);
        above = row;
    }
    out.put(code.symbols[END_OF_BLOCK]);
    out.put(Bits::new(0, 7));
    out.drain_into(&mut stream);
    stream.extend(checksum.finish().to_be_bytes());
    stream
}

/// A complete prefix code, fitted to lit, textured frames.
fn code_length(symbol: usize) -> u32 {
    match (symbol, (symbol as i8).unsigned_abs()) {
        (END_OF_BLOCK, _) => 12,
        (257..=276, _) => 10,
        (277..=284, _) => 9,
        (285, _) => 7,
        (_, size @ 0..=3) => 2 + u32::from(size),
        (_, 4..=5) => 6,
        (_, 6..=8) => 7,
        (_, 9..=14) => 8,
        (_, 15..=24) => 9,
        (_, 25..=40) => 10,
        _ => MAX_CODE_BITS,
    }
}

/// One last block with our code, in which the only distance is 1.
fn write_header(out: &mut BitWriter<'_>) {
    const LENGTH_ORDER: [u32; 19] =
        [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
    let (zlib, last_dynamic_block) = ((0x0178, 16), (0b101, 3));
    let counts = [(SYMBOLS as u32 - 257, 5), (0, 5), (LENGTH_ORDER.len() as u32 - 4, 4)];
    // The code lengths 0 to 15 are themselves sent as plain 4-bit codes.
    let length_code = LENGTH_ORDER.map(|length| (if length < 16 { 4 } else { 0 }, 3));
    for (value, count) in [zlib, last_dynamic_block].into_iter().chain(counts).chain(length_code) {
        out.put(Bits::new(value, count));
    }
    for length in (0..SYMBOLS).map(code_length).chain([1]) {
        out.put(Bits::huffman(length, 4));
    }
}

static CODE: LazyLock<Code> = LazyLock::new(Code::new);

struct Code {
    symbols: [Bits; SYMBOLS],
    /// By two bytes, as a little-endian number: their bits, shifted up by 8, and the count of those.
    pairs: Box<[u32; 1 << 16]>,
}

impl Code {
    fn new() -> Self {
        let (mut symbols, mut next) = ([Bits::new(0, 0); SYMBOLS], 0);
        for length in 1..=MAX_CODE_BITS {
            next <<= 1;
            for symbol in (0..SYMBOLS).filter(|&symbol| code_length(symbol) == length) {
                symbols[symbol] = Bits::huffman(next, length);
                next += 1;
            }
        }
        let pair = |index: usize| symbols[index & 255].then(symbols[index >> 8]);
        let pairs = (0..1 << 16).map(pair).map(|bits| (bits.value as u32) << 8 | bits.count);
        Self { symbols, pairs: pairs.collect::<Vec<_>>().try_into().expect("one for each pair") }
    }

    /// Takes the writer by value, which keeps it in registers.
    fn write_row<'a>(&self, mut out: BitWriter<'a>, row: &[u8]) -> BitWriter<'a> {
        let pair = |bytes| {
            let entry = self.pairs[usize::from(u16::from_le_bytes(bytes))];
            Bits::new(entry >> 8, entry & 255)
        };
        let ((chunks, rest), mut zeros) = (row.as_chunks::<CHUNK_BYTES>(), 0);
        for chunk in chunks {
            if *chunk == [0; CHUNK_BYTES] {
                zeros += CHUNK_BYTES;
                continue;
            }
            self.write_zeros(&mut out, std::mem::take(&mut zeros));
            for &[a, b, c, d] in chunk.as_chunks().0 {
                out.put(pair([a, b]).then(pair([c, d])));
            }
        }
        self.write_zeros(&mut out, zeros);
        rest.iter().for_each(|&byte| out.put(self.symbols[usize::from(byte)]));
        out
    }

    /// A zero, then copies of the byte before.
    #[inline(always)]
    fn write_zeros(&self, out: &mut BitWriter<'_>, count: usize) {
        let mut left = count;
        while left > 0 {
            let length = if left == count || left < MIN_MATCH { 1 } else { left.min(MAX_MATCH) };
            let beyond = length.saturating_sub(MIN_MATCH) as u32;
            let extra = (beyond | 4).ilog2() - 2;
            let (symbol, extra) = match length {
                1 => (0, Bits::new(0, 0)),
                // The distance's code is the one zero bit at the end.
                MAX_MATCH => (285, Bits::new(0, 1)),
                _ => (
                    257 + 4 * extra + (beyond >> extra),
                    Bits::new(beyond % (1 << extra), extra + 1),
                ),
            };
            out.put(self.symbols[symbol as usize].then(extra));
            left -= length;
        }
    }
}

/// The first to be sent is the lowest.
#[derive(Clone, Copy)]
struct Bits {
    value: u64,
    count: u32,
}

impl Bits {
    fn new(value: u32, count: u32) -> Self {
        Self { value: value.into(), count }
    }

    /// A Huffman code is sent from its highest bit down.
    fn huffman(code: u32, count: u32) -> Self {
        Self::new(code.reverse_bits() >> (32 - count), count)
    }

    fn then(self, next: Self) -> Self {
        Self { value: self.value | next.value << self.count, count: self.count + next.count }
    }
}

struct BitWriter<'a> {
    bytes: &'a mut [u8],
    at: usize,
    /// Those of the unfinished byte.
    pending: u64,
    pending_bits: u32,
}

impl BitWriter<'_> {
    /// Stores eight bytes however few are finished, which needs no branch.
    #[inline(always)]
    fn put(&mut self, bits: Bits) {
        let (value, count) =
            (self.pending | bits.value << self.pending_bits, self.pending_bits + bits.count);
        self.bytes[self.at..self.at + 8].copy_from_slice(&value.to_le_bytes());
        self.at += count as usize / 8;
        (self.pending, self.pending_bits) = (value >> (count & !7), count & 7);
    }

    fn drain_into(&mut self, stream: &mut Vec<u8>) {
        stream.extend_from_slice(&self.bytes[..std::mem::take(&mut self.at)]);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn zlib_reads_back_the_filtered_rows() {
        let mut random = fastrand::Rng::with_seed(1);
        for row_bytes in (1..80).chain(250..300).chain([527, 2496, 12_288]) {
            // From all zeros, through runs of every length, to the longest codes only.
            for one_in in [usize::MAX, 700, 40, 1] {
                let mut step = || match random.usize(..one_in) {
                    0 if one_in == 1 => random.u8(100..150),
                    0 => random.u8(..),
                    _ => 0,
                };
                let (mut samples, mut row, mut filtered) = (vec![], vec![0u8; row_bytes], vec![]);
                for _ in 0..9 {
                    filtered.push(UP_FILTER);
                    for sample in &mut row {
                        let step = step();
                        filtered.push(step);
                        *sample = sample.wrapping_add(step);
                    }
                    samples.extend(&row);
                }
                let (stream, mut read) = (compress_rows(&samples, row_bytes), Vec::new());
                let mut decoder = flate2::read::ZlibDecoder::new(&stream[..]);
                decoder.read_to_end(&mut read).unwrap();
                assert!(read == filtered, "rows of {row_bytes}, one byte in {one_in} changed");
                assert_eq!(decoder.total_in(), stream.len() as u64);
            }
        }
    }
}
