//! Builds the scene graph from the geometry up, out of the candidates that explain most of it.
//!
//! A candidate is measured by how many parentless nodes it adopts, that is, gives a parent. Flags and counts can look like
//! names, but adopt few nodes. Back-pointers and outdated copies adopt none once the true link is accepted.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use vpxm_wire::protocol::{NodeType, Role};

use super::links::{Candidate, Linkage, level};
use super::sample::{Id, Sample, is_small};
use super::timeline::{Edge, Edges, Moments, Timeline, distinct};

/// This many different names of one type are enough evidence, however many nodes of it stay unplaced.
const CONVINCING_NAMES: usize = 16;

pub struct Graph<'a> {
    pub timeline: &'a Timeline<'a>,
    pub candidates: &'a [Candidate],
    /// Indices into `candidates`, as are all below.
    pub accepted: Vec<usize>,
    /// Sets of candidates that contradict each other, of which none was accepted.
    pub rivals: Vec<Vec<usize>>,
    /// An accepted candidate, and one that might be right instead.
    pub contested: Vec<(usize, usize)>,
    /// They would nest dcs nodes or add to a model, but prove too little.
    pub unproved: Vec<usize>,
    /// Those of `list_add` and of the accepted candidates.
    pub edges: Edges,
    is_excluded: Vec<bool>,
    /// The types that have a node directly under a dcs.
    below_dcs: BTreeSet<NodeType>,
    /// By node.
    has_parent: Vec<bool>,
    draws: Vec<bool>,
}

/// The links that one step of the building looks for.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// To nodes of this type.
    Into(NodeType),
    /// From one dcs to another.
    Nesting,
    /// To a root dcs.
    Roots,
}

/// What a candidate would add in one step.
struct Gain<'a> {
    index: usize,
    linkage: &'a Linkage,
    edges: Edges,
    adopted: usize,
    parents: usize,
    /// How many different names its words hold.
    names: usize,
    largest_name: u32,
    parent_kind: NodeType,
    /// No child has two parents by it. Objects are there to be shared, so it always holds for them.
    is_exclusive: bool,
}

impl<'a> Graph<'a> {
    pub fn build(timeline: &'a Timeline<'a>, listed: Edges, candidates: &'a [Candidate]) -> Self {
        let sample = timeline.sample;
        let mut graph = Self {
            timeline,
            candidates,
            accepted: Vec::new(),
            rivals: Vec::new(),
            contested: Vec::new(),
            unproved: Vec::new(),
            edges: Edges::default(),
            is_excluded: vec![false; candidates.len()],
            below_dcs: BTreeSet::new(),
            has_parent: Vec::new(),
            draws: Vec::new(),
        };
        graph.add(&listed);
        graph.drop_swapped_chains();
        for role in [Role::Geometry, Role::Geogroup, Role::Lod, Role::Object] {
            sample.kind_of(role).into_iter().for_each(|kind| graph.take(Step::Into(kind)));
        }
        let mut unknown: Vec<_> =
            sample.types.keys().filter(|&&it| sample.role(it).is_none()).collect();
        for step in [Some(Step::Nesting), Some(Step::Roots), None] {
            let draws = |graph: &Self, kind| sample.of_kind(kind).iter().any(|&id| graph.draws(id));
            while let Some(at) = unknown.iter().position(|&&kind| draws(&graph, kind)) {
                graph.take(Step::Into(*unknown.remove(at)));
            }
            step.into_iter().for_each(|step| graph.take(step));
        }
        graph.contested.retain(|(winner, _)| graph.accepted.contains(winner));
        graph
    }

