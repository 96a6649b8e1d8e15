//! `--renderer` and `--baseline`, with vpxm itself as the other program.

use serde_json::json;

use super::{Project, odd_in};
use crate::support::{BINARY, moving};

fn renderer(options: &str) -> String {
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
    assert!(verdict["accept"].as_str().unwrap().contains("--renderer"));
    project.run(&["check"]).exits(1).says("drawn by another renderer");
}

#[test]
fn a_renderer_that_fails_or_leaves_gaps_blesses_nothing() {
    let project = Project::blessed();
    let before = project.tree("golden");
    let bless = |command: &str| project.run(&["bless", "short", "--renderer", command]).exits(2);
    bless(&renderer("--frames 1-2")).says("no picture for frame 0");
    bless(&renderer("--frames 0-1")).says("no picture for frame 2");
    bless(&renderer("--frames 9")).says("there is no frame 9");
    bless("no-such-renderer {capture} {out}").says("cannot run no-such-renderer");
    bless("draw {capture}").says("needs {out}");
    assert_eq!(project.tree("golden"), before);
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
