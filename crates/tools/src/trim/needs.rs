//! Which records the chosen frames depend on, or would under a better profile.
//!
//! This goes by the commands alone, not by the scene that they make, as a wrong profile makes a wrong
//! scene. Each record is filed under a node and an [`Aspect`]. It is needed unless a later record on that
//! aspect, or the node's delete, comes before the next chosen commit.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::ops::Range;

use anyhow::Result;
use foldhash::HashSet;
use twox_hash::XxHash3_64;
use vpxm_replay::Player;
use vpxm_wire::capture::{Action, ByteOffset, Payload, Record};
use vpxm_wire::protocol::{Command, Decoded, Fields, NodeName, NodeType, as_float};

use super::scope::{Chosen, Scope};

#[derive(Default)]
pub struct Needs {
    pub records: HashSet<ByteOffset>,
    /// Each view's latest camera, whether or not a chosen frame looks through it.
    pub cameras: HashSet<ByteOffset>,
    /// By their headers.
    pub uploads: HashSet<ByteOffset>,
    /// Where damage was skipped, in order.
    damage: Vec<ByteOffset>,
    /// The header of each upload that never arrived whole, and the next header of its action.
    unfinished: BTreeMap<ByteOffset, ByteOffset>,
}

impl Needs {
    pub fn gather(mut player: Player, chosen: &Chosen, scope: Scope) -> Result<Self> {
        let (live, headers, views, needs) = Default::default();
        let mut tracker = Tracker { chosen, scope, live, headers, views, needs };
        while player
            .advance_watching(|record, decoded| tracker.observe(record, decoded))?
            .is_some_and(|commit| !chosen.ends_at(commit))
        {}
        Ok(Self { damage: player.skipped_damage().to_vec(), ..tracker.needs })
    }

    /// Whether this record of an upload had no effect because of damage. The output has none, so there
    /// the record might have one.
    pub fn is_lost(&self, header: ByteOffset, record: ByteOffset) -> bool {
        self.is_damaged(header..self.unfinished.get(&header).copied().unwrap_or(record))
    }

    fn is_damaged(&self, bytes: Range<ByteOffset>) -> bool {
        let next = self.damage.partition_point(|&offset| offset < bytes.start);
        self.damage.get(next).is_some_and(|offset| bytes.contains(offset))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Aspect {
    /// The first. The sieve keeps any later one, which erases the node.
    Create,
    /// The first, which sets the drawing order.
    FirstFlush,
    FirstFlushSinceCreate,
    LatestFlush,
    Flush(NodeType),
    Rotation,
    Position,
    /// With the record's [`fingerprint`].
    Camera(u64),
    /// The first since a detach, which sets the order of the children.
    FirstAttach(NodeName),
    Attach(NodeName),
    /// The same record, filed under the child, so that the child's delete finds the link.
    AttachTo(NodeName),
    /// Filed under the child, with its sibling.
    AttachBeside(NodeName),
    /// The latest to begin, which may be unfinished or refused.
    UploadHeader(Action),
    /// The latest to arrive whole.
    Upload(Action),
}

#[derive(Clone, Copy)]
struct Filed {
    offset: ByteOffset,
    /// For an upload, its node's flush before it, which may give its format.
    flush: Option<ByteOffset>,
}

struct Tracker<'a> {
    chosen: &'a Chosen,
    scope: Scope,
    /// What has come since the last chosen commit, and still holds.
    live: BTreeMap<(NodeName, Aspect), Filed>,
    /// The latest header of each upload action.
    headers: BTreeMap<Action, Filed>,
    views: HashSet<NodeName>,
    needs: Needs,
}

impl Tracker<'_> {
    fn observe(&mut self, record: Record<'_>, decoded: &Decoded<'_>) {
        // An upload may end at its own header, or at the next one.
        let before = self.headers.get(&record.action).copied();
        decoded.commands().for_each(|command| self.file(record, command));
        if let Some(upload) = &decoded.upload {
            self.needs.unfinished.remove(&upload.offset);
            let headers = self.headers.iter().map(|(&action, &entry)| (action, entry));
            let mut headers = headers.chain(before.map(|entry| (record.action, entry)));
            if let Some((action, entry)) = headers.find(|(_, it)| it.offset == upload.offset) {
                self.live.insert((upload.header.node, Aspect::Upload(action)), entry);
            }
        }
    }

