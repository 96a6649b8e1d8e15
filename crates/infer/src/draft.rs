//! What each step of inference produces: lines to apply, lines to offer, and doubts.

use std::fmt::Display;

use itertools::Itertools;
use vpxm_wire::capture::Action;
use vpxm_wire::protocol::NodeType;

/// Where a line belongs in a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, derive_more::Display)]
pub enum Table {
    #[display("scene")]
    Scene,
    #[display("actions.{_0}")]
    Action(Action),
    #[display("vertices")]
    Vertices,
    #[display("types.{_0}")]
    Type(NodeType),
}

#[derive(Clone)]
pub struct Line {
    pub table: Table,
    /// `key = value` settings of that table. There are none if the evidence suggests none.
    pub settings: Vec<String>,
    pub evidence: String,
}

impl Line {
    pub fn new(
        table: Table,
        settings: impl IntoIterator<Item = String>,
        evidence: impl Into<String>,
    ) -> Self {
        Self { table, settings: settings.into_iter().collect(), evidence: evidence.into() }
    }
}

#[derive(Clone, Default)]
pub struct Draft {
    pub applied: Vec<Line>,
    /// For a person to confirm.
    pub offered: Vec<Line>,
    /// Phrases for the summary.
    pub found: Vec<String>,
    /// Whatever might make the picture wrong.
    pub doubts: Vec<String>,
}

impl Draft {
    pub fn apply(&mut self, table: Table, setting: impl Into<String>, evidence: &str) {
        self.applied.push(Line::new(table, [setting.into()], evidence));
    }

    pub fn offer(&mut self, table: Table, setting: String, evidence: &str) {
        self.offered.push(Line::new(table, [setting], evidence));
    }

    /// Takes in another draft, whose lines are only offered unless it `applies`.
    pub fn merge(&mut self, other: Self, applies: bool) {
        if applies {
            self.applied.extend(other.applied);
            self.found.extend(other.found);
        } else {
            self.offered.extend(other.applied);
        }
        self.offered.extend(other.offered);
        self.doubts.extend(other.doubts);
    }
}

/// A TOML inline table of `key = value` settings.
pub fn inline(settings: impl IntoIterator<Item = impl Display>) -> String {
    match settings.into_iter().join(", ") {
        settings if settings.is_empty() => "{}".into(),
        settings => format!("{{ {settings} }}"),
    }
}

/// The setting that chooses among `cases` by the value of the field `by`.
pub fn variant(by: impl Display, cases: impl Iterator<Item = (u32, String)>) -> String {
    let cases = cases.map(|(value, table)| format!("{value} = {table}")).join(", ");
    format!("variant = {{ by = {by}, {cases} }}")
}

/// "word 4", "words 4, 5".
pub fn word_list(words: &[usize]) -> String {
    format!("word{} {}", if words.len() == 1 { "" } else { "s" }, words.iter().join(", "))
}
