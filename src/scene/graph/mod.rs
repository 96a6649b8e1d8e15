//! Names, slots and links. The links never form a cycle.
//!
//! A link is removed from its two lists only when the graph is next tidied, so that emptying a long list
//! costs one pass rather than one for each child.

mod field_links;
mod standing;

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

pub use self::field_links::Relatives;
use super::{Link, LinkKind, Node, NodeTable, Slot};
use crate::capture::ByteOffset;
use crate::limits::{self, PastLimit};
use crate::protocol::{DrawRule, NodeName};

/// A link that was skipped because it would close a cycle.
pub struct Cycle;

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: NodeTable,
    /// Counts the changes to links and to the kinds of nodes.
    pub revision: u64,
    rule: DrawRule,
    slots: HashMap<NodeName, Slot>,
    links: Links,
    /// By slot. Frames do not need these.
    ties: Vec<Ties>,
    /// Slots are reused, so a game that makes and deletes nodes for an hour stays the same size.
    free: Vec<Slot>,
    /// Nodes that have lost a link, a user or their data.
    untidy: Vec<Slot>,
    /// Nodes whose standing may have changed.
    unranked: VecDeque<Slot>,
    /// Nodes whose chain of children may have changed.
    stale_chains: Vec<Slot>,
    /// Nodes whose link to the parent that they name would have closed a cycle.
    refused_claims: Vec<Slot>,
    /// Likewise, the lists of children with such a link, by their parent.
    refused_lists: HashMap<Slot, (ByteOffset, Vec<NodeName>)>,
}

/// The links that hold, by parent and child.
#[derive(Clone, Default)]
struct Links(HashMap<(Slot, Slot), Link>);

impl Links {
    fn holds(&self, parent: Slot, link: &Link) -> bool {
        self.0.get(&(parent, link.child)) == Some(link)
    }

    fn kind(&self, parent: Slot, child: Slot) -> Option<LinkKind> {
        self.0.get(&(parent, child)).map(|link| link.kind)
    }
}

/// What a node means for those below it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Standing {
    /// No dcs leads to it.
    #[default]
    Loose,
    /// As `Loose`, but it is hidden, or all of its parents are off.
    Off,
    /// It is a dcs, or lies below one.
    Placed,
}

/// How one node is tied to the others.
#[derive(Clone, Default)]
struct Ties {
    /// Oldest first. Up to half may no longer hold.
    parents: SmallVec<[(Slot, Link); 1]>,
    /// The links that hold, by the [`Standing`] of their parent.
    parent_counts: [u32; 3],
    child_count: u32,
    /// The fields that name it, apart from lists of children.
    users: u32,
    relatives: Relatives,
    /// Its place in [`NodeTable::roots`].
    root_index: Option<u32>,
    /// The standing under which its children have counted it.
    standing: Standing,
    is_unranked: bool,
    has_had_parent: bool,
}

impl Ties {
    fn parent_count(&self) -> usize {
        self.parent_counts.iter().sum::<u32>() as usize
    }
}

impl Graph {
    pub fn new(rule: DrawRule) -> Self {
        Self { rule, ..Self::default() }
    }

    #[inline]
    pub fn find(&self, name: NodeName) -> Option<Slot> {
        self.slots.get(&name).copied()
    }

    #[inline]
    pub fn node(&self, name: NodeName) -> Option<&Node> {
        self.find(name).map(|slot| &self.nodes[slot])
    }

    /// A name gets its slot when it is first mentioned, so records may come in any order.
    #[inline]
    pub fn slot(&mut self, name: NodeName) -> Result<Slot, PastLimit> {
        self.find(name).map_or_else(|| self.add(name), Ok)
    }

    #[inline]
    pub fn slot_if_named(&mut self, name: Option<NodeName>) -> Result<Option<Slot>, PastLimit> {
        name.map(|name| self.slot(name)).transpose()
    }

