//! Finds the matrix in a set of records: the flushes of a dcs, or the entries of a pose action.
//!
//! A 3x3 block with orthogonal axes rarely occurs by chance, so those are found first. The words around
//! a block then give its form, and the place that explains most of what varies wins.

use std::collections::BTreeSet;

use glam::{Mat3, Vec3};
use itertools::Itertools;

use super::sample::as_float;

/// A matrix as read: the three axes, and the position.
#[derive(Clone, Copy, PartialEq)]
pub struct Pose {
    pub axes: Mat3,
    pub position: Vec3,
}

/// One record or entry.
pub struct Observation<'a> {
    pub words: &'a [u32],
    /// The node's matrix just before, if that is known.
    pub before: Option<Pose>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Rows of four words: a 4x4, or without `has_last_row` a 3x4.
    Wide { word: usize, by_columns: bool, has_last_row: bool },
    /// Nine words and three. Either may be missing.
    Narrow { rotation: Option<usize>, by_columns: bool, position: Option<usize> },
}

#[derive(Clone)]
pub struct Reading {
    pub place: Place,
    pub evidence: String,
    /// Nothing shows whether the rotation is by rows or by columns, so it is taken to be by rows.
    pub assumes_rows: bool,
    /// Whether the records show their order by themselves, with no flush to compare.
    pub shows_order: bool,
    /// Whether the rotations follow on from the nodes' flushes as they are, or only when transposed.
    pub follows_flush: Option<bool>,
    is_sheared: bool,
    /// The first words of other floats that could be the position.
    pub other_positions: Vec<usize>,
}

/// What one word holds, over all observations.
#[derive(Clone, Copy)]
struct Column {
    is_float: bool,
    low: f32,
    high: f32,
}

impl Column {
    fn varies(self) -> bool {
        self.is_float && self.high - self.low > 1e-6
    }

    fn is(self, value: f32) -> bool {
        self.is_float && (self.low - value).abs() < 1e-5 && (self.high - value).abs() < 1e-5
    }
}

impl Place {
    pub fn words(self) -> Vec<usize> {
        match self {
            Self::Wide { word, .. } => (word..).take(if self.is_4x4() { 16 } else { 12 }).collect(),
            Self::Narrow { .. } => self.axis_words().chain(self.position_words()).collect(),
        }
    }

    /// Each axis in turn.
    fn axis_words(self) -> impl Iterator<Item = usize> + Clone {
        let (start, pitch, by_columns) = match self {
            Self::Wide { word, by_columns, .. } => (Some(word), 4, by_columns),
            Self::Narrow { rotation, by_columns, .. } => (rotation, 3, by_columns),
        };
        let (between, within) = if by_columns { (1, pitch) } else { (pitch, 1) };
        let nine = move |start| (0..9).map(move |at| start + at / 3 * between + at % 3 * within);
        start.into_iter().flat_map(nine)
    }

    fn position_words(self) -> impl Iterator<Item = usize> + Clone {
        let (start, step) = match self {
            Self::Wide { word, by_columns: true, .. } => (Some(word + 3), 4),
            Self::Wide { word, .. } => (Some(word + 12), 1),
            Self::Narrow { position, .. } => (position, 1),
        };
        start.into_iter().flat_map(move |start| [start, start + step, start + 2 * step])
    }

    /// `words` must be one of the observations in which it was found.
    pub fn read(self, words: &[u32]) -> Pose {
        let (mut axes, mut position) = (Mat3::IDENTITY.to_cols_array(), [0.0; 3]);
        let slots = axes.iter_mut().zip(self.axis_words());
        for (slot, word) in slots.chain(position.iter_mut().zip(self.position_words())) {
            *slot = f32::from_bits(words[word]);
        }
        Pose { axes: Mat3::from_cols_array(&axes), position: position.into() }
    }

    fn is_4x4(self) -> bool {
        matches!(self, Self::Wide { has_last_row: true, .. })
    }

    fn is_whole(self) -> bool {
        match self {
            Self::Wide { .. } => true,
            Self::Narrow { rotation, position, .. } => {
                rotation.is_some_and(|rotation| position == Some(rotation + 9))
            }
        }
    }

    pub fn transposed(mut self) -> Self {
        let (Self::Wide { by_columns, .. } | Self::Narrow { by_columns, .. }) = &mut self;
        *by_columns ^= true;
        self
    }

