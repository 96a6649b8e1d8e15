//! `bless --from`: accepting what a check drew on another machine.

use std::fs;

use serde_json::{Value, json};

use super::renderers::{renderer, streaming};
use super::{Change, Project, odd_in, picture};
use crate::support::{moving, with_vpxm_on_path};

const FROM: [&str; 3] = ["bless", "--from", "report"];

/// The renderer has changed, and `report` says so of `a`. The capture `new` has no goldens.
fn failed() -> Project {
    let project = Project::new();
    project.capture("a", &moving(3));
    project.run(&["bless", "--renderer", &streaming("")]).exits(0);
    project.capture("new", &moving(2));
    project.run(&["check", "--renderer", &changed(), "--out", "report"]).exits(1);
    project
}

fn changed() -> String {
    streaming("--far 10000 --gamma linear --eye 3,0,0")
}

impl Project {
    fn edit_report(&self, edit: impl FnOnce(&mut Value)) {
        let mut report: Value = self.text("report/report.json").parse().unwrap();
        edit(&mut report["verdicts"][0]);
        self.write("report/report.json", report.to_string());
    }

    /// The report's file of the new picture of frame 0 of `a`.
    fn new_picture(&self) -> String {
        let names = self.tree("report").into_keys().map(|it| it.to_str().unwrap().to_owned());
        let name = names.filter(|it| it.ends_with(".000000.golden.png")).min().unwrap();
        format!("report/{name}")
    }

    #[track_caller]
    fn refuses(&self, args: &[&str], why: &str) {
        let before = self.tree("");
        self.run(&[&FROM, args].concat()).exits(2).says(why);
        assert!(self.tree("") == before, "{why}: something was written");
    }

    fn git(&self, line: &str) {
        let user = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
        let args = [&user[..], &["-c", "commit.gpgsign=false"], &Vec::from_iter(line.split(' '))];
        with_vpxm_on_path(self.0.path(), "git", &args.concat()).exits(0);
    }

    fn clone_repository(&self) -> Self {
        let clone = Self::new();
        let origin = self.0.path().to_str().unwrap();
        with_vpxm_on_path(clone.0.path(), "git", &["clone", "--quiet", origin, "."]).exits(0);
        clone
    }
}

#[test]
fn a_red_pull_request_becomes_goldens_that_a_reviewer_can_see() {
    // The renderer draws `scene.bin`, so a commit can change it. `--hide` takes the capture as a label.
    let renderer = streaming("").replace("{capture}", "scene.bin --hide {capture}");
    let (origin, check) = (Project::new(), ["check", "--renderer", &renderer]);
    origin.capture("a", &odd_in(40, &[]));
    odd_in(40, &[]).save(origin.path("scene.bin"));
    origin.run(&["bless", "--renderer", &renderer]).exits(0);
    origin.git("init --quiet");
    origin.git("add .");
    origin.git("commit --quiet -m goldens");
    odd_in(40, &[2, 3]).save(origin.path("scene.bin"));
    origin.git("commit --quiet -am renderer");

    let ci = origin.clone_repository();
    ci.run(&[&check[..], &["--shard=1/2", "--out=s1"]].concat()).exits(1);
    ci.run(&[&check[..], &["--shard=2/2", "--out=s2"]].concat()).exits(1);
    ci.run(&["merge", "s1", "s2", "--out=report"]).exits(1);
    assert!(ci.text("report/summary.md").contains("vpxm bless --from report a"));

    let laptop = origin.clone_repository();
    fs::rename(ci.path("report"), laptop.path("report")).unwrap();
    laptop.run(&FROM).exits(0).says("frames 2-3 changed");
    laptop.run(&check).exits(0);
    laptop.git("commit --quiet -am accepted");

    laptop.git("worktree add --quiet --detach base HEAD^");
    let verdict = laptop.verdict(&["diff", "base/golden", "golden"], 1);
    assert_eq!((&verdict["name"], &verdict["differing"]), (&json!("a"), &json!("2-3")));
    assert_eq!(verdict["findings"][0]["change"]["pixels"], 1200);
}

