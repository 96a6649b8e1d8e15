//! Watches the words that a profile does not read, for signs that they mean something.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::capture::ByteOffset;
use crate::protocol::diagnostics::Variation;
use crate::protocol::{
    DiagnosticKind, Diagnostics, First, LayoutId, NodeName, Profile, Subject, Upload,
};

/// Noise can hold millions of type numbers. Past this many layouts, a new one is not watched.
const MAX_LAYOUTS: usize = 512;

/// A subject, and which of its variants.
pub type LayoutKey = (Subject, LayoutId);

/// A record's words, with every explained bit cleared.
type Unread = Box<[u32]>;

#[derive(Clone, Default)]
pub struct Watch {
    /// Of the first record of each layout.
    first: HashMap<LayoutKey, Unread>,
    /// Of each node's latest flush, where they are not the first record's.
    nodes: HashMap<NodeName, (LayoutKey, Option<Unread>)>,
    /// Of the record at hand.
    pub unread: Vec<u32>,
}

/// Adds the diagnostics of one record.
pub struct Reporter<'a> {
    pub profile: &'a Profile,
    pub offset: ByteOffset,
    pub diagnostics: &'a mut Diagnostics,
}

impl Watch {
    /// Reports how the `unread` words differ from the layout's first record, and for a flush from the `node`'s last.
    pub fn compare(&mut self, key: LayoutKey, node: Option<NodeName>, reporter: &mut Reporter<'_>) {
        let (unread, has_room) = (&self.unread[..], self.first.len() < MAX_LAYOUTS);
        let first = match self.first.entry(key) {
            Entry::Occupied(first) => first.into_mut(),
            Entry::Vacant(first) if has_room => first.insert(unread.into()),
            Entry::Vacant(_) => return,
        };
        let variation = if node.is_some() { Variation::BetweenNodes } else { Variation::OverTime };
        let differs = **first != *unread && reporter.compare(key.0, variation, first, unread);
        let Some(node) = node else { return };
        let old = self.nodes.insert(node, (key, differs.then(|| unread.into())));
        if let Some((old_key, old)) = old
            && old_key == key
            && (differs || old.is_some())
        {
            reporter.compare(key.0, Variation::OverTime, old.as_ref().unwrap_or(first), unread);
        }
    }

    /// A name that is used again is another node.
    #[inline]
    pub fn forget(&mut self, node: NodeName) {
        self.nodes.remove(&node);
    }
}

impl Reporter<'_> {
    pub fn report(&mut self, kind: DiagnosticKind) {
        self.diagnostics.add(kind, self.offset);
    }

    /// Reports loops that are not closed, and the words of vertices that hold something and that nothing reads.
    pub fn upload(&mut self, upload: &Upload) {
        if upload.has_open_loops() {
            let kind = DiagnosticKind::OpenLoops(First(upload.header.node));
            self.diagnostics.add(kind, upload.offset);
        }
        let Some(layout) = upload.header.vertex() else { return };
        let layout = &self.profile.word_map(layout).words;
        let stride = upload.header.shape.words_per_item();
        if layout.explained.covers(stride) {
            return;
        }
        for word in (0..stride).filter(|&word| layout.explained.mask(word) != u32::MAX) {
            let column = upload.words[..upload.sure_words].iter().skip(word).step_by(stride);
            let set = column.fold(0, |set, it| set | it);
            let subject = Subject::Vertex(stride as u32);
            self.add(subject, Variation::BetweenNodes, word, set & !layout.explained.mask(word));
        }
    }

    /// Reports the bits that differ, and returns whether any does. A word that is not there is zero.
    fn compare(
        &mut self,
        subject: Subject,
        variation: Variation,
        old: &[u32],
        new: &[u32],
    ) -> bool {
        let mut differs = false;
        for (word, new) in new.iter().enumerate() {
            let bits = new ^ old.get(word).copied().unwrap_or(0);
            self.add(subject, variation, word, bits);
            differs |= bits != 0;
        }
        differs
    }

    #[inline]
    fn add(&mut self, subject: Subject, variation: Variation, word: usize, bits: u32) {
        if bits != 0 {
            let unread = self.diagnostics.unread(subject);
            unread.add(variation, word, bits, self.offset, || subject.title(self.profile));
        }
    }
}
