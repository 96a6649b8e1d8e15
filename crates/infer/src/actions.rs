//! What an action's records could mean: a pose, a delete, or a pair of nodes that is linked or unlinked.
//!
//! A record is read as one entry or as a run of them, and an action as a whole or as cases of a selector word.
//! The reading that explains the most entries wins. Which of a pair is the parent is for the graph to say.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use vpxm_wire::capture::Action;
use vpxm_wire::protocol::Role;

use super::draft::inline;
use super::entries::Repeat;
use super::matrix::{self, Observation, Place, Reading};
use super::sample::{Id, Row, SHORT_RECORD_WORDS, Sample, Time, is_small};
use super::timeline::distinct;

/// Counts, selectors and shared fields lie in a record's first words.
const MAX_HEADER_WORDS: usize = 5;
const MAX_STRIDE: usize = 40;
const MAX_CASES: usize = 8;
/// The entries of this many records show whether a way to repeat is worth trying on all.
const TRIAL_RECORDS: usize = 16;

/// The records of an action, or those of them in which a selector word has one value.
pub struct Message<'a> {
    pub action: Action,
    /// The selector word and its value.
    pub case: Option<(usize, u32)>,
    pub rows: Vec<&'a Row>,
    pub meaning: Meaning,
}

pub enum Meaning {
    Unknown,
    /// More than one reading are rivals.
    Pose {
        nodes: Names,
        readings: Vec<Reading>,
    },
    Delete {
        nodes: Names,
        reused: usize,
    },
    Pair([Names; 2]),
}

/// A word that names a node in every entry.
#[derive(Clone)]
pub struct Names {
    pub repeat: Option<Repeat>,
    /// Counted from the record's start, as in its first entry.
    pub word: usize,
    pub nodes: Vec<(Time, Id)>,
    distinct: usize,
    is_small: bool,
}

impl Names {
    /// The word at which the first entry starts.
    fn entry_start(&self) -> usize {
        self.repeat.map_or(0, |repeat| repeat.first)
    }

    /// The settings for an `op` with these named fields, and `others` that lie in the entry.
    pub fn settings(op: &str, fields: &[(&str, &Names)], others: Vec<String>) -> Vec<String> {
        let (repeat, first) = (fields[0].1.repeat, fields[0].1.entry_start());
        let (mut header, mut entry) = (Vec::new(), Vec::new());
        for (key, names) in fields {
            match names.word.checked_sub(first) {
                Some(word) => entry.push(format!("{key} = {word}")),
                None => header.push(format!("{key} = {}", names.word)),
            }
        }
        entry.extend(others);
        let entry = format!("words = {}", inline(entry));
        let mut settings = vec![format!("op = \"{op}\"")];
        settings.extend((!header.is_empty()).then(|| format!("words = {}", inline(header))));
        settings.push(repeat.map(|repeat| repeat.setting(&entry)).unwrap_or(entry));
        settings
    }

    /// The settings of an action that poses these nodes.
    pub fn pose(&self, place: Place) -> Vec<String> {
        Self::settings("pose", &[("node", self)], place.fields())
    }

    /// The settings of an action that deletes these nodes.
    pub fn delete(&self) -> Vec<String> {
        Self::settings("delete", &[("node", self)], Vec::new())
    }

    pub fn names_any(&self, sample: &Sample, role: Role) -> bool {
        self.nodes.iter().any(|&(_, id)| sample.node(id).role == Some(role))
    }
}

/// Every unknown action and the camera action, with the likeliest meaning of each.
/// `matrix` is where a dcs flush holds one.
pub fn messages(sample: &Sample, matrix: Option<Place>) -> Vec<Message<'_>> {
    let mut reader = Reader { sample, matrix, last_seen: Vec::new() };
    let whole = sample.actions.iter().filter(|(_, records)| !records.rows.is_empty());
    let whole = whole.map(|(&action, it)| Message::new(action, None, it.rows.iter().collect()));
    let messages = read_all(whole.collect(), |message| reader.pose(message));

    // A node is deleted by the last record that names it, so all others must be known first.
    reader.last_seen = sample.nodes.iter().map(|node| node.touched).collect();
    let listed = sample.list_adds.iter().flat_map(|it| [(it.time, it.parent), (it.time, it.child)]);
    reader.see(listed.filter_map(|(time, name)| Some((time, sample.find(name, time)?))));
    for message in &messages {
        if let Meaning::Pose { nodes, .. } = &message.meaning {
            reader.see(nodes.nodes.iter().copied());
        }
    }
    let mut deletes = Vec::new();
    for message in messages.iter().filter(|it| matches!(it.meaning, Meaning::Unknown)) {
        if let Meaning::Delete { nodes, .. } = reader.delete(message) {
            deletes.extend(nodes.nodes);
        }
    }
    reader.see(deletes.into_iter());
    read_all(messages, |message| match reader.delete(message) {
        Meaning::Unknown => reader.pair(message),
        delete => delete,
    })
}

