//! The one file that an option such as `-o` names.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use flate2::write::GzEncoder;

use crate::files::{self, has_extension};

/// A file, a device or a pipe that is none of the command's inputs; or stdout, for `-`.
#[derive(Clone, Copy)]
pub struct Destination<'a>(&'a Path);

impl<'a> Destination<'a> {
    /// For binary output.
    pub fn new(path: &'a Path, inputs: &[&Path]) -> Result<Self> {
        let destination = Self(path);
        if destination.is_stdout() {
            ensure!(
                !io::stdout().is_terminal(),
                "will not write binary data to a terminal: name a file, or pipe it"
            );
        } else {
            files::ensure_not_input(path, inputs)?;
        }
        Ok(destination)
    }

    /// For a command that prints its own result.
    pub fn file(path: &'a Path, inputs: &[&Path]) -> Result<Self> {
        ensure!(!Self(path).is_stdout(), "the result goes to stdout, so name a file in place of -");
        Self::new(path, inputs)
    }

    pub fn is_stdout(self) -> bool {
        self.0 == Path::new("-")
    }

    /// Refuses a name that promises another format. That also saves a capture named by mistake.
    pub fn holding(self, format: &str, extension: &str) -> Result<Self> {
        ensure!(
            self.0.extension().is_none() || has_extension(self.0, extension),
            "{}: the output is {format}, so name it .{extension}",
            self.0.display()
        );
        Ok(self)
    }

    pub fn write(self, bytes: &[u8]) -> Result<()> {
        self.write_with(|out| Ok(out.write_all(bytes)?))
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

    /// Packs what `fill` writes, if the name ends in `.gz` or `.zst`.
    pub fn write_capture<T>(self, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        self.write_with(|out| {
            if has_extension(self.0, "gz") {
                let mut packer = GzEncoder::new(out, flate2::Compression::default());
                let value = fill(&mut packer)?;
                packer.finish()?;
                Ok(value)
            } else if has_extension(self.0, "zst") {
                let mut packer = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                let value = fill(&mut packer)?;
                packer.finish()?;
                Ok(value)
            } else {
                fill(out)
            }
        })
    }
}