    /// The fields that say so in a profile.
    pub fn fields(self) -> Vec<String> {
        match self {
            Self::Wide { word, has_last_row: false, .. } => {
                vec![format!("matrix = {{ word = {word}, form = \"3x4\" }}")]
            }
            Self::Wide { word, by_columns: true, .. } => {
                vec![format!("matrix = {{ word = {word}, by = \"columns\" }}")]
            }
            Self::Wide { word, .. } => vec![format!("matrix = {word}")],
            Self::Narrow { rotation: Some(word), by_columns: false, .. } if self.is_whole() => {
                vec![format!("matrix = {{ word = {word}, form = \"4x3\" }}")]
            }
            Self::Narrow { rotation, by_columns, position } => {
                let rotation = rotation.map(|word| match by_columns {
                    true => format!("rotation = {{ word = {word}, by = \"columns\" }}"),
                    false => format!("rotation = {word}"),
                });
                rotation.into_iter().chain(position.map(|it| format!("position = {it}"))).collect()
            }
        }
    }

    pub fn describe(self) -> String {
        let order = |by_columns| if by_columns { " by columns" } else { "" };
        match self {
            Self::Wide { word, has_last_row: false, .. } => format!("a 3x4 matrix at word {word}"),
            Self::Wide { word, by_columns, .. } => {
                format!("a 4x4 matrix{} at word {word}", order(by_columns))
            }
            Self::Narrow { rotation: Some(word), by_columns: false, .. } if self.is_whole() => {
                format!("a 4x3 matrix at word {word}")
            }
            Self::Narrow { rotation, by_columns, position } => {
                let rotation =
                    rotation.map(|it| format!("a rotation{} at word {it}", order(by_columns)));
                let position = position.map(|it| format!("a position at word {it}"));
                rotation.into_iter().chain(position).join(" with ")
            }
        }
    }
}

/// The best readings: one is a finding, and more are rivals. Only words that are `free` count.
pub fn find(observations: &[Observation<'_>], free: impl Fn(usize) -> bool) -> Vec<Reading> {
    let search = Search::new(observations, free);
    let blocks = (0..search.columns.len()).flat_map(|word| search.blocks_at(word));
    let mut readings: Vec<_> = blocks.filter_map(|block| search.judge(block)).flatten().collect();
    if readings.is_empty() {
        return search.lone_position().into_iter().collect();
    }

    // The end of one matrix and the start of the next can pass for a sheared 4x4.
    let is_true_4x4 = |it: &&Reading| !it.is_sheared && it.place.is_4x4();
    let taken = readings.iter().filter(is_true_4x4).flat_map(|it| it.place.words()).collect_vec();
    readings.retain(|it| !it.is_sheared || !it.place.words().iter().any(|at| taken.contains(at)));
    search.keep_widest(&mut readings, |reading| reading.place.words());
    // A constant 3x3 beside any three floats proves little, so it also loses to a matrix in one piece.
    let rank = |place: Place| {
        let turns = search.varying(place.axis_words()).count() > 0;
        let (moves, is_4x4) = (search.varying(place.position_words()).count(), place.is_4x4());
        (turns, moves.min(if turns { 1 } else { 2 }), turns || is_4x4, turns || place.is_whole())
    };
    readings.sort_by_key(|it| std::cmp::Reverse((rank(it.place), it.place.words().len())));
    let top = rank(readings[0].place);
    let mut best: Vec<Reading> = Vec::new();
    for reading in readings.into_iter().filter(|reading| rank(reading.place) == top) {
        let agrees = |other: &Reading| {
            observations.iter().all(|it| reading.place.read(it.words) == other.place.read(it.words))
        };
        if !best.iter().any(agrees) {
            best.push(reading);
        }
    }
    best
}

struct Search<'a> {
    observations: &'a [Observation<'a>],
    columns: Vec<Column>,
}

