//! Well-framed records with wild contents, which reach the scene and the rasterizer on nearly every run.
#![no_main]

use std::io;
use std::sync::LazyLock;

use arbitrary::{Arbitrary, Unstructured};
use vpxm::{Capture, Player, Profile};
use vpxm_wire::protocol::{
    Back, Billboard, Camera, Encoder, Fields, IndexForm, NodeName, Role, UploadShape, Value, View,
};

static PROFILE: LazyLock<Profile> = LazyLock::new(|| {
    let text = r#"
        extends = "baked1"
        [actions]
        300 = { op = "polygons", indices = "strips", words = { node = 0, count = 1, length = 2 } }
        301 = { op = "polygons", indices = "fans", words = { node = 0, count = 1, length = 2 } }
    "#;
    Profile::parse(text).unwrap()
});

const ROLES: [Role; 10] = [
    Role::Geometry,
    Role::Geogroup,
    Role::Material,
    Role::Texture,
    Role::Dcs,
    Role::Instance,
    Role::Object,
    Role::Lod,
    Role::Light,
    Role::View,
];

/// One of 30 nodes, whose name says which role it usually has.
#[derive(Arbitrary, Clone, Copy)]
struct Node(u8);

impl Node {
    fn with_role(self, role: Role) -> Self {
        Self(self.0 % 3 * 10 + ROLES.iter().position(|&it| it == role).unwrap() as u8)
    }

    fn name(self) -> NodeName {
        NodeName(u32::from(self.0 % 30) + 1)
    }

    fn role(self) -> Role {
        ROLES[usize::from(self.0) % ROLES.len()]
    }
}

#[derive(Arbitrary)]
enum Step {
    Create(Node),
    Delete(Node),
    Flush(Node),
    FlushAs(Node, Node),
    Attach(Node, Node),
    Detach(Node, Node),
    Vertices(Node),
    Polygons(Node),
    Texels(Node),
    Camera(Node),
    Commit,
}

/// Mostly of a size that lands in view, but sometimes any float at all.
fn number(input: &mut Unstructured<'_>) -> f32 {
    match byte(input) {
        255 => input.arbitrary().unwrap_or_default(),
        254 => [f32::NAN, f32::INFINITY, f32::MIN, 1e-40, 1e9, -1e20][usize::from(byte(input) % 6)],
        253 => f32::from(input.arbitrary::<i16>().unwrap_or_default()) / 256.0,
        small => f32::from(small) / 16.0 - 8.0,
    }
}

fn byte(input: &mut Unstructured<'_>) -> u8 {
    input.arbitrary().unwrap_or_default()
}

/// The role's defaults, with some changed.
fn fields(role: Role, input: &mut Unstructured<'_>) -> Fields {
    let mut fields = Fields::defaults(role);
    fields.visit(|_, value| match value {
        _ if byte(input).is_multiple_of(2) => {}
        Value::Floats(floats) => floats.fill_with(|| number(input)),
        Value::Matrix(rows) => rows.as_flattened_mut().fill_with(|| number(input)),
        Value::OptionalColour(colour) => *colour = Some([(); 3].map(|()| number(input))),
        Value::Name(name) => *name = Node(byte(input)).name(),
        Value::OptionalName(name) => *name = Some(Node(byte(input)).name()),
        Value::Flag(flag) => *flag = true,
        Value::Billboard(kind) => {
            *kind = [Billboard::Y, Billboard::Origin][usize::from(byte(input) % 2)]
        }
        Value::Back(back) => *back = Back::Material(Node(byte(input)).name()),
    });
    fields
}

fn write(out: &mut Encoder<Vec<u8>>, step: Step, input: &mut Unstructured<'_>) -> io::Result<()> {
    match step {
        Step::Create(node) => out.create(node.name(), node.role()),
        Step::Delete(node) => out.delete(node.name()),
        Step::Flush(node) => write(out, Step::FlushAs(node, node), input),
        Step::FlushAs(node, like) => {
            out.flush(node.name(), like.role(), fields(like.role(), input), "")
        }
        Step::Attach(parent, child) => out.attach(parent.name(), child.name()),
        Step::Detach(parent, child) => out.detach(parent.name(), child.name()),
        Step::Vertices(node) => {
            let (floats, count) = (3 + u32::from(byte(input) % 9), 3 + u32::from(byte(input) % 14));
            let data: Vec<_> = (0..floats * count).map(|_| number(input)).collect();
            out.vertices(node.with_role(Role::Geometry).name(), floats, &data)
        }
        Step::Polygons(node) => {
            let forms = [IndexForm::Loops, IndexForm::Strips, IndexForm::Fans];
            let form = forms[usize::from(byte(input) % 3)];
            let (count, length) = (1 + u32::from(byte(input) % 40), u32::from(byte(input) % 12));
            let (pattern, range) = (input.bytes(16).unwrap_or(&[0, 1, 2]), byte(input) % 17 + 1);
            let indices = pattern.iter().cycle().map(|&index| u32::from(index % range));
            let words: Vec<_> = indices.take((count * length) as usize).collect();
            let name = node.with_role(Role::Geometry).name();
            out.upload(name, UploadShape::Polygons { count, length, form }, &words)
        }
        Step::Texels(node) => {
            let [width, height] = [(); 2].map(|()| u32::from(byte(input) % 20));
            let colours: [[u8; 4]; 3] = input.arbitrary().unwrap_or_default();
            let texels: Vec<_> = (0..width * height).map(|at| colours[at as usize % 3]).collect();
            out.texels(node.with_role(Role::Texture).name(), width, height, &texels)
        }
        Step::Camera(view) => {
            let mut row = |()| [(); 3].map(|()| number(input));
            let (rotation, eye) = ([(); 3].map(&mut row), row(()));
            out.camera(&Camera { view: Some(view.name()), rotation, eye })
        }
        Step::Commit => out.commit(),
    }
}

/// Three textured geometries in front of the camera, for the steps to work on.
fn set_scene(out: &mut Encoder<Vec<u8>>, input: &mut Unstructured<'_>) -> io::Result<()> {
    let view = View { size: [70.0, 41.0], ..View::default() };
    out.flush(Node(0).with_role(Role::View).name(), Role::View, Fields::View(view.into()), "")?;
    out.camera(&Camera { eye: [0.0, 0.0, 9.0], ..Camera::default() })?;
    for node in (0..3).map(Node) {
        let name = |role| node.with_role(role).name();
        let paint = Fields::material([0.9; 3], Some(name(Role::Texture)));
        for (role, fields) in [
            (Role::Material, paint),
            (Role::Geogroup, Fields::geogroup(name(Role::Material))),
            (Role::Geometry, Fields::None),
            (Role::Texture, fields(Role::Texture, input)),
            (Role::Dcs, Fields::defaults(Role::Dcs)),
        ] {
            out.flush(name(role), role, fields, "")?;
        }
        out.attach(name(Role::Dcs), name(Role::Geogroup))?;
        out.attach(name(Role::Geogroup), name(Role::Geometry))?;
        for step in [Step::Vertices(node), Step::Polygons(node), Step::Texels(node)] {
            write(out, step, input)?;
        }
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (input, mut out) =
        (&mut Unstructured::new(bytes), Encoder::new(PROFILE.clone(), Vec::new()));
    set_scene(&mut out, input).unwrap();
    while !input.is_empty()
        && let Ok(step) = input.arbitrary()
    {
        write(&mut out, step, input).unwrap();
    }
    out.commit().unwrap();
    let capture = Capture::from_bytes(out.into_inner());
    vpxm_fuzz::replay(Player::with_profile(&capture, PROFILE.clone()).unwrap());
});
