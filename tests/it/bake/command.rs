//! The options of `vpxm bake`, and what it chooses without them.

use super::*;
use crate::support::BINARY;

/// A box 2 by 1 by 3, times `size`, far from the origin.
fn box_obj(size: f32) -> String {
    let corner = |bits: u8| {
        [(1, 2.0), (2, 1.0), (4, 3.0)]
            .map(|(axis, side)| size * if bits & axis == 0 { 7.0 } else { 7.0 + side })
    };
    let vertices: String = (0..8).map(corner).map(|[x, y, z]| format!("v {x} {y} {z}\n")).collect();
    vertices + "f 1 3 7 5\nf 2 4 8 6\nf 1 2 6 5\nf 3 4 8 7\nf 1 2 4 3\nf 5 6 8 7\n"
}

/// The pixels that show something, and whether any lies on the border.
fn coverage(picture: &Image) -> (usize, bool) {
    let (width, height) = (picture.width(), picture.height());
    let places = (0..width * height).map(|at| (at % width, at / width));
    let drawn: Vec<_> = places.filter(|&(x, y)| picture.pixel(x, y) != [0; 3]).collect();
    (drawn.len(), drawn.iter().any(|&(x, y)| x == 0 || y == 0 || x == width - 1 || y == height - 1))
}

#[test]
fn a_model_of_any_size_is_framed_whole_and_lit_all_round_an_orbit() {
    let folder = Folder::with(&[]);
    let options = ["--orbit", "--frames", "8", "--size", "104x64"];
    let mut first_areas = Vec::new();
    for size in [1e-3, 1.0, 1e5] {
        folder.write("box.obj", box_obj(size));
        let pictures = folder.pictures("box.obj", &options);
        assert_eq!(pictures.len(), 8);
        assert_ne!(pictures[0], pictures[1]);
        let areas: Vec<_> = pictures.iter().map(coverage).collect();
        assert!(
            areas.iter().all(|&(area, is_cut)| area > 104 * 64 / 8 && !is_cut),
            "{size}: {areas:?}"
        );
        first_areas.push(areas[0].0);

        let shades: std::collections::BTreeSet<_> = pictures[0].rgb().iter().collect();
        assert_eq!(shades.len(), 4, "the background and three faces");
    }
    assert!(first_areas.iter().all(|area| area.abs_diff(first_areas[1]) < 5), "{first_areas:?}");
}

#[test]
fn the_clipping_planes_move_only_where_the_scene_needs_it() {
    let planes = |size| {
        let source = Folder::with(&[("box.obj", &box_obj(size))]).read("box.obj");
        let view = vpxm_import::Staging::default().scene(source).unwrap().source.description.view;
        (view.near, view.far)
    };
    assert_eq!(planes(100.0), (2.0, 12000.0));
    assert!(matches!(planes(0.1), (..0.2, 12000.0)));
    assert!(matches!(planes(1e4), (2.0, 30000.0..)));
}

#[test]
fn a_camera_may_look_straight_down() {
    let floor = "v 1 0 -1\nv 3 0 -1\nv 3 0 -3\nv 1 0 -3\nf 1 2 3 4";
    let options = ["--eye", "0,13.52,0", "--target", "0,0,0", "--size", "208x128"];
    let picture = &Folder::with(&[("floor.obj", floor)]).pictures("floor.obj", &options)[0];
    assert_ne!(seen_at(picture, 2.0, 2.0), [0; 3]);
}

#[test]
fn models_are_found_beside_the_scene_then_on_the_path_then_in_geometry() {
    let model = |colour| square_v2z(&format!("MATERIAL (NAME=m) {{ DIFFUSE {{{colour}}} }}"), "m");
    let folder = Folder::with(&[("scene/a.scn", "AMBIENT 1 1 1\nSTATIC hut 1 0 0 0 0 0 0")]);
    let bake = || {
        let mut command = assert_cmd::Command::new(BINARY);
        command
            .current_dir(folder.0.path())
            .env("GEOMETRY", std::env::join_paths(["nowhere", "variable"]).unwrap());
        command
            .args(["bake", "scene/a.scn", "-o", "-", "--path", "option"])
            .args(HEAD_ON)
            .output()
            .unwrap()
    };
    Run::from(bake()).exits(2).says("in scene, option, nowhere, variable");
    for (place, colour, pixel) in
        [("variable", "1,0,0", 0), ("option", "0,1,0", 1), ("scene", "0,0,1", 2)]
    {
        folder.write(&format!("{place}/hut.v2z"), model(colour));
        assert_eq!(seen_at(&pictures_of(bake().stdout)[0], 0.0, 0.0), QUADRANTS[pixel]);
    }
}

#[test]
fn no_input_is_written_over() {
    let folder =
        Folder::with(&[("a.scn", "STATIC square 1 0 0 0 0 0 0"), ("square.obj", SQUARE_OBJ)]);
    for output in ["a.scn", "square.obj"] {
        vpxm(folder.0.path(), &["bake", "a.scn", "-o", output]).exits(2).says("it is the input");
    }
    assert_eq!(fs::read_to_string(folder.path("square.obj")).unwrap(), SQUARE_OBJ);
}

#[test]
fn bad_options_and_unknown_sources_are_refused() {
    let folder = Folder::with(&[("a.obj", SQUARE_OBJ), ("a.fbx", "")]);
    folder.refuses("a.fbx", &["a.fbx", ".obj"]);
    folder.refuses("lost.obj", &["cannot read lost.obj"]);
    folder.bake("a.obj", &["--eye", "1,2"]).exits(2).says("three numbers");
    folder.bake("a.obj", &["--eye", "-1,2,3", "--target", "-1,2,3"]).exits(2).says("both at");
    folder.bake("a.obj", &["--size", "9000x10"]).exits(2).says("8192");
    assert!(!folder.path(OUTPUT).exists());
}

#[test]
fn json_gives_the_frames_which_default_to_a_second_if_anything_moves() {
    let folder = Folder::with(&[("a.obj", SQUARE_OBJ)]);
    for (source, frames, instances) in
        [(folder.path("a.obj"), 1, 1), (canal_folder().join("canal.scn"), 60, 20)]
    {
        let run = folder.bake(source.to_str().unwrap(), &["--json"]).exits(0);
        let result: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!((&result["frames"], &result["instances"]), (&frames.into(), &instances.into()));
    }
}
