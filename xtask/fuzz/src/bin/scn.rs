//! Division `.SCN` scenes.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(vpxm::internals::import::parse_scn(bytes)));
