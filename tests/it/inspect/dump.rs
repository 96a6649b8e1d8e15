use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use vpxm_wire::capture::{Action, write_record};

use super::Saved;
use crate::support::{BINARY, Builder, RED, moving, rect, vpxm_with_stdin};

fn column(records: &[Value], key: &str) -> Value {
    records.iter().map(|record| record[key].clone()).collect()
}

#[test]
fn every_record_is_listed_where_its_bytes_lie() {
    let builder = moving(3);
    let (bytes, mut offset) = (builder.bytes(), 0);
    let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
    for record in Saved::new(bytes).dump("") {
        assert_eq!(
            (&record["offset"], &record["action"]),
            (&json!(offset), &json!(word(offset + 8)))
        );
        offset += 8 + word(offset + 4) as usize;
    }
    assert_eq!(offset, bytes.len());
}

#[test]
fn unknown_words_show_as_hex_integer_and_float() {
    let mut bytes = Builder::flat().bytes().to_vec();
    let words = [1.5f32.to_bits(), 0, 0, u32::MAX].map(u32::to_le_bytes);
    write_record(&mut bytes, Action(7), &[words.as_flattened(), &[0xab]].concat()).unwrap();
    let saved = Saved::new(&bytes);
    saved
        .run("dump --action 7")
        .says("? w0=0x3fc00000/1069547520/1.5 w1-2=0 w3=0xffffffff/-1/NaN tail=ab");
    let [record] = &saved.dump("--action unknown")[..] else { panic!("one record is unknown") };
    assert_eq!(
        record["unknown"][0],
        json!({"word": 0, "hex": "0x3fc00000", "integer": 1069547520, "float": 1.5})
    );
    assert_eq!(record["tail"], json!([0xab]));
}

#[test]
fn filters_choose_by_frame_action_type_and_node() {
    let mut builder = moving(4);
    builder.encoder.record(Action(7), &[99, 4]).unwrap();
    let saved = Saved::new(builder.bytes());
    assert_eq!(column(&saved.dump("--frames 1,-1"), "frame"), json!([1, 1, 3, 3]));
    assert_eq!(saved.dump("--frame 2 --action CAMERA")[0]["fields"]["eye"], json!([2.0, 0.0, 0.0]));
    assert_eq!(column(&saved.dump("--type material"), "action"), json!([1, 3, 1, 3]));
    assert_eq!(column(&saved.dump("--node 0x4"), "action"), json!([1, 23, 23, 25, 25, 11, 7]));
    saved.run("dump --frame 9").exits(2).says("the capture has 4 frames");
    saved.run("dump --at 999999").exits(2).says("there is no byte 999999");
    saved.run("dump --action camrea").exits(2).says("set_geom_verts");
    let piped = vpxm_with_stdin(&saved.0, &["dump", "-", "--frame", "-1"], builder.bytes());
    assert_eq!(piped.exits(0).stdout, saved.run("dump --frame 3").stdout);
}

#[test]
fn it_goes_on_past_an_upload_that_replay_refuses() {
    let mut builder = Builder::flat();
    builder.encoder.record(Action(25), &[5, u32::MAX, 4, 0]).unwrap();
    builder.shape(RED, &rect(0.0, 0.0, 9.0, 9.0, -64.0));
    builder.commit();
    let saved = Saved::new(builder.bytes());
    saved.run("hash").exits(2);
    saved.run("dump").exits(0).says("is past the limit").says("draw_scene");
}

#[test]
fn damage_ends_the_listing_unless_it_is_to_be_skipped() {
    let sound = moving(1).bytes().to_vec();
    let saved = Saved::new(&[&sound[..], b"junk", &sound].concat());
    let stopped = saved.run("dump --action 9").exits(2).says(&format!("byte {}", sound.len()));
    assert_eq!(stopped.stdout.lines().count(), 1);
    assert_eq!(saved.dump("--action 9 --keep-going").len(), 2);
}

#[test]
fn text_from_a_capture_cannot_drive_a_terminal() {
    let mut builder = Builder::new(vpxm::Profile::rel410(), "a\x1b[2J\nb");
    builder.commit();
    let saved = Saved::new(builder.bytes());
    for command in ["dump", "info"] {
        let run = saved.run(command).exits(0).says(r"a\u{1b}[2J\nb");
        assert!(!run.stdout.contains('\x1b'));
    }
}

#[test]
fn a_closed_pipe_ends_it_before_its_input_does() {
    let mut child = Command::new(BINARY)
        .args(["dump", "-", "--profile", "rel410"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, bytes) = (child.stdin.take().unwrap(), moving(1).bytes().to_vec());
    let endless = std::thread::spawn(move || while input.write_all(&bytes).is_ok() {});
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(first.contains("init"), "{first}");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
    endless.join().unwrap();
}

#[test]
fn a_texture_upload_shows_its_texel_format() {
    let mut builder = Builder::flat();
    builder.encoder.record(vpxm_wire::capture::Action(26), &[900, 2, 2]).unwrap();
    let saved = Saved::new(builder.bytes());
    for format in ["bgra", "i", "ia", "a1r5g5b5", "r5g6b5", "x16i8a8", "rgb"] {
        let words =
            format!("node = 0, width = 1, height = 2, format = '{format}', top_down = true");
        let profile =
            format!("extends = 'rel410'\nactions.26 = {{ op = 'texels', words = {{ {words} }} }}");
        std::fs::write(saved.0.path().join("p.toml"), profile).unwrap();
        let fields = &saved.dump("--action 26 --profile p.toml")[0]["fields"];
        assert!(fields["format"] == format && fields["top_down"] == true, "{fields}");
    }
}
