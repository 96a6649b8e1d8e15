//! The nodes and fields in which two frames differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use itertools::Itertools;
use vpxm_base::text::shortened;
use vpxm_raster::Light;
use vpxm_wire::scene::{Frame, Node, NodeTitle, Slot};

use super::matching::{Pairing, by_name, by_structure, is_present, named_by};
use crate::verdict::FieldChange;

const MAX_FIELDS: usize = 50;

/// The first differences, and how many there are. Nodes are matched by name, unless matching them by
/// structure leaves fewer.
pub fn differing_fields(frames: [&Frame; 2]) -> (Vec<FieldChange>, usize) {
    let named = Changes::between(frames, by_name(frames));
    let matched = (named.count > 0).then(|| Changes::between(frames, by_structure(frames)));
    let fewest = matched.filter(|it| it.count < named.count).unwrap_or(named);
    (fewest.first, fewest.count)
}

struct Changes<'a> {
    frames: [&'a Frame; 2],
    /// For a node of the expected frame, the same node in the actual one.
    partners: BTreeMap<Slot, Slot>,
    first: Vec<FieldChange>,
    count: usize,
}

impl<'a> Changes<'a> {
    fn between(frames: [&'a Frame; 2], pairing: Pairing) -> Self {
        let partners = pairing.iter().filter_map(|&[old, new]| old.zip(new)).collect();
        let mut list = Self { frames, partners, first: Vec::new(), count: 0 };
        let cameras = frames.map(|frame| frame.camera);
        if !list.is_one_node(frames.map(|frame| frame.view_node)) {
            list.add("view", cameras.map(|it| it.view.map(|name| name.to_string())));
        }
        list.add("rotation", cameras.map(|camera| spell(camera.rotation)));
        list.add("eye", cameras.map(|camera| spell(camera.eye)));
        list.name(|| "camera".into());
        let clocks = frames.map(|it| Some(it.source_number).filter(|&n| n != it.number));
        list.add("number before trimming", clocks.map(|it| it.map(|n| n.to_string())));
        list.add("rate", frames.map(|frame| spell(frame.frame_rate())));
        let lighting = frames.map(Frame::given_lighting);
        list.add("ambient", lighting.map(|it| spell(it?.ambient.to_array())));
        let light = |it: &Light| [it.colour, it.towards].map(|it| it.to_array());
        list.add("lights", lighting.map(|it| spell(it?.lights.iter().map(light).collect_vec())));
        list.name(|| "frame".into());
        for slots in pairing {
            match [0, 1].map(|side| Some(&frames[side].nodes[slots[side]?])) {
                [Some(old), Some(new)] => list.add_node([old, new]),
                nodes => list.add("exists", nodes.map(|node| spell(node.is_some()))),
            }
            list.name(|| title(frames, slots));
        }
        list
    }

    /// Says which node the changes since the last call are of.
    fn name(&mut self, title: impl Fn() -> String) {
        let unnamed = self.first.iter_mut().rev().take_while(|it| it.node.is_empty());
        unnamed.for_each(|change| change.node = title());
    }

    /// Whether both sides name the same node, or both name one that was never sent.
    fn is_one_node(&self, slots: [Option<Slot>; 2]) -> bool {
        let [Some(old), Some(new)] = slots else { return false };
        let is_absent = |side: usize, slot| !is_present(&self.frames[side].nodes[slot]);
        self.partners.get(&old) == Some(&new) || is_absent(0, old) && is_absent(1, new)
    }

    fn add(&mut self, field: &str, [expected, actual]: [Option<String>; 2]) {
        if expected != actual {
            self.count += 1;
            if self.first.len() < MAX_FIELDS {
                self.first.push(FieldChange {
                    node: String::new(),
                    field: field.into(),
                    expected,
                    actual,
                });
            }
        }
    }

    fn add_node(&mut self, nodes: [&Node; 2]) {
        self.add("type", nodes.map(|node| node.kind.map(|kind| kind.to_string())));
        self.add("hidden", nodes.map(|node| spell(node.hidden)));
        let fields = nodes.map(|node| BTreeMap::from_iter(node.fields.listed()));
        for &field in fields.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
            let values = fields.each_ref().map(|it| it.get(&field).cloned());
            match nodes.map(|node| named_by(node, field)) {
                named if self.is_one_node(named) => {}
                [Some(_), Some(_)] => self.add_names(&field.to_string(), values),
                _ => self.add(&field.to_string(), values),
            }
        }
        self.add("matrix", nodes.map(|node| spell(node.world.as_ref()?.to_cols_array_2d())));
        self.add_children(nodes);

        let uploads = nodes.map(|node| node.uploads.as_deref());
        let vertices = uploads.map(|it| Some(&*it?.vertices.as_ref()?.data));
        let words = vertices.map(|it| it.map(|it| (bytemuck::cast_slice(&it.floats), it.stride)));
        self.add_items("vertex", words.map(Option::unwrap_or_default), f32::from_bits);
        let polygons = uploads.map(|it| Some(&*it?.polygons.as_ref()?.data));
        let words = polygons.map(|it| it.map(|it| (&it.indices[..], it.length)));
        self.add_items("polygon", words.map(Option::unwrap_or_default), |index| index);
        let texels = uploads.map(|it| Some(&*it?.texels.as_ref()?.data));
        self.add("size", texels.map(|it| it.and_then(|it| spell([it.width(), it.height()]))));
        let words = texels.map(|it| it.map(|it| (it.texels(), 1)));
        self.add_items("texel", words.map(Option::unwrap_or_default), u32::to_le_bytes);
    }

