//! What an action's records could mean: a pose, a delete, or a pair of nodes that is linked or unlinked.
//!
//! An action is read as a whole, or as the cases of a selector word. Which of a pair is the parent is for the
//! graph to say.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Affine3A;
use itertools::Itertools;
use vpxm_wire::capture::Action;
use vpxm_wire::protocol::Role;

use crate::draft::{Setting, inline, number, set};
use crate::entries::{Cut, Entry, MAX_HEADER_WORDS, Repeat};
use crate::matrix;
use crate::place::{Form, Place};
use crate::sample::{Row, Sample, Time};
use crate::score::{Bits, CHANCE, SURE, Score, Verdict, judge};

const MAX_CASES: usize = 8;
/// Of the words that could hold the nodes.
const MAX_NAME_WORDS: usize = 4;
/// The word of a camera record that names the view. A rotation by rows and a position follow.
const CAMERA_VIEW: usize = 1;

/// The records of an action, or those of them in which a selector word has one value.
pub struct Message<'a> {
    pub action: Action,
    /// The selector word and its value.
    pub case: Option<(usize, u32)>,
    pub rows: Vec<&'a Row>,
    pub verdict: Verdict<Reading<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Pose(Place),
    Delete,
    Pair,
}

#[derive(Clone)]
pub struct Reading<'a> {
    pub meaning: Meaning,
    pub repeat: Option<Repeat>,
    /// Those that name the nodes, counted from the record's start.
    pub words: [usize; 2],
    pub entries: Rc<[Entry<'a>]>,
}

impl Reading<'_> {
    pub fn pose(&self, entry: &[u32]) -> Option<Affine3A> {
        if let Meaning::Pose(place) = self.meaning { place.read(entry) } else { None }
    }

    /// Whether all that the other does to the nodes, this does too.
    fn includes(&self, other: &Self) -> bool {
        let mut own = self.entries.iter().map(|it| (it.time, it.nodes, self.pose(it.words)));
        other.entries.iter().all(|it| own.contains(&(it.time, it.nodes, other.pose(it.words))))
    }

    /// The settings of an `op` whose nodes are these `fields`.
    pub fn settings(&self, op: &str, fields: &[&str]) -> Vec<Setting> {
        let first = self.repeat.map_or(0, |repeat| repeat.first);
        let (mut header, mut entry) = (Vec::new(), Vec::new());
        for (&key, word) in fields.iter().zip(self.words) {
            match word.checked_sub(first) {
                Some(word) => entry.push(number(key, word)),
                None => header.push(number(key, word)),
            }
        }
        if let Meaning::Pose(place) = self.meaning {
            entry.extend(place.describe().1);
        }
        let (mut settings, entry) = (vec![set("op", op)], inline("words", entry));
        settings.extend((!header.is_empty()).then(|| inline("words", header)));
        settings.push(self.repeat.map(|repeat| repeat.setting(entry.clone())).unwrap_or(entry));
        settings
    }
}

impl<'a> Message<'a> {
    /// "action 7",  "action 7 with 2 in word 0".
    pub fn name(&self) -> String {
        let case = self.case.map(|(word, value)| format!(" with {value} in word {word}"));
        format!("action {}{}", self.action, case.unwrap_or_default())
    }

    /// There are none unless its meaning was found, and is as `wanted`.
    pub fn entries(&self, wanted: fn(Meaning) -> bool) -> &[Entry<'a>] {
        self.verdict.finding().filter(|it| wanted(it.meaning)).map_or(&[], |it| &it.entries)
    }

    pub fn poses_dcs(&self, sample: &Sample) -> bool {
        let poses = self.entries(|it| matches!(it, Meaning::Pose(_)));
        poses.iter().any(|entry| sample.is(entry.nodes[0], Role::Dcs))
    }

    /// A pair that comes twice is not explained twice: one of the two may undo the other.
    fn explained_rows(&self) -> usize {
        match self.entries(|it| it == Meaning::Pair) {
            [] => self.verdict.finding().map_or(0, |_| self.rows.len()),
            all => self.rows.len() * all.iter().map(|it| it.nodes).unique().count() / all.len(),
        }
    }
}

