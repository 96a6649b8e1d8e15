//! Proposes every way in which the words of structs could link the nodes, with the links that each would make.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use vpxm_wire::protocol::{NodeType, Role};

use crate::draft::{Setting, number, numbers};
use crate::entries::{FITTED_RECORDS, Repeat};
use crate::sample::Sample;
use crate::score::{Bits, Score, mostly, spread};
use crate::timeline::{Edge, Edges, State, Timeline};

/// Of an array of links, as one of lods may hold each one's range.
const MAX_STRIDE: usize = 4;
/// How far an array may lie from its count.
const MAX_GAP: usize = 24;
/// Of chains, and of one type's counted arrays.
const MAX_CANDIDATES: usize = 256;

/// A word of a type's struct.
pub type Slot = (NodeType, usize);

#[derive(Clone, Default)]
pub struct Candidate {
    /// For the user. It names the action or the type.
    pub name: String,
    /// The index of the message that makes the links. Otherwise words of structs do.
    pub message: Option<usize>,
    /// Those words. Of a counted array, two entries are listed.
    pub slots: Vec<Slot>,
    pub settings: Vec<(NodeType, Setting)>,
    /// Whether the child comes first: it holds the word, or is named first.
    pub is_up: bool,
    pub edges: Edges,
    /// How well the records fit. Where two make the same links, the plainer one has a few bits more.
    pub fit: Score,
}

impl Candidate {
    /// Whether one profile could not hold both.
    pub fn excludes(&self, other: &Self) -> bool {
        let is_taken = |(a, b): (&(_, Setting), &(_, Setting))| {
            a.0 == b.0 && a.1.0 == b.1.0 && a.1.0 != "links"
        };
        (self.message.is_some() && self.message == other.message)
            || self.slots.iter().any(|slot| other.slots.contains(slot))
            || iproduct!(&self.settings, &other.settings).any(is_taken)
    }
}

/// How high a role stands in a path. An unknown type may stand on either side of a dcs.
pub fn level(role: Option<Role>) -> Option<usize> {
    use Role::*;
    let path = [Geometry, Geogroup, Lod, Object, Instance, Dcs, View];
    path.iter().position(|&it| it == role.unwrap_or(Instance))
}

/// Whether a link points down a path.
pub fn is_downward(sample: &Sample, edge: Edge) -> bool {
    match [edge.parent, edge.child].map(|id| sample.node(id).role) {
        [None, None] => sample.node(edge.parent).kind != sample.node(edge.child).kind,
        [Some(Role::Dcs | Role::View) | None, Some(Role::Dcs | Role::Light) | None] => true,
        [Some(Role::View), _] => false,
        [parent, Some(Role::Geometry)] => parent == Some(Role::Geogroup),
        [parent, child] => level(child).is_some() && level(parent) > level(child),
    }
}

/// A word of a type's struct that mostly holds a name, or none.
pub struct Column {
    pub slot: Slot,
    /// From the node that holds the word to the node that it names.
    pub edges: Edges,
    pub fit: Score,
    pub kinds: BTreeSet<NodeType>,
    /// Whether it says "no node" with all bits set.
    pub has_all_ones: bool,
}

