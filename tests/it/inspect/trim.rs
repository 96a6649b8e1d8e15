use std::io::Read;

use fastrand::Rng;
use vpxm::{Capture, Engine, FrameNumber, Player, Profile};
use vpxm_replay::Input;
use vpxm_tools::trim::{History, Scope, Trim};
use vpxm_wire::capture::Action;
use vpxm_wire::protocol::{Fields, Flush, LightFields, NodeName, Role, TextureFields, View};

use super::Saved;
use crate::support::{
    Builder, GREEN, PLAIN, RED, moved, moving, rect, render, square_view, vpxm, vpxm_with_stdin,
};

/// In the order in which they may link. Role `i` has the names from `10 * i + 10`.
const ROLES: [Role; 9] = [
    Role::Dcs,
    Role::Instance,
    Role::Lod,
    Role::Geogroup,
    Role::Geometry,
    Role::Material,
    Role::Texture,
    Role::View,
    Role::Light,
];

/// Edits a few nodes of each role at random, so that records often overwrite and undo each other.
struct Churn {
    builder: Builder,
    random: Rng,
    /// Vertex data that is yet to be sent.
    pending: Vec<u32>,
}

impl Churn {
    fn name(&mut self, role: Role) -> NodeName {
        NodeName(
            10 * ROLES.iter().position(|&each| each == role).unwrap() as u32
                + self.random.u32(10..13),
        )
    }

    fn floats<const N: usize>(&mut self, low: f32, high: f32) -> [f32; N] {
        [(); N].map(|()| low + self.random.f32() * (high - low))
    }

    fn flush(&mut self, role: Role) {
        let (node, one_in_four) = (self.name(role), self.random.u8(..4) == 0);
        let fields = match role {
            Role::Dcs => moved(self.floats(-20.0, 20.0)),
            Role::Instance => Fields::defaults(role),
            Role::Lod => Fields::Lod { near: 0.0, far: self.random.f32() * 60.0 },
            Role::Geogroup => Fields::geogroup(self.name(Role::Material)),
            Role::Material => {
                Fields::material(self.floats(0.2, 1.0), Some(self.name(Role::Texture)))
            }
            Role::Texture => Fields::Texture(TextureFields {
                bitmap: one_in_four.then(|| self.name(role)),
                scroll: self.floats(0.0, 9.0),
                cutout: false,
                ..Default::default()
            }),
            Role::View => {
                Fields::View(View { background: self.floats(0.0, 0.2), ..square_view() }.into())
            }
            Role::Light => Fields::Light(LightFields {
                colour: RED,
                direction: self.floats(-1.0, 1.0),
                ambient: [0.5; 3],
                dcs: None,
            }),
            _ => Fields::None,
        };
        let child = self.name(Role::Geogroup);
        let encoder = &mut self.builder.encoder;
        let Ok(kind) = encoder.type_of(role) else { return };
        let has_link = !one_in_four && !encoder.profile().node_type(kind).unwrap().links.is_empty();
        let links = has_link.then_some(child).into_iter().collect();
        encoder
            .flush_over(
                Vec::new(),
                Flush { links, hidden: one_in_four, ..Flush::new(node, kind, fields) },
            )
            .unwrap();
    }

    fn pair(&mut self) -> (NodeName, NodeName) {
        let (parent, child) = match self.random.usize(..8) {
            0..3 => (3, 4),
            3..5 => (0, 3),
            5 => (self.random.usize(..3), self.random.usize(..4)),
            _ => self.random.choice([(0, 1), (1, 2), (2, 3), (0, 8)]).unwrap(),
        };
        (self.name(ROLES[parent]), self.name(ROLES[child]))
    }

    /// An upload's header goes out in one step and its data in a later one, so commits fall between.
    fn vertices(&mut self) {
        let (geometry, words) = (self.name(Role::Geometry), std::mem::take(&mut self.pending));
        if !words.is_empty() {
            return self.builder.encoder.record(Action(23), &words).unwrap();
        }
        let [shift] = if self.random.u8(..5) == 0 { [300.0] } else { self.floats(-20.0, 20.0) };
        for _ in 0..4 {
            let ([x, y], [u, v]) = (self.floats(-40.0, 40.0), self.floats(0.0, 1.0));
            self.pending.extend([x + shift, y, -64.0, u, v].map(f32::to_bits));
        }
        self.builder.encoder.record(Action(23), &[geometry.0, 0, 4, 5]).unwrap();
    }

