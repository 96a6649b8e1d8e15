//! Which node of one capture is which of another, and which instance gets the blame.

use fastrand::Rng;
use vpxm_wire::protocol::{Fields, NodeName, Role};

use super::{CRIMSON, Project};
use crate::support::{BLUE, Builder, GREEN, for_seeds, moved, rect};

const MECHS: usize = 6;

/// Mechs of one shared body and two equal arms each, made in `order`, after `unused` names were spent.
/// The last arm of the `odd` mech is blue, and those in `raised` stand higher.
fn arena(
    order: &[usize],
    unused: u32,
    odd: Option<usize>,
    raised: &[usize],
) -> (Builder, Vec<NodeName>) {
    let mut builder = Builder::baked();
    for _ in 0..unused {
        let name = builder.create(Role::Object);
        builder.encoder.delete(name).unwrap();
    }
    let body = builder.shape(GREEN, &rect(0.0, 0.0, 8.0, 8.0, -64.0));
    let mut roots = vec![NodeName(0); MECHS];
    for &mech in order {
        let y = if raised.contains(&mech) { 30.0 } else { 0.0 };
        roots[mech] = builder.node(Role::Dcs, moved([mech as f32 * 20.0 - 60.0, y, 0.0]));
        let instance = builder.node(Role::Instance, Fields::defaults(Role::Instance));
        builder.attach(roots[mech], instance);
        builder.attach(instance, body.geogroup);
        for y in [-10.0, -20.0] {
            let colour = if odd == Some(mech) && y == -20.0 { BLUE } else { CRIMSON };
            let arm = builder.shape(colour, &rect(0.0, 0.0, 4.0, 4.0, -64.0));
            let joint = builder.place(arm.geogroup, [0.0, y, 0.0]);
            builder.attach(roots[mech], joint);
        }
    }
    builder.commit();
    (builder, roots)
}

fn finding(old: &Builder, new: &Builder) -> serde_json::Value {
    let project = Project::new();
    old.save(project.path("a.bin"));
    new.save(project.path("b.bin"));
    project.verdict(&["diff", "a.bin", "b.bin", "--ss", "1"], 1)["findings"][0].take()
}

#[test]
fn other_names_and_another_order_add_no_lines() {
    for_seeds(10, |seed| {
        let (rng, mut order) = (&mut Rng::with_seed(seed), Vec::from_iter(0..MECHS));
        rng.shuffle(&mut order);
        let (unused, odd) = (rng.u32(..30), order[rng.usize(..order.len())]);
        let count = rng.usize(..=order.len());
        let raised = rng.choose_multiple(0..MECHS, count);
        let old = arena(&Vec::from_iter(0..MECHS), 0, None, &[]).0;
        let finding = finding(&old, &arena(&order, unused, Some(odd), &raised).0);
        let mut fields = Vec::from_iter(
            finding["fields"].as_array().unwrap().iter().map(|it| it["field"].as_str().unwrap()),
        );
        fields.sort_unstable();
        assert_eq!(fields, [vec!["diffuse"], vec!["matrix"; raised.len()]].concat());
    });
}

#[test]
fn another_material_is_one_line_whatever_the_names() {
    let scene = |colours: [[f32; 3]; 2]| {
        let mut builder = Builder::flat();
        let materials = colours.map(|it| builder.node(Role::Material, Fields::material(it, None)));
        let shape = builder.shape(GREEN, &rect(0.0, 0.0, 8.0, 8.0, -64.0));
        builder.flush(shape.geogroup, Role::Geogroup, Fields::geogroup(materials[0]));
        builder.commit();
        builder
    };
    let finding = finding(&scene([CRIMSON, BLUE]), &scene([BLUE, CRIMSON]));
    let change = serde_json::json!({"node": "geogroup 5", "field": "material", "expected": "2 in A", "actual": "2"});
    assert_eq!(finding["fields"], serde_json::json!([change]));
}

#[test]
fn other_names_are_one_note_beside_the_record_that_changed() {
    let project = Project::new();
    for (file, first, colour) in [("a.bin", 10, CRIMSON), ("b.bin", 5000, BLUE)] {
        let mut builder = Builder::flat();
        builder.last_name = first;
        builder.shape(colour, &rect(0.0, 0.0, 8.0, 8.0, -64.0));
        builder.shape(GREEN, &rect(10.0, 0.0, 18.0, 8.0, -64.0));
        builder.commit();
        builder.save(project.path(file));
    }
    let run = project.run(&["diff", "a.bin", "b.bin"]).exits(1);
    let run = run
        .says("(material): 1 record changed in words 12-14")
        .says("B gives 6 nodes another name");
    assert_eq!(run.stdout.matches("note: ").count(), 2, "{run:#?}");
}

#[test]
fn a_missing_part_is_listed_as_missing() {
    let finding = finding(&arena(&[0, 1, 2], 0, None, &[]).0, &arena(&[2, 0], 7, None, &[]).0);
    let fields = finding["fields"].as_array().unwrap();
    let gone =
        fields.iter().filter(|it| it["field"] == "exists" && it["actual"] == "false").count();
    assert_eq!((gone, fields.len()), (10, 10), "{fields:?}");
}

#[test]
fn blame_names_the_one_instance_of_a_shared_geometry() {
    let (old, (new, roots)) = (arena(&[0, 1, 2], 0, None, &[]).0, arena(&[0, 1, 2], 0, None, &[1]));
    let finding = finding(&old, &new);
    let body = finding["blame"].as_array().unwrap().iter().find(|it| it["pixels"] == 64).unwrap();
    let path = body["path"].as_array().unwrap().iter();
    let path =
        Vec::from_iter(path.map(|it| format!("{} {}", it["role"].as_str().unwrap(), it["node"])));
    assert_eq!(path, [format!("dcs {}", roots[1]), format!("instance {}", roots[1].0 + 1)]);
}
