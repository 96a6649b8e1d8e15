//! What one row of results measured.

use serde::{Deserialize, Serialize};
use vpxm_base::text::{counted, printable};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[serde(untagged)]
pub enum Contender {
    /// Our rasterizer, within this process.
    #[display("{} at {}", counted(threads, "thread"), printable(simd))]
    BuiltIn { threads: usize, simd: String },
    /// A command, as the user typed it.
    #[display("`{}`", printable(renderer))]
    Renderer { renderer: String },
}
