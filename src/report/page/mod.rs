//! `index.html`. The page is a fixed shell and script around JSON, which the script shows as text.
//!
//! A page opened from disk may show the files beside it but not read their pixels. So each finding's
//! pictures are also in a script of their own, which the page loads when it needs them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;

use super::Report;
use super::folder::{script_path, stem};
use crate::image::Bounds;
use crate::json;
use crate::replay::FrameSet;
use crate::verify::{FieldChange, Finding, PictureKind, Status, Verdict};

/// However long a capture is, its timeline has no more cells than this.
const TIMELINE_CELLS: u64 = 300;

#[derive(Serialize)]
struct Page<'a> {
    title: String,
    subjects: Vec<Subject<'a>>,
}

#[derive(Serialize)]
struct Subject<'a> {
    name: &'a str,
    status: Status,
    headline: String,
    facts: Vec<(&'static str, String)>,
    accept: &'a Option<String>,
    frames: u64,
    /// For each cell, how many of its frames fail.
    timeline: Vec<u64>,
    frames_per_cell: u64,
    findings: Vec<Shown<'a>>,
}

#[derive(Serialize)]
struct Shown<'a> {
    frame: u64,
    headline: String,
    notes: Vec<String>,
    bounds: Option<Bounds>,
    blame: Vec<Blamed<'a>>,
    fields: &'a [FieldChange],
    field_count: usize,
    reproduce: &'a Option<String>,
    pictures: &'a BTreeMap<PictureKind, String>,
    key: String,
    script: String,
}

#[derive(Serialize)]
struct Blamed<'a> {
    headline: String,
    nodes: Vec<(String, String)>,
    regions: &'a [Bounds],
}

pub fn render(report: &Report) -> String {
    let subjects = report.worst_first().into_iter().map(subject).collect();
    // With no `<` in it, nothing in the data can end its element.
    let data = json::line(&Page { title: report.title(), subjects }).replace('<', "\\u003c");
    let (style, scene, list) =
        (include_str!("page.css"), include_str!("stage.js"), include_str!("page.js"));
    format!(
        "{}<style>\n{style}</style>\n{}<script id=\"data\" type=\"application/json\">{data}</script>\n\
         <script>\n{scene}\n{list}</script>\n",
        include_str!("head.html"),
        include_str!("body.html"),
    )
}

/// The script that hands a finding's pictures to the page.
pub fn script(key: &str, pngs: &BTreeMap<PictureKind, Vec<u8>>) -> String {
    let mut text = format!("picturesArrived(\"{key}\", {{\n");
    for (view, png) in pngs {
        text.extend([view.name(), ": \""]);
        BASE64_STANDARD.encode_string(png, &mut text);
        text += "\",\n";
    }
    text + "});\n"
}

fn subject(verdict: &Verdict) -> Subject<'_> {
    let mut findings: Vec<_> = verdict.findings.iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.weight()));
    let frames_per_cell = verdict.frames.div_ceil(TIMELINE_CELLS).max(1);
    Subject {
        name: &verdict.name,
        status: verdict.status(),
        headline: verdict.headline(),
        facts: verdict.facts(),
        accept: &verdict.accept,
        frames: verdict.frames,
        timeline: timeline(&verdict.failing(), verdict.frames, frames_per_cell),
        frames_per_cell,
        findings: findings.into_iter().map(|finding| shown(&verdict.name, finding)).collect(),
    }
}

fn timeline(failing: &FrameSet, frames: u64, per_cell: u64) -> Vec<u64> {
    let mut cells = vec![0; frames.div_ceil(per_cell) as usize];
    for (first, last) in failing.ranges().map(|range| range.into_inner()) {
        let end = frames.min(last + 1);
        for cell in first / per_cell..end.div_ceil(per_cell) {
            cells[cell as usize] +=
                end.min((cell + 1) * per_cell).saturating_sub(first.max(cell * per_cell));
        }
    }
    cells
}

fn shown<'a>(name: &str, finding: &'a Finding) -> Shown<'a> {
    let key = stem(name, finding.frame);
    let blame = finding.blame.iter().map(|culprit| Blamed {
        headline: culprit.headline(|(node, _)| node),
        nodes: culprit.nodes(),
        regions: &culprit.regions,
    });
    Shown {
        frame: finding.frame,
        headline: finding.headline(),
        notes: finding.notes.iter().cloned().chain(finding.shared_material()).collect(),
        bounds: finding.change.map(|change| change.bounds),
        blame: blame.collect(),
        fields: &finding.fields,
        field_count: finding.field_count,
        reproduce: &finding.reproduce,
        pictures: &finding.pictures,
        script: script_path(&key),
        key,
    }
}
