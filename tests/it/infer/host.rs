//! Sends a scene in a layout, byte by byte. It shares no code with the decoder or the encoder.

use std::collections::BTreeSet;

use fastrand::Rng;
use glam::{Mat4, Vec3};

use super::layout::{
    CAMERA, Hinges, Junk, Layout, Lead, Names, Poses, Runs, SIBLING, Trap, UNLINK, Way, Word,
};
use super::scene::{FRAMES, Kind, Link, Scene, Shape};

/// What the host has sent of a node.
#[derive(Clone, Copy, Default)]
pub struct Sent {
    /// Or 0 while it has none.
    pub name: u32,
    /// The action that sent its matrix last, if that was no flush.
    pub posed_by: Option<u32>,
}

struct Host<'a> {
    scene: &'a Scene,
    layout: &'a Layout,
    bytes: Vec<u8>,
    frame: usize,
    /// By node: its name, or 0 while it has none; and the words whose change calls for a flush.
    names: Vec<u32>,
    flushed: Vec<Option<Vec<u32>>>,
    posed_by: Vec<Option<u32>>,
}

/// The capture, and by frame and node what it holds.
pub fn write(scene: &Scene, layout: &Layout) -> (Vec<u8>, Vec<Vec<Sent>>) {
    let count = scene.nodes.len();
    let mut host = Host {
        scene,
        layout,
        bytes: Vec::new(),
        frame: 0,
        names: vec![0; count],
        flushed: vec![None; count],
        posed_by: vec![None; count],
    };
    let mut sent = Vec::new();
    for frame in 0..FRAMES {
        host.frame = frame;
        host.send_frame();
        let nodes = host.names.iter().zip(&host.posed_by);
        sent.push(nodes.map(|(&name, &posed_by)| Sent { name, posed_by }).collect());
    }
    (host.bytes, sent)
}

impl Junk {
    fn spoil(self, words: &mut [u32]) {
        let hit = self.seed / 1000 % words.len().max(1);
        let words = words.iter_mut().enumerate().filter(|it| self.fills_record || it.0 == hit);
        words.for_each(|(_, word)| *word = self.value);
    }
}

