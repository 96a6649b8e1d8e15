//! Every command that a failure prints works as pasted into a shell.

use std::fs;
use std::panic::catch_unwind;

use vpxm::GoldenStore;

use super::renderers::streaming;
use super::{CRIMSON, Change, Project, odd_in, recoloured};
use crate::support::{Builder, Run, with_vpxm_on_path};

/// It needs quoting, and looks like an option.
const NAME: &str = "-it's $a run";
const STORE: [&str; 2] = ["--golden", "my goldens"];

fn file(name: &str) -> String {
    format!("my goldens/{NAME}/{name}")
}

/// Each way in which a capture of 20 crimson frames can come to fail.
const FAULTS: [(&str, Change); 11] = [
    ("changed", |it| it.capture(NAME, &odd_in(20, &[0, 2, 7, 10, 19]))),
    ("slightly changed", |it| it.capture(NAME, &recoloured(20, |_| CRIMSON.map(|it| it + 0.03)).0)),
    ("shorter", |it| it.capture(NAME, &odd_in(13, &[]))),
    ("shorter and changed", |it| it.capture(NAME, &odd_in(18, &[5]))),
    ("longer", |it| it.capture(NAME, &odd_in(31, &[0]))),
    ("blank", |it| it.capture(NAME, &blank(20))),
    ("a lost picture", |it| it.remove(&file("000000.png"))),
    ("a spoiled picture", |it| it.write(&file("000000.png"), "not a picture")),
    ("new", |it| it.capture("new/one", &odd_in(18, &[3]))),
    ("new and blank", |it| it.capture("new", &blank(2))),
    ("gone", |it| {
        it.remove(&format!("captures/{NAME}.raw.bin"));
        it.capture("other", &odd_in(1, &[]));
    }),
];

fn blank(frames: u32) -> Builder {
    let mut builder = Builder::flat();
    (0..frames).for_each(|_| builder.commit());
    builder
}

impl Project {
    fn paste(&self, command: &str) -> Run {
        with_vpxm_on_path(self.0.path(), "sh", &["-c", command])
    }
}

impl Run {
    /// What follows `label` on each line that has it.
    pub(super) fn printed(&self, label: &str) -> Vec<&str> {
        self.stdout.lines().filter_map(|line| line.trim().strip_prefix(label)).collect()
    }
}

/// `settings` are for `bless` alone, and `program` for `check` too.
fn every_failure_is_put_right(settings: &[&str], program: &[&str], shards: u32) {
    let blessed = Project::new();
    blessed.capture(NAME, &odd_in(20, &[]));
    blessed.run(&[&["bless"][..], &STORE, settings, program].concat()).exits(0);
    let check = [&["check"][..], &STORE, program].concat();
    for (fault, spoil) in FAULTS {
        println!("{fault}");
        let project = blessed.copy();
        spoil(&project);
        let mut merge = vec!["merge".to_owned(), "--out=the report".into()];
        for index in 1..=shards {
            merge.push(format!("s{index}"));
            let (shard, out) = (format!("--shard={index}/{shards}"), format!("--out=s{index}"));
            project.run(&[&check[..], &[&shard, &out]].concat());
        }
        let failure = project.run(&Vec::from_iter(merge.iter().map(String::as_str))).exits(1);
        for command in failure.printed("reproduce: ") {
            project.paste(command).exits(0);
        }
        let is_forced = failure.stdout.contains(" --force ");
        assert_eq!(is_forced, !failure.printed("needs --force: ").is_empty(), "{failure:#?}");
        if fault == "slightly changed" && settings.contains(&"--max-delta") {
            assert_eq!(failure.printed("to allow it: ").len(), 1, "{failure:#?}");
        }

        let results =
            ["to accept: ", "to accept from the report: ", "to allow it: "].map(|label| {
                let (copy, commands) = (project.copy(), failure.printed(label));
                for command in &commands {
                    if command.contains(" --force ") {
                        copy.paste(&command.replace(" --force ", " ")).exits(2);
                    }
                    copy.paste(command).exits(0);
                }
                // The report has no goldens to give for a capture that is gone.
                if !commands.is_empty() && (fault != "gone" || label == "to accept: ") {
                    copy.run(&check).exits(0);
                }
                (commands.len(), copy.tree("my goldens"))
            });
        assert_eq!(results[0].0, 1 + usize::from(fault == "gone"), "{failure:#?}");
        assert!(fault == "gone" || results[0] == results[1], "the two ways to accept differ");
    }
}

#[test]
fn with_exact_goldens() {
    every_failure_is_put_right(&[], &[], 1);
}

#[test]
fn with_a_closed_choice_of_frames_in_shards() {
    every_failure_is_put_right(&["--frames", "0-19/5", "--ss", "1"], &[], 3);
}

#[test]
fn with_a_renderer_and_a_tolerance_in_shards() {
    let settings = ["--frames", "0-/5,-1", "--max-delta", "1"];
    every_failure_is_put_right(&settings, &["--renderer", &streaming("--ss 1")], 2);
}

#[test]
fn with_a_decoder_in_shards() {
    every_failure_is_put_right(&["--keys", "0,-1"], &["--decoder", "cat {capture}"], 2);
}

#[test]
fn what_bless_would_refuse_gets_no_command() {
    let project = Project::new();
    project.capture("a", &odd_in(9, &[]));
    project.run(&["bless", "--frames", "6-8"]).exits(0);
    let refused = |options: &[&str], why: &str| {
        let run = project.run(&[&["check"], options].concat()).exits(1).says(why);
        assert!(!run.stdout.contains("to accept"), "{run:#?}");
    };
    project.capture("a", &odd_in(9, &[7]));
    refused(&["--renderer", &streaming("")], "belong in another --golden folder");
    fs::rename(project.path("golden/a"), project.path("elsewhere")).unwrap();
    std::os::unix::fs::symlink("../elsewhere", project.path("golden/a")).unwrap();
    refused(&[], "is a symbolic link");
    fs::remove_file(project.path("golden/a")).unwrap();
    fs::rename(project.path("elsewhere"), project.path("golden/a")).unwrap();
    project.capture("a", &odd_in(4, &[]));
    refused(&[], "--frames chooses others");
}

#[test]
fn diff_gives_the_command_that_would_pass() {
    let project = Project::new();
    odd_in(2, &[]).save(project.path("-a b.bin"));
    recoloured(2, |_| CRIMSON.map(|it| it + 0.03)).0.save(project.path("b.bin"));
    for options in [&[][..], &["--max-delta", "1", "--ss", "1"]] {
        let run = project.run(&[&["diff"], options, &["--", "-a b.bin", "b.bin"]].concat());
        project.paste(run.exits(1).printed("to allow it: ")[0]).exits(0);
    }
}

#[test]
fn a_failed_assertion_gives_the_check_that_writes_its_report() {
    let project = Project::new();
    project.capture(NAME, &odd_in(2, &[]));
    project.run(&[&["bless", "--decoder", "cat {capture}"][..], &STORE].concat()).exits(0);
    project.capture(NAME, &odd_in(2, &[1]));
    let store = GoldenStore::new(project.path("captures"), project.path(STORE[1]));
    let store = store.with_decoder("cat {capture}".parse().unwrap());
    let panic = catch_unwind(|| store.assert(NAME)).unwrap_err().downcast::<String>().unwrap();
    project.paste(panic.rsplit('`').nth(1).unwrap()).exits(1).says("vpxm-report/index.html");
}
