//! `vpxm diff`.

use std::fs;

use serde_json::json;

use super::{CRIMSON, Project, odd_in, picture, recoloured};
use crate::support::{BLUE, moving, rect, vpxm_with_stdin};

/// `a.raw.bin` with 12 frames, and those frames as `gl/shot_0.png` and so on.
fn with_frames() -> Project {
    let project = Project::new();
    moving(12).save(project.path("a.raw.bin"));
    project.run(&["render", "a.raw.bin", "--frames", "all", "-o", "ours"]).exits(0);
    for frame in 0..12 {
        let png = fs::read(project.path(&format!("ours/{frame:06}.png"))).unwrap();
        project.write(&format!("gl/bt8_shot{frame}_128x128.PNG"), png);
    }
    project
}

#[test]
fn a_failure_names_the_smallest_tolerance_that_passes() {
    let project = Project::new();
    project.save("a.png", &picture(9, 9, |_, _| [100; 3]));
    project
        .save("b.png", &picture(9, 9, |x, y| [100, 100, 100 + if y == 4 { x as u8 } else { 0 }]));
    let diff = |options: &[&str]| project.run(&[&["diff", "a.png", "b.png"], options].concat());
    diff(&["--image", "diff.png"]).exits(1).says("with --max-delta 8, or with --max-pixels 8");
    assert_eq!(project.image("diff.png").pixel(8, 4), [255, 214, 40]);
    diff(&["--max-delta", "8"]).exits(0);
    diff(&["--max-pixels", "8"]).exits(0);
    diff(&["--max-delta", "5", "--max-pixels", "2"])
        .exits(1)
        .says("--max-delta 6, or with --max-pixels 3");
    diff(&["--image", "b.png"]).exits(2).says("it is the input");
    project.run(&["diff", "a.png", "a.png"]).exits(0);
    project.write("cut.png", &fs::read(project.path("a.png")).unwrap()[..60]);
    project.run(&["diff", "cut.png", "cut.png"]).exits(2).says("not a valid PNG");
    project.run(&["diff", "a.png", "none.png"]).exits(2).says("none.png");
}

#[test]
fn numbered_files_match_whatever_their_prefix_or_padding() {
    let project = with_frames();
    for sides in [["ours", "gl"], ["a.raw.bin", "gl"], ["gl", "a.raw.bin"]] {
        project.run(&["diff", sides[0], sides[1]]).exits(0).says("12 frames");
    }
    project.save("gl/bt8_shot10_128x128.PNG", &project.image("ours/000009.png"));
    let verdict = project.verdict(&["diff", "a.raw.bin", "gl"], 1);
    assert_eq!(verdict["differing"], "10");
    assert!(verdict["findings"][0]["blame"][0]["pixels"].as_u64() > Some(0));
    project.run(&["diff", "a.raw.bin", "gl", "--frames", "0-9,-1"]).exits(0).says("11 frames");
    project.save("gl/sheet.png", &picture(1, 1, |_, _| [0; 3]));
    project.run(&["diff", "a.raw.bin", "gl", "--forgive-edges"]).exits(0).says("1 picture in gl");
    project.save("gl/bt8_shot010_128x128.png", &project.image("ours/000010.png"));
    project.run(&["diff", "ours", "gl"]).exits(2).says("both frame 10");
}

#[test]
fn no_tolerance_forgives_a_size_or_a_missing_frame() {
    let project = with_frames();
    let lax =
        ["diff", "ours", "gl", "--max-delta", "254", "--max-pixels", "16383", "--forgive-edges"];
    project.remove("gl/bt8_shot3_128x128.PNG");
    assert_eq!(project.verdict(&lax, 1)["lost"], "3");
    project.save("gl/bt8_shot3_128x128.PNG", &picture(4, 4, |_, _| [0; 3]));
    let run = project.run(&lax).exits(1).says("from 128x128 to 4x4");
    assert!(!run.stdout.contains("would pass"));
    project.write("gl/bt8_shot3_128x128.PNG", "spoiled");
    project.run(&lax).exits(2).says("not a valid PNG");
}

#[test]
fn files_that_count_from_one_get_a_hint_and_an_option() {
    let project = with_frames();
    for frame in 0..12 {
        project.save(
            &format!("one/f{:03}.png", frame + 1),
            &project.image(&format!("ours/{frame:06}.png")),
        );
    }
    project.run(&["diff", "ours", "one"]).exits(1).says("--first-number");
    project.run(&["diff", "ours", "one", "--first-number", "1"]).exits(0);
}

