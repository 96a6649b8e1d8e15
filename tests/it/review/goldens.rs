//! Checks this repository's own captures against `golden/`, through insta.

use std::fs;
use std::panic::catch_unwind;
use std::path::Path;

use vpxm::Engine;
use vpxm_verify::{Check, GoldenStore, Status};

#[test]
fn every_capture_draws_its_goldens() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let store = GoldenStore::new(root.join("captures"), root.join("golden"));
    store.mark_snapshots_referenced().unwrap();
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

/// insta gets a copy. `cargo insta` turns updating on, and would accept hashes without their pictures.
fn assert_frames(folder: &Path, drawn: &str) {
    let (copy, stored) = (
        tempfile::tempdir().unwrap(),
        vpxm_base::files::read_text(&folder.join("frames.snap")).unwrap(),
    );
    let lines: Vec<_> = stored.lines().map(str::trim_end).collect();
    fs::write(copy.path().join("frames.snap"), lines.join("\n")).unwrap();
    insta::with_settings!({ snapshot_path => copy.path(), prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("frames", drawn);
    });
}
