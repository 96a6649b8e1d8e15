//! Division text models and libraries.

use glam::Vec2;
use vpxm_import::parse_model;

use super::*;

const MAPPED: &str = "TEXTURE (NAME=t) { MAP {\"map\"} }\nMATERIAL (NAME=cab_mtl) { TEXTURE {t} DIFFUSE {1, 0.5, 0} }";

fn lit_square(definitions: &str) -> Folder {
    let scene = "AMBIENT 1 1 1\nSTATIC square 1 0 0 0 0 0 0";
    Folder::with(&[("square.v2z", &square_v2z(definitions, "cab_mtl")), ("a.scn", scene)])
}

#[test]
fn a_grey_map_is_tinted_and_a_skin_is_shown_as_it_is() {
    let folder = lit_square(MAPPED);
    folder.write("map.png", png(|_, _| [255; 3]));
    assert_eq!(quadrants_of(&folder.pictures("a.scn", &HEAD_ON)[0]), [[255, 128, 0]; 4]);
    folder.write("map.png", quadrants_png());
    assert_eq!(quadrants_of(&folder.pictures("a.scn", &HEAD_ON)[0]), QUADRANTS);
}

#[test]
fn a_bitmap_named_after_the_material_is_preferred_to_its_atlas() {
    let folder = lit_square(MAPPED);
    folder.write("map.png", quadrants_png());
    folder.write("CAB.PNG", png(|_, _| [0, 0, 255]));
    assert_eq!(quadrants_of(&folder.pictures("a.scn", &HEAD_ON)[0]), [[0, 0, 255]; 4]);
}

#[test]
fn a_missing_or_binary_texture_or_library_is_named() {
    let folder = lit_square(MAPPED);
    folder.refuses(
        "a.scn",
        &["a.scn:2: ", "square.v2z:2: ", "cannot find the texture `map`", " in ."],
    );
    folder.write("MAP.SVT", "\0");
    folder.refuses("a.scn", &["square.v2z:2: ", "MAP.SVT", "map.png or map.jpg would serve"]);
    folder.write("map.png", "no picture");
    folder.refuses("a.scn", &["square.v2z:2: ", "cannot read", "map.png"]);

    folder.write("square.v2z", square_v2z("", "paints:red"));
    folder.refuses("a.scn", &["square.v2z:3: ", "cannot find the material library `paints`"]);
    folder.write("PAINTS.BMF", "\0");
    folder.refuses("a.scn", &["square.v2z:3: ", "PAINTS.BMF", "paints.vmf would serve"]);
}

#[test]
fn each_model_takes_its_materials_from_its_own_folder_first() {
    let library = |colour| format!("DIV-VIZ2\nMATERIAL (NAME=wall) {{ DIFFUSE {{{colour}}} }}");
    let names = ["ice\\hut", "lava/hut", "lava/shed", "hut", "own"];
    let scene = names.map(|name| format!("STATIC {name} 1 0 0 0 0 0 0\n")).concat();
    let folder = Folder::with(&[
        ("a.scn", &scene),
        ("theme.vmf", &library("0, 1, 0")),
        ("hut.v2z", &square_v2z("", "theme:wall")),
        ("own.v2z", &square_v2z("MATERIAL (NAME=wall) { DIFFUSE {1, 1, 1} }", "wall")),
        ("ICE/theme.vmf", &library("0, 0, 1")),
        ("ICE/hut.v2z", &square_v2z("", "theme:wall")),
        ("lava/theme.vmf", &library("1, 0, 0")),
        ("lava/hut.v2z", &square_v2z("", "theme:wall")),
        ("lava/shed.vgf", &square_v2z("", "wall")),
    ]);
    let colours: Vec<_> =
        materials(&folder.read("a.scn")).iter().map(|found| found.diffuse).collect();
    assert_eq!(colours, [Vec3::Z, Vec3::X, Vec3::X, Vec3::Y, Vec3::ONE]);
}

#[test]
fn a_scene_overrides_the_scroll_of_just_the_texture_that_it_names() {
    let entities = "TEXTURE (NAME=t; SPECIAL=\" SCROLL 0.5 0 0.05 -0.3 \\0x00\") { MAP {map} }\nMATERIAL (NAME=m) { TEXTURE {t} }";
    let folder = Folder::with(&[
        ("lib.vmf", &format!("DIV-VIZ2\n{entities}")),
        ("own.v2z", &square_v2z(entities, "m")),
        ("borrowed.v2z", &square_v2z("", "lib:m")),
    ]);
    folder.write("map.png", quadrants_png());
    let (own, set) = ([0.5, 0.0, 0.05, -0.3], [1.0, 2.0, 3.0, 4.0]);
    for (command, expected) in
        [("", [own, own]), ("SCROLL T 1 2 3 4", [set, own]), ("SCROLL LIB:t 1 2 3 4", [own, set])]
    {
        folder.write(
            "a.scn",
            format!("STATIC own 1 0 0 0 0 0 0\nSTATIC borrowed 1 0 0 0 0 0 0\n{command}"),
        );
        let source = folder.read("a.scn");
        for (material, [u0, v0, du, dv]) in materials(&source).into_iter().zip(expected) {
            let scroll = material.texture.as_ref().unwrap().scroll;
            assert_eq!(
                (scroll.offset, scroll.velocity),
                (Vec2::new(u0, v0), Vec2::new(du, dv)),
                "{command}"
            );
        }
    }
}

