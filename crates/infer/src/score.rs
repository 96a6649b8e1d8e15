//! The one score that every candidate gets, and the one place where scores are compared.
//!
//! A score is evidence in bits: each bit halves the odds that chance made the records fit. The weights of the
//! clues are estimates, tried on random layouts. Records repeat each other, so a clue counts for a bounded
//! number of bits however many records show it.

use itertools::Itertools;
use vpxm_base::text::counted;

pub type Bits = f32;

/// What the best of a few hundred meaningless candidates may score.
pub const CHANCE: Bits = 8.0;
/// The lead, over chance and over every rival, with which a candidate is applied.
const LIKELY: Bits = 2.0;
/// The lead with which it leaves no doubt.
pub const SURE: Bits = 8.0;
/// What is lost if no record fits.
const MISFIT_COST: Bits = 40.0;
/// Of rivals, and of records that do not fit.
const MAX_LISTED: usize = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    #[default]
    Holds,
    /// More than a few records do not fit.
    Refuted,
    /// It breaks a rule, however well it fits.
    Barred,
}

#[derive(Clone, Default)]
pub struct Score {
    bits: Bits,
    standing: Standing,
    clues: Vec<&'static str>,
    pub records: usize,
    /// The offsets of the records that do not fit.
    misfits: Vec<u64>,
}

/// The part of some items for which this holds. Of no items, it is 0.
pub fn share<T>(items: impl IntoIterator<Item = T>, holds: impl Fn(T) -> bool) -> f32 {
    let count = |(good, all), item| (good + usize::from(holds(item)), all + 1);
    let (good, all) = items.into_iter().fold((0, 0), count);
    good as f32 / usize::max(all, 1) as f32
}

/// Whether a candidate is worth scoring.
pub fn mostly<T>(items: impl IntoIterator<Item = T>, holds: impl Fn(T) -> bool) -> bool {
    share(items, holds) >= 0.75
}

/// At most `most` items, evenly spread. Candidates are fitted on these, and then tried on all.
pub fn spread<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> + Clone {
    items.iter().step_by(items.len().div_ceil(most).max(1))
}

impl Score {
    /// From each record's offset and whether it fits, which it does if all its entries do.
    /// All but a few must fit, and so must the later half alone.
    pub fn of(records: impl IntoIterator<Item = (u64, bool)>) -> Self {
        let mut records = Vec::from_iter(records);
        records.sort_unstable();
        records.dedup_by_key(|it| it.0);
        // One in eight may be bad at first, and then one in ten.
        let are_few = |bad: usize, all: usize| bad * 10 <= all + 2;
        let misfits = records.iter().filter(|it| !it.1).map(|it| it.0).collect_vec();
        let (bad, all) = (misfits.len(), records.len());
        let later = records[all / 2..].iter().filter(|it| !it.1).count();
        let holds = are_few(bad, all) && are_few(later.saturating_sub(1), all - all / 2);
        let standing = if holds { Standing::Holds } else { Standing::Refuted };
        let bits = if bad == 0 { 0.0 } else { -LIKELY - MISFIT_COST * bad as Bits / all as Bits };
        Self { bits, standing, clues: Vec::new(), records: all, misfits }
    }

    /// Adds evidence. `reason` says what it is, for the profile's comments.
    pub fn clue(mut self, bits: Bits, reason: &'static str) -> Self {
        self.bits += bits;
        self.clues.extend((bits >= 1.0).then_some(reason));
        self
    }

    pub fn clue_if(self, holds: bool, bits: Bits, reason: &'static str) -> Self {
        if holds { self.clue(bits, reason) } else { self }
    }

    /// For how likely such a candidate is before any evidence.
    pub fn bonus(self, bits: Bits) -> Self {
        Self { bits: self.bits + bits, ..self }
    }

    /// Unless the rule `holds`, the candidate can at most be offered.
    pub fn only_if(self, holds: bool) -> Self {
        Self { standing: if holds { self.standing } else { Standing::Barred }, ..self }
    }

