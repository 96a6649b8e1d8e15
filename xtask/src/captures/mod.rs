//! Generates the captures in `captures/`, and arenas of any size for benchmarks.

mod arena;
mod board;
mod drawing;
mod nodes;
mod options;
mod patterns;
mod placed;
mod uploads;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use glam::Vec3;
use rayon::prelude::*;
use vpxm_base::files;
use vpxm_import::{self as import, Staging};
use vpxm_wire::protocol::GENERATED_INIT;

use self::arena::Arena;

/// Writes the generated captures in captures/, and leaves every other file there alone
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  cargo xtask captures --check
  cargo xtask captures arena --frames 36000 -o target/match.raw.bin"
)]
pub struct Args {
    /// Writes nothing, and exits with 1 if a generated capture is missing or differs
    #[arg(long)]
    check: bool,
    #[command(subcommand)]
    other: Option<Other>,
}

#[derive(clap::Subcommand)]
enum Other {
    /// Writes one arena of any length, size or form
    #[command(
        after_help = "Example:\n  cargo xtask captures arena --flat --frames 2000 -o target/flat.raw.bin"
    )]
    Arena {
        /// The capture to write, or - for stdout
        #[arg(short, long, value_name = "CAPTURE")]
        output: PathBuf,
        #[command(flatten)]
        arena: Arena,
    },
}

pub fn run(args: Args) -> Result<ExitCode> {
    if let Some(Other::Arena { output, arena }) = args.other {
        match output.to_str() {
            Some("-") => arena.write(io::stdout().lock())?,
            _ => files::write_with(&output, |file| Ok(arena.write(file)?))?,
        }
        return Ok(ExitCode::SUCCESS);
    }
    let stale = stale_in(&crate::project_root().join("captures"))?;
    for (path, bytes) in &stale {
        if args.check {
            println!("{} is out of date", path.display());
        } else {
            replace(path, bytes)?;
            println!("wrote {}", path.display());
        }
    }
    match (stale.is_empty(), args.check) {
        (true, _) => println!("the generated captures are up to date"),
        (false, false) => println!("look at them, then run `vpxm bless`"),
        (false, true) => println!("run `cargo xtask captures`"),
    }
    Ok(ExitCode::from(u8::from(args.check && !stale.is_empty())))
}

type Generator = fn() -> Result<Vec<u8>>;

/// Each capture's name below `captures/`.
fn catalogue() -> Vec<(String, Generator)> {
    let groups = [
        ("", patterns::ALL),
        ("rule-", drawing::ALL),
        ("rule-", uploads::ALL),
        ("baked-", placed::ALL),
        ("baked-", options::ALL),
        ("baked-", nodes::ALL),
    ];
    let small = groups.into_iter().flat_map(|(prefix, group)| {
        group.iter().map(move |&(name, generator)| (format!("generated/{prefix}{name}"), generator))
    });
    let large: [(_, Generator); 2] =
        [("arena".into(), sample_arena), ("generated/canal".into(), canal)];
    large.into_iter().chain(small).collect()
}

fn sample_arena() -> Result<Vec<u8>> {
    let mut capture = Vec::new();
    Arena::SAMPLE.write(&mut capture)?;
    Ok(capture)
}

/// The example of docs/bake.md, from the same camera.
fn canal() -> Result<Vec<u8>> {
    let source = import::read(&crate::project_root().join("docs/examples/canal/canal.scn"), &[])?;
    let (eye, target) = (Some(Vec3::new(0.0, 16.0, 95.0)), Some(Vec3::new(0.0, 6.0, 0.0)));
    let mut capture = Vec::new();
    Staging { eye, target, ..Staging::default() }.scene(source)?.write(&mut capture, || ())?;
    Ok(capture)
}

/// The captures that `folder` lacks or holds in another form, with their right bytes.
fn stale_in(folder: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let compare = |(name, generate): (String, Generator)| {
        let (path, bytes) = (folder.join(format!("{name}.raw.bin")), generate().context(name)?);
        Ok((existing(&path)?.as_ref() != Some(&bytes)).then_some((path, bytes)))
    };
    catalogue().into_par_iter().map(compare).filter_map(Result::transpose).collect()
}

fn existing(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// A recording that was saved under one of our names cannot be made again, so it is kept.
fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    const INIT_OFFSET: usize = 12;
    let is_ours = |old: Vec<u8>| {
        old.get(INIT_OFFSET..).is_none_or(|init| init.starts_with(GENERATED_INIT.as_bytes()))
    };
    ensure!(
        existing(path)?.is_none_or(is_ours),
        "will not replace {}: it is not a generated capture",
        path.display()
    );
    files::write(path, bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_captures_are_what_the_generator_writes() {
        let stale = stale_in(&crate::project_root().join("captures")).unwrap();
        let paths: Vec<_> = stale.iter().map(|(path, _)| path).collect();
        assert!(paths.is_empty(), "run `cargo xtask captures`; out of date: {paths:#?}");
    }

    #[test]
    fn only_missing_and_changed_captures_are_stale_and_a_recording_is_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let all = stale_in(folder.path()).unwrap();
        assert_eq!(all.len(), catalogue().len());
        all.iter().for_each(|(path, bytes)| replace(path, bytes).unwrap());

        let (changed, bytes) = &all[2];
        fs::write(changed, &bytes[..bytes.len() - 1]).unwrap();
        fs::write(folder.path().join("bt8.raw.bin"), "VPXM").unwrap();
        assert_eq!(stale_in(folder.path()).unwrap(), all[2..3]);
        replace(changed, bytes).unwrap();

        let recording = b"VPXM\x10\0\0\0\0\0\0\0/device~vpx\0";
        fs::write(changed, recording).unwrap();
        assert!(
            replace(changed, bytes).unwrap_err().to_string().contains("not a generated capture")
        );
        assert_eq!(fs::read(changed).unwrap(), recording);
    }
}
