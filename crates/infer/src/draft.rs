//! What each step of inference produces: lines to apply, lines to offer, and doubts.

use toml_edit::Value;
use vpxm_wire::protocol::NodeType;

use crate::score::Verdict;

/// Where a line belongs in a profile.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, derive_more::Display)]
#[display(rename_all = "snake_case")]
pub enum Table {
    Scene,
    Actions,
    Vertices,
    Types,
    #[display("types.{_0}")]
    Type(NodeType),
}

/// A key, which may be dotted unless it is in an inline table, and its value.
pub type Setting = (String, Value);

pub fn set(key: impl ToString, value: impl Into<Value>) -> Setting {
    (key.to_string(), value.into())
}

pub fn number(key: impl ToString, value: usize) -> Setting {
    set(key, value as i64)
}

pub fn numbers(key: &str, values: &[usize]) -> Setting {
    set(key, Value::from_iter(values.iter().map(|&value| value as i64)))
}

pub fn inline(key: impl ToString, settings: Vec<Setting>) -> Setting {
    set(key, Value::from_iter(settings))
}

#[derive(Clone)]
pub struct Line {
    pub table: Table,
    /// There is none if the evidence suggests none.
    pub setting: Option<Setting>,
    pub evidence: String,
}

/// What a candidate is called, and what says so in a profile.
pub type Proposal = (String, Vec<(Table, Setting)>);

#[derive(Default)]
pub struct Draft {
    pub applied: Vec<Line>,
    /// For a person to confirm.
    pub offered: Vec<Line>,
    /// Phrases for the summary.
    pub found: Vec<String>,
    /// Whatever might make the picture wrong. Each names the action or type at fault.
    pub doubts: Vec<String>,
}

impl Draft {
    pub fn apply(&mut self, table: Table, setting: Setting, evidence: &str) {
        self.applied.push(Line { table, setting: Some(setting), evidence: evidence.into() });
    }

    pub fn offer(&mut self, table: Table, setting: Option<Setting>, evidence: &str) {
        self.offered.push(Line { table, setting, evidence: evidence.into() });
    }

    /// Takes in a verdict's doubts about `what`, and offers the candidates that it leaves open.
    pub fn doubt<T>(&mut self, verdict: &Verdict<T>, what: &str, propose: &dyn Fn(&T) -> Proposal) {
        self.doubts.extend(verdict.doubts(what, &|it| propose(it).0));
        for ((name, lines), score) in verdict.open.iter().map(|it| (propose(&it.0), &it.1)) {
            let evidence = format!("Is {what} {name}? {}", score.evidence());
            lines.into_iter().for_each(|(table, it)| self.offer(table, Some(it), &evidence));
        }
    }

    /// Also applies its finding.
    pub fn take<T>(&mut self, verdict: &Verdict<T>, what: &str, propose: &dyn Fn(&T) -> Proposal) {
        self.doubt(verdict, what, propose);
        for ((name, lines), score) in verdict.found.iter().map(|it| (propose(&it.0), &it.1)) {
            lines.into_iter().for_each(|(table, it)| self.apply(table, it, &score.evidence()));
            self.found.push(name);
        }
    }
}
