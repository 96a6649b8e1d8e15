//! Which records the chosen frames rest on.

use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::capture::ByteOffset;
use crate::inspect::footprint;
use crate::inspect::node_ref::paint_chain;
use crate::protocol::{NodeName, Role};
use crate::scene::{DrawList, Frame, FrameNumber, Node};

#[derive(Default)]
pub struct Needs {
    /// An upload is known by its header.
    pub records: HashSet<ByteOffset>,
    /// Each chosen commit, with its frame's number before any trimming.
    pub commits: BTreeMap<ByteOffset, FrameNumber>,
    /// The nodes whose uploads the output holds.
    uploaded: HashSet<NodeName>,
}

/// One frame's share, which can be worked out on any thread.
pub struct FrameNeeds {
    commit: (ByteOffset, FrameNumber),
    records: Vec<ByteOffset>,
    uploads: Vec<UploadNeed>,
}

struct UploadNeed {
    node: NodeName,
    headers: [Option<ByteOffset>; 3],
    /// Otherwise it is needed only to replace an older upload in the output, which might show.
    may_show: bool,
}

impl FrameNeeds {
    /// Every node keeps its latest flush and its links: they are small, and a better profile may find more
    /// in them. Uploads are the bulk, and stay only if the frame draws with them.
    pub fn of(frame: &Frame, list: &DrawList<'_>, in_view_only: bool) -> Self {
        let mut may_show = vec![None; frame.nodes.slot_count()];
        for (draw, source) in list.sources.iter().enumerate() {
            let shows = !in_view_only || footprint::outside(&list.stage, draw).is_none();
            for slot in paint_chain(frame, source.material).chain([source.geometry]) {
                *may_show[slot.index()].get_or_insert(false) |= shows;
            }
        }
        let (mut records, mut uploads) =
            (Vec::from_iter(frame.camera_records.offsets()), Vec::new());
        for (slot, node) in frame.nodes.iter() {
            records.extend([node.created, node.first_flushed, node.flushed].into_iter().flatten());
            records.extend(node.posed.offsets().filter(|_| node.role == Some(Role::Dcs)));
            records.extend(node.children().iter().map(|link| link.offset));
            let is_emptied = node.mesh().is_some_and(|mesh| mesh.most_triangles() == 0);
            let may_show = may_show[slot.index()].or(is_emptied.then_some(false));
            uploads.extend(may_show.and_then(|may_show| UploadNeed::of(node, may_show)));
        }
        Self { commit: (frame.offset, frame.source_number), records, uploads }
    }
}

impl UploadNeed {
    fn of(node: &Node, may_show: bool) -> Option<Self> {
        let uploads = node.uploads.as_ref()?;
        let headers = [
            uploads.vertices.as_ref().map(|written| written.offset),
            uploads.polygons.as_ref().map(|written| written.offset),
            uploads.texels.as_ref().map(|written| written.offset),
        ];
        Some(Self { node: node.name, headers, may_show })
    }
}

impl Needs {
    /// Frames must come in order.
    pub fn add(&mut self, frame: FrameNeeds) {
        self.commits.extend([frame.commit]);
        self.records.extend(frame.records);
        for upload in frame.uploads {
            if upload.may_show || self.uploaded.contains(&upload.node) {
                self.uploaded.insert(upload.node);
                self.records.extend(upload.headers.into_iter().flatten());
            }
        }
    }
}