    fn add(&mut self, name: NodeName) -> Result<Slot, PastLimit> {
        limits::check(self.slots.len() as u64 + 1, limits::NODES as u64, "nodes")?;
        let slot = self.free.pop().unwrap_or_else(|| {
            self.ties.push(Ties::default());
            self.nodes.add_slot()
        });
        self.nodes.edit_values(slot).name = name;
        self.slots.insert(name, slot);
        Ok(slot)
    }

    /// Sets [`Node::uses`] and [`Node::back`].
    pub fn set_uses(&mut self, slot: Slot, uses: Option<Slot>, back: Option<Slot>) {
        let node = self.nodes.edit(slot);
        let old =
            [std::mem::replace(&mut node.uses, uses), std::mem::replace(&mut node.back, back)];
        self.recount_users(&old, &[uses, back]);
    }

    fn recount_users(&mut self, old: &[Option<Slot>], new: &[Option<Slot>]) {
        for used in new.iter().flatten() {
            self.ties[used.index()].users += 1;
        }
        for &used in old.iter().flatten() {
            self.ties[used.index()].users -= 1;
            self.untidy.push(used);
        }
    }

    /// A link that a field has held so far now outlasts that field.
    pub fn attach(&mut self, parent: Slot, child: Slot, offset: ByteOffset) -> Result<(), Cycle> {
        match self.links.kind(parent, child) {
            Some(LinkKind::Attached) => return Ok(()),
            Some(_) => self.unlink(parent, child),
            None => {}
        }
        self.append(parent, child, LinkKind::Attached, offset)
    }

    /// Removes a link, whatever holds it.
    pub fn unlink(&mut self, parent: Slot, child: Slot) {
        if self.links.0.remove(&(parent, child)).is_some() {
            let above = &mut self.ties[parent.index()];
            above.child_count -= 1;
            let standing = above.standing;
            self.ties[child.index()].parent_counts[standing as usize] -= 1;
            self.untidy.extend([parent, child]);
            self.rerank(child);
        }
    }

    /// Drops a node's data and children. Links to it remain, unless its own field held them.
    pub fn clear(&mut self, slot: Slot) {
        self.set_uses(slot, None, None);
        self.set_relatives(slot, Relatives::default());
        self.refused_lists.remove(&slot);
        let blank = Node { name: self.nodes[slot].name, ..Node::default() };
        for link in std::mem::replace(self.nodes.edit(slot), blank).children() {
            self.unlink(slot, link.child);
        }
        let ties = &mut self.ties[slot.index()];
        ties.has_had_parent = ties.parent_count() > 0;
        self.untidy.push(slot);
        self.rerank(slot);
    }

    /// Also takes the node out of the lists that it was attached to. A field that names it still does.
    pub fn delete(&mut self, slot: Slot) {
        // Chains that pass through it are found by way of its parents.
        self.set_relatives(slot, Relatives::default());
        let mut parents = std::mem::take(&mut self.ties[slot.index()].parents);
        parents.retain(|(parent, link)| {
            if link.kind == LinkKind::Attached && self.links.holds(*parent, link) {
                self.unlink(*parent, slot);
            }
            self.links.holds(*parent, link)
        });
        self.ties[slot.index()].parents = parents;
        self.clear(slot);
    }

    /// Whether enough has piled up, even with no commit in sight, to pay for tidying.
    #[inline]
    pub fn is_cluttered(&self) -> bool {
        self.untidy.len() > 1024 + self.links.0.len()
    }

    /// Drops dead links from the lists, brings the roots up to date, and frees the slots that are empty
    /// and unmentioned.
    pub fn tidy(&mut self) {
        let mut untidy = std::mem::take(&mut self.untidy);
        untidy.sort_unstable();
        untidy.dedup();
        untidy.iter().for_each(|&slot| self.drop_dead_links(slot));
        self.rank();
        for slot in untidy.drain(..) {
            let (node, ties) = (&self.nodes[slot], &mut self.ties[slot.index()]);
            if !node.exists() && ties.child_count + ties.users == 0 && ties.parent_count() == 0 {
                *ties = Ties::default();
                self.slots.remove(&node.name);
                self.free.push(slot);
            }
        }
        self.untidy = untidy;
    }

