//! Tells strips, fans and polygons apart where closed loops are impossible, and finds the word that selects them.
//!
//! Read in the right way, triangles meet edge to edge and make a smooth surface. Read in a wrong way, or made of
//! points that are no surface at all, they fold back over each other.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use glam::Vec3;
use itertools::{Itertools, iproduct};

use crate::draft::{Draft, Setting, Table, inline, number, set};
use crate::floats::triple;
use crate::sample::{Part, Sample};
use crate::score::{Bits, CHANCE, SURE, Score, Verdict, judge, mostly};
use crate::vertex::Positions;

const MAX_CASES: usize = 8;
/// The words of a header or a flush that may be a selector.
const MAX_WORDS: usize = 32;
/// In order of preference, where two make the same triangles.
const FORMS: [Form; 3] = [Form::Polygons, Form::Fans, Form::Strips];

#[derive(Clone, Copy, PartialEq, derive_more::Display)]
#[display(rename_all = "snake_case")]
enum Form {
    Polygons,
    Fans,
    Strips,
}

/// Of each run of vertices that have no indices.
#[derive(Clone, Copy)]
enum Length {
    All,
    Word(usize),
    Fixed(usize),
}

/// What one reading makes of one upload: the evidence, and a hash of the triangles. `None` if it is no surface.
type Surface = Option<(Bits, u64)>;

struct Upload<'a> {
    part: &'a Part,
    /// Where a selector may lie: in its header, that of its vertices, or its flush.
    sources: [&'a [u32]; 3],
    /// By reading. There are none if `rel410` can read it, as that is never overruled.
    surfaces: Vec<Surface>,
}

pub fn find(sample: &Sample, positions: &Positions, draft: &mut Draft) {
    let lengths = [Length::All].into_iter().chain((1..12).map(Length::Word));
    // Not strips of four, which any two parallel lines make.
    let fixed = iproduct!([3, 4].map(Length::Fixed), [Form::Polygons, Form::Fans]);
    let readings = iproduct!(lengths, FORMS).chain(fixed).collect_vec();
    let (mut bare, mut indexed) = (Vec::new(), Vec::new());
    for (vertices, polygons) in sample.meshes().filter(|(it, _)| it.item_words >= 3) {
        let first = positions.get(&vertices.item_words).copied().unwrap_or(0);
        let points = vertices.data.chunks_exact(vertices.item_words).map(|it| triple(it, first));
        let (points, header) = (points.collect_vec(), &*vertices.header.words);
        let readings = readings.iter().filter(|_| polygons.is_none());
        let surfaces = readings.map(|&reading| in_order(vertices, &points, reading)).collect();
        bare.push(Upload { part: vertices, sources: [header, &[], &vertices.flush], surfaces });

        let Some(part) = polygons else { continue };
        let runs = part.data.chunks(part.item_words);
        let ends = runs.clone().map(|run| (run[0], run[run.len() - 1]));
        let are_loops = mostly(ends, |(a, b)| a == b || b as usize >= vertices.items);
        let forms = if are_loops { &[][..] } else { &FORMS };
        let surfaces = forms.iter().map(|&form| surface(&points, runs.clone(), form)).collect();
        indexed.push(Upload { part, sources: [&part.header.words, header, &part.flush], surfaces });
    }
    choose("vertices without polygons", &readings, &bare, draft);
    choose("indices that are not closed loops", &readings, &indexed, draft);
}

fn in_order(vertices: &Part, points: &[Vec3], (length, form): (Length, Form)) -> Surface {
    let size = match length {
        Length::All => vertices.items,
        Length::Word(word) => *vertices.header.words.get(word)? as usize,
        Length::Fixed(size) => size,
    };
    // In a list of lines, one often starts where the last ended.
    let is_outline = mostly(points[1..].chunks_exact(2), |ends| ends[0] == ends[1]);
    (size >= 3 && vertices.items.is_multiple_of(size) && !is_outline).then_some(())?;
    let (bits, hash) = surface(points, Vec::from_iter(0..points.len() as u32).chunks(size), form)?;
    // Bridging two runs may add three smooth joints. A smaller word could be a type that divides the count.
    let is_stated = matches!(length, Length::Word(_)) && size >= 6;
    let bridges = if is_stated { points.len().div_ceil(size) - 1 } else { 0 };
    Some((bits + 10.0 * bridges as Bits, hash))
}

