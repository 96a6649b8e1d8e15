//! Joins an upload's data records, and tells them from the next header.
//!
//! Items may be split between records, or each record may hold whole items and then padding. We join
//! everything, and choose between the two readings once the whole items alone reach the header's total.
//! Nothing on the wire marks a header, so a record's form must show when one cuts an upload short.
//!
//! Those are guesses, and what the profile states comes first: its `packet` settles both questions, and
//! a header whose every word it accounts for need not look like a usual one.

use super::content::little_endian;
use super::header::ONE;
use super::{Header, Upload, UploadShape};
use crate::capture::{ByteOffset, Payload};
use crate::protocol::{DiagnosticKind, Diagnostics, IndexForm};

/// A header is trusted this far. Beyond it, memory grows only with the data that arrives.
const MAX_RESERVED_WORDS: usize = 1 << 18;
/// In the longer form of the Rel4.10 vertex header.
const USUAL_HEADER_WORDS: usize = 9;

#[derive(Clone)]
pub struct Assembly {
    pub header: Header,
    pub offset: ByteOffset,
    total_words: usize,
    words: Vec<u32>,
    /// In place of `words`, for items that are not whole words.
    bytes: Vec<u8>,
    /// Where each record that does not hold whole items ends in `words`, and by how many words it is over.
    leftovers: Vec<(usize, usize)>,
    leftover_words: usize,
    /// The words in the latest data record, and whether all have had that many.
    packet_words: Option<usize>,
    has_equal_packets: bool,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Joining,
    /// The joined words reached the total and were delivered. If the records held padding, more of them
    /// will follow, and the upload is then delivered again without it.
    Delivered {
        surplus: Option<ByteOffset>,
    },
    /// Past a limit: its data is thrown away.
    Refused,
    Finished,
}

impl Assembly {
    pub fn new(header: Header, offset: ByteOffset) -> Self {
        Self {
            total_words: header.total_bytes().div_ceil(4) as usize,
            header,
            offset,
            words: Vec::new(),
            bytes: Vec::new(),
            leftovers: Vec::new(),
            leftover_words: 0,
            packet_words: None,
            has_equal_packets: true,
            state: State::Joining,
        }
    }

    /// Throws away what has arrived, and what is still to come.
    pub fn refuse(&mut self) {
        *self = Self { state: State::Refused, ..Self::new(self.header, self.offset) };
    }

    pub fn is_under_way(&self) -> bool {
        self.state == State::Joining
    }

    /// Whether the action's next record is certainly this upload's data.
    #[inline]
    pub fn is_due(&self, payload: Payload<'_>) -> bool {
        self.state == State::Joining
            && (payload.word_count() != self.header.record_words || self.is_stated_packet(payload))
    }

    /// Whether a record that is not due belongs to this upload even so. `next` is that record read as a header.
    #[inline]
    pub fn takes(&self, payload: Payload<'_>, next: Option<&Header>) -> bool {
        let has_header_length = payload.word_count() == self.header.record_words;
        let Some(next) = next else { return self.state != State::Finished };
        let looks_like_header = || looks_like_header(next, payload, has_header_length);
        match self.state {
            State::Joining => !(looks_like_header() && self.is_cut_short_by(next, payload)),
            State::Finished if self.header.packet_words.is_some() || next.is_stated => false,
            State::Delivered { .. }
                if next.is_stated
                    && has_header_length
                    && self.packet_words != Some(next.record_words) =>
            {
                false
            }
            State::Delivered { .. } | State::Refused => !looks_like_header(),
            // A header is due, so only a record that can hardly be one is surplus data.
            State::Finished => match (next.check_limits(), next.public.shape) {
                (Err(_), UploadShape::Vertices { .. }) => {
                    !(has_header_length && next.last_word == self.header.last_word)
                }
                (Ok(()), UploadShape::Vertices { count: 1.., .. }) => false,
                _ => !(has_header_length || looks_like_header()),
            },
        }
    }

