//! Raw bytes as `vpxm hash` takes them: unpacked, read under an inferred profile, and drawn.
#![no_main]

use vpxm::{Capture, Player};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(player) = Player::new(&Capture::from_bytes(bytes)) {
        vpxm_fuzz::replay(player);
    }
});
