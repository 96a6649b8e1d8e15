//! The options of `vpxm render`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use vpxm_image::MovieFormat;
use vpxm_tools::debug::Mode;

use crate::cli::destination::Overwrite;
use crate::cli::inspect::ShotOptions;
use crate::cli::options::{EngineOptions, FrameOptions, PictureOptions, SourceOptions, parse_size};

/// Render frames to PNG, animated PNG, Y4M, PPM or a contact sheet
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpxm render bt8.raw.bin                               frame 0 to capture.png
  vpxm render bt8.raw.bin --frames all -o frames        frames/000000.png and so on
  vpxm render bt8.raw.bin --sheet -o sheet.png          the whole capture at a glance
  vpxm render bt8.raw.bin --frame 9 --mode wireframe --isolate 3012
  vpxm render bt8.raw.bin --eye 0,900,1500 --target 0,0,0
  vpxm render bt8.raw.bin --frames all -o - | ffmpeg -i - -pix_fmt yuv420p match.mp4
  vpxm render bt8.raw.bin --frames all --format ppm     the stream that `check --renderer` reads")]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    pub(super) capture: PathBuf,
    /// A PNG file; with --frames a folder, an .apng, .y4m or .ppm file, or - for Y4M on stdout [default: capture.png, or frames]
    #[arg(short, long, value_name = "PATH")]
    pub(super) output: Option<PathBuf>,
    /// Write all the frames as one file of this format, to stdout unless -o names it
    #[arg(long, conflicts_with = "sheet", value_parser = movie_format())]
    pub(super) format: Option<MovieFormat>,
    #[command(flatten)]
    pub(super) overwrite: Overwrite,
    /// Which scene to draw with each frame's camera [default: commit; final for --eye with no frame named]
    #[arg(long)]
    pub(super) state: Option<State>,
    /// Draw the same view at this resolution, stretched if the shape differs [default: the view's own]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub(super) size: Option<[u32; 2]>,
    /// What to show
    #[arg(long, default_value = "shaded")]
    pub(super) mode: Mode,
    /// Write one PNG of this many thumbnails, spread over the capture or over --frames [default: 20]
    #[arg(long, value_name = "COUNT", num_args = 0..=1, default_missing_value = "20", value_parser = clap::value_parser!(u16).range(1..=400))]
    pub(super) sheet: Option<u16>,
    #[command(flatten)]
    pub(super) frames: FrameOptions,
    #[command(flatten)]
    pub(super) shot: ShotOptions,
    #[command(flatten)]
    pub(super) picture: PictureOptions,
    #[command(flatten)]
    pub(super) source: SourceOptions,
    #[command(flatten)]
    pub(super) engine: EngineOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum State {
    /// As it stood at that frame's draw_scene
    Commit,
    /// As it stands at the end of the capture
    Final,
}

fn movie_format() -> impl TypedValueParser<Value = MovieFormat> {
    PossibleValuesParser::new(MovieFormat::ALL.map(MovieFormat::extension)).try_map(|name| {
        MovieFormat::ALL.into_iter().find(|it| it.extension() == name).ok_or("no such format")
    })
}
