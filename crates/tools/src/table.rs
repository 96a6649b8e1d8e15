//! Columns of text.

use comfy_table::{CellAlignment, Table, presets};
use vpxm_base::text::printable;

/// `alignments` has `<` or `>` for each column. The last line has no line end.
pub fn table(alignments: &str, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(printable)));
    for (column, side) in table.column_iter_mut().zip(alignments.chars()) {
        let alignment = if side == '>' { CellAlignment::Right } else { CellAlignment::Left };
        column.set_padding((0, 2)).set_cell_alignment(alignment);
    }
    table.trim_fmt()
}

/// A row of anything that can be displayed.
#[macro_export]
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub use crate::row;
