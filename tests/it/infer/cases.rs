//! What inference says and does on single captures, and `vpxm infer`.

use std::io::Cursor;

use tempfile::tempdir;
use vpxm::{Capture, Profile};
use vpxm_infer::{PIPE_BYTES, Study, choose_profile};
use vpxm_wire::capture::Action;
use vpxm_wire::protocol::{Fields, NodeName, Role};

use crate::support::{Builder, GREEN, RED, moved, moving, rect, vpxm, vpxm_with_stdin};

const POD: &str = "
extends = 'rel410'
scene.draw = 'placed'
types.5 = { bytes = 96, words.matrix = 4 }
types.12 = { role = 'instance', bytes = 16, links = [3] }
";

pub fn pod() -> Builder {
    Builder::new(Profile::parse(POD).unwrap(), "/device~vpx")
}

/// One red model, shown by `count` dcs nodes in a row. Returns them.
pub fn load_arena(builder: &mut Builder, count: u32) -> Vec<NodeName> {
    let shape = builder.shape(RED, &rect(0.0, 0.0, 2.0, 2.0, 0.0));
    let [lod, object] = [Role::Lod, Role::Object].map(|role| builder.node(role, Fields::None));
    builder.attach(lod, shape.geogroup);
    builder.attach(object, lod);
    let place = |index| {
        let instance = builder.create(Role::Instance);
        builder.encoder.record(Action(3), &[instance.0, 12, 1, object.0]).unwrap();
        builder.place(instance, [index as f32 * 3.0 - 60.0, 10.0, -64.0])
    };
    (0..count).map(place).collect()
}

fn arena(count: u32) -> Builder {
    let mut builder = pod();
    load_arena(&mut builder, count);
    builder.commit();
    builder
}

fn remark(builder: &Builder) -> Option<String> {
    choose_profile(&Capture::from_bytes(builder.bytes())).unwrap().remark
}

fn pixels_of(builder: &Builder, colour: [u8; 3]) -> usize {
    let picture = builder.pictures().pop().unwrap();
    (0..128 * 128).filter(|index| picture.pixel(index % 128, index / 128) == colour).count()
}

#[test]
fn a_flat_capture_keeps_rel410_and_gets_no_remark() {
    let choice = choose_profile(&Capture::from_bytes(moving(3).bytes())).unwrap();
    assert_eq!((choice.profile, choice.remark), (Profile::rel410(), None));
}

#[test]
fn a_geogroup_that_nothing_places_is_drawn_and_counted() {
    let mut builder = pod();
    load_arena(&mut builder, 5);
    builder.shape(GREEN, &rect(0.0, -30.0, 10.0, -20.0, -64.0));
    builder.commit();
    assert_eq!((pixels_of(&builder, [255, 0, 0]), pixels_of(&builder, [0, 255, 0])), (5 * 4, 100));
    let remark = remark(&builder).unwrap();
    for part in
        ["4x4 matrix at word 4", "links by word 3 of type 12", "1 geogroup that nothing places"]
    {
        assert!(remark.contains(part) && !remark.contains('\n'), "{remark}");
    }
}

#[test]
fn unexplained_dcs_nodes_leave_rel410_and_name_the_command() {
    let mut builder = Builder::flat();
    let shape = builder.shape(RED, &rect(0.0, 0.0, 10.0, 10.0, -64.0));
    let dcs = builder.create(Role::Dcs);
    builder.encoder.record(Action(3), &[dcs.0, 5, 7, 0, 0]).unwrap();
    builder.attach(dcs, shape.geogroup);
    builder.eye([0.0; 3]);
    builder.commit();
    assert_eq!(pixels_of(&builder, [255, 0, 0]), 100);
    let folder = tempdir().unwrap();
    builder.save(folder.path().join("my pod.bin"));
    vpxm(&folder, &["hash", "my pod.bin"])
        .exits(0)
        .says("could not use 1 dcs node")
        .says("warning: my pod.bin: inference left unexplained: no matrix was found in type 5")
        .says(if cfg!(windows) {
            "`vpxm infer \"my pod.bin\"`"
        } else {
            "`vpxm infer 'my pod.bin'`"
        });
    assert_eq!(vpxm(&folder, &["hash", "my pod.bin", "--profile", "rel410"]).stderr, "");
}

#[test]
fn a_matrix_by_columns_is_found() {
    let mut builder = Builder::flat();
    let shape = builder.shape(RED, &rect(0.0, 0.0, 10.0, 10.0, -64.0));
    for step in 1..20 {
        let (x, y, z) = (step as f32, 3.0 * step as f32, -5.0);
        let matrix = [0.6, 0.0, 0.8, x, 0.0, 1.0, 0.0, y, -0.8, 0.0, 0.6, z, 0.0, 0.0, 0.0, 1.0];
        let dcs = builder.create(Role::Dcs);
        builder
            .encoder
            .record(Action(3), &[&[dcs.0, 5], &matrix.map(f32::to_bits)[..]].concat())
            .unwrap();
        builder.attach(dcs, shape.geogroup);
    }
    builder.commit();
    assert!(remark(&builder).unwrap().contains("a 4x4 matrix by columns at word 2"));
}

