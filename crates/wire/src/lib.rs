//! Bytes to frames: reads a capture, decodes its records as a profile says, and keeps the scene.

/// A number with a type of its own, so that it cannot be taken for another. It shows and is stored as the bare number.
macro_rules! number_type {
    ($(#[$doc:meta])* $name:ident($inner:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(derive_more::Display, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub $inner);
    };
}

pub mod capture;
pub mod draws;
pub mod protocol;
pub mod scene;

/// A closure takes an attribute only as an argument.
fn inlined<F>(closure: F) -> F {
    closure
}
