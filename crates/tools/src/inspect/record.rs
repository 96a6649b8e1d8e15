//! One record, spelt out.

use std::fmt;

use itertools::Itertools;
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use smallvec::{SmallVec, smallvec};
use vpxm_base::text::printable;
use vpxm_wire::capture::{Action, ByteOffset, Record};
use vpxm_wire::protocol::{
    Command, Decoded, Encoding, Field, Flush, NodeName, NodeType, Note, Operation, Profile,
    UploadShape, WordMap,
};
use vpxm_wire::scene::FrameNumber;

use super::{Datum, NamedValues};

const BRIEF_WORDS: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// The first 64 unknown words, and no upload data.
    #[default]
    Brief,
    Full,
}

/// Prints as one line, with nothing in it that could drive a terminal.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub offset: ByteOffset,
    /// The frame that the next commit makes.
    pub frame: FrameNumber,
    pub action: Action,
    /// The profile's name for the action.
    pub name: String,
    /// Of the payload.
    pub bytes: usize,
    pub fields: NamedValues,
    /// What else the record holds: the entries of a `repeat` after the first, or the pose in a flush.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<NamedValues>,
    /// The words that the profile gives no meaning.
    pub unknown: Vec<Word>,
    /// Unknown words beyond those listed.
    pub more: usize,
    /// The bytes after the last whole word, unless they are known.
    pub tail: Vec<u8>,
}

/// A word that could be anything, so it is shown as hex, as an integer and as a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub index: usize,
    pub bits: u32,
}

impl Description {
    pub fn new(
        profile: &Profile,
        record: Record<'_>,
        decoded: &Decoded<'_>,
        frame: FrameNumber,
        detail: Detail,
    ) -> Self {
        let command = &decoded.command;
        let (payload, meanings) = (record.payload, decoded.meanings(profile, record.payload));
        let layouts = [decoded.layouts.action, decoded.layouts.node];
        let maps @ [action, _] = layouts.map(|layout| Some(profile.word_map(layout?)));
        let name = match (command, action) {
            (_, Some(action)) => &action.name,
            (Command::Note(_), None) => "note",
            (_, None) => "unknown",
        };
        let words = payload.words().enumerate().map(|(index, bits)| Word { index, bits });
        let mut words = words.filter(|word| meanings[word.index].is_none());
        let limit = if detail == Detail::Full { usize::MAX } else { BRIEF_WORDS };
        let entries = decoded.more.iter().filter(|more| !matches!(more, Command::Refresh(_)));
        let tail = payload.0.as_chunks::<4>().1;
        Self {
            offset: record.offset,
            frame,
            action: record.action,
            name: name.into(),
            bytes: payload.0.len(),
            fields: fields(profile, record, command, maps, detail),
            entries: entries.map(|entry| fields(profile, record, entry, maps, detail)).collect(),
            unknown: words.by_ref().take(limit).collect(),
            more: words.count(),
            tail: if meanings.last() == Some(&None) { tail.into() } else { Vec::new() },
        }
    }
}

/// Every node that a command writes or refers to.
pub fn nodes_named(command: &Command<'_>) -> SmallVec<[NodeName; 4]> {
    match command {
        Command::Create { node, .. }
        | Command::Delete { node }
        | Command::Pose { node, .. }
        | Command::UploadData { node, .. }
        | Command::Refused { node, .. } => smallvec![*node],
        Command::UploadHeader(header) => smallvec![header.node],
        Command::Attach { parent: first, child }
        | Command::AttachBeside { sibling: first, child }
        | Command::Detach { parent: first, child } => smallvec![*first, *child],
        Command::Flush(flush) => {
            let Flush { fields, parent, first_child, next_sibling, .. } = flush;
            let others = [fields.uses(), fields.back(), *parent, *first_child, *next_sibling];
            let mut names = smallvec![flush.node];
            others.iter().flatten().chain(&flush.links).for_each(|&name| names.push(name));
            names
        }
        Command::Camera(camera) => camera.view.into_iter().collect(),
        _ => SmallVec::new(),
    }
}

