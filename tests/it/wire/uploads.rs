//! Joining an upload's records.

use vpxm_wire::capture::Action;
use vpxm_wire::protocol::{DiagnosticKind, NodeName};

use super::diagnostic_kinds;
use crate::support::Builder;

const VERTS: Action = Action(23);
const CONNS: Action = Action(25);
const NODE: u32 = 50;

fn vertex_header(builder: &mut Builder, count: u32, floats: u32) {
    builder
        .encoder
        .record(VERTS, &[NODE, 0, count, floats, 0, 1, 5, count, 1f32.to_bits()])
        .unwrap();
}

fn float_words(count: u32) -> Vec<u32> {
    (0..count).map(|word| (word as f32).to_bits()).collect()
}

/// Commits, and returns the node's vertex words and indices.
fn stored(builder: &mut Builder) -> (Vec<u32>, Vec<u32>) {
    builder.commit();
    let frame = builder.player().last().unwrap().unwrap();
    let Some(uploads) = frame.node_named(NodeName(NODE)).and_then(|(_, node)| node.uploads.clone())
    else {
        return Default::default();
    };
    let floats = uploads.vertices.iter().flat_map(|vertices| &vertices.data.floats);
    (
        floats.map(|float| float.to_bits()).collect(),
        uploads.polygons.iter().flat_map(|polygons| polygons.data.indices.clone()).collect(),
    )
}

#[test]
fn any_split_of_the_words_joins_up() {
    for (floats, packet) in [3, 5, 8, 16]
        .into_iter()
        .flat_map(|floats| [1, 7, 9, 126, 999].map(|packet| (floats, packet)))
    {
        let (mut builder, words) = (Builder::flat(), float_words(100 * floats));
        builder.encoder.polygons(NodeName(NODE), 3, &[0, 1, 2]).unwrap();
        // Twice, so that the second header must be told from data.
        for _ in 0..2 {
            vertex_header(&mut builder, 100, floats);
            words.chunks(packet).for_each(|packet| builder.encoder.record(VERTS, packet).unwrap());
        }
        assert_eq!(
            (stored(&mut builder).0, upload_diagnostics(&builder)),
            (words, vec![]),
            "{floats} floats in packets of {packet}"
        );
    }
}

/// In a long upload the padding alone outgrows the last packet, so the joined total is passed early.
#[test]
fn padding_is_dropped_however_much_of_it_adds_up() {
    for count in [43, 100, 42 * 126 + 1, 42 * 127, 20_000] {
        let (mut builder, words) = (Builder::flat(), float_words(count * 3));
        builder.encoder.polygons(NodeName(NODE), 3, &[0, 1, 2]).unwrap();
        vertex_header(&mut builder, count, 3);
        for packet in words.chunks(126) {
            builder.encoder.record(VERTS, &[packet, &[0]].concat()).unwrap();
        }
        assert_eq!(
            (stored(&mut builder).0 == words, upload_diagnostics(&builder)),
            (true, vec![]),
            "{count} vertices"
        );
    }
}

#[test]
fn padded_polygon_packets_are_read_too() {
    let (mut builder, loops) =
        (Builder::flat(), Vec::from_iter((0..3000).flat_map(|first| [first, 1, 2, first])));
    builder.encoder.record(CONNS, &[NODE, 3000, 4, 0]).unwrap();
    loops
        .chunks(124)
        .for_each(|packet| builder.encoder.record(CONNS, &[packet, &[9, 9]].concat()).unwrap());
    assert_eq!((stored(&mut builder).1, diagnostic_kinds(&builder)), (loops, vec![]));
}

#[test]
fn an_upload_counts_once_it_is_whole_and_two_may_overlap() {
    let mut builder = Builder::flat();
    vertex_header(&mut builder, 2, 99);
    builder.encoder.record(CONNS, &[NODE, 1, 4, 0]).unwrap();
    builder.encoder.record(VERTS, &[1, 2, 3, 4]).unwrap();
    builder.encoder.record(CONNS, &[0, 1, 2, 0]).unwrap();
    assert_eq!(stored(&mut builder), (vec![], vec![0, 1, 2, 0]));
    assert_eq!(diagnostic_kinds(&builder), [(DiagnosticKind::UnfinishedUpload, 1)]);
    builder.encoder.record(VERTS, &[5, 6, 7, 8, 9, 10, 11, 12]).unwrap();
    assert_eq!(stored(&mut builder).0, [1, 2, 3, 4, 5, 6]);
    assert_eq!(diagnostic_kinds(&builder), [(DiagnosticKind::SurplusWords, 1)]);
}

/// Quads on successive vertices, each closed.
fn quad_loops(count: u32) -> Vec<u32> {
    (0..count).flat_map(|quad| [0, 1, 2, 3, 0].map(|corner| quad * 4 + corner)).collect()
}