#[test]
fn one_png_meets_one_frame_of_a_capture() {
    let project = with_frames();
    project.run(&["diff", "a.raw.bin", "ours/000007.png"]).exits(0).says("frame 7");
    project.save("bt8.png", &project.image("ours/000011.png"));
    project.run(&["diff", "bt8.png", "a.raw.bin"]).exits(1).says("taken as frame 0");
    project.run(&["diff", "bt8.png", "a.raw.bin", "--frame", "-1"]).exits(0);
    project.run(&["diff", "bt8.png", "a.raw.bin", "--frame", "12"]).exits(2).says("12 frames");
    vpxm_with_stdin(project.path(""), &["diff", "-", "gl"], moving(12).bytes()).exits(0);
}

#[test]
fn files_without_numbers_match_by_name_in_every_subfolder() {
    let project = Project::new();
    for (path, grey) in [
        ("a/sky.png", 1),
        ("a/x/sea.png", 2),
        ("b/sky.png", 1),
        ("b/x/sea.png", 3),
        ("b/new.png", 4),
    ] {
        project.save(path, &picture(2, 2, |_, _| [grey; 3]));
    }
    let run = project.run(&["diff", "a", "b"]).exits(1);
    run.says("2 failed, 1 passed").says("x/sea.png").says("only the second folder has it");
    fs::create_dir(project.path("empty")).unwrap();
    project.run(&["diff", "empty", "empty"]).exits(2);
}

#[test]
fn no_file_of_a_folder_is_left_out_in_silence() {
    let project = Project::new();
    for (folder, level) in [("a", 0), ("b", 255)] {
        project.save(&format!("{folder}/logo.png"), &picture(2, 2, |_, _| [0; 3]));
        project.write(&format!("{folder}/log.txt"), folder);
        for frame in 0..3 {
            let pixel = [if frame == 1 { level } else { 9 }; 3];
            project
                .write(&format!("{folder}/{frame}.ppm"), [&b"P6 1 1 255\n"[..], &pixel].concat());
        }
    }
    let run = project.run(&["diff", "a", "b"]).exits(1).says("1 failed, 1 passed, 1 skipped");
    run.says("1 of 3 frames differs").says("1.ppm").says("log.txt");
    project.run(&["diff", "a", "a"]).exits(0).says("log.txt");
    project.write("a/3.tiff", "II*");
    project.write("a/match.apng", "");
    project.run(&["diff", "a", "a"]).exits(2).says("3.tiff").says("match.apng: only PNG");
    project.save("b/1.png", &picture(1, 1, |_, _| [0; 3]));
    project.run(&["diff", "b", "b"]).exits(2).says("both frame 1");
}

#[test]
fn a_number_that_is_part_of_a_name_is_no_frame() {
    let project = Project::new();
    for (path, grey) in [("a/bt8.png", 1), ("b/bt8.png", 2), ("a/bt9.png", 1), ("b/bt9.png", 1)] {
        project.save(path, &picture(2, 2, |_, _| [grey; 3]));
    }
    let run = project.run(&["diff", "a", "b"]).exits(1).says("bt8.png").says("1 failed, 1 passed");
    assert!(!run.stdout.contains("frame 8"), "{run:?}");
    for path in ["a/bt1.png", "b/bt1.png", "a/bt2.png", "b/bt3.png"] {
        project.save(path, &picture(2, 2, |_, _| [0; 3]));
    }
    project.run(&["diff", "a", "b"]).exits(1).says("bt8.png: ").says("3 failed, 2 passed");
}

#[test]
fn equal_scenes_are_not_drawn_and_are_still_aligned() {
    let project = Project::new();
    let save = |name: &str, eyes: &[u8]| {
        let mut builder = moving(0);
        for &x in eyes {
            builder.eye([x.into(), 0.0, 0.0]);
            builder.commit();
        }
        builder.save(project.path(name));
        project.run(&["render", name, "--frames", "all", "-o", &name[..1]]).exits(0);
    };
    save("a.bin", &[0, 1, 5, 5, 5, 5, 2, 3]);
    save("b.bin", &[0, 9, 1, 5, 5, 5, 5, 2, 3]);
    save("c.bin", &[0, 1, 5, 7, 5, 5, 2, 8]);
    for other in ["b", "c"] {
        let skipping = project.verdict(&["diff", "a.bin", &format!("{other}.bin")], 1);
        let drawing = project.verdict(&["diff", "a", other], 1);
        for key in ["summary", "differing", "lost", "extra", "compared", "needed"] {
            assert_eq!(skipping[key], drawing[key], "{key} of {other}");
        }
    }
    project.run(&["diff", "a.bin", "a.bin", "--mirror"]).exits(1).says("8 of 8 frames differ");
}

