//! `vpxm bless`: the only writer of the golden store.

mod profile_choice;
mod record;
mod recorder;
mod reported;
mod request;
mod run;
mod update;

pub use profile_choice::fresh_profile;
pub use recorder::Recorder;
pub use reported::Reported;
pub use request::{Bless, BlessDetails, BlessOutcome};
