//! The places where a record may hold a matrix, and how a profile says each.

use glam::{Affine3A, Mat3};
use vpxm_wire::protocol::as_float;

use crate::draft::{Setting, inline, number, set};

#[derive(Clone, Copy, PartialEq, derive_more::Display)]
pub enum Form {
    #[display("4x4 matrix")]
    FourByFour,
    /// Always by columns.
    #[display("3x4 matrix")]
    ThreeByFour,
    /// With its position at this word, if it has one.
    #[display("rotation")]
    Rotation(Option<usize>),
    #[display("position")]
    Position,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub form: Form,
    pub word: usize,
    pub by_columns: bool,
}

impl Place {
    /// Each axis in turn.
    pub fn axis_words(self) -> impl Iterator<Item = usize> + Clone {
        let pitch = if matches!(self.form, Form::Rotation(_)) { 3 } else { 4 };
        let (between, within) = if self.by_columns { (1, pitch) } else { (pitch, 1) };
        let count = if self.form == Form::Position { 0 } else { 9 };
        (0..count).map(move |at| self.word + at / 3 * between + at % 3 * within)
    }

    pub fn position_words(self) -> impl Iterator<Item = usize> + Clone {
        let (start, step) = match self.form {
            Form::Rotation(position) => (position, 1),
            Form::Position => (Some(self.word), 1),
            _ if self.by_columns => (Some(self.word + 3), 4),
            _ => (Some(self.word + 12), 1),
        };
        start.into_iter().flat_map(move |start| [start, start + step, start + 2 * step])
    }

    /// Of a 4x4: the words that hold 0, 0, 0 and 1.
    pub fn last_line(self) -> impl Iterator<Item = usize> + Clone {
        let line = if self.by_columns { [12, 13, 14, 15] } else { [3, 7, 11, 15] };
        line.map(|at| self.word + at).into_iter().filter(move |_| self.form == Form::FourByFour)
    }

    pub fn words(self) -> impl Iterator<Item = usize> + Clone {
        self.axis_words().chain(self.position_words()).chain(self.last_line())
    }

    /// The last of those words may be 0 too, as in a struct that is still empty.
    pub fn has_last_line(self, words: &[u32]) -> bool {
        let float = |at: usize| as_float(*words.get(at)?);
        let mut line = self.last_line().zip([0.0, 0.0, 0.0, 1.0]);
        line.all(|(at, most)| float(at).is_some_and(|it| it > -1e-5 && it < most + 1e-5))
    }

    /// `None` unless its words are all there, and all floats.
    pub fn read(self, words: &[u32]) -> Option<Affine3A> {
        let (mut axes, mut position) = (Mat3::IDENTITY.to_cols_array(), [0.0; 3]);
        let slots = axes.iter_mut().zip(self.axis_words());
        for (slot, word) in slots.chain(position.iter_mut().zip(self.position_words())) {
            *slot = as_float(*words.get(word)?)?;
        }
        Some(Affine3A::from_mat3_translation(Mat3::from_cols_array(&axes), position.into()))
    }

    /// What it is called, and the fields that say so in a profile.
    pub fn describe(self) -> (String, Vec<Setting>) {
        let Self { form, word, by_columns } = self;
        let field = |key: &str, more: Option<Setting>| match more {
            Some(more) => inline(key, vec![number("word", word), more]),
            None => number(key, word),
        };
        let order = by_columns.then(|| set("by", "columns"));
        let words = if by_columns && form != Form::ThreeByFour { " by columns" } else { "" };
        let name = format!("a {form}{words} at word {word}");
        match form {
            Form::FourByFour => (name, vec![field("matrix", order)]),
            Form::ThreeByFour => (name, vec![field("matrix", Some(set("form", "3x4")))]),
            Form::Position => (name, vec![field("position", None)]),
            Form::Rotation(None) => (name, vec![field("rotation", order)]),
            Form::Rotation(Some(at)) => {
                let name = format!("{name} with a position at word {at}");
                (name, vec![field("rotation", order), number("position", at)])
            }
        }
    }
}
