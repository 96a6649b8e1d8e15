//! Files that a release wrote keep opening. Each folder came from that release's binary: never regenerate one.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;
use vpxm_base::files;

use crate::support::{BINARY, vpxm, with_vpxm_on_path};

fn copy_of(release: &str) -> TempDir {
    let (source, copy) = (Path::new("tests/it/stored").join(release), TempDir::new().unwrap());
    for entry in files::visible_entries(&source).map(Result::unwrap) {
        if entry.file_type().is_file() {
            let target = copy.path().join(entry.path().strip_prefix(&source).unwrap());
            files::write(&target, &fs::read(entry.path()).unwrap()).unwrap();
        }
    }
    copy
}

fn text(folder: &TempDir, file: &str) -> String {
    fs::read_to_string(folder.path().join(file)).unwrap()
}

/// `new` may have more keys, but has every value of `old`.
fn assert_kept(old: &Value, new: &Value, path: &str) {
    match old {
        Value::Object(old) => {
            old.iter().for_each(|(key, old)| assert_kept(old, &new[key], &format!("{path}.{key}")))
        }
        Value::Array(old) => (0..).zip(old).for_each(|(at, old)| assert_kept(old, &new[at], path)),
        _ => assert_eq!(old, new, "{path}"),
    }
}

/// What stood for the user's renderer in 0.2.0.
fn renderer(options: &str) -> String {
    let program = shell_words::quote(BINARY);
    format!("{program} render {{capture}} --frames @{{frames}} --format ppm {options}")
}

#[test]
fn the_stores_pass() {
    let folder = copy_of("0.1.0");
    vpxm(&folder, &["check"]).exits(0).says("3 passed");
    let folder = copy_of("0.2.0");
    vpxm(&folder, &["check"]).exits(0).says("5 passed");
    let mine = ["check", "baked", "--golden", "golden-mine", "--renderer", &renderer("--ss 1")];
    vpxm(&folder, &mine).exits(0).says("3 frames");
}

#[test]
fn a_stored_tolerance_and_the_other_settings_stay_in_force() {
    let folder = copy_of("0.2.0");
    vpxm(&folder, &["check", "baked", "--renderer", &renderer("--ss 1")])
        .exits(0)
        .says("2 of --max-delta 2, 3 of --max-pixels 5, 311 pixels on edges, 1 ignored rectangle");
    let names = ["baked", "inferred", "own-profile", "trimmed", "trimmed-baked"];
    let snapshots = || names.map(|name| text(&folder, &format!("golden/{name}/frames.snap")));
    let before = snapshots();
    vpxm(&folder, &["bless"]).exits(0);
    assert_eq!(snapshots(), before);
    fs::remove_file(folder.path().join("captures/inferred.raw.bin")).unwrap();
    vpxm(&folder, &["check"]).exits(0).says("4 passed, 1 skipped");
}

/// Without the stored profile: the notes bring the capture's own, and the clock of its scrolling textures.
#[test]
fn a_trimmed_capture_explains_itself() {
    for (release, name, ending, source) in [
        ("0.1.0", "trimmed", "zst", "baked-scroll"),
        ("0.2.0", "trimmed", "gz", "turret.raw.bin, frames 3-4"),
        ("0.2.0", "trimmed-baked", "zst", "scroll.raw.bin, frames 1-2"),
    ] {
        let (folder, capture) = (copy_of(release), format!("captures/{name}.raw.bin.{ending}"));
        let hashes = vpxm(&folder, &["hash", &capture]).exits(0).stdout;
        let snapshot = text(&folder, &format!("golden/{name}/frames.snap"));
        assert!(snapshot.ends_with(&format!("\n\n{hashes}")), "{release} {name}: {hashes}");
        vpxm(&folder, &["info", &capture]).exits(0).says(source);
    }
}

#[test]
fn the_profiles_draw_the_same() {
    for release in ["0.1.0", "0.2.0"] {
        let folder = copy_of(release);
        vpxm(&folder, &["check", "own-profile", "--profile", "mine.toml"]).exits(0);
    }
}

#[test]
fn the_reports_merge_with_nothing_lost() {
    for (release, shards, whole, headline) in [
        ("0.1.0", &["report"][..], "report", "4 of 4 frames differ"),
        ("0.2.0", &["shard-1", "shard-2"], "merged", "3 of 3 frames differ"),
    ] {
        let folder = copy_of(release);
        vpxm(&folder, &[&["merge", "--out", "new"], shards].concat()).exits(1).says(headline);
        let [old, new] = [whole, "new"].map(|name| {
            serde_json::from_str::<Value>(&text(&folder, &format!("{name}/report.json"))).unwrap()
        });
        assert_kept(&old["verdicts"], &new["verdicts"], release);
    }
}

#[test]
fn the_lines_of_draws_keep_their_keys_and_values() {
    let folder = copy_of("0.2.0");
    let run = vpxm(&folder, &["draws", "captures/trimmed.raw.bin.gz", "--frames", "all"]).exits(0);
    let [old, new] = [text(&folder, "draws.jsonl"), run.stdout]
        .map(|text| text.lines().map(|line| line.parse::<Value>().unwrap()).collect::<Value>());
    assert_kept(&old, &new, "lines");
}

#[test]
fn the_saved_benchmarks_are_compared() {
    let built_in = ["--threads", "1", "--simd", "scalar", "--run-time", "0.01"];
    let own = "vpxm render {capture} --frames @{frames} --format ppm";
    for (release, capture, saved, options) in [
        ("0.1.0", "captures/baked.raw.bin", "bench.json", &built_in[..]),
        ("0.2.0", "captures/baked.raw.bin.zst", "bench.json", &built_in),
        ("0.2.0", "captures/baked.raw.bin.zst", "bench-renderer.json", &["--renderer", own]),
    ] {
        let bench = ["bench", capture, "--against", saved, "--json", "--runs", "3"];
        let folder = copy_of(release);
        let run = with_vpxm_on_path(&folder, BINARY, &[&bench[..], options].concat());
        // Which is faster depends on this machine.
        assert!(run.code < 2, "{run:#?}");
        run.says("\"same_pixels\": true");
    }
}
