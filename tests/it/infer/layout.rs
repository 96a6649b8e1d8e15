//! Random protocols, made of the profile language's constructs and of what real structs hold besides.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::scene::{FRAMES, Kind, Shape, Size};

/// Layouts whose structure does not prove how they place the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trap {
    InverseBesideMatrix,
    SecondObject,
    /// An action names only the child that it unlinks.
    UnlinkOfOne,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Rows4x4,
    Columns4x4,
    Rows4x3,
    Columns3x4,
    /// A rotation with its position elsewhere.
    Apart {
        by_columns: bool,
    },
}

/// What one word of a struct or of a pose holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Constant(u32),
    /// A row and a column of the 4x4 by rows.
    Matrix(usize, usize),
    Inverse(usize, usize),
    OwnName,
    Parent,
    /// The nth child of a kind, or else 0; or else, if it is counted, any name.
    Child {
        kind: Kind,
        index: usize,
        is_counted: bool,
    },
    LastChild(Kind),
    ChildCount(Kind),
    NextSibling,
    NextOfKind,
    /// Brought up to date only when the node is flushed for another reason.
    StaleParent,
    FrameCounter,
    Flags,
    HostPointer,
    Float,
    Fraction,
    OtherObject,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    List,
    Action {
        number: u32,
        child_first: bool,
    },
    /// One action links and unlinks, by its first word.
    Variant {
        number: u32,
    },
    /// One action links a first child to its parent, and another each later one to its elder sibling.
    Sibling {
        number: u32,
    },
    Down,
    Counted,
    Chain,
    Up,
}

#[derive(Clone, Debug)]
pub enum Poses {
    InFlush,
    Single {
        action: u32,
        words: Vec<Word>,
    },
    /// If the action is the camera's, the view's pose is the first.
    Counted {
        action: u32,
        words: Vec<Word>,
        has_count: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runs {
    /// All is cut into closed triangles.
    Loops,
    /// A word of the polygon header says what the indices make.
    Indexed,
    /// The geometry's flush does.
    IndexedByFlush,
    /// Strips and fans have no indices, and the vertex header says which they are and how long.
    Unindexed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Names {
    Addresses,
    /// The lowest that is free.
    Dense,
    /// So that flags and counts name dcs nodes.
    DenseWithDcsFirst,
}

/// How a joint that only turns is posed: by its name, a sine and a cosine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hinges {
    None,
    /// As a shorter entry or record of the action that poses.
    AmongPoses,
    ByAction(u32),
}

/// What a vertex holds before its position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lead {
    Floats(usize),
    PackedColour,
}

/// One record that holds nonsense. The next frame puts it right.
#[derive(Clone, Copy, Debug)]
pub struct Junk {
    pub frame: usize,
    /// The type whose flush it is. Without one, it is a pose.
    pub kind: Option<Kind>,
    pub value: u32,
    /// Which node and word it hits.
    pub seed: usize,
    pub fills_record: bool,
}

#[derive(Debug)]
pub struct Layout {
    pub top: Option<Kind>,
    pub ways: BTreeMap<(Kind, Kind), Way>,
    pub structs: BTreeMap<Kind, Vec<Word>>,
    pub poses: Poses,
    pub names: Names,
    pub runs: Runs,
    /// What lies before a vertex's position, and the floats after it.
    pub vertex: (Lead, usize),
    pub size: Size,
    pub has_points: bool,
    pub hinges: Hinges,
    pub junk: Option<Junk>,
    pub instance_type: u32,
    pub delete: u32,
    pub trap: Option<Trap>,
}

pub const CAMERA: u32 = 31;
/// An unlink's number is its link's plus this.
pub const UNLINK: u32 = 50;
/// Likewise for a link to a sibling.
pub const SIBLING: u32 = 100;

/// The profile of [`Layout::plain`].
pub const PLAIN_PROFILE: &str = "
extends = 'rel410'
scene.draw = 'placed'
actions.2 = { op = 'delete', words.node = 0 }
actions.61 = { op = 'detach', words = { parent = 0, child = 1 } }
types.5.words.matrix = 2
";

impl Layout {
    pub fn plain() -> Self {
        Self {
            top: None,
            ways: BTreeMap::new(),
            structs: [(Kind::Dcs, Form::Rows4x4.parts().concat())].into(),
            poses: Poses::InFlush,
            names: Names::Addresses,
            runs: Runs::Loops,
            vertex: (Lead::Floats(0), 0),
            size: Size::Large,
            has_points: false,
            hinges: Hinges::None,
            junk: None,
            instance_type: 12,
            delete: 2,
            trap: None,
        }
    }

