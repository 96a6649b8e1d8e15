//! The scene's rules, tested on commands so that they hold under any profile.

mod doubts;
mod links;
mod rules;
mod views;

use vpxm::{Capture, Diagnostics, Frame, Profile};
use vpxm_wire::capture::{Action, ByteOffset, Payload, Record};
use vpxm_wire::protocol::{
    Camera, Command, Decoder, DiagnosticKind, Fields, Flush, NodeName, NodeType, Role,
};
use vpxm_wire::scene::Scene;

use crate::support::{Builder, PLAIN, RED, Shape, rect, render};

const SEEN_RED: [u8; 3] = [255, 0, 0];
const SEEN_GREEN: [u8; 3] = [0, 255, 0];
const SEEN_BLUE: [u8; 3] = [0, 0, 255];
const NOTHING: [u8; 3] = [0; 3];
/// Turns half way round y.
const ABOUT_FACE: [[f32; 3]; 3] = [[-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, -1.0]];

/// Sends commands to a scene that starts with a view and a red square. The square lies round the origin, facing +z.
struct Host {
    scene: Scene,
    decoder: Decoder,
    builder: Builder,
    diagnostics: Diagnostics,
    offset: u64,
    last_name: u32,
    view: NodeName,
    square: Shape,
}

impl Host {
    fn new(draw: &str) -> Self {
        let profile =
            Profile::parse(&format!("extends = 'baked1'\nscene.draw = '{draw}'")).unwrap();
        let mut builder = Builder::baked();
        let square = builder.shape(RED, &rect(-9.0, -9.0, 9.0, 9.0, 0.0));
        let mut host = Self {
            scene: Scene::new(profile.clone()),
            decoder: Decoder::new(profile),
            diagnostics: Diagnostics::default(),
            offset: 0,
            last_name: 1000,
            view: builder.view,
            builder,
            square,
        };
        host.play(|_| {});
        host
    }

    /// Applies the records that `write` adds.
    fn play<T>(&mut self, write: impl FnOnce(&mut Builder) -> T) -> T {
        let start = if self.offset == 0 { 0 } else { self.builder.bytes().len() };
        let result = write(&mut self.builder);
        let mut reader = Capture::from_bytes(&self.builder.bytes()[start..]).reader().unwrap();
        while let Some(record) = reader.next_record().unwrap() {
            self.apply(record.action, record.payload, None);
        }
        result
    }

    fn send(&mut self, command: Command<'_>) {
        self.apply(Action(45), Payload(&[0; 4]), Some(command));
    }

    fn apply<'a>(&mut self, action: Action, payload: Payload<'a>, instead: Option<Command<'a>>) {
        self.offset += 1;
        let offset = ByteOffset(self.offset);
        let mut decoded =
            self.decoder.decode(Record { offset, action, payload }, &mut self.diagnostics);
        if let Some(command) = instead {
            decoded.command = command;
        }
        self.scene.apply(&mut decoded, offset, &mut self.diagnostics).unwrap();
    }

    fn kind(&self, role: Role) -> NodeType {
        self.builder.encoder.type_of(role).unwrap()
    }

    fn create(&mut self, role: Role) -> NodeName {
        self.last_name += 1;
        self.send(Command::Create { node: NodeName(self.last_name), kind: self.kind(role) });
        NodeName(self.last_name)
    }

    fn flush_with(
        &mut self,
        node: NodeName,
        role: Role,
        fields: Fields,
        edit: impl FnOnce(&mut Flush<'_>),
    ) {
        let mut flush = Flush::new(node, self.kind(role), fields);
        edit(&mut flush);
        self.send(Command::Flush(flush));
    }

    fn flush(&mut self, node: NodeName, role: Role, fields: Fields) {
        self.flush_with(node, role, fields, |_| {});
    }

    fn node(&mut self, role: Role, fields: Fields) -> NodeName {
        let node = self.create(role);
        self.flush(node, role, fields);
        node
    }

    /// A new node over `child`.
    fn above(&mut self, child: NodeName, role: Role, fields: Fields) -> NodeName {
        let parent = self.node(role, fields);
        self.attach(parent, child);
        parent
    }

    fn attach(&mut self, parent: NodeName, child: NodeName) {
        self.send(Command::Attach { parent, child });
    }

    fn camera(&mut self, view: NodeName, eye: [f32; 3]) {
        self.send(Command::Camera(Camera { view: Some(view), eye, ..Camera::default() }));
    }

    fn commit(&mut self) -> Frame {
        self.send(Command::Commit);
        self.scene.frame(ByteOffset(self.offset))
    }

    /// Commits, and gives the colour in the middle of the picture.
    fn middle(&mut self) -> [u8; 3] {
        render(&self.commit(), &PLAIN).pixel(64, 64)
    }

    /// The diagnostics since the last call, but for the lack of a camera, as most tests send none.
    fn doubts(&mut self) -> Vec<String> {
        let mut list = std::mem::take(&mut self.diagnostics).list();
        list.retain(|diagnostic| diagnostic.kind != DiagnosticKind::NoCamera);
        list.iter().map(|diagnostic| diagnostic.kind.to_string()).collect()
    }
}

/// A dcs 64 in front of the default camera.
fn ahead([x, y, z]: [[f32; 3]; 3]) -> Fields {
    Fields::dcs([x, y, z, [0.0, 0.0, -64.0]])
}

fn unturned() -> [[f32; 3]; 3] {
    Camera::default().rotation
}
