//! Inference, and the errors in a profile.

mod cases;
mod errors;
mod faults;
mod host;
mod layout;
mod property;
mod rules;
mod scene;
