use serde_json::{Value, json};
use vpxm::{Capture, Profile};
use vpxm_tools::inspect::summary::{Share, Summary};
use vpxm_wire::capture::Action;
use vpxm_wire::protocol::{Fields, NodeName, NodeType, Role};

use super::Saved;
use crate::support::{Builder, RED, moving, rect};

fn row<'a>(rows: &'a Value, key: &str, number: u32) -> &'a Value {
    rows.as_array().unwrap().iter().find(|row| row[key] == number).unwrap()
}

fn share(row: &Value) -> [u64; 3] {
    ["decoded", "inferred", "unknown"].map(|key| row[key].as_u64().unwrap())
}

#[test]
fn it_counts_what_was_written() {
    let mut builder = moving(5);
    builder.encoder.record(Action(7), &[1, 2, 3]).unwrap();
    builder.node(Role::Geogroup, Fields::geogroup(NodeName(77)));
    let saved = Saved::new(builder.bytes());
    let info = saved.json("info");
    assert_eq!(info["bytes"], builder.bytes().len());
    assert_eq!(info["records"], builder.bytes().windows(4).filter(|at| at == b"VPXM").count());
    assert_eq!([&info["frames"], &info["nodes"], &info["end"]["triangles"]], [5, 8, 4]);
    assert_eq!(info["end"]["view"]["size"], json!([128.0, 128.0]));
    assert_eq!(row(&info["types"], "type", 9)["nodes"], 3);
    assert_eq!([&info["missing"]["count"], &info["missing"]["first"][0]["name"]], [1, 77]);
    assert_eq!(share(row(&info["actions"], "action", 7)), [0, 0, 12]);
    // Of a material's 23 words, the name, the type and three of colour are known.
    assert_eq!(share(row(&info["types"], "type", 11)), [2 * 20, 0, 2 * 72]);
    let payload = builder.bytes().len() as u64 - 12 * info["records"].as_u64().unwrap();
    assert_eq!(share(&info["coverage"]).iter().sum::<u64>(), payload);
    let text = saved.run("info").exits(0).says("5 frames").says("rel410").says("77 (byte");
    assert!(text.stdout.lines().count() < 30, "{}", text.stdout);
}

#[test]
fn what_inference_added_is_counted_apart() {
    let text =
        "name = 'inferred'\nextends = 'rel410'\n[types.5]\nbytes = 80\nwords = { matrix = 3 }";
    let profile = Profile::parse(text).unwrap();
    let mut builder = Builder::new(profile.clone(), "");
    builder.node(Role::Dcs, Fields::dcs(Fields::IDENTITY));
    let share = |profile: Profile| {
        let summary = Summary::of(&Capture::from_bytes(builder.bytes()), &profile, false).unwrap();
        summary.types.iter().find(|row| row.kind == NodeType(5)).unwrap().share
    };
    assert_eq!(
        share(profile.clone().inferred(Vec::new())),
        Share { decoded: 8, inferred: 64, unknown: 8 }
    );
    assert_eq!(
        share(profile),
        Share { decoded: 72, inferred: 0, unknown: 8 },
        "a name decides nothing"
    );
}

#[test]
fn vertex_floats_without_a_meaning_are_unknown() {
    let mut builder = Builder::flat();
    builder.mesh(RED, 5, &[0.0; 15], 3, &[0, 1, 2]);
    let info = Saved::new(builder.bytes()).json("info");
    // Three of the header's nine words are known, and three of each vertex's five.
    assert_eq!(share(row(&info["actions"], "action", 23)), [12 + 36, 0, 24 + 24]);
}

#[test]
fn words_get_their_range_and_likely_kind() {
    let mut builder = Builder::flat();
    for step in 0..4u32 {
        let geogroup = builder.shape(RED, &rect(0.0, 0.0, 1.0, 1.0, -9.0)).geogroup;
        let (float, text) = ((step as f32 - 0.5).to_bits(), u32::from_le_bytes(*b"hull"));
        let words = [0, step & 1, geogroup.0, 500 + step, float, text, 0x8000_0010 | step];
        builder.encoder.record(Action(7), &words).unwrap();
    }
    let saved = Saved::new(builder.bytes());
    let info = saved.json("info --words");
    let tables = info["words"].as_array().unwrap();
    let words = &tables.iter().find(|table| table["subject"]["action"] == 7).unwrap()["words"];
    let kinds: Vec<_> = words.as_array().unwrap().iter().map(|word| &word["likely"]).collect();
    assert_eq!(kinds, ["zero", "flag", "name", "integer", "float", "text", "bits"]);
    assert_eq!([&words[3]["range"], &words[4]["range"]], [&json!([500, 503]), &json!([-0.5, 2.5])]);
    saved.run("info --words").says("name of a type 9");
}

