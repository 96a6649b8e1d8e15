//! The one decoder, shared by replay and every inspection command.

use super::upload::Assembly;
use super::{
    ActionLayout, Billboard, Camera, Command, Diagnostics, Field, Fields, Flush, NOTE_ACTION,
    NodeLayout, NodeName, NodeType, Note, Oddity, Operation, Profile, Upload, UploadHeader,
    UploadShape, Value,
};
use crate::capture::{Action, ByteOffset, Damage, Payload, Reader, Record};
use crate::limits::{self, PastLimit};

const ONE: u32 = 1f32.to_bits();

/// A record's meaning, and the upload that it completes, if any.
#[derive(Debug)]
pub struct Decoded<'a> {
    pub command: Command<'a>,
    /// Further commands of the same record.
    pub more: Vec<Command<'a>>,
    pub upload: Option<Upload>,
}

impl<'a> Decoded<'a> {
    /// All of the record's commands, in order.
    #[inline]
    pub fn commands(&self) -> impl Iterator<Item = &Command<'a>> {
        std::iter::once(&self.command).chain(&self.more)
    }
}

/// Its only state is the uploads under way: one for each upload action.
#[derive(Clone)]
pub struct Decoder {
    profile: Profile,
    uploads: Vec<(Action, Assembly)>,
}

impl Decoder {
    pub fn new(profile: Profile) -> Self {
        Self { profile, uploads: Vec::new() }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The uploads that have begun but are not whole, with the offsets of their headers.
    pub fn unfinished_uploads(&self) -> impl Iterator<Item = (UploadHeader, ByteOffset)> {
        let open = self.uploads.iter().filter(|(_, upload)| upload.is_under_way());
        open.map(|(_, upload)| (upload.header, upload.offset))
    }

    /// Gives up on the uploads under way: at the end of the capture, or where records were lost.
    pub fn abandon_uploads(&mut self, diagnostics: &mut Diagnostics) {
        for (_, upload) in &mut self.uploads {
            upload.close(diagnostics);
            *upload = Assembly::refused(upload.header, upload.offset);
        }
    }

    /// With `keep_going`, moves the reader past damage and notes the loss. Otherwise, or if nothing sound
    /// can follow, gives the message for the user.
    pub fn skip_damage(
        &mut self,
        reader: &mut Reader,
        damage: &Damage,
        keep_going: bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), String> {
        let offset = damage.skippable_at().ok_or_else(|| damage.to_string())?;
        if !keep_going {
            return Err(format!("{damage}; --keep-going reads on past it"));
        }
        reader.resume();
        self.abandon_uploads(diagnostics);
        let lost = reader.position().0 - offset.0;
        diagnostics.add(Oddity::Lost(format!("{damage}; {lost} bytes were skipped")), offset);
        Ok(())
    }

    /// Inlined all the way down, as moving a command from call to call costs more than decoding it.
    #[inline(always)]
    pub fn decode<'a>(&mut self, record: Record<'a>, diagnostics: &mut Diagnostics) -> Decoded<'a> {
        let Record { offset, action, payload } = record;
        let mut decoded = Decoded { command: Command::TooShort, more: Vec::new(), upload: None };
        let mut oddity = Oddity::ShortRecord(action);
        match self.profile.action(action) {
            Some(layout) if layout.operation.is_upload() => {
                _ = decode_upload(&mut self.uploads, layout, record, &mut decoded, diagnostics);
            }
            Some(layout) if layout.operation == Operation::Flush => {
                if let Err(Some(kind)) =
                    decode_flush(&self.profile, layout, payload, &mut decoded.command)
                {
                    oddity = Oddity::ShortFlush(kind);
                }
            }
            Some(layout) => {
                decoded.command = decode_plain(layout, payload).unwrap_or(Command::TooShort)
            }
            None => {
                let note = (action == NOTE_ACTION).then(|| Note::decode(payload)).flatten();
                (decoded.command, oddity) =
                    (note.map_or(Command::Unknown, Command::Note), Oddity::UnknownAction(action));
            }
        }
        if matches!(decoded.command, Command::TooShort | Command::Unknown) {
            diagnostics.add(oddity, offset);
        }
        decoded
    }
}

