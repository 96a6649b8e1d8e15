//! Tells strips, fans and polygons apart, with indices or without, and finds the word that selects them.
//!
//! Read in the right way, triangles meet edge to edge and make a surface. Read in a wrong way, they fold back
//! over each other. A reading's score is its smooth joints less a multiple of its folds.

use std::collections::BTreeMap;

use foldhash::HashMap;
use glam::Vec3;
use itertools::Itertools;
use vpxm_base::text::counted;
use vpxm_wire::capture::Action;

use super::draft::{Draft, Table, inline, variant};
use super::sample::{FIRST_FIELD, Part, Sample};
use super::vertex::Positions;

const FOLD_COST: i64 = 8;
/// Two triangles that bridge one run to the next make this many joints.
const BRIDGE_JOINTS: usize = 3;
/// A smaller header word is as likely to be a type, which may divide the count by chance.
const CONVINCING_LENGTH: usize = 6;
/// For an upload that cannot be read in some way at all.
const IMPOSSIBLE: i64 = -1 << 24;
const MAX_CASES: usize = 8;
/// Name, count and length.
const POLYGON_HEADER_WORDS: usize = 3;

/// In order of preference, where two score alike.
#[derive(Clone, Copy, PartialEq, derive_more::Display)]
#[display(rename_all = "snake_case")]
enum Form {
    /// As `rel410` has it: vertices wait for polygons, and those are closed loops.
    Usual,
    Polygons,
    Fans,
    Strips,
}

/// Of each run of vertices that have no indices.
#[derive(Clone, Copy, PartialEq)]
enum Length {
    All,
    Word(usize),
    Fixed(usize),
}

type Reading = (Form, Length);

#[derive(Clone, Copy, Default)]
struct Score {
    joints: i64,
    folds: i64,
    value: i64,
    /// Equal for two readings that give the same triangles.
    fingerprint: u64,
}

const NO_SCORE: Score = Score { joints: 0, folds: 0, value: IMPOSSIBLE, fingerprint: 0 };

/// One upload, with a score for each reading.
struct Case<'a> {
    /// The words that could select a reading: where each lies, as a profile says it, and its value.
    selectors: Vec<(&'static str, &'a [u32], Vec<usize>)>,
    scores: Vec<Score>,
}

pub fn find(sample: &Sample, positions: &Positions) -> Draft {
    let mut draft = Draft::default();
    let meshes =
        sample.meshes.iter().filter_map(|it| Some((it.vertices.as_ref()?, it.polygons.as_ref())));
    let meshes: Vec<_> = meshes.filter(|(vertices, _)| vertices.items >= 3).collect();
    let forms = [Form::Polygons, Form::Fans, Form::Strips];
    let usual = (Form::Usual, Length::All);

    if let Some((bare, _)) = meshes.iter().find(|(_, polygons)| polygons.is_none()) {
        let words = open_words(bare);
        let lengths = [Length::All].into_iter().chain(words.iter().map(|&word| Length::Word(word)));
        let lengths = lengths.chain([3, 4].map(Length::Fixed));
        let readings = lengths.flat_map(|length| forms.map(|form| (form, length)));
        let readings: Vec<_> = [usual].into_iter().chain(readings).collect();
        let cases = meshes.iter().map(|&(vertices, polygons)| {
            let points = if polygons.is_none() { positions.of(vertices) } else { Vec::new() };
            let score = |&(form, length): &Reading| match (form, polygons) {
                (Form::Usual, Some(_)) => Score::default(),
                (Form::Usual, None) | (_, Some(_)) => NO_SCORE,
                _ => score_runs(vertices, &points, form, length),
            };
            let selectors = vec![("", &*vertices.header.words, words.clone()), flush(vertices)];
            Case { selectors, scores: readings.iter().map(score).collect() }
        });
        let what = "vertices that have no indices";
        choose(bare.action, what, &readings, &cases.collect_vec(), &mut draft);
    }

    let indexed = meshes.iter().filter_map(|&(vertices, polygons)| Some((vertices, polygons?)));
    let is_closed = |polygons: &Part| {
        polygons.data.chunks(polygons.item_words).all(|it| it.first() == it.last())
    };
    if let Some((_, open)) = indexed.clone().find(|(_, polygons)| !is_closed(polygons)) {
        let readings: Vec<_> =
            [usual].into_iter().chain(forms.map(|form| (form, Length::All))).collect();
        let cases = indexed.map(|(vertices, polygons)| {
            let points = if is_closed(polygons) { Vec::new() } else { positions.of(vertices) };
            let runs = polygons.data.chunks(polygons.item_words);
            let is_ended = is_closed(polygons)
                || runs.clone().all(|it| it[it.len() - 1] as usize >= vertices.items);
            let score = |&(form, _): &Reading| match (form, is_ended) {
                (Form::Usual, true) => Score::default(),
                (_, true) => NO_SCORE,
                (Form::Usual, _) if polygons.item_words < 4 => NO_SCORE,
                (Form::Usual, _) => {
                    score(&points, runs.clone().map(|it| &it[..it.len() - 1]), Form::Polygons)
                }
                _ => score(&points, runs.clone(), form),
            };
            let selectors = vec![
                ("", &*polygons.header.words, (POLYGON_HEADER_WORDS..8).collect()),
                ("vertices", &*vertices.header.words, open_words(vertices)),
                flush(polygons),
            ];
            Case { selectors, scores: readings.iter().map(score).collect() }
        });
        let what = "indices that are not closed loops";
        choose(open.action, what, &readings, &cases.collect_vec(), &mut draft);
    }
    draft
}

