//! What a comparison must not pass over: ignored pixels, frames that are not shown, and small regions.

use serde_json::json;
use vpxm::{Mismatch, Tolerance};

use super::{CRIMSON, Project, odd_in, picture};
use crate::support::{BLUE, Builder, GREEN, rect};

#[test]
fn a_tolerance_that_ignores_every_pixel_is_refused() {
    let project = Project::new();
    project.capture("a", &odd_in(2, &[]));
    project.run(&["render", "captures/a.raw.bin", "-o", "a.png"]).exits(0);
    let halves = ["--ignore", "0,0,64,999", "--ignore", "64,0,64,128"];
    let rest_allowed = ["--ignore", "0,0,127,128", "--max-pixels", "128"];
    let commands = [
        &["diff", "a.png", "a.png"][..],
        &["diff", "captures/a.raw.bin", "captures/a.raw.bin"],
        &["bless"],
    ];
    for command in commands {
        for options in [&halves[..], &rest_allowed, &["--max-delta", "255"]] {
            project.run(&[command, options].concat()).exits(2).says("ignores every pixel");
        }
        project
            .run(&[command, &["--ignore", "0,0,127,128", "--max-pixels", "127"]].concat())
            .exits(0);
    }
    project.edit("golden/a/frames.snap", "max-pixels 127", "max-pixels 128");
    project.run(&["check"]).exits(2).says("ignores every pixel");

    let (image, lax) =
        (project.image("a.png"), Tolerance { max_delta: 255, ..Tolerance::default() });
    assert_eq!(image.compare(&image, &lax), Err(Mismatch::AllIgnored { size: [128, 128] }));
}

#[test]
fn no_tolerance_is_suggested_that_would_be_refused() {
    let project = Project::new();
    project.save("a.png", &picture(3, 3, |_, _| [0; 3]));
    project.save("b.png", &picture(3, 3, |_, _| [255; 3]));
    assert!(!project.run(&["diff", "a.png", "b.png"]).exits(1).stdout.contains("would pass"));
}

#[test]
fn an_ignored_rectangle_is_named_and_hatched() {
    let project = Project::new();
    project.save("a.png", &picture(40, 8, |_, _| [0; 3]));
    project.save("b.png", &picture(40, 8, |x, _| [u8::from(x == 39); 3]));
    let args = ["diff", "a.png", "b.png", "--ignore", "0,0,8,8", "--image", "diff.png"];
    project.run(&args).exits(1).says("--ignore 0,0,8,8");
    let diff = project.image("diff.png");
    let marked = |left| (0..64).filter(|at| diff.pixel(left + at % 8, at / 8) != [16; 3]).count();
    assert_eq!([marked(0), marked(8)], [16, 0]);
}

#[test]
fn a_material_that_changes_only_in_frames_not_shown_is_named() {
    let scene = |is_changed: bool| {
        let mut builder = Builder::flat();
        let large = builder.shape(CRIMSON, &rect(-40.0, -20.0, -10.0, 20.0, -64.0));
        let small = builder.shape(GREEN, &rect(5.0, 5.0, 8.0, 8.0, -64.0));
        for frame in 0..8 {
            builder
                .set_colour(large.material, if is_changed && frame < 6 { BLUE } else { CRIMSON });
            builder.set_colour(small.material, if is_changed && frame >= 6 { BLUE } else { GREEN });
            builder.commit();
        }
        (builder, small.material)
    };
    let (project, (new, small)) = (Project::new(), scene(true));
    project.capture("a", &scene(false).0);
    project.run(&["bless", "--keys", "0-2,7"]).exits(0);
    scene(false).0.save(project.path("old.bin"));
    project.capture("a", &new);
    project
        .run(&["diff", "old.bin", "captures/a.raw.bin", "--pictures", "3", "--out", "report"])
        .exits(1)
        .says(&format!("also blamed: material {small} in frames 6-7\n"));
    project
        .run(&["check", "--pictures", "2"])
        .exits(1)
        .says(&format!("also blamed: material {small} in frame 7\n"))
        .says("not examined: frames 3-6");
}

#[test]
fn every_changed_region_of_a_material_has_an_outline() {
    let scene = |colour| {
        let (mut builder, mut points) = (Builder::flat(), Vec::new());
        builder.set_view(vpxm_wire::protocol::View {
            size: [512.0; 2],
            ..crate::support::square_view()
        });
        for [x, y] in (0..25).map(|at| [at % 5, at / 5].map(|it| it as f32 * 20.0 - 50.0)) {
            points.extend(rect(x, y, x + 1.0, y + 1.0, -64.0));
        }
        builder.mesh(colour, 3, points.as_flattened(), 4, &Vec::from_iter(0..100));
        builder.commit();
        builder
    };
    let project = Project::new();
    scene(CRIMSON).save(project.path("a.bin"));
    scene(BLUE).save(project.path("b.bin"));
    let verdict = project.verdict(&["diff", "a.bin", "b.bin", "--ss", "1"], 1);
    let share = &verdict["findings"][0]["materials"][0];
    assert_eq!(
        (&share["pixels"], share["regions"].as_array().unwrap().len()),
        (&json!(25 * 16), 25)
    );
}

#[test]
fn a_shift_that_leaves_nothing_to_compare_is_refused() {
    let project = Project::new();
    project.save("black.png", &super::picture(16, 8, |_, _| [0; 3]));
    project.save("white.png", &super::picture(16, 8, |_, _| [255; 3]));
    let diff = |shift| project.run(&["diff", "black.png", "white.png", "--shift", shift]);
    diff("15,-7").exits(1).says("1 pixel changed");
    for shift in ["16,0", "0,-8"] {
        diff(shift).exits(2).says("leaves no pixel");
    }
    let rest = ["diff", "black.png", "white.png", "--shift", "-8,0", "--ignore", "0,0,8,8"];
    project.run(&rest).exits(2).says("leaves no pixel");
}
