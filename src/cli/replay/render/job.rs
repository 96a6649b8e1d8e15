//! Rendering the chosen frames into whichever kind of output was named.

use std::io::{self, Write};
use std::path::{self, Path};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, bail, ensure};
use vpxm_base::files;
use vpxm_base::text::{counted, no_frames};
use vpxm_image::{Image, MovieFormat, PngEffort};
use vpxm_raster::RenderScene;
use vpxm_replay::{Engine, FrameSet, Selection, Worker};
use vpxm_tools::debug::{NodeRef, Shot, Thumbnail, contact_sheet, spread_evenly};
use vpxm_wire::capture::Capture;
use vpxm_wire::scene::{Frame, FrameNumber};

use super::args::Args;
use super::folder::FrameFolder;
use crate::cli::destination::{Destination, Format};
use crate::cli::terminal;

/// File formats that `render` cannot write. A name with one of these endings is not meant as a folder's.
const OTHER_FORMATS: &str = "avi avif bin bmp csv dds exr flv gif glb gz h264 h5 hdf5 hdr heic jpeg jpg json jxl \
    m4v mat mkv mov mp4 mpeg mpg npy npz ogv pam pdf pfm pgm pnm qoi raw rgb rgba svg tar tga tif tiff webm webp wmv \
    yuv zip zst";

type Frames<'a> = Box<dyn Iterator<Item = Result<Frame>> + Send + 'a>;

pub struct RenderJob<'a> {
    args: &'a Args,
    engine: Engine,
    shot: Shot,
    /// Each node to hide or isolate, and whether any frame has had it.
    named: Vec<(&'a NodeRef, AtomicBool)>,
}

