//! `vpxm bake`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use glam::{DVec3, Vec3};
use vpxm_bake::Form;
use vpxm_base::text::{counted, printable};
use vpxm_import::{self as import, Staged, Staging};
use vpxm_tools::json;

use super::destination::{Format, Overwrite};
use super::options::{parse_point, parse_size};
use super::terminal;

/// Turn a scene or a model into a capture
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpxm bake docs/examples/canal/canal.scn -o canal.raw.bin --eye 0,16,95 --target 0,6,0
  vpxm bake teapot.obj -o captures/teapot.raw.bin --orbit --frames 120")]
pub struct Args {
    /// A Division .scn, .v2z or .vgf; a Wavefront .obj; or an OGRE .scene or .mesh.xml. It may be gzipped
    source: PathBuf,
    /// The capture to write, or - for stdout. A .gz or .zst is compressed
    #[arg(short, long, value_name = "CAPTURE")]
    output: PathBuf,
    #[command(flatten)]
    overwrite: Overwrite,
    /// Where the camera stands [default: the file's camera, else a view of the whole scene]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point)]
    eye: Option<[f64; 3]>,
    /// What the camera looks at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point)]
    target: Option<[f64; 3]>,
    /// How many frames to write [default: 60 if anything moves, else 1]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// Take the camera once round its target in the course of the frames
    #[arg(long)]
    orbit: bool,
    /// The picture's size in pixels [default: 832x512]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Write plain Rel4.10: world space and flat colours, with no light, fog or texture
    #[arg(long)]
    flat: bool,
    /// More folders to search for models, materials and images, before those in $GEOMETRY
    #[arg(long, value_name = "FOLDERS")]
    path: Vec<OsString>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let lists = self.path.iter().cloned().chain(std::env::var_os("GEOMETRY"));
        let folders = lists.flat_map(|list| std::env::split_paths(&list).collect::<Vec<_>>());
        let folders: Vec<_> = folders.filter(|folder| !folder.as_os_str().is_empty()).collect();
        let source = import::read(&self.source, &folders)?;
        source.warnings.iter().for_each(terminal::warning);

        let Self { frames, orbit, size, .. } = self;
        let [eye, target] =
            [self.eye, self.target].map(|point| point.map(|point| DVec3::from(point).as_vec3()));
        let form = if self.flat { Form::Flat } else { Form::Placed };
        let failure = || format!("cannot bake {}", self.source.display());
        let staged = Staging { eye, target, frames, orbit, size, form }
            .scene(source)
            .with_context(failure)?;

        let inputs: Vec<_> = staged.source.inputs.iter().map(PathBuf::as_path).collect();
        let output = self.overwrite.destination(&self.output, Format::Capture, &inputs)?;
        ensure!(!(output.is_stdout() && self.json), "--json and -o - would both write to stdout");
        let progress = terminal::progress(Some(staged.frames.into()));
        output.write_capture(|out| staged.write(out, || progress.inc(1))).with_context(failure)?;
        drop(progress);
        if output.is_stdout() {
            return Ok(());
        }
        Ok(writeln!(io::stdout(), "{}", self.summary(&staged))?)
    }

    fn summary(&self, Staged { source, camera, frames, .. }: &Staged) -> String {
        let placements = source.description.placements();
        let instances = placements.iter().filter(|placement| placement.model.is_some()).count();
        let output = self.output.display().to_string();
        if self.json {
            let (eye, target, warnings) =
                (camera.eye.to_array(), camera.target.to_array(), &source.warnings);
            return json::line(&BakeSummary {
                output,
                frames: *frames,
                instances,
                eye,
                target,
                warnings,
            });
        }
        let [eye, target] =
            [camera.eye, camera.target].map(|Vec3 { x, y, z }| format!("{x},{y},{z}"));
        let (frames, instances) = (counted(frames, "frame"), counted(instances, "instance"));
        format!(
            "{}: {frames}, {instances}, seen from --eye {eye} --target {target}",
            printable(output)
        )
    }
}

#[derive(serde::Serialize)]
struct BakeSummary<'a> {
    output: String,
    frames: u32,
    instances: usize,
    eye: [f32; 3],
    target: [f32; 3],
    warnings: &'a [String],
}
