//! `vpxm infer` and `vpxm profile`: two starts for a profile of the user's own.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use vpxm_base::files;
use vpxm_infer::Study;
use vpxm_tools::json;
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::{Profile, profile_named_by};

use super::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Work out a profile from a capture's structure, with the evidence and weaker candidates
    #[command(
        after_help = "Example:\n  vpxm infer bt8.raw.bin -o pod.toml\n  vpxm render bt8.raw.bin --profile pod.toml"
    )]
    Infer {
        /// A capture: plain, gzip or zstd, or - for stdin
        capture: PathBuf,
        /// Print JSON, with the TOML as one of its fields
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Print a built-in profile, or check a profile file and print it with all that it extends
    #[command(after_help = "Example:\n  vpxm profile rel410 -o pod.toml")]
    Profile {
        /// rel410, baked1, baked2 or a TOML file
        #[arg(value_name = "NAME|FILE")]
        profile: PathBuf,
        #[command(flatten)]
        output: Output,
    },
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

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Infer { capture, json, output } => {
                output.write(&capture, || infer(&capture, json))
            }
            Self::Profile { profile, output } => output.write(&profile, || profile_text(&profile)),
        }
    }
}

impl Output {
    fn write(self, input: &Path, make: impl FnOnce() -> Result<String>) -> Result<()> {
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

fn infer(path: &Path, json: bool) -> Result<String> {
    let capture = Capture::open(path)?;
    let name = capture.path().display();
    if let Some(profile) = profile_named_by(&capture)? {
        let profile = profile.name();
        terminal::note(format_args!(
            "{name} names the profile {profile}, so its replay needs no inference"
        ));
    }
    let (mut reader, mut study) = (capture.reader()?, Study::default());
    loop {
        let is_first = reader.position().0 == 0;
        match reader.next_record() {
            Ok(Some(record)) => study.observe(record),
            Ok(None) => break,
            Err(damage) if is_first => return Err(damage).context(name.to_string()),
            Err(damage) => {
                terminal::warning(format_args!("{name}: {damage}; inference stopped there"));
                break;
            }
        }
    }
    let report = study.report();
    let summary = report
        .summary
        .as_deref()
        .unwrap_or("there are no dcs nodes, so nothing was added to rel410");
    terminal::note(format_args!("{name}: {summary}"));
    Ok(if json { json::document(&report) } else { report.profile })
}

fn profile_text(name: &Path) -> Result<String> {
    let built_in =
        Profile::BUILT_IN.iter().find(|(known, _)| name.as_os_str().eq_ignore_ascii_case(known));
    match built_in {
        Some((_, text)) => Ok((*text).into()),
        None => Ok(Profile::load(name)?.to_toml()),
    }
}
