//! The store and the reports on a system that misbehaves.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Output, Stdio};

use vpxm_base::files::{Access, FolderLock};

use super::{Project, odd_in};
use crate::support::{BINARY, Run, moving};

impl Project {
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.path("")).args(args).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs vpxm where a file cannot grow past 4 KiB or so, after the shell commands in `setup`.
    fn run_cramped(&self, setup: &str, args: &[&str]) -> Output {
        let script = format!("{setup}; ulimit -c 0; ulimit -f 8; exec \"$0\" \"$@\"");
        let mut shell = Command::new("sh");
        shell.current_dir(self.path("")).args(["-c", &script, BINARY]).args(args).output().unwrap()
    }

    /// Replaces `long.run` with a capture whose pictures are small, and whose snapshot is not.
    fn lengthened() -> Self {
        let project = Self::blessed();
        project.capture("long.run", &odd_in(300, &[]));
        project
    }
}

#[test]
fn a_bless_killed_while_it_writes_leaves_the_old_goldens() {
    let project = Project::lengthened();
    let before = project.tree("golden/long.run");
    // Passing the limit raises a signal that kills, after the pictures and within the snapshot.
    assert_eq!(project.run_cramped(":", &["bless"]).status.code(), None);
    assert_eq!(project.key_frames(".vpxm-bless/new").len(), 16);
    assert_eq!(project.tree("golden/long.run"), before);

    project.capture("long.run", &moving(40));
    project.run(&["check"]).exits(0);
    project.run(&["bless"]).exits(0);
    assert!(!project.path("golden/.vpxm-bless").exists());
    assert_eq!(project.tree("golden/long.run"), before);
}

#[test]
fn a_bless_killed_between_its_two_renames_is_read_through_and_undone() {
    let project = Project::blessed();
    project.write("golden/short/notes.md", "mine");
    let before = project.tree("golden");
    project.write("golden/.vpxm-bless/name", "short");
    project.write("golden/.vpxm-bless/new/frames.snap", "the next goldens");
    fs::create_dir(project.path("golden/.vpxm-bless/old")).unwrap();
    fs::rename(project.path("golden/short"), project.path("golden/.vpxm-bless/old/short")).unwrap();
    project.run(&["check"]).exits(0).says("2 passed");
    fs::create_dir(project.path("golden/short")).unwrap();
    project.run(&["check"]).exits(0).says("2 passed");
    project.run(&["bless", "long.run"]).exits(0);
    assert_eq!(project.tree("golden"), before);
}

/// A limit on file size fails a write part-way as a full disk does, and needs no privilege.
#[test]
fn a_full_disk_loses_nothing_and_is_named() {
    let project = Project::lengthened();
    project.run(&["check", "short", "--out", "out"]).exits(0);
    let before = project.tree("golden");
    let cramped = |args| Run::from(project.run_cramped("trap '' XFSZ", args)).exits(2);
    cramped(&["bless"]).says("cannot write").says("File too large");
    cramped(&["check", "short", "--out", "out"]).says("File too large");
    assert_eq!(project.tree("golden"), before);
    assert!(
        project.tree("out").is_empty(),
        "neither the old verdict nor part of the new one is left"
    );
    let movie = [
        "render",
        "captures/long.run.raw.bin",
        "--frames",
        "all",
        "--mode",
        "wireframe",
        "-o",
        "a.apng",
    ];
    cramped(&movie).says("cannot write a.apng").says("File too large");
}

#[test]
fn a_read_only_folder_can_be_checked_but_not_blessed() {
    const NOBODY: u32 = 65534;
    let project = Project::lengthened();
    let before = project.tree("golden");
    // Root writes anywhere, so it runs as another user, who needs a copy of the binary within reach.
    let is_root = project.path("").metadata().unwrap().uid() == 0;
    let shell = |script| {
        Command::new("sh").current_dir(project.path("")).args(["-c", script, BINARY]).status()
    };
    assert!(shell("cp \"$0\" vpxm && chmod -R a+rX,a-w .").unwrap().success());
    let run = |args: &[&str]| {
        let mut command = Command::new(project.path("vpxm"));
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        Run::from(command.current_dir(project.path("")).args(args).output().unwrap())
    };
    let runs =
        [&["bless"][..], &["bless", "short"], &["check"], &["check", "--out", "out"]].map(run);
    fs::set_permissions(project.path(""), Permissions::from_mode(0o700)).unwrap();
    assert!(shell("chmod -R u+w .").unwrap().success());

    let [bless, needless, check, report] = runs;
    bless.exits(2).says("Permission denied");
    needless.exits(0).says("unchanged");
    check.exits(1).says("no report").says("1 failed, 1 passed");
    report.exits(2).says("Permission denied");
    assert_eq!(project.tree("golden"), before);
}

