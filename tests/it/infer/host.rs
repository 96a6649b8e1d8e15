//! Sends a scene in a layout, byte by byte. It shares no code with the decoder or the encoder.

use fastrand::Rng;
use glam::{Mat4, Vec3};

use super::layout::{CAMERA, Layout, Names, Poses, Runs, Trap, UNLINK, Way, Word};
use super::scene::{FRAMES, Kind, Link, Scene, Shape};

struct Host<'a> {
    scene: &'a Scene,
    layout: &'a Layout,
    bytes: Vec<u8>,
    frame: usize,
    /// By node: its name, or 0 while it has none; and the words whose change calls for a flush.
    names: Vec<u32>,
    flushed: Vec<Option<Vec<u32>>>,
}

pub fn write(scene: &Scene, layout: &Layout) -> Vec<u8> {
    let count = scene.nodes.len();
    let mut host = Host {
        scene,
        layout,
        bytes: Vec::new(),
        frame: 0,
        names: vec![0; count],
        flushed: vec![None; count],
    };
    for frame in 0..FRAMES {
        host.frame = frame;
        host.send_frame();
    }
    host.bytes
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
        for node in born {
            let name = |number| {
                if self.layout.names == Names::Addresses {
                    0x0802_0000 + number * 96
                } else {
                    number
                }
            };
            self.names[node] = (1..).map(name).find(|name| !self.names.contains(name)).unwrap();
            self.send(1, &[self.layout.type_number(scene.nodes[node].kind), self.names[node]]);
        }
        let alive = all.filter(|&node| scene.nodes[node].life.contains(&frame));
        alive.clone().for_each(|node| self.flush(node));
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
            _ => {}
        }
    }

    fn poses(&mut self, mut moved: Vec<usize>) {
        let entry = |host: &Self, node, words: &[Word]| -> Vec<u32> {
            words.iter().enumerate().map(|(at, &word)| host.value(node, at, word)).collect()
        };
        if matches!(self.layout.poses, Poses::Counted { action: CAMERA, .. }) {
            moved.insert(0, 0);
        } else {
            let rows = (0..12).map(|at| Word::Matrix(at / 3, at % 3));
            let words: Vec<_> =
                [Word::Constant(0), Word::OwnName].into_iter().chain(rows).collect();
            self.send(CAMERA, &entry(self, 0, &words));
        }
        match &self.layout.poses {
            Poses::InFlush => {}
            Poses::Single { action, words } => {
                moved.iter().for_each(|&node| self.send(*action, &entry(self, node, words)))
            }
            Poses::Counted { action, words, has_count } => {
                for batch in moved.chunks(6) {
                    let count = has_count.then_some(batch.len() as u32);
                    let entries = batch.iter().flat_map(|&node| entry(self, node, words));
                    self.send(*action, &Vec::from_iter(count.into_iter().chain(entries)));
                }
            }
        }
    }

    fn flush(&mut self, node: usize) {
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
        let values: Vec<_> =
            own.iter().enumerate().map(|(at, &word)| self.value(node, at, word)).collect();
        let calls_for_flush = |(word, _): &(&Word, &u32)| match word {
            Word::Matrix(..) | Word::Inverse(..) => matches!(self.layout.poses, Poses::InFlush),
            _ => !matches!(word, Word::StaleParent | Word::FrameCounter | Word::NextOfKind),
        };
        let state = own.iter().zip(&values).filter(calls_for_flush).map(|it| *it.1).collect();
        let before = self.flushed[node].replace(state);
        if before != self.flushed[node] {
            self.send(3, &[words, values].concat());
        }
        if let (None, Some((shape, runs))) = (before, mesh) {
            self.upload(node, *shape, runs);
        }
    }

    fn upload(&mut self, node: usize, shape: Shape, runs: &[Vec<Vec3>]) {
        let (name, (before, after)) = (self.names[node], self.layout.vertex);
        let (length, floats) = (runs[0].len() as u32, (before + 3 + after) as u32);
        let count = runs.len() as u32 * length;
        let is_bare = self.layout.runs == Runs::Unindexed && shape != Shape::Quads;
        let (code, run) = if is_bare { (shape.code(), length) } else { (5, 1) };
        self.send(23, &[name, 0, count, floats, count, run, code, count, 1f32.to_bits()]);
        for &point in runs.iter().flatten() {
            let (normal, uv) = ((point + 20.0).normalize(), point.abs().fract());
            let all = [normal.x, normal.y, normal.z, uv.x, uv.y];
            let attributes = |size| &all[if size == 2 { 3..5 } else { 0..size }];
            let vertex =
                [attributes(before).to_vec(), point.to_array().into(), attributes(after).to_vec()];
            self.send(23, &Vec::from_iter(vertex.concat().into_iter().map(f32::to_bits)));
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
            Word::OtherObject => name(next_of_kind(scene.children(node, Kind::Object, frame)[0])),
        }
    }
}