impl<'a> Search<'a> {
    fn new(observations: &'a [Observation<'a>], free: impl Fn(usize) -> bool) -> Self {
        let width = observations.iter().map(|it| it.words.len()).min().unwrap_or(0).min(128);
        let blank = |word| Column { is_float: free(word), low: f32::MAX, high: f32::MIN };
        let mut columns: Vec<_> = (0..width).map(blank).collect();
        for observation in observations {
            for (column, &word) in columns.iter_mut().zip(observation.words) {
                let value = f32::from_bits(word);
                column.is_float &= as_float(word).is_some();
                (column.low, column.high) = (column.low.min(value), column.high.max(value));
            }
        }
        Self { observations, columns }
    }

    fn varying(&self, words: impl IntoIterator<Item = usize>) -> impl Iterator<Item = usize> {
        words.into_iter().filter(|&word| self.columns[word].varies())
    }

    /// Drops each option whose varying words are only a part of another's.
    fn keep_widest<T>(&self, options: &mut Vec<T>, words: impl Fn(&T) -> Vec<usize>) {
        let varying = |option: &T| BTreeSet::from_iter(self.varying(words(option)));
        let all: Vec<_> = options.iter().map(varying).collect();
        options.retain(|option| {
            let own = varying(option);
            !all.iter().any(|other| other.len() > own.len() && other.is_superset(&own))
        });
    }

    fn holds_floats(&self, place: Place) -> bool {
        place.words().iter().all(|&word| self.columns.get(word).is_some_and(|it| it.is_float))
    }

    fn blocks_at(&self, word: usize) -> Vec<Place> {
        let wide = |by_columns, has_last_row| Place::Wide { word, by_columns, has_last_row };
        let has_last_line = |zeros: [usize; 3]| {
            self.holds_floats(wide(false, true))
                && zeros.iter().all(|at| self.columns[word + at].is(0.0))
                && self.columns[word + 15].is(1.0)
        };
        let wide = match (has_last_line([3, 7, 11]), has_last_line([12, 13, 14])) {
            (true, _) => wide(false, true),
            (false, has_last_row) => wide(true, has_last_row),
        };
        let narrow = Place::Narrow { rotation: Some(word), by_columns: false, position: None };
        [wide, narrow].into_iter().filter(|&place| self.holds_floats(place)).collect()
    }

    /// The readings of a block, if it is a matrix: one for each position that it could have.
    fn judge(&self, block: Place) -> Option<Vec<Reading>> {
        let count = self.observations.len();
        let is_4x4 = block.is_4x4();
        let (mut singular, mut sheared, mut only_rows, mut only_columns) = (0, 0, 0, 0);
        let mut is_symmetric = true;
        for observation in self.observations {
            let axes = block.read(observation.words).axes;
            match (is_singular(axes), is_orthogonal(axes), is_orthogonal(axes.transpose())) {
                (true, ..) => singular += 1,
                (_, false, false) => sheared += 1,
                (_, true, false) => only_rows += 1,
                (_, false, true) => only_columns += 1,
                _ => {}
            }
            is_symmetric &= axes.abs_diff_eq(axes.transpose(), 1e-6);
            // A 4x4 is recognised by its last column, so it may be sheared.
            if singular * 4 > count || (!is_4x4 && (singular + sheared) * 2 >= count) {
                return None;
            }
        }
        let (regular, orthogonal) = (count - singular, count - singular - sheared);
        let mut evidence = format!(
            "Not singular in {regular} of {count} records, with right angles in {orthogonal}."
        );

        // Where the position lies says how a wide matrix is ordered. Otherwise a node turns only a little from
        // one record to the next, and a model is stretched along its own axes, which keeps them at right angles.
        let is_still = block.position_words().all(|word| self.columns[word].is(0.0));
        let mut place = block;
        let is_open = is_still && (is_4x4 || !block.is_whole()) && !is_symmetric;
        let is_stretched = (only_rows == 0) != (only_columns == 0);
        let follows = self.follows_flush(block);
        if is_open && is_stretched {
            place = if only_rows > 0 { block } else { block.transposed() };
            evidence += " Only in this order do stretched axes stay at right angles.";
        } else if let (true, Some(follows)) = (is_open, follows) {
            place = if follows { block } else { block.transposed() };
            evidence += " Only in this order does it follow on from the node's flush.";
        }
        let shows_order = !is_open || is_stretched;
        let follows_flush = follows.map(|follows| follows == (place == block));

        let taken = block.words();
        let mut movers = self.moving_triples(&taken);
        let reading = |place, other_positions| Reading {
            place,
            evidence: evidence.clone(),
            assumes_rows: !shows_order && follows.is_none(),
            shows_order,
            follows_flush,
            is_sheared: (singular + sheared) * 2 >= count,
            other_positions,
        };
        let Place::Narrow { rotation: Some(rotation), by_columns, .. } = place else {
            let moves = place.position_words().any(|word| self.columns[word].varies());
            let turns = place.axis_words().any(|word| self.columns[word].varies());
            movers.retain(|_| !(moves && (is_4x4 || turns)));
            return Some(vec![reading(place, movers)]);
        };
        let at = |position| Place::Narrow { rotation: Some(rotation), by_columns, position };
        let places: Vec<_> = movers.iter().map(|&word| at(Some(word))).collect();
        let next = at(Some(rotation + 9));
        Some(match places[..] {
            [] => vec![reading(if self.holds_floats(next) { next } else { at(None) }, movers)],
            [only] => vec![reading(only, Vec::new())],
            _ => match self.nearest(&places, |before, words, place| {
                before.position.distance(place.read(words).position)
            }) {
                Some(nearest) => vec![reading(nearest, Vec::new())],
                None if places.contains(&next) => {
                    movers.retain(|&word| word != rotation + 9);
                    vec![reading(next, movers)]
                }
                None => places.into_iter().map(|place| reading(place, Vec::new())).collect(),
            },
        })
    }

    /// The first words of the runs of three floats that vary, and that could be a position.
    fn moving_triples(&self, taken: &[usize]) -> Vec<usize> {
        let is_free = |word: usize| self.columns[word].is_float && !taken.contains(&word);
        let varying = |at: usize| self.varying(at..at + 3).count();
        let mut starts = Vec::from_iter(0..self.columns.len().saturating_sub(2));
        starts.retain(|&at| (at..at + 3).all(is_free) && varying(at) > 0);
        self.keep_widest(&mut starts, |&at| (at..at + 3).collect());
        // Colours and directions stay within 1, and a lone float is a radius or a time.
        let is_large =
            |at: usize| self.columns[at..at + 3].iter().any(|it| it.high.max(-it.low) > 1.001);
        let rank = |at: usize| (varying(at) > 1, is_large(at));
        let follows_rotation = |at: usize| at > 0 && taken.contains(&(at - 1));
        let top = starts.iter().map(|&at| rank(at)).max();
        starts.retain(|&at| Some(rank(at)) == top || (follows_rotation(at) && is_large(at)));
        starts
    }

    /// Three floats with no rotation are a position only if they start from where the node was.
    fn lone_position(&self) -> Option<Reading> {
        let at = |word| Place::Narrow { rotation: None, by_columns: false, position: Some(word) };
        let follows_on = |place: &Place| {
            let steps = self.observations.iter().filter_map(|it| {
                let (from, to) = (it.before?.position, place.read(it.words).position);
                (from != Vec3::ZERO).then(|| from.distance(to) < 0.3 * from.length())
            });
            let (near, all) = steps.fold((0, 0), |(near, all), it| (near + u32::from(it), all + 1));
            all > 0 && near * 5 >= all * 4
        };
        let places = self.moving_triples(&[]).into_iter().map(at);
        Some(Reading {
            place: places.filter(follows_on).exactly_one().ok()?,
            evidence: "It follows on from the position in the node's flush.".into(),
            assumes_rows: false,
            shows_order: false,
            follows_flush: None,
            is_sheared: false,
            other_positions: Vec::new(),
        })
    }

    fn follows_flush(&self, place: Place) -> Option<bool> {
        let turn = |a: Mat3, b: Mat3| (a - b).to_cols_array().map(f32::abs).iter().sum();
        self.nearest(&[true, false], |before, words, as_it_is| {
            let axes = place.read(words).axes;
            turn(before.axes, if as_it_is { axes } else { axes.transpose() })
        })
    }

    /// The one option whose readings are far nearer than any other's to what the nodes had before.
    fn nearest<T: Copy>(
        &self,
        options: &[T],
        distance: impl Fn(Pose, &[u32], T) -> f32,
    ) -> Option<T> {
        let steps = self.observations.iter().filter_map(|it| Some((it.before?, it.words)));
        let total = |option| -> f32 {
            steps.clone().map(|(before, words)| distance(before, words, option)).sum()
        };
        let mut totals: Vec<_> = options.iter().map(|&option| (total(option), option)).collect();
        totals.sort_by(|a, b| a.0.total_cmp(&b.0));
        (totals[0].0 * 3.0 + 1e-3 < totals.get(1)?.0).then_some(totals[0].1)
    }
}

