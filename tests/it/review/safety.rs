//! What must never pass, and what `bless` must never lose.

use std::fs;

use vpxm::Profile;
use vpxm_wire::protocol::{Fields, Role};

use super::{Project, odd_in};
use crate::support::{Builder, RED, moving, rect};

const POINTER: &str = "version https://git-lfs.github.com/spec/v1\n";

#[test]
fn a_run_that_stops_early_leaves_no_earlier_verdict() {
    let project = Project::blessed();
    for stopped in [
        &["check", "--captures", "typo"][..],
        &["check", "nobody"],
        &["diff", "typo.png", "captures"],
        &["merge", "typo"],
    ] {
        project.run(&["check", "--out", "out"]).exits(0);
        project.run(&[stopped, &["--out", "out"]].concat()).exits(2);
        assert!(project.tree("out").is_empty());
    }
    project.run(&["check", "--out", "vpxm-report"]).exits(0);
    project.run(&["check", "nobody"]).exits(2);
    assert!(project.tree("vpxm-report").is_empty());
}

#[test]
fn shards_must_have_had_the_same_capture_and_profile() {
    let project = Project::new();
    project.capture("a", &odd_in(2, &[]));
    project.run(&["bless"]).exits(0);
    project.run(&["check", "--shard", "1/2", "--out", "s1"]).exits(0);
    let second = |options: &[&str]| {
        project.run(&[&["check", "--shard", "2/2", "--out", "s2"], options].concat()).exits(0);
        project.run(&["merge", "s1", "s2", "--out", "all"])
    };
    second(&[]).exits(0);
    project.write("mine.toml", "extends = \"rel410\"\n");
    second(&["--profile", "mine.toml"]).exits(2).says("the same profile for a");
    project.capture("a", &odd_in(2, &[0]));
    second(&[]).exits(2).says("the same capture for a");
}

#[test]
fn an_archive_is_an_error_that_says_what_it_is() {
    let project = Project::blessed();
    project.write("captures/notes.docx", "PK\x03\x04");
    project.run(&["check"]).exits(0);
    for (file, bytes, what) in [
        ("bt9.raw.bin.xz", &b"\xfd7zXZ\0"[..], "compressed with xz"),
        ("bt9.dump", b"\xfd7zXZ\0", "compressed with xz"),
        ("BT9.ZIP", b"PK\x03\x04", "a zip archive"),
        ("short.7z", b"7z\xbc\xaf\x27\x1c", "a 7z archive"),
        ("all.tar.gz", b"\x1f\x8b", "a tar archive"),
    ] {
        project.write(&format!("captures/{file}"), bytes);
        for command in ["check", "bless"] {
            project
                .run(&[command])
                .exits(2)
                .says(&format!("{file} is {what}"))
                .says("gzip or zstd");
        }
        project.remove(&format!("captures/{file}"));
    }
}

#[test]
fn a_file_whose_name_has_goldens_is_a_capture_whatever_it_holds() {
    let project = Project::blessed();
    moving(2).save(project.path("captures/bt8.dump"));
    project.run(&["bless", "bt8.dump", "--external"]).exits(0);
    let before = project.tree("golden");
    for (text, what) in [(POINTER, "git lfs pull"), ("", "empty"), ("404", "not a VPXM capture")] {
        project.write("captures/bt8.dump", text);
        project.run(&["check"]).exits(2).says(what);
        project.run(&["bless", "--prune"]).exits(2).says(what);
    }
    assert_eq!(project.tree("golden"), before);
}

#[test]
fn a_picture_that_is_all_background_is_refused() {
    let project = Project::new();
    let covered = |colour| {
        let mut builder = Builder::flat();
        builder.shape(colour, &rect(-99.0, -99.0, 99.0, 99.0, -64.0));
        builder.commit();
        project.capture("a", &builder);
        project.run(&["bless"])
    };
    covered([0.0; 3]).exits(2).says("differs from the background");
    covered(RED).exits(0);
}

#[test]
fn goldens_are_shortened_only_by_force_whatever_state_the_snapshot_is_in() {
    let (project, path) = (Project::blessed(), "golden/short/frames.snap");
    let whole = project.text(path);
    project.capture("short", &moving(2));
    let (head, body) = whole.split_once("frames 3").unwrap();
    let conflict = format!("{head}<<<<<<< ours\nframes 3{body}=======\nframes 1\n>>>>>>> theirs\n");
    for text in [&conflict, head, &whole] {
        project.write(path, text);
        project.run(&["bless"]).exits(2).says("from 3 frames to 2");
        assert_eq!(project.key_frames("short"), [0, 1, 2]);
    }
    project.run(&["check"]).exits(1).says("to accept: vpxm bless --force short");
    project.write(path, conflict);
    project.remove("golden/short/origins.txt");
    project.run(&["bless"]).exits(2).says("from 3 frames to 2");
    project.run(&["bless", "--force", "short"]).exits(0);
    assert_eq!(project.key_frames("short"), [0, 1]);
}

#[test]
fn prune_refuses_where_captures_may_only_be_out_of_sight() {
    let project = Project::blessed();
    project.capture("night/short", &moving(3));
    project.capture("day/other", &moving(1));
    project.run(&["bless", "night"]).exits(0);
    let before = project.tree("golden");
    let prune = |captures| project.run(&["bless", "--captures", captures, "--prune"]).exits(2);
    prune("captures/day").says("none of the goldens");
    prune("captures/night").says("goldens named night/short");
    project.run(&["bless", "--captures", "typo", "--prune", "short"]).exits(2);
    project.remove("captures/night/short.raw.bin");
    project.write("captures/night shift.zip", "PK\x03\x04");
    prune("captures").says("a zip archive");
    assert_eq!(project.tree("golden"), before);

    fs::remove_dir_all(project.path("captures")).unwrap();
    project.capture("renamed", &moving(3));
    project.run(&["bless", "--prune", "short"]).exits(0).says("pruned");
    project.run(&["bless", "--prune", "--force"]).exits(0);
    project.run(&["check"]).exits(0).says("1 passed");
}

