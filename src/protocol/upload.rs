//! Joins an upload's data records.
//!
//! Items may be split between records, or each record may hold whole items and then padding. We join
//! everything, and fall back on the padded reading only where it gives the header's total exactly.

use super::{Diagnostics, Oddity, Upload, UploadHeader};
use crate::capture::{ByteOffset, Payload};

/// A header is trusted this far. Beyond it, memory grows only with the data that arrives.
const MOST_RESERVED_WORDS: u64 = 1 << 18;

#[derive(Clone)]
pub(super) struct Assembly {
    pub header: UploadHeader,
    pub offset: ByteOffset,
    words: Vec<u32>,
    /// Where each record that does not hold whole items ends in `words`, and by how many words it is over.
    leftovers: Vec<(usize, usize)>,
    leftover_words: usize,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Joining,
    /// The joined words reached the total and were delivered. But padding adds up over many records,
    /// so a few more may yet show that the padded reading was the right one.
    Delivered {
        surplus: Option<ByteOffset>,
    },
    /// Past a limit: its data is thrown away.
    Refused,
    Finished,
}

impl Assembly {
    pub fn new(header: UploadHeader, offset: ByteOffset) -> Self {
        Self {
            header,
            offset,
            words: Vec::new(),
            leftovers: Vec::new(),
            leftover_words: 0,
            state: State::Joining,
        }
    }

    pub fn refused(header: UploadHeader, offset: ByteOffset) -> Self {
        Self { state: State::Refused, ..Self::new(header, offset) }
    }

    pub fn is_under_way(&self) -> bool {
        self.state == State::Joining
    }

    /// Whether the action's next record belongs to this upload, rather than starting another.
    pub fn takes(&self, payload: Payload<'_>, looks_like_header: impl FnOnce() -> bool) -> bool {
        match self.state {
            State::Joining => true,
            State::Delivered { .. } => {
                let whole = payload.word_count()
                    - payload.word_count() % self.header.shape.words_per_item();
                whole > 0
                    && self.unpadded_words() + whole as u64 <= self.header.shape.total_words()
                    && !looks_like_header()
            }
            State::Refused => !looks_like_header(),
            State::Finished => false,
        }
    }

    pub fn push(
        &mut self,
        payload: Payload<'_>,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Option<Upload> {
        if self.state == State::Refused {
            return None;
        }
        let total = self.header.shape.total_words();
        if self.words.is_empty() {
            self.words.reserve_exact(total.min(MOST_RESERVED_WORDS) as usize);
        }
        self.words.extend(payload.words());
        if let leftover @ 1.. = payload.word_count() % self.header.shape.words_per_item().max(1) {
            self.leftovers.push((self.words.len(), leftover));
            self.leftover_words += leftover;
        }
        let surplus = (self.words.len() as u64 > total).then_some(offset);
        let mut words = if self.unpadded_words() == total {
            self.state = State::Finished;
            self.take_without_padding()
        } else if self.state != State::Joining || (self.words.len() as u64) < total {
            return None;
        } else if self.unpadded_words() < total {
            self.state = State::Delivered { surplus };
            self.words.clone()
        } else {
            diagnostics.add(Oddity::SurplusWords, offset);
            self.state = State::Finished;
            std::mem::take(&mut self.words)
        };
        words.truncate(total as usize);
        Some(Upload { header: self.header, offset: self.offset, words })
    }

    /// Reports what was left open when the next upload began or the capture ended.
    pub fn close(&self, diagnostics: &mut Diagnostics) {
        match self.state {
            State::Joining => diagnostics.add(Oddity::UnfinishedUpload, self.offset),
            State::Delivered { surplus: Some(offset) } => {
                diagnostics.add(Oddity::SurplusWords, offset)
            }
            _ => {}
        }
    }

    fn unpadded_words(&self) -> u64 {
        (self.words.len() - self.leftover_words) as u64
    }

    fn take_without_padding(&mut self) -> Vec<u32> {
        let joined = std::mem::take(&mut self.words);
        if self.leftovers.is_empty() {
            return joined;
        }
        let (mut words, mut start) = (Vec::with_capacity(joined.len()), 0);
        for &(end, leftover) in &self.leftovers {
            words.extend(&joined[start..end - leftover]);
            start = end;
        }
        words.extend(&joined[start..]);
        words
    }
}
