//! `vpxm diff` of two golden stores.

use serde_json::{Value, json};

use super::{Project, odd_in};

const DIFF: [&str; 3] = ["diff", "old/golden", "golden"];

impl Project {
    /// Copies a folder to one of the same name below `old`.
    pub(super) fn keep(&self, folder: &str) {
        for (path, bytes) in self.tree(folder) {
            self.write(&format!("old/{folder}/{}", path.display()), bytes);
        }
    }
}

/// Goldens of six frames with a picture of the first, and a copy.
fn blessed() -> Project {
    let project = Project::new();
    project.capture("pod/a", &crate::support::moving(6));
    project.run(&["bless", "--keys", "0"]).exits(0);
    project.keep("golden");
    project
}

fn changed_pixels(verdict: &Value) -> Vec<(u64, u64)> {
    let findings = verdict["findings"].as_array().unwrap().iter();
    findings.filter_map(|it| it["frame"].as_u64().zip(it["change"]["pixels"].as_u64())).collect()
}

#[test]
fn a_frame_with_no_picture_differs_and_is_drawn_if_both_captures_are_there() {
    let project = Project::new();
    project.capture("a", &odd_in(5, &[0]));
    project.run(&["bless", "--keys", "0"]).exits(0);
    project.keep("golden");
    project.run(&DIFF).exits(0).says("5 frames");
    project.capture("a", &odd_in(5, &[0, 3]));
    project.run(&["bless"]).exits(0);
    let verdict = project.verdict(&DIFF, 1);
    assert_eq!([&verdict["name"], &verdict["differing"], &verdict["unpictured"]], ["a", "3", "3"]);
    project.run(&DIFF).says("not examined: frame 3").says("the capture's bytes changed");

    odd_in(5, &[0]).save(project.path("old/captures/a.raw.bin"));
    for sides in [["old/golden", "golden"], ["old/golden/a", "golden/a"]] {
        let verdict = project.verdict(&["diff", sides[0], sides[1]], 1);
        assert_eq!(
            (changed_pixels(&verdict), &verdict["unpictured"]),
            (vec![(3, 1200)], &json!(null))
        );
        assert_eq!(verdict["findings"][0]["fields"][0]["field"], "diffuse");
    }
}

#[test]
fn other_settings_fail_and_each_side_is_drawn_with_its_own() {
    let project = blessed();
    project.run(&["bless", "--far", "10", "--force"]).exits(0);
    project.run(&DIFF).exits(1).says("the settings: none -> far 10");
    let all_of_both_shapes = Vec::from_iter((0..6).map(|frame| (frame, 30 * 40 + 35 * 45)));
    assert_eq!(changed_pixels(&project.verdict(&DIFF, 1)), all_of_both_shapes);
}

#[test]
fn moved_key_frames_are_not_missing() {
    let project = blessed();
    project.run(&["bless", "--keys", "4"]).exits(0);
    let verdict = project.verdict(&DIFF, 1);
    assert_eq!(
        [&verdict["summary"], &verdict["notes"][0]],
        ["the settings changed", "the settings: keys 0 -> keys 4"]
    );
}

#[test]
fn a_profile_counts_by_its_meaning() {
    let (project, profile) = (blessed(), "golden/pod/a/profile.toml");
    project.write(profile, project.text(profile).replace('\n', "\r\n") + "# mine\r\n");
    project.run(&DIFF).exits(0);
    project.edit(profile, "diffuse = 12", "diffuse = 11");
    project.run(&DIFF).exits(1).says("the profile changed").says("diffuse = 11");
}

#[test]
fn what_only_the_new_side_has_is_shown_by_its_sound_key_frames() {
    let project = blessed();
    project.capture("pod/a", &crate::support::moving(8));
    project.capture("b", &odd_in(3, &[1]));
    project.run(&["bless", "pod/a", "--keys", "0,5,7"]).exits(0);
    project.run(&["bless", "b", "--max-delta", "90"]).exits(0);
    project.save("golden/b/000002.png", &project.image("golden/b/000001.png"));
    let run = project.run(&[&DIFF[..], &["--out=report"]].concat()).exits(1);
    run.says("the settings: max-delta 90").says("000002.png does not match its hash");
    let report: Value = project.text("report/report.json").parse().unwrap();
    for (index, name, frames) in [(0, "b", &[0, 1][..]), (1, "pod/a", &[7])] {
        let findings = report["verdicts"][index]["findings"].as_array().unwrap().iter();
        let shown = findings.map(|it| it["pictures"]["actual"].as_str().unwrap());
        let shown = Vec::from_iter(shown.map(|it| project.image(&format!("report/{it}"))));
        let stored = frames.iter().map(|it| project.image(&format!("golden/{name}/{it:06}.png")));
        assert_eq!(shown, Vec::from_iter(stored));
    }
}

#[test]
fn the_goldens_own_tolerance_is_named_and_not_applied() {
    let project = Project::new();
    project.capture("a", &odd_in(1, &[]));
    project.run(&["bless", "--max-delta", "2"]).exits(0);
    project.keep("golden");
    project.capture("a", &odd_in(1, &[0]));
    project.run(&["bless"]).exits(0);
    project.run(&DIFF).exits(1).says("`check` forgives --max-delta 2");
}

#[test]
fn new_damaged_and_stray_files_are_named() {
    let project = blessed();
    project.write("golden/pod/a/notes.txt", "mine");
    project.run(&DIFF).exits(0).says("notes.txt");
    project.run(&[&DIFF[..], &["--flip"]].concat()).exits(2).says("no correction");
    project.run(&[&DIFF[..], &["--captures", "typo"]].concat()).exits(2).says("not a folder");
    std::fs::create_dir(project.path("none")).unwrap();
    project.run(&["diff", "none", "golden"]).exits(1).says("pod/a: only the second folder has it");
    project.write("golden/pod/a/000000.png", "spoiled");
    project.run(&DIFF).exits(1).says("unusable");
    project.write("golden/pod/a/frames.snap", "spoiled");
    project.run(&DIFF).exits(2).says("frames.snap");
    project.remove("golden/pod/a/frames.snap");
    project.run(&DIFF).exits(2).says("frames.snap");
}
