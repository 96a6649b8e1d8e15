//! Builds the scene graph from the geometry up, out of the candidates that explain most of it.
//!
//! A candidate's evidence is the parentless nodes that it adopts. Flags and counts can look like names, but
//! adopt few nodes. Back-pointers and outdated copies adopt none once the true link is accepted.

use itertools::Itertools;
use vpxm_wire::protocol::{NodeType, Role};

use crate::draft::{Draft, Table};
use crate::links::{Candidate, is_downward, level};
use crate::sample::{Id, Sample};
use crate::score::{Bits, CHANCE, Score, judge, mostly, share};
use crate::timeline::{Edge, Edges, Moments, Timeline};

pub struct Graph<'a> {
    pub timeline: &'a Timeline<'a>,
    pub accepted: Vec<&'a Candidate>,
    /// Those of `list_add` and of the accepted candidates; and the same, reversed.
    pub edges: Edges,
    pub upwards: Edges,
    sample: &'a Sample,
    /// By node: when a path leads from it to a geogroup.
    draws: Vec<Moments>,
}

/// The links that one step of the building looks for, among those to nodes of one type.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// To a part of a model, or to a node of an unknown type.
    Part,
    /// From one dcs to another.
    Nesting,
    /// To a root dcs.
    Roots,
}

/// What a candidate would add in one step.
struct Gain<'a> {
    candidate: &'a Candidate,
    edges: Edges,
    /// The types of the parents and of the children.
    kinds: [NodeType; 2],
    name_bits: Bits,
    adopted: Vec<Id>,
}

impl<'a> Graph<'a> {
    pub fn new(timeline: &'a Timeline, listed: &Edges) -> Self {
        let (sample, edges, upwards) = (timeline.sample, listed.clone(), listed.reversed());
        Self { timeline, accepted: vec![], edges, upwards, sample, draws: vec![] }
    }

    pub fn grown(mut self, all: &'a [Candidate], draft: &mut Draft) -> Self {
        let sample = self.sample;
        let all = all.iter().filter(|it| mostly(it.edges.iter(), |it| is_downward(sample, it)));
        let all = &all.collect_vec();
        let model = [Role::Geometry, Role::Geogroup, Role::Lod, Role::Object];
        let kinds = model.into_iter().filter_map(|role| sample.kind_of(role));
        kinds.for_each(|kind| self.take(Step::Part, kind, all, draft));
        let mut unknown = sample.types.keys().collect_vec();
        unknown.retain(|&&kind| sample.role(kind).is_none());
        for step in [Some(Step::Nesting), Some(Step::Roots), None] {
            while let Some(at) = unknown.iter().position(|&&kind| self.any(kind, Self::draws)) {
                self.take(Step::Part, *unknown.remove(at), all, draft);
            }
            step.zip(sample.kind_of(Role::Dcs)).inspect(|it| self.take(it.0, it.1, all, draft));
        }
        self
    }

    pub fn draws(&self, id: Id) -> bool {
        self.draws.get(id as usize).is_some_and(|&when| when != 0)
    }

    pub fn has_parent(&self, id: Id) -> bool {
        self.upwards.from(id).next().is_some()
    }

    fn any(&self, kind: NodeType, holds: fn(&Self, Id) -> bool) -> bool {
        self.timeline.nodes(kind).any(|id| holds(self, id))
    }

    fn kinds(&self, edge: Edge) -> [NodeType; 2] {
        [edge.parent, edge.child].map(|id| self.sample.node(id).kind)
    }

    fn is_linked(&self, kinds: [NodeType; 2]) -> bool {
        self.edges.iter().any(|edge| self.kinds(edge) == kinds)
    }