    /// Returns the upload's words, if the record completes them.
    #[inline]
    pub fn push(
        &mut self,
        payload: Payload<'_>,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<u32>> {
        let counted = self.header.packet_words.and_then(|words| payload.0.get(..words * 4));
        let data = counted.map_or(payload, Payload);
        let earlier = self.packet_words.replace(payload.word_count());
        self.has_equal_packets &= earlier.is_none_or(|words| words == payload.word_count());
        let (words, has_surplus) = match self.state {
            State::Refused => (None, false),
            State::Finished => (None, true),
            _ if self.header.is_packed() => self.push_bytes(data),
            _ => self.push_words(data, offset),
        };
        if has_surplus {
            diagnostics.add(DiagnosticKind::SurplusWords, offset);
        }
        words
    }

    /// Reports what was left open when the capture ended or records were lost.
    pub fn abandon(&mut self, diagnostics: &mut Diagnostics) {
        match self.state {
            State::Joining => diagnostics.add(DiagnosticKind::UnfinishedUpload, self.offset),
            State::Delivered { surplus: Some(offset) } => {
                diagnostics.add(DiagnosticKind::SurplusWords, offset)
            }
            _ => {}
        }
        self.refuse();
    }

    /// For when the next upload begins. One that is short gives the whole items that it has.
    #[inline]
    pub fn close(&mut self, diagnostics: &mut Diagnostics) -> Option<Upload> {
        let is_texels = matches!(self.header.public.shape, UploadShape::Texels { .. });
        match self.state {
            State::Joining if !is_texels && self.words.len() >= self.item_words() => {
                diagnostics.add(DiagnosticKind::ShortUpload, self.offset);
                let mut words = self.take_words(self.are_leftovers_zero());
                words.truncate(words.len() / self.item_words() * self.item_words());
                self.state = State::Finished;
                Some(self.upload(words))
            }
            State::Finished => None,
            _ => {
                self.abandon(diagnostics);
                None
            }
        }
    }

    /// Returns as [`Self::finish`] does.
    #[inline(never)]
    fn push_bytes(&mut self, data: Payload<'_>) -> (Option<Vec<u32>>, bool) {
        self.bytes.extend(data.0);
        let total = self.header.total_bytes() as usize;
        if self.bytes.len() < total {
            return (None, false);
        }
        let bytes = std::mem::take(&mut self.bytes);
        self.finish(bytes.chunks(4).map(little_endian).collect())
    }

    /// Returns as [`Self::finish`] does.
    #[inline(always)]
    fn push_words(&mut self, data: Payload<'_>, offset: ByteOffset) -> (Option<Vec<u32>>, bool) {
        let total = self.total_words;
        if self.words.is_empty() {
            self.words.reserve_exact(total.min(MAX_RESERVED_WORDS));
        }
        self.words.extend(data.words());
        if let (None, leftover @ 1..) =
            (self.header.packet_words, data.word_count() % self.item_words())
        {
            self.leftovers.push((self.words.len(), leftover));
            self.leftover_words += leftover;
        }
        let unpadded = self.words.len() - self.leftover_words;
        if unpadded >= total {
            let is_padded = self.leftovers.is_empty()
                || self.are_leftovers_zero()
                || match self.has_equal_packets {
                    true => self.words[total..].iter().any(|&word| word != 0),
                    false => unpadded == total,
                };
            let words = self.take_words(is_padded);
            return self.finish(words);
        }
        // A loop's last index is no corner, so the last loop can do without it.
        let needed = total - usize::from(self.has_loops());
        if self.state != State::Joining || self.words.len() < needed {
            return (None, false);
        }
        let mut words = self.words.clone();
        let surplus = drop_surplus(&mut words, total).then_some(offset);
        words.resize(total, words[total - self.item_words()]);
        self.state = State::Delivered { surplus };
        (Some(words), false)
    }

    /// Whether the profile gives the size of a packet, and this record can be the next.
    fn is_stated_packet(&self, payload: Payload<'_>) -> bool {
        let lacking = self.total_words.saturating_sub(self.words.len() + self.bytes.len() / 4);
        self.header.packet_words.is_some_and(|words| payload.word_count() >= words.min(lacking))
    }

