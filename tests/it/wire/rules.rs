//! What each Rel4.10 record does to the scene.

use vpxm_wire::capture::Action;
use vpxm_wire::protocol::{DiagnosticKind, Fields, NodeName, NodeType, Role, View};

use super::{NOTHING, SEEN_BLUE, SEEN_GREEN, SEEN_RED, SQUARE, diagnostic_kinds, middles};
use crate::support::{BLUE, Builder, GREEN, RED, square_view};

/// Written word by word, so that a mistake shared by the encoder and the decoder shows.
#[test]
fn the_known_words_mean_what_the_protocol_page_says() {
    let mut builder = Builder::flat();
    let mut record = |action, head: &[u32], floats: &[f32], padding: usize| {
        let words = head
            .iter()
            .copied()
            .chain(floats.iter().map(|float| float.to_bits()))
            .chain(vec![0; padding]);
        builder.encoder.record(Action(action), &words.collect::<Vec<_>>()).unwrap();
    };
    record(
        3,
        &[70, 3, 0, 0, 0, 0],
        &[-1.0, -0.5, 1.0, 0.5, 1.0, 40.0, 20.0, 1.0, 99.0, 0.0, 0.0, 0.2],
        8,
    );
    record(11, &[72, 73], &[], 0);
    record(3, &[[72, 9].as_slice(), &[0; 14], &[71]].concat(), &[], 3);
    record(3, &[[71, 11].as_slice(), &[0; 10]].concat(), &[0.7, 0.5, 2.0], 8);
    record(23, &[73, 4, 3, 1, 1, 5, 4], &[1.0], 0);
    record(25, &[73, 1, 5, 0], &[], 0);
    record(23, &[], &[25.0, 1.0, 3.0, 25.0, 1.0, 8.0, 25.0, 4.0, 8.0, 25.0, 4.0, 3.0], 0);
    record(25, &[0, 1, 2, 3, 0], &[], 0);
    // The camera stands at x = 5 and looks along +x, so the world's z is the eye's x.
    record(31, &[0, 70], &[0.0, 0.0, 1.0, 0.0, 1.0, 0.0, -1.0, 0.0, 0.0, 5.0, 0.0, 0.0], 0);
    record(9, &[], &[], 0);
    let picture = &builder.pictures()[0];
    assert_eq!((picture.width(), picture.height()), (40, 20));
    for (x, y) in (0..40).flat_map(|x| (0..20).map(move |y| (x, y))) {
        let is_inside = (12..17).contains(&x) && (6..9).contains(&y);
        assert_eq!(
            picture.pixel(x, y),
            if is_inside { [178, 128, 255] } else { [0, 0, 51] },
            "({x}, {y})"
        );
    }
}

#[test]
fn a_frame_keeps_its_own_state_while_later_ones_change() {
    let mut builder = Builder::flat();
    let shape = builder.shape(RED, &SQUARE);
    builder.commit();
    builder.set_colour(shape.material, BLUE);
    builder.commit();
    builder.encoder.vertices(shape.geometry, 3, &[]).unwrap();
    builder.commit();
    let frames: Vec<_> = builder.player().map(Result::unwrap).collect();
    let seen = frames
        .iter()
        .map(|frame| crate::support::render(frame, &crate::support::PLAIN).pixel(64, 64));
    assert_eq!(seen.collect::<Vec<_>>(), [SEEN_RED, SEEN_BLUE, NOTHING]);
}

#[test]
fn ties_go_by_first_flush_and_a_second_create_starts_afresh() {
    let mut builder = Builder::flat();
    let (red, _) = (builder.shape(RED, &SQUARE), builder.shape(GREEN, &SQUARE));
    builder.flush(red.geogroup, Role::Geogroup, Fields::geogroup(red.material));
    builder.commit();
    builder.encoder.create(red.geogroup, Role::Geogroup).unwrap();
    builder.flush(red.geogroup, Role::Geogroup, Fields::geogroup(red.material));
    builder.commit();
    builder.attach(red.geogroup, red.geometry);
    builder.commit();
    builder.encoder.create(red.material, Role::Material).unwrap();
    builder.commit();
    assert_eq!(middles(&builder), [SEEN_GREEN, SEEN_GREEN, SEEN_RED, [255, 0, 255]]);
}

#[test]
fn a_first_create_after_the_data_clears_nothing() {
    let mut builder = Builder::flat();
    let shape = builder.shape(RED, &SQUARE);
    builder.set_colour(NodeName(u32::MAX), BLUE);
    builder.flush(shape.geogroup, Role::Geogroup, Fields::geogroup(NodeName(u32::MAX)));
    builder.encoder.create(NodeName(u32::MAX), Role::Material).unwrap();
    builder.commit();
    assert_eq!(middles(&builder), [SEEN_BLUE]);
}

#[test]
fn the_camera_picks_the_view_and_a_bad_one_gives_way() {
    let mut builder = Builder::flat();
    builder.node(Role::View, Fields::View(View { background: GREEN, ..square_view() }.into()));
    builder.commit();
    builder.set_view(View { size: [0.0, 9.0], ..square_view() });
    builder.set_view(View { background: BLUE, ..square_view() });
    builder.node(Role::View, Fields::View(View { background: RED, ..square_view() }.into()));
    builder.eye([0.0; 3]);
    builder.commit();
    assert_eq!(
        (middles(&builder), diagnostic_kinds(&builder)),
        (vec![SEEN_GREEN, SEEN_BLUE], vec![])
    );
    for bad in
        [View { distance: f32::NAN, ..square_view() }, View { window: [1.0; 4], ..square_view() }]
    {
        builder.set_view(bad);
        builder.commit();
        assert_eq!(builder.pictures().pop().unwrap().width(), 832);
    }
    assert_eq!(diagnostic_kinds(&builder), [(DiagnosticKind::BadView, 2)]);
}

#[test]
fn what_cannot_be_used_is_counted_and_passed_over() {
    let mut builder = Builder::flat();
    let shape = builder.shape(RED, &SQUARE);
    builder.encoder.init("again").unwrap();
    for (action, words) in [(7, &[1, 2][..]), (7, &[]), (11, &[1]), (3, &[shape.material.0, 11, 0])]
    {
        builder.encoder.record(Action(action), words).unwrap();
    }
    builder.attach(shape.geogroup, shape.geometry);
    builder.attach(shape.geometry, shape.geogroup);
    builder.commit();
    assert_eq!(builder.player().next().unwrap().unwrap().draw_list().unwrap().sources.len(), 1);
    assert_eq!(middles(&builder), [SEEN_RED]);
    let expected = [
        (DiagnosticKind::SecondInit, 1),
        (DiagnosticKind::UnknownAction(Action(7)), 2),
        (DiagnosticKind::ShortRecord(Action(11)), 1),
        (DiagnosticKind::ShortFlush(NodeType(11)), 1),
        (DiagnosticKind::Cycle, 1),
    ];
    assert_eq!(diagnostic_kinds(&builder), expected);
}

#[test]
fn a_bad_index_is_left_out_and_a_bad_corner_drops_its_polygon() {
    let mut builder = Builder::flat();
    builder.mesh(RED, 3, SQUARE.as_flattened(), 5, &[0, 1, 99, 2, 3]);
    builder.shape(GREEN, &[SQUARE[0], SQUARE[1], SQUARE[2], SQUARE[3], [f32::NAN, 0.0, -64.0]]);
    builder.commit();
    let mut plain = Builder::flat();
    plain.shape(RED, &SQUARE);
    plain.commit();
    assert_eq!(builder.pictures(), plain.pictures());
}
