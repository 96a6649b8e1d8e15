//! Division text models and material libraries.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(vpxm_import::parse_model(bytes)));
