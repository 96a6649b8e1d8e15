//! `check --shard` and `merge`.

use serde_json::Value;

use super::renderers::streaming;
use super::{Project, odd_in};
use crate::support::moving;

fn run_shards(project: &Project) {
    for index in 1..=3 {
        project.run(&[
            "check",
            "--shard",
            &format!("{index}/3"),
            "--out",
            &format!("s{index}"),
            "--pictures",
            "4",
        ]);
    }
}

#[test]
fn three_shards_merge_into_the_report_of_one_run() {
    let project = Project::blessed();
    for name in ["changed", "gone", "spoiled", "shorter", "longer"] {
        project.capture(name, &odd_in(20, &[]));
    }
    project.run(&["bless"]).exits(0);
    project.capture("changed", &odd_in(20, &[4, 5, 6, 7, 8, 9, 11, 14, 19]));
    project.capture("shorter", &odd_in(15, &[]));
    project.capture("longer", &odd_in(27, &[1]));
    project.capture("new", &moving(2));
    project.remove("captures/gone.raw.bin");
    project.remove("golden/spoiled/000002.png");

    project
        .run(&["check", "--out", "merged", "--pictures", "4"])
        .exits(1)
        .says("6 failed, 2 passed");
    std::fs::rename(project.path("merged"), project.path("whole")).unwrap();
    run_shards(&project);
    project.run(&["merge", "s3", "s1", "s2", "--out", "merged"]).exits(1);
    assert_eq!(project.text("merged/report.json"), project.text("whole/report.json"));
    assert!(project.tree("merged") == project.tree("whole"));
}

#[test]
fn the_work_is_even_and_only_a_full_set_merges() {
    let project = Project::blessed();
    run_shards(&project);
    let compared = |shard| {
        let report: Value =
            serde_json::from_str(&project.text(&format!("s{shard}/report.json"))).unwrap();
        [0, 1].map(|capture| report["verdicts"][capture]["compared"].as_u64().unwrap())
    };
    assert_eq!([1, 2, 3].map(compared), [[14, 1], [13, 1], [13, 1]]);

    let merge = |shards: &[&str]| project.run(&[&["merge", "--out", "merged"], shards].concat());
    merge(&["s1", "s2", "s3"]).exits(0).says("40 frames");
    merge(&["s1", "s3"]).exits(2).says("shard 2/3 is missing");
    merge(&["s1", "s2", "s2", "s3"]).exits(2).says("both shard 2/3");
    merge(&["s1", "s2", "nowhere"]).exits(2).says("nowhere");
    project.run(&["merge", "s1", "s2", "s3", "--out", "s1"]).exits(2).says("it is the input");
    project.run(&["bless", "short", "--ss", "1"]).exits(0);
    project.run(&["check", "--shard", "3/3", "--out", "s3"]).exits(0);
    merge(&["s1", "s2", "s3"]).exits(2).says("different goldens for short");
    project.run(&["check", "--shard", "0/3"]).exits(2);
}

#[test]
fn shards_of_different_commands_do_not_merge() {
    let project = Project::new();
    project.capture("a", &moving(2));
    project.run(&["bless", "--renderer", &streaming("")]).exits(0);
    for (index, options) in [(1, ""), (2, "--threads 1")] {
        let (shard, out) = (format!("--shard={index}/2"), format!("--out=s{index}"));
        project.run(&["check", &shard, &out, "--renderer", &streaming(options)]).exits(0);
    }
    project.run(&["merge", "s1", "s2", "--out", "merged"]).exits(2).says("the same renderer");
}
