//! How often a guess about a word held.

use std::fmt;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub held: u64,
    pub failed: u64,
}

impl Tally {
    pub fn add(&mut self, held: bool) {
        *if held { &mut self.held } else { &mut self.failed } += 1;
    }

    pub fn always(self) -> bool {
        self.held > 0 && self.failed == 0
    }

    /// Enough to be worth showing to a person.
    pub fn nearly_always(self) -> bool {
        self.held > 0 && self.held >= self.failed * 4
    }

    /// Not worth testing any longer. Most guesses end here, which keeps the pass cheap.
    pub fn is_hopeless(self) -> bool {
        self.failed > self.held + 32
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} of {}", self.held, self.held + self.failed)
    }
}