    /// A profile that cannot express a step leaves it out.
    fn step(&mut self) {
        let role = self.random.choice(ROLES).unwrap();
        let (node, (parent, child)) = (self.name(role), self.pair());
        let (geometry, texture, view) =
            (self.name(Role::Geometry), self.name(Role::Texture), self.name(Role::View));
        let (eye, texels) = (
            self.floats(-9.0, 9.0),
            [[(); 4]; 4].map(|texel| texel.map(|()| self.random.u8(99..))),
        );
        let (some, encoder) = (self.random.usize(..6).min(2), &mut self.builder.encoder);
        let _ = match self.random.u8(..40) {
            0..12 => return self.flush(role),
            12..19 => return self.vertices(),
            19..27 => encoder.attach(parent, child),
            27..30 => encoder.polygons(geometry, 3, &[0, 1, 2, 0, 2, 3][..3 * some]),
            30..32 => encoder.texels(texture, 2, some as u32, &texels[..2 * some]),
            32..34 => encoder.create(node, role),
            34 => encoder.delete(node),
            35..37 => encoder.detach(parent, child),
            37 => encoder.record(Action(7), &[node.0]),
            _ => encoder.camera(&vpxm_wire::protocol::Camera {
                view: Some(view),
                eye,
                ..Default::default()
            }),
        };
    }
}

/// Each frame's actions and payloads, less our own notes.
fn records_by_frame(capture: &[u8]) -> Vec<Vec<(Action, Vec<u8>)>> {
    let (mut reader, mut records) = (Capture::from_bytes(capture).reader().unwrap(), Vec::new());
    while let Some(record) = reader.next_record().unwrap() {
        records.push((record.action, record.payload.0.to_vec()));
    }
    records.retain(|(action, _)| *action != vpxm_wire::protocol::NOTE_ACTION);
    records.split_inclusive(|(action, _)| *action == Action(9)).map(Vec::from).collect()
}

#[test]
fn random_ranges_of_random_captures_keep_their_hashes() {
    const CASES: u64 = 240;
    let by_field = "extends = 'baked1'\n[scene]\ndraw = 'placed_and_unplaced'\n[types.8]\nbytes = 20\nlinks = [4]";
    let profiles = [Profile::rel410(), Profile::baked1(), Profile::parse(by_field).unwrap()];
    let engine = Engine::with(1.try_into().ok(), Default::default()).unwrap();
    let (mut with_content, mut with_history, mut sizes) = (0, 0, [0, 0]);
    for seed in 0..CASES {
        let profile = &profiles[seed as usize % 3];
        let builder = Builder::new(profile.clone(), "");
        let mut churn = Churn { builder, random: Rng::with_seed(seed), pending: Vec::new() };
        for frame in 0..16 {
            (0..if frame == 0 { 150 } else { 25 }).for_each(|_| churn.step());
            churn.builder.commit();
        }
        let capture = Capture::from_bytes(churn.builder.bytes());
        let input = Input { capture, profile: profile.clone(), keep_going: false, view: None };
        let mut chosen = churn.random.choose_multiple(0..16, 1 + seed as usize % 5);
        chosen.sort_unstable();
        let trim = Trim {
            input: &input,
            source_name: "churn",
            frames: chosen.iter().copied().map(FrameNumber).collect(),
            settings: PLAIN,
            keep_unknown: churn.random.bool(),
            scope: churn.random.choice([Scope::Evidence, Scope::Drawn, Scope::InView]).unwrap(),
        };
        let mut trimmed =
            trim.run(&engine, || {}).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let mut bytes = Vec::new();
        trimmed.file.read_to_end(&mut bytes).unwrap();
        if trim.scope == Scope::Evidence && trim.keep_unknown {
            let (source, kept) =
                (records_by_frame(churn.builder.bytes()), records_by_frame(&bytes));
            for (&frame, kept) in chosen.iter().zip(kept) {
                assert!(kept.ends_with(&source[frame as usize]), "seed {seed}, frame {frame}");
            }
        }
        sizes = [sizes[0] + bytes.len(), sizes[1] + churn.builder.bytes().len()];

        let source: Vec<_> = input.player().unwrap().map(Result::unwrap).collect();
        let expected: Vec<_> =
            chosen.iter().map(|&frame| render(&source[frame as usize], &PLAIN)).collect();
        let found = Player::new(&Capture::from_bytes(bytes))
            .unwrap()
            .map(|frame| render(&frame.unwrap(), &PLAIN));
        assert_eq!(found.collect::<Vec<_>>(), expected, "seed {seed}");
        with_content +=
            u64::from(expected.iter().any(|image| image.rgb().iter().any(|&byte| byte > 52)));
        with_history += u64::from(trimmed.history > History::None);
    }
    assert!(with_content > CASES * 2 / 3, "only {with_content} cases drew anything");
    assert!(with_history < CASES / 10, "{with_history} cases fell back on keeping all history");
    assert!(sizes[0] < sizes[1] * 3 / 4, "{sizes:?}");
}

