//! A map by subject. The usual actions and types are found by an array index.

use std::collections::BTreeMap;

use vpxm_wire::capture::Action;
use vpxm_wire::protocol::{NodeType, Subject};

/// Noise can hold millions of action numbers. Past this many subjects, a new one gets no entry.
const MAX_SUBJECTS: usize = 512;
/// The known actions and types are below this.
const SMALL: u32 = 256;

pub(super) struct BySubject<T> {
    /// In order of first appearance.
    pub entries: Vec<(Subject, T)>,
    places: BTreeMap<Subject, usize>,
    /// The places of small actions, then those of small types.
    shortcuts: [Option<u16>; 2 * SMALL as usize],
}

impl<T> BySubject<T> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), places: BTreeMap::new(), shortcuts: [None; _] }
    }

    #[inline]
    pub fn entry(&mut self, subject: Subject, new: impl FnOnce() -> T) -> Option<&mut T> {
        let shortcut = match subject {
            Subject::Action(Action(number @ ..SMALL)) => Some(number as usize),
            Subject::Type(NodeType(number @ ..SMALL)) => Some((SMALL + number) as usize),
            _ => None,
        };
        let known = shortcut.and_then(|shortcut| self.shortcuts[shortcut]).map(usize::from);
        let place =
            known.or_else(|| self.places.get(&subject).copied()).unwrap_or(self.entries.len());
        if place == self.entries.len() && place < MAX_SUBJECTS {
            self.entries.push((subject, new()));
            self.places.insert(subject, place);
            shortcut.into_iter().for_each(|shortcut| self.shortcuts[shortcut] = Some(place as u16));
        }
        self.entries.get_mut(place).map(|(_, value)| value)
    }
}
