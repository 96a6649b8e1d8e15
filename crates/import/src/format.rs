//! File formats, by the ending of the name.

use std::path::Path;

use itertools::chain;
use vpxm_base::files::strip_ending;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Scn,
    DotScene,
    DivisionText,
    Obj,
    MeshXml,
    DivisionBinary,
    MeshBinary,
}

impl Ending {
    /// In the order of preference, where a model exists in several formats.
    pub const TEXT_MODELS: [(&str, Self); 5] = [
        (".v2z", Self::DivisionText),
        (".vgf", Self::DivisionText),
        (".obj", Self::Obj),
        (".mesh.xml", Self::MeshXml),
        (".meshxml", Self::MeshXml),
    ];
    pub const BINARY_MODELS: [(&str, Self); 4] = [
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
        let mut endings = chain!(Self::TEXT_MODELS, Self::BINARY_MODELS, Self::OTHERS);
        let known =
            endings.find_map(|(end, format)| Some((strip_ending(decompressed, end)?, format)));
        known.map_or((name, None), |(stem, format)| (stem, Some(format)))
    }
}
