//! Decodes the actions that are neither flushes nor uploads, and their repeated entries.

use super::{Decoded, Pass};
use crate::capture::{Payload, Record};
use crate::protocol::profile::{Context, Repeat, Varied, Words};
use crate::protocol::{
    ActionLayout, Camera, Command, DiagnosticKind, Field, NodeName, NodeType, Operation, Subject,
};

pub type Rotation = [[f32; 3]; 3];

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
        let mut link = |from| self.name(from, context).zip(self.name(Field::Child, context));
        Some(match operation {
            Operation::Attach if self.holder(Field::Sibling).0.has(Field::Sibling) => {
                let (sibling, child) = link(Field::Sibling)?;
                Command::AttachBeside { sibling, child }
            }
            Operation::Attach => {
                link(Field::Parent).map(|(parent, child)| Command::Attach { parent, child })?
            }
            Operation::Detach => {
                link(Field::Parent).map(|(parent, child)| Command::Detach { parent, child })?
            }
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

impl<'a> Pass<'_, 'a> {
    /// Leaves `decoded` alone if the record is too short.
    #[inline(never)]
    pub fn action(&mut self, layout: &ActionLayout, decoded: &mut Decoded<'a>) {
        let (words, payload) = (&layout.words, self.record.payload);
        let mut watched = payload.word_count();
        if let Some(repeat) = &layout.repeat {
            self.entries(words, repeat, decoded);
            watched = watched.min(repeat.first);
        } else if layout.operation == Operation::Init {
            decoded.command = Command::Init(payload.text(0));
        } else {
            let command =
                Arguments::of(words, payload).command(layout.operation, &mut self.context);
            let Some(command) = command else { return };
            decoded.command = command;
            if matches!(layout.operation, Operation::Camera | Operation::Pose)
                && !words.explained.covers(watched)
                && watched > words.explained.end()
            {
                self.reporter.report(DiagnosticKind::LongRecord(layout.action));
                watched = words.explained.end();
            }
        }
        self.watch_words(Subject::Action(layout.action), words, payload, watched);
        for command in std::iter::once(&decoded.command).chain(&decoded.more) {
            if let Command::Delete { node } = *command {
                self.watch.forget(node);
            }
        }
    }

    fn entries(&mut self, words: &Words, repeat: &Repeat<ActionLayout>, decoded: &mut Decoded<'a>) {
        let Record { action, payload, .. } = self.record;
        let Some(count) = repeat.count(payload, &mut self.context) else { return };
        let (mut start, mut commands) = (repeat.first, Vec::new());
        while commands.len() < count && start < payload.word_count() {
            let (rest, context) = (Payload(&payload.0[start * 4..]), &mut self.context);
            context.node = repeat.entry.words.word(Field::Node, rest, context).map(NodeName);
            let entry = repeat.entry.select(rest, context);
            let arguments = Arguments { own: (&entry.words, rest), outer: Some((words, payload)) };
            let Some(command) = arguments.command(entry.operation, context) else { break };
            self.watch_words(Subject::Entry(action), &entry.words, rest, entry.stride);
            commands.push(command);
            decoded.layouts.entries.push((entry.words.id, start..start + entry.stride));
            start += entry.stride;
        }
        words.explained.outside(payload, usize::MAX, &mut self.watch.unread);
        if repeat.count.is_some() && commands.len() < count {
            self.reporter.report(DiagnosticKind::MissingEntries(action));
        } else if self.watch.unread.iter().skip(start).any(|&word| word != 0) {
            self.reporter.report(DiagnosticKind::LongRecord(action));
        }
        decoded.command = if commands.is_empty() { Command::Ignored } else { commands.remove(0) };
        decoded.more = commands;
    }

    /// Watches the bits of the first `count` words that nothing reads.
    #[inline(always)]
    fn watch_words(&mut self, subject: Subject, words: &Words, payload: Payload<'_>, count: usize) {
        if !words.explained.covers(count) {
            words.explained.outside(payload, count, &mut self.watch.unread);
            self.watch.compare((subject, words.id), None, &mut self.reporter);
        }
    }
}
