//! Compares every frame of every capture between this working tree and a git revision.
//!
//! The revision's own build blesses a scratch copy of the store, and this tree's build checks against
//! it. So the committed goldens need not be up to date at either end.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};

use crate::project_root;

/// `git bisect run` passes over a commit that exits with this.
const CANNOT_JUDGE: u8 = 125;
/// `git bisect run` stops at this.
const HOPELESS: u8 = 128;

/// Builds a git revision aside and compares every frame of every capture with it
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  cargo xtask diff main

Exit codes, as `git bisect run` wants them: 0 all alike, 1 a difference, 125 this tree cannot be
built or judged, 128 the revision cannot be found or built.")]
pub struct Args {
    /// The revision that draws the expected frames
    git_rev: String,
    /// Only these captures
    names: Vec<String>,
    /// The folder of captures, which both builds replay [default: captures]
    #[arg(long, value_name = "DIR")]
    captures: Option<PathBuf>,
    /// Where the report goes
    #[arg(long, value_name = "DIR", default_value = "vpxm-report")]
    out: PathBuf,
    /// Build with Cargo's dev profile, not release
    #[arg(long)]
    dev: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let verdict = match build_revision(&args) {
        Ok(old) => compare(&args, &old).map_err(|error| (CANNOT_JUDGE, error)),
        Err(error) => Err((HOPELESS, error)),
    };
    Ok(ExitCode::from(verdict.unwrap_or_else(|(code, error)| {
        eprintln!("error: {error:#}");
        code
    })))
}

/// The revision's binary, built once and then kept by its commit.
fn build_revision(args: &Args) -> Result<PathBuf> {
    let revision = format!("{}^{{commit}}", args.git_rev);
    let commit = output(git().args(["rev-parse", "--verify", "--end-of-options", &revision]));
    let commit = commit.with_context(|| format!("cannot find the revision {}", args.git_rev))?;
    let aside = project_root().join("target").join("revisions");
    let flavour = if args.dev { "dev" } else { "release" };
    let kept = aside.join(format!("vpxm-{}-{flavour}{EXE_SUFFIX}", commit.trim()));
    if kept.exists() {
        return Ok(kept);
    }
    fs::create_dir_all(&aside)?;
    let scratch = tempfile::tempdir_in(&aside)?;
    let (index, tree) = (scratch.path().join("index"), scratch.path().join("tree"));
    fs::create_dir(&tree)?;
    // An index of its own leaves the checkout, and a bisection in progress, undisturbed.
    let mut checkout = git();
    checkout.env("GIT_INDEX_FILE", index).arg("--work-tree").arg(&tree);
    output(checkout.args(["read-tree", "--reset", "-u", commit.trim()]))?;
    // In the tree's own target folder, Cargo would take one version's objects for the other's.
    let built = build(args, &tree, Some(&aside.join("target")))?;
    let copy = scratch.path().join("binary");
    fs::copy(built, &copy)?;
    fs::rename(copy, &kept)?;
    Ok(kept)
}

fn build(args: &Args, tree: &Path, target: Option<&Path>) -> Result<PathBuf> {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(tree).args(["build", "--bin", "vpxm"]);
    cargo.args((!args.dev).then_some("--release")).arg("--message-format=json-render-diagnostics");
    cargo.envs(target.map(|target| ("CARGO_TARGET_DIR", target)));
    let executable = |line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    };
    output(&mut cargo)?.lines().find_map(executable).context("Cargo built no vpxm")
}

fn compare(args: &Args, old: &Path) -> Result<u8> {
    let new = build(args, project_root(), None)?;
    // It stays until the next run, as the commands in the report name its profiles.
    let scratch = old.with_file_name("golden");
    if scratch.exists() {
        fs::remove_dir_all(&scratch)?;
    }
    fs::create_dir(&scratch)?;
    let captures = args.captures.clone().unwrap_or_else(|| project_root().join("captures"));
    if args.captures.is_none() {
        // The copy brings each capture's settings and profile.
        copy_folder(&project_root().join("golden"), &scratch)?;
    }
    let vpxm = |binary: &Path, job: &str| {
        let mut command = Command::new(binary);
        command.arg(job).arg("--captures").arg(&captures).arg("--golden").arg(&scratch);
        command
    };
    output(vpxm(old, "bless").args(["--force", "--prune", "--"]).args(&args.names))?;
    let mut check = vpxm(&new, "check");
    check.arg("--no-accept-hint").arg("--baseline").arg(old).arg("--out").arg(&args.out);
    match check.arg("--").args(&args.names).status()?.code() {
        Some(0) => Ok(0),
        Some(1) => Ok(1),
        _ => Ok(CANNOT_JUDGE),
    }
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from).into_iter().flatten() {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            fs::create_dir(&copy)?;
            copy_folder(&entry.path(), &copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

fn git() -> Command {
    let mut git = Command::new("git");
    git.current_dir(project_root());
    git
}

fn output(command: &mut Command) -> Result<String> {
    let done = command.stderr(Stdio::inherit()).output();
    let program = command.get_program().display();
    let done = done.with_context(|| format!("cannot run {program}"))?;
    ensure!(done.status.success(), "{program} failed ({})", done.status);
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}