fn flush(part: &Part) -> (&'static str, &[u32], Vec<usize>) {
    ("flush", &part.flush, (FIRST_FIELD..32).collect())
}

/// The words of a vertex header other than the name, the count, and the floats and packets that follow it.
fn open_words(vertices: &Part) -> Vec<usize> {
    let words = &vertices.header.words;
    let known = [vertices.items as u32, vertices.item_words as u32];
    let count =
        (1..words.len().saturating_sub(1)).find(|&at| words[at..at + 2] == known).unwrap_or(2);
    (1..words.len().min(12)).filter(|word| !(count..count + 3).contains(word)).collect()
}

fn score_runs(vertices: &Part, points: &[Vec3], form: Form, length: Length) -> Score {
    let is_stated = matches!(length, Length::Word(_));
    let length = match length {
        Length::All => vertices.items,
        Length::Word(word) => vertices.header.words.get(word).map_or(0, |&length| length as usize),
        Length::Fixed(length) => length,
    };
    if length < 3 || !vertices.items.is_multiple_of(length) {
        return NO_SCORE;
    }
    let score = score(points, Vec::from_iter(0..points.len() as u32).chunks(length), form);
    let bridges = points.len().div_ceil(length).saturating_sub(1)
        * usize::from(is_stated && length >= CONVINCING_LENGTH);
    Score { value: score.value + (bridges * (BRIDGE_JOINTS + 1)) as i64, ..score }
}

fn score<'a>(points: &[Vec3], runs: impl Iterator<Item = &'a [u32]>, form: Form) -> Score {
    let (mut score, mut normals) = (Score::default(), HashMap::<_, Vec3>::default());
    for run in runs {
        let mut first_normal = None;
        let mut is_flat = run.get(1) != run.last();
        for step in 0..run.len().saturating_sub(2) {
            let corners = match form {
                Form::Strips => [step + step % 2, step + 1 - step % 2, step + 2],
                _ => [0, step + 1, step + 2],
            };
            let [Some(&a), Some(&b), Some(&c)] = corners.map(|at| points.get(run[at] as usize))
            else {
                continue;
            };
            let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
            is_flat &= first_normal.get_or_insert(normal).dot(normal).abs() > 0.9;
            let keys = [a, b, c].map(|point| (point + Vec3::ZERO).to_array().map(f32::to_bits));
            let identity =
                corners.iter().fold(1u64, |all, &at| all.wrapping_mul(u64::from(run[at]) * 2 + 3));
            score.fingerprint = score.fingerprint.wrapping_add(identity);
            for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (keys[from], keys[to])) {
                match (normals.insert((from, to), normal), normals.get(&(to, from))) {
                    (None, None) => {}
                    (None, Some(other)) if other.dot(normal) > -0.7 => score.joints += 1,
                    _ => score.folds += 1,
                }
            }
        }
        // A polygon is flat, and does not come back to its second corner.
        score.value -= i64::from(form == Form::Polygons && !is_flat);
    }
    Score { value: score.value + score.joints - FOLD_COST * score.folds, ..score }
}

/// A way to sort the uploads into classes, with the best reading of each.
struct Plan {
    /// The field's keys, or nothing if all uploads are one class.
    selector: Option<String>,
    /// By the selector's value: the total of each reading.
    classes: BTreeMap<u32, Vec<Score>>,
    value: i64,
}

