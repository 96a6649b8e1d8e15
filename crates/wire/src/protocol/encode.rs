//! The one encoder: the decoder's inverse under the same profile.
//!
//! It writes fields that are words, bits or table entries of their own record, and no variant or repeat.
//! That is all that the built-in profiles use.

use std::io::{self, Write};

use smallvec::{SmallVec, smallvec};

use super::profile::Words;
use super::{
    ActionLayout, Back, Camera, Field, Fields, Flush, IndexForm, NOTE_ACTION, NodeName, NodeType,
    Note, Operation, Profile, Role, UploadShape, Value,
};
use crate::capture::{Action, write_record};

/// The words after the action in a 508-byte packet.
const PACKET_WORDS: usize = 126;

/// Fields of a record, each with the words of its value.
type Arguments<'a> = [(Field, &'a [u32])];

/// Writes records. Asking for what the profile cannot express is an error.
pub struct Encoder<W> {
    profile: Profile,
    out: W,
}

impl<W: Write> Encoder<W> {
    pub fn new(profile: Profile, out: W) -> Self {
        Self { profile, out }
    }

    pub fn into_inner(self) -> W {
        self.out
    }

    /// Any record.
    pub fn record(&mut self, action: Action, words: &[u32]) -> io::Result<()> {
        let bytes: Vec<_> = words.iter().map(|word| word.to_le_bytes()).collect();
        write_record(&mut self.out, action, bytes.as_flattened())
    }

    pub fn note(&mut self, note: Note<'_>) -> io::Result<()> {
        write_record(&mut self.out, NOTE_ACTION, &note.encode())
    }

    pub fn init(&mut self, arguments: &str) -> io::Result<()> {
        let action = self.layout(Operation::Init)?.action;
        self.record(action, &text_words(arguments.as_bytes()))
    }

    /// The profile's type number for a role.
    pub fn type_of(&self, role: Role) -> io::Result<NodeType> {
        let layout = self.profile.node_types().find(|layout| layout.role == Some(role));
        layout.map(|layout| layout.kind).ok_or_else(|| self.lacks(format_args!("{role} nodes")))
    }

    pub fn create(&mut self, node: NodeName, role: Role) -> io::Result<()> {
        let kind = self.type_of(role)?;
        self.send(Operation::Create, &[(Field::Node, &[node.0]), (Field::Type, &[kind.0])])
    }

    pub fn attach(&mut self, parent: NodeName, child: NodeName) -> io::Result<()> {
        self.send(Operation::Attach, &[(Field::Parent, &[parent.0]), (Field::Child, &[child.0])])
    }

    pub fn camera(&mut self, camera: &Camera) -> io::Result<()> {
        let arguments: [(_, &[u32]); 3] = [
            (Field::View, &[camera.view.unwrap_or_default().0]),
            (Field::Rotation, bytemuck::cast_slice(&camera.rotation)),
            (Field::Eye, bytemuck::cast_slice(&camera.eye)),
        ];
        self.send(Operation::Camera, &arguments)
    }

    pub fn commit(&mut self) -> io::Result<()> {
        self.send_over(Operation::Commit, vec![0], &[])
    }

    /// Flushes a node that has no links by field. Fields that the profile does not place are left out.
    pub fn flush(
        &mut self,
        node: NodeName,
        role: Role,
        fields: Fields,
        label: &str,
    ) -> io::Result<()> {
        let flush = Flush::new(node, self.type_of(role)?, fields);
        self.flush_over(Vec::new(), Flush { label: label.as_bytes(), ..flush })
    }