    /// For a candidate that is made of two parts.
    pub fn and(mut self, other: &Self) -> Self {
        self.bits += other.bits;
        self.standing = self.standing.max(other.standing);
        self.records = self.records.max(other.records);
        self.clues.extend(&other.clues);
        self.misfits = self.misfits.into_iter().merge(other.misfits.clone()).dedup().collect();
        self
    }

    /// For a comment in the profile.
    pub fn evidence(&self) -> String {
        let (fit, all) = (self.records.saturating_sub(self.misfits.len()), self.records);
        let clues = self.clues.iter().unique().join("; ");
        format!("It fits in {fit} of {all} records, for {:.0} bits:\n{clues}.", self.bits)
    }
}

pub struct Verdict<T> {
    pub found: Option<(T, Score)>,
    /// The finding's rivals; or without one, the candidates that are better than chance. The best is first.
    pub open: Vec<(T, Score)>,
    pub is_sure: bool,
}

/// Finds the best candidate, if it leads chance and every rival. Among equals the first is the best.
/// One that `agrees` with a better one says nothing that the better one does not, and so is no rival.
pub fn judge<T>(mut candidates: Vec<(T, Score)>, agrees: &dyn Fn(&T, &T) -> bool) -> Verdict<T> {
    let holds = |(_, score): &(T, Score)| score.standing == Standing::Holds;
    candidates.retain(|(_, score)| score.bits > CHANCE);
    candidates.sort_by(|a, b| b.1.bits.total_cmp(&a.1.bits));
    let best = candidates.iter().position(holds).map(|index| candidates.remove(index));
    let mut open = Vec::<(T, Score)>::new();
    for (other, score) in candidates {
        let is_close = |(_, best): &(T, Score)| match score.standing {
            Standing::Holds => score.bits + SURE > best.bits,
            Standing::Refuted => score.bits > best.bits,
            Standing::Barred => false,
        };
        let has_room = open.len() < MAX_LISTED || (best.is_some() && !open.iter().any(holds));
        let is_new = || best.iter().chain(&open).all(|(better, _)| !agrees(better, &other));
        if has_room && best.as_ref().is_none_or(is_close) && is_new() {
            open.push((other, score));
        }
    }
    let second = open.iter().find(|it| holds(it)).map_or(CHANCE, |(_, score)| score.bits);
    let lead = best.as_ref().map_or(0.0, |(_, score)| score.bits - second);
    if lead < LIKELY {
        open.splice(..0, best);
        return Verdict { found: None, open, is_sure: false };
    }
    Verdict { found: best, is_sure: lead >= SURE && open.is_empty(), open }
}

impl<T> Verdict<T> {
    pub fn finding(&self) -> Option<&T> {
        self.found.as_ref().map(|(finding, _)| finding)
    }

    /// What it leaves open, and the records that do not fit. `what` names the action or type in question.
    pub fn doubts(&self, what: &str, describe: &dyn Fn(&T) -> String) -> Vec<String> {
        let others = self.open.iter().map(|(other, _)| describe(other)).unique().join(", or ");
        let Some((finding, score)) = &self.found else {
            let doubt = format!("{what} may be {others}, but that is not proved");
            return Vec::from_iter((!self.open.is_empty()).then_some(doubt));
        };
        let (taken, mut doubts) = (format!("{what} is taken to be {}", describe(finding)), vec![]);
        if !self.open.is_empty() {
            doubts.push(format!("{taken}, but may be {others}"));
        } else if !self.is_sure {
            doubts.push(format!("{taken}, on little evidence"));
        }
        if !score.misfits.is_empty() {
            let records = counted(score.misfits.len(), "record");
            let offsets = score.misfits.iter().take(MAX_LISTED).join(", ");
            doubts.push(format!("{taken}, which fails in {records}, first at byte {offsets}"));
        }
        doubts
    }
}
