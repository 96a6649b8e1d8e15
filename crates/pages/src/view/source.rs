//! Where the frames come from, and the `render` command that gives the pixels on screen.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use vpxm_base::shell;
use vpxm_verify::DecoderCommand;
use vpxm_wire::capture::SpooledCapture;

use vpxm_tools::debug::{Mode, NodeRef, Shot};

#[derive(Clone)]
pub struct FrameSource {
    pub capture: PathBuf,
    /// Keep up with a file that is still being written.
    pub follow: bool,
    /// A built-in profile's name, or a file, which is watched. Else the one that the capture names, or
    /// an inferred one.
    pub profile: Option<PathBuf>,
    pub decoder: Option<DecoderCommand>,
    pub keep_going: bool,
    pub view: Option<u32>,
}

impl FrameSource {
    /// The records to play, and those that a decoder makes them from.
    pub(super) fn open(&self) -> Result<(SpooledCapture, Option<SpooledCapture>)> {
        match &self.decoder {
            Some(decoder) => decoder.spool(&self.capture, self.follow),
            None => Ok((SpooledCapture::open(&self.capture, self.follow)?, None)),
        }
    }

    /// A float prints with as many digits as it takes to read back the same.
    pub fn render_command(&self, frame: u64, shot: &Shot) -> String {
        let mut options = vec![("frame", frame.to_string())];
        options.extend(shot.settings.words(self.view));
        let mode = shot.mode.to_possible_value().filter(|_| shot.mode != Mode::Shaded);
        options.extend(mode.map(|mode| ("mode", mode.get_name().into())));
        let spell = |node: &NodeRef| match node {
            NodeRef::Name(name) => name.to_string(),
            NodeRef::Label(label) => label.clone(),
        };
        options.extend(shot.hide.iter().map(|node| ("hide", spell(node))));
        options.extend(shot.isolate.iter().map(|node| ("isolate", spell(node))));
        if let Some(camera) = shot.camera {
            let points = [("eye", Some(camera.eye)), ("target", camera.target), ("up", camera.up)];
            for (name, point) in points {
                options.extend(point.map(|[x, y, z]| (name, format!("{x},{y},{z}"))));
            }
            options.extend(camera.fov.map(|fov| ("fov", fov.to_string())));
        }
        options.extend(self.profile.as_deref().map(|path| ("profile", path.display().to_string())));
        options.extend(self.decoder.as_ref().map(|it| ("decoder", it.as_str().into())));

        // Neither the path nor a value may be taken for an option.
        let path = self.capture.display().to_string();
        let path = if path.starts_with('-') && path != "-" { format!("./{path}") } else { path };
        let mut words = vec!["vpxm".into(), "render".into(), path];
        for (name, value) in options {
            match value.starts_with('-') {
                true => words.push(format!("--{name}={value}")),
                false => words.extend([format!("--{name}"), value]),
            }
        }
        words.extend(self.keep_going.then(|| "--keep-going".into()));
        words.extend(["-o".into(), format!("frame-{frame}.png")]);
        shell::command_line(words)
    }
}
