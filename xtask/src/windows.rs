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
    let passes = |command: &mut Command| {
        command.current_dir(project_root()).env("WINEPREFIX", folder.join("prefix"));
        // Without the overrides, Wine would download Mono and Gecko.
        command.env("WINEDLLOVERRIDES", "mscoree,mshtml=");
        let status = command.env("WINEPATH", &folder).env("WINEDEBUG", "-all").status();
        let program = command.get_program().display();
        status.map(|it| it.success()).with_context(|| format!("cannot run {program}"))
    };
    let mut tests = Command::new("cargo");
    tests.args(["test", "--lib", "--test", "it", "--target", TARGET, "-Zbuild-std"]);
    tests.arg("--target-dir").arg(&folder).arg("--").args(&args.test_args);
    // Wine has no git.
    tests.args(["--skip", "a_red_pull_request_becomes_goldens"]);
    // Building the standard library is unstable, but needs no download beyond its source.
    tests.env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
    let mut goldens = Command::new("wine");
    goldens.arg(folder.join(TARGET).join("debug/vpxm.exe")).arg("check");
    Ok(if passes(&mut tests)? && passes(&mut goldens)? {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn build_missing_library(folder: &Path) -> Result<()> {
    const COMPILER: &str = "x86_64-w64-mingw32-gcc";
    vpxm_base::files::write(&folder.join("prng.c"), BCRYPTPRIMITIVES.as_bytes())?;
    let mut compiler = Command::new(COMPILER);
    compiler.args(["-shared", "prng.c", "-o", "bcryptprimitives.dll"]).current_dir(folder);
    let status = compiler.status().with_context(|| format!("cannot run {COMPILER}"))?;
    ensure!(status.success(), "{COMPILER} failed");
    Ok(())
}