    fn sample(&self) -> &'a Sample {
        self.timeline.sample
    }

    fn role(&self, id: Id) -> Option<Role> {
        self.sample().node(id).role
    }

    fn add(&mut self, edges: &Edges) {
        let (sample, count) = (self.sample(), self.sample().nodes.len());
        self.edges = self.edges.with(edges);
        let held = self.edges.iter().filter(|edge| self.role(edge.parent) == Some(Role::Dcs));
        self.below_dcs = held.map(|edge| sample.node(edge.child).kind).collect();
        self.has_parent = vec![false; count];
        self.edges.children().for_each(|id| self.has_parent[id as usize] = true);
        let ends =
            [Role::Geogroup, Role::Geometry].into_iter().flat_map(|role| sample.of_role(role));
        let draws = self.edges.reversed().reach(count, ends.map(|&id| (id, Moments::MAX)));
        self.draws = draws.into_iter().map(|when| when != 0).collect();
    }

    /// A first child and a next sibling also make a tree the other way round, but a far deeper one.
    fn drop_swapped_chains(&mut self) {
        let (all, count) = (self.candidates, self.sample().nodes.len());
        let depth =
            |at: usize| all[at].edges.cycles_and_depth(count).1 as f64 / all[at].edges.len() as f64;
        for (index, other) in iproduct!(0..all.len(), 0..all.len()) {
            if let (Linkage::Chain(head, siblings), Linkage::Chain(other_head, other_siblings)) =
                (&all[index].linkage, &all[other].linkage)
                && siblings.contains(other_head)
                && other_siblings.contains(head)
                && depth(index) * 1.5 < depth(other)
            {
                // The deeper one may adopt more only because the roots are siblings, or because it is right.
                let children = |index: usize| distinct(all[index].edges.children());
                let adopts_more = children(other) > children(index);
                let other_wins = adopts_more && depth(other) < depth(index) * 3.0;
                let (winner, loser) = if other_wins { (other, index) } else { (index, other) };
                self.is_excluded[loser] = true;
                self.contested.extend(adopts_more.then_some((winner, loser)));
            }
        }
    }

    fn take(&mut self, step: Step) {
        loop {
            let faults = self.faults(&self.edges);
            let open = (0..self.candidates.len()).filter(|&index| !self.is_excluded[index]);
            let mut gains: Vec<_> = open.filter_map(|index| self.gain(step, index)).collect();
            gains.retain(|gain| {
                let with = self.faults(&self.edges.with(&self.candidates[gain.index].edges));
                with.0 <= faults.0 && with.1 <= faults.1
            });
            let (proved, unproved): (Vec<_>, Vec<_>) =
                gains.iter().partition(|it| self.is_proved(step, it, &gains));
            let most = proved.iter().map(|gain| gain.adopted).max().unwrap_or(0);
            let Some(&best) = proved.iter().rev().max_by_key(|gain| self.score(step, gain, most))
            else {
                let matters = |gain: &&&Gain| gain.adopted > 0 && self.matters(step, gain);
                let unproved: Vec<_> = unproved.iter().filter(matters).map(|it| it.index).collect();
                return self.unproved.extend(unproved);
            };
            let rivals: Vec<_> =
                proved.iter().filter(|it| self.is_rival(best, it)).map(|it| it.index).collect();
            if !rivals.is_empty() {
                // Stop here, or a weaker candidate would be accepted in their place.
                let set = [&[best.index], &rivals[..]].concat();
                return self.rivals.extend((step != Step::Roots).then_some(set));
            }
            let winner = &self.candidates[best.index];
            let contests = |it: &&&Gain| self.lags(best, it) || self.reorders_lods(step, best, it);
            let contested = proved.iter().filter(contests).map(|it| (best.index, it.index));
            self.contested.extend(contested.collect_vec());
            for (is_excluded, other) in self.is_excluded.iter_mut().zip(self.candidates) {
                *is_excluded |= winner.linkage.excludes(&other.linkage);
            }
            self.is_excluded[best.index] = true;
            self.accepted.push(best.index);
            self.add(&winner.edges);
        }
    }

    /// The nodes on a cycle, and the dcs nodes that have two parents at once, unless both are views.
    fn faults(&self, edges: &Edges) -> (usize, usize) {
        let count = self.sample().nodes.len();
        let (mut any, mut owned, mut twice) = (vec![0; count], vec![0; count], 0);
        for edge in edges.iter().filter(|edge| self.role(edge.child) == Some(Role::Dcs)) {
            let (child, is_owned) =
                (edge.child as usize, self.role(edge.parent) != Some(Role::View));
            twice += usize::from(if is_owned { any[child] } else { owned[child] } & edge.when != 0);
            any[child] |= edge.when;
            owned[child] |= if is_owned { edge.when } else { 0 };
        }
        (edges.cycles_and_depth(count).0, twice)
    }

    fn gain(&self, step: Step, index: usize) -> Option<Gain<'a>> {
        let (sample, candidate) = (self.sample(), &self.candidates[index]);
        let is_dcs = |id| self.role(id) == Some(Role::Dcs);
        let is_wanted = |edge: &Edge| match step {
            Step::Into(kind) => sample.node(edge.child).kind == kind && self.draws(edge.child),
            Step::Nesting => is_dcs(edge.child) && is_dcs(edge.parent),
            Step::Roots => {
                is_dcs(edge.child)
                    && !is_dcs(edge.parent)
                    && !self.below_dcs.contains(&sample.node(edge.parent).kind)
            }
        };
        let edges: Edges = candidate.edges.iter().filter(is_wanted).collect();
        let parent_kind = sample.node(edges.parents().next()?).kind;
        let adopted = distinct(edges.children().filter(|&id| !self.has_parent(id)));
        let adds_drawing = edges.parents().any(|id| !self.draws(id));
        let (linkage, parents) = (&candidate.linkage, distinct(edges.parents()));
        let named = if linkage.is_up() {
            edges.parents().collect_vec()
        } else {
            edges.children().collect()
        };
        let largest_name = named.iter().map(|&id| sample.node(id).name).max()?;
        let names = distinct(named.into_iter());
        let is_object = matches!(step, Step::Into(kind) if sample.role(kind) == Some(Role::Object));
        let is_exclusive = is_object || step == Step::Roots || !edges.share_children();
        (adopted > 0 || adds_drawing).then_some(Gain {
            index,
            linkage,
            edges,
            adopted,
            parents,
            names,
            largest_name,
            parent_kind,
            is_exclusive,
        })
    }

    /// Whether chance, or a list that the host keeps for itself, could not have made this.
    fn is_proved(&self, step: Step, gain: &Gain, all: &[Gain]) -> bool {
        let (sample, linkage) = (self.sample(), gain.linkage);
        let parent_role = sample.role(gain.parent_kind);
        let is_new_type = parent_role.is_none()
            && sample.of_kind(gain.parent_kind).iter().all(|&id| !self.draws(id));
        let children = distinct(gain.edges.children());
        match (step, linkage) {
            (_, Linkage::Action { .. }) => gain.adopted > 0 || is_new_type,
            (Step::Roots, _) => gain.adopted > 0,
            (Step::Nesting, _) => {
                let is_tree = match linkage {
                    Linkage::Down(_, words) => words.len() > 1,
                    Linkage::Up(_) => {
                        gain.parents * 10 <= children * 9 && gain.edges.reversed().share_children()
                    }
                    _ => true,
                };
                let lasts = gain.edges.len() <= 2 * children;
                let is_confirmed =
                    all.iter().any(|it| !linkage.excludes(it.linkage) && it.edges == gain.edges);
                let is_few = gain.names < 3 || gain.largest_name < 16;
                let could_be_flags = is_few && is_small(gain.largest_name) && !is_confirmed;
                is_tree && lasts && !could_be_flags && gain.adopted > 0 && !self.is_nested()
            }
            (Step::Into(kind), _) => {
                let drawing = sample.of_kind(kind).iter().filter(|&&id| self.draws(id));
                let total = drawing.clone().count();
                let linked = drawing.filter(|&&id| self.has_parent(id)).count();
                let named =
                    if linkage.is_up() { sample.of_kind(gain.parent_kind).len() } else { total };
                let is_constant = gain.names < named.min(2) && is_small(gain.largest_name);
                let covers = |count: usize| count * 2 > total || count >= CONVINCING_NAMES;
                // Several types of instance may share the objects.
                let is_second_instance = is_new_type
                    && sample.role(kind) == Some(Role::Object)
                    && (covers(children) && gain.names > 1 || !is_small(gain.largest_name));
                !is_constant
                    && ((covers(gain.adopted) && gain.adopted > linked) || is_second_instance)
            }
        }
    }

    /// Whether the picture could be wrong for want of an unproved candidate.
    fn matters(&self, step: Step, gain: &Gain) -> bool {
        match step {
            Step::Nesting => !self.is_nested(),
            Step::Into(_) => !is_small(gain.largest_name),
            Step::Roots => false,
        }
    }

    fn is_nested(&self) -> bool {
        let is_dcs = |id| self.role(id) == Some(Role::Dcs);
        self.edges.iter().any(|edge| is_dcs(edge.parent) && is_dcs(edge.child))
    }

    /// Among those that adopt about the most, the lowest parent wins, as a link that skips a level is a shortcut.
    /// Then an action wins, as a field may only record what it did. Then the earliest, as a copy lags behind the true link.
    fn score(&self, step: Step, gain: &Gain, most: usize) -> impl Ord + use<> {
        let linkage = gain.linkage;
        let role = self.sample().role(gain.parent_kind);
        let hangs = gain.edges.parents().any(|id| self.has_parent(id));
        let nearness = match step {
            Step::Roots => u8::from(role == Some(Role::View) || hangs || linkage.is_action()),
            _ => u8::MAX - level(role).unwrap_or(u8::MAX),
        };
        let lateness: u64 =
            gain.edges.iter().map(|it| u64::from(it.when.trailing_zeros() + it.when.ilog2())).sum();
        let adopts_most = step == Step::Roots || gain.adopted * 10 >= most * 9;
        let size = (gain.adopted, gain.is_exclusive, gain.parents, gain.edges.len());
        (adopts_most, nearness, linkage.is_action(), size, Reverse(lateness), linkage.preference())
    }

    fn is_rival(&self, best: &Gain, other: &Gain) -> bool {
        let (linkage, other_linkage) = (best.linkage, other.linkage);
        if linkage.is_action() || other_linkage.is_action() {
            return best.index != other.index && linkage.excludes(other_linkage);
        }
        let is_far_weaker = other.adopted * 2 <= best.adopted
            || (other.names * 4 <= best.names && linkage.is_up() == other_linkage.is_up())
            || other.parents * 4 <= best.parents
            || (best.is_exclusive && !other.is_exclusive)
            || (linkage.excludes(other_linkage) && other.adopted < best.adopted);
        let is_implied = |edge: Edge| best.edges.when(edge.parent, edge.child) != 0;
        other.parent_kind == best.parent_kind
            && !is_far_weaker
            && !other.edges.iter().all(is_implied)
    }

    /// Whether another field gives the objects the same lods from another start. The first is the one drawn.
    fn reorders_lods(&self, step: Step, best: &Gain, other: &Gain) -> bool {
        let starts = [best, other].map(|gain| gain.linkage.first_word());
        matches!(step, Step::Into(kind) if self.sample().role(kind) == Some(Role::Lod))
            && matches!(starts, [Some(a), Some(b)] if a != b)
            && best.edges == other.edges
            && best.parents < best.adopted
    }

    /// Whether another field makes the same links, but holds some of them sooner.
    fn lags(&self, best: &Gain, other: &Gain) -> bool {
        let is_sooner = |edge: Edge| {
            let own = best.edges.when(edge.parent, edge.child);
            own != 0 && edge.when.trailing_zeros() < own.trailing_zeros()
        };
        !best.linkage.is_action()
            && other.adopted == best.adopted
            && other.edges.iter().any(is_sooner)
    }

    /// The types, other than the known ones, of the nodes for which `holds`.
    pub fn unknown_kinds(&self, holds: impl Fn(Id) -> bool) -> BTreeSet<NodeType> {
        let types =
            self.sample().types.iter().filter(|(kind, _)| self.sample().role(**kind).is_none());
        types.filter(|(_, ids)| ids.iter().any(|&id| holds(id))).map(|(&kind, _)| kind).collect()
    }

    pub fn accepted_linkages(&self) -> impl Iterator<Item = &Linkage> {
        self.accepted.iter().map(|&index| &self.candidates[index].linkage)
    }

    pub fn draws(&self, id: Id) -> bool {
        self.draws[id as usize]
    }

    pub fn has_parent(&self, id: Id) -> bool {
        self.has_parent[id as usize]
    }
}
