//! The rules of `bless` and `check`.

use std::fs;
use std::io::Write;

use vpxm::GoldenStore;

use super::{Project, odd_in, picture};
use crate::support::{BLUE, Builder, moving, rect};

#[test]
fn a_change_fails_until_it_is_blessed_and_nothing_else_moves() {
    let project = Project::blessed();
    let before = project.tree("golden");
    project.run(&["bless"]).exits(0).says("unchanged");
    project.run(&["check"]).exits(0).says("2 passed");
    assert!(!project.path("vpxm-report").exists());
    project.capture("short", &odd_in(3, &[1]));
    project.run(&["check"]).exits(1).says("1 failed, 1 passed").says("to accept: vpxm bless short");
    assert_eq!(project.tree("golden"), before);

    project.capture("long.run", &moving(41));
    project.run(&["bless", "short"]).exits(0);
    project.run(&["check", "captures/short.raw.bin"]).exits(0);
    assert!(project.text("vpxm-report/summary.md").contains("1 passed"), "the old failure is gone");
    let after = project.tree("golden");
    assert!(before.iter().filter(|it| it.0.starts_with("long.run")).all(|it| after[it.0] == *it.1));
}

#[test]
fn key_frames_spread_from_first_to_last_and_choices_are_remembered() {
    let project = Project::blessed();
    assert_eq!(project.key_frames("short"), [0, 1, 2]);
    assert_eq!(
        project.key_frames("long.run"),
        [0, 2, 5, 7, 10, 13, 15, 18, 20, 23, 26, 28, 31, 33, 36, 39]
    );
    project.write("golden/long.run/notes.md", "mine");
    project
        .run(&["bless", "long.run", "--keys", "3,10-/20,-1", "--ss", "1", "--far", "inf"])
        .exits(0);
    project.capture("long.run", &moving(55));
    project.run(&["bless"]).exits(0).says("frames 40-54 changed");
    assert_eq!(project.key_frames("long.run"), [3, 10, 30, 50, 54]);
    assert!(project.text("golden/long.run/frames.snap").contains("ss 1\ngamma dac\nfar inf\n"));
    assert_eq!(project.text("golden/long.run/notes.md"), "mine");
    project.run(&["check"]).exits(0);
    project.run(&["bless", "short", "--keys", "7"]).exits(2).says("3 frames");
    project.run(&["bless", "--reset"]).exits(0);
    assert_eq!(project.key_frames("long.run").len(), 16);
}

#[test]
fn the_snapshot_holds_what_hash_prints() {
    let project = Project::blessed();
    let hashes = project.run(&["hash", "captures/long.run.raw.bin"]).stdout;
    assert!(project.text("golden/long.run/frames.snap").ends_with(&format!("\n\n{hashes}")));
}

#[test]
fn a_frame_without_a_picture_counts_too() {
    let project = Project::new();
    project.capture("a", &odd_in(40, &[]));
    project.run(&["bless"]).exits(0);
    project.capture("a", &odd_in(40, &[3, 4, 37]));
    let verdict = project.verdict(&["check"], 1);
    assert_eq!((&verdict["differing"], &verdict["first_differing"]), (&"3-4,37".into(), &3.into()));
}

#[test]
fn the_printed_command_reproduces_the_failing_frame() {
    let project = Project::new();
    project.capture("it's a run", &odd_in(3, &[]));
    project.run(&["bless", "--ss", "4", "--gamma", "linear"]).exits(0);
    project.capture("it's a run", &odd_in(3, &[2]));
    let verdict = project.verdict(&["check"], 1);
    let run = |command: &serde_json::Value| {
        let words = shell_words::split(command.as_str().unwrap()).unwrap();
        project.run(&words.iter().skip(1).map(String::as_str).collect::<Vec<_>>()).exits(0);
    };
    run(&verdict["findings"][0]["reproduce"]);
    let actual = verdict["findings"][0]["pictures"]["actual"].as_str().unwrap();
    assert_eq!(project.image("frame-2.png"), project.image(&format!("vpxm-report/{actual}")));
    run(&verdict["accept"]);
    project.run(&["check"]).exits(0);
}

