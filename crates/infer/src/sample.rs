//! The records that inference keeps, within fixed bounds, and the nodes that their names stand for.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use vpxm_wire::capture::{Action, Record};
use vpxm_wire::protocol::{
    Command, Decoder, NodeType, Operation, Role, Subject, Upload, UploadShape,
};

use crate::score::Bits;

const MAX_STRUCT_WORDS: usize = 128;
/// Of another record, and of an upload.
const MAX_RECORD_WORDS: usize = 1 << 14;
/// Of types, and of unknown actions. The real protocol has a few dozen.
const MAX_KINDS: usize = 256;
/// Beyond this many, a node's latest flush replaces the one before.
const MAX_FLUSHES: usize = 256;
/// Links and deletes are no longer than this. They are all kept, as each one changes the graph.
const SHORT_RECORD_WORDS: usize = 8;
/// Of one action's longer records and uploads. It starts afresh whenever the number of nodes has doubled.
const ALLOWANCE: usize = 1 << 18;
const MAX_WORDS: usize = 1 << 24;

/// An index into [`Sample::nodes`]. A name that is used again gets a new one.
pub type Id = u32;

/// A place in the capture.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    pub frame: u64,
    pub offset: u64,
}

impl Time {
    pub const NEVER: Self = Self { frame: u64::MAX, offset: u64::MAX };
}

/// A record's payload.
#[derive(Clone, Default)]
pub struct Row {
    pub time: Time,
    pub words: Box<[u32]>,
}

pub struct Node {
    pub name: u32,
    pub kind: NodeType,
    pub role: Option<Role>,
    pub created: Time,
    /// When its name was given to another node, or the host restarted; and whether it was the former.
    pub replaced: Time,
    pub is_reused: bool,
    /// Its latest flush, upload or `list_add`.
    pub touched: Time,
    /// The last one of each frame, where that changed anything.
    pub flushes: Vec<Row>,
    is_created: bool,
    /// The first vertices and the first polygons that it was sent.
    parts: [Option<Box<Part>>; 2],
}

pub struct Part {
    pub action: Action,
    pub header: Row,
    /// The geometry's flush as it stood.
    pub flush: Box<[u32]>,
    /// As the header says. `data` may hold fewer.
    pub items: usize,
    pub item_words: usize,
    pub data: Vec<u32>,
}

#[derive(Default)]
pub struct Sample {
    pub nodes: Vec<Node>,
    pub types: BTreeMap<NodeType, Vec<Id>>,
    /// The camera's, and the unknown ones.
    pub actions: BTreeMap<Action, Vec<Row>>,
    pub commits: u64,
    /// The frames in which a node or a link may have changed.
    pub busy_frames: Vec<u64>,
    list_adds: Vec<(Time, [u32; 2])>,
    /// The latest init, until it turns out to be a restart; and the first node since the last restart.
    init: Option<Time>,
    first_node: usize,
    decoder: Decoder,
    names: HashMap<u32, Vec<Id>>,
    headers: BTreeMap<Action, Row>,
    words: usize,
    spent: BTreeMap<Action, usize>,
}

