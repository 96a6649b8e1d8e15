//! Division scenes.

use fastrand::Rng;
use vpxm::bake::Fog;
use vpxm_import::{parse_model, parse_scn};

use super::*;
use crate::support::{for_seeds, utf16};

/// `point * Rz * Rx * Ry`, with the matrices for row vectors written out.
fn turned(point: [f64; 3], [ax, ay, az]: [f64; 3]) -> [f64; 3] {
    let [(sx, cx), (sy, cy), (sz, cz)] = [ax, ay, az].map(|angle| libm::sincos(angle.to_radians()));
    let rz = [[cz, sz, 0.0], [-sz, cz, 0.0], [0.0, 0.0, 1.0]];
    let rx = [[1.0, 0.0, 0.0], [0.0, cx, sx], [0.0, -sx, cx]];
    let ry = [[cy, 0.0, -sy], [0.0, 1.0, 0.0], [sy, 0.0, cy]];
    [rz, rx, ry].iter().fold(point, |row, matrix| {
        [0, 1, 2].map(|column| (0..3).map(|at| row[at] * matrix[at][column]).sum())
    })
}

#[test]
fn a_placement_with_three_angles_lands_where_the_matrices_put_it() {
    let marker = "v 1.9 0.9 0.5\nv 2.1 0.9 0.5\nv 2.1 1.1 0.5\nv 1.9 1.1 0.5\nf 1 2 3 4\n";
    let scene = "AMBIENT 1 1 1\nSTATIC marker 1.5  -1 -2 0.5  20 35 50\n";
    let folder = Folder::with(&[("marker.obj", marker), ("a.scn", scene)]);
    let placed = |point| {
        let [x, y, z] = turned(point, [20.0, 35.0, 50.0]);
        [x * 1.5 - 1.0, y * 1.5 - 2.0, z * 1.5 + 0.5].map(|value| value as f32)
    };
    let transform = folder.read("a.scn").description.placements()[0].transform;
    for point in [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z] {
        assert_near(transform.transform_point3(point), placed(point.as_dvec3().into()));
    }

    let [x, y, z] = placed([2.0, 1.0, 0.5]);
    let nearness = 13.52 / (13.52 - z);
    for form in [&[][..], &["--flat"]] {
        let picture = &folder.pictures("a.scn", &[&HEAD_ON, form].concat())[0];
        assert_eq!(seen_at(picture, x * nearness, y * nearness), [204; 3]);
        assert!(picture.rgb().iter().filter(|&&byte| byte != 0).count() < 3 * 16);
    }
}

#[test]
fn the_environment_is_read_and_a_light_turns_like_a_model() {
    let scene = "backgnd .1 .2 .3\nFOG 5 50 1 0 0\nLIGHT 1 0.5 0  20 35 50 # the sun\n";
    let description = Folder::with(&[("a.scn", scene)]).read("a.scn").description;
    assert_eq!(description.view.background, Vec3::new(0.1, 0.2, 0.3));
    assert_eq!(description.view.fog, Some(Fog { start: 5.0, end: 50.0, colour: Vec3::X }));
    assert_eq!(description.lights[0].colour, Vec3::new(1.0, 0.5, 0.0));
    let direction = turned([0.0, 0.0, -1.0], [20.0, 35.0, 50.0]).map(|value| value as f32);
    assert_near(description.lights[0].direction, direction);
}

#[test]
fn the_canal_as_dos_would_save_it_gives_the_same_pixels() {
    let (unix, dos) = (Folder::with(&[]), Folder::with(&[]));
    for entry in fs::read_dir(canal_folder()).unwrap() {
        let path = entry.unwrap().path();
        let (name, mut bytes) =
            (path.file_name().unwrap().to_str().unwrap(), fs::read(&path).unwrap());
        unix.write(name, &bytes);
        if !name.ends_with(".png") {
            let text = String::from_utf8(bytes).unwrap();
            let text =
                if name.ends_with(".scn") { text.to_lowercase() } else { text.to_uppercase() };
            bytes =
                text.replace(r"\0X00", r"\0x00").replace("  ", "\t").replace('\n', "\r\n").into();
            if !name.ends_with(".csv") {
                bytes.extend(b"// \xc9\xcd\xbb 90\xf8\r\n");
            }
            bytes.push(0x1a);
        }
        dos.write(&name.to_uppercase(), bytes);
    }
    let options = ["--eye", "0,16,95", "--target", "0,6,0", "--size", "208x128", "--frames", "3"];
    let expected = unix.pictures("canal.scn", &options);
    assert_ne!(expected[0], expected[2]);
    assert_eq!(dos.pictures("CANAL.SCN", &options), expected);
    assert_eq!(dos.read("CANAL.SCN").warnings, [""; 0]);
}

