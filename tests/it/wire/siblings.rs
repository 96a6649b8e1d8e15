//! Links that name a sibling.

use vpxm::Profile;
use vpxm_wire::capture::Action;
use vpxm_wire::protocol::{NodeName, Role};

use super::replayed;
use crate::support::{Builder, RED, moved, rect};

const BESIDE: &str = "actions.6 = { op = 'attach', words = { sibling = 0, child = 1 } }";

/// A parent that moves its children, and three dcs nodes with a square each.
fn family() -> (Builder, NodeName, [NodeName; 3]) {
    let mut builder = Builder::baked2();
    builder.eye([0.0; 3]);
    let parent = builder.node(Role::Dcs, moved([0.0, 30.0, 0.0]));
    let children = [-30.0, 0.0, 30.0].map(|x| {
        let square = builder.shape(RED, &rect(-5.0, -5.0, 5.0, 5.0, -64.0));
        builder.place(square.geogroup, [x, 0.0, 0.0])
    });
    (builder, parent, children)
}

fn beside(builder: &mut Builder, sibling: NodeName, child: NodeName) {
    builder.encoder.record(Action(6), &[sibling.0, child.0]).unwrap();
}

#[test]
fn a_child_goes_under_its_siblings_parent_in_whatever_order_the_links_come() {
    let (mut expected, parent, children) = family();
    children.into_iter().for_each(|child| expected.attach(parent, child));
    expected.commit();
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let (mut builder, parent, [first, second, third]) = family();
        for step in order {
            match step {
                0 => builder.attach(parent, first),
                1 => beside(&mut builder, first, second),
                _ => beside(&mut builder, second, third),
            }
        }
        builder.commit();
        assert!(replayed(builder.bytes(), BESIDE) == (expected.pictures(), vec![]), "{order:?}");
    }
}

#[test]
fn siblings_of_a_root_are_roots_until_it_has_a_parent_and_a_deleted_one_does_not_follow() {
    let (mut expected, parent, [first, second, third]) = family();
    let (mut builder, ..) = family();
    beside(&mut builder, first, second);
    beside(&mut builder, second, third);
    for builder in [&mut expected, &mut builder] {
        builder.commit();
        builder.encoder.delete(second).unwrap();
        builder.encoder.create(second, Role::Dcs).unwrap();
        let square = builder.shape(RED, &rect(-5.0, -5.0, 5.0, 5.0, -64.0));
        builder.attach(second, square.geogroup);
        builder.attach(parent, first);
    }
    expected.attach(parent, third);
    [&mut builder, &mut expected].into_iter().for_each(Builder::commit);
    assert!(replayed(builder.bytes(), BESIDE) == (expected.pictures(), vec![]));
}

#[test]
fn a_sibling_link_is_detached_like_any_other_and_closes_no_cycle() {
    let (mut builder, parent, [first, second, _]) = family();
    builder.attach(parent, first);
    beside(&mut builder, first, second);
    beside(&mut builder, first, parent);
    builder.commit();
    builder.encoder.detach(parent, second).unwrap();
    builder.commit();
    let (pictures, doubts) = replayed(builder.bytes(), BESIDE);
    assert_eq!([0, 1].map(|frame| pictures[frame].pixel(64, 34)[0]), [255, 0]);
    assert!(doubts.len() == 1 && doubts[0].contains("closes a cycle"), "{doubts:?}");
}

#[test]
fn an_attach_names_a_parent_or_a_sibling() {
    for words in ["child = 0", "child = 0, parent = 1, sibling = 2"] {
        let text =
            format!("extends = 'rel410'\nactions.6 = {{ op = 'attach', words = {{ {words} }} }}");
        let error = format!("{:#}", Profile::parse(&text).unwrap_err());
        assert!(error.contains("`parent` or of `sibling`"), "{error}");
    }
}
