//! What the tests share: a capture builder, and ways to render and to run the binary.

use std::env;
use std::path::Path;

use vpxm::{Capture, Frame, Gamma, Image, Player, Profile, Settings, Supersampling};
use vpxm_raster::Renderer;
use vpxm_wire::protocol::{
    BAKED1_INIT, BAKED2_INIT, Camera, Encoder, Fields, Flush, NodeName, Role, View,
};

pub const RED: [f32; 3] = [1.0, 0.0, 0.0];
pub const GREEN: [f32; 3] = [0.0, 1.0, 0.0];
pub const BLUE: [f32; 3] = [0.0, 0.0, 1.0];

/// One sample a pixel and no gamma, so that a pixel is a material's own bytes.
pub const PLAIN: Settings =
    Settings { samples: Supersampling::One, gamma: Gamma::Linear, far: None };

/// 128 x 128 pixels, in which one unit at z = -64 is one pixel. With the default camera, +x is on the left.
pub fn square_view() -> View {
    View { window: [-1.0, -1.0, 1.0, 1.0], distance: 1.0, size: [128.0, 128.0], ..View::default() }
}

pub fn rect(left: f32, bottom: f32, right: f32, top: f32, z: f32) -> [[f32; 3]; 4] {
    [[left, bottom, z], [right, bottom, z], [right, top, z], [left, top, z]]
}

/// The nodes of one flat polygon.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub material: NodeName,
    pub geogroup: NodeName,
    pub geometry: NodeName,
}

/// Writes a capture into memory, naming nodes from 1.
pub struct Builder {
    pub encoder: Encoder<Vec<u8>>,
    pub view: NodeName,
    pub last_name: u32,
}

impl Builder {
    /// A Rel4.10 capture with the [`square_view`].
    pub fn flat() -> Self {
        Self::new(Profile::rel410(), "/device~vpx")
    }

    /// A `baked1` capture with the [`square_view`].
    pub fn baked() -> Self {
        Self::new(Profile::baked1(), BAKED1_INIT)
    }

    /// A `baked2` capture with the [`square_view`].
    pub fn baked2() -> Self {
        Self::new(Profile::baked2(), BAKED2_INIT)
    }

    pub fn new(profile: Profile, init: &str) -> Self {
        let mut builder =
            Self { encoder: Encoder::new(profile, Vec::new()), view: NodeName(0), last_name: 0 };
        builder.encoder.init(init).unwrap();
        builder.view = builder.node(Role::View, Fields::View(square_view().into()));
        builder
    }

    pub fn create(&mut self, role: Role) -> NodeName {
        self.last_name += 1;
        self.encoder.create(NodeName(self.last_name), role).unwrap();
        NodeName(self.last_name)
    }

    /// Creates and flushes.
    pub fn node(&mut self, role: Role, fields: Fields) -> NodeName {
        let name = self.create(role);
        self.flush(name, role, fields);
        name
    }

    pub fn flush(&mut self, name: NodeName, role: Role, fields: Fields) {
        self.encoder.flush(name, role, fields, "").unwrap();
    }

    /// Flushes a node with its role's defaults, and hidden.
    pub fn hide(&mut self, name: NodeName, role: Role) {
        let flush = Flush::new(name, self.encoder.type_of(role).unwrap(), Fields::defaults(role));
        self.encoder.flush_over(Vec::new(), Flush { hidden: true, ..flush }).unwrap();
    }

    pub fn set_view(&mut self, view: View) {
        self.flush(self.view, Role::View, Fields::View(view.into()));
    }

    pub fn set_colour(&mut self, material: NodeName, diffuse: [f32; 3]) {
        self.flush(material, Role::Material, Fields::material(diffuse, None));
    }

    pub fn attach(&mut self, parent: NodeName, child: NodeName) {
        self.encoder.attach(parent, child).unwrap();
    }

    /// A material, a geogroup and a geometry whose points are one polygon.
    pub fn shape(&mut self, diffuse: [f32; 3], points: &[[f32; 3]]) -> Shape {
        self.mesh(
            diffuse,
            3,
            points.as_flattened(),
            points.len() as u32,
            &Vec::from_iter(0..points.len() as u32),
        )
    }

    pub fn mesh(
        &mut self,
        diffuse: [f32; 3],
        floats: u32,
        vertices: &[f32],
        corners: u32,
        indices: &[u32],
    ) -> Shape {
        let material = self.node(Role::Material, Fields::material(diffuse, None));
        let geogroup = self.node(Role::Geogroup, Fields::geogroup(material));
        let geometry = self.create(Role::Geometry);
        self.encoder.vertices(geometry, floats, vertices).unwrap();
        self.encoder.polygons(geometry, corners, indices).unwrap();
        self.attach(geogroup, geometry);
        Shape { material, geogroup, geometry }
    }

