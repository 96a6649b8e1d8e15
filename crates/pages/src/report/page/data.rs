//! What the page's script is told of a report.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use vpxm_base::text::counted;
use vpxm_image::{Bounds, Rect};
use vpxm_replay::FrameSet;
use vpxm_verify::{Culprit, FieldChange, Finding, MaterialShare, PictureKind, Status, Verdict};

use super::pictures::compressed;
use crate::report::Report;
use crate::report::names::{script_path, stem};
use vpxm_tools::json;

/// For each range of a set, the gap before it and its length. A regular pattern so compresses to little.
type Ranges = Vec<(u64, u64)>;

#[derive(Serialize)]
pub struct ReportData<'a> {
    title: String,
    /// Which frames get pictures.
    picture_rule: String,
    subjects: Vec<VerdictData<'a>>,
    /// Each subject's [`FrameSets`], as compressed JSON.
    frame_sets: String,
}

#[derive(Serialize)]
struct VerdictData<'a> {
    name: &'a str,
    status: Status,
    headline: String,
    facts: Vec<(&'static str, String)>,
    commands: Vec<(&'static str, &'a str)>,
    ignored: &'a [Rect],
    frames: u64,
    findings: Vec<FindingData<'a>>,
}

#[derive(Serialize)]
struct FrameSets {
    /// The frames that pass or fail. Nothing is known of the others.
    judged: Ranges,
    failing: Ranges,
    differing: Ranges,
    /// Those of them that no `--pictures` can show.
    unpictured: Ranges,
    /// What can be wrong with a frame, and the frames of which it is true.
    faults: [(&'static str, Ranges); 4],
    /// How to see the change in a frame that has no stored picture.
    advice: Vec<(&'static str, Ranges)>,
}

#[derive(Serialize)]
struct FindingData<'a> {
    frame: u64,
    headline: String,
    notes: &'a [String],
    bounds: Option<Bounds>,
    blame: Vec<BlameEntry<'a>>,
    more_materials: usize,
    other_regions: &'a [Bounds],
    fields: &'a [FieldChange],
    field_count: usize,
    reproduce: &'a Option<String>,
    pictures: &'a BTreeMap<PictureKind, String>,
    script: String,
}

/// A material with its surfaces, or one surface.
#[derive(Default, Serialize)]
struct BlameEntry<'a> {
    title: String,
    pixels: u64,
    headline: String,
    origins: Vec<String>,
    regions: &'a [Bounds],
    surfaces: Vec<Self>,
    more_surfaces: usize,
}

pub fn page(report: &Report) -> ReportData<'_> {
    let verdicts = report.worst_first();
    let sets: Vec<_> = verdicts.iter().copied().map(frame_sets).collect();
    ReportData {
        title: report.title(),
        picture_rule: format!(
            "at most {} get pictures: the first that differs, and those known to have the most changed pixels; --pictures N changes that",
            counted(report.max_findings, "frame")
        ),
        subjects: verdicts.into_iter().map(subject).collect(),
        frame_sets: compressed(json::line(&sets).as_bytes()),
    }
}

fn subject(verdict: &Verdict) -> VerdictData<'_> {
    let mut findings: Vec<_> = verdict.findings.iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.weight()));
    VerdictData {
        name: &verdict.name,
        status: verdict.status(),
        headline: verdict.headline(),
        facts: verdict.facts(),
        commands: verdict.commands(),
        ignored: verdict.tolerance.as_ref().map_or(&[], |it| &it.allowed.ignore),
        frames: verdict.frames,
        findings: findings.into_iter().map(|finding| shown(&verdict.name, finding)).collect(),
    }
}

fn frame_sets(verdict: &Verdict) -> FrameSets {
    let faults = [
        ("differs", &verdict.differing),
        ("is missing", &verdict.lost),
        ("was not expected", &verdict.extra),
        ("has an unusable picture file", &verdict.corrupt),
    ];
    let advice = verdict.causes.iter().map(|(cause, frames)| (cause.advice(), ranges(frames)));
    FrameSets {
        judged: ranges(&verdict.judged()),
        failing: ranges(&verdict.failing()),
        differing: ranges(&verdict.differing),
        unpictured: ranges(&verdict.unpictured),
        faults: faults.map(|(words, frames)| (words, ranges(frames))),
        advice: advice.collect(),
    }
}

fn ranges(frames: &FrameSet) -> Ranges {
    let mut end = 0;
    let relative =
        |(first, last)| (first - std::mem::replace(&mut end, last + 1), last + 1 - first);
    frames.ranges().map(|range| range.into_inner()).map(relative).collect()
}

fn shown<'a>(name: &str, finding: &'a Finding) -> FindingData<'a> {
    let unpainted = finding.blame.iter().filter(|it| it.material.is_none()).map(surface);
    let painted = finding.materials.iter().map(|share| material_group(share, &finding.blame));
    let mut blame: Vec<_> = painted.chain(unpainted).collect();
    blame.sort_by_key(|group| Reverse(group.pixels));
    FindingData {
        frame: finding.frame,
        headline: finding.headline(),
        notes: &finding.notes,
        bounds: finding.change.map(|change| change.bounds),
        blame,
        more_materials: finding.material_count.saturating_sub(finding.materials.len()),
        other_regions: &finding.other_regions,
        fields: &finding.fields,
        field_count: finding.field_count,
        reproduce: &finding.reproduce,
        pictures: &finding.pictures,
        script: script_path(&stem(name, finding.frame)),
    }
}

fn material_group<'a>(share: &'a MaterialShare, culprits: &'a [Culprit]) -> BlameEntry<'a> {
    let has_it = |culprit: &&Culprit| culprit.material.as_ref() == Some(&share.material);
    let surfaces: Vec<_> = culprits.iter().filter(has_it).map(surface).collect();
    let title = share.title();
    BlameEntry {
        headline: format!("{} on {title}", counted(share.pixels, "pixel")),
        title,
        pixels: share.pixels,
        origins: vec![share.material.origin()],
        regions: &share.regions,
        more_surfaces: share.surface_count.saturating_sub(surfaces.len()),
        surfaces,
    }
}

/// Less its material, under which it is listed. The title serves for one that has none.
fn surface(culprit: &Culprit) -> BlameEntry<'_> {
    let bare = Culprit { material: None, ..culprit.clone() };
    let title =
        if bare.geometry.is_none() { "the background" } else { "surfaces with no material" };
    BlameEntry {
        title: title.into(),
        pixels: culprit.pixels,
        headline: bare.headline(|(node, _)| node),
        origins: bare.nodes().iter().map(|(node, origin)| format!("{node}: {origin}")).collect(),
        regions: &culprit.regions,
        ..BlameEntry::default()
    }
}
