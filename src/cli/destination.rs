//! The one file that an option such as `-o` names.
//!
//! An output replaces only a file of its own format, so a mistyped name cannot destroy a recording,
//! a scene's source or a golden.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use flate2::write::GzEncoder;
use vpxm_base::files::{self, has_extension};
use vpxm_image::MovieFormat;
use vpxm_verify as verify;
use vpxm_wire::capture::{Capture, Record};
use vpxm_wire::protocol::{GENERATED_INIT, NOTE_ACTION, Note};

use super::terminal;

/// What an output holds.
#[derive(Clone, Copy)]
pub enum Format {
    Png,
    Movie(MovieFormat),
    Glb,
    Capture,
    BenchRun,
}

impl Format {
    fn description(self) -> &'static str {
        match self {
            Self::Png | Self::Movie(MovieFormat::Apng) => "a PNG file",
            Self::Movie(MovieFormat::Y4m) => "a Y4M movie",
            Self::Movie(MovieFormat::Ppm) => "a PPM file",
            Self::Glb => "a binary glTF file",
            Self::Capture => "a capture that `trim` or `bake` wrote",
            Self::BenchRun => "a saved `bench` run",
        }
    }

    /// The extension that a name must have, if it has any.
    fn extension(self) -> Option<&'static str> {
        match self {
            Self::Png => Some("png"),
            Self::Glb => Some("glb"),
            Self::Movie(_) | Self::Capture | Self::BenchRun => None,
        }
    }

    fn is_in(self, file: &Path) -> bool {
        match self {
            Self::Png | Self::Movie(MovieFormat::Apng) => files::starts_with(file, b"\x89PNG"),
            Self::Movie(MovieFormat::Y4m) => files::starts_with(file, b"YUV4MPEG2"),
            Self::Movie(MovieFormat::Ppm) => files::starts_with(file, b"P6"),
            Self::Glb => files::starts_with(file, b"glTF"),
            Self::Capture => is_derived_capture(file).unwrap_or(false),
            Self::BenchRun => {
                files::starts_with(file, b"{") && vpxm_bench::BenchRun::read(file).is_ok()
            }
        }
    }
}

/// Whether a capture opens with `bake`'s init argument, or has the notes that `trim` adds: the profile
/// first, and later a frame's number in the source.
fn is_derived_capture(path: &Path) -> Result<bool> {
    let (mut reader, mut has_profile) = (Capture::open(path)?.reader()?, false);
    while let Some(Record { action, payload, .. }) = reader.next_record()? {
        match Note::decode(payload).filter(|_| action == NOTE_ACTION) {
            Some(Note::Profile(_)) => has_profile = true,
            _ if !has_profile => return Ok(payload.text(0).starts_with(GENERATED_INIT.as_bytes())),
            Some(Note::SourceFrame(_)) => return Ok(true),
            _ => {}
        }
    }
    Ok(false)
}

/// The option of every command that writes a [`Destination`].
#[derive(clap::Args, Clone, Copy)]
pub struct Overwrite {
    /// Replace an output file even if it holds something else, such as a recording or a golden
    #[arg(long)]
    force: bool,
}

impl Overwrite {
    /// For binary output. `-` is stdout.
    pub fn destination<'a>(
        self,
        path: &'a Path,
        format: Format,
        inputs: &[&Path],
    ) -> Result<Destination<'a>> {
        let destination = Destination(path);
        if destination.is_stdout() {
            ensure!(
                !io::stdout().is_terminal(),
                "will not write binary data to a terminal: name a file, or pipe it"
            );
        } else {
            self.ensure_allowed(path, format, inputs)?;
        }
        Ok(destination)
    }

    /// For a command that prints its own result.
    pub fn file<'a>(
        self,
        path: &'a Path,
        format: Format,
        inputs: &[&Path],
    ) -> Result<Destination<'a>> {
        ensure!(path != Path::new("-"), "the result goes to stdout, so name a file in place of -");
        self.destination(path, format, inputs)
    }

    /// Refuses an input, a name that promises another format, and a file that is not ours to replace.
    pub fn ensure_allowed(self, path: &Path, format: Format, inputs: &[&Path]) -> Result<()> {
        let (shown, description) = (path.display(), format.description());
        files::ensure_not_input(path, inputs)?;
        if let Some(extension) = format.extension() {
            ensure!(
                path.extension().is_none() || has_extension(path, extension),
                "{shown}: the output is {description}, so name it .{extension}"
            );
        }
        if self.force || !path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
            return Ok(());
        }
        ensure!(
            format.is_in(path),
            "will not replace {shown}, which is not {description}; choose another name, or add --force"
        );
        ensure!(
            !verify::is_golden_file(path),
            "will not replace {shown}, which is a golden; `vpxm bless` updates it, and --force replaces it"
        );
        Ok(())
    }
}

/// A file, a device or a pipe that may be written; or stdout, for `-`.
#[derive(Clone, Copy)]
pub struct Destination<'a>(&'a Path);

impl Destination<'_> {
    pub fn is_stdout(self) -> bool {
        self.0 == Path::new("-")
    }

    /// A reader that has gone away is no error, so the command goes on to its verdict.
    pub fn write(self, bytes: &[u8]) -> Result<()> {
        match self.write_with(|out| Ok(out.write_all(bytes)?)) {
            Err(error) if terminal::is_closed_pipe(&error) => Ok(()),
            written => written,
        }
    }

    pub fn write_with<T>(
        self,
        fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
    ) -> Result<T> {
        if !self.is_stdout() {
            return files::write_through_link(self.0, |file| fill(file));
        }
        let mut out = io::stdout();
        let value = fill(&mut out)?;
        out.flush()?;
        Ok(value)
    }

    /// Compresses what `fill` writes, if the name ends in `.gz` or `.zst`.
    pub fn write_capture<T>(self, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        self.write_with(|out| {
            if has_extension(self.0, "gz") {
                let mut compressor = GzEncoder::new(out, flate2::Compression::default());
                let value = fill(&mut compressor)?;
                compressor.finish()?;
                Ok(value)
            } else if has_extension(self.0, "zst") {
                let mut compressor = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                let value = fill(&mut compressor)?;
                compressor.finish()?;
                Ok(value)
            } else {
                fill(out)
            }
        })
    }
}