/// Gives each unknown message a meaning, split into cases if that explains more.
fn read_all<'a>(
    messages: Vec<Message<'a>>,
    read: impl Fn(&Message<'a>) -> Meaning,
) -> Vec<Message<'a>> {
    let with_meaning = |message: Message<'a>| Message { meaning: read(&message), ..message };
    let mut all = Vec::new();
    for message in messages {
        if !matches!(message.meaning, Meaning::Unknown) {
            all.push(message);
            continue;
        }
        let whole = with_meaning(message);
        let mut best = (whole.explained_rows(), None);
        let is_open = whole.case.is_none() && best.0 < whole.rows.len();
        for word in (0..MAX_HEADER_WORDS).filter(|_| is_open) {
            let cases: Vec<_> = whole.split(word).into_iter().map(with_meaning).collect();
            let explained: usize = cases.iter().map(Message::explained_rows).sum();
            if explained > best.0 && explained * 2 >= whole.rows.len() {
                best = (explained, Some(cases));
            }
        }
        all.extend(best.1.unwrap_or_else(|| vec![whole]));
    }
    all
}

impl<'a> Message<'a> {
    fn new(action: Action, case: Option<(usize, u32)>, rows: Vec<&'a Row>) -> Self {
        Self { action, case, rows, meaning: Meaning::Unknown }
    }

    /// A pair that comes twice is not explained twice: one of the two may undo the other.
    fn explained_rows(&self) -> usize {
        match &self.meaning {
            Meaning::Unknown => 0,
            Meaning::Pair([a, b]) => {
                let pairs: HashSet<_> =
                    a.nodes.iter().zip(&b.nodes).map(|(a, b)| (a.1, b.1)).collect();
                self.rows.len() * pairs.len() / a.nodes.len()
            }
            _ => self.rows.len(),
        }
    }

    fn split(&self, word: usize) -> Vec<Self> {
        let mut cases = BTreeMap::<u32, Vec<&Row>>::new();
        for &row in &self.rows {
            match row.words.get(word) {
                Some(&value) if cases.len() <= MAX_CASES && value < 256 => {
                    cases.entry(value).or_default().push(row)
                }
                _ => return Vec::new(),
            }
        }
        let is_split = cases.len() > 1;
        let case = |(value, rows)| Self::new(self.action, Some((word, value)), rows);
        cases.into_iter().filter(|_| is_split).map(case).collect()
    }

    /// The camera's own layout is known: a rotation by rows and the eye follow the view's name.
    pub fn camera_place(&self, sample: &Sample) -> Option<Place> {
        let Meaning::Pose { nodes, .. } = &self.meaning else { return None };
        let node = nodes.word - nodes.entry_start();
        let (rotation, position) = (Some(node + 1), Some(node + 10));
        let place = Place::Narrow { rotation, by_columns: false, position };
        (sample.actions[&self.action].is_camera && nodes.names_any(sample, Role::View))
            .then_some(place)
    }

    /// Whether poses whose own order is sure follow on from the flushes as those are read.
    pub fn agrees_with_flush(&self, sample: &Sample) -> Option<bool> {
        let Meaning::Pose { readings, .. } = &self.meaning else { return None };
        let [reading] = &readings[..] else { return None };
        match self.camera_place(sample) {
            Some(known) => reading.follows_flush.map(|follows| follows == (reading.place == known)),
            None => reading.follows_flush.filter(|_| reading.shows_order),
        }
    }

    /// "action 7",  "action 7 with 2 in word 0".
    pub fn name(&self) -> String {
        let case = self.case.map(|(word, value)| format!(" with {value} in word {word}"));
        format!("action {}{}", self.action, case.unwrap_or_default())
    }