fn decode_plain<'a>(layout: &ActionLayout, payload: Payload<'a>) -> Option<Command<'a>> {
    let word = |field| layout.words.read(field, payload);
    let name = |field| word(field).map(NodeName);
    Some(match layout.operation {
        Operation::Init => Command::Init(payload.text(0)),
        Operation::Create => {
            Command::Create { node: name(Field::Node)?, kind: NodeType(word(Field::Type)?) }
        }
        Operation::Delete => Command::Delete { node: name(Field::Node)? },
        Operation::Attach => {
            Command::Attach { parent: name(Field::Parent)?, child: name(Field::Child)? }
        }
        Operation::Detach => {
            Command::Detach { parent: name(Field::Parent)?, child: name(Field::Child)? }
        }
        Operation::Camera => {
            let mut camera = Camera { view: name(Field::View), ..Camera::default() };
            let whole = payload.read_floats(
                layout.words.get(Field::Rotation)?,
                camera.rotation.as_flattened_mut(),
            ) && payload.read_floats(layout.words.get(Field::Eye)?, &mut camera.eye);
            whole.then_some(Command::Camera(camera))?
        }
        Operation::Commit => Command::Commit,
        _ => Command::Ignored,
    })
}

/// Fills in `command`, unless the payload is too short. The error has the type, if that much was there.
#[inline(always)]
fn decode_flush<'a>(
    profile: &Profile,
    layout: &ActionLayout,
    payload: Payload<'a>,
    command: &mut Command<'a>,
) -> Result<(), Option<NodeType>> {
    let word = |field| layout.words.read(field, payload).ok_or(None);
    let (node, kind) = (NodeName(word(Field::Node)?), NodeType(word(Field::Type)?));
    let layout = profile.node_type(kind);
    if layout.is_some_and(|layout| payload.0.len() < layout.least_bytes) {
        return Err(Some(kind));
    }
    let fields = layout.map_or(Fields::None, |layout| layout.defaults.clone());
    *command = Command::Flush(Flush::new(node, kind, fields));
    if let (Some(layout), Command::Flush(flush)) = (layout, command) {
        decode_fields(layout, payload, flush);
        flush.keeps_pose = layout.words.get(Field::Matrix).is_none();
        for name in
            layout.links.iter().filter_map(|&word| payload.word(word)).filter(|&name| name != 0)
        {
            flush.links.push(NodeName(name));
        }
        flush.label = layout.words.get(Field::Label).map_or(&[], |word| payload.text(word));
    }
    Ok(())
}

#[inline(always)]
fn decode_fields(layout: &NodeLayout, payload: Payload<'_>, flush: &mut Flush<'_>) {
    flush.visit(
        #[inline(always)]
        |field, value| {
            let Some(at) = layout.words.get(field) else { return };
            let Some(word) = payload.word(at) else { return };
            match value {
                Value::Floats(floats) => _ = payload.read_floats(at, floats),
                Value::OptionalColour(colour) => {
                    let mut rgb = [0.0; 3];
                    *colour = payload.read_floats(at, &mut rgb).then_some(rgb);
                }
                Value::Matrix(rows) => {
                    for (index, row) in rows.iter_mut().enumerate() {
                        payload.read_floats(at + index * layout.matrix_form.row_words(), row);
                    }
                }
                Value::Name(name) => *name = NodeName(word),
                Value::OptionalName(name) => *name = (word != 0).then_some(NodeName(word)),
                Value::Flag(flag) => *flag = word & layout.flag_mask != 0,
                Value::Billboard(billboard) => {
                    *billboard = match word {
                        1 => Billboard::Y,
                        2 => Billboard::Origin,
                        _ => Billboard::None,
                    }
                }
                Value::Back(back) => *back = NodeName(word).into(),
            }
        },
    );
}