/// Reads the unknown actions and the camera's. `matrix` is where a dcs flush holds one.
pub fn messages<'a>(sample: &'a Sample, matrix: &Verdict<Place>) -> Vec<Message<'a>> {
    let last_seen = sample.nodes.iter().map(|node| node.touched).collect();
    let (mut reader, mut messages) = (Reader { sample, matrix, last_seen }, Vec::new());
    for (&action, rows) in &sample.actions {
        let rows = rows.iter().filter(|row| sample.is_whole(row.time.frame)).collect_vec();
        if !rows.is_empty() {
            messages.extend(reader.cases(reader.read(action, None, rows)));
        }
    }
    // A node is deleted by the last record that names it, which is known only now.
    for entry in messages.iter().flat_map(|it| it.entries(|meaning| meaning != Meaning::Pair)) {
        let last = &mut reader.last_seen[entry.nodes[0] as usize];
        *last = entry.time.max(*last);
    }
    for it in messages.iter_mut().filter(|it| !it.entries(|it| it == Meaning::Delete).is_empty()) {
        *it = reader.read(it.action, it.case, it.rows.clone());
    }
    messages
}

struct Reader<'a, 'b> {
    sample: &'a Sample,
    matrix: &'b Verdict<Place>,
    /// By node: the last record that is known to name it.
    last_seen: Vec<Time>,
}

