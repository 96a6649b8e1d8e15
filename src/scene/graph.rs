//! Names, slots and links. The links never form a cycle.
//!
//! A link is removed from its two lists only when the graph is next tidied, so that emptying a long list
//! costs one pass rather than one for each child.

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::{Link, Node, NodeTable, Slot};
use crate::capture::ByteOffset;
use crate::limits::{self, PastLimit};
use crate::protocol::NodeName;

/// A link that was skipped because it would close a cycle.
pub struct Cycle;

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: NodeTable,
    slots: HashMap<NodeName, Slot>,
    links: Links,
    /// By slot. Frames do not need these.
    referrers: Vec<Referrers>,
    /// Slots are reused, so a game that makes and deletes nodes for an hour stays the same size.
    free: Vec<Slot>,
    /// Nodes that have lost a link, a user or their data.
    untidy: Vec<Slot>,
}

/// The links that hold, by parent and child.
#[derive(Clone, Default)]
struct Links(HashMap<(Slot, Slot), Link>);

impl Links {
    fn holds(&self, parent: Slot, link: &Link) -> bool {
        self.0.get(&(parent, link.child)) == Some(link)
    }
}

#[derive(Clone, Default)]
struct Referrers {
    parents: SmallVec<[(Slot, Link); 1]>,
    users: u32,
}

impl Graph {
    #[inline]
    pub fn find(&self, name: NodeName) -> Option<Slot> {
        self.slots.get(&name).copied()
    }

    /// A name gets its slot when it is first mentioned, so records may come in any order.
    #[inline]
    pub fn slot(&mut self, name: NodeName) -> Result<Slot, PastLimit> {
        self.find(name).map_or_else(|| self.add(name), Ok)
    }

    fn add(&mut self, name: NodeName) -> Result<Slot, PastLimit> {
        limits::check(self.slots.len() as u64 + 1, limits::NODES as u64, "nodes")?;
        let slot = self.free.pop().unwrap_or_else(|| {
            self.referrers.push(Referrers::default());
            self.nodes.add_slot()
        });
        self.nodes.edit(slot).name = name;
        self.slots.insert(name, slot);
        Ok(slot)
    }

    pub fn set_uses(&mut self, slot: Slot, used: Option<Slot>) {
        if let Some(used) = used {
            self.referrers[used.index()].users += 1;
        }
        if let Some(old) = std::mem::replace(&mut self.nodes.edit(slot).uses, used) {
            self.referrers[old.index()].users -= 1;
            self.untidy.push(old);
        }
    }

    /// A link that a field has held so far now outlasts that field.
    pub fn attach(&mut self, parent: Slot, child: Slot, offset: ByteOffset) -> Result<(), Cycle> {
        if self.links.0.get(&(parent, child)).is_some_and(|link| !link.by_field) {
            return Ok(());
        }
        self.unlink(parent, child);
        let link = self.link(parent, Link { child, by_field: false, offset })?;
        self.nodes.edit(parent).children.push(link);
        Ok(())
    }

    /// Replaces the links that a node's fields make. Fails if any was skipped.
    pub fn set_field_links(
        &mut self,
        parent: Slot,
        children: &[Slot],
        offset: ByteOffset,
    ) -> Result<(), Cycle> {
        let listed = self.nodes[parent].children().iter().take_while(|link| link.by_field);
        let old: SmallVec<[Slot; 4]> = listed
            .clone()
            .filter(|link| self.links.holds(parent, link))
            .map(|link| link.child)
            .collect();
        if old[..] == *children {
            return Ok(());
        }
        let (listed, mut links, mut verdict) = (listed.count(), Vec::new(), Ok(()));
        old.into_iter().for_each(|child| self.unlink(parent, child));
        for &child in children {
            if !self.links.0.contains_key(&(parent, child)) {
                match self.link(parent, Link { child, by_field: true, offset }) {
                    Ok(link) => links.push(link),
                    Err(cycle) => verdict = Err(cycle),
                }
            }
        }
        self.nodes.edit(parent).children.edit().splice(..listed, links);
        verdict
    }

    pub fn unlink(&mut self, parent: Slot, child: Slot) {
        if self.links.0.remove(&(parent, child)).is_some() {
            self.untidy.extend([parent, child]);
        }
    }

    /// Drops a node's data and children. Links to it remain.
    pub fn clear(&mut self, slot: Slot) {
        self.set_uses(slot, None);
        let blank = Node { name: self.nodes[slot].name, ..Node::default() };
        for link in std::mem::replace(self.nodes.edit(slot), blank).children() {
            self.unlink(slot, link.child);
        }
        self.untidy.push(slot);
    }

    /// Also takes the node out of the lists that it was attached to. A field that names it still does.
    pub fn delete(&mut self, slot: Slot) {
        self.clear(slot);
        for (parent, link) in std::mem::take(&mut self.referrers[slot.index()].parents) {
            match self.links.holds(parent, &link) {
                true if link.by_field => self.referrers[slot.index()].parents.push((parent, link)),
                true => self.unlink(parent, slot),
                false => {}
            }
        }
    }

    /// Whether enough has piled up, even with no commit in sight, to pay for tidying.
    #[inline]
    pub fn is_cluttered(&self) -> bool {
        self.untidy.len() > 1024 + self.links.0.len()
    }

    /// Drops dead links from the lists, and frees the slots that are empty and unmentioned.
    pub fn tidy(&mut self) {
        self.untidy.sort_unstable();
        self.untidy.dedup();
        for slot in self.untidy.drain(..) {
            let (links, referrers) = (&self.links, &mut self.referrers[slot.index()]);
            referrers.parents.retain(|(parent, link)| links.holds(*parent, link));
            if !self.nodes[slot].children().iter().all(|link| links.holds(slot, link)) {
                self.nodes.edit(slot).children.edit().retain(|link| links.holds(slot, link));
            }
            let node = &self.nodes[slot];
            if !node.exists()
                && node.children().is_empty()
                && referrers.parents.is_empty()
                && referrers.users == 0
            {
                self.slots.remove(&node.name);
                self.free.push(slot);
            }
        }
    }

    fn link(&mut self, parent: Slot, link: Link) -> Result<Link, Cycle> {
        if self.leads_down(link.child, parent) {
            self.untidy.extend([parent, link.child]);
            return Err(Cycle);
        }
        self.links.0.insert((parent, link.child), link);
        self.referrers[link.child.index()].parents.push((parent, link));
        Ok(link)
    }

    /// Searches from both ends in step, so the cost is that of the smaller side.
    fn leads_down(&self, top: Slot, bottom: Slot) -> bool {
        if top == bottom
            || self.nodes[top].children().is_empty()
            || self.referrers[bottom.index()].parents.is_empty()
        {
            return top == bottom;
        }
        let down = reachable(top, |slot| {
            self.nodes[slot]
                .children()
                .iter()
                .filter(move |link| self.links.holds(slot, link))
                .map(|link| link.child)
        });
        let up = reachable(bottom, |slot| {
            let parents = self.referrers[slot.index()].parents.iter().rev();
            parents
                .filter(|(parent, link)| self.links.holds(*parent, link))
                .map(|(parent, _)| *parent)
        });
        down.zip(up).any(|(below, above)| below == bottom || above == top)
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
