//! `index.html`. The page is a fixed shell and script around JSON, which the script shows as text.

mod data;
mod pictures;

pub use pictures::script;

use super::Report;
use vpxm_tools::json;

const STYLE: &str = concat!(include_str!("../../web/base.css"), include_str!("page.css"));

/// Each comes after those that it imports. They are joined into one, so no two may declare the same name.
const MODULES: [&str; 12] = [
    include_str!("../../web/dom.js"),
    include_str!("../../web/keys.js"),
    include_str!("../../web/theme.js"),
    include_str!("../../web/state.js"),
    include_str!("../../web/pictures.js"),
    include_str!("../../web/compare.js"),
    include_str!("../../web/loupe.js"),
    include_str!("results.js"),
    include_str!("timeline.js"),
    include_str!("blame.js"),
    include_str!("finding.js"),
    include_str!("page.js"),
];

pub fn render(report: &Report) -> String {
    // With no `<` in it, nothing in the data can end its element.
    let data = json::line(&data::page(report)).replace('<', "\\u003c");
    // A page opened from disk cannot import a module.
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    format!(
        "{}<style>\n{STYLE}</style>\n{}<script id=\"data\" type=\"application/json\">{data}</script>\n\
         <script type=\"module\">\n{script}</script>\n",
        include_str!("head.html"),
        include_str!("body.html"),
    )
}
