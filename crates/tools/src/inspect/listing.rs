//! A capture's records, filtered. It needs the framing and the decoder but no scene, so no limit stops it.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use vpxm_base::text::counted;
use vpxm_replay::{FrameSet, Input};
use vpxm_wire::capture::{Action, ByteOffset, Reader, Record};
use vpxm_wire::protocol::{
    Command, Decoder, DiagnosticKind, Diagnostics, NodeName, NodeType, Operation,
};
use vpxm_wire::scene::FrameNumber;

use super::{Description, Detail, nodes_named};

/// A record must pass every test that is set. An empty list tests nothing.
#[derive(Clone, Debug, Default)]
pub struct RecordFilter {
    /// By number: the last frame cannot be known in advance.
    pub frames: Option<FrameSet>,
    pub actions: Vec<Action>,
    /// Lets actions that the profile does not list pass the test of `actions`.
    pub unknown_actions: bool,
    /// Records that name one of these, and unknown ones with a word that may.
    pub nodes: Vec<NodeName>,
    /// Creates and flushes of these types.
    pub types: Vec<NodeType>,
    /// The records that hold these bytes. An upload's header brings its data records.
    pub offsets: Vec<ByteOffset>,
}

pub struct RecordLister {
    path: PathBuf,
    reader: Reader,
    decoder: Decoder,
    filter: RecordFilter,
    keep_going: bool,
    diagnostics: Diagnostics,
    commits: u64,
    /// The first wanted frame from `commits` on.
    next_frame: Option<FrameNumber>,
    /// Upload headers that were listed for their offset.
    headers: Vec<ByteOffset>,
}

impl RecordLister {
    pub fn new(input: &Input, filter: RecordFilter) -> Result<Self> {
        Ok(Self {
            path: input.capture.path().into(),
            reader: input.capture.reader()?,
            decoder: Decoder::new(input.profile.clone()),
            next_frame: filter.next_frame(0),
            filter,
            keep_going: input.keep_going,
            diagnostics: Diagnostics::default(),
            commits: 0,
            headers: Vec::new(),
        })
    }

    pub fn diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }

    pub fn count_frames(input: &Input) -> Result<u64> {
        let commits =
            input.profile.actions().filter(|layout| layout.operation == Operation::Commit);
        let actions = commits.map(|layout| layout.action).collect();
        let mut listing = Self::new(input, RecordFilter { actions, ..Default::default() })?;
        while listing.next_record(Detail::Brief)?.is_some() {}
        Ok(listing.commits)
    }

    /// The next record that passes the filter. Reading stops once none can.
    pub fn next_record(&mut self, detail: Detail) -> Result<Option<Description>> {
        while self.next_frame.is_some() && !self.is_past_offsets() {
            let record = match self.reader.next_record() {
                Ok(Some(record)) => record,
                Ok(None) => return self.finish().map(|()| None),
                Err(damage) => {
                    let Self { decoder, reader, diagnostics, .. } = self;
                    let skipped =
                        decoder.skip_damage(reader, &damage, self.keep_going, diagnostics);
                    skipped.map_err(|message| anyhow!("{}: {message}", self.path.display()))?;
                    continue;
                }
            };
            let decoded = self.decoder.decode(record, &mut self.diagnostics);
            let frame = FrameNumber(self.commits);
            let mut own =
                decoded.commands().filter(|command| !matches!(command, Command::Refresh(_)));
            let passes = self.next_frame == Some(frame)
                && own.any(|command| self.filter.passes(record, command))
                && self.filter.holds_offset(record, &decoded.command, &mut self.headers);
            if decoded.command == Command::Commit {
                self.commits += 1;
                self.next_frame = self.filter.next_frame(self.commits);
            }
            if passes {
                let profile = self.decoder.profile();
                return Ok(Some(Description::new(profile, record, &decoded, frame, detail)));
            }
        }
        Ok(None)
    }

    fn is_past_offsets(&self) -> bool {
        self.filter.offsets.iter().max().is_some_and(|&last| self.reader.position() > last)
            && !self.decoder.unfinished_uploads().any(|(_, header)| self.headers.contains(&header))
    }

    fn finish(&mut self) -> Result<()> {
        match self.reader.cut() {
            Some(offset) => self.diagnostics.add(DiagnosticKind::Cut, offset),
            None => self.decoder.abandon_uploads(&mut self.diagnostics),
        }
        let (path, end) = (self.path.display(), self.reader.position());
        self.filter.frames.iter().try_for_each(|it| it.ensure_within(self.commits, &self.path))?;
        if let Some(offset) = self.filter.offsets.iter().find(|&&offset| offset >= end) {
            bail!("{path}: there is no byte {offset}: the capture has {}", counted(end, "byte"));
        }
        Ok(())
    }
}

impl RecordFilter {
    fn next_frame(&self, from: u64) -> Option<FrameNumber> {
        let from = FrameNumber(from);
        self.frames.as_ref().map_or(Some(from), |frames| frames.next_from(from))
    }

    fn passes(&self, record: Record<'_>, command: &Command<'_>) -> bool {
        let is_unknown = matches!(command, Command::Unknown);
        let has_action = (self.actions.is_empty() && !self.unknown_actions)
            || self.actions.contains(&record.action)
            || (self.unknown_actions && is_unknown);
        let has_type = match command {
            Command::Create { kind, .. } => self.types.contains(kind),
            Command::Flush(flush) => self.types.contains(&flush.kind),
            _ => false,
        };
        let is_wanted = |name| self.nodes.contains(&name);
        let has_node = || {
            nodes_named(command).into_iter().any(is_wanted)
                || (is_unknown && record.payload.words().map(NodeName).any(is_wanted))
        };
        has_action && (has_type || self.types.is_empty()) && (self.nodes.is_empty() || has_node())
    }

    fn holds_offset(
        &self,
        record: Record<'_>,
        command: &Command<'_>,
        headers: &mut Vec<ByteOffset>,
    ) -> bool {
        let bytes = record.offset.0..record.end().0;
        let holds = self.offsets.iter().any(|offset| bytes.contains(&offset.0));
        match command {
            Command::UploadHeader(_) if holds => headers.push(record.offset),
            Command::UploadData { header, .. } if headers.contains(header) => return true,
            _ => {}
        }
        holds || self.offsets.is_empty()
    }
}
