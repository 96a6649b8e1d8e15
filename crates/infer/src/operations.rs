//! Gives each action that was understood its line in the profile, and says what the others might be.

use std::collections::BTreeMap;

use itertools::Itertools;
use vpxm_wire::protocol::Role;

use crate::actions::{Meaning, Message, Reading};
use crate::draft::{Draft, Setting, Table, inline, number, set};
use crate::graph::Graph;
use crate::links::level;
use crate::pairs::Pairs;
use crate::sample::{Row, Sample};
use crate::score::{mostly, share};

/// The words of an unknown action that are searched for names.
const MAX_WORDS: usize = 32;

pub fn write(graph: &Graph<'_>, messages: &[Message<'_>], pairs: &Pairs, draft: &mut Draft) {
    let sample = graph.timeline.sample;
    // By sender: the `op` of a pair, and whether the parent is first.
    let mut links = BTreeMap::from([(None, ("attach", true))]);
    let accepted = graph.accepted.iter().filter(|it| it.message.is_some());
    links.extend(accepted.map(|it| (it.message, ("attach", !it.is_up))));
    for (sender, verdict) in &pairs.unlinks {
        let order = |(sender, is_same): &(_, bool)| Some(links.get(sender)?.1 == *is_same);
        let mut orders = verdict.finding().into_iter().flatten().filter_map(order);
        if let (Ok(parent_first), Some(index)) = (orders.all_equal_value(), *sender) {
            let name = messages[index].name();
            draft.doubts.extend(verdict.doubts(&name, &|_| "an unlink".into()));
            draft.found.push(format!("unlinks by {name}"));
            links.insert(*sender, ("detach", parent_first));
        }
    }

    for (action, own) in &messages.iter().enumerate().chunk_by(|(_, message)| message.action) {
        let (is_camera, mut cases, mut evidence) = (sample.is_camera(action), vec![], vec![]);
        for (index, message @ Message { verdict, case, .. }) in own {
            // The camera is known, and needs no line unless its action does more.
            let is_single = verdict.finding().is_some_and(|it| it.repeat.is_none());
            if is_camera && is_single && !message.poses_dcs(sample) {
                continue;
            }
            draft.doubt(verdict, &message.name(), &|reading| {
                let (name, settings) = describe(reading, None);
                let line = settings.filter(|_| case.is_none()).map(|it| inline(action, it));
                (name, Vec::from_iter(line.map(|line| (Table::Actions, line))))
            });
            let link = links.get(&Some(index)).copied();
            let found = verdict.found.as_ref().map(|(it, score)| (describe(it, link), score));
            let Some(((name, Some(settings)), score)) = found else {
                leave_unknown(sample, message, draft);
                continue;
            };
            draft.found.extend(link.is_none().then(|| format!("{} is {name}", message.name())));
            evidence.push(score.evidence());
            cases.push((*case, settings));
        }
        let settings = match cases.first() {
            None => continue,
            Some((None, settings)) => settings.clone(),
            Some((Some((word, _)), _)) => {
                let cases = cases.iter().map(|it| inline(it.0.unwrap_or_default().1, it.1.clone()));
                let mut keys = [number("by", *word)].into_iter().chain(cases).collect_vec();
                keys.extend(is_camera.then(|| inline("else", Vec::new())));
                let ignore = (!is_camera).then(|| set("op", "ignore"));
                ignore.into_iter().chain([inline("variant", keys)]).collect()
            }
        };
        draft.apply(Table::Actions, inline(action, settings), &evidence.join("\n"));
    }
}

/// A pair has no settings without the `link` that it was found to be.
fn describe(reading: &Reading<'_>, link: Option<(&str, bool)>) -> (String, Option<Vec<Setting>>) {
    let [a, b] = reading.words;
    let (name, op) = match reading.meaning {
        Meaning::Pose(place) => (format!("a pose with {}", place.describe().0), "pose"),
        Meaning::Delete => (format!("a delete of the node in word {a}"), "delete"),
        Meaning::Pair => {
            let orders = [["child", "parent"], ["parent", "child"]];
            let settings = link.map(|(op, it)| reading.settings(op, &orders[usize::from(it)]));
            return (format!("a link or an unlink of the nodes in words {a} and {b}"), settings);
        }
    };
    (name, Some(reading.settings(op, &["node"])))
}

/// One that names the nodes of paths could change the picture.
fn leave_unknown(sample: &Sample, message: &Message<'_>, draft: &mut Draft) {
    let (Message { action, rows, verdict, case }, name) = (message, message.name());
    let is_camera = sample.is_camera(*action);
    let named = |row: &Row, word: usize| sample.find(*row.words.get(word)?, row.time);
    let in_path = |id| !sample.is(id, Role::View) && level(sample.node(id).role) > Some(0);
    let words = usize::from(is_camera)..MAX_WORDS;
    let naming = share(rows, |row| words.clone().filter_map(|it| named(row, it)).any(in_path));
    let is_said = verdict.found.is_none() && !verdict.open.is_empty();
    if !is_said && naming > if is_camera { 0.0 } else { 0.25 } {
        draft.doubts.push(format!("{name} may link, move or delete nodes"));
    }
    let (mut evidence, mut options) = (format!("Unknown: {name}."), Vec::new());
    for word in words.filter(|&word| mostly(rows, |row| named(row, word).is_some())) {
        let kinds = rows.iter().filter_map(|row| named(row, word)).map(|id| sample.node(id).kind);
        let kinds = kinds.unique().map(|kind| sample.title(kind)).join(" or ");
        evidence += &format!("\nWord {word} names a live node of {kinds}.");
        let delete = vec![set("op", "delete"), inline("words", vec![number("node", word)])];
        let is_short = rows.iter().all(|row| row.words.len() <= 2);
        options.extend((is_short && verdict.found.is_none()).then_some(delete));
    }
    for (op, first) in [("attach", "parent"), ("attach", "sibling"), ("detach", "parent")] {
        let orders = [[first, "child"], ["child", first]];
        verdict.finding().inspect(|pair| options.extend(orders.map(|it| pair.settings(op, &it))));
    }
    options.push(vec![set("op", "ignore")]);
    for option in options.into_iter().filter(|_| !is_camera) {
        draft.offer(Table::Actions, case.is_none().then(|| inline(action, option)), &evidence);
    }
}
