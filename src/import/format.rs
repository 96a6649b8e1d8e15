//! File formats, by the ending of the name.

use std::path::Path;

use crate::text::strip_ending;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Scn,
    DotScene,
    DivisionText,
    Obj,
    MeshXml,
    DivisionBinary,
    MeshBinary,
}

impl Format {
    /// In the order of preference, where a model exists in several formats.
    pub const MODELS: [(&str, Self); 9] = [
        (".v2z", Self::DivisionText),
        (".vgf", Self::DivisionText),
        (".obj", Self::Obj),
        (".mesh.xml", Self::MeshXml),
        (".meshxml", Self::MeshXml),
        (".b2z", Self::DivisionBinary),
        (".biz", Self::DivisionBinary),
        (".bgf", Self::DivisionBinary),
        (".mesh", Self::MeshBinary),
    ];
    /// Never tried for a name that lacks them.
    const OTHERS: [(&str, Self); 3] =
        [(".scn", Self::Scn), (".scene", Self::DotScene), (".xml", Self::MeshXml)];

    pub fn of(path: &Path) -> Option<Self> {
        Self::split(&path.file_name()?.to_string_lossy()).1
    }

    /// A file name's stem, and the format that its ending stands for.
    pub fn split(name: &str) -> (&str, Option<Self>) {
        let decompressed = strip_ending(name, ".gz").unwrap_or(name);
        let mut endings = Self::MODELS.iter().chain(&Self::OTHERS);
        let known = endings
            .find_map(|&(ending, format)| Some((strip_ending(decompressed, ending)?, format)));
        known.map_or((name, None), |(stem, format)| (stem, Some(format)))
    }
}
