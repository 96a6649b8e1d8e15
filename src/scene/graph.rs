//! Names, slots and links. The links never form a cycle.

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
    /// By slot. Frames do not need these.
    referrers: Vec<Referrers>,
    /// Slots are reused, so a game that makes and deletes nodes for an hour stays the same size.
    free: Vec<Slot>,
    /// Nodes that lost a reference, and may be unused by the end of the command.
    released: Vec<Slot>,
}

#[derive(Clone, Default)]
struct Referrers {
    parents: SmallVec<[Slot; 4]>,
    users: u32,
}

impl Graph {
    pub fn find(&self, name: NodeName) -> Option<Slot> {
        self.slots.get(&name).copied()
    }

    /// A name gets its slot when it is first mentioned, so records may come in any order.
    pub fn slot(&mut self, name: NodeName) -> Result<Slot, PastLimit> {
        if let Some(slot) = self.find(name) {
            return Ok(slot);
        }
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
            self.released.push(old);
        }
    }

    pub fn attach(&mut self, parent: Slot, child: Slot, offset: ByteOffset) -> Result<(), Cycle> {
        if self.is_linked(parent, child) {
            // Held by a field so far, the link must now outlast that field.
            let mut by_field =
                self.nodes[parent].children().iter().take_while(|link| link.by_field);
            if !by_field.any(|link| link.child == child) {
                return Ok(());
            }
            self.unlink(parent, child);
        }
        self.add_parent(parent, child)?;
        self.nodes.edit(parent).children.push(Link { child, by_field: false, offset });
        Ok(())
    }

    /// Replaces the links that a node's fields make. Fails if any was skipped.
    pub fn set_field_links(
        &mut self,
        parent: Slot,
        children: &[Slot],
        offset: ByteOffset,
    ) -> Result<(), Cycle> {
        let old = self.nodes[parent].children().iter().take_while(|link| link.by_field);
        let old: SmallVec<[Slot; 4]> = old.map(|link| link.child).collect();
        if old[..] == *children {
            return Ok(());
        }
        old.into_iter().for_each(|child| self.unlink(parent, child));
        let (mut links, mut verdict) = (Vec::new(), Ok(()));
        for &child in children {
            if !self.is_linked(parent, child) {
                match self.add_parent(parent, child) {
                    Ok(()) => links.push(Link { child, by_field: true, offset }),
                    Err(cycle) => verdict = Err(cycle),
                }
            }
        }
        if !links.is_empty() {
            self.nodes.edit(parent).children.edit().splice(..0, links);
        }
        verdict
    }

    pub fn unlink(&mut self, parent: Slot, child: Slot) {
        if self.is_linked(parent, child) {
            remove_last(self.nodes.edit(parent).children.edit(), |link| link.child == child);
            self.forget_parent(parent, child);
            self.released.push(parent);
        }
    }

    /// Drops a node's data and children. Links to it remain.
    pub fn clear(&mut self, slot: Slot) {
        self.set_uses(slot, None);
        let blank = Node { name: self.nodes[slot].name, ..Node::default() };
        for link in std::mem::replace(self.nodes.edit(slot), blank).children() {
            self.forget_parent(slot, link.child);
        }
        self.released.push(slot);
    }

    /// Also takes the node out of the lists that it was attached to. A field that names it still does.
    pub fn delete(&mut self, slot: Slot) {
        self.clear(slot);
        for parent in self.referrers[slot.index()].parents.clone().into_iter().rev() {
            let mut by_field =
                self.nodes[parent].children().iter().take_while(|link| link.by_field);
            if !by_field.any(|link| link.child == slot) {
                self.unlink(parent, slot);
            }
        }
    }

    /// Frees the slots that the last command left empty and unmentioned.
    #[inline]
    pub fn sweep(&mut self) {
        while let Some(slot) = self.released.pop() {
            let (node, referrers) = (&self.nodes[slot], &self.referrers[slot.index()]);
            let is_unused = !node.exists()
                && node.children().is_empty()
                && referrers.parents.is_empty()
                && referrers.users == 0;
            if is_unused && self.find(node.name) == Some(slot) {
                self.slots.remove(&node.name);
                self.free.push(slot);
            }
        }
    }

    fn is_linked(&self, parent: Slot, child: Slot) -> bool {
        let (children, parents) =
            (self.nodes[parent].children(), &self.referrers[child.index()].parents);
        if children.len() < parents.len() {
            children.iter().any(|link| link.child == child)
        } else {
            parents.contains(&parent)
        }
    }

    fn add_parent(&mut self, parent: Slot, child: Slot) -> Result<(), Cycle> {
        if self.leads_down(child, parent) {
            self.released.extend([parent, child]);
            return Err(Cycle);
        }
        self.referrers[child.index()].parents.push(parent);
        Ok(())
    }

    fn forget_parent(&mut self, parent: Slot, child: Slot) {
        let parents = &mut self.referrers[child.index()].parents;
        if let Some(index) = parents.iter().rposition(|&slot| slot == parent) {
            parents.swap_remove(index);
        }
        self.released.push(child);
    }

    /// Searches from both ends in step, so the cost is that of the smaller side.
    fn leads_down(&self, top: Slot, bottom: Slot) -> bool {
        if top == bottom
            || self.nodes[top].children().is_empty()
            || self.referrers[bottom.index()].parents.is_empty()
        {
            return top == bottom;
        }
        let down = reachable(top, |slot| self.nodes[slot].children().iter().map(|link| link.child));
        let up = reachable(bottom, |slot| self.referrers[slot.index()].parents.iter().copied());
        down.zip(up).any(|(below, above)| below == bottom || above == top)
    }
}

fn remove_last<T>(items: &mut Vec<T>, matches: impl Fn(&T) -> bool) {
    if let Some(index) = items.iter().rposition(matches) {
        items.remove(index);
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
