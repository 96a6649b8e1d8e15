//! The links that fields make: lists of children, parent pointers, and chains of siblings.
//!
//! A host rewrites a chain one flush at a time, and the states in between mean nothing. So chains are
//! followed only at a commit.

use foldhash::HashSet;
use smallvec::SmallVec;

use super::{Cycle, Graph};
use crate::capture::ByteOffset;
use crate::limits::{self, PastLimit};
use crate::scene::{Link, LinkKind, Slot};

/// The nodes that a node's own fields name as its family.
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
    /// Replaces the children that a node's fields list. Fails if any was skipped.
    pub fn set_listed(
        &mut self,
        parent: Slot,
        children: &[Slot],
        offset: ByteOffset,
    ) -> Result<(), Cycle> {
        let revision = self.revision;
        let verdict =
            self.set_run(parent, LinkKind::Listed, children.iter().map(|&child| (child, offset)));
        // A child that has left the list may still be in the chain.
        if self.revision != revision && self.ties[parent.index()].relatives.first_child.is_some() {
            self.stale_chains.push(parent);
        }
        verdict
    }

    #[inline]
    pub fn set_relatives(&mut self, slot: Slot, new: Relatives) {
        let old = std::mem::replace(&mut self.ties[slot.index()].relatives, new);
        if old != new {
            self.change_relatives(slot, old, new);
        }
        if new.parent.is_some() && self.claim(slot).is_err() {
            self.refused_claims.push(slot);
        }
    }

    fn change_relatives(&mut self, slot: Slot, old: Relatives, new: Relatives) {
        self.recount_users(&old.all(), &new.all());
        if old.first_child != new.first_child {
            self.stale_chains.push(slot);
        }
        if old.next_sibling != new.next_sibling {
            let has_chain =
                |parent: &Slot| self.ties[parent.index()].relatives.first_child.is_some();
            let owners: SmallVec<[Slot; 2]> = self.parents(slot).filter(has_chain).collect();
            self.stale_chains.extend(owners);
        }
        if let Some(parent) = old.parent.filter(|_| old.parent != new.parent)
            && self.links.kind(parent, slot) == Some(LinkKind::Claimed)
        {
            self.unlink(parent, slot);
        }
    }

    /// Follows the chains that have changed. Returns the flushes whose links close a cycle.
    pub fn resolve_field_links(&mut self) -> Result<Vec<ByteOffset>, PastLimit> {
        let mut owners = std::mem::take(&mut self.stale_chains);
        owners.sort_unstable_by_key(|&slot| self.nodes[slot].seniority());
        owners.dedup();
        // A link that is about to go may be what closes a cycle, so those that fail get a second try.
        for _ in 0..2 {
            for owner in std::mem::take(&mut owners) {
                owners.extend(self.follow_chain(owner).is_err().then_some(owner));
                limits::check(
                    self.links.0.len() as u64,
                    limits::CHAINED_LINKS,
                    "or more links in a scene with chains",
                )?;
            }
        }
        let claims = std::mem::take(&mut self.refused_claims);
        owners.extend(claims.into_iter().filter(|&slot| self.claim(slot).is_err()));
        Ok(owners.into_iter().map(|slot| self.flushed(slot)).collect())
    }

    fn flushed(&self, slot: Slot) -> ByteOffset {
        self.nodes[slot].flushed.unwrap_or(ByteOffset(0))
    }

    /// Links a node to the parent that it names, unless something else already does.
    fn claim(&mut self, child: Slot) -> Result<(), Cycle> {
        match self.ties[child.index()].relatives.parent {
            Some(parent) if self.links.kind(parent, child).is_none() => {
                self.append(parent, child, LinkKind::Claimed, self.flushed(child))
            }
            _ => Ok(()),
        }
    }

    /// A chain that comes back to its first child is a ring, and ends there.
    fn follow_chain(&mut self, owner: Slot) -> Result<(), Cycle> {
        let first = self.ties[owner.index()].relatives.first_child;
        let (mut chain, mut seen) = (Vec::new(), HashSet::default());
        let (mut next, mut named_by) = (first, owner);
        while let Some(child) = next.filter(|&child| seen.insert(child)) {
            chain.push((child, self.flushed(named_by)));
            (next, named_by) = (self.ties[child.index()].relatives.next_sibling, child);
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
        let holding = list[run.clone()].iter().filter(|link| self.links.holds(parent, link));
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
                verdict = self
                    .link(parent, child, kind, offset)
                    .map(|link| added.push(link))
                    .and(verdict);
            }
        }
        links.splice(head..head, added);
        self.nodes.edit(parent).children.edit().splice(run, links);
        for child in gone {
            if self.ties[child.index()].relatives.parent == Some(parent) {
                verdict = self.claim(child).and(verdict);
            }
        }
        verdict
    }
}
