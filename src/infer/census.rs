//! Counts what a chain leaves out, so that a missed link cannot pass in silence.

use super::evidence::{Evidence, Id};
use super::links::Chain;
use super::{DCS, GEOGROUP, LOD, OBJECT};
use crate::protocol::NodeType;

#[derive(Clone, Default)]
pub struct Census {
    pub placed_geogroups: usize,
    pub unplaced_geogroups: usize,
    /// Those that lead to no geogroup.
    pub idle_dcs: usize,
    /// Those that lack a dcs above or a geogroup below.
    pub loose_instances: usize,
    pub has_several_lods: bool,
    /// Words of a dcs that name another, where no list nests them: a child, a parent or a sibling.
    pub nesting_words: Vec<usize>,
}

impl Census {
    pub fn take(evidence: &Evidence, chain: &Chain) -> Self {
        let by_field = chain.fields().flat_map(|(_, slots)| &slots.edges);
        let mut down: Vec<(Id, Id)> = evidence.listed.iter().chain(by_field).copied().collect();
        down.sort_unstable();
        down.dedup();
        let mut up: Vec<_> = down.iter().map(|&(parent, child)| (child, parent)).collect();
        up.sort_unstable();

        let is = |id: Id, kind: NodeType| evidence.kind(id) == Some(kind);
        let all = |kind| (0..evidence.nodes.len() as Id).filter(move |&id| is(id, kind));
        let is_placed = reached(&down, all(DCS).collect(), evidence.nodes.len());
        let draws = reached(&up, all(GEOGROUP).collect(), evidence.nodes.len());
        let placed_geogroups = all(GEOGROUP).filter(|&id| is_placed[id as usize]).count();
        let instances = chain.instances.iter().flat_map(|&kind| all(kind));
        let lods = |object| ends(&down, object).filter(|&child| is(child, LOD)).count();
        Self {
            placed_geogroups,
            unplaced_geogroups: all(GEOGROUP).count() - placed_geogroups,
            idle_dcs: all(DCS).filter(|&id| !draws[id as usize]).count(),
            loose_instances: instances
                .filter(|&id| !is_placed[id as usize] || !draws[id as usize])
                .count(),
            has_several_lods: all(OBJECT).any(|object| lods(object) > 1),
            nesting_words: nesting_words(evidence, chain),
        }
    }
}

/// The far ends of the edges from `id`, in a sorted list.
fn ends(edges: &[(Id, Id)], id: Id) -> impl Iterator<Item = Id> {
    let first = edges.partition_point(|edge| edge.0 < id);
    edges[first..].iter().take_while(move |edge| edge.0 == id).map(|edge| edge.1)
}

fn reached(edges: &[(Id, Id)], mut stack: Vec<Id>, nodes: usize) -> Vec<bool> {
    let mut seen = vec![false; nodes];
    while let Some(id) = stack.pop() {
        if !std::mem::replace(&mut seen[id as usize], true) {
            stack.extend(ends(edges, id));
        }
    }
    seen
}

fn nesting_words(evidence: &Evidence, chain: &Chain) -> Vec<usize> {
    let is_nested = chain.links.iter().any(|link| link.child == DCS);
    let words = evidence.types.get(&DCS).filter(|_| !is_nested).map_or(&[][..], |dcs| &dcs.words);
    (0..words.len()).filter(|&index| words[index].named_kind() == Some(DCS)).collect()
}
