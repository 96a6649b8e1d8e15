//! `vpxm bless`: the only writer of the golden store.

mod job;
mod profile_choice;
mod record;
mod request;
mod run;

pub use request::{Bless, BlessDetails, BlessOutcome, Choices};