fn surface(points: &[Vec3], runs: std::slice::Chunks<'_, u32>, form: Form) -> Surface {
    let (mut smooth, mut creases, mut folds, mut hash, mut has_twins) = (0, 0, 0, 0u64, false);
    let mut areas = foldhash::HashMap::<_, Vec3>::default();
    let point = |at: u32| points.get(at as usize).copied().unwrap_or(Vec3::NAN);
    for run in runs {
        // Points along a curve go on, where a polygon's corners turn back towards the first.
        if let &[first, second, .., before, last] = run {
            let way = |from, to| (point(to) - point(from)).normalize_or_zero();
            let ends = [way(first, second), way(before, last)];
            let goes_on = ends.iter().all(|end| end.dot(way(first, last)) > 0.6);
            folds += if goes_on && form != Form::Strips { run.len() } else { 0 };
        }
        let (mut first_normal, mut turn) = (None, 0.0);
        for step in 0..run.len().saturating_sub(2) {
            let corners = match form {
                Form::Strips => [step + step % 2, step + 1 - step % 2, step + 2].map(|at| run[at]),
                _ => [run[0], run[step + 1], run[step + 2]],
            };
            let [a, b, c] = corners.map(point);
            let area = (b - a).cross(c - a);
            // A strip may repeat a corner, but three points in a line are seldom meant as a triangle.
            creases += 4 * usize::from(area == Vec3::ZERO && a != b && b != c && c != a);
            let Some(normal) = area.try_normalize() else { continue };
            // A fan goes round once at most. A polygon is flat, and its first corner is not its middle.
            turn += if form == Form::Strips { 0.0 } else { (b - a).angle_between(c - a) / TAU };
            let is_polygon = first_normal.get_or_insert(normal).dot(normal) > 0.9 && turn < 0.99;
            folds += usize::from(turn > 1.01 || (form == Form::Polygons && !is_polygon));
            let factors = corners.map(|at| u64::from(at) * 2 + 3);
            hash = hash.wrapping_add(factors.into_iter().fold(1, u64::wrapping_mul));
            let [a, b, c] = [a, b, c].map(|it| (it + Vec3::ZERO).to_array().map(f32::to_bits));
            for (from, to) in [(a, b), (b, c), (c, a)] {
                let (same, other) = (areas.insert((from, to), area), areas.get(&(to, from)));
                let cosine = other.map(|other| other.normalize().dot(normal));
                has_twins |= other.is_some_and(|it| it.distance(area) < 1e-4 * area.length());
                smooth += usize::from(cosine > Some(0.5));
                creases += usize::from(cosine.is_some_and(|it| it <= 0.5));
                folds += usize::from(same.is_some() || cosine.is_some_and(|it| it < -0.7));
            }
        }
    }
    // A box has two creases for each smooth joint. Scattered points have many folds too.
    let fits = folds * 16 <= smooth && creases <= 3 * smooth;
    // Two triangles of one area in one plane, as in a rectangle, hardly occur by chance.
    fits.then_some(((2 * smooth + 10 * usize::from(has_twins)) as Bits - 8.0 * folds as Bits, hash))
}

