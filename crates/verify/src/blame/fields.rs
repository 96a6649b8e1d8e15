//! The nodes and fields in which two frames differ. Nodes are matched by name.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use vpxm_wire::protocol::NodeName;
use vpxm_wire::scene::{Frame, Node};

use crate::verdict::{FieldChange, node_title};

const MAX_FIELDS: usize = 50;

/// The first differences, and how many there are.
pub fn differing_fields(expected: &Frame, actual: &Frame) -> (Vec<FieldChange>, usize) {
    let mut list = Changes::default();
    let cameras = [expected, actual].map(|frame| frame.camera);
    list.add("camera", "view", cameras.map(|camera| camera.view.map(|name| name.to_string())));
    list.add("camera", "rotation", cameras.map(|camera| spell(camera.rotation)));
    list.add("camera", "eye", cameras.map(|camera| spell(camera.eye)));
    let clocks = [expected, actual].map(|it| Some(it.source_number).filter(|&n| n != it.number));
    list.add("frame", "number before trimming", clocks.map(|it| it.map(|n| n.to_string())));

    let [old, new] = [expected, actual].map(by_name);
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        match [old.get(name), new.get(name)] {
            [Some(old), Some(new)] => list.add_node([(expected, old), (actual, new)]),
            nodes => {
                let title = title(nodes.into_iter().flatten().next().expect("one side has it"));
                list.add(&title, "exists", nodes.map(|node| Some(node.is_some().to_string())));
            }
        }
    }
    (list.first, list.count)
}

#[derive(Default)]
struct Changes {
    first: Vec<FieldChange>,
    count: usize,
}

impl Changes {
    fn add(&mut self, node: &str, field: &str, [expected, actual]: [Option<String>; 2]) {
        if expected != actual {
            self.count += 1;
            if self.first.len() < MAX_FIELDS {
                self.first.push(FieldChange {
                    node: node.into(),
                    field: field.into(),
                    expected,
                    actual,
                });
            }
        }
    }

    fn add_node(&mut self, sides: [(&Frame, &Node); 2]) {
        let nodes = sides.map(|side| side.1);
        let title = &title(nodes[1]);
        self.add(title, "type", nodes.map(|node| node.kind.map(|kind| kind.to_string())));
        self.add(title, "hidden", nodes.map(|node| spell(node.hidden)));
        if nodes[0].fields != nodes[1].fields {
            let fields = nodes.map(|node| BTreeMap::from_iter(node.fields.listed()));
            for field in fields.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
                self.add(
                    title,
                    &field.to_string(),
                    fields.each_ref().map(|it| it.get(field).cloned()),
                );
            }
        }
        let children = sides.map(|(frame, node)| {
            node.children().iter().map(|link| frame.nodes[link.child].name.0).collect::<Vec<_>>()
        });
        self.add_items(title, "child", children.each_ref().map(|it| (&it[..], 1)), |name| name);

        let uploads = nodes.map(|node| node.uploads.as_deref());
        let vertices = uploads.map(|it| Some(&*it?.vertices.as_ref()?.data));
        let words = vertices.map(|it| it.map(|it| (bytemuck::cast_slice(&it.floats), it.stride)));
        self.add_items(title, "vertex", words.map(Option::unwrap_or_default), f32::from_bits);
        let polygons = uploads.map(|it| Some(&*it?.polygons.as_ref()?.data));
        let words = polygons.map(|it| it.map(|it| (&it.indices[..], it.length)));
        self.add_items(title, "polygon", words.map(Option::unwrap_or_default), |index| index);
        let texels = uploads.map(|it| Some(&*it?.texels.as_ref()?.data));
        self.add(
            title,
            "size",
            texels.map(|it| it.and_then(|it| spell([it.width(), it.height()]))),
        );
        let words = texels.map(|it| it.map(|it| (it.texels(), 1)));
        self.add_items(title, "texel", words.map(Option::unwrap_or_default), u32::to_le_bytes);
    }

    /// Each side is words and the words to an item. Names the first item that differs.
    fn add_items<T: Debug>(
        &mut self,
        node: &str,
        noun: &str,
        sides: [(&[u32], usize); 2],
        read: fn(u32) -> T,
    ) {
        if sides[0] == sides[1] {
            return;
        }
        let items = sides.map(|(words, each)| words.chunks(each.max(1)));
        self.add(node, &format!("{noun} count"), items.each_ref().map(|it| spell(it.len())));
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
        self.add(node, &format!("{noun} {index}{others}"), values);
    }
}

fn spell(value: impl Debug) -> Option<String> {
    Some(format!("{value:?}"))
}

fn by_name(frame: &Frame) -> BTreeMap<NodeName, &Node> {
    let nodes = frame.nodes.iter().map(|(_, node)| node);
    nodes
        .filter(|node| node.exists() || !node.children().is_empty())
        .map(|it| (it.name, it))
        .collect()
}

fn title(node: &Node) -> String {
    let role = node.role.map_or("node".into(), |role| role.to_string());
    node_title(&role, node.name, node.label.as_deref())
}
