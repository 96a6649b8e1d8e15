//! Checks this repository's own captures against `golden/`, through insta.

use std::panic::catch_unwind;
use std::path::Path;

use vpxm::Engine;
use vpxm::compare::Status;
use vpxm::golden::{Check, GoldenStore};

#[test]
fn every_capture_draws_its_goldens() {
    // `.config/insta.yaml` turns updating off, but these would override it.
    for name in ["INSTA_UPDATE", "INSTA_FORCE_UPDATE", "INSTA_FORCE_UPDATE_SNAPSHOTS"] {
        let value = std::env::var(name).unwrap_or_default();
        assert!(
            ["", "0", "no"].contains(&&*value),
            "unset {name}: only `vpxm bless` writes goldens"
        );
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let store = GoldenStore::new(root.join("captures"), root.join("golden"));
    let mut failures = Vec::new();
    let checked = Check::new(&store, &Engine::new().unwrap()).run(&[], |entry, checked| {
        if let Some((folder, drawn)) = entry.goldens.as_ref().zip(checked.drawn)
            && catch_unwind(|| assert_frames(folder, &drawn.to_string())).is_err()
        {
            failures.push(format!("{}: insta rejects the snapshot", entry.name));
        }
        let verdict = checked.verdict;
        if verdict.status() > Status::Passed {
            failures.push(format!("{}: {}", entry.name, verdict.headline()));
            failures.extend(verdict.account(None).iter().map(|line| format!("  {line}")));
        }
        Ok(())
    });
    checked.unwrap();
    assert!(failures.is_empty(), "{}\n`vpxm check` writes a report.", failures.join("\n"));
}

fn assert_frames(folder: &Path, drawn: &str) {
    insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("frames", drawn);
    });
}
