//! Random struct layouts, and a writer that fills their spare words with what real structs hold.

use std::fmt::Write;

use fastrand::Rng;
use glam::Affine3A;
use vpxm::Profile;
use vpxm::protocol::{BAKED1_INIT, Camera, Encoder, Fields, Flush, NodeName, Role};

use super::scene::{FRAMES, Scene};
use crate::support::square_view;

/// Layouts whose structure does not prove how they place the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trap {
    NestingByField,
    NestingByUnknownAction,
    InverseBesideMatrix,
    SecondObject,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Filler {
    Constant(u32),
    Flags,
    ChildCount,
    Count,
    Parent,
    NextSibling,
    NextOfKind,
    LastChild,
    OwnName,
    Float,
    Fraction,
    Noise,
    /// A word of the inverse of the node's matrix, as 4x4.
    Inverse(usize),
    OtherObject,
}

struct Struct {
    role: Role,
    words: Vec<Filler>,
    /// The children that its fields name.
    by_field: Vec<Role>,
}

pub struct Layout {
    pub toml: String,
    structs: Vec<Struct>,
    trap: Option<Trap>,
    is_baked: bool,
}

impl Layout {
    pub fn baked() -> Self {
        Self { toml: "extends = 'baked1'".into(), structs: Vec::new(), trap: None, is_baked: true }
    }

    pub fn random(rng: &mut Rng, trap: Option<Trap>) -> Self {
        let mut toml = String::from("extends = 'rel410'\nscene.draw = 'placed'\n");
        if trap == Some(Trap::NestingByUnknownAction) {
            toml += "actions.7 = { op = 'attach', words = { parent = 0, child = 1 } }\n";
        }
        let instance = [2, 4, 6, rng.u32(12..40), rng.u32(12..40), rng.u32(40..)][rng.usize(..6)];
        let chain = [
            (Role::Dcs, 5, Role::Instance, 2),
            (Role::Instance, instance, Role::Object, 1),
            (Role::Object, 7, Role::Lod, 2),
            (Role::Lod, 8, Role::Geogroup, 3),
        ];
        let structs = chain.map(|(role, number, child, slots)| {
            let mut by_field = Vec::from_iter(rng.bool().then_some(child));
            let mut slots = (slots + rng.usize(..2) * usize::from(slots > 1)) * by_field.len();
            if role == Role::Dcs && trap == Some(Trap::NestingByField) {
                by_field.push(Role::Dcs);
                slots += 5;
            }
            let (form, size) = [("4x4", 16), ("4x3", 12)][rng.usize(..2)];
            let mut fields = match role {
                Role::Dcs => vec![("matrix", size)],
                Role::Instance => vec![("hidden", 1)],
                Role::Lod => vec![("near", 1), ("far", 1)],
                _ => Vec::new(),
            };
            fields.push(("links", slots));
            rng.shuffle(&mut fields);
            writeln!(toml, "[types.{number}]\nrole = '{role}'\nmatrix_form = '{form}'").unwrap();
            let mut words = vec![Filler::Constant(0); 2];
            for (field, size) in fields {
                fill(rng, role, &mut words);
                let span = words.len()..words.len() + size;
                match field {
                    "links" => writeln!(toml, "links = {:?}", Vec::from_iter(span.clone())),
                    _ => writeln!(toml, "words.{field} = {}", span.start),
                }
                .unwrap();
                words.resize(span.end, Filler::Constant(0));
            }
            fill(rng, role, &mut words);
            match (role, trap) {
                (Role::Dcs, Some(Trap::InverseBesideMatrix)) => {
                    words.extend((0..16).map(Filler::Inverse))
                }
                (Role::Instance, Some(Trap::SecondObject)) => words.push(Filler::OtherObject),
                _ => {}
            }
            writeln!(toml, "bytes = {}", words.len() * 4).unwrap();
            Struct { role, words, by_field }
        });
        Self { toml, structs: structs.into(), trap, is_baked: false }
    }

    pub fn profile(&self) -> Profile {
        Profile::parse(&self.toml).unwrap()
    }

    /// `names` holds one for each node, and last the view's.
    pub fn write(&self, scene: &Scene, names: &[NodeName], rng: &mut Rng) -> Vec<u8> {
        let mut out = Encoder::new(self.profile(), Vec::new());
        out.init(if self.is_baked { BAKED1_INIT } else { "/device~vpx" }).unwrap();
        let view = names[scene.nodes.len()];
        out.create(view, Role::View).unwrap();
        out.flush(view, Role::View, Fields::View(square_view().into()), "").unwrap();
        for (node, &name) in scene.nodes.iter().zip(names) {
            out.create(name, node.role).unwrap();
        }
        for frame in 0..FRAMES {
            for index in 0..scene.nodes.len() {
                self.write_node(&mut out, scene, names, index, frame, rng);
            }
            let eye = [0.0, 0.0, 20.0 * frame as f32];
            out.camera(&Camera { view: Some(view), eye, ..Camera::default() }).unwrap();
            out.commit().unwrap();
        }
        out.into_inner()
    }

