//! Works out how the scene is placed: the matrices, the graph, and the actions that change them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use vpxm_base::text::counted;
use vpxm_wire::protocol::{NodeType, Role};

use super::actions::{self, Meaning, Message, Names};
use super::census::Census;
use super::draft::{Draft, Line, Table, inline, variant};
use super::graph::Graph;
use super::links::{self, Candidate, Linkage, Slot};
use super::matrix::{self, Observation, Reading};
use super::pairs::{Pairs, Sender, Unlink};
use super::sample::{Sample, as_float};
use super::timeline::{Column, Edges, Timeline};

const IGNORE: &str = "op = \"ignore\"";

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
    let only = readings.iter().exactly_one().ok();
    let mut messages = actions::messages(sample, only.map(|reading| reading.place));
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
    write_matrix(sample, &readings, &mut draft, &mut taken);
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
        for (parent_first, edges) in [(true, edges.clone()), (false, edges.reversed())] {
            if links::is_downward(sample, &edges) {
                let linkage = Linkage::Action { message, parent_first };
                candidates.push(Candidate { linkage, edges });
            }
        }
    }
    let graph = Graph::build(&timeline, listed, &candidates);
    let census = Census::take(&graph);

    let ops = BTreeMap::new();
    let mut writer =
        Writer { graph: &graph, census: &census, messages: &messages, draft, taken, ops };
    let poses_dcs = writer.poses();
    writer.links(&columns);
    writer.back_pointers(&columns);
    writer.open_links();
    writer.removals(&pairs);
    writer.actions();
    let Writer { mut draft, taken, .. } = writer;
    if readings.is_empty() && !poses_dcs {
        draft.doubts.insert(0, "no matrix was found".into());
    } else if readings.is_empty() && has_varying_floats(sample) {
        draft
            .doubts
            .insert(0, "floats vary in the dcs struct, but no matrix was found there".into());
    }
    if census.placed_geogroups == 0 {
        draft.doubts.push("no links lead from a dcs to a geogroup".into());
    }
    draft.doubts.extend(census.doubts.iter().cloned());
    let total = counted(census.geogroups, "geogroup");
    let evidence = format!("Links lead from a dcs to {} of {total}.", census.placed_geogroups);
    draft.apply(Table::Scene, format!("draw = \"{}\"", census.draw), &evidence);
    let has_matrix = readings.len() == 1 || (readings.is_empty() && poses_dcs);
    let places_scene = has_matrix && census.placed_geogroups > 0;
    columns.retain(|column| !taken.contains(&(column.kind, column.word)));
    Placement { draft, places_scene, census, taken, columns }
}

fn struct_matrices(sample: &Sample) -> Vec<Reading> {
    let Some(kind) = sample.kind_of(Role::Dcs) else { return Vec::new() };
    let observations: Vec<_> =
        sample.flushes(kind).map(|row| Observation { words: &row.words, before: None }).collect();
    matrix::find(&observations, |word| !sample.is_known_word(kind, word))
}

fn write_matrix(
    sample: &Sample,
    readings: &[Reading],
    draft: &mut Draft,
    taken: &mut BTreeSet<Slot>,
) {
    let Some(kind) = sample.kind_of(Role::Dcs) else { return };
    taken.extend(readings.iter().flat_map(|it| it.place.words()).map(|word| (kind, word)));
    let line = |reading: &Reading, lead: &str| {
        let fields = reading.place.fields().into_iter().map(|field| format!("words.{field}"));
        Line::new(Table::Type(kind), fields, format!("{lead}{}", reading.evidence))
    };
    match readings {
        [] => {}
        [reading] => {
            draft.applied.push(line(reading, ""));
            draft.found.push(reading.place.describe());
            draft.doubts.extend(reading.doubts("the dcs struct"));
        }
        rivals => {
            draft.offered.extend(rivals.iter().map(|reading| line(reading, "A rival matrix. ")));
            let places = rivals.iter().map(|it| it.place.describe()).join(" or ");
            draft.doubts.push(format!("rival matrices: {places}"));
        }
    }
}

