//! Back materials, overrides, billboards, eye space, lights and reach.

use glam::{DAffine3, DVec3};
use vpxm_wire::protocol::{
    Back, Billboard, Camera, Command, Fields, LightFields, NodeName, Role, TextureFields,
};
use vpxm_wire::scene::SceneHash;

use super::{ABOUT_FACE, Host, NOTHING, SEEN_BLUE, SEEN_GREEN, SEEN_RED, ahead, unturned};
use crate::support::{BLUE, GREEN, RED, moved, rect};

fn instance(material: Option<NodeName>, billboard: Billboard) -> Fields {
    Fields::Instance { material, billboard }
}

fn placement(host: &mut Host) -> DAffine3 {
    let frame = host.commit();
    let scene = frame.draw_list().unwrap().scene;
    scene.placements[scene.draws[0].placement as usize]
}

#[test]
fn each_side_has_its_material_and_an_override_replaces_those_that_show() {
    let mut host = Host::new("placed");
    let [green, blue] =
        [GREEN, BLUE].map(|rgb| host.node(Role::Material, Fields::material(rgb, None)));
    let (group, material) = (host.square.geogroup, host.square.material);
    let inner = host.above(group, Role::Instance, instance(None, Billboard::None));
    let outer = host.above(inner, Role::Instance, instance(None, Billboard::None));
    let dcs = host.above(outer, Role::Dcs, Fields::None);
    let cases = [
        (Back::AsFront, [None, None], [SEEN_RED, SEEN_RED]),
        (Back::Culled, [None, None], [SEEN_RED, NOTHING]),
        (Back::Material(green), [None, None], [SEEN_RED, SEEN_GREEN]),
        (Back::Material(green), [None, Some(blue)], [SEEN_BLUE, SEEN_BLUE]),
        (Back::Culled, [None, Some(blue)], [SEEN_BLUE, NOTHING]),
        (Back::AsFront, [Some(green), Some(blue)], [SEEN_GREEN, SEEN_GREEN]),
    ];
    for (back, overrides, expected) in cases {
        host.flush(group, Role::Geogroup, Fields::Geogroup { material, back });
        host.flush(inner, Role::Instance, instance(overrides[0], Billboard::None));
        host.flush(outer, Role::Instance, instance(overrides[1], Billboard::None));
        let seen = [unturned(), ABOUT_FACE].map(|turn| {
            host.flush(dcs, Role::Dcs, ahead(turn));
            host.middle()
        });
        assert_eq!(seen, expected, "{back:?}, {overrides:?}");
    }
}

#[test]
fn a_billboard_keeps_its_origin_and_lengths_and_faces_the_eye() {
    let mut host = Host::new("placed");
    let sent = [[0.0, 2.0, 0.0], [0.0, 0.0, 3.0], [5.0, 0.0, 0.0], [1.0, 1.0, 1.0]];
    let board = host.above(host.square.geogroup, Role::Instance, Fields::None);
    host.above(board, Role::Dcs, Fields::dcs(sent));
    let as_sent = sent.map(|row| row.map(f64::from));
    // From the origin, the eye lies 4 along x and 3 up.
    let cases = [
        (
            Billboard::Y,
            [5.0, 4.0, 1.0],
            [[0.0, 0.0, -2.0], [0.0, 3.0, 0.0], [5.0, 0.0, 0.0], [1.0; 3]],
        ),
        (
            Billboard::Origin,
            [5.0, 4.0, 1.0],
            [[0.0, 0.0, -2.0], [-1.8, 2.4, 0.0], [4.0, 3.0, 0.0], [1.0; 3]],
        ),
        (Billboard::Y, [1.0, 9.0, 1.0], as_sent),
        (Billboard::Origin, [1.0, -9.0, 1.0], as_sent),
        (Billboard::Origin, [1.0; 3], as_sent),
    ];
    for (billboard, eye, expected) in cases {
        host.flush(board, Role::Instance, instance(None, billboard));
        host.camera(host.view, eye);
        let found = placement(&mut host);
        assert!(
            found.abs_diff_eq(DAffine3::from_cols_array_2d(&expected), 1e-12),
            "{billboard}: {found}"
        );
    }
}

#[test]
fn what_is_in_eye_space_moves_with_the_camera() {
    let mut host = Host::new("placed");
    let [x, y, z] = unturned();
    let cockpit = Fields::Dcs { matrix: [x, y, z, [0.0, 0.0, -64.0]], eye_space: true };
    let cockpit = host.above(host.square.geogroup, Role::Dcs, cockpit);
    host.above(cockpit, Role::Dcs, moved([500.0; 3]));
    host.send(Command::Camera(Camera::looking_at([10.0, 0.0, 0.0], [11.0, 0.0, 0.0])));
    assert_eq!(placement(&mut host).translation, DVec3::new(74.0, 0.0, 0.0));
    assert_eq!(host.middle(), SEEN_RED);
}

#[test]
fn a_light_follows_a_dcs_that_is_off_and_out_of_reach() {
    let mut host = Host::new("reached");
    let sun = host.create(Role::Dcs);
    // Its z is its parent's y, and its parent's y is the world's x.
    let tilted = [[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 2.0, 0.0], [7.0; 3]];
    host.flush_with(sun, Role::Dcs, Fields::dcs(tilted), |flush| flush.hidden = true);
    host.above(
        sun,
        Role::Dcs,
        Fields::dcs([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]]),
    );
    let fields =
        Fields::Light(LightFields { colour: RED, dcs: Some(sun), ..LightFields::default() });
    let light = host.node(Role::Light, fields.clone());
    let towards = |host: &mut Host| {
        let lighting = host.commit().draw_list().unwrap().scene.lighting?;
        Some(Vec::from_iter(lighting.lights.iter().map(|light| light.towards)))
    };
    assert_eq!(towards(&mut host), None, "the view does not lead to it");
    host.attach(host.view, light);
    assert_eq!(towards(&mut host), Some(vec![DVec3::X]));
    host.flush_with(light, Role::Light, fields, |flush| flush.hidden = true);
    assert_eq!(towards(&mut host), None, "one that is off is absent");
}