    /// By node: whether it lies on or below a cycle, or is a dcs with two parents at once that are no views.
    fn faults(&self, edges: &Edges) -> Vec<bool> {
        let (count, role) = (self.sample.nodes.len(), |id| self.sample.node(id).role);
        let mut is_faulty = edges.depths(count).iter().map(Option::is_none).collect_vec();
        let (mut any, mut owned) = (vec![0; count], vec![0; count]);
        for edge in edges.iter().filter(|edge| role(edge.child) == Some(Role::Dcs)) {
            let (child, is_owned) = (edge.child as usize, role(edge.parent) != Some(Role::View));
            is_faulty[child] |= if is_owned { any[child] } else { owned[child] } & edge.when != 0;
            any[child] |= edge.when;
            owned[child] |= if is_owned { edge.when } else { 0 };
        }
        is_faulty
    }

    fn take(&mut self, step: Step, kind: NodeType, all: &[&'a Candidate], draft: &mut Draft) {
        let ends = [Role::Geogroup, Role::Geometry].map(|role| self.sample.of_role(role));
        self.draws = self.timeline.reach(&self.upwards, &ends.concat());
        let open = all.iter().filter(|it| !self.accepted.iter().any(|taken| taken.excludes(it)));
        let gains = open.filter_map(|candidate| self.gain(step, kind, candidate)).collect_vec();
        let scores = gains.iter().map(|gain| (gain, self.score(step, gain, &gains))).collect();
        let verdict = judge(scores, &|better, other| self.agrees(better, other));
        draft.take(&verdict, &format!("the link to {}", self.sample.title(kind)), &|gain| {
            let lines = gain.candidate.settings.iter().map(|it| (Table::Type(it.0), it.1.clone()));
            (format!("by {}", gain.candidate.name), lines.collect())
        });
        if let Some(&&Gain { candidate, .. }) = verdict.finding() {
            self.accepted.push(candidate);
            self.edges = self.edges.with(&candidate.edges);
            self.upwards = self.edges.reversed();
            self.take(step, kind, all, draft);
        }
    }

    /// A copy of a link lags behind it, and a link from another type is judged again in the next round.
    fn agrees(&self, better: &Gain<'_>, other: &Gain<'_>) -> bool {
        let start = |it: Edge| better.edges.when(it.parent, it.child).trailing_zeros();
        let follows = other.edges.iter().all(|edge| start(edge) <= edge.when.trailing_zeros());
        // Of an object's lods, the first is drawn.
        let firsts = [better, other].map(|gain| gain.candidate.slots.first());
        let reorders = self.sample.role(better.kinds[0]) == Some(Role::Object)
            && matches!(firsts, [Some(a), Some(b)] if a.0 == b.0 && a.1 != b.1)
            && better.edges.reversed().share_children()
            && other.adopted == better.adopted;
        better.kinds != other.kinds || (follows && !reorders)
    }

    fn gain(&self, step: Step, kind: NodeType, candidate: &'a Candidate) -> Option<Gain<'a>> {
        let is_wanted = |&edge: &Edge| match (step, self.kinds(edge)) {
            (Step::Part, [_, child]) => child == kind && self.draws(edge.child),
            (_, [parent, child]) => child == kind && (parent == kind) == (step == Step::Nesting),
        };
        let edges: Edges = candidate.edges.iter().filter(is_wanted).collect();
        let kinds @ [parent, _] = self.kinds(edges.iter().next()?);
        let is_up = candidate.is_up && candidate.message.is_none();
        let named = edges.iter().map(|edge| if is_up { edge.parent } else { edge.child });
        let (name_bits, role) = (self.sample.name_bits(named), |kind| self.sample.role(kind));
        // Several types of instance may share the objects.
        let is_instance = (role(parent), role(kind)) == (None, Some(Role::Object));
        let is_new = is_instance && !self.any(parent, Self::draws) && name_bits > CHANCE;
        let children = edges.iter().map(|edge| edge.child).sorted().dedup();
        let adopted = children.filter(|&id| is_new || !self.has_parent(id)).collect_vec();
        // One node that holds every model is a list that the host keeps for itself.
        let is_list = adopted.len() > 1 && edges.iter().map(|edge| edge.parent).all_equal();
        let is_known = step != Step::Part && self.is_linked([kind, parent]);
        let is_spare = candidate.message.is_none() && (is_known || (is_instance && is_list));
        let is_open = !adopted.is_empty() && !is_spare;
        is_open.then_some(Gain { candidate, edges, kinds, name_bits, adopted })
    }

    fn score(&self, step: Step, gain: &Gain<'_>, all: &[Gain<'_>]) -> Score {
        let (sample, &Gain { candidate, kinds: [parent, kind], .. }) = (self.sample, gain);
        let (own, before, role) = (&candidate.edges, self.faults(&self.edges), sample.role(kind));
        let after = self.faults(&self.edges.with(own));
        let is_sound = |it: Edge| before[it.child as usize] == after[it.child as usize];
        let fits = own.iter().map(|it| (it.offset, is_downward(sample, it) && is_sound(it)));
        let peers = self.timeline.nodes(kind).filter(|&id| step != Step::Part || self.draws(id));
        // A root counts for all that hangs from it.
        let below = (step == Step::Roots).then(|| self.timeline.reach(&self.edges, &gain.adopted));
        let count = |it: Vec<Moments>| peers.clone().filter(|&id| it[id as usize] != 0).count();
        let adopted = below.map_or(gain.adopted.len(), count) as Bits;
        let part = adopted / peers.count() as Bits;
        let birth = |edge: Edge| self.timeline.alive(edge.child).trailing_zeros();
        let timely = share(gain.edges.iter(), |edge| edge.when.trailing_zeros() == birth(edge));
        let score = (Score::of(fits).and(&candidate.fit))
            .clue(gain.name_bits, "it names live nodes")
            .clue((2.0 * adopted).min(12.0), "it adopts nodes that had no parent")
            .clue(4.0 * timely, "it does so from their first frame")
            .clue(10.0 * share(own.iter(), |it| self.kinds(it) == gain.kinds), "all are alike");
        if step == Step::Nesting {
            return self.as_tree(score.bonus(12.0 * part - 16.0), gain, all);
        }
        // A link that skips a level is only a shortcut.
        let nearness = level(sample.role(parent)).map_or(0, |it| 5usize.saturating_sub(it));
        let hangs = sample.role(parent) == Some(Role::View) || self.any(parent, Self::has_parent);
        let weight = 32.0 + 2.0 * nearness as Bits + if hangs { 6.0 } else { 0.0 };
        let is_shared = !matches!(role, Some(Role::Object | Role::Dcs)) && own.share_children();
        let skips_lods = nearness < 3 && sample.kind_of(Role::Lod).is_some();
        let is_weak = is_shared || (skips_lods && role == Some(Role::Geogroup));
        score.bonus(if is_weak { -46.0 } else { -36.0 }).clue(weight * part, "few are left out")
    }

    /// Dcs nodes nest in a shallow tree. A list of them, or a link to a sibling, never gives one two children.
    fn as_tree(&self, score: Score, gain: &Gain<'_>, all: &[Gain<'_>]) -> Score {
        let (edges, depths) = (&gain.edges, gain.edges.depths(self.sample.nodes.len()));
        let depth = gain.adopted.iter().map(|&id| depths[id as usize].unwrap_or(1) as Bits);
        let depth = depth.sum::<Bits>() / gain.adopted.len() as Bits;
        let mut others = all.iter().filter(|it| !gain.candidate.excludes(it.candidate));
        let is_same = |it: &Gain| it.edges.includes(edges) && edges.includes(&it.edges);
        let (is_confirmed, both) = (others.clone().any(is_same), edges.with(&edges.reversed()));
        let is_second = |it: &Gain| it.candidate.message.is_some() && !both.includes(&it.edges);
        let is_proved = match gain.candidate.message {
            // Beside another link between dcs nodes, either could be the one to a sibling.
            Some(_) => !self.is_linked(gain.kinds) && !others.any(is_second),
            None => gain.name_bits > CHANCE / 2.0 || is_confirmed,
        };
        let lasts = edges.iter().len() <= 2 * gain.adopted.len();
        score
            .clue(6.0 - 5.0 * libm::log2f(depth), "the tree is shallow")
            .clue_if(is_confirmed, 12.0, "another word says the same")
            .only_if(is_proved && lasts && edges.reversed().share_children())
    }
}