/// The actions of [`coming_and_going`] whose words are all names. The profile does not list the last.
const DELETE: Action = Action(200);
const DELETE_ALL: Action = Action(41);
const PING: Action = Action(7);
/// A name and a position for each node.
const POSES: Action = Action(40);

/// Parts that are made, moved together, repainted and deleted. No record names a node that is not alive.
fn coming_and_going(profile: &Profile, random: &mut Rng) -> Builder {
    let (mut builder, mut parts) = (Builder::new(profile.clone(), ""), Vec::new());
    for _ in 0..120 {
        let count = parts.len().min(2);
        random.shuffle(&mut parts);
        match (random.u8(..10), parts.first().copied()) {
            (0..2, _) | (_, None) => {
                let shape = builder.shape(RED, &rect(0.0, 0.0, 9.0, 9.0, -64.0));
                parts.push((builder.place(shape.geogroup, [0.0; 3]), shape));
            }
            (2, _) => {
                let pose =
                    |(dcs, _): &(NodeName, _)| [dcs.0, (random.f32() * 40.0).to_bits(), 0, 0];
                builder
                    .encoder
                    .record(POSES, &Vec::from_iter(parts[..count].iter().flat_map(pose)))
                    .unwrap();
            }
            (3, Some((_, shape))) => {
                let paint = builder.node(Role::Material, Fields::material(GREEN, None));
                builder.flush(shape.geogroup, Role::Geogroup, Fields::geogroup(paint));
                builder.encoder.delete(shape.material).unwrap();
                parts[0].1.material = paint;
            }
            (4, Some((dcs, _))) => builder.encoder.record(PING, &[dcs.0]).unwrap(),
            (5, Some((dcs, shape))) => {
                builder.encoder.detach(dcs, shape.geogroup).unwrap();
                for node in [shape.material, shape.geometry, shape.geogroup, dcs] {
                    builder.encoder.record(DELETE, &[node.0]).unwrap();
                }
                parts.remove(0);
            }
            (6, _) if random.u8(..4) == 0 => {
                let names = Vec::from_iter(parts.drain(..count).map(|(dcs, _)| dcs.0));
                builder.encoder.record(DELETE_ALL, &names).unwrap();
            }
            _ => builder.commit(),
        }
    }
    builder.commit();
    builder
}

/// Reads the bytes as another program would, with no help from our decoder.
fn assert_names_only_live_nodes(capture: &[u8], seed: u64) {
    let mut alive = std::collections::HashSet::new();
    for (action, payload) in records_by_frame(capture).concat() {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(&payload);
        let named = match action {
            Action(1) => {
                assert!(alive.insert(words[1]), "seed {seed}: {} is created twice", words[1]);
                continue;
            }
            // A geogroup's flush also names its material.
            Action(3) if words[1] == 9 => vec![words[0], words[16]],
            Action(3) => vec![words[0]],
            Action(11 | 201) | DELETE | DELETE_ALL | PING => words,
            POSES => words.into_iter().step_by(4).collect(),
            _ => continue,
        };
        for name in named {
            let is_deleted = action == DELETE || action == DELETE_ALL;
            let is_alive = if is_deleted { alive.remove(&name) } else { alive.contains(&name) };
            assert!(is_alive, "seed {seed}: action {action} names {name}");
        }
    }
}

