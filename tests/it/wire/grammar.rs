//! What each construct of the profile language reads, from words that are spelt out here.

use vpxm::Profile;
use vpxm_raster::Topology;
use vpxm_wire::capture::{Action, ByteOffset, Payload, Record};
use vpxm_wire::protocol::{
    Back, Billboard, Command, Content, Decoder, Diagnostics, Fields, Flush, NodeName,
};

const FLUSH: u32 = 3;
const COMMIT: u32 = 9;

/// A decoder that is fed words.
pub struct Wire {
    decoder: Decoder,
    diagnostics: Diagnostics,
    contents: Vec<Content>,
}

impl Wire {
    pub fn new(lines: &str) -> Self {
        let profile = Profile::parse(&format!("extends = 'rel410'\n{lines}")).unwrap();
        let decoder = Decoder::new(profile);
        Self { decoder, diagnostics: Diagnostics::default(), contents: Vec::new() }
    }

    pub fn send(&mut self, action: u32, words: &[u32]) -> Vec<Command<'static>> {
        self.send_bytes(action, &Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())))
    }

    pub fn doubts(&self) -> Vec<String> {
        self.diagnostics.doubts()
    }

    fn send_bytes(&mut self, action: u32, bytes: &[u8]) -> Vec<Command<'static>> {
        let payload = Payload(bytes.to_vec().leak());
        let record = Record { offset: ByteOffset(0), action: Action(action), payload };
        let mut decoded = self.decoder.decode(record, &mut self.diagnostics);
        let profile = self.decoder.profile();
        self.contents.extend(decoded.upload.take().map(|upload| upload.into_content(profile)));
        decoded.commands().cloned().collect()
    }

    /// Flushes node 1, with these words from word 2 on and zeros after them.
    fn flush(&mut self, kind: u32, words: &[u32]) -> Flush<'static> {
        match self.send(FLUSH, &padded(&[&[1, kind], words].concat())).remove(0) {
            Command::Flush(flush) => flush,
            other => panic!("{other:?}"),
        }
    }
}

