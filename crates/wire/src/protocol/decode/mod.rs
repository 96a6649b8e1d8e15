//! The one decoder, shared by replay and every inspection command.

mod action;
mod node;
mod watch;

use self::watch::{Reporter, Watch};
use super::kept::{KeptRecords, RecordKind};
use super::profile::{Context, Trace, Varied, Words};
use super::upload::{Assembly, Header};
use super::{
    ActionLayout, Command, DiagnosticKind, Diagnostics, Field, Fields, Flush, Layouts, NOTE_ACTION,
    NodeName, NodeType, Note, Operation, Profile, Refresh, Subject, Upload, UploadHeader,
};
use crate::capture::{Action, ByteOffset, Damage, Payload, Reader, Record};

/// A record's meaning, and the upload that it completes, if any.
#[derive(Debug, Default)]
pub struct Decoded<'a> {
    pub command: Command<'a>,
    /// Further commands of the same record. A commit's are the refreshes that must come before it.
    pub more: Vec<Command<'a>>,
    pub upload: Option<Upload>,
    pub layouts: Layouts,
}

impl<'a> Decoded<'a> {
    /// All of the record's commands, in order.
    #[inline]
    pub fn commands(&self) -> impl Iterator<Item = &Command<'a>> {
        let is_commit = matches!(self.command, Command::Commit);
        let (before, after) = self.more.split_at(if is_commit { self.more.len() } else { 0 });
        before.iter().chain([&self.command]).chain(after)
    }
}

#[derive(Clone)]
pub struct Decoder {
    profile: Profile,
    /// The latest upload of each upload action.
    uploads: Vec<(Action, Assembly)>,
    /// Empty unless the profile reads a field from another record than its own.
    kept: KeptRecords,
    watch: Watch,
    trace: Trace,
}

/// The state of decoding one record.
struct Pass<'p, 'a> {
    record: Record<'a>,
    context: Context<'p>,
    watch: &'p mut Watch,
    reporter: Reporter<'p>,
}

/// Decodes under `rel410`.
impl Default for Decoder {
    fn default() -> Self {
        Self::new(Profile::rel410())
    }
}

impl Decoder {
    pub fn new(profile: Profile) -> Self {
        let (kept, watch, trace) = Default::default();
        Self { profile, uploads: Vec::new(), kept, watch, trace }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The uploads that have begun but are not whole, with the offsets of their headers.
    pub fn unfinished_uploads(&self) -> impl Iterator<Item = (UploadHeader, ByteOffset)> {
        let open = self.uploads.iter().filter(|(_, upload)| upload.is_under_way());
        open.map(|(_, upload)| (upload.header.public, upload.offset))
    }

    /// Gives up on the uploads under way: at the end of the capture, or where records were lost.
    pub fn abandon_uploads(&mut self, diagnostics: &mut Diagnostics) {
        self.uploads.iter_mut().for_each(|(_, upload)| upload.abandon(diagnostics));
    }

    /// Drops what it holds from before a restart.
    pub fn forget_before(&mut self, init: ByteOffset, diagnostics: &mut Diagnostics) {
        let older = self.uploads.extract_if(.., |(_, upload)| upload.offset < init);
        older.for_each(|(_, mut upload)| upload.abandon(diagnostics));
        self.kept.forget_before(init);
        self.watch = Watch::default();
    }

    /// With `keep_going`, moves the reader past damage and notes the loss. Otherwise, or if no valid record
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
        diagnostics
            .add(DiagnosticKind::Lost(format!("{damage}; {lost} bytes were skipped")), offset);
        Ok(())
    }

