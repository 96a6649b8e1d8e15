//! A `frames.snap` that parses must survive being written again.
#![no_main]

use vpxm_verify::{GoldenOptions, Snapshot};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // `bless` reads the options even of a file that is corrupt.
    if let Ok(options) = GoldenOptions::parse(text) {
        let keys = options.key_frames(&"0-39".parse().unwrap());
        assert!(!keys.contains(vpxm::FrameNumber(40)));
    }
    if let Ok(snapshot) = Snapshot::parse(text) {
        assert_eq!(Snapshot::parse(&snapshot.to_file()).unwrap(), snapshot);
    }
});