    fn write_node(
        &self,
        out: &mut Encoder<Vec<u8>>,
        scene: &Scene,
        names: &[NodeName],
        index: usize,
        frame: usize,
        rng: &mut Rng,
    ) {
        let (node, name) = (&scene.nodes[index], names[index]);
        let Some(mut fields) = node.fields.get(frame).cloned() else { return };
        match node.role {
            Role::Geogroup => fields = Fields::geogroup(names[index - 2]),
            Role::Geometry => {
                let mut shape = Rng::with_seed(index as u64);
                let points: Vec<_> = (0..12).map(|_| shape.f32() * 30.0 - 15.0).collect();
                out.vertices(name, 3, &points).unwrap();
                return out.polygons(name, 3, &[0, 1, 2, 1, 2, 3]).unwrap();
            }
            _ => {}
        }
        let layout = self.structs.iter().find(|layout| layout.role == node.role);
        let role = |child: usize| scene.nodes[child].role;
        let (by_field, listed): (Vec<usize>, Vec<usize>) =
            node.children.iter().partition(|&&child| {
                layout.is_some_and(|layout| layout.by_field.contains(&role(child)))
            });
        let fillers = layout.into_iter().flat_map(|layout| &layout.words);
        let words = fillers.map(|filler| filler.value(scene, names, index, &fields, rng)).collect();
        let (kind, links) =
            (out.type_of(node.role).unwrap(), by_field.iter().map(|&child| names[child]));
        out.flush_over(
            words,
            Flush { links: links.collect(), hidden: node.hidden, ..Flush::new(name, kind, fields) },
        )
        .unwrap();
        for child in listed.into_iter().filter(|_| frame == 0) {
            let is_unknown =
                self.trap == Some(Trap::NestingByUnknownAction) && role(child) == Role::Dcs;
            let action = vpxm::capture::Action(if is_unknown { 7 } else { 11 });
            out.record(action, &[name.0, names[child].0]).unwrap();
        }
    }
}

fn fill(rng: &mut Rng, role: Role, words: &mut Vec<Filler>) {
    use Filler::*;
    const ONE: Filler = Constant(1f32.to_bits());
    const ZERO: Filler = Constant(0);
    for _ in 0..rng.usize(..7) {
        match rng.u8(..20) {
            0 | 1 => words.extend(vec![ZERO; rng.usize(1..6)]),
            2 => words.push(Constant(rng.u32(1..12))),
            3 => words.push(Constant(1 << rng.u32(..32))),
            4 => words.push(ONE),
            5 => words.extend([Float; 3]),
            6 => words.extend([Fraction; 3]),
            7 if role == Role::Dcs && words.len() < 40 => {
                let pitch = rng.usize(3..=4);
                words.extend(
                    (0..pitch * 4).map(|at| if at / pitch == at % pitch { ONE } else { ZERO }),
                );
            }
            _ => {
                let single = [
                    Flags,
                    ChildCount,
                    Count,
                    Parent,
                    NextSibling,
                    NextOfKind,
                    LastChild,
                    OwnName,
                    Float,
                    Noise,
                ];
                words.push(single[rng.usize(..single.len())]);
            }
        }
    }
}

impl Filler {
    fn value(
        self,
        scene: &Scene,
        names: &[NodeName],
        index: usize,
        fields: &Fields,
        rng: &mut Rng,
    ) -> u32 {
        let name = |node: Option<usize>| node.map_or(0, |node| names[node].0);
        let node = &scene.nodes[index];
        let next_of_kind = |from: usize| {
            (from + 1..scene.nodes.len())
                .find(|&next| scene.nodes[next].role == scene.nodes[from].role)
        };
        match self {
            Self::Constant(value) => value,
            Self::Flags => rng.u32(..4) << rng.u32(..2),
            Self::ChildCount => node.children.len() as u32,
            Self::Count => rng.u32(1..9),
            Self::Parent => name(scene.parent(index)),
            Self::NextSibling => name(scene.parent(index).and_then(|parent| {
                scene.nodes[parent].children.iter().copied().find(|&next| next > index)
            })),
            Self::NextOfKind => name(next_of_kind(index)),
            Self::LastChild => name(node.children.last().copied()),
            Self::OwnName => names[index].0,
            Self::Float => (rng.f32() * 2000.0 - 1000.0).to_bits(),
            Self::Fraction => rng.f32().to_bits(),
            Self::Noise => rng.u32(..),
            Self::Inverse(word) => {
                let Fields::Dcs { matrix, .. } = fields else { unreachable!() };
                let inverse = glam::Mat4::from(Affine3A::from_cols_array_2d(matrix).inverse());
                inverse.to_cols_array()[word].to_bits()
            }
            Self::OtherObject => name(next_of_kind(node.children[0])),
        }
    }
}

/// Small numbers in order, in blocks by kind or shuffled, where they look most like flags; or addresses.
pub fn random_names(scene: &Scene, rng: &mut Rng) -> Vec<NodeName> {
    let mut order: Vec<_> = (0..=scene.nodes.len()).collect();
    let (style, salt) = (rng.u8(..4), rng.u64(..));
    match style {
        0 => order.sort_by_key(|&index| {
            scene.nodes.get(index).map_or(0, |node| Rng::with_seed(salt + node.role as u64).u32(..))
        }),
        1 => rng.shuffle(&mut order),
        _ => {}
    }
    let mut names = vec![NodeName(0); order.len()];
    for (number, index) in (1..).zip(order) {
        names[index] = NodeName(if style == 2 { 0x0802_0000 + number * 96 } else { number });
    }
    names
}