#[test]
fn nothing_passes_by_absence() {
    let project = Project::blessed();
    project.run(&["check", "nobody"]).exits(2).says("nobody");
    project.capture("short", &moving(2));
    assert_eq!(project.verdict(&["check", "short"], 1)["lost"], "2");
    project.capture("short", &moving(5));
    assert_eq!(project.verdict(&["check", "short"], 1)["extra"], "3-4");
    project.capture("short", &moving(0));
    project.run(&["check"]).exits(2).says("no frames").says("1 passed");
    project.remove("captures/short.raw.bin");
    project.run(&["check"]).exits(1).says("its goldens have no capture");
    project.run(&["check", "long.run"]).exits(0);
    project.run(&["check", "long.run", "short"]).exits(2);
    project.capture("new", &moving(1));
    project.run(&["check", "new"]).exits(1).says("no goldens");
    fs::remove_dir_all(project.path("captures")).unwrap();
    project.run(&["check"]).exits(2).says("no captures");
    project.run(&["bless", "--prune"]).exits(2);
    assert_eq!(project.key_frames("short").len(), 3);
}

#[test]
fn only_prune_removes_goldens_and_never_external_ones() {
    let project = Project::blessed();
    project.capture("big/match", &moving(2));
    project.run(&["bless", "big", "--external"]).exits(0);
    project.run(&["bless"]).exits(0);
    project.remove("captures/big/match.raw.bin");
    project.run(&["check"]).exits(0).says("1 skipped");
    project.run(&["check", "big/match"]).exits(2).says("skipped");
    project.remove("captures/short.raw.bin");
    project.run(&["bless"]).exits(0).says("--prune");
    assert!(project.path("golden/short").exists());
    project.run(&["bless", "--prune"]).exits(0).says("pruned");
    assert!(!project.path("golden/short").exists());
    assert_eq!(project.key_frames("big/match"), [0, 1]);
}

#[test]
fn a_corrupt_picture_fails_and_bless_mends_it() {
    let (project, path) = (Project::blessed(), "golden/short/000001.png");
    let (good, before) = (project.image(path), project.tree("golden"));
    let touched = |x, y| if (x, y) == (5, 6) { [0, 0, 1] } else { good.pixel(x, y) };
    project.save(path, &picture(128, 128, touched));
    project.run(&["check"]).exits(1).says("1 pixel changed, by up to 1, within 5,6 to 5,6");
    project.save(path, &picture(128, 127, touched));
    project.run(&["check"]).exits(1).says("128x127");
    project.write(path, "version https://git-lfs.github.com/spec/v1\n");
    project.run(&["check"]).exits(1).says("Git LFS pointer");
    project.remove(path);
    project.run(&["check"]).exits(1).says("000001.png");
    project.run(&["bless"]).exits(0);
    assert_eq!(project.tree("golden"), before);
}

#[test]
fn goldens_saved_another_way_pass_and_stay() {
    let project = Project::blessed();
    project.save("golden/short/000001.png", &project.image("golden/short/000001.png"));
    for file in ["frames.snap", "origins.txt", "profile.toml"] {
        project.edit(&format!("golden/short/{file}"), "\n", "\r\n");
    }
    let before = project.tree("golden");
    project.run(&["check"]).exits(0);
    project.run(&["bless"]).exits(0);
    assert_eq!(project.tree("golden"), before);
}

