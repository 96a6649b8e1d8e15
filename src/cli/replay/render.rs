//! `vpxm render`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::movie::Format;
use crate::capture::Capture;
use crate::cli::options::{
    DecodeOptions, EngineOptions, FrameOptions, PictureOptions, parse_point,
};
use crate::cli::terminal;
use crate::files;
use crate::image::{Image, PngEffort};
use crate::protocol::Camera;
use crate::replay::{Engine, FrameSet, Player, Selection, Settings, Worker};
use crate::scene::{Frame, FrameNumber};
use crate::text::counted;

/// Render frames to PNG, animated PNG or Y4M
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpxm render bt8.raw.bin                               frame 0 to capture.png
  vpxm render bt8.raw.bin --frames all -o frames        frames/000000.png and so on
  vpxm render bt8.raw.bin --frames all -o - | ffmpeg -i - match.mp4")]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    capture: PathBuf,
    /// A PNG file; with --frames a folder, an .apng or .y4m file, or - for Y4M on stdout [default: capture.png, or frames]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Which scene to draw with each frame's camera [default: commit; final for --eye with no frame named]
    #[arg(long)]
    state: Option<State>,
    /// Put an unrotated camera here, with no far plane
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point)]
    eye: Option<[f64; 3]>,
    #[command(flatten)]
    frames: FrameOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    decode: DecodeOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum State {
    /// As it stood at that frame's draw_scene
    Commit,
    /// As it stands at the end of the capture
    Final,
}

type Frames<'a> = Box<dyn Iterator<Item = Result<Frame>> + Send + 'a>;

struct Job<'a> {
    args: &'a Args,
    engine: Engine,
    settings: Settings,
}

pub fn run(args: Args) -> Result<()> {
    let capture = Capture::open(&args.capture)?;
    let job = Job { args: &args, engine: args.engine.engine()?, settings: args.picture.settings() };
    let player = args.decode.player(&capture)?;
    let chosen = args.frames.chosen();
    let is_survey = args.eye.is_some() && chosen.is_none();
    if args.state.map_or(is_survey, |state| state == State::Final) {
        let (frames, player) = with_final_scene(player, chosen);
        terminal::diagnostics(capture.path(), player.diagnostics());
        return job.write(Box::new(frames?));
    }
    let mut frames = player.select(chosen.clone().unwrap_or_else(|| FrameNumber(0).into()));
    let written = match chosen {
        Some(_) => job.write(Box::new(terminal::with_progress(&mut frames))),
        None => return job.write_first(&capture, frames),
    };
    terminal::diagnostics(capture.path(), frames.player().diagnostics());
    written
}

/// The scene at the capture's end, seen through each chosen frame's camera. With none chosen it is the
/// first frame's, if there is one.
fn with_final_scene(
    player: Player,
    chosen: Option<FrameSet>,
) -> (Result<impl Iterator<Item = Result<Frame>> + Send>, Player) {
    let mut frames = player.select(chosen.clone().unwrap_or_else(FrameSet::all));
    let shots = frames.by_ref().take(if chosen.is_some() { usize::MAX } else { 1 });
    let shots: Result<Vec<_>> =
        shots.map(|frame| frame.map(|frame| (frame.number, frame.camera))).collect();
    let mut player = frames.into_player();
    let staged = shots.and_then(|mut shots| {
        while player.advance()?.is_some() {}
        let last = player.frame(player.reader().position());
        if shots.is_empty() {
            shots.push((last.number, last.camera));
        }
        Ok(shots
            .into_iter()
            .map(move |(number, camera)| Ok(Frame { number, camera, ..last.clone() })))
    });
    (staged, player)
}

