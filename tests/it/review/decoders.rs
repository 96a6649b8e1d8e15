//! Running the user's decoder. Ours are shell scripts, and their captures hold the records behind a heading.

use std::io::Write;

use serde_json::{Value, json};
use vpxm::{GoldenError, GoldenStore};

use super::renderers::streaming;
use super::{Project, odd_in};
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
fn diff_decodes_each_capture_and_gives_no_offsets_in_the_output() {
    let (project, _) = foreign();
    let mut other = moving(11);
    other.eye([40.0, 0.0, 0.0]);
    other.commit();
    project.write("other.raw.bin", [b"HEAD", other.bytes()].concat());
    let args = ["diff", "foreign.raw.bin", "other.raw.bin", "--frames", "9,11"];
    let run = project.decode_with("decode", &args).exits(1).says("1 of 2 frames differs: frame 11");
    assert!(!run.stdout.contains("at bytes"), "{run:?}");
    assert_eq!(project.text("asked").lines().count(), 4);
    project.decode_with("exit 3", &args).exits(2);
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
        (r"decode; printf 'VPXM\10\0\0\0vpxm\77\0\0\0'", "has no known kind"),
        (r"decode; printf 'VPXM\10\0\0\0vpxm\21\0\0\0'", "no action 9 after the last view"),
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
fn frames_that_the_decoder_or_the_capture_lacks_get_a_warning() {
    let (project, bytes) = foreign();
    moving(4).save(project.path("4.bin"));
    project.write("cut.raw.bin", &bytes[4..bytes.len() - 2]);
    let hash = |body, capture| project.decode_with(body, &["hash", capture]).exits(0);
    hash("cat 4.bin", "plain.raw.bin").says("gave 4 frames, but the capture has 12 draw_scene");
    hash("cat plain.raw.bin", "cut.raw.bin").says("the capture was cut short");
    assert!(!hash("cat plain.raw.bin", "4.bin").stderr.contains("draw_scene"));
}

#[test]
fn a_decoder_is_ended_once_the_wanted_frames_have_come() {
    let (project, _) = foreign();
    // Inference first looks at megabytes of a pipe, which must not take thousands of processes to write.
    project.write("more", std::fs::read(project.path("plain.raw.bin")).unwrap().repeat(1000));
    let lifeline = project.lifeline();
    let body = "exec 3>lifeline; while :; do cat more; done; echo survived >&3";
    project.decode_with(body, &["hash", "foreign.raw.bin", "--frame", "1"]).exits(0);
    assert_eq!(lifeline.join().unwrap(), "");
}

/// The foreign capture as `a`, with goldens.
fn blessed(options: &[&str]) -> Project {
    let (project, bytes) = foreign();
    project.write("captures/a.raw.bin", bytes);
    project.decode_with("decode", &[&["bless"], options].concat()).exits(0);
    project
}

#[test]
fn the_store_says_that_a_decoder_was_used_and_never_which() {
    let project = blessed(&[]);
    assert_eq!(project.text("asked"), "0-\n", "it runs once");
    let (before, hashes) = (project.tree("golden"), project.run(&["hash", "plain.raw.bin"]).stdout);
    assert!(
        project
            .text("golden/a/frames.snap")
            .ends_with(&format!("own-decoder\nframes 12\n\n{hashes}"))
    );
    assert!(before.values().all(|bytes| memchr::memmem::find(bytes, b"decode.sh").is_none()));
    project.decode_with("decode", &["check"]).exits(0);
    for command in ["check", "bless"] {
        project.run(&[command]).exits(2).says("no --decoder is named");
    }
    project.decode_with("decode", &["bless"]).exits(0).says("unchanged");
    assert_eq!(project.tree("golden"), before);

    let store = GoldenStore::new(project.path("captures"), project.path("golden"));
    let error = store.check(&[]).unwrap_err().downcast::<GoldenError>().unwrap();
    assert!(error.failures[0].error.as_ref().unwrap().contains("--decoder"));
    store.with_decoder("tail -c +5 {capture}".parse().unwrap()).assert("a");
}

#[test]
fn a_failure_tells_the_decoder_from_the_capture_and_from_rasterization() {
    let project = blessed(&["--frames", "0-/4"]);
    odd_in(14, &[]).save(project.path("other.bin"));
    let verdict = |body| {
        let run = project.decode_with(body, &["check", "--json"]).exits(1);
        assert_eq!(project.text("asked").matches('-').count(), 1, "it runs once");
        serde_json::from_str::<Value>(&run.stdout).unwrap()["verdicts"][0].take()
    };
    let changed = verdict("cat other.bin");
    assert_eq!(changed["causes"], json!({"own_decoder": "0,4,8,12"}));
    for command in [&changed["accept"], &changed["findings"][0]["reproduce"]] {
        assert!(command.as_str().unwrap().contains(&format!("--decoder '{DECODER}'")), "{command}");
    }
    project.edit(
        "golden/a/frames.snap",
        &project.image("golden/a/000000.png").hash().to_string(),
        &"0".repeat(32),
    );
    project.remove("golden/a/000000.png");
    assert_eq!(verdict("decode")["findings"][0]["cause"], "rasterization");
    project.write("captures/a.raw.bin", [b"HEAD", odd_in(12, &[]).bytes()].concat());
    assert_eq!(verdict("decode")["causes"], json!({"capture": "0,4,8"}));
}

#[test]
fn a_decoder_that_crashes_or_stops_early_never_passes() {
    let own = streaming("").replace("{capture}", "plain.raw.bin --hide {capture}");
    for renderer in [&[][..], &["--renderer", &own]] {
        let project = blessed(&[&["--frames", "0,5"], renderer].concat());
        let before = project.tree("golden");
        moving(4).save(project.path("4.bin"));
        moving(8).save(project.path("8.bin"));
        for (body, code, message) in [
            ("decode; echo KeyError >&2; exit 3", 2, "KeyError"),
            ("cat 4.bin", 1, "your decoder's scene changed"),
            ("cat 8.bin", 1, "the decoder gave 8 frames, and there were 12"),
        ] {
            let run = |command| project.decode_with(body, &[&[command], renderer].concat());
            run("check").exits(code).says(message);
            run("bless").exits(2);
        }
        assert_eq!(project.tree("golden"), before);
    }
}

#[test]
fn a_shard_asks_the_decoder_for_its_own_frames_and_merges_only_with_its_like() {
    let project = blessed(&["--frames", "0-/3"]);
    project.decode_with("decode", &["check", "--shard=1/2", "--out=s1"]).exits(0);
    assert_eq!(project.text("asked"), "0\n6\n12-\n");
    project.run(&["check", "--shard=2/2", "--out=s2", "--decoder=tail -c +5 {capture}"]).exits(0);
    project.run(&["merge", "s1", "s2", "--out=all"]).exits(2).says("the same decoder");
}

#[test]
fn diff_draws_a_decoders_goldens_with_it_though_an_earlier_profile_is_stored() {
    let project = Project::new();
    project.capture("a", &odd_in(5, &[]));
    project.run(&["bless", "--keys", "0"]).exits(0);
    project.keep("golden");
    odd_in(5, &[3]).save(project.path("decoded.bin"));
    project.decode_with("cat decoded.bin", &["bless"]).exits(0);
    assert!(project.path("golden/a/profile.toml").exists());

    let diff = ["diff", "old/golden", "golden"];
    project.run(&diff).exits(1).says("not examined: frame 3");
    project.decode_with("cat decoded.bin", &diff).exits(1).says("frame 3: 1200 pixels changed");
    project.decode_with("exit 3", &diff).exits(2);
}
