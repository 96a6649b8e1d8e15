//! The commands that judge pictures: `bless`, `check`, `diff` and `merge`.

pub mod bless;
pub mod check;
pub mod diff;
pub mod merge;
mod options;
mod output;

pub use self::options::ToleranceOptions;
