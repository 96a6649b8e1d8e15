//! Where the position lies in a vertex of each size. It is first, unless those words are no floats.

use std::collections::BTreeMap;

use itertools::Itertools;
use vpxm_wire::protocol::as_float;

use crate::draft::{Draft, Table, number};
use crate::floats::{Range, ranges, triple};
use crate::sample::Sample;
use crate::score::{Bits, CHANCE, Score, judge, mostly, share};

/// The position's first word, by the words in a vertex.
pub type Positions = BTreeMap<usize, usize>;

pub fn find(sample: &Sample, draft: &mut Draft) -> Positions {
    let parts = sample.meshes().map(|(vertices, _)| vertices).filter(|part| part.item_words > 3);
    let mut positions = Positions::new();
    for (size, parts) in BTreeMap::from_iter(parts.into_group_map_by(|part| part.item_words)) {
        let uploads = parts.iter().map(|it| it.data.chunks_exact(size).collect_vec()).collect_vec();
        let (all, by_upload) = (uploads.concat(), uploads.iter().map(|it| ranges(it)));
        let is_unit = |&at: &usize| mostly(&all, |it| (triple(it, at).length() - 1.0).abs() < 0.02);
        let (words, normals) = (ranges(&all), (0..size - 2).filter(is_unit).collect_vec());
        let is_plain = |at: usize| {
            let in_normal = normals.iter().any(|&first| (first..first + 3).contains(&at));
            in_normal || !words[at].is_float || words[at].is_within(0.0, 1.0)
        };
        let has_floats = |all: &[Range], at: usize| all[at..at + 3].iter().all(|it| it.is_float);
        // Another field takes the place of a word or two, in nearly every vertex. Bad numbers do not.
        let is_other =
            |all: &[&[u32]], at: usize| share(all, |it| as_float(it[at]).is_none()) > 0.9;
        let others = |all: &[&[u32]]| (0..3).filter(|&at| is_other(all, at)).count();
        let impossible = uploads.iter().filter(|it| matches!(others(it), 1 | 2)).count();
        let candidate = |at: usize| {
            let offsets = parts.iter().map(|part| part.header.time.offset);
            let others = (at..at + 3).filter(|&word| !is_plain(word)).count() as Bits;
            let score = Score::of(offsets.zip(by_upload.clone().map(|it| has_floats(&it, at))))
                .clue(others * (CHANCE + 1.0), "they are no colour, normal or texture coordinates")
                .clue_if(impossible > 0, CHANCE + 4.0, "the first three words are not all floats");
            (at, score.only_if(impossible == parts.len()))
        };
        let starts = (1..size - 2).take_while(|&at| is_plain(at - 1));
        let starts = starts.filter(|&at| impossible > 0 || has_floats(&words, at));
        let verdict = judge(starts.map(candidate).collect(), &|_, _| false);
        let what = format!("the position in action {}", parts[0].action);
        draft.take(&verdict, &what, &|&at| {
            let line = (Table::Vertices, number(format!("{size}.position"), at));
            (format!("a position at word {at} in vertices of {size} words"), vec![line])
        });
        let position = *positions.entry(size).or_insert(verdict.finding().copied().unwrap_or(0));
        if let Some(&word) = normals.iter().find(|word| word.abs_diff(position) >= 3) {
            let setting = number(format!("{size}.normal"), word);
            draft.offer(Table::Vertices, Some(setting), "A normal? It is a unit vector.");
        }
    }
    positions
}