/// The words that name other nodes, and the candidates. Words that are `taken` hold something else.
pub fn propose(timeline: &Timeline, taken: &BTreeSet<Slot>) -> (Vec<Column>, Vec<Candidate>) {
    let (sample, mut columns, mut candidates) = (timeline.sample, Vec::new(), Vec::new());
    for &kind in sample.types.keys() {
        let states = timeline.states(kind);
        let width = states.iter().map(|state| state.1.words.len()).max().unwrap_or(0);
        let slots = (0..width).map(|word| (kind, word));
        let free = slots.filter(|&it| !sample.is_known(it) && !taken.contains(&it)).collect_vec();
        columns.extend(free.iter().filter_map(|&slot| column(timeline, &states, slot)));
        let arrays = free.iter().flat_map(|&count| counted(timeline, &states, count, &free));
        candidates.extend(arrays.take(MAX_CANDIDATES));
    }
    for column @ &Column { slot: (kind, word), .. } in &columns {
        let arrays = (1..=MAX_STRIDE).rev().map(|stride| array(sample, &columns, column, stride));
        candidates.extend(arrays.max_by_key(|candidate| candidate.edges.iter().len()));
        candidates.push(Candidate {
            name: format!("a parent in word {word} of {}", sample.title(kind)),
            slots: vec![column.slot],
            settings: vec![(kind, number("words.parent", word))],
            is_up: true,
            edges: column.edges.reversed(),
            fit: column.fit.clone(),
            message: None,
        });
    }
    let chains = iproduct!(&columns, &columns).filter(|(a, b)| a.kinds.contains(&b.slot.0));
    let chains = chains.unique_by(|(head, next)| (head.slot, next.slot.1)).take(MAX_CANDIDATES * 8);
    let chains = chains.filter_map(|(head, next)| chain(sample, &columns, head, next.slot.1));
    candidates.extend(chains.take(MAX_CANDIDATES));
    (columns, candidates)
}

fn column(timeline: &Timeline<'_>, states: &[State<'_>], slot: Slot) -> Option<Column> {
    let value = |state: &State<'_>| state.1.words.get(slot.1).copied().unwrap_or(0);
    let has_all_ones = states.iter().filter(|it| value(it) == u32::MAX).count() > 1;
    let is_null = |value| value == 0 || (has_all_ones && value == u32::MAX);
    let name = |state: &State<'_>| Some(value(state)).filter(|&value| !is_null(value));
    let fits = |it| name(it).is_none_or(|name| !timeline.sample.nodes_named(name).is_empty());
    let states = mostly(spread(states, FITTED_RECORDS), fits).then_some(states)?;
    let (edges, fit) = timeline.edges(states.iter().map(|it| (*it, name(it))).collect());
    let kinds = BTreeSet::from_iter(edges.iter().map(|it| timeline.sample.node(it.child).kind));
    let is_link = !kinds.is_empty() && edges.iter().all(|edge| edge.parent != edge.child);
    is_link.then_some(Column { slot, edges, fit, kinds, has_all_ones })
}

/// The longest array from this word on: it fills from its start, and each word has children of its own.
fn array(sample: &Sample, columns: &[Column], start: &Column, stride: usize) -> Candidate {
    let (kind, mut last, mut slots) = (start.slot.0, start, vec![start.slot]);
    let (mut edges, mut fit) = (start.edges.clone(), start.fit.clone());
    while let Some(next) = columns.iter().find(|it| it.slot == (kind, last.slot.1 + stride))
        && next.kinds.is_subset(&start.kinds)
        && mostly(next.edges.iter(), |it| last.edges.from(it.parent).next().is_some())
        && !edges.share_children_with(&next.edges)
    {
        slots.push(next.slot);
        (edges, fit, last) = (edges.with(&next.edges), fit.and(&next.fit), next);
    }
    let words = slots.iter().map(|slot| slot.1).collect_vec();
    let name = format!("word {} of {}", words.iter().join(" and "), sample.title(kind));
    let (settings, fit) = (vec![(kind, numbers("links", &words))], fit.bonus(3.0 - stride as Bits));
    Candidate { name, slots, settings, edges, fit, ..Candidate::default() }
}