impl Plan {
    fn new(
        cases: &[Case],
        selector: Option<String>,
        class: impl Fn(&Case) -> Option<u32>,
    ) -> Option<Self> {
        let mut classes = BTreeMap::<u32, Vec<Score>>::new();
        for case in cases {
            let totals = classes.entry(class(case)?).or_default();
            totals.resize(case.scores.len(), Score::default());
            for (total, score) in totals.iter_mut().zip(&case.scores) {
                total.joints += score.joints;
                total.folds += score.folds;
                total.value += score.value;
                total.fingerprint = total.fingerprint.wrapping_add(score.fingerprint);
            }
            if classes.len() > MAX_CASES {
                return None;
            }
        }
        // Each class costs a penalty, or any word that varies would fit the noise.
        let value = classes.values().map(|totals| totals[best(totals)].value - 2).sum();
        Some(Self { selector, classes, value })
    }
}

fn best(totals: &[Score]) -> usize {
    (0..totals.len()).rev().max_by_key(|&index| totals[index].value).unwrap_or(0)
}

fn choose(action: Action, what: &str, readings: &[Reading], cases: &[Case<'_>], draft: &mut Draft) {
    let plans = |bit: Option<u32>| {
        let mut plans = Vec::new();
        for (source, (from, _, words)) in cases[0].selectors.iter().enumerate() {
            for &word in words {
                let mut keys = vec![format!("word = {word}")];
                keys.extend(bit.map(|bit| format!("bits = {bit}")));
                keys.extend((!from.is_empty()).then(|| format!("from = \"{from}\"")));
                let value = |case: &Case<'_>| {
                    let &value = case.selectors[source].1.get(word)?;
                    bit.map_or(Some(value).filter(|&it| it < 1 << 16), |bit| Some(value >> bit & 1))
                };
                plans.extend(Plan::new(cases, Some(inline(keys)), value));
            }
        }
        plans
    };
    let top = |plans: Vec<Plan>| plans.into_iter().rev().max_by_key(|plan| plan.value);
    let mut all = Vec::from_iter(Plan::new(cases, None, |_| Some(0)));
    all.extend(plans(None));
    // One bit of an address could sort the uploads by chance, so bits are the last resort.
    let by_bit = top((0..u32::BITS).flat_map(|bit| plans(Some(bit))).collect());
    all.extend(by_bit.map(|plan| Plan { value: plan.value - 2 * MAX_CASES as i64, ..plan }));
    let Some(plan) = top(all).filter(|plan| plan.value > IMPOSSIBLE / 2) else {
        return draft.doubts.push(format!("no word of action {action} tells apart the {what}"));
    };

    let chosen = || plan.classes.values().map(|totals| readings[best(totals)]);
    let setting = |(form, length): Reading| {
        let length = match length {
            Length::All => String::new(),
            Length::Word(word) => format!(", length = {word}"),
            Length::Fixed(length) => format!(", length = {{ value = {length} }}"),
        };
        (form != Form::Usual).then(|| format!("words = {{ indices = \"{form}\"{length} }}"))
    };
    let Some(only) = chosen().find_map(setting) else { return };
    let forms = chosen().map(|(form, _)| form).filter(|&form| form != Form::Usual);
    let name = forms.map(|form| form.to_string()).sorted().dedup().join(" and ");
    let cases = plan.classes.keys().copied().zip(chosen().map(|it| inline(setting(it))));
    let setting = plan.selector.as_ref().map_or(only, |selector| variant(selector, cases));
    let scores = plan.classes.values().map(|totals| totals[best(totals)]);
    let (joints, folds) = scores.fold((0, 0), |sum, it| (sum.0 + it.joints, sum.1 + it.folds));
    let made = [counted(joints, "smooth joint"), counted(folds, "fold")].join(" and ");
    let evidence = format!("Read like this, the {what} make {made}.");
    let has_rival = |totals: &Vec<Score>| {
        let best = totals[best(totals)];
        totals.iter().any(|it| it.value == best.value && it.fingerprint != best.fingerprint)
    };
    let is_sure = !plan.classes.values().any(has_rival);
    let is_close = |totals: &Vec<Score>| {
        let best = totals[best(totals)];
        let is_smoother = |it: &&Score| it.value > IMPOSSIBLE / 2 && it.folds < best.folds;
        totals.iter().filter(is_smoother).any(|other| other.joints * 2 >= best.joints)
    };
    if !is_sure || folds * 10 > joints || plan.classes.values().any(is_close) {
        draft.doubts.push(format!("the {what} may not be {name}"));
    }
    if is_sure {
        draft.found.push(format!("{name} in action {action}"));
        draft.apply(Table::Action(action), setting, &evidence);
    } else {
        draft.offer(Table::Action(action), setting, &evidence);
    }
}