    /// A new dcs that moves `child` by `offset`.
    pub fn place(&mut self, child: NodeName, offset: [f32; 3]) -> NodeName {
        let dcs = self.node(Role::Dcs, moved(offset));
        self.attach(dcs, child);
        dcs
    }

    /// An unrotated camera.
    pub fn eye(&mut self, eye: [f32; 3]) {
        self.camera(Camera { eye, ..Camera::default() });
    }

    pub fn camera(&mut self, camera: Camera) {
        self.encoder.camera(&Camera { view: Some(self.view), ..camera }).unwrap();
    }

    pub fn commit(&mut self) {
        self.encoder.commit().unwrap();
    }

    pub fn bytes(&self) -> &[u8] {
        self.encoder.get_ref()
    }

    pub fn save(&self, path: impl AsRef<Path>) {
        vpxm_base::files::write(path.as_ref(), self.bytes()).unwrap();
    }

    pub fn player(&self) -> Player {
        Player::new(&Capture::from_bytes(self.bytes())).unwrap()
    }

    /// Every frame, rendered with [`PLAIN`].
    pub fn pictures(&self) -> Vec<Image> {
        self.player().map(|frame| render(&frame.unwrap(), &PLAIN)).collect()
    }
}

pub fn moved(offset: [f32; 3]) -> Fields {
    let [x, y, z, _] = Fields::IDENTITY;
    Fields::dcs([x, y, z, offset])
}

/// Two rectangles, and a camera that moves a pixel a frame.
pub fn moving(frames: u32) -> Builder {
    let mut builder = Builder::flat();
    builder.shape(RED, &rect(-40.0, -20.0, -10.0, 20.0, -64.0));
    builder.shape(GREEN, &rect(5.0, -10.0, 40.0, 35.0, -64.0));
    for frame in 0..frames {
        builder.eye([frame as f32, 0.0, 0.0]);
        builder.commit();
    }
    builder
}

/// Text as Windows PowerShell saves it.
pub fn utf16(text: &str) -> Vec<u8> {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

pub fn render(frame: &Frame, settings: &Settings) -> Image {
    let mut image = Image::default();
    let scene = settings.draw_list(frame).unwrap().scene;
    let rgb = image.reshape(scene.projection.width, scene.projection.height);
    Renderer::default().render(&scene, settings.samples, settings.gamma, rgb);
    image
}

/// A glTF file's JSON chunk and the binary one.
pub fn glb_chunks(glb: &[u8]) -> (serde_json::Value, &[u8]) {
    let word = |at: usize| u32::from_le_bytes(glb[at..at + 4].try_into().unwrap()) as usize;
    assert_eq!((&glb[..4], word(8)), (&b"glTF"[..], glb.len()));
    let end = 20 + word(12);
    (serde_json::from_slice(&glb[20..end]).unwrap(), glb.get(end + 8..).unwrap_or_default())
}

/// What a run of the binary gave.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    /// Insists that stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in {self:#?}"
        );
        self
    }
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().expect("vpxm was killed"),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

pub const BINARY: &str = env!("CARGO_BIN_EXE_vpxm");

/// Runs the real binary in `folder`.
pub fn vpxm(folder: impl AsRef<Path>, args: &[&str]) -> Run {
    vpxm_with_stdin(folder, args, &[])
}

pub fn vpxm_with_stdin(folder: impl AsRef<Path>, args: &[&str], stdin: &[u8]) -> Run {
    assert_cmd::Command::new(BINARY)
        .current_dir(folder)
        .args(args)
        .write_stdin(stdin)
        .output()
        .unwrap()
        .into()
}

/// Runs `program` in `folder`, where it finds the real binary as `vpxm`.
pub fn with_vpxm_on_path(folder: impl AsRef<Path>, program: &str, args: &[&str]) -> Run {
    let (ours, others) = (Path::new(BINARY).with_file_name(""), env::var_os("PATH").unwrap());
    let path = env::join_paths([ours].into_iter().chain(env::split_paths(&others))).unwrap();
    let mut command = std::process::Command::new(program);
    command.current_dir(folder).env("PATH", path).args(args).output().unwrap().into()
}

/// Runs a property test. The last seed that a failure prints is its own, and it fails again on the next run.
pub fn for_seeds(cases: u64, mut test: impl FnMut(u64)) {
    for seed in 0..cases {
        println!("seed {seed}");
        test(seed);
    }
}
