//! The graph over time. It is judged at up to 64 moments, and a link has a bit for each at which it holds.

use itertools::Itertools;
use vpxm_wire::protocol::NodeType;

use crate::sample::{Id, Row, Sample, Time};
use crate::score::Score;

/// A bit for each moment.
pub type Moments = u64;
/// A node's flush, and when it is in force.
pub type State<'a> = (Id, &'a Row, Moments);

#[derive(Clone, Copy)]
pub struct Edge {
    pub parent: Id,
    pub child: Id,
    pub when: Moments,
    /// Of a record that makes it.
    pub offset: u64,
}

/// Sorted, with one edge for a pair of nodes.
#[derive(Clone, Default)]
pub struct Edges(Vec<Edge>);

impl FromIterator<Edge> for Edges {
    fn from_iter<I: IntoIterator<Item = Edge>>(edges: I) -> Self {
        let mut edges: Vec<_> = edges.into_iter().filter(|edge| edge.when != 0).collect();
        edges.sort_by_key(|edge| (edge.parent, edge.child));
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

    pub fn from(&self, parent: Id) -> impl Iterator<Item = Edge> {
        let first = self.0.partition_point(|edge| edge.parent < parent);
        self.0[first..].iter().copied().take_while(move |edge| edge.parent == parent)
    }

    pub fn when(&self, parent: Id, child: Id) -> Moments {
        let found = self.0.binary_search_by_key(&(parent, child), |edge| (edge.parent, edge.child));
        found.map_or(0, |index| self.0[index].when)
    }

    /// Whether it has each of the other's links whenever the other has it.
    pub fn includes(&self, other: &Self) -> bool {
        other.iter().all(|edge| edge.when & !self.when(edge.parent, edge.child) == 0)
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

    /// Whether a node is ever a child in both at once.
    pub fn share_children_with(&self, other: &Self) -> bool {
        let upwards = self.reversed();
        other.iter().any(|edge| upwards.from(edge.child).any(|own| own.when & edge.when != 0))
    }

    /// By node: the longest path to it, or `None` on and below a cycle.
    pub fn depths(&self, nodes: usize) -> Vec<Option<u32>> {
        let (mut parents, mut depths) = (vec![0u32; nodes], vec![0; nodes]);
        self.iter().for_each(|edge| parents[edge.child as usize] += 1);
        let tops = self.iter().map(|edge| edge.parent).dedup();
        let mut ready = tops.filter(|&id| parents[id as usize] == 0).collect_vec();
        while let Some(id) = ready.pop() {
            for edge in self.from(id) {
                let child = edge.child as usize;
                depths[child] = depths[child].max(depths[id as usize] + 1);
                parents[child] -= 1;
                ready.extend((parents[child] == 0).then_some(edge.child));
            }
        }
        depths.into_iter().zip(parents).map(|(depth, left)| (left == 0).then_some(depth)).collect()
    }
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
        let mut ends = sample.nodes.iter().map(|node| node.replaced).collect_vec();
        deletes.for_each(|(time, id)| ends[id as usize] = ends[id as usize].min(time));
        // The moments are the ends of busy frames, evenly spread, with the first and the last among them.
        let frames = sample.busy_frames.iter().filter(|&&it| sample.is_whole(it)).collect_vec();
        let count = frames.len().min(Moments::BITS as usize);
        let at = |step: usize| *frames[step * (frames.len() - 1) / (count - 1).max(1)];
        let moments = (0..count).map(|step| Time { frame: at(step), ..Time::NEVER }).collect();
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

    /// The nodes of this type that are alive at some moment.
    pub fn nodes(&self, kind: NodeType) -> impl Iterator<Item = Id> + Clone {
        self.sample.of_kind(kind).iter().copied().filter(|&id| self.alive(id) != 0)
    }

    /// By node: when a path leads to it from one of the `sources`, themselves included.
    pub fn reach(&self, edges: &Edges, sources: &[Id]) -> Vec<Moments> {
        let mut reached = vec![0; self.alive.len()];
        let mut stack = sources.iter().map(|&id| (id, self.alive(id))).collect_vec();
        while let Some((id, when)) = stack.pop() {
            let new = when & !reached[id as usize];
            reached[id as usize] |= new;
            let below = edges.from(id).take_while(|_| new != 0);
            stack.extend(below.map(|edge| (edge.child, new & edge.when)));
        }
        reached
    }

    /// Each flush of this type that is in force at some moment.
    pub fn states(&self, kind: NodeType) -> Vec<State<'a>> {
        let mut states = Vec::new();
        for id in self.nodes(kind) {
            let flushes = &self.sample.node(id).flushes;
            for (index, row) in flushes.iter().enumerate() {
                let until = flushes.get(index + 1).map_or(Time::NEVER, |next| next.time);
                let when = self.during(row.time, until) & self.alive(id);
                states.extend((when != 0).then_some((id, row, when)));
            }
        }
        states
    }

    /// The links that these words make, where `None` is no node. A deleted node's name makes none.
    pub fn edges(&self, names: Vec<(State<'_>, Option<u32>)>) -> (Edges, Score) {
        let (mut edges, mut fits) = (Vec::new(), Vec::new());
        for ((parent, row, mut when), name) in names {
            let offset = row.time.offset;
            while let (Some(name), first @ ..Moments::BITS) = (name, when.trailing_zeros()) {
                let Some(child) = self.sample.find(name, self.moments[first as usize]) else {
                    break;
                };
                let both = when & self.alive(child);
                edges.push(Edge { parent, child, when: both, offset });
                when &= !(both | 1 << first);
            }
            fits.push((offset, name.is_none() || when == 0));
        }
        (edges.into_iter().collect(), Score::of(fits))
    }
}