impl<'a> Reader<'a, '_> {
    /// Splits an action by the selector word that explains most, if that is more than the whole explains.
    fn cases(&self, whole: Message<'a>) -> Vec<Message<'a>> {
        let (explained, rows) = (whole.explained_rows(), whole.rows.len());
        let split = |word: usize| {
            let mut cases = BTreeMap::<u32, Vec<&Row>>::new();
            for &row in &whole.rows {
                let is_few = cases.len() <= MAX_CASES;
                let &value = row.words.get(word).filter(|&&value| is_few && value < 256)?;
                cases.entry(value).or_default().push(row);
            }
            let case = |(value, rows)| self.read(whole.action, Some((word, value)), rows);
            let cases = (cases.len() > 1).then_some(cases)?.into_iter().map(case).collect_vec();
            let now: usize = cases.iter().map(Message::explained_rows).sum();
            let gain = now.saturating_sub(explained) as Bits * (CHANCE + SURE);
            Some((cases, Score::default().clue(gain, "it explains more").only_if(now * 2 >= rows)))
        };
        let splits = (0..MAX_HEADER_WORDS).filter(|_| explained < rows).filter_map(split).collect();
        judge(splits, &|_, _| true).found.map_or_else(|| vec![whole], |(cases, _)| cases)
    }

    fn read(&self, action: Action, case: Option<(usize, u32)>, rows: Vec<&'a Row>) -> Message<'a> {
        let (is_camera, mut candidates) = (self.sample.is_camera(action), Vec::new());
        for cut in Cut::all(self.sample, &rows, case.map(|(word, _)| word)) {
            let names = cut.names();
            let words = names.iter().map(|it| it.0).take(MAX_NAME_WORDS);
            let words = words.clone().cartesian_product(words).map(<[_; 2]>::from);
            for words @ [a, b] in words.filter(|&[a, b]| a <= b && b >= cut.repeat.first) {
                let (entries, fit) = cut.read(words);
                let repeat = (!cut.is_whole).then_some(cut.repeat);
                let reading = Reading { meaning: Meaning::Pair, repeat, words, entries };
                let mut meanings = if a == b { self.poses(action, &cut, &reading) } else { vec![] };
                meanings.extend((!is_camera).then(|| match a == b {
                    true => (Meaning::Delete, self.delete(&reading.entries)),
                    false => (Meaning::Pair, self.pair(&cut, &reading)),
                }));
                for (meaning, score) in meanings {
                    let mut used = words.to_vec();
                    if let Meaning::Pose(place) = meaning {
                        used.extend(place.words().map(|word| word + cut.repeat.first));
                    }
                    let score = score.and(&fit).only_if(cut.is_explained(&used, &names));
                    candidates.push((Reading { meaning, ..reading.clone() }, score));
                }
            }
        }
        Message { action, case, verdict: judge(candidates, &Reading::includes), rows }
    }

    fn poses(&self, action: Action, cut: &Cut, reading: &Reading<'a>) -> Vec<(Meaning, Score)> {
        let (sample, entries, word) = (self.sample, &reading.entries, reading.words[0]);
        let is_view = |id| sample.is(id, Role::View);
        let can_pose = |id| is_view(id) || sample.is(id, Role::Dcs);
        let nodes = entries.iter().map(|entry| entry.nodes[0]);
        let fit = Score::of(entries.iter().map(|it| (it.time.offset, can_pose(it.nodes[0]))))
            .clue(sample.name_bits(nodes.clone()).min(CHANCE), "it names live nodes");
        // The camera is known. Its action may pose more nodes, but must go on aiming the view.
        let view = |row: &Row| sample.find(*row.words.get(CAMERA_VIEW)?, row.time);
        let aims_view = |row: &Row| view(row).is_some_and(is_view);
        let camera = sample.actions.iter().find(|it| sample.is_camera(*it.0));
        let is_camera = sample.is_camera(action) && cut.rows.iter().copied().any(aims_view);
        let is_free = camera.is_none_or(|(&camera, rows)| match camera == action {
            true => !is_camera && rows.iter().any(aims_view),
            false => !nodes.clone().all(is_view),
        });
        let (node, by_columns) = (word - cut.repeat.first, false);
        let known = Place { form: Form::Rotation(Some(node + 10)), word: node + 1, by_columns };
        let flushed = |(entry, flush)| Some((entry, self.matrix.finding()?.read(flush)?));
        let sequels = first_poses(sample, entries).into_iter().filter_map(flushed);
        let sequels = sequels.map(|it| matrix::sequel(it, self.matrix.is_sure)).collect_vec();
        let scored = |(place, score): (Place, Score)| {
            let is_known = is_camera && (word, place) == (CAMERA_VIEW, known);
            let score = score.and(&fit).clue_if(is_known, 16.0, "it is the camera's layout");
            (Meaning::Pose(place), score.only_if(is_known || is_free))
        };
        matrix::candidates(entries, &sequels, &[node]).into_iter().map(scored).collect()
    }

    /// A delete is the last record to name a node. So is much else, so that alone is no evidence.
    fn delete(&self, entries: &[Entry<'_>]) -> Score {
        let sample = self.sample;
        let last = BTreeMap::from_iter(entries.iter().map(|it| (it.nodes[0], it.time)));
        let is_last = |&Entry { time, nodes: [id, _], .. }: &Entry<'_>| {
            (time.offset, last[&id] == time && self.last_seen[id as usize] <= time)
        };
        let nodes = last.iter().map(|(&id, time)| (sample.node(id), time.frame));
        let brief = nodes.clone().filter(|(it, end)| (1..*end).contains(&it.created.frame));
        let reused = nodes.clone().filter(|(node, _)| node.is_reused).count();
        // A frame counter also names each small name once, but it takes no notice of reuse.
        let peers = nodes.map(|(node, _)| node.kind).unique().flat_map(|it| sample.of_kind(it));
        Score::of(entries.iter().map(is_last))
            .clue(sample.name_bits(last.keys().copied()).min(6.0), "it is the last to name them")
            .clue(2.0 * brief.count().min(4) as Bits, "they came after the first frame")
            .clue(8.0 * reused.min(2) as Bits, "their names are used again")
            .only_if(reused * 2 >= peers.filter(|&&id| sample.node(id).is_reused).count())
    }

    /// Whether a pair is a link is judged in the graph. This only finds its words.
    fn pair(&self, cut: &Cut, Reading { entries, words: [a, b], .. }: &Reading) -> Score {
        let bits = |side: usize| {
            let nodes = entries.iter().map(|entry| entry.nodes[side]).unique();
            (self.sample.name_bits(nodes.clone()) + 2.0 * nodes.count() as Bits).min(16.0)
        };
        let are_last = a + 1 == *b && b + 1 == cut.repeat.first + cut.repeat.stride;
        let score = Score::default().clue(12.0 + bits(0) + bits(1), "two words name live nodes");
        score.clue_if(are_last, SURE, "they follow any selector")
    }
}

/// Each dcs's first entry, with the flush before it.
pub fn first_poses<'a>(sample: &'a Sample, entries: &[Entry<'a>]) -> Vec<(&'a [u32], &'a [u32])> {
    let firsts = entries.iter().unique_by(|entry| entry.nodes);
    let with_flush = |entry: &Entry<'a>| {
        let mut flushes = sample.node(entry.nodes[0]).flushes.iter();
        Some((entry.words, &*flushes.rfind(|row| row.time < entry.time)?.words))
    };
    firsts.filter(|entry| sample.is(entry.nodes[0], Role::Dcs)).filter_map(with_flush).collect()
}