fn has_varying_floats(sample: &Sample) -> bool {
    let mut rows = sample.kind_of(Role::Dcs).into_iter().flat_map(|kind| sample.flushes(kind));
    let Some(first) = rows.next() else { return false };
    let differ = |(&a, &b): (&u32, &u32)| a != b && as_float(a).and(as_float(b)).is_some();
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
        let linkage = &self.graph.candidates[candidate].linkage;
        linkage.describe(|kind| self.kind_name(kind), |it| self.messages[it].name())
    }

    /// The first few of these candidates, as "a or b".
    fn describe_any(&self, candidates: &[usize]) -> String {
        candidates.iter().take(4).map(|&it| self.describe(it)).join(" or ")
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
            let ([reading], name) = (&readings[..], message.name()) else { continue };
            let known = message.camera_place(sample);
            match known {
                Some(known) if known == reading.place => {}
                Some(_) => {
                    let place = reading.place.describe();
                    self.draft.doubts.push(format!("{name} may hold {place} for a dcs"));
                }
                None if moves_dcs || is_camera || !has_camera => {
                    self.draft.doubts.extend(reading.doubts(&name))
                }
                None => continue,
            }
            let poses = counted(nodes.nodes.len(), "pose");
            let evidence =
                format!("{poses}, each with the name of a live dcs or view. {}", reading.evidence);
            self.ops.insert(index, (nodes.pose(known.unwrap_or(reading.place)), evidence));
            self.draft.found.push(format!("poses in {name}"));
            poses_dcs |= moves_dcs;
        }
        poses_dcs
    }

    fn link_settings(&self, op: &str, message: usize, parent_first: bool) -> Vec<String> {
        let Meaning::Pair([a, b]) = &self.messages[message].meaning else { return Vec::new() };
        let (parent, child) = if parent_first { (a, b) } else { (b, a) };
        Names::settings(op, &[("parent", parent), ("child", child)], Vec::new())
    }

    fn links(&mut self, columns: &[Column]) {
        #[derive(Default)]
        struct TypeLinks {
            settings: BTreeSet<String>,
            /// The words of its `links`.
            words: Vec<usize>,
            evidence: String,
        }
        let (graph, sample) = (self.graph, self.sample());
        let mut ways = Vec::from_iter(sample.list_adds.first().map(|_| "list_add".to_owned()));
        let (mut types, mut applied) = (BTreeMap::<_, TypeLinks>::new(), BTreeSet::new());
        for &index in graph.accepted.iter().rev() {
            let Candidate { linkage, edges } = &graph.candidates[index];
            let (links, way) = (counted(edges.len(), "link"), self.describe(index));
            match linkage {
                &Linkage::Action { message, parent_first } => {
                    let settings = self.link_settings("attach", message, parent_first);
                    let evidence = format!(
                        "It makes {links} that nothing else makes, and only in this order."
                    );
                    self.ops.insert(message, (settings, evidence));
                }
                _ if !edges.iter().any(|edge| self.census.is_used(edge.parent)) => continue,
                Linkage::Down(kind, words) => types.entry(*kind).or_default().words.extend(words),
                _ => {
                    for (kind, setting) in linkage.settings() {
                        types.entry(kind).or_default().settings.insert(setting);
                    }
                }
            }
            if let Some(&(kind, _)) = linkage.slots().first() {
                types.entry(kind).or_default().evidence +=
                    &format!("By {way}: {links}, and no name that is not a node's.\n");
            }
            applied.extend(linkage.slots());
            ways.push(way);
        }
        self.draft.found.push(format!("links by {}", ways.join(", ")));
        for &kind in &self.census.instances {
            let evidence = "It stands between a dcs and a model.";
            self.draft.apply(Table::Type(kind), "role = \"instance\"", evidence);
        }
        for (kind, TypeLinks { mut settings, mut words, evidence }) in types {
            words.sort_unstable();
            settings.extend((!words.is_empty()).then(|| format!("links = {words:?}")));
            let shortest = sample.shortest_flush(kind);
            let is_short = applied.iter().any(|&(it, word)| it == kind && word >= shortest);
            let least_bytes = is_short.then(|| format!("least_bytes = {}", shortest * 4));
            let settings = settings.into_iter().chain(least_bytes);
            self.draft.applied.push(Line::new(Table::Type(kind), settings, evidence));
        }
        if columns.iter().any(|it| it.has_all_ones && applied.contains(&(it.kind, it.word))) {
            let evidence = "Links hold this where they name no node.";
            self.draft.apply(Table::Scene, "null = 0xFFFFFFFF", evidence);
        }
        self.taken.extend(applied);
    }

    /// A word that names its node's parent at every moment says nothing new.
    fn back_pointers(&mut self, columns: &[Column]) {
        let (graph, sample) = (self.graph, self.sample());
        let mut unused = BTreeMap::<NodeType, Vec<usize>>::new();
        for column in columns.iter().filter(|it| !self.taken.contains(&(it.kind, it.word))) {
            let is_child = |id| sample.node(id).kind == column.kind;
            let parents: Edges = graph.edges.iter().filter(|edge| is_child(edge.child)).collect();
            let parents = parents.reversed();
            let of_named_kind = parents
                .iter()
                .filter(|it| column.named_kinds.contains(&sample.node(it.child).kind));
            let in_array = graph.accepted_linkages().any(|linkage| match *linkage {
                Linkage::Counted(kind, repeat) => {
                    kind == column.kind && repeat.first <= column.word
                }
                _ => false,
            });
            if column.edges.len() > 2 && !in_array && of_named_kind.eq(column.edges.iter()) {
                unused.entry(column.kind).or_default().push(column.word);
            }
        }
        for (kind, words) in unused {
            self.taken.extend(words.iter().map(|&word| (kind, word)));
            let evidence = "It always names the node's parent, which is known already.";
            self.draft.apply(Table::Type(kind), format!("unused = {words:?}"), evidence);
        }
    }

    fn open_links(&mut self) {
        let graph = self.graph;
        for set in &graph.rivals {
            self.draft.doubts.push(format!("rival links: {}", self.describe_any(set)));
        }
        for &(winner, other) in &graph.contested {
            let [winner, other] = [winner, other].map(|it| self.describe(it));
            self.draft.doubts.push(format!("{other} may be right in place of {winner}"));
        }
        let is_field = |index: &usize| !graph.candidates[*index].linkage.is_action();
        let unproved: Vec<_> = graph.unproved.iter().copied().filter(is_field).collect();
        if !unproved.is_empty() {
            let ways = self.describe_any(&unproved);
            self.draft.doubts.push(format!("there may be more links, by {ways}"));
        }
        if self.census.instances.len() > 1 {
            let kinds = self.census.instances.iter().join(" and ");
            let doubt = format!("types {kinds} all lead from a dcs to a model, and all are drawn");
            self.draft.doubts.push(doubt);
        }
        let rivals =
            graph.rivals.iter().flatten().copied().filter(is_field).map(|it| ("A rival", it));
        for (lead, index) in rivals.chain(unproved.iter().map(|&it| ("Unproved", it))) {
            let Candidate { linkage, edges } = &graph.candidates[index];
            let (links, way) = (counted(edges.len(), "link"), self.describe(index));
            for (kind, setting) in linkage.settings() {
                self.draft.offer(Table::Type(kind), setting, &format!("{lead}: {links} by {way}."));
            }
            self.taken.extend(linkage.slots());
        }
    }

    fn removals(&mut self, pairs: &Pairs) {
        let graph = self.graph;
        let parent_first = |sender: Sender| match sender {
            None => Some(true),
            Some(sender) => graph.accepted_linkages().find_map(|linkage| match *linkage {
                Linkage::Action { message, parent_first } if message == sender => {
                    Some(parent_first)
                }
                _ => None,
            }),
        };
        for &Unlink { message, ref undoes, is_confirmed } in &pairs.unlinks {
            let mut orders = undoes
                .iter()
                .filter_map(|&(sender, is_same)| Some(parent_first(sender)? == is_same));
            let Ok(parent_first) = orders.all_equal_value() else { continue };
            let evidence = "Every pair that it names was linked in an earlier frame.".into();
            self.ops
                .insert(message, (self.link_settings("detach", message, parent_first), evidence));
            let name = self.messages[message].name();
            self.draft.found.push(format!("unlinks by {name}"));
            if !is_confirmed {
                self.draft.doubts.push(format!("nothing confirms that {name} unlinks"));
            }
        }
        for (index, message) in self.messages.iter().enumerate() {
            let Meaning::Delete { nodes, reused } = &message.meaning else { continue };
            let count = counted(nodes.nodes.len(), "node");
            let evidence = format!(
                "It is the last record to name {count}, and {reused} of those names are used again."
            );
            self.ops.insert(index, (nodes.delete(), evidence));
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
            let own = self.messages.iter().enumerate().filter(|(_, it)| it.action == action);
            let (mut cases, mut evidence) = (Vec::new(), Vec::new());
            for (index, message) in own {
                if let Some((settings, reason)) = self.ops.get(&index) {
                    cases.push((message.case, settings));
                    evidence.push(reason);
                    continue;
                }
                open.extend(self.may_place(message, records.is_camera).then(|| message.name()));
                let has_rivals = matches!(&message.meaning, Meaning::Pose { readings, .. } if readings.len() > 1);
                if !records.is_camera || has_rivals {
                    self.draft.offered.extend(self.offers(index, records.count));
                }
            }
            let settings = match cases[..] {
                [] => continue,
                [(None, settings), ..] => settings.clone(),
                [(Some((word, _)), _), ..] => {
                    let cases =
                        cases.iter().map(|(case, it)| (case.unwrap_or_default().1, inline(*it)));
                    vec![IGNORE.into(), variant(word, cases)]
                }
            };
            let evidence = evidence.into_iter().join("\n");
            self.draft.applied.push(Line::new(Table::Action(action), settings, evidence));
        }
        if !open.is_empty() {
            let actions = open.iter().take(8).join(" or ");
            self.draft.doubts.push(format!("{actions} may link or move nodes"));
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
    fn offers(&self, index: usize, records: usize) -> Vec<Line> {
        let (sample, message) = (self.sample(), &self.messages[index]);
        let lengths = BTreeSet::from_iter(message.rows.iter().map(|row| row.words.len() * 4));
        let sizes = lengths.first().into_iter().chain(lengths.last()).dedup().join(" to ");
        let (name, records) = (message.name(), counted(records, "record"));
        let mut evidence = format!("Unknown: {name}, in {records} of {sizes} bytes.");
        let names = message.names(sample, None, |_| true);
        for names in &names {
            let kinds = BTreeSet::from_iter(names.nodes.iter().map(|it| sample.node(it.1).kind));
            let kinds = kinds.into_iter().map(|kind| self.kind_name(kind)).join(" or ");
            evidence += &format!("\nWord {} always names a live {kinds}.", names.word);
        }
        let mut options = match (&message.meaning, names.first()) {
            (Meaning::Pose { nodes, readings }, _) => {
                readings.iter().map(|it| nodes.pose(it.place)).collect()
            }
            (Meaning::Pair(_), _) => {
                let orders =
                    [("attach", true), ("attach", false), ("detach", true), ("detach", false)];
                orders.map(|(op, parent_first)| self.link_settings(op, index, parent_first)).into()
            }
            (_, Some(nodes)) if lengths.last() <= Some(&8) => vec![nodes.delete()],
            _ => Vec::new(),
        };
        options.push(vec![IGNORE.into()]);
        options.retain(|_| message.case.is_none());
        let table = Table::Action(message.action);
        let options = options.into_iter().map(|settings| Line::new(table, settings, ""));
        [Line::new(table, [], evidence)].into_iter().chain(options).collect()
    }
}
