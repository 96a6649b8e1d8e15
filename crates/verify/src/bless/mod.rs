//! `vpxm bless`: the only writer of the golden store.

mod profile_choice;
mod record;
mod recorder;
mod request;
mod run;
mod update;

pub use request::{Bless, BlessDetails, BlessOutcome, Choices};
