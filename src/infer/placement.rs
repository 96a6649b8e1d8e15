//! Works out how the scene is placed: the matrices, the graph, and the actions that change them.

use std::collections::{BTreeMap, BTreeSet};

use super::actions::{self, Meaning, Message, Names};
use super::census::Census;
use super::draft::{Draft, Line, Table, inline, joined};
use super::graph::Graph;
use super::links::{self, Candidate, Linkage, Slot};
use super::matrix::{self, Observation, Place, Reading};
use super::pairs::{Pairs, Sender};
use super::sample::Sample;
use super::timeline::{Column, Edges, Timeline};
use crate::capture::Action;
use crate::protocol::{NodeType, Role};
use crate::text::counted;

pub struct Placement {
    /// The matrices and the links, which apply only together.
    pub draft: Draft,
    pub places_scene: bool,
    pub census: Census,
    /// The words of structs that have a meaning now, or that rivals claim.
    pub taken: BTreeSet<Slot>,
    /// The other words that hold names.
    pub columns: Vec<Column>,
}

pub fn find(sample: &Sample) -> Placement {
    let (mut draft, mut taken) = (Draft::default(), BTreeSet::new());
    let mut readings = struct_matrices(sample);
    let only =
        |readings: &[Reading]| readings.first().filter(|_| readings.len() == 1).map(|it| it.place);
    let mut messages = actions::messages(sample, only(&readings));
    if let [reading] = &mut readings[..]
        && reading.assumes_rows
        && let Some(agrees) = messages.iter().find_map(|message| message.agrees_with_flush(sample))
    {
        reading.assumes_rows = false;
        reading.evidence += " Only in this order do the poses follow on from it.";
        if !agrees {
            reading.place = reading.place.transposed();
            messages = actions::messages(sample, Some(reading.place));
        }
    }
    let matrix = write_matrix(sample, &readings, &mut draft, &mut taken);
    let deletes = messages.iter().flat_map(|message| match &message.meaning {
        Meaning::Delete { nodes, .. } => &nodes.nodes[..],
        _ => &[],
    });
    let timeline = Timeline::new(sample, deletes.copied());
    let free = |kind, word| !sample.is_known_word(kind, word) && !taken.contains(&(kind, word));
    let mut columns = timeline.columns(free);

    let pairs = Pairs::new(&timeline, &messages);
    let (mut listed, mut candidates) =
        (Edges::default(), links::by_field(&timeline, &columns, free));
    for (sender, edges) in &pairs.links {
        let Some(message) = *sender else {
            listed = edges.clone();
            continue;
        };
        let both = [(true, edges.clone()), (false, edges.reversed())].into_iter();
        let both = both.filter(|(_, edges)| links::is_downward(sample, edges));
        candidates.extend(both.map(|(parent_first, edges)| Candidate {
            linkage: Linkage::Action { message, parent_first },
            edges,
        }));
    }
    let graph = Graph::build(&timeline, listed, &candidates);
    let census = Census::take(&graph);

    let mut writer = Writer {
        graph: &graph,
        census: &census,
        messages: &messages,
        draft,
        taken,
        ops: BTreeMap::new(),
    };
    let poses_dcs = writer.poses();
    writer.links(&columns, !sample.list_adds.is_empty());
    writer.removals(&pairs);
    writer.actions();
    let Writer { mut draft, taken, .. } = writer;
    match matrix {
        Err(None) if !poses_dcs => draft.doubts.insert(0, "no matrix was found".into()),
        Err(None) if has_varying_floats(sample) => draft
            .doubts
            .insert(0, "floats vary in the dcs struct, but no matrix was found there".into()),
        Err(Some(ref rivals)) => draft.doubts.insert(0, rivals.clone()),
        _ => {}
    }
    if census.placed_geogroups == 0 {
        draft.doubts.push("no links lead from a dcs to a geogroup".into());
    }
    draft.doubts.extend(census.doubts.iter().cloned());
    let total = counted(census.geogroups, "geogroup");
    let evidence = format!("Links lead from a dcs to {} of {total}.", census.placed_geogroups);
    draft.applied.push(Line::new(Table::Scene, [format!("draw = \"{}\"", census.draw)], evidence));
    let has_matrix = matrix.is_ok() || (matrix == Err(None) && poses_dcs);
    columns.retain(|column| !taken.contains(&(column.kind, column.word)));
    Placement {
        draft,
        places_scene: has_matrix && census.placed_geogroups > 0,
        census,
        taken,
        columns,
    }
}

