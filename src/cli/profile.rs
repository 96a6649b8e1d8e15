//! `vpxm profile`, and the writing of a profile that the user will edit.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use vpxm_base::files;
use vpxm_wire::protocol::Profile;

/// Print a built-in profile, or check a profile file and print it with all that it extends
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vpxm profile rel410 -o pod.toml")]
pub struct Args {
    /// rel410, baked1, baked2 or a TOML file
    #[arg(value_name = "NAME|FILE")]
    profile: PathBuf,
    #[command(flatten)]
    output: Output,
}

pub fn run(Args { profile, output }: Args) -> Result<()> {
    let built_in =
        Profile::BUILT_IN.iter().find(|it| profile.as_os_str().eq_ignore_ascii_case(it.0));
    output.write(&profile, || match built_in {
        Some((_, text)) => Ok((*text).into()),
        None => Ok(Profile::load(&profile)?.to_toml()),
    })
}

#[derive(clap::Args)]
pub struct Output {
    /// Write to this file [default: stdout]
    #[arg(short, long, value_name = "FILE.toml")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "output")]
    force: bool,
}

impl Output {
    pub fn write(self, input: &Path, make: impl FnOnce() -> Result<String>) -> Result<()> {
        let Some(path) = self.output.filter(|path| path != Path::new("-")) else {
            return Ok(io::stdout().write_all(make()?.as_bytes())?);
        };
        files::ensure_not_input(&path, &[input])?;
        // People edit these files, and that work cannot be made again from a capture.
        anyhow::ensure!(
            self.force || !path.is_file(),
            "{} exists, and may hold your edits; --force replaces it",
            path.display()
        );
        let text = make()?;
        files::write_through_link(&path, |file| Ok(file.write_all(text.as_bytes())?))
    }
}
