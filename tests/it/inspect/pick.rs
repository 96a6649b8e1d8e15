use serde_json::{Value, json};
use vpxm_wire::capture::Action;
use vpxm_wire::protocol::{Back, Fields, MaterialFields, NodeName, Role, TextureFields};

use super::Saved;
use crate::support::{BLUE, Builder, GREEN, RED, moved, rect};

fn square(z: f32) -> [[f32; 3]; 4] {
    rect(-10.0, -10.0, 10.0, 10.0, z)
}

#[test]
fn it_names_the_nodes_that_were_placed_and_dump_shows_their_records() {
    let mut builder = Builder::baked();
    let wall = builder.shape(BLUE, &rect(-99.0, -99.0, 99.0, 99.0, 0.0));
    builder.place(wall.geogroup, [0.0, 0.0, -90.0]);
    let points = [rect(-9.0, 0.0, -5.0, 4.0, 0.0), rect(0.0, 0.0, 8.0, 8.0, 0.0)];
    let model =
        builder.mesh(GREEN, 3, points.as_flattened().as_flattened(), 4, &[0, 1, 2, 3, 4, 5, 6, 7]);
    builder.place(model.geogroup, [-40.0, 0.0, -64.0]);
    let inner = builder.place(model.geogroup, [0.0; 3]);
    let outer = builder.place(inner, [0.0, 0.0, -64.0]);
    builder.commit();
    builder.set_colour(model.material, RED);
    builder.flush(inner, Role::Dcs, moved([20.0, 10.0, 0.0]));
    builder.commit();
    builder.set_colour(model.material, BLUE);
    let saved = Saved::new(builder.bytes());

    // The second polygon spans x = 20 to 28 and y = 10 to 18, and +x is on the left.
    let pick = saved.json("pick 40,50 --frame 1");
    let [front, behind] = &pick["surfaces"].as_array().unwrap()[..] else { panic!("{pick:#}") };
    assert_eq!(pick["colour"], json!([255, 0, 0]));
    assert_eq!([&front["polygon"], &front["samples"], &front["corners"][0]["vertex"]], [1, 4, 4]);
    assert_eq!([&front["showing"], &behind["showing"]], ["visible", "hidden"]);
    assert_eq!(behind["geometry"]["name"], wall.geometry.0);
    for (surface, depth) in [(front, 64.0), (behind, 90.0)] {
        assert!((surface["depth"].as_f64().unwrap() - depth).abs() < 1e-3, "{surface:#}");
    }
    let nodes = [
        &front["path"][0],
        &front["path"][1],
        &front["geogroup"],
        &front["geometry"],
        &front["paint"][0],
    ];
    let names = [outer, inner, model.geogroup, model.geometry, model.material];
    assert_eq!(nodes.map(|node| &node["name"]), names.map(|name| name.0));

    let records = |offset: &Value| saved.dump(&format!("--full --at {offset}"));
    let record = |offset: &Value| {
        let record = records(offset).remove(0);
        assert_eq!(record["offset"], *offset);
        record
    };
    for node in nodes {
        let create = record(&node["created"]);
        assert_eq!([&create["name"], &create["fields"]["node"]], [&json!("create"), &node["name"]]);
    }
    for pair in nodes[..4].windows(2) {
        let link = json!({"parent": pair[0]["name"], "child": pair[1]["name"]});
        assert_eq!(record(&pair[1]["linked"])["fields"], link);
    }
    assert_eq!(record(&front["paint"][0]["flushed"])["fields"]["diffuse"], json!(RED));
    assert_eq!(record(&front["path"][1]["flushed"])["fields"]["matrix"][9], 20.0);
    assert_eq!(
        records(&front["geometry"]["vertices"])[1]["fields"]["data"],
        json!(points.as_flattened().as_flattened())
    );
    assert_eq!(record(&front["geometry"]["polygons"])["fields"]["count"], 2);
    assert_eq!(record(&pick["commit"])["frame"], 1);
    saved
        .run("pick 40,50 --frame -1")
        .says(&format!("path dcs {outer} > dcs {inner} > geogroup {}", model.geogroup));
    assert_eq!(saved.json("pick 40,50")["surfaces"][0]["geometry"]["name"], wall.geometry.0);
}

#[test]
fn an_edge_pixel_lists_each_share() {
    let mut builder = Builder::flat();
    builder.shape(RED, &rect(0.5, -9.0, 9.0, 9.0, -64.0));
    builder.commit();
    let saved = Saved::new(builder.bytes());
    saved.run("pick 63,64").says("polygon 0 at depth 64, in 2 of 4").says("background, in 2 of 4");
    assert_eq!(saved.json("pick 0,0")["surfaces"], json!([]));
    saved.run("pick 128,0").exits(2).says("128x128");
    saved.run("pick 1,1 --frame 1").exits(2).says("has 1 frame");
}