#[test]
fn it_reports_all_it_can_of_a_capture_that_will_not_render() {
    let mut builder = moving(2);
    builder.encoder.record(Action(25), &[5, u32::MAX, 4, 0]).unwrap();
    builder.commit();
    let saved = Saved::new(&[builder.bytes(), b"junk", moving(1).bytes()].concat());
    saved.run("info").exits(2).says("4 frames").says("past the limit").says("4 bytes were skipped");
    saved.run("info --keep-going").exits(0);
    Saved::new(b"").run("info").exits(2).says("empty");
    Saved::new(b"GIF89a, and so on").run("info").exits(2).says("not a VPXM capture");
}

#[test]
fn noise_keeps_it_short() {
    let mut builder = Builder::flat();
    (1000..3000).for_each(|action| builder.encoder.record(Action(action), &[action]).unwrap());
    let run = Saved::new(builder.bytes()).run("info").exits(0).says("2003 records");
    assert!(run.stdout.lines().count() < 60, "{}", run.stdout);
}

#[test]
fn vertex_formats_of_one_size_get_a_table_each() {
    let profile = "extends = 'rel410'
        [actions.23]
        words = { node = 0, count = 1, floats = 2 }
        variant = { by = 3, 0.vertex = { normal = 3 }, 1.vertex = { colour = 3 } }";
    let mut builder = Builder::flat();
    for (format, value) in [(0, -0.5f32), (1, 0.25)] {
        builder.encoder.record(Action(23), &[900 + format, 1, 6, format]).unwrap();
        builder.encoder.record(Action(23), &[value.to_bits(); 6]).unwrap();
    }
    let saved = Saved::new(builder.bytes());
    std::fs::write(saved.0.path().join("p.toml"), profile).unwrap();
    let info = saved.json("info --words --profile p.toml");
    let tables = info["words"].as_array().unwrap().iter();
    let words = tables.filter(|table| table["subject"]["vertex"] == 6).map(|it| &it["words"][3]);
    let found: Vec<_> = words.map(|word| json!([word["meaning"], word["range"]])).collect();
    assert_eq!(found, [json!(["normal", [-0.5, -0.5]]), json!(["colour", [0.25, 0.25]])]);
}

/// Saves records and a profile, `p.toml`, that extends `rel410`.
fn saved_with(lines: &str, records: &[(u32, &[u32])]) -> Saved {
    let mut builder = Builder::flat();
    records
        .iter()
        .for_each(|&(action, words)| builder.encoder.record(Action(action), words).unwrap());
    let saved = Saved::new(builder.bytes());
    std::fs::write(saved.0.path().join("p.toml"), format!("extends = 'rel410'\n{lines}")).unwrap();
    saved
}

/// Each table of a subject, as its variant and its words' meanings.
fn meanings(info: &Value, subject: Value) -> Vec<String> {
    let tables =
        info["words"].as_array().unwrap().iter().filter(|table| table["subject"] == subject);
    let line = |table: &Value| {
        let words = table["words"].as_array().unwrap().iter().map(|word| &word["meaning"]);
        let words = [&table["variant"]].into_iter().chain(words);
        words.map(|it| it.as_str().unwrap_or("?")).collect::<Vec<_>>().join(" ")
    };
    tables.map(line).collect()
}

#[test]
fn variants_of_one_length_are_told_apart() {
    let lines =
        "types.4.variant = { by = 2, 0.words.ambient = 3, 1 = { name = 'lamp', words.dcs = 4 } }";
    let flushes = [[50, 4, 0, 7, 7, 7], [51, 4, 1, 7, 9, 7], [52, 4, 1, 7, 9, 7]];
    let saved = saved_with(lines, &flushes.each_ref().map(|words| (3, &words[..])));
    let info = saved.json("info --words --profile p.toml");
    assert_eq!(share(row(&info["types"], "type", 4)), [24 + 2 * 16, 0, 2 * 8]);
    let expected = [
        "types.4.variant.0 node type known ambient ambient ambient",
        "types.4.variant.1 node type known ? dcs ?",
    ];
    assert_eq!(meanings(&info, json!({ "type": 4 })), expected);
    saved.run("info --words --profile p.toml").says("type 4 (lamp) under types.4.variant.1");
    saved.run("dump --node 51 --profile p.toml").says("kind=\"lamp\" dcs=9  ? w3=");
}

