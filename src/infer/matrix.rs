//! Finds the one place in the dcs struct that holds its matrix.

use std::ops::Range;

use glam::{DMat3, DVec3, Vec3};
use twox_hash::XxHash3_64;

use super::evidence::FIRST_FIELD;
use super::tally::Tally;
use crate::protocol::MatrixForm;

/// Every place that a matrix could lie, with how it has fared.
#[derive(Clone, Default)]
pub struct Places {
    places: Vec<Place>,
    flushes: u64,
    words: Vec<Variation>,
}

#[derive(Clone, Copy)]
struct Variation {
    first: u32,
    varies: bool,
    is_float: bool,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub word: usize,
    pub form: MatrixForm,
    /// Whether a flush holds a non-singular affine matrix here.
    pub affine: Tally,
    /// In how many of those its axes are at right angles.
    pub square: u64,
    /// A bit for each word of the struct that lies in it and differs between flushes.
    pub varying: u128,
    /// Equal for two places that always hold the same matrix.
    fingerprint: u64,
}

#[derive(Clone, Default)]
pub struct Verdict {
    /// One is a finding; more are rivals.
    pub best: Vec<Place>,
    pub weaker: Vec<Place>,
    /// The finding moves nothing, while floats outside it vary: the position may lie there.
    pub lacks_position: bool,
}

impl Verdict {
    pub fn found(&self) -> Option<Place> {
        self.best.first().copied().filter(|_| self.best.len() == 1)
    }
}

impl Place {
    pub fn span(&self) -> Range<usize> {
        self.word..self.word + self.form.row_words() * 4
    }

    fn last_row(&self) -> Range<usize> {
        self.span().end - self.form.row_words()..self.span().end
    }

    fn is_square(&self) -> bool {
        self.square * 2 > self.affine.held
    }

    /// Any twelve floats are likely to be a non-singular 4x3, so that alone proves nothing.
    fn is_sound(&self) -> bool {
        self.affine.always() && (self.is_square() || self.form == MatrixForm::FourByFour)
    }

    /// Whether `other` is a poorer reading of some of the same words.
    fn explains_away(&self, other: &Self) -> bool {
        let extent = |place: &Self| (place.form.row_words(), place.varying.count_ones());
        let covers_more = other.varying & !self.varying == 0 && extent(self) > extent(other);
        let overlaps = self.word < other.span().end && other.word < self.span().end;
        overlaps && (self.square, covers_more) > (other.square, false)
    }

    fn read(&self, words: &[u32]) -> Option<[[f32; 3]; 4]> {
        let (words, pitch) = (words.get(self.span())?, self.form.row_words());
        let float = |row: usize, column: usize| f32::from_bits(words[row * pitch + column]);
        let ends_well =
            pitch == 3 || (0..4).all(|row| (float(row, 3) - f32::from(row == 3)).abs() < 1e-5);
        (ends_well && words.iter().all(|&word| is_float(word)))
            .then(|| [0, 1, 2, 3].map(|row| [0, 1, 2].map(|column| float(row, column))))
    }
}

impl Places {
    pub fn examine(&mut self, words: &[u32]) {
        for (word, &first) in words.iter().enumerate().skip(self.words.len()) {
            self.words.push(Variation { first, varies: false, is_float: true });
            let forms = [MatrixForm::FourByFour, MatrixForm::FourByThree];
            self.places.extend(forms.into_iter().filter(|_| word >= FIRST_FIELD).map(|form| {
                let affine = Tally { held: 0, failed: self.flushes };
                Place { word, form, affine, square: 0, varying: 0, fingerprint: 0 }
            }));
        }
        for (variation, &value) in self.words.iter_mut().zip(words) {
            variation.varies |= f32::from_bits(value) != f32::from_bits(variation.first);
            variation.is_float &= is_float(value);
        }
        self.flushes += 1;
        for place in self.places.iter_mut().filter(|place| !place.affine.is_hopeless()) {
            let rows = place.read(words).filter(|rows| !is_singular(axes(rows)));
            place.affine.add(rows.is_some());
            if let Some(rows) = rows {
                let axes = axes(&rows);
                place.square += u64::from(is_square(axes) || is_square(axes.transpose()));
                place.fingerprint =
                    XxHash3_64::oneshot_with_seed(place.fingerprint, bytemuck::bytes_of(&rows));
            }
        }
    }

    pub fn verdict(&self) -> Verdict {
        let varying = |span: Range<usize>| {
            let words = span.filter(|&word| self.words[word].varies && self.words[word].is_float);
            words.fold(0, |bits: u128, word| bits | 1 << word)
        };
        let shown = self.places.iter().filter(|place| place.affine.nearly_always());
        let shown: Vec<_> =
            shown.map(|place| Place { varying: varying(place.span()), ..*place }).collect();
        let all_varying = varying(FIRST_FIELD..self.words.len());
        // One that moves things beats those that do not, and a constant one needs all else constant.
        let moves = |place: &Place| varying(place.last_row()) > 0;
        let any_moves = shown.iter().any(|place| place.is_sound() && moves(place));
        let contends = |place: &&Place| {
            place.is_sound() && moves(place) == any_moves && (place.varying > 0 || all_varying == 0)
        };
        let mut verdict = Verdict::default();
        for place in &shown {
            let is_best = contends(&place)
                && !shown.iter().filter(contends).any(|other| other.explains_away(place))
                && !verdict.best.iter().any(|twin| twin.fingerprint == place.fingerprint);
            if is_best { &mut verdict.best } else { &mut verdict.weaker }.push(*place);
        }
        let is_echo = |place: &Place| {
            !place.is_square() && verdict.best.iter().any(|best| best.explains_away(place))
        };
        verdict.weaker.retain(|place| !is_echo(place));
        verdict
            .weaker
            .sort_by_key(|place| std::cmp::Reverse((place.square, place.varying.count_ones())));
        verdict.lacks_position =
            verdict.found().is_some_and(|place| !moves(&place) && all_varying != place.varying);
        verdict
    }
}

/// Integers and pointers read as floats that are far smaller or larger than any in a scene.
pub fn is_float(word: u32) -> bool {
    let size = f32::from_bits(word).abs();
    size == 0.0 || (1e-35..1e12).contains(&size)
}

fn axes(rows: &[[f32; 3]; 4]) -> DMat3 {
    let [x, y, z, _] = rows.map(|row| Vec3::from(row).as_dvec3());
    DMat3::from_cols(x, y, z)
}

/// Rounding leaves 1e-8 where a zero was meant, so an axis far shorter than another counts as none.
fn is_singular(axes: DMat3) -> bool {
    let lengths = DVec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
    axes.determinant().abs() <= 1e-6 * lengths.element_product()
        || lengths.min_element() < 1e-5 * lengths.max_element()
}

fn is_square(DMat3 { x_axis, y_axis, z_axis }: DMat3) -> bool {
    let at_right_angles = |a: DVec3, b: DVec3| a.dot(b).abs() < 0.01 * a.length() * b.length();
    at_right_angles(x_axis, y_axis)
        && at_right_angles(y_axis, z_axis)
        && at_right_angles(z_axis, x_axis)
}
