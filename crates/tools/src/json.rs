//! The program's JSON output. Each value is a type that derives `Serialize`.

use serde::Serialize;

/// On one line, with no line end.
pub fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our types have only text keys")
}

/// Indented, with a line end.
pub fn document(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("our types have only text keys") + "\n"
}
