//! Joining an upload's records.

use vpxm::capture::Action;
use vpxm::protocol::{NodeName, Oddity};

use super::oddities;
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
        let (mut builder, words) = (Builder::flat(), Vec::from_iter(0..100 * floats));
        builder.encoder.polygons(NodeName(NODE), 3, &[0, 1, 2]).unwrap();
        // Twice, so that the second header must be told from data.
        for _ in 0..2 {
            vertex_header(&mut builder, 100, floats);
            words.chunks(packet).for_each(|packet| builder.encoder.record(VERTS, packet).unwrap());
        }
        assert_eq!(
            (stored(&mut builder).0, oddities(&builder)),
            (words, vec![]),
            "{floats} floats in packets of {packet}"
        );
    }
}

/// In a long upload the padding alone outgrows the last packet, so the joined total is passed early.
#[test]
fn padding_is_dropped_however_much_of_it_adds_up() {
    for count in [43, 100, 42 * 126 + 1, 42 * 127, 20_000] {
        let (mut builder, words) =
            (Builder::flat(), Vec::from_iter((0..count * 3).map(|word| (word as f32).to_bits())));
        builder.encoder.polygons(NodeName(NODE), 3, &[0, 1, 2]).unwrap();
        vertex_header(&mut builder, count, 3);
        for packet in words.chunks(126) {
            builder.encoder.record(VERTS, &[packet, &[0]].concat()).unwrap();
        }
        assert_eq!(
            (stored(&mut builder).0 == words, oddities(&builder)),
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
    assert_eq!((stored(&mut builder).1, oddities(&builder)), (loops, vec![]));
}

#[test]
fn an_upload_counts_once_it_is_whole_and_two_may_overlap() {
    let mut builder = Builder::flat();
    vertex_header(&mut builder, 2, 99);
    builder.encoder.record(CONNS, &[NODE, 1, 4, 0]).unwrap();
    builder.encoder.record(VERTS, &[1, 2, 3, 4]).unwrap();
    builder.encoder.record(CONNS, &[0, 1, 2, 0]).unwrap();
    assert_eq!(stored(&mut builder), (vec![], vec![0, 1, 2, 0]));
    assert_eq!(oddities(&builder), [(Oddity::UnfinishedUpload, 1)]);
    builder.encoder.record(VERTS, &[5, 6, 7, 8, 9, 10, 11, 12]).unwrap();
    assert_eq!(stored(&mut builder).0, [1, 2, 3, 4, 5, 6]);
    assert_eq!(oddities(&builder), [(Oddity::SurplusWords, 1)]);
}
