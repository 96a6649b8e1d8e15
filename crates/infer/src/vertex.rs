//! Finds where the position lies in a vertex of each size.
//!
//! It is first, unless what is first looks like a normal, a colour or texture coordinates, and three floats
//! further on span far more.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use glam::Vec3;
use itertools::Itertools;

use super::draft::{Draft, Table};
use super::sample::{Part, Sample, as_float};

/// The position's first word, by words a vertex.
pub struct Positions(BTreeMap<usize, usize>);

impl Positions {
    pub fn of(&self, vertices: &Part) -> Vec<Vec3> {
        let first = self.0.get(&vertices.item_words).copied().unwrap_or(0);
        let all = vertices.data.chunks_exact(vertices.item_words);
        all.map(|vertex| triple(vertex, first)).collect()
    }
}

fn triple(vertex: &[u32], first: usize) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| f32::from_bits(vertex[first + axis])))
}

/// What one word of a vertex holds.
#[derive(Clone, Copy)]
struct Column {
    is_float: bool,
    low: f32,
    high: f32,
    /// The sum of its range in each upload.
    extent: f32,
    /// Whether a unit vector always starts here.
    is_unit: bool,
}

fn columns(part: &Part) -> Vec<Column> {
    let vertices = part.data.chunks_exact(part.item_words);
    let column = |word: usize| {
        let values = vertices.clone().map(|vertex| f32::from_bits(vertex[word]));
        let (low, high) =
            values.fold((f32::MAX, f32::MIN), |(low, high), it| (low.min(it), high.max(it)));
        let is_unit = |vertex| (triple(vertex, word).length() - 1.0).abs() < 0.02;
        Column {
            is_float: vertices.clone().all(|vertex| as_float(vertex[word]).is_some()),
            low,
            high,
            extent: high - low,
            is_unit: word + 3 <= part.item_words && vertices.clone().all(is_unit),
        }
    };
    (0..part.item_words).map(column).collect()
}

fn merged(mut all: Vec<Column>, more: &Vec<Column>) -> Vec<Column> {
    for (all, more) in all.iter_mut().zip(more) {
        all.is_float &= more.is_float;
        all.is_unit &= more.is_unit;
        (all.low, all.high) = (all.low.min(more.low), all.high.max(more.high));
        all.extent += more.extent;
    }
    all
}

/// The position's first word, and whether all before it is plainly something else.
fn position(columns: &[Column]) -> (usize, bool) {
    let extent = |at: usize| columns[at..at + 3].iter().map(|it| it.extent).sum::<f32>();
    let in_normal =
        |word: usize| columns[word.saturating_sub(2)..=word].iter().any(|it| it.is_unit);
    // No attribute is a single float that varies.
    let is_lone = |side: &mut dyn Iterator<Item = &Column>| {
        side.take_while(|it| it.is_float).exactly_one().is_ok_and(|only| only.extent > 0.0)
    };
    let fits = |&at: &usize| {
        columns[at..at + 3].iter().all(|it| it.is_float)
            && !is_lone(&mut columns[..at].iter().rev())
            && (at == 0 || !is_lone(&mut columns[at + 3..].iter()))
    };
    let key = |at: usize| (extent(at), (at..at + 3).filter(|&word| !in_normal(word)).count());
    let starts = (0..columns.len() - 2).filter(fits).filter(|&at| at == 0 || !columns[at].is_unit);
    let best = starts.rev().max_by(|&a, &b| key(a).partial_cmp(&key(b)).unwrap_or(Ordering::Equal));
    let Some(best @ 1..) = best else { return (0, true) };
    let is_plain = |word: usize| {
        let Column { is_float, low, high, .. } = columns[word];
        !is_float || in_normal(word) || (low >= 0.0 && high <= 1.0)
    };
    let is_small = |word: usize| columns[word].extent * 12.0 < extent(best);
    let is_signed = columns[best.max(3)..best + 3].iter().any(|it| it.low < 0.0);
    let could_be_first = fits(&0)
        && !columns[0].is_unit
        && extent(best) < 2.0 * columns[..best.min(3)].iter().map(|it| it.extent).sum::<f32>();
    match (0..best).all(is_plain) {
        true if !could_be_first => (best, is_signed || !fits(&0) || columns[0].is_unit),
        false if is_signed && (0..best).all(|word| is_plain(word) || is_small(word)) => {
            (best, false)
        }
        _ => (0, !is_signed),
    }
}

pub fn find(sample: &Sample) -> (Positions, Draft) {
    let mut by_size = BTreeMap::<usize, Vec<Vec<Column>>>::new();
    for part in sample.meshes.iter().filter_map(|mesh| mesh.vertices.as_ref()) {
        if part.item_words > 3 && part.items >= 3 {
            by_size.entry(part.item_words).or_default().push(columns(part));
        }
    }
    let (mut positions, mut draft) = (BTreeMap::new(), Draft::default());
    for (size, uploads) in by_size {
        let all = uploads[1..].iter().fold(uploads[0].clone(), merged);
        let (first, is_sure) = position(&all);
        let is_elsewhere =
            |it: &Vec<Column>| it[first].is_unit != all[first].is_unit && position(it).0 != first;
        if !is_sure
            || uploads.iter().any(is_elsewhere)
            || all[first..first + 3].iter().any(|it| !it.is_float) && first > 0
        {
            let doubt =
                format!("in vertices of {size} words, the position may not lie at word {first}");
            draft.doubts.push(doubt);
        }
        if first > 0 {
            positions.insert(size, first);
            draft.found.push(format!("a position at word {first} in vertices of {size} words"));
            let evidence = "These three floats span far more than the words before them.";
            draft.apply(Table::Vertices, format!("{size}.position = {first}"), evidence);
        }
        if let Some(word) = (0..size).find(|&word| all[word].is_unit && word.abs_diff(first) >= 3) {
            let evidence = "A normal? It is always a unit vector.";
            draft.offer(Table::Vertices, format!("{size}.normal = {word}"), evidence);
        }
    }
    (Positions(positions), draft)
}
