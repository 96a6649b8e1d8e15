//! The graph over time. It is judged at up to 64 moments, and a link has a bit for each at which it holds.

use std::collections::BTreeSet;

use itertools::Itertools;
use vpxm_wire::protocol::NodeType;

use super::sample::{Id, Sample, Time};

/// A bit for each moment.
pub type Moments = u64;

/// The other way in which hosts say "no node".
pub const ALL_ONES: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub parent: Id,
    pub child: Id,
    pub when: Moments,
}

/// Sorted, with one edge for a pair of nodes.
#[derive(Clone, Default, PartialEq)]
pub struct Edges(Vec<Edge>);

impl FromIterator<Edge> for Edges {
    fn from_iter<I: IntoIterator<Item = Edge>>(edges: I) -> Self {
        let mut edges: Vec<_> = edges.into_iter().filter(|edge| edge.when != 0).collect();
        edges.sort();
        edges.dedup_by(|next, kept| {
            let is_same = (next.parent, next.child) == (kept.parent, kept.child);
            kept.when |= if is_same { next.when } else { 0 };
            is_same
        });
        Self(edges)
    }
}

impl Edges {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Edge> + Clone {
        self.0.iter().copied()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn from(&self, parent: Id) -> impl Iterator<Item = Edge> {
        let first = self.0.partition_point(|edge| edge.parent < parent);
        self.0[first..].iter().copied().take_while(move |edge| edge.parent == parent)
    }

    pub fn when(&self, parent: Id, child: Id) -> Moments {
        let found = self.0.binary_search_by_key(&(parent, child), |edge| (edge.parent, edge.child));
        found.map_or(0, |index| self.0[index].when)
    }

    pub fn parents(&self) -> impl Iterator<Item = Id> + Clone {
        self.iter().map(|edge| edge.parent)
    }

    pub fn children(&self) -> impl Iterator<Item = Id> + Clone {
        self.iter().map(|edge| edge.child)
    }

    pub fn reversed(&self) -> Self {
        self.iter().map(|edge| Edge { parent: edge.child, child: edge.parent, ..edge }).collect()
    }

    pub fn with(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }

    /// Whether two nodes ever have the same child at once.
    pub fn share_children(&self) -> bool {
        let mut seen = foldhash::HashMap::<Id, Moments>::default();
        self.iter().any(|edge| {
            let seen = seen.entry(edge.child).or_default();
            std::mem::replace(seen, *seen | edge.when) & edge.when != 0
        })
    }

    /// Whether one of its children has a parent in `upwards`, a reversed set, at the same moment.
    pub fn has_child_in(&self, upwards: &Self) -> bool {
        self.iter().any(|edge| upwards.from(edge.child).any(|own| own.when & edge.when != 0))
    }

    /// By node: when a path leads to it from one of the `sources`, themselves included.
    pub fn reach(
        &self,
        nodes: usize,
        sources: impl Iterator<Item = (Id, Moments)>,
    ) -> Vec<Moments> {
        let (mut reached, mut stack) = (vec![0; nodes], Vec::from_iter(sources));
        while let Some((id, when)) = stack.pop() {
            let new = when & !reached[id as usize];
            reached[id as usize] |= new;
            if new != 0 {
                stack.extend(self.from(id).map(|edge| (edge.child, new & edge.when)));
            }
        }
        reached
    }

    /// The number of nodes on or below a cycle, and the sum of all others' depths.
    pub fn cycles_and_depth(&self, nodes: usize) -> (usize, u64) {
        let (mut parents, mut depths) = (vec![0u32; nodes], vec![0u64; nodes]);
        self.iter().for_each(|edge| parents[edge.child as usize] += 1);
        let mut ready =
            self.parents().dedup().filter(|&id| parents[id as usize] == 0).collect_vec();
        while let Some(id) = ready.pop() {
            for edge in self.from(id) {
                let child = edge.child as usize;
                depths[child] = depths[child].max(depths[id as usize] + 1);
                parents[child] -= 1;
                ready.extend((parents[child] == 0).then_some(edge.child));
            }
        }
        (parents.iter().filter(|&&count| count > 0).count(), depths.iter().sum())
    }
}

pub fn distinct(ids: impl Iterator<Item = Id>) -> usize {
    foldhash::HashSet::from_iter(ids).len()
}

/// A word of a type's struct that holds a name, or none, in every flush.
pub struct Column {
    pub kind: NodeType,
    pub word: usize,
    /// From the node that holds the word to the node that it names.
    pub edges: Edges,
    pub named_kinds: BTreeSet<NodeType>,
    pub has_all_ones: bool,
}

pub struct Timeline<'a> {
    pub sample: &'a Sample,
    /// By node: when it was deleted or replaced.
    pub ends: Vec<Time>,
    moments: Vec<Time>,
    alive: Vec<Moments>,
}