#[test]
fn a_users_numbered_picture_is_not_taken_for_a_key_frame() {
    let (project, path) = (Project::blessed(), "golden/long.run/000004.png");
    project.run(&["render", "captures/short.raw.bin", "-o", path]).exits(0);
    let mine = project.image(path);
    project.run(&["bless"]).exits(0);
    project.run(&["bless", "long.run", "--keys", "0,9"]).exits(0);
    assert_eq!(project.key_frames("long.run"), [0, 4, 9]);
    project.run(&["bless", "long.run", "--keys", "4"]).exits(2).says("000004.png");
    project.remove("captures/long.run.raw.bin");
    project.run(&["bless", "--prune"]).exits(0);
    assert_eq!((project.key_frames("long.run"), project.image(path)), (vec![4], mine));
}

/// A model that a few dcs nodes place, in a layout that inference can prove.
fn placed(frames: u32) -> Builder {
    let pod =
        "extends = 'rel410'\nscene.draw = 'placed'\ntypes.5 = { bytes = 96, words.matrix = 4 }";
    let mut builder = Builder::new(Profile::parse(pod).unwrap(), "/device~vpx");
    let shape = builder.shape(RED, &rect(0.0, 0.0, 9.0, 9.0, -32.0));
    let [lod, object] = [Role::Lod, Role::Object].map(|role| builder.node(role, Fields::None));
    builder.attach(lod, shape.geogroup);
    builder.attach(object, lod);
    for index in 0..5 {
        builder.place(object, [index as f32 * 20.0 - 50.0, 10.0, -32.0]);
    }
    (0..frames).for_each(|_| builder.commit());
    builder
}

#[test]
fn an_edited_profile_outlasts_a_new_capture_and_an_untouched_one_does_not() {
    let (project, path) = (Project::blessed(), "golden/short/profile.toml");
    let edited = project.text(path) + "# Checked against the headers.\n";
    project.write(path, &edited);
    project.edit("golden/long.run/profile.toml", "\n", "\r\n");
    project.capture("short", &placed(3));
    project.capture("long.run", &placed(40));
    project
        .run(&["bless"])
        .exits(0)
        .says("short: profile.toml was edited")
        .says("long.run: profile.toml now holds another");
    assert_eq!(project.text(path), edited);
    project.run(&["bless", "short", "--profile", "auto"]).exits(0).says("with any edits");
}

#[test]
fn bless_says_when_inference_finds_more_than_the_stored_profile() {
    let (project, advice) = (Project::new(), "`vpxm bless --profile auto a` takes it");
    project.capture("a", &placed(2));
    project.run(&["bless", "--profile", "rel410"]).exits(0);
    project.run(&["bless"]).exits(0).says(advice);
    // As if an earlier release had inferred it.
    project.edit("golden/a/frames.snap", "chosen-profile\n", "");
    let before = project.tree("golden");
    project.run(&["bless"]).exits(0).says(advice);
    assert_eq!(project.tree("golden"), before);

    project.run(&["bless", "--profile", "auto", "a"]).exits(0).says("frames 0-1 changed");
    project.write("mine.toml", "extends = 'golden/a/profile.toml'\n");
    for options in [&["bless"][..], &["bless", "--profile", "mine.toml"], &["bless"]] {
        assert!(!project.run(options).exits(0).stderr.contains("inference now"));
    }
}

#[test]
fn check_takes_the_option_that_its_damage_error_advises() {
    let project = Project::blessed();
    project.write("captures/short.raw.bin", [moving(3).bytes(), b"JUNKJUNKJUNK"].concat());
    project.run(&["check"]).exits(2).says("--keep-going");
    project.run(&["check", "--keep-going"]).exits(0).says("12 bytes were skipped");
}

#[test]
fn diagnostics_are_shown_for_each_kind_but_not_for_every_capture() {
    let project = Project::new();
    let mut odd = moving(1);
    odd.encoder.record(vpxm_wire::capture::Action(77), &[1]).unwrap();
    (0..9).for_each(|index| project.capture(&format!("c{index}"), &odd));
    project.write("captures/z.raw.bin", [moving(1).bytes(), b"VPXM\x40\0\0\0\0"].concat());
    for command in ["bless", "check"] {
        let said = project.run(&[command]).exits(0).stderr;
        let shown = |name: &str| said.contains(&format!("{name}.raw.bin"));
        assert!(shown("c2") && !shown("c3") && shown("z"), "{said}");
        assert!(said.contains("6 more captures") && said.contains("c3, c4"), "{said}");
    }
    project.run(&["check", "c8"]).exits(0).says("action 77");
}

#[test]
fn diff_refuses_a_named_frame_that_no_side_has() {
    let project = Project::blessed();
    for folder in ["a", "b"] {
        project
            .run(&["render", "captures/long.run.raw.bin", "--frames", "0,1,3", "-o", folder])
            .exits(0);
    }
    for (other, frames) in [("b", "1,2"), ("b", "0-3"), ("b", "2-"), ("b/000001.png", "1,2")] {
        project.run(&["diff", "a", other, "--frames", frames]).exits(2).says("there is no frame 2");
    }
    for frames in ["all", "1-", "0,3", "-1"] {
        project.run(&["diff", "a", "b", "--frames", frames]).exits(0);
    }
}
