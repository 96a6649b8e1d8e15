//! Goldens of chosen frames, and goldens with a tolerance.

use serde_json::json;

use super::{CRIMSON, Project, odd_in, recoloured};
use crate::support::{Builder, moving};

/// Three frames whose 1,200 crimson pixels have `steps` more red, in linear light.
fn redder(steps: u8) -> Builder {
    recoloured(3, |_| [CRIMSON[0] + f32::from(steps) / 255.0, CRIMSON[1], CRIMSON[2]]).0
}

#[test]
fn only_the_chosen_frames_count_and_the_choice_is_remembered() {
    let project = Project::new();
    project.capture("a", &odd_in(25, &[]));
    project.run(&["bless", "--frames", "30"]).exits(2).says("there is no frame 30");
    project.run(&["bless", "--frames", "0-/10,-1"]).exits(0);
    assert_eq!(project.key_frames("a"), [0, 10, 20, 24]);
    project.run(&["bless"]).exits(0).says("unchanged");

    project.capture("a", &odd_in(25, &[9, 10, 11]));
    let verdict = project.verdict(&["check"], 1);
    assert_eq!((&verdict["compared"], &verdict["differing"]), (&json!(4), &json!("10")));
    let shard =
        |shard, code| project.verdict(&["check", "--shard", shard], code)["compared"].take();
    assert_eq!([shard("1/2", 0), shard("2/2", 1)], [2, 2]);
    project.capture("a", &odd_in(32, &[]));
    assert_eq!(project.verdict(&["check"], 1)["extra"], "30-31");
    project.capture("a", &odd_in(15, &[]));
    assert_eq!(project.verdict(&["check"], 1)["lost"], "20,24");
    project.run(&["bless"]).exits(2).says("shorten");

    project.edit("golden/a/frames.snap", "\n10 ", "\n11 ");
    project.run(&["check"]).exits(2).says("is due");
}

#[test]
fn a_tolerance_forgives_what_it_says_and_does_not_drift() {
    let project = Project::new();
    project.capture("a", &redder(0));
    let bless = ["bless", "--gamma", "linear", "--keys", "0", "--max-delta", "3"];
    project.run(&bless).exits(0).says("3 pictures in");
    let pictures =
        || project.tree("golden/a").into_iter().filter(|it| !it.0.ends_with("origins.txt"));
    let before = Vec::from_iter(pictures());

    project.capture("a", &redder(2));
    project.run(&["check", "--out", "out"]).exits(0).says("2 of --max-delta 3");
    assert!(project.text("out/summary.md").contains("2 of --max-delta 3"));
    let used = project.verdict(&["check"], 0)["tolerance"]["used"].take();
    assert_eq!(used, json!({"frames": 3, "max_delta": 2, "max_pixels": 0, "edge_pixels": 0}));
    project.run(&["bless"]).exits(0).says("3 within tolerance");
    assert_eq!(Vec::from_iter(pictures()), before);

    project.capture("a", &redder(4));
    project.run(&["check"]).exits(1).says("with --max-delta 4, or with --max-pixels 1200");
    project.run(&["bless"]).exits(0).says("frames 0-2 changed");
    project.remove("golden/a/000001.png");
    project.run(&["check"]).exits(1).says("unusable");
    project.run(&["bless", "--max-delta", "0"]).exits(0);
    assert_eq!(project.key_frames("a"), [0]);
}

#[test]
fn an_ignored_rectangle_covers_just_its_pixels() {
    let project = Project::new();
    redder(0).save(project.path("old.bin"));
    redder(40).save(project.path("new.bin"));
    let diff = |rects: &[&str], code| {
        let options = rects.iter().flat_map(|rect| ["--ignore", rect]);
        let args = Vec::from_iter(["diff", "old.bin", "new.bin"].into_iter().chain(options));
        project.verdict(&args, code)["findings"][0]["change"]["pixels"].clone()
    };
    assert_eq!(diff(&["74,44,29,40"], 1), 40);
    assert_eq!(diff(&["74,45,4000000000,39", "900,0,5,900"], 1), 30);
    diff(&["74,44,30,1", "74,45,30,39"], 0);

    project.capture("a", &redder(0));
    project.run(&["bless", "--ignore", "74,44,30,40"]).exits(0);
    project.capture("a", &redder(40));
    project.run(&["check"]).exits(0);
    project.run(&["bless", "--ignore", "1,2,0,4"]).exits(2).says("X,Y,W,H");
}

#[test]
fn render_refuses_a_format_that_it_cannot_write() {
    let project = Project::new();
    moving(2).save(project.path("a.bin"));
    let render = |out| project.run(&["render", "a.bin", "--frames", "all", "-o", out]);
    render("x.npy").exits(2).says("cannot write that format");
    assert!(!project.path("x.npy").exists());
    for out in ["x.npy/", "run.v2", "x.ppm"] {
        render(out).exits(0);
    }
    let frames = [0, 1].map(|frame| project.image(&format!("run.v2/00000{frame}.png")));
    let stream = frames.each_ref().map(|it| [&b"P6\n128 128\n255\n"[..], it.rgb()].concat());
    assert_eq!(std::fs::read(project.path("x.ppm")).unwrap(), stream.concat());
}
