//! Writes findings as a profile, with the evidence above each line and candidates as comments.
//!
//! No table's header is ever a comment, and an action is one line, so any one candidate can be uncommented.

use std::collections::BTreeSet;

use vpxm_wire::protocol::Profile;

use super::draft::{Line, Table, inline};

const HEADING: &str = "\
# Worked out by `vpxm infer` from the structure of one capture. Settings that are commented out are
# candidates and no more: check one against the vendor's headers, then remove its `#`.
";

pub fn profile_text(applied: &[Line], offered: &[Line], doubts: &[String]) -> String {
    let mut text = HEADING.to_owned();
    text.extend(doubts.iter().map(|doubt| comment(&format!("Unexplained: {doubt}."))));
    text += "format = 2\nname = \"inferred\"\nextends = \"rel410\"\n";
    // A type with no findings has no table of its own, as even an empty one would make it a known type.
    let section = |table: Table| match table {
        Table::Action(_) => (1, None, "actions".into()),
        Table::Type(kind) if applied.iter().any(|line| line.table == table) => {
            (4, Some(kind), table.to_string())
        }
        Table::Type(_) => (3, None, "types".into()),
        Table::Scene => (0, None, table.to_string()),
        Table::Vertices => (2, None, table.to_string()),
    };
    let lines = applied.iter().chain(offered);
    let tables = BTreeSet::from_iter(lines.map(|line| (section(line.table), line.table)));
    let mut current = None;
    for ((_, own_kind, header), table) in tables {
        if current.replace(header.clone()).as_ref() != Some(&header) {
            text += &format!("\n[{header}]\n");
        } else if offered.iter().any(|line| line.table == table) {
            text += "\n";
        }
        let settings = |line: &Line| -> String {
            match table {
                _ if line.settings.is_empty() => String::new(),
                Table::Action(action) => format!("{action} = {}\n", inline(&line.settings)),
                Table::Type(kind) if own_kind.is_none() => {
                    line.settings.iter().map(|it| format!("{kind}.{it}\n")).collect()
                }
                _ => line.settings.iter().map(|it| format!("{it}\n")).collect(),
            }
        };
        for line in applied.iter().filter(|line| line.table == table) {
            text += &(comment(&line.evidence) + &settings(line));
        }
        let mut candidates = offered.iter().filter(|line| line.table == table).peekable();
        if let (Table::Type(kind), None, Some(_)) = (table, own_kind, candidates.peek()) {
            text += &comment(&format!("Type {kind}:"));
        }
        candidates.for_each(|line| text += &(comment(&line.evidence) + &comment(&settings(line))));
    }
    text
}

/// Keeps only those settings of a candidate that a profile with the `applied` lines would take.
pub fn make_valid(applied: &[Line], candidate: &mut Line) {
    let is_valid = |settings: &[String]| {
        let line = Line::new(candidate.table, settings.iter().cloned(), "");
        Profile::parse(&profile_text(&[applied, &[line]].concat(), &[], &[])).is_ok()
    };
    let stands_alone = |setting: &String| is_valid(std::slice::from_ref(setting));
    let is_one_line = matches!(candidate.table, Table::Action(_));
    if !is_valid(&candidate.settings)
        || !(is_one_line || candidate.settings.iter().all(stands_alone))
    {
        candidate.settings.clear();
    }
}

fn comment(text: &str) -> String {
    text.lines().map(|line| format!("# {line}\n")).collect()
}
