//! What would make a picture wrong is reported, with the node's name.

use vpxm_wire::protocol::{Command, Fields, LightFields, NodeName, Role};

use super::Host;
use crate::support::RED;

const NODE: NodeName = NodeName(4242);
const OTHER: NodeName = NodeName(777);

/// `fault` must give one diagnostic that names `NODE`, and none if `mend` follows before the commit.
#[track_caller]
fn check(words: &str, fault: impl Fn(&mut Host), mend: Option<&dyn Fn(&mut Host)>) {
    let mut host = Host::new("placed");
    fault(&mut host);
    host.commit();
    let doubts = host.doubts();
    assert!(
        doubts.len() == 1 && doubts[0].contains(words) && doubts[0].contains("4242"),
        "{doubts:?}"
    );
    if let Some(mend) = mend {
        let mut host = Host::new("placed");
        fault(&mut host);
        mend(&mut host);
        host.commit();
        assert_eq!(host.doubts(), [""; 0]);
    }
}

#[test]
fn what_is_still_missing_at_the_commit() {
    check(
        "no polygons",
        |host| host.play(|builder| builder.encoder.vertices(NODE, 3, &[1.0; 9]).unwrap()),
        Some(&|host| host.play(|builder| builder.encoder.polygons(NODE, 3, &[0, 1, 2]).unwrap())),
    );
    check(
        "as its material",
        |host| host.flush(NODE, Role::Geogroup, Fields::geogroup(OTHER)),
        Some(&|host| host.flush(OTHER, Role::Material, Fields::material(RED, None))),
    );
    check(
        "no texels",
        |host| host.flush(NODE, Role::Material, Fields::material(RED, Some(OTHER))),
        Some(&|host| host.play(|builder| builder.encoder.texels(OTHER, 1, 1, &[[9; 4]]).unwrap())),
    );
    let light = |dcs| Fields::Light(LightFields { dcs, ..LightFields::default() });
    check("no direction", |host| host.flush(NODE, Role::Light, light(None)), None);
    check(
        "no direction",
        |host| host.flush(NODE, Role::Light, light(Some(OTHER))),
        Some(&|host| host.flush(OTHER, Role::Dcs, Fields::None)),
    );
    check(
        "neither a view nor a dcs",
        |host| host.send(Command::Pose { node: NODE, rotation: None, position: Some([1.0; 3]) }),
        Some(&|host| host.flush(NODE, Role::Dcs, Fields::None)),
    );
    check(
        "not a view",
        |host| host.camera(NODE, [0.0; 3]),
        Some(&|host| host.flush(NODE, Role::View, Fields::defaults(Role::View))),
    );
}

#[test]
fn what_a_record_erases() {
    let create = |host: &mut Host| {
        host.send(Command::Create { node: NODE, kind: host.kind(Role::Dcs) });
        host.flush(NODE, Role::Dcs, Fields::None);
    };
    check("second create", |host| (0..2).for_each(|_| create(host)), None);
    let retype = |host: &mut Host| {
        create(host);
        host.flush(NODE, Role::Object, Fields::None);
    };
    check("another type", retype, None);
}

#[test]
fn many_nodes_with_one_fault_make_one_diagnostic() {
    let mut host = Host::new("placed");
    (0..500).for_each(|_| _ = host.node(Role::Geogroup, Fields::geogroup(OTHER)));
    host.camera(host.view, [0.0; 3]);
    host.commit();
    let list = host.diagnostics.list();
    assert_eq!((list.len(), list[0].count), (1, 500));
    assert!(list[0].to_string().contains("node 1001 "), "{}", list[0]);
}