    pub fn random(rng: &mut Rng, trap: Option<Trap>) -> Self {
        use Kind::*;
        let mut numbers = vec![2, 4, 5, 6, 7, 8, 10, 12, 13, 14, 15, 16, 17, 18, 19, 20];
        rng.shuffle(&mut numbers);
        let top = pick(rng, &[None, Some(View), Some(Zone)]);
        let mut ways = BTreeMap::new();
        let mut fields = BTreeMap::<Kind, Vec<Vec<Word>>>::new();
        let relations = [
            (View, if top == Some(View) { Dcs } else { Zone }, &[Way::Down][..]),
            (Zone, Dcs, &[Way::Down]),
            (Dcs, Dcs, &[Way::Counted, Way::Chain, Way::Up]),
            (Dcs, Instance, &[Way::Down, Way::Up]),
            (Instance, Object, &[Way::Down, Way::Down, Way::Down]),
            (Object, Lod, &[Way::Down, Way::Counted, Way::Chain]),
            (Lod, Geogroup, &[Way::Down, Way::Counted, Way::Chain, Way::Up]),
        ];
        for (parent, kind, by_field) in relations {
            let number = numbers.pop().unwrap();
            let by_action = pick(
                rng,
                &[
                    Way::Action { number, child_first: false },
                    Way::Action { number, child_first: true },
                    Way::Variant { number },
                ],
            );
            let way = match (trap, parent, kind) {
                (Some(Trap::SecondObject), Instance, _) => Way::Down,
                (Some(Trap::UnlinkOfOne), Dcs, Dcs) => Way::List,
                (None, Dcs, Dcs) if rng.u8(..12) == 0 => Way::Sibling { number },
                _ => pick(rng, &[by_field, &[Way::List, by_action]].concat()),
            };
            ways.insert((parent, kind), way);
            let child = |index| Word::Child { kind, index, is_counted: way == Way::Counted };
            let slots = match (parent, kind) {
                (Dcs, Dcs) => 32,
                (Object | Lod, _) => rng.usize(3..5),
                _ => 1,
            };
            let mut add = |kind, words| fields.entry(kind).or_default().push(words);
            match way {
                Way::Down => add(parent, (0..slots).map(child).collect()),
                Way::Counted => add(
                    parent,
                    [Word::ChildCount(kind)].into_iter().chain((0..slots).map(child)).collect(),
                ),
                Way::Chain => {
                    add(parent, vec![child(0)]);
                    add(kind, vec![Word::NextSibling]);
                }
                Way::Up => add(kind, vec![Word::Parent]),
                _ => {}
            }
        }
        let forms = [
            Form::Rows4x4,
            Form::Columns4x4,
            Form::Rows4x3,
            Form::Columns3x4,
            Form::Apart { by_columns: false },
            Form::Apart { by_columns: true },
        ];
        let form = if trap.is_some() { Form::Rows4x4 } else { pick(rng, &forms) };
        fields.entry(Dcs).or_default().extend(form.parts());
        match trap {
            Some(Trap::InverseBesideMatrix) => fields
                .entry(Dcs)
                .or_default()
                .push((0..16).map(|at| Word::Inverse(at / 4, at % 4)).collect()),
            Some(Trap::SecondObject) => {
                fields.entry(Instance).or_default().push(vec![Word::OtherObject])
            }
            _ => {}
        }

        let mut structs = BTreeMap::new();
        for kind in [View, Zone, Dcs, Instance, Object, Lod, Geogroup] {
            let mut parts = fields.remove(&kind).unwrap_or_default();
            parts.extend((0..rng.usize(..6)).map(|_| filler(rng, kind)).collect::<Vec<_>>());
            rng.shuffle(&mut parts);
            structs.insert(kind, parts.concat());
        }
        let mut entry = pick(rng, &forms).parts();
        entry.push(vec![Word::OwnName]);
        entry.extend(rng.bool().then(|| vec![Word::Flags]));
        rng.shuffle(&mut entry);
        let (action, words, has_count) = (numbers.pop().unwrap(), entry.concat(), rng.bool());
        let like_camera = [vec![Word::OwnName], Form::Rows4x3.parts().concat()].concat();
        let poses = match rng.u8(..5) {
            0 => Poses::Single { action, words },
            1 => Poses::Counted { action, words, has_count },
            2 => Poses::Counted { action: CAMERA, words: like_camera, has_count: true },
            _ => Poses::InFlush,
        };
        let hinges = match rng.u8(..16) {
            0 | 1 if !matches!(poses, Poses::InFlush) => Hinges::AmongPoses,
            2 => Hinges::ByAction(numbers.pop().unwrap()),
            _ => Hinges::None,
        };
        let vertex = match rng.u8(..10) {
            0 => pick(rng, &[(Lead::Floats(3), 0), (Lead::Floats(2), 3), (Lead::Floats(5), 0)]),
            1 => (Lead::PackedColour, pick(rng, &[0, 3, 5])),
            _ => (Lead::Floats(0), pick(rng, &[0, 0, 2, 3, 5])),
        };
        // Nothing tells a position from 0 to 1 from texture coordinates that come before it.
        let smallest = if vertex.0 == Lead::Floats(0) { Size::UnitFromOrigin } else { Size::Unit };
        let junk = (rng.u8(..4) == 0).then(|| Junk {
            frame: rng.usize(1..FRAMES - 2),
            kind: pick(rng, &[None, Some(Dcs), Some(Dcs), Some(Instance), Some(Lod)]),
            value: pick(
                rng,
                &[f32::NAN.to_bits(), f32::INFINITY.to_bits(), 0xDEAD_BEEF, 0x7777_7777],
            ),
            seed: rng.usize(..),
            fills_record: rng.bool(),
        });
        Self {
            top,
            ways,
            structs,
            poses,
            names: pick(rng, &[Names::Addresses, Names::Dense, Names::DenseWithDcsFirst]),
            runs: pick(rng, &[Runs::Loops, Runs::Indexed, Runs::IndexedByFlush, Runs::Unindexed]),
            vertex,
            size: pick(rng, &[Size::Large, Size::Large, Size::Unit, smallest]),
            has_points: rng.u8(..4) == 0,
            hinges,
            junk,
            instance_type: pick(rng, &[2, 6, 12, 13, 16, 900]),
            delete: numbers.pop().unwrap(),
            trap,
        }
    }

