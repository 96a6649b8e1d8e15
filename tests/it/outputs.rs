//! The files that commands are told to write.

use std::fs::{self, File};
use std::process::Command;

use tempfile::TempDir;
use vpxm_image::Picture;

use crate::support::{BINARY, Run, moving, vpxm, vpxm_with_stdin};

/// With two captures that differ in frame 0, `a.bin` and `b.bin`.
fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    moving(3).save(folder.path().join("a.bin"));
    let mut other = moving(0);
    other.eye([9.0, 0.0, 0.0]);
    other.commit();
    other.save(folder.path().join("b.bin"));
    folder
}

fn run(folder: &TempDir, line: &str) -> Run {
    vpxm(folder, &line.split(' ').collect::<Vec<_>>())
}

fn read(folder: &TempDir, name: &str) -> Vec<u8> {
    fs::read(folder.path().join(name)).unwrap()
}

#[test]
fn the_file_behind_stdin_is_an_input() {
    let folder = project();
    for line in ["trim - --frame 1 -o a.bin", "infer - -o a.bin --force"] {
        let output = Command::new(BINARY)
            .current_dir(&folder)
            .args(line.split(' '))
            .stdin(File::open(folder.path().join("a.bin")).unwrap())
            .output();
        Run::from(output.unwrap()).exits(2).says("it is the input");
    }
    assert_eq!(read(&folder, "a.bin"), moving(3).bytes());
}