    /// Lists those that only one side has. Their order does not count.
    fn add_children(&mut self, nodes: [&Node; 2]) {
        let [mut old, mut new] = [0, 1].map(|side| {
            let children = nodes[side].children().iter().map(|link| link.child);
            BTreeSet::from_iter(children.filter(|&it| is_present(&self.frames[side].nodes[it])))
        });
        old.retain(|child| !self.partners.get(child).is_some_and(|partner| new.remove(partner)));
        let names = [(0, old), (1, new)].map(|(side, slots)| {
            let names = slots.iter().map(|&slot| self.frames[side].nodes[slot].name).join(", ");
            (!slots.is_empty()).then(|| shortened(&names, 60))
        });
        self.add_names("children", names);
    }

    /// For nodes that are known to differ, though their names may be the same.
    fn add_names(&mut self, field: &str, [old, new]: [Option<String>; 2]) {
        self.add(field, [old.map(|names| format!("{names} in A")), new]);
    }

    /// Each side is words and the words to an item. Names the first item that differs.
    fn add_items<T: Debug>(&mut self, noun: &str, sides: [(&[u32], usize); 2], read: fn(u32) -> T) {
        if sides[0] == sides[1] {
            return;
        }
        let items = sides.map(|(words, each)| words.chunks(each.max(1)));
        self.add(&format!("{noun} count"), items.each_ref().map(|it| spell(it.len())));
        let [old, new] = items;
        let mut differing = old.zip(new).enumerate().filter(|(_, (old, new))| old != new);
        let Some((index, pair)) = differing.next() else { return };
        let others = match differing.count() {
            0 => String::new(),
            count => format!(" (and {count} more)"),
        };
        let values = <[_; 2]>::from(pair).map(|item| match item {
            &[word] => spell(read(word)),
            _ => spell(item.iter().map(|&word| read(word)).collect::<Vec<_>>()),
        });
        self.add(&format!("{noun} {index}{others}"), values);
    }
}

fn spell(value: impl Debug) -> Option<String> {
    Some(format!("{value:?}"))
}

/// As the actual side has it, if it does. A decoder's node goes by its path, or that of a draw that uses it.
fn title(frames: [&Frame; 2], slots: [Option<Slot>; 2]) -> String {
    let mut sides = (0..2).filter_map(|side| Some((frames[side], slots[side]?)));
    let (frame, slot) = sides.next_back().expect("one side has the node");
    let title = NodeTitle::of(&frame.nodes[slot]);
    if frame.is_decoded() {
        let leads_here = |&(draw, node): &(Slot, &Node)| {
            let used = std::iter::successors(Some(draw), |&it| frame.nodes[it].uses).take(4);
            node.world.is_some()
                && used.chain(node.children().iter().map(|it| it.child)).any(|it| it == slot)
        };
        let draw = frame.nodes.iter().find(leads_here).map_or(slot, |(draw, _)| draw);
        let label =
            frame.label_path(draw).or_else(|| frame.label_path(frame.nodes[draw].placed_by?));
        return NodeTitle { label, ..title }.to_string();
    }
    match sides.next().map(|(frame, slot)| frame.nodes[slot].name) {
        Some(old) if old != title.name => format!("{title} ({old} in A)"),
        _ => title.to_string(),
    }
}
