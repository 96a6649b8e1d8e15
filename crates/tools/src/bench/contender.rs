//! What one row of results measured.

use std::fmt;

use serde::{Deserialize, Serialize};
use vpxm_base::text::{counted, printable};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Contender {
    /// Our rasterizer, within this process.
    BuiltIn { threads: usize, simd: String },
    /// A command, as the user typed it.
    Renderer { renderer: String },
}

impl fmt::Display for Contender {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn { threads, simd } => {
                write!(out, "{} at {}", counted(threads, "thread"), printable(simd))
            }
            Self::Renderer { renderer } => write!(out, "`{}`", printable(renderer)),
        }
    }
}