    /// One entry to a record comes first, then runs with a count, so that the plainest wins a tie.
    fn repeats(&self, strides: impl Iterator<Item = usize> + Clone) -> Vec<Option<Repeat>> {
        let mut repeats = vec![None];
        for count in (0..MAX_HEADER_WORDS).map(Some).chain([None]) {
            for first in count.map_or(0, |word| word + 1)..=MAX_HEADER_WORDS {
                let all = strides.clone().map(|stride| Repeat { count, first, stride });
                let fits = |repeat: &Repeat| repeat.fits(self.rows.iter().map(|row| &*row.words));
                repeats.extend(all.filter(fits).map(Some));
            }
        }
        repeats
    }

    fn entries(&self, repeat: Option<Repeat>) -> impl Iterator<Item = (&'a Row, &'a [u32])> {
        self.rows.iter().flat_map(move |&row| {
            let whole = row.words.chunks_exact(row.words.len().max(1));
            let entries = repeat.and_then(|repeat| repeat.entries(&row.words)).unwrap_or(whole);
            entries.map(move |entry| (row, entry))
        })
    }

    /// The words that name a node, for which `is_wanted` holds, in every entry. Those that name most come first.
    pub fn names(
        &self,
        sample: &Sample,
        repeat: Option<Repeat>,
        is_wanted: impl Fn(Id) -> bool,
    ) -> Vec<Names> {
        let (first, end) = repeat.map_or((0, MAX_STRIDE), |it| (it.first, it.first + it.stride));
        let column = |word: usize| {
            let (mut nodes, mut largest) = (Vec::new(), 0);
            for (row, entry) in self.entries(repeat) {
                let name =
                    *word.checked_sub(first).map_or(row.words.get(word), |at| entry.get(at))?;
                nodes.push((row.time, sample.find(name, row.time).filter(|&id| is_wanted(id))?));
                largest = largest.max(name);
            }
            let (distinct, is_small) = (distinct(nodes.iter().map(|it| it.1)), is_small(largest));
            (distinct > 0).then_some(Names { repeat, word, nodes, distinct, is_small })
        };
        let is_free = |&word: &usize| {
            Some(word) != repeat.and_then(|it| it.count) && Some(word) != self.case.map(|it| it.0)
        };
        (0..end)
            .filter(is_free)
            .filter_map(column)
            .sorted_by_key(|it| Reverse(it.distinct))
            .collect()
    }

    /// Whether its records have room for nothing but a few names.
    fn is_short(&self, repeat: Option<Repeat>) -> bool {
        let is_short = |row: &&Row| row.words.iter().skip(SHORT_RECORD_WORDS).all(|&it| it == 0);
        repeat.is_some() || self.rows.iter().all(is_short)
    }

    /// Runs of names. Without a count, only records of several lengths show that there is a run.
    fn short_repeats(&self, sample: &Sample) -> impl Iterator<Item = Option<Repeat>> {
        let lengths: BTreeSet<_> = self.rows.iter().map(|row| row.words.len()).collect();
        let is_shown = move |repeat: Repeat| {
            let counts = self.rows.iter().filter_map(|row| Some(repeat.entries(&row.words)?.len()));
            let is_exact = self.rows.iter().zip(counts.clone()).all(|(row, count)| {
                row.words[repeat.first + count * repeat.stride..].iter().all(|&word| word == 0)
            });
            is_exact && (lengths.len() > 1 || (repeat.count.is_some() && counts.max() > Some(2)))
        };
        let is_camera = sample.actions[&self.action].is_camera;
        let repeats = self.repeats(1..=3).into_iter().filter(move |_| !is_camera);
        repeats.filter(move |&repeat| self.is_short(repeat) && repeat.is_none_or(&is_shown))
    }
}

struct Reader<'a> {
    sample: &'a Sample,
    matrix: Option<Place>,
    /// By node: the last record that is known to name it.
    last_seen: Vec<Time>,
}