impl<'a> RenderJob<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        Ok(Self {
            args,
            engine: args.engine.engine()?,
            shot: args.shot.shot(args.mode, args.picture.settings()),
            named: args.shot.nodes().map(|node| (node, AtomicBool::new(false))).collect(),
        })
    }

    pub fn absent_nodes(&self) -> impl Iterator<Item = &NodeRef> {
        self.named.iter().filter(|(_, seen)| !seen.load(Relaxed)).map(|&(node, _)| node)
    }

    fn replay<T: Send>(
        &self,
        frames: Frames<'_>,
        each: impl Fn(FrameNumber, &Image) -> Result<T> + Sync,
        deliver: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let work = |worker: &mut Worker, frame: Frame| {
            for (node, seen) in self.named.iter().filter(|(_, seen)| !seen.load(Relaxed)) {
                seen.fetch_or(node.find(&frame).next().is_some(), Relaxed);
            }
            each(frame.number, self.shot.render(worker, &frame)?)
        };
        self.engine.map_in_order(frames, work, deliver)
    }

    /// Frame 0. Games often begin with empty frames, so if it is one, this looks for the first that is not.
    pub fn write_first(&self, capture: &Capture, mut frames: Selection) -> Result<()> {
        let first = frames.next().expect("a named frame is found or is an error");
        let mut player = frames.into_player();
        let written = first.and_then(|first| {
            self.write(Box::new([Ok(first.clone())].into_iter()))?;
            let mut worker = self.engine.worker();
            let mut shows = |frame: &Frame| {
                let Ok(frame) = self.shot.aim(frame) else { return false };
                let list = self.shot.draw_list(&frame);
                list.is_ok_and(|list| {
                    let empty = RenderScene { draws: Vec::new(), ..list.scene.clone() };
                    let mut hash = |scene| worker.render_scene(scene, &self.shot.settings).hash();
                    !list.scene.draws.is_empty()
                        && self.engine.install(|| hash(&list.scene) != hash(&empty))
                })
            };
            if shows(&first) {
                return Ok(());
            }
            terminal::note(match player.find(|frame| frame.as_ref().map_or(true, &mut shows)) {
                Some(Ok(Frame { number, .. })) => {
                    format!("frame 0 is empty; the first that is not is --frame {number}")
                }
                Some(Err(error)) => format!("every frame is empty up to an error: {error:#}"),
                None => "no frame draws anything; `vpxm info` shows what the capture holds".into(),
            });
            Ok(())
        });
        terminal::diagnostics(capture.path(), player.diagnostics());
        written
    }

    pub fn write(&self, frames: Frames<'_>) -> Result<()> {
        let frames: Frames<'_> = match self.args.size {
            Some(size) => Box::new(frames.map(move |frame| resized(frame?, |_| size))),
            None => frames,
        };
        let is_many = self.args.frames.frames.is_some() && self.args.sheet.is_none();
        let unnamed = if is_many { "frames" } else { "capture.png" };
        let unnamed = Path::new(self.args.format.map_or(unnamed, |_| "-"));
        let path = self.args.output.as_deref().unwrap_or(unnamed);
        let inputs = self.args.source.decode.inputs([&*self.args.capture]);
        let output = |format| self.args.overwrite.destination(path, format, &inputs);
        let has_extension = |wanted| files::has_extension(path, wanted);
        let is_folder = path.is_dir() || path.to_string_lossy().ends_with(path::is_separator);
        let shown = path.display();
        let named =
            MovieFormat::ALL.into_iter().find(|it| !is_folder && has_extension(it.extension()));
        let named = named.or((path == Path::new("-")).then_some(MovieFormat::Y4m));
        if let Some(count) = self.args.sheet {
            ensure!(!is_folder, "a contact sheet is one picture: name a .png, not {shown}");
            self.write_sheet(frames, count.into(), output(Format::Png)?)
        } else if !is_folder && OTHER_FORMATS.split(' ').any(has_extension) {
            bail!(
                "{shown}: vpxm cannot write that format; name it .png, .apng, .y4m or .ppm, pipe `-o -` to an \
                 encoder such as ffmpeg, or end the name with / for a folder"
            )
        } else if let Some(movie) = self.args.format.or(named) {
            let is_other = named.is_some_and(|it| it != movie && path != Path::new("-"))
                || has_extension("png") && movie != MovieFormat::Apng;
            ensure!(!is_other, "{shown} is not a name for --format {}", movie.extension());
            output(Format::Movie(movie))?.write_with(|out| self.write_movie(frames, movie, out))?
        } else if is_many && has_extension("png") {
            bail!("{shown} can hold one frame: use --frame, or name a folder, an .apng or a .y4m")
        } else if is_many || is_folder {
            files::ensure_not_input(path, &inputs)?;
            self.write_folder(
                frames,
                &FrameFolder { path, overwrite: self.args.overwrite, inputs: &inputs },
            )
        } else {
            let output = output(Format::Png)?;
            self.write_pngs(frames, |_, image| output.write(&image.to_png(PngEffort::Fast)))
                .map(drop)
        }
    }

    fn write_folder(&self, frames: Frames<'_>, folder: &FrameFolder<'_>) -> Result<()> {
        let store = |number, image: &Image| folder.write(number, image);
        let mut frames = frames.peekable();
        // A run that has no first frame leaves the folder as it is.
        let (Some(chosen), Some(Ok(_))) = (&self.args.frames.frames, frames.peek()) else {
            return self.write_pngs(Box::new(frames), store).map(drop);
        };
        let cleared = folder.clear(chosen)?;
        folder.finish(chosen, &cleared, &self.write_pngs(Box::new(frames), store)?)
    }

    /// The frames before an error still make a sheet.
    fn write_sheet(&self, frames: Frames<'_>, count: usize, output: Destination<'_>) -> Result<()> {
        let mut thumbnails = Vec::new();
        let replayed = self.replay(
            Box::new(spread_evenly(frames, count).into_iter()),
            |number, image| Ok(Thumbnail::new(number, image)),
            |thumbnail| {
                thumbnails.push(thumbnail);
                Ok(())
            },
        );
        match contact_sheet(&thumbnails) {
            Some(sheet) => output.write(&sheet.to_png(PngEffort::Small))?,
            None => ensure!(replayed.is_err(), no_frames(&self.args.capture)),
        }
        replayed
    }

    /// Returns the frames that it wrote.
    fn write_pngs(
        &self,
        frames: Frames<'_>,
        store: impl Fn(FrameNumber, &Image) -> Result<()> + Sync,
    ) -> Result<FrameSet> {
        let mut written = FrameSet::default();
        let write = |number, image: &Image| store(number, image).map(|()| number);
        self.replay(frames, write, |number| {
            written.add(number.0);
            Ok(())
        })?;
        ensure!(!written.is_empty(), no_frames(&self.args.capture));
        Ok(written)
    }

    /// The outer error means that there is no movie; the inner one, that it ends early.
    fn write_movie(
        &self,
        frames: Frames<'_>,
        format: MovieFormat,
        out: impl Write + Send,
    ) -> Result<Result<()>> {
        // A stream of PPMs is exact, and each has a size of its own.
        let mut frames = if format == MovieFormat::Ppm { frames } else { at_first_size(frames) };
        let first = frames.next().ok_or_else(|| no_frames(&self.args.capture))??;
        let (mut count, mut replayed) = (0, Ok(()));
        format.write(out, first.frame_rate(), |sink| {
            replayed = self.replay(
                Box::new([Ok(first)].into_iter().chain(frames)),
                |_, image| Ok(format.prepare(image)),
                |still| sink(still).map(|()| count += 1),
            );
        })?;
        match replayed {
            Err(error) if count == 0 || error.is::<io::Error>() => Err(error),
            replayed => {
                Ok(replayed.with_context(|| format!("stopped after {}", counted(count, "frame"))))
            }
        }
    }
}

/// Draws each frame at the size of the first, and says so once if that scales any.
fn at_first_size(frames: Frames<'_>) -> Frames<'_> {
    let (mut first, mut has_told) = (None, false);
    Box::new(frames.map(move |frame| {
        let frame = frame?;
        let number = frame.number;
        resized(frame, |own @ [own_width, own_height]| {
            let size @ [width, height] = *first.get_or_insert(own);
            if own != size && !std::mem::replace(&mut has_told, true) {
                terminal::note(format_args!(
                    "frame {number} is {own_width}x{own_height}, and is scaled to the movie's {width}x{height}; \
                     --size chooses another"
                ));
            }
            size
        })
    }))
}

/// The same view, at the size that `choose` gives for its own.
fn resized(frame: Frame, choose: impl FnOnce([u32; 2]) -> [u32; 2]) -> Result<Frame> {
    let place = || format!("frame {}", frame.number);
    let mut aimed = frame.aimed().with_context(place)?.into_owned();
    aimed.view.size = choose(aimed.size().with_context(place)?).map(|side| side as f32);
    Ok(aimed)
}
