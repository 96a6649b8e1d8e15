//! `--renderer` and `--baseline`, with vpxm itself as the other program.

use serde_json::json;

use super::{Project, odd_in};
use crate::support::{BINARY, Builder, GREEN, RED, moving, rect};

pub fn renderer(options: &str) -> String {
    format!("{} render {{capture}} -o {{out}} {options}", shell_words::quote(BINARY))
}

#[test]
fn the_users_renderer_goes_through_the_same_store() {
    let (project, linear) = (Project::new(), renderer("--frames all --gamma linear"));
    project.capture("a b; $(touch x) {out}", &odd_in(3, &[]));
    project.run(&["bless", "--renderer", &linear]).exits(0);
    project.run(&["check", "--renderer", &linear]).exits(0);
    assert!(!project.path("x").exists());
    let names_command = |bytes: &Vec<u8>| memchr::memmem::find(bytes, b"{capture}").is_some();
    assert!(!project.tree("golden").values().any(names_command));

    let verdict = project.verdict(&["check", "--renderer", &renderer("--frames 0,2")], 1);
    assert_eq!(
        (&verdict["causes"], &verdict["lost"]),
        (&json!({"own_renderer": "0-2"}), &json!("1"))
    );
    assert_eq!(verdict["findings"][0]["blame"][0]["pixels"], 1200);
    assert_eq!(verdict["accept"], json!(null), "bless refuses a renderer that leaves a gap");
    let verdict = project.verdict(&["check", "--renderer", &renderer("--frames all")], 1);
    assert!(verdict["accept"].as_str().unwrap().contains("--renderer"));
    let verdict = project.verdict(&["check"], 1);
    assert_eq!(
        (&verdict["causes"], &verdict["accept"]),
        (&json!({"other_renderer": "0-2"}), &json!(null))
    );
}

#[cfg(unix)]
#[test]
fn a_usual_mistake_is_named_before_all_else() {
    let project = Project::new();
    project.capture("a", &moving(3));
    project.run(&["render", "captures/a.raw.bin", "--frames", "all", "-o", "drawn"]).exits(0);
    let copy = ["--renderer", "sh -c 'cp drawn/*.png $1' {capture} {out}"];
    project.run(&[&["bless", "--max-delta", "2"], &copy[..]].concat()).exits(0);
    for file in (0..3).map(|frame| format!("drawn/{frame:06}.png")) {
        let image = project.image(&file);
        project.save(&file, &super::picture(128, 128, |x, y| image.pixel(x, 127 - y)));
    }
    let run = project.run(&[&["check"], &copy[..]].concat()).exits(1);
    let first = run.stdout.lines().nth(1).unwrap().trim();
    assert_eq!(first, "mistake: the new picture is upside down");
}

#[test]
fn a_renderer_that_fails_or_leaves_gaps_blesses_nothing() {
    let project = Project::new();
    project.capture("short", &moving(3));
    project.run(&["bless", "--renderer", &renderer("--frames all")]).exits(0);
    let before = project.tree("golden");
    let bless = |command: &str| project.run(&["bless", "short", "--renderer", command]).exits(2);
    bless(&renderer("--frames 1-2")).says("no picture for frame 0");
    bless(&renderer("--frames 0-1")).says("no picture for frame 2");
    bless(&renderer("--frames 9")).says("there is no frame 9");
    bless("no-such-renderer {capture} {out}").says("cannot run no-such-renderer");
    bless("draw {out}").says("needs {capture}");
    assert_eq!(project.tree("golden"), before);
}

/// Draws the frames that it is asked for, on stdout.
pub fn streaming(options: &str) -> String {
    let program = shell_words::quote(BINARY);
    format!("{program} render {{capture}} --frames @{{frames}} --format ppm {options}")
}

#[test]
fn a_stream_gives_the_hashes_that_files_and_vpxm_give() {
    let project = Project::blessed();
    let hashes = |folder: &str| {
        project.text(&format!("{folder}/long.run/frames.snap")).replace("own-renderer\n", "")
    };
    let unasked =
        format!("{} render {{capture}} --frames all --format ppm", shell_words::quote(BINARY));
    for (folder, command) in
        [("a", streaming("")), ("b", unasked), ("c", renderer("--frames @{frames}"))]
    {
        project.run(&["bless", "--golden", folder, "--renderer", &command, "--jobs", "2"]).exits(0);
        assert_eq!(hashes(folder), hashes("golden"));
        project.run(&["check", "--renderer", &command, "--jobs", "2"]).exits(0);
    }
}

#[test]
fn bless_does_not_swap_one_renderers_goldens_for_anothers() {
    let (project, own) = (Project::blessed(), streaming("--gamma linear"));
    for command in [&["bless", "--renderer", &own][..], &["bless"]] {
        let before = project.tree("golden");
        project.run(command).exits(2).says("--force");
        assert_eq!(project.tree("golden"), before);
        project.run(&[command, &["--force"]].concat()).exits(0);
    }
}

