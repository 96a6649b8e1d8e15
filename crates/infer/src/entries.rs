//! Cuts records into entries, and finds the words of those that name nodes.

use std::rc::Rc;
use std::slice::ChunksExact;

use itertools::{Itertools, iproduct};
use vpxm_wire::protocol::as_float;

use crate::draft::{Setting, inline, number};
use crate::sample::{Id, Row, Sample, Time};
use crate::score::{CHANCE, Score, mostly, share, spread};

/// Counts, selectors and shared fields lie in a record's first words.
pub const MAX_HEADER_WORDS: usize = 5;
const MAX_STRIDE: usize = 40;
/// Ways to cut records are fitted on this many of them.
pub const FITTED_RECORDS: usize = 16;
/// The flags, counters and host pointers that an entry may have.
const MAX_SPARE_WORDS: usize = 6;

/// A profile's `repeat`.
#[derive(Clone, Copy, PartialEq)]
pub struct Repeat {
    /// The word that counts the entries. Without one, they run to the record's end.
    pub count: Option<usize>,
    pub first: usize,
    pub stride: usize,
}

impl Repeat {
    /// `None` if the record cannot be read like this.
    pub fn entries(self, words: &[u32]) -> Option<ChunksExact<'_, u32>> {
        let mut rest = words.get(self.first..)?;
        if let Some(word) = self.count {
            rest = rest.get(..(*words.get(word)? as usize).checked_mul(self.stride)?)?;
        }
        (rest.len() % self.stride == 0).then(|| rest.chunks_exact(self.stride))
    }

    /// `content` says what an entry holds.
    pub fn setting(self, content: Setting) -> Setting {
        let mut keys = Vec::from_iter(self.count.map(|word| number("count", word)));
        keys.extend([number("first", self.first), number("stride", self.stride), content]);
        inline("repeat", keys)
    }
}

/// A whole record, or one entry of it, with the nodes that it names. If there is only one, it is there twice.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub time: Time,
    pub words: &'a [u32],
    pub nodes: [Id; 2],
}

/// A way to cut an action's records into entries. Words count from the record's start, as in its first entry.
pub struct Cut<'a, 'b> {
    sample: &'a Sample,
    pub rows: &'b [&'a Row],
    pub repeat: Repeat,
    /// Whether a record is one entry, so that a profile needs no `repeat`.
    pub is_whole: bool,
    selector: Option<usize>,
}

impl<'a, 'b> Cut<'a, 'b> {
    /// Those that fit most records. The plainest are first, to win a tie.
    pub fn all(sample: &'a Sample, rows: &'b [&'a Row], selector: Option<usize>) -> Vec<Self> {
        let lengths = rows.iter().map(|row| row.words.len()).sorted().collect_vec();
        let whole = (None, 0, lengths[lengths.len() / 2].clamp(1, MAX_STRIDE));
        let longest = lengths[lengths.len() - 1];
        let counts = (0..MAX_HEADER_WORDS).map(Some).chain([None]);
        let repeats = iproduct!(counts, 0..=MAX_HEADER_WORDS, 1..=MAX_STRIDE.min(longest / 2));
        let repeats = [whole].into_iter().chain(repeats.filter(|it| it.0 < Some(it.1)));
        let has_one_length = lengths.iter().all_equal();
        let cut = |(index, (count, first, stride))| {
            let (repeat, is_whole) = (Repeat { count, first, stride }, index == 0);
            let cut = Self { sample, rows, repeat, is_whole, selector };
            // A few words in records of one length may as well be fields, with a selector for a count.
            let is_short = has_one_length && stride < 4;
            let least = if is_short { count.map_or(usize::MAX, |_| 3) } else { 2 };
            let repeats = |row: &&'a Row| cut.entries(row).is_some_and(|it| it.len() >= least);
            let fits = mostly(spread(rows, FITTED_RECORDS), |row| cut.entries(row).is_some());
            (fits && (is_whole || rows.iter().any(repeats))).then_some(cut)
        };
        repeats.enumerate().filter_map(cut).collect()
    }

    /// `None` unless they take up the whole record, but for padding.
    fn entries(&self, row: &'a Row) -> Option<ChunksExact<'a, u32>> {
        let Repeat { first, stride, .. } = self.repeat;
        let words = if self.is_whole { row.words.get(..stride)? } else { &row.words };
        let entries = self.repeat.entries(words)?;
        row.words[first + entries.len() * stride..].iter().all(|&word| word == 0).then_some(entries)
    }

    fn node(&self, row: &Row, entry: &[u32], word: usize) -> Option<Id> {
        let at = word.checked_sub(self.repeat.first);
        self.sample.find(at.map_or_else(|| row.words[word], |at| entry[at]), row.time)
    }

    fn free_words(&self) -> impl Iterator<Item = usize> + Clone {
        let (Repeat { count, first, stride }, selector) = (self.repeat, self.selector);
        (0..first + stride).filter(move |&word| ![selector, count].contains(&Some(word)))
    }

    /// The words that mostly name a node, and whether chance is ruled out for each.
    pub fn names(&self) -> Vec<(usize, bool)> {
        let first = |&row| self.entries(row).into_iter().flatten().take(4).map(move |it| (row, it));
        let entries = spread(self.rows, FITTED_RECORDS).flat_map(first).collect_vec();
        let names = |word| {
            let nodes = entries.iter().map(|&(row, entry)| self.node(row, entry, word));
            let is_name = mostly(nodes.clone(), |node| node.is_some());
            is_name.then(|| (word, self.sample.name_bits(nodes.flatten()) > CHANCE))
        };
        self.free_words().filter_map(names).collect()
    }

    /// The entries in which these two words name nodes, and how well the records fit.
    pub fn read(&self, words: [usize; 2]) -> (Rc<[Entry<'a>]>, Score) {
        let (mut entries, mut fits) = (Vec::new(), Vec::new());
        // A bad record that is too long is no evidence of a repeat.
        let mut is_shown = self.is_whole;
        for &row @ &Row { time, .. } in self.rows {
            let before = entries.len();
            fits.push((time.offset, self.entries(row).is_some()));
            for entry in self.entries(row).into_iter().flatten() {
                let [a, b] = words.map(|word| self.node(row, entry, word));
                let nodes = a.zip(b).filter(|(a, b)| (a == b) == (words[0] == words[1]));
                fits.push((time.offset, nodes.is_some()));
                entries.extend(nodes.map(|it| Entry { time, words: entry, nodes: it.into() }));
            }
            is_shown |= entries.len() > before + 1;
        }
        (entries.into(), Score::of(fits).only_if(is_shown))
    }

    /// Whether the `used` words account for a record: the rest are a few flags, one float, and no name.
    pub fn is_explained(&self, used: &[usize], names: &[(usize, bool)]) -> bool {
        let end = self.repeat.first + self.repeat.stride;
        let starts = spread(self.rows, FITTED_RECORDS).filter_map(|row| row.words.get(..end));
        let column = |word: usize| starts.clone().map(move |start| as_float(start[word]));
        let is_near =
            |value: f32| move |it: Option<f32>| it.is_some_and(|it| (it - value).abs() < 1e-5);
        let is_fixed = |word| [0.0, 1.0].iter().any(|&it| share(column(word), is_near(it)) > 0.9);
        let rest = self.free_words().filter(|&word| !used.contains(&word) && !is_fixed(word));
        rest.clone().filter(|&word| mostly(column(word), |it| it.is_some())).count() <= 1
            && rest.count() <= MAX_SPARE_WORDS
            && names.iter().all(|(word, is_sure)| used.contains(word) || !is_sure)
    }
}
