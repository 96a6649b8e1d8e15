//! Profiles: TOML files that map the wire onto the scene's operations.

mod builder;
mod compile;
mod file;
mod format1;
mod grammar;
mod layout;
mod load;
mod reading;
mod syntax;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use layout::Numbered;
pub use layout::{
    ActionLayout, DrawRule, NodeLayout, Operation, Repeat, Rules, ScrollUnit, Varied, Words,
};
pub use reading::{Context, Reading, Trace};
use vpxm_base::error::ProfileError;

use super::{DiagnosticKind, Diagnostics, LayoutId, NOTE_ACTION, NodeType, Subject, WordMap};
use crate::capture::{Action, ByteOffset};

/// Says which actions and node types a capture uses, and where their fields lie. Cheap to clone.
#[derive(Clone)]
pub struct Profile(Arc<Compiled>);

#[derive(Clone)]
struct Compiled {
    /// With whatever it extends folded in.
    file: toml::Table,
    rules: Rules,
    actions: Numbered<ActionLayout>,
    types: Numbered<NodeLayout>,
    /// By floats per vertex.
    vertices: Numbered<LayoutId>,
    /// A position alone.
    bare_vertex: LayoutId,
    /// By [`LayoutId`].
    word_maps: Vec<WordMap>,
    /// Whether any field lies in another record than its own.
    keeps_records: bool,
    /// If inference has just made it: what that left unexplained.
    unexplained: Option<Vec<String>>,
}

impl Profile {
    /// What is known of the Rel4.10 protocol, with nothing guessed.
    pub fn rel410() -> Self {
        Self::built_in(0)
    }

    /// `rel410` plus layouts of our own invention, which baked captures use.
    pub fn baked1() -> Self {
        Self::built_in(1)
    }

    /// `baked1` plus layouts of our own invention for poses, strips and the rest of the drawing rules.
    pub fn baked2() -> Self {
        Self::built_in(2)
    }

    fn built_in(index: usize) -> Self {
        static PROFILES: [OnceLock<Profile>; Profile::BUILT_IN.len()] =
            [const { OnceLock::new() }; _];
        let parse = || Self::parse(Self::BUILT_IN[index].1).expect("a built-in profile is valid");
        PROFILES[index].get_or_init(parse).clone()
    }

    /// A built-in profile by its name, or else a TOML file by its path.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self> {
        load::named(name_or_path.as_ref()).map_err(ProfileError::wrap)
    }

    /// Reads TOML that stands alone or extends a built-in profile. It touches no file.
    pub fn parse(text: &str) -> Result<Self> {
        let source = load::Source { path: None, text: text.into() };
        load::chain(source, Default::default()).map_err(ProfileError::wrap)
    }

    /// The name that the profile gives itself.
    pub fn name(&self) -> &str {
        self.0.file.get("name").and_then(toml::Value::as_str).unwrap_or("unnamed")
    }

    /// The whole profile as TOML that extends nothing, and that [`Self::parse`] reads back.
    pub fn to_toml(&self) -> String {
        file::print(&self.0.file)
    }

    /// Marks it as `rel410` with what inference has just found. A replay warns of each of the `doubts`.
    #[doc(hidden)]
    pub fn inferred(mut self, doubts: Vec<String>) -> Self {
        Arc::make_mut(&mut self.0).unexplained = Some(doubts);
        self
    }

    #[doc(hidden)]
    pub fn is_inferred(&self) -> bool {
        self.0.unexplained.is_some()
    }

    /// Those that a replay starts with.
    #[doc(hidden)]
    pub fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        for doubt in self.0.unexplained.iter().flatten() {
            diagnostics.add(DiagnosticKind::Unexplained(doubt.clone()), ByteOffset(0));
        }
        diagnostics
    }

    /// The built-in profiles' names and commented text.
    #[doc(hidden)]
    pub const BUILT_IN: [(&str, &str); 3] = [
        ("rel410", include_str!("rel410.toml")),
        ("baked1", include_str!("baked1.toml")),
        ("baked2", include_str!("baked2.toml")),
    ];

    #[inline]
    #[doc(hidden)]
    pub fn rules(&self) -> Rules {
        self.0.rules
    }

    #[inline]
    #[doc(hidden)]
    pub fn action(&self, action: Action) -> Option<&ActionLayout> {
        self.0.actions.get(action.0)
    }

    #[inline]
    #[doc(hidden)]
    pub fn node_type(&self, kind: NodeType) -> Option<&NodeLayout> {
        self.0.types.get(kind.0)
    }

    #[doc(hidden)]
    pub fn actions(&self) -> impl Iterator<Item = &ActionLayout> {
        self.0.actions.values()
    }

    #[doc(hidden)]
    pub fn node_types(&self) -> impl Iterator<Item = &NodeLayout> {
        self.0.types.values()
    }

    #[doc(hidden)]
    pub fn word_map(&self, layout: LayoutId) -> &WordMap {
        &self.0.word_maps[layout.0 as usize]
    }

    pub(super) fn vertex_layout(&self, floats: u32) -> LayoutId {
        self.0.vertices.get(floats).copied().unwrap_or(self.0.bare_vertex)
    }

    #[inline]
    pub(super) fn keeps_records(&self) -> bool {
        self.0.keeps_records
    }
}

impl PartialEq for Profile {
    fn eq(&self, other: &Self) -> bool {
        self.0.file == other.0.file
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Profile({})", self.name())
    }
}

impl Subject {
    /// What the profile calls it.
    pub fn name(self, profile: &Profile) -> Option<String> {
        match self {
            Self::Action(NOTE_ACTION) => Some("note".into()),
            Self::Action(action) | Self::Entry(action) => {
                profile.action(action).map(|layout| layout.name.clone())
            }
            Self::Type(kind) => profile.node_type(kind).map(|layout| layout.name.clone()),
            Self::Vertex(_) => None,
        }
    }

    /// As in "type 5 (dcs)".
    pub fn title(self, profile: &Profile) -> String {
        let number = match self {
            Self::Action(action) => format!("action {action}"),
            Self::Entry(action) => format!("each entry of action {action}"),
            Self::Type(kind) => format!("type {kind}"),
            Self::Vertex(floats) => format!("{floats}-word vertex"),
        };
        match self.name(profile) {
            Some(name) if name != number => format!("{number} ({name})"),
            _ => number,
        }
    }
}