#[test]
fn a_capture_that_vpxm_cannot_decode_is_tested_all_the_same() {
    let (project, program) = (Project::new(), shell_words::quote(BINARY));
    project.write("captures/a.raw.bin", "a format that only the user's renderer knows");
    moving(20).save(project.path("stand-in.bin"));
    // `--hide` takes the capture's path as a label, so the renderer does not read it.
    let command = |frames| {
        format!("{program} render stand-in.bin --hide {{capture}} --frames {frames} --format ppm")
    };
    let (all, asked) = (command("all"), command("@{frames}"));
    project.run(&["bless", "--renderer", &asked]).exits(2).says("give --frames an end");
    project
        .run(&["bless", "--renderer", &all])
        .exits(0)
        .says("cannot decode")
        .says("20 frames, 16 pictures");
    project.run(&["check", "--renderer", &asked]).exits(0);
    project.run(&["check", "--renderer", &(all.clone() + " --far 10")]).exits(1).says("no blame");
    assert_eq!(project.verdict(&["check", "--renderer", &command("0-17")], 1)["lost"], "18-19");
    moving(21).save(project.path("stand-in.bin"));
    assert_eq!(project.verdict(&["check", "--renderer", &all], 1)["extra"], "20");

    project.keep("golden");
    project.run(&["bless", "--renderer", &(all + " --far 10"), "--force"]).exits(0);
    assert_eq!(project.verdict(&["diff", "old/golden", "golden"], 1)["differing"], "0-19");
}

#[test]
fn the_old_renderer_supplies_a_before() {
    let project = Project::new();
    project.capture("a", &odd_in(4, &[]));
    project.run(&["bless", "--keys", "0", "--renderer", &streaming("")]).exits(0);
    let (old, new) = (streaming(""), streaming("--gamma linear"));
    let verdict = project.verdict(&["check", "--renderer", &new, "--baseline", &old], 1);
    let finding = &verdict["findings"][3];
    assert!(finding["notes"][0].as_str().unwrap().contains("matches the stored hash"));
    assert!(finding["change"]["pixels"].as_u64().unwrap() >= 1200);
}

#[test]
fn blame_is_left_out_where_the_renderer_sees_another_scene() {
    let (project, program) = (Project::new(), shell_words::quote(BINARY));
    let command = format!("{program} render seen.bin --hide {{capture}} --frames all --format ppm");
    // The renderer shows a small rectangle, where vpxm sees only the background.
    let seen = |colour| {
        let mut builder = Builder::flat();
        builder.shape(colour, &rect(-10.0, -10.0, 10.0, 10.0, -64.0));
        builder.commit();
        builder
    };
    let mut empty = Builder::flat();
    empty.commit();
    project.capture("a", &empty);
    seen(GREEN).save(project.path("seen.bin"));
    project.run(&["bless", "--renderer", &command]).exits(0);
    seen(RED).save(project.path("seen.bin"));
    let finding = project.verdict(&["check", "--renderer", &command], 1)["findings"][0].take();
    assert_eq!((&finding["change"]["pixels"], &finding["blame"]), (&json!(400), &json!([])));
    assert!(finding["notes"][0].as_str().unwrap().contains("not like the renderer's"));

    project.capture("a", &seen(GREEN));
    let verdict = project.verdict(&["check", "--renderer", &command], 1);
    assert_eq!(verdict["findings"][0]["blame"][0]["pixels"], 400);
}

#[test]
fn a_baseline_supplies_the_pictures_that_the_store_lacks() {
    let project = Project::new();
    project.capture("a", &moving(40));
    project.run(&["bless", "--keys", "0"]).exits(0);
    project.run(&["render", "captures/a.raw.bin", "--frame", "39", "-o", "blessed.png"]).exits(0);
    let hash = project.image("blessed.png").hash().to_string();
    project.edit("golden/a/frames.snap", &hash, &"0".repeat(32));
    let pictures = |verdict: serde_json::Value| verdict["findings"][0]["pictures"].clone();
    assert_eq!(pictures(project.verdict(&["check"], 1))["expected"], json!(null));

    let verdict = project.verdict(&["check", "--baseline", BINARY], 1);
    assert!(
        verdict["findings"][0]["notes"][0]
            .as_str()
            .unwrap()
            .contains("NOT the one that was blessed")
    );
    let expected = format!("vpxm-report/{}", pictures(verdict)["expected"].as_str().unwrap());
    assert_eq!(project.image(&expected), project.image("blessed.png"));
    project.run(&["check", "--baseline", "./no-such-build"]).exits(1).says("cannot run");
}

/// The old build is a script that draws the scene as it was blessed.
#[cfg(unix)]
#[test]
fn a_true_baseline_gives_the_changed_pixels_and_the_blame() {
    let project = Project::new();
    project.capture("a", &odd_in(40, &[]));
    odd_in(40, &[]).save(project.path("old.bin"));
    project.run(&["bless"]).exits(0);
    project.capture("a", &odd_in(40, &[3, 4]));
    // `sh render CAPTURE ...` runs the script named `render`.
    project.write(
        "render",
        format!("shift; exec {} render old.bin \"$@\"", shell_words::quote(BINARY)),
    );
    let verdict = project.verdict(&["check", "--baseline", "sh"], 1);
    let finding = &verdict["findings"][1];
    assert_eq!((&finding["frame"], &finding["blame"][0]["pixels"]), (&json!(4), &json!(1200)));
    assert!(finding["notes"][0].as_str().unwrap().contains("matches the stored hash"));
}