#[test]
fn a_variant_that_another_record_chooses_is_followed() {
    let lines = "[actions.40]
        op = 'ignore'
        variant.by = { via = 0, word = 2 }
        variant.1 = { op = 'pose', name = 'move', words = { node = 0, position = 1 } }
        variant.2 = { op = 'vertices', words = { node = 0, count = 1, floats = 2 } }";
    let one = 1f32.to_bits();
    let records: [(_, &[u32]); 5] = [
        (3, &[50, 5, 1, 6]),
        (3, &[51, 10, 2, 6]),
        (40, &[50, one, one, one, 77]),
        (40, &[51, 1, 3]),
        (40, &[one; 3]),
    ];
    let saved = saved_with(lines, &records);
    let dump = saved.run("dump --action 40 --full --profile p.toml").says("40 move");
    let dump = dump.says("position=1.0,1.0,1.0  ? w4=").says("floats=3\n").says("data=1.0,1.0,1.0");
    assert_eq!(dump.stdout.matches(" w").count(), 2, "only w4, and `words`: {}", dump.stdout);
    let info = saved.json("info --words --profile p.toml");
    assert_eq!(share(row(&info["actions"], "action", 40)), [16 + 12 + 12, 0, 4]);
    assert_eq!(share(row(&info["types"], "type", 5)), [12, 0, 4]);
    assert_eq!(meanings(&info, json!({ "type": 10 })), ["? node type known ?"]);
}

#[test]
fn every_entry_of_a_long_repeat_is_read_by_its_own_variant() {
    let lines = "[actions.40]
        op = 'delete'
        repeat = { first = 1, stride = 3, variant = { by = 0, 1.words.node = 1, 2.words.node = 2 } }";
    let words = [&[9][..], &[1, 70, 5, 2, 5, 71].repeat(300)].concat();
    let saved = saved_with(lines, &[(40, &words)]);
    let info = saved.json("info --words --profile p.toml");
    assert_eq!(share(row(&info["actions"], "action", 40)), [600 * 8, 0, 4 + 600 * 4]);
    let expected =
        ["1 known node ?", "2 known ? node"].map(|it| format!("actions.40.repeat.variant.{it}"));
    assert_eq!(meanings(&info, json!({ "entry": 40 })), expected);
    let dump = saved.run("dump --action 40 --full --profile p.toml").stdout;
    assert_eq!(dump.matches("=0x").count(), 601);
}

#[cfg(unix)]
#[test]
fn a_folder_is_listed_through_links_as_check_finds_its_captures() {
    let saved = Saved::new(moving(2).bytes());
    let path = |name| saved.0.path().join(name);
    vpxm_base::files::write(&path("disk/far.raw.bin"), moving(5).bytes()).unwrap();
    std::fs::create_dir(path("captures")).unwrap();
    for (target, link) in [("../disk", "captures/pod"), ("gone", "captures/a"), (".", "captures/b")]
    {
        std::os::unix::fs::symlink(target, path(link)).unwrap();
    }
    let text = crate::support::vpxm(&saved.0, &["info", "captures"]).exits(0).stdout;
    let names: Vec<_> = text.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(names, ["capture", "captures/pod/far.raw.bin"]);
}

#[test]
fn a_folder_gets_a_line_for_each_capture() {
    let saved = Saved::new(moving(2).bytes());
    let write = |name, bytes| vpxm_base::files::write(&saved.0.path().join(name), bytes).unwrap();
    let compressed = zstd::encode_all(moving(5).bytes(), 1).unwrap();
    write("more/d.raw.bin.zst", &compressed[..]);
    write("notes.txt", b"not a capture");
    let run = |args: &[&str]| crate::support::vpxm(&saved.0, args);
    let text = run(&["info", "."]).exits(0).stdout;
    let frames: Vec<_> = text.lines().map(|line| line.split_whitespace().nth(2).unwrap()).collect();
    assert_eq!(frames, ["frames", "2", "5"]);

    let both = run(&["info", "notes.txt", "more", "--json"]).exits(2).says("1 of 2 captures");
    let list: serde_json::Value = serde_json::from_str(&both.stdout).unwrap();
    assert!(list[0]["error"].as_str().unwrap().contains("not a VPXM capture"));
    assert!(
        list[1]["capture"].as_str().unwrap().ends_with("d.raw.bin.zst") && list[1]["frames"] == 5
    );
    run(&["info", ".", "--words"]).exits(2).says("needs one capture");
}
