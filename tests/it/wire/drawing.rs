//! A decoder's records, written word by word from `docs/decoder-records.md`.

use vpxm::{Capture, Engine, Frame, Player};
use vpxm_wire::capture::{Action, write_record};
use vpxm_wire::protocol::NOTE_ACTION;

use crate::support::{PLAIN, render};

/// Its kind, then its body. An empty one is a commit.
type Words = Vec<u32>;

const MATERIAL: u32 = 1;
const MESH: u32 = 2;
const GROUP: u32 = 3;
const DRAW: u32 = 4;
const NO_OFFSET: [u32; 2] = [u32::MAX; 2];
const IDENTITY: [f64; 12] = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0];

fn singles(values: &[f32]) -> &[u32] {
    bytemuck::cast_slice(values)
}

fn doubles(values: &[f64]) -> &[u32] {
    bytemuck::cast_slice(values)
}

fn start(version: u32, frame_rate: f64) -> Words {
    [&[16, version], doubles(&[frame_rate])].concat()
}

fn view(side: u32) -> Words {
    let matrix = [8.0, 0.0, 0.0, 0.0, 0.0, -8.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0];
    let (camera, planes) = ([doubles(&matrix), &[0; 6]].concat(), singles(&[1.0, 100.0]));
    [&[17], &NO_OFFSET[..], &[side; 2], &camera, planes, &[0; 8 + 2 + 6]].concat()
}

fn node(kind: u32, name: u32, rest: &[&[u32]]) -> Words {
    [&[kind, name], &NO_OFFSET[..], &[0], &rest.concat()].concat()
}

fn material(name: u32, [red, green, blue]: [f32; 3]) -> Words {
    node(20, name, &[&[0, 0], singles(&[red, green, blue, 0.0, 0.0, 0.0, 1.0])])
}

fn mesh(last_index: u32) -> Words {
    let positions = [-9.0, -9.0, -5.0, 9.0, -9.0, -5.0, 0.0, 9.0, -5.0];
    node(21, MESH, &[&[0, 0, 3, 1], singles(&positions), &[3, 0, 1, last_index]])
}

fn draw(name: u32, material: u32, sides: u32) -> Words {
    node(23, name, &[&[GROUP, MESH, material, sides], doubles(&IDENTITY)])
}

/// A red frame, and then a frame after each list of records.
fn script(later: &[&[Words]]) -> Vec<Words> {
    let group = node(22, GROUP, &[&[0]]);
    let red = material(MATERIAL, [1.0, 0.0, 0.0]);
    let first = [start(1, 30.0), red, mesh(2), group, draw(DRAW, MATERIAL, 0)];
    let frames = std::iter::once(&first[..]).chain(later.iter().copied());
    frames.flat_map(|records| [records, &[view(16), vec![]]].concat()).collect()
}

fn player(records: &[Words]) -> Player {
    let mut bytes = Vec::new();
    for words in records {
        let action = if words.is_empty() { Action(9) } else { NOTE_ACTION };
        write_record(&mut bytes, action, bytemuck::cast_slice(words)).unwrap();
    }
    Player::new(&Capture::from_bytes(bytes)).unwrap()
}

fn frames(records: &[Words]) -> Vec<Frame> {
    player(records).map(Result::unwrap).collect()
}

fn middle(frame: &Frame) -> [u8; 3] {
    render(frame, &PLAIN).pixel(8, 8)
}

#[test]
fn nodes_last_until_they_are_replaced_or_freed() {
    let green = material(MATERIAL, [0.0, 1.0, 0.0]);
    let frames = frames(&script(&[
        &[],
        &[[&[26], &green[1..5]].concat(), [&green[..1], &green[5..]].concat()],
        &[material(5, [0.0, 0.0, 1.0]), draw(6, 5, 1)],
        &[vec![24, DRAW]],
        &[draw(DRAW, MATERIAL, 2)],
        &[vec![25, 5, 6]],
        &[node(22, 5, &[&[GROUP]]), draw(DRAW, MATERIAL, 1)],
        &[start(1, 25.0)],
    ]));
    let [red, green, blue, black] = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [0; 3]];
    let expected = [red, red, green, blue, green, blue, black, green, black];
    assert_eq!(Vec::from_iter(frames.iter().map(middle)), expected);
    assert_eq!([frames[7].frame_rate(), frames[8].frame_rate()], [30.0, 25.0]);
}

