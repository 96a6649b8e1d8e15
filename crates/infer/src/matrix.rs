//! Proposes and scores the places of a matrix in a set of records: a dcs's flushes, or an action's entries.
//!
//! A 3x3 block with axes at right angles rarely occurs by chance, so those are found first. Each is then tried
//! in both orders and with each position, and scores by how much of what varies it explains.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use itertools::{Itertools, iproduct};

use crate::entries::Entry;
use crate::floats::{Range, ranges};
use crate::place::{Form, Place};
use crate::score::{Bits, Score, mostly, share, spread};

/// The clues are measured on this many records.
const FITTED_RECORDS: usize = 96;
/// More blocks than this are an array of matrices, of which none would lead.
const MAX_BLOCKS: usize = 32;

/// A record, and its node's matrix at about that time, from a record of another kind.
pub type Sequel<'a> = (&'a [u32], Affine3A);

/// Axes whose order is a guess would only confirm the guess.
pub fn sequel((words, other): Sequel<'_>, is_sure: bool) -> Sequel<'_> {
    (words, Affine3A { matrix3: if is_sure { other.matrix3 } else { Mat3A::ZERO }, ..other })
}

struct Search<'a> {
    fitted: Vec<&'a [u32]>,
    sequels: &'a [Sequel<'a>],
    ranges: Vec<Range>,
}

/// The words that are `taken` hold something else.
pub fn candidates(all: &[Entry], sequels: &[Sequel], taken: &[usize]) -> Vec<(Place, Score)> {
    let mut ranges = ranges(&all.iter().map(|it| it.words).collect_vec());
    ranges.iter_mut().enumerate().for_each(|(word, it)| it.is_float &= !taken.contains(&word));
    let fitted = spread(all, FITTED_RECORDS).map(|entry| entry.words).collect();
    let (words, search) = (0..ranges.len(), Search { fitted, sequels, ranges });

    let position = |word| Place { form: Form::Position, word, by_columns: false };
    let varies = |at: usize| search.ranges[at..at + 3].iter().any(|range| range.varies());
    let positions = words.clone().filter(|&at| search.is_floats(position(at)) && varies(at));
    let forms = [Form::FourByFour, Form::ThreeByFour, Form::Rotation(None)];
    let blocks = iproduct!(words, forms, [false, true]).filter_map(|(word, form, by_columns)| {
        let place = Place { form, word, by_columns };
        Some((place, search.axes(place)?))
    });
    let mut places = Vec::new();
    for (block @ Place { word, .. }, score) in blocks.take(MAX_BLOCKS) {
        if block.form != Form::Rotation(None) {
            places.push((block, score));
            continue;
        }
        let next = search.is_floats(position(word + 9)).then_some(word + 9);
        let apart = positions.clone().filter(|&at| at + 3 <= word || at > word + 9);
        for at in [next].into_iter().chain(apart.map(Some)) {
            let score = score.clone().clue_if(at == Some(word + 9), 3.0, "it is in one piece");
            places.push((Place { form: Form::Rotation(at), ..block }, score));
        }
    }
    // Three floats with no rotation are a position only if they start from where the node was.
    let alone = positions.map(position).filter(|&place| search.follows_position(place));
    places.extend(alone.map(|place| (place, Score::default().bonus(-12.0))));

    let steps = all.iter().sorted_by_key(|it| it.nodes).tuple_windows::<(_, _)>();
    let steps = steps.filter(|(a, b)| a.nodes == b.nodes).collect_vec();
    // One bad record changes a word twice. A 4x4's position is not in question, so need not move.
    let moves = |at| steps.iter().filter(|(a, b)| a.words.get(at) != b.words.get(at)).count() > 2;
    let scored = |(place, score): (Place, Score)| {
        let ranges = place.position_words().map(|word| search.ranges[word]);
        let count = |holds: fn(&Range) -> bool| ranges.clone().filter(holds).count() as Bits;
        let used = 2.0 * count(|it| !it.is_within(0.0, 0.0)) + 6.0 * count(|it| it.varies());
        let is_fixed = |word: usize| place.form == Form::FourByFour && search.ranges[word].varies();
        let moving = place.position_words().filter(|&it| is_fixed(it) || moves(it)).count() as Bits;
        let is_large = count(|it| !it.is_within(-1.0, 1.0)) > 0.0;
        let holds = |words| place.read(words).is_some() && place.has_last_line(words);
        let fits = all.iter().map(|it| (it.time.offset, holds(it.words)));
        let score = (Score::of(fits).and(&score))
            .clue(used + 4.0 * moving, "it explains words that vary")
            .clue_if(is_large, 4.0, "its position is no colour or direction")
            .clue_if(search.follows_position(place), 20.0, "the node's other records agree");
        (place, score)
    };
    places.into_iter().map(scored).collect()
}