    /// Flushes a node. The struct's words that the profile does not know come from `words`.
    pub fn flush_over(&mut self, mut words: Vec<u32>, mut flush: Flush<'_>) -> io::Result<()> {
        let layout = self.profile.node_type(flush.kind);
        let Some(layout) = layout.filter(|layout| layout.links.len() >= flush.links.len()) else {
            return Err(self.lacks(format_args!("node type {} with these links", flush.kind)));
        };
        words.resize(layout.bytes.div_ceil(4), 0);
        let null = self.profile.rules().null;
        if let Fields::Geogroup { material, back: back @ Back::AsFront } = &mut flush.fields {
            *back = Back::Material(*material);
        }
        let mut is_written = true;
        flush.visit(|field, value| {
            is_written &= put(&layout.words, &mut words, field, &value_words(value, null));
        });
        for (index, link) in layout.links.iter().enumerate() {
            is_written &= link.write(&mut words, &[flush.links.get(index).unwrap_or(&null).0]);
        }
        if !is_written {
            return Err(self.lacks(format_args!("these fields of node type {}", flush.kind)));
        }
        if let Some(at) = layout.words.get(Field::Label) {
            let room = (words.len() - at) * 4 - 1;
            let text = text_words(&flush.label[..flush.label.len().min(room)]);
            words[at..at + text.len()].copy_from_slice(&text);
        }
        let header: &Arguments = &[(Field::Node, &[flush.node.0]), (Field::Type, &[flush.kind.0])];
        self.send_over(Operation::Flush, words, header)
    }

    /// Uploads vertices of `floats` floats each.
    pub fn vertices(&mut self, node: NodeName, floats: u32, data: &[f32]) -> io::Result<()> {
        let count = data.len() as u32 / floats;
        self.upload(node, UploadShape::Vertices { count, floats }, bytemuck::cast_slice(data))
    }

    /// Uploads polygons of `corners` indices each, closing each loop.
    pub fn polygons(&mut self, node: NodeName, corners: u32, indices: &[u32]) -> io::Result<()> {
        let polygons = indices.chunks_exact(corners as usize);
        let (count, length) = (polygons.len() as u32, corners + 1);
        let loops = polygons.flat_map(|polygon| polygon.iter().chain(&polygon[..1]));
        let shape = UploadShape::Polygons { count, length, form: IndexForm::Loops };
        self.upload(node, shape, &Vec::from_iter(loops.copied()))
    }

    /// Uploads RGBA texels in linear light.
    pub fn texels(
        &mut self,
        node: NodeName,
        width: u32,
        height: u32,
        rgba: &[[u8; 4]],
    ) -> io::Result<()> {
        let words: Vec<_> = rgba.iter().copied().map(u32::from_le_bytes).collect();
        self.upload(node, UploadShape::Texels { width, height }, &words)
    }

    /// Writes a header, then packets of whole items.
    pub fn upload(&mut self, node: NodeName, shape: UploadShape, words: &[u32]) -> io::Result<()> {
        let item = shape.words_per_item().max(1);
        let packets = words.chunks((PACKET_WORDS / item).max(1) * item);
        let (operation, base, sizes) = match shape {
            UploadShape::Vertices { count, floats } => {
                let long_form =
                    vec![0, 0, count, floats, packets.len() as u32, 1, 5, count, 1f32.to_bits()];
                (Operation::Vertices, long_form, [(Field::Count, count), (Field::Floats, floats)])
            }
            UploadShape::Polygons { count, length, .. } => {
                (Operation::Polygons, vec![0; 4], [(Field::Count, count), (Field::Length, length)])
            }
            UploadShape::Texels { width, height } => {
                (Operation::Texels, Vec::new(), [(Field::Width, width), (Field::Height, height)])
            }
        };
        let form = match shape {
            UploadShape::Polygons { form, .. } => Some(form),
            _ => None,
        };
        let [(first, a), (second, b)] = sizes;
        let arguments: [(_, &[u32]); 3] = [(Field::Node, &[node.0]), (first, &[a]), (second, &[b])];
        let header_for = |layout: &ActionLayout| {
            let mut header = place(layout, base.clone(), &arguments)?;
            let says_form = form.is_none_or(|form| match layout.words.has(Field::Indices) {
                true => put(&layout.words, &mut header, Field::Indices, &[form as u32]),
                false => form == IndexForm::default(),
            });
            (layout.operation == operation && says_form).then_some((layout.action, header))
        };
        let found = self.profile.actions().find_map(header_for);
        let (action, header) = found.ok_or_else(|| self.lacks(format_args!("such {operation}")))?;
        [&header[..]].into_iter().chain(packets).try_for_each(|record| self.record(action, record))
    }