fn struct_matrices(sample: &Sample) -> Vec<Reading> {
    let Some(kind) = sample.kind_of(Role::Dcs) else { return Vec::new() };
    let observations: Vec<_> =
        sample.flushes(kind).map(|row| Observation { words: &row.words, before: None }).collect();
    matrix::find(&observations, |word| !sample.is_known_word(kind, word))
}

/// The error is the doubt that rivals raise, or `None` if there is no matrix.
fn write_matrix(
    sample: &Sample,
    readings: &[Reading],
    draft: &mut Draft,
    taken: &mut BTreeSet<Slot>,
) -> Result<Place, Option<String>> {
    let kind = sample.kind_of(Role::Dcs).ok_or(None)?;
    taken.extend(readings.iter().flat_map(|it| it.place.words()).map(|word| (kind, word)));
    let line = |reading: &Reading, lead: &str| {
        let fields = reading.place.fields().into_iter().map(|field| format!("words.{field}"));
        Line::new(Table::Type(kind), fields, format!("{lead}{}", reading.evidence))
    };
    match readings {
        [] => Err(None),
        [reading] => {
            draft.applied.push(line(reading, ""));
            draft.found.push(reading.place.describe());
            draft.doubts.extend(reading.doubts("the dcs struct"));
            Ok(reading.place)
        }
        rivals => {
            draft.offered.extend(rivals.iter().map(|reading| line(reading, "A rival matrix. ")));
            Err(Some(format!(
                "rival matrices: {}",
                joined(rivals.iter().map(|it| it.place.describe()), " or ")
            )))
        }
    }
}

fn has_varying_floats(sample: &Sample) -> bool {
    let mut rows = sample.kind_of(Role::Dcs).into_iter().flat_map(|kind| sample.flushes(kind));
    let Some(first) = rows.next() else { return false };
    let differ = |(&a, &b): (&u32, &u32)| {
        a != b && [a, b].map(super::sample::as_float).iter().all(Option::is_some)
    };
    rows.any(|row| row.words.iter().zip(&first.words).any(differ))
}

/// Turns what was found into lines.
struct Writer<'a> {
    graph: &'a Graph<'a>,
    census: &'a Census,
    messages: &'a [Message<'a>],
    draft: Draft,
    taken: BTreeSet<Slot>,
    /// By message: its settings, and the evidence for them. Without settings it is as `rel410` has it.
    ops: BTreeMap<usize, (Vec<String>, String)>,
}