impl Job<'_> {
    fn aim(&self, mut frame: Frame) -> Frame {
        if let Some(eye) = self.args.eye {
            frame.camera = Camera { eye: eye.map(|value| value as f32), ..Camera::default() };
            frame.view.far = f32::INFINITY;
        }
        frame
    }

    fn replay<T: Send>(
        &self,
        frames: Frames<'_>,
        each: impl Fn(FrameNumber, &Image) -> Result<T> + Sync,
        deliver: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let work = |worker: &mut Worker, frame: Frame| {
            each(frame.number, worker.render(&self.aim(frame.clone()), &self.settings)?)
        };
        self.engine.map_in_order(frames, work, deliver)
    }

    /// Frame 0. Games often begin with empty frames, so if it is one, this looks for the first that is not.
    fn write_first(&self, capture: &Capture, mut frames: Selection) -> Result<()> {
        let first = frames.next().expect("a named frame is found or is an error");
        let mut player = frames.into_player();
        let written = first.and_then(|first| {
            self.write(Box::new([Ok(first.clone())].into_iter()))?;
            let mut worker = self.engine.worker();
            let mut shows = |frame: &Frame| {
                let frame = self.aim(frame.clone());
                let list = self.settings.draw_list(&frame);
                list.is_ok_and(|list| {
                    self.engine.install(|| {
                        worker.renderer.draws_anything(&list.stage, self.settings.samples)
                    })
                })
            };
            if !shows(&first) {
                match player.by_ref().map_while(Result::ok).find(shows).map(|frame| frame.number) {
                    Some(number) => terminal::note(format_args!(
                        "frame 0 is empty; the first that is not is --frame {number}"
                    )),
                    None => terminal::note(
                        "no frame draws anything; `vpxm info` shows what the capture holds",
                    ),
                }
            }
            Ok(())
        });
        terminal::diagnostics(capture.path(), player.diagnostics());
        written
    }

    fn write(&self, frames: Frames<'_>) -> Result<()> {
        let is_many = self.args.frames.frames.is_some();
        let path = self.args.output.as_deref().unwrap_or(Path::new(if is_many {
            "frames"
        } else {
            "capture.png"
        }));
        let has_extension =
            |wanted| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
        if path == Path::new("-") {
            ensure!(
                !io::stdout().is_terminal(),
                "Y4M is not for a terminal: pipe it to a player or an encoder"
            );
            self.write_movie(frames, Format::Y4m, io::stdout())?
        } else if has_extension("y4m") || has_extension("apng") {
            self.ensure_not_input(path)?;
            let format = if has_extension("y4m") { Format::Y4m } else { Format::Apng };
            files::write_with(path, |file| self.write_movie(frames, format, file))?
        } else if is_many && has_extension("png") {
            bail!(
                "{} can hold one frame: use --frame, or name a folder, an .apng or a .y4m",
                path.display()
            )
        } else {
            let is_folder = is_many || path.is_dir();
            self.write_pngs(frames, |number| {
                if is_folder { path.join(format!("{number:06}.png")) } else { path.into() }
            })
        }
    }

    fn write_pngs(
        &self,
        frames: Frames<'_>,
        path_of: impl Fn(FrameNumber) -> PathBuf + Sync,
    ) -> Result<()> {
        let mut count = 0;
        let write = |number, image: &Image| {
            let path = path_of(number);
            self.ensure_not_input(&path)?;
            files::write(&path, &image.to_png(PngEffort::Fast))
        };
        self.replay(frames, write, |()| {
            count += 1;
            Ok(())
        })?;
        ensure!(count > 0, "{}: the capture has no frames", self.args.capture.display());
        Ok(())
    }

    /// The outer error means that there is no movie; the inner one, that it ends early.
    fn write_movie(
        &self,
        frames: Frames<'_>,
        format: Format,
        out: impl Write + Send,
    ) -> Result<Result<()>> {
        let (mut count, mut replayed) = (0, Ok(()));
        format.write(out, |sink| {
            replayed = self.replay(
                frames,
                |_, image| Ok(format.prepare(image)),
                |still| sink(still).map(|()| count += 1),
            );
        })?;
        match replayed {
            Ok(()) if count == 0 => {
                bail!("{}: the capture has no frames", self.args.capture.display())
            }
            Err(error) if count == 0 || error.is::<io::Error>() => Err(error),
            replayed => Ok(replayed
                .with_context(|| format!("the movie ends after {}", counted(count, "frame")))),
        }
    }

    fn ensure_not_input(&self, path: &Path) -> Result<()> {
        let profile = self.args.decode.profile.as_deref().unwrap_or(Path::new(""));
        files::ensure_not_input(path, &[&self.args.capture, profile])
    }
}
