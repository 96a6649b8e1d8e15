//! The warnings about words and records that a profile does not explain.

use super::grammar::{Wire, padded};

/// The doubts after these records, each an action and then its words.
fn doubts(profile: &str, records: &[&[u32]]) -> Vec<String> {
    let mut wire = Wire::new(profile);
    records.iter().for_each(|record| _ = wire.send(record[0], &record[1..]));
    wire.doubts()
}

#[track_caller]
fn assert_doubts(found: Vec<String>, expected: &[&str]) {
    let agree =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.contains(b));
    assert!(agree, "{found:#?}");
}

#[test]
fn a_word_that_changes_is_named_until_the_profile_reads_it_or_calls_it_unused() {
    let records: &[&[u32]] = &[&[3, 1, 5, 77, 0, 0], &[3, 2, 5, 77, 0, 0], &[3, 2, 5, 77, 6, 0]];
    let changes = "change during the capture: type 5 (dcs) word 3";
    assert_doubts(doubts("", records), &[&format!("{changes}. ")]);
    let one_bit = "types.5.words.hidden = { word = 3, bits = 1 }";
    assert_doubts(doubts(one_bit, records), &[&format!("{changes} (bit 2). ")]);
    assert_doubts(doubts("types.5.unused = [2, '4-']", records), &[changes]);
    assert_doubts(doubts("types.5.words.hidden = 3", records), &[]);
    assert_doubts(doubts("types.5.unused = '3-'", records), &[]);
    assert_doubts(
        doubts(&format!("{one_bit}\ntypes.5.unused = {{ word = 3, mask = 4 }}"), records),
        &[],
    );
}

#[test]
fn words_that_only_differ_between_nodes_come_last_and_a_reused_name_is_another_node() {
    let records: &[&[u32]] =
        &[&[3, 1, 20, 10, 30], &[3, 2, 20, 13, 33], &[2, 1], &[3, 1, 20, 15, 35], &[77]];
    assert_doubts(
        doubts("actions.2 = { op = 'delete', words.node = 0 }", records),
        &["unknown action 77", "differ between nodes: type 20 words 2-3. "],
    );
}

#[test]
fn the_words_of_actions_entries_headers_and_vertices_are_watched_too() {
    assert_doubts(
        doubts("", &[&[9, 1], &[9, 2], &[45, 1], &[45, 2]]),
        &["action 9 (draw_scene) word 0. "],
    );
    let entries =
        "actions.40 = { op = 'delete', repeat = { first = 0, stride = 2, words.node = 0 } }";
    assert_doubts(
        doubts(entries, &[&[40, 5, 1, 6, 2]]),
        &["each entry of action 40 (delete) word 1. "],
    );
    let header = |count, kind| [23, 1, 0, count, 4, count, 1, kind, count, 0];
    let vertex: &[u32] = &[23, 0, 0, 0, 0];
    assert_doubts(doubts("", &[&header(1, 5), vertex, &header(2, 5), vertex, vertex]), &[]);
    assert_doubts(
        doubts("", &[&header(1, 5), vertex, &header(1, 2)]),
        &["action 23 (set_geom_verts) word 6. "],
    );
    assert_doubts(doubts("", &[&header(1, 5), &[23, 0, 0, 0, 3]]), &["4-word vertex word 3. "]);
}

#[test]
fn a_long_camera_record_comes_before_an_unknown_action_until_it_is_explained() {
    let records: &[&[u32]] = &[&[77], &padded(&[31]), &[78]];
    let unknown = "unknown action 77 (1 record, first at byte 0); 78 (1 record";
    assert_doubts(doubts("", records), &["action 31 is longer than its layout", unknown]);
    assert_doubts(doubts("actions.31.unused = '14-'", records), &[unknown]);
}

#[test]
fn strips_that_are_read_as_loops_are_reported() {
    let records: &[&[u32]] = &[&[25, 7, 1, 5, 0], &[25, 0, 1, 2, 3, 4]];
    assert_doubts(
        doubts("", records),
        &["geometry 7 has loops that do not end in their first index"],
    );
    assert_doubts(doubts("actions.25.indices = 'strips'", records), &[]);
}

#[test]
fn a_packed_colour_explains_its_alpha_and_a_named_count_the_rest_of_a_known_header() {
    let profile =
        "actions.23 = { words.count = 2, vertex.colour = { word = 3, channels = 'bgra' } }";
    let (header, vertex): (_, &[u32]) =
        (|count| [23, 1, 0, count, 4, count, 1, 5, count, 0], &[23, 0, 0, 0, !0]);
    assert_doubts(doubts(profile, &[&header(1), vertex, &header(2), vertex, vertex]), &[]);
}
