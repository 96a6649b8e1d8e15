//! Works out how the scene is placed: the matrices, the graph, and the actions that change them.

use std::collections::BTreeSet;

use itertools::Itertools;
use vpxm_wire::protocol::Role;

use crate::actions::{self, Meaning, Message, first_poses};
use crate::draft::{Draft, Table, number, numbers, set};
use crate::entries::Entry;
use crate::floats::ranges;
use crate::graph::Graph;
use crate::links::{self, Candidate, Column, Slot};
use crate::pairs::Pairs;
use crate::place::Place;
use crate::sample::Sample;
use crate::score::{Score, Verdict, judge};
use crate::timeline::Timeline;
use crate::{census, matrix, operations};

#[derive(Default)]
pub struct Placement {
    /// Whether the scene can be drawn through its dcs nodes.
    pub places_scene: bool,
    /// The words of structs that have a meaning now.
    pub taken: BTreeSet<Slot>,
    /// The words that hold names.
    pub columns: Vec<Column>,
}

impl Placement {
    pub fn find(sample: &Sample, draft: &mut Draft) -> Self {
        let mut placement = Self::default();
        let Some(dcs) = sample.kind_of(Role::Dcs) else { return placement };
        // Flushes and poses are evidence for each other.
        let mut matrix = find_matrix(sample, &[]);
        let messages = actions::messages(sample, &matrix);
        if !matrix.is_sure {
            matrix = find_matrix(sample, &messages);
        }
        draft.take(&matrix, &format!("the matrix of {}", sample.title(dcs)), &|place| {
            let (name, fields) = place.describe();
            let line = |(key, value)| (Table::Type(dcs), set(format!("words.{key}"), value));
            (name, fields.into_iter().map(line).collect())
        });
        let words = matrix.found.iter().chain(&matrix.open).flat_map(|(place, _)| place.words());
        placement.taken.extend(words.map(|word| (dcs, word)));
        let is_posed = messages.iter().any(|message| message.poses_dcs(sample));
        let varies = ranges(&sample.flushes(dcs)).iter().any(|range| range.varies());
        if matrix.found.is_none() && matrix.open.is_empty() && (varies || !is_posed) {
            draft.doubts.push(format!("no matrix was found in {}", sample.title(dcs)));
        }

        let deletes = messages.iter().flat_map(|it| it.entries(|it| it == Meaning::Delete));
        let timeline = Timeline::new(sample, deletes.map(|entry| (entry.time, entry.nodes[0])));
        let (columns, mut candidates) = links::propose(&timeline, &placement.taken);
        let pairs = Pairs::new(&timeline, &messages);
        for (index, edges) in pairs.links.iter().cloned() {
            // A field may only record what an action did.
            let (name, fit) = (messages[index].name(), Score::default().bonus(12.0));
            let down = Candidate { name, message: Some(index), edges, fit, ..Candidate::default() };
            let (name, edges) = (format!("{} (child first)", down.name), down.edges.reversed());
            candidates.extend([down.clone(), Candidate { name, is_up: true, edges, ..down }]);
        }
        let before = draft.found.len();
        let graph = Graph::new(&timeline, &pairs.listed).grown(&candidates, draft);
        let ways = draft.found.drain(before..).rev().join(", ");
        draft.found.extend((!ways.is_empty()).then(|| format!("links {ways}")));
        placement.columns = columns;
        placement.describe_structs(&graph, draft);
        operations::write(&graph, &messages, &pairs, draft);
        let has_matrix = matrix.found.is_some() || (is_posed && matrix.open.is_empty());
        placement.places_scene = census::take(&graph, has_matrix, draft);
        placement
    }

    /// What the links by field need besides, and the words that only repeat a link.
    fn describe_structs(&mut self, graph: &Graph<'_>, draft: &mut Draft) {
        let sample = graph.timeline.sample;
        for &(kind, word) in graph.accepted.iter().flat_map(|candidate| &candidate.slots) {
            let shortest = sample.flushes(kind).iter().map(|words| words.len()).min().unwrap_or(0);
            if self.taken.insert((kind, word)) && word >= shortest {
                let least = number("least_bytes", shortest * 4);
                draft.apply(Table::Type(kind), least, "Some flushes end before the last link.");
            }
        }
        if self.columns.iter().any(|it| it.has_all_ones && self.taken.contains(&it.slot)) {
            let null = set("null", i64::from(u32::MAX));
            draft.apply(Table::Scene, null, "Links hold this where they name no node.");
        }
        for Column { slot: (kind, word), edges, kinds, .. } in &self.columns {
            let parents = graph.timeline.nodes(*kind).flat_map(|id| graph.upwards.from(id));
            let parents = parents.filter(|it| kinds.contains(&sample.node(it.child).kind));
            let is_same = graph.upwards.includes(edges) && edges.includes(&parents.collect());
            if is_same && edges.iter().len() > 2 && self.taken.insert((*kind, *word)) {
                let evidence = "It always names the node's parent, which is known already.";
                draft.apply(Table::Type(*kind), numbers("unused", &[*word]), evidence);
            }
        }
    }
}

/// Each flush is compared with the first pose after it.
fn find_matrix(sample: &Sample, messages: &[Message<'_>]) -> Verdict<Place> {
    let (mut all, mut sequels) = (Vec::new(), Vec::new());
    for &id in sample.of_role(Role::Dcs) {
        let rows = sample.node(id).flushes.iter();
        all.extend(rows.map(|row| Entry { time: row.time, words: &row.words, nodes: [id; 2] }));
    }
    for Message { verdict, .. } in messages {
        let Some(reading) = verdict.finding() else { continue };
        for (entry, flush) in first_poses(sample, &reading.entries) {
            let sequel = reading.pose(entry).map(|pose| (flush, pose));
            sequels.extend(sequel.map(|it| matrix::sequel(it, verdict.is_sure)));
        }
    }
    let agrees = |a: &Place, b: &Place| all.iter().all(|it| a.read(it.words) == b.read(it.words));
    judge(matrix::candidates(&all, &sequels, &[0, 1]), &agrees)
}
