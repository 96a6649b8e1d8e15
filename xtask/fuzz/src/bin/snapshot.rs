//! A `frames.snap` that parses must survive being written again.
#![no_main]

use vpxm::FrameNumber;
use vpxm::internals::verify::{GoldenOptions, Snapshot};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // `bless` reads the options even of a file that is corrupt.
    if let Ok(options) = GoldenOptions::parse(text) {
        assert!(!options.likely_key_frames(Some(40)).contains(FrameNumber(40)));
    }
    if let Ok(snapshot) = Snapshot::parse(text) {
        assert_eq!(Snapshot::parse(&snapshot.to_file()).unwrap(), snapshot);
    }
});