    #[inline]
    pub fn decode<'a>(&mut self, record: Record<'a>, diagnostics: &mut Diagnostics) -> Decoded<'a> {
        let mut decoded = Decoded::default();
        self.decode_into(record, diagnostics, &mut decoded);
        decoded
    }

    /// Fills in a default `decoded`, as a replay cannot afford to move one.
    #[inline(always)]
    pub fn decode_into<'a>(
        &mut self,
        record: Record<'a>,
        diagnostics: &mut Diagnostics,
        decoded: &mut Decoded<'a>,
    ) {
        let is_due = |(action, upload): &&mut (Action, Assembly)| {
            *action == record.action && upload.is_due(record.payload)
        };
        match self.uploads.iter_mut().find(is_due) {
            Some((_, upload)) => {
                let mut reporter =
                    Reporter { profile: &self.profile, offset: record.offset, diagnostics };
                add_data(upload, record.payload, &mut reporter, decoded);
            }
            None => self.decode_by_layout(record, diagnostics, decoded),
        }
    }

    fn decode_by_layout<'a>(
        &mut self,
        record: Record<'a>,
        diagnostics: &mut Diagnostics,
        decoded: &mut Decoded<'a>,
    ) {
        let Record { offset, action, payload } = record;
        let Self { profile, uploads, kept, watch, trace } = self;
        let Some(layout) = profile.action(action) else {
            let note = (action == NOTE_ACTION).then(|| Note::decode(payload)).flatten();
            decoded.command = note.map_or(Command::Unknown, Command::Note);
            if note.is_none() {
                diagnostics.add(DiagnosticKind::UnknownAction(action), offset);
            }
            return;
        };
        let context = Context { kept, node: None, null: profile.rules().null, trace };
        let mut pass =
            Pass { record, context, watch, reporter: Reporter { profile, offset, diagnostics } };
        let may_be_upload = layout.operation.is_upload() || layout.variants.is_some();
        let layout = select(layout, payload, &mut pass.context);
        decoded.layouts.action = Some(layout.words.id);
        let mut flushed_type = None;
        if !(may_be_upload && pass.upload(layout, uploads, decoded)) {
            match layout.operation {
                Operation::Flush => flushed_type = pass.flush(layout, decoded),
                _ => pass.action(layout, decoded),
            }
        }
        if matches!(decoded.command, Command::TooShort) {
            let kind = flushed_type
                .map_or(DiagnosticKind::ShortRecord(action), DiagnosticKind::ShortFlush);
            diagnostics.add(kind, offset);
        }
        if self.profile.keeps_records() {
            self.keep(record, decoded);
        }
        if !self.trace.is_empty() {
            self.report_trace(&decoded.command, offset, diagnostics);
        }
    }

    fn keep(&mut self, record: Record<'_>, decoded: &mut Decoded<'_>) {
        let Self { kept, trace, .. } = self;
        for command in decoded.commands() {
            match *command {
                Command::Flush(Flush { node, kind, .. }) => {
                    kept.keep(node, RecordKind::Flush, Subject::Type(kind), record);
                    kept.set_sources(node, &trace.sources);
                }
                Command::UploadHeader(UploadHeader { node, shape, .. }) => {
                    kept.keep(node, shape.into(), Subject::Action(record.action), record)
                }
                Command::Create { node, .. } => kept.create(node),
                Command::Delete { node } => kept.delete(node),
                _ => {}
            }
        }
        if decoded.command == Command::Commit {
            decoded.more = self.refreshes();
        }
    }

    /// Decodes again each node whose borrowed fields have changed. A commit includes these, so a
    /// node that many read costs no more for being flushed often. Call it when the records end.
    pub fn refreshes(&mut self) -> Vec<Command<'static>> {
        let Self { profile, kept, trace, .. } = self;
        let (missing, mut refreshes) = (trace.missing, Vec::new());
        for node in kept.take_stale_readers() {
            let Some(record) = kept.get(node, RecordKind::Flush) else { continue };
            let Subject::Type(kind) = record.subject else { continue };
            let Some(layout) = profile.node_type(kind) else { continue };
            let (payload, first_source) = (record.payload(), trace.sources.len());
            let mut context = Context { kept, node: Some(node), null: profile.rules().null, trace };
            let layout = layout.select(payload, &mut context);
            let mut flush = Flush::new(node, kind, layout.defaults.clone());
            let (mut rotation, mut position) = (None, None);
            node::decode_fields(layout, payload, &mut context, &mut flush, |turned, moved| {
                (rotation, position) = (turned, moved)
            });
            refreshes.push(Command::Refresh(Box::new(Refresh { flush, rotation, position })));
            kept.set_sources(node, &trace.sources[first_source..]);
        }
        trace.missing = missing;
        refreshes
    }

    #[cold]
    fn report_trace(
        &mut self,
        command: &Command<'_>,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) {
        let Trace { unlisted, sources, reads, borrowed, missing } = &mut self.trace;
        unlisted.dedup();
        for (key, value) in unlisted.drain(..) {
            diagnostics.add(DiagnosticKind::UnlistedValue { key, value }, offset);
        }
        for (subject, word, mask) in reads.drain(..) {
            diagnostics.unread(subject).explain(word.into(), mask);
        }
        // A flush is decoded again when the record that it lacks arrives. Other records are not.
        if missing.take().is_some() && !matches!(command, Command::Flush(_)) {
            diagnostics.add(DiagnosticKind::MissingRecord, offset);
        }
        sources.clear();
        borrowed.clear();
    }
}

/// The variant that applies. It may depend on the other records of the node that this one names.
#[inline(always)]
fn select<'l>(
    layout: &'l ActionLayout,
    payload: Payload<'_>,
    context: &mut Context<'_>,
) -> &'l ActionLayout {
    if layout.variants.is_some() {
        context.node = layout.words.word(Field::Node, payload, context).map(NodeName);
    }
    layout.select(payload, context)
}

