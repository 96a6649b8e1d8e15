//! Division's text formats for `.V2Z` and `.VGF` models and `.VMF` libraries.
//!
//! They are known from users' notes, not from a vendor's document or a real file. [`parse_model`] works on
//! bytes alone, in time and memory that grow no faster than its input.

mod brackets;
mod materials;
mod model;

pub use self::materials::Materials;
pub use self::model::parse_model;