#[test]
fn a_hole_in_a_texture_is_told_from_what_shows_through_it() {
    let mut builder = Builder::baked();
    let wall = builder.shape(BLUE, &square(-80.0));
    let vertices = square(-64.0).map(|[x, y, z]| [x, y, z, 0.0, 0.0]);
    let leaf = builder.mesh(RED, 5, vertices.as_flattened(), 4, &[0, 1, 2, 3]);
    let texture = builder
        .node(Role::Texture, Fields::Texture(TextureFields { cutout: true, ..Default::default() }));
    builder.encoder.texels(texture, 1, 1, &[[255, 255, 255, 0]]).unwrap();
    builder.flush(leaf.material, Role::Material, Fields::material(RED, Some(texture)));
    let dcs = builder.place(wall.geogroup, [0.0; 3]);
    builder.attach(dcs, leaf.geogroup);
    builder.commit();
    let surfaces = &Saved::new(builder.bytes()).json("pick 62,63")["surfaces"];
    assert_eq!(surfaces[0]["geometry"]["name"], wall.geometry.0);
    assert_eq!(
        [&surfaces[1]["showing"], &surfaces[1]["paint"][1]["name"]],
        [&json!("cut_out"), &json!(texture)]
    );
}

#[test]
fn a_screen_door_is_listed_where_it_is_open_and_a_culled_face_is_not() {
    let mut builder = Builder::baked2();
    let mut turned_away = square(-50.0);
    turned_away.reverse();
    let [wall, glass, culled] = [square(-80.0), square(-64.0), turned_away].map(|points| {
        let shape = builder.shape(RED, &points);
        let one_sided = Fields::Geogroup { material: shape.material, back: Back::Culled };
        builder.flush(shape.geogroup, Role::Geogroup, one_sided);
        builder.place(shape.geogroup, [0.0; 3]);
        shape
    });
    let half = MaterialFields { opacity: 0.5, ..Default::default() };
    builder.flush(glass.material, Role::Material, Fields::Material(half));
    builder.commit();
    let saved = Saved::new(builder.bytes());
    let listed = |pixel: &str| {
        let pick = saved.json(&format!("pick {pixel} --ss 1"));
        let surfaces = pick["surfaces"].as_array().unwrap().iter();
        Value::from_iter(surfaces.map(|it| json!([it["geometry"]["name"], it["showing"]])))
    };
    let [wall, glass, culled] = [wall, glass, culled].map(|shape| shape.geometry.0);
    assert_eq!(listed("60,62"), json!([[glass, "visible"], [wall, "hidden"]]), "not {culled}");
    assert_eq!(listed("61,62"), json!([[wall, "visible"], [glass, "screen_door"]]));
    saved.run("pick 61,62 --ss 1").exits(0).says("screen door");
}

#[test]
fn it_says_why_a_node_is_not_visible() {
    let mut builder = Builder::baked();
    let mut placed = |points: [[f32; 3]; 4], between: Option<(Role, Fields)>| {
        let shape = builder.shape(RED, &points);
        let top = between.map_or(shape.geogroup, |(role, fields)| {
            let node = builder.node(role, fields);
            builder.attach(node, shape.geogroup);
            node
        });
        builder.place(top, [0.0; 3]);
        (shape, top)
    };
    let (front, _) = placed(square(-64.0), None);
    let (covered, _) = placed(square(-128.0), None);
    let (behind, _) = placed(square(64.0), None);
    let (left, _) = placed(rect(100.0, 0.0, 110.0, 9.0, -64.0), None);
    let (far, _) = placed(square(-20000.0), None);
    let (tiny, _) = placed(rect(30.0, 30.0, 30.01, 30.01, -64.0), None);
    let (off, instance) =
        placed(square(-9.0), Some((Role::Instance, Fields::defaults(Role::Instance))));
    let (coarse, lod) =
        placed(square(-9.0), Some((Role::Lod, Fields::Lod { near: 500.0, far: 900.0 })));
    let (loose, _) = placed(square(-9.0), None);
    builder.encoder.detach(loose.geogroup, loose.geometry).unwrap();
    let reserve = builder.shape(RED, &square(-9.0));
    builder.hide(instance, Role::Instance);
    let spare = builder.node(Role::Material, Fields::material(RED, None));
    let [empty, partial] = [(); 2].map(|()| builder.create(Role::Geometry));
    builder.attach(front.geogroup, empty);
    builder.attach(front.geogroup, partial);
    let header = builder.bytes().len();
    builder.encoder.record(Action(23), &[partial.0, 0, 30, 3]).unwrap();
    builder.commit();
    let saved = Saved::new(builder.bytes());

    let title = |reason: &str, name: NodeName| json!([reason, name]);
    let side = |side: &str| json!(["outside_view", side]);
    for (node, expected) in [
        (covered.geometry, title("hidden_by", front.geometry)),
        (behind.geogroup, side("near")),
        (left.material, side("left")),
        (far.geometry, side("far")),
        (tiny.geometry, json!(["covers_no_sample", null])),
        (off.geometry, title("switched_off", instance)),
        (coarse.geometry, title("other_lod", lod)),
        (loose.geometry, title("not_linked", loose.geometry)),
        (reserve.material, title("not_placed", reserve.geogroup)),
        (spare, title("nothing_to_draw", spare)),
        (empty, title("no_vertices", empty)),
        (partial, title("upload_unfinished", partial)),
        (NodeName(9999), json!(["absent", null])),
    ] {
        let found = saved.json(&format!("pick --node {node} --frame -1"));
        let [reason] = &found["reasons"].as_array().unwrap()[..] else { panic!("{found:#}") };
        let about = reason.get("side").unwrap_or(&reason["node"]["name"]);
        assert_eq!((json!([reason["reason"], about]), &found["visible"]), (expected, &Value::Null));
    }
    saved.run(&format!("pick --node {partial}")).says(&format!("began at byte {header}"));
    let seen = saved.json(&format!("pick --node {}", front.geogroup));
    assert_eq!(seen["visible"], json!({"pixels": 400, "first": [54, 54], "last": [73, 73]}));
    let (front, covered) = (front.geometry, covered.geometry);
    saved.run(&format!("pick --node {covered} --hide {front}")).says("100 pixels");
    saved.run(&format!("pick --node {covered} --isolate {front}")).says("left out");
}