fn flush_in(command: Command<'static>) -> Option<Flush<'static>> {
    match command {
        Command::Flush(flush) => Some(flush),
        Command::Refresh(refresh) => Some(refresh.flush),
        _ => None,
    }
}

fn floats(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

pub fn padded(words: &[u32]) -> Vec<u32> {
    words.iter().copied().chain(std::iter::repeat(0)).take(words.len().max(26)).collect()
}

fn names(names: &[u32]) -> Vec<NodeName> {
    names.iter().copied().map(NodeName).collect()
}

#[test]
fn a_flag_is_a_word_or_its_bits_compared_or_inverted() {
    for (field, set, clear) in [
        ("2", &[1, 0x8000_0000][..], &[0][..]),
        ("{ word = 2, bits = 4 }", &[0x10, 0xff], &[0xef]),
        ("{ word = 2, mask = 0x81, invert = true }", &[0, 0x7e], &[1, 0x80]),
        ("{ word = 2, bits = '7-4', is = [1, '3-5'] }", &[0x1f, 0x30, 0x150], &[0, 0x20, 0x60]),
        ("{ word = 2, is = -1, invert = true }", &[0, 1], &[u32::MAX]),
        ("{ word = 2, is = 1.0 }", &[0x3f80_0000], &[1]),
        ("{ word = 2, table = { 0x10 = true, else = false } }", &[16], &[0, 1]),
        ("true", &[0, 1], &[]),
    ] {
        let mut wire = Wire::new(&format!("types.20.words.hidden = {field}"));
        assert!(set.iter().all(|&word| wire.flush(20, &[word]).hidden), "{field}");
        assert!(clear.iter().all(|&word| !wire.flush(20, &[word]).hidden), "{field}");
    }
}

#[test]
fn numbers_are_converted_scaled_looked_up_and_unpacked() {
    for (field, words, expected) in [
        ("[4, 3, 2]", floats(&[1.0, 2.0, 3.0]), [3.0, 2.0, 1.0]),
        ("{ word = 2, scale = 2, offset = 1 }", floats(&[1.0, 2.0, 3.0]), [3.0, 5.0, 7.0]),
        ("{ word = 2, as = 'int', scale = 0.5 }", vec![1, u32::MAX, 4], [0.5, -0.5, 2.0]),
        ("{ word = 2, bits = '8-11', as = 'int' }", vec![0x7ff, 0x800, 0xf00], [7.0, -8.0, -1.0]),
        ("{ word = 2, channels = 'xbgr' }", vec![0xff33_0011], [1.0, 0.2, 0.0]),
        ("{ word = 2, bits = '16-31', channels = 'r5g6b5' }", vec![0x07e0_ffff], [0.0, 1.0, 0.0]),
        ("{ word = 2, table = { 7 = [1, 0.5, 0] } }", vec![7], [1.0, 0.5, 0.0]),
        ("[{ value = 9 }, 2, { word = 2, scale = -1 }]", floats(&[4.0]), [9.0, 4.0, -4.0]),
    ] {
        let flush = Wire::new(&format!("types.11.words.emissive = {field}")).flush(11, &words);
        let Fields::Material(material) = flush.fields else { panic!() };
        assert_eq!(material.emissive, expected, "{field}");
    }
    let mut wire = Wire::new("types.11.words.opacity = { word = 2, invert = true }");
    let Fields::Material(material) = wire.flush(11, &floats(&[0.25])).fields else { panic!() };
    assert_eq!(material.opacity, 0.75);
}

#[test]
fn one_matrix_in_every_form() {
    let expected = [[0.0, 2.0, 0.0], [-4.0, 0.0, 0.0], [0.0, 0.0, 8.0], [5.0, 6.0, 7.0]];
    let (rows, columns) = ("0 2 0  -4 0 0  0 0 8", "0 -4 0 5  2 0 0 6  0 0 8 7");
    for (fields, sent) in [
        ("matrix = 2", "0 2 0 0  -4 0 0 0  0 0 8 0  5 6 7 1".into()),
        ("matrix = { word = 2, by = 'columns' }", format!("{columns} 0 0 0 1")),
        ("matrix = { word = 2, form = '4x3' }", format!("{rows} 5 6 7")),
        ("matrix = { word = 2, form = '3x4' }", columns.into()),
        ("matrix = { word = 2, form = '4x3', by = 'columns' }", columns.into()),
        ("position = 2, rotation = 6", format!("5 6 7 99 {rows}")),
        (
            "rotation = { word = 2, by = 'columns' }, position = 11",
            "0 -4 0 2 0 0 0 0 8 5 6 7".into(),
        ),
        ("rotation = 2, position = 11, scale = 14", "0 1 0 -1 0 0 0 0 1  5 6 7  2 4 8".into()),
        (
            "matrix = { word = 2, form = '4x3', invert = true }",
            "0 -0.25 0  0.5 0 0  0 0 0.125  -3 1.25 -0.875".into(),
        ),
    ] {
        let sent = floats(&Vec::from_iter(sent.split_whitespace().map(|it| it.parse().unwrap())));
        let mut wire = Wire::new(&format!(
            "types.5.words = {{ {fields} }}\nactions.40 = {{ op = 'pose', words = {{ node = 0, {fields} }} }}"
        ));
        assert_eq!(wire.flush(5, &sent).fields, Fields::dcs(expected), "{fields}");
        let [x, y, z, position] = expected;
        let pose = Command::Pose {
            node: NodeName(9),
            rotation: Some([x, y, z]),
            position: Some(position),
        };
        assert_eq!(wire.send(40, &[&[9, 0], &sent[..]].concat()), [pose], "{fields}");
    }
}

#[test]
fn a_flush_with_part_of_a_matrix_or_with_a_views_matrix_is_also_a_pose() {
    let mut wire = Wire::new("types.5.words.position = 2\ntypes.3.words.position = 2");
    for kind in [5, 3] {
        let commands =
            wire.send(FLUSH, &padded(&[&[1, kind], &floats(&[4.0, 5.0, 6.0])[..]].concat()));
        let pose =
            Command::Pose { node: NodeName(1), rotation: None, position: Some([4.0, 5.0, 6.0]) };
        assert!(
            matches!(&commands[..], [Command::Flush(Flush { keeps_pose: true, .. }), it] if *it == pose)
        );
    }
}

#[test]
fn entries_repeat_by_a_count_or_to_the_end_and_may_vary() {
    let mut wire = Wire::new(
        "[actions]
         40 = { op = 'attach', words.parent = 1, repeat = { count = { word = 0, bits = '8-15' }, first = 2, words.child = 0 } }
         41 = { op = 'delete', repeat = { first = 0, stride = 2, words.node = 1 } }
         [actions.42]
         op = 'ignore'
         repeat.first = 0
         repeat.variant.by = 0
         repeat.variant.1 = { op = 'delete', words.node = 1 }
         repeat.variant.2 = { op = 'detach', words = { parent = 1, child = 2 } }",
    );
    let attach = |child| Command::Attach { parent: NodeName(7), child: NodeName(child) };
    let delete = |node| Command::Delete { node: NodeName(node) };
    assert_eq!(wire.send(40, &[0x200, 7, 8, 9, 0, 0]), [attach(8), attach(9)]);
    assert_eq!(wire.send(40, &[0, 7]), [Command::Ignored]);
    assert_eq!(wire.send(41, &[0, 5, 0, 6]), [delete(5), delete(6)]);
    let detach = Command::Detach { parent: NodeName(7), child: NodeName(8) };
    assert_eq!(wire.send(42, &[1, 5, 2, 7, 8, 1, 6]), [delete(5), detach, delete(6)]);
    assert_eq!(wire.doubts(), [""; 0]);
    assert_eq!(wire.send(40, &[0xff00, 7, 8]), [attach(8)]);
    assert!(wire.doubts()[0].contains("action 40 has fewer entries than its count"));
}

#[test]
fn links_are_words_bits_or_a_counted_array_and_any_name_can_mean_none() {
    let mut wire = Wire::new(
        "scene.null = -1
         types.7 = { links = [2, { word = 3, bits = '16-31' }], repeat = { count = 4, first = 5, stride = 2, links = [1] } }
         types.9.words = { back = 2, parent = 3, first_child = 4, next_sibling = 5 }",
    );
    let object = wire.flush(7, &[u32::MAX, 0x9_0000, 2, 70, 0, 71, 11, 72, 12]);
    assert_eq!(object.links[..], names(&[9, 0, 11]));
    let Flush { fields, parent, first_child, next_sibling, .. } =
        wire.flush(9, &[u32::MAX, 0, u32::MAX, 4]);
    assert!(matches!(fields, Fields::Geogroup { back: Back::Culled, .. }));
    assert_eq!([parent, first_child, next_sibling], [Some(NodeName(0)), None, Some(NodeName(4))]);
}

#[test]
fn variants_nest_and_a_value_with_no_case_is_reported() {
    let mut wire = Wire::new(
        "[types.20]
         role = 'instance'
         words.material = 4
         variant.by = 2
         variant.0 = {}
         variant.1 = { variant = { by = 3, 0 = { words.billboard = 'y' }, else = { words.billboard = 'origin' } } }",
    );
    let instance = |billboard| Fields::Instance { material: Some(NodeName(8)), billboard };
    assert_eq!(wire.flush(20, &[0, 0, 8]).fields, instance(Billboard::None));
    assert_eq!(wire.flush(20, &[1, 0, 8]).fields, instance(Billboard::Y));
    assert_eq!(wire.flush(20, &[1, 5, 8]).fields, instance(Billboard::Origin));
    assert_eq!(wire.doubts(), [""; 0]);
    assert_eq!(wire.flush(20, &[6, 0, 8]).fields, instance(Billboard::None));
    assert!(wire.doubts()[0].contains("types.20.variant has no entry for the value 6"));
}

#[test]
fn a_node_follows_the_records_that_hold_its_fields_in_any_order() {
    let mut wire = Wire::new(
        "actions.2 = { op = 'delete', words.node = 0 }\ntypes.8.words.far = { via = [2, 3], word = 2 }",
    );
    let mut fars = |action, words: &[u32]| -> Vec<(u32, f32)> {
        let far = |command| match flush_in(command)? {
            Flush { node, fields: Fields::Lod { far, .. }, .. } => Some((node.0, far)),
            _ => None,
        };
        let commands = [wire.send(action, words), wire.send(COMMIT, &[])];
        commands.into_iter().flatten().filter_map(far).collect()
    };
    let (none, [five, six]) = (f32::INFINITY, [5f32, 6.0].map(f32::to_bits));
    assert_eq!(fars(FLUSH, &[1, 8, 20]), [(1, none)]);
    assert_eq!(fars(FLUSH, &[30, 15, five]), []);
    assert_eq!(fars(FLUSH, &[20, 14, 0, 30]), [(1, 5.0)]);
    assert_eq!(fars(FLUSH, &[2, 8, 20]), [(2, 5.0)]);
    assert_eq!(fars(FLUSH, &[30, 15, six]), [(1, 6.0), (2, 6.0)]);
    assert_eq!(fars(FLUSH, &[1, 8, 0]), [(1, none)]);
    assert_eq!(fars(2, &[30]), [(2, none)]);
    assert_eq!(wire.doubts(), [""; 0], "words that are read through a name are not unread");
}

#[test]
fn readers_are_decoded_again_once_a_frame_however_often_their_source_is_flushed() {
    let mut wire = Wire::new("types.8.words.far = { via = 2, word = 2 }");
    (1..=50).for_each(|lod| _ = wire.send(FLUSH, &[lod, 8, 99]));
    let flushes = (0..50).map(|far| wire.send(FLUSH, &[99, 20, (far as f32).to_bits()]).len());
    assert_eq!(flushes.sum::<usize>(), 50);
    let refreshed: Vec<_> = wire.send(COMMIT, &[]).into_iter().filter_map(flush_in).collect();
    assert_eq!(refreshed.len(), 50);
    assert!(refreshed.iter().all(|it| it.fields == Fields::Lod { near: 0.0, far: 49.0 }));
    assert_eq!(wire.send(COMMIT, &[]), [Command::Commit]);
}

#[test]
fn a_nodes_field_may_lie_in_its_uploads_header_and_an_uploads_in_its_flush() {
    let mut wire = Wire::new(
        "[actions.26]
         op = 'texels'
         words = { node = 0, width = { from = 'flush', word = 2 }, height = { value = 1 }, format = 'i' }
         [types.2]
         role = 'texture'
         words.cutout = { from = 'texels', word = 1 }",
    );
    assert_eq!(wire.send(26, &[1, 1]), [Command::TooShort]);
    assert!(wire.doubts()[0].contains("had not been sent"));
    wire.flush(2, &[2]);
    wire.send(26, &[1, 1]);
    let refreshed = flush_in(wire.send(COMMIT, &[]).remove(0)).unwrap();
    assert!(matches!(refreshed.fields, Fields::Texture(it) if it.cutout));
    wire.send_bytes(26, &[10, 20]);
    assert!(
        matches!(&wire.contents[..], [Content::Texels { width: 2, height: 1, rgba }] if rgba[1] == 0xff14_1414)
    );
}

#[test]
fn texels_of_every_size_and_order_become_rgba() {
    let (red, green, blue, white) = (0xff00_00ff, 0xff00_ff00, 0xffff_0000, 0xffff_ffff);
    let cases: [(&str, &[u8], [u32; 2]); 10] = [
        ("format = 'abgr'", &[4, 3, 2, 1, 255, 0, 0, 255], [0x0403_0201, red]),
        ("format = 'x8r8g8b8'", &[255, 0, 0, 0, 0, 255, 0, 0], [blue, green]),
        ("format = 'bgr'", &[255, 0, 0, 0, 0, 255], [blue, red]),
        ("format = 'rgb', padded_rows = true", &[255, 0, 0, 9, 0, 255, 0, 9], [red, green]),
        ("format = 'r5g6b5'", &[0x00, 0xf8, 0x10, 0x00], [red, 0xff84_0000]),
        ("format = 'r5g6b5', high_first = true", &[0x00, 0xf8, 0x1f, 0x00], [blue, red]),
        ("format = 'a1r5g5b5'", &[0xff, 0x7f, 0xe0, 0x83], [0x00ff_ffff, green]),
        ("format = 'a4i4'", &[0x1f, 0xf2], [0x11ff_ffff, 0xff22_2222]),
        ("format = 'i', top_down = true", &[255, 0, 0, 0], [0xff00_0000, white]),
        (
            "format = 'ia', packet = { value = 1 }",
            &[255, 255, 1, 2, 9, 9, 9, 9],
            [white, 0x0201_0101],
        ),
    ];
    for (fields, bytes, expected) in cases {
        let mut wire = Wire::new(&format!(
            "actions.26 = {{ op = 'texels', words = {{ node = 0, width = 1, height = 2, {fields} }} }}"
        ));
        wire.send(26, &[1, 1, 2]);
        wire.send_bytes(26, bytes);
        let [Content::Texels { rgba, .. }] = &wire.contents[..] else { panic!("{fields}") };
        assert_eq!((&rgba[..], wire.doubts()), (&expected[..], vec![]), "{fields}");
    }
}

#[test]
fn a_vertex_may_be_packed_and_have_its_position_anywhere() {
    let mut wire = Wire::new(
        "[actions.23.vertex]
         colour = { word = 0, channels = 'rgba' }
         uv = [{ word = 1, bits = '0-15', scale = 0.5 }, { word = 1, bits = '16-31', scale = 0.5 }]
         position = 2",
    );
    wire.send(23, &[1, 0, 1, 5, 1, 1, 5, 1, 0]);
    wire.send(23, &[&[0xff_00ff, 0x3_0001], &floats(&[7.0, 8.0, 9.0])[..]].concat());
    let [Content::Vertices(data, None)] = &wire.contents[..] else { panic!() };
    let attribute = |start: Option<u8>, size| &data.floats[start.unwrap().into()..][..size];
    assert_eq!(attribute(Some(0), 3), [7.0, 8.0, 9.0]);
    assert_eq!(
        (attribute(data.colour, 3), attribute(data.uv, 2)),
        (&[1.0, 0.0, 1.0][..], &[0.5, 1.5][..])
    );
    wire.send(23, &[1, 0, 1, 4, 1, 1, 5, 1, 0]);
    assert!(wire.doubts()[0].contains("vertices of 4 words are too short"));
}

#[test]
fn strips_fans_and_polygons_come_with_indices_or_without() {
    for (fields, form, length, expected) in [
        ("indices = 'strips'", Topology::Strip, 6, &[0, 1, 2, 3, 4, 5][..]),
        ("indices = { word = 6, table = { 5 = 'fans' } }", Topology::Fan, 6, &[0, 1, 2, 3, 4, 5]),
        (
            "indices = 'polygons', length = { value = 3 }",
            Topology::Loop,
            4,
            &[0, 1, 2, 0, 3, 4, 5, 3],
        ),
    ] {
        let mut wire = Wire::new(&format!("actions.23.words = {{ {fields} }}"));
        wire.send(23, &[1, 0, 6, 3, 1, 1, 5, 6, 0]);
        wire.send(23, &[0; 18]);
        let [Content::Vertices(_, Some(polygons))] = &wire.contents[..] else { panic!("{fields}") };
        assert_eq!(
            (polygons.topology, polygons.length, &polygons.indices[..]),
            (form, length, expected)
        );
    }
    let mut wire = Wire::new(
        "actions.25.words = { indices = { from = 'vertices', word = 6, table = { 2 = 'strips' } }, index_bits = { value = 16 } }",
    );
    wire.send(23, &[1, 0, 0, 3, 1, 1, 2, 0, 0]);
    wire.send(25, &[1, 1, 3, 0]);
    wire.send(25, &[0x8_0007, 9]);
    let [_, Content::Polygons(polygons)] = &wire.contents[..] else { panic!() };
    assert_eq!((polygons.topology, &polygons.indices[..]), (Topology::Strip, &[7, 8, 9][..]));
}

#[test]
fn random_records_never_panic_under_the_example_profiles() {
    let mut rng = fastrand::Rng::with_seed(2);
    for name in ["profiles/alpha", "profiles/beta", "turret/turret"] {
        let text = std::fs::read_to_string(format!("docs/examples/{name}.toml")).unwrap();
        let mut wire = Wire::new(&text.replace("extends = \"rel410\"", ""));
        let actions: Vec<_> = wire.decoder.profile().actions().map(|it| it.action.0).collect();
        for _ in 0..20_000 {
            let length = rng.choice([0, 1, 3, 4, 5, 9, 14, 27]).unwrap();
            let word = |_| if rng.u8(..20) == 0 { rng.u32(..) } else { rng.u32(..8) };
            let words: Vec<_> = (0..length).map(word).collect();
            wire.send(*rng.choice(&actions).unwrap(), &words);
        }
        assert!(!wire.contents.is_empty() && !wire.doubts().is_empty(), "{name}");
    }
}

/// The floats of each vertex upload that has been delivered.
fn delivered(wire: &Wire) -> Vec<Vec<f32>> {
    let floats = |content: &Content| match content {
        Content::Vertices(vertices, _) => vertices.floats.clone(),
        _ => panic!("only vertices were sent"),
    };
    wire.contents.iter().map(floats).collect()
}

#[test]
fn a_stated_packet_settles_what_is_data_and_what_is_padding() {
    let mut wire = Wire::new("actions.23.words = { count = 1, floats = 2, packet.value = 4 }");
    // Each packet's fourth word is zero, and the last has room for another vertex, as if all were padded.
    let sent = [1.0, 2.0, 3.0, 0.0, 5.0, 6.0, 7.0, 0.0, 9.0];
    wire.send(23, &[50, 3, 3, 0]);
    for packet in [&sent[..4], &sent[4..8], &[9.0, 0.0, 0.0, 0.0]] {
        wire.send(23, &floats(packet));
    }
    // The first packet could be a header.
    for record in [[51, 2, 3, 0], [52, 1, 3, 0], [0; 4]] {
        wire.send(23, &record);
    }
    let tiny = [52, 1, 3, 0, 0, 0].map(f32::from_bits);
    assert_eq!((delivered(&wire), wire.doubts()), (vec![sent.into(), tiny.into()], vec![]));
}

#[test]
fn a_stated_header_is_one_however_unusual() {
    let mut wire = Wire::new("actions.23 = { words = { count = 1, floats = 2 }, unused = '3-11' }");
    let sent = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    for node in [50, 51] {
        wire.send(23, &[node, 2, 3, 7, 7, 7, 7, 7, 7, 7, 7, 7]);
        sent.chunks(4).for_each(|packet| _ = wire.send(23, &floats(packet)));
    }
    assert_eq!((delivered(&wire), wire.doubts()), (vec![sent.into(), sent.into()], vec![]));
}

#[test]
fn the_spellings_of_format_1_are_inherited_and_mean_the_same() {
    let old = "[types.5]
        matrix_form = '4x3'
        flag_mask = 2
        words = { matrix = 3, hidden = 2, eye_space = { word = 2 } }
        variant = { by = 20, 0 = {}, 1 = { matrix_form = '3x4', flag_mask = 1 } }";
    let new = "[types.5]
        words = { matrix = { word = 3, form = '4x3' }, hidden = { word = 2, mask = 2 }, eye_space = 2 }
        variant.by = 20
        variant.0 = {}
        variant.1.words = { matrix = { word = 3, form = '3x4' }, hidden = { word = 2, mask = 1 } }";
    for case in [0, 1] {
        let words = [&[1], &floats(&Vec::from_iter((0..17).map(|it| it as f32)))[..], &[case]];
        let [old, new] = [old, new].map(|lines| Wire::new(lines).flush(5, &words.concat()));
        assert_eq!((old.hidden, &old), (case == 1, &new));
    }
}
