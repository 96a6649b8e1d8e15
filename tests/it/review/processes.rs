//! Renderers that misbehave, as shell scripts.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use super::Project;
use crate::support::{BINARY, Run};

const COMMAND: &str = "sh draw.sh {capture} {frames}";

impl Project {
    /// In the script, `draw` writes the frames that were asked for to stdout.
    fn script(&self, body: &str) {
        let program = shell_words::quote(BINARY);
        let draw = format!(
            "draw() {{ {program} render \"$capture\" --frames @\"$frames\" --format ppm; }}"
        );
        self.write("draw.sh", format!("capture=$1 frames=$2\n{draw}\n{body}\n"));
    }

    fn check_with(&self, body: &str, options: &[&str]) -> Run {
        self.script(body);
        self.run(&[&["check", "--renderer", COMMAND], options].concat())
    }

    /// Every process of a script that opens this holds it until it ends, and the reader waits for that.
    pub(super) fn lifeline(&self) -> std::thread::JoinHandle<String> {
        let path = self.path("lifeline");
        assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
        std::thread::spawn(move || std::fs::read_to_string(path).unwrap())
    }
}

const HANG: &str =
    "exec 3>lifeline; (sleep 100; echo survived >&3) & echo started >&3; touch ready; wait";

#[test]
fn each_shard_asks_only_for_its_own_frames() {
    let project = Project::blessed();
    project.run(&["bless", "long.run", "--frames", "0-/10"]).exits(0);
    for (shard, asked) in [("1/3", "0\n30\n"), ("2/3", "10\n"), ("3/3", "20\n")] {
        project.check_with("cp $frames asked; draw", &["long.run", "--shard", shard]).exits(0);
        assert_eq!(project.text("asked"), asked);
    }
    project.check_with("exit 1", &["long.run", "--shard", "5/5"]).exits(0);
}

#[test]
fn a_traceback_is_shown_once_with_its_lines() {
    let project = Project::blessed();
    project.script("printf 'Traceback:\\n  File a.py\\nKeyError: \\033[2J\\n' >&2; printf 'P6 9 9 255 '; exit 3");
    for command in [&["check", "--out", "out"][..], &["bless", "--force"]] {
        let run = project
            .run(&[command, &["--renderer", COMMAND]].concat())
            .exits(2)
            .says("exit status: 3");
        let text = run.stdout + &run.stderr;
        let lines: Vec<_> = text.lines().map(str::trim).collect();
        let traceback = ["Traceback:", "File a.py", "KeyError: \\u{1b}[2J"];
        assert_eq!(lines.windows(3).filter(|it| *it == traceback).count(), 1, "{text}");
    }
    assert!(project.text("out/summary.md").contains("\n    File a.py\n"));
}

#[test]
fn a_stream_that_is_not_what_was_asked_for_does_not_pass() {
    let project = Project::blessed();
    for (body, code, message) in [
        ("echo loading; draw", 2, "found \"loading"),
        ("draw; draw", 2, "more than the 3"),
        ("draw | head -c 60000", 2, "picture 2"),
        ("draw; exit 1", 2, "exit status: 1"),
        ("true", 2, "no PPM"),
        ("echo 0 >$frames; draw", 1, "2 missing frames"),
        ("draw; echo", 0, "3 frames"),
    ] {
        project.check_with(body, &["short"]).exits(code).says(message);
    }
}

#[test]
fn a_child_that_holds_the_stream_open_does_not_hold_up_the_verdict() {
    let project = Project::blessed();
    for (body, code, message) in [
        ("draw", 0, "3 frames"),
        ("echo 0 >$frames; draw", 1, "2 missing frames"),
        ("draw; exit 5", 2, "exit status: 5"),
    ] {
        let body = format!("(sleep 100; touch survived) &\n{body}");
        project.check_with(&body, &["short"]).exits(code).says(message);
        assert!(!project.path("survived").exists());
    }
}

#[test]
fn a_timeout_ends_the_renderer_and_its_children() {
    for command in [COMMAND, "sh draw.sh {capture} {frames} {out}"] {
        let project = Project::blessed();
        let lifeline = project.lifeline();
        project.script(HANG);
        project
            .run(&["check", "short", "--renderer", command, "--timeout", "2"])
            .exits(2)
            .says("timed out");
        assert_eq!(lifeline.join().unwrap(), "started\n");
    }
}

#[test]
fn a_signal_ends_the_renderer_and_its_children() {
    let project = Project::blessed();
    let lifeline = project.lifeline();
    project.script(HANG);
    let mut command = Command::new(BINARY);
    command.current_dir(project.path("")).args(["check", "short", "--renderer", COMMAND]);
    let mut child = command.spawn().unwrap();
    while !project.path("ready").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(lifeline.join().unwrap(), "started\n");
}

/// Each renderer waits until the other has started, so one at a time would time out.
#[test]
fn jobs_run_side_by_side() {
    let body = "touch started.$$; until [ $(ls started.* | wc -l) = 2 ]; do sleep 0.05; done; draw";
    Project::blessed().check_with(body, &["--jobs", "2", "--timeout", "60"]).exits(0);
}
