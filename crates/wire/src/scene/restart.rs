//! A host that starts over within one capture: an init, after which a live name is created again.

use super::{LinkKind, Node, Scene};
use crate::capture::ByteOffset;
use crate::protocol::{DiagnosticKind, Diagnostics, First, NodeName};

/// The latest init, until it turns out to be a restart.
#[derive(Clone, Copy)]
pub(super) struct Init {
    offset: ByteOffset,
    /// The commits before it.
    commits: u64,
    /// Whether nodes may have outlived it, and that is yet to be reported.
    is_doubtful: bool,
}

impl Scene {
    pub(super) fn init(&mut self, offset: ByteOffset) {
        let is_doubtful = std::mem::replace(&mut self.seen_init, true);
        self.latest_init = Some(Init { offset, commits: self.commits, is_doubtful });
    }

    /// Call this at a commit.
    pub(super) fn report_second_init(&mut self, diagnostics: &mut Diagnostics) {
        if let Some(init) = &mut self.latest_init
            && std::mem::take(&mut init.is_doubtful)
        {
            diagnostics.add(DiagnosticKind::SecondInit, init.offset);
        }
    }

    /// The offset of the init, if the last record has shown it to be a restart.
    #[inline]
    pub fn take_restart(&mut self) -> Option<ByteOffset> {
        self.restart.take()
    }

    /// Call this before a name is created.
    pub(super) fn restart_if_outlived(&mut self, name: NodeName, diagnostics: &mut Diagnostics) {
        let birth = self.graph.node(name).and_then(|node| records(node).min());
        let has_outlived = |init: &mut Init| birth.is_some_and(|birth| birth < init.offset);
        let Some(Init { offset: init, commits, .. }) = self.latest_init.take_if(has_outlived)
        else {
            return;
        };
        diagnostics.add(DiagnosticKind::Restart(First(name)), init);
        self.drop_nodes_before(init);
        self.cameras.forget_before(init);
        self.early_poses.retain(|_, poses| poses.iter().all(|pose| pose.offset > init));
        // Scrolling starts over too.
        (self.restart, self.source_lead) = (Some(init), commits.wrapping_neg());
    }

    /// A name that the new run has written before creating it is a new node, and loses only its old links.
    fn drop_nodes_before(&mut self, init: ByteOffset) {
        let (before, graph) = (self.graph.nodes.clone(), &mut self.graph);
        for (slot, node) in before.iter() {
            let links = node.children().iter().filter(|link| link.kind == LinkKind::Attached);
            links.filter(|link| link.offset < init).for_each(|link| graph.unlink(slot, link.child));
            if records(node).max().is_some_and(|latest| latest < init) {
                graph.clear(slot);
            } else if records(node).any(|offset| offset < init) {
                let node = graph.nodes.edit(slot);
                (node.created, node.first_flushed) = (None, node.flushed);
            }
        }
        graph.forget_siblings_before(init);
        graph.collect_garbage();
    }
}

fn records(node: &Node) -> impl Iterator<Item = ByteOffset> {
    let uploads = node.uploads.iter().flat_map(|uploads| uploads.offsets());
    uploads.chain([node.created, node.first_flushed, node.flushed]).flatten()
}
