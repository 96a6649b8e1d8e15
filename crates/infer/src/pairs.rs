//! Tells the actions that link a pair of nodes from those that unlink one.
//!
//! An action unlinks if every pair that it names was linked in an earlier frame, and is linked still.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::actions::{Meaning, Message};
use super::sample::{Id, Time};
use super::timeline::{Edge, Edges, Timeline};

/// An index into the messages, or `None` for `list_add`.
pub type Sender = Option<usize>;

pub struct Pairs {
    /// From the first node of each pair to the second.
    pub links: Vec<(Sender, Edges)>,
    pub unlinks: Vec<Unlink>,
}

pub struct Unlink {
    pub message: usize,
    /// Whose links it undoes, and whether it names the two nodes in the same order.
    pub undoes: BTreeSet<(Sender, bool)>,
    /// Some node was then deleted, or linked again.
    pub is_confirmed: bool,
}

#[derive(Clone, Copy)]
struct Event {
    time: Time,
    sender: Sender,
    nodes: [Id; 2],
}

impl Event {
    fn pair(self) -> [Id; 2] {
        let [a, b] = self.nodes;
        [a.min(b), a.max(b)]
    }
}

impl Pairs {
    pub fn new(timeline: &Timeline<'_>, messages: &[Message<'_>]) -> Self {
        let sample = timeline.sample;
        let mut events = Vec::new();
        for list_add in &sample.list_adds {
            let time = list_add.time;
            let find = |name| sample.find(name, time).or(sample.nodes_named(name).first().copied());
            let nodes = find(list_add.parent).zip(find(list_add.child));
            events.extend(nodes.map(|nodes| Event { time, sender: None, nodes: nodes.into() }));
        }
        for (index, message) in messages.iter().enumerate() {
            if let Meaning::Pair([a, b]) = &message.meaning {
                for (&(time, a), &(_, b)) in a.nodes.iter().zip(&b.nodes) {
                    events.push(Event { time, sender: Some(index), nodes: [a, b] });
                }
            }
        }
        events.sort_by_key(|event| event.time);

        let spans = play(&events, |sender| sender.is_some());
        let openers: BTreeSet<_> = spans.iter().map(|(opening, _)| opening.sender).collect();
        let mut closers: BTreeSet<_> = spans.iter().filter_map(|it| Some(it.1?.sender)).collect();
        closers.retain(|sender| !openers.contains(sender));
        let spans = play(&events, |sender| closers.contains(&sender));

        let edges = |sender: Sender| {
            let own = spans.iter().filter(|(opening, _)| opening.sender == sender);
            let edge = |&(opening, closing): &(Event, Option<Event>)| {
                let [parent, child] = opening.nodes;
                let when = timeline.during(opening.time, closing.map_or(Time::NEVER, |it| it.time));
                Edge { parent, child, when: when & timeline.alive(parent) & timeline.alive(child) }
            };
            (sender, own.map(edge).collect())
        };
        let mut last_linked = HashMap::default();
        spans.iter().for_each(|(it, _)| last_linked.extend(it.nodes.map(|id| (id, it.time))));
        let unlink = |&sender: &Sender| {
            let closed = spans.iter().filter_map(|&(opening, it)| Some((opening, it?)));
            let closed = closed.filter(|(_, closing)| closing.sender == sender);
            let goes_on = |closing: Event| {
                closing.nodes.iter().any(|&id| timeline.ends[id as usize] != Time::NEVER)
                    || closing.nodes.iter().all(|id| last_linked[id] > closing.time)
            };
            Some(Unlink {
                message: sender?,
                undoes: closed.clone().map(|(a, b)| (a.sender, a.nodes == b.nodes)).collect(),
                is_confirmed: closed.clone().any(|(_, closing)| goes_on(closing)),
            })
        };
        let linkers: BTreeSet<_> = events.iter().map(|it| it.sender).collect();
        Self {
            links: linkers.difference(&closers).copied().map(edges).collect(),
            unlinks: closers.iter().filter_map(unlink).collect(),
        }
    }
}

/// Each link, with the event that undid it.
fn play(events: &[Event], may_close: impl Fn(Sender) -> bool) -> Vec<(Event, Option<Event>)> {
    let mut spans = Vec::<(Event, Option<Event>)>::new();
    let mut open = HashMap::<_, usize>::default();
    for &event in events {
        match open.get(&event.pair()).map(|&index| &mut spans[index]) {
            Some((opening, closing)) => {
                let is_later = opening.time.frame < event.time.frame;
                if may_close(event.sender) && opening.sender != event.sender && is_later {
                    *closing = Some(event);
                    open.remove(&event.pair());
                }
            }
            None => {
                open.insert(event.pair(), spans.len());
                spans.push((event, None));
            }
        }
    }
    spans
}
