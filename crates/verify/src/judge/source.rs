//! One side of a frame: what is known of it, and where its picture comes from.

use std::path::PathBuf;
use std::sync::Arc;

use vpxm_image::{Alpha, Picture, PixelHash};
use vpxm_replay::{Settings, Worker};
use vpxm_wire::scene::Frame;

/// The expected side and the actual one.
pub type Pair = [Source; 2];

/// The first of `picture`, `file` and `scene` that is there gives the picture.
#[derive(Clone, Default)]
pub struct Source {
    /// The hash that its picture is known to have, as a golden's is.
    pub hash: Option<PixelHash>,
    pub picture: Option<Arc<Picture>>,
    pub file: Option<PathBuf>,
    pub scene: Option<(Frame, Settings)>,
    /// Whether the picture may show something other than `scene`, as one from the user's renderer may.
    pub is_foreign: bool,
}

impl Source {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into()), ..Self::default() }
    }

    pub fn held(picture: Picture) -> Self {
        Self { picture: Some(Arc::new(picture)), ..Self::default() }
    }

    /// The scene from which its picture has to be drawn, if it has to be.
    pub fn undrawn(&self) -> Option<&(Frame, Settings)> {
        self.scene.as_ref().filter(|_| !self.is_drawn() && !self.is_foreign)
    }

    pub(super) fn is_drawn(&self) -> bool {
        self.picture.is_some() || self.file.is_some()
    }

    /// Its picture, if one can be had, and what is wrong with it.
    pub fn load(
        &self,
        alpha: Alpha,
        worker: &mut Worker,
    ) -> (Option<Arc<Picture>>, Option<String>) {
        let loaded = match (&self.picture, &self.file, self.undrawn()) {
            (None, Some(path), _) => Picture::read_as(path, alpha),
            (.., Some((frame, settings))) => {
                worker.render(frame, settings).cloned().map(Picture::Plain)
            }
            _ => return (self.picture.clone(), None),
        };
        match (loaded.map(Arc::new), &self.file) {
            (Err(error), _) => (None, Some(format!("{error:#}"))),
            (Ok(picture), _) if self.hash.is_none_or(|it| it == picture.hash()) => {
                (Some(picture), None)
            }
            (Ok(picture), Some(path)) => {
                (Some(picture), Some(format!("{} does not match its hash", path.display())))
            }
            // The scene does not draw what was blessed.
            (Ok(_), None) => (None, None),
        }
    }
}
