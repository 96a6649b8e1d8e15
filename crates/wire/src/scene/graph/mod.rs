//! Names, slots and links. The links never form a cycle.
//!
//! A link is removed from its two lists only at the next garbage collection, so that emptying a long list
//! costs one pass rather than one for each child.

mod field_links;
mod roots;
mod siblings;

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;
use vpxm_base::limits::{self, PastLimit};

pub use self::field_links::Relatives;
use super::{Link, LinkKind, Node, NodeTable, Slot};
use crate::capture::ByteOffset;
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
    adjacent: Vec<Adjacency>,
    /// Slots are reused, so a game that makes and deletes nodes for an hour stays the same size.
    free: Vec<Slot>,
    /// Nodes that have lost a link, a user or their data.
    garbage: Vec<Slot>,
    /// Nodes whose reach may have changed.
    dirty: VecDeque<Slot>,
    /// Nodes whose chain of children may have changed.
    stale_chains: Vec<Slot>,
    /// Nodes whose link to the parent that they name would have closed a cycle.
    refused_parents: Vec<Slot>,
    /// Likewise, the lists of children with such a link, by their parent.
    refused_lists: HashMap<Slot, (ByteOffset, Vec<NodeName>)>,
    waiting: siblings::Waiting,
}

/// The live links, by parent and child.
#[derive(Clone, Default)]
struct Links(HashMap<(Slot, Slot), Link>);

impl Links {
    fn is_live(&self, parent: Slot, link: &Link) -> bool {
        self.0.get(&(parent, link.child)) == Some(link)
    }

    fn kind(&self, parent: Slot, child: Slot) -> Option<LinkKind> {
        self.0.get(&(parent, child)).map(|link| link.kind)
    }
}

/// How drawing reaches a node, and so its children.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Reach {
    /// No dcs leads to it.
    #[default]
    Unplaced,
    /// As `Unplaced`, but it is hidden, or all of its parents are.
    Hidden,
    /// It is a dcs, or lies below one.
    Placed,
}

/// One node's parents and reference counts.
#[derive(Clone, Default)]
struct Adjacency {
    /// Oldest first. Up to half may be dead links.
    parents: SmallVec<[(Slot, Link); 1]>,
    /// The live links, by the [`Reach`] of their parent.
    parent_counts: [u32; 3],
    child_count: u32,
    /// The fields that name it, apart from lists of children.
    users: u32,
    relatives: Relatives,
    /// Its place in [`NodeTable::roots`].
    root_index: Option<u32>,
    /// The reach under which its children have counted it.
    reach: Reach,
    is_dirty: bool,
    has_had_parent: bool,
}

