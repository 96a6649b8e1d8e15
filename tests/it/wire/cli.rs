//! `render` and `hash` through the real binary.

use std::fs;
use std::io::Cursor;
use std::process::{Command, Stdio};

use tempfile::TempDir;
use vpxm::{Image, Settings};
use vpxm_wire::protocol::View;

use super::SQUARE;
use crate::support::{
    BINARY, BLUE, Builder, Run, moving, render, square_view, vpxm, vpxm_with_stdin,
};

fn project(builder: &Builder) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    builder.save(folder.path().join("a.raw.bin"));
    folder
}

fn pictures(builder: &Builder) -> Vec<Image> {
    builder.player().map(|frame| render(&frame.unwrap(), &Settings::default())).collect()
}

/// Every frame of a PNG, animated or not.
fn read_png(folder: &TempDir, name: &str) -> Vec<Image> {
    let mut reader = png::Decoder::new(Cursor::new(fs::read(folder.path().join(name)).unwrap()))
        .read_info()
        .unwrap();
    let frames = reader.info().animation_control.map_or(1, |control| control.num_frames);
    let next = |_| {
        let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
        let info = reader.next_frame(&mut rgb).unwrap();
        Image::from_rgb(info.width, info.height, rgb).unwrap()
    };
    (0..frames).map(next).collect()
}

#[test]
fn hash_prints_the_documented_hash_of_each_frame() {
    let builder = moving(3);
    let line = |(number, picture): (usize, &Image)| {
        format!(
            "{number} {:032x}\n",
            twox_hash::XxHash3_128::oneshot_with_seed(128 << 32 | 128, picture.rgb())
        )
    };
    let (expected, folder): (String, _) =
        (pictures(&builder).iter().enumerate().map(line).collect(), project(&builder));
    let run = vpxm(&folder, &["hash", "a.raw.bin"]).exits(0);
    assert_eq!((&run.stdout, run.stderr.as_str()), (&expected, ""));
    assert_eq!(
        vpxm_with_stdin(
            &folder,
            &["hash", "-", "--threads", "3", "--simd", "scalar"],
            builder.bytes()
        )
        .stdout,
        expected
    );
    let last: serde_json::Value = serde_json::from_str(
        &vpxm(&folder, &["hash", "a.raw.bin", "--frame", "-1", "--json"]).stdout,
    )
    .unwrap();
    assert!(expected.ends_with(&format!("{} {}\n", last["frame"], last["hash"].as_str().unwrap())));
}

#[test]
fn render_writes_a_png_a_folder_or_a_movie() {
    let builder = moving(4);
    let (expected, folder) = (pictures(&builder), project(&builder));
    let render = |args: &[&str]| vpxm(&folder, &[&["render", "a.raw.bin"], args].concat()).exits(0);
    render(&[]);
    assert_eq!(read_png(&folder, "capture.png"), expected[..1]);
    render(&["--frames", "1-/2", "-o", "some/where"]);
    assert_eq!(read_png(&folder, "some/where/000003.png"), expected[3..]);
    assert_eq!(fs::read_dir(folder.path().join("some/where")).unwrap().count(), 2);
    render(&["--frames", "all", "-o", "all.apng"]);
    assert_eq!(read_png(&folder, "all.apng"), expected);

    render(&["--frames", "all", "-o", "all.y4m"]);
    let mut movie = y4m::decode(fs::File::open(folder.path().join("all.y4m")).unwrap()).unwrap();
    for _ in 0..4 {
        // Pure red in BT.601.
        let (frame, red) = (movie.read_frame().unwrap(), 64 * 128 + 90);
        assert_eq!(
            [frame.get_y_plane()[red], frame.get_u_plane()[red], frame.get_v_plane()[red]],
            [82, 90, 240]
        );
    }
    assert!(movie.read_frame().is_err());
}

#[test]
fn a_movie_has_the_captures_frame_rate() {
    let folder = project(&moving(2));
    for (rate, frames, seconds) in
        [(60.0, 60, 1), (29.97, 2997, 100), (30.0 / 1.001, 30000, 1001), (600.0, 600, 1)]
    {
        fs::write(
            folder.path().join("p.toml"),
            format!("extends = 'rel410'\nscene.frame_rate = {rate:?}"),
        )
        .unwrap();
        let movie = |name| {
            vpxm(&folder, &["render", "a.raw.bin", "--profile=p.toml", "--frames=all", "-o", name])
                .exits(0);
            std::io::Cursor::new(fs::read(folder.path().join(name)).unwrap())
        };
        let found = y4m::decode(movie("a.y4m")).unwrap().get_framerate();
        assert_eq!([found.num, found.den], [frames, seconds]);
        let mut apng = png::Decoder::new(movie("a.apng")).read_info().unwrap();
        for _ in 0..2 {
            apng.next_frame(&mut vec![0; 128 * 128 * 3]).unwrap();
            let control = apng.info().frame_control.unwrap();
            assert_eq!([control.delay_den, control.delay_num].map(usize::from), [frames, seconds]);
        }
    }
}