impl Search<'_> {
    fn is_floats(&self, place: Place) -> bool {
        place.words().all(|word| self.ranges.get(word).is_some_and(|range| range.is_float))
    }

    /// The evidence that the axes lie here.
    fn axes(&self, place: Place) -> Option<Score> {
        if !self.is_floats(place) || (place.form == Form::ThreeByFour && !place.by_columns) {
            return None;
        }
        let has_line = share(&self.fitted, |words| place.has_last_line(words)) > 0.8;
        let poses = self.fitted.iter().filter_map(|words| place.read(words)).filter(|_| has_line);
        let all = poses.map(|pose| pose.matrix3).filter(|&axes| axes != Mat3A::ZERO).collect_vec();
        let is_4x4 = place.last_line().last().is_some_and(|at| self.ranges[at].high > 0.5);
        if is_4x4 != (place.form == Form::FourByFour) || !mostly(&all, |&axes| is_regular(axes)) {
            return None;
        }
        let [own, other] = [share(&all, is_square), share(&all, |it| is_square(&it.transpose()))];
        let square = own.max(other);
        let turning = place.axis_words().filter(|&word| self.ranges[word].varies()).count() as Bits;
        let turn = |order: fn(Mat3A) -> Mat3A| -> f32 {
            let steps = self.steps(place).map(|(from, to)| from.matrix3 - order(to.matrix3));
            steps.flat_map(|step| step.abs().to_cols_array()).sum()
        };
        let [as_read, transposed] = [turn(|axes| axes), turn(|axes| axes.transpose())];
        let follows = as_read * 3.0 + 1e-3 < transposed;
        let score = Score::default()
            .clue_if(square > 0.5, 12.0, "its axes are at right angles")
            .clue_if(is_4x4, 6.0, "its last line is 0, 0, 0, 1")
            .clue(turning * (1.0 + 3.0 * square), "it explains words that vary")
            .clue_if(!place.by_columns, 3.0, "it is by rows, as the camera is")
            .clue_if(own > other + 0.125, 12.0, "only so are stretched axes square")
            .clue_if(follows, 12.0, "only in this order do the node's other records agree")
            .only_if(transposed * 3.0 + 1e-3 >= as_read);
        // A 4x4 is recognised by its last line, so it may be sheared.
        (square > 0.5 || is_4x4).then_some(score)
    }

    fn steps(&self, place: Place) -> impl Iterator<Item = (Affine3A, Affine3A)> {
        let sequels = spread(self.sequels, FITTED_RECORDS);
        sequels.filter_map(move |&(words, flushed)| Some((flushed, place.read(words)?)))
    }

    fn follows_position(&self, place: Place) -> bool {
        let steps = self.steps(place).map(|(from, to)| (from.translation, to.translation));
        let is_near = |(from, to): (Vec3A, Vec3A)| from.distance(to) < 0.3 * from.length();
        mostly(steps.filter(|&(from, _)| from != Vec3A::ZERO), is_near)
    }
}

fn lengths(axes: Mat3A) -> Vec3 {
    [axes.x_axis, axes.y_axis, axes.z_axis].map(Vec3A::length).into()
}

/// Rounding leaves 1e-8 where a zero was meant, so an axis far shorter than another counts as none.
fn is_regular(axes: Mat3A) -> bool {
    axes.determinant().abs() > 1e-5 * lengths(axes).element_product()
        && lengths(axes).min_element() > 1e-5 * lengths(axes).max_element()
}

/// One huge float among zeros makes an axis at right angles to the others, so the lengths must be comparable.
fn is_square(&axes: &Mat3A) -> bool {
    let [x, y, z] = [axes.x_axis, axes.y_axis, axes.z_axis].map(Vec3A::normalize_or_zero);
    [x.dot(y), y.dot(z), z.dot(x)].iter().all(|cosine| cosine.abs() < 0.005)
        && lengths(axes).max_element() < 100.0 * lengths(axes).min_element()
}
