//! One frame's records, a page at a time. Those of a decoder's frame are the ones that it read.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use vpxm_wire::capture::{ByteOffset, Record, SpooledCapture};
use vpxm_wire::protocol::{Command, Decoded, NodeName, Profile};
use vpxm_wire::scene::FrameNumber;

use super::index::SharedIndex;
use vpxm_tools::inspect::{Description, Detail, nodes_named};

const PAGE_RECORDS: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RecordQuery {
    page: usize,
    /// Asks instead for whichever frame and page hold the record here.
    offset: Option<ByteOffset>,
}

#[derive(Default, Serialize)]
pub struct RecordPage {
    frame: u64,
    /// Whether these are the records that a decoder read.
    is_original: bool,
    /// Whether they go on to the capture's end, as the decoder has not said where this frame ends.
    is_unbounded: bool,
    page: usize,
    pages: usize,
    total: usize,
    records: Vec<ListedRecord>,
    #[serde(skip)]
    wanted: Option<ByteOffset>,
}

#[derive(Serialize)]
struct ListedRecord {
    #[serde(flatten)]
    description: Description,
    end: ByteOffset,
    nodes: Vec<NodeName>,
}

pub fn page(
    index: &SharedIndex,
    original: Option<&SpooledCapture>,
    frame: u64,
    RecordQuery { page, offset }: RecordQuery,
) -> Result<RecordPage> {
    let index = index.lock();
    let frame = offset.map_or(frame, |at| index.commits.partition_point(|&it| it < at) as u64);
    let mut page = RecordPage { frame, page, wanted: offset, ..RecordPage::default() };
    if let Some(original) = original.filter(|_| index.status.is_decoded) {
        let known = frame.min(index.commits.len() as u64) as usize;
        let bounds =
            [index.commits[..known].last(), index.commits.get(known)].map(|it| it.copied());
        drop(index);
        page.frame = known as u64;
        page.list_original(original, bounds)?;
        return Ok(page);
    }
    ensure!(
        offset.is_none() || !index.status.is_decoded,
        "that byte is in the capture which these frames were decoded from, and the viewer has no records of that"
    );
    let start = index.before_frame(frame)?;
    drop(index);
    let mut player = start.player()?;
    while player.frame_count() < frame && player.advance()?.is_some() {}
    let profile = player.profile().clone();
    player.advance_watching(|record, decoded| page.offer(&profile, record, decoded))?;
    Ok(page)
}

impl RecordPage {
    /// The records after the commit at `before`, up to and with the one at `last`.
    fn list_original(
        &mut self,
        original: &SpooledCapture,
        [before, last]: [Option<ByteOffset>; 2],
    ) -> Result<()> {
        (self.is_original, self.is_unbounded) = (true, last.is_none());
        let mut reader = original.snapshot()?.0.reader()?;
        // No profile explains them.
        let unknown = Decoded { command: Command::Unknown, ..Decoded::default() };
        reader.skip_to(before.unwrap_or_default());
        while last.is_none_or(|last| reader.position() <= last) {
            let record = reader.next_record().context("cannot list the capture's records")?;
            let Some(record) = record else { break };
            if Some(record.offset) != before {
                self.offer(&Profile::rel410(), record, &unknown);
            }
        }
        Ok(())
    }

    /// Counts a record, and lists it if it is on the page.
    fn offer(&mut self, profile: &Profile, record: Record<'_>, decoded: &Decoded<'_>) {
        let page = self.total / PAGE_RECORDS;
        if page > self.page && self.wanted.is_some_and(|wanted| record.offset <= wanted) {
            (self.page, self.records) = (page, Vec::new());
        }
        if page == self.page {
            let frame = FrameNumber(self.frame);
            let description = Description::new(profile, record, decoded, frame, Detail::Brief);
            let nodes = decoded.commands().flat_map(nodes_named).collect();
            self.records.push(ListedRecord { description, end: record.end(), nodes });
        }
        (self.total, self.pages) = (self.total + 1, page + 1);
    }
}
