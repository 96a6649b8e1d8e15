//! Scenes placed through dcs nodes.

use fastrand::Rng;
use glam::{Affine3, EulerRot, Quat, Vec3};
use vpxm_wire::protocol::{DiagnosticKind, Fields, NodeName, Role};

use super::{NOTHING, SEEN_BLUE, SEEN_GREEN, SEEN_RED, SQUARE, diagnostic_kinds, middles};
use crate::support::{BLUE, Builder, GREEN, RED, moved};

fn limit_error(builder: &mut Builder) -> String {
    builder.commit();
    builder
        .player()
        .next()
        .unwrap()
        .unwrap()
        .draw_list()
        .err()
        .expect("the frame is refused")
        .to_string()
}

#[test]
fn a_placed_scene_matches_the_same_scene_in_world_space() {
    for seed in 0..8 {
        let (rng, mut placed, mut flat) =
            (&mut Rng::with_seed(seed), Builder::baked(), Builder::flat());
        let mut vector = |reach: f32| Vec3::from([(); 3].map(|()| (rng.f32() * 2.0 - 1.0) * reach));
        let models =
            [RED, GREEN, BLUE].map(|colour| (colour, [(); 3].map(|()| vector(25.0).to_array())));
        let groups = models.map(|(colour, points)| placed.shape(colour, &points).geogroup);
        let mut tree = vec![(
            placed.node(Role::Dcs, moved([0.0, 0.0, -120.0])),
            Affine3::from_translation(Vec3::Z * -120.0),
        )];
        for index in 0..12 {
            let turn = vector(3.0);
            let local = Affine3::from_scale_rotation_translation(
                vector(0.3) + 1.0,
                Quat::from_euler(EulerRot::XYZ, turn.x, turn.y, turn.z),
                vector(30.0),
            );
            let (parent, above) = tree[index / 2];
            // Points are rows on the wire, so its rows are the columns here.
            let dcs = placed.node(Role::Dcs, Fields::dcs(local.to_cols_array_2d()));
            placed.attach(parent, dcs);
            placed.attach(dcs, groups[index % 3]);
            tree.push((dcs, above * local));
            let (colour, points) = models[index % 3];
            flat.shape(
                colour,
                &points.map(|point| {
                    above.transform_point3(local.transform_point3(point.into())).to_array()
                }),
            );
        }
        placed.commit();
        flat.commit();
        let (placed, flat) = (placed.pictures().remove(0), flat.pictures().remove(0));
        let pairs = || placed.rgb().chunks(3).zip(flat.rgb().chunks(3));
        let (drawn, different) = (
            pairs().filter(|(pixel, _)| *pixel != NOTHING).count(),
            pairs().filter(|(a, b)| a != b).count(),
        );
        assert!(drawn > 200 && different <= 2, "seed {seed}: {different} of {drawn} pixels differ");
    }
}

#[test]
fn hiding_detaching_and_deleting_take_effect_at_the_next_commit() {
    let mut builder = Builder::baked();
    let shape = builder.shape(RED, &SQUARE);
    builder.commit();
    let instance = builder.node(Role::Instance, Fields::defaults(Role::Instance));
    builder.attach(instance, shape.geogroup);
    let dcs = builder.place(instance, [0.0; 3]);
    let steps: [&dyn Fn(&mut Builder); 8] = [
        &|_| {},
        &|builder| builder.hide(instance, Role::Instance),
        &|builder| builder.flush(instance, Role::Instance, Fields::defaults(Role::Instance)),
        &|builder| builder.encoder.detach(dcs, instance).unwrap(),
        &|builder| builder.attach(dcs, instance),
        &|builder| builder.flush(dcs, Role::Dcs, moved([30.0, 0.0, 0.0])),
        &|builder| builder.flush(dcs, Role::Dcs, moved([0.0; 3])),
        &|builder| builder.encoder.delete(instance).unwrap(),
    ];
    for step in steps {
        step(&mut builder);
        builder.commit();
    }
    assert_eq!(
        middles(&builder),
        [NOTHING, SEEN_RED].into_iter().cycle().take(9).collect::<Vec<_>>()
    );
}

#[test]
fn an_object_draws_the_level_whose_range_holds_its_distance() {
    let mut builder = Builder::baked();
    let object = builder.node(Role::Object, Fields::None);
    for (colour, near, far) in [(RED, 0.0, 100.0), (GREEN, 100.0, 200.0), (BLUE, 150.0, 300.0)] {
        let (lod, shape) =
            (builder.node(Role::Lod, Fields::Lod { near, far }), builder.shape(colour, &SQUARE));
        builder.attach(object, lod);
        builder.attach(lod, shape.geogroup);
    }
    builder.place(object, [0.0, 0.0, -50.0]);
    for distance in [99.0, 100.0, 199.0, 200.0, 300.0] {
        builder.eye([0.0, 0.0, distance - 50.0]);
        builder.commit();
    }
    assert_eq!(middles(&builder), [SEEN_RED, SEEN_GREEN, SEEN_GREEN, SEEN_BLUE, NOTHING]);
}