impl<'a> Timeline<'a> {
    pub fn new(sample: &'a Sample, deletes: impl Iterator<Item = (Time, Id)>) -> Self {
        let mut ends: Vec<_> = sample.nodes.iter().map(|node| node.replaced).collect();
        deletes.for_each(|(time, id)| ends[id as usize] = ends[id as usize].min(time));
        let moments = sample.moments(Moments::BITS as usize);
        let mut timeline = Self { sample, ends, moments, alive: Vec::new() };
        let lives = sample.nodes.iter().zip(&timeline.ends);
        timeline.alive = lives.map(|(node, &end)| timeline.during(node.created, end)).collect();
        timeline
    }

    pub fn during(&self, from: Time, until: Time) -> Moments {
        let before = |time: Time| {
            let count = self.moments.partition_point(|&moment| moment < time);
            Moments::MAX.unbounded_shr(Moments::BITS - count as u32)
        };
        before(until) & !before(from)
    }

    pub fn alive(&self, id: Id) -> Moments {
        self.alive[id as usize]
    }

    /// Each of these nodes with its lifetime.
    pub fn lives<'b>(&'b self, ids: &'b [Id]) -> impl Iterator<Item = (Id, Moments)> + 'b {
        ids.iter().map(|&id| (id, self.alive(id)))
    }

    /// Each flush of this type that is in force at some moment.
    pub fn states(&self, kind: NodeType) -> Vec<(Id, &'a [u32], Moments)> {
        let mut states = Vec::new();
        for &id in self.sample.of_kind(kind) {
            let flushes = &self.sample.node(id).flushes;
            for (index, row) in flushes.iter().enumerate() {
                let until = flushes.get(index + 1).map_or(Time::NEVER, |next| next.time);
                let when = self.during(row.time, until) & self.alive(id);
                states.extend((when != 0).then_some((id, &*row.words, when)));
            }
        }
        states
    }

    /// The links that these names make, or `None` if one of them is no name. A deleted node's makes none.
    pub fn edges(&self, names: impl Iterator<Item = (Id, u32, Moments)>) -> Option<Edges> {
        let mut edges = Vec::new();
        for (parent, name, mut when) in names.filter(|it| it.1 != 0 && it.1 != ALL_ONES) {
            while when != 0 {
                let first = when.trailing_zeros();
                let child = self.sample.find(name, self.moments[first as usize])?;
                let both = when & self.alive(child);
                edges.push(Edge { parent, child, when: both });
                when &= !(both | 1 << first);
            }
        }
        Some(edges.into_iter().collect()).filter(|edges: &Edges| !edges.is_empty())
    }

    /// Every word that names other nodes, and that is `free`.
    pub fn columns(&self, free: impl Fn(NodeType, usize) -> bool) -> Vec<Column> {
        let mut columns = Vec::new();
        for &kind in self.sample.types.keys() {
            let states = self.states(kind);
            let width = states.iter().map(|state| state.1.len()).max().unwrap_or(0);
            for word in (0..width).filter(|&word| free(kind, word)) {
                let names = states.iter().filter_map(|it| Some((it.0, *it.1.get(word)?, it.2)));
                let Some(edges) = self.edges(names.clone()) else { continue };
                if edges.iter().all(|edge| edge.parent != edge.child) {
                    let named_kinds =
                        edges.children().map(|id| self.sample.node(id).kind).collect();
                    let has_all_ones = names.clone().any(|it| it.1 == ALL_ONES);
                    columns.push(Column { kind, word, edges, named_kinds, has_all_ones });
                }
            }
        }
        columns
    }
}
