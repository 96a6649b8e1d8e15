//! Builds for Windows on Linux, and runs the goldens and the tests under Wine.

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::project_root;

const TARGET: &str = "x86_64-pc-windows-gnu";

/// Rust's standard library imports this function, which Wine has only since version 9.
const BCRYPTPRIMITIVES: &str = "
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) {
    return RtlGenRandom(bytes, count);
}
";

/// Build for Windows and test under Wine; needs MinGW-w64, Wine and the toolchain's rust-src
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cargo xtask windows -- review::")]
pub struct Args {
    /// For the test binary, such as part of a test's name
    #[arg(last = true)]
    test_args: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let folder = project_root().join("target/wine");
    build_missing_library(&folder)?;
    let passes = |cargo_args: &[&str], program_args: &[String]| {
        let mut cargo = Command::new("cargo");
        cargo.args(cargo_args).args(["--target", TARGET, "-Zbuild-std", "--features", "internals"]);
        cargo.arg("--target-dir").arg(&folder);
        cargo.arg("--").args(program_args).current_dir(project_root());
        // Building the standard library is unstable, but needs no download beyond its source.
        cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
        cargo.env("WINEPREFIX", folder.join("prefix")).env("WINEDEBUG", "-all");
        // Without the overrides, Wine would download Mono and Gecko.
        cargo.env("WINEDLLOVERRIDES", "mscoree,mshtml=").env("WINEPATH", &folder);
        anyhow::Ok(cargo.status().context("cannot run cargo")?.success())
    };
    let tests = passes(&["test", "--lib", "--test", "it"], &args.test_args)?;
    let goldens = passes(&["run"], &["check".into()])?;
    Ok(if tests && goldens { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn build_missing_library(folder: &Path) -> Result<()> {
    const COMPILER: &str = "x86_64-w64-mingw32-gcc";
    vpxm::internals::files::write(&folder.join("prng.c"), BCRYPTPRIMITIVES.as_bytes())?;
    let mut compiler = Command::new(COMPILER);
    compiler.args(["-shared", "prng.c", "-o", "bcryptprimitives.dll"]).current_dir(folder);
    let status = compiler.status().with_context(|| format!("cannot run {COMPILER}"))?;
    ensure!(status.success(), "{COMPILER} failed");
    Ok(())
}