    /// Whether a record with a header's form is one, though this upload still lacks data.
    fn is_cut_short_by(&self, next: &Header, payload: Payload<'_>) -> bool {
        let arrived = self.words.len() * 4 + self.bytes.len() + payload.0.len();
        let completes = [0, self.leftover_words * 4]
            .iter()
            .any(|padding| (arrived - padding) as u64 == self.header.total_bytes());
        let is_out_of_step = !completes && self.packet_words != Some(payload.word_count());
        !next.public.shape.is_empty()
            && match next.public.shape {
                // As a float, a count within the limits is too small to be a coordinate.
                UploadShape::Vertices { .. } => {
                    !completes || next.last_word == self.header.last_word
                }
                UploadShape::Polygons { form, .. } if self.has_loops() => {
                    let whole = self.words.len() / self.item_words() * self.item_words();
                    let [joined, alone] =
                        [&self.words[whole..], &[]].map(|open| self.closes_loops(open, payload));
                    (form != IndexForm::Loops || next.last_word == self.header.last_word)
                        && alone != Some(true)
                        && (is_out_of_step || joined == Some(false))
                }
                UploadShape::Polygons { .. } => {
                    is_out_of_step && !payload.word_count().is_multiple_of(self.item_words())
                }
                UploadShape::Texels { .. } => is_out_of_step,
            }
    }

    /// Whether each loop that ends in this record ends as it began. `None` if none ends there.
    fn closes_loops(&self, open: &[u32], payload: Payload<'_>) -> Option<bool> {
        let words: Vec<_> = open.iter().copied().chain(payload.words()).collect();
        let loops = words.chunks_exact(self.item_words());
        loops.map(|indices| indices.first() == indices.last()).reduce(|a, b| a && b)
    }

    fn has_loops(&self) -> bool {
        let shape = self.header.public.shape;
        matches!(shape, UploadShape::Polygons { form: IndexForm::Loops, length: 2.., .. })
            && !self.header.is_packed()
    }

    fn item_words(&self) -> usize {
        self.header.public.shape.words_per_item().max(1)
    }

    /// Leaves out those of the last record, which may be anything.
    fn are_leftovers_zero(&self) -> bool {
        let earlier = self.leftovers.iter().filter(|(end, _)| *end < self.words.len());
        earlier.flat_map(|&(end, over)| &self.words[end - over..end]).all(|&word| word == 0)
    }

    #[inline(always)]
    fn take_words(&mut self, is_padded: bool) -> Vec<u32> {
        let joined = std::mem::take(&mut self.words);
        if !is_padded || self.leftovers.is_empty() {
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

    /// Also returns whether there is data beyond the total.
    pub fn finish(&mut self, mut words: Vec<u32>) -> (Option<Vec<u32>>, bool) {
        self.state = State::Finished;
        let has_surplus = drop_surplus(&mut words, self.total_words);
        (Some(words), has_surplus)
    }

    pub fn upload(&self, words: Vec<u32>) -> Upload {
        let doubtful = self.leftovers.first().filter(|_| self.state != State::Finished);
        let sure_words = doubtful.map_or(words.len(), |(end, over)| words.len().min(end - over));
        Upload { header: self.header.public, offset: self.offset, sure_words, words }
    }
}

/// Returns whether any word that it dropped was not zero.
fn drop_surplus(words: &mut Vec<u32>, total: usize) -> bool {
    words.len() > total && words.drain(total..).any(|word| word != 0)
}

/// A header is short and within the limits, and a polygon header is not a closed loop. One that is as
/// long as the header before it may end in zeros, as padding, or in words that the profile accounts for.
fn looks_like_header(header: &Header, payload: Payload<'_>, has_header_length: bool) -> bool {
    let has_at_most = |words: usize| {
        payload.word_count() <= words
            || has_header_length
                && (header.is_stated || payload.words().skip(words).all(|it| it == 0))
    };
    let is_plausible = match header.public.shape {
        UploadShape::Vertices { count, .. } => count > 0 || header.last_word == ONE,
        UploadShape::Polygons { .. } => {
            let last = header.field_words.min(payload.word_count().saturating_sub(1));
            has_at_most(header.field_words + 1) && payload.word(0) != payload.word(last)
        }
        UploadShape::Texels { .. } => true,
    };
    is_plausible
        && has_at_most(header.field_words.max(USUAL_HEADER_WORDS))
        && header.check_limits().is_ok()
}