#[test]
fn a_skipped_frame_is_an_error_and_spoils_no_other() {
    let mut records = script(&[&[]]);
    records.remove(5);
    let frames = frames(&records);
    assert!(
        format!("{:#}", frames[0].draws().err().unwrap()).contains("0: the decoder skipped it")
    );
    assert_eq!(middle(&frames[1]), [255, 0, 0]);
}

#[test]
fn a_bad_record_is_named_and_ends_the_replay() {
    for (record, message) in [
        (
            start(2, 60.0),
            "start record at byte 612 of the decoder's output is wrong: it has version 2",
        ),
        (start(1, f64::NAN), "frame rate cannot be NaN"),
        (view(0), "no pixels"),
        (view(9000), "9000 pixels a side"),
        (mesh(3), "past its 3 vertices"),
        (mesh(2)[..12].to_vec(), "too short"),
        ([mesh(2), vec![0]].concat(), "4 bytes too many"),
        (material(0, [0.0; 3]), "the view's"),
        (material(MESH, [0.0; 3]), "node 2 is of another kind"),
        (draw(DRAW, MESH, 0), "there is no material 2"),
        (draw(DRAW, MATERIAL, 3), "sides cannot be 3"),
        (node(19, 9, &[&[MATERIAL, 32, 0, 0, 0, 0]]), "unknown bit"),
        (node(18, 9, &[&[0, 0]]), "no texels"),
        (node(22, GROUP, &[&[GROUP]]), "below itself"),
        (vec![24, GROUP], "there is no draw 3"),
        (vec![25, 9], "there is no node 9"),
        (vec![25, MATERIAL], "still names node 1"),
        (vec![25, MESH], "still names node 2"),
        (vec![25, GROUP], "still names node 3"),
    ] {
        for rest in [vec![], script(&[])] {
            let records = [script(&[]), vec![record.clone()], rest].concat();
            let mut player = player(&records).keep_going(true);
            assert!(player.next().unwrap().unwrap().draws().is_ok());
            let error = player.next().unwrap().expect_err(message).to_string();
            assert!(error.contains(message) && player.next().is_none(), "{error}");
        }
    }
    let error = player(&script(&[])[1..]).next().unwrap().unwrap_err();
    assert!(format!("{error:#}").contains("no start"));
}

#[test]
fn a_matrix_that_is_not_finite_gets_a_warning_and_spoils_only_its_frame() {
    let bad = node(23, DRAW, &[&[GROUP, MESH, MATERIAL, 0], doubles(&[f64::NAN; 12])]);
    let mut player = player(&script(&[&[bad], &[draw(DRAW, MATERIAL, 0)]]));
    let reds = Vec::from_iter(player.by_ref().map(|frame| middle(&frame.unwrap())[0]));
    assert_eq!(reds, [255, 0, 255]);
    assert!(player.diagnostics().doubts()[0].contains("node 4 is not finite"));
}

#[test]
fn no_word_of_a_record_can_cause_a_panic() {
    let (engine, mut random) = (Engine::new().unwrap(), fastrand::Rng::with_seed(1));
    let whole = script(&[&[draw(5, MATERIAL, 1), vec![24, DRAW], vec![25, 5]]]);
    let mut drawn = 0;
    for _ in 0..400 {
        let mut records = whole.clone();
        let words = &mut records[random.usize(..whole.len())];
        let at = random.usize(..words.len().max(1));
        let junk = [random.u32(..28), random.u32(..), u32::MAX, 0x7ff0_0000, 0x7fe0_0000];
        words.iter_mut().skip(at).take(1).for_each(|word| *word = random.choice(junk).unwrap());
        drawn += player(&records).flatten().filter(|it| engine.render(it, &PLAIN).is_ok()).count();
    }
    assert!((200..800).contains(&drawn), "{drawn}");
}
