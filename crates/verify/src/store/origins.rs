//! `origins.txt`: hashes of the capture and of each frame's scene. They explain a failure and never
//! cause one, so a file that is absent or corrupt only leaves the cause unknown.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use vpxm_wire::scene::SceneHash;

use super::layout::{ORIGINS, read_text};
use crate::verdict::Cause;

const FORMAT: &str = "1";

#[derive(Debug, PartialEq)]
pub struct Origins {
    pub capture: u128,
    pub scene_version: u32,
    /// Of the chosen frames, if the built-in renderer drew them.
    pub scenes: BTreeMap<u64, SceneHash>,
}

impl Origins {
    pub fn read(folder: &Path) -> Option<Self> {
        let text = read_text(&folder.join(ORIGINS)).ok()?;
        let mut words = text.split_whitespace();
        let mut value =
            |key: &str| words.next().filter(|&word| word == key).and_then(|_| words.next());
        value("vpxm-origins").filter(|&format| format == FORMAT)?;
        let capture = u128::from_str_radix(value("capture")?, 16).ok()?;
        let scene_version = value("scene-version")?.parse().ok()?;
        let scene = || {
            Some((
                words.next()?.parse().ok()?,
                SceneHash(u64::from_str_radix(words.next()?, 16).ok()?),
            ))
        };
        Some(Self { capture, scene_version, scenes: std::iter::from_fn(scene).collect() })
    }

    /// Why `frame` fails, given the capture and the scene (if it has one) as they are now.
    ///
    /// If the scene is unchanged, the capture is not blamed even if its bytes have changed.
    pub fn cause(&self, frame: u64, capture: u128, scene: Option<SceneHash>) -> Cause {
        let stored = self.scenes.get(&frame).filter(|_| self.scene_version == SceneHash::VERSION);
        let is_same = stored.zip(scene).map(|(&then, now)| then == now);
        match (is_same, scene) {
            (Some(true), _) => Cause::Rasterization,
            _ if capture != self.capture => Cause::Capture,
            (None, Some(_)) => Cause::Unknown,
            _ => Cause::Decoding,
        }
    }
}

impl fmt::Display for Origins {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "vpxm-origins {FORMAT}\ncapture {:032x}", self.capture)?;
        writeln!(out, "scene-version {}\n", self.scene_version)?;
        self.scenes.iter().try_for_each(|(frame, hash)| writeln!(out, "{frame} {hash}"))
    }
}
