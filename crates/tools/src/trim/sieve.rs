//! Copies the records that are needed, and those that undo any of them.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::mem::replace;

use anyhow::{Context, Result};
use foldhash::{HashMap, HashSet};
use vpxm_wire::capture::{ByteOffset, Record, write_record};
use vpxm_wire::protocol::{Command, Decoded, NOTE_ACTION, NodeName, Note};

use super::Trim;
use super::needs::Needs;
use super::scope::{Chosen, History, Scope};
use crate::inspect::nodes_named;

const CANNOT_WRITE: &str = "cannot write a temporary file";

pub struct Sieve<'a> {
    pub trim: &'a Trim<'a>,
    pub history: History,
    pub chosen: &'a Chosen,
    pub needs: &'a Needs,
    pub output: Sieved,
}

/// What has been written so far.
#[derive(Default)]
pub struct Sieved {
    pub unknown_records: u64,
    /// The creates that were left out, though a kept record names their nodes.
    pub lacking: Vec<ByteOffset>,
    /// The create of each live node that is not in the output.
    dropped: HashMap<NodeName, ByteOffset>,
    /// The nodes that it has named since it last deleted them.
    mentioned: HashSet<NodeName>,
    /// Whether the last commit was a chosen one.
    follows_chosen: bool,
    has_oversized: bool,
}

impl Sieve<'_> {
    /// Writes a temporary file, up to the last chosen commit.
    pub fn copy(mut self, remark: &str) -> Result<(File, Sieved)> {
        let mut player = self.trim.input.player()?;
        let mut out =
            BufWriter::with_capacity(1 << 18, tempfile::tempfile().context(CANNOT_WRITE)?);
        let profile = self.trim.input.profile.to_toml();
        for note in [Note::Profile(profile.as_bytes()), Note::Remark(remark.as_bytes())] {
            write_record(&mut out, NOTE_ACTION, &note.encode()).context(CANNOT_WRITE)?;
        }
        loop {
            let mut written = Ok(());
            let commit = player.advance_watching(|record, decoded| {
                if written.is_ok() && self.keeps(record, decoded) {
                    written = self.write(record, &decoded.command, &mut out);
                }
            })?;
            written.context(CANNOT_WRITE)?;
            if commit.is_none_or(|commit| self.chosen.ends_at(commit)) {
                out.rewind().context(CANNOT_WRITE)?;
                return Ok((out.into_inner()?, self.output));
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
        let Sieved { lacking, dropped, mentioned, follows_chosen, .. } = &mut self.output;
        if keeps && may_name_any_node(&decoded.command) {
            lacking
                .extend(record.payload.words().filter_map(|word| dropped.remove(&NodeName(word))));
        }
        for command in decoded.commands() {
            for node in keeps.then(|| nodes_named(command)).into_iter().flatten() {
                lacking.extend(dropped.remove(&node));
                mentioned.insert(node);
            }
            match *command {
                Command::Commit => *follows_chosen = keeps,
                Command::Create { node, .. } if !keeps => {
                    _ = dropped.entry(node).or_insert(record.offset)
                }
                Command::Delete { node } => {
                    dropped.remove(&node);
                    mentioned.remove(&node);
                }
                _ => {}
            }
        }
        keeps
    }

    fn wants(&self, record: Record<'_>, command: &Command<'_>) -> bool {
        let Trim { input, scope, keep_unknown, .. } = *self.trim;
        let (offset, is_evidence) = (record.offset, scope == Scope::Evidence);
        let is_mentioned = |node| self.output.mentioned.contains(&node);
        match *command {
            Command::Commit => self.chosen.holds(offset),
            Command::Note(note) => matches!(note, Note::Remark(_) | Note::Drawing(..)),
            // A later one may restart the scene.
            Command::Init(_) => true,
            Command::Unknown => keep_unknown,
            // Without the uploads around it, it could be taken for data.
            Command::TooShort => {
                let is_upload =
                    input.profile.action(record.action).is_some_and(|it| it.operation.is_upload());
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
            Command::Camera(_) | Command::Pose { .. } => {
                self.history == History::Cameras && self.needs.cameras.contains(&offset)
            }
            _ if self.history == History::All => true,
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

/// Whether a record may have words that the profile does not know to be names.
fn may_name_any_node(command: &Command<'_>) -> bool {
    use Command::*;
    matches!(command, Unknown | TooShort | Ignored | Flush(_) | Camera(_) | Pose { .. })
}
