//! Inference, and the errors in a profile.

mod cases;
mod errors;
mod host;
mod layout;
mod property;
mod scene;