impl Adjacency {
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
            self.adjacent.push(Adjacency::default());
            self.nodes.add_slot()
        });
        self.nodes.update(slot, |node| node.name = name);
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
            self.adjacent[used.index()].users += 1;
        }
        for &used in old.iter().flatten() {
            self.adjacent[used.index()].users -= 1;
            self.garbage.push(used);
        }
    }

    /// Replaces a link that a field made, so that it remains when the field changes.
    pub fn attach(&mut self, parent: Slot, child: Slot, offset: ByteOffset) -> Result<(), Cycle> {
        match self.links.kind(parent, child) {
            Some(LinkKind::Attached) => return Ok(()),
            Some(_) => self.unlink(parent, child),
            None => {}
        }
        self.append(parent, child, LinkKind::Attached, offset)
    }

    /// Removes a link of any kind.
    pub fn unlink(&mut self, parent: Slot, child: Slot) {
        if self.links.0.remove(&(parent, child)).is_some() {
            let above = &mut self.adjacent[parent.index()];
            above.child_count -= 1;
            let reach = above.reach;
            self.adjacent[child.index()].parent_counts[reach as usize] -= 1;
            self.garbage.extend([parent, child]);
            self.mark_dirty(child);
        }
    }

    /// Drops a node's data and children. Links to it remain, except that of its own parent pointer.
    pub fn clear(&mut self, slot: Slot) {
        self.set_uses(slot, None, None);
        self.set_relatives(slot, Relatives::default());
        self.refused_lists.remove(&slot);
        self.waiting.settle(self.nodes[slot].name, None);
        let blank = Node::blank(self.nodes[slot].name);
        for link in std::mem::replace(self.nodes.edit(slot), blank).children() {
            self.unlink(slot, link.child);
        }
        let adjacent = &mut self.adjacent[slot.index()];
        adjacent.has_had_parent = adjacent.parent_count() > 0;
        self.garbage.push(slot);
        self.mark_dirty(slot);
    }

    /// Also takes the node out of the lists that it was attached to. A field that names it still does.
    pub fn delete(&mut self, slot: Slot) {
        // Chains that pass through it are found by way of its parents.
        self.set_relatives(slot, Relatives::default());
        let mut parents = std::mem::take(&mut self.adjacent[slot.index()].parents);
        parents.retain(|(parent, link)| {
            if link.kind == LinkKind::Attached && self.links.is_live(*parent, link) {
                self.unlink(*parent, slot);
            }
            self.links.is_live(*parent, link)
        });
        self.adjacent[slot.index()].parents = parents;
        self.clear(slot);
    }

    /// Whether another node has this one as a child, or names it in a field.
    pub fn is_named(&self, name: NodeName) -> bool {
        let adjacent = self.find(name).map(|slot| &self.adjacent[slot.index()]);
        adjacent.is_some_and(|it| it.users > 0 || it.parent_count() > 0)
    }

    /// Whether there is enough garbage to collect it before the next commit.
    #[inline]
    pub fn needs_collection(&self) -> bool {
        self.garbage.len() > 1024 + self.links.0.len()
    }

    /// Drops dead links from the lists, brings the roots up to date, and frees the slots that are empty
    /// and unmentioned.
    pub fn collect_garbage(&mut self) {
        let mut garbage = std::mem::take(&mut self.garbage);
        garbage.sort_unstable();
        garbage.dedup();
        garbage.iter().for_each(|&slot| self.drop_dead_links(slot));
        self.update_roots();
        for slot in garbage.drain(..) {
            let (node, adjacent) = (&self.nodes[slot], &mut self.adjacent[slot.index()]);
            if !node.exists()
                && adjacent.child_count + adjacent.users == 0
                && adjacent.parent_count() == 0
            {
                *adjacent = Adjacency::default();
                self.slots.remove(&node.name);
                self.free.push(slot);
            }
        }
        self.garbage = garbage;
    }

    /// Short-lived nodes are mostly at the end of a long list, so the search starts there.
    fn drop_dead_links(&mut self, slot: Slot) {
        let (links, adjacent) = (&self.links, &mut self.adjacent[slot.index()]);
        while adjacent.parents.last().is_some_and(|(parent, link)| !links.is_live(*parent, link)) {
            adjacent.parents.pop();
        }
        if adjacent.parents.len() > 2 * adjacent.parent_count() {
            adjacent.parents.retain(|(parent, link)| links.is_live(*parent, link));
        }
        let children = self.nodes[slot].children();
        let Some(others) = children.len().checked_sub(adjacent.child_count as usize + 1) else {
            return;
        };
        let mut dead = (0..children.len()).rev().filter(|&at| !links.is_live(slot, &children[at]));
        let first = dead.nth(others).unwrap_or(0);
        let children = self.nodes.edit_children(slot).edit();
        children.extract_if(first.., |link| !links.is_live(slot, link)).for_each(drop);
    }

    fn append(
        &mut self,
        parent: Slot,
        child: Slot,
        kind: LinkKind,
        offset: ByteOffset,
    ) -> Result<(), Cycle> {
        let link = self.link(parent, child, kind, offset)?;
        self.nodes.edit_children(parent).push(link);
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
            self.garbage.extend([parent, child]);
            return Err(Cycle);
        }
        self.mark_dirty(child);
        let [low, middle, high, ..] = self.revision.to_le_bytes();
        let link = Link { child, kind, serial: [low, middle, high], offset };
        self.links.0.insert((parent, child), link);
        self.waiting.settle(self.nodes[child].name, Some(self.nodes[parent].name));
        let above = &mut self.adjacent[parent.index()];
        above.child_count += 1;
        let reach = above.reach;
        let below = &mut self.adjacent[child.index()];
        below.parents.push((parent, link));
        below.parent_counts[reach as usize] += 1;
        // A parent pointer that names no node may be junk, which must not hide a root for ever.
        below.has_had_parent |= kind != LinkKind::ParentPointer || self.nodes[parent].exists();
        Ok(link)
    }

    /// Latest first.
    fn parents(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let parents = self.adjacent[slot.index()].parents.iter().rev();
        parents
            .filter(|(parent, link)| self.links.is_live(*parent, link))
            .map(|(parent, _)| *parent)
    }

    fn children(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let links = self.nodes[slot].children().iter();
        links.filter(move |link| self.links.is_live(slot, link)).map(|link| link.child)
    }

    /// The nodes below one, depth first. Some may come more than once.
    pub fn below(&self, top: Slot) -> impl Iterator<Item = Slot> {
        reachable(top, |slot| self.children(slot))
    }

    /// Searches from both ends in step, so the cost is that of the smaller side.
    pub fn leads_down(&self, top: Slot, bottom: Slot) -> bool {
        let (above, below) = (&self.adjacent[top.index()], &self.adjacent[bottom.index()]);
        if top == bottom || above.child_count == 0 || below.parent_count() == 0 {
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