/// The arrays that this word could count. Anything may lie beyond the count.
fn counted(timeline: &Timeline, states: &[State], slot: Slot, free: &[Slot]) -> Vec<Candidate> {
    let (sample, (kind, count)) = (timeline.sample, slot);
    let size = |state: &State<'_>| state.1.words.get(count).map_or(0, |&size| size as usize);
    let filled = states.iter().filter(|state| size(state) > 0).collect_vec();
    let has_several = filled.iter().any(|state| size(state) > 1);
    let is_count = !states.iter().map(size).all_equal();
    let candidate = |(stride, first): (usize, usize)| {
        let repeat = Repeat { count: Some(count), first, stride };
        let is_name = |(word, name): (usize, u32)| {
            let passes_count = (first..=word).contains(&count);
            !sample.nodes_named(name).is_empty() && !passes_count && free.contains(&(kind, word))
        };
        let fits = |state: &&State<'_>| {
            let Some(entries) = repeat.entries(&state.1.words) else { return false };
            let mut names = entries.map(|entry| entry[0]);
            (first..).step_by(stride).zip(names.clone()).all(is_name) && names.all_unique()
        };
        mostly(spread(&filled, FITTED_RECORDS), fits).then_some(())?;
        // A count that leads beyond the flush is as bad as a word that is no name.
        let names = |&state: &State<'_>| match repeat.entries(&state.1.words) {
            Some(entries) => entries.map(|entry| Some(entry[0])).chain([None]).collect(),
            None => vec![Some(0)],
        };
        let names = states.iter().flat_map(|state| iproduct!([*state], names(state)));
        let (edges, fit) = timeline.edges(names.collect());
        let name = format!("an array from word {first} of {}", sample.title(kind));
        let slots = [first, first + stride, count].map(|word| (kind, word)).into();
        let settings = vec![(kind, repeat.setting(numbers("links", &[0])))];
        let fit = fit.bonus(if stride == 1 && has_several { 3.0 } else { 0.0 });
        Some(Candidate { name, slots, settings, edges, fit, ..Candidate::default() })
    };
    let near = free.iter().map(|slot| slot.1).filter(|it| is_count && it.abs_diff(count) < MAX_GAP);
    iproduct!(1..=MAX_STRIDE, near).filter_map(candidate).collect()
}

/// A first child, and its siblings by this word of each type that the chain reaches.
fn chain(sample: &Sample, columns: &[Column], head: &Column, word: usize) -> Option<Candidate> {
    let (mut slots, mut kinds) = (vec![head.slot], head.kinds.clone());
    let (mut next, mut fit) = (Edges::default(), head.fit.clone().bonus(1.0));
    let onward = columns.iter().filter(|it| it.slot.1 == word && it.slot != head.slot);
    let mut onward = onward.collect_vec();
    while let Some(at) = onward.iter().position(|it| kinds.contains(&it.slot.0)) {
        let it = onward.remove(at);
        slots.push(it.slot);
        kinds.extend(&it.kinds);
        (next, fit) = (next.with(&it.edges), fit.and(&it.fit));
    }
    // Only views have reason to share a chain.
    let is_shared = sample.role(head.slot.0) != Some(Role::View) && head.edges.share_children();
    if is_shared || next.share_children() || head.edges.share_children_with(&next) {
        return None;
    }
    // No node is named twice, so the walk cannot loop. Shared first children could still make it long.
    let (mut stack, mut edges) = (head.edges.iter().collect_vec(), Vec::new());
    while let Some(edge) = stack.pop().filter(|_| edges.len() < 16 * sample.nodes.len()) {
        edges.push(edge);
        let sibling = |it: Edge| Edge { parent: edge.parent, when: it.when & edge.when, ..it };
        stack.extend(next.from(edge.child).map(sibling).filter(|edge| edge.when != 0));
    }
    let edges = (edges.len() > head.edges.iter().len()).then(|| edges.into_iter().collect())?;
    let key = |slot| if slot == head.slot { "words.first_child" } else { "words.next_sibling" };
    let settings = slots.iter().map(|&slot| (slot.0, number(key(slot), slot.1))).collect();
    let step = |&(kind, word): &Slot| format!("word {word} of {}", sample.title(kind));
    let name = format!("a chain from {}", slots.iter().map(step).join(" through "));
    Some(Candidate { name, slots, settings, edges, fit, ..Candidate::default() })
}