#[test]
fn a_name_that_promises_another_format_is_refused() {
    let folder = project();
    for (line, advice) in [
        ("render b.bin -o a.bin", "name it .png"),
        ("render b.bin -o shot.jpg", "name it .png"),
        ("render b.bin --sheet -o a.bin", "name it .png"),
        ("render b.bin --frames all -o match.MP4", "ffmpeg"),
        ("export b.bin -o a.bin", "name it .glb"),
        ("diff b.bin b.bin --image a.bin", "name it .png"),
        ("diff a.bin b.bin --image -", "name a file"),
        ("bench b.bin --plot a.bin", "name it .png"),
        ("bench b.bin --save -", "name a file"),
    ] {
        run(&folder, line).exits(2).says(advice);
    }
    assert_eq!(read(&folder, "a.bin"), moving(3).bytes());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn an_output_replaces_only_a_file_of_its_own_format() {
    let folder = project();
    let write = |name, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    write("t.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    for (line, name) in [
        ("trim a.bin --frame 1 -o", "out"),
        ("trim a.bin --frame 1 -o", "out.gz"),
        ("bake t.obj --size 32x32 -o", "out"),
        ("bake t.obj --size 32x32 --flat -o", "out"),
        ("render a.bin -o", "out"),
        ("render a.bin --sheet -o", "out"),
        ("render a.bin --frames all -o", "out.y4m"),
        ("render a.bin --frames all -o", "out.apng"),
        ("export a.bin -o", "out"),
        ("diff a.bin b.bin --image", "out"),
    ] {
        let line = format!("{line} {name}");
        for precious in [moving(1).bytes(), b"AMBIENT 1 1 1\n"] {
            write(name, precious);
            run(&folder, &line).exits(2).says("--force");
            assert_eq!(read(&folder, name), precious);
        }
        let code = line.starts_with("diff").into();
        run(&folder, &format!("{line} --force")).exits(code);
        run(&folder, &line).exits(code);
    }
    run(&folder, "bench a.bin --save b.bin").exits(2).says("--force");
    run(&folder, "trim a.bin --frame 1 -o a.bin --force").exits(2).says("it is the input");
}

#[test]
fn a_picture_does_not_replace_a_golden() {
    let folder = project();
    run(&folder, "bless --captures . a.bin").exits(0);
    for output in ["-o golden/a.bin/000000.png", "--frames all -o golden/a.bin"] {
        run(&folder, &format!("render b.bin {output}")).exits(2).says("is a golden");
    }
    run(&folder, "check --captures . a.bin").exits(0);
}

#[test]
fn a_folder_keeps_no_frame_of_a_longer_run() {
    let folder = project();
    moving(9).save(folder.path().join("long.bin"));
    let render = |line: &str, code, said| {
        run(&folder, "render long.bin --frames all -o out").exits(0);
        run(&folder, &format!("render {line} -o out")).exits(code).says(said);
        let is_there = |frame: &u32| folder.path().join(format!("out/{frame:06}.png")).exists();
        (0..9).filter(is_there).count()
    };
    fs::create_dir(folder.path().join("out")).unwrap();
    fs::write(folder.path().join("out/shot_7.png"), "mine").unwrap();
    assert_eq!(render("a.bin --frames all", 0, "removed frames 3-8"), 3);
    assert_eq!(render("a.bin --frames 0-/3", 0, "also holds frames 1-2"), 3);
    assert_eq!(render("a.bin --frames 0-8", 2, "there is no frame 8"), 3);
    assert_eq!(render("a.bin --frames 0-1", 0, "also holds frames 2-8"), 9);
    assert_eq!(render("a.bin --frames 5-", 2, "there is no frame 5"), 9);
    assert_eq!(read(&folder, "out/shot_7.png"), b"mine");
}

#[test]
fn only_frames_that_an_earlier_run_wrote_are_removed() {
    let folder = project();
    let path = |name: &str| folder.path().join("out").join(name);
    moving(9).save(folder.path().join("long.bin"));
    run(&folder, "render long.bin --frames all -o out").exits(0);
    // A picture that was named by hand, a renamed frame, an edited frame, and something else altogether.
    run(&folder, "render a.bin -o out/20240131.png").exits(0);
    fs::rename(path("000008.png"), path("143059.png")).unwrap();
    fs::write(path("000007.png"), Picture::read(&path("000007.png")).unwrap().to_png()).unwrap();
    fs::write(path("000100.png"), "notes").unwrap();
    let mine = ["000007.png", "000100.png", "143059.png", "20240131.png"];
    let before = mine.map(|name| fs::read(path(name)).unwrap());

    run(&folder, "render a.bin --frames all -o out")
        .exits(0)
        .says("removed frames 3-6 of")
        .says("also holds frames 7,100,143059,20240131, which this run did not write");
    run(&folder, "render a.bin --frames 0-200 -o out --force").exits(2);
    assert_eq!(mine.map(|name| fs::read(path(name)).unwrap()), before);
    assert_eq!(fs::read_dir(path("")).unwrap().count(), 3 + mine.len());
}

#[test]
fn a_remark_does_not_make_a_capture_ours_to_replace() {
    use vpxm_wire::protocol::Note;
    let (folder, mut builder) = (project(), moving(0));
    let mut bytes = Vec::new();
    let remark = Note::Remark(b"trimmed from the long match, by hand").encode();
    vpxm_wire::capture::write_record(&mut bytes, vpxm_wire::protocol::NOTE_ACTION, &remark)
        .unwrap();
    builder.commit();
    fs::write(folder.path().join("mine.bin"), [&bytes, builder.bytes()].concat()).unwrap();
    run(&folder, "trim a.bin --frame 0 -o mine.bin").exits(2).says("will not replace");
}

#[test]
fn a_final_slash_names_a_folder() {
    let folder = project();
    run(&folder, "render a.bin --frame 2 -o run.1/").exits(0);
    assert!(read(&folder, "run.1/000002.png").starts_with(b"\x89PNG"));
}

#[test]
fn a_capture_is_packed_as_its_name_says() {
    let folder = project();
    fs::write(folder.path().join("t.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    for command in ["trim a.bin --frame 1", "bake t.obj --size 32x32"] {
        for name in ["out.bin", "out.bin.GZ", "out.bin.zst"] {
            run(&folder, &format!("{command} -o {name}")).exits(0);
        }
        let [plain, gzip, zstd] =
            ["out.bin", "out.bin.GZ", "out.bin.zst"].map(|name| read(&folder, name));
        let mut unpacked = Vec::new();
        std::io::copy(&mut flate2::read::GzDecoder::new(&gzip[..]), &mut unpacked).unwrap();
        assert_eq!(unpacked, plain);
        assert_eq!(zstd::decode_all(&zstd[..]).unwrap(), plain);
    }
}

#[test]
fn the_diff_picture_needs_no_pictures_in_the_report() {
    let folder = project();
    run(&folder, "diff a.bin b.bin --pictures 0 --image diff.png").exits(1);
    assert!(read(&folder, "diff.png").starts_with(b"\x89PNG"));
}

#[cfg(unix)]
#[test]
fn a_link_that_is_named_as_the_output_stays_a_link() {
    let folder = project();
    let link = |target, name| std::os::unix::fs::symlink(target, folder.path().join(name)).unwrap();
    fs::write(folder.path().join("real.png"), "").unwrap();
    link("real.png", "file.png");
    run(&folder, "render a.bin -o file.png").exits(0);
    assert!(read(&folder, "real.png").starts_with(b"\x89PNG"));

    // A shell's `>(command)` is such a link to a pipe.
    link("/dev/fd/1", "pipe.png");
    run(&folder, "render a.bin -o pipe.png").exits(0).says("IHDR");
    assert!(["file.png", "pipe.png"].iter().all(|name| folder.path().join(name).is_symlink()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_cannot_be_printed_is_an_error() {
    let folder = project();
    for line in ["bless --captures . --json", "check --captures . --json", "diff a.bin a.bin"] {
        let output = Command::new(BINARY)
            .current_dir(&folder)
            .args(line.split(' '))
            .stdout(File::options().write(true).open("/dev/full").unwrap())
            .output();
        Run::from(output.unwrap()).exits(2).says("cannot write to stdout");
    }
}

#[test]
fn a_capture_from_a_pipe_is_called_stdin() {
    let (folder, capture) = (project(), moving(3));
    let trim = |frame, bytes: &[u8]| {
        vpxm_with_stdin(&folder, &["trim", "-", "--frame", frame, "-o", "t.bin"], bytes)
    };
    trim("9", capture.bytes()).exits(2).says("stdin: there is no frame 9");
    trim("0", b"").exits(2).says("stdin");
    trim("1", capture.bytes()).exits(0);
    run(&folder, "info t.bin").exits(0).says("trimmed from stdin");
}
