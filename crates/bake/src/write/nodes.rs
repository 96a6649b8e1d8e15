//! Names and writes the kinds of node that both forms use.

use std::io::{self, Write};

use glam::Vec2;
use vpxm_base::limits;
use vpxm_wire::protocol::{
    self, BAKED1_INIT, BAKED2_INIT, Encoder, Fields, GENERATED_INIT, NodeName, Profile, Role,
};

use crate::{Fog, View};

/// Which records a capture is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// Everything in the description, in the layouts of the `baked1` profile, or of `baked2` if it uses
    /// a drawing rule that `baked1` lacks, such as opacity or a billboard.
    #[default]
    Placed,
    /// Plain Rel4.10, which any reader of the protocol can draw: a copy in world space of each
    /// model's finest level, with one colour a part, and no light or fog. It cannot hold the rules of `baked2`.
    Flat,
}

/// What has changed in a placement since the last frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Update {
    Transform,
    Visibility,
}

pub struct Nodes<W> {
    pub encoder: Encoder<W>,
    count: u32,
}

impl<W: Write> Nodes<W> {
    pub fn new(out: W, form: Form, needs_baked2: bool) -> io::Result<Self> {
        let (profile, init) = match form {
            Form::Placed if needs_baked2 => {
                (Profile::baked2(), format!("{GENERATED_INIT} {BAKED2_INIT}"))
            }
            Form::Placed => (Profile::baked1(), format!("{GENERATED_INIT} {BAKED1_INIT}")),
            Form::Flat => (Profile::rel410(), GENERATED_INIT.to_owned()),
        };
        let mut encoder = Encoder::new(profile, out);
        encoder.init(&init)?;
        Ok(Self { encoder, count: 0 })
    }

    /// Creates a node that is not flushed.
    pub fn create(&mut self, role: Role) -> io::Result<NodeName> {
        self.count += 1;
        limits::check(self.count, limits::NODES as u64, "nodes")
            .map_err(|limit| io::Error::new(io::ErrorKind::InvalidInput, limit))?;
        self.encoder.create(NodeName(self.count), role)?;
        Ok(NodeName(self.count))
    }

    pub fn add(&mut self, role: Role, fields: Fields, label: &str) -> io::Result<NodeName> {
        let node = self.create(role)?;
        self.encoder.flush(node, role, fields, label)?;
        Ok(node)
    }

    pub fn add_child(
        &mut self,
        parent: NodeName,
        role: Role,
        fields: Fields,
        label: &str,
    ) -> io::Result<NodeName> {
        let node = self.add(role, fields, label)?;
        self.encoder.attach(parent, node)?;
        Ok(node)
    }

    pub fn view(&mut self, view: &View) -> io::Result<NodeName> {
        let fog = view.fog.unwrap_or(Fog { start: 0.0, end: 0.0, colour: glam::Vec3::ZERO });
        let sent = protocol::View {
            window: view.window(),
            size: view.size.map(|side| side as f32),
            near: view.near,
            far: view.far,
            background: view.background.into(),
            fog_start: fog.start,
            fog_end: fog.end,
            fog_colour: fog.colour.into(),
            ..protocol::View::default()
        };
        self.add(Role::View, Fields::View(Box::new(sent)), "")
    }
}

impl View {
    /// The default window, made taller or shorter so that pixels keep their shape.
    fn window(&self) -> [f32; 4] {
        let protocol::View { window: [left, bottom, right, top], size, .. } = Default::default();
        let stretch = self.size[1] as f32 / self.size[0] as f32 / (size[1] / size[0]);
        [left, bottom * stretch, right, top * stretch]
    }

    /// How far the picture reaches from its centre, across and up, at depth 1.
    #[doc(hidden)]
    pub fn slopes(&self) -> Vec2 {
        let [.., right, top] = self.window();
        Vec2::new(right, top) / protocol::View::default().distance
    }
}
