//! The records that inference keeps, within fixed bounds, and the nodes that their names stand for.

use std::collections::BTreeMap;

use foldhash::HashMap;
use smallvec::SmallVec;
use vpxm_base::limits;
use vpxm_wire::capture::{Action, Record};
use vpxm_wire::protocol::{
    Command, Decoder, Diagnostics, NodeName, NodeType, Operation, Profile, Role, Upload,
    UploadShape,
};

/// Words 0 and 1 of a flush are the node's name and type.
pub const FIRST_FIELD: usize = 2;
const MAX_STRUCT_WORDS: usize = 128;
const MAX_RECORD_WORDS: usize = 4096;
/// Of types, and of unknown actions. The real protocol has a few dozen.
const MAX_KINDS: usize = 256;
/// Beyond this many, a node's latest flush replaces the one before.
const MAX_FLUSHES: usize = 256;
/// Links and deletes are no longer than this. They are all kept, as each one changes the graph.
pub const SHORT_RECORD_WORDS: usize = 8;
/// Of one action's longer records. The allowance starts afresh whenever the number of nodes has doubled.
const ACTION_ALLOWANCE: usize = 1 << 17;
const MAX_MESH_WORDS: usize = 1 << 14;
const MESH_ALLOWANCE: usize = 1 << 19;
const MAX_WORDS: usize = 1 << 24;
/// What a row costs beyond its words.
const ROW_OVERHEAD: usize = 10;

/// An index into [`Sample::nodes`]. A name that is used again gets a new one.
pub type Id = u32;

/// A place in the capture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    pub frame: u64,
    pub offset: u64,
}

impl Time {
    pub const NEVER: Self = Self { frame: u64::MAX, offset: u64::MAX };

    fn end_of(frame: u64) -> Self {
        Self { frame, offset: u64::MAX }
    }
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
    /// When its name was given to another node.
    pub replaced: Time,
    /// Its latest flush or upload.
    pub touched: Time,
    /// The last one of each frame, where that changed anything.
    pub flushes: Vec<Row>,
    is_created: bool,
    mesh: Option<usize>,
}

/// A `list_add`.
pub struct ListAdd {
    pub time: Time,
    pub parent: u32,
    pub child: u32,
}

/// The records of the camera action, or of an unknown one.
#[derive(Default)]
pub struct Records {
    pub rows: Vec<Row>,
    pub count: usize,
    pub is_camera: bool,
    spent: usize,
}

/// The first vertices and the first polygons that a geometry was sent.
#[derive(Default)]
pub struct Mesh {
    pub vertices: Option<Part>,
    pub polygons: Option<Part>,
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
    pub actions: BTreeMap<Action, Records>,
    pub list_adds: Vec<ListAdd>,
    pub meshes: Vec<Mesh>,
    /// The frames in which a node or a link may have changed.
    pub busy_frames: Vec<u64>,
    pub commits: u64,
    pub dcs_nodes: usize,
    decoder: Decoder,
    names: HashMap<u32, SmallVec<[Id; 1]>>,
    headers: BTreeMap<Action, Row>,
    words: usize,
    mesh_words: usize,
    next_allowance: usize,
}

impl Sample {
    pub fn profile(&self) -> &Profile {
        self.decoder.profile()
    }

