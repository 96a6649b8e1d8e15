//! The text of `frames.snap`.

use vpxm::PixelHash;
use vpxm_verify::{GoldenOptions, Snapshot};

use super::Project;

/// Every later release must read this.
const FORMAT_1: &str = "---
source: vpxm bless
---
vpxm-goldens 1
ss 4
gamma linear
far 250.5
keys 0-9/3,-1
chosen-profile
keep-going
external
own-renderer
frames 2

0 00000000000000000000000000000001
1 000000000000000000000000000000ff
";

#[test]
fn format_1_reads_and_is_written_back_the_same() {
    let snapshot = Snapshot::parse(FORMAT_1).unwrap();
    assert_eq!(snapshot.hashes, [(0, PixelHash(1)), (1, PixelHash(255))].into());
    assert_eq!((snapshot.options.settings.far, snapshot.options.external), (Some(250.5), true));
    assert_eq!(snapshot.to_file(), FORMAT_1);
    let keys = Snapshot::parse(&FORMAT_1.replace("0-9/3,-1", "7,1,2")).unwrap().options.keys;
    assert_eq!(keys, "1-2,7".parse().unwrap());
    assert_eq!(Snapshot::parse(&(FORMAT_1.replace('\n', "\r\n") + "\r\n")).unwrap(), snapshot);
    assert_eq!(Snapshot::parse(&FORMAT_1.replace('\n', " \t\n")).unwrap(), snapshot);
}

#[test]
fn what_insta_would_reject_is_an_error_that_names_the_cause() {
    for (from, to, message) in [
        ("goldens 1", "goldens 2", "format 2"),
        ("ss 4", "ss 3", "line 5"),
        ("external", "renderer rm -rf", "line 11: `renderer rm -rf`: there is no such setting"),
        ("frames 2", "frames 3", "line 13"),
        ("1 0000", "2 0000", "line 16"),
        ("ff\n", "f\n", "line 16: a hash is 32 hex digits"),
        ("ff\n", "FF\n", "line 16"),
        ("\n\n", "\n\n<<<<<<< HEAD\n", "line 15: a merge conflict"),
    ] {
        let error = Snapshot::parse(&FORMAT_1.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn no_cut_or_dropped_byte_of_the_body_goes_unnoticed() {
    let whole = Snapshot::parse(FORMAT_1).unwrap();
    for at in FORMAT_1.find("vpxm-goldens").unwrap()..FORMAT_1.len() - 1 {
        assert!(Snapshot::parse(&FORMAT_1[..at]).is_err());
        let dropped = [&FORMAT_1[..at], &FORMAT_1[at + 1..]].concat();
        assert_ne!(Snapshot::parse(&dropped).ok().as_ref(), Some(&whole));
    }
}

#[test]
fn bless_settles_a_merge_conflict_and_keeps_the_settings() {
    let (project, path) = (Project::blessed(), "golden/short/frames.snap");
    project.run(&["bless", "--ss", "1"]).exits(0);
    let good = project.text(path);
    project.edit(path, "\n1 ", "\n<<<<<<< ours\n1 0\n=======\n>>>>>>> theirs\n1 ");
    project.run(&["check"]).exits(2).says("merge conflict").says("1 passed");
    project.run(&["bless"]).exits(0);
    assert_eq!(project.text(path), good);

    project.edit(path, "goldens 1", "goldens 7");
    project.run(&["bless"]).exits(2).says("format 7");
    project.run(&["bless", "--force"]).exits(0);
    assert_eq!(GoldenOptions::parse(&project.text(path)).unwrap(), GoldenOptions::default());
}
