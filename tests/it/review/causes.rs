//! Why a check fails, and which nodes get the blame.

use serde_json::json;
use vpxm_wire::protocol::{Fields, Role};

use super::{CRIMSON, Project, odd_in, recoloured};
use crate::support::{BINARY, BLUE, Builder, moving, rect};

/// Our rasterizer cannot change within a test. Goldens drawn with more samples stand in for that.
fn with_another_rasterizer() -> Project {
    let (project, mut slanted) = (Project::new(), Builder::flat());
    slanted.shape(BLUE, &[[-30.0, -21.0, -64.0], [33.0, -9.0, -64.0], [2.0, 40.0, -64.0]]);
    slanted.commit();
    project.capture("a", &slanted);
    project.run(&["bless", "--ss", "4"]).exits(0);
    project.edit("golden/a/frames.snap", "ss 4", "ss 2");
    project
}

#[test]
fn other_bytes_are_the_captures_fault() {
    let project = Project::new();
    project.capture("a", &odd_in(9, &[]));
    project.run(&["bless"]).exits(0);
    project.capture("a", &odd_in(10, &[2, 3, 4, 7]));
    assert_eq!(project.verdict(&["check"], 1)["causes"], json!({"capture": "2-4,7,9"}));
    project.run(&["check"]).says("first at frame 2").says("differing: frames 2-4,7");
}

#[test]
fn the_same_bytes_read_another_way_are_the_decoders_fault() {
    let project = Project::blessed();
    project.edit("golden/short/profile.toml", "diffuse = 12", "diffuse = 11");
    assert_eq!(project.verdict(&["check", "short"], 1)["causes"], json!({"decoding": "0-2"}));
}

#[test]
fn the_same_scene_drawn_another_way_is_the_rasterizers_fault() {
    let project = with_another_rasterizer();
    assert_eq!(project.verdict(&["check"], 1)["causes"], json!({"rasterization": "0"}));
}

#[test]
fn scene_hashes_of_another_version_leave_the_cause_unknown() {
    let project = with_another_rasterizer();
    project.edit("golden/a/origins.txt", "scene-version ", "scene-version 99");
    project.run(&["check"]).exits(1).says("cause unknown");
}

#[test]
fn a_hash_that_its_own_picture_contradicts_is_the_stores_fault() {
    let project = Project::blessed();
    let hash = project.image("golden/short/000001.png").hash().to_string();
    project.edit("golden/short/frames.snap", &hash, &"0".repeat(32));
    assert_eq!(project.verdict(&["check", "short"], 1)["causes"], json!({"golden_picture": "1"}));
}

#[test]
fn explanations_never_fail_a_check_and_bless_refreshes_them() {
    let (project, mut longer) = (Project::blessed(), moving(3));
    longer.eye([0.0; 3]);
    project.capture("short", &longer);
    project.remove("golden/long.run/origins.txt");
    let before = project.text("golden/short/origins.txt");
    project.run(&["check"]).exits(0);
    project.run(&["bless"]).exits(0).says("no pixel changed");
    assert_ne!(project.text("golden/short/origins.txt"), before);
    assert!(project.path("golden/long.run/origins.txt").exists());
}

#[test]
fn one_changed_material_word_is_blamed_on_that_material() {
    let (project, (old, shape)) = (Project::new(), recoloured(1, |_| CRIMSON));
    project.capture("a", &old);
    project.run(&["bless", "--gamma", "linear"]).exits(0);
    // The last flush's blue: word 14, after the magic, the length and the action.
    let blue = memchr::memmem::rfind(old.bytes(), &CRIMSON[2].to_le_bytes()).unwrap();
    let (mut bytes, record) = (old.bytes().to_vec(), blue - 14 * 4 - 12);
    bytes[blue..blue + 4].copy_from_slice(&0.6_f32.to_le_bytes());
    project.write("captures/a.raw.bin", bytes);

    let finding = &project.verdict(&["check"], 1)["findings"][0];
    let bounds = json!({"left": 74, "top": 44, "right": 103, "bottom": 83});
    assert_eq!(finding["change"], json!({"pixels": 1200, "max_delta": 153 - 26, "bounds": bounds}));
    let [culprit] = &finding["blame"].as_array().unwrap()[..] else { panic!("{finding}") };
    let nodes = ["geometry", "geogroup", "material"].map(|role| culprit[role]["node"].clone());
    assert_eq!(nodes, [shape.geometry, shape.geogroup, shape.material].map(|it| json!(it.0)));
    assert_eq!(culprit["material"]["records"], json!({"flush": record}));
    assert_eq!((&culprit["pixels"], &culprit["regions"]), (&json!(1200), &json!([bounds])));
}