impl Sample {
    /// Whether it has taken all the memory that it may.
    pub fn is_full(&self) -> bool {
        self.nodes.len() > vpxm_base::limits::NODES || self.words > MAX_WORDS
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn role(&self, kind: NodeType) -> Option<Role> {
        self.decoder.profile().node_type(kind).and_then(|layout| layout.role)
    }

    pub fn is(&self, id: Id, role: Role) -> bool {
        self.node(id).role == Some(role)
    }

    pub fn kind_of(&self, role: Role) -> Option<NodeType> {
        self.types.keys().copied().find(|&kind| self.role(kind) == Some(role))
    }

    /// As in "type 5 (dcs)".
    pub fn title(&self, kind: NodeType) -> String {
        Subject::Type(kind).title(self.decoder.profile())
    }

    pub fn of_kind(&self, kind: NodeType) -> &[Id] {
        self.types.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub fn of_role(&self, role: Role) -> &[Id] {
        self.kind_of(role).map_or(&[], |kind| self.of_kind(kind))
    }

    pub fn flushes(&self, kind: NodeType) -> Vec<&[u32]> {
        let rows = self.of_kind(kind).iter().flat_map(|&id| &self.node(id).flushes);
        rows.map(|row| &*row.words).collect()
    }

    /// Each geometry's vertices and polygons.
    pub fn meshes(&self) -> impl Iterator<Item = (&Part, Option<&Part>)> {
        let whole = self.nodes.iter().filter(|node| self.is_whole(node.created.frame));
        whole.filter_map(|it| Some((it.parts[0].as_deref()?, it.parts[1].as_deref())))
    }

    /// Whether `rel410` gives this word of a flush a meaning. The first two are the name and the type.
    pub fn is_known(&self, (kind, word): (NodeType, usize)) -> bool {
        let layout = self.decoder.profile().node_type(kind);
        word < 2 || layout.is_some_and(|it| it.words.spans().any(|(_, span)| span.contains(&word)))
    }

    /// Of the `actions`, only the camera's is known.
    pub fn is_camera(&self, action: Action) -> bool {
        self.decoder.profile().action(action).is_some()
    }

    /// Every node that has had this name, oldest first.
    pub fn nodes_named(&self, name: u32) -> &[Id] {
        self.names.get(&name).filter(|_| name != 0).map_or(&[], |ids| ids)
    }

    /// A record may name a node that is made later in the same frame.
    pub fn find(&self, name: u32, time: Time) -> Option<Id> {
        let ids = self.nodes_named(name);
        let created = ids.partition_point(|&id| self.node(id).created <= time);
        let &id = ids.get(created.saturating_sub(1))?;
        (self.node(id).created.frame <= time.frame).then_some(id)
    }

    /// The evidence that words which name these nodes are names. A flag or a count may equal a small one.
    pub fn name_bits(&self, ids: impl Iterator<Item = Id>) -> Bits {
        let bits = |name: u32| (libm::log2f(name as Bits) - 2.0).clamp(0.5, 12.0);
        ids.map(|id| self.node(id).name).unique().take(48).map(bits).sum::<Bits>().min(24.0)
    }

    /// The parent and the child of each `list_add`.
    pub fn listed(&self) -> impl Iterator<Item = (Time, [Id; 2])> {
        let all = self.list_adds.iter();
        all.filter_map(|&(time, [a, b])| Some((time, [self.find(a, time)?, self.find(b, time)?])))
    }

    /// What follows the last commit may name nodes that were cut off. It counts only if every dcs is there.
    pub fn is_whole(&self, frame: u64) -> bool {
        let first = || self.of_role(Role::Dcs).first().map(|&id| self.node(id).created.frame);
        frame < self.commits || first().is_none_or(|first| first >= self.commits)
    }

    pub fn observe(&mut self, record: Record<'_>) {
        let (action, time) = (record.action, Time { frame: self.commits, offset: record.offset.0 });
        let row = |most| Row { time, words: record.payload.words().take(most).collect() };
        // Replay reports what is odd about a record.
        let decoded = self.decoder.decode(record, &mut Default::default());
        match decoded.command {
            Command::Create { node, kind } => _ = self.find_or_add(node.0, kind, time, true),
            Command::Flush(flush) => {
                if let Some(id) = self.find_or_add(flush.node.0, flush.kind, time, false) {
                    self.keep_flush(id, row(MAX_STRUCT_WORDS));
                }
            }
            Command::Attach { parent, child } => {
                self.list_adds.push((time, [parent.0, child.0]));
                self.find(child.0, time).inspect(|&id| self.nodes[id as usize].touched = time);
                self.spend(0, true);
            }
            Command::Init(_) => self.init = Some(time),
            Command::Commit => self.commits += 1,
            Command::UploadHeader(_) => _ = self.headers.insert(action, row(16)),
            Command::UploadData { .. } | Command::Note(_) | Command::Ignored => {}
            _ => self.keep_record(action, row(MAX_RECORD_WORDS)),
        }
        decoded.upload.into_iter().for_each(|upload| self.keep_upload(action, upload, time));
    }

    fn spend(&mut self, words: usize, is_busy: bool) {
        self.words += words + size_of::<Row>() / 4;
        if is_busy && self.busy_frames.last() != Some(&self.commits) {
            self.busy_frames.push(self.commits);
        }
    }

    /// Whether an action's allowance has room for more.
    fn allow(&mut self, action: Action, words: usize) -> bool {
        let spent = self.spent.entry(action).or_default();
        std::mem::replace(spent, spent.saturating_add(words)) < ALLOWANCE
    }

    /// The node that a create or a flush is about. A second create, or another type, makes a new one.
    fn find_or_add(&mut self, name: u32, kind: NodeType, time: Time, creates: bool) -> Option<Id> {
        if let Some(&id) = self.names.get(&name).and_then(|ids| ids.last()) {
            let node = &mut self.nodes[id as usize];
            if node.kind == kind && !(creates && node.is_created) {
                node.is_created |= creates;
                return Some(id);
            }
            if let Some(init) = self.init.take_if(|init| node.created < *init) {
                let end = self.nodes.partition_point(|node| node.created < init);
                let earlier = &mut self.nodes[std::mem::replace(&mut self.first_node, end)..end];
                earlier.iter_mut().for_each(|node| node.replaced = node.replaced.min(init));
            } else if node.replaced == Time::NEVER {
                (node.replaced, node.is_reused) = (time, true);
            }
        }
        let (id, role) = (self.nodes.len() as Id, self.role(kind));
        if role.is_none() && self.types.len() >= MAX_KINDS && !self.types.contains_key(&kind) {
            return None;
        }
        self.nodes.push(Node {
            name,
            kind,
            role,
            created: time,
            replaced: Time::NEVER,
            is_reused: false,
            touched: time,
            flushes: Vec::new(),
            is_created: creates,
            parts: [None, None],
        });
        self.names.entry(name).or_default().push(id);
        self.types.entry(kind).or_default().push(id);
        self.spend(0, true);
        if id.is_power_of_two() {
            self.spent.clear();
        }
        Some(id)
    }

    fn keep_flush(&mut self, id: Id, row: Row) {
        let (node, words) = (&mut self.nodes[id as usize], row.words.len());
        node.touched = row.time;
        let is_at_limit = node.flushes.len() == MAX_FLUSHES;
        match node.flushes.last_mut() {
            Some(last) if last.words == row.words => {}
            Some(last) if is_at_limit || last.time.frame == row.time.frame => *last = row,
            _ => {
                node.flushes.push(row);
                self.spend(words, true);
            }
        }
    }

    fn keep_record(&mut self, action: Action, row: Row) {
        let operation = self.decoder.profile().action(action).map(|layout| layout.operation);
        let names_any = row.words.iter().take(16).any(|&word| !self.nodes_named(word).is_empty());
        let has_room = row.words.len() <= SHORT_RECORD_WORDS || self.allow(action, row.words.len());
        let is_listed = self.actions.contains_key(&action) || self.actions.len() < MAX_KINDS;
        if matches!(operation, None | Some(Operation::Camera)) && is_listed && has_room {
            self.spend(row.words.len(), names_any && operation.is_none());
            self.actions.entry(action).or_default().push(row);
        }
    }

    fn keep_upload(&mut self, action: Action, Upload { header, words, .. }: Upload, time: Time) {
        let Some(id) = self.find(header.node.0, time).map(|id| id as usize) else { return };
        let index = usize::from(!matches!(header.shape, UploadShape::Vertices { .. }));
        let item_words = header.shape.words_per_item().max(1);
        let items = words.len() / item_words;
        let data = &words[..items.min(MAX_RECORD_WORDS.div_ceil(item_words)) * item_words];
        // Vertices that were kept need their polygons, or they would seem to have none.
        let has_room = self.nodes[id].parts[0].is_some() || self.allow(action, data.len() + 64);
        let node = &mut self.nodes[id];
        node.touched = time;
        if has_room && items > 0 && node.parts[index].is_none() {
            let flush = node.flushes.last().cloned().unwrap_or_default().words;
            let header = self.headers.get(&action).cloned().unwrap_or_default();
            let part = Part { action, header, flush, items, item_words, data: data.to_vec() };
            node.parts[index] = Some(Box::new(part));
            self.spend(data.len() + MAX_STRUCT_WORDS, false);
        }
    }
}
