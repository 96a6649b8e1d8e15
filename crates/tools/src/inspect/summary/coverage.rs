//! For each action and node type, how many payload bytes have a meaning, and whether that was inferred.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::Serialize;
use vpxm_wire::capture::{Action, ByteOffset, Record};
use vpxm_wire::protocol::{
    Command, NodeType, Profile, Subject, UploadHeader, UploadShape, WordMap,
};
use vpxm_wire::scene::Frame;

use super::names::Names;
use super::subjects::BySubject;

/// What inference calls the profiles that it makes. They extend `rel410`.
const INFERRED: &str = "inferred";

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Share {
    pub decoded: u64,
    pub inferred: u64,
    pub unknown: u64,
}

impl Share {
    pub fn bytes(self) -> u64 {
        self.decoded + self.inferred + self.unknown
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        self.decoded += other.decoded;
        self.inferred += other.inferred;
        self.unknown += other.unknown;
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ActionRow {
    pub action: Action,
    /// `None` if the profile does not list it.
    pub name: Option<String>,
    pub records: u64,
    pub first: ByteOffset,
    #[serde(flatten)]
    pub share: Share,
}

#[derive(Clone, Debug, Serialize)]
pub struct TypeRow {
    #[serde(rename = "type")]
    pub kind: NodeType,
    pub name: Option<String>,
    /// Names that were last given this type.
    pub nodes: u64,
    /// Those that exist at the end of the capture.
    pub live: u64,
    pub flushes: u64,
    #[serde(flatten)]
    pub share: Share,
}

pub(super) struct Coverage {
    profile: Profile,
    /// The profile less whatever inference added.
    stated: Profile,
    tallies: BySubject<Tally>,
    pub total: Share,
}

#[derive(Default)]
struct Tally {
    records: u64,
    first: ByteOffset,
    share: Share,
    /// Decoded records of one length have the same share, so the last answer is usually right.
    latest: Option<Share>,
    /// Of the upload under way: how many of an item's words have no meaning, and how many it has.
    unexplained: (u64, u64),
}

impl Coverage {
    pub fn new(profile: &Profile) -> Self {
        let stated = if profile.name() == INFERRED { Profile::rel410() } else { profile.clone() };
        Self {
            profile: profile.clone(),
            stated,
            tallies: BySubject::new(),
            total: Share::default(),
        }
    }

    #[inline]
    pub fn add(&mut self, record: Record<'_>, command: &Command<'_>) {
        let of_type = match command {
            Command::Flush(flush) => {
                Some(self.count(Subject::Type(flush.kind), record, command, None))
            }
            _ => None,
        };
        let share = self.count(Subject::Action(record.action), record, command, of_type);
        self.total += share;
    }

    #[inline]
    fn count(
        &mut self,
        subject: Subject,
        record: Record<'_>,
        command: &Command<'_>,
        known: Option<Share>,
    ) -> Share {
        let measure = || measure(&self.profile, &self.stated, record, command);
        let new = || Tally { first: record.offset, ..Tally::default() };
        let Some(tally) = self.tallies.entry(subject, new) else {
            return known.unwrap_or_else(measure);
        };
        let bytes = record.payload.0.len();
        let share = known.unwrap_or_else(|| match (command, tally.latest) {
            (Command::UploadData { .. }, _) => {
                let unknown = match tally.unexplained {
                    (0, _) => 0,
                    (words, of) => bytes as u64 * words / of,
                };
                Share { decoded: bytes as u64 - unknown, inferred: 0, unknown }
            }
            (Command::TooShort | Command::Unknown, _) => {
                Share { unknown: bytes as u64, ..Share::default() }
            }
            (Command::Init(_), _) => measure(),
            (_, Some(share)) if share.bytes() == bytes as u64 => share,
            _ => *tally.latest.insert(measure()),
        });
        match command {
            Command::UploadHeader(header) => tally.unexplained = unexplained(header),
            Command::Refused { .. } => tally.unexplained = (1, 1),
            _ => {}
        }
        tally.records += 1;
        tally.share += share;
        share
    }

    pub fn rows(&self, end: &Frame, names: &Names) -> (Vec<ActionRow>, Vec<TypeRow>) {
        let (mut actions, mut types) = (Vec::new(), BTreeMap::new());
        let mut edit_type = |kind, edit: &dyn Fn(&mut TypeRow)| {
            let name = || Subject::Type(kind).name(&self.profile);
            let new = || TypeRow {
                kind,
                name: name(),
                nodes: 0,
                live: 0,
                flushes: 0,
                share: Share::default(),
            };
            edit(types.entry(kind).or_insert_with(new));
        };
        for &(subject, Tally { records, first, share, .. }) in &self.tallies.entries {
            match subject {
                Subject::Action(action) => actions.push(ActionRow {
                    action,
                    name: subject.name(&self.profile),
                    records,
                    first,
                    share,
                }),
                Subject::Type(kind) => {
                    edit_type(kind, &|row| (row.flushes, row.share) = (records, share))
                }
                Subject::Entry(_) | Subject::Vertex(_) => {}
            }
        }
        names.kinds().for_each(|kind| edit_type(kind, &|row| row.nodes += 1));
        let live = end.nodes.iter().filter_map(|(_, node)| node.kind);
        live.for_each(|kind| edit_type(kind, &|row| row.live += 1));
        actions.sort_by_key(|row| row.action);
        (actions, types.into_values().collect())
    }
}

fn measure(
    profile: &Profile,
    stated: &Profile,
    record: Record<'_>,
    command: &Command<'_>,
) -> Share {
    let [now, before] = [profile, stated].map(|profile| WordMap::of(profile, record, command));
    let mut share = Share::default();
    for (word, bytes) in record.payload.0.chunks(4).enumerate() {
        *match (now.meaning(word), before.meaning(word)) {
            (None, _) => &mut share.unknown,
            (Some(_), None) => &mut share.inferred,
            (Some(_), Some(_)) => &mut share.decoded,
        } += bytes.len() as u64;
    }
    share
}

fn unexplained(header: &UploadHeader) -> (u64, u64) {
    let UploadShape::Vertices { floats, .. } = header.shape else { return (0, 1) };
    let unknown = (0..floats as usize).filter(|&word| header.vertex.meaning(word).is_none());
    (unknown.count() as u64, floats.into())
}
