//! Wavefront models.

use std::io::Write;

use super::*;

fn lit_square(library: &str) -> Folder {
    Folder::with(&[
        ("square.obj", &format!("mtllib my paints.mtl\nusemtl Paint #1\n{SQUARE_OBJ}")),
        ("my paints.mtl", &format!("newmtl Paint #1\n{library}")),
        ("a.scn", "AMBIENT 1 1 1\nSTATIC square 1 0 0 0 0 0 0"),
    ])
}

#[test]
fn a_texture_comes_out_upright_and_unmirrored_wherever_the_exporter_kept_it() {
    for statement in ["map_Kd my map.png", r"MAP_KD -s 1 1 1 -clamp off C:\Art\MY MAP.tga"] {
        let folder = lit_square(statement);
        folder.write("my map.png", quadrants_png());
        assert_eq!(quadrants_of(&folder.pictures("a.scn", &HEAD_ON)[0]), QUADRANTS);
    }
}

#[test]
fn an_image_is_made_linear_and_multiplied_by_kd() {
    let folder = lit_square("Kd 1 0.5 0\nmap_Kd map.png");
    folder.write("map.png", png(|_, _| [128; 3]));
    // 255 * (128 / 255)^1.7 is 79.0.
    for form in [&[][..], &["--flat"]] {
        let [r, g, b] = seen_at(&folder.pictures("a.scn", &[&HEAD_ON, form].concat())[0], 0.0, 0.0);
        assert!(r == 79 && (39..=40).contains(&g) && b == 0, "{r} {g} {b}");
    }
}

#[test]
fn a_black_diffuse_colour_does_not_hide_a_texture_in_any_format() {
    let folder = lit_square("Kd 0 0 0\nmap_Kd map.png");
    folder.write("map.png", png(|_, _| [255; 3]));
    let paint = "TEXTURE (NAME=t) { MAP {map} } MATERIAL (NAME=m) { DIFFUSE {0,0,0} TEXTURE {t} }";
    folder.write("division.v2z", square_v2z(paint, "m"));
    folder.write(
        "a.material",
        "material m { pass { diffuse 0 0 0\ntexture_unit { texture map.png } } }",
    );
    folder.write("ogre.scene", r#"<scene><entity meshFile="square.obj" material="m"/></scene>"#);
    for source in ["square.obj", "division.v2z", "ogre.scene"] {
        assert_eq!(materials(&folder.read(source))[0].diffuse, Vec3::ONE, "{source}");
    }
    folder.bake("a.scn", &[]).exits(0).says("`Paint #1` is black");
    assert_eq!(seen_at(&folder.pictures("a.scn", &HEAD_ON)[0], 0.0, 0.0), [255; 3]);
    assert_eq!(materials(&lit_square("Kd 0 0 0").read("a.scn"))[0].diffuse, Vec3::ZERO);
}

#[test]
fn a_texture_that_cannot_show_gets_a_warning() {
    let folder = lit_square("Kd 0.001 0.001 0.001\nmap_Kd map.tga");
    folder.write("map.tga", [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 32, 8, 9, 9, 9, 0]);
    folder.bake("a.scn", &[]).exits(0).says("`Paint #1` is black").says("is all holes");
    let bare = "mtllib bare.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3";
    folder.write("bare.obj", bare);
    folder.write("bare.mtl", "newmtl m\nmap_Kd map.tga");
    folder.bake("bare.obj", &[]).exits(0).says("`m` is left off faces that have no UVs");
}

#[test]
fn a_texture_may_be_of_any_format_that_diff_reads() {
    // Two rows of two pixels, bottom first and blue first. A BMP pads its rows.
    let (bottom, top) = ([255, 0, 0, 255, 255, 255], [0, 0, 255, 0, 255, 0]);
    let header = [70, 0, 54, 40, 2, 2, 24 << 16 | 1, 0, 16, 0, 0, 0, 0].map(u32::to_le_bytes);
    let bmp = [b"BM", header.as_flattened(), &bottom, &[0; 2], &top, &[0; 2]].concat();
    let tga =
        [&[0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 2, 0, 24, 0][..], &bottom, &top].concat();
    let ppm = [b"P6 2 2 255\n", QUADRANTS.as_flattened()].concat();
    for (name, file) in [("map.BMP", bmp), ("map.tga", tga), ("map.ppm", ppm)] {
        let folder = lit_square(&format!("map_Kd {name}"));
        folder.write(name, &file);
        let texels =
            materials(&folder.read("a.scn"))[0].texture.clone().unwrap().bitmap.texels.clone();
        assert_eq!(texels, [2, 3, 0, 1].map(|at| QUADRANTS[at]).map(|[r, g, b]| [r, g, b, 255]));
        folder.write(name, &file[..file.len() - 4]);
        folder.refuses("a.scn", &[name, "not a valid"]);
    }
}

#[test]
fn other_spellings_of_a_face_give_the_same_mesh() {
    let mesh = |text: &str| {
        let source = Folder::with(&[("a.obj", text)]).read("a.obj");
        source.description.placements()[0].model.as_ref().unwrap().finest_parts()[0].mesh.clone()
    };
    let vertices = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
    let expected = vpxm::bake::Mesh::polygon([Vec3::ZERO, Vec3::X, Vec3::Y]);
    for face in ["f -3 -2 -1", "f 1/1/1 2/2/2 3/3/3", "vt 0 0\nvn nan 0 0\nf 1/0 2// 3/"] {
        assert_eq!(mesh(&format!("{vertices}{face}")), expected, "{face}");
    }
    assert_eq!(mesh("f 1 2 3\nv 0 0 0\nv 2 0 0 2\nv 0 1 0"), expected);
}

#[test]
fn transparent_texels_are_holes() {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 4, 1);
    encoder.set_color(png::ColorType::GrayscaleAlpha);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&[255, 0, 255, 0, 255, 255, 255, 255])
        .unwrap();
    let folder = lit_square("map_Kd map.png");
    folder.write("map.png", file);
    assert_eq!(quadrants_of(&folder.pictures("a.scn", &HEAD_ON)[0])[..2], [[0; 3], [255; 3]]);
}