#[test]
fn instances_share_their_geometry_and_know_their_paths() {
    let mut builder = Builder::baked();
    let shape = builder.shape(RED, &SQUARE);
    let places = [0.0, 20.0].map(|x| builder.place(shape.geogroup, [x, 0.0, 0.0]));
    builder.commit();
    let frame = builder.player().next().unwrap().unwrap();
    let list = frame.draw_list().unwrap();
    assert!(std::ptr::eq(list.scene.draws[0].mesh, list.scene.draws[1].mesh));
    let names =
        |path: Vec<_>| path.into_iter().map(|slot| frame.nodes[slot].name).collect::<Vec<_>>();
    assert_eq!(
        Vec::from_iter(frame.paths(&list.sources).into_iter().map(names)),
        places.map(|dcs| vec![dcs, shape.geogroup])
    );
}

#[test]
fn the_link_that_closes_a_cycle_is_skipped() {
    let mut builder = Builder::baked();
    let shape = builder.shape(RED, &SQUARE);
    let inner = builder.place(shape.geogroup, [30.0, 0.0, 0.0]);
    let middle = builder.place(inner, [0.0; 3]);
    let outer = builder.place(middle, [-30.0, 0.0, 0.0]);
    builder.attach(inner, outer);
    builder.attach(outer, outer);
    builder.commit();
    assert_eq!(
        (middles(&builder), diagnostic_kinds(&builder)),
        (vec![SEEN_RED], vec![(DiagnosticKind::Cycle, 2)])
    );
}

/// Each level doubles the paths to `bottom`.
fn multiply(builder: &mut Builder, bottom: NodeName, levels: u32) {
    (0..levels).fold(bottom, |below, _| {
        let (left, right) = (builder.place(below, [0.0; 3]), builder.place(below, [0.0; 3]));
        let top = builder.place(left, [0.0; 3]);
        builder.attach(top, right);
        top
    });
}

#[test]
fn graphs_past_the_limits_are_refused_without_being_walked() {
    let mut builder = Builder::baked();
    let shape = builder.shape(RED, &SQUARE);
    multiply(&mut builder, shape.geogroup, 100);
    assert!(limit_error(&mut builder).contains("paths"));

    let mut builder = Builder::baked();
    let shape = builder.mesh(RED, 3, SQUARE.as_flattened(), 3, &[0, 1, 2].repeat(5000));
    multiply(&mut builder, shape.geogroup, 14);
    assert!(limit_error(&mut builder).contains("triangles"));

    for is_built_downwards in [false, true] {
        let mut builder = Builder::baked();
        let chain: Vec<_> = (0..20_000).map(|_| builder.create(Role::Dcs)).collect();
        for &[a, b] in chain.array_windows() {
            if is_built_downwards { builder.attach(a, b) } else { builder.attach(b, a) }
        }
        assert!(limit_error(&mut builder).contains("257 levels"));
    }
}

#[test]
fn making_and_deleting_nodes_does_not_grow_the_scene() {
    let mut builder = Builder::baked();
    let root = builder.node(Role::Dcs, moved([0.0; 3]));
    for _ in 0..300 {
        let shape = builder.shape(RED, &SQUARE);
        builder.attach(root, shape.geogroup);
        builder.commit();
        [shape.material, shape.geometry, shape.geogroup]
            .into_iter()
            .for_each(|name| builder.encoder.delete(name).unwrap());
    }
    // The view, the root, and the shapes of two frames, as slots are freed at a commit.
    assert_eq!(builder.player().last().unwrap().unwrap().nodes.slot_count(), 8);
    assert_eq!(middles(&builder), [SEEN_RED; 300]);
}

/// One pass for each child would take minutes.
#[test]
fn a_long_list_can_be_emptied_and_refilled_within_a_frame() {
    let mut builder = Builder::baked();
    let (root, shape) = (builder.node(Role::Dcs, moved([0.0; 3])), builder.shape(RED, &SQUARE));
    let holders: Vec<_> = (0..100_000).map(|_| builder.create(Role::Instance)).collect();
    for &holder in &holders {
        builder.attach(root, holder);
        builder.attach(holder, shape.geogroup);
    }
    holders[1..].iter().for_each(|&holder| builder.encoder.delete(holder).unwrap());
    builder.encoder.detach(root, holders[0]).unwrap();
    builder.attach(root, holders[0]);
    builder.commit();
    assert_eq!(builder.player().next().unwrap().unwrap().draw_list().unwrap().sources.len(), 1);
}