impl<'a> Writer<'a> {
    fn sample(&self) -> &'a Sample {
        self.graph.timeline.sample
    }

    fn kind_name(&self, kind: NodeType) -> String {
        match self.census.instances.contains(&kind) {
            true => format!("instance (type {kind})"),
            false => self.sample().kind_name(kind),
        }
    }

    fn describe(&self, candidate: usize) -> String {
        self.graph.candidates[candidate]
            .linkage
            .describe(|kind| self.kind_name(kind), |it| self.messages[it].name())
    }

    /// Returns whether any dcs is posed.
    fn poses(&mut self) -> bool {
        let sample = self.sample();
        let has_camera = sample.actions.values().any(|records| records.is_camera);
        let mut poses_dcs = false;
        for (index, message) in self.messages.iter().enumerate() {
            let Meaning::Pose { nodes, readings } = &message.meaning else { continue };
            let (is_camera, moves_dcs) =
                (sample.actions[&message.action].is_camera, nodes.names_any(sample, Role::Dcs));
            if is_camera && !moves_dcs && nodes.repeat.is_none() && message.case.is_none() {
                continue;
            }
            let known = message.camera_place(sample);
            let (place, doubts) = match (&readings[..], known) {
                ([reading], Some(known)) => (
                    known,
                    Vec::from_iter((reading.place != known).then(|| {
                        format!(
                            "{} may hold {} for a dcs",
                            message.name(),
                            reading.place.describe()
                        )
                    })),
                ),
                ([reading], _) if moves_dcs || is_camera || !has_camera => {
                    (reading.place, reading.doubts(&message.name()))
                }
                _ => continue,
            };
            let entries = counted(nodes.nodes.len(), "pose");
            let evidence = format!(
                "{entries}, each with the name of a live dcs or view. {}",
                readings[0].evidence
            );
            self.ops.insert(
                index,
                (Names::settings("pose", &[("node", nodes)], place.fields()), evidence),
            );
            self.draft.found.push(format!("poses in {}", message.name()));
            self.draft.doubts.extend(doubts);
            poses_dcs |= moves_dcs;
        }
        poses_dcs
    }

    fn link_settings(&self, op: &str, message: usize, parent_first: bool) -> Vec<String> {
        let Meaning::Pair([a, b]) = &self.messages[message].meaning else { return Vec::new() };
        let (parent, child) = if parent_first { (a, b) } else { (b, a) };
        Names::settings(op, &[("parent", parent), ("child", child)], Vec::new())
    }

    fn links(&mut self, columns: &[Column], has_lists: bool) {
        let (graph, sample) = (self.graph, self.sample());
        let mut ways = Vec::from_iter(has_lists.then(|| "list_add".to_owned()));
        let mut settings = BTreeMap::<NodeType, (Vec<String>, Vec<usize>, String)>::new();
        let mut applied = BTreeSet::new();
        for &index in graph.accepted.iter().rev() {
            let Candidate { linkage, edges } = &graph.candidates[index];
            let links = counted(edges.iter().len(), "link");
            match linkage {
                &Linkage::Action { message, parent_first } => {
                    let evidence = format!(
                        "It makes {links} that nothing else makes, and only in this order."
                    );
                    self.ops.insert(
                        message,
                        (self.link_settings("attach", message, parent_first), evidence),
                    );
                }
                _ if !edges.iter().any(|edge| self.census.is_used(edge.parent)) => continue,
                Linkage::Down(kind, words) => settings.entry(*kind).or_default().1.extend(words),
                _ => way
                    .settings()
                    .into_iter()
                    .for_each(|(kind, it)| settings.entry(kind).or_default().0.push(it)),
            }
            if let Some(&(kind, _)) = linkage.slots().first() {
                let evidence = format!(
                    "By {}: {links}, and no name that is not a node's.\n",
                    self.describe(index)
                );
                settings.entry(kind).or_default().2 += &evidence;
            }
            applied.extend(linkage.slots());
            ways.push(self.describe(index));
        }
        self.draft.found.push(format!("links by {}", joined(ways, ", ")));
        for &kind in &self.census.instances {
            let evidence = "It stands between a dcs and a model.";
            self.draft.applied.push(Line::new(
                Table::Type(kind),
                ["role = \"instance\"".into()],
                evidence,
            ));
        }
        for (kind, (mut lines, mut words, evidence)) in settings {
            words.sort_unstable();
            lines.extend((!words.is_empty()).then(|| format!("links = {words:?}")));
            lines.sort();
            lines.dedup();
            let shortest = sample.flushes(kind).map(|row| row.words.len()).min().unwrap_or(0);
            let is_short = applied.iter().any(|&(it, word)| it == kind && word >= shortest);
            lines.extend(is_short.then(|| format!("least_bytes = {}", shortest * 4)));
            self.draft.applied.push(Line::new(Table::Type(kind), lines, evidence));
        }
        if columns.iter().any(|it| it.has_all_ones && applied.contains(&(it.kind, it.word))) {
            let evidence = "Links hold this where they name no node.";
            self.draft.applied.push(Line::new(
                Table::Scene,
                ["null = 0xFFFFFFFF".into()],
                evidence,
            ));
        }
        self.taken.extend(applied);
        self.back_pointers(columns);
        self.open_links();
    }

    /// A word that names its node's parent at every moment says nothing new.
    fn back_pointers(&mut self, columns: &[Column]) {
        let (graph, sample) = (self.graph, self.sample());
        let mut unused = BTreeMap::<NodeType, Vec<usize>>::new();
        let counted_arrays: Vec<_> = graph
            .accepted
            .iter()
            .filter_map(|&it| match graph.candidates[it].linkage {
                Linkage::Counted(kind, repeat) => Some((kind, repeat.first)),
                _ => None,
            })
            .collect();
        for column in columns.iter().filter(|it| !self.taken.contains(&(it.kind, it.word))) {
            let is_child = |id| sample.node(id).kind == column.kind;
            let parents: Edges = graph.edges.iter().filter(|edge| is_child(edge.child)).collect();
            let parents = parents.reversed();
            let of_named_kind = parents
                .iter()
                .filter(|it| column.named_kinds.contains(&sample.node(it.child).kind));
            let in_array = counted_arrays
                .iter()
                .any(|&(kind, first)| kind == column.kind && first <= column.word);
            if column.edges.iter().len() > 2 && !in_array && of_named_kind.eq(column.edges.iter()) {
                unused.entry(column.kind).or_default().push(column.word);
            }
        }
        for (kind, words) in unused {
            self.taken.extend(words.iter().map(|&word| (kind, word)));
            let evidence = "It always names the node's parent, which is known already.";
            self.draft.applied.push(Line::new(
                Table::Type(kind),
                [format!("unused = {words:?}")],
                evidence,
            ));
        }
    }

    fn open_links(&mut self) {
        let graph = self.graph;
        for set in &graph.rivals {
            let ways = joined(set.iter().take(4).map(|&it| self.describe(it)), " or ");
            self.draft.doubts.push(format!("rival links: {ways}"));
        }
        for &(winner, other) in &graph.contested {
            let doubt = format!(
                "{} may be right in place of {}",
                self.describe(other),
                self.describe(winner)
            );
            self.draft.doubts.push(doubt);
        }
        let is_field =
            |index: &usize| !matches!(graph.candidates[*index].linkage, Linkage::Action { .. });
        let unproved: Vec<_> = graph.unproved.iter().copied().filter(is_field).collect();
        if !unproved.is_empty() {
            let ways = joined(unproved.iter().take(4).map(|&it| self.describe(it)), " or ");
            self.draft.doubts.push(format!("there may be more links, by {ways}"));
        }
        if self.census.instances.len() > 1 {
            let kinds = joined(&self.census.instances, " and ");
            self.draft
                .doubts
                .push(format!("types {kinds} all lead from a dcs to a model, and all are drawn"));
        }
        let rivals =
            graph.rivals.iter().flatten().copied().filter(is_field).map(|it| ("A rival", it));
        for (lead, index) in rivals.chain(unproved.iter().map(|&it| ("Unproved", it))) {
            let Candidate { linkage, edges } = &graph.candidates[index];
            let evidence = format!(
                "{lead}: {} by {}.",
                counted(edges.iter().len(), "link"),
                self.describe(index)
            );
            let lines = way
                .settings()
                .into_iter()
                .map(|(kind, it)| Line::new(Table::Type(kind), [it], &evidence));
            self.draft.offered.extend(lines);
            self.taken.extend(linkage.slots());
        }
    }

    fn removals(&mut self, pairs: &Pairs) {
        let graph = self.graph;
        let parent_first = |sender: Sender| match sender {
            None => Some(true),
            Some(sender) => {
                graph.accepted.iter().find_map(|&it| match graph.candidates[it].linkage {
                    Linkage::Action { message, parent_first } if message == sender => {
                        Some(parent_first)
                    }
                    _ => None,
                })
            }
        };
        for unlink in &pairs.unlinks {
            let orders = unlink
                .undoes
                .iter()
                .filter_map(|&(sender, is_same)| Some(parent_first(sender)? == is_same));
            let &[parent_first] = &Vec::from_iter(BTreeSet::from_iter(orders))[..] else {
                continue;
            };
            let evidence = "Every pair that it names was linked in an earlier frame.".into();
            self.ops.insert(
                unlink.message,
                (self.link_settings("detach", unlink.message, parent_first), evidence),
            );
            let name = self.messages[unlink.message].name();
            self.draft.found.push(format!("unlinks by {name}"));
            if !unlink.is_confirmed {
                self.draft.doubts.push(format!("nothing confirms that {name} unlinks"));
            }
        }
        for (index, message) in self.messages.iter().enumerate() {
            let Meaning::Delete { nodes, reused } = &message.meaning else { continue };
            let count = counted(nodes.nodes.len(), "node");
            let evidence = format!(
                "It is the last record to name {count}, and {reused} of those names are used again."
            );
            self.ops.insert(
                index,
                (Names::settings("delete", &[("node", nodes)], Vec::new()), evidence),
            );
            self.draft.found.push(format!("deletes by {}", message.name()));
            if *reused == 0 {
                self.draft.doubts.push(format!("nothing confirms that {} deletes", message.name()));
            }
        }
    }

    /// A line for each action, with its cases as a variant; and what is left of the others.
    fn actions(&mut self) {
        let sample = self.sample();
        let mut open = Vec::new();
        for (&action, records) in &sample.actions {
            let own: Vec<_> =
                (0..self.messages.len()).filter(|&it| self.messages[it].action == action).collect();
            let known: Vec<_> = own
                .iter()
                .filter_map(|it| Some((&self.messages[*it], self.ops.get(it)?)))
                .collect();
            let evidence = joined(known.iter().map(|(_, op)| &op.1), "\n");
            match known[..] {
                [] => {}
                [(Message { case: None, .. }, (settings, _)), ..] => self
                    .draft
                    .applied
                    .push(Line::new(Table::Action(action), settings.clone(), evidence)),
                [(&Message { case: Some((word, _)), .. }, _), ..] => {
                    let case = |(it, op): &(&Message<'_>, &(Vec<String>, String))| {
                        format!("{} = {}", it.case.unwrap_or_default().1, inline(&op.0))
                    };
                    let cases = [format!("by = {word}")].into_iter().chain(known.iter().map(case));
                    let settings =
                        ["op = \"ignore\"".into(), format!("variant = {}", inline(cases))];
                    self.draft.applied.push(Line::new(Table::Action(action), settings, evidence));
                }
            }
            for &index in own.iter().filter(|it| !self.ops.contains_key(it)) {
                let message = &self.messages[index];
                if self.may_place(message, records.is_camera) {
                    open.push(message.name());
                }
                if !records.is_camera
                    || matches!(message.meaning, Meaning::Pose { ref readings, .. } if readings.len() > 1)
                {
                    let offers = self.offers(action, index, records.count);
                    self.draft.offered.extend(offers);
                }
            }
        }
        if !open.is_empty() {
            self.draft
                .doubts
                .push(format!("{} may link or move nodes", joined(open.iter().take(8), " or ")));
        }
    }

    /// Whether most of its records name a node that places things.
    fn may_place(&self, message: &Message<'_>, is_camera: bool) -> bool {
        let sample = self.sample();
        let places = |id| {
            sample.node(id).role == Some(Role::Dcs)
                || self.census.instances.contains(&sample.node(id).kind)
        };
        let names_one = |word: usize| {
            let named =
                message.rows.iter().filter_map(|row| sample.find(*row.words.get(word)?, row.time));
            let (rows, count) = (message.rows.len(), named.filter(|&id| places(id)).count());
            count * 2 > rows || (count > 0 && is_camera && word > 0)
        };
        match &message.meaning {
            Meaning::Pose { nodes, .. } => {
                !is_camera || nodes.repeat.is_some() || nodes.names_any(sample, Role::Dcs)
            }
            _ => (usize::from(is_camera)..32).any(names_one),
        }
    }

    /// What an action that is still unknown might be.
    fn offers(&self, action: Action, index: usize, records: usize) -> Vec<Line> {
        let (sample, message) = (self.sample(), &self.messages[index]);
        let lengths = BTreeSet::from_iter(message.rows.iter().map(|row| row.words.len() * 4));
        let sizes = joined(
            BTreeSet::from_iter([lengths.first(), lengths.last()].into_iter().flatten()),
            " to ",
        );
        let mut evidence = format!(
            "Unknown: {}, in {} of {sizes} bytes.",
            message.name(),
            counted(records, "record")
        );
        let names = message.names(sample, None, |_| true);
        for names in &names {
            let kinds = BTreeSet::from_iter(names.nodes.iter().map(|it| sample.node(it.1).kind));
            let kinds = joined(kinds.into_iter().map(|kind| self.kind_name(kind)), " or ");
            evidence += &format!("\nWord {} always names a live {kinds}.", names.word);
        }
        let mut options = match (&message.meaning, names.first()) {
            (Meaning::Pose { nodes, readings }, _) => readings
                .iter()
                .map(|it| Names::settings("pose", &[("node", nodes)], it.place.fields()))
                .collect(),
            (Meaning::Pair(_), _) => {
                let orders =
                    [("attach", true), ("attach", false), ("detach", true), ("detach", false)];
                orders.map(|(op, parent_first)| self.link_settings(op, index, parent_first)).into()
            }
            (_, Some(nodes)) if lengths.last() <= Some(&8) => {
                vec![Names::settings("delete", &[("node", nodes)], Vec::new())]
            }
            _ => Vec::new(),
        };
        options.push(vec!["op = \"ignore\"".into()]);
        options.retain(|_| message.case.is_none());
        let about = Line::new(Table::Action(action), [], evidence);
        [about]
            .into_iter()
            .chain(options.into_iter().map(|it| Line::new(Table::Action(action), it, "")))
            .collect()
    }
}
