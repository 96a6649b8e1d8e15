//! Profiles: TOML files that map the wire onto the scene's operations.

mod compile;
mod file;
mod layout;
mod load;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use file::ProfileFile;
use layout::Numbered;
pub use layout::{
    ActionLayout, DrawRule, IndexForm, MatrixForm, NodeLayout, Operation, Role, Rules, ScrollUnit,
    VertexLayout, Words,
};

use super::NodeType;
use crate::capture::Action;

const BUILT_IN: [(&str, &str); 2] =
    [("rel410", include_str!("rel410.toml")), ("baked1", include_str!("baked1.toml"))];

/// Says which actions and node types a capture uses, and where their fields lie. Cheap to clone.
#[derive(Clone)]
pub struct Profile(Arc<Compiled>);

struct Compiled {
    /// With whatever it extends folded in.
    file: ProfileFile,
    rules: Rules,
    actions: Numbered<ActionLayout>,
    types: Numbered<NodeLayout>,
    /// By floats per vertex.
    vertices: [VertexLayout; 17],
}

impl Profile {
    /// What is known of the Rel4.10 protocol, with nothing guessed.
    pub fn rel410() -> Self {
        static PROFILE: LazyLock<Profile> =
            LazyLock::new(|| Profile::parse(BUILT_IN[0].1).expect("rel410 is valid"));
        PROFILE.clone()
    }

    /// `rel410` plus layouts of our own invention, which baked captures use.
    pub fn baked1() -> Self {
        static PROFILE: LazyLock<Profile> =
            LazyLock::new(|| Profile::parse(BUILT_IN[1].1).expect("baked1 is valid"));
        PROFILE.clone()
    }

    /// A built-in profile by its name, or else a TOML file by its path.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self> {
        load::named(name_or_path.as_ref(), Path::new(""), &mut Vec::new())
    }

    /// Reads TOML that stands alone or extends a built-in profile. It touches no file.
    pub fn parse(text: &str) -> Result<Self> {
        load::text(text, None, &mut Vec::new())
    }

    /// The name that the profile gives itself.
    pub fn name(&self) -> &str {
        self.0.file.name.as_deref().unwrap_or("unnamed")
    }

    /// The whole profile as TOML that extends nothing, and that [`Self::parse`] reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(&self.0.file).expect("a profile holds only what TOML can express")
    }
}

#[doc(hidden)]
impl Profile {
    /// The built-in profiles' names and commented text.
    pub const BUILT_IN: [(&str, &str); 2] = BUILT_IN;

    pub fn rules(&self) -> Rules {
        self.0.rules
    }

    #[inline]
    pub fn action(&self, action: Action) -> Option<&ActionLayout> {
        self.0.actions.get(action.0)
    }

    #[inline]
    pub fn node_type(&self, kind: NodeType) -> Option<&NodeLayout> {
        self.0.types.get(kind.0)
    }

    pub fn actions(&self) -> impl Iterator<Item = &ActionLayout> {
        self.0.actions.values()
    }

    pub fn node_types(&self) -> impl Iterator<Item = &NodeLayout> {
        self.0.types.values()
    }

    pub fn vertex_layout(&self, floats: u32) -> VertexLayout {
        self.0.vertices.get(floats as usize).copied().unwrap_or_default()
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
