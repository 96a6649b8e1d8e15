//! Counts what the graph places and what it leaves out, so that a missed link is reported.

use std::collections::BTreeSet;

use vpxm_base::text::counted;
use vpxm_wire::protocol::{NodeType, Role};

use super::graph::Graph;
use super::sample::Id;
use super::timeline::Moments;

pub struct Census {
    /// The value of `scene.draw` that hides only what the capture shows to be hidden.
    pub draw: &'static str,
    /// The unknown types that stand between a dcs and a model.
    pub instances: BTreeSet<NodeType>,
    pub geogroups: usize,
    pub placed_geogroups: usize,
    pub has_several_lods: bool,
    pub doubts: Vec<String>,
    /// By node: whether it lies on a path that is drawn.
    is_used: Vec<bool>,
}

impl Census {
    pub fn take(graph: &Graph<'_>) -> Self {
        let (timeline, sample) = (graph.timeline, graph.timeline.sample);
        let reach =
            |role| graph.edges.reach(sample.nodes.len(), timeline.lives(sample.of_role(role)));
        let (placed, seen) = (reach(Role::Dcs), reach(Role::View));
        let count = |role, holds: &dyn Fn(Id) -> bool| {
            sample.of_role(role).iter().filter(|&&id| holds(id)).count()
        };
        let is_placed = |id: Id| placed[id as usize] != 0;

        // A menu may be drawn with no dcs at all, and a rule that hides what is not placed would hide it.
        let geogroups = sample.of_role(Role::Geogroup);
        let ever =
            |when: &dyn Fn(Id) -> Moments| geogroups.iter().fold(0, |all, &id| all | when(id));
        let always_shows =
            |reach: &[Moments]| ever(&|id| timeline.alive(id)) == ever(&|id| reach[id as usize]);
        let placed_geogroups = count(Role::Geogroup, &is_placed);
        let drawing = count(Role::Dcs, &|id| graph.draws(id));
        let unseen = count(Role::Dcs, &|id| graph.draws(id) && seen[id as usize] == 0);
        let draws_nothing = |id| graph.edges.from(id).all(|edge| !graph.draws(edge.child));
        let is_reached =
            unseen * 5 <= drawing && count(Role::View, &draws_nothing) == 0 && always_shows(&seen);
        let is_ever_unplaced =
            geogroups.iter().any(|&id| placed[id as usize] != timeline.alive(id));
        let draw = if is_reached {
            "reached"
        } else if is_ever_unplaced && placed_geogroups == geogroups.len() && always_shows(&placed) {
            "placed"
        } else {
            "placed_and_unplaced"
        };

        let children = |id, role| {
            graph.edges.from(id).filter(|it| sample.node(it.child).role == Some(role)).count()
        };
        let holds_dcs = |id| children(id, Role::Dcs) > 0;
        let instances = &graph.unknown_kinds(|id| is_placed(id) && graph.draws(id))
            - &graph.unknown_kinds(holds_dcs);
        let is_seen_alive = |id: Id| timeline.alive(id) != 0;
        let every_instance = instances.iter().flat_map(|&kind| sample.of_kind(kind));
        let stray_instances =
            every_instance.filter(|&&id| is_seen_alive(id) && !(is_placed(id) && graph.draws(id)));
        let empty_dcs = count(Role::Dcs, &|id| is_seen_alive(id) && !graph.draws(id));
        let orphans = count(Role::Geometry, &|id| is_seen_alive(id) && !graph.has_parent(id));
        let doubts = [
            (empty_dcs, "dcs node", "with no geogroup below"),
            (stray_instances.count(), "instance", "with no dcs above or no geogroup below"),
            (if is_reached { unseen } else { 0 }, "dcs node", "that no view leads to"),
            (orphans, "geometry node", "in no geogroup"),
        ];
        let doubts = doubts.into_iter().filter(|it| it.0 > 0 && placed_geogroups > 0);
        let doubts = doubts.map(|(count, noun, rest)| format!("{} {rest}", counted(count, noun)));
        let is_used = |(&placed, &seen)| placed != 0 || (is_reached && seen != 0);
        Self {
            draw,
            instances,
            geogroups: geogroups.len(),
            placed_geogroups,
            has_several_lods: count(Role::Object, &|id| children(id, Role::Lod) > 1) > 0,
            doubts: doubts.collect(),
            is_used: placed.iter().zip(&seen).map(is_used).collect(),
        }
    }

    pub fn is_used(&self, id: Id) -> bool {
        self.is_used[id as usize]
    }
}