#[test]
fn a_capture_with_no_goldens_is_shown_and_can_be_accepted_alone() {
    let project = failed();
    let report: Value = project.text("report/report.json").parse().unwrap();
    let shown = report["verdicts"][1]["findings"][1]["pictures"]["actual"].as_str().unwrap();
    let others = project.tree("golden/a");
    project.run(&[&FROM[..], &["new", "--external"]].concat()).exits(0).says("new: 2 frames");
    assert_eq!(project.image(&format!("report/{shown}")), project.image("golden/new/000001.png"));
    assert_eq!(project.tree("golden/a"), others);
    project.run(&["check", "new", "--renderer", &changed()]).exits(0);
    project.refuses(&["new"], "no longer those that were checked");
}

#[test]
fn a_new_capture_gets_the_settings_that_its_check_was_given() {
    const NEW: &str = "--frames 0-/2 --max-delta 2 --ignore 0,0,4,4";
    let (project, renderer) = (failed(), changed());
    project.capture("new", &moving(7));
    let check = |new: &str, shard: u32| {
        let (out, shard) = (format!("--out=s{shard}"), format!("--shard={shard}/2"));
        project.run(&["check", "--renderer", &renderer, "--new", new, &shard, &out])
    };
    check("--force", 1).exits(2).says("unexpected argument '--force'");
    check("--keys 99", 1).exits(1).says("it cannot be accepted");
    check("--frames 0-99", 1).exits(1).says("it cannot be accepted");
    check(NEW, 2).exits(1).says("frame 2: ");
    let merge = ["merge", "s1", "s2", "--out=report"];
    project.run(&merge).exits(2).says("the same settings for new");
    check(NEW, 1).exits(1);
    let printed = NEW.replace("0,0,4,4", if cfg!(windows) { "\"0,0,4,4\"" } else { "0,0,4,4" });
    project.run(&merge).exits(1).says("only 0-/2, max-delta 2").says(&format!("{printed} new"));
    project.refuses(&["new", "--max-delta", "3"], "the settings are not those");

    let copy = project.copy();
    project.run(&FROM).exits(0).says("new: its settings are those of the report: only 0-/2");
    let bless = |words: &str| {
        copy.run(&Vec::from_iter(
            ["bless", "--renderer", &renderer].into_iter().chain(words.split(' ')),
        ))
    };
    bless("a").exits(0);
    bless(&format!("new {NEW}")).exits(0);
    assert_eq!(project.tree("golden"), copy.tree("golden"));
}

#[test]
fn goldens_that_the_report_found_without_a_capture_go_only_with_prune() {
    let project = Project::blessed();
    project.remove("captures/short.raw.bin");
    project.run(&["check", "--out=report"]).exits(1);
    project.run(&FROM).exits(0).says("--prune removes them");
    project.run(&[&FROM[..], &["--prune"]].concat()).exits(0).says("pruned");
    project.run(&["check"]).exits(0);
}

#[test]
fn the_checks_profile_is_accepted_with_its_pictures() {
    let project = Project::new();
    project.capture("a", &odd_in(2, &[]));
    project.run(&["bless"]).exits(0);
    project.capture("a", &odd_in(2, &[1]));
    project.write("mine.toml", "format = 2\nname = \"mine\"\nextends = \"rel410\"\n");
    let (options, copy) = (["--profile", "mine.toml", "--keep-going"], project.copy());
    project.run(&[&["check", "--out=report"][..], &options].concat()).exits(1);
    project.run(&FROM).exits(0);
    copy.run(&[&["bless"][..], &options].concat()).exits(0);
    assert_eq!(project.tree("golden"), copy.tree("golden"));
}

#[test]
fn a_report_is_refused_once_anything_that_was_checked_has_changed() {
    let failed = failed();
    let changes: [(Change, &str); 7] = [
        (|it| it.capture("a", &moving(4)), "no longer the capture"),
        (|it| it.remove("captures/a.raw.bin"), "no capture"),
        (|it| it.edit("golden/a/frames.snap", "ss 2", "ss 1"), "its goldens or their settings"),
        (|it| fs::remove_dir_all(it.path("golden/a")).unwrap(), "its goldens or their settings"),
        (|it| it.edit("golden/a/profile.toml", "\nname = ", "\n# Mine.\nname = "), "profile"),
        (|it| it.remove(&it.new_picture()), "a sound picture of frame 0"),
        (|it| it.remove("report/report.json"), "stopped before its verdict"),
    ];
    for (change, why) in changes {
        let project = failed.copy();
        change(&project);
        project.refuses(&["a"], why);
    }
    failed.refuses(&["--max-delta", "3"], "the settings are not those");
    failed.refuses(&["--renderer", "x {capture}"], "cannot be used with");
    failed.run(&["bless", "--from", "report/index.html"]).exits(2).says("give the report's folder");
    failed.capture("later", &moving(1));
    failed.refuses(&["later"], "the report does not have it");
    failed.remove("captures/new.raw.bin");
    failed.run(&FROM).exits(2).says("new: the capture that was checked is not in captures");
}

