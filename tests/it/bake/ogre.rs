//! OGRE scenes and meshes.

use vpxm::bake::{Fog, Light};

use super::*;

/// The square, in OGRE's coordinates, in which v runs down.
fn square_xml(operation: &str, faces: &str) -> String {
    let corners = [(-1, -1), (1, -1), (-1, 1), (1, 1)];
    let positions = corners
        .map(|(x, y)| format!(r#"<vertex><position x="{x}" y="{y}" z="0"/></vertex>"#))
        .concat();
    let uvs = corners
        .map(|(x, y)| {
            format!(r#"<vertex><texcoord u="{}" v="{}"/></vertex>"#, (x + 1) / 2, (1 - y) / 2)
        })
        .concat();
    format!(
        r#"<mesh><submeshes><submesh material="Sign" usesharedvertices="False" operationtype="{operation}">
        <faces>{faces}</faces>
        <geometry><vertexbuffer>{positions}</vertexbuffer><vertexbuffer>{uvs}</vertexbuffer></geometry>
        </submesh></submeshes></mesh>"#
    )
}

fn scene(inside: &str) -> Folder {
    Folder::with(&[
        ("square.obj", SQUARE_OBJ),
        ("a.scene", &format!("<scene>\n{inside}\n</scene>")),
    ])
}

/// Where the nodes put the points x = 1, y = 1 and z = 1 of the last one.
fn axes_under(nodes: &str) -> [Vec3; 3] {
    let source = scene(&format!("<nodes>{nodes}</nodes>")).read("a.scene");
    let chain = source.description.placements().iter().rev();
    Vec3::AXES
        .map(|axis| chain.clone().fold(axis, |point, node| node.transform.transform_point3(point)))
}

#[test]
fn every_form_of_rotation_gives_the_same_pose() {
    // 1.1 radians about (2, 3, 6) / 7, worked out by Rodrigues' formula.
    let (axis, (sin, cos)) = (Vec3::new(2.0, 3.0, 6.0) / 7.0, libm::sincosf(1.1));
    let expected =
        Vec3::AXES.map(|v| v * cos + axis.cross(v) * sin + axis * axis.dot(v) * (1.0 - cos));
    let (w, Vec3 { x, y, z }) = (libm::cosf(0.55), axis * libm::sinf(0.55));
    let [ex, ey, ez] = [
        libm::atan2f(-expected[2].y, expected[2].z),
        libm::asinf(expected[2].x),
        libm::atan2f(-expected[1].x, expected[0].x),
    ];
    let [dx, dy, dz] = [ex, ey, ez].map(f32::to_degrees);
    let forms = [
        format!(r#"qw="{w}" qx="{x}" qy="{y}" qz="{z}""#),
        format!(r#"w="{w}" x="{x}" y="{y}" z="{z}""#),
        r#"axisX="2" axisY="3" axisZ="6" angle="1.1""#.into(),
        r#"anglex="2" angley="3" anglez="6" angle="1.1""#.into(),
        format!(r#"axisx="{ex}" axisy="{ey}" axisz="{ez}""#),
        format!(r#"angleX="{dx}" angleY="{dy}" angleZ="{dz}""#),
    ];
    for form in forms {
        for element in ["rotation", "orientation", "quaternion"] {
            let found = axes_under(&format!("<node><{element} {form}/></node>"));
            found
                .into_iter()
                .zip(expected)
                .for_each(|(found, expected)| assert_near(found, expected));
        }
    }
}

#[test]
fn nested_nodes_inherit_scale_along_their_own_axes() {
    let [x, y, _] = axes_under(
        r#"<node><position x="10" y="0" z="0"/><scale x="2" y="3" z="1"/>
        <node><position x="1" y="1" z="0"/><rotation qw="1" qx="0" qy="0" qz="1"/></node></node>"#,
    );
    assert_near(x, [12.0, 5.0, 0.0]);
    assert_near(y, [9.0, 3.0, 0.0]);
}

#[test]
fn a_textured_mesh_comes_out_upright_under_the_scenes_camera() {
    let folder = scene(
        r#"<nodes><node><position x="50" y="0" z="0"/><rotation axisX="0" axisY="1" axisZ="0" angle="2"/>
            <entity meshFile="sign.mesh"/>
            <node><position x="0" y="0" z="1"/><entity meshFile="square.obj" visible="false"/></node>
            <node><position x="0" y="0" z="13.52"/><camera/></node>
        </node></nodes>
        <environment><colourAmbient r="1" g="1" b="1"/></environment>"#,
    );
    folder.write("all.material", "material Base { technique { pass {\ntexture_unit\n{\ntexture map.png 2d\n}\n} } }\nmaterial Sign : Base\n{\n}");
    folder.write("map.png", quadrants_png());
    let shapes = [
        ("triangle_list", r#"<face v1="0" v2="1" v3="2"/><face v1="1" v2="3" v3="2"/>"#),
        ("triangle_strip", r#"<face v1="0" v2="1" v3="2"/><face v1="3"/>"#),
        ("triangle_fan", r#"<face v1="0" v2="1" v3="3"/><face v1="2"/>"#),
    ];
    for (operation, faces) in shapes {
        folder.write("sign.mesh.xml", square_xml(operation, faces));
        let picture = &folder.pictures("a.scene", &["--size", "208x128"])[0];
        assert_eq!(quadrants_of(picture), QUADRANTS, "{operation}");
        assert_eq!(
            [seen_at(picture, -0.8, 0.1), seen_at(picture, 0.7, -0.1)].map(|pixel| pixel == [0; 3]),
            [false; 2]
        );
    }
}

#[test]
fn light_fog_clipping_and_an_entitys_material_are_read() {
    let folder = scene(
        r#"<nodes><node><rotation qw="1" qx="-1" qy="0" qz="0"/>
            <light type="directional"><colourDiffuse r="1" g="0" b="0"/></light>
            <entity meshFile="square.mesh" material="Green"/>
        </node></nodes>
        <light type="directional" powerScale="0.5"><normal x="2" y="0" z="0"/></light>
        <camera><clipping near="0.5" far="70"/></camera>
        <environment>
            <fog mode="linear" linearStart="3" linearEnd="9"><colourDiffuse r="0" g="0" b="1"/></fog>
            <colourBackground r="0" g="1" b="0"/>
        </environment>"#,
    );
    folder.write(
        "a.material",
        "material Green\n{\n technique\n {\n pass\n {\n diffuse 0 1 0 1 // green\n }\n }\n}",
    );
    let source = folder.read("a.scene");
    let (view, lights) = (source.description.view, &source.description.lights);
    assert_near(lights[0].direction, Vec3::NEG_Y);
    assert_eq!(
        (lights[0].colour, lights[1]),
        (Vec3::X, Light { colour: Vec3::splat(0.5), direction: Vec3::X })
    );
    assert_eq!((view.near, view.far, view.background), (0.5, 70.0, Vec3::Y));
    assert_eq!(view.fog, Some(Fog { start: 3.0, end: 9.0, colour: Vec3::Z }));
    assert_eq!(materials(&source)[0].diffuse, Vec3::Y);
    assert_eq!(source.warnings, [""; 0]);
}

#[test]
fn what_is_not_supported_is_listed_once() {
    let folder = scene(
        r#"<nodes><node><light/><light type="point"/><particleSystem/><billboardSet/>
        <entity meshFile="square" castShadows="true"><physics/></entity></node></nodes>
        <environment><skyBox/><fog mode="exp"/></environment><renderTextures/>"#,
    );
    let warnings = folder.read("a.scene").warnings;
    let listed: Vec<_> =
        warnings.iter().map(|line| line.split_once("not supported: ").unwrap().1).collect();
    let expected = [
        "point lights",
        "<particleSystem>",
        "<billboardSet>",
        "<physics> in <entity>",
        "shadows",
        "<skyBox>",
        "exp fog",
        "<renderTextures>",
    ];
    assert_eq!(listed, expected);
}

#[test]
fn each_fault_names_its_file_and_line() {
    let deep = "<node>".repeat(100_000) + &"</node>".repeat(100_000);
    let faults: [(&str, &[&str]); 7] = [
        (r#"<entity meshFile="robot.mesh"/>"#, &["robot.mesh", "binary", "OgreXMLConverter"]),
        (r#"<entity meshFile="lost.mesh"/>"#, &["cannot find the model `lost.mesh`"]),
        (
            r#"<entity meshFile="bad.mesh"/>"#,
            &["bad.mesh.xml:2: ", "`9` is not one of the 4 vertices"],
        ),
        (
            r#"<node><position x="1,5" y="0" z="0"/></node>"#,
            &["<position>", "`1,5` is not a number"],
        ),
        (r#"<node><rotation qw="0" qx="0" qy="0" qz="0"/></node>"#, &["quaternion is zero"]),
        ("<node></nodes>", &["node"]),
        (&deep, &["nested"]),
    ];
    for (inside, words) in faults {
        let folder = scene(inside);
        folder.write("robot.mesh", "\0\x10[MeshSerializer_v1.8]");
        folder
            .write("bad.mesh.xml", square_xml("triangle_list", r#"<face v1="0" v2="1" v3="9"/>"#));
        folder.refuses("a.scene", &[&["a.scene:2: "], words].concat());
    }
}

#[test]
fn a_mesh_is_found_under_the_endings_that_exporters_give_it() {
    let names = [("a.meshxml", "a.meshxml"), ("a.mesh", "A.MESHXML"), ("a.xml", "a.xml")];
    for (named, saved) in names {
        let folder = scene(&format!(r#"<entity meshFile="{named}"/>"#));
        folder.write(saved, square_xml("triangle_list", r#"<face v1="0" v2="1" v3="2"/>"#));
        let is_saved = |path| same_file::is_same_file(path, folder.path(saved)).unwrap();
        assert!(folder.read("a.scene").inputs.iter().any(is_saved), "{named}");
    }
}

#[test]
fn a_scene_that_would_be_black_gets_the_default_lighting_and_says_so() {
    let entity = r#"<entity meshFile="square.obj"/>"#;
    let expected = scene(entity).pictures("a.scene", &HEAD_ON);
    assert_ne!(seen_at(&expected[0], 0.0, 0.0), [0; 3]);
    let dark =
        scene(&format!(r#"{entity}<environment><colourAmbient r="0" g="0" b="0"/></environment>"#));
    assert_eq!(dark.pictures("a.scene", &HEAD_ON), expected);
    dark.bake("a.scene", &[]).says("the default lighting is used");
}

#[test]
fn comments_in_a_material_script_are_not_code() {
    let folder = scene(r#"<entity meshFile="square.obj" material="Paint"/>"#);
    let script = "// no /* here\nmaterial Paint { technique { pass { /* diffuse 0 0 1 }\n// */ diffuse 1 0 0 } } }\n\
        /*/\nmaterial Paint { technique { pass { diffuse 0 1 0 } } }\n*/";
    folder.write("a.material", script);
    assert_eq!(materials(&folder.read("a.scene"))[0].diffuse, Vec3::X);
    folder.write("a.material", "/*\n*/\n/* material Paint { }");
    folder.refuses("a.scene", &["a.material:3: ", "has no `*/`"]);
}