#[test]
fn a_movie_scales_every_frame_to_one_size() {
    let scene = |first: f32, second: f32| {
        let mut builder = moving(0);
        builder.eye([0.0; 3]);
        for side in [first, second] {
            builder.set_view(View { size: [side; 2], ..square_view() });
            builder.commit();
        }
        builder
    };
    let folder = project(&scene(128.0, 64.0));
    let movie = ["render", "a.raw.bin", "--frames", "all", "-o", "a.apng"];
    vpxm(&folder, &movie).exits(0).says("frame 1 is 64x64, and is scaled to the movie's 128x128");
    assert_eq!(read_png(&folder, "a.apng"), pictures(&scene(128.0, 128.0)));
    let sized = vpxm(&folder, &[&movie[..], &["--size", "200x200"]].concat()).exits(0);
    assert_eq!((read_png(&folder, "a.apng"), &*sized.stderr), (pictures(&scene(200.0, 200.0)), ""));
    vpxm(&folder, &["render", "a.raw.bin", "--size", "99999x1"]).exits(2).says("from 1 to");
}

#[test]
fn an_empty_first_frame_points_to_the_first_that_is_not_and_the_final_scene_can_be_drawn() {
    let mut builder = Builder::flat();
    builder.commit();
    builder.eye([500.0, 0.0, 0.0]);
    builder.shape(BLUE, &SQUARE);
    builder.commit();
    builder.eye([1.0, 0.0, 0.0]);
    builder.commit();
    let folder = project(&builder);
    vpxm(&folder, &["render", "a.raw.bin"]).exits(0).says("--frame 2");
    for (args, x) in [(&["--state", "final"][..], 64), (&["--eye", "-30,0,0"], 34)] {
        vpxm(&folder, &[&["render", "a.raw.bin"], args].concat()).exits(0);
        let picture = &read_png(&folder, "capture.png")[0];
        assert_eq!([picture.pixel(x - 9, 64), picture.pixel(x + 9, 64)], [[0, 0, 255], [0; 3]]);
    }
    vpxm(&folder, &["render", "a.raw.bin", "--frame", "2", "--far", "63"]).exits(0);
    assert!(read_png(&folder, "capture.png")[0].rgb().iter().all(|&byte| byte == 0));
}

#[test]
fn mistaken_calls_say_why_and_write_nothing() {
    let builder = moving(3);
    let folder = project(&builder);
    fs::hard_link(folder.path().join("a.raw.bin"), folder.path().join("link.png")).unwrap();
    let cases: [(&[&str], &str); 7] = [
        (&["render", "a.raw.bin", "--frame", "7"], "has 3 frames"),
        (&["render", "a.raw.bin", "-o", "link.png"], "it is the input"),
        (&["render", "a.raw.bin", "--frames", "all", "-o", "b.png"], "--frame"),
        (&["render", "a.raw.bin", "--frames", "9", "-o", "b.y4m"], "has 3 frames"),
        (&["render", "missing\x1b.bin"], "missing\\u{1b}.bin"),
        (&["hash", "."], "folder"),
        (&["hash", "a.raw.bin", "--simd", "mmx"], "scalar"),
    ];
    for (args, cause) in cases {
        vpxm(&folder, args).exits(2).says(cause);
    }
    assert_eq!(fs::read(folder.path().join("link.png")).unwrap(), builder.bytes());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    let no_frames = project(&moving(0));
    vpxm(&no_frames, &["hash", "a.raw.bin"]).exits(2).says("no frames");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = project(&moving(3000));
    for args in [&["hash", "a.raw.bin"][..], &["render", "a.raw.bin", "--frames", "all", "-o", "-"]]
    {
        let mut child = Command::new(BINARY)
            .current_dir(&folder)
            .args(args)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        assert_eq!(Run::from(child.wait_with_output().unwrap()).exits(0).stderr, "");
    }
}

#[test]
fn every_command_has_an_example_and_completions() {
    let help = vpxm(".", &["--help"]).exits(0).stdout;
    let listing = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> = listing
        .filter_map(|line| line.split_whitespace().next())
        .filter(|&name| name != "help")
        .collect();
    assert!(commands.len() > 10, "{help}");
    let completions = vpxm(".", &["completions", "bash"]).exits(0).stdout;
    for command in commands {
        let help = vpxm(".", &[command, "--help"]).exits(0).stdout;
        assert!(
            help.split_once("Example")
                .is_some_and(|(_, example)| example.contains(&format!("vpxm {command}"))),
            "{help}"
        );
        assert!(completions.contains(&format!("vpxm,{command})")), "{command}");
    }
}

#[test]
fn colour_honours_no_color() {
    let is_coloured = |variables: &[&str]| {
        let mut command = Command::new(BINARY);
        command
            .args(["hash", "missing.bin"])
            .env_remove("NO_COLOR")
            .envs(variables.iter().map(|name| (name, "1")));
        command.output().unwrap().stderr.contains(&0x1b)
    };
    assert!(is_coloured(&["CLICOLOR_FORCE"]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[cfg(unix)]
#[test]
fn the_commands_in_warnings_run_as_pasted() {
    use vpxm_wire::capture::Action;

    let mut builder = moving(1);
    builder.encoder.record(Action(77), &[1]).unwrap();
    // An upload's header, whose vertices never come.
    builder.encoder.record(Action(23), &[3, 0, 4, 3, 4, 1, 5, 4, 0]).unwrap();
    builder.commit();
    let folder = tempfile::tempdir().unwrap();
    builder.save(folder.path().join("my pod.bin"));
    for command in ["hash", "info"] {
        let run = vpxm(&folder, &[command, "my pod.bin"]).says("--action unknown").says("--at ");
        let text = run.stdout + &run.stderr;
        for pasted in text.split('`').skip(1).step_by(2).filter(|it| it.starts_with("vpxm ")) {
            crate::support::with_vpxm_on_path(&folder, "sh", &["-c", pasted]).exits(0);
        }
    }
}