#[test]
fn an_arena_that_loads_after_long_menus_is_found_and_reading_then_stops() {
    let mut builder = pod();
    builder.node(Role::Dcs, moved([0.0; 3]));
    (0..5000).for_each(|_| builder.commit());
    let every_dcs = load_arena(&mut builder, 40);
    let loaded = builder.bytes().len();
    for frame in 0..2000 {
        builder.flush(every_dcs[0], Role::Dcs, moved([-60.0, frame as f32 / 100.0, -64.0]));
        builder.commit();
    }
    let capture = Capture::from_bytes(builder.bytes());
    let (mut reader, mut study) = (capture.reader().unwrap(), Study::default());
    while !study.is_settled() {
        study.observe(reader.next_record().unwrap().expect("it never settled"));
    }
    let beyond = reader.position().0 as usize - loaded;
    assert!(beyond < (builder.bytes().len() - loaded) / 20, "{beyond}");
    assert_eq!(study.choice(capture.path()).profile.name(), "inferred");
}

#[test]
fn an_action_that_first_appears_some_frames_in_is_still_found() {
    let mut builder = pod();
    let every_dcs = load_arena(&mut builder, 40);
    (0..25).for_each(|_| builder.commit());
    for frame in 0..500 {
        let place = [-60.0, 10.0 + frame as f32 / 10.0, -64.0].map(f32::to_bits);
        builder.encoder.record(Action(33), &[&[every_dcs[0].0], &place[..]].concat()).unwrap();
        builder.commit();
    }
    let profile = choose_profile(&Capture::from_bytes(builder.bytes())).unwrap().profile;
    assert!(profile.to_toml().contains("position = 1"), "{}", profile.to_toml());
}

#[test]
fn a_pipe_is_inferred_from_its_start_and_later_dcs_nodes_are_reported() {
    let folder = tempdir().unwrap();
    let early = arena(5);
    early.save(folder.path().join("early.bin"));
    let piped = vpxm_with_stdin(&folder, &["hash", "-"], early.bytes()).says("`vpxm infer -`");
    assert_eq!(piped.stdout, vpxm(&folder, &["hash", "early.bin"]).stdout);
    assert!(!piped.stderr.contains("pipe"));

    let mut late = pod();
    while (late.bytes().len() as u64) < PIPE_BYTES {
        late.encoder.record(Action(45), &[0; 1 << 16]).unwrap();
    }
    load_arena(&mut late, 5);
    late.commit();
    vpxm_with_stdin(&folder, &["hash", "-"], late.bytes()).exits(0).says("dcs nodes begin here");
    let pipe = Capture::from_reader("pipe", Cursor::new(late.bytes().to_vec())).unwrap();
    assert_eq!(choose_profile(&pipe).unwrap().profile, Profile::rel410());
    assert_eq!(pixels_of(&late, [255, 0, 0]), 5 * 4);
}

#[test]
fn infer_writes_the_profile_that_replay_chooses_with_candidates_as_comments() {
    let mut builder = pod();
    let every_dcs = load_arena(&mut builder, 5);
    builder.encoder.record(Action(7), &[every_dcs[0].0, every_dcs[1].0]).unwrap();
    let light = builder.create(Role::Light);
    let floats = [0.9, 0.8, 0.5, 7.0, 0.6, -0.8, 0.0].map(f32::to_bits);
    builder.encoder.record(Action(3), &[&[light.0, 4], &floats[..]].concat()).unwrap();
    builder.commit();
    let folder = tempdir().unwrap();
    builder.save(folder.path().join("pod.bin"));

    let text = vpxm(&folder, &["infer", "pod.bin"])
        .exits(0)
        .says("may be by action 7, or by action 7 (child first), but that is not proved")
        .says("in 5 of 5 records")
        .says("# 7 = { op = \"attach\", words = { parent = 0, child = 1 } }")
        .says("Floats from 0 to 1 always fill words 2-4")
        .says("# 4.words.direction = 6")
        .stdout;
    let chosen = choose_profile(&Capture::from_bytes(builder.bytes())).unwrap().profile;
    assert_eq!(Profile::parse(&text).unwrap(), chosen);

    let json: serde_json::Value =
        serde_json::from_str(&vpxm(&folder, &["infer", "pod.bin", "--json"]).stdout).unwrap();
    assert_eq!((&json["placed"], &json["profile"]), (&true.into(), &text.into()));
}

#[test]
fn infer_overwrites_neither_its_input_nor_an_edited_profile() {
    let folder = tempdir().unwrap();
    arena(3).save(folder.path().join("pod.bin"));
    vpxm(&folder, &["infer", "pod.bin", "-o", "pod.bin", "--force"])
        .exits(2)
        .says("it is the input");
    vpxm(&folder, &["infer", "pod.bin", "-o", "pod.toml"]).exits(0);
    vpxm(&folder, &["infer", "pod.bin", "-o", "pod.toml"]).exits(2).says("--force");
    vpxm(&folder, &["infer", "pod.bin", "-o", "pod.toml", "--force"]).exits(0);
    vpxm(&folder, &["infer", "pod.toml"]).exits(2).says("not a VPXM capture");
}

#[test]
fn no_damage_to_a_capture_makes_inference_panic() {
    let whole = arena(4).bytes().to_vec();
    let rng = &mut fastrand::Rng::with_seed(1);
    for _ in 0..1500 {
        let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(&whole);
        let (from, to) =
            (rng.u32(1..20), [1f32.to_bits(), 0, u32::MAX, rng.u32(..20)][rng.usize(..4)]);
        words.iter_mut().filter(|word| **word == from).for_each(|word| *word = to);
        for _ in 0..3 {
            let at = rng.usize(..words.len());
            words[at] = words[rng.usize(..words.len())];
        }
        let capture = Capture::from_bytes(bytemuck::cast_slice(&words));
        choose_profile(&capture).unwrap();
        let (mut reader, mut study) = (capture.reader().unwrap(), Study::default());
        while let Ok(Some(record)) = reader.next_record() {
            study.observe(record);
        }
        Profile::parse(&study.report().profile).unwrap();
    }
}