    fn send(&mut self, operation: Operation, arguments: &Arguments) -> io::Result<()> {
        self.send_over(operation, Vec::new(), arguments)
    }

    /// The words that no argument fills come from `base`.
    fn send_over(
        &mut self,
        operation: Operation,
        base: Vec<u32>,
        arguments: &Arguments,
    ) -> io::Result<()> {
        let layout = self.layout(operation)?;
        let words = place(layout, base, arguments);
        let words = words.ok_or_else(|| self.lacks(format_args!("this {operation}")))?;
        self.record(layout.action, &words)
    }

    fn layout(&self, operation: Operation) -> io::Result<&ActionLayout> {
        let layout = self.profile.actions().find(|layout| layout.operation == operation);
        layout.ok_or_else(|| self.lacks(format_args!("a {operation} action")))
    }

    fn lacks(&self, what: std::fmt::Arguments<'_>) -> io::Error {
        io::Error::other(format!("the profile {} cannot express {what}", self.profile.name()))
    }
}

/// What only generated captures and tests write.
impl<W: Write> Encoder<W> {
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn get_ref(&self) -> &W {
        &self.out
    }

    pub fn delete(&mut self, node: NodeName) -> io::Result<()> {
        self.send(Operation::Delete, &[(Field::Node, &[node.0])])
    }

    pub fn detach(&mut self, parent: NodeName, child: NodeName) -> io::Result<()> {
        self.send(Operation::Detach, &[(Field::Parent, &[parent.0]), (Field::Child, &[child.0])])
    }

    /// Moves a dcs, or aims a view.
    pub fn pose(&mut self, node: NodeName, matrix: [[f32; 3]; 4]) -> io::Result<()> {
        let arguments: [(_, &[u32]); 2] =
            [(Field::Node, &[node.0]), (Field::Matrix, bytemuck::cast_slice(&matrix))];
        self.send(Operation::Pose, &arguments)
    }
}

fn place(layout: &ActionLayout, mut words: Vec<u32>, arguments: &Arguments) -> Option<Vec<u32>> {
    words.resize(words.len().max(layout.words.end), 0);
    let mut arguments = arguments.iter();
    arguments.all(|&(field, value)| put(&layout.words, &mut words, field, value)).then_some(words)
}

/// Returns false if the layout has the field and it cannot be written.
fn put(layout: &Words, words: &mut [u32], field: Field, value: &[u32]) -> bool {
    layout.reading(field).is_none_or(|reading| reading.write(words, value))
}

fn value_words(value: Value<'_>, null: NodeName) -> SmallVec<[u32; 12]> {
    let bits = |floats: &[f32]| floats.iter().map(|float| float.to_bits()).collect();
    smallvec![match value {
        Value::Floats(floats) => return bits(floats),
        Value::OptionalColour(colour) => return bits(&colour.unwrap_or([1.0; 3])),
        Value::Matrix(rows) => return bits(rows.as_flattened()),
        Value::Name(name) | Value::Back(Back::Material(name)) => name.0,
        Value::OptionalName(name) => name.unwrap_or(null).0,
        Value::Back(_) => null.0,
        Value::Flag(true) => u32::MAX,
        Value::Flag(false) => 0,
        Value::Billboard(billboard) => *billboard as u32,
    }]
}

/// Text with its closing NUL, padded to whole words.
fn text_words(text: &[u8]) -> Vec<u32> {
    let mut bytes = text.to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}