    /// Whether it has taken all the memory that it may.
    pub fn is_full(&self) -> bool {
        self.nodes.len() > limits::NODES || self.words > MAX_WORDS
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn role(&self, kind: NodeType) -> Option<Role> {
        self.profile().node_type(kind).and_then(|layout| layout.role)
    }

    pub fn kind_of(&self, role: Role) -> Option<NodeType> {
        self.types.keys().copied().find(|&kind| self.role(kind) == Some(role))
    }

    pub fn kind_name(&self, kind: NodeType) -> String {
        self.role(kind).map_or_else(|| format!("type {kind}"), |role| role.to_string())
    }

    pub fn of_kind(&self, kind: NodeType) -> &[Id] {
        self.types.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub fn of_role(&self, role: Role) -> &[Id] {
        self.kind_of(role).map_or(&[], |kind| self.of_kind(kind))
    }

    pub fn flushes(&self, kind: NodeType) -> impl Iterator<Item = &Row> + Clone {
        self.of_kind(kind).iter().flat_map(|&id| &self.node(id).flushes)
    }

    /// The words in a type's shortest flush.
    pub fn shortest_flush(&self, kind: NodeType) -> usize {
        self.flushes(kind).map(|row| row.words.len()).min().unwrap_or(0)
    }

    /// Whether `rel410` gives this word of a flush a meaning.
    pub fn is_known_word(&self, kind: NodeType, word: usize) -> bool {
        let layout = self.profile().node_type(kind);
        word < FIRST_FIELD
            || layout.is_some_and(|it| it.words.spans().any(|(_, span)| span.contains(&word)))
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

    pub fn observe(&mut self, record: Record<'_>) {
        let time = Time { frame: self.commits, offset: record.offset.0 };
        let row = |most| Row { time, words: record.payload.words().take(most).collect() };
        // Replay reports what is odd about a record.
        let decoded = self.decoder.decode(record, &mut Diagnostics::default());
        match decoded.command {
            Command::Create { node, kind } => _ = self.find_or_add(node, kind, time, true),
            Command::Flush(flush) => {
                if let Some(id) = self.find_or_add(flush.node, flush.kind, time, false) {
                    self.keep_flush(id, row(MAX_STRUCT_WORDS));
                }
            }
            Command::Attach { parent, child } => {
                self.list_adds.push(ListAdd { time, parent: parent.0, child: child.0 });
                self.spend(0, true);
            }
            Command::Commit => self.commits += 1,
            Command::UploadHeader(_) => _ = self.headers.insert(record.action, row(16)),
            Command::UploadData { .. } | Command::Note(_) | Command::Ignored => {}
            _ => {
                let layout = self.profile().action(record.action);
                let is_camera = layout.is_some_and(|it| it.operation == Operation::Camera);
                if is_camera || layout.is_none() {
                    self.keep_record(record, time, is_camera);
                }
            }
        }
        if let Some(upload) = decoded.upload {
            self.keep_upload(record.action, upload, time);
        }
    }

    /// Drops what follows the last commit, as it may name nodes that were cut off; unless every dcs is there.
    pub fn close(&mut self) {
        let frames = self.commits;
        if self.of_role(Role::Dcs).first().is_none_or(|&id| self.node(id).created.frame >= frames) {
            return;
        }
        let is_whole = |time: Time| time.frame < frames;
        let count = self.nodes.partition_point(|node| is_whole(node.created));
        self.nodes.truncate(count);
        self.nodes.iter_mut().for_each(|node| node.flushes.retain(|row| is_whole(row.time)));
        self.names.values_mut().for_each(|ids| ids.retain(|id| (*id as usize) < count));
        self.types.values_mut().for_each(|ids| ids.retain(|&id| (id as usize) < count));
        self.actions.values_mut().for_each(|it| it.rows.retain(|row| is_whole(row.time)));
        self.list_adds.retain(|list_add| is_whole(list_add.time));
        self.meshes.retain(|it| it.vertices.as_ref().is_some_and(|it| is_whole(it.header.time)));
        self.busy_frames.retain(|&frame| frame < frames);
        self.dcs_nodes = self.of_role(Role::Dcs).len();
    }

    /// The ends of at most `most` busy frames, evenly spread, with the first and the last among them.
    pub fn moments(&self, most: usize) -> Vec<Time> {
        let (frames, count) = (&self.busy_frames, self.busy_frames.len().min(most));
        let at = |step: usize| frames[step * (frames.len() - 1) / (count - 1).max(1)];
        (0..count).map(|step| Time::end_of(at(step))).collect()
    }

    fn spend(&mut self, words: usize, is_busy: bool) {
        self.words += words + ROW_OVERHEAD;
        if is_busy && self.busy_frames.last() != Some(&self.commits) {
            self.busy_frames.push(self.commits);
        }
    }

    /// The node that a create or a flush is about. A second create, or another type, makes a new one.
    fn find_or_add(
        &mut self,
        name: NodeName,
        kind: NodeType,
        time: Time,
        creates: bool,
    ) -> Option<Id> {
        if let Some(&id) = self.names.get(&name.0).and_then(|ids| ids.last()) {
            let node = &mut self.nodes[id as usize];
            if node.kind == kind && !(creates && node.is_created) {
                node.is_created |= creates;
                return Some(id);
            }
            node.replaced = node.replaced.min(time);
        }
        let (id, role) = (self.nodes.len() as Id, self.role(kind));
        if role.is_none() && self.types.len() >= MAX_KINDS && !self.types.contains_key(&kind) {
            return None;
        }
        self.nodes.push(Node {
            name: name.0,
            kind,
            role,
            created: time,
            replaced: Time::NEVER,
            touched: time,
            flushes: Vec::new(),
            is_created: creates,
            mesh: None,
        });
        self.names.entry(name.0).or_default().push(id);
        self.types.entry(kind).or_default().push(id);
        self.dcs_nodes += usize::from(role == Some(Role::Dcs));
        self.spend(0, true);
        if self.nodes.len() > self.next_allowance {
            self.next_allowance = self.nodes.len() * 2;
            self.mesh_words = 0;
            self.actions.values_mut().for_each(|records| records.spent = 0);
        }
        Some(id)
    }

    fn keep_flush(&mut self, id: Id, row: Row) {
        let node = &mut self.nodes[id as usize];
        node.touched = row.time;
        let is_at_limit = node.flushes.len() == MAX_FLUSHES;
        match node.flushes.last_mut() {
            Some(last) if last.words == row.words => {}
            Some(last) if is_at_limit || last.time.frame == row.time.frame => *last = row,
            _ => {
                let words = row.words.len();
                node.flushes.reserve_exact(usize::from(node.flushes.is_empty()));
                node.flushes.push(row);
                self.spend(words, true);
            }
        }
    }

    fn keep_record(&mut self, record: Record<'_>, time: Time, is_camera: bool) {
        if self.actions.len() >= MAX_KINDS && !self.actions.contains_key(&record.action) {
            return;
        }
        let words = record.payload.words().take(MAX_RECORD_WORDS);
        let names_any = words.clone().take(16).any(|word| !self.nodes_named(word).is_empty());
        let is_short = words.len() <= SHORT_RECORD_WORDS;
        let records = self.actions.entry(record.action).or_default();
        (records.count, records.is_camera) = (records.count + 1, is_camera);
        let has_room = is_short || records.spent < ACTION_ALLOWANCE;
        if records.rows.len() < 64 || (names_any && has_room) {
            let length = words.len();
            records.spent += length;
            records.rows.push(Row { time, words: words.collect() });
            self.spend(length, names_any && !is_camera);
        }
    }

    fn keep_upload(&mut self, action: Action, upload: Upload, time: Time) {
        let Some(id) = self.find(upload.header.node.0, time) else { return };
        let node = &mut self.nodes[id as usize];
        node.touched = time;
        let is_vertices = matches!(upload.header.shape, UploadShape::Vertices { .. });
        if node.mesh.is_none() && self.mesh_words < MESH_ALLOWANCE {
            node.mesh = Some(self.meshes.len());
            self.meshes.push(Mesh::default());
        }
        let Some(mesh) = node.mesh.and_then(|index| self.meshes.get_mut(index)) else { return };
        let part = if is_vertices { &mut mesh.vertices } else { &mut mesh.polygons };
        let item_words = upload.header.shape.words_per_item();
        if part.is_some() || upload.words.is_empty() || item_words == 0 {
            return;
        }
        let kept = upload.words.len().min(MAX_MESH_WORDS.max(item_words));
        let flush = node.flushes.last().map(|row| row.words.clone()).unwrap_or_default();
        let words = kept + flush.len() + 64;
        *part = Some(Part {
            action,
            header: self.headers.get(&action).cloned().unwrap_or_default(),
            flush,
            items: upload.words.len() / item_words,
            item_words,
            data: upload.words[..kept - kept % item_words].to_vec(),
        });
        self.mesh_words += words;
        self.spend(words, false);
    }
}

/// Integers and pointers read as floats that are far smaller or larger than any in a scene.
pub fn as_float(word: u32) -> Option<f32> {
    let value = f32::from_bits(word);
    (value == 0.0 || (1e-30..1e12).contains(&value.abs())).then_some(value)
}

/// A name that a flag or a count could equal by chance.
pub fn is_small(name: u32) -> bool {
    name < 1 << 12
}
