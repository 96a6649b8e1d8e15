//! The golden store, `diff` and the reports.

mod causes;
mod chosen;
#[cfg(unix)]
mod commands;
#[cfg(unix)]
mod decoders;
mod diff;
#[cfg(unix)]
mod faults;
mod goldens;
mod library;
mod matching;
mod mistakes;
mod model;
mod pictures;
#[cfg(unix)]
mod processes;
mod reblessed;
mod renderers;
mod reported;
mod reports;
mod safety;
mod shards;
mod snapshots;
mod store;
mod unseen;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;
use vpxm::{Image, PngEffort};
use vpxm_image::Picture;

use crate::support::{Builder, GREEN, Run, Shape, moving, rect, vpxm};

/// A user's folder, with `captures/` and `golden/` in it.
struct Project(TempDir);

type Change = fn(&Project);

impl Project {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With goldens for `short` (3 frames) and `long.run` (40).
    fn blessed() -> Self {
        let project = Self::new();
        project.capture("short", &moving(3));
        project.capture("long.run", &moving(40));
        project.run(&["bless"]).exits(0);
        project
    }

    fn copy(&self) -> Self {
        let copy = Self::new();
        self.tree("").iter().for_each(|(path, bytes)| copy.write(path.to_str().unwrap(), bytes));
        copy
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn run(&self, args: &[&str]) -> Run {
        vpxm(self.0.path(), args)
    }

    fn capture(&self, name: &str, builder: &Builder) {
        builder.save(self.path(&format!("captures/{name}.raw.bin")));
    }

    fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) {
        vpxm_base::files::write(&self.path(relative), bytes.as_ref()).unwrap();
    }

    fn text(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    #[track_caller]
    fn edit(&self, relative: &str, from: &str, to: &str) {
        let text = self.text(relative);
        assert!(text.contains(from), "no {from:?} in {text}");
        self.write(relative, text.replace(from, to));
    }

    fn remove(&self, relative: &str) {
        fs::remove_file(self.path(relative)).unwrap();
    }

    fn image(&self, relative: &str) -> Image {
        Picture::read(&self.path(relative)).unwrap().as_plain().unwrap().clone()
    }

    fn save(&self, relative: &str, image: &Image) {
        self.write(relative, image.to_png(PngEffort::Fast));
    }

    /// Every file below a folder, with its bytes.
    fn tree(&self, relative: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let root = self.path(relative);
        let paths = walkdir::WalkDir::new(&root).into_iter().map(|it| it.unwrap().into_path());
        let read =
            |path: PathBuf| (path.strip_prefix(&root).unwrap().into(), fs::read(path).unwrap());
        paths.filter(|path| path.is_file() && !path.ends_with(".vpxm-lock")).map(read).collect()
    }

    /// The first verdict of a command that takes `--json`.
    #[track_caller]
    fn verdict(&self, args: &[&str], code: i32) -> Value {
        let run = self.run(&[args, &["--json"]].concat()).exits(code);
        serde_json::from_str::<Value>(&run.stdout).unwrap()["verdicts"][0].take()
    }

    fn key_frames(&self, name: &str) -> Vec<u64> {
        let tree = self.tree(&format!("golden/{name}"));
        tree.keys().filter_map(|path| Path::new(path).file_stem()?.to_str()?.parse().ok()).collect()
    }
}

const CRIMSON: [f32; 3] = [0.8, 0.1, 0.1];

/// A still scene of two rectangles, of which the first takes `colour(frame)`.
///
/// That one covers columns 74 to 103 of rows 44 to 83: 1,200 pixels.
fn recoloured(frames: u32, colour: impl Fn(u32) -> [f32; 3]) -> (Builder, Shape) {
    let mut builder = Builder::flat();
    let shape = builder.shape(CRIMSON, &rect(-40.0, -20.0, -10.0, 20.0, -64.0));
    builder.shape(GREEN, &rect(5.0, -10.0, 40.0, 35.0, -64.0));
    for frame in 0..frames {
        builder.set_colour(shape.material, colour(frame));
        builder.commit();
    }
    (builder, shape)
}

/// Crimson, but for the `odd` frames.
fn odd_in(frames: u32, odd: &[u32]) -> Builder {
    recoloured(frames, |frame| if odd.contains(&frame) { [0.8, 0.1, 0.5] } else { CRIMSON }).0
}

fn picture(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 3]) -> Image {
    let rgb = (0..width * height).flat_map(|index| pixel(index % width, index / width));
    Image::from_rgb(width, height, rgb.collect()).unwrap()
}

fn encode(width: u32, colour: png::ColorType, depth: png::BitDepth, row: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, 1);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    encoder.write_header().unwrap().write_image_data(row).unwrap();
    file
}
