//! Decodes the actions that are neither flushes nor uploads, and their repeated entries.

use super::Decoded;
use super::watch::{Findings, Watch};
use crate::capture::Payload;
use crate::protocol::profile::{Context, Repeat, Varied, Words};
use crate::protocol::{
    ActionLayout, Camera, Command, DiagnosticKind, Field, NodeName, NodeType, Operation, Subject,
};

type Rotation = [[f32; 3]; 3];

/// The fields of a record, or those of an entry and then those of its record.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    own: (&'a Words, Payload<'a>),
    outer: Option<(&'a Words, Payload<'a>)>,
}

impl<'a> Arguments<'a> {
    #[inline(always)]
    pub fn of(words: &'a Words, payload: Payload<'a>) -> Self {
        Self { own: (words, payload), outer: None }
    }

    /// The parts of a pose that are there.
    #[inline(always)]
    pub fn pose(self, context: &mut Context<'_>) -> (Option<Rotation>, Option<[f32; 3]>) {
        let matrix =
            self.floats::<12>(Field::Matrix, context).map(bytemuck::cast::<_, [[f32; 3]; 4]>);
        let (mut rotation, position): (Option<Rotation>, _) = match matrix {
            Some([x, y, z, position]) => (Some([x, y, z]), Some(position)),
            None => (
                self.floats::<9>(Field::Rotation, context).map(bytemuck::cast),
                self.floats(Field::Position, context),
            ),
        };
        if let Some((rows, scale)) = rotation.as_mut().zip(self.floats::<3>(Field::Scale, context))
        {
            *rows = [0, 1, 2].map(|axis| rows[axis].map(|value| value * scale[axis]));
        }
        (rotation, position)
    }

    #[inline(always)]
    fn holder(self, field: Field) -> (&'a Words, Payload<'a>) {
        self.outer.filter(|_| !self.own.0.has(field)).unwrap_or(self.own)
    }

    #[inline(always)]
    fn name(self, field: Field, context: &mut Context<'_>) -> Option<NodeName> {
        let (words, payload) = self.holder(field);
        words.word(field, payload, context).map(NodeName)
    }

    #[inline(always)]
    fn floats<const N: usize>(self, field: Field, context: &mut Context<'_>) -> Option<[f32; N]> {
        let (words, payload) = self.holder(field);
        words.floats(field, payload, context)
    }

    /// `None` if a field is not there.
    #[inline(always)]
    fn command(self, operation: Operation, context: &mut Context<'_>) -> Option<Command<'static>> {
        let node = self.name(Field::Node, context);
        context.node = node;
        let mut link = || self.name(Field::Parent, context).zip(self.name(Field::Child, context));
        Some(match operation {
            Operation::Attach => link().map(|(parent, child)| Command::Attach { parent, child })?,
            Operation::Detach => link().map(|(parent, child)| Command::Detach { parent, child })?,
            Operation::Create => {
                Command::Create { node: node?, kind: NodeType(self.name(Field::Type, context)?.0) }
            }
            Operation::Delete => Command::Delete { node: node? },
            Operation::Camera => Command::Camera(Camera {
                view: self.name(Field::View, context),
                rotation: bytemuck::cast(self.floats::<9>(Field::Rotation, context)?),
                eye: self.floats(Field::Eye, context)?,
            }),
            Operation::Pose => {
                let (rotation, position) = self.pose(context);
                let has = |field| self.holder(field).0.has(field);
                let is_whole = rotation.is_some() == (has(Field::Matrix) || has(Field::Rotation))
                    && position.is_some() == (has(Field::Matrix) || has(Field::Position));
                is_whole.then_some(Command::Pose { node: node?, rotation, position })?
            }
            Operation::Commit => Command::Commit,
            _ => Command::Ignored,
        })
    }
}

/// Leaves `decoded` alone if the record is too short.
#[inline(always)]
pub fn decode_action<'a>(
    layout: &ActionLayout,
    payload: Payload<'a>,
    context: &mut Context<'_>,
    (watch, findings): (&mut Watch, &mut Findings<'_>),
    decoded: &mut Decoded<'a>,
) {
    let (words, mut watched) = (&layout.words, payload.word_count());
    if let Some(repeat) = &layout.repeat {
        decode_entries(layout, repeat, payload, context, (watch, findings), decoded);
        watched = watched.min(repeat.first);
    } else if layout.operation == Operation::Init {
        decoded.command = Command::Init(payload.text(0));
    } else {
        let command = Arguments::of(words, payload).command(layout.operation, context);
        let Some(command) = command else { return };
        decoded.command = command;
        if matches!(layout.operation, Operation::Camera | Operation::Pose)
            && !words.explained.covers(watched)
            && watched > words.explained.end()
        {
            findings.diagnostics.add(DiagnosticKind::LongRecord(layout.action), findings.offset);
            watched = words.explained.end();
        }
    }
    if !words.explained.covers(watched) {
        let unread = words.explained.outside(payload).take(watched);
        watch.record((Subject::Action(layout.action), words.id), None, unread, findings);
    }
}

fn decode_entries<'a>(
    layout: &ActionLayout,
    repeat: &Repeat<ActionLayout>,
    payload: Payload<'a>,
    context: &mut Context<'_>,
    (watch, findings): (&mut Watch, &mut Findings<'_>),
    decoded: &mut Decoded<'a>,
) {
    let Some(count) = repeat.count(payload, context) else { return };
    let (mut start, outer) = (repeat.first, Some((&layout.words, payload)));
    let mut commands = Vec::new();
    while commands.len() < count && start < payload.word_count() {
        let rest = Payload(&payload.0[start * 4..]);
        context.node = repeat.entry.words.word(Field::Node, rest, context).map(NodeName);
        let entry = repeat.entry.select(rest, context);
        let arguments = Arguments { own: (&entry.words, rest), outer };
        let Some(command) = arguments.command(entry.operation, context) else { break };
        if !entry.words.explained.covers(entry.stride) {
            let unread = entry.words.explained.outside(rest).take(entry.stride);
            watch.record((Subject::Entry(layout.action), entry.words.id), None, unread, findings);
        }
        commands.push(command);
        start += entry.stride;
    }
    if repeat.count.is_some() && commands.len() < count {
        findings.diagnostics.add(DiagnosticKind::MissingEntries(layout.action), findings.offset);
    } else if layout.words.explained.outside(payload).skip(start).any(|word| word != 0) {
        findings.diagnostics.add(DiagnosticKind::LongRecord(layout.action), findings.offset);
    }
    decoded.command = if commands.is_empty() { Command::Ignored } else { commands.remove(0) };
    decoded.more = commands;
}
