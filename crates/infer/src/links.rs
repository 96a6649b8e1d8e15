//! Proposes every way in which the language could link the nodes, with the links that each would make.

use foldhash::HashSet;
use itertools::{Itertools, iproduct};
use vpxm_wire::protocol::{NodeType, Role};

use super::draft::word_list;
use super::entries::Repeat;
use super::sample::{FIRST_FIELD, Sample};
use super::timeline::{Column, Edge, Edges, Timeline, distinct};

/// Of an array of links, as one of lods may hold each one's range.
const MAX_STRIDE: usize = 4;
/// How far an array may lie from its count.
const MAX_GAP: usize = 24;
const MAX_CHAINS: usize = 256;

/// A word of a type's struct.
pub type Slot = (NodeType, usize);

#[derive(Clone, PartialEq)]
pub enum Linkage {
    Action {
        message: usize,
        parent_first: bool,
    },
    Counted(NodeType, Repeat),
    Down(NodeType, Vec<usize>),
    /// The first child, and the next sibling in each type that a child may have.
    Chain(Slot, Vec<Slot>),
    Up(Slot),
}

pub struct Candidate {
    pub linkage: Linkage,
    pub edges: Edges,
}

impl Linkage {
    pub fn is_action(&self) -> bool {
        matches!(self, Self::Action { .. })
    }

    /// Whether it is the child that names the parent.
    pub fn is_up(&self) -> bool {
        matches!(self, Self::Up(_))
    }

    /// Where two make the same links, the plainer one is preferred.
    pub fn preference(&self) -> u8 {
        match self {
            Self::Action { .. } => 5,
            Self::Counted(_, repeat) if repeat.stride == 1 => 4,
            Self::Down(_, words) if words.get(1).is_none_or(|second| second - words[0] == 1) => 3,
            Self::Chain(..) => 2,
            Self::Counted(..) | Self::Down(..) => 1,
            Self::Up(_) => 0,
        }
    }

    /// The word of the parent that names its first child.
    pub fn first_word(&self) -> Option<usize> {
        match self {
            Self::Counted(_, repeat) => Some(repeat.first),
            Self::Down(_, words) => words.first().copied(),
            Self::Chain((_, word), _) => Some(*word),
            Self::Action { .. } | Self::Up(_) => None,
        }
    }

    /// The words that it reads. Of a counted array, those are the count and the first two entries.
    pub fn slots(&self) -> Vec<Slot> {
        match self {
            Self::Action { .. } => Vec::new(),
            &Self::Counted(kind, Repeat { count, first, stride }) => {
                count.into_iter().chain([first, first + stride]).map(|word| (kind, word)).collect()
            }
            Self::Down(kind, words) => words.iter().map(|&word| (*kind, word)).collect(),
            Self::Chain(head, siblings) => [&[*head], &siblings[..]].concat(),
            &Self::Up(slot) => vec![slot],
        }
    }

    /// Whether one profile could not hold both.
    pub fn excludes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Action { message: a, .. }, Self::Action { message: b, .. }) => a == b,
            (Self::Counted(a, _), Self::Counted(b, _)) | (Self::Up((a, _)), Self::Up((b, _)))
                if a == b =>
            {
                true
            }
            // Two chains may share their words for the next sibling.
            (Self::Chain(a, a_siblings), Self::Chain(b, b_siblings)) => {
                let differs = |a: &Slot| b_siblings.iter().any(|b| a.0 == b.0 && a.1 != b.1);
                a.0 == b.0
                    || a_siblings.contains(b)
                    || b_siblings.contains(a)
                    || a_siblings.iter().any(differs)
            }
            _ => self.slots().iter().any(|slot| other.slots().contains(slot)),
        }
    }

    /// The settings that say so, by type. An action's are not among them.
    pub fn settings(&self) -> Vec<(NodeType, String)> {
        match self {
            Self::Action { .. } => Vec::new(),
            Self::Counted(kind, repeat) => vec![(*kind, repeat.setting("links = [0]"))],
            Self::Down(kind, words) => vec![(*kind, format!("links = {words:?}"))],
            Self::Chain((kind, word), siblings) => {
                let next =
                    siblings.iter().map(|(kind, it)| (*kind, format!("words.next_sibling = {it}")));
                [(*kind, format!("words.first_child = {word}"))].into_iter().chain(next).collect()
            }
            Self::Up((kind, word)) => vec![(*kind, format!("words.parent = {word}"))],
        }
    }

    /// `name` says what a type is called, and `action` what a message is.
    pub fn describe(
        &self,
        name: impl Fn(NodeType) -> String,
        action: impl Fn(usize) -> String,
    ) -> String {
        match self {
            &Self::Action { message, parent_first: true } => action(message),
            &Self::Action { message, .. } => format!("{} (child first)", action(message)),
            Self::Counted(kind, it) => {
                format!("an array from word {} of each {}", it.first, name(*kind))
            }
            Self::Down(kind, words) => format!("{} of each {}", word_list(words), name(*kind)),
            Self::Chain((kind, word), siblings) => {
                let (kind, next) = (name(*kind), siblings[0].1);
                format!("a chain from word {word} of each {kind} through word {next}")
            }
            Self::Up((kind, word)) => format!("a parent in word {word} of each {}", name(*kind)),
        }
    }
}

