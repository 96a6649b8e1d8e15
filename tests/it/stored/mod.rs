//! Files that a release wrote keep opening. Those in `0.1.0` came from that release's binary: never regenerate them.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;
use vpxm_base::files;

use crate::support::vpxm;

fn copy_of_0_1_0() -> TempDir {
    let (source, copy) = (Path::new("tests/it/stored/0.1.0"), TempDir::new().unwrap());
    for entry in files::visible_entries(source).map(Result::unwrap) {
        if entry.file_type().is_file() {
            let target = copy.path().join(entry.path().strip_prefix(source).unwrap());
            files::write(&target, &fs::read(entry.path()).unwrap()).unwrap();
        }
    }
    copy
}

#[test]
fn the_store_passes_with_its_baked_and_trimmed_captures() {
    let folder = copy_of_0_1_0();
    vpxm(&folder, &["check"]).exits(0).says("3 passed");
    // Without the stored profile: the trimmed capture's notes bring its own, and the clock of its scrolling textures.
    let hashes = vpxm(&folder, &["hash", "captures/trimmed.raw.bin.zst"]).exits(0).stdout;
    let snapshot = fs::read_to_string(folder.path().join("golden/trimmed/frames.snap")).unwrap();
    assert_eq!(hashes.lines().filter(|line| snapshot.contains(&line[2..])).count(), 2, "{hashes}");
    vpxm(&folder, &["info", "captures/trimmed.raw.bin.zst"]).exits(0).says("baked-scroll");
}

#[test]
fn the_profile_draws_the_same() {
    let folder = copy_of_0_1_0();
    vpxm(&folder, &["check", "own-profile", "--profile", "mine.toml"]).exits(0);
}

#[test]
fn the_report_merges_with_nothing_lost() {
    fn assert_kept(old: &Value, new: &Value, path: &str) {
        match old {
            Value::Object(old) => old
                .iter()
                .for_each(|(key, old)| assert_kept(old, &new[key], &format!("{path}.{key}"))),
            Value::Array(old) => {
                (0..).zip(old).for_each(|(at, old)| assert_kept(old, &new[at], path))
            }
            _ => assert_eq!(old, new, "{path}"),
        }
    }
    let folder = copy_of_0_1_0();
    vpxm(&folder, &["merge", "report", "--out", "merged"]).exits(1).says("4 of 4 frames differ");
    let [old, new] = ["report", "merged"].map(|name| {
        let text = fs::read(folder.path().join(name).join("report.json")).unwrap();
        serde_json::from_slice::<Value>(&text).unwrap()
    });
    assert_kept(&old["verdicts"], &new["verdicts"], "verdicts");
}

#[test]
fn the_saved_benchmark_is_compared() {
    let folder = copy_of_0_1_0();
    let bench = ["bench", "captures/baked.raw.bin", "--against", "bench.json", "--json"];
    let brief = ["--threads", "1", "--simd", "scalar", "--runs", "3", "--run-time", "0.01"];
    let run = vpxm(&folder, &[&bench[..], &brief].concat());
    // Which is faster depends on this machine.
    assert!(run.code < 2, "{run:#?}");
    run.says("\"same_pixels\": true");
}
