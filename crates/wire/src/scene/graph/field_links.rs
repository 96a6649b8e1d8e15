//! The links that fields make: lists of children, parent pointers, and chains of siblings.
//!
//! A host rewrites its links one flush at a time, and the states in between mean nothing. So chains are
//! followed only at a commit, and a link that would close a cycle gets another try then.

use foldhash::HashSet;
use itertools::Itertools;
use smallvec::SmallVec;
use vpxm_base::limits::{self, PastLimit};

use super::{Cycle, Graph};
use crate::capture::ByteOffset;
use crate::protocol::NodeName;
use crate::scene::{Link, LinkKind, Node, Slot};

/// The nodes that a node's own fields name as its parent, first child and next sibling.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Relatives {
    pub parent: Option<Slot>,
    pub first_child: Option<Slot>,
    pub next_sibling: Option<Slot>,
}

impl Relatives {
    fn all(self) -> [Option<Slot>; 3] {
        [self.parent, self.first_child, self.next_sibling]
    }
}

impl Graph {
    /// Whether the node's fields may link it to another.
    #[inline]
    pub fn has_field_links(&self, slot: Slot, node: &Node) -> bool {
        self.adjacent[slot.index()].relatives != Relatives::default()
            || node.children().first().is_some_and(|link| link.kind == LinkKind::Listed)
            || !self.refused_lists.is_empty()
    }

    /// Replaces the children that a node's fields list.
    #[inline]
    pub fn set_listed(
        &mut self,
        parent: Slot,
        names: &[NodeName],
        offset: ByteOffset,
    ) -> Result<(), PastLimit> {
        if !self.refused_lists.is_empty() {
            self.refused_lists.remove(&parent);
        }
        let first = self.nodes[parent].children().first();
        if names.is_empty() && first.is_none_or(|link| link.kind != LinkKind::Listed) {
            return Ok(());
        }
        self.change_listed(parent, names, offset)
    }

    fn change_listed(
        &mut self,
        parent: Slot,
        names: &[NodeName],
        offset: ByteOffset,
    ) -> Result<(), PastLimit> {
        let children: SmallVec<[Slot; 4]> =
            names.iter().map(|&name| self.slot(name)).try_collect()?;
        let (revision, children) = (self.revision, children.iter().map(|&child| (child, offset)));
        if self.set_run(parent, LinkKind::Listed, children).is_err() {
            self.refused_lists.insert(parent, (offset, names.to_vec()));
        }
        // A child that has left the list may still be in the chain.
        if self.revision != revision
            && self.adjacent[parent.index()].relatives.first_child.is_some()
        {
            self.stale_chains.push(parent);
        }
        Ok(())
    }

    #[inline]
    pub fn set_relatives(&mut self, slot: Slot, new: Relatives) {
        let old = std::mem::replace(&mut self.adjacent[slot.index()].relatives, new);
        if old != new {
            self.change_relatives(slot, old, new);
        }
        if new.parent.is_some() && self.link_to_parent(slot).is_err() {
            self.refused_parents.push(slot);
        }
    }

    fn change_relatives(&mut self, slot: Slot, old: Relatives, new: Relatives) {
        self.recount_users(&old.all(), &new.all());
        if old.first_child != new.first_child {
            self.stale_chains.push(slot);
        }
        if old.next_sibling != new.next_sibling {
            let has_chain =
                |parent: &Slot| self.adjacent[parent.index()].relatives.first_child.is_some();
            let owners: SmallVec<[Slot; 2]> = self.parents(slot).filter(has_chain).collect();
            self.stale_chains.extend(owners);
        }
        if let Some(parent) = old.parent.filter(|_| old.parent != new.parent)
            && self.links.kind(parent, slot) == Some(LinkKind::ParentPointer)
        {
            self.unlink(parent, slot);
        }
    }

    /// Follows the chains that have changed, and tries again the links that would have closed a cycle.
    /// Returns the flushes whose links still do.
    pub fn resolve_field_links(&mut self) -> Result<Vec<ByteOffset>, PastLimit> {
        self.follow_stale_chains()?;
        let mut lists = Vec::from_iter(std::mem::take(&mut self.refused_lists));
        lists.sort_unstable_by_key(|&(parent, (offset, _))| (offset, self.nodes[parent].name));
        for (parent, (offset, names)) in lists {
            self.change_listed(parent, &names, offset)?;
        }
        self.follow_stale_chains()?;
        let mut refused = std::mem::take(&mut self.stale_chains);
        let claims = std::mem::take(&mut self.refused_parents);
        refused.extend(claims.into_iter().filter(|&slot| self.link_to_parent(slot).is_err()));
        refused.extend(std::mem::take(&mut self.refused_lists).into_keys());
        let mut cycles: Vec<_> = refused.into_iter().map(|slot| self.flushed(slot)).collect();
        self.attach_siblings(|offset| cycles.push(offset))?;
        Ok(cycles)
    }