/// Rounding leaves 1e-8 where a zero was meant, so an axis far shorter than another counts as none.
fn is_singular(axes: Mat3) -> bool {
    let axes = axes.as_dmat3();
    let lengths = glam::dvec3(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
    axes.determinant().abs() <= 1e-6 * lengths.element_product()
        || lengths.min_element() < 1e-5 * lengths.max_element()
}

/// One huge float among zeros makes an axis at right angles to the others, so the lengths must be comparable.
fn is_orthogonal(axes: Mat3) -> bool {
    let lengths = Vec3::from([axes.x_axis, axes.y_axis, axes.z_axis].map(Vec3::length));
    let [x, y, z] = [axes.x_axis, axes.y_axis, axes.z_axis].map(Vec3::normalize_or_zero);
    [x.dot(y), y.dot(z), z.dot(x)].iter().all(|cosine| cosine.abs() < 0.005)
        && lengths.max_element() < 100.0 * lengths.min_element()
}

impl Reading {
    /// What it leaves open. `what` names the records.
    pub fn doubts(&self, what: &str) -> Vec<String> {
        let order = self.assumes_rows.then(|| format!("the rotation in {what} may be by columns"));
        let position = self.other_positions.first();
        let position =
            position.map(|word| format!("the position in {what} may lie at word {word}"));
        order.into_iter().chain(position).collect()
    }
}