impl Host<'_> {
    fn send(&mut self, action: u32, words: &[u32]) {
        self.bytes.extend(b"VPXM");
        let header = [words.len() as u32 * 4 + 4, action];
        self.bytes.extend(header.iter().chain(words).flat_map(|word| word.to_le_bytes()));
    }

    fn send_frame(&mut self) {
        let (scene, frame) = (self.scene, self.frame);
        let all = 0..scene.nodes.len();
        scene.links.iter().filter(|it| it.frames.end == frame).for_each(|it| self.link(it, false));
        for node in all.clone().rev().filter(|&node| scene.nodes[node].life.end == frame) {
            let name = std::mem::take(&mut self.names[node]);
            self.send(self.layout.delete, &[name]);
        }
        let mut born: Vec<_> =
            all.clone().filter(|&node| scene.nodes[node].life.start == frame).collect();
        if self.layout.names == Names::DenseWithDcsFirst {
            born.sort_by_key(|&node| scene.nodes[node].kind != Kind::Dcs);
        }
        let is_address = self.layout.names == Names::Addresses;
        let name = |number| if is_address { 0x0802_0000 + number * 96 } else { number };
        let taken = BTreeSet::from_iter(self.names.iter().copied());
        for (node, name) in born.into_iter().zip((1..).map(name).filter(|it| !taken.contains(it))) {
            self.names[node] = name;
            self.send(1, &[self.layout.type_number(scene.nodes[node].kind), self.names[node]]);
        }
        let alive = all.filter(|&node| scene.nodes[node].life.contains(&frame));
        let spoiled = self.junk().and_then(|junk| {
            let is_target = |&node: &usize| Some(scene.nodes[node].kind) == junk.kind;
            let nodes: Vec<_> = alive.clone().filter(is_target).collect();
            nodes.get(junk.seed % nodes.len().max(1)).copied()
        });
        alive.clone().for_each(|node| self.flush(node, spoiled == Some(node)));
        scene.links.iter().filter(|it| it.frames.start == frame).for_each(|it| self.link(it, true));
        let moved = |&node: &usize| {
            let node = &scene.nodes[node];
            node.kind == Kind::Dcs
                && frame > node.life.start
                && node.poses[frame] != node.poses[frame - 1]
        };
        self.poses(alive.filter(moved).collect());
        self.send(9, &[0]);
    }

    fn junk(&self) -> Option<Junk> {
        self.layout.junk.filter(|junk| junk.frame == self.frame)
    }

    fn link(&mut self, link: &Link, links: bool) {
        let [parent, child] = [link.parent, link.child].map(|node| self.names[node]);
        let kinds = [link.parent, link.child].map(|node| self.scene.nodes[node].kind);
        let undo = if links { 0 } else { UNLINK };
        match self.layout.way(kinds[0], kinds[1]) {
            _ if !links && self.layout.trap == Some(Trap::UnlinkOfOne) => {
                self.send(UNLINK, &[child])
            }
            Way::List => self.send(11 + undo, &[parent, child]),
            Way::Action { number, child_first: false } => {
                self.send(number + undo, &[parent, child])
            }
            Way::Action { number, child_first: true } => self.send(number + undo, &[child, parent]),
            Way::Variant { number } => self.send(number, &[u32::from(links), parent, child]),
            Way::Sibling { number } => {
                let siblings = self.scene.children(link.parent, Kind::Dcs, self.frame);
                match siblings.into_iter().rfind(|&elder| links && elder < link.child) {
                    Some(elder) => self.send(number + SIBLING, &[self.names[elder], child]),
                    None => self.send(number + undo, &[parent, child]),
                }
            }
            _ => {}
        }
    }

    fn entry(&self, node: usize, words: &[Word]) -> Vec<u32> {
        let hinge = [Word::OwnName, Word::Matrix(2, 0), Word::Matrix(0, 0)];
        let words = if self.scene.nodes[node].is_hinge { &hinge } else { words };
        words.iter().enumerate().map(|(at, &word)| self.value(node, at, word)).collect()
    }

    fn poses(&mut self, mut moved: Vec<usize>) {
        let (scene, layout) = (self.scene, self.layout);
        if let Hinges::ByAction(action) = layout.hinges {
            for node in moved.extract_if(.., |node| scene.nodes[*node].is_hinge) {
                self.posed_by[node] = Some(action);
                self.send(action, &self.entry(node, &[]));
            }
        }
        let junk = self.junk().filter(|junk| junk.kind.is_none() && !moved.is_empty());
        let spoiled = junk.map(|junk| (junk, moved[junk.seed % moved.len()]));
        if matches!(layout.poses, Poses::Counted { action: CAMERA, .. }) {
            moved.insert(0, 0);
        } else {
            let rows = (0..12).map(|at| Word::Matrix(at / 3, at % 3));
            let words: Vec<_> =
                [Word::Constant(0), Word::OwnName].into_iter().chain(rows).collect();
            self.send(CAMERA, &self.entry(0, &words));
        }
        let (action, words, most, has_count) = match &layout.poses {
            Poses::InFlush => return,
            Poses::Single { action, words } => (*action, words, 1, false),
            Poses::Counted { action, words, has_count } => (*action, words, 6, *has_count),
        };
        for batch in moved.chunks(most) {
            let mut record = Vec::from_iter(has_count.then_some(batch.len() as u32));
            for &node in batch {
                let mut entry = self.entry(node, words);
                spoiled.filter(|it| it.1 == node).inspect(|it| it.0.spoil(&mut entry));
                record.extend(entry);
                self.posed_by[node] = Some(action);
            }
            self.send(action, &record);
        }
    }

    fn flush(&mut self, node: usize, is_spoiled: bool) {
        let (kind, mesh) = (self.scene.nodes[node].kind, &self.scene.nodes[node].mesh);
        let mut words = vec![self.names[node], self.layout.type_number(kind)];
        let mut known = |first: usize, values: &[u32], end: usize| {
            words.resize(first, 0);
            words.extend(values);
            words.resize(end, 0);
        };
        match (kind, mesh) {
            (Kind::View, _) => {
                let projection = [-1.0, -1.0, 1.0, 1.0, 1.0, 128.0, 128.0, 1.0, 1000.0];
                known(6, &projection.map(f32::to_bits), 26)
            }
            (Kind::Geogroup, _) => known(16, &[self.names[node - 1]], 20),
            (Kind::Material, _) => {
                known(12, &[1, 2, 3].map(|at| self.value(node, at, Word::Fraction)), 23)
            }
            (_, Some((shape, _))) if self.layout.runs == Runs::IndexedByFlush => {
                known(3, &[shape.code()], 4)
            }
            _ => {}
        }
        let own = self.layout.structs.get(&kind).map_or(&[][..], |words| words);
        let mut values: Vec<_> =
            own.iter().enumerate().map(|(at, &word)| self.value(node, at, word)).collect();
        self.junk().filter(|_| is_spoiled).inspect(|junk| junk.spoil(&mut values));
        let is_hinge = self.scene.nodes[node].is_hinge && self.layout.hinges != Hinges::None;
        let calls_for_flush = |(word, _): &(&Word, &u32)| match word {
            Word::Matrix(..) | Word::Inverse(..) => {
                matches!(self.layout.poses, Poses::InFlush) && !is_hinge
            }
            _ => !matches!(word, Word::StaleParent | Word::FrameCounter | Word::NextOfKind),
        };
        let state = own.iter().zip(&values).filter(calls_for_flush).map(|it| *it.1);
        let state = state.chain([u32::from(is_spoiled)]).collect();
        let before = self.flushed[node].replace(state);
        if before != self.flushed[node] {
            self.send(3, &[words, values].concat());
            self.posed_by[node] = None;
        }
        if let (None, Some((shape, runs))) = (before, mesh) {
            self.upload(node, *shape, runs);
        }
    }

    fn upload(&mut self, node: usize, shape: Shape, runs: &[Vec<Vec3>]) {
        let (name, (lead, after)) = (self.names[node], self.layout.vertex);
        let before = if let Lead::Floats(count) = lead { count } else { 1 };
        let (length, floats) = (runs[0].len() as u32, (before + 3 + after) as u32);
        let count = runs.len() as u32 * length;
        let is_bare = self.layout.is_bare(shape);
        let (code, run) = if is_bare { (shape.code(), length) } else { (5, 1) };
        self.send(23, &[name, 0, count, floats, count, run, code, count, 1f32.to_bits()]);
        for &point in runs.iter().flatten() {
            let (normal, uv) = ((point + 20.0).normalize(), point.abs().fract());
            let all = [normal.x, normal.y, normal.z, uv.x, uv.y];
            let attributes = |size| &all[if size == 2 { 3..5 } else { 0..size }];
            let vertex =
                [attributes(before).to_vec(), point.to_array().into(), attributes(after).to_vec()];
            let mut words = Vec::from_iter(vertex.concat().into_iter().map(f32::to_bits));
            if lead == Lead::PackedColour {
                words[0] = 0xFF00_0000 | uv.x.to_bits() & 0xFF_FFFF;
            }
            self.send(23, &words);
        }
        let starts = (0..count).step_by(length as usize);
        let items: Vec<Vec<u32>> = match (self.layout.runs, shape) {
            _ if is_bare => return,
            (_, Shape::Quads) => starts.map(|at| vec![at, at + 1, at + 2, at + 3, at]).collect(),
            (Runs::Loops, _) => {
                let steps =
                    starts.flat_map(|start| (start..start + length - 2).map(move |at| (start, at)));
                let first = |(start, at)| if shape == Shape::Fans { start } else { at };
                steps.map(|it| vec![first(it), it.1 + 1, it.1 + 2, first(it)]).collect()
            }
            _ => starts.map(|at| (at..at + length).collect()).collect(),
        };
        let form = if self.layout.runs == Runs::Indexed { shape.code() } else { 0 };
        self.send(25, &[name, items.len() as u32, items[0].len() as u32, form]);
        self.send(25, &items.concat());
    }

    /// `at` is the word's place, so that two fillers of one kind differ.
    fn value(&self, node: usize, at: usize, word: Word) -> u32 {
        let (scene, frame) = (self.scene, self.frame);
        let (own, rng) = (&scene.nodes[node], &mut Rng::with_seed((node * 1000 + at) as u64));
        let name = |node: Option<usize>| node.map_or(0, |node| self.names[node]);
        let next_of_kind = |from: usize| {
            let is_like = |&next: &usize| {
                scene.nodes[next].kind == scene.nodes[from].kind && self.names[next] != 0
            };
            (from + 1..scene.nodes.len()).find(is_like)
        };
        let element = |matrix: Mat4, row: usize, column: usize| matrix.col(row)[column].to_bits();
        match word {
            Word::Constant(value) => value,
            Word::Matrix(row, column) => element(own.poses[frame].into(), row, column),
            Word::Inverse(row, column) => element(own.poses[frame].inverse().into(), row, column),
            Word::OwnName => self.names[node],
            Word::Parent if own.kind == Kind::Object => 0,
            Word::Parent => name(
                scene
                    .parent(node, frame)
                    .filter(|&it| own.kind != Kind::Dcs || scene.nodes[it].kind == Kind::Dcs),
            ),
            Word::StaleParent => name(scene.parent(node, frame).filter(|_| frame > own.life.start)),
            Word::Child { kind, index, is_counted } => {
                match scene.children(node, kind, frame).get(index) {
                    None if is_counted => self.names[rng.usize(..scene.nodes.len() / 4)],
                    child => name(child.copied()),
                }
            }
            Word::LastChild(kind) => name(scene.children(node, kind, frame).pop()),
            Word::ChildCount(kind) => scene.children(node, kind, frame).len() as u32,
            Word::NextSibling => name(scene.parent(node, frame).and_then(|parent| {
                scene.children(parent, own.kind, frame).into_iter().find(|&next| next > node)
            })),
            Word::NextOfKind => name(next_of_kind(node)),
            Word::FrameCounter => frame as u32,
            Word::Flags => rng.u32(..4) << rng.u32(..2),
            Word::HostPointer => 0x0120_0000 + node as u32 * 40,
            Word::Float => (rng.f32() * 2000.0 - 1000.0).to_bits(),
            Word::Fraction => (0.2 + rng.f32() * 0.8).to_bits(),
            Word::OtherObject => {
                let first = scene.nodes.iter().position(|node| node.kind == Kind::Object);
                name(next_of_kind(scene.children(node, Kind::Object, frame)[0]).or(first))
            }
        }
    }
}
