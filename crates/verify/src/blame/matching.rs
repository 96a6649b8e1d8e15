//! Which node of one frame is which of another: by name, or by structure and content.
//!
//! Two runs of an emulator give their nodes other names. Nodes with a unique content are then paired
//! first, and each pair leads to its neighbours. Where that leaves a choice, the order of creation decides.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;
use vpxm_wire::protocol::Field;
use vpxm_wire::scene::{Frame, Node, Slot};

/// A node of each side, or of one alone.
pub type Pairing = Vec<[Option<Slot>; 2]>;

/// The keys by which nodes are paired, strictest first: a node's content with that of all nodes within
/// three, two, one and no links; then its type and label; then its type.
type Keys = [u64; 6];
const BY_CONTENT: Range<usize> = 0..4;
const BY_ANY: Range<usize> = 0..6;

/// What a node is to the one whose neighbour it is: the kind of link, and whether it is the target.
type Relation = Option<(&'static str, bool)>;

type Candidates<'a> = [&'a [(Relation, Slot)]; 2];

pub fn by_name(frames: [&Frame; 2]) -> Pairing {
    let mut pairs = BTreeMap::<_, [Option<Slot>; 2]>::new();
    for (side, frame) in frames.into_iter().enumerate() {
        for (slot, node) in frame.nodes.iter().filter(|(_, node)| is_present(node)) {
            pairs.entry(node.name).or_default()[side] = Some(slot);
        }
    }
    pairs.into_values().collect()
}

pub fn by_structure(frames: [&Frame; 2]) -> Pairing {
    let graphs = &frames.map(Graph::of);
    let is_paired = frames.map(|frame| vec![false; frame.nodes.slot_count()]);
    let mut search = Search { graphs, is_paired, pairs: Vec::new(), followed: 0, guessed: 0 };
    let all = graphs.each_ref().map(|graph| &graph.all[..]);
    search.pair_unique(all, BY_CONTENT);
    search.guess_around();
    search.pair_in_order(all, Search::guess_around);

    let mut pairing = Vec::from_iter(search.pairs.iter().map(|pair| pair.map(Some)));
    for (side, nodes) in all.iter().enumerate() {
        let left = nodes.iter().filter(|(_, slot)| !search.is_paired[side][slot.index()]);
        pairing.extend(left.map(|&(_, slot)| [0, 1].map(|it| (it == side).then_some(slot))));
    }
    pairing.sort_by_key(|&[old, new]| (new.is_none(), new.or(old)));
    pairing
}

pub fn is_present(node: &Node) -> bool {
    node.exists() || !node.children().is_empty()
}

/// The node that this field names, if it is one that names a node.
pub fn named_by(node: &Node, field: Field) -> Option<Slot> {
    match field {
        Field::Material | Field::Texture | Field::Bitmap | Field::Dcs => node.uses,
        Field::Back => node.back,
        _ => None,
    }
}

/// One frame. The lists of nodes are in order of creation, and the other vectors go by slot.
struct Graph {
    all: Vec<(Relation, Slot)>,
    neighbours: Vec<Vec<(Relation, Slot)>>,
    keys: Vec<Keys>,
}

impl Graph {
    fn of(frame: &Frame) -> Self {
        let (nodes, hasher) = (&frame.nodes, FixedState::default());
        let present = nodes.iter().filter(|(_, node)| is_present(node));
        let mut all = Vec::from_iter(present.map(|(slot, _)| (None, slot)));
        let mut neighbours = vec![Vec::new(); nodes.slot_count()];
        let mut keys = vec![Keys::default(); nodes.slot_count()];
        for &(_, slot) in &all {
            let node = &nodes[slot];
            let children = node.children().iter().map(|link| ("child", Some(link.child)));
            for (link, other) in children.chain([("uses", node.uses), ("back", node.back)]) {
                if let Some(other) = other.filter(|&other| is_present(&nodes[other])) {
                    neighbours[slot.index()].push((Some((link, true)), other));
                    neighbours[other.index()].push((Some((link, false)), slot));
                }
            }
            let (kind, labelled) =
                (hasher.hash_one(node.kind), hasher.hash_one((node.kind, &node.label)));
            keys[slot.index()] = [0, 0, 0, content_hash(node, labelled), labelled, kind];
        }
        for level in (0..BY_CONTENT.end - 1).rev() {
            for (index, around) in neighbours.iter().enumerate() {
                let key = |&(relation, slot): &(_, Slot)| {
                    hasher.hash_one((relation, keys[slot.index()][level + 1]))
                };
                let sum = around.iter().map(key).fold(0, u64::wrapping_add);
                keys[index][level] = hasher.hash_one((keys[index][level + 1], sum));
            }
        }
        for list in neighbours.iter_mut().chain([&mut all]) {
            list.sort_by_key(|&(_, slot)| nodes[slot].created.or(nodes[slot].first_flushed));
        }
        Self { all, neighbours, keys }
    }
}