/// Sends whole items in packets of up to 126 words, each padded to `padded` words if that is more.
fn send(builder: &mut Builder, action: Action, words: &[u32], item: usize, padded: usize) {
    for packet in words.chunks(126 / item * item) {
        let mut packet = packet.to_vec();
        packet.resize(packet.len().max(padded), 0);
        builder.encoder.record(action, &packet).unwrap();
    }
}

#[test]
fn every_packet_may_be_padded_to_one_length() {
    for (quads, floats, padded) in [1, 10, 11, 25, 26, 300, 3000]
        .into_iter()
        .flat_map(|quads| [(quads, 3, 127), (quads, 3, 126), (quads, 5, 127), (quads, 8, 126)])
    {
        let (mut builder, loops) = (Builder::flat(), quad_loops(quads));
        let vertices = float_words(quads * 4 * floats + 1)[1..].to_vec();
        for _ in 0..2 {
            vertex_header(&mut builder, quads * 4, floats);
            send(&mut builder, VERTS, &vertices, floats as usize, padded);
            builder.encoder.record(CONNS, &[NODE, quads, 5, 0]).unwrap();
            send(&mut builder, CONNS, &loops, 5, padded);
        }
        let case = format!("{quads} quads, {floats} floats, packets of {padded}");
        assert!(stored(&mut builder) == (vertices, loops), "{case}");
        assert_eq!(upload_diagnostics(&builder), [], "{case}");
    }
}

#[test]
fn the_last_loop_can_do_without_its_closing_index() {
    let (mut builder, loops) = (Builder::flat(), quad_loops(3));
    builder.encoder.record(CONNS, &[NODE, 3, 5, 0]).unwrap();
    builder.encoder.record(CONNS, &loops[..14]).unwrap();
    assert_eq!(stored(&mut builder).1, loops);
    builder.encoder.record(CONNS, &[NODE, 2, 5, 0]).unwrap();
    builder.encoder.record(CONNS, &loops[..10]).unwrap();
    assert_eq!(
        (stored(&mut builder).1, diagnostic_kinds(&builder)),
        (loops[..10].to_vec(), vec![])
    );
}

#[test]
fn an_upload_that_is_short_or_long_by_any_amount_spoils_no_other() {
    const OTHER: u32 = 51;
    let (vertices, loops) = (float_words(600), quad_loops(50));
    let mut rng = fastrand::Rng::with_seed(1);
    for case in 0..300 {
        let mut builder = Builder::flat();
        // The first cases lack just a few words, or all of them.
        let mut sent = |total: usize| match case {
            0..20 => total - 2 - case,
            20 => 0,
            _ => rng.usize(..total * 3 / 2),
        };
        builder.encoder.record(VERTS, &[OTHER, 0, 100, 3, 3, 1, 5, 100, 1f32.to_bits()]).unwrap();
        send(&mut builder, VERTS, &vertices[..sent(300)], 3, 0);
        builder.encoder.record(CONNS, &[OTHER, 30, 5, 0]).unwrap();
        let indices = sent(150);
        send(&mut builder, CONNS, &loops[..indices], 5, 0);
        vertex_header(&mut builder, 200, 3);
        send(&mut builder, VERTS, &vertices, 3, 0);
        builder.encoder.record(CONNS, &[NODE, 50, 5, 0]).unwrap();
        send(&mut builder, CONNS, &loops, 5, 0);
        assert!(stored(&mut builder) == (vertices.clone(), loops.clone()), "case {case}");
        assert!(!upload_diagnostics(&builder).is_empty(), "case {case} passed in silence");
        let frame = builder.player().last().unwrap().unwrap();
        let uploads = frame.node_named(NodeName(OTHER)).and_then(|(_, node)| node.uploads.clone());
        let polygons = uploads.and_then(|it| it.polygons.clone()).map_or(0, |it| it.data.count());
        assert_eq!(polygons, if indices >= 149 { 30 } else { indices / 5 }, "case {case}");
    }
}

#[test]
fn the_eight_word_header_may_end_in_any_number() {
    for last in [2f32.to_bits(), 0, 3] {
        let (mut builder, words) = (Builder::flat(), float_words(36));
        builder.encoder.record(VERTS, &[NODE, 12, 3, 1, 1, 5, 12, last]).unwrap();
        builder.encoder.record(VERTS, &words).unwrap();
        assert_eq!(stored(&mut builder).0, words);
    }
}

fn upload_diagnostics(builder: &Builder) -> Vec<DiagnosticKind> {
    use DiagnosticKind::{ShortRecord, ShortUpload, SurplusWords, UnfinishedUpload};
    let all = diagnostic_kinds(builder).into_iter().map(|(kind, _)| kind);
    all.filter(|it| matches!(it, ShortRecord(_) | ShortUpload | SurplusWords | UnfinishedUpload))
        .collect()
}