#[test]
fn the_view_reaches_through_nodes_of_no_type() {
    let mut host = Host::new("reached");
    let dcs = host.above(host.square.geogroup, Role::Dcs, ahead(unturned()));
    assert_eq!(host.middle(), NOTHING);
    assert!(host.doubts().concat().contains("view 1 is off or leads to no geogroup"));
    host.attach(host.view, NodeName(5555));
    host.attach(NodeName(5555), dcs);
    assert_eq!((host.middle(), host.doubts()), (SEEN_RED, vec![]));
}

#[test]
fn a_clamped_axis_scrolls_past_a_whole_turn() {
    let mut host = Host::new("geogroups");
    let fields =
        TextureFields { scroll: [1.25, 1.25, 0.0, 0.0], clamp_u: true, ..Default::default() };
    let texture = host.node(Role::Texture, Fields::Texture(fields));
    host.play(|builder| builder.encoder.texels(texture, 1, 1, &[[9; 4]]).unwrap());
    host.flush(host.square.material, Role::Material, Fields::material(RED, Some(texture)));
    let frame = host.commit();
    let offset = frame.draw_list().unwrap().scene.draws[0].paint.mapping.unwrap().offset;
    assert_eq!(offset, [1.25, 0.25]);
}

#[test]
fn the_scene_hash_covers_each_value_to_its_last_bit() {
    use vpxm_raster::{
        Filter, Fog, Light, Lighting, Mapping, RenderScene, ScreenDoor, Sides, Texture,
    };

    fn nudge(value: &mut f64) {
        *value = value.next_up();
    }
    fn mapping<'a, 'b>(scene: &'a mut RenderScene<'b>) -> &'a mut Mapping<'b> {
        scene.draws[0].paint.mapping.as_mut().unwrap()
    }
    fn lighting<'a>(scene: &'a mut RenderScene<'_>) -> &'a mut Lighting {
        scene.lighting.as_mut().unwrap()
    }

    let mut host = Host::new("geogroups");
    host.play(|builder| builder.shape(RED, &rect(0.0, 0.0, 1.0, 1.0, 0.0)));
    let (frame, textures) = (host.commit(), [1, 2].map(|it| Texture::new(1, 1, vec![it]).unwrap()));
    let mut base = frame.draw_list().unwrap().scene;
    let one = base.projection.eye + 1.0;
    base.lighting =
        Some(Lighting { ambient: one, lights: vec![Light { colour: one, towards: one }] });
    base.fog = Some(Fog { start: 1.0, end: 2.0, colour: [0.0; 3] });
    base.draws[0].paint.mapping = Some(Mapping::plain(&textures[0]));
    let changes: &[fn(&mut RenderScene<'_>)] = &[
        |_| {},
        |scene| nudge(&mut scene.projection.matrix.matrix3.z_axis.y),
        |scene| nudge(&mut scene.projection.matrix.translation.x),
        |scene| nudge(&mut scene.projection.eye.z),
        |scene| nudge(&mut scene.placements[0].matrix3.x_axis.x),
        |scene| nudge(&mut lighting(scene).ambient.y),
        |scene| nudge(&mut lighting(scene).lights[0].colour.y),
        |scene| nudge(&mut lighting(scene).lights[0].towards.y),
        |scene| scene.projection.width += 1,
        |scene| scene.projection.height += 1,
        |scene| scene.projection.near += 1.0,
        |scene| scene.projection.far += 1.0,
        |scene| scene.background[2] = 0.5,
        |scene| scene.lighting = None,
        |scene| scene.fog = None,
        |scene| scene.fog.as_mut().unwrap().start = 0.5,
        |scene| scene.fog.as_mut().unwrap().end = 2.5,
        |scene| scene.fog.as_mut().unwrap().colour[0] = 0.5,
        |scene| scene.draws.swap(0, 1),
        |scene| scene.draws[0].mesh = scene.draws[1].mesh,
        |scene| scene.draws[0].paint.diffuse[1] = 0.5,
        |scene| scene.draws[0].paint.emissive[1] = 0.5,
        |scene| scene.draws[0].paint.unlit = true,
        |scene| scene.draws[0].paint.fog_immune = true,
        |scene| scene.draws[0].paint.opacity = ScreenDoor::new(0.5),
        |scene| scene.draws[0].paint.mapping = None,
        |scene| scene.draws[0].sides = Sides::Front,
        |scene| scene.draws[0].sides = Sides::Back,
        |scene| mapping(scene).offset = [0.0, 0.5],
        |scene| mapping(scene).cutout = true,
        |scene| mapping(scene).filter = Filter::Bilinear,
        |scene| mapping(scene).filter = Filter::Nearest,
        |scene| mapping(scene).clamp[0] = true,
        |scene| mapping(scene).clamp[1] = true,
    ];
    let mut hashes = std::collections::HashSet::new();
    for (index, change) in changes.iter().enumerate() {
        let mut scene = base.clone();
        change(&mut scene);
        assert!(hashes.insert(SceneHash::of(&scene)), "change {index}");
    }
    mapping(&mut base).texture = &textures[1];
    assert!(hashes.insert(SceneHash::of(&base)));
}