#[test]
fn only_the_lod_that_the_walk_passed_over_is_blamed() {
    let mut builder = Builder::baked();
    let object = builder.create(Role::Object);
    let (shown, coarse) = (builder.shape(RED, &square(-9.0)), builder.shape(RED, &square(-9.0)));
    builder.encoder.detach(shown.geogroup, shown.geometry).unwrap();
    let [_, other] = [shown, coarse].map(|shape| {
        let lod = builder.node(Role::Lod, Fields::Lod { near: 0.0, far: 900.0 });
        builder.attach(object, lod);
        builder.attach(lod, shape.geogroup);
        lod
    });
    builder.place(object, [0.0; 3]);
    builder.commit();
    let found = Saved::new(builder.bytes()).json(&format!("pick --node {object}"));
    let [reason] = &found["reasons"].as_array().unwrap()[..] else { panic!("{found:#}") };
    assert_eq!(json!([reason["reason"], reason["node"]["name"]]), json!(["other_lod", other]));
}

#[test]
fn a_view_shows_no_fields_that_the_capture_never_sent() {
    let folder = tempfile::tempdir().unwrap();
    crate::support::moving(1).save(folder.path().join("a.bin"));
    let run = crate::support::vpxm(&folder, &["pick", "a.bin", "0,0"]).exits(0).says("background=");
    assert!(!run.stdout.contains("fog") && !run.stdout.contains("ambient"), "{}", run.stdout);
}

#[test]
fn the_factors_of_a_colour_multiply_to_the_pixel() {
    let captures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("captures/generated");
    let mut telling = std::collections::BTreeSet::new();
    for name in ["canal", "baked-vertex-colours", "baked-fog", "baked-lighting", "baked-emission"] {
        let saved = Saved::new(&std::fs::read(captures.join(format!("{name}.raw.bin"))).unwrap());
        for [x, y] in [[20, 30], [45, 70], [64, 50], [90, 90], [110, 60]] {
            let [x, y] = if name == "canal" { [x * 6, y * 5] } else { [x, y] };
            let pick = saved.json(&format!("pick {x},{y} --ss 1 --gamma linear"));
            let surface = &pick["surfaces"][0];
            if surface["showing"] != "visible" {
                continue;
            }
            let (factors, fog) = (&surface["factors"], &surface["factors"]["fog"]);
            for channel in 0..3 {
                let [texel, emissive, diffuse, vertex_colour, light] =
                    ["texel", "emissive", "diffuse", "vertex_colour", "light"].map(|factor| {
                        let value = factors[factor][channel].as_f64().unwrap_or(1.0);
                        telling.extend((0.1..0.9).contains(&value).then_some(factor));
                        value
                    });
                let lit = (texel * (emissive + diffuse * vertex_colour * light)).min(1.0);
                let [share, fog] =
                    [&fog["share"], &fog["colour"][channel]].map(|it| it.as_f64().unwrap_or(0.0));
                telling.extend((0.1..0.9).contains(&share).then_some("fog"));
                let product = 255.0 * (lit + (fog - lit) * share);
                let drawn = pick["colour"][channel].as_f64().unwrap();
                assert!((product - drawn).abs() < 3.0, "{name} {x},{y}: {drawn} from {factors}");
            }
        }
    }
    assert_eq!(telling.len(), 6, "each factor must have had a part: {telling:?}");
}