fn fields(
    profile: &Profile,
    record: Record<'_>,
    command: &Command<'_>,
    [action, node_map]: [Option<&WordMap>; 2],
    detail: Detail,
) -> NamedValues {
    let mut values = NamedValues::default();
    let mut add = |key: &str, value: Datum| _ = values.add(key, value);
    let mut add_node = |node: NodeName, kind: NodeType| {
        add("node", node.0.into());
        add("type", kind.0.into());
        if let Some(layout) = profile.node_type(kind) {
            add("kind", Datum::Text(node_map.map_or(&layout.name, |map| &map.name).clone()));
        }
    };
    match command {
        Command::Init(text) => add("arguments", Datum::text(text)),
        Command::Create { node, kind } => add_node(*node, *kind),
        Command::Delete { node } => add("node", node.0.into()),
        Command::Flush(flush) => {
            add_node(flush.node, flush.kind);
            if !flush.label.is_empty() {
                add("label", Datum::text(flush.label));
            }
            if !flush.links.is_empty() {
                add("links", Datum::Integers(flush.links.iter().map(|name| name.0).collect()));
            }
            flush.clone().visit(|field, value| {
                if node_map.is_some_and(|map| map.has(field, record.payload.word_count()))
                    || field == Field::Matrix && !flush.keeps_pose
                {
                    values.add(field, value);
                }
            });
        }
        Command::Pose { node, rotation, position } => {
            add("node", node.0.into());
            if let Some(rotation) = rotation {
                add("rotation", Datum::Floats(rotation.as_flattened().into()));
            }
            if let Some(position) = position {
                add("position", Datum::Floats(position.into()));
            }
        }
        Command::Attach { parent, child } | Command::Detach { parent, child } => {
            values.add("parent", parent.0).add("child", child.0);
        }
        Command::AttachBeside { sibling, child } => {
            values.add("sibling", sibling.0).add("child", child.0);
        }
        Command::Camera(camera) => {
            add("view", camera.view.map_or(Datum::Absent, |view| view.0.into()));
            add("rotation", Datum::Floats(camera.rotation.as_flattened().into()));
            add("eye", Datum::Floats(camera.eye.into()));
        }
        Command::UploadHeader(header) => {
            values.add("node", header.node.0);
            let sizes = match header.shape {
                UploadShape::Vertices { count, floats } => [("count", count), ("floats", floats)],
                UploadShape::Polygons { count, length, .. } => {
                    [("count", count), ("length", length)]
                }
                UploadShape::Texels { width, height } => [("width", width), ("height", height)],
            };
            sizes.into_iter().for_each(|(key, size)| _ = values.add(key, size));
            if let Encoding::Texels(texels) = header.encoding {
                values.add(Field::Format, Datum::Text(texels.channels.to_string()));
                let flags = [
                    (Field::HighFirst, texels.high_first),
                    (Field::TopDown, texels.top_down),
                    (Field::PaddedRows, texels.padded_rows),
                ];
                for (flag, _) in flags.into_iter().filter(|&(_, is_set)| is_set) {
                    values.add(flag, Datum::Flag(true));
                }
            }
        }
        Command::UploadData { node, header } => {
            add("node", node.0.into());
            add("header", Datum::Integer(header.0));
            add("words", Datum::Integer(record.payload.word_count() as u64));
            if detail == Detail::Full {
                let words = record.payload.words();
                let data = match action.and_then(|action| action.operation) {
                    Some(Operation::Vertices) => Datum::Floats(words.map(f32::from_bits).collect()),
                    _ => Datum::Integers(words.collect()),
                };
                add("data", data);
            }
        }
        Command::Refused { node, why } => {
            values.add("node", node.0).add("refused", Datum::Text(why.to_string()));
        }
        Command::Note(Note::Profile(text)) if detail == Detail::Full => {
            add("profile", Datum::text(text))
        }
        Command::Note(Note::Profile(text)) => {
            add("profile_bytes", Datum::Integer(text.len() as u64))
        }
        Command::Note(Note::SourceFrame(number)) => add("source_frame", (*number).into()),
        Command::Note(Note::SkipOversized) => add("skip", Datum::text(b"oversized uploads")),
        Command::Note(Note::Remark(text)) => add("remark", Datum::text(text)),
        Command::Note(Note::Drawing(kind, _)) => add("drawing", Datum::Text(kind.to_string())),
        Command::TooShort => add("too_short", Datum::Flag(true)),
        Command::Commit | Command::Refresh(_) | Command::Ignored | Command::Unknown => {}
    }
    values
}

impl fmt::Display for Description {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { offset, frame, action, bytes, .. } = self;
        let name = printable(&self.name);
        write!(out, "{offset:>10} {frame:>5} {action:>3} {name:<14} {bytes:>4}")?;
        if !self.fields.0.is_empty() {
            write!(out, "  {}", self.fields)?;
        }
        self.entries.iter().try_for_each(|entry| write!(out, " | {entry}"))?;
        if !self.unknown.is_empty() || !self.tail.is_empty() {
            out.write_str("  ?")?;
        }
        for run in self.unknown.chunk_by(|a, b| a.bits | b.bits == 0 && a.index + 1 == b.index) {
            match *run {
                [first, .., last] => write!(out, " w{}-{}=0", first.index, last.index)?,
                _ => write!(out, " {}", run[0])?,
            }
        }
        if self.more > 0 {
            write!(out, " and {} more", self.more)?;
        }
        if !self.tail.is_empty() {
            write!(out, " tail={:02x}", self.tail.iter().format(""))?;
        }
        Ok(())
    }
}

impl fmt::Display for Word {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { index, bits: 0 } => write!(out, "w{index}=0"),
            Self { index, bits } => {
                write!(out, "w{index}={bits:#010x}/{}/{:?}", bits as i32, f32::from_bits(bits))
            }
        }
    }
}

impl Serialize for Word {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut word = serializer.serialize_struct("Word", 4)?;
        word.serialize_field("word", &self.index)?;
        word.serialize_field("hex", &format_args!("{:#010x}", self.bits))?;
        word.serialize_field("integer", &(self.bits as i32))?;
        word.serialize_field("float", &f32::from_bits(self.bits))?;
        word.end()
    }
}