    /// What comes and goes is mostly at the end of a long list, so the search starts there.
    fn drop_dead_links(&mut self, slot: Slot) {
        let (links, ties) = (&self.links, &mut self.ties[slot.index()]);
        while ties.parents.last().is_some_and(|(parent, link)| !links.holds(*parent, link)) {
            ties.parents.pop();
        }
        if ties.parents.len() > 2 * ties.parent_count() {
            ties.parents.retain(|(parent, link)| links.holds(*parent, link));
        }
        let children = self.nodes[slot].children();
        let Some(others) = children.len().checked_sub(ties.child_count as usize + 1) else {
            return;
        };
        let mut dead = (0..children.len()).rev().filter(|&at| !links.holds(slot, &children[at]));
        let first = dead.nth(others).unwrap_or(0);
        let children = self.nodes.edit(slot).children.edit();
        children.extract_if(first.., |link| !links.holds(slot, link)).for_each(drop);
    }

    fn append(
        &mut self,
        parent: Slot,
        child: Slot,
        kind: LinkKind,
        offset: ByteOffset,
    ) -> Result<(), Cycle> {
        let link = self.link(parent, child, kind, offset)?;
        self.nodes.edit(parent).children.push(link);
        Ok(())
    }

    /// The caller puts it in the parent's list.
    fn link(
        &mut self,
        parent: Slot,
        child: Slot,
        kind: LinkKind,
        offset: ByteOffset,
    ) -> Result<Link, Cycle> {
        if self.leads_down(child, parent) {
            self.untidy.extend([parent, child]);
            return Err(Cycle);
        }
        self.rerank(child);
        let [low, middle, high, ..] = self.revision.to_le_bytes();
        let link = Link { child, kind, serial: [low, middle, high], offset };
        self.links.0.insert((parent, child), link);
        let above = &mut self.ties[parent.index()];
        above.child_count += 1;
        let standing = above.standing;
        let below = &mut self.ties[child.index()];
        below.parents.push((parent, link));
        below.parent_counts[standing as usize] += 1;
        below.has_had_parent = true;
        Ok(link)
    }

    /// Latest first.
    fn parents(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let parents = self.ties[slot.index()].parents.iter().rev();
        parents.filter(|(parent, link)| self.links.holds(*parent, link)).map(|(parent, _)| *parent)
    }

    fn children(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let links = self.nodes[slot].children().iter();
        links.filter(move |link| self.links.holds(slot, link)).map(|link| link.child)
    }

    /// The nodes below one, depth first. Some may come more than once.
    pub fn below(&self, top: Slot) -> impl Iterator<Item = Slot> {
        reachable(top, |slot| self.children(slot))
    }

    /// Searches from both ends in step, so the cost is that of the smaller side.
    fn leads_down(&self, top: Slot, bottom: Slot) -> bool {
        if top == bottom
            || self.ties[top.index()].child_count == 0
            || self.ties[bottom.index()].parent_count() == 0
        {
            return top == bottom;
        }
        let up = reachable(bottom, |slot| self.parents(slot));
        self.below(top).zip(up).any(|(below, above)| below == bottom || above == top)
    }
}

/// The far end of each link that can be reached from `start`, one link a step.
fn reachable<I: Iterator<Item = Slot>>(
    start: Slot,
    next: impl Fn(Slot) -> I,
) -> impl Iterator<Item = Slot> {
    let (mut stack, mut seen) = (vec![next(start)], HashSet::default());
    std::iter::from_fn(move || {
        loop {
            let Some(slot) = stack.last_mut()?.next() else {
                stack.pop();
                continue;
            };
            if seen.insert(slot) {
                stack.push(next(slot));
            }
            return Some(slot);
        }
    })
}