#[test]
fn a_second_run_waits_for_the_first_and_says_so() {
    let project = Project::blessed();
    for (folder, args) in
        [("golden", &["bless"][..]), ("golden", &["check"]), ("out", &["check", "--out", "out"])]
    {
        let lock = FolderLock::acquire(&project.path(folder), Access::Write, &|_| {}).unwrap();
        let mut child = project.command(args).spawn().unwrap();
        let said = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        assert!(said.ends_with(&format!("waiting for another vpxm run to finish with {folder}")));
        drop(lock);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn runs_at_once_never_see_or_leave_a_mixture() {
    let project = Project::blessed();
    let commands = [
        &["bless", "--ss", "1", "--keys", "all"][..],
        &["check"],
        &["bless", "--gamma", "linear", "--keys", "5-9,0"],
        &["check"],
    ];
    for child in commands.map(|args| project.command(args).spawn().unwrap()) {
        Run::from(child.wait_with_output().unwrap()).exits(0);
    }
    project.run(&["check"]).exits(0);
    assert!(project.text("golden/short/frames.snap").contains("ss 1\ngamma linear"));
}

#[test]
fn names_that_differ_only_in_case_never_share_a_store() {
    let project = Project::blessed();
    let before = project.tree("golden");
    fs::rename(project.path("captures/short.raw.bin"), project.path("captures/SHORT.raw.bin"))
        .unwrap();
    project.run(&["bless"]).exits(2).says("differ only in letter case");
    project.capture("short", &moving(1));
    // A file system that ignores case has kept just one of the two.
    if project.tree("captures").len() == 3 {
        project.run(&["bless"]).exits(2).says("differ only in letter case");
        project.run(&["check"]).exits(2).says("2 could not be compared, 1 passed");
    }
    assert_eq!(project.tree("golden"), before);
}

#[test]
fn nothing_is_written_or_removed_through_a_link() {
    let project = Project::lengthened();
    fs::create_dir(project.path("outside")).unwrap();
    for (inside, outside) in
        [("golden/short", "short"), ("golden/long.run/000000.png", "first.png")]
    {
        let outside = project.path("outside").join(outside);
        fs::rename(project.path(inside), &outside).unwrap();
        symlink(outside, project.path(inside)).unwrap();
    }
    let before = project.tree("outside");
    project.run(&["check", "short"]).exits(0);
    project.run(&["bless", "--gamma", "linear"]).exits(2).says("golden/short is a symbolic link");
    assert!(
        !project.path("golden/long.run/000000.png").is_symlink(),
        "it was replaced, not followed"
    );
    project.remove("captures/short.raw.bin");
    project.run(&["bless", "--prune"]).exits(2).says("symbolic link");
    symlink(project.path("outside"), project.path("golden/.vpxm-bless")).unwrap();
    project.run(&["bless", "long.run"]).exits(2).says("symbolic link");

    fs::create_dir(project.path("out")).unwrap();
    for (link, target) in [("out/images", "outside"), ("out/index.html", "outside/first.png")] {
        symlink(project.path(target), project.path(link)).unwrap();
        project.run(&["check", "--out", "out"]).exits(2).says("symbolic link");
        project.remove(link);
    }
    assert_eq!(project.tree("outside"), before);
}

#[test]
fn a_closed_pipe_does_not_change_the_verdict() {
    let project = Project::blessed();
    project.capture("long.run", &moving(300));
    for args in [&["check"][..], &["diff", "captures/short.raw.bin", "captures/long.run.raw.bin"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::from(project.command(args).stdout(writer).output().unwrap()).exits(1);
        assert_eq!(run.stderr, "");
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let args =
        ["diff", "golden/short/000000.png", "golden/short/000002.png", "--image", "/dev/stdout"];
    Run::from(project.command(&args).stdout(writer).output().unwrap()).exits(1);
}

#[test]
fn a_signal_leaves_no_temporary_file_and_an_ignored_one_stays_ignored() {
    let (project, capture) = (Project::new(), moving(3));
    for (setup, signals) in [(":", "TERM"), ("trap '' HUP", "HUP TERM")] {
        let script =
            format!("{setup}; exec \"$0\" render - --profile rel410 --frames all -o a.y4m");
        let mut shell = Command::new("sh");
        shell.current_dir(project.path("")).args(["-c", &script, BINARY]).stdin(Stdio::piped());
        let mut child = shell.spawn().unwrap();
        // The pipe stays open, so the run cannot end by itself.
        let mut pipe = child.stdin.take().unwrap();
        pipe.write_all(capture.bytes()).unwrap();
        while project.tree("").is_empty() {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::yield_now();
        }
        let kill = format!("for signal in {signals}; do kill -s $signal {}; done", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
        assert!(project.tree("").is_empty());
    }
}