#[test]
fn each_fault_names_its_file_and_line_and_leaves_no_output() {
    let faults: [(&str, &[&str]); 9] = [
        ("STATIC square 1 0 0 1O 0 0 0", &["`1O` is not a number", "`z` of STATIC"]),
        ("AMBIENT 0,5 0,5 0,5", &["`0,5` is not a number"]),
        ("STATIC square inf 0 0 0 0 0 0", &["`inf` is not a number"]),
        ("STATIC square 1 0 0 0", &["ends before its `ax`"]),
        ("STATC square 1 0 0 0 0 0 0", &["unknown command `STATC`"]),
        ("FOG 50 5 1 1 1", &["beyond its start"]),
        ("STATIC absent 1 0 0 0 0 0 0", &["cannot find the model `absent`", " in ."]),
        ("STATIC tank 1 0 0 0 0 0 0", &["TANK.B2Z", "TANK.v2z would serve"]),
        ("DYNAMIC square 1 loop.spl 0 1", &["LOOP.SPL", "loop.csv would serve"]),
    ];
    let folder =
        Folder::with(&[("square.obj", SQUARE_OBJ), ("TANK.B2Z", "\0"), ("LOOP.SPL", "\0")]);
    for (line, words) in faults {
        folder.write("a.scn", format!("// A fault:\r\n\r\n{line}\r\n"));
        folder.refuses("a.scn", &[&["a.scn:3: "], words].concat());
    }
    folder.write(
        "a.scn",
        "AMBIENT 1 1 1".encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>(),
    );
    folder.refuses("a.scn", &["a.scn:1: ", "UTF-16"]);
}

#[test]
fn a_binary_model_gives_way_to_its_text_twin() {
    let twin = square_v2z("MATERIAL (NAME=m) { DIFFUSE {1, 0, 0} }", "m");
    let scene = "STATIC tank.b2z 1 0 0 0 0 0 0";
    let folder = Folder::with(&[("TANK.B2Z", "\0"), ("Tank.V2Z", &twin), ("a.scn", scene)]);
    for source in ["a.scn", "TANK.B2Z"] {
        assert_eq!(materials(&folder.read(source))[0].diffuse, Vec3::X);
    }
}

#[test]
fn what_is_skipped_is_listed_once_at_its_first_line() {
    let scene = "MORPH a b\nzone 1\nMorph c d\nSCROLL nothing 0 0 1 1\nSSTATIC square 1 0 0 0 0 0 0 7\nBACKGND 0 0 255\nSTATIC empty 1 0 0 0 0 0 0";
    let run = Folder::with(&[("square.obj", SQUARE_OBJ), ("empty.obj", ""), ("a.scn", scene)])
        .bake("a.scn", &[]);
    let run =
        run.exits(0).says("a.scn:1: not supported: MORPH").says("a.scn:2: not supported: ZONE");
    let run =
        run.says("a.scn:4: SCROLL has no effect").says("a.scn:5: not supported: further arguments");
    let run = run.says("a.scn:6: not supported: colours outside").says("`empty` has no polygons");
    assert_eq!(run.stderr.lines().count(), 6);
}

#[test]
fn a_dynamic_model_follows_its_path_in_a_loop() {
    let scene = "AMBIENT 1 1 1\nDYNAMIC square 0.3 way.spl 1 0.5\n";
    let folder = Folder::with(&[("square.obj", SQUARE_OBJ), ("a.scn", scene)]);
    let tables = [
        "-6,0,0,0,0,0\n0,4,0,0,0,0\n6,0,0,0,0,0\n",
        "-6;0;0;0;0;0\n0;4;0;0;0;0\n6;0;0;0;0;0\n",
        "-6\t0\t0\t0\t0\t0\n0\t4\t0\t0\t0\t0\n6\t0\t0\t0\t0\t0\n",
        "\u{feff}Patrol,,,,,\r\n\r\nY, X,z,ax,ay,az\r\n0,-6,0,0,0,0\r\n,,,,,\r\n\"4\",0,0,0,0,0\r\n0,6,0,0,0,0",
    ];
    for table in tables {
        folder.write("way.csv", table);
        let pictures = folder.pictures("a.scn", &[&HEAD_ON[..], &["--frames", "7"]].concat());
        let places =
            [(0.0, 4.0), (3.0, 2.0), (6.0, 0.0), (0.0, 0.0), (-6.0, 0.0), (-3.0, 2.0), (0.0, 4.0)];
        let seen: Vec<_> =
            pictures.iter().zip(places).map(|(picture, (x, y))| seen_at(picture, x, y)).collect();
        assert_eq!(seen, [[204; 3]; 7]);
    }

    fs::remove_file(folder.path(OUTPUT)).unwrap();
    folder.write("way.csv", "0,0,0,0,0,0\n\n1,2,3\n");
    folder.refuses("a.scn", &["way.csv:3: ", "expected 6 numbers"]);
    folder.write("way.csv", "0,0,0,0,0,0\n#DIV/0!,0,0,0,0,0\n");
    folder.refuses("a.scn", &["way.csv:2: ", "`#DIV/0!` is not a number"]);
    folder.write("way.csv", "0,5;0;0;0;0;0\n");
    folder.refuses("a.scn", &["way.csv:1: ", "`0,5` is not a number"]);
    folder.write("way.csv", "0 0 0 0 0 0\n");
    folder.refuses("a.scn", &["way.csv:1: ", "commas"]);
}

