//! What the records show of each node type and unknown action, word by word.
//!
//! Names resolve at the commit, so a flush is held until then, and only a node's latest one is examined.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use glam::Vec3;

use super::matrix::{Places, is_float};
use super::tally::Tally;
use super::{DCS, GEOGROUP};
use crate::capture::{Action, Payload, Record};
use crate::limits;
use crate::protocol::{Field, NOTE_ACTION, NodeType, Operation, Profile, Role};

/// Words 0 and 1 of a flush are the node's name and type.
pub const FIRST_FIELD: usize = 2;
const STRUCT_WORDS: usize = u128::BITS as usize;
const ACTION_WORDS: usize = 16;
/// Of types, and of unknown actions. The real protocol has a few dozen.
const MOST_KINDS: usize = 256;
/// A node that is flushed every frame has shown what it can after this many.
const FLUSHES_PER_NODE: u16 = 256;
const MOST_EDGES: usize = 1 << 21;
const MOST_HELD_WORDS: usize = 1 << 23;

/// An index into [`Evidence::nodes`]. A name that comes back with another type gets a new one.
pub type Id = u32;
/// Parent and child.
pub type Edges = HashSet<(Id, Id)>;

#[derive(Clone, Default)]
pub struct Node {
    pub kind: Option<NodeType>,
    flushes: u16,
    /// Its flush since the last commit, or nothing.
    held: Vec<u32>,
}

#[derive(Clone)]
pub struct Evidence {
    pub profile: Profile,
    pub nodes: Vec<Node>,
    pub types: BTreeMap<NodeType, Shape>,
    pub actions: BTreeMap<Action, Shape>,
    /// By `list_add`.
    pub listed: Edges,
    pub matrices: Places,
    pub commits: u64,
    ids: HashMap<u32, Id>,
    flushed: Vec<Id>,
    held_words: usize,
    word_edges: usize,
}

/// The payloads of one node type, or of one unknown action.
#[derive(Clone, Default)]
pub struct Shape {
    pub nodes: usize,
    pub records: u64,
    /// The shortest and the longest, in bytes.
    pub bytes: Option<(usize, usize)>,
    pub words: Vec<Word>,
}

#[derive(Clone, Default)]
pub struct Word {
    /// Whether it is the name of a live node, where it is not zero.
    pub names: Tally,
    pub named_kinds: BTreeSet<NodeType>,
    /// Kept only for types that can have children.
    pub edges: Edges,
    pub names_itself: bool,
    /// Whether it is a float from 0 to 1.
    pub fraction: Tally,
    /// Whether a unit vector starts here.
    pub unit: Tally,
}

impl Word {
    /// The one kind of node that it names wherever it is not zero.
    pub fn named_kind(&self) -> Option<NodeType> {
        let is_sure = self.names.always() && self.named_kinds.len() == 1 && !self.names_itself;
        self.named_kinds.first().copied().filter(|_| is_sure)
    }

    pub fn is_always_zero(&self) -> bool {
        self.names.held + self.names.failed == 0
    }
}

impl Default for Evidence {
    fn default() -> Self {
        Self {
            profile: Profile::rel410(),
            nodes: Vec::new(),
            types: BTreeMap::new(),
            actions: BTreeMap::new(),
            listed: Edges::default(),
            matrices: Places::default(),
            commits: 0,
            ids: HashMap::default(),
            flushed: Vec::new(),
            held_words: 0,
            word_edges: 0,
        }
    }
}

impl Evidence {
    /// Whether it has taken all the memory that it may.
    pub fn is_full(&self) -> bool {
        self.nodes.len() > limits::NODES || self.listed.len() + self.word_edges > MOST_EDGES
    }

    pub fn count(&self, kind: NodeType) -> usize {
        self.types.get(&kind).map_or(0, |shape| shape.nodes)
    }

    pub fn kind(&self, id: Id) -> Option<NodeType> {
        self.nodes[id as usize].kind
    }

    /// False for the types whose known meaning leaves no room for children by field.
    pub fn may_be_parent(&self, kind: NodeType) -> bool {
        let role = self.profile.node_type(kind).and_then(|layout| layout.role);
        kind != GEOGROUP && !matches!(role, Some(Role::View | Role::Geometry | Role::Material))
    }

    pub fn observe(&mut self, Record { action, payload, .. }: Record<'_>) {
        let Some(layout) = self.profile.action(action) else {
            return self.unknown_action(action, payload);
        };
        let pair = |first, second| {
            layout.words.read(first, payload).zip(layout.words.read(second, payload))
        };
        match layout.operation {
            operation @ (Operation::Create | Operation::Flush) => {
                let Some((name, kind)) = pair(Field::Node, Field::Type) else { return };
                let id = self.typed_id(name, NodeType(kind));
                if operation == Operation::Flush {
                    self.hold(id, payload);
                }
            }
            Operation::Attach => {
                let Some((parent, child)) = pair(Field::Parent, Field::Child) else { return };
                let edge = (self.id(parent), self.id(child));
                self.listed.insert(edge);
            }
            Operation::Commit => {
                self.commits += 1;
                self.examine_held();
            }
            _ => {}
        }
    }

