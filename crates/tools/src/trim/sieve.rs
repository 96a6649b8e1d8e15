//! Copies the records that are needed, and those that undo any of them.

use std::io::Write;
use std::mem::replace;

use anyhow::{Context, Result};
use foldhash::HashSet;
use vpxm_replay::Player;
use vpxm_wire::capture::{ByteOffset, Record, write_record};
use vpxm_wire::protocol::{Command, Decoded, NOTE_ACTION, NodeName, Note, Profile};

use super::needs::Needs;
use super::scope::{Chosen, History, Scope};
use crate::inspect::nodes_named;

pub struct Sieve<'a> {
    pub profile: &'a Profile,
    pub scope: Scope,
    pub history: History,
    pub keep_unknown: bool,
    pub chosen: &'a Chosen,
    pub needs: &'a Needs,
    pub output: Output,
}

/// What has been written so far.
#[derive(Default)]
pub struct Output {
    /// The nodes that it has named since it last deleted them.
    mentioned: HashSet<NodeName>,
    seen_init: bool,
    /// Whether the last commit was a chosen one.
    follows_chosen: bool,
    has_oversized: bool,
    unknown_records: u64,
}

impl Sieve<'_> {
    /// Stops after the last chosen commit. Returns how many records of unknown actions it kept.
    pub fn copy(mut self, mut player: Player, out: &mut impl Write) -> Result<u64> {
        loop {
            let mut written = Ok(());
            let commit = player.advance_watching(|record, decoded| {
                if written.is_ok() && self.keeps(record, decoded) {
                    written = self.write(record, &decoded.command, out);
                }
            })?;
            written.context("cannot write a temporary file")?;
            if commit.is_none_or(|commit| self.chosen.ends_at(commit)) {
                return Ok(self.output.unknown_records);
            }
        }
    }

    fn write(
        &mut self,
        record: Record<'_>,
        command: &Command<'_>,
        out: &mut impl Write,
    ) -> Result<()> {
        let note = match (command, self.chosen.source_number(record.offset)) {
            (_, Some(number)) => Some(Note::SourceFrame(number.0.try_into()?)),
            (Command::Refused { .. }, _) if !replace(&mut self.output.has_oversized, true) => {
                Some(Note::SkipOversized)
            }
            _ => None,
        };
        if let Some(note) = note {
            write_record(out, NOTE_ACTION, &note.encode())?;
        }
        self.output.unknown_records += u64::from(*command == Command::Unknown);
        Ok(write_record(out, record.action, record.payload.0)?)
    }

    fn keeps(&mut self, record: Record<'_>, decoded: &Decoded<'_>) -> bool {
        let keeps = match decoded.command {
            // An upload is kept whole or not at all, whatever else its header changes.
            Command::UploadHeader(_) | Command::Refused { .. } => {
                self.wants(record, &decoded.command)
            }
            _ => decoded.commands().any(|command| self.wants(record, command)),
        };
        for command in decoded.commands() {
            match *command {
                Command::Commit => self.output.follows_chosen = keeps,
                Command::Init(_) => self.output.seen_init = true,
                Command::Delete { node } => _ = self.output.mentioned.remove(&node),
                Command::UploadData { .. } => {}
                _ if keeps => self.output.mentioned.extend(nodes_named(command)),
                _ => {}
            }
        }
        keeps
    }

    fn wants(&self, record: Record<'_>, command: &Command<'_>) -> bool {
        let Self { profile, scope, keep_unknown, .. } = *self;
        let (offset, is_evidence) = (record.offset, scope == Scope::Evidence);
        let is_mentioned = |node| self.output.mentioned.contains(&node);
        match *command {
            Command::Commit => self.chosen.holds(offset),
            Command::Note(note) => matches!(note, Note::Remark(_) | Note::Drawing(..)),
            Command::Unknown => keep_unknown,
            // Without the uploads around it, it could be taken for data.
            Command::TooShort => {
                let is_upload =
                    profile.action(record.action).is_some_and(|it| it.operation.is_upload());
                keep_unknown && (is_evidence || !is_upload)
            }
            Command::UploadData { header, .. } => self.wants_upload(header, offset),
            Command::Refused { .. } => self.wants_upload(offset, offset),
            // An empty upload leaves no data in its node, so `Needs` may not list it.
            Command::UploadHeader(header) => {
                self.wants_upload(offset, offset)
                    || (header.shape.is_empty() && is_mentioned(header.node))
            }
            _ if is_evidence && self.chosen.holds(offset) => true,
            _ if self.needs.records.contains(&offset) => true,
            Command::Camera(_) | Command::Pose { .. } => self.needs.cameras.contains(&offset),
            _ if self.history == History::All => true,
            Command::Init(_) => !self.output.seen_init,
            Command::Ignored => self.output.follows_chosen,
            _ if self.history == History::Graph => true,
            Command::Create { node, .. } | Command::Delete { node } => is_mentioned(node),
            Command::Detach { parent, child } => is_mentioned(parent) && is_mentioned(child),
            _ => false,
        }
    }

    fn wants_upload(&self, header: ByteOffset, record: ByteOffset) -> bool {
        (self.history == History::All || self.needs.uploads.contains(&header))
            && !self.needs.is_lost(header, record)
    }
}