#[test]
fn a_rim_belongs_to_the_surface_that_changed_and_the_largest_comes_first() {
    let scene = |colour| {
        let mut builder = Builder::flat();
        let small = builder.shape(colour, &rect(50.0, 50.0, 55.0, 55.0, -64.0));
        let large = builder
            .shape(colour, &[[-30.0, -21.0, -64.0], [33.0, -9.0, -64.0], [2.0, 40.0, -64.0]]);
        builder.shape(BLUE, &[[0.0, 0.0, -32.0], [30.0, 3.0, -32.0], [-4.0, -19.0, -32.0]]);
        builder.commit();
        (builder, [large, small].map(|shape| json!(shape.material.0)))
    };
    let (project, (new, materials)) = (Project::new(), scene([1.0; 3]));
    project.capture("a", &scene(CRIMSON).0);
    project.run(&["bless"]).exits(0);
    project.capture("a", &new);
    let verdict = project.verdict(&["check"], 1);
    let blame = verdict["findings"][0]["blame"].as_array().unwrap();
    assert!(blame.iter().map(|it| &it["material"]["node"]).eq(&materials), "{blame:?}");
}

#[test]
fn a_small_material_is_listed_beside_a_large_one_and_a_cut_list_says_so() {
    let scene = |colour, specks: u32| {
        let mut builder = Builder::flat();
        let large = builder.shape(colour, &rect(-60.0, 0.0, -50.0, 50.0, -64.0));
        for left in (1..8).map(|column| column as f32 * 12.0 - 60.0) {
            let more = builder.shape(BLUE, &rect(left, 0.0, left + 10.0, 50.0, -64.0));
            builder.flush(more.geogroup, Role::Geogroup, Fields::geogroup(large.material));
        }
        for left in (0..specks).map(|column| column as f32 - 60.0) {
            builder.shape(colour, &rect(left, -9.0, left + 1.0, -8.0, -64.0));
        }
        builder.commit();
        builder
    };
    let project = Project::new();
    project.capture("few", &scene(CRIMSON, 1));
    project.capture("many", &scene(CRIMSON, 110));
    project.run(&["bless"]).exits(0);
    project.capture("few", &scene(BLUE, 1));
    project.capture("many", &scene(BLUE, 110));

    let finding = &project.verdict(&["check", "few"], 1)["findings"][0];
    let shares = finding["materials"].as_array().unwrap().iter();
    let shares: Vec<_> = shares.map(|it| [&it["pixels"], &it["surface_count"]]).collect();
    assert_eq!(shares, [[4000, 8], [1, 1]]);
    assert_eq!(finding["blame"][6]["material"], finding["materials"][1]["material"]);
    project
        .run(&["check", "few"])
        .says("1 pixel in all on material")
        .says("and 6 smaller surfaces");

    let finding = &project.verdict(&["check", "many"], 1)["findings"][0];
    assert_eq!(finding["materials"].as_array().unwrap().len(), 100);
    assert_eq!(finding["material_count"], 111);
    project.run(&["check", "many"]).says("and 99 more materials");
}

#[test]
fn a_baseline_is_no_help_when_the_capture_changed() {
    let project = Project::new();
    project.capture("a", &odd_in(5, &[]));
    project.run(&["bless", "--keys", "0"]).exits(0);
    project.capture("a", &odd_in(5, &[3]));
    for args in [&["check"][..], &["check", "--baseline", BINARY]] {
        let finding = &project.verdict(args, 1)["findings"][0];
        assert!(finding["notes"][0].as_str().unwrap().contains("vpxm diff OLD NEW"), "{finding}");
        assert_eq!(finding["pictures"]["expected"], json!(null));
    }
}

#[test]
fn accepting_a_cut_capture_works_even_if_no_chosen_frame_was_lost() {
    let project = Project::new();
    project.capture("a", &odd_in(9, &[]));
    project.run(&["bless", "--frames", "0-/5"]).exits(0);
    project.capture("a", &odd_in(7, &[5]));
    let verdict = project.verdict(&["check"], 1);
    let words: Vec<_> = verdict["accept"].as_str().unwrap().split(' ').skip(1).collect();
    project.run(&words).exits(0);
    project.run(&["check"]).exits(0);
}

#[test]
fn a_speck_within_the_rim_of_a_recoloured_surface_gets_no_blame() {
    let scene = |colour| {
        let mut builder = Builder::flat();
        builder.shape(colour, &rect(-30.5, -20.0, 10.5, 20.0, -64.0));
        builder.shape(BLUE, &rect(-31.0, 0.0, -30.5, 1.0, -64.0));
        builder.shape(BLUE, &rect(10.5, 0.0, 11.0, 1.0, -64.0));
        builder.commit();
        builder
    };
    let project = Project::new();
    project.capture("a", &scene(CRIMSON));
    project.run(&["bless"]).exits(0);
    project.capture("a", &scene([1.0; 3]));
    let finding = &project.verdict(&["check"], 1)["findings"][0];
    assert_eq!([&finding["material_count"], &finding["materials"][0]["pixels"]], [1, 42 * 40]);
}