    /// Whether inference may apply all that it holds.
    pub fn is_provable(&self) -> bool {
        self.hinges == Hinges::None
            && !matches!(self.vertex.0, Lead::Floats(1..))
            && !matches!(self.way(Kind::Dcs, Kind::Dcs), Way::Sibling { .. })
    }

    /// Whether such a geometry is sent without indices.
    pub fn is_bare(&self, shape: Shape) -> bool {
        shape == Shape::Points || (self.runs == Runs::Unindexed && shape != Shape::Quads)
    }

    pub fn way(&self, parent: Kind, child: Kind) -> Way {
        self.ways.get(&(parent, child)).copied().unwrap_or(Way::List)
    }

    pub fn type_number(&self, kind: Kind) -> u32 {
        match kind {
            Kind::Zone => 1,
            Kind::View => 3,
            Kind::Dcs => 5,
            Kind::Instance => self.instance_type,
            Kind::Object => 7,
            Kind::Lod => 8,
            Kind::Geogroup => 9,
            Kind::Geometry => 10,
            Kind::Material => 11,
        }
    }
}

impl Shape {
    /// What a selector word holds for it.
    pub fn code(self) -> u32 {
        match self {
            Self::Quads => 5,
            Self::Strips => 2,
            Self::Fans => 1,
            Self::Points => 7,
        }
    }
}

impl Form {
    /// The runs of words that must stay together.
    fn parts(self) -> Vec<Vec<Word>> {
        let block = |rows: usize, columns: usize, by_columns: bool| {
            let word = move |at| match by_columns {
                true => Word::Matrix(at % rows, at / rows),
                false => Word::Matrix(at / columns, at % columns),
            };
            (0..rows * columns).map(word).collect()
        };
        match self {
            Self::Rows4x4 => vec![block(4, 4, false)],
            Self::Columns4x4 => vec![block(4, 4, true)],
            Self::Rows4x3 => vec![block(4, 3, false)],
            Self::Columns3x4 => vec![block(4, 3, true)],
            Self::Apart { by_columns } => {
                vec![block(3, 3, by_columns), (0..3).map(|axis| Word::Matrix(3, axis)).collect()]
            }
        }
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn filler(rng: &mut Rng, kind: Kind) -> Vec<Word> {
    use Word::*;
    const ONE: Word = Constant(1f32.to_bits());
    let below = match kind {
        Kind::Object => Kind::Lod,
        Kind::Lod => Kind::Geogroup,
        _ => Kind::Dcs,
    };
    match rng.u8(..24) {
        0 | 1 => vec![Constant(0); rng.usize(1..6)],
        2 => vec![Constant(rng.u32(1..12))],
        3 => vec![Constant(1 << rng.u32(..32))],
        4 => vec![ONE],
        5 => vec![Float; 3],
        6 => vec![Fraction; 3],
        7 if kind == Kind::Dcs => {
            (0..16).map(|at| if at % 5 == 0 { ONE } else { Constant(0) }).collect()
        }
        _ => vec![pick(
            rng,
            &[
                Flags,
                ChildCount(below),
                LastChild(below),
                Parent,
                StaleParent,
                NextSibling,
                NextOfKind,
                OwnName,
                FrameCounter,
                HostPointer,
                Float,
            ],
        )],
    }
}