/// How high a role stands in a path. An unknown type may stand on either side of a dcs.
pub fn level(role: Option<Role>) -> Option<u8> {
    match role {
        Some(Role::Geometry) => Some(0),
        Some(Role::Geogroup) => Some(1),
        Some(Role::Lod) => Some(2),
        Some(Role::Object) => Some(3),
        None | Some(Role::Instance) => Some(4),
        Some(Role::Dcs) => Some(5),
        Some(Role::View) => Some(6),
        Some(_) => None,
    }
}

/// Whether every link points down a path.
pub fn is_downward(sample: &Sample, edges: &Edges) -> bool {
    edges.iter().all(|edge| match [edge.parent, edge.child].map(|id| sample.node(id).role) {
        [None, None] => sample.node(edge.parent).kind != sample.node(edge.child).kind,
        [Some(Role::Dcs) | None, Some(Role::Dcs | Role::Light) | None] => true,
        [Some(Role::View), child] => matches!(child, None | Some(Role::Dcs | Role::Light)),
        [parent, Some(Role::Geometry)] => parent == Some(Role::Geogroup),
        [parent, child] => level(child).is_some() && level(parent) > level(child),
    })
}

/// `free` says which words of a struct are not yet explained.
pub fn by_field(
    timeline: &Timeline<'_>,
    columns: &[Column],
    free: impl Fn(NodeType, usize) -> bool,
) -> Vec<Candidate> {
    let sample = timeline.sample;
    let mut candidates = Vec::new();
    for column in columns {
        let linkage = Linkage::Up((column.kind, column.word));
        candidates.push(Candidate { linkage, edges: column.edges.reversed() });
        candidates.extend(array(columns, column));
    }
    candidates.extend(chains(sample, columns));
    for &kind in sample.types.keys().filter(|&&kind| level(sample.role(kind)) > Some(0)) {
        candidates.extend(counted(timeline, kind, |word| free(kind, word)));
    }
    candidates.retain(|candidate| is_downward(sample, &candidate.edges));
    candidates
}

/// The longest array from this word on: it fills from its start, and each word has children of its own.
fn array(columns: &[Column], start: &Column) -> Option<Candidate> {
    let with_stride = |stride: usize| {
        let (mut words, mut edges, mut last) = (vec![start.word], start.edges.clone(), start);
        let at = |word| columns.iter().find(|it| (it.kind, it.word) == (start.kind, word));
        while let Some(next) =
            at(last.word + stride).filter(|it| it.named_kinds.is_subset(&start.named_kinds))
        {
            let fills = next.edges.parents().all(|parent| last.edges.from(parent).next().is_some());
            let is_varied = distinct(next.edges.children()) * 2 > distinct(next.edges.parents());
            if !fills || !is_varied || next.edges.has_child_in(&edges.reversed()) {
                break;
            }
            words.push(next.word);
            (edges, last) = (edges.with(&next.edges), next);
        }
        Candidate { linkage: Linkage::Down(start.kind, words), edges }
    };
    (1..=MAX_STRIDE).rev().map(with_stride).max_by_key(|candidate| candidate.edges.len())
}