#[test]
fn each_node_that_a_kept_record_names_is_alive() {
    const CASES: u64 = 150;
    let profile = "extends = 'baked1'\n[actions]\n\
        40 = { op = 'pose', repeat = { first = 0, words = { node = 0, position = 1 } } }\n\
        41 = { op = 'delete', repeat = { first = 0, words.node = 0 } }";
    let profile = Profile::parse(profile).unwrap();
    let engine = Engine::with(1.try_into().ok(), Default::default()).unwrap();
    let mut with_history = 0;
    for seed in 0..CASES {
        let mut random = Rng::with_seed(seed);
        let builder = coming_and_going(&profile, &mut random);
        assert_names_only_live_nodes(builder.bytes(), seed);
        let capture = Capture::from_bytes(builder.bytes());
        let input = Input { capture, profile: profile.clone(), keep_going: false, view: None };
        let frames = 0..records_by_frame(builder.bytes()).len() as u64;
        let trim = Trim {
            input: &input,
            source_name: "parts",
            frames: random.choose_multiple(frames, 2).into_iter().map(FrameNumber).collect(),
            settings: PLAIN,
            keep_unknown: random.bool(),
            scope: random.choice([Scope::Evidence, Scope::Drawn, Scope::InView]).unwrap(),
        };
        let (mut trimmed, mut bytes) = (trim.run(&engine, || {}).unwrap(), Vec::new());
        trimmed.file.read_to_end(&mut bytes).unwrap();
        assert_names_only_live_nodes(&bytes, seed);
        with_history += u64::from(trimmed.history > History::None);
    }
    assert!(with_history < CASES / 10, "{with_history} cases fell back on keeping all history");
}

#[test]
fn frames_after_a_restart_need_no_history() {
    let mut builder = moving(2);
    builder.encoder.init("").unwrap();
    builder.encoder.create(builder.view, Role::View).unwrap();
    builder.set_view(square_view());
    builder.shape(RED, &rect(0.0, 0.0, 9.0, 9.0, -60.0));
    (0..2).for_each(|_| builder.commit());
    let run = Saved::new(builder.bytes()).run("trim --frame 3 -o t.bin").exits(0);
    assert!(!run.stderr.contains("was kept"), "{run:?}");
}

#[test]
fn three_late_frames_of_a_long_capture_are_a_small_part_of_it() {
    let mut builder = moving(0);
    let walker = builder.shape(RED, &rect(0.0, 0.0, 9.0, 9.0, -60.0));
    for frame in 0..200 {
        let points = rect(0.0, 0.0, 9.0, frame as f32 / 4.0, -60.0).repeat(20);
        builder.encoder.vertices(walker.geometry, 3, points.as_flattened()).unwrap();
        builder.commit();
    }
    let saved = Saved::new(builder.bytes());
    assert_eq!(
        saved.json("trim --frames 190,194,-1 -o t.bin")["frames"],
        serde_json::json!([190, 194, 199])
    );
    assert!(saved.read("t.bin").len() < builder.bytes().len() / 20);
    let hashes = |text: String| {
        text.lines().map(|line| line[line.len() - 32..].to_owned()).collect::<Vec<_>>()
    };
    let trimmed = hashes(vpxm(&saved.0, &["hash", "t.bin"]).exits(0).stdout);
    assert_eq!(trimmed, hashes(saved.run("hash --frames 190,194,199").stdout));
    vpxm(&saved.0, &["info", "t.bin"]).says("trimmed from c.bin, frames 190,194,199");

    vpxm_with_stdin(
        &saved.0,
        &["trim", "-", "--frame", "1", "-o", "again.bin"],
        &saved.read("t.bin"),
    )
    .exits(0);
    vpxm(&saved.0, &["dump", "again.bin"]).says("source_frame=194").says("from c.bin");
    saved.run("trim --frame 200 -o none.bin").exits(2).says("has 200 frames");
    saved.run("trim --frame 0 -o c.bin").exits(2).says("it is the input");
    assert!(!saved.0.path().join("none.bin").exists());
}

#[test]
fn unknown_records_and_unused_uploads_stay_unless_an_option_drops_them() {
    let mut builder = Builder::baked();
    let [shown, aside, _reserve] =
        [0.0, 500.0, 0.0].map(|x| builder.shape(GREEN, &rect(x, 0.0, x + 9.0, 9.0, -64.0)));
    builder.place(shown.geogroup, [0.0; 3]);
    builder.place(aside.geogroup, [0.0; 3]);
    for frame in 0..3 {
        builder.encoder.record(Action(7), &[frame]).unwrap();
        builder.commit();
    }
    let saved = Saved::new(builder.bytes());
    for (option, expected) in [
        ("--ss=1", [2, 6]),
        ("--drop-unknown", [0, 6]),
        ("--drawn-only", [2, 4]),
        ("--in-view", [2, 2]),
    ] {
        saved.run(&format!("trim --frame 1 -o t.bin {option}")).exits(0);
        let trimmed = Saved::new(&saved.read("t.bin"));
        assert_eq!(
            ["7", "23"].map(|action| trimmed.dump(&format!("--action {action}")).len()),
            expected
        );
    }
}

