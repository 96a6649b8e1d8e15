//! Finds the chain dcs > instance > object > lod > geogroup.
//!
//! Flags and counts look like names, but reach few of the nodes of a kind. So a word is a link only if it
//! accounts for that kind, points down the chain, and has no rival that tells another story.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashSet;

use super::evidence::{Edges, Evidence, Id, Word};
use super::{DCS, GEOGROUP, LOD, OBJECT};
use crate::protocol::NodeType;

/// So many different names of one kind are no accident, however many more of that kind lie in reserve.
const CONVINCING_NAMES: usize = 16;

#[derive(Clone)]
pub struct Link {
    pub parent: NodeType,
    pub child: NodeType,
    pub by: By,
}

#[derive(Clone)]
pub enum By {
    /// So many `list_add` pairs.
    List(usize),
    Field(Slots),
    Rivals(Vec<Slots>),
}

/// One word, or an array of them that fills from its start.
#[derive(Clone)]
pub struct Slots {
    pub words: Range<usize>,
    /// How many different nodes they name.
    pub children: usize,
    pub edges: Edges,
}

#[derive(Clone, Default)]
pub struct Chain {
    pub instances: Vec<NodeType>,
    /// From the top down.
    pub links: Vec<Link>,
}

impl Chain {
    /// `matrix` is the words of a dcs that cannot be links.
    pub fn find(evidence: &Evidence, matrix: Range<usize>) -> Self {
        let mut lists = BTreeMap::new();
        for &(parent, child) in &evidence.listed {
            if let Some(kinds) = evidence.kind(parent).zip(evidence.kind(child)) {
                *lists.entry(kinds).or_insert(0) += 1;
            }
        }
        let link = |parent, child| {
            let by = lists.get(&(parent, child)).copied().map(By::List);
            let taken = if parent == DCS { matrix.clone() } else { 0..0 };
            Some(Link {
                parent,
                child,
                by: by.or_else(|| by_field(evidence, parent, child, taken))?,
            })
        };

        let mut chain = Self::default();
        chain.links.extend(lists.get(&(DCS, DCS)).and_then(|_| link(DCS, DCS)));
        let model = [OBJECT, LOD, GEOGROUP];
        let top_of_model = model.into_iter().find(|&kind| evidence.count(kind) > 0);
        for &kind in evidence.types.keys() {
            if kind != DCS && !model.contains(&kind) && evidence.may_be_parent(kind) {
                let lists_model = model.iter().any(|&below| lists.contains_key(&(kind, below)));
                if let Some(above) = link(DCS, kind)
                    && (lists_model || top_of_model.and_then(|top| link(kind, top)).is_some())
                {
                    chain.instances.push(kind);
                    chain.links.push(above);
                }
            }
        }

        // A list may skip levels. A field that does is a shortcut, unless those levels are not in use.
        let mut levels = vec![vec![DCS], chain.instances.clone()];
        levels.retain(|level| !level.is_empty());
        for child in model.into_iter().filter(|&kind| evidence.count(kind) > 0) {
            for (depth, level) in levels.iter().enumerate() {
                let is_nearest = depth + 1 == levels.len();
                let parents = level
                    .iter()
                    .filter(|&&parent| is_nearest || lists.contains_key(&(parent, child)));
                chain.links.extend(parents.filter_map(|&parent| link(parent, child)));
            }
            levels.push(vec![child]);
        }
        chain
    }

    pub fn fields(&self) -> impl Iterator<Item = (&Link, &Slots)> {
        self.links.iter().filter_map(|link| match &link.by {
            By::Field(slots) => Some((link, slots)),
            _ => None,
        })
    }
}

fn by_field(
    evidence: &Evidence,
    parent: NodeType,
    child: NodeType,
    taken: Range<usize>,
) -> Option<By> {
    let words = &evidence.types.get(&parent)?.words;
    // Instances exist to share a model. Every other child belongs to about one parent.
    let is_shared = child == OBJECT || ![DCS, OBJECT, LOD].contains(&parent);
    let mut candidates: Vec<_> =
        (0..words.len()).filter_map(|start| slots_at(words, start, child, is_shared)).collect();
    candidates.retain(|slots| !slots.words.clone().any(|word| taken.contains(&word)));
    candidates.sort_by_key(|slots| std::cmp::Reverse(slots.children));
    let best = candidates.first()?.clone();
    if best.children * 2 <= evidence.count(child) && best.children < CONVINCING_NAMES {
        return None;
    }
    // The first lod is the one that is drawn.
    let reorders_lods = |other: &Slots| {
        let first = |slots: &Slots| &words[slots.words.start].edges;
        child == LOD && other.children == best.children && first(other) != first(&best)
    };
    let is_dwarfed = |other: &Slots| {
        best.children >= other.children * 4
            && (other.children == 1 || best.children >= CONVINCING_NAMES)
    };
    candidates.retain(|other| {
        let repeats_best = other.edges.is_subset(&best.edges) && !reorders_lods(other);
        other.words == best.words || !(repeats_best || is_dwarfed(other))
    });
    Some(if candidates.len() == 1 { By::Field(best) } else { By::Rivals(candidates) })
}

fn slots_at(words: &[Word], start: usize, child: NodeType, is_shared: bool) -> Option<Slots> {
    let (mut edges, mut parents, mut children) =
        (Edges::default(), HashSet::<Id>::default(), HashSet::<Id>::default());
    let mut end = start;
    for word in words[start..].iter().take_while(|word| word.named_kind() == Some(child)) {
        let (from, to): (HashSet<Id>, HashSet<Id>) = word.edges.iter().copied().unzip();
        let is_owned = to.len() * 2 > from.len();
        let fits = if end == start {
            is_owned || is_shared
        } else {
            is_owned && !is_shared && from.is_subset(&parents) && to.is_disjoint(&children)
        };
        if !fits {
            break;
        }
        edges.extend(&word.edges);
        children.extend(to);
        (parents, end) = (from, end + 1);
    }
    (end > start).then_some(Slots { words: start..end, children: children.len(), edges })
}
