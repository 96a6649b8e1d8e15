//! Tests of `vpxm bake` and its readers.

mod command;
mod division;
mod obj;
mod ogre;
mod options;
mod scn;
mod writer;

use std::fs;
use std::path::{Path, PathBuf};

use glam::Vec3;
use tempfile::TempDir;
use vpxm::bake::Material;
use vpxm::{Capture, Image, Player, PngEffort};
use vpxm_import::{self as import, Imported};

use crate::support::{PLAIN, Run, render, vpxm};

const OUTPUT: &str = "out.raw.bin";
/// Straight at the origin, from where one unit is 10 pixels.
const HEAD_ON: [&str; 6] = ["--eye", "0,0,13.52", "--target", "0,0,0", "--size", "208x128"];

/// A square from -1 to 1 that faces +z, with the whole of a texture on it.
const SQUARE_OBJ: &str =
    "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";

/// The same square as a Division model, after `definitions`.
fn square_v2z(definitions: &str, material: &str) -> String {
    format!(
        "DIV-VIZ2\n{definitions}\nOBJECT {{ GEOGROUP (F_MATERIAL=\"{material}\"; VERTEX=2D_TEXTURE) {{ PMESH {{\n\
         VERTEX_POOL {{ {{-1,-1,0, 0,0}} {{1,-1,0, 1,0}} {{1,1,0, 1,1}} {{-1,1,0, 0,1}} }}\n\
         CONNECTION_LIST (PCOUNT=4) {{ {{0,1,2,3}} }} }} }} }}\n"
    )
}

fn png(colour: impl Fn(u32, u32) -> [u8; 3]) -> Vec<u8> {
    let rgb = (0..64).flat_map(|at| colour(at % 8, at / 8)).collect();
    Image::from_rgb(8, 8, rgb).unwrap().to_png(PngEffort::Fast)
}

/// Red and green along the top, blue and white along the bottom.
const QUADRANTS: [[u8; 3]; 4] = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3]];

fn quadrants_png() -> Vec<u8> {
    png(|x, y| QUADRANTS[(y / 4 * 2 + x / 4) as usize])
}

/// The pixel at a point of the plane z = 0, seen [`HEAD_ON`].
fn seen_at(picture: &Image, x: f32, y: f32) -> [u8; 3] {
    picture.pixel((104.0 + x * 10.0) as u32, (64.0 - y * 10.0) as u32)
}

/// The quadrants of the square, in reading order.
fn quadrants_of(picture: &Image) -> [[u8; 3]; 4] {
    [(-0.5, 0.5), (0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)].map(|(x, y)| seen_at(picture, x, y))
}

fn pictures_of(capture: impl Into<Vec<u8>>) -> Vec<Image> {
    let frames = Player::new(&Capture::from_bytes(capture)).unwrap();
    frames.map(|frame| render(&frame.unwrap(), &PLAIN)).collect()
}

fn canal_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/examples/canal")
}

/// A temporary folder of source files.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        vpxm_base::files::write(&self.path(name), bytes.as_ref()).unwrap();
    }

    fn read(&self, source: &str) -> Imported {
        import::read(&self.path(source), &[]).unwrap()
    }

    fn bake(&self, source: &str, options: &[&str]) -> Run {
        vpxm(self.0.path(), &[&["bake", source, "-o", OUTPUT], options].concat())
    }

    #[track_caller]
    fn pictures(&self, source: &str, options: &[&str]) -> Vec<Image> {
        self.bake(source, options).exits(0);
        pictures_of(fs::read(self.path(OUTPUT)).unwrap())
    }

    /// Insists that baking fails with each of `words`, and leaves no file behind.
    #[track_caller]
    fn refuses(&self, source: &str, words: &[&str]) {
        let files = || fs::read_dir(self.0.path()).unwrap().count();
        let before = files();
        let run = self.bake(source, &[]).exits(2);
        // Where the file system ignores case, a file is named as the source spells it.
        let ignores_case = cfg!(any(windows, target_os = "macos"));
        let fold = |text: &str| if ignores_case { text.to_lowercase() } else { text.into() };
        let said = fold(&run.stderr);
        for word in words {
            assert!(said.contains(&fold(word)), "no {word:?} in {}", run.stderr);
        }
        assert_eq!(files(), before);
    }
}

/// The first material of each placed model.
fn materials(source: &Imported) -> Vec<&Material> {
    let models = source.description.placements().iter().flat_map(|placement| &placement.model);
    models.map(|model| &*model.levels[0].parts[0].material).collect()
}

#[track_caller]
fn assert_near(found: Vec3, expected: impl Into<Vec3>) {
    let expected = expected.into();
    assert!(found.abs_diff_eq(expected, 1e-4), "{found} is not {expected}");
}
