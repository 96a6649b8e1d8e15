//! Raw bytes under `baked1`, and through the reader that streams.
#![no_main]

use std::io::Cursor;

use vpxm::{Capture, Player, Profile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let capture = Capture::from_reader("pipe", Cursor::new(bytes.to_vec()));
    if let Ok(player) = capture.and_then(|it| Player::with_profile(&it, Profile::baked1())) {
        vpxm_fuzz::replay(player);
    }
});
