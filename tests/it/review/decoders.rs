//! Running the user's decoder. Ours are shell scripts, and their captures hold the records behind a heading.

use std::io::Write;

use super::Project;
use crate::support::{Run, moving};

const DECODER: &str = "sh decode.sh {capture} {frames}";

/// `plain.raw.bin`, and the same behind a heading as `foreign.raw.bin`, which vpxm cannot read by itself.
fn foreign() -> (Project, Vec<u8>) {
    let project = Project::new();
    moving(12).save(project.path("plain.raw.bin"));
    let bytes = [&b"HEAD"[..], &std::fs::read(project.path("plain.raw.bin")).unwrap()].concat();
    project.write("foreign.raw.bin", &bytes);
    (project, bytes)
}

impl Project {
    /// In the script, `decode` writes the records to stdout.
    fn decode_with(&self, body: &str, args: &[&str]) -> Run {
        let start = "capture=$1; cat $2 >>asked; decode() { tail -c +5 \"$capture\"; }";
        self.write("decode.sh", format!("{start}\n{body}\n"));
        self.write("asked", "");
        self.run(&[args, &["--decoder", DECODER]].concat())
    }
}

#[test]
fn each_command_runs_the_decoder_once_and_reads_its_output() {
    let (project, _) = foreign();
    project.run(&["hash", "foreign.raw.bin"]).exits(2);
    for (command, options, asked) in [
        ("hash", &[][..], "0-\n"),
        ("hash", &["--frames", "2,5-6"], "2\n5\n6\n"),
        ("hash", &["--frames", "3,7-"], "3\n7-\n"),
        ("hash", &["--frames", "-1"], "0-\n"),
        ("draws", &["--frame", "4"], "4\n"),
        ("pick", &["80,60", "--frame", "3", "--json"], "3\n"),
        ("render", &["--frame", "9", "-o", "out", "--format", "ppm", "--force"], "9\n"),
        ("export", &["--frame", "9", "-o", "out", "--force"], "9\n"),
    ] {
        let args = |capture| [&[command, capture], options].concat();
        let outputs = |run: Run| (run.exits(0).stdout, std::fs::read(project.path("out")).ok());
        let expected = outputs(project.run(&args("plain.raw.bin")));
        _ = std::fs::remove_file(project.path("out"));
        let actual = outputs(project.decode_with("decode", &args("foreign.raw.bin")));
        assert_eq!((actual, project.text("asked")), (expected, asked.into()), "{command}");
    }
    let bench = ["bench", "foreign.raw.bin", "--runs", "3", "--run-time", "0"];
    project.decode_with("decode", &bench).exits(0).says("12 frames");
    assert_eq!(project.text("asked"), "0-\n");
}

#[test]
fn a_step_with_no_end_still_lets_frames_be_skipped() {
    let (project, _) = foreign();
    project.decode_with("decode", &["hash", "foreign.raw.bin", "--frames", "0-/60"]).exits(0);
    let asked = project.text("asked");
    assert!(asked.starts_with("0\n60\n120\n") && asked.ends_with("-\n"));
}

#[test]
fn a_compressed_capture_reaches_the_decoder_as_a_plain_file() {
    let (project, bytes) = foreign();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&bytes).unwrap();
    project.write("packed.raw.bin.gz", packed.finish().unwrap());
    let hashes = project.decode_with("echo $1 >given; decode", &["hash", "packed.raw.bin.gz"]);
    assert_eq!(hashes.exits(0).stdout, project.run(&["hash", "plain.raw.bin"]).stdout);
    assert!(!project.path(project.text("given").trim()).exists(), "the copy was left behind");
}

#[test]
fn a_decoder_that_misbehaves_is_an_error_even_with_keep_going() {
    let (project, _) = foreign();
    for (body, message) in [
        ("decode; echo KeyError >&2; exit 3", "sh: it failed (exit status: 3)\n  KeyError"),
        ("decode | head -c 300; exit 4", "exit status: 4"),
        ("decode; printf VPXM", "ends within a record"),
        ("echo loading; decode", "print to stderr: not a VPXM capture: it starts with \"loading"),
        ("decode; echo all done here", "found \"all done"),
        ("true", "no frames"),
    ] {
        for command in [&["hash", "--keep-going"][..], &["bench"]] {
            project
                .decode_with(body, &[command, &["foreign.raw.bin"]].concat())
                .exits(2)
                .says(message);
        }
    }
    let hash = ["hash", "foreign.raw.bin", "--timeout", "0.2"];
    project.decode_with("sleep 100", &hash).exits(2).says("timed out");
    project
        .run(&["hash", "plain.raw.bin", "--decoder", "x {capture} {out}"])
        .exits(2)
        .says("{out}");
}

#[test]
fn a_decoder_is_ended_once_the_wanted_frames_have_come() {
    let (project, _) = foreign();
    let lifeline = project.lifeline();
    let body = "exec 3>lifeline; decode; while :; do decode; done; echo survived >&3";
    project.decode_with(body, &["hash", "foreign.raw.bin", "--frame", "1"]).exits(0);
    assert_eq!(lifeline.join().unwrap(), "");
}