/// Leaves out the names of other nodes.
fn content_hash(node: &Node, labelled: u64) -> u64 {
    let mut fields = node.fields.listed();
    fields.retain(|&(field, _)| named_by(node, field).is_none());
    let texels = node.uploads.as_ref().and_then(|it| Some(it.texels.as_ref()?.data.content_hash()));
    let mesh = node.mesh().map(|mesh| mesh.content_hash());
    let world = node.world.as_ref().map(|it| it.to_cols_array().map(f64::to_bits));
    FixedState::default().hash_one((labelled, node.hidden, fields, world, mesh, texels))
}

struct Search<'a> {
    graphs: &'a [Graph; 2],
    is_paired: [Vec<bool>; 2],
    pairs: Vec<[Slot; 2]>,
    /// How many of the pairs [`Self::follow`] and [`Self::guess_around`] have been through.
    followed: usize,
    guessed: usize,
}

impl<'a> Search<'a> {
    /// Pairs the neighbours of pairs, wherever there is no choice.
    fn follow(&mut self) {
        while let Some(around) = self.around(self.followed) {
            self.followed += 1;
            self.pair_unique(around, BY_ANY);
        }
    }

    /// Pairs the other neighbours too.
    fn guess_around(&mut self) {
        self.follow();
        while let Some(around) = self.around(self.guessed) {
            self.guessed += 1;
            self.pair_in_order(around, Self::follow);
        }
    }

    fn around(&self, pair: usize) -> Option<Candidates<'a>> {
        let (pair, graphs) = (self.pairs.get(pair)?, self.graphs);
        Some([0, 1].map(|side| &graphs[side].neighbours[pair[side].index()][..]))
    }

    fn pair_unique(&mut self, candidates: Candidates<'_>, levels: Range<usize>) {
        for level in levels {
            for [old, new] in self.alike(candidates, level) {
                if let (&[old], &[new]) = (&old[..], &new[..]) {
                    self.pair([old, new]);
                }
            }
        }
    }

    /// `then` draws the consequences of each choice before the next is made.
    fn pair_in_order(&mut self, candidates: Candidates<'_>, then: fn(&mut Self)) {
        for level in BY_ANY {
            for group in self.alike(candidates, level) {
                let mut left = group.map(Vec::into_iter);
                while let [Some(old), Some(new)] =
                    [0, 1].map(|side| left[side].find(|slot| !self.is_paired[side][slot.index()]))
                {
                    self.pair([old, new]);
                    then(self);
                }
            }
        }
    }

    /// The unpaired candidates of each side, in groups that share a relation and a key.
    fn alike(&self, candidates: Candidates<'_>, level: usize) -> Vec<[Vec<Slot>; 2]> {
        let mut groups = BTreeMap::<_, [Vec<Slot>; 2]>::new();
        for (side, candidates) in candidates.into_iter().enumerate() {
            for &(relation, slot) in
                candidates.iter().filter(|it| !self.is_paired[side][it.1.index()])
            {
                let key = self.graphs[side].keys[slot.index()][level];
                groups.entry((relation, key)).or_default()[side].push(slot);
            }
        }
        // The order of hashes may differ between machines.
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort();
        groups
    }

    /// A node that is a neighbour in two ways may have been paired meanwhile.
    fn pair(&mut self, pair: [Slot; 2]) {
        if (0..2).all(|side| !self.is_paired[side][pair[side].index()]) {
            (0..2).for_each(|side| self.is_paired[side][pair[side].index()] = true);
            self.pairs.push(pair);
        }
    }
}
