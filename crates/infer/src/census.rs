//! Counts what the graph places and what it leaves out, so that a missed link is reported.

use std::ops::BitOr;

use itertools::Itertools;
use vpxm_base::text::counted;
use vpxm_wire::protocol::Role;

use crate::draft::{Draft, Table, set};
use crate::graph::Graph;
use crate::links::level;
use crate::sample::Id;
use crate::score::share;
use crate::timeline::Moments;

/// Chooses the `scene.draw` that hides only what the capture shows to be hidden.
/// Returns whether that was applied.
pub fn take(graph: &Graph<'_>, has_matrix: bool, draft: &mut Draft) -> bool {
    let (timeline, sample) = (graph.timeline, graph.timeline.sample);
    let nodes = |role| sample.kind_of(role).into_iter().flat_map(|kind| timeline.nodes(kind));
    let reach = |role| timeline.reach(&graph.edges, sample.of_role(role));
    let (placed, seen) = (reach(Role::Dcs), reach(Role::View));
    let is_placed = |id: Id| placed[id as usize] != 0;
    let is_unseen = |id| graph.draws(id) && seen[id as usize] == 0;
    let children = |id, role| graph.edges.from(id).filter(|it| sample.is(it.child, role)).count();

    // A menu may be drawn with no dcs at all, and a rule that hides what is not placed would hide it.
    let ever = |when: &dyn Fn(Id) -> Moments| nodes(Role::Geogroup).map(when).fold(0, BitOr::bitor);
    let shows = |by: &[Moments]| ever(&|id| timeline.alive(id)) == ever(&|id| by[id as usize]);
    let unplaced = nodes(Role::Geogroup).filter(|&id| !is_placed(id)).count();
    let is_reached = share(nodes(Role::Dcs).filter(|&id| graph.draws(id)), is_unseen) <= 0.2
        && nodes(Role::View).all(|id| graph.draws(id))
        && shows(&seen);
    let is_ever_unplaced = ever(&|id| timeline.alive(id) & !placed[id as usize]) != 0;
    let (draw, fate) = match is_ever_unplaced && unplaced == 0 && shows(&placed) {
        _ if is_reached => ("reached", "not drawn"),
        true => ("placed", "not drawn"),
        false => ("placed_and_unplaced", "drawn in world space"),
    };
    let places_scene = has_matrix && nodes(Role::Geogroup).any(is_placed);
    if places_scene {
        draft.apply(Table::Scene, set("draw", draw), "Links lead from dcs nodes to geogroups.");
        let unplaced = (unplaced > 0).then(|| counted(unplaced, "geogroup"));
        draft.found.extend(unplaced.map(|it| format!("{fate}: {it} that nothing places")));
        let has_lods = nodes(Role::Object).any(|id| children(id, Role::Lod) > 1);
        draft.found.extend(has_lods.then(|| "each object shows its first lod".into()));
    } else {
        draft.offer(Table::Scene, Some(set("draw", draw)), "Once there are matrices and links:");
    }

    let (mut instances, mut has_gap) = (Vec::new(), false);
    let kinds = sample.types.keys().map(|&kind| (level(sample.role(kind)), kind)).sorted();
    for (_, kind) in kinds.filter(|it| it.0.is_some() && it.0 <= level(Some(Role::Dcs))) {
        let (role, all) = (sample.role(kind), timeline.nodes(kind));
        let is_zone = all.clone().any(|id| children(id, Role::Dcs) > 0);
        if role.is_none() && (is_zone || !all.clone().any(|id| is_placed(id) || graph.draws(id))) {
            continue;
        }
        let mut doubt = |holds: &dyn Fn(Id) -> bool, rest| {
            let count = all.clone().filter(|&id| holds(id)).count();
            let (nodes, title) = (counted(count, "node"), sample.title(kind));
            draft.doubts.extend((count > 0).then(|| format!("{nodes} of {title} {rest}")));
            count > 0
        };
        match role {
            Some(Role::Dcs) => doubt(&|id| is_reached && is_unseen(id), "that no view leads to"),
            Some(Role::Object) if is_reached => false,
            _ => doubt(&|id| graph.draws(id) && !graph.has_parent(id), "with no parent"),
        };
        // What is empty leaves all above it empty, so only the lowest is reported.
        has_gap = has_gap || doubt(&|id| !graph.draws(id), "with no geogroup below");
        if role.is_none() && all.clone().any(|id| is_placed(id) && graph.draws(id)) {
            draft.apply(Table::Type(kind), set("role", "instance"), "It lies below a dcs.");
            instances.push(sample.title(kind));
        }
    }
    if instances.len() > 1 {
        let kinds = instances.join(" and ");
        draft.doubts.push(format!("{kinds} all lead from a dcs to a model, and all are drawn"));
    }
    places_scene
}