    /// Those that close a cycle stay stale.
    fn follow_stale_chains(&mut self) -> Result<(), PastLimit> {
        let mut owners = std::mem::take(&mut self.stale_chains);
        owners.sort_unstable_by_key(|&slot| self.nodes[slot].draw_order());
        owners.dedup();
        for owner in owners {
            if self.follow_chain(owner).is_err() {
                self.stale_chains.push(owner);
            }
            let links = self.links.0.len() as u64;
            limits::check(links, limits::CHAINED_LINKS, "or more links in a scene with chains")?;
        }
        Ok(())
    }

    fn flushed(&self, slot: Slot) -> ByteOffset {
        self.nodes[slot].flushed.unwrap_or(ByteOffset(0))
    }

    /// Links a node to the parent that it names, unless something else already does.
    fn link_to_parent(&mut self, child: Slot) -> Result<(), Cycle> {
        match self.adjacent[child.index()].relatives.parent {
            Some(parent) if self.links.kind(parent, child).is_none() => {
                self.append(parent, child, LinkKind::ParentPointer, self.flushed(child))
            }
            _ => Ok(()),
        }
    }

    /// A chain that comes back to its first child is a ring, and ends there.
    fn follow_chain(&mut self, owner: Slot) -> Result<(), Cycle> {
        let first = self.adjacent[owner.index()].relatives.first_child;
        let (mut chain, mut seen) = (Vec::new(), HashSet::default());
        let (mut next, mut named_by) = (first, owner);
        while let Some(child) = next.filter(|&child| seen.insert(child)) {
            chain.push((child, self.flushed(named_by)));
            (next, named_by) = (self.adjacent[child.index()].relatives.next_sibling, child);
        }
        self.set_run(owner, LinkKind::Chained, chain.into_iter())?;
        if next.is_none() || next == first { Ok(()) } else { Err(Cycle) }
    }

    /// Replaces the children of one kind, and leaves alone those at either end that stay.
    fn set_run(
        &mut self,
        parent: Slot,
        kind: LinkKind,
        wanted: impl Iterator<Item = (Slot, ByteOffset)> + Clone,
    ) -> Result<(), Cycle> {
        let list = self.nodes[parent].children();
        let run = list.partition_point(|link| link.kind < kind)
            ..list.partition_point(|link| link.kind <= kind);
        let holding = list[run.clone()].iter().filter(|link| self.links.is_live(parent, link));
        let wanted = wanted.filter(|&(child, _)| {
            !self.links.kind(parent, child).is_some_and(|held| held.outranks(kind))
        });
        if holding.clone().map(|link| link.child).eq(wanted.clone().map(|(child, _)| child)) {
            return Ok(());
        }
        let (mut links, wanted): (Vec<Link>, Vec<_>) =
            (holding.copied().collect(), wanted.collect());
        let stays = |(link, (child, _)): &(&Link, &(Slot, _))| link.child == *child;
        let head = links.iter().zip(&wanted).take_while(stays).count();
        let ends = links[head..].iter().rev().zip(wanted[head..].iter().rev());
        // A list may name a child twice, and its first place is the one that counts.
        let tail = if kind == LinkKind::Listed { 0 } else { ends.take_while(stays).count() };

        let gone: Vec<_> = links.drain(head..links.len() - tail).map(|link| link.child).collect();
        gone.iter().for_each(|&child| self.unlink(parent, child));
        let (mut added, mut verdict) = (Vec::new(), Ok(()));
        for &(child, offset) in &wanted[head..wanted.len() - tail] {
            if self.links.kind(parent, child) != Some(kind) {
                self.unlink(parent, child);
                let link = self.link(parent, child, kind, offset);
                verdict = link.map(|link| added.push(link)).and(verdict);
            }
        }
        links.splice(head..head, added);
        self.nodes.edit_children(parent).edit().splice(run, links);
        for child in gone {
            if self.adjacent[child.index()].relatives.parent == Some(parent)
                && self.link_to_parent(child).is_err()
            {
                self.refused_parents.push(child);
            }
        }
        verdict
    }
}