    fn file(&mut self, record: Record<'_>, command: &Command<'_>) {
        let entry = Filed { offset: record.offset, flush: None };
        let live = &mut self.live;
        match *command {
            Command::Create { node, .. } => {
                live.entry((node, Aspect::Create)).or_insert(entry);
                live.remove(&(node, Aspect::FirstFlushSinceCreate));
            }
            Command::Delete { node } => self.forget(node),
            Command::Flush(ref flush) => {
                self.views.extend(matches!(flush.fields, Fields::View(_)).then_some(flush.node));
                for aspect in [Aspect::FirstFlush, Aspect::FirstFlushSinceCreate] {
                    live.entry((flush.node, aspect)).or_insert(entry);
                }
                for aspect in [Aspect::LatestFlush, Aspect::Flush(flush.kind)] {
                    live.insert((flush.node, aspect), entry);
                }
            }
            Command::Pose { node, rotation, position } => {
                live.extend(rotation.map(|_| ((node, Aspect::Rotation), entry)));
                live.extend(position.map(|_| ((node, Aspect::Position), entry)));
            }
            Command::Camera(camera) => {
                let print = (self.scope == Scope::Evidence).then(|| fingerprint(record.payload));
                let aspect = Aspect::Camera(print.unwrap_or_default());
                live.insert((camera.view.unwrap_or_default(), aspect), entry);
            }
            Command::Attach { parent, child } => {
                live.entry((parent, Aspect::FirstAttach(child))).or_insert(entry);
                live.insert((parent, Aspect::Attach(child)), entry);
                live.insert((child, Aspect::AttachTo(parent)), entry);
            }
            Command::AttachBeside { sibling, child } => {
                live.insert((child, Aspect::AttachBeside(sibling)), entry);
            }
            // The latest attach stays, as a node that was detached may differ from one that had no parent.
            Command::Detach { parent, child } => {
                live.remove(&(parent, Aspect::FirstAttach(child)));
            }
            Command::UploadHeader(header) => {
                self.begin_upload(header.node, record);
                self.needs.unfinished.insert(record.offset, ByteOffset(u64::MAX));
            }
            Command::Refused { node, .. } => self.begin_upload(node, record),
            Command::UploadData { header, .. } => self.keep_if_chosen(header, record),
            Command::Commit if self.chosen.holds(record.offset) => self.keep_live(),
            _ => {}
        }
    }

    fn begin_upload(&mut self, node: NodeName, record: Record<'_>) {
        let flush = self.live.get(&(node, Aspect::LatestFlush)).map(|flush| flush.offset);
        let entry = Filed { offset: record.offset, flush };
        self.live.insert((node, Aspect::UploadHeader(record.action)), entry);
        if let Some(previous) = self.headers.insert(record.action, entry) {
            self.needs.unfinished.entry(previous.offset).and_modify(|end| *end = record.offset);
        }
        self.keep_if_chosen(record.offset, record);
    }

    /// An upload is kept whole if any of it lies in a chosen frame.
    fn keep_if_chosen(&mut self, header: ByteOffset, record: Record<'_>) {
        if self.scope == Scope::Evidence && self.chosen.holds(record.offset) {
            self.needs.uploads.insert(header);
        }
    }

    fn forget(&mut self, node: NodeName) {
        self.views.remove(&node);
        let aspects = (node, Aspect::Create)..=(node, Aspect::Upload(Action(u32::MAX)));
        let forgotten: Vec<_> = self.live.extract_if(aspects, |_, _| true).collect();
        for ((_, aspect), _) in forgotten {
            match aspect {
                Aspect::Attach(child) => _ = self.live.remove(&(child, Aspect::AttachTo(node))),
                Aspect::AttachTo(parent) => {
                    self.live.remove(&(parent, Aspect::FirstAttach(node)));
                    self.live.remove(&(parent, Aspect::Attach(node)));
                }
                _ => {}
            }
        }
    }

    fn keep_live(&mut self) {
        let needs = &mut self.needs;
        for ((node, aspect), Filed { offset, flush }) in std::mem::take(&mut self.live) {
            needs.records.extend(flush);
            let set = match aspect {
                Aspect::UploadHeader(_) | Aspect::Upload(_) if self.scope != Scope::Evidence => {
                    continue;
                }
                Aspect::UploadHeader(_) | Aspect::Upload(_) => &mut needs.uploads,
                Aspect::Camera(_) => &mut needs.cameras,
                Aspect::Rotation | Aspect::Position if self.views.contains(&node) => {
                    &mut needs.cameras
                }
                _ => &mut needs.records,
            };
            set.insert(offset);
        }
    }
}

/// What the profile takes for a camera may pose any number of nodes. So one such record replaces another
/// only if they agree in their length and in every word that could be a name or a count.
fn fingerprint(payload: Payload<'_>) -> u64 {
    let mut hasher = XxHash3_64::new();
    for word in payload.words() {
        hasher.write_u32(if as_float(word).is_some() { 0 } else { word });
    }
    hasher.finish()
}
