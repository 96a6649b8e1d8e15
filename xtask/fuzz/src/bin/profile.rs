//! A profile that parses must survive being stored, and must be safe to decode with.
#![no_main]

use vpxm::{Capture, Player, Profile};
use vpxm_wire::capture::write_record;
use vpxm_wire::protocol::{Field, NodeType, Operation};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(profile) = Profile::parse(text) else { return };
    assert_eq!(Profile::parse(&profile.to_toml()).unwrap(), profile);

    // Each action, and a flush of each node type, with payloads both too short and long enough.
    let mut capture = Vec::new();
    for layout in profile.actions() {
        let kinds = (0..256).filter(|&kind| profile.node_type(NodeType(kind)).is_some());
        let kinds = kinds.filter(|_| layout.operation == Operation::Flush).chain([3]);
        for (kind, length) in kinds.flat_map(|kind| [(kind, 3), (kind, 64)]) {
            let mut words = vec![3u32.to_le_bytes(); length];
            if let Some(word) = layout.words.get(Field::Type).and_then(|at| words.get_mut(at)) {
                *word = kind.to_le_bytes();
            }
            write_record(&mut capture, layout.action, words.as_flattened()).unwrap();
        }
    }
    vpxm_fuzz::replay(Player::with_profile(&Capture::from_bytes(capture), profile).unwrap());
});