/// The reading of each class of uploads, and how much that explains.
fn plan(uploads: &[Upload<'_>], classes: &[u32]) -> (Vec<(u32, Verdict<usize>)>, Score) {
    let (mut verdicts, mut explained) = (Vec::new(), CHANCE);
    for (&value, class) in BTreeMap::from_iter(classes.iter().zip(uploads).into_group_map()) {
        let surfaces = |reading: usize| class.iter().map(move |it| it.surfaces[reading]);
        let score = |reading| {
            let offsets = class.iter().map(|it| it.part.header.time.offset);
            let fits = Score::of(offsets.zip(surfaces(reading).map(|it| it.is_some())));
            let bits = surfaces(reading).flatten().map(|it| it.0).sum();
            (reading, fits.clue(bits, "triangles meet edge to edge, and make a smooth surface"))
        };
        let readings = class.iter().map(|upload| upload.surfaces.len()).min().unwrap_or(0);
        let hashes = |reading| surfaces(reading).map(|it| it.map(|it| it.1));
        let verdict = judge((0..readings).map(score).collect(), &|&a, &b| hashes(a).eq(hashes(b)));
        let gain = |it: Surface| it.map_or(-2.0 * SURE, |it| it.0 + SURE);
        // Each class has a cost, or any word that varies would fit the noise.
        explained += verdict.finding().map_or(0.0, |&it| surfaces(it).map(gain).sum()) - 2.0;
        verdicts.push((value, verdict));
    }
    (verdicts, Score::default().bonus(explained))
}

fn choose(what: &str, readings: &[(Length, Form)], uploads: &[Upload<'_>], draft: &mut Draft) {
    let open = uploads.iter().filter(|upload| !upload.surfaces.is_empty());
    let Some(action) = open.clone().next().map(|upload| upload.part.action) else { return };
    let mut selectors = vec![(None, vec![0; uploads.len()])];
    let bits = [None].into_iter().chain((0..u32::BITS as usize).map(Some));
    for by @ (bit, source, word) in iproduct!(bits, 0..3, 1..MAX_WORDS) {
        let values = uploads.iter().map_while(|upload| upload.sources[source].get(word));
        let classes = values.map(|&it| bit.map_or(it, |bit| it >> bit & 1)).collect_vec();
        let is_small = classes.len() == uploads.len() && classes.iter().all(|&it| it < 1 << 16);
        if is_small && (2..=MAX_CASES).contains(&classes.iter().sorted().dedup().count()) {
            selectors.push((Some(by), classes));
        }
    }
    let plans = selectors.iter().unique_by(|it| &it.1).map(|&(by, ref classes)| {
        // One bit of an address could sort the uploads by chance. A length sorts them only until others are sent.
        let is_length = uploads.iter().map(|it| it.part.item_words as u32).eq(classes.clone());
        let is_weak = is_length || matches!(by, Some((Some(_), ..)));
        let (verdicts, score) = plan(uploads, classes);
        ((by, verdicts), score.bonus(if is_weak { -2.0 * SURE } else { 0.0 }))
    });
    let ((by, classes), _) = judge(plans.collect(), &|_, _| true).found.unwrap_or_default();

    let what = format!("action {action}'s {what}");
    let settings = |&reading: &usize| -> Vec<Setting> {
        let mut words = vec![set("indices", readings[reading].1.to_string())];
        match readings[reading].0 {
            Length::All => {}
            Length::Word(word) => words.push(number("length", word)),
            Length::Fixed(size) => words.push(inline("length", vec![number("value", size)])),
        }
        vec![inline("words", words)]
    };
    let line = |settings| (Table::Actions, inline(action, settings));
    let offer = |it: &usize| (readings[*it].1.to_string(), vec![line(settings(it))]);
    classes.iter().for_each(|it| draft.doubt(&it.1, &format!("the form of {what}"), &offer));
    let found = classes.iter().filter_map(|(_, verdict)| verdict.found.as_ref()).collect_vec();
    if let left @ 1.. = open.count() - found.iter().map(|it| it.1.records).sum::<usize>() {
        draft.doubts.push(format!("in {left} of its uploads, {what} show no surface"));
    }
    let Some((only, _)) = found.first() else { return };
    let variant = |(bit, source, word): (Option<usize>, usize, usize)| {
        let from = [None, Some("vertices"), Some("flush")][source].map(|it| set("from", it));
        let keys = [Some(number("word", word)), bit.map(|bit| number("bits", bit)), from];
        let by = inline("by", keys.into_iter().flatten().collect());
        let cases = classes.iter().map(|it| inline(it.0, it.1.finding().map_or(vec![], settings)));
        vec![inline("variant", [by].into_iter().chain(cases).collect())]
    };
    let forms = found.iter().map(|it| readings[it.0].1.to_string()).sorted().dedup().join(" and ");
    draft.found.push(format!("{forms} in action {action}"));
    let (table, setting) = line(by.map_or_else(|| settings(only), variant));
    draft.apply(table, setting, &found.iter().map(|it| it.1.evidence()).join("\n"));
}
