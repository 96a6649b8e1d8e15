//! Decodes a flush: a node's fields and links.

use std::borrow::Cow;

use super::Pass;
use super::action::{Arguments, Rotation};
use crate::capture::Payload;
use crate::protocol::profile::{Context, Reading, Words};
use crate::protocol::{
    Back, Billboard, Field, Fields, Flush, NodeLayout, NodeName, Subject, Value,
};

/// Fills in all but the label. `pose` gets any parts of a pose, other than a dcs's whole matrix.
#[inline(always)]
pub fn decode_fields(
    layout: &NodeLayout,
    payload: Payload<'_>,
    context: &mut Context<'_>,
    flush: &mut Flush<'_>,
    pose: impl FnOnce(Option<Rotation>, Option<[f32; 3]>),
) {
    let (words, null) = (&layout.words, context.null);
    flush.visit(
        #[inline(always)]
        |field, value| match value {
            _ if !words.has(field) => {}
            Value::Floats(floats) => _ = words.fill(field, payload, context, floats),
            Value::OptionalColour(colour) => *colour = words.floats(field, payload, context),
            Value::Matrix(_) if layout.has_pose_in_parts => {}
            Value::Matrix(rows) => _ = words.fill(field, payload, context, rows.as_flattened_mut()),
            value => {
                let Some(word) = words.word(field, payload, context) else { return };
                set_word(value, word, null);
            }
        },
    );
    add_links(&layout.links, payload, context, flush);
    if let Some(repeat) = &layout.repeat {
        for start in repeat.starts(payload, context) {
            add_links(&repeat.entry.links, Payload(&payload.0[start * 4..]), context, flush);
        }
    }

    flush.keeps_pose =
        !(words.has(Field::Matrix) || words.has(Field::Rotation) && words.has(Field::Position));
    if layout.has_pose_in_parts {
        match (&mut flush.fields, Arguments::of(words, payload).pose(context)) {
            (Fields::Dcs { matrix, .. }, (Some([x, y, z]), Some(position))) => {
                *matrix = [x, y, z, position]
            }
            (_, (None, None)) => {}
            (_, (rotation, position)) => pose(rotation, position),
        }
    }
    if !context.trace.borrowed.is_empty() {
        flush.borrowed = std::mem::take(&mut context.trace.borrowed);
        flush.borrowed.dedup();
    }
}

impl Pass<'_, '_> {
    /// Watches the bits of a flush that nothing reads. Without a layout, the action's words count as read.
    #[inline(always)]
    pub fn watch_flush(&mut self, flush: &Flush<'_>, action: &Words, layout: Option<&NodeLayout>) {
        let (words, payload) = (layout.map_or(action, |it| &it.words), self.record.payload);
        if words.explained.covers(payload.word_count()) {
            return;
        }
        let mut explained = Cow::Borrowed(&words.explained);
        if let Some(repeat) = layout.and_then(|it| it.repeat.as_ref()) {
            for start in repeat.starts(payload, &mut self.context) {
                for span in repeat.entry.links.iter().flat_map(Reading::spans) {
                    let words = start + span.words.start..start + span.words.end;
                    explained.to_mut().insert(words, span.mask);
                }
            }
        }
        explained.outside(payload, usize::MAX, &mut self.watch.unread);
        self.watch.compare(
            (Subject::Type(flush.kind), words.id),
            Some(flush.node),
            &mut self.reporter,
        );
    }
}

#[inline(always)]
fn set_word(value: Value<'_>, word: u32, null: NodeName) {
    let named = Some(NodeName(word)).filter(|&name| name != null);
    match value {
        Value::Name(name) => *name = NodeName(word),
        Value::OptionalName(name) => *name = named,
        Value::Back(back) => *back = named.map_or(Back::Culled, Back::Material),
        Value::Flag(flag) => *flag = word != 0,
        Value::Billboard(billboard) => {
            *billboard = [Billboard::None, Billboard::Y, Billboard::Origin][word as usize]
        }
        Value::Floats(_) | Value::OptionalColour(_) | Value::Matrix(_) => {}
    }
}

#[inline(always)]
fn add_links(
    links: &[Reading],
    payload: Payload<'_>,
    context: &mut Context<'_>,
    flush: &mut Flush<'_>,
) {
    for link in links {
        let name = link.word(payload, context).map(NodeName);
        flush.links.extend(name.filter(|&name| name != context.null));
    }
}
