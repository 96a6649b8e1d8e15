//! Tells the actions that link a pair of nodes from those that unlink one.
//!
//! An action unlinks if the pairs that it names were linked in an earlier frame, and are linked still.

use foldhash::HashMap;
use itertools::Itertools;

use crate::actions::{Meaning, Message};
use crate::sample::{Id, Time};
use crate::score::{Score, Verdict, judge};
use crate::timeline::{Edge, Edges, Timeline};

/// An index into the messages, or `None` for `list_add`.
pub type Sender = Option<usize>;
/// Whose links an action undoes, and whether it names their nodes in the same order.
type Undone = Vec<(Sender, bool)>;

#[derive(Clone, Copy)]
struct Event {
    sender: Sender,
    time: Time,
    nodes: [Id; 2],
}

pub struct Pairs {
    /// The links of `list_add`; and by message, from the first node of each pair to the second.
    pub listed: Edges,
    pub links: Vec<(usize, Edges)>,
    pub unlinks: Vec<(Sender, Verdict<Undone>)>,
}

impl Pairs {
    pub fn new(timeline: &Timeline<'_>, messages: &[Message<'_>]) -> Self {
        let listed = |(time, nodes)| Event { sender: None, time, nodes };
        let mut events = timeline.sample.listed().map(listed).collect_vec();
        for (sender, message) in (0..).map(Some).zip(messages) {
            let entries = message.entries(|meaning| meaning == Meaning::Pair).iter();
            events.extend(entries.map(|it| Event { sender, time: it.time, nodes: it.nodes }));
        }
        events.sort_by_key(|event| event.time);

        let spans = play(&events, &|sender| sender.is_some());
        let unlink = |sender: Sender| {
            let opened = spans.iter().map(|it| it.0).filter(|it| it.sender == sender);
            let closed = spans.iter().filter_map(|&(opening, it)| Some(opening).zip(it));
            let closed = closed.filter(|(_, closing)| closing.sender == sender);
            let undoes = closed.clone().map(|(a, b)| (a.sender, a.nodes == b.nodes)).collect_vec();
            let mut nodes = closed.clone().flat_map(|(_, closing)| closing.nodes);
            let is_deleted = nodes.any(|id| timeline.ends[id as usize] != Time::NEVER);
            let fits = closed.map(|(_, closing)| (closing.time.offset, true));
            let score = Score::of(fits.chain(opened.map(|it| (it.time.offset, false))))
                .clue_if(!undoes.is_empty(), 14.0, "its pairs were linked in an earlier frame")
                .clue_if(is_deleted, 8.0, "a node is then deleted");
            (sender, judge(vec![(undoes, score)], &|_, _| true))
        };
        let senders = events.iter().map(|event| event.sender).unique().sorted();
        let unlinks = senders.clone().map(unlink).filter(|it| it.1.found.is_some()).collect_vec();
        let is_unlink = |sender: Sender| unlinks.iter().any(|it| it.0 == sender);

        let spans = play(&events, &is_unlink);
        let edge = |&(Event { time, nodes: [parent, child], .. }, end): &(Event, Option<Event>)| {
            let when = timeline.during(time, end.map_or(Time::NEVER, |it| it.time));
            let when = when & timeline.alive(parent) & timeline.alive(child);
            Edge { parent, child, when, offset: time.offset }
        };
        let edges = |sender| spans.iter().filter(|it| it.0.sender == sender).map(edge).collect();
        let links = senders.flatten().filter(|&it| !is_unlink(Some(it)));
        let links = links.map(|message| (message, edges(Some(message)))).collect();
        Self { listed: edges(None), links, unlinks }
    }
}

/// Each link, with the event that undid it.
fn play(events: &[Event], closes: &dyn Fn(Sender) -> bool) -> Vec<(Event, Option<Event>)> {
    let (mut spans, mut open) = (Vec::new(), HashMap::default());
    for &event @ Event { sender, time, nodes: [a, b] } in events {
        let pair = (a.min(b), a.max(b));
        let index = *open.entry(pair).or_insert_with(|| {
            spans.push((event, None));
            spans.len() - 1
        });
        let (opening, closing) = &mut spans[index];
        if closes(sender) && opening.sender != sender && opening.time.frame < time.frame {
            *closing = Some(event);
            open.remove(&pair);
        }
    }
    spans
}
