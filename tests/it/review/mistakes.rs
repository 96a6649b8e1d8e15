//! The usual mistakes that `vpxm diff` names, and the options that undo them.

use vpxm::Image;

use super::{Project, picture};
use crate::support::{Builder, RED, moving, rect};

type Colours<'a> = &'a dyn Fn(u32, u32) -> [u8; 3];

const SIZE: [u32; 2] = [60, 40];

/// Has no symmetry, and many levels.
fn pattern(x: u32, y: u32) -> [u8; 3] {
    [x * 4 + y / 4, (x * y * 7 + x * x) % 256, y * 6].map(|level| level as u8)
}

fn drawn(colour: impl Fn(u32, u32) -> [u8; 3]) -> Image {
    picture(SIZE[0], SIZE[1], colour)
}

fn powered(colour: [u8; 3], power: f64) -> [u8; 3] {
    colour.map(|level| (libm::pow(f64::from(level) / 255.0, power) * 255.0).round() as u8)
}

/// The notes that name a remedy.
fn remedies(project: &Project, args: &[&str]) -> Vec<String> {
    let verdict = project.verdict(args, 1);
    let notes = verdict["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap());
    notes.filter(|note| note.contains("; pass ")).map(String::from).collect()
}

/// The one remedy names `mistake`, and with its options the sides are alike.
#[track_caller]
fn assert_undone(project: &Project, sides: [&str; 2], mistake: &str) {
    let args = ["diff", sides[0], sides[1]];
    let [note] = &remedies(project, &args)[..] else { panic!("{mistake} is not named") };
    let (named, options) = note.split_once("; pass ").unwrap();
    assert_eq!(named, mistake);
    project.run(&Vec::from_iter(args.into_iter().chain(options.split(' ')))).exits(0);
}

#[test]
fn each_mistake_is_named_and_its_option_undoes_it() {
    let project = Project::new();
    project.save("a.png", &drawn(pattern));
    let swapped = |[red, green, blue]: [u8; 3]| [blue, green, red];
    let cases: [(&str, Colours<'_>); 9] = [
        ("is upside down", &|x, y| pattern(x, 39 - y)),
        ("is mirrored", &|x, y| pattern(59 - x, y)),
        ("has red and blue swapped", &|x, y| swapped(pattern(x, y))),
        ("is shifted by a pixel", &|x, y| pattern(x + 1, y)),
        ("is shifted by a pixel", &|x, y| pattern(x.saturating_sub(1), y + 1)),
        ("has another gamma", &|x, y| powered(pattern(x, y), 1.0 / 2.2)),
        ("has another gamma", &|x, y| powered(pattern(x, y), 1.7)),
        ("is upside down and has red and blue swapped", &|x, y| swapped(pattern(x, 39 - y))),
        ("is upside down and is shifted by a pixel and has another gamma", &|x, y| {
            powered(pattern(x, 40 - y), 0.6)
        }),
    ];
    for (mistake, colour) in cases {
        project.save("b.png", &drawn(colour));
        assert_undone(&project, ["a.png", "b.png"], &format!("B {mistake}"));
    }
    project.run(&["diff", "a.png", "a.png", "--flip"]).exits(1);
}

#[test]
fn other_differences_get_no_name() {
    let project = Project::new();
    project.save("a.png", &drawn(pattern));
    let cases: [Colours<'_>; 5] = [
        &|x, y| if x < 9 && y < 9 { [255; 3] } else { pattern(x, y) },
        &|x, y| pattern(x, y).map(|level| level ^ ((x + y) % 2) as u8),
        &|x, y| pattern(x, y).map(|level| level / 4 * 3),
        &|x, y| pattern(x, if x < 40 { 39 - y } else { y }),
        &|_, _| [0; 3],
    ];
    for (index, colour) in cases.into_iter().enumerate() {
        project.save("b.png", &drawn(colour));
        assert_eq!(remedies(&project, &["diff", "a.png", "b.png"]), [""; 0], "case {index}");
    }
}

#[test]
fn a_mistake_that_hides_a_bug_is_named_as_most_of_the_difference() {
    let project = Project::new();
    project.save("a.png", &drawn(pattern));
    project.save("b.png", &drawn(|x, y| if x + y < 4 { [255; 3] } else { pattern(x, 39 - y) }));
    project.run(&["diff", "a.png", "b.png"]).exits(1).says("pass --flip, which removes 9");
    project.run(&["diff", "a.png", "b.png", "--flip"]).exits(1).says("10 pixels changed");
}

#[test]
fn a_mistake_must_hold_for_the_series() {
    let project = Project::new();
    for frame in 0..5 {
        project.save(&format!("a/{frame}.png"), &drawn(|x, y| pattern(x + frame * 3, y)));
        project.save(&format!("b/{frame}.png"), &drawn(|x, y| pattern(x + frame * 3, 39 - y)));
    }
    assert_undone(&project, ["a", "b"], "B is upside down");
    project.save("b/2.png", &project.image("a/2.png"));
    assert_eq!(remedies(&project, &["diff", "a", "b"]), [""; 0]);
}

#[test]
fn a_capture_is_drawn_again_with_the_other_gamma() {
    let (project, mut builder) = (Project::new(), Builder::flat());
    let shape = builder.shape(RED, &rect(-30.0, -10.0, 20.0, 30.0, -64.0));
    builder.set_colour(shape.material, [0.5, 0.2, 0.1]);
    builder.commit();
    builder.save(project.path("a.raw.bin"));
    project.run(&["render", "a.raw.bin", "--gamma", "linear", "-o", "b.png"]).exits(0);
    project.run(&["diff", "a.raw.bin", "b.png"]).says("pass --gamma linear\n");
    assert_undone(&project, ["a.raw.bin", "b.png"], "B has another gamma");
}

#[test]
fn inserted_and_dropped_frames_fail_alone() {
    let project = Project::new();
    let save = |folder: &str, frames: &[u32]| {
        for (number, frame) in frames.iter().enumerate() {
            project
                .save(&format!("{folder}/{number}.png"), &drawn(|x, y| pattern(x + frame * 3, y)));
        }
    };
    save("a", &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
    save("inserted", &[0, 1, 20, 21, 2, 3, 4, 5, 6, 7, 8, 9]);
    save("both", &[0, 2, 3, 4, 5, 6, 7, 8, 20, 9]);
    save("changed", &[0, 2, 3, 4, 20, 6, 7, 8, 9]);
    save("replaced", &[0, 1, 2, 4, 4, 5, 6, 7, 8, 9]);
    assert_undone(
        &project,
        ["a", "inserted"],
        "frames 2-3 of B were inserted, and the rest are the same",
    );
    let both = "frame 1 of A was dropped, frame 8 of B was inserted, and the rest are the same";
    assert_undone(&project, ["a", "both"], both);
    let verdict = project.verdict(&["diff", "a", "both"], 1);
    assert_eq!([&verdict["differing"], &verdict["lost"], &verdict["extra"]], ["", "1", "8"]);
    project.run(&["diff", "a", "changed"]).exits(1).says("1 would still differ; pass --skip-a 1");
    assert_eq!(project.verdict(&["diff", "a", "changed", "--skip-a", "1"], 1)["differing"], "5");
    assert_eq!(remedies(&project, &["diff", "a", "replaced"]), [""; 0]);
}

#[test]
fn a_grab_of_another_size_and_brightness_finds_its_frame() {
    let project = Project::new();
    moving(30).save(project.path("a.raw.bin"));
    project.run(&["render", "a.raw.bin", "--frame", "17", "-o", "frame.png"]).exits(0);
    let frame = project.image("frame.png");
    project.save("twice.png", &picture(256, 256, |x, y| frame.pixel(x / 2, y / 2)));
    project.run(&["diff", "frame.png", "twice.png"]).exits(1).says("--scale");
    project.run(&["diff", "frame.png", "twice.png", "--scale"]).exits(0);
    project
        .run(&["diff", "a.raw.bin", "twice.png", "--nearest"])
        .exits(0)
        .says("frame 17 is the nearest");
    let dull = |x: u32, y: u32| {
        let colour = frame.pixel((2 * x + 1) * 64 / 300, (2 * y + 1) * 64 / 200);
        colour.map(|level| level / 2 + 30 + ((x * 7 + y * 13) % 9) as u8)
    };
    project.save("grab.png", &picture(300, 200, dull));
    project
        .run(&["diff", "a.raw.bin", "grab.png", "--nearest"])
        .exits(1)
        .says("frame 17 is the nearest");
    project
        .run(&["diff", "grab.png", "a.raw.bin", "--nearest"])
        .exits(2)
        .says("and then one picture");
}