/// Leaves `decoded` alone if the record is too short for a header.
fn decode_upload(
    uploads: &mut Vec<(Action, Assembly)>,
    layout: &ActionLayout,
    record: Record<'_>,
    decoded: &mut Decoded<'_>,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let Record { offset, action, payload } = record;
    if let Some(index) = uploads.iter().position(|(open, _)| *open == action) {
        let upload = &mut uploads[index].1;
        if upload.takes(payload, || looks_like_header(layout, payload)) {
            decoded.upload = upload.push(payload, offset, diagnostics);
            decoded.command =
                Command::UploadData { node: upload.header.node, header: upload.offset };
            return Some(());
        }
        uploads.swap_remove(index).1.close(diagnostics);
    }
    let header = decode_header(layout, payload)?;
    if let Err(why) = check_limits(header.shape) {
        uploads.push((action, Assembly::refused(header, offset)));
        decoded.command = Command::Refused { node: header.node, why };
        return Some(());
    }
    match header.shape.total_words() {
        0 => decoded.upload = Some(Upload { header, offset, words: Vec::new() }),
        _ => uploads.push((action, Assembly::new(header, offset))),
    }
    decoded.command = Command::UploadHeader(header);
    Some(())
}

fn decode_header(layout: &ActionLayout, payload: Payload<'_>) -> Option<UploadHeader> {
    let word = |field| layout.words.read(field, payload);
    let shape = match layout.operation {
        Operation::Vertices => {
            let (count, floats) = layout.vertex_header_words(payload);
            let floats = payload.word(floats).filter(|floats| (3..=16).contains(floats));
            UploadShape::Vertices { count: payload.word(count)?, floats: floats.unwrap_or(3) }
        }
        Operation::Polygons => UploadShape::Polygons {
            count: word(Field::Count)?,
            length: word(Field::Length)?,
            form: layout.indices,
        },
        _ => UploadShape::Texels { width: word(Field::Width)?, height: word(Field::Height)? },
    };
    Some(UploadHeader { node: NodeName(word(Field::Node)?), shape })
}

impl ActionLayout {
    /// The words of a vertex header that hold the count and the floats per vertex.
    /// Unless the profile says where the count is, the header has one of the two Rel4.10 forms.
    pub fn vertex_header_words(&self, payload: Payload<'_>) -> (usize, usize) {
        let short_form = || payload.word(7) == Some(ONE) && payload.word(1) == payload.word(6);
        let count =
            self.words.get(Field::Count).unwrap_or_else(|| if short_form() { 1 } else { 2 });
        (count, self.words.get(Field::Floats).unwrap_or(count + 1))
    }
}

/// Nothing on the wire marks a header. Where the word count cannot say what comes next, we go by this:
/// a header is short and within the limits, and a polygon header is not a closed loop.
fn looks_like_header(layout: &ActionLayout, payload: Payload<'_>) -> bool {
    let Some(header) = decode_header(layout, payload) else { return false };
    let words = payload.word_count();
    let plausible = match header.shape {
        UploadShape::Vertices { count, .. } => count > 0 || payload.word(words - 1) == Some(ONE),
        UploadShape::Polygons { .. } => {
            words <= layout.words.end() + 1 && payload.word(0) != payload.word(words - 1)
        }
        UploadShape::Texels { .. } => true,
    };
    plausible && words <= layout.words.end().max(9) && check_limits(header.shape).is_ok()
}

fn check_limits(shape: UploadShape) -> Result<(), PastLimit> {
    match shape {
        UploadShape::Vertices { count, .. } => {
            limits::check(count, limits::GEOMETRY_ITEMS, "vertices in a geometry")
        }
        UploadShape::Polygons { count, length, form } => {
            limits::check(count, limits::GEOMETRY_ITEMS, "polygons in a geometry")?;
            let corners = form.corners(length);
            limits::check(corners, limits::POLYGON_CORNERS, "corners in a polygon")?;
            let triangles = u64::from(count) * u64::from(corners.saturating_sub(2));
            limits::check(triangles, limits::FRAME_TRIANGLES, "triangles in a geometry")
        }
        UploadShape::Texels { width, height } => {
            limits::check(width.max(height), limits::TEXTURE_SIDE, "texels a side")
        }
    }
}