#[test]
fn a_path_turns_the_shorter_way() {
    let bar = "v -4 -0.3 0\nv 4 -0.3 0\nv 4 0.3 0\nv 0 0.3 0\nv 0 3 0\nv -4 3 0\nf 1 2 3 4 5 6\n";
    let folder = Folder::with(&[
        ("bar.obj", bar),
        ("way.csv", "0,0,0,0,0,350\n0,0,0,0,0,10\n"),
        ("between.scn", "DYNAMIC bar 1 way 0.5 0"),
        ("level.scn", "STATIC bar 1 0 0 0 0 0 360"),
    ]);
    let first = |source| folder.pictures(source, &[&HEAD_ON[..], &["--frames", "1"]].concat());
    assert_eq!(first("between.scn"), first("level.scn"));
}

#[test]
fn a_damaged_file_parses_or_names_one_of_its_lines() {
    for_seeds(256, |seed| {
        let rng = &mut Rng::with_seed(seed);
        let name = ["canal.scn", "works.vmf", "skimmer.v2z", "pipe.v2z"][rng.usize(..4)];
        let mut bytes = fs::read(canal_folder().join(name)).unwrap();
        for _ in 0..rng.u8(1..6) {
            let place = rng.usize(..bytes.len());
            bytes[place] = rng.u8(..);
        }
        let fault = if name.ends_with(".scn") {
            parse_scn(&bytes).err()
        } else {
            parse_model(&bytes).err()
        };
        let lines = bytes.split(|byte| b"\r\n".contains(byte)).count();
        assert!(fault.is_none_or(|fault| (1..=lines).contains(&fault.line)));
    });
}

#[test]
fn a_path_is_read_rightly_or_refused() {
    let folder = Folder::with(&[("square.obj", SQUARE_OBJ), ("a.scn", "DYNAMIC square 1 way 0 1")]);
    let first_pose = |table: &str| {
        folder.write("way.csv", format!("{table}\n"));
        folder.read("a.scn").description.placements()[0].transform
    };
    let expected = first_pose("1,2,3,0,0,90");
    for table in [
        "ax (deg),ay [°],az_deg,x (m),y (m),z (m)\n0,0,90,1,2,3",
        "# ax,ay,az,x,y,z\n0,0,90,1,2,3",
        "x,y,z,ax/rad,ay/rad,az/rad\n1,2,3,0,0,1.5707964",
        "Patrol, by night\nax;ay;az;x;y;z\n0,0,90,1,2,3",
        "1;2;3;0;0;90\n4,5,6,0,0,0",
        "time,x,y,z,ax,ay,az,note\n9,1,2,3,0,0,90,\"slow; then fast\"\n10,4,5,6,0,0,0",
    ] {
        assert!(first_pose(table).abs_diff_eq(expected, 1e-5), "{table}");
    }
    for (table, place, cause) in [
        ("x,y,z,ax,ay,az\n\n1,5,2,3,0,0,90", 3, "7 columns"),
        ("title\nroll,pitch,yaw,x,y,z\n0,0,0,0,0,0", 2, "no `ax`"),
        ("x,y,z,ax (gon),ay,az\n0,0,0,0,0,0", 1, "deg or rad"),
        ("x (m),y (cm),z (m),ax,ay,az\n0,0,0,0,0,0", 1, "same unit"),
        ("x,y,z,ax,ay,az\nm,m,m,rad,rad,rad\n0,0,0,0,0,0", 2, "second heading"),
        ("ax ay az x y z\n0,0,0,0,0,0", 1, "commas"),
        ("1 2 3 0 0 0\n0,0,0,0,0,0", 1, "commas"),
        ("0;0;0;0;0;0\n\n0,0,0,0,0,0\n0,0,0,0,0,x", 4, "`x` is not a number"),
    ] {
        folder.write("way.csv", table);
        folder.refuses("a.scn", &[&format!("way.csv:{place}: "), cause]);
    }
}

#[test]
fn the_canal_in_utf_16_gives_the_same_capture() {
    let (plain, wide) = (Folder::with(&[]), Folder::with(&[]));
    for entry in fs::read_dir(canal_folder()).unwrap() {
        let path = entry.unwrap().path();
        let (name, bytes) = (path.file_name().unwrap().to_str().unwrap(), fs::read(&path).unwrap());
        plain.write(name, &bytes);
        wide.write(name, str::from_utf8(&bytes).map_or(bytes.clone(), utf16));
    }
    let [plain, wide] = [plain, wide].map(|folder| {
        folder.bake("canal.scn", &["--frames", "2"]).exits(0);
        fs::read(folder.path(OUTPUT)).unwrap()
    });
    assert!(plain == wide);
}