#[test]
fn two_captures_name_the_fields_that_differ() {
    let (project, (mut new, shape)) = (Project::new(), recoloured(1, |_| CRIMSON));
    odd_in(2, &[]).save(project.path("old.bin"));
    new.set_colour(shape.material, BLUE);
    new.encoder
        .vertices(shape.geometry, 3, rect(-40.0, -20.0, -10.0, 21.0, -64.0).as_flattened())
        .unwrap();
    new.commit();
    new.save(project.path("new.bin"));
    let verdict = project.verdict(&["diff", "old.bin", "new.bin"], 1);
    let change = |node, field, expected, actual| json!({"node": node, "field": field, "expected": expected, "actual": actual});
    let fields = [
        change("material 2", "diffuse", "[0.8, 0.1, 0.1]", "[0.0, 0.0, 1.0]"),
        change(
            "geometry 4",
            "vertex 2 (and 1 more)",
            "[-10.0, 20.0, -64.0]",
            "[-10.0, 21.0, -64.0]",
        ),
    ];
    assert_eq!(
        (&verdict["differing"], &verdict["findings"][0]["fields"]),
        (&json!("1"), &json!(fields))
    );
}

#[test]
fn a_named_frame_past_the_end_of_both_folders_is_an_error() {
    let project = Project::blessed();
    let diff = |frames| project.run(&["diff", "golden/short", "golden/short", "--frames", frames]);
    diff("1,2").exits(0);
    diff("1,50").exits(2).says("there is no frame 50: the last file is frame 2");
}

#[test]
fn a_dash_is_stdin_even_beside_a_file_of_that_name() {
    let project = Project::blessed();
    project.save("-", &project.image("golden/short/000002.png"));
    let args = ["diff", "captures/short.raw.bin", "-"];
    let capture = crate::support::moving(3);
    crate::support::vpxm_with_stdin(project.path(""), &args, capture.bytes())
        .exits(0)
        .says("3 frames");
}

#[test]
fn records_that_differ_are_named_even_where_the_pixels_agree() {
    let project = Project::new();
    let capture = |frames: [&[(u32, &[u32])]; 3]| {
        let mut builder = moving(1);
        for (frame, records) in frames.into_iter().enumerate() {
            for &(action, words) in records {
                builder.encoder.record(vpxm_wire::capture::Action(action), words).unwrap();
            }
            if frame < 2 {
                builder.commit();
            }
        }
        builder.bytes().to_vec()
    };
    let a = capture([&[(77, &[5, 1, 0, 0]), (78, &[])], &[(80, &[]), (81, &[])], &[(79, &[0])]]);
    let b = capture([&[(77, &[5, 2, 0, 9])], &[(81, &[]), (80, &[])], &[(79, &[0, 0])]]);
    project.write("a.raw.bin", &a);
    let diff = |other: &[u8], frames| {
        let args = ["diff", "a.raw.bin", "-", "--frames", frames];
        vpxm_with_stdin(project.path(""), &args, other).exits(0).stdout
    };
    let at = moving(1).bytes().len();
    let expected = [
        &format!(
            "action 77 (unknown): 1 record changed in words 1,3 (first in frame 1, at bytes {at} and {at}, word 1: 1 -> 2)"
        ),
        "action 78 (unknown): the number of records differs (first in frame 1, 1 -> 0)",
        "action 79 (unknown): 1 record changed (first after the last frame",
        "the same records come in another order, first in frame 2",
    ];
    for (frames, named) in
        [("all", [true; 4]), ("1", [true, true, false, false]), ("-1", [false, false, true, true])]
    {
        let said = diff(&b, frames);
        assert_eq!(expected.map(|line| said.contains(line)), named, "{said}");
    }
    assert!(!diff(&a, "all").contains("note"));
}