#[test]
fn a_gzipped_or_untidy_file_gives_the_same_pixels() {
    let folder = lit_square("Kd 0.5");
    let expected = folder.pictures("square.obj", &HEAD_ON);
    let text = fs::read_to_string(folder.path("square.obj")).unwrap();
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(text.as_bytes()).unwrap();
    folder.write("packed.OBJ.gz", packer.finish().unwrap());
    let untidy = text.replace("usemtl ", " usemtl\t").replace('\n', " # note\r\n\r\n  ");
    let untidy = untidy.replace("2/2 3/3", "2/2 \\\r\n3/3\\\r\n");
    folder.write("untidy.obj", format!("\u{feff}{untidy}"));
    for source in ["packed.OBJ.gz", "untidy.obj"] {
        assert_eq!(folder.pictures(source, &HEAD_ON), expected);
    }
    assert_eq!(materials(&folder.read("untidy.obj"))[0].diffuse, Vec3::splat(0.5));
}

#[test]
fn faces_of_mixed_sizes_are_all_drawn_and_a_concave_one_keeps_its_hollow() {
    let model = "v -3 -3 0\nv 3 -3 0\nv 3 3 0\nv 0 -1 0\nv -3 3 0\nf 1 2 3 4 5\nv 5 0 0\nv 8 0 0\nv 5 3 0\nf -3 -2 -1\n";
    let picture = &Folder::with(&[("a.obj", model)]).pictures("a.obj", &HEAD_ON)[0];
    let is_drawn = |(x, y)| seen_at(picture, x, y) != [0; 3];
    assert_eq!(
        [(0.0, -2.0), (0.0, 1.0), (6.0, 1.0), (-6.0, 1.0)].map(is_drawn),
        [true, false, true, false]
    );
}

