//! A `frames.snap` that parses must survive being written again.
#![no_main]

use vpxm::golden::{GoldenOptions, Snapshot};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // `bless` reads the options even of a file that is spoiled.
    if let Ok(options) = GoldenOptions::parse(text) {
        assert!(options.keys.among(40).iter().all(|&frame| frame < 40));
    }
    if let Ok(snapshot) = Snapshot::parse(text) {
        assert_eq!(Snapshot::parse(&snapshot.to_file()).unwrap(), snapshot);
    }
});