#[test]
fn a_frame_that_rests_on_a_deleted_view_is_caught_by_the_check() {
    let mut builder = Builder::baked();
    let last = builder.node(Role::View, Fields::View(square_view().into()));
    builder.encoder.delete(last).unwrap();
    (0..2).for_each(|_| builder.commit());
    let saved = Saved::new(builder.bytes());
    saved.run("trim --frame 1 -o t.bin").exits(0).says("every change to the graph was kept");
    assert_eq!(
        vpxm(&saved.0, &["hash", "t.bin"]).exits(0).stdout,
        saved.run("hash --frame 0").stdout
    );
}

#[test]
fn what_a_wrong_profile_takes_for_overwritten_cameras_is_kept() {
    let mut builder = moving(0);
    let pose = |nodes: [u32; 2], x: f32| {
        let entry = |node| [node].into_iter().chain([x; 12].map(f32::to_bits));
        [2].into_iter().chain(nodes.into_iter().flat_map(entry)).collect::<Vec<u32>>()
    };
    let poses = [pose([7, 8], 0.5), pose([7, 9], 0.25), pose([7, 8], 0.75), pose([7, 6], 1.0)];
    for pose in &poses {
        builder.encoder.record(Action(31), pose).unwrap();
        builder.commit();
    }
    let saved = Saved::new(builder.bytes());
    saved.run("trim --frame -1 --profile rel410 -o t.bin").exits(0);
    let kept = records_by_frame(&saved.read("t.bin")).concat();
    let is_kept =
        |pose: Vec<u32>| kept.contains(&(Action(31), bytemuck::cast_slice(&pose).to_vec()));
    assert_eq!(poses.map(is_kept), [false, true, true, true]);
}

#[test]
fn keep_going_gives_a_capture_that_needs_no_option_wherever_the_damage_lies() {
    let mut builder = moving(1);
    let shape = builder.shape(RED, &rect(0.0, 0.0, 9.0, 9.0, -60.0));
    let start = builder.bytes().len();
    let oversized = [shape.geometry.0, 0, u32::MAX, 3, 1, 1, 5, u32::MAX, 1_f32.to_bits()];
    for frame in 1..4 {
        let points = rect(0.0, 0.0, 9.0 * frame as f32, 20.0, -60.0).repeat(25);
        builder.encoder.vertices(shape.geometry, 3, points.as_flattened()).unwrap();
        if frame == 2 {
            builder.encoder.record(Action(23), &oversized).unwrap();
        }
        builder.commit();
    }
    let end = builder.bytes().len();
    (0..2).for_each(|_| builder.commit());
    let engine = Engine::with(1.try_into().ok(), Default::default()).unwrap();
    let pictures =
        |player: Player| player.map(|it| render(&it.unwrap(), &PLAIN)).collect::<Vec<_>>();
    for at in memchr::memmem::find_iter(&builder.bytes()[start..end], b"VPXM") {
        let (before, after) = builder.bytes().split_at(start + at);
        for bytes in [[before, b"JUNK", after].concat(), [before, b"JUNK", &after[4..]].concat()] {
            let capture = Capture::from_bytes(bytes);
            let source = pictures(Player::new(&capture).unwrap().keep_going(true));
            let input = Input { capture, profile: Profile::rel410(), keep_going: true, view: None };
            for first in [0, 2, 4] {
                let trim = Trim {
                    input: &input,
                    source_name: "damaged",
                    frames: format!("{first}-").parse().unwrap(),
                    settings: PLAIN,
                    keep_unknown: true,
                    scope: Scope::Evidence,
                };
                let trimmed = trim.run(&engine, || {}).unwrap_or_else(|it| panic!("{at}: {it}"));
                let trimmed = Capture::from_reader("trimmed", trimmed.file).unwrap();
                assert!(pictures(Player::new(&trimmed).unwrap()) == source[first..], "{at}");
            }
        }
    }

    let saved = Saved::new(builder.bytes());
    saved.run("trim --frame 2 --keep-going -o t.bin").exits(0);
    let oversized = (Action(23), bytemuck::cast_slice(&oversized).to_vec());
    assert!(records_by_frame(&saved.read("t.bin"))[0].contains(&oversized));
    for command in ["hash", "dump"] {
        vpxm(&saved.0, &[command, "t.bin"]).exits(0);
    }
}