#[test]
fn what_is_left_out_is_listed() {
    let folder = lit_square("Ns 1\nKs 1 1 1\nnewmtl other\nNs 2\nmap_Kd unused.png");
    folder.write(
        "a.obj",
        format!("mtllib my paints.mtl\nmtllib lost.mtl\nusemtl nobody\n{SQUARE_OBJ}l 1 2\nl 2 3\n"),
    );
    let run =
        folder.bake("a.obj", &[]).exits(0).says("my paints.mtl:2: not supported: `Ns`, `Ks`\n");
    let run = run
        .says("a.obj:2: cannot find `lost.mtl`")
        .says("a.obj:3: the material `nobody` is not defined");
    assert_eq!(run.says("a.obj:13: not supported: OBJ `l`").stderr.lines().count(), 4);
}

#[test]
fn each_fault_is_named() {
    let folder = lit_square("\nmap_Kd lost.png");
    folder.refuses("square.obj", &["my paints.mtl:3: ", "cannot find the texture `lost.png`"]);
    folder.write(
        "lost.png",
        Image::from_rgb(4097, 1, vec![0; 4097 * 3]).unwrap().to_png(PngEffort::Fast),
    );
    folder.refuses("square.obj", &["lost.png", "4097", "4096"]);
    folder.write("my paints.mtl", "newmtl Paint #1\nKd 1 1");
    folder.refuses("square.obj", &["my paints.mtl:2: ", "expected 3 numbers"]);

    let faults: [(&str, &[&str]); 7] = [
        ("v 0 0 0\nf 1 1 -2\nf 1 1 1", &["a.obj:2: ", "vertex that is not there"]),
        ("v 0 0 0\nvn 0 0 1\nf 1//1 1//1 1//2", &["a.obj:3: ", "normal that is not there"]),
        ("# one\n\nv 0 0 0\nv 1,5 0 0\nv 0 0 0", &["a.obj:4: ", "expected `v x y z`"]),
        ("v 0 0 0\nf 1 2 x", &["a.obj:2: ", "expected corners"]),
        ("v 0 0 0\nf 1 2 3", &["a.obj:2: ", "vertex that is not there"]),
        ("v 0 0 nan\nf 1 1 1", &["a.obj", "not a finite number"]),
        ("", &["a.obj", "no polygons"]),
    ];
    for (text, words) in faults {
        folder.write("a.obj", text);
        folder.refuses("a.obj", words);
    }
}

#[test]
fn vertex_colours_show_as_an_image_does_and_leave_other_objects_alone() {
    let square = |left: i32, colour: &str| {
        let corners = [(0, -1), (2, -1), (2, 1), (0, 1)];
        let vertices = corners.map(|(x, y)| format!("v {} {y} 0 {colour}\n", left + x)).concat();
        format!("o at{left}\n{vertices}f -4 -3 -2 -1\n")
    };
    let folder = lit_square("");
    for colour in ["1 0.502 0", "255 128 0", "1 0.502 0 1"] {
        folder.write("square.obj", [square(-4, ""), square(-1, colour), square(2, "")].concat());
        let picture = &folder.pictures("a.scn", &HEAD_ON)[0];
        // 255 * (128 / 255)^1.7 is 79.0.
        let seen = [-3.0, 0.0, 3.0].map(|x| seen_at(picture, x, 0.0));
        assert_eq!(seen, [[204; 3], [255, 79, 0], [204; 3]], "{colour}");
    }
}

#[test]
fn colours_up_to_255_are_scaled_and_overbright_ones_are_listed() {
    let cases = [
        ("Kd 1 0 0\nnewmtl other\nKd 255 0 0", 1.0 / 255.0, "divided by 255"),
        ("Kd 1.5 0 0", 1.5, "they saturate"),
    ];
    for (library, red, warning) in cases {
        let folder = lit_square(library);
        assert_near(materials(&folder.read("a.scn"))[0].diffuse, [red, 0.0, 0.0]);
        folder.bake("a.scn", &[]).says("my paints.mtl: ").says(warning);
    }
}
