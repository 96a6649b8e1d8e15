//! Division `.SCN` scenes.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(vpxm_import::parse_scn(bytes)));
