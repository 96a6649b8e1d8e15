//! Copies the records that are needed, and those that undo any of them.

use std::io::Write;

use anyhow::{Context, Result};
use foldhash::HashSet;

use super::needs::Needs;
use crate::capture::{Record, write_record};
use crate::inspect::nodes_named;
use crate::protocol::{Command, NOTE_ACTION, NodeName, Note, Profile};
use crate::replay::Player;

pub struct Sieve<'a> {
    needs: &'a Needs,
    keep_unknown: bool,
    /// Keeps every change to the graph, for the rare frame that depends on one which has left no trace:
    /// a link that made another close a cycle, or a view that was flushed last and then deleted.
    keep_history: bool,
    /// The nodes that the output has spoken of since it last deleted them.
    mentioned: HashSet<NodeName>,
    seen_init: bool,
    /// Whether the last commit was a chosen one.
    follows_chosen: bool,
    unknown_records: u64,
}

impl<'a> Sieve<'a> {
    pub fn new(needs: &'a Needs, keep_unknown: bool, keep_history: bool) -> Self {
        Self {
            needs,
            keep_unknown,
            keep_history,
            mentioned: HashSet::default(),
            seen_init: false,
            follows_chosen: false,
            unknown_records: 0,
        }
    }

    /// Stops after the last chosen commit. Returns how many records of unknown actions it kept.
    pub fn copy(mut self, mut player: Player, out: &mut impl Write) -> Result<u64> {
        let (profile, last) =
            (player.profile().clone(), self.needs.commits.keys().next_back().copied());
        loop {
            let mut written = Ok(());
            let commit = player.advance_watching(|record, decoded| {
                if written.is_ok() && self.keeps(&profile, record, &decoded.command) {
                    written = self.write(record, out);
                }
            })?;
            written.context("cannot write a temporary file")?;
            if commit.is_none() || commit == last {
                return Ok(self.unknown_records);
            }
        }
    }

    fn write(&self, record: Record<'_>, out: &mut impl Write) -> Result<()> {
        if let Some(number) = self.needs.commits.get(&record.offset) {
            write_record(out, NOTE_ACTION, &Note::SourceFrame(number.0.try_into()?).encode())?;
        }
        Ok(write_record(out, record.action, record.payload.0)?)
    }

    fn keeps(&mut self, profile: &Profile, record: Record<'_>, command: &Command<'_>) -> bool {
        let is_needed = |offset| self.needs.records.contains(&offset);
        let is_mentioned = |node| self.mentioned.contains(&node);
        let keeps = match *command {
            Command::Commit => {
                self.follows_chosen = self.needs.commits.contains_key(&record.offset);
                self.follows_chosen
            }
            Command::Init(_) => !std::mem::replace(&mut self.seen_init, true),
            Command::Note(note) => matches!(note, Note::Remark(_)),
            Command::Ignored => self.follows_chosen,
            Command::Unknown => {
                self.unknown_records += u64::from(self.keep_unknown);
                self.keep_unknown
            }
            // Among other uploads it could be taken for data.
            Command::TooShort => {
                self.keep_unknown
                    && profile
                        .action(record.action)
                        .is_some_and(|layout| !layout.operation.is_upload())
            }
            Command::UploadData { header, .. } => return is_needed(header),
            // An empty upload leaves no texels behind to remember it by.
            Command::UploadHeader(header) => {
                is_needed(record.offset) || (header.shape.is_empty() && is_mentioned(header.node))
            }
            Command::Refused { .. } => false,
            Command::Camera(_) => is_needed(record.offset),
            _ if self.keep_history || is_needed(record.offset) => true,
            Command::Create { node, .. } | Command::Delete { node } => is_mentioned(node),
            Command::Detach { parent, child } => is_mentioned(parent) && is_mentioned(child),
            Command::Flush(_)
            | Command::Refresh(_)
            | Command::Pose { .. }
            | Command::Attach { .. } => false,
        };
        match *command {
            Command::Delete { node } => _ = self.mentioned.remove(&node),
            _ if keeps => self.mentioned.extend(nodes_named(command)),
            _ => {}
        }
        keeps
    }
}