impl Reader<'_> {
    fn see(&mut self, mentions: impl Iterator<Item = (Time, Id)>) {
        for (time, id) in mentions {
            self.last_seen[id as usize] = self.last_seen[id as usize].max(time);
        }
    }

    fn pose(&self, message: &Message<'_>) -> Meaning {
        let sample = self.sample;
        let can_pose = |id| matches!(sample.node(id).role, Some(Role::Dcs | Role::View));
        let step = message.rows.len().div_ceil(TRIAL_RECORDS);
        let rows = message.rows.iter().copied().step_by(step).collect();
        let trial = Message::new(message.action, message.case, rows);
        let (mut most, mut best) = ((0, 0), Meaning::Unknown);
        for repeat in message.repeats(4..=MAX_STRIDE) {
            let first = repeat.map_or(0, |repeat| repeat.first);
            let in_entry = |message: &Message<'_>| {
                message.names(sample, repeat, can_pose).into_iter().find(|it| it.word >= first)
            };
            let Some(nodes) = in_entry(&trial).and_then(|_| in_entry(message)) else { continue };
            let readings = matrix::find(&self.observations(message, &nodes), |word| {
                word + first != nodes.word
            });
            let explained =
                (nodes.nodes.len(), readings.first().map_or(0, |it| it.place.words().len()));
            if !readings.is_empty() && explained > most {
                (most, best) = (explained, Meaning::Pose { nodes, readings });
            }
        }
        best
    }

    /// The first pose after a flush is compared with that flush.
    fn observations<'a>(&self, message: &Message<'a>, nodes: &Names) -> Vec<Observation<'a>> {
        let mut compared = HashMap::default();
        let observation = |((_, words), &(time, id)): ((&Row, &'a [u32]), &(Time, Id))| {
            let node = self.sample.node(id);
            let flushes = node.flushes.partition_point(|row| row.time < time);
            let is_first =
                node.role == Some(Role::Dcs) && compared.insert(id, flushes) != Some(flushes);
            let flush = node.flushes[..flushes].last().filter(|_| is_first);
            Observation {
                words,
                before: self.matrix.zip(flush).map(|(at, row)| at.read(&row.words)),
            }
        };
        message.entries(nodes.repeat).zip(&nodes.nodes).map(observation).collect()
    }

    /// It is the last record to name each node, and it comes before the names that are used again.
    fn delete(&self, message: &Message<'_>) -> Meaning {
        let sample = self.sample;
        let (mut most, mut best) = (0, Meaning::Unknown);
        for repeat in message.short_repeats(sample) {
            let all = message.names(sample, repeat, |_| true);
            let Some(nodes) = all.first() else { continue };
            let count = |holds: &dyn Fn(Time, Id) -> bool| {
                nodes.nodes.iter().filter(|&&(time, id)| holds(time, id)).count()
            };
            let total = nodes.nodes.len();
            let is_last = nodes.distinct == total
                && count(&|time, id| self.last_seen[id as usize] <= time) == total
                && count(&|time, id| sample.node(id).created.frame < time.frame) * 2 > total
                && all[1..].iter().all(|other| other.is_small);
            let reused = count(&|_, id| sample.node(id).replaced != Time::NEVER);
            // A frame counter also names each small name once, but it takes no notice of types or of reuse.
            let kinds: BTreeSet<_> = nodes.nodes.iter().map(|it| sample.node(it.1).kind).collect();
            let of_those_kinds = kinds.iter().flat_map(|&kind| sample.of_kind(kind));
            let all_reused = of_those_kinds.filter(|&&id| sample.node(id).replaced != Time::NEVER);
            let is_in_path =
                count(&|_, id| matches!(sample.node(id).role, None | Some(Role::Dcs))) == total;
            let is_proved = match all_reused.count() {
                0 => all.len() == 1 && (is_in_path || !nodes.is_small),
                all_reused => reused * 2 > all_reused,
            };
            if is_last && is_proved && total > most {
                (most, best) = (total, Meaning::Delete { nodes: nodes.clone(), reused });
            }
        }
        best
    }

    fn pair(&self, message: &Message<'_>) -> Meaning {
        let sample = self.sample;
        let in_graph = |id| !matches!(sample.node(id).role, Some(Role::Material | Role::Texture));
        let (mut most, mut best) = (0, Meaning::Unknown);
        for repeat in message.short_repeats(sample) {
            let mut all = message.names(sample, repeat, in_graph);
            // Among small names, a third word that names few nodes is a flag, an index or a type.
            let is_clear =
                all.get(2).is_none_or(|third| third.is_small && third.distinct < all[1].distinct);
            all.truncate(2);
            let by_word = all.into_iter().sorted_by_key(|names| names.word);
            let Some([a, b]) = by_word.collect_array() else { continue };
            let differ = a.nodes.iter().zip(&b.nodes).all(|(a, b)| a.1 != b.1);
            if is_clear && differ && b.word >= b.entry_start() && a.nodes.len() > most {
                (most, best) = (a.nodes.len(), Meaning::Pair([a, b]));
            }
        }
        best
    }
}
