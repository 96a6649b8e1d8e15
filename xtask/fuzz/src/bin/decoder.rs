//! Records of a format 2 profile's own actions, with small and wild words, under that profile and under inference.
#![no_main]

use std::sync::LazyLock;

use arbitrary::{Result, Unstructured};
use vpxm::{Capture, Player, Profile};
use vpxm_wire::capture::write_record;

static PROFILES: LazyLock<[Profile; 4]> = LazyLock::new(|| {
    [
        include_str!("../../../../docs/examples/profiles/alpha.toml"),
        include_str!("../../../../docs/examples/profiles/beta.toml"),
        include_str!("../../../../docs/examples/turret/turret.toml"),
        "extends = 'baked2'",
    ]
    .map(|text| Profile::parse(text).unwrap())
});

/// Mostly what names, types, counts and coordinates are.
fn word(input: &mut Unstructured<'_>) -> Result<u32> {
    Ok(match input.arbitrary::<u8>()? {
        255 => input.arbitrary()?,
        small @ ..160 => u32::from(small % 20),
        float => (f32::from(float) / 4.0 - 52.0).to_bits(),
    })
}

fn write(profile: &Profile, input: &mut Unstructured<'_>, capture: &mut Vec<u8>) -> Result<()> {
    let action = input.choose(&Vec::from_iter(profile.actions()))?.action;
    let mut payload = Vec::new();
    for _ in 0..input.int_in_range(0..=8)? * input.int_in_range(1..=6)? {
        payload.extend(word(input)?.to_le_bytes());
    }
    // A struct is long, and most of it is zero.
    payload.resize(payload.len() + input.choose(&[0, 0, 4, 256])?, 0);
    write_record(capture, action, &payload).unwrap();
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (input, mut capture) = (&mut Unstructured::new(bytes), Vec::new());
    let profile = input.choose(&*PROFILES).unwrap();
    while !input.is_empty() && write(profile, input, &mut capture).is_ok() {}
    let capture = Capture::from_bytes(capture);
    vpxm_fuzz::replay(Player::with_profile(&capture, profile.clone()).unwrap());
    vpxm_fuzz::replay(Player::new(&capture).unwrap());
});