#[test]
fn bless_refuses_damage_blank_captures_and_cuts_that_shorten() {
    let project = Project::blessed();
    let (before, two, path) = (project.tree("golden"), moving(2), "captures/short.raw.bin");
    project.write(path, [two.bytes(), b"JUNKJUNKJUNK"].concat());
    project
        .run(&["bless", "--force"])
        .exits(2)
        .says(&two.bytes().len().to_string())
        .says("long.run");
    let mut blank = Builder::flat();
    blank.shape(BLUE, &rect(-9.0, -9.0, 9.0, 9.0, 64.0));
    blank.commit();
    project.capture("short", &blank);
    project.run(&["bless"]).exits(2).says("no frame draws anything");
    project.write(path, &two.bytes()[..two.bytes().len() - 5]);
    project.run(&["bless"]).exits(2).says("from 3 frames to 1");
    assert_eq!(project.tree("golden"), before);
    project.run(&["bless", "--force"]).exits(0).says("cut short");
    assert_eq!(project.key_frames("short"), [0]);
}

#[test]
fn captures_are_found_by_content_and_named_by_path() {
    let project = Project::new();
    let mut compressed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    compressed.write_all(moving(1).bytes()).unwrap();
    project.write("captures/night/bt8.v2 final.raw.bin.gz", compressed.finish().unwrap());
    project.write("captures/BT9.RAW.BIN", moving(1).bytes());
    project.write("captures/fifo.dump", moving(1).bytes());
    project.write("captures/README.md", "VPXM captures live here.");
    project.write("captures/._BT9.RAW.BIN", "resource fork");
    project.run(&["bless"]).exits(0);
    for name in ["night/bt8.v2 final", "BT9", "fifo.dump"] {
        assert_eq!(project.key_frames(name), [0]);
    }
    project.write("captures/broken.bin", "not one");
    project.run(&["check"]).exits(2).says("not a VPXM capture").says("3 passed");
}

#[test]
fn names_that_would_share_a_folder_are_errors() {
    let project = Project::blessed();
    project.capture("short/inner", &moving(1));
    project.run(&["bless"]).exits(2).says("one name is the other's folder");
    project.remove("captures/short.raw.bin");
    project.run(&["bless"]).exits(2).says("--prune");
    project.run(&["bless", "--prune"]).exits(0);
    project.write("captures/long.run.raw.bin.gz", moving(40).bytes());
    project.run(&["check"]).exits(2).says("have the same name").says("1 passed");
}

#[test]
fn a_chosen_profile_outlasts_a_new_capture() {
    let project = Project::new();
    project.capture("a", &moving(1));
    project.write("mine.toml", "extends = \"rel410\"\n");
    project.run(&["bless", "--profile", "mine.toml"]).exits(0);
    project.remove("mine.toml");
    project.capture("a", &moving(2));
    project.run(&["bless"]).exits(0);
    assert!(project.text("golden/a/profile.toml").contains("name = \"mine\""));
    project.run(&["bless", "--profile", "auto"]).exits(0);
    assert!(project.text("golden/a/profile.toml").contains("name = \"rel410\""));
}

#[test]
fn the_library_agrees_with_the_command() {
    let project = Project::blessed();
    let store = GoldenStore::new(project.path("captures"), project.path("golden"));
    store.check(&[]).unwrap();
    project.capture("short", &odd_in(3, &[]));
    store.assert("long.run");
    let panic = std::panic::catch_unwind(|| store.assert("short")).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("the capture's bytes changed"));
    assert!(store.check(&["nobody"]).is_err());
}

#[test]
fn a_capture_can_be_named_as_a_shell_completes_it() {
    let project = Project::blessed();
    project.capture("set/one", &moving(1));
    project.run(&["bless", "one.raw.bin"]).exits(2).says("no capture");
    project.run(&["bless", "set/one.raw.bin"]).exits(0).says("set/one: 1 frame");
    project.run(&["check", "short.raw.bin"]).exits(0).says("short: 3 frames").says("1 passed");
    project.run(&["check", "captures/set/"]).exits(0).says("set/one").says("1 passed");
    project.run(&["check", "./captures"]).exits(0).says("3 passed");
    moving(1).save(project.path("elsewhere.raw.bin"));
    project.run(&["bless", "elsewhere.raw.bin"]).exits(2).says("--captures");
}