#[test]
fn lists_split_at_line_ends_and_unknown_constructs_are_passed_over() {
    let model = br#"DIV-VIZ2 // a comment with a { in it
        SOUND (FILE="a}b") { odd ( = {{ 1 }} ) }
        object {
          patch (VERTEX=NORMALS
                 VERTEX=2D_TEXTURE) {
            POLYSTRIP { {0,0,0} }
            PMESH {
              CONNECTION_LIST { {2,1,0} }
              VERTEX_POOL { {1,2,3, 0,0,1, 7,8}, {0,0,0, 0,0,1, 0,0}, {1e1,0,0, 0,0,1, 0,0} }
            }
            LINE { }
          }
        }"#;
    let definitions = parse_model(model).unwrap();
    let (mesh, _) = &definitions.meshes[0];
    assert_eq!(
        (mesh.positions[0], mesh.normals[0], mesh.uvs[0]),
        (Vec3::new(1.0, 2.0, 3.0), Vec3::Z, Vec2::new(7.0, 8.0))
    );
    assert_eq!(mesh.polygons().collect::<Vec<_>>(), [[2, 1, 0]]);
    assert_eq!(
        definitions.skipped,
        [(2, "SOUND".into()), (6, "POLYSTRIP".into()), (11, "LINE".into())]
    );
}

#[test]
fn each_fault_in_a_model_names_its_line() {
    let pool = "PMESH { VERTEX_POOL { {0,0,0} {1,0,0} {0,1,0} }";
    let faults = [
        ("OBJECT {".into(), "ends before"),
        ("OBJECT ( }".into(), "needs a `)`"),
        ("}".into(), "closes nothing"),
        ("TEXTURE (NAME=\"t) { }".into(), "string is not closed"),
        ("MATERIAL { }".into(), "needs a NAME"),
        ("MATERIAL (NAME=m) { DIFFUSE {0,2, 0,4, 0,7} }".into(), "expected 3 numbers, not 6"),
        ("PMESH { VERTEX_POOL { {0,0,x} } }".into(), "`x` is not a number"),
        ("PMESH { VERTEX_POOL { {0,0,0, 0,0} } }".into(), "has 5 numbers"),
        (format!("{pool} CONNECTION_LIST {{ {{0,1,3}} }} }}"), "`3` is not one of the 3 vertices"),
        (format!("{pool} CONNECTION_LIST (PCOUNT=4000000000) {{ {{0,1,2}} }} }}"), "has 3 corners"),
        ("OBJECT {".repeat(100_000), "over 64 deep"),
    ];
    for (text, words) in faults {
        let fault = parse_model(format!("DIV-VIZ2\n\n{text}").as_bytes()).unwrap_err();
        assert!(fault.line == 3 && fault.message.contains(words), "{fault}");
    }
    assert!(parse_model(b"v 0 0 0").unwrap_err().message.contains("DIV-VIZ2"));
}

#[test]
fn a_map_with_a_dead_channel_is_tinted_like_a_grey_one() {
    let folder = lit_square(MAPPED);
    let level = |x, y| (60 + x * 20 + y * 5) as u8;
    folder.write("map.png", png(|x, y| [level(x, y); 3]));
    let expected = folder.pictures("a.scn", &HEAD_ON);
    for live in [[1, 1, 0], [0, 1, 1], [1, 0, 0]] {
        folder.write("map.png", png(|x, y| live.map(|live| live * level(x, y))));
        assert_eq!(folder.pictures("a.scn", &HEAD_ON), expected, "{live:?}");
    }
    folder.bake("a.scn", &[]).says("the map `map` has a dead colour channel");
}

#[test]
fn colours_up_to_255_are_scaled_and_comments_are_not_read() {
    let folder =
        lit_square("MATERIAL (NAME=cab_mtl) { DIFFUSE {255, 51, 0} /* DIFFUSE {\n0, 0, 1} */ }");
    assert_near(materials(&folder.read("a.scn"))[0].diffuse, [1.0, 0.2, 0.0]);
}