impl<'a> Pass<'_, 'a> {
    /// Fills in `decoded`, unless the payload is too short. Returns the type, if that much is there.
    #[inline(always)]
    fn flush(&mut self, action: &ActionLayout, decoded: &mut Decoded<'a>) -> Option<NodeType> {
        let (payload, context) = (self.record.payload, &mut self.context);
        let node = NodeName(action.words.word(Field::Node, payload, context)?);
        let kind = NodeType(action.words.word(Field::Type, payload, context)?);
        context.node = Some(node);
        let layout = self.reporter.profile.node_type(kind).map(|it| it.select(payload, context));
        if layout.is_some_and(|layout| payload.0.len() < layout.least_bytes) {
            return Some(kind);
        }
        let fields = layout.map_or(Fields::None, |layout| layout.defaults.clone());
        decoded.command = Command::Flush(Flush::new(node, kind, fields));
        let Command::Flush(flush) = &mut decoded.command else { unreachable!() };
        if let Some(layout) = layout {
            decoded.layouts.node = Some(layout.words.id);
            node::decode_fields(layout, payload, context, flush, |rotation, position| {
                decoded.more.push(Command::Pose { node, rotation, position })
            });
            flush.label = layout.words.get(Field::Label).map_or(&[], |word| payload.text(word));
            if let Some(repeat) = &layout.repeat {
                let entry = |start| (repeat.entry.id, start..start + repeat.entry.stride);
                decoded.layouts.entries.extend(repeat.starts(payload, context).map(entry));
            }
        }
        self.watch_flush(flush, &action.words, layout);
        Some(kind)
    }

    /// Returns whether the record belongs to an upload. `decoded` is left alone for a header that is too short.
    #[inline(never)]
    fn upload(
        &mut self,
        layout: &ActionLayout,
        uploads: &mut Vec<(Action, Assembly)>,
        decoded: &mut Decoded<'a>,
    ) -> bool {
        let Record { offset, action, payload } = self.record;
        let (profile, words) = (self.reporter.profile, layout.header_words(payload));
        let header = Header::decode(profile, layout, words, payload, &mut self.context);
        let mut latest = uploads.iter_mut().find(|(it, _)| *it == action).map(|(_, upload)| upload);
        if let Some(upload) = latest.take_if(|upload| upload.takes(payload, header.as_ref())) {
            // What was looked up for it as a header does not count.
            *self.context.trace = Trace::default();
            add_data(upload, payload, &mut self.reporter, decoded);
            return true;
        }
        let Some(header) = header else { return layout.operation.is_upload() };
        decoded.layouts.action = Some(words.id);
        self.watch_header(layout, words);
        let floats = header.public.shape.words_per_item();
        if header.public.vertex().is_some_and(|it| profile.word_map(it).words.end > floats) {
            self.reporter.report(DiagnosticKind::ShortVertex(floats as u32));
        }
        let (public, limits) = (header.public, header.check_limits());
        let upload = match latest {
            Some(upload) => {
                if let Some(short) = upload.close(self.reporter.diagnostics) {
                    decoded.upload = Some(short);
                }
                *upload = Assembly::new(header, offset);
                upload
            }
            None => {
                uploads.push((action, Assembly::new(header, offset)));
                &mut uploads.last_mut().expect("one was just added").1
            }
        };
        decoded.command = match limits {
            Ok(()) => Command::UploadHeader(public),
            Err(why) => {
                upload.refuse();
                Command::Refused { node: public.node, why }
            }
        };
        if limits.is_ok() && public.shape.is_empty() {
            decoded.upload = upload.finish(Vec::new()).0.map(|words| upload.upload(words));
        }
        decoded.upload.iter().for_each(|upload| self.reporter.upload(upload));
        true
    }

    fn watch_header(&mut self, layout: &ActionLayout, words: &Words) {
        let payload = self.record.payload;
        if words.explained.covers(payload.word_count()) {
            return;
        }
        let unread = &mut self.watch.unread;
        words.explained.outside(payload, usize::MAX, unread);
        if let Some(restated) = layout.restated_sizes(words, payload) {
            restated.iter().for_each(|&word| _ = unread.get_mut(word).map(std::mem::take));
        }
        self.watch.compare((Subject::Action(layout.action), words.id), None, &mut self.reporter);
    }
}

fn add_data(
    upload: &mut Assembly,
    payload: Payload<'_>,
    reporter: &mut Reporter<'_>,
    decoded: &mut Decoded<'_>,
) {
    decoded.command =
        Command::UploadData { node: upload.header.public.node, header: upload.offset };
    decoded.layouts.action = Some(upload.header.layout);
    if let Some(words) = upload.push(payload, reporter.offset, reporter.diagnostics) {
        reporter.upload(decoded.upload.insert(upload.upload(words)));
    }
}