/// Arrays with a count, beyond which anything may lie; or that run to the end of flushes of several lengths.
fn counted(
    timeline: &Timeline<'_>,
    kind: NodeType,
    free: impl Fn(usize) -> bool,
) -> Vec<Candidate> {
    let states = timeline.states(kind);
    let lengths = states.iter().map(|state| state.1.len());
    let (shortest, longest) = lengths.minmax().into_option().unwrap_or_default();
    let is_count = |&word: &usize| {
        let counts = states.iter().map(|state| state.1[word] as usize);
        free(word) && counts.clone().all(|count| count < longest) && counts.max() > Some(1)
    };
    let counts = (FIRST_FIELD..shortest).filter(is_count).map(Some);
    let mut candidates = Vec::new();
    for count in counts.chain((shortest < longest).then_some(None)) {
        let near = |first: &usize| {
            count.map_or(*first <= shortest, |word| word.abs_diff(*first) <= MAX_GAP)
        };
        for (first, stride) in iproduct!((FIRST_FIELD..longest).filter(near), 1..=MAX_STRIDE) {
            let repeat = Repeat { count, first, stride };
            let is_name = |(index, entry): (usize, &[u32])| {
                let word = first + index * stride;
                let passes_count = count.is_some_and(|count| (first..=word).contains(&count));
                free(word) && !passes_count && !timeline.sample.nodes_named(entry[0]).is_empty()
            };
            let holds_names =
                |words| repeat.entries(words).is_some_and(|it| it.enumerate().all(is_name));
            let flushes = states.iter().map(|it| it.1);
            if !flushes.clone().all(holds_names) || !repeat.fits(flushes) {
                continue;
            }
            let mut names = states.iter().flat_map(|&(id, words, when)| {
                repeat.entries(words).into_iter().flatten().map(move |entry| (id, entry[0], when))
            });
            // An array holds no child twice.
            let edges = timeline.edges(names.clone()).filter(|_| names.all_unique());
            let linkage = Linkage::Counted(kind, repeat);
            candidates.extend(edges.map(|edges| Candidate { linkage, edges }));
        }
    }
    candidates
}

/// Each word that could be a first child, with each set of words that could lead on to its siblings.
fn chains(sample: &Sample, columns: &[Column]) -> Vec<Candidate> {
    let siblings: Vec<_> = columns.iter().filter(|it| !it.edges.share_children()).collect();
    let mut candidates = Vec::new();
    let mut tries = 0;
    // Only views have reason to share a chain.
    let is_own =
        |it: &Column| sample.role(it.kind) == Some(Role::View) || !it.edges.share_children();
    for head in columns.iter().filter(|head| is_own(head) && is_downward(sample, &head.edges)) {
        // Each type that the chain reaches gets one of its words in turn, or none.
        let mut stack = vec![(Vec::<&Column>::new(), Vec::<NodeType>::new())];
        while let Some((chosen, decided)) = stack.pop().filter(|_| tries < MAX_CHAINS * 8) {
            let mut reached = chosen.iter().copied().chain([head]).flat_map(|it| &it.named_kinds);
            let Some(&kind) = reached.find(|kind| !decided.contains(kind)) else {
                tries += usize::from(!chosen.is_empty());
                candidates.extend(chain(sample, head, &chosen));
                continue;
            };
            // A sibling is of the same rank, and a node that is one is no first child.
            let is_peer = |other: &NodeType| {
                let [own, other] = [kind, *other].map(|kind| level(sample.role(kind)).unwrap_or(4));
                own == other || (own.min(other) >= 3 && own.max(other) <= 5)
            };
            let firsts = head.edges.reversed();
            let fits = |it: &&&Column| {
                it.kind == kind
                    && !std::ptr::eq(**it, head)
                    && it.named_kinds.iter().all(is_peer)
                    && !it.edges.has_child_in(&firsts)
            };
            let decided = [&decided[..], &[kind]].concat();
            let options = siblings.iter().filter(fits).map(|&it| [&chosen[..], &[it]].concat());
            let options: Vec<_> = options.chain([chosen.clone()]).collect();
            stack.extend(options.into_iter().rev().map(|chosen| (chosen, decided.clone())));
        }
    }
    candidates.truncate(MAX_CHAINS);
    candidates
}

fn chain(sample: &Sample, head: &Column, siblings: &[&Column]) -> Option<Candidate> {
    let next: Edges = siblings.iter().flat_map(|column| column.edges.iter()).collect();
    if next.is_empty() || next.share_children() {
        return None;
    }
    // No node is named twice, so the walk cannot loop. Shared first children could still make it long.
    let (mut stack, mut edges) = (Vec::from_iter(head.edges.iter()), Vec::new());
    let mut passed = HashSet::<NodeType>::default();
    while let Some(edge) = stack.pop() {
        edges.push(edge);
        let sibling = |it: Edge| Edge { child: it.child, when: it.when & edge.when, ..edge };
        let onward = next.from(edge.child).map(sibling);
        let before = stack.len();
        stack.extend(onward.filter(|edge| edge.when != 0));
        passed.extend((stack.len() > before).then(|| sample.node(edge.child).kind));
        if edges.len() > 16 * (sample.nodes.len() + 64) {
            return None;
        }
    }
    let linkage = Linkage::Chain(
        (head.kind, head.word),
        siblings.iter().map(|it| (it.kind, it.word)).collect(),
    );
    (passed.len() == siblings.len())
        .then(|| Candidate { linkage, edges: edges.into_iter().collect() })
}