#[test]
fn a_run_that_was_incomplete_or_passed_is_refused() {
    let project = failed();
    let check =
        |options: &[&str]| project.run(&[&["check", "a", "--out=report"], options].concat());
    check(&["--renderer", &changed(), "--shard=1/2"]).exits(1);
    project.refuses(&[], "shard 1/2");
    check(&["--renderer", "no-such-renderer {capture}"]).exits(2);
    project.refuses(&[], "its check was incomplete");
    check(&["--renderer", &renderer("--frames 0,2")]).exits(1);
    project.refuses(&["--force"], "holds no new goldens");
    check(&["--renderer", &streaming("")]).exits(0);
    project.refuses(&[], "nothing to accept");
}

#[test]
fn a_report_chooses_no_path_no_setting_and_no_unchecked_picture() {
    let failed = failed();
    failed.write("outside/keep.txt", "mine");
    let outside = failed.path("outside").display().to_string();
    for name in ["../outside", &outside, "a/../../outside", "a/", ".", "", "A", "a\u{1b}[2J"] {
        let project = failed.copy();
        project.edit_report(|verdict| verdict["name"] = name.into());
        let run = project.run(&FROM).exits(2).says("is not in captures");
        assert!(!run.stderr.contains('\u{1b}'));
        fs::remove_dir_all(project.path("golden/new")).unwrap();
        assert!(["golden", "outside"].iter().all(|it| project.tree(it) == failed.tree(it)));
        assert_eq!(failed.tree("outside").len(), 1);
    }
    let loose = "vpxm-goldens 1\nmax-delta 200\nown-renderer\n";
    for (pointer, value, why) in [
        ("/basis/settings", json!(loose), "the settings are not those"),
        ("/basis/profile", json!("format = 2\nextends = \"../x.toml\""), "the report's profile"),
        ("/basis/profile", json!(null), "incomplete"),
        ("/frame_count", json!(u64::MAX), "incomplete"),
        ("/frames", json!({}), "incomplete"),
        ("/frames/1", json!("../x"), "32 hex digits"),
    ] {
        let project = failed.copy();
        project.edit_report(|verdict| *verdict["recording"].pointer_mut(pointer).unwrap() = value);
        project.refuses(&["a", "--force"], why);
    }
    failed.save(&failed.new_picture(), &picture(128, 128, |_, _| [9; 3]));
    failed.refuses(&["a"], "a sound picture of frame 0");
}

#[cfg(unix)]
#[test]
fn no_link_leads_a_write_out_of_the_store_or_a_file_into_a_report() {
    use std::os::unix::fs::symlink;
    let project = failed();
    project.write("outside/keep.txt", "mine");
    symlink("../outside", project.path("golden/new")).unwrap();
    project.refuses(&["new"], "is a symbolic link");

    let picture = project.new_picture();
    project.remove(&picture);
    symlink(project.path("outside/keep.txt"), project.path(&picture)).unwrap();
    project.refuses(&["a"], "a sound picture of frame 0");
    project.run(&["merge", "report", "--out=merged"]).exits(2).says("is a symbolic link");
}

#[test]
fn a_check_within_another_program_writes_only_when_it_fails() {
    let project = failed();
    let before = project.tree("");
    let check = |renderer: &str| {
        project.run(&["check", "a", "--embedded", "--out=report", "--renderer", renderer])
    };
    check(&streaming("")).exits(0);
    assert!(project.tree("") == before);
    let run = check(&changed()).exits(1).says("vpxm bless --from report a");
    assert!(!run.stdout.contains("reproduce") && !run.stdout.contains("--renderer"), "{run:#?}");
}