    /// Flushes after the last commit may name nodes that were cut off, so they count only for want of others.
    pub fn close(&mut self) {
        if self.types.get(&DCS).is_none_or(|dcs| dcs.records == 0) {
            self.examine_held();
        }
    }

    fn id(&mut self, name: u32) -> Id {
        *self.ids.entry(name).or_insert_with(|| {
            self.nodes.push(Node::default());
            self.nodes.len() as Id - 1
        })
    }

    fn typed_id(&mut self, name: u32, kind: NodeType) -> Id {
        let mut id = self.id(name);
        match self.kind(id) {
            Some(known) if known == kind => return id,
            Some(_) => {
                self.ids.remove(&name);
                id = self.id(name);
            }
            None => {}
        }
        self.nodes[id as usize].kind = Some(kind);
        if self.types.len() < MOST_KINDS || kind == DCS || self.types.contains_key(&kind) {
            self.types.entry(kind).or_default().nodes += 1;
        }
        id
    }

    fn hold(&mut self, id: Id, payload: Payload<'_>) {
        let node = &mut self.nodes[id as usize];
        let is_wanted = node.flushes < FLUSHES_PER_NODE;
        let Some(shape) =
            node.kind.filter(|_| is_wanted).and_then(|kind| self.types.get_mut(&kind))
        else {
            return;
        };
        shape.measure(payload);
        if node.held.is_empty() {
            self.flushed.push(id);
        }
        self.held_words -= node.held.len();
        node.held = payload.words().take(STRUCT_WORDS).collect();
        self.held_words += node.held.len();
        if self.held_words > MOST_HELD_WORDS {
            self.examine_held();
        }
    }

    fn examine_held(&mut self) {
        self.held_words = 0;
        for id in std::mem::take(&mut self.flushed) {
            let node = &mut self.nodes[id as usize];
            node.flushes += 1;
            let (words, Some(kind)) = (std::mem::take(&mut node.held), node.kind) else { continue };
            if kind == DCS {
                self.matrices.examine(&words);
            }
            let parent = self.may_be_parent(kind).then_some(id);
            if let Some(shape) = self.types.get_mut(&kind) {
                let find = |name| live_node(&self.ids, &self.nodes, name);
                self.word_edges += shape.examine(&words, FIRST_FIELD, parent, find);
            }
        }
    }

    fn unknown_action(&mut self, action: Action, payload: Payload<'_>) {
        let has_room = self.actions.len() < MOST_KINDS || self.actions.contains_key(&action);
        if action != NOTE_ACTION && has_room {
            let words: smallvec::SmallVec<[u32; ACTION_WORDS]> =
                payload.words().take(ACTION_WORDS).collect();
            let shape = self.actions.entry(action).or_default();
            shape.measure(payload);
            shape.examine(&words, 0, None, |name| live_node(&self.ids, &self.nodes, name));
        }
    }
}

fn live_node(ids: &HashMap<u32, Id>, nodes: &[Node], name: u32) -> Option<(Id, NodeType)> {
    let &id = ids.get(&name)?;
    Some((id, nodes[id as usize].kind?))
}

impl Shape {
    fn measure(&mut self, payload: Payload<'_>) {
        let length = payload.0.len();
        let (shortest, longest) = self.bytes.unwrap_or((length, length));
        self.bytes = Some((shortest.min(length), longest.max(length)));
    }

    /// Returns the number of new edges.
    fn examine(
        &mut self,
        values: &[u32],
        first: usize,
        parent: Option<Id>,
        find: impl Fn(u32) -> Option<(Id, NodeType)>,
    ) -> usize {
        self.records += 1;
        self.words.resize_with(self.words.len().max(values.len()), Word::default);
        let mut new_edges = 0;
        for (index, (word, &value)) in self.words.iter_mut().zip(values).enumerate().skip(first) {
            word.fraction.add(value == 0 || (1e-6..=1.0).contains(&f32::from_bits(value)));
            if !word.unit.is_hopeless() {
                let bits =
                    values[index..].first_chunk().filter(|bits| bits.map(is_float) == [true; 3]);
                let vector = bits.map(|bits| bits.map(f32::from_bits));
                word.unit.add(vector.is_some_and(|vector| Vec3::from(vector).is_normalized()));
            }
            if value == 0 || word.names.is_hopeless() {
                continue;
            }
            let named = find(value);
            word.names.add(named.is_some());
            let Some((child, kind)) = named else { continue };
            if word.named_kinds.len() < 8 {
                word.named_kinds.insert(kind);
            }
            word.names_itself |= parent == Some(child);
            if let Some(parent) = parent.filter(|_| word.named_kind().is_some()) {
                new_edges += usize::from(word.edges.insert((parent, child)));
            }
        }
        new_edges
    }
}
