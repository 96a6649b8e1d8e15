//! Links that name a sibling in place of a parent.
//!
//! A host may build a chain of siblings first, and hang it from a parent later. So a child whose
//! sibling has no parent waits for one.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;
use vpxm_base::limits::PastLimit;

use super::Graph;
use crate::capture::ByteOffset;
use crate::protocol::NodeName;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wait {
    sibling: NodeName,
    offset: ByteOffset,
    child: NodeName,
}

#[derive(Clone, Default)]
pub(super) struct Waiting {
    by_sibling: BTreeSet<Wait>,
    by_child: HashMap<NodeName, Wait>,
    /// The waits that are over, each with its parent.
    ready: VecDeque<(NodeName, Wait)>,
}

impl Waiting {
    /// Those that wait for a node follow it to its new parent. Without one, the node is gone.
    #[inline]
    pub fn settle(&mut self, node: NodeName, parent: Option<NodeName>) {
        if self.by_child.is_empty() {
            return;
        }
        if parent.is_none() {
            self.by_child.remove(&node).inspect(|wait| _ = self.by_sibling.remove(wait));
        }
        let at = |offset| Wait { sibling: node, offset: ByteOffset(offset), child: NodeName(0) };
        for wait in self.by_sibling.extract_if(at(0)..at(u64::MAX), |_| true) {
            self.by_child.remove(&wait.child);
            self.ready.extend(parent.map(|parent| (parent, wait)));
        }
    }
}

impl Graph {
    /// Of several parents, the latest counts. [`Self::attach_siblings`] makes the link.
    pub fn attach_beside(&mut self, sibling: NodeName, child: NodeName, offset: ByteOffset) {
        let parent = self.find(sibling).and_then(|sibling| self.parents(sibling).next());
        let Waiting { by_sibling, by_child, ready } = &mut self.waiting;
        // Waiting for the head of the chain outlasts the deletion of a node in between.
        let sibling = by_child.get(&sibling).map_or(sibling, |earlier| earlier.sibling);
        let wait = Wait { sibling, offset, child };
        if let Some(parent) = parent {
            return ready.push_back((self.nodes[parent].name, wait));
        }
        by_child.insert(child, wait).inspect(|old| _ = by_sibling.remove(old));
        by_sibling.insert(wait);
    }

    /// Makes the links whose wait is over, and gives `on_cycle` the records of those that cannot be.
    #[inline]
    pub fn attach_siblings(
        &mut self,
        mut on_cycle: impl FnMut(ByteOffset),
    ) -> Result<(), PastLimit> {
        while let Some((parent, Wait { offset, child, .. })) = self.waiting.ready.pop_front() {
            let (parent, child) = (self.slot(parent)?, self.slot(child)?);
            self.attach(parent, child, offset).unwrap_or_else(|_| on_cycle(offset));
        }
        Ok(())
    }

    pub fn forget_siblings_before(&mut self, init: ByteOffset) {
        self.waiting.by_sibling.retain(|wait| wait.offset > init);
        self.waiting.by_child.retain(|_, wait| wait.offset > init);
    }
}
